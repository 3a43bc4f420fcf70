"""The objective: the log probability of each document, given the others in its leaf.

It sums the documents' words, their embeddings and their seats, less a cost for each leaf.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from hlda._core.embeddings import VectorModel
from hlda._kernels.prediction import own_counts, pooled_gains
from hlda._search import constants
from hlda._search.groups import Groups
from hlda._utils.threads import Map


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
        self, documents: Groups, gain: float, n_leaves: int, share: float, blur: float
    ) -> Objective:
        """With the cost of a leaf among `documents`, to which `n_leaves` fine ones add `gain`.

        They are a `share` of the corpus, in which a leaf that is small here may be large. `blur`
        is as in `Choices`.
        """
        least = min(1, constants.FULL_PRICE_LEAVES / n_leaves)
        scale, documents_paid = max(least, blur * share), max(least, blur) / len(documents)
        cost = max(
            gain * (scale * constants.COST_OF_GAIN + documents_paid * constants.COST_IN_DOCUMENTS),
            scale * constants.COST_A_WORD * documents.words.data.sum(dtype=float),
        )
        cheapest = max(constants.CHEAPEST, least / scale)
        # It falls below 0 in the end, since the evidence alone would stop at a fine tree.
        paid = cost * (1.5 / self.resolution - 0.5)
        return replace(self, cost=paid, cheapest=cheapest, waived=max(cost - paid, 0))

    def under(self, leaves: Groups) -> Objective:
        """With a root that holds only the words which `leaves` do not own."""
        owned = self.own(leaves).T @ np.ones(len(leaves), np.float32)
        return replace(self, rates=_rates(self.totals - owned))

    def own(self, leaves: Groups) -> sparse.csr_array:
        """(leaves, terms): what each leaf holds beyond chance."""
        words = leaves.words
        own = own_counts(words, self._frequencies, self.n_words)
        return sparse.csr_array((own, words.indices, words.indptr), words.shape)

    def of_root(self, documents: Groups) -> float:
        """The nats by which the root predicts `documents` above the corpus's frequencies."""
        return float((documents.words @ np.log(self.rates / self._frequencies)).sum(dtype=float))

    def of_seats(self, sizes: np.ndarray, weight: float) -> np.ndarray:
        """For leaves of these sizes, the seating of their documents less their cost."""
        return weight * sizes * self.seat(sizes - 1) - self.cost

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
            + self.of_seats(sizes, constants.MERGE_SEATING)
        )

    def surcharge(self, closeness: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """What it costs, beyond one leaf's price, to keep two leaves of this cosine apart.

        `usual` is the cosine among the known leaves if one of the two is known, or else infinite.
        """
        multiple = (closeness / constants.USUAL_CLOSENESS).clip(self.cheapest, constants.DEAREST)
        repeats = (closeness / (constants.REPEAT * usual) - 1).clip(0, 1)
        return self.cost * (multiple - 1) + constants.REPAID * self.waived * repeats

    def seat(self, n_others: np.ndarray) -> np.ndarray:
        """The restaurant's log chance of a table, up to a constant. To sit alone is dear."""
        return np.log(np.maximum(n_others, 1e-3)) / max(self.resolution, 1) ** 0.5


def _rates(counts: np.ndarray) -> np.ndarray:
    return (counts / max(counts.sum(), 1)).clip(1e-15).astype(np.float32)
