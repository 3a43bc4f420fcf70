"""The documents of each old leaf, by the new leaf that they go to, and their part of its tables."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._edit.draft import NONE, Shape
from hlda._edit.rows import Rows, apportioned
from hlda._utils.tables import cells_of, damped, indicator


class Pieces:
    """An old leaf is one piece, unless a split parted its documents. A dropped one is none."""

    def __init__(self, old: Fitted, shape: Shape, rows: Rows) -> None:
        self._old, self._n_new = old, len(shape.parent)
        leaves = np.setdiff1d(np.arange(len(old.parent)), old.parent)
        leaves = leaves[shape.topic_of_bundle[leaves] != NONE]
        is_parted = np.isin(rows.topic, leaves) & (rows.bundle != rows.topic) & ~rows.is_assigned
        parted, whole = np.flatnonzero(is_parted), np.setdiff1d(leaves, rows.topic[is_parted])
        sources = np.append(rows.topic[parted], whole).astype(np.int64)
        targets = shape.topic_of_bundle[np.append(rows.bundle[parted], whole)]
        pairs, piece = np.unique(sources * self._n_new + targets, return_inverse=True)
        self.old_leaf, self.new_leaf = np.divmod(pairs, self._n_new)
        self.is_part = np.bincount(self.old_leaf)[self.old_leaf] > 1

        counts, self._vectors = sparse.csr_array((0, old.counts.shape[1])), None
        if rows.documents is not None:
            members = rows.documents.only(parted)
            counts, self._vectors = members.counts, members.vectors
        self._members = indicator(piece[: len(parted)], len(pairs))
        self._counts, self._words = self._members @ counts, self._members @ damped(counts)
        n_rows = np.split(np.bincount(piece), np.flatnonzero(np.diff(self.old_leaf)) + 1)
        self.sizes = np.concatenate(list(map(apportioned, old.n_documents[leaves], n_rows)))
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
