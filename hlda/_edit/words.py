"""The words of the edited tree's topics, from the old tree's counts alone.

Documents whose path changed take their words out of the old topics. Those words are then spread
over the levels of the new path, while all others stay where they are.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, paths_to
from hlda._core.settings import Priors
from hlda._edit.depth import deepened
from hlda._edit.draft import NONE, Shape
from hlda._edit.pieces import Pieces, shared_out
from hlda._edit.pruning import canonical
from hlda._edit.rows import Rows
from hlda._utils.tables import cells_of, indicator

N_ROUNDS = 12
ROUNDING = 1e-9  # what may be left of a count once all its shares are taken


def refitted(old: Fitted, shape: Shape, rows: Rows) -> Fitted:
    """The arrays of the edited tree. The words of dropped leaves go with them."""
    old, n_topics = _without_dropped(old, shape), len(shape.parent)
    if not old.n_documents[0]:
        raise ValueError("The edits would leave only empty topics. Keep one that has documents.")
    pieces, priors = Pieces(old, shape, rows), deepened(old.priors, shape.depth)
    after = paths_to(pieces.new_leaf, shape.parent, shape.depth)
    sizes = np.bincount(after.ravel(), np.repeat(pieces.sizes, shape.depth), n_topics)
    n_documents, profiles = sizes.astype(np.int64), pieces.profiles()
    is_fixed = np.array([shape.nodes[top].is_shaped for top in shape.top.tolist()])
    if old.is_fixed is not None:
        is_fixed[shape.heir[old.is_fixed & (shape.heir != NONE)]] = True
        is_fixed[pieces.new_leaf[old.is_fixed[pieces.old_leaf]]] = True
    return replace(
        old,
        parent=shape.parent,
        counts=canonical(_level_words(old, shape, pieces, n_documents, priors)),
        n_documents=n_documents,
        priors=priors,
        profiles=None if profiles is None else canonical(profiles),
        is_fixed=is_fixed,
        vector_sums=pieces.vector_sums(),
    )


def _without_dropped(old: Fitted, shape: Shape) -> Fitted:
    leaves = np.setdiff1d(np.arange(len(old.parent)), old.parent)
    is_dropped = shape.topic_of_bundle[leaves] == NONE
    paths = paths_to(leaves, old.parent, old.priors.depth)
    n_documents = old.n_documents.copy()
    np.subtract.at(n_documents, paths[is_dropped], old.n_documents[leaves[is_dropped], None])
    return replace(
        old, counts=_less(old.counts, _taken(old, paths, is_dropped)[0]), n_documents=n_documents
    )


def _less(counts: sparse.csr_array, taken: sparse.csr_array) -> sparse.csr_array:
    left = sparse.csr_array(counts - taken)
    left.data[left.data < ROUNDING] = 0
    return left


def _level_words(
    old: Fitted, shape: Shape, pieces: Pieces, n_documents: np.ndarray, priors: Priors
) -> sparse.csr_array:
    """(new topics, terms) counts. Every term keeps its total."""
    n_levels, n_new = old.priors.depth, len(shape.parent)
    before = paths_to(pieces.old_leaf, old.parent, n_levels)
    after = paths_to(pieces.new_leaf, shape.parent, shape.depth)
    is_alone = n_documents[after] == n_documents[after[:, -1:]]  # the path has no fork from here
    is_merged = np.array([shape.nodes[top].is_merged for top in shape.top.tolist()])
    stays = (
        (shape.heir[before] == after[:, :n_levels]).all(axis=1)
        & is_alone[:, n_levels - 1]
        & ~is_merged[after[:, : n_levels - 1]].any(axis=1)
        & ~pieces.is_part
    )
    leaves, first = np.unique(pieces.old_leaf, return_index=True)
    taken, by_old_leaf = _taken(old, before[first], ~stays[first])
    left = _less(old.counts, taken)

    # An old leaf's words are spread evenly down the levels that were added, as its priors are.
    old_level = np.arange(shape.depth).clip(max=n_levels - 1)
    links = np.unique([after[stays].ravel(), before[stays][:, old_level].ravel()], axis=1)
    spread = np.where(np.isin(links[1], leaves), 1 / (shape.depth - n_levels + 1), 1)
    kept = sparse.csr_array((spread, tuple(links)), (n_new, len(old.parent))) @ left
    moving = np.flatnonzero(~stays)
    if not (words := pieces.words(by_old_leaf)[moving]).count_nonzero():
        return kept
    return kept + _spread(
        words, after[moving], is_alone[moving], pieces.sizes[moving], kept, priors
    )


def _taken(
    old: Fitted, paths: np.ndarray, is_moving: np.ndarray
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The words of the moving leaves' documents: by the old topic that held them, and by leaf.

    A topic's count of a term is owed to the leaves below it as they use the term, so far as no
    other level of their paths accounts for that.
    """
    n_old, leaves = len(old.parent), paths[:, -1]
    empty = sparse.csr_array(old.counts.shape)
    by_topic, by_leaf, profiles = empty, empty, (empty if old.profiles is None else old.profiles)
    if not is_moving.any():
        return empty, empty
    profiles = profiles[leaves]
    rows = np.repeat(np.arange(len(leaves)), np.diff(profiles.indptr))
    rates = [
        cells_of(old.counts, topics[rows], profiles.indices) / old.n_documents[topics][rows]
        for topics in paths.T
    ]
    per_rate = profiles.data / np.maximum(sum(rates), ROUNDING)
    for topics, rate in zip(paths.T, rates, strict=True):
        evidence = sparse.csr_array(
            (per_rate * rate, profiles.indices, profiles.indptr), profiles.shape, copy=True
        )
        evidence.eliminate_zeros()
        share = is_moving * old.n_documents[leaves] / old.n_documents[topics].clip(1)
        parts = shared_out(old.counts, topics, evidence, share)[is_moving]
        by_topic = by_topic + indicator(topics[is_moving], n_old) @ parts
        by_leaf = by_leaf + indicator(leaves[is_moving], n_old) @ parts
    return by_topic, by_leaf


def _spread(
    words: sparse.csr_array,
    paths: np.ndarray,
    is_alone: np.ndarray,
    sizes: np.ndarray,
    kept: sparse.csr_array,
    priors: Priors,
) -> sparse.csr_array:
    """Each piece's `words` at the levels of its path, beside the `kept` counts.

    This is the Gibbs step for levels with expected counts in place of draws (CVB0), and with one
    set of level shares for a whole piece.
    """
    words.eliminate_zeros()
    words.sort_indices()
    kept.sort_indices()
    n_topics, n_terms = kept.shape
    piece = np.repeat(np.arange(len(paths)), np.diff(words.indptr))
    amount, one_word = words.data, np.minimum(words.data, 1)
    kept_totals = kept.sum(axis=1)
    cell, where, background = [], [], []
    for topics in paths.T:
        keys, inverse = np.unique(
            topics[piece] * np.int64(n_terms) + words.indices, return_inverse=True
        )
        cell.append(inverse)
        where.append(np.divmod(keys, n_terms))
        background.append(cells_of(kept, *where[-1]))

    chance = np.tile(priors.shares[:, None], len(amount))
    for _ in range(N_ROUNDS):
        for level, topics in enumerate(paths.T):
            held = chance[level] * amount
            of_piece = np.bincount(piece, held, len(paths))
            totals = (
                kept_totals + np.bincount(topics, of_piece, n_topics) + n_terms * priors.eta[level]
            )
            in_cell = background[level] + np.bincount(cell[level], held)
            others = in_cell[cell[level]] - chance[level] * one_word
            weight = (of_piece + sizes * priors.alpha[level]) / totals[topics]
            chance[level] = (others.clip(0) + priors.eta[level]) * weight[piece]
        chance /= chance.sum(axis=0)

    # An only child and its parent have the same documents, so they get the same words.
    pooling = is_alone * priors.shares * (np.arange(priors.depth) > 0)
    pooling = (pooling / pooling.sum(axis=1, keepdims=True))[piece].T
    chance = np.where(pooling > 0, pooling * (chance * (pooling > 0)).sum(axis=0), chance)
    values = [np.bincount(cells, amount * part) for cells, part in zip(cell, chance, strict=True)]
    return sparse.csr_array((np.concatenate(values), tuple(np.hstack(where))), kept.shape)
