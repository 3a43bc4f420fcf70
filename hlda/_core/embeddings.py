"""Embeddings as evidence: a leaf's unit vectors scatter evenly round their mean."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hlda._utils.tables import unit_rows

# An embedding counts as this many independent dimensions, however many it has, times the square
# of its reliability. At the second number it is trusted to find neighbours without the words.
MOST_WEIGHT, TRUSTED_WEIGHT = 60.0, 30.0
PRIOR = 2.0  # documents at the corpus's mean that a leaf starts with, so that tiny ones stay modest
_N_TESTED = 2000


def learned_weight(vectors: np.ndarray | None, rows: np.ndarray) -> float:
    """The weight of these embeddings, from the first of `rows`. That of noise is 0.

    Half of a vector finds the nearest document. The reliability is the mean cosine of their other
    halves, which had no say in the choice.
    """
    if vectors is None or len(rows) < 3 or vectors.shape[1] < 2:
        return TRUSTED_WEIGHT
    from scipy.fft import dct  # slow to import, and only a fit needs it

    sample = vectors[rows[:_N_TESTED]]
    turned = dct(sample - sample.mean(axis=0), norm="ortho")  # so that no subject is in one half
    finding, testing = unit_rows(turned[:, ::2]), unit_rows(turned[:, 1::2])
    cosines = finding @ finding.T
    np.fill_diagonal(cosines, -np.inf)
    reliability = (testing * testing[cosines.argmax(axis=1)]).sum(axis=1).mean()
    return round(MOST_WEIGHT * max(float(reliability), 0) ** 2, 1)


@dataclass(frozen=True)
class VectorModel:
    """Every gain is in nats, over a Gaussian round the mean of the whole corpus."""

    centre: np.ndarray  # (dimensions,)
    weight: float  # the number of independent dimensions that an embedding counts as

    @classmethod
    def of(cls, sums: np.ndarray, sizes: np.ndarray, weight: float) -> VectorModel:
        """From sums of unit vectors, and how many each holds."""
        return cls((sums.sum(axis=0, dtype=float) / max(sizes.sum(), 1)).astype(np.float32), weight)

    @property
    def trust(self) -> float:
        """From 0 to 1: how far the embeddings, and not the words, say which documents are near."""
        return min(self.weight / TRUSTED_WEIGHT, 1)

    def centred(self, sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return (sums - sizes[:, None].astype(np.float32) * self.centre).astype(np.float32)

    def gains(
        self,
        vectors: np.ndarray,
        sums: np.ndarray,
        sizes: np.ndarray,
        homes: np.ndarray | None = None,
    ) -> np.ndarray:
        """(vectors, leaves) gains. Each is left out of its leaf in `homes`, unless that is -1."""
        vectors, sums = vectors - self.centre, self.centred(sums, sizes)
        products, weights = vectors @ sums.T, (sizes + PRIOR).astype(np.float32)
        gains = self._gain(products, _squares(sums), weights)
        if homes is not None:
            rows, homes = np.flatnonzero(homes >= 0), homes[homes >= 0]
            own, product = _squares(vectors[rows]), products[rows, homes]
            others = _squares(sums)[homes] - 2 * product + own
            gains[rows, homes] = self._gain(product - own, others, weights[homes] - 1)
        return gains

    def within(self, sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """For each leaf, the summed gains of its own vectors, each left out in turn."""
        squares = _squares(self.centred(sums, sizes))
        own = sizes * self._variance * bool(len(self.centre))
        return self._gain(squares - own, (sizes - 2) * squares + own, sizes - 1 + PRIOR)

    @property
    def _variance(self) -> float:
        return max(1 - float(self.centre @ self.centre), 1e-6)

    def _gain(self, product: np.ndarray, square: np.ndarray, size: np.ndarray) -> np.ndarray:
        gain = product - square / (2 * size)
        gain *= self.weight / self._variance / size
        return gain


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
