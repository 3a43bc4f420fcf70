"""The score: how well leaves predict each document's words and embedding without having seen it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.embeddings import VectorModel
from hlda._core.fitted import Fitted
from hlda._kernels.prediction import DocumentGains, excess_counts, pooled_gains
from hlda._kernels.rows import summed_rows
from hlda._search import constants
from hlda._utils.tables import indicator, unit_rows
from hlda._utils.threads import Map

Bonus = Callable[[np.ndarray], np.ndarray]  # from rows of documents to (rows, leaves) nats


@dataclass(frozen=True)
class Groups:
    """Sets of documents, one a row. A document is a set of one."""

    words: sparse.csr_array  # (rows, terms) float32: damped counts
    sizes: np.ndarray  # (rows,) float64: documents
    vectors: np.ndarray  # (rows, dimensions) float32: summed embeddings; no columns without them
    vector_weight: float

    @classmethod
    def of(
        cls, words: sparse.csr_array, sizes: np.ndarray, vectors: np.ndarray | None, weight: float
    ) -> Groups:
        kinds = (words.data, np.float32), (words.indices, np.int32), (words.indptr, np.int32)
        arrays = tuple(np.ascontiguousarray(array, kind) for array, kind in kinds)
        vectors = np.asarray(np.empty((len(sizes), 0)) if vectors is None else vectors, np.float32)
        return cls(sparse.csr_array(arrays, words.shape), sizes.astype(float), vectors, weight)

    @classmethod
    def of_leaves(cls, fitted: Fitted, leaves: np.ndarray, has_vectors: bool) -> Groups:
        assert fitted.profiles is not None
        sums = fitted.vector_sums if has_vectors else None
        words, sizes = fitted.profiles[leaves], fitted.n_documents[leaves]
        return cls.of(words, sizes, None if sums is None else sums[leaves], fitted.vector_weight)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: np.ndarray | slice) -> Groups:
        return Groups(self.words[rows], self.sizes[rows], self.vectors[rows], self.vector_weight)

    def pooled(self, group: np.ndarray, n_groups: int | None = None) -> Groups:
        """One row for each group. Rows of group -1 are left out."""
        members = indicator(group, n_groups or group.max(initial=-1) + 1, np.float32)
        words = summed_rows(self.words, members)
        return Groups(words, members @ self.sizes, members @ self.vectors, self.vector_weight)

    def followed_by(self, other: Groups) -> Groups:
        return Groups.of(
            sparse.vstack([self.words, other.words], format="csr"),
            np.concatenate([self.sizes, other.sizes]),
            np.concatenate([self.vectors, other.vectors]),
            self.vector_weight,
        )

    def without_lone_terms(self, others: Groups) -> Groups:
        """Less the terms that only one row holds, of these and `others`: nothing predicts them."""
        words = self.words.copy()
        held = np.concatenate([words.indices, others.words.indices])
        words.data *= (np.bincount(held) > 1)[words.indices]
        words.eliminate_zeros()
        return replace(self, words=words)

    @cached_property
    def vector_model(self) -> VectorModel:
        return VectorModel.of(self.vectors, self.sizes, self.vector_weight)

    def with_vector_cosines(self, of_words: np.ndarray) -> np.ndarray:
        """(rows, rows) cosines: those of the words, averaged with those of any embeddings.

        The latter are squared, since unrelated embeddings are far closer than unrelated words.
        """
        if not self.vectors.size:
            return of_words
        vectors = unit_rows(self.vector_model.centred(self.vectors, self.sizes))
        cosines = vectors @ vectors.T
        return of_words + self.vector_model.trust / 2 * (cosines * abs(cosines) - of_words)


class Choices(NamedTuple):
    best: np.ndarray  # each document's best leaf
    gain: np.ndarray  # the nats by which that leaf predicts it above the root
    margin: np.ndarray  # of its own leaf over every other; -inf if it has none


class Score:
    """Leaves under a root, which holds the words that no leaf has in excess of chance."""

    def __init__(self, leaves: Groups, strangers: Groups | None = None) -> None:
        """The root counts the words of `strangers` too, or any leaf would beat it by chance."""
        self.leaves, words = leaves, leaves.words
        totals = words.T @ np.ones(len(leaves))
        if strangers is not None:
            totals += strangers.words.T @ np.ones(len(strangers))
        self._n_words, frequencies = max(float(totals.sum()), 1), _rates(totals)
        excess = excess_counts(words, frequencies, self._n_words)
        self.excess = sparse.csr_array(
            (excess, words.indices, words.indptr), words.shape, copy=True
        )
        self.excess.eliminate_zeros()
        self._root = _rates(totals - self.excess.T @ np.ones(len(leaves), np.float32))
        self.root_gains = np.log(self._root / frequencies)  # of each term

    @cached_property
    def _words(self) -> DocumentGains:
        return DocumentGains(self.leaves.words, self._root, self._n_words)

    def gains(self, documents: Groups, home: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(rows, leaves): the nats by which each leaf predicts a document above the root.

        A document is left out of its `home` among the leaves, unless that is -1.
        """
        homes, leaves = home[rows].astype(np.int32), self.leaves
        table = self._words.of(documents.words, rows, homes)
        if documents.vectors.size:
            vectors = documents.vectors[rows]
            table += leaves.vector_model.gains(vectors, leaves.vectors, leaves.sizes, homes)
        return table

    def choose(
        self,
        documents: Groups,
        home: np.ndarray | None = None,
        bonus: Bonus | None = None,
        run: Map | None = None,
        rows: np.ndarray | None = None,
    ) -> Choices:
        """Weigh every leaf by its gain and its size, for all the documents or only `rows`."""
        home = np.full(len(documents), -1) if home is None else home
        rows = np.arange(len(home)) if rows is None else rows
        prior = _log_size(self.leaves.sizes)
        leaving = _log_size(self.leaves.sizes - 1) - prior
        found = Choices(home.astype(np.int32), *np.zeros((2, len(home))))

        def weigh(rows: np.ndarray) -> None:
            gains, homes, at = self.gains(documents, home, rows), home[rows], np.arange(len(rows))
            scores, has_home = gains + prior, homes >= 0
            if bonus is not None:
                scores += bonus(rows)
            own = np.where(has_home, scores[at, homes] + leaving[homes], -np.inf)
            scores[at[has_home], homes[has_home]] = -np.inf
            rival = scores.argmax(axis=1)
            found.margin[rows] = own - scores[at, rival].clip(-1e30)
            found.best[rows] = best = np.where(found.margin[rows] >= 0, homes, rival)
            found.gain[rows] = gains[at, best]

        rows = rows[np.argsort(home[rows], kind="stable")].astype(np.int64)
        cells = len(rows) * len(self.leaves) + documents.words.nnz
        (run or Map())(weigh, np.array_split(rows, 1 + cells // constants.SCORE_CELLS))
        return found

    def of_words(self) -> float:
        """The nats by which the leaves predict their own words above the corpus's frequencies."""
        alone = indicator(np.arange(len(self.leaves)), len(self.leaves))
        return float((self._pooled_words(alone) + self.leaves.words @ self.root_gains).sum())

    def of_new(self, documents: Groups) -> np.ndarray:
        """The nats by which its best leaf predicts each document above those frequencies."""
        return self.choose(documents).gain + documents.words @ self.root_gains

    def of_pools(self, pools: sparse.csr_array, prior_weight: float) -> np.ndarray:
        """For each row of (pools, leaves) ones, the score of its documents as one leaf."""
        leaves, sizes = self.leaves, pools @ self.leaves.sizes
        of_vectors = leaves.vector_model.within(pools @ leaves.vectors, sizes)
        return self._pooled_words(pools) + of_vectors + prior_weight * sizes * _log_size(sizes - 1)

    def _pooled_words(self, pools: sparse.csr_array) -> np.ndarray:
        return pooled_gains(self.leaves.words, self.leaves.sizes, self._root, self._n_words, pools)


def _log_size(n_others: np.ndarray) -> np.ndarray:
    """The Chinese restaurant's log chance of a table, up to a constant. To sit alone is dear."""
    return np.log(np.maximum(n_others, 1e-3), dtype=np.float32)


def _rates(counts: np.ndarray) -> np.ndarray:
    return (counts / max(counts.sum(), 1)).clip(1e-15).astype(np.float32)
