"""Finds the leaves that a batch adds to a published tree, and where they hang."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import sparse

from hlda._grouping import group
from hlda._layout import levels_of, paths_to
from hlda._leaves import Leaves, Splitter, centred, leaf_charge, merge, pair_evidence
from hlda._settings import Fitted
from hlda._threads import Map

N_HOSTS = 2  # the closest old leaves that a piece is weighed against
A, B, S = 1.0, 0.5, 1.0


def propose_leaves(
    old: Fitted, counts: sparse.csr_array, start: np.ndarray, seed: int, run: Map
) -> tuple[np.ndarray, Leaves]:
    """Each document's new leaf, or -1 for an old one; and the old leaves, then the new.

    Documents with the same `start` are split together.
    """
    known = _old_leaves(old)[1]
    n_old, new = len(known.sizes), np.full(counts.shape[0], -1)
    if old.priors.depth == 1:
        return new, known
    whole = leaf_charge(int(known.profiles.sum()) + counts.nnz)
    own = leaf_charge(counts.nnz)
    charge = whole**B * own ** (1 - B) * A
    start = np.unique(start, return_inverse=True)[1]
    piece = Splitter(counts, seed).split(start, own * S, run)
    pieces = Leaves.of(counts, piece, piece.max() + 1, run)

    both = _stacked(known, pieces)
    closeness = centred(both.similarity(run), both.sizes)[n_old:, :n_old]
    hosts = np.argsort(-closeness, axis=1, kind="stable")[:, :N_HOSTS]
    pairs = [(host, n_old + row) for row in range(len(hosts)) for host in hosts[row]]
    found = np.reshape(run(partial(pair_evidence, both), pairs), hosts.shape)
    apart = np.flatnonzero(found.min(axis=1) > charge)
    if not len(apart):
        return new, known
    pieces = Leaves(pieces.profiles[apart], pieces.sizes[apart])
    number = np.full(len(hosts), -1)
    number[apart] = merge(pieces, charge, run)
    return number[piece], _stacked(known, pieces.pooled(number[apart]))


def graft(
    old: Fitted, leaves: Leaves, branching: tuple[int, ...] | None, run: Map
) -> tuple[np.ndarray, np.ndarray]:
    """The parents of the old topics and of those after them, and each new leaf's topic."""
    ids, depth = _old_leaves(old)[0], old.priors.depth
    n_old, parent = len(ids), old.parent.tolist()
    if len(leaves.sizes) == n_old:
        return old.parent, np.empty(0, np.int32)
    paths = np.zeros((len(leaves.sizes), depth), np.int32)
    paths[:n_old] = paths_to(ids, old.parent, depth)
    similarity = leaves.similarity(run)
    for level in range(1, depth):
        for node in np.unique(paths[n_old:, level - 1]).tolist():
            members = np.flatnonzero(paths[:, level - 1] == node)
            among, sizes = similarity[np.ix_(members, members)], leaves.sizes[members]
            kin = np.arange(len(members)) if level == depth - 1 else group(among, sizes)
            child = np.where(members < n_old, paths[members, level], -1)
            closeness = centred(among, sizes)
            for label in np.argsort(-np.bincount(kin, sizes), kind="stable"):
                waiting, hosts = (kin == label) & (child < 0), (kin == label) & (child >= 0)
                if not waiting.any():
                    continue
                if not hosts.any():
                    child[waiting] = len(parent)
                    parent.append(node)
                    continue
                for row in np.flatnonzero(waiting):
                    child[row] = _closest(child[hosts], closeness[row, hosts], sizes[hosts])
            paths[members, level] = child
    return np.array(parent, np.int32), paths[n_old:, -1]


def _closest(child: np.ndarray, closeness: np.ndarray, sizes: np.ndarray) -> int:
    """The child whose leaves are closest on average."""
    children, member = np.unique(child, return_inverse=True)
    mean = np.bincount(member, closeness * sizes) / np.bincount(member, sizes)
    return int(children[mean.argmax()])


def _old_leaves(old: Fitted) -> tuple[np.ndarray, Leaves]:
    assert old.profiles is not None
    ids = np.flatnonzero(levels_of(old.parent) == old.priors.depth - 1)
    return ids, Leaves(old.profiles[ids], old.n_documents[ids])


def _stacked(first: Leaves, second: Leaves) -> Leaves:
    profiles = sparse.vstack([first.profiles, second.profiles], format="csr")
    return Leaves(profiles, np.concatenate([first.sizes, second.sizes]))
