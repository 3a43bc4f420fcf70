"""The summary of each leaf's documents that a fitted tree keeps, in order to grow later."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._utils.tables import indicator, summed_groups
from hlda._utils.threads import Map


def damped(counts: sparse.csr_array) -> sparse.csr_array:
    """1 for each count, and 1 more for each doubling from 8: repeating a word proves little."""
    values = np.ones(len(counts.data), np.int32)
    large = np.flatnonzero(counts.data >= 8)
    values[large] = np.frexp(counts.data[large])[1] - 2
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def leaf_profiles(
    counts: sparse.csr_array, leaf: np.ndarray, n_leaves: int, run: Map | None = None
) -> sparse.csr_array:
    """(leaves, terms): the damped counts of each leaf's documents."""
    return summed_groups(counts, indicator(leaf, n_leaves), run or Map(), damped)
