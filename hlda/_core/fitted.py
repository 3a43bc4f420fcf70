"""The arrays of a published tree, and arithmetic on its `parent` links."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from hlda._core.settings import Priors


@dataclass(frozen=True)
class Fitted:
    """A published tree. Topic 0 is the root, `parent[k] < k`, and every leaf is at full depth."""

    parent: np.ndarray  # (topics,) int32
    counts: sparse.csr_array  # (topics, terms) float64, without eta
    n_documents: np.ndarray  # (topics,) int64
    priors: Priors
    paths: np.ndarray | None  # (documents, depth) int32
    # (topics, terms) float64: the damped counts of each leaf's documents, at all levels together.
    # Growing and editing the tree need them; inference does not.
    profiles: sparse.csr_array | None
    # (topics,) bool: the topics that the user shaped. Growth never splits such a leaf.
    is_fixed: np.ndarray | None = None
    # (topics, dimensions) float64: the summed embeddings of each leaf's documents; 0 elsewhere.
    vector_sums: np.ndarray | None = None
    vector_weight: float = 30.0  # the independent dimensions that an embedding counts as

    def widened(self, n_topics: int, n_terms: int) -> Fitted:
        """With empty rows and columns added to every table. `parent` stays as it is."""
        more, sums = (0, n_topics - len(self.n_documents)), self.vector_sums

        def padded(table: sparse.csr_array) -> sparse.csr_array:
            arrays = table.data, table.indices, np.pad(table.indptr, more, "edge")
            return sparse.csr_array(arrays, (n_topics, n_terms))

        return replace(
            self,
            counts=padded(self.counts),
            n_documents=np.pad(self.n_documents, more),
            profiles=None if self.profiles is None else padded(self.profiles),
            is_fixed=None if self.is_fixed is None else np.pad(self.is_fixed, more),
            vector_sums=None if sums is None else np.pad(sums, (more, (0, 0))),
        )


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


def levels_of(parent: np.ndarray) -> np.ndarray:
    """The level of every node, where parents come before their children."""
    level = np.zeros(len(parent), np.int32)
    above = np.asarray(parent)
    while (inside := above >= 0).any():
        level += inside
        above = np.where(inside, parent[above], -1)
    return level


def paths_to(nodes: np.ndarray, parent: np.ndarray, depth: int) -> np.ndarray:
    """(len(nodes), depth): the path from the root to each of these leaves."""
    paths = np.empty((len(nodes), depth), np.int32)
    for level in reversed(range(depth)):
        paths[:, level], nodes = nodes, parent[nodes]
    return paths
