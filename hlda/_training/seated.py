"""Documents on fixed paths, whose words' levels are swept on any number of threads.

The documents are cut into fixed stretches. Each is sampled against the counts of the sweep's start
and its own changes. Sums of integers have no order, so the threads leave no trace.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from itertools import pairwise
from operator import call
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.settings import Priors
from hlda._core.slots import first_nodes
from hlda._kernels.document import Assignments
from hlda._kernels.levelling import Stretch
from hlda._training.joint import Joint, Tally, level_tallies, tally
from hlda._utils.tables import indicator, leaf_profiles, presence, summed_groups
from hlda._utils.threads import Map, even_spans

# A stretch copies the root's counts, so it has several tokens for each of them.
TOKENS_A_TERM, FEWEST_TOKENS, MOST_TOKENS = 6, 4000, 1_000_000
_CELLS_AT_ONCE = 1_000_000

Step = Callable[[Stretch], tuple[np.ndarray, np.ndarray]]


class SeatedDocuments:
    """`levels` is taken over. It is the truth, and the tables follow it.

    `parents` is as `parents_of` gives it. A `background` holds the (nodes, terms) counts of other
    documents, which the sweeps see and never change.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        paths: np.ndarray,
        levels: np.ndarray,
        parents: list[np.ndarray],
        run: Map,
        background: sparse.csr_array | None = None,
    ) -> None:
        self.parents, self._first = parents, first_nodes(parents)
        self._corpus = corpus = Assignments(counts, paths, levels)
        self.paths, self.levels = corpus.paths, corpus.levels
        leaves = leaf_profiles(counts, self.paths[:, -1], len(parents[-1]), run)
        self._cells = _cells_for(leaves, parents, run)
        self._profile_counts = leaves.data
        self._other_words, self._others = np.zeros(self._first[-1], np.int64), None
        if background is not None:
            self._other_words = background.sum(axis=1, dtype=np.int64)
            ones = self._table(np.ones(len(self._cells[0]), np.int32))
            self._others = (ones + ones * background).data - 1
        self._counts: np.ndarray | None = None

        order = np.lexsort(self.paths.T[::-1])
        work = np.append(0, (np.diff(corpus.token_starts)[order] + 8).cumsum())
        size = np.clip(TOKENS_A_TERM * self._cells[1][1], FEWEST_TOKENS, MOST_TOKENS)
        spans = even_spans(work, 0, len(order), 1 + work[-1] // size)
        self._stretches = [order[start:stop] for start, stop in spans]

    def sweep(self, priors: Priors, seed: int, run: Map) -> None:
        before = self._counted(run)
        self._counts = None  # if the sweep is interrupted, the tables are counted afresh
        self._counts = self._after(lambda stretch: stretch.resample(priors, seed), before, run)

    def joint(self, run: Map) -> Joint:
        counts, bounds = self._counted(run), self._cells[1][self._first]
        readings: list[Callable[[], Any]] = [
            self.nodes,
            lambda: level_tallies(self._corpus.level_totals),
            lambda: [_tally_of_cells(counts[start:stop]) for start, stop in pairwise(bounds)],
        ]
        nodes, levels, cells = run(call, readings)
        return Joint(self._corpus.counts.shape[1], nodes, cells, levels)

    def nodes(self) -> list[np.ndarray]:
        """For each level, (slots, 3): every slot's parent, documents and words."""
        words = np.split(self._n_words(), self._first[1:-1])
        return [
            np.column_stack([parent, np.bincount(slots, minlength=len(parent)), n_words])
            for parent, slots, n_words in zip(self.parents, self.paths.T, words, strict=True)
        ]

    def counts(self) -> sparse.csr_array:
        """(nodes, terms), without the background."""
        counts, (terms, starts) = self._counted(Map()), self._cells
        counts = counts if self._others is None else counts - self._others
        held = np.flatnonzero(counts > 0)
        arrays = counts[held], terms[held], np.searchsorted(held, starts).astype(starts.dtype)
        return sparse.csr_array(arrays, (self._first[-1], self._corpus.counts.shape[1]))

    def profiles(self) -> sparse.csr_array:
        """(nodes, terms): as `leaf_profiles`, with empty rows for the other nodes."""
        terms, starts = self._cells
        first = starts[self._first[-2]]
        arrays = self._profile_counts, terms[first:], (starts - first).clip(0)
        return sparse.csr_array(arrays, (self._first[-1], self._corpus.counts.shape[1]))

    def _table(self, values: np.ndarray) -> sparse.csr_array:
        shape = self._first[-1], self._corpus.counts.shape[1]
        return sparse.csr_array((values, *self._cells), shape)

    def _n_words(self) -> np.ndarray:
        levels = zip(self.parents, self.paths.T, self._corpus.level_totals.T, strict=True)
        own = [np.bincount(slots, words, len(parent)) for parent, slots, words in levels]
        return np.concatenate(own).astype(np.int64) + self._other_words

    def _counted(self, run: Map) -> np.ndarray:
        if self._counts is None:
            empty = np.zeros(len(self._cells[0]), np.int32)
            start = empty if self._others is None else self._others
            self._counts = self._after(Stretch.count, start, run)
        return self._counts

    def _after(self, step: Step, before: np.ndarray, run: Map) -> np.ndarray:
        """The cells' counts once every stretch has taken `step` from `before`."""
        table, n_words, starts = self._table(before), self._n_words(), self._cells[1].tolist()
        after, lock = before.copy(), threading.Lock()

        def take(rows: np.ndarray) -> None:
            nodes, changes = step(Stretch(self._corpus, rows, table, n_words, self._first[:-1]))
            with lock:
                for node in nodes.tolist():
                    cells = after[starts[node] : starts[node + 1]]
                    cells += changes[: len(cells)]
                    changes = changes[len(cells) :]

        run(take, self._stretches)
        return after


def _cells_for(
    leaves: sparse.csr_array, parents: list[np.ndarray], run: Map
) -> tuple[np.ndarray, np.ndarray]:
    """The columns and row starts of a (nodes, terms) table, with each term of a node's leaves."""
    tiers = [leaves]
    for level in range(len(parents) - 1, 0, -1):
        members = indicator(parents[level], len(parents[level - 1]))
        tiers.insert(0, summed_groups(tiers[0], members, run, presence))
    starts = np.concatenate([[0], *(np.diff(tier.indptr) for tier in tiers)]).cumsum()
    if starts[-1] > np.iinfo(np.int32).max:
        raise MemoryError("The tree's counts have too many cells. Lower depth.")
    return np.concatenate([tier.indices for tier in tiers], dtype=np.int32), starts.astype(np.int32)


def _tally_of_cells(counts: np.ndarray) -> Tally:
    parts = np.array_split(counts, 1 + len(counts) // _CELLS_AT_ONCE)
    values, times = zip(*(tally(part[part > 0]) for part in parts), strict=True)
    return np.concatenate(values), np.concatenate(times)
