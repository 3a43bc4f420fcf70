"""Paths as node ids. They number the nodes level by level, and the root is 0."""

from __future__ import annotations

from itertools import pairwise

import numpy as np


def numbered(labels: np.ndarray) -> np.ndarray:
    """Paths from (documents, depth) labels that need only tell siblings apart. No id is unused."""
    paths = np.zeros(labels.shape, np.int32)
    for level in range(1, labels.shape[1]):
        above, column = paths[:, level - 1].astype(np.int64), labels[:, level].astype(np.int64)
        keys = above * (column.max(initial=0) + 1) + column
        paths[:, level] = above.max(initial=0) + 1 + np.unique(keys, return_inverse=True)[1]
    return paths


def parents_of(paths: np.ndarray) -> np.ndarray:
    """The parent of every node. Refuses paths that do not form a tree.

    An id that no path uses hangs from the first node of the level above.
    """
    last = np.maximum(paths.max(axis=0, initial=0), np.arange(paths.shape[1], dtype=np.int64))
    first = np.append(0, last + 1)
    widths = np.diff(first)
    if widths[0] != 1 or (paths < first[:-1]).any() or widths.max() > 2 * len(paths) + 8:
        raise ValueError("The paths hold a node that is out of range.")
    parent = np.append(-1, first[:-2]).repeat(widths).astype(np.int32)
    for above, nodes in pairwise(paths.T):
        parent[nodes] = above
        if not np.array_equal(parent[nodes], above):
            raise ValueError("The paths give a node two parents.")
    return parent
