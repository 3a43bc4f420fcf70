"""Holds the growth of a tree to its names: a batch's pins, empty named topics, `new_branches`."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of, paths_to, subtree_matrix
from hlda._core.guidance import Guidance
from hlda._core.settings import Settings
from hlda._search.extending import extend
from hlda._search.score import Groups, Score
from hlda._search.steering import constants
from hlda._search.steering.vacancies import occupied, with_all_names, with_topics
from hlda._utils.tables import damped, indicator, presence, rows_by_group
from hlda._utils.threads import Map


def with_new_names(old: Fitted, guidance: Guidance, topic: np.ndarray) -> tuple[Fitted, np.ndarray]:
    """The tree with an empty topic for each entry whose `topic` is -1, and every entry's topic."""
    parent, found = with_all_names(old.parent, old.priors.depth, guidance, topic)
    return with_topics(old, parent, found[topic < 0]), found


def extend_by_names(
    guidance: Guidance,
    topic: np.ndarray,
    old: Fitted,
    counts: sparse.csr_array,
    vectors: np.ndarray | None,
    settings: Settings,
) -> tuple[np.ndarray, np.ndarray]:
    """As `extend`, for a tree in which each entry of `guidance` is a `topic`."""
    n_old, depth = len(old.parent), old.priors.depth
    parent, leaf = _freely(old, counts, vectors, settings)
    pin, is_closed = topic[guidance.pins], np.zeros(len(parent), bool)
    is_closed[parent[topic[1:]]] = not guidance.new_branches
    below, is_new = subtree_matrix(parent), np.arange(len(parent)) >= n_old
    is_barred = (below.T @ (is_new & is_closed[parent]) > 0)[leaf]

    # A new leaf belongs under the name that its pins give, or an empty one whose seeds it holds.
    claim = topic[_claims(guidance, old.n_documents[topic] == 0, counts, leaf)] * is_new[leaf]
    wanted = np.where(below[pin, claim] > 0, claim, pin)
    is_loose = is_barred | (below[wanted, leaf] == 0)
    chosen = leaf.copy()
    if is_loose.any():
        words, sums = damped(counts[is_loose]), None if vectors is None else vectors[is_loose]
        documents = Groups.of(words, np.ones(words.shape[0]), sums, old.vector_weight)
        with Map(settings.n_threads) as run:
            chosen[is_loose] = _old_leaves(old, documents, wanted[is_loose], run)

    # Where it can, such a leaf stays whole, beside the old leaf that most of its documents chose.
    for found, rows in enumerate(rows_by_group(leaf)):
        if is_new[found] and 2 * is_loose[rows].sum() > len(rows):
            nearest = np.bincount(chosen[rows[is_loose[rows]]]).argmax()
            if old.n_documents[nearest] and nearest not in topic and not is_closed[parent[nearest]]:
                parent[found] = parent[nearest]
                may_stay = below[pin[rows], np.full(len(rows), parent[found])] > 0
                chosen[rows[may_stay]] = found
    return _without_unused(parent, paths_to(chosen, parent, depth), n_old)


def _freely(
    old: Fitted, counts: sparse.csr_array, vectors: np.ndarray | None, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Every topic's parent and each document's leaf, by a search that sees no empty topic."""
    live, ids = occupied(old)
    parent, paths = extend(live, counts, vectors, settings)
    ids = np.append(ids, len(old.parent) + np.arange(len(parent) - len(ids)))
    return np.append(old.parent, ids[parent[len(live.parent) :]]), ids[paths[:, -1]]


def _claims(
    guidance: Guidance, is_empty: np.ndarray, counts: sparse.csr_array, leaf: np.ndarray
) -> np.ndarray:
    """For each document, the entry that claims its leaf, or 0."""
    members = indicator(leaf, leaf.max() + 1, float)
    seeds = sparse.diags_array(is_empty.astype(float)) @ guidance.seeds
    seeded = members @ sparse.csr_array(presence(counts) @ seeds.T).minimum(1)
    shares = sparse.csr_array(sparse.diags_array(1 / members.sum(axis=1).clip(1)) @ seeded)
    shares.data *= shares.data >= constants.SEEDED
    pins = indicator(np.where(guidance.pins > 0, guidance.pins, -1), len(is_empty), float)
    votes = sparse.csr_array(members @ pins.T + shares)
    return (votes.argmax(axis=1).ravel() * (votes.sum(axis=1) > 0))[leaf]


def _old_leaves(old: Fitted, documents: Groups, under: np.ndarray, run: Map) -> np.ndarray:
    """Each document's best leaf below its topic in `under`: an empty one only if all are."""
    ids = np.flatnonzero(levels_of(old.parent) == old.priors.depth - 1)
    leaves = Groups.of_leaves(old, ids, documents.vectors.size > 0)
    below, emptiness = subtree_matrix(old.parent)[:, ids], -1e9 * (leaves.sizes == 0)

    def barred(rows: np.ndarray) -> np.ndarray:
        return np.where(below[under[rows]].toarray() > 0, emptiness, -np.inf)

    return ids[Score(leaves).choose(documents, None, barred, run).best]


def _without_unused(
    parent: np.ndarray, paths: np.ndarray, n_old: int
) -> tuple[np.ndarray, np.ndarray]:
    kept = np.union1d(np.arange(n_old), paths)
    above = np.append(-1, np.searchsorted(kept, parent[kept[1:]]))
    return above.astype(np.int32), np.searchsorted(kept, paths).astype(np.int32)
