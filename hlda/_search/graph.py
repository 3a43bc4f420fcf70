"""Proposes leaves: the communities of a graph that links each document to its nearest."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from hlda._kernels.neighbours import largest_in_rows, local_communities, nearest
from hlda._search import constants
from hlda._search.score import Groups
from hlda._utils.tables import indicator, unit_rows
from hlda._utils.threads import Map

_ROWS_A_TASK = 512
_STEPS = 6  # of an iteration that only proposes, and so need not converge


def neighbour_graph(documents: Groups, run: Map) -> sparse.csr_array:
    """Symmetric cosines: of the embeddings if there are any, else of the words."""
    near = _by_vectors if documents.vectors.size else _by_words
    n_near = min(constants.N_NEIGHBOURS, math.isqrt(len(documents)))
    others, cosines = near(documents, n_near, run)
    starts = n_near * np.arange(len(documents) + 1, dtype=np.int32)
    graph = sparse.csr_array((cosines.ravel(), others.ravel(), starts), (len(documents),) * 2)
    return graph + graph.T


def communities(graph: sparse.csr_array, within: np.ndarray, resolution: float) -> np.ndarray:
    """Each node's community, by Louvain's method, run apart in each set of `within`."""
    graph = graph.copy()
    graph.data *= np.repeat(within, np.diff(graph.indptr)) == within[graph.indices]
    graph.eliminate_zeros()
    degree = graph @ np.ones(len(within))
    chance = resolution * degree / np.bincount(within, degree)[within].clip(1e-30)
    community = np.arange(len(within))
    while True:
        found = np.unique(local_communities(graph, degree, chance, _STEPS), return_inverse=True)[1]
        community = found[community]
        if found.max() + 1 == len(found):
            return community
        members = indicator(found, found.max() + 1, np.float32)
        graph = sparse.csr_array(members @ graph @ members.T)
        degree, chance = members @ degree, members @ chance


def main_axis(table: np.ndarray | sparse.csr_array) -> np.ndarray:
    """Where each row lies along a direction in which they differ much. Their mean is at 0."""
    side = np.sin(np.arange(table.shape[0], dtype=np.float32) ** 2)
    for _ in range(_STEPS):
        side = table @ (table.T @ (side - side.mean()))
        side = (side - side.mean()) / max(side.std(), 1e-30)
    return side


def _by_words(documents: Groups, n_near: int, run: Map) -> tuple[np.ndarray, np.ndarray]:
    words = unit_rows(documents.words)
    document_frequency = np.bincount(words.indices, minlength=words.shape[1])
    # Rarity picks the terms but does not weigh them: in a title, the telling word is a common one.
    rarity = np.log((len(documents) + 1) / document_frequency.clip(1)).astype(np.float32) * (
        document_frequency > 1
    )
    words.data *= rarity[words.indices]
    words.eliminate_zeros()
    n_terms = max(constants.TERMS_A_DOCUMENT, constants.GRAPH_ENTRIES // len(documents))
    words = largest_in_rows(words, n_terms)
    words.data /= rarity[words.indices]
    by_term = largest_in_rows(words.T.tocsr(), constants.DOCUMENTS_A_TERM)

    def link(first: int) -> tuple[np.ndarray, np.ndarray]:
        stop = min(first + _ROWS_A_TASK, len(documents))
        return nearest(words, by_term, n_near, first, stop)

    others, cosines = zip(*run(link, range(0, len(documents), _ROWS_A_TASK)), strict=True)
    return np.concatenate(others), np.concatenate(cosines)


def _by_vectors(documents: Groups, n_near: int, run: Map) -> tuple[np.ndarray, np.ndarray]:
    vectors = unit_rows(documents.vectors - documents.vectors.mean(axis=0))
    shape = len(documents), n_near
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

    run(link, blocks(np.arange(len(documents))))
    return others, cosines
