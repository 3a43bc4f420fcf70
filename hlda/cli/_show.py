"""`hlda show`."""

from __future__ import annotations

import argparse
from argparse import Namespace

import hlda
from hlda.cli._options import add_model, given

SUMMARY = "print a model's tree"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [options]"
    add_model(parser)
    add = parser.add_argument
    formats = "text", "json", "dot", "outline"
    add("--format", choices=formats, default="text", help="(default: text)")
    add("--words", type=int, metavar="N", help="words a topic")
    add("--max-level", type=int, metavar="N", help="the deepest level to show; the root is 0")
    add("--topic", type=int, metavar="ID", help="show only this topic's subtree")
    add("--fold", action="store_true", help="put chains of single children on one line")


def run(arguments: Namespace) -> None:
    model = hlda.serving.Model(arguments.model)
    words = given(n_words=arguments.words)
    view = given(max_level=arguments.max_level, root=arguments.topic, fold=arguments.fold or None)
    if arguments.format == "outline":
        if view.keys() - {"max_level"}:
            raise ValueError("An outline starts at the root: leave out --topic and --fold.")
        print(hlda.outlines.format_outline(model.to_outline(**words, **view)))
    elif arguments.format == "json":
        if view:
            raise ValueError(
                "JSON holds the whole tree: leave out --max-level, --topic and --fold."
            )
        print(model.tree.to_json(**words))
    else:
        export = model.tree.to_dot if arguments.format == "dot" else model.tree.to_text
        print(export(**words, **view))
