"""The rows that `hlda assign` writes."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np

from hlda._core.fitted import paths_to
from hlda._input.pieces import Passages
from hlda._model.confidence import along, confidence_on, runners_up
from hlda._model.mixing import mix_of
from hlda._model.prevalence import check_level
from hlda.cli._inputs import by_passage, split_if_asked
from hlda.cli._keeping import Rows
from hlda.cli._messages import say
from hlda.cli._placing import Placing, warn_of_unknown
from hlda.cli._tables import DECIMALS, Table
from hlda.readers import Corpus

_TOPIC_WORDS = 10


class Assignments:
    """Turns batches of documents into rows, and keeps count of them."""

    def __init__(self, placing: Placing, arguments: Namespace) -> None:
        self._placing, self._arguments = placing, arguments
        self._record, self._tree = placing.record, placing.record.tree
        self._labels = np.array(list(map(self._tree.label, range(len(self._tree)))), dtype=object)
        self._shows_doubt = (arguments.min_probability, arguments.min_confidence) != (None, None)
        if arguments.mix:
            if self._shows_doubt:
                raise ValueError(
                    "--mix gives shares, so it takes no least probability or confidence."
                )
            arguments.passages = True
            self._level = check_level(
                self._record, 1 if arguments.level is None else arguments.level
            )
        elif arguments.level is not None:
            raise ValueError("--level needs --mix. Without it, every level has a column.")
        self._n_labelled = np.zeros(len(self._tree), np.int64)
        self._n_rows = self._n_unknown = 0
        is_passages = (arguments.passages or arguments.passage_words) and not arguments.mix
        self._noun = "passages" if is_passages else "documents"

    def of(self, batch: Corpus) -> Rows:
        documents, passages = self._placing.documents(batch), split_if_asked(batch, self._arguments)
        ours: Table
        if passages is None:
            ours = {"id": batch.ids, **self._places(documents)}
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
                **self._places(passages.texts),
            }
        self._n_rows += len(batch)
        return Rows(ours, batch)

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

    def _places(self, documents: Any) -> Table:
        arguments, placed = self._arguments, self._placing.place(documents)
        paths, n_words = self._record.paths_to(placed.leaf), placed.counts.sum(axis=1)
        # Limits apply to the figures as they are written.
        probability = along(placed, paths).round(DECIMALS)
        is_shown = probability >= (arguments.min_probability or 0)
        if arguments.details or arguments.min_confidence is not None:
            confidence = confidence_on(paths, self._placing.place, documents, placed).round(
                DECIMALS
            )
            is_shown &= confidence >= (arguments.min_confidence or 0)
        self._n_unknown += int(np.count_nonzero(~placed.has_evidence))
        has_say = placed.has_evidence | (not self._shows_doubt)
        is_shown &= has_say[:, None]
        self._n_labelled += np.bincount(paths[is_shown], minlength=len(self._tree))
        labels, levels = np.where(is_shown, self._labels[paths], ""), range(1, self._tree.depth)
        table = {
            "leaf": placed.leaf,
            "label": labels[:, -1].tolist(),
            "probability": probability[:, -1],
            **{f"level_{level}": paths[:, level] for level in levels},
            "n_words": n_words,
        }
        if arguments.details:
            rival, chance = runners_up(self._record, placed)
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
        placed = self._placing.place(passages.texts)
        topics = np.flatnonzero(self._tree.level == self._level)
        shares = mix_of(placed, passages.document)[:, topics].toarray()
        n_with_evidence = np.bincount(passages.document, placed.has_evidence)
        self._n_unknown += int(np.count_nonzero(n_with_evidence == 0))
        largest = topics[shares.argmax(axis=1)]
        np.add.at(self._n_labelled, paths_to(largest, self._tree.parent, self._level + 1), 1)
        return {
            "topic": largest,
            "label": self._labels[largest].tolist(),
            "n_passages": np.bincount(passages.document),
            "n_words": np.bincount(passages.document, placed.counts.sum(axis=1)).astype(np.int64),
            **{f"topic_{topic}": column for topic, column in zip(topics, shares.T, strict=True)},
        }
