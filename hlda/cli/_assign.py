"""`hlda assign`."""

from __future__ import annotations

import argparse
import pickle
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hlda.cli._console import showing_bars
from hlda.cli._inputs import (
    batches_for,
    by_passage,
    check_level,
    folded,
    kept_names,
    load_model,
    passage_length,
    split,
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
from hlda.cli._quotes import Quotes
from hlda.cli._tables import DECIMALS, Table, is_workbook, write_tables
from hlda.cli._totals import Totals
from hlda.utils import progress_bar

if TYPE_CHECKING:
    from hlda.passages import Passages
    from hlda.readers import Corpus
    from hlda.serving import Model, Placement

SUMMARY = "place documents in a model's tree, and write a table"
_BEFORE_PLACES = "id", "passage", "start", "end"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL INPUT [-o FILE] [options]"
    add_model(parser)
    add_input(parser)
    add = parser.add_argument
    formats = "a .csv, .xlsx, .parquet or .jsonl file (default: CSV on standard output)"
    add("-o", "--output", type=Target, metavar="FILE", help=formats)
    add_keeping(parser)
    add("--tags", action="store_true", help="add a 0/1 column a topic: all that a row speaks of")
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
    with tempfile.TemporaryFile() as spool, showing_bars(arguments):
        quotes = Quotes(spool) if is_workbook(arguments.output) else None
        assignments = _Assignments(model, arguments, quotes)
        totals = assignments.totals
        rows = _with_kept_columns(map(assignments.of, batches_for(model, arguments)), arguments)
        sheets = {"Documents": rows, "Topics": totals.topics(), "Coding": totals.coding()}
        write_tables(arguments.output, sheets, arguments.bom, totals.summary)
    if not arguments.quiet:
        totals.report()


class _Rows(NamedTuple):
    """One batch of the output, and the same rows of the input."""

    table: Table
    source: Corpus


class _Assignments:
    """Turns batches of documents into rows, and keeps count of them."""

    def __init__(self, model: Model, arguments: Namespace, quotes: Quotes | None) -> None:
        self._model, self._tree, self._arguments = model, model.tree, arguments
        # Other comes last, where -1 finds it.
        self._labels = np.array([*map(model.tree.label, [*range(len(model.tree)), -1])], object)
        if arguments.mix:
            if (arguments.min_probability, arguments.min_confidence) != (
                None,
                None,
            ) or arguments.tags:
                raise ValueError(
                    "--mix gives shares, so it takes no --tags, least probability or confidence."
                )
            arguments.passages = True
            self._level = check_level(model, 1 if arguments.level is None else arguments.level)
        elif arguments.level is not None:
            raise ValueError("--level needs --mix. Without it, every level has a column.")
        self._length = passage_length(arguments, model.reading)
        noun = "passages" if self._length and not arguments.mix else "documents"
        self.totals = Totals(model.tree, noun, quotes)

    def of(self, batch: Corpus) -> _Rows:
        if self._length is None:
            placed = self._place(batch)
            return _Rows({"id": batch.ids, **self._places(placed)}, batch)
        passages = split(batch, self._length)
        pieces, rows = by_passage(batch, passages), passages.document
        placed = self._place(pieces)
        if self._arguments.mix:
            return _Rows({"id": batch.ids, **self._mixes(placed, passages)}, batch)
        table = {
            "id": pieces.ids,
            "passage": 1 + np.arange(len(rows)) - np.searchsorted(rows, rows),
            "start": passages.start,
            "end": passages.end,
        }
        return _Rows(table | self._places(placed), pieces)

    def _place(self, batch: Corpus) -> Placement:
        placed = self._model.place(batch.documents, vocabulary=batch.vocabulary)
        self.totals.keep_examples(batch, placed)
        return placed

    def _places(self, placed: Placement) -> Table:
        arguments, paths, is_empty = self._arguments, placed.paths, placed.status == "empty"
        # Limits apply to the figures as they are written.
        probability = placed.probability.round(DECIMALS)
        is_shown = probability >= (arguments.min_probability or 0)
        if arguments.details or arguments.min_confidence is not None:
            confidence = placed.confidence().round(DECIMALS)
            is_shown &= confidence >= (arguments.min_confidence or 0)
        is_shown = (is_shown | (paths < 0)) & ~is_empty[:, None]
        is_shown[:, 0] = ~is_empty
        self.totals.count(paths, is_shown)
        labels, levels = np.where(is_shown, self._labels[paths], ""), range(1, self._tree.depth)
        table = {
            "leaf": paths[:, -1],
            "label": labels[:, -1].tolist(),
            "probability": probability[:, -1],
            **{f"level_{level}": paths[:, level] for level in levels},
            "n_words": placed.n_words,
            "status": placed.status.tolist(),
        }
        if arguments.details:
            labels[(paths >= 0) & self._tree.padding[paths]] = ""
            rival, chance = placed.runners_up()
            has_rival = rival >= 0
            table |= {
                **{f"level_{level}_label": labels[:, level].tolist() for level in levels},
                "confidence": confidence[:, -1],
                "runner_up": np.ma.array(rival, mask=~has_rival),
                "runner_up_label": np.where(has_rival, self._labels[rival], "").tolist(),
                "runner_up_probability": np.ma.array(chance, mask=~has_rival),
            }
        return table | self._tags(placed, table) if arguments.tags else table

    def _mixes(self, placed: Placement, passages: Passages) -> Table:
        topics = np.flatnonzero(self._tree.level == self._level)
        shares, document = placed.mix(passages, self._level), passages.document
        is_empty = np.bincount(document, placed.status != "empty") == 0
        has_topic = shares.any(axis=1) & ~is_empty
        column = np.where(has_topic, shares.argmax(axis=1), -1)
        paths = np.array([*map(self._tree.path, topics.tolist()), [0] + [-1] * self._level])[column]
        self.totals.count(paths, np.broadcast_to(~is_empty[:, None], paths.shape))
        return {
            "topic": paths[:, -1],
            "label": np.where(is_empty, "", self._labels[paths[:, -1]]).tolist(),
            "n_passages": np.bincount(document),
            "n_words": np.bincount(document, placed.n_words).astype(np.int64),
            "status": np.select([is_empty, has_topic], ["empty", "placed"], "other").tolist(),
            **{
                f"topic_{topic}": np.ma.array(share, mask=~has_topic)
                for topic, share in zip(topics, shares.T, strict=True)
            },
        }

    def _tags(self, placed: Placement, taken: Iterable[str]) -> Table:
        """A topic whose name another column has gets its id too."""
        tags, tree = placed.tags(), self._tree
        self.totals.count_tags(tags.sum(axis=0))
        topics = np.flatnonzero(~tree.padding)[1:].tolist()
        uses = Counter(map(folded, [*self._labels[topics], *taken, *_BEFORE_PLACES, "tag_words"]))
        heading = {
            k: self._labels[k] if uses[folded(self._labels[k])] == 1 else f"{self._labels[k]} [{k}]"
            for k in topics
        }
        reasons: list[list[str]] = [[] for _ in placed.paths]
        for (row, topic), words in placed.words_for(tags).items():
            if topic in heading and words:
                reasons[row].append(f"{heading[topic]}: {', '.join(words)}")
        columns = tags[:, topics].toarray().astype(np.int8).T
        return {
            "tag_words": [*map("; ".join, reasons)],
            **dict(zip(heading.values(), columns, strict=True)),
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
