"""Paths as slots, the form that training uses, and as topic ids, the form that is published.

A slot numbers a node within its level. A node id numbers the slots level by level.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of
from hlda._core.settings import Priors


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


def slot_parents(parent: np.ndarray) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """A published tree as `parents_of` gives it; each topic's slot; and each node id's topic."""
    level = levels_of(parent)
    tiers = [np.flatnonzero(level == depth) for depth in range(level.max() + 1)]
    topic = np.concatenate(tiers)
    slot = (np.argsort(topic) - first_nodes(tiers)[level]).astype(np.int32)
    return [np.full(1, -1, np.int32), *(slot[parent[tier]] for tier in tiers[1:])], slot, topic


def publish(
    nodes: list[np.ndarray],
    counts: sparse.csr_array,
    profiles: sparse.csr_array,
    priors: Priors,
    paths: np.ndarray | None,
) -> Fitted:
    """Number the live nodes level by level, siblings together and the largest first.

    `nodes` is as `Tree.nodes` gives it, and `counts` and `profiles` are (nodes, terms).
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
    by_topic = [sparse.csr_array(table[order], dtype=np.float64) for table in (counts, profiles)]
    for table in by_topic:
        table.sum_duplicates()
    topic_paths = None if paths is None else topic[paths + first[:-1]]
    return Fitted(topic[parent[order]], by_topic[0], sizes[order], priors, topic_paths, by_topic[1])
