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
from hlda.cli._tables import DECIMALS, Summary, Table, is_workbook, write_tables
from hlda.utils import progress_bar

if TYPE_CHECKING:
    from hlda.passages import Passages
    from hlda.readers import Corpus
    from hlda.serving import Model, Placement

SUMMARY = "place documents in a model's tree, and write a table"
_TOPIC_WORDS, _QUOTES = 10, 3
_OTHER, _DOUBTFUL, _EMPTY = "Other", "(below the limit)", "(empty)"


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
    with tempfile.TemporaryFile() as spool, showing_bars(arguments):
        quotes = Quotes(spool) if is_workbook(arguments.output) else None
        assignments = _Assignments(model, arguments, quotes)
        rows = _with_kept_columns(map(assignments.of, batches_for(model, arguments)), arguments)
        sheets = {"Documents": rows, "Topics": assignments.topics()}
        write_tables(arguments.output, sheets, arguments.bom, assignments.summary)
    if not arguments.quiet:
        assignments.report()


class _Rows(NamedTuple):
    """One batch of the output, and the same rows of the input."""

    table: Table
    source: Corpus


class _Assignments:
    """Turns batches of documents into rows, and keeps count of them."""

    def __init__(self, model: Model, arguments: Namespace, quotes: Quotes | None) -> None:
        self._quotes, self._paths = quotes, list[np.ndarray]()
        self._model, self._tree, self._arguments = model, model.tree, arguments
        # Other comes last, where -1 finds it.
        self._labels = np.array([*map(model.tree.label, [*range(len(model.tree)), -1])], object)
        if arguments.mix:
            if (arguments.min_probability, arguments.min_confidence) != (None, None):
                raise ValueError(
                    "--mix gives shares, so it takes no least probability or confidence."
                )
            arguments.passages = True
            self._level = check_level(model, 1 if arguments.level is None else arguments.level)
        elif arguments.level is not None:
            raise ValueError("--level needs --mix. Without it, every level has a column.")
        self._length = passage_length(arguments, model.reading)
        self._noun = "passages" if self._length and not arguments.mix else "documents"
        self._n_in_topic = np.zeros(len(model.tree), np.int64)
        self._n_apart = dict.fromkeys([_OTHER, _DOUBTFUL, _EMPTY], 0)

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

    def topics(self) -> Iterator[Table]:
        """One table, made when it is asked for."""
        yield self._topics()

    def summary(self) -> Summary:
        assert self._quotes is not None
        table, paths = self._topics(), np.concatenate(self._paths)
        topics, quoted = table["topic"].filled(-1).tolist(), {}
        # The deepest topics choose first, since a row is quoted only once.
        for topic in sorted(filter(lambda k: k > 0, topics), key=lambda k: -self._tree.level[k]):
            level = self._tree.level[topic]
            quoted[topic] = self._quotes.choose(
                np.flatnonzero(paths[:, level] == topic), level, _QUOTES
            )
        lines = [quoted.get(topic, []) for topic in topics]
        in_other = np.flatnonzero((paths[:, 0] == 0) & (paths[:, -1] < 0))
        lines[topics.index(-1)] = self._quotes.choose(in_other, -1, _QUOTES)
        columns = {
            "topic": [f"All {self._noun} with text", *table["label"][1:]],
            **{name: table[name] for name in (self._noun, "share", "description")},
            **{
                f"quote {k + 1}": [[*line, *[""] * _QUOTES][k] for line in lines]
                for k in range(_QUOTES)
            },
        }
        if not any(columns["description"]):
            del columns["description"]
        levels = table["level"].filled(1).tolist()
        return Summary(columns, [*levels[:-1], 0])

    def report(self) -> None:
        n_other, n_doubtful, n_empty = self._n_apart.values()
        n_placed = self._n_in_topic[0] - n_other - n_doubtful
        doubtful = f"{n_doubtful:,} below the limit, " * bool(n_doubtful)
        say(
            f"Of {self._n_in_topic[0] + n_empty:,} {self._noun}: {n_placed:,} in a topic, "
            f"{n_other:,} in Other, {doubtful}{n_empty:,} empty"
        )

    def _place(self, batch: Corpus) -> Placement:
        placed = self._model.place(batch.documents, vocabulary=batch.vocabulary)
        if self._quotes is not None:
            self._quotes.add(batch, placed)
            self._paths.append(np.where((placed.status == "empty")[:, None], -1, placed.paths))
        return placed

    def _topics(self) -> Table:
        """Each topic before its children, larger first, and then the rows that are in no leaf."""
        tree = self._tree
        paths = {topic: tree.path(topic) for topic in range(len(tree))}
        shown = {topic: path[~tree.padding[path]].tolist() for topic, path in paths.items()}
        order = np.flatnonzero(~tree.padding).tolist()
        order.sort(key=lambda topic: [(-self._n_in_topic[k], k) for k in shown[topic]])
        leaf_of = {shown[leaf][-1]: leaf for leaf in tree.leaves.tolist()}
        apart = {name: n for name, n in self._n_apart.items() if n or name != _DOUBTFUL}
        n_rows = np.array([*self._n_in_topic[order], *apart.values()])
        shares = np.ma.array(n_rows / max(n_rows[0], 1))
        shares[-1] = np.ma.masked

        def numbers(values: list[int]) -> np.ndarray:
            return np.ma.masked_less(values + [-1] * len(apart), 0)

        def texts(values: Iterable[str]) -> list[str]:
            return [*values, *[""] * len(apart)]

        descriptions = tree.descriptions
        return {
            "topic": numbers(order),
            "parent": numbers([[-1, *shown[topic]][-2] for topic in order]),
            "level": numbers([len(shown[topic]) - 1 for topic in order]),
            "label": [*self._labels[order], *apart],
            self._noun: n_rows,
            "share": shares,
            "words": texts(", ".join(dict(tree.top_words(k, _TOPIC_WORDS))) for k in order),
            "description": texts(descriptions.get(topic, "") for topic in order),
            "leaf": numbers([leaf_of.get(topic, -1) for topic in order]),
        }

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
        self._count(paths, is_shown)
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
        return table

    def _mixes(self, placed: Placement, passages: Passages) -> Table:
        topics = np.flatnonzero(self._tree.level == self._level)
        shares, document = placed.mix(passages, self._level), passages.document
        is_empty = np.bincount(document, placed.status != "empty") == 0
        has_topic = (np.bincount(document, placed.paths[:, self._level] >= 0) > 0) & ~is_empty
        column = np.where(has_topic, shares.argmax(axis=1), -1)
        paths = np.array([*map(self._tree.path, topics.tolist()), [0] + [-1] * self._level])[column]
        self._count(paths, np.broadcast_to(~is_empty[:, None], paths.shape))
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

    def _count(self, paths: np.ndarray, is_shown: np.ndarray) -> None:
        """Only an empty row does not show the root."""
        self._n_in_topic += np.bincount(paths[is_shown & (paths >= 0)], minlength=len(self._tree))
        self._n_apart[_OTHER] += int(np.sum(is_shown[:, 0] & (paths[:, -1] < 0)))
        self._n_apart[_DOUBTFUL] += int(np.sum(is_shown[:, 0] & ~is_shown[:, -1]))
        self._n_apart[_EMPTY] += int(np.sum(~is_shown[:, 0]))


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
