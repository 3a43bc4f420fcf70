"""Arithmetic on sparse tables and on groups of their rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from hlda._utils.threads import Map, even_spans

_ENTRIES_AT_ONCE = 400_000  # it bounds the memory, and the wait for Ctrl-C


def indicator(groups: np.ndarray, n_groups: int, dtype: type = np.int32) -> sparse.csr_array:
    """(n_groups, len(groups)) ones; multiplying by it sums the rows of each group.

    A row of group -1 is in none.
    """
    order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :].astype(np.int32)
    starts = np.searchsorted(groups[order], np.arange(n_groups + 1)).astype(np.int32)
    ones: np.ndarray = np.ones(len(order), dtype)
    return sparse.csr_array((ones, order, starts), shape=(n_groups, len(groups)))


def summed_groups(
    table: sparse.csr_array,
    groups: sparse.csr_array,
    run: Map,
    weigh: Callable[[sparse.csr_array], sparse.csr_array],
) -> sparse.csr_array:
    """`groups @ weigh(table)` with sorted rows, for an `indicator`, a few groups at a time."""

    def summed(span: tuple[int, int]) -> sparse.csr_array:
        members = groups[span[0] : span[1]]
        arrays = members.data, np.arange(members.nnz, dtype=np.int32), members.indptr
        ones = sparse.csr_array(arrays, (members.shape[0], members.nnz))
        # Transposing twice sorts each row in linear time.
        return (ones @ weigh(table[members.indices])).tocsc().tocsr()

    spans = even_spans(groups.indptr, 0, groups.shape[0], 1 + table.nnz // _ENTRIES_AT_ONCE)
    return sparse.vstack(run(summed, spans), format="csr")


def presence(counts: sparse.csr_array) -> sparse.csr_array:
    """Ones where `counts` is not zero, sharing its index arrays."""
    ones = np.ones(counts.nnz, np.int32)
    return sparse.csr_array((ones, counts.indices, counts.indptr), shape=counts.shape)


def with_small_indices(table: sparse.csr_array) -> sparse.csr_array:
    """With 32-bit indices, or a product with it would have 64-bit ones too."""
    table = table.tocsr()
    arrays = table.data, table.indices.astype(np.int32), table.indptr.astype(np.int32)
    return sparse.csr_array(arrays, table.shape)


def row_of(matrix: sparse.csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of one row, without the cost of sparse indexing."""
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def rows_by_group(group: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(group, kind="stable").astype(np.int64)
    return np.split(order, np.cumsum(np.bincount(group))[:-1])


def unit_rows(table: Any) -> Any:
    """A copy of an array or a CSR table in which each row has length 1, or 0."""
    if not sparse.issparse(table):
        return table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-20)
    table = table.copy()
    squares = sparse.csr_array((table.data**2, table.indices, table.indptr), table.shape)
    lengths = np.sqrt(squares @ np.ones(table.shape[1], table.dtype)).clip(1e-20)
    table.data /= np.repeat(lengths, np.diff(table.indptr))
    return table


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


def cells_of(table: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`table[rows, columns]` by binary search, where SciPy may scan a whole row for each cell."""
    cells = (table if table.has_sorted_indices else table.sorted_indices()).tocoo()
    width = table.shape[1]
    keys = np.append(cells.row.astype(np.int64) * width + cells.col, table.shape[0] * width)
    wanted = rows.astype(np.int64) * width + columns
    found = np.searchsorted(keys, wanted)
    return np.where(keys[found] == wanted, np.append(cells.data, 0)[found], 0)
