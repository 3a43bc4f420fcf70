"""Counts the subjects of a corpus that has too few words for the evidence.

Thirty articles or a thousand titles give most terms one or two votes, and hardly a cut pays its
charge. The documents' similarities, taken together, may still show that there are several subjects.
"""

from __future__ import annotations

from math import isqrt

import numpy as np
from scipy import sparse

from hlda._bisection import votes
from hlda._leaves import Leaves, centred
from hlda._threads import Map

SAMPLE = 1000  # documents, of which every pair is compared
THIN = 5  # in a thin sample, a term is in fewer documents than this on average
N_SHUFFLES = 12
LEVEL_AXES = 2  # documents on one path also differ, in their shares of its levels
# In standard deviations among the shuffles: one axis, those past the levels', and all of them.
CLEAR_ALONE, CLEAR_FURTHER, CLEAR_ALL = 1.5, 3.0, 8.0


def thin_sample(counts: sparse.csr_array, rng: np.random.Generator) -> sparse.coo_array | None:
    """The votes of a sample of documents for the terms that it uses, unless those often recur."""
    sample = votes(counts[rng.permutation(counts.shape[0])[:SAMPLE]])
    terms = np.unique(sample.indices)
    return sample[:, terms].tocoo() if sample.nnz < THIN * len(terms) else None


def count_subjects(sample: sparse.coo_array, rng: np.random.Generator) -> int:
    """One more than the main axes that stand out from those of shuffled words.

    This is parallel analysis. It finds at most the square root of the number of documents.
    """
    sizes, n_axes = np.ones(sample.shape[0]), isqrt(sample.shape[0]) - 1
    if n_axes <= LEVEL_AXES:
        return 1

    def axes(rows: np.ndarray) -> np.ndarray:
        profiles = sparse.csr_array((sample.data, (rows, sample.col)), sample.shape)
        gram = centred(Leaves(profiles, sizes).similarity(Map()), sizes)
        lengths = np.linalg.eigvalsh(gram)[::-1][:n_axes]
        return np.append(lengths, [lengths[LEVEL_AXES:].sum(), lengths.sum()])

    chance = np.array([axes(rng.permutation(sample.row)) for _ in range(N_SHUFFLES)])
    excess = (axes(sample.row) - chance.mean(axis=0)) / chance.std(axis=0, ddof=1).clip(1e-6)
    is_clear = excess[-2] > CLEAR_FURTHER or excess[-1] > CLEAR_ALL
    return 1 + int((excess[:-2] > CLEAR_ALONE).sum()) if is_clear else 1
