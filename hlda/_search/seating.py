"""The objective from a document's side: how well each leaf would predict it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from hlda._kernels.prediction import DocumentGains
from hlda._search import constants
from hlda._search.groups import Groups
from hlda._search.objective import Objective
from hlda._utils.threads import Map

Scores = Callable[[np.ndarray], np.ndarray]  # from rows of documents to a (rows, leaves) table


class Choices(NamedTuple):
    best: np.ndarray  # each document's best leaf
    gain: np.ndarray  # the nats by which its leaf, or else the best, predicts it above the root
    lead: np.ndarray  # of its best leaf over the next
    total: float = 0.0  # the summed gains, and the root's own above the corpus's frequencies

    @property
    def blur(self) -> float:
        """From 0 for leaves that stand apart, to 1 for those that fade into each other."""
        is_torn = self.lead < constants.CLEAR_LEAD + constants.CLEAR_SHARE * self.gain.mean()
        return float(np.interp(is_torn.mean(), constants.TORN_SHARES, (0, 1)))


class Seating:
    """A document is left out of its `home` among the leaves, unless that is -1."""

    def __init__(self, objective: Objective, leaves: Groups) -> None:
        self._objective, self._leaves = objective.under(leaves), leaves
        self._words = DocumentGains(leaves.words, self._objective.rates, objective.n_words)

    def gains(self, documents: Groups, home: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(rows, leaves): the nats by which each leaf predicts a document above the root."""
        homes, leaves = home[rows].astype(np.int32), self._leaves
        table = self._words.of(documents.words, rows, homes)
        if documents.vectors.size:
            vectors = documents.vectors[rows]
            table += self._objective.vectors.gains(vectors, leaves.vectors, leaves.sizes, homes)
        return table

    def choose(
        self, documents: Groups, home: np.ndarray | None, run: Map, more: Scores | None = None
    ) -> Choices:
        """Weigh every seat of every document. `more` is added to the scores."""
        home = np.full(len(documents), -1) if home is None else home
        seat = self._objective.seat(self._leaves.sizes)
        leaving = self._objective.seat(self._leaves.sizes - 1) - seat
        found = Choices(np.empty(len(home), np.int32), *np.empty((2, len(home))))

        def score(rows: np.ndarray) -> None:
            gains, homes, every = (
                self.gains(documents, home, rows),
                home[rows],
                np.arange(len(rows)),
            )
            scores, seated = gains + seat.astype(np.float32), every[homes >= 0]
            scores[seated, homes[seated]] += leaving[homes[seated]]
            if more is not None:
                scores += more(rows)
            found.best[rows] = best = scores.argmax(axis=1)
            highest, scores[every, best] = scores[every, best], -np.inf
            found.lead[rows] = np.nan_to_num(highest) - scores.max(axis=1).astype(float)
            found.gain[rows] = gains[every, np.where(homes < 0, best, homes)]

        run(score, self._in_parts(documents, home))
        return found._replace(total=found.gain.sum() + self._objective.of_root(documents))

    def of_mixture(self, documents: Groups, home: np.ndarray, run: Map) -> float:
        """The nats by which the leaves predict their documents better than one topic does.

        Here a document is summed over all the leaves, and not counted in its own only.
        """
        sizes = self._leaves.sizes

        def total(rows: np.ndarray) -> float:
            others = (sizes - (home[rows, None] == np.arange(len(sizes)))) / max(sizes.sum() - 1, 1)
            return logsumexp(self.gains(documents, home, rows), axis=1, b=others).sum()

        return sum(run(total, self._in_parts(documents, home))) + self._objective.of_root(documents)

    def _in_parts(self, documents: Groups, home: np.ndarray) -> list[np.ndarray]:
        cells = len(home) * len(self._leaves) + constants.CELLS_AN_ENTRY * documents.words.nnz
        order = np.argsort(home, kind="stable").astype(np.int64)
        return np.array_split(order, 1 + cells // constants.SCORE_CELLS)


def is_too_small(sizes: np.ndarray, resolution: float) -> np.ndarray:
    """Which leaves of these sizes may not stay. The largest may."""
    by_corpus = 1 + sizes.sum() // constants.ONE_DOCUMENT_IN
    by_resolution = constants.FEWEST_DOCUMENTS * min(1, constants.FINE_RESOLUTION / resolution)
    return sizes < min(by_corpus, by_resolution, sizes.max())
