"""What the seeds and pins say of each document, before anything is learned from them."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.guidance import Guidance
from hlda._utils.tables import indicator


def evened(words: sparse.csr_array) -> sparse.csr_array:
    """Damped counts, scaled so that a document weighs as the root of its length."""
    lengths = words.sum(axis=1).clip(1)
    scale = np.sqrt(lengths.mean() / lengths).astype(np.float32)
    values = words.data * np.repeat(scale, np.diff(words.indptr))
    return sparse.csr_array((values, words.indices, words.indptr), words.shape)


def evidence_of(words: sparse.csr_array, guidance: Guidance) -> sparse.csr_array:
    """(documents, entries): a pin gives 1, and so does an average holder of a name's seeds."""
    holders = np.bincount(words.indices, minlength=words.shape[1])
    rarity = np.log((words.shape[0] + 1) / holders.clip(1))
    seeded = sparse.csr_array(words @ sparse.csr_array(guidance.seeds * rarity).T)
    seeded.data *= np.repeat(guidance.pins == 0, np.diff(seeded.indptr))
    seeded.eliminate_zeros()
    seeded.data /= seeded.data.mean() if seeded.nnz else 1
    pins = np.where(guidance.pins > 0, guidance.pins, -1)
    return sparse.csr_array(seeded + indicator(pins, len(guidance.names), float).T)


def shares_of_rows(table: sparse.csr_array) -> sparse.csr_array:
    """A copy in which each row sums to 1, or to 0."""
    return sparse.csr_array(sparse.diags_array(1 / table.sum(axis=1).clip(1e-30)) @ table)
