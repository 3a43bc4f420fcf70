"""Finds the leaves that a batch adds to a published tree, and where they hang."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from hlda._core.fitted import Fitted, levels_of, paths_to
from hlda._core.settings import Settings
from hlda._search import constants
from hlda._search.distinct import Distinct
from hlda._search.hierarchy import arrange
from hlda._search.leaves import find_leaves, place
from hlda._search.score import Assigner, Groups, Objective
from hlda._utils.threads import Map

# A small batch is searched finely, since a leaf that it barely pays for is filled by later ones.
# Its resolution is the number of such batches that make a full one, up to a limit.
FULL_BATCH, FINEST = 2500, 12
# Nats a word that a leaf is set back when its size grows e-fold. A large leaf has seen more words,
# so it predicts even other subjects better than their own young leaves do.
HANDICAP = 0.06


def extend(
    old: Fitted, counts: sparse.csr_array, vectors: np.ndarray | None, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The parent of every topic, the old ones first, and a batch's (documents, depth) topics.

    A tree whose branching was asked for keeps its shape, and a leaf that the user shaped keeps
    every document that it predicts better than the root does.
    """
    depth, n_old = old.priors.depth, len(old.parent)
    ids = np.flatnonzero(levels_of(old.parent) == depth - 1)
    known = Groups.of_leaves(old if vectors is not None else replace(old, vector_sums=None), ids)
    distinct = Distinct.of(counts, vectors)
    counts, vectors = distinct.in_all_columns(distinct.counts), distinct.vectors
    with Map(settings.n_threads) as run, threadpool_limits(1, "blas"):
        leaf, gain, *_ = place(Groups.of_documents(counts, vectors), known, run)
        is_open = np.full(len(leaf), depth > 1 and settings.branching is None and counts.nnz > 0)
        if old.is_fixed is not None:
            is_open &= ~old.is_fixed[ids[leaf]] | (gain <= 0)
        paths = paths_to(ids, old.parent, depth)
        if is_open.sum() > 1:  # one document opens no leaf
            chosen = counts[is_open], None if vectors is None else vectors[is_open]
            finer = _batch_resolution(known.sizes.sum(), len(leaf))
            found, leaves = _search(*chosen, known, settings.resolution, finer, run)
            paths = _with_new_topics(leaves, paths, n_old)
            if vectors is None:  # an embedding needs no such help
                documents = Groups.of_documents(chosen[0])
                best = _best_leaves(documents, leaves, found, paths, finer, run)
                found = np.where(found < len(known), best, found)
            leaf[is_open] = found
    parent = np.full(paths.max() + 1, -1, np.int32)
    parent[paths[:, 1:]] = paths[:, :-1]
    return parent, distinct.of_all_rows(paths[leaf])


def _batch_resolution(n_old: float, n_new: int) -> float:
    """A young collection is expected to grow by no more than twice its size."""
    return float(np.clip(min(n_new + 2 * n_old, FULL_BATCH) / n_new, 1, FINEST))


def _search(
    counts: sparse.csr_array,
    vectors: np.ndarray | None,
    known: Groups,
    resolution: float,
    finer: float,
    run: Map,
) -> tuple[np.ndarray, Groups]:
    """As `find_leaves`. New subjects are cut as a fit would, and only the rest `finer`."""
    leaf, leaves = find_leaves(counts, vectors, known, resolution, run)
    is_new = leaf >= len(known)
    if finer == 1 or np.count_nonzero(~is_new) < 2:
        return leaf, leaves
    documents = Groups.of_documents(counts, vectors)
    pool = np.append(np.arange(len(known)), np.where(is_new, leaf, -1))
    known = known.followed_by(documents).pooled(pool)
    rest = counts[~is_new], None if vectors is None else vectors[~is_new]
    leaf[~is_new], leaves = find_leaves(*rest, known, finer * resolution, run)
    return leaf, leaves


def _with_new_topics(leaves: Groups, known: np.ndarray, n_topics: int) -> np.ndarray:
    """(leaves, depth) topics. The first leaves have the `known` paths, among `n_topics`."""
    if len(leaves) == len(known):
        return known
    kept = np.vstack([known, _old_branches(leaves, known)])
    paths = arrange(leaves, kept)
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
    objective, rows = Objective.of(leaves, 1), np.arange(len(new))
    paths, to_beat = np.full((len(new), known.shape[1]), -1), np.zeros(len(new))
    paths[:, 0] = 0
    for level in range(1, known.shape[1] - 1):
        ids, first, branch = np.unique(known[:, level], return_index=True, return_inverse=True)
        branches = old.pooled(branch)
        gains = Assigner(objective, branches).gains(new, np.full(len(new), -1), rows)
        gains[known[first, level - 1] != paths[:, [level - 1]]] = -np.inf
        best = gains.max(axis=1)
        is_clear = best > to_beat + constants.LEAST_GAIN * new.words.sum(axis=1)
        paths[is_clear, level], to_beat = ids[gains.argmax(axis=1)[is_clear]], best
    return paths


def _best_leaves(
    documents: Groups, leaves: Groups, leaf: np.ndarray, paths: np.ndarray, finer: float, run: Map
) -> np.ndarray:
    """Each document's leaf, once branches have a say and large leaves a handicap."""
    objective, lengths = Objective.of(leaves, finer), documents.words.sum(axis=1)
    branch = np.unique(paths[:, 1], return_inverse=True)[1]
    branches = leaves.pooled(branch)
    of_branch = partial(Assigner(objective, branches).gains, documents, branch[leaf])
    handicap = HANDICAP * np.log(leaves.sizes.clip(1))

    def more(rows: np.ndarray) -> np.ndarray:
        return constants.BRANCH_WEIGHT * of_branch(rows)[:, branch] - lengths[rows, None] * handicap

    return Assigner(objective, leaves).choose(documents, leaf, run, more).best
