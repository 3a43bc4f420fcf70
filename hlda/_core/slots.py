"""Labels that number the nodes of each level from 0."""

from __future__ import annotations

import numpy as np


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Each level's nodes from 0, for (rows, depth) labels that need only tell siblings apart."""
    paths = np.zeros(labels.shape, np.int32)
    for level in range(1, labels.shape[1]):
        column = labels[:, level].astype(np.int64)
        keys = paths[:, level - 1].astype(np.int64) * (column.max(initial=0) + 1) + column
        paths[:, level] = np.unique(keys, return_inverse=True)[1]
    return paths
