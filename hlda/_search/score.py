"""The score of a set of leaves: the log probability of each document, given the others in its leaf.

It sums the documents' words, their embeddings and their assignments, less a cost for each leaf.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from hlda._core.embeddings import VectorModel
from hlda._core.fitted import Fitted
from hlda._kernels.prediction import DocumentGains, own_counts, pooled_gains, summed_rows
from hlda._search import constants
from hlda._utils.randomness import stream
from hlda._utils.tables import damped, indicator, leaf_profiles
from hlda._utils.threads import Map, even_spans


@dataclass(frozen=True)
class Groups:
    """Sets of documents, one a row. A document is a set of one."""

    words: sparse.csr_array  # (rows, terms) float32: damped counts
    sizes: np.ndarray  # (rows,) float64: documents
    vectors: np.ndarray  # (rows, dimensions) float32: summed embeddings; no columns without them

    @classmethod
    def of_documents(cls, counts: sparse.csr_array, vectors: np.ndarray | None = None) -> Groups:
        return cls._of(damped(counts), np.ones(counts.shape[0]), vectors)

    @classmethod
    def of_profiles(
        cls, counts: sparse.csr_array, leaf: np.ndarray, n_leaves: int, run: Map
    ) -> Groups:
        """As `of_documents(counts).pooled(leaf)`, without a copy of all the documents."""
        sizes = np.bincount(leaf, minlength=n_leaves).astype(float)
        return cls._of(leaf_profiles(counts, leaf, n_leaves, run), sizes, None)

    @classmethod
    def of_leaves(cls, fitted: Fitted, leaves: np.ndarray) -> Groups:
        assert fitted.profiles is not None
        sums = None if fitted.vector_sums is None else fitted.vector_sums[leaves]
        return cls._of(fitted.profiles[leaves], fitted.n_documents[leaves].astype(float), sums)

    @classmethod
    def _of(cls, words: sparse.csr_array, sizes: np.ndarray, vectors: np.ndarray | None) -> Groups:
        kinds = (words.data, np.float32), (words.indices, np.int32), (words.indptr, np.int32)
        arrays = tuple(np.ascontiguousarray(array, kind) for array, kind in kinds)
        vectors = np.empty((len(sizes), 0)) if vectors is None else vectors
        return cls(sparse.csr_array(arrays, words.shape), sizes, np.asarray(vectors, np.float32))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: np.ndarray | slice) -> Groups:
        return Groups(self.words[rows], self.sizes[rows], self.vectors[rows])

    def pooled(
        self, group: np.ndarray, n_groups: int | None = None, run: Map | None = None
    ) -> Groups:
        """One row for each group. Rows of group -1 are left out."""
        members = indicator(group, n_groups or group.max(initial=-1) + 1, np.float32)
        if run is None or run.n_threads == 1 or self.words.nnz < constants.SCORE_CELLS:
            words = summed_rows(self.words, members)
        else:
            spans = even_spans(members.indptr, 0, members.shape[0], run.n_threads)
            parts = run(partial(summed_rows, self.words), [members[slice(*span)] for span in spans])
            words = sparse.vstack(parts, format="csr")
        return Groups(words, members @ self.sizes, members @ self.vectors)

    def without_lone_terms(self, others: Groups) -> Groups:
        """Less the terms that only one row holds, of these and `others`: nothing predicts them."""
        words, n_terms = self.words.copy(), self.words.shape[1]
        document_frequency = sum(
            np.bincount(table.indices, minlength=n_terms) for table in (words, others.words)
        )
        words.data *= (np.asarray(document_frequency) > 1)[words.indices]
        words.eliminate_zeros()
        return replace(self, words=words)

    def shuffled(self) -> Groups:
        """With the words dealt out afresh, the same way every time."""
        words = self.words.copy()
        words.indices = stream(0).permutation(words.indices)
        words.has_canonical_format = words.has_sorted_indices = False
        words.sum_duplicates()
        return replace(self, words=words)

    def followed_by(self, other: Groups) -> Groups:
        return Groups._of(
            sparse.vstack([self.words, other.words], format="csr"),
            np.concatenate([self.sizes, other.sizes]),
            np.concatenate([self.vectors, other.vectors]),
        )


@dataclass(frozen=True)
class Objective:
    totals: np.ndarray  # (terms,) over all documents
    rates: np.ndarray  # (terms,) float32: the root's probabilities
    vectors: VectorModel
    resolution: float
    cost: float = 0.0
    cheapest: float = 1.0  # the least multiple of the cost that a merge saves
    waived: float = 0.0  # what a high resolution took off the cost

    @classmethod
    def of(cls, everything: Groups, resolution: float) -> Objective:
        totals = everything.words.T @ np.ones(len(everything))
        vectors = VectorModel.of(everything.vectors, everything.sizes)
        return cls(totals, _rates(totals), vectors, resolution)

    @cached_property
    def n_words(self) -> float:
        return max(float(self.totals.sum()), 1)

    @cached_property
    def _frequencies(self) -> np.ndarray:
        return _rates(self.totals)

    def priced(
        self, documents: Groups, gain: float, n_leaves: int, share: float, overlap: float
    ) -> Objective:
        """With the cost of a leaf among `documents`, to which `n_leaves` fine ones add `gain`.

        They are a `share` of the corpus, in which a leaf that is small here may be large. `overlap`
        is as in `Choices`.
        """
        least = min(1, constants.FULL_PRICE_LEAVES / n_leaves)
        scale, documents_paid = max(least, overlap * share), max(least, overlap) / len(documents)
        cost = max(
            gain * (scale * constants.COST_OF_GAIN + documents_paid * constants.COST_IN_DOCUMENTS),
            scale * constants.COST_A_WORD * documents.words.data.sum(dtype=float),
        )
        cheapest = max(constants.CHEAPEST, least / scale)
        # It falls below 0 in the end, since the evidence alone would stop at a fine tree.
        paid = cost * (1.5 / self.resolution - 0.5)
        return replace(self, cost=paid, cheapest=cheapest, waived=max(cost - paid, 0))

    def under(self, leaves: Groups) -> Objective:
        """With a root that holds only the words which no leaf has in excess."""
        excess = self.excess(leaves).T @ np.ones(len(leaves), np.float32)
        return replace(self, rates=_rates(self.totals - excess))

    def excess(self, leaves: Groups) -> sparse.csr_array:
        """(leaves, terms): what each leaf holds beyond chance."""
        words = leaves.words
        excess = own_counts(words, self._frequencies, self.n_words)
        return sparse.csr_array((excess, words.indices, words.indptr), words.shape)

    def of_root(self, documents: Groups) -> float:
        """The nats by which the root predicts `documents` above the corpus's frequencies."""
        return float((documents.words @ np.log(self.rates / self._frequencies)).sum(dtype=float))

    def of_sizes(self, sizes: np.ndarray, weight: float) -> np.ndarray:
        """For leaves of these sizes, the log prior of their assignments less their cost."""
        return weight * sizes * self.size_prior(sizes - 1) - self.cost

    def of_pools(self, leaves: Groups, pools: np.ndarray, run: Map) -> np.ndarray:
        """For each row of `pools`, what its leaves would add to the objective as one leaf."""
        words = run(
            lambda part: pooled_gains(leaves.words, leaves.sizes, self.rates, self.n_words, part),
            np.array_split(pools, 1 + len(pools) // 64),
        )
        sizes, sums = leaves.sizes[pools].sum(axis=1), leaves.vectors[pools].sum(axis=1)
        return (
            np.concatenate(words)
            + self.vectors.within(sums, sizes)
            + self.of_sizes(sizes, constants.MERGE_SIZE_PRIOR)
        )

    def surcharge(self, closeness: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """What it costs, beyond one leaf's price, to keep two leaves of this cosine apart.

        `usual` is the cosine among the known leaves if one of the two is known, or else infinite.
        """
        multiple = (closeness / constants.USUAL_CLOSENESS).clip(self.cheapest, constants.DEAREST)
        repeats = (closeness / (constants.REPEAT * usual) - 1).clip(0, 1)
        return self.cost * (multiple - 1) + constants.REPAID * self.waived * repeats

    def size_prior(self, n_others: np.ndarray) -> np.ndarray:
        """The restaurant's log chance of a table, up to a constant. To sit alone is dear."""
        return np.log(np.maximum(n_others, 1e-3)) / max(self.resolution, 1) ** 0.5


def _rates(counts: np.ndarray) -> np.ndarray:
    return (counts / max(counts.sum(), 1)).clip(1e-15).astype(np.float32)


Scores = Callable[[np.ndarray], np.ndarray]  # from rows of documents to a (rows, leaves) table


class Choices(NamedTuple):
    best: np.ndarray  # each document's best leaf
    gain: np.ndarray  # the nats by which its leaf, or else the best, predicts it above the root
    margin: np.ndarray  # of its best leaf over the next
    total: float = 0.0  # the summed gains, and the root's above the corpus's frequencies

    @property
    def overlap(self) -> float:
        """From 0 for leaves that stand apart, to 1 for those that fade into each other."""
        is_narrow = self.margin < constants.CLEAR_MARGIN + constants.CLEAR_SHARE * self.gain.mean()
        return float(np.interp(is_narrow.mean(), constants.NARROW_SHARES, (0, 1)))


class Assigner:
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
        """Weigh every leaf for every document. `more` is added to the scores."""
        home = np.full(len(documents), -1) if home is None else home
        prior = self._objective.size_prior(self._leaves.sizes)
        leaving = self._objective.size_prior(self._leaves.sizes - 1) - prior
        found = Choices(np.empty(len(home), np.int32), *np.empty((2, len(home))))

        def score(rows: np.ndarray) -> None:
            gains, homes, every = (
                self.gains(documents, home, rows),
                home[rows],
                np.arange(len(rows)),
            )
            scores, assigned = gains + prior.astype(np.float32), every[homes >= 0]
            scores[assigned, homes[assigned]] += leaving[homes[assigned]]
            if more is not None:
                scores += more(rows)
            found.best[rows] = best = scores.argmax(axis=1)
            highest, scores[every, best] = scores[every, best], -np.inf
            found.margin[rows] = np.nan_to_num(highest) - scores.max(axis=1).astype(float)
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
