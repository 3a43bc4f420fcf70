"""Arranges leaves under branches, from the top down, by the words that they own in common.

A branch adds to the objective, for each pair of its documents, their leaves' affinity above a
threshold. Affinity is a cosine, once what all the parent's leaves share is taken out.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import squareform

from hlda._search import constants
from hlda._search.groups import Groups
from hlda._search.objective import Objective
from hlda._utils.tables import indicator, unit_rows

# The worth of a branch, from its summed affinities and its number of documents.
Worth = Callable[[np.ndarray, np.ndarray], np.ndarray]
_MOST_PASSES = 20


@dataclass(frozen=True)
class Similarity:
    """(leaves, leaves) cosines: of their words, averaged with those of any embeddings."""

    plain: np.ndarray  # of all the words, which show what most leaves share too
    telling: np.ndarray  # mostly of the own words, which set leaves apart

    @classmethod
    def of(cls, leaves: Groups) -> Similarity:
        objective = Objective.of(leaves, 1)
        rarity = 1 + np.log((1 + leaves.sizes.sum()) / (1 + objective.totals)).clip(0)
        plain = _cosines(leaves.words, 1, rarity)
        own = _cosines(objective.own(leaves), constants.OWN_POWER, rarity)
        tables = [plain, own + constants.ALL_WORDS * (plain - own)]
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
        own = total.diagonal()
        gain = worth(own + own[a] + 2 * total[a], size + size[a])
        gain -= worth(own, size) + worth(own[a], size[a])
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
