"""`hlda edit`."""

from __future__ import annotations

import argparse
import json
from argparse import Namespace
from typing import Any

import hlda
from hlda.cli._console import say
from hlda.cli._corrections import is_spreadsheet, read_corrections
from hlda.cli._inputs import (
    as_estimator,
    embeddings_for,
    load_model,
    read_corpus,
    read_for,
    save_as_loaded,
)
from hlda.cli._options import Source, Target, add_encoder, add_reading, add_running
from hlda.cli._padding import shown_leaves, shown_paths
from hlda.utils import one_line

SUMMARY = "rename, merge, move or drop topics, and correct rows"

_EXAMPLE = '[{"op": "rename", "topic": 3, "to": "Fees"}]'


class _AddEdit(argparse.Action):
    """Gathers the options as edits, in the order given."""

    def __call__(self, parser: Any, arguments: Namespace, values: Any, _: Any = None) -> None:
        op, edits = self.option_strings[0].lstrip("-"), arguments.options
        if op == "as":
            if not edits or "topics" not in edits[-1] or "as" in edits[-1]:
                parser.error("--as must follow the --merge or --group that it names")
            edits[-1]["as"] = values
            return
        read = [int(value) if value.removeprefix("-").isdecimal() else value for value in values]
        fields = {
            "rename": {"topic": read[0], "to": values[-1]},
            "move": {"topic": read[0], "under": read[-1]},
            "split": {"topic": read[0], "into": read[-1]},
            "drop": {"topic": read[0]},
            "fold": {"topic": read[0]},
            "describe": {"topic": read[0], "as": values[-1]},
            "assign": {"texts": values[:1], "topic": read[-1]},
        }
        arguments.options = [*edits, {"op": op} | fields.get(op, {"topics": read})]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [EDITS] -o NEW [options]"
    add = parser.add_argument
    add("model", type=Source, metavar="MODEL", help="a model file, which is left as it is")
    meaning = "a JSON file of edits, or a table from hlda assign with some labels changed"
    edits = add("edits", type=Source, metavar="EDITS", help=meaning)
    edits.required = False  # with nargs="?", older Pythons would not find it after an option
    add("-o", "--output", type=Target, metavar="NEW", required=True, help="the model file to write")
    add(
        "--documents",
        dest="input",
        type=Source,
        metavar="INPUT",
        help="for a split, or corrections",
    )
    group = parser.add_argument_group("edits in place of a file (a TOPIC is an id or your label)")
    for flag, count, names, meaning in [
        ("--rename", 2, ("TOPIC", "NAME"), "give a topic your own label"),
        ("--merge", "+", "TOPIC", "make one topic of these"),
        ("--move", 2, ("TOPIC", "PARENT"), "put a topic under another"),
        ("--group", "+", "TOPIC", "put these under a new parent"),
        ("--as", None, "NAME", "name the merge or group before it"),
        ("--split", 2, ("TOPIC", "N"), "cut a topic into N siblings"),
        ("--drop", 1, "TOPIC", "remove a topic, and send its documents to Other"),
        ("--fold", 1, "TOPIC", "make a branch one leaf"),
        ("--describe", 2, ("TOPIC", "TEXT"), "say in a sentence what a topic holds"),
        ("--assign", 2, ("TEXT", "TOPIC"), "put the rows with this text in a topic; -1 is Other"),
    ]:
        about: dict[str, Any] = {"nargs": count, "metavar": names, "help": meaning}
        group.add_argument(flag, action=_AddEdit, dest="options", default=[], **about)
    add_reading(parser)
    add_encoder(parser)
    add_running(parser, seed=False)


def run(arguments: Namespace) -> None:
    if (arguments.edits is None) == (not arguments.options):
        raise ValueError("Give either a file of edits or options such as --rename 3 Fees.")
    if arguments.edits == arguments.input == "-":
        raise ValueError("Standard input cannot hold both the edits and the documents.")

    saved, documents = load_model(arguments), None
    if is_corrections := arguments.edits is not None and is_spreadsheet(arguments.edits):
        corpus = None if arguments.input is None else read_corpus(arguments, saved.reading)
        edits = read_corrections(saved, arguments.edits, corpus, arguments.text_column)
        documents = None if corpus is None else corpus.documents
    else:
        edits = arguments.options or _read_edits(arguments.edits)
        documents = None if arguments.input is None else read_for(saved, arguments)[1]
    old = as_estimator(saved, arguments)
    embeddings = None if documents is None else embeddings_for(arguments)
    new = old.edit(edits, documents, embeddings=embeddings)
    save_as_loaded(new, saved, arguments.output)
    if not arguments.quiet:
        for edit in edits if is_corrections else ():
            name = f"the new topic {edit['as']}" if "as" in edit else old.tree_.label(edit["topic"])
            say(f"Moved {len(edit['texts']):,} to {name}")
        _print_new_ids(old, new)
        say(f"Saved {sum(~new.tree_.padding):,} topics to {arguments.output}")


def _read_edits(path: str) -> Any:
    text = hlda.readers.read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path}: this is not valid JSON ({error}). Edits are one list, as in {_EXAMPLE}."
        ) from None


def _print_new_ids(old: hlda.HierarchicalLDA, new: hlda.HierarchicalLDA) -> None:
    """A line for each id that changed, and for each new topic."""
    was, tree, shown = old.tree_, new.tree_, _shown_ids(new.tree_)
    new_ids = {k: shown.get(int(new.new_ids_[k]), -1) for k in _shown_ids(was).values()}
    for before, after in sorted(new_ids.items()):
        if after < 0:
            print(f"{before} -> gone  {one_line(was.label(before))}")
        elif after != before:
            print(f"{before} -> {after}  {one_line(tree.label(after))}")
    for added in sorted({*shown.values()} - {*new_ids.values()}):
        print(f"new -> {added}  {one_line(tree.label(added))}")


def _shown_ids(tree: hlda.TopicTree) -> dict[int, int]:
    """For each topic, the id of its line in `hlda show`, which it shares with its padding."""
    leaf_of = shown_leaves(tree) | {0: 0}  # the root keeps its id
    return {k: leaf_of.get(path[-1], path[-1]) for k, path in enumerate(shown_paths(tree))}
