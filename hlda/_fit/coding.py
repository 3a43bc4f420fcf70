"""What a fit makes of the codes and seeds that a person gave it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._edit import edited
from hlda._input.corpus import Documents
from hlda._model.coder import Coder
from hlda._model.codes import Codes
from hlda._model.placing import Placement
from hlda._model.record import Record
from hlda._utils.tables import cells_of, indicator, presence

_TELLING = 1 / 3  # of the rows with a seed, that its name must have
_BELONGS = 1 / 2  # of a leaf's rows, that must have evidence for the name above it
_MANY_COPIES = 3


class Coding(NamedTuple):
    """What a person gave a fit, in the topics of its tree."""

    row: np.ndarray  # once for each of its codes, with the one that it is pinned to first
    topic: np.ndarray  # of that code; the root for "none applies"
    names: np.ndarray  # the named topics with no name below them
    seeds: sparse.csr_array  # (names, terms)


def is_vouched(documents: Documents, coding: Coding) -> np.ndarray:
    """Whether a row is no stranger whatever its words: it was coded, or many people wrote it."""
    _, text, n_copies = np.unique(documents.hashes, return_inverse=True, return_counts=True)
    return (n_copies[text] >= _MANY_COPIES) | np.isin(text, text[coding.row[coding.topic > 0]])


def with_codes(codes: Codes, documents: Documents, leaf: np.ndarray, coding: Coding) -> Codes:
    """Copies of one text can have only one answer: the codes that most of them were given."""
    rows, first = np.unique(coding.row, return_index=True)
    topic = coding.topic.copy()
    topic[first] = leaf[rows] * (topic[first] > 0)  # below its name, the search has chosen
    pairs = np.column_stack([documents.hashes[rows], topic[first].astype(np.uint64)])
    _, kind, n_given = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    rows = rows[kind[np.lexsort((kind, -n_given))]]
    # A column such as a ticket's queue is filled whatever the text, and says nothing of "N/A".
    _, text, n_kinds = np.unique(documents.hashes[rows], return_inverse=True, return_counts=True)
    rows = rows[~documents.is_empty[rows] | (n_kinds[text] == 1)]
    is_chosen = np.isin(coding.row, rows[np.unique(documents.hashes[rows], return_index=True)[1]])
    return codes.updated(documents.hashes[coding.row[is_chosen]], topic[is_chosen])


def coders_of(
    trained: Fitted, documents: Documents, distinct: np.ndarray, coding: Coding
) -> tuple[Coder, ...]:
    """One that goes by words and, for a fit with embeddings, one that has those too."""
    assert trained.paths is not None
    if not len(coding.names):
        return ()
    shape = len(documents), len(trained.parent)
    codes = sparse.csr_array((np.ones(len(coding.row)), (coding.row, coding.topic)), shape)
    # A row that was coded only to a branch cannot say which of the names below it apply.
    is_coded = (codes[:, [0, *coding.names]].sum(axis=1) > 0) & ~documents.is_empty
    coded = np.flatnonzero(is_coded)
    coded = coded[np.unique(documents.hashes[coded], return_index=True)[1]]
    rows = np.union1d(
        coded, distinct[~np.isin(documents.hashes[distinct], documents.hashes[coded])]
    )
    members, codes = documents.only(rows), codes[rows][:, coding.names]
    seeds = _telling(coding.seeds, members.counts, trained.paths[rows], coding.names)
    told = np.flatnonzero(codes.sum(axis=0) + seeds.sum(axis=1))
    leaves = np.setdiff1d(np.arange(len(trained.parent)), trained.parent)
    given = coding.names[told], leaves, codes[:, told], is_coded[rows], seeds[told]
    kinds = members.with_and_without_vectors()
    return tuple(Coder.of(kind, *given) for kind in kinds) if len(told) else ()


def _telling(
    seeds: sparse.csr_array, counts: sparse.csr_array, paths: np.ndarray, names: np.ndarray
) -> sparse.csr_array:
    """Each name's best seed, and those many of whose rows it has. Others mean too many things."""
    name_of = np.full(max(paths.max(initial=0), names.max()) + 1, -1)
    name_of[names] = np.arange(len(names))
    n_holding = indicator(name_of[paths].max(axis=1), len(names)) @ presence(counts)
    name, term = seeds.nonzero()
    share = cells_of(n_holding, name, term)
    share = share / presence(counts).sum(axis=0)[term].clip(1)
    best = np.zeros(len(names))
    np.maximum.at(best, name, share)
    tells = share >= np.minimum(best, _TELLING)[name]
    return sparse.csr_array((np.ones(tells.sum()), (name[tells], term[tells])), seeds.shape)


def with_found_topics(
    record: Record, paths: np.ndarray, documents: Documents, n_threads: int
) -> tuple[Fitted, dict[int, str]] | None:
    """The trained tree and its names, once the leaves that a name has without evidence are moved.

    Each name's become a found branch. None if there are none.
    """
    placer, tree, rows = record.placer, record.tree, documents.distinct()
    if not placer.coders or max(placer.limits) == -1:
        return None
    leaf = Placement(record, documents.only(rows), n_threads).as_fitted.leaf
    is_kept = np.asarray(record.answers.topic)[rows] == leaf
    share = np.bincount(leaf, is_kept, len(tree)) / np.bincount(leaf, minlength=len(tree)).clip(1)
    edits: list[dict[str, Any]] = []
    for name in placer.coders[0].topic.tolist():
        leaves = np.intersect1d(tree.subtree(name), tree.leaves)
        leaves = leaves[(share[leaves] < min(_BELONGS, share[leaves].max()))]
        if len(leaves := np.setdiff1d(leaves, placer.codes.topic)):
            group = len(tree) + len(edits) // 2
            edits += [{"op": "group", "topics": leaves}, {"op": "move", "topic": group, "under": 0}]
    if not edits:
        return None
    moved = edited(record, edits, None)
    leaves = np.asarray(moved.new_ids)[paths[:, -1]]
    return replace(moved.fitted, paths=moved.paths_to(leaves)), moved.labels
