"""Make a tree smaller by merging topics, so that no document or word is lost."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of, subtree_matrix
from hlda._edit.rows import Rows
from hlda._model.record import Record
from hlda._utils.arguments import check_count
from hlda._utils.printing import warn
from hlda._utils.tables import indicator

Value = TypeVar("Value")
_BLOCK_CELLS = 1 << 22  # similarities held at once


def pruned(record: Record, min_documents: int | None, max_leaves: int | None) -> Record:
    """The smaller model, as a mapping over the fitted leaves. What remains keeps its label."""
    counted = replace(record.fitted, n_documents=record.n_documents)
    remains = survivors(counted, min_documents, max_leaves)
    fitted, new_ids = merged(record.fitted, remains)
    if lost := [repr(label) for topic, label in record.labels.items() if not remains[topic]]:
        warn(f"Pruning merged away {len(lost)} topic(s) that you had named: {', '.join(lost)}.")

    def kept(by_topic: dict[int, Value]) -> dict[int, Value]:
        return {int(new_ids[topic]): value for topic, value in by_topic.items() if remains[topic]}

    new = replace(
        record,
        fitted=fitted,
        labels=kept(record.labels),
        automatic_labels=kept(record.automatic_labels),
        descriptions=kept(record.descriptions),
        shown=frozenset(kept(dict.fromkeys(record.shown))),
        chain=None,
        new_ids=new_ids,
    )
    # A branch that is left one leaf is shown as that leaf, so its rows in Other join it.
    new_topic = new.bottoms[new_ids]
    new = replace(new, placer=record.placer.mapped(new_topic))
    return replace(new, answers=Rows(record, None, 1).answers(new, new_topic))


def merged(fitted: Fitted, kept: np.ndarray) -> tuple[Fitted, np.ndarray]:
    """The other topics join their most similar siblings. Also gives each old topic's new id."""
    level = levels_of(fitted.parent)
    new_id = (np.cumsum(kept) - 1)[_hosts(fitted, level, kept)].astype(np.int32)
    merge = indicator(new_id, kept.sum())
    parent = new_id[fitted.parent[kept]]
    parent[0] = -1
    smaller = replace(
        fitted,
        parent=parent,
        counts=canonical(merge @ fitted.counts),
        n_documents=(merge @ fitted.n_documents).astype(np.int64),
        profiles=None if fitted.profiles is None else canonical(merge @ fitted.profiles),
        is_fixed=None if fitted.is_fixed is None else fitted.is_fixed[kept],
        vector_sums=None if fitted.vector_sums is None else merge @ fitted.vector_sums,
    )
    return smaller, new_id


def survivors(fitted: Fitted, min_documents: int | None, max_leaves: int | None) -> np.ndarray:
    """Whether each topic stays.

    A topic that stays needs a child, so its largest one stays with it. Each other child opens
    one more leaf, and these openings are granted from the largest down, whatever their level:
    a large branch of many small leaves therefore outlives a small branch of one.
    """
    if min_documents is None and max_leaves is None:
        raise ValueError("Give min_documents, max_leaves or both.")
    if min_documents is not None:
        check_count("min_documents", min_documents, minimum=1)
    if max_leaves is not None:
        check_count("max_leaves", max_leaves, minimum=1)

    level = levels_of(fitted.parent)
    min_documents, max_leaves = min_documents or 0, max_leaves or len(level)
    by_size = np.argsort(-fitted.n_documents, kind="stable")  # parents come before children
    is_largest = np.zeros(len(level), dtype=bool)
    is_largest[by_size[np.unique(fitted.parent[by_size], return_index=True)[1]]] = True
    openings = by_size[~is_largest[by_size] & (fitted.n_documents[by_size] >= min_documents)]

    kept = level == 0
    kept[openings[: max_leaves - 1]] = True
    for depth in range(1, level.max() + 1):
        heirs = np.flatnonzero(is_largest & (level == depth))
        kept[heirs] = kept[fitted.parent[heirs]]
    return kept


def _hosts(fitted: Fitted, level: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """For each topic, itself if it stays, or else the most similar child of its parent's host."""
    roots = _root_frequencies(subtree_matrix(fitted.parent) @ fitted.counts)
    host = np.arange(len(level))
    by_size = np.argsort(-fitted.n_documents, kind="stable")  # so that ties go to the largest
    for depth in range(1, level.max() + 1):
        topics = by_size[level[by_size] == depth]
        topics = topics[np.argsort(host[fitted.parent[topics]], kind="stable")]
        for family in np.split(topics, np.flatnonzero(np.diff(host[fitted.parent[topics]])) + 1):
            leaving = family[~kept[family]]
            host[leaving] = _most_similar(roots, leaving, family[kept[family]])
    return host


def _root_frequencies(counts: sparse.csr_array) -> sparse.csr_array:
    """The square roots of each row's word frequencies.

    A product of two is their Bhattacharyya coefficient, which a few frequent words cannot dominate.
    """
    roots = canonical(counts)
    roots.data = np.sqrt(roots.data / np.repeat(roots.sum(axis=1), np.diff(roots.indptr)))
    return roots


def _most_similar(roots: sparse.csr_array, leaving: np.ndarray, staying: np.ndarray) -> np.ndarray:
    """For each row that leaves, the closest that stays; on a tie, the first."""
    host, step = np.empty_like(leaving), max(1, _BLOCK_CELLS // len(staying))
    for start in range(0, len(leaving), step):
        block = slice(start, start + step)
        host[block] = staying[(roots[leaving[block]] @ roots[staying].T).toarray().argmax(axis=1)]
    return host


def canonical(table: sparse.csr_array) -> sparse.csr_array:
    """A copy as the kernels read it: sorted, without zeros, and with the narrow indices."""
    table = sparse.csr_array(table, dtype=np.float64, copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    indices, indptr = table.indices.astype(np.int32), table.indptr.astype(np.int32)
    return sparse.csr_array((table.data, indices, indptr), shape=table.shape)
