"""Builds the levels between the root and the leaves: of a given depth, a given size, or neither."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, cut_tree, fcluster
from scipy.spatial.distance import squareform

from hlda._core.paths import numbered
from hlda._core.settings import MAX_DEPTH, Settings
from hlda._kernels.rows import all_products
from hlda._search import constants
from hlda._search.graph import alike, communities, dendrogram, main_axis
from hlda._search.leaves import Version
from hlda._search.score import Bonus, Groups, Score
from hlda._utils.tables import indicator, rows_by_group, unit_rows
from hlda._utils.threads import Map

_K_MEANS_PASSES = 10


def arrange(
    leaves: Groups, versions: Sequence[Version], kept: np.ndarray, settings: Settings, run: Map
) -> np.ndarray:
    """(leaves, depth) paths. `kept` holds the nodes that are fixed already, and -1 elsewhere.

    Kept nodes keep their numbers. An automatic depth adds levels while most documents gain a
    branch that differs from both its parent and its leaves, whatever the width of `kept`.
    """
    itself = Version(leaves, sparse.csr_array(sparse.diags_array(leaves.sizes.clip(1))))
    views = run(lambda version: _View.of(version, len(leaves)), (itself, *versions))
    levels, sizes = [np.zeros(len(leaves), np.int32)], leaves.sizes
    finds_depth = settings.finds_depth and kept.max() < 0
    for level in range(1, (MAX_DEPTH if finds_depth else kept.shape[1]) - 1):
        node = np.full(len(leaves), -1, np.int32) if finds_depth else kept[:, level].copy()
        for members in rows_by_group(levels[-1]):
            if (node[members] < 0).any():
                found = _branches(views, members, resolution_of_priors(settings, level))
                for branch in (members[part] for part in rows_by_group(found)):
                    old, new = branch[node[branch] >= 0], branch[node[branch] < 0]
                    held = np.bincount(node[old], sizes[old])
                    node[new] = held.argmax() if len(old) else node.max() + 1
        n_below, n_above = np.bincount(node)[node], np.bincount(levels[-1])[levels[-1]]
        is_split = (n_below > 1) & (n_below < n_above)
        if finds_depth and 2 * sizes[is_split].sum() < sizes.sum():
            break
        levels.append(node)
    return np.column_stack([*levels, np.arange(len(leaves), dtype=np.int32)])


def resolution_of_priors(settings: Settings, level: int) -> float:
    """The factor by which a given gamma and eta make a level finer. It is 1 at 1 and 0.1."""
    gamma, eta = settings.gamma or (1.0,), settings.eta or (0.1,)
    return (gamma[:level][-1] * 0.1 / eta[: level + 1][-1]) ** 0.25


def branch_bonus(
    score: Score,
    branch: np.ndarray,
    documents: Groups,
    leaf: np.ndarray,
    offset: np.ndarray | int = 0,
) -> Bonus:
    """What each leaf's `branch` and `offset` add to its score, for documents at these `leaf`s."""
    branches, home = Score(score.leaves.pooled(branch)), branch[leaf]
    weight = constants.BRANCH_WEIGHT
    return lambda rows: weight * branches.gains(documents, home, rows)[:, branch] + offset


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
        cosines = _cosines(pieces)
        for members in rows_by_group(np.array(node_of_piece)):
            child[members] = _k_means(
                _affinity(pieces, cosines, members), pieces.sizes[members], n_children
            )
        paths[:, level] = child[piece]
        paths = renumbered(paths)
    return paths


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Each level's nodes from 0, for (rows, depth) labels that need only tell siblings apart."""
    paths = numbered(labels)
    return paths - paths.min(axis=0)


@dataclass(frozen=True)
class _View:
    """One version of the leaves, with the cosines of their words."""

    leaves: Groups
    overlap: sparse.csr_array
    cosines: np.ndarray

    @classmethod
    def of(cls, version: Version, n_leaves: int) -> _View:
        overlap = version.overlap.copy()
        overlap.resize(n_leaves, len(version.leaves))  # later leaves share no document with it
        return cls(version.leaves, overlap, _cosines(version.leaves))

    def votes(self, members: np.ndarray, resolution: float) -> sparse.csr_array:
        """(members, branches) documents, for this version's branches at every resolution."""
        shared = self.overlap[members]
        among = np.flatnonzero(2 * shared.sum(axis=0) > self.overlap.sum(axis=0))
        if not len(among):
            return shared[:, among]
        # At full weight, one large leaf would hold together the small ones that resemble only it.
        weights = np.sqrt(self.leaves.sizes[among])
        links = _locally_scaled(_affinity(self.leaves, self.cosines, among)).clip(0)
        links[np.diag_indices(len(among))] /= 2  # a leaf with itself is one pair, and not two
        graph = sparse.csr_array(links * weights * weights[:, None], dtype=np.float32)
        found = [communities(graph, resolution * each) for each in constants.BRANCH_RESOLUTIONS]
        branches = sparse.vstack([indicator(each, each.max() + 1, np.float32) for each in found])
        return shared[:, among] @ branches.T


def _branches(views: list[_View], members: np.ndarray, resolution: float) -> np.ndarray:
    """A branch for each of a parent's leaves. Those share one that most groupings put together."""
    if len(members) < 3:
        return np.arange(len(members))
    own = views[0].leaves[members].with_vector_cosines(views[0].cosines[np.ix_(members, members)])
    if (exact := _exact_level(own)) is not None:
        return exact
    votes = [view.votes(members, resolution**0.5) for view in views]
    return alike(sparse.hstack(votes, format="csr"), constants.SAME_BRANCH)


def _exact_level(cosines: np.ndarray) -> np.ndarray | None:
    """The coarsest branches, if a dendrogram fits the cosines far more closely than its gaps.

    Modularity has a scale of its own, and would divide a large branch that is plainly one.
    """
    merges = dendrogram(cosines)
    heights, error = (
        merges[::-1, 2],
        (cophenet(merges) - squareform(1 - cosines, checks=False)).std(),
    )
    gaps = heights[:-1] - heights[1:]
    is_wide = gaps > max(constants.CLEAN_GAP * error, constants.LEAST_GAP)
    if not is_wide.any():
        return None
    branch = fcluster(merges, heights[is_wide.argmax() + 1], "distance") - 1
    # One close pair also leaves a wide gap, and says nothing of the other leaves.
    return branch if 2 * np.sum(np.bincount(branch) == 1) <= len(branch) else None


def _cosines(leaves: Groups) -> np.ndarray:
    """(leaves, leaves), of their words in TF-IDF."""
    words, totals = leaves.words.copy(), leaves.words.T @ np.ones(len(leaves))
    words.data *= (1 + np.log((1 + leaves.sizes.sum()) / (1 + totals)).clip(0))[words.indices]
    cosines = all_products(unit_rows(words))
    np.fill_diagonal(cosines, 1)
    return cosines


def _affinity(leaves: Groups, cosines: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The cosines of these leaves, at right angles to their mean: what they all share is out."""
    cosines, weights = cosines[np.ix_(among, among)], np.sqrt(leaves.sizes[among].clip(1))
    with_mean = cosines @ weights
    products = cosines - np.outer(with_mean, with_mean) / max(with_mean @ weights, 1e-12)
    lengths = np.sqrt(products.diagonal().clip(1e-12))
    return leaves[among].with_vector_cosines(products / lengths / lengths[:, None])


def _locally_scaled(affinity: np.ndarray) -> np.ndarray:
    """Each affinity over the mean of those that its two leaves have with their closest.

    Leaves that are nearly alike would otherwise draw apart from the rest of their subject.
    """
    others = affinity - np.diag(affinity.diagonal())
    closest = np.sort(others, axis=1)[:, -constants.N_CLOSEST :].mean(axis=1)
    scale = np.sqrt(closest.clip(constants.LEAST_CLOSENESS))
    return affinity / scale / scale[:, None]


def _k_means(cosines: np.ndarray, sizes: np.ndarray, n_groups: int) -> np.ndarray:
    """Each leaf's group, by spherical k-means from Ward's groups."""
    if len(sizes) <= n_groups:
        return np.arange(len(sizes))
    group = cut_tree(dendrogram(cosines, "ward"), n_groups).ravel()
    for _ in range(_K_MEANS_PASSES):
        members = indicator(group, n_groups, float) * sizes
        with_group = members @ cosines
        norms = np.sqrt((members * with_group).sum(axis=1).clip(1e-12))
        moved = (with_group / norms[:, None]).argmax(axis=0)
        group = without_emptying(group, moved)
    return group


def without_emptying(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Each row's group `after`, except that a group which would be empty keeps its own."""
    while (is_kept := ~np.isin(before, after)).any():
        after = np.where(is_kept, before, after)
    return after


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
