"""Builds the levels between the root and the leaves: of a given depth, a given size, or neither."""

from __future__ import annotations

import heapq
from functools import partial

import numpy as np
from scipy import sparse

from hlda._core.settings import MAX_DEPTH
from hlda._core.slots import renumbered
from hlda._search import constants
from hlda._search.branches import Similarity, group, group_into
from hlda._search.graph import main_axis
from hlda._search.groups import Groups
from hlda._search.objective import Objective
from hlda._search.sampling import document_spans
from hlda._search.seating import Scores, Seating, is_too_small
from hlda._utils.progress import progress_bar
from hlda._utils.tables import rows_by_group, unit_rows
from hlda._utils.threads import Map


def arrange(leaves: Groups, kept: np.ndarray, finds_depth: bool = False) -> np.ndarray:
    """(leaves, depth) paths. `kept` holds the slots that are settled already, and -1 elsewhere.

    Kept slots keep their numbers. With `finds_depth`, levels are added while most documents gain
    a branch that differs from both its parent and its leaves, whatever the width of `kept`.
    """
    similarity, sizes = Similarity.of(leaves), leaves.sizes
    levels = [np.zeros(len(leaves), np.int32)]
    for level in range(1, (MAX_DEPTH if finds_depth else kept.shape[1]) - 1):
        given = kept[:, level] if level < kept.shape[1] - 1 else np.full(len(leaves), -1)
        slot, n_slots = given.astype(np.int32), given.max() + 1
        for members in rows_by_group(levels[-1]):
            if (is_new := given[members] < 0).any():
                old, start = np.unique(np.append(-1, given[members]), return_inverse=True)
                found = group(similarity.among(members), sizes[members], start[1:] - 1)
                new, rank = np.unique(
                    np.append(np.arange(len(old) - 1), found), return_inverse=True
                )
                names = np.append(old[1:], n_slots + np.arange(len(new) - len(old) + 1))
                slot[members[is_new]] = names[rank[len(old) - 1 :]][is_new]
                n_slots += len(new) - len(old) + 1
        n_below, n_above = np.bincount(slot)[slot], np.bincount(levels[-1])[levels[-1]]
        is_split = (n_below > 1) & (n_below < n_above)
        if finds_depth and given.max() < 0 and 2 * sizes[is_split].sum() < sizes.sum():
            break
        levels.append(slot)
    return np.column_stack([*levels, np.arange(len(leaves), dtype=np.int32)])


def with_branching(documents: Groups, piece: np.ndarray, branching: tuple[int, ...]) -> np.ndarray:
    """(documents, depth) paths. Pieces are grouped, and cut wherever a node has too few."""
    paths = np.zeros((len(piece), len(branching) + 1), np.int32)
    for level, n_children in enumerate(branching, start=1):
        piece, node_of_piece = piece.copy(), list[int]()
        for node, rows in enumerate(rows_by_group(paths[:, level - 1])):
            parts = rows_by_group(np.unique(piece[rows], return_inverse=True)[1])
            for part in _cut_into(documents, [rows[part] for part in parts], n_children):
                piece[part] = len(node_of_piece)
                node_of_piece.append(node)
        pieces, child = documents.pooled(piece), np.zeros(len(node_of_piece), np.int32)
        similarity = Similarity.of(pieces)
        for members in rows_by_group(np.array(node_of_piece)):
            child[members] = group_into(
                similarity.among(members), pieces.sizes[members], n_children
            )
        paths[:, level] = child[piece]
        paths = renumbered(paths)
    return paths


def reseated(
    counts: sparse.csr_array, leaf: np.ndarray, branch: np.ndarray, resolution: float, run: Map
) -> np.ndarray:
    """Each document's leaf, once its `branch` has a say too: that has seen more words."""
    spans = document_spans(counts)
    for _ in range(constants.LAST_PASSES if len(spans) == 1 else 1):
        leaves, leaf = Groups.of_profiles(counts, leaf, len(branch), run), leaf.copy()
        objective = Objective.of(leaves, 1)
        bar = np.where(is_too_small(leaves.sizes, resolution), -np.inf, 0)
        by_leaf, by_branch = run(partial(Seating, objective), [leaves, leaves.pooled(branch)])
        with progress_bar("Seating", "document", len(leaf), unit_scale=True, leave=False) as done:
            for span in spans:
                documents = Groups.of_documents(counts[span])
                of_branch = partial(by_branch.gains, documents, branch[leaf[span]])
                more = partial(_by_leaf, of_branch, branch, bar)
                leaf[span] = by_leaf.choose(documents, leaf[span], run, more).best
                done.update(len(documents))
    return leaf


def without_emptying(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Each document's leaf `after`, except that a leaf which would be empty keeps its own."""
    while (is_kept := ~np.isin(before, after)).any():
        after = np.where(is_kept, before, after)
    return after


def _by_leaf(
    of_branch: Scores, branch: np.ndarray, bar: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    gains = of_branch(rows)
    behind = gains.max(axis=1, keepdims=True) - gains - constants.BRANCH_MARGIN
    return bar.astype(np.float32) - (constants.BRANCH_WEIGHT * behind.clip(0))[:, branch]


def _cut_into(documents: Groups, parts: list[np.ndarray], n_parts: int) -> list[np.ndarray]:
    """Halve the largest part until there are `n_parts`, or none can be cut."""
    heap = [(-len(part), part[0], part) for part in parts]
    heapq.heapify(heap)
    whole: list[np.ndarray] = []
    while heap and len(heap) + len(whole) < n_parts:
        part = heapq.heappop(heap)[2]
        table = (
            documents.vectors[part] if documents.vectors.size else unit_rows(documents.words[part])
        )
        side = main_axis(table) > 0
        if side.all() or not side.any():
            whole.append(part)
            continue
        for half in part[side], part[~side]:
            heapq.heappush(heap, (-len(half), half[0], half))
    return whole + [entry[2] for entry in heap]
