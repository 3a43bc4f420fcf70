"""The search for a tree's shape. It depends on neither the seed nor the order of the rows."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from hlda._core.settings import Settings
from hlda._core.slots import renumbered
from hlda._search import constants
from hlda._search.distinct import Distinct
from hlda._search.hierarchy import arrange, reassigned, with_branching, without_emptying
from hlda._search.leaves import find_leaves
from hlda._search.score import Groups
from hlda._utils.threads import Map


def find_paths(
    counts: sparse.csr_array, vectors: np.ndarray | None, settings: Settings
) -> np.ndarray:
    """(documents, depth) slots for distinct documents."""
    if settings.depth == 1:
        return np.zeros((counts.shape[0], 1), np.int32)
    with Map(settings.n_threads) as run, threadpool_limits(1, "blas"):
        leaf, leaves = find_leaves(counts, vectors, None, settings.resolution, run)
        if settings.branching is None:
            paths = np.full((len(leaves), settings.depth), -1)
            paths = arrange(leaves, paths, settings.finds_depth)
        else:
            paths = with_branching(Groups.of_documents(counts, vectors), leaf, settings.branching)
            leaf, paths = paths[:, -1], paths[np.unique(paths[:, -1], return_index=True)[1]]
        # An embedding needs no help from a branch.
        if vectors is None:
            chosen = reassigned(counts, leaf, paths[:, 1], settings.resolution, run)
            leaf = chosen if settings.branching is None else without_emptying(leaf, chosen)
        return renumbered(paths[leaf])


def split_into(
    counts: sparse.csr_array, n_parts: int, vectors: np.ndarray | None = None
) -> np.ndarray:
    """Each document's part, from 0. There are fewer parts only if the documents are too alike."""
    distinct = Distinct.of(counts, vectors)
    with threadpool_limits(1, "blas"):
        leaf = find_leaves(distinct.counts, distinct.vectors, None, 1.0, Map())[0]
        paths = with_branching(
            Groups.of_documents(distinct.counts, distinct.vectors), leaf, (n_parts,)
        )
    return distinct.of_all_rows(paths[:, 1])


def is_mixed(counts: sparse.csr_array, rows: np.ndarray) -> bool:
    """Whether these distinct documents, or an even sample of them, hold several subjects."""
    sample = counts[rows[:: 1 + len(rows) // constants.N_TESTED]]
    return len(find_leaves(sample, None, None, 1.0, Map())[1]) > 1
