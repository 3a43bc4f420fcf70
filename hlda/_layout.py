"""Paths as slots, the form that training uses, and as topic ids, the form that is published.

A slot numbers a node within its level. A node id numbers the slots level by level.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy import sparse

from hlda._priors import Priors
from hlda._settings import Fitted

SPAN_TOKENS = 250_000


def token_spans(token_starts: np.ndarray, n_topics: int = 1) -> list[tuple[int, int]]:
    """Cut the documents into runs that each take a small part of a second."""
    work = token_starts + 8 * np.arange(len(token_starts))
    n_spans = 1 + int(work[-1]) * (1 + n_topics // 2000) // SPAN_TOKENS
    return even_spans(work, 0, len(work) - 1, n_spans)


def even_spans(work: np.ndarray, start: int, stop: int, n_spans: int) -> list[tuple[int, int]]:
    """Cut `start` to `stop` into at most `n_spans` runs of equal cumulative `work`."""
    return _spans(work, start, stop, np.ones(n_spans))


def tapering_spans(
    work: np.ndarray, start: int, stop: int, n_threads: int
) -> list[tuple[int, int]]:
    """Long runs and then short ones, so that threads of unequal speed end together."""
    return _spans(work, start, stop, np.repeat([12, 3, 1] if n_threads > 1 else [1], n_threads))


def _spans(work: np.ndarray, start: int, stop: int, sizes: np.ndarray) -> list[tuple[int, int]]:
    marks = work[start] + (work[stop] - work[start]) * sizes.cumsum()[:-1] / sizes.sum()
    inner = start + np.searchsorted(work[start:stop], marks.astype(work.dtype))
    return list(pairwise(sorted({start, stop, *inner.tolist()})))


def parents_of(paths: np.ndarray) -> list[np.ndarray]:
    """For each level, the parent of every slot. Refuses paths that do not form a tree."""
    if paths.min(initial=0) < 0 or paths[:, 0].any() or paths.max(initial=0) > 2 * len(paths) + 8:
        raise ValueError("The paths hold a node that is out of range.")
    parents = [np.full(1, -1, np.int32)]
    for above, slots in pairwise(paths.T):
        parent = np.zeros(slots.max(initial=0) + 1, np.int32)
        parent[slots] = above
        if not np.array_equal(parent[slots], above):
            raise ValueError("The paths give a node two parents.")
        parents.append(parent)
    return parents


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Paths with no free slot, from (rows, depth) labels that need only tell siblings apart."""
    paths = np.zeros(labels.shape, np.int32)
    for level in range(1, labels.shape[1]):
        column = labels[:, level].astype(np.int64)
        keys = paths[:, level - 1].astype(np.int64) * (column.max(initial=0) + 1) + column
        paths[:, level] = np.unique(keys, return_inverse=True)[1]
    return paths


def first_nodes(tables: list[np.ndarray]) -> np.ndarray:
    """The node id of each level's first slot, and then the number of nodes."""
    return np.cumsum([0, *map(len, tables)])


def node_parents(parents: list[np.ndarray]) -> np.ndarray:
    """The parent of every node id."""
    first = first_nodes(parents)
    below = [first[level] + parent for level, parent in enumerate(parents[1:])]
    return np.concatenate([[-1], *below]).astype(np.int32)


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


def indicator(groups: np.ndarray, n_groups: int, dtype: type = np.int32) -> sparse.csr_array:
    """(n_groups, len(groups)) ones; multiplying by it sums the rows of each group."""
    order = np.argsort(groups, kind="stable").astype(np.int32)
    starts = np.searchsorted(groups[order], np.arange(n_groups + 1)).astype(np.int32)
    ones: np.ndarray = np.ones(len(groups), dtype)
    return sparse.csr_array((ones, order, starts), shape=(n_groups, len(groups)))


def presence(counts: sparse.csr_array) -> sparse.csr_array:
    """Ones where `counts` is not zero, sharing its index arrays."""
    ones = np.ones(counts.nnz, np.int32)
    return sparse.csr_array((ones, counts.indices, counts.indptr), shape=counts.shape)


def publish(
    nodes: list[np.ndarray],
    counts: sparse.csr_array,
    profiles: sparse.csr_array,
    priors: Priors,
    paths: np.ndarray | None,
) -> Fitted:
    """Number the live nodes level by level, siblings together and the largest first.

    `nodes` is as `Tree.nodes` gives it, `counts` is (terms, nodes) and `profiles` (leaves, terms).
    """
    first = first_nodes(nodes)
    parent = node_parents([table[:, 0] for table in nodes])
    sizes = np.concatenate(nodes)[:, 1].astype(np.int64)
    topic = np.full(len(parent) + 1, -1, np.int32)  # the last cell answers for the root's parent
    order = np.empty(0, np.intp)
    for start, stop in pairwise(first):
        live = start + np.flatnonzero(sizes[start:stop])
        live = live[np.lexsort((-sizes[live], topic[parent[live]]))]
        topic[live] = len(order) + np.arange(len(live))
        order = np.concatenate([order, live])
    inner = sparse.csr_array((first[-2], counts.shape[0]))
    by_topic = [
        sparse.csr_array(table, dtype=np.float64)[order]
        for table in (counts.T, sparse.vstack([inner, profiles]))
    ]
    for table in by_topic:
        table.sum_duplicates()
    topic_paths = None if paths is None else topic[paths + first[:-1]]
    return Fitted(topic[parent[order]], by_topic[0], sizes[order], priors, topic_paths, by_topic[1])
