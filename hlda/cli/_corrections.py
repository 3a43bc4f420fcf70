"""Corrections as a spreadsheet: the output of `hlda assign`, with some labels changed."""

from __future__ import annotations

from argparse import Namespace
from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hlda
from hlda.cli._inputs import folded, read_corpus
from hlda.cli._tables import as_written
from hlda.utils import one_line

if TYPE_CHECKING:
    from hlda.serving import Model

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson")
_GIVE_TEXT = "Give the file that was assigned as --documents INPUT."

Row = dict[str, str]


def is_spreadsheet(path: str) -> bool:
    return Path(path).suffix.lower() in _SUFFIXES


def read_corrections(model: Model, arguments: Namespace) -> list[dict[str, Any]]:
    """An `assign` edit for each topic that rows were moved to."""
    path, topic_of = arguments.edits, _Labels(model.tree)
    sheet = _read_sheet(path)
    changed = [row for row in sheet if topic_of.is_changed(row)]
    if not changed:
        raise ValueError(f"{path} has no row whose label differs from that of its leaf.")
    texts = (_from_sheet if arguments.input is None else _from_input)(changed, model, arguments)
    placed = model.place(texts)
    moved: dict[str, int] = {}
    for row, text, leaf, n_words in zip(
        changed, texts, placed.paths[:, -1].tolist(), placed.n_words.tolist(), strict=True
    ):
        try:
            if (row["leaf"], row["n_words"]) != (str(leaf), str(n_words)):
                remedy = _GIVE_TEXT if arguments.input is None else ""
                raise ValueError(
                    f"{arguments.model} does not give its text this leaf and n_words. The sheet "
                    f"must come from this model, and only its labels may change. {remedy}"
                )
            if not text.strip():
                raise ValueError("it has no text, so it can be in no topic.")
            if moved.setdefault(text, topic := topic_of(row["label"])) != topic:
                raise ValueError("another row has the same text, and was given another label.")
        except ValueError as error:
            raise ValueError(f"{path}, the row with id {row['id']!r}: {error}") from None
    by_topic = defaultdict(list)
    for text, topic in moved.items():
        by_topic[topic].append(text)
    return [{"op": "assign", "texts": texts, "topic": topic} for topic, texts in by_topic.items()]


class _Labels:
    """Finds the leaf that a cell names: by its label, whatever the case, or by its id."""

    def __init__(self, tree: hlda.TopicTree) -> None:
        self._tree, self._leaves = tree, {str(leaf): leaf for leaf in [-1, *tree.leaves.tolist()]}
        self._named: dict[str, list[int]] = defaultdict(list)
        for leaf in self._leaves.values():
            self._named[_plain(tree.label(leaf))].append(leaf)

    def is_changed(self, row: Row) -> bool:
        label = _plain(row["label"])
        return bool(label) and self._leaves.get(row["leaf"]) not in self._named.get(label, ())

    def __call__(self, cell: str) -> int:
        found = self._named.get(label := _plain(cell), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise ValueError(f"several leaves are called {cell!r}. Write an id: one of {found}.")
        if label in self._leaves:
            return self._leaves[label]
        near = [self._tree.label(self._named[k][0]) for k in get_close_matches(label, self._named)]
        hint = f" The nearest is {near[0]!r}." if near else ""
        raise ValueError(
            f"no leaf is called {cell!r}. Write a leaf's label, its id, or Other.{hint}"
        )


def _plain(label: str) -> str:
    return folded(as_written(one_line(label)))


def _read_sheet(path: str) -> list[Row]:
    try:
        sheet = hlda.readers.read(
            path, text_column="leaf", id_column="id", preferred={"sheet": "Documents"}
        )
        if lacking := {"label", "n_words"} - set(sheet.columns):
            raise ValueError(f"{path} has no column {min(lacking)!r}.")
    except ValueError as error:
        raise ValueError(f"Corrections are a table that hlda assign wrote. {error}") from None
    columns = {"id": sheet.ids, "leaf": sheet.documents, **sheet.columns}
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, map(as_written, row), strict=True)) for row in rows]


def _from_sheet(rows: list[Row], model: Model, arguments: Namespace) -> list[str]:
    joined = " + ".join(arguments.text_column or model.reading.get("text_column", ()))
    names = {folded(name): name for name in rows[0]}
    for name in f"input_{joined}", joined, "text":
        if folded(name) in names:
            return [row[names[folded(name)]] for row in rows]
    raise ValueError(f"{arguments.edits} does not hold the rows' text. {_GIVE_TEXT}")


def _from_input(rows: list[Row], model: Model, arguments: Namespace) -> list[str]:
    corpus = read_corpus(arguments, model.reading)
    if not isinstance(corpus.documents, list):
        raise ValueError(f"Corrections need text, but {arguments.input} holds counts.")
    with_id = defaultdict(list)
    for name, document in zip(corpus.ids, corpus.documents, strict=True):
        with_id[one_line(name)].append(document)
    texts = []
    for row in rows:
        if len(found := with_id[row["id"]]) != 1:
            raise ValueError(f"{arguments.input} has {len(found)} rows with id {row['id']!r}.")
        text = found[0][int(row["start"]) : int(row["end"])] if "passage" in row else found[0]
        texts.append(text if isinstance(text, str) else " ".join(text))
    return texts
