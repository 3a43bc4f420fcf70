"""Graphs of documents and of leaves: who is near whom, and the communities that they form."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from hlda._kernels.neighbours import largest_in_rows, local_communities, nearest
from hlda._search import constants
from hlda._search.score import Groups
from hlda._utils.tables import indicator, unit_rows
from hlda._utils.threads import Map

_ROWS_A_TASK = 512
_STEPS = 6  # of an iteration that only proposes, and so need not converge


def neighbour_graph(documents: Groups, tie_breaks: np.ndarray, run: Map) -> sparse.csr_array:
    """Symmetric cosines: of the embeddings as far as they are trusted, and else of the words.

    Short texts are often equally near. Each has a number from 0 to 1 that then decides.
    """
    n_near, shape = min(constants.N_NEIGHBOURS, math.isqrt(len(documents))), (len(documents),) * 2
    starts = n_near * np.arange(len(documents) + 1, dtype=np.int32)

    def linked(others: np.ndarray, cosines: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((cosines.ravel(), others.ravel(), starts), shape)

    trust = documents.vector_model.trust if documents.vectors.size else 0
    graph = sparse.csr_array(shape, dtype=np.float32)
    if trust > 0:
        graph += trust * linked(*_by_vectors(documents.vectors, n_near, run))
    if trust < 1:
        graph += (1 - trust) * linked(*_by_words(documents.words, tie_breaks, n_near, run))
    return graph + graph.T


def communities(graph: sparse.csr_array, resolution: float) -> np.ndarray:
    """Each node's community, by modularity."""
    degree = graph @ np.ones(graph.shape[0])
    return _louvain(graph, degree, resolution * degree / max(degree.sum(), 1e-30))


def alike(table: sparse.csr_array, cosine: float) -> np.ndarray:
    """Each row's group, of rows whose mean cosine is above the given one."""
    rows, ones = unit_rows(table), np.ones(table.shape[0])
    return _louvain(sparse.csr_array(rows @ rows.T, dtype=np.float32), ones, cosine * ones)


def dendrogram(cosines: np.ndarray, method: str = "average") -> np.ndarray:
    """SciPy's table of merges. Their heights are 1 less the cosine."""
    return linkage(squareform(1 - cosines, checks=False).clip(0), method)


def main_axis(table: np.ndarray | sparse.csr_array) -> np.ndarray:
    """Where each row lies along a direction in which they differ much. Their mean is at 0."""
    direction = np.sin(np.arange(1, table.shape[1] + 1, dtype=np.float32) ** 2)
    for _ in range(_STEPS):
        side = table @ direction
        side = (side - side.mean()) / max(side.std(), 1e-30)
        direction = table.T @ side
    return side


def _louvain(graph: sparse.csr_array, degree: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Communities whose links most exceed one node's `chance` times the other's `degree`."""
    community = np.arange(len(degree))
    while True:
        found = np.unique(local_communities(graph, degree, chance, _STEPS), return_inverse=True)[1]
        community = found[community]
        if found.max() + 1 == len(found):
            return community
        members = indicator(found, found.max() + 1, np.float32)
        graph = sparse.csr_array(members @ graph @ members.T)
        degree, chance = members @ degree, members @ chance


def _by_words(
    counts: sparse.csr_array, tie_breaks: np.ndarray, n_near: int, run: Map
) -> tuple[np.ndarray, np.ndarray]:
    # Rarity picks the terms but does not weigh them: in a title, the telling word is a common one.
    n_documents, rarity = counts.shape[0], counts.copy()
    rarity.data *= np.log((n_documents + 1) / np.bincount(counts.indices)[counts.indices])
    n_terms = max(constants.TERMS_A_DOCUMENT, constants.GRAPH_ENTRIES // n_documents)
    words = unit_rows(counts)
    words.data *= (1 + tie_breaks / 100).repeat(np.diff(words.indptr))
    words = sparse.csr_array(words.multiply(largest_in_rows(rarity, n_terms) > 0))
    by_term = largest_in_rows(words.T.tocsr(), constants.DOCUMENTS_A_TERM)

    def link(first: int) -> tuple[np.ndarray, np.ndarray]:
        return nearest(words, by_term, n_near, first, min(first + _ROWS_A_TASK, n_documents))

    others, cosines = zip(*run(link, range(0, n_documents, _ROWS_A_TASK)), strict=True)
    return np.concatenate(others), np.concatenate(cosines)


def _by_vectors(vectors: np.ndarray, n_near: int, run: Map) -> tuple[np.ndarray, np.ndarray]:
    vectors, shape = unit_rows(vectors - vectors.mean(axis=0)), (len(vectors), n_near)
    others, cosines = np.zeros(shape, np.int32), np.zeros(shape, np.float32)

    def link(rows: np.ndarray) -> None:
        table, n = vectors[rows] @ vectors[rows].T, min(n_near, len(rows))
        np.fill_diagonal(table, 0)
        near = np.argpartition(-table, n - 1, axis=1)[:, :n]
        others[rows, :n], cosines[rows, :n] = rows[near], np.take_along_axis(table, near, 1).clip(0)

    def blocks(rows: np.ndarray) -> list[np.ndarray]:
        if len(rows) <= constants.VECTOR_BLOCK:
            return [rows]
        halves = np.array_split(rows[np.argsort(main_axis(vectors[rows]), kind="stable")], 2)
        return blocks(halves[0]) + blocks(halves[1])

    run(link, blocks(np.arange(len(vectors))))
    return others, cosines
