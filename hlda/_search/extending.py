"""Finds the leaves that a batch adds to a published tree, and where they hang."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from hlda._core.fitted import Fitted, levels_of, paths_to
from hlda._core.settings import Settings
from hlda._search.distinct import Distinct
from hlda._search.hierarchy import arrange, branch_bonus, resolution_of_priors
from hlda._search.leaves import find_leaves
from hlda._search.score import Groups, Score
from hlda._utils.threads import Map

# A small batch is searched finely, since a leaf that it barely pays for is filled by later ones.
# Its resolution is the number of such batches that make a full one, up to a limit.
FULL_BATCH, FINEST = 2500, 12
# Nats a word that a leaf is set back when its size grows e-fold. A large leaf has seen more words,
# so it predicts even other subjects better than their own young leaves do.
HANDICAP = 0.06
CLEAR_GAIN = 0.02  # nats a word by which an old branch must predict a new leaf, to take it


def extend(
    old: Fitted, counts: sparse.csr_array, vectors: np.ndarray | None, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The parent of every topic, the old ones first, and a batch's (documents, depth) topics.

    A tree whose branching was asked for keeps its shape, and a leaf that the user shaped keeps
    every document that it predicts better than the root does.
    """
    depth, n_old = old.priors.depth, len(old.parent)
    ids, settings = np.flatnonzero(levels_of(old.parent) == depth - 1), settings.at_depth(depth)
    known, batch = Groups.of_leaves(old, ids, vectors is not None), Distinct.of(counts, vectors)
    batch = replace(
        batch, counts=batch.in_all_columns(batch.counts), vector_weight=old.vector_weight
    )
    with Map(settings.n_threads) as run, threadpool_limits(1, "blas"):
        documents = batch.documents(slice(None))
        leaf, gain, _ = Score(known, documents).choose(documents, run=run)
        is_open = np.full(len(leaf), depth > 1 and settings.branching is None and counts.nnz > 0)
        if old.is_fixed is not None:
            is_open &= ~old.is_fixed[ids[leaf]] | (gain <= 0)
        paths, rows = paths_to(ids, old.parent, depth), np.flatnonzero(is_open)
        if len(rows) > 1:  # one document opens no leaf
            resolution = settings.resolution * resolution_of_priors(settings, depth - 1)
            finer = _batch_resolution(known.sizes.sum(), len(leaf))
            found, leaves = _search(batch, rows, known, resolution, finer, run)
            paths = _with_new_topics(leaves, paths, n_old, settings, run)
            best = _best_leaves(documents[rows], leaves, found, paths, run)
            leaf[rows] = np.where(found < len(known), best, found)
    parent = np.full(paths.max() + 1, -1, np.int32)
    parent[paths[:, 1:]] = paths[:, :-1]
    return parent, batch.of_all_rows(paths[leaf])


def _batch_resolution(n_old: float, n_new: int) -> float:
    """A young collection is expected to grow by no more than twice its size."""
    return float(np.clip(min(n_new + 2 * n_old, FULL_BATCH) / n_new, 1, FINEST))


def _search(
    batch: Distinct, rows: np.ndarray, known: Groups, resolution: float, finer: float, run: Map
) -> tuple[np.ndarray, Groups]:
    """As `find_leaves`. New subjects are cut as a fit would, and only the rest `finer`."""
    leaf, leaves, _ = find_leaves(batch, rows, known, resolution, run)
    is_new = leaf >= len(known)
    if finer == 1 or np.count_nonzero(~is_new) < 2:
        return leaf, leaves
    pool = np.append(np.arange(len(known)), np.where(is_new, leaf, -1))
    known = known.followed_by(batch.documents(rows)).pooled(pool)
    leaf[~is_new], leaves, _ = find_leaves(batch, rows[~is_new], known, finer * resolution, run)
    return leaf, leaves


def _with_new_topics(
    leaves: Groups, known: np.ndarray, n_topics: int, settings: Settings, run: Map
) -> np.ndarray:
    """(leaves, depth) topics. The first leaves have the `known` paths, among `n_topics`."""
    if len(leaves) == len(known):
        return known
    kept = np.vstack([known, _old_branches(leaves, known)])
    paths = arrange(leaves, [], kept, settings, run)
    for level in range(1, paths.shape[1]):
        is_new = (
            paths[:, level] > kept[:, level].max()
            if level < paths.shape[1] - 1
            else kept[:, level] < 0
        )
        names, rank = np.unique(paths[is_new, level], return_inverse=True)
        paths[: len(known), level], paths[is_new, level] = known[:, level], n_topics + rank
        n_topics += len(names)
    return paths


def _old_branches(leaves: Groups, known: np.ndarray) -> np.ndarray:
    """Each new leaf's path, as far down as an old branch clearly predicts it, and then -1."""
    old, new = leaves[: len(known)], leaves[len(known) :]
    rows = np.arange(len(new))
    paths, to_beat = np.full((len(new), known.shape[1]), -1), np.zeros(len(new))
    paths[:, 0] = 0
    for level in range(1, known.shape[1] - 1):
        ids, first, branch = np.unique(known[:, level], return_index=True, return_inverse=True)
        gains = Score(old.pooled(branch), new).gains(new, np.full(len(new), -1), rows)
        gains[known[first, level - 1] != paths[:, [level - 1]]] = -np.inf
        best = gains.max(axis=1)
        is_clear = best > to_beat + CLEAR_GAIN * new.words.sum(axis=1)
        paths[is_clear, level], to_beat = ids[gains.argmax(axis=1)[is_clear]], best
    return paths


def _best_leaves(
    documents: Groups, leaves: Groups, leaf: np.ndarray, paths: np.ndarray, run: Map
) -> np.ndarray:
    """Each document's leaf, once branches have a say and large leaves a handicap."""
    score, branch = Score(leaves), np.unique(paths[:, 1], return_inverse=True)[1]
    of_branch, lengths = branch_bonus(score, branch, documents, leaf), documents.words.sum(axis=1)
    handicap = HANDICAP * np.log(leaves.sizes.clip(1))

    def bonus(rows: np.ndarray) -> np.ndarray:
        return of_branch(rows) - lengths[rows, None] * handicap

    return score.choose(documents, leaf, bonus, run).best
