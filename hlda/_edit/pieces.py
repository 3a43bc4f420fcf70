"""The documents of each old leaf, by the new leaf that they go to, and their part of its tables."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._edit.draft import Shape
from hlda._edit.seating import Seating
from hlda._utils.tables import damped, indicator


class Pieces:
    """An old leaf is one piece, unless a split or a drop parted its documents."""

    def __init__(self, old: Fitted, shape: Shape, seating: Seating) -> None:
        self._old, self._n_new, self._vectors = old, len(shape.parent), seating.vectors
        unseen = np.setdiff1d(np.arange(len(old.parent)), np.append(old.parent, seating.leaf))
        sources = np.append(seating.leaf, unseen).astype(np.int64)
        targets = shape.leaf_of_bundle[np.append(seating.bundle, seating.home[unseen])]
        pairs, piece = np.unique(sources * self._n_new + targets, return_inverse=True)
        self.old_leaf, self.new_leaf = np.divmod(pairs, self._n_new)
        self.is_part = np.bincount(self.old_leaf)[self.old_leaf] > 1

        of_row = piece[: len(seating.leaf)]
        self._members = indicator(of_row, len(pairs))
        self._counts = self._members @ seating.counts
        self._words = self._members @ damped(seating.counts)
        with_paths = of_row[len(of_row) - seating.n_with_paths :]
        self.leaves_of_paths = self.new_leaf[with_paths]
        self.sizes = np.bincount(with_paths, minlength=len(pairs))
        self.sizes += self._sizes_without_paths(np.bincount(piece))
        self._share = self.sizes / old.n_documents[self.old_leaf].clip(1)

    def words(self, by_old_leaf: sparse.csr_array) -> sparse.csr_array:
        """(pieces, terms) parts of a table of counts that has one row an old topic."""
        return shared_out(by_old_leaf, self.old_leaf, self._counts, self._share)

    def profiles(self) -> sparse.csr_array | None:
        if self._old.profiles is None:
            return None
        parts = shared_out(self._old.profiles, self.old_leaf, self._words, self._share)
        return indicator(self.new_leaf, self._n_new) @ parts

    def vector_sums(self) -> np.ndarray | None:
        """Each piece has its own documents' vectors, and its share of what those leave over."""
        if (sums := self._old.vector_sums) is None:
            return None
        own = np.zeros((len(self.sizes), sums.shape[1]))
        if self._vectors is not None:
            scale = self.is_part * self.sizes / np.diff(self._members.indptr).clip(1)
            own = scale[:, None] * (self._members @ self._vectors)
        left_over = sums - indicator(self.old_leaf, len(sums)) @ own
        parts = own + self._share[:, None] * left_over[self.old_leaf]
        return indicator(self.new_leaf, self._n_new) @ parts

    def _sizes_without_paths(self, n_rows: np.ndarray) -> np.ndarray:
        """A leaf's other documents are taken to part as its rows do, in whole numbers."""
        old = self.old_leaf  # sorted
        others = self._old.n_documents[old] - np.bincount(old, self.sizes)[old].astype(np.int64)
        ends, total = np.cumsum(n_rows), np.bincount(old, n_rows)[old]
        ends -= (ends - n_rows)[np.searchsorted(old, old)]
        upto, before = (np.rint(others * (edge / total)) for edge in (ends, ends - n_rows))
        return (upto - before).astype(np.int64)


def shared_out(
    table: sparse.csr_array, row: np.ndarray, evidence: sparse.csr_array, share: np.ndarray
) -> sparse.csr_array:
    """Divide each row of `table` among the claimants whose `row` it is.

    A term is divided in proportion to their `evidence` for it, or where none has any, by `share`.
    """
    total = indicator(row, table.shape[0]) @ evidence
    claimed = sparse.csr_array(table.multiply(total > 0))
    parts = sparse.csr_array(evidence, dtype=float, copy=True)
    parts.sort_indices()
    rows = np.repeat(row, np.diff(parts.indptr))
    parts.data *= cells_of(table, rows, parts.indices) / cells_of(total, rows, parts.indices)
    return sparse.csr_array(parts + sparse.diags_array(share) @ (table - claimed)[row])


def cells_of(table: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`table[rows, columns]` by binary search, where SciPy may scan a whole row for each cell."""
    cells = (table if table.has_sorted_indices else table.sorted_indices()).tocoo()
    width = table.shape[1]
    keys = np.append(cells.row.astype(np.int64) * width + cells.col, table.shape[0] * width)
    wanted = rows.astype(np.int64) * width + columns
    found = np.searchsorted(keys, wanted)
    return np.where(keys[found] == wanted, np.append(cells.data, 0)[found], 0)
