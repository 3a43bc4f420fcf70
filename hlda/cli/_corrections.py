"""Corrections as a spreadsheet: the output of `hlda assign`, with some labels changed."""

from __future__ import annotations

import re
from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hlda
from hlda.cli._console import warn
from hlda.cli._inputs import folded
from hlda.cli._tables import as_written
from hlda.utils import one_line

if TYPE_CHECKING:
    from hlda.readers import Corpus
    from hlda.serving import Model

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson")
_LIKE_A_SLIP = 0.8  # difflib's ratio
_GIVE_TEXT = "Give the file that was assigned as --documents INPUT."

Row = dict[str, str]


def is_spreadsheet(path: str) -> bool:
    return Path(path).suffix.lower() in _SUFFIXES


def read_corrections(
    model: Model, path: str, corpus: Corpus | None, text_columns: list[str] | None
) -> list[dict[str, Any]]:
    """An `assign` edit for each topic that rows were moved to. `corpus` is what was assigned."""
    labels, sheet = _Labels(model.tree), _read_sheet(path)
    changed = [row for row in sheet if labels.differs(row, "leaf", "label")]
    _warn_of_other_changes(sheet, labels, path)
    names = text_columns or model.reading.get("text_column", [])
    texts = _from_sheet(changed, names, path) if corpus is None else _from_input(changed, corpus)
    placed = model.place(texts) if texts else None
    moved: dict[str, int | str] = {}
    for k, (row, text) in enumerate(zip(changed, texts, strict=True)):
        assert placed is not None
        leaf, is_coded = int(placed.paths[k, -1]), placed.status[k] == "coded"
        try:
            if not text.strip():
                raise ValueError("it has no text, so it can be in no topic.")
            if row["n_words"] != str(placed.n_words[k]):
                raise ValueError(
                    "its text does not have this n_words. The sheet must come from this model, "
                    "with the whole text as it was." + f" {_GIVE_TEXT}" * (corpus is None)
                )
            if is_coded and labels.names(row["label"], leaf):  # an earlier round moved it
                continue
            if row["leaf"] != str(leaf) and not is_coded:
                raise ValueError(
                    f"the model gives it leaf {leaf}, not {row['leaf']}. The sheet must come from "
                    "this model. To move a row, change its label and leave its leaf."
                )
            if moved.setdefault(text, topic := labels.find(row["label"])) != topic:
                raise ValueError("another row has the same text, and was given another label.")
        except ValueError as error:
            raise ValueError(f"{path}, the row with id {row['id']!r}: {error}") from None
    if not moved:
        raise ValueError(f"{path} has no row whose label differs from the model's.")
    by_topic = defaultdict(list)
    for text, topic in moved.items():
        by_topic[topic].append(text)
    return [
        {"op": "assign", "texts": texts, "as" if isinstance(topic, str) else "topic": topic}
        for topic, texts in by_topic.items()
    ]


class _Labels:
    """Finds the leaf that a cell names: by its label, whatever the case, or by its id."""

    def __init__(self, tree: hlda.TopicTree) -> None:
        self._tree, self._leaves = tree, {str(leaf): leaf for leaf in [-1, *tree.leaves.tolist()]}
        self._named: dict[str, list[int]] = defaultdict(list)
        for topic in range(-1, len(tree)):
            self._named[_plain(tree.label(topic))].append(topic)
        self._new: dict[str, str] = {}

    def names(self, cell: str, topic: int | str) -> bool:
        return str(topic) in map(str, self._named.get(_plain(cell), ()))

    def differs(self, row: Row, id_column: str, label_column: str) -> bool:
        return bool(row[label_column]) and not self.names(row[label_column], row[id_column])

    def find(self, cell: str) -> int | str:
        """A leaf, or the name of a new topic."""
        topics = self._named.get(label := _plain(cell), [])
        if len(leaves := [topic for topic in topics if str(topic) in self._leaves]) > 1:
            raise ValueError(f"several leaves are called {cell!r}. Write an id: one of {leaves}.")
        if leaves or label in self._leaves:
            return leaves[0] if leaves else self._leaves[label]
        if topics:
            below = [k for k in self._tree.subtree(topics[0]).tolist() if str(k) in self._leaves]
            listed = "; ".join(map(self._tree.label, below[:10]))
            raise ValueError(f"{cell!r} is a branch. Write one of its leaves, such as: {listed}.")
        if label.lstrip("-").isdecimal():
            raise ValueError(f"no leaf has the id {label}.")
        if near := get_close_matches(label, self._named, 1, _LIKE_A_SLIP):
            raise ValueError(
                f"no leaf is called {cell!r}, which may be a slip for "
                f"{self._tree.label(self._named[near[0]][0])!r}. A new topic needs a name that "
                "differs more, and can be renamed later."
            )
        return self._new.setdefault(label, cell)


def _warn_of_other_changes(sheet: list[Row], labels: _Labels, path: str) -> None:
    """Only the label column moves rows, so a change to a like column would be lost unseen."""
    unmoved = [row for row in sheet if not labels.differs(row, "leaf", "label")]
    for name in sheet[0]:
        if not re.fullmatch(r"(level_\d+|runner_up)_label", name) or name[:-6] not in sheet[0]:
            continue
        if rows := [row["id"] for row in unmoved if labels.differs(row, name[:-6], name)]:
            warn(
                f"{name} was changed in {len(rows):,} rows of {path}, such as id {rows[0]!r}. "
                "They stay where they are: only the column 'label' moves a row."
            )
    if n_blank := sum(not row["label"] and row["leaf"] != "-1" for row in sheet):
        warn(f"{n_blank:,} rows of {path} have no label, and stay. Write Other to take one out.")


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


def _from_sheet(rows: list[Row], text_columns: list[str], path: str) -> list[str]:
    joined, names = (
        " + ".join(text_columns),
        {folded(name): name for row in rows[:1] for name in row},
    )
    for name in f"input_{joined}", joined, "text":
        if folded(name) in names or not rows:
            return [row[names[folded(name)]] for row in rows]
    raise ValueError(f"{path} does not hold the rows' text. {_GIVE_TEXT}")


def _from_input(rows: list[Row], corpus: Corpus) -> list[str]:
    if not isinstance(corpus.documents, list):
        raise ValueError("Corrections need text, but the documents are counts.")
    with_id = defaultdict(list)
    for name, document in zip(corpus.ids, corpus.documents, strict=True):
        with_id[one_line(name)].append(document)
    texts = []
    for row in rows:
        if len(found := with_id[row["id"]]) != 1:
            raise ValueError(f"The documents have {len(found)} rows with id {row['id']!r}.")
        text = found[0][int(row["start"]) : int(row["end"])] if "passage" in row else found[0]
        texts.append(text if isinstance(text, str) else " ".join(text))
    return texts
