"""Array arithmetic on a tree that is given as `parent`, with `parent[k] < k`."""

from __future__ import annotations

import numpy as np
from scipy import sparse


def child_matrix(parent: np.ndarray) -> sparse.csr_array:
    """(topics, topics), with a one where the column is a child of the row."""
    n = len(parent)
    return sparse.csr_array((np.ones(n - 1), (parent[1:], np.arange(1, n))), shape=(n, n))


def subtree_matrix(parent: np.ndarray) -> sparse.csr_array:
    """(topics, topics), with a one where the column is the row or lies below it."""
    n = len(parent)
    rows, columns = [np.arange(n)], [np.arange(n)]
    while (inside := rows[-1] > 0).any():
        rows.append(parent[rows[-1][inside]])
        columns.append(columns[-1][inside])
    row, column = np.concatenate(rows), np.concatenate(columns)
    return sparse.csr_array((np.ones(len(row)), (row, column)), shape=(n, n))


def row_of(matrix: sparse.csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of one row, without the cost of sparse indexing."""
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]
