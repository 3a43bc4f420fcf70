"""Inference for new documents, with the topics held at their posterior means."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.embeddings import VectorModel
from hlda._core.fitted import Fitted, levels_of, paths_to
from hlda._core.settings import Priors
from hlda._kernels.placing import Placer as PlacingKernel
from hlda._kernels.placing import Ranker
from hlda._utils.threads import Map, even_spans

MOST_RULE_POINTS = 27
MOST_RULE_ORDER = 8


@dataclass(frozen=True)
class Inference:
    """What a tree says of each document."""

    shares: sparse.csr_array  # (documents, topics)
    path_proba: sparse.csr_array  # (documents, topics)
    leaf: np.ndarray  # (documents,)
    log_likelihood: np.ndarray  # (documents,): of the words, plus any gain from the vectors
    novelty: np.ndarray  # (documents, depth - 1): the chance that the path first is new there


class Predictor:
    """A fitted tree, laid out term by term for the placing kernel."""

    def __init__(self, fitted: Fitted) -> None:
        parent, counts, n_documents = fitted.parent, fitted.counts, fitted.n_documents
        priors = fitted.priors
        level = levels_of(parent)
        self.priors, self.n_topics, self.n_terms = priors, len(parent), counts.shape[1]
        # A named topic may hold no document. It has no words to go by, and is given none.
        self.leaves = np.flatnonzero((level == priors.depth - 1) & (n_documents > 0)).astype(
            np.int32
        )
        self.leaf_paths = paths_to(self.leaves, parent, priors.depth)

        self._counts = counts
        self.ranker = Ranker(sparse.csr_array(counts.T), parent, n_documents, priors)
        mass = counts.sum(axis=1) + self.n_terms * priors.eta[level]
        self.scale = (1 / mass).astype(np.float32)
        self.floor = (priors.eta[level] / mass).astype(np.float32)

        gamma = np.append(priors.gamma, 1.0)[level]  # the leaves' value is never read
        log_total = np.log(n_documents + gamma)
        self.log_reach = np.where(n_documents > 0, 0, -np.inf)
        for depth in range(1, priors.depth):
            nodes = np.flatnonzero((level == depth) & (n_documents > 0))
            above = parent[nodes]
            self.log_reach[nodes] = (
                self.log_reach[above] + np.log(n_documents[nodes]) - log_total[above]
            )
        self.log_opening = self.log_reach + np.log(gamma) - log_total
        self.rules = _level_rules(priors)
        self._vector_weight = fitted.vector_weight
        self._sizes = n_documents[self.leaves]
        self._sums = None if fitted.vector_sums is None else fitted.vector_sums[self.leaves]

    @cached_property
    def by_term(self) -> sparse.csr_array:
        """(terms, topics) counts."""
        return sparse.csr_array(self._counts.T)

    def infer(
        self, counts: sparse.csr_array, n_threads: int = 1, vectors: np.ndarray | None = None
    ) -> Inference:
        """`vectors` are float32 unit rows, or zeros for a document that has none."""
        starts = counts.indptr.astype(np.int64)
        terms = np.require(counts.indices, np.int32, "C")
        repeats = np.require(counts.data, np.int32, "C")
        # Spans are short, to bound their scratch space and the wait for Ctrl-C.
        work = starts + (8 + len(self.leaves) // 8) * np.arange(len(starts))
        spans = even_spans(work, 0, counts.shape[0], max(n_threads, int(work[-1]) // 50_000))

        def place(span: tuple[int, int]) -> tuple[Any, ...]:
            gains = None if vectors is None else self.vector_gains(vectors[span[0] : span[1]])
            placed = PlacingKernel(self).place(starts[span[0] : span[1] + 1], terms, repeats, gains)
            return self._collect(*placed)

        with Map(n_threads) as run:
            shares, through, *rest = zip(*run(place, spans or [(0, 0)]), strict=True)
        tables = (sparse.vstack(parts, format="csr") for parts in (shares, through))
        leaf, log_likelihood, novelty = map(np.concatenate, rest)
        shares, through = tables
        return Inference(shares, through, leaf, log_likelihood, novelty)

    def vector_gains(self, vectors: np.ndarray) -> np.ndarray:
        """(documents, leaves) nats that each vector adds to each leaf, over a new branch."""
        assert self._sums is not None
        model = VectorModel.of(self._sums, self._sizes, self._vector_weight)
        # A stack of one-row products: in one product, a row's last digits depend on the others.
        gains = model.gains(vectors[:, None], self._sums, self._sizes)[:, 0]
        gains[~vectors.any(axis=1)] = 0
        return np.ascontiguousarray(gains, np.float32)

    def _collect(
        self,
        rows: np.ndarray,
        leaves: np.ndarray,
        chances: np.ndarray,
        level_shares: np.ndarray,
        log_likelihood: np.ndarray,
        novelty: np.ndarray,
    ) -> tuple[Any, ...]:
        shape = len(log_likelihood), self.n_topics
        chances = chances / np.bincount(rows, chances)[rows]
        where = np.repeat(rows, self.priors.depth), self.leaf_paths[leaves].ravel()
        shares = sparse.csr_array(((chances[:, None] * level_shares).ravel(), where), shape)
        through = sparse.csr_array((np.repeat(chances, self.priors.depth), where), shape)
        np.minimum(through.data, 1, out=through.data)
        ranked = np.lexsort((leaves, -chances, rows))
        best = leaves[ranked[np.searchsorted(rows, np.arange(shape[0]))]]
        return shares, through, self.leaves[best], log_likelihood, novelty


def _level_rules(priors: Priors) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gauss rules over the level shares: the m-th is exact for up to 2m - 1 words.

    Returns where each rule starts, the (points, depth) shares and their log weights.
    """
    starts, points, log_weights = [0], [], []
    for order in range(1, MOST_RULE_ORDER + 1):
        if order ** (priors.depth - 1) > MOST_RULE_POINTS:
            break
        sticks = [_beta_rule(a, b, order) for a, b in zip(priors.stop, priors.go, strict=True)]
        for choice in product(*sticks):
            kept, weights = np.reshape(choice, (-1, 2)).T
            points.append(np.append(kept, 1) * np.append(1, np.cumprod(1 - kept)))
            log_weights.append(np.log(weights.clip(1e-300)).sum())
        starts.append(len(points))
    shares = np.array(points, np.float32).clip(1e-18)
    return np.array(starts, np.int32), shares, np.array(log_weights)


def _beta_rule(a: float, b: float, order: int) -> np.ndarray:
    """(order, 2) points and weights for Beta(a, b), by Golub and Welsch's method.

    SciPy's `roots_jacobi` overflows for the large a and b that learning can reach.
    """
    k = np.arange(order, dtype=float)
    odd = (k + a) / (2 * k + a + b)
    odd[1:] *= (k[1:] + a + b - 1) / (2 * k[1:] + a + b - 1)
    even = np.zeros(order)
    even[1:] = k[1:] * (k[1:] + b - 1) / ((2 * k[1:] + a + b - 2) * (2 * k[1:] + a + b - 1))
    points, vectors = np.linalg.eigh(
        np.diag(odd + even) + np.diag(np.sqrt(odd[:-1] * even[1:]), -1)
    )
    return np.column_stack([points.clip(0, 1), vectors[0] ** 2])
