"""`hlda assign`."""

from __future__ import annotations

import argparse
import pickle
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hlda.cli._console import say, showing_bars
from hlda.cli._inputs import (
    batches_for,
    by_passage,
    check_level,
    kept_names,
    load_model,
    passage_length,
    split,
    warn_of_unknown,
)
from hlda.cli._options import (
    Target,
    add_encoder,
    add_input,
    add_keeping,
    add_model,
    add_passages,
    add_reading,
    add_running,
    share,
)
from hlda.cli._tables import DECIMALS, Table, is_workbook, write_tables
from hlda.utils import progress_bar

if TYPE_CHECKING:
    from hlda.passages import Passages
    from hlda.readers import Corpus
    from hlda.serving import Model, Placement

SUMMARY = "place documents in a model's tree, and write a table"
_TOPIC_WORDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL INPUT [-o FILE] [options]"
    add_model(parser)
    add_input(parser)
    add = parser.add_argument
    formats = "a .csv, .xlsx, .parquet or .jsonl file (default: CSV on standard output)"
    add("-o", "--output", type=Target, metavar="FILE", help=formats)
    add_keeping(parser)
    add("--details", action="store_true", help="add level labels, the runner-up and a confidence")

    table = parser.add_argument_group("other tables")
    add = table.add_argument
    add("--min-probability", type=share, metavar="P", help="leave less probable labels empty")
    add("--min-confidence", type=share, metavar="C", help="the same, by the confidence")
    add_passages(table, "one row a passage, with its offsets")
    add("--mix", action="store_true", help="each document's shares of topics, by its passages")
    add("--level", type=int, metavar="N", help="the level of those topics (default: 1)")
    add("--bom", action="store_true", help="mark standard output as UTF-8, as a .csv file is")
    add_reading(parser)
    add_encoder(parser)
    add_running(parser, seed=False)


def run(arguments: Namespace) -> None:
    arguments.details |= is_workbook(arguments.output)
    model = load_model(arguments)
    assignments = _Assignments(model, arguments)
    tables = _with_kept_columns(map(assignments.of, batches_for(model, arguments)), arguments)
    sheets = {"Documents": lambda: tables, "Topics": lambda: [assignments.topics()]}
    with showing_bars(arguments):
        write_tables(arguments.output, sheets, arguments.bom)
    assignments.report()


class _Rows(NamedTuple):
    """One batch of the output, and the same rows of the input."""

    table: Table
    source: Corpus


class _Assignments:
    """Turns batches of documents into rows, and keeps count of them."""

    def __init__(self, model: Model, arguments: Namespace) -> None:
        self._model, self._tree, self._arguments = model, model.tree, arguments
        self._labels = np.array(list(map(self._tree.label, range(len(self._tree)))), dtype=object)
        self._shows_doubt = (arguments.min_probability, arguments.min_confidence) != (None, None)
        if arguments.mix:
            if self._shows_doubt:
                raise ValueError(
                    "--mix gives shares, so it takes no least probability or confidence."
                )
            arguments.passages = True
            self._level = check_level(model, 1 if arguments.level is None else arguments.level)
        elif arguments.level is not None:
            raise ValueError("--level needs --mix. Without it, every level has a column.")
        self._n_labelled = np.zeros(len(self._tree), np.int64)
        self._n_rows = self._n_unknown = 0
        self._length = passage_length(arguments, model.reading)
        self._noun = "passages" if self._length and not arguments.mix else "documents"

    def of(self, batch: Corpus) -> _Rows:
        passages = None if self._length is None else split(batch, self._length)
        ours: Table
        if passages is None:
            placed = self._model.place(batch.documents, vocabulary=batch.vocabulary)
            ours = {"id": batch.ids, **self._places(placed)}
        elif self._arguments.mix:
            ours = {"id": batch.ids, **self._mixes(passages)}
        else:
            batch = by_passage(batch, passages)
            rows = passages.document
            ours = {
                "id": batch.ids,
                "passage": 1 + np.arange(len(rows)) - np.searchsorted(rows, rows),
                "start": passages.start,
                "end": passages.end,
                **self._places(self._model.place(passages.texts)),
            }
        self._n_rows += len(batch)
        return _Rows(ours, batch)

    def topics(self) -> Table:
        """One row a topic, each before its children, with the rows that have its label."""
        tree = self._tree
        paths = [tree.path(topic).tolist() for topic in range(len(tree))]
        order = np.array(sorted(range(len(tree)), key=paths.__getitem__))
        return {
            "topic": order,
            "parent": np.ma.masked_less(tree.parent[order], 0),
            "level": tree.level[order],
            "label": self._labels[order].tolist(),
            self._noun: self._n_labelled[order],
            "share": self._n_labelled[order] / self._n_rows,
            "words": [", ".join(w for w, _ in tree.top_words(k, _TOPIC_WORDS)) for k in order],
        }

    def report(self) -> None:
        if not self._shows_doubt:
            warn_of_unknown(self._n_unknown, self._n_rows, self._noun)
        elif not self._arguments.quiet:
            n_empty = self._n_rows - self._n_labelled[self._tree.leaves].sum()
            say(
                f"Left {n_empty:,} of {self._n_rows:,} labels empty, {self._n_unknown:,} of them "
                "for lack of a known word"
            )

    def _places(self, placed: Placement) -> Table:
        arguments, paths = self._arguments, placed.paths
        # Limits apply to the figures as they are written.
        probability = placed.probability.round(DECIMALS)
        is_shown = probability >= (arguments.min_probability or 0)
        if arguments.details or arguments.min_confidence is not None:
            confidence = placed.confidence().round(DECIMALS)
            is_shown &= confidence >= (arguments.min_confidence or 0)
        self._n_unknown += int(np.count_nonzero(~placed.has_evidence))
        has_say = placed.has_evidence | (not self._shows_doubt)
        is_shown &= has_say[:, None]
        self._n_labelled += np.bincount(paths[is_shown], minlength=len(self._tree))
        labels, levels = np.where(is_shown, self._labels[paths], ""), range(1, self._tree.depth)
        table = {
            "leaf": paths[:, -1],
            "label": labels[:, -1].tolist(),
            "probability": probability[:, -1],
            **{f"level_{level}": paths[:, level] for level in levels},
            "n_words": placed.n_words,
        }
        if arguments.details:
            rival, chance = placed.runners_up()
            table |= {
                **{f"level_{level}_label": labels[:, level].tolist() for level in levels},
                "confidence": confidence[:, -1],
                "runner_up": np.ma.masked_less(rival, 0),
                "runner_up_label": np.where(
                    has_say & (rival >= 0), self._labels[rival], ""
                ).tolist(),
                "runner_up_probability": np.ma.array(chance, mask=rival < 0),
            }
        return table

    def _mixes(self, passages: Passages) -> Table:
        placed = self._model.place(passages.texts)
        topics = np.flatnonzero(self._tree.level == self._level)
        shares = placed.mix(passages, self._level)
        n_with_evidence = np.bincount(passages.document, placed.has_evidence)
        self._n_unknown += int(np.count_nonzero(n_with_evidence == 0))
        largest = topics[shares.argmax(axis=1)]
        for topic, n_rows in zip(*np.unique(largest, return_counts=True), strict=True):
            self._n_labelled[self._tree.path(topic)] += n_rows
        return {
            "topic": largest,
            "label": self._labels[largest].tolist(),
            "n_passages": np.bincount(passages.document),
            "n_words": np.bincount(passages.document, placed.n_words).astype(np.int64),
            **{f"topic_{topic}": column for topic, column in zip(topics, shares.T, strict=True)},
        }


def _with_kept_columns(batches: Iterable[_Rows], arguments: Namespace) -> Iterator[Table]:
    if not (arguments.keep_columns or arguments.keep_column):
        yield from (rows.table for rows in batches)
        return
    # A JSON field may first appear in the last record, so the rows wait on disk for the header.
    with tempfile.TemporaryFile() as waiting:
        names: dict[str, None] = {}
        n_batches = 0
        for table, source in batches:
            theirs = _columns_of(source)
            names |= dict.fromkeys(theirs)
            pickle.dump((table, theirs), waiting)
            n_batches += 1
        heading = _headings(kept_names(arguments, list(names)), {*table}, {*names})
        waiting.seek(0)
        with progress_bar("Writing", "batch", n_batches, leave=False) as bar:
            for _ in range(n_batches):
                table, theirs = pickle.load(waiting)
                blank = [""] * len(table["id"])
                yield table | {new: theirs.get(name, blank) for name, new in heading.items()}
                bar.update()


def _columns_of(corpus: Corpus) -> dict[str, list[str]]:
    if not isinstance(corpus.documents, list):
        return corpus.columns
    texts = [text if isinstance(text, str) else " ".join(text) for text in corpus.documents]
    return {**corpus.columns, " + ".join(corpus.text_columns) or "text": texts}


def _headings(kept: list[str], ours: set[str], theirs: set[str]) -> dict[str, str]:
    """A column that has the name of one of ours, such as "label", becomes "input_label"."""
    headings = {}
    for name in kept:
        heading = name
        while heading in ours or (heading != name and heading in theirs):
            heading = f"input_{heading}"
        headings[name] = heading
    return headings
