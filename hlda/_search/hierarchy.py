"""Builds the levels between the root and the leaves: of a given depth, a given size, or neither.

A branch is worth, for each pair of its documents, their leaves' affinity above a threshold.
Affinity is a cosine, once what all the parent's leaves share is taken out.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import squareform

from hlda._core.settings import MAX_DEPTH
from hlda._core.slots import renumbered
from hlda._search import constants
from hlda._search.graph import main_axis
from hlda._search.leaves import document_spans
from hlda._search.score import Assigner, Groups, Objective, Scores, is_too_small
from hlda._utils.progress import progress_bar
from hlda._utils.tables import indicator, rows_by_group, unit_rows
from hlda._utils.threads import Map


def arrange(leaves: Groups, kept: np.ndarray, finds_depth: bool = False) -> np.ndarray:
    """(leaves, depth) paths. `kept` holds the slots that are fixed already, and -1 elsewhere.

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


def reassigned(
    counts: sparse.csr_array, leaf: np.ndarray, branch: np.ndarray, resolution: float, run: Map
) -> np.ndarray:
    """Each document's leaf, once its `branch` has a say too: that has seen more words."""
    spans = document_spans(counts)
    for _ in range(constants.LAST_PASSES if len(spans) == 1 else 1):
        leaves, leaf = Groups.of_profiles(counts, leaf, len(branch), run), leaf.copy()
        objective = Objective.of(leaves, 1)
        bar = np.where(is_too_small(leaves.sizes, resolution), -np.inf, 0)
        by_leaf, by_branch = run(partial(Assigner, objective), [leaves, leaves.pooled(branch)])
        with progress_bar("Assigning", "document", len(leaf), unit_scale=True, leave=False) as done:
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


# The worth of a branch, from its summed affinities and its number of documents.
Worth = Callable[[np.ndarray, np.ndarray], np.ndarray]
_MOST_PASSES = 20


@dataclass(frozen=True)
class Similarity:
    """(leaves, leaves) cosines: of their words, averaged with those of any embeddings."""

    plain: np.ndarray  # of all the words, which show what most leaves share too
    telling: np.ndarray  # mostly of the excess counts, which set leaves apart

    @classmethod
    def of(cls, leaves: Groups) -> Similarity:
        objective = Objective.of(leaves, 1)
        rarity = 1 + np.log((1 + leaves.sizes.sum()) / (1 + objective.totals)).clip(0)
        plain = _cosines(leaves.words, 1, rarity)
        excess = _cosines(objective.excess(leaves), constants.EXCESS_POWER, rarity)
        tables = [plain, excess + constants.ALL_WORDS * (plain - excess)]
        if leaves.vectors.size:
            vectors = unit_rows(objective.vectors.centred(leaves.vectors, leaves.sizes))
            tables = [(table + vectors @ vectors.T) / 2 for table in tables]
        return cls(*tables)

    def among(self, leaves: np.ndarray) -> Similarity:
        cells = np.ix_(leaves, leaves)
        return Similarity(self.plain[cells], self.telling[cells])


def _cosines(table: sparse.csr_array, power: float, weights: np.ndarray) -> np.ndarray:
    arrays = (
        table.data**power * weights.astype(np.float32)[table.indices],
        table.indices,
        table.indptr,
    )
    by_term = unit_rows(sparse.csr_array(arrays, table.shape)).T.tocsr()
    by_term.eliminate_zeros()
    shared = by_term[np.diff(by_term.indptr) > 1]
    cosines, step = np.zeros((table.shape[0],) * 2), 1 + constants.SCORE_CELLS // table.shape[0]
    for first in range(0, shared.shape[0], step):
        block = shared[first : first + step].toarray()
        cosines += block.T @ block
    np.fill_diagonal(cosines, 1)
    return cosines


def group(similarity: Similarity, sizes: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """A branch for each of a parent's leaves. Leaves with a branch in `kept`, not -1, stay in it.

    New branches are numbered after the kept ones.
    """
    n_kept, is_free = kept.max() + 1, kept < 0
    if not n_kept and (blocks := _clean_blocks(similarity.plain, sizes)) is not None:
        return blocks
    # At full weight, one large leaf would hold together the small ones that resemble only it.
    affinity, weights = _relative(_centred(similarity.telling, sizes)), np.sqrt(sizes)
    weighted = affinity * weights * weights[:, None]
    start = np.where(is_free, n_kept + np.arange(len(kept)), kept)
    branch = _join(weighted, weights, start, n_kept, _above_chance, 1)
    branch = _regroup(weighted, weights, branch, is_free, _above_chance)
    return np.where(is_free, _without_strays(affinity, sizes, branch), branch)


def group_into(similarity: Similarity, sizes: np.ndarray, n_branches: int) -> np.ndarray:
    """A branch for each leaf, by spherical k-means, since the number of branches is given."""
    affinity, every = (
        _centred(similarity.telling, sizes) * sizes * sizes[:, None],
        np.arange(len(sizes)),
    )
    return _regroup(
        affinity, sizes, _join(affinity, sizes, every, 0, _length, n_branches), every >= 0, _length
    )


def _clean_blocks(cosines: np.ndarray, sizes: np.ndarray) -> np.ndarray | None:
    """The coarsest branches that are all equally far apart, and far closer inside, if any are.

    Affinity misses a level whose words are faint beside those below it, or that most leaves share.
    """
    if len(sizes) < 3:
        return np.arange(len(sizes))
    distance = squareform(1 - cosines, checks=False).clip(0)
    merges = linkage(distance, "average")
    heights, joined_at = merges[::-1, 2], cophenet(merges)
    gaps = heights[:-1] - heights[1:]
    for above in np.flatnonzero(gaps > heights[0] - heights[:-1]):
        spread = distance[joined_at >= heights[above]].std(ddof=1)
        if gaps[above] > max(constants.CLEAN_GAP * spread, constants.LEAST_GAP):
            blocks = fcluster(merges, heights[above + 1], "distance") - 1
            if np.bincount(blocks, sizes).max() < constants.LARGEST_BLOCK * sizes.sum():
                return blocks
    return None


def _without_strays(affinity: np.ndarray, sizes: np.ndarray, branch: np.ndarray) -> np.ndarray:
    """Join each branch that is far smaller than the rest to its closest, if any is akin to it."""
    members = indicator(branch, branch.max() + 1, float)
    size = members @ sizes
    closeness = (members * sizes) @ ((members * sizes) @ affinity).T / size.clip(1e-9)
    is_stray = size < constants.STRAY * np.average(size, weights=size)
    closeness[:, is_stray] = -np.inf
    joins = is_stray & (closeness.max(axis=1) > 0)
    return np.where(joins, closeness.argmax(axis=1), np.arange(len(size)))[branch]


def _centred(cosines: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The cosines at right angles to the leaves' mean.

    Subtracting the mean instead would make small leaves alike, since they all have little of it.
    """
    with_mean = np.average(cosines, axis=1, weights=sizes)
    gram = cosines - np.outer(with_mean, with_mean) / max(
        np.average(with_mean, weights=sizes), 1e-12
    )
    lengths = np.sqrt(gram.diagonal().clip(1e-12))
    return gram / lengths / lengths[:, None]


def _relative(cosines: np.ndarray) -> np.ndarray:
    """Each cosine over the mean of those that its two leaves have with their closest."""
    others = cosines - np.diag(cosines.diagonal())
    closest = np.sort(others, axis=1)[:, -constants.N_CLOSEST :].mean(axis=1)
    scale = np.sqrt(closest.clip(constants.LEAST_CLOSENESS))
    return others / scale / scale[:, None] + np.eye(len(cosines))


def _above_chance(total: np.ndarray, size: np.ndarray) -> np.ndarray:
    return total - constants.LEAST_AFFINITY * size**2


def _length(total: np.ndarray, _size: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(total, 0))


def _join(
    affinity: np.ndarray,
    sizes: np.ndarray,
    branch: np.ndarray,
    n_kept: int,
    worth: Worth,
    fewest: int,
) -> np.ndarray:
    """Join the best pair of branches, down to `fewest`. Only `_length` goes on without a gain."""
    members = indicator(branch, branch.max() + 1, float)
    total, size, branch = members @ (members @ affinity).T, members @ sizes, branch.copy()

    def gains(a: int) -> np.ndarray:
        inner = total.diagonal()
        gain = worth(inner + inner[a] + 2 * total[a], size + size[a])
        gain -= worth(inner, size) + worth(inner[a], size[a])
        if worth is _above_chance:  # a pair's mean, so that large branches do not snowball
            gain = np.where(gain > 0, gain / (size * size[a]).clip(1e-9), -np.inf)
        gain[size == 0] = gain[a] = gain[: n_kept * (a < n_kept)] = -np.inf
        return gain if size[a] else np.full(len(size), -np.inf)

    table = np.array([gains(a) for a in range(len(size))])
    for _ in range(np.count_nonzero(size) - fewest):
        a, b = sorted(divmod(int(table.argmax()), len(size)))
        if table[a, b] == -np.inf:
            break
        total[a] += total[b]
        total[:, a] += total[:, b]
        size[a], size[b], branch[branch == b] = size[a] + size[b], 0, a
        table[a] = table[:, a] = gains(a)
        table[b] = table[:, b] = -np.inf
    return branch


def _regroup(
    affinity: np.ndarray, sizes: np.ndarray, branch: np.ndarray, is_free: np.ndarray, worth: Worth
) -> np.ndarray:
    """Move one free leaf at a time to the branch where it is worth most."""
    members = indicator(branch, branch.max() + 1, float)
    with_branch, size = members @ affinity, members @ sizes
    total = np.bincount(branch, with_branch[branch, np.arange(len(sizes))])
    for _ in range(_MOST_PASSES):
        before = branch.copy()
        for leaf in np.flatnonzero(is_free):
            old, is_open = branch[leaf], size > 0
            if size[old] == sizes[leaf] and worth is _length:
                continue
            with_branch[old] -= affinity[leaf]
            total[old] -= 2 * with_branch[old, leaf] + affinity[leaf, leaf]
            size[old] -= sizes[leaf]
            joined = total + 2 * with_branch[:, leaf] + affinity[leaf, leaf]
            gain = worth(joined, size + sizes[leaf]) - worth(total, size)
            new = branch[leaf] = np.argmax(np.where(is_open, gain, -np.inf))
            with_branch[new] += affinity[leaf]
            total[new], size[new] = joined[new], size[new] + sizes[leaf]
        if np.array_equal(branch, before):
            break
    return branch
