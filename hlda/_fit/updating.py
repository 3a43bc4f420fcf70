"""Adds rows to a finished model. Nothing is fitted again: a new subject becomes a further leaf."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hlda._core.columns import Ids
from hlda._core.fitted import Fitted
from hlda._core.settings import Settings
from hlda._input.corpus import Documents
from hlda._model.labelling import labelled
from hlda._model.placer import DROPPED, OTHER, Split
from hlda._model.placing import Placement
from hlda._model.record import Answers, Record
from hlda._training.trainer import start
from hlda._utils.tables import indicator, leaf_profiles, presence, unit_rows

# A leaf of the new rows is a new subject if this many of them, and this share, are strangers.
FEWEST_STRANGERS, _SHARE_OF_STRANGERS = 10, 1 / 4
_ONE_SUBJECT = 0.15  # the cosine between the words of two such leaves that joins them
# Two people hardly write the same text of this many words, so files that share some overlap.
_LONG_TEXT, _OVERLAP = 8, 0.05


def updated(record: Record, batch: Documents, n_threads: int) -> Record:
    """`batch` is in the model's terms, and then in its own new ones."""
    old = record.answers
    assert old.topic is not None and old.status is not None and old.hashes is not None
    rows = np.flatnonzero(~_were_counted(batch, old.hashes))
    if not len(rows):
        return replace(record, new_ids=None)
    ids, batch = _joined_ids(record.ids, batch.ids, rows), batch.only(rows)
    new = replace(with_subjects(record, batch, n_threads), ids=ids, chain=None, new_ids=None)
    placed = Placement(new, batch, n_threads)
    added = placed.answers.after(old)
    answers = Answers(
        added.n_rows,
        added.n_empty,
        np.append(old.topic, placed.topic),
        np.append(old.status, np.asarray(added.status)),
        np.append(old.hashes, batch.hashes),
    )
    return replace(new, answers=answers)


def with_subjects(
    record: Record, batch: Documents, n_threads: int, n_passed_over: float = 0
) -> Record:
    """With the batch's terms, and a labelled leaf for each new subject. No row is counted.

    The batch may be the Other of more rows, of which `n_passed_over` found a topic.
    """
    fitted = record.fitted.widened(len(record.tree), batch.counts.shape[1])
    new = replace(record, fitted=fitted, columns=batch.columns)
    subject = _new_subjects(Placement(new, batch, n_threads), n_passed_over)
    if (subject < 0).all():
        return new
    new = _with_leaves(new, batch, subject)
    found = labelled(new, batch.texts, Placement(new, batch, n_threads).leaf).automatic_labels
    return replace(new, automatic_labels=found | record.frozen_labels())


def _were_counted(batch: Documents, counted: np.ndarray) -> np.ndarray:
    """In a file that overlaps the earlier ones, each earlier row accounts for one of its text.

    In any other, a text that was seen before is another person's same answer.
    """
    left, is_repeat = Counter(counted.tolist()), np.zeros(len(batch), bool)
    for row, key in enumerate(batch.hashes.tolist()):
        is_repeat[row] = left[key] > 0
        left[key] -= 1
    is_long = batch.counts.sum(axis=1) + batch.n_unknown >= _LONG_TEXT
    is_nested = is_repeat.sum() == min(len(batch), len(counted))
    return is_repeat & (is_nested or is_repeat[is_long].sum() > _OVERLAP * is_long.sum())


def _joined_ids(old: Ids | None, new: Ids | None, rows: np.ndarray) -> Ids | None:
    return old and new and Ids([*old.values, *new.values[rows]], old.name)


def _new_subjects(placed: Placement, n_passed_over: float) -> np.ndarray:
    """Each row's new subject, from 0 and the largest first, or -1."""
    placer, batch = placed.record.placer, placed.documents
    assert placer.centres is not None
    is_free = ~placer.is_dropped(batch, placed.as_fitted) & ~np.isin(
        batch.hashes, placer.codes.hashes
    )
    rows = np.intersect1d(np.flatnonzero(is_free & batch.has_evidence), batch.distinct())
    subject, members = np.full(len(batch), -1), batch.only(rows)
    if len(rows) < FEWEST_STRANGERS or placed.record.tree.depth == 1:
        return subject
    is_stranger = placed.has_status(OTHER)
    if max(placer.limits) == -1:  # it sets no row aside, so those stand out that suit it least
        likeness = placer.centres.likeness(batch, placed.as_fitted.leaf[:, None])[:, 0]
        is_stranger |= likeness < np.median(likeness) / 2
    settings = Settings(depth=2, n_threads=placed.n_threads)
    leaf = np.asarray(start(members.counts, settings, 0, members.vectors).result()[0].paths)[:, 1]
    n_strangers, sizes = np.bincount(leaf, is_stranger[rows]), np.bincount(leaf)
    # The words are weighed as in the old rows, or a batch on one subject would hide what it shares.
    old = placer.centres.widened(members)
    words = unit_rows(old.of_others(members, leaf, len(sizes)).words)
    n_holding = indicator(leaf, len(sizes)) @ presence(members.counts)
    expected = old.document_frequency * (n_passed_over / max(old.n_documents, 1))
    is_subject = _own_their_words(words, n_holding, expected)
    leaves = np.flatnonzero((n_strangers >= _SHARE_OF_STRANGERS * sizes) & is_subject)
    group = connected_components(words[leaves] @ words[leaves].T >= _ONE_SUBJECT, directed=False)[1]
    n_held = np.bincount(group, n_strangers[leaves])
    for number, found in enumerate(np.argsort(-n_held, kind="stable")):
        if n_held[found] >= FEWEST_STRANGERS:
            subject[rows[np.isin(leaf, leaves[group == found])]] = number
    return subject


def _own_their_words(
    words: sparse.csr_array, n_holding: sparse.csr_array, expected: np.ndarray
) -> np.ndarray:
    """Whether most of each unit centre is in terms that its rows share, and use as others do not.

    Among rows in Other, the weakest of an old topic find each other, and so do those that share a
    common word. Neither is a subject, and both make under half the `expected` uses of their words.
    """
    is_own = n_holding.copy()
    is_own.data = (is_own.data > 1) & (2 * is_own.data >= expected[is_own.indices])
    return 2 * (words * words * is_own).sum(axis=1) > 1


def _with_leaves(record: Record, batch: Documents, subject: np.ndarray) -> Record:
    """Each subject gets a path of its own from the root, and may take any row that is not old."""
    placer, n_subjects = record.placer, subject.max() + 1
    assert placer.centres is not None
    fitted, leaves = _with_paths(record.fitted, batch, subject)
    parts = placer.centres.counting(batch.only(batch.distinct())).of_others(
        batch, subject, n_subjects
    )
    old = placer.settled.hashes if record.answers.hashes is None else record.answers.hashes
    unseen = np.setdiff1d(old, placer.settled.hashes)
    placer = replace(
        placer,
        topic=np.append(placer.topic, leaves).astype(np.int32),
        splits=(*placer.splits, Split(np.flatnonzero(placer.topic != DROPPED), parts, is_new=True)),
        settled=placer.settled.updated(unseen, np.full(len(unseen), len(placer.splits))),
    )
    n_rows = np.pad(record.answers.n_rows, (0, len(fitted.parent) - len(record.tree)))
    answers = replace(record.answers, n_rows=n_rows)
    return replace(record, fitted=fitted, placer=placer, answers=answers)


def _with_paths(old: Fitted, batch: Documents, subject: np.ndarray) -> tuple[Fitted, np.ndarray]:
    """The published tree with the subjects' rows on new paths, and the leaves of those."""
    n_old, n_levels = len(old.parent), old.priors.depth - 1
    paths = n_old + np.arange((subject.max() + 1) * n_levels).reshape(-1, n_levels)
    above = np.column_stack([np.zeros(len(paths), int), paths[:, :-1]])
    parent = np.append(old.parent, above).astype(np.int32)
    fitted = old.widened(len(parent), batch.counts.shape[1])
    on_level = [np.where(subject >= 0, topics[subject], -1) for topics in paths.T]
    through = reduce(add, (indicator(topic, len(parent), float) for topic in on_level))
    n_documents = fitted.n_documents + through.sum(axis=1).astype(np.int64)
    n_documents[0] += np.count_nonzero(subject >= 0)
    sums = fitted.vector_sums
    if sums is not None and batch.vectors is not None:
        sums = sums + indicator(on_level[-1], len(parent), float) @ batch.vectors
    return replace(
        fitted,
        parent=parent,
        counts=sparse.csr_array(fitted.counts + through @ batch.counts / n_levels).sorted_indices(),
        n_documents=n_documents,
        profiles=fitted.profiles + leaf_profiles(batch.counts, on_level[-1], len(parent)),
        vector_sums=sums,
    ), paths[:, -1]
