"""Gives each document a name, by naive Bayes that starts from seeds and pins and trains itself."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import softmax

from hlda._core.fitted import subtree_matrix
from hlda._core.guidance import Guidance
from hlda._search.constants import SCORE_CELLS
from hlda._search.score import Groups
from hlda._search.steering import constants
from hlda._utils.tables import indicator
from hlda._utils.threads import Map


def evened(words: sparse.csr_array) -> sparse.csr_array:
    """Damped counts, scaled so that a document weighs as the root of its length."""
    lengths = words.sum(axis=1).clip(1)
    scale = np.sqrt(lengths.mean() / lengths).astype(np.float32)
    values = words.data * np.repeat(scale, np.diff(words.indptr))
    return sparse.csr_array((values, words.indices, words.indptr), words.shape)


def evidence_of(words: sparse.csr_array, guidance: Guidance) -> sparse.csr_array:
    """(documents, entries): a pin gives 1, and so does an average document with a name's seeds."""
    document_frequency = np.bincount(words.indices, minlength=words.shape[1])
    rarity = np.log((words.shape[0] + 1) / document_frequency.clip(1))
    seeded = sparse.csr_array(words @ sparse.csr_array(guidance.seeds * rarity).T)
    seeded.data *= np.repeat(guidance.pins == 0, np.diff(seeded.indptr))
    seeded.eliminate_zeros()
    seeded.data /= seeded.data.mean() if seeded.nnz else 1
    pins = np.where(guidance.pins > 0, guidance.pins, -1)
    return sparse.csr_array(seeded + indicator(pins, len(guidance.names), float).T)


def shares_of_rows(table: sparse.csr_array) -> sparse.csr_array:
    """A copy in which each row sums to 1, or to 0."""
    return sparse.csr_array(sparse.diags_array(1 / table.sum(axis=1).clip(1e-30)) @ table)


class SelfTraining:
    """The classes are the names with none below them. `free` has the paths of a plain search."""

    def __init__(self, documents: Groups, guidance: Guidance, free: np.ndarray, run: Map) -> None:
        self._documents, self._pins, self._run = documents, guidance.pins, run
        self._leaf = free[:, -1]
        self._branch_of = free[np.unique(self._leaf, return_index=True)[1], 1]
        self._ends = np.flatnonzero(guidance.is_end)
        self._below = subtree_matrix(guidance.parent)[:, self._ends]  # (entries, classes)
        seeds = sparse.csr_array(self._below.T @ guidance.seeds)
        trust = np.minimum(seeds.sum(axis=1) / constants.FULL_SEEDS, 1) ** 2
        self._seeds = sparse.diags_array(trust) @ shares_of_rows(seeds)
        rates = (documents.words.sum(axis=0, dtype=float) + 1e-3) ** constants.FLATTENING
        self._rates, self._lengths = rates / rates.sum(), documents.words.sum(axis=1)
        self._vectors = documents.vector_model

    def names(self, evidence: sparse.csr_array, teachers: np.ndarray) -> np.ndarray:
        """Each document's entry, learned from the rows `teachers`."""
        evidence = sparse.csr_array(evidence @ shares_of_rows(self._below))
        chances, every = shares_of_rows(evidence[teachers]), np.arange(len(self._leaf))
        for _ in range(constants.PASSES - 1):
            chances = self._chances(self._trained(chances, teachers), teachers)
        scores, is_open = self._trained(chances, teachers), np.ones(len(self._ends), bool)

        def best_of(rows: np.ndarray) -> np.ndarray:
            return (scores(rows) - 1e8 * ~is_open).argmax(axis=1)

        best = np.concatenate(self._run(best_of, self._parts(every)))
        # A name that has kept none of its own seeded documents has drifted to another subject.
        is_open[:] = np.bincount(best, evidence[every, best], len(is_open)) > 0
        if len(drifted := np.flatnonzero(~is_open[best])):
            best[drifted] = np.concatenate(self._run(best_of, self._parts(drifted)))
        return self._ends[best]

    def _trained(
        self, chances: sparse.csr_array, teachers: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """From rows of documents to their (rows, classes) log odds."""
        documents, is_pinned = self._documents, self._pins[teachers] > 0
        pin = max(1, constants.PIN_SHARE * np.sum(~is_pinned) / max(is_pinned.sum(), 1))
        weights = sparse.csr_array(chances.T * np.where(is_pinned, pin, 1), dtype=np.float32)
        shape = len(self._ends), len(documents)
        weights = sparse.csr_array((weights.data, teachers[weights.indices], weights.indptr), shape)
        gains, costs = self._word_gains(weights @ documents.words)
        sums, sizes = weights @ documents.vectors, weights.sum(axis=1)
        pace = constants.TEMPERING / np.sqrt(max(self._lengths.mean(), 1))
        leaning = self._leaning(chances, teachers)
        leaning[:, sizes == 0] = -1e9  # a name with no seed or pin can only be pinned to
        gains, costs = gains * np.float32(pace), (costs * pace).astype(np.float32)

        def scores(rows: np.ndarray) -> np.ndarray:
            table = documents.words[rows] @ gains
            table = table.toarray() if sparse.issparse(table) else table
            table += leaning[self._leaf[rows]] - np.outer(self._lengths[rows], costs)
            if documents.vectors.size:
                table += self._vectors.gains(documents.vectors[rows], sums, sizes)
            pinned = np.flatnonzero(self._pins[rows])
            allowed = self._below[self._pins[rows[pinned]]].toarray() > 0
            table[pinned] = np.where(allowed, table[pinned], -np.inf)
            return table

        return scores

    def _leaning(self, chances: sparse.csr_array, teachers: np.ndarray) -> np.ndarray:
        """(leaves, classes) nats for the names that each leaf and its branch have."""
        in_leaf = indicator(self._leaf[teachers], len(self._branch_of), float) @ chances
        in_branch = indicator(self._branch_of, self._branch_of.max() + 1, float) @ in_leaf
        of_leaf, of_branch = (
            np.log(shares_of_rows(table).toarray() + constants.LEAST_CHANCE, dtype=np.float32)
            for table in (in_leaf, in_branch)
        )
        return constants.LEAF_POWER * of_leaf + constants.BRANCH_POWER * of_branch[self._branch_of]

    def _word_gains(
        self, counts: sparse.csr_array
    ) -> tuple[np.ndarray | sparse.csr_array, np.ndarray]:
        """(terms, classes) nats for holding a term, and each class's cost a word."""
        prior = sparse.diags_array(counts.sum(axis=1)) @ self._seeds
        counts = sparse.csr_array(counts + prior)
        n_words = counts.sum(axis=1)
        smoothing = max(
            constants.SMOOTHING * n_words.sum() / max(np.count_nonzero(n_words), 1), 1e-9
        )
        counts.data = np.log1p(counts.data / (smoothing * self._rates[counts.indices]))
        gains = sparse.csr_array(counts.T, dtype=np.float32)
        is_dense = 20 * gains.nnz > gains.shape[0] * gains.shape[1]
        return gains.toarray() if is_dense else gains, np.log1p(n_words / smoothing)

    def _chances(
        self, scores: Callable[[np.ndarray], np.ndarray], rows: np.ndarray
    ) -> sparse.csr_array:
        def of(part: np.ndarray) -> sparse.csr_array:
            table = softmax(scores(part), axis=1)
            least = np.minimum(constants.LEAST_CHANCE, table.max(axis=1, keepdims=True))
            return sparse.csr_array(table * (table >= least))

        return sparse.vstack(self._run(of, self._parts(rows)), format="csr")

    def _parts(self, rows: np.ndarray) -> list[np.ndarray]:
        n_parts = 1 + len(rows) * (len(self._ends) + int(self._lengths.mean())) // SCORE_CELLS
        return np.array_split(rows, min(n_parts, len(rows)))
