"""The rows whose topics an edit can follow one by one, and the splitting of their topics."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from hlda._edit.draft import Draft, Node
from hlda._edit.edits import Edit
from hlda._input.corpus import BLANK, Documents
from hlda._model.centres import Centres
from hlda._model.placer import EMPTY, Split
from hlda._model.placing import Placement, statuses_of
from hlda._model.record import Answers, Record
from hlda._search import split_into

N_CHECKED = 200  # documents placed again, to see that they are those of the fit
LEAST_AGREEMENT = 0.3  # with their paths: 0 is chance, and 1 is all


class Rows:
    """The documents given, or else the model's own. Those whose answers it holds come last.

    Until the draft has its shape, `placer` gives bundles in place of topics.
    """

    def __init__(self, record: Record, documents: Documents | None, n_threads: int) -> None:
        self._record, self.documents, self.placer = record, documents, record.placer
        own = record.answers
        self.topic = np.empty(0, np.int32) if own.topic is None else own.topic  # in the old tree
        self._is_empty = np.empty(0, bool) if own.status is None else own.status == EMPTY
        self._hashes, self._n_earlier = own.hashes, 0
        if documents is not None:
            self._read(documents, n_threads)
        self.bundle = self.topic.copy()
        self.is_assigned = np.zeros(len(self.topic), bool)

    def assign(self, hashes: np.ndarray, bundle: int) -> None:
        codes = self.placer.codes.updated(hashes := np.unique(hashes), np.full(len(hashes), bundle))
        self.placer = replace(self.placer, codes=codes)
        if self._hashes is not None:
            rows = np.isin(self._hashes, hashes[hashes != BLANK])
            self.bundle[rows], self.is_assigned[rows] = bundle, True

    def split(self, draft: Draft, node: Node, n_parts: int, edit: Edit) -> None:
        """The parts are siblings, and the largest stays `node`. Subtopics stay whole if enough."""
        if node.is_leaf:
            self._split_leaf(draft, node, n_parts, edit)
            return
        if len(node.children) < n_parts:
            largest = max(node.children, key=lambda child: len(self._rows_below(child)))
            self.split(draft, largest, n_parts - len(node.children) + 1, edit)
        children = list(node.children)
        below = [self._rows_below(child) for child in children]
        sizes, part = np.array([len(rows) for rows in below]), np.arange(n_parts)
        if len(children) > n_parts:
            shared = np.zeros((len(children), n_parts))
            cut = _cut(self._only(np.concatenate(below)), n_parts, edit)
            np.add.at(shared, (np.repeat(np.arange(len(sizes)), sizes), cut), 1)
            part = shared.argmax(axis=1)
            founders, founded = linear_sum_assignment(shared / shared.sum(axis=0), maximize=True)
            part[founders] = founded  # so that no part is left without a child
        for smaller in np.argsort(-np.bincount(part, sizes), kind="stable")[1:]:
            sibling = draft.add_part(node)
            for child in np.flatnonzero(part == smaller).tolist():
                draft.move(children[child], sibling)

    def answers(self, new: Record, topic_of_bundle: np.ndarray) -> Answers:
        """Where the model's rows are now. `new` has the edited tree and its placer."""
        old, n_topics, own = (
            self._record.answers,
            len(new.fitted.parent),
            slice(self._n_earlier, None),
        )
        topic, is_empty = topic_of_bundle[self.bundle].clip(0), self._is_empty & ~self.is_assigned
        is_coded = self._hashes is not None and np.isin(self._hashes, new.placer.codes.hashes)
        answers = Answers.of(topic[own], statuses_of(new, topic, is_empty, is_coded)[own], n_topics)
        was = Answers.of(self.topic[own], EMPTY * self._is_empty[own], len(old.n_rows))
        unseen = self._unseen(old.n_rows - was.n_rows, topic_of_bundle.clip(0), n_topics)
        answers = answers.after(Answers(unseen, old.n_empty - was.n_empty))
        if old.topic is None:
            return answers.totals()
        return replace(answers, hashes=None if self._hashes is None else self._hashes[own])

    def _unseen(self, n_rows: np.ndarray, topic_of_bundle: np.ndarray, n_topics: int) -> np.ndarray:
        """The new counts of the rows that the model only counted. They part as those given do."""
        counts, n_rows = np.zeros(n_topics, np.int64), n_rows.copy()
        is_earlier = (np.arange(len(self.topic)) < self._n_earlier) & ~self._is_empty
        for row in np.flatnonzero(is_earlier & self.is_assigned).tolist():
            if n_rows[self.topic[row]]:
                n_rows[self.topic[row]] -= 1
                counts[topic_of_bundle[self.bundle[row]]] += 1
        is_parted = ~self.is_assigned & (self.bundle != self.topic)
        for old in np.unique(self.topic[is_parted]).tolist():
            like = ~self.is_assigned & (self.topic == old)
            like &= is_earlier if (like & is_earlier).any() else True
            sizes = np.bincount(topic_of_bundle[self.bundle[like]], minlength=n_topics)
            counts += apportioned(n_rows[old], sizes)
            n_rows[old] = 0
        np.add.at(counts, topic_of_bundle[: len(n_rows)], n_rows)
        return counts

    def _split_leaf(self, draft: Draft, node: Node, n_parts: int, edit: Edit) -> None:
        """The parts' centres then decide, for these rows as for all later ones."""
        rows = self._rows_below(node)
        members, centres = self._only(rows), self.placer.centres
        make = Centres.of if centres is None else centres.widened(members).of_others
        parts = make(members, _cut(members, n_parts, edit), n_parts)
        part = parts.likeness_to_all(members).argmax(axis=1)
        if not (sizes := np.bincount(part, minlength=n_parts)).all():
            raise _too_few(edit)
        split = Split(np.flatnonzero(np.isin(self.placer.topic, node.bundles)), parts)
        bundles = np.empty(n_parts, np.int32)
        for rank, k in enumerate(np.argsort(-sizes, kind="stable")):
            bundles[k] = draft.add_bundle(draft.add_part(node) if rank else node)
        self.bundle[rows] = bundles[part]
        topic, splits = np.append(self.placer.topic, bundles), (*self.placer.splits, split)
        self.placer = replace(self.placer, topic=topic, splits=splits)
        coded = self.placer.codes.find(members.hashes)[0]
        codes = self.placer.codes.moved(members.hashes[coded], bundles[part[coded]])
        self.placer = replace(self.placer, codes=codes)

    def _only(self, rows: np.ndarray) -> Documents:
        assert self.documents is not None
        return self.documents.only(rows)

    def _rows_below(self, node: Node) -> np.ndarray:
        assert self.documents is not None
        is_below = np.isin(self.bundle, node.bundles_below())
        return np.flatnonzero(is_below & self.documents.has_evidence)

    def _read(self, documents: Documents, n_threads: int) -> None:
        n_own = len(self.topic)
        n_earlier, is_whole_fit = len(documents) - n_own, n_own == len(self._record.answers)
        remedy = f"Give the {n_own:,} documents of the " + (
            "fit, in their order."
            if is_whole_fit
            else "last partial_fit, in their order. Earlier ones may come before them."
        )
        if n_earlier < 0 or (n_earlier and is_whole_fit):
            raise ValueError(f"{len(documents):,} documents were given to edit with. {remedy}")
        checked = np.arange(n_own)[:: 1 + n_own // N_CHECKED]
        checked = checked[documents.has_evidence[n_earlier + checked]]
        rows = np.append(np.arange(n_earlier), n_earlier + checked)
        placed = Placement(self._record, documents.only(rows), n_threads).answers
        assert placed.topic is not None and placed.status is not None
        if not _agree(placed.topic[n_earlier:], self.topic[checked]):
            raise ValueError(f"The documents given do not match the model's own. {remedy}")
        self.topic = np.append(placed.topic[:n_earlier], self.topic)
        self._is_empty = np.append(placed.status[:n_earlier] == EMPTY, self._is_empty)
        self._hashes, self._n_earlier = documents.hashes, n_earlier


def apportioned(total: int, weights: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to `weights`, that add up to `total`."""
    return np.diff(np.rint(total * weights.cumsum() / weights.sum()), prepend=0).astype(np.int64)


def _cut(documents: Documents, n_parts: int, edit: Edit) -> np.ndarray:
    if len(documents) >= n_parts:
        found = split_into(documents.counts, n_parts, documents.vectors)
        parts, part = np.unique(found, return_inverse=True)
        if len(parts) == n_parts:
            return part
    raise _too_few(edit)


def _too_few(edit: Edit) -> ValueError:
    return edit.error(
        f"the topic's documents are too few or too alike for {edit.into} parts. Ask for fewer."
    )


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether Cohen's kappa is high enough. It cannot be told from very few documents."""
    if len(first) < N_CHECKED // 10:
        return True
    chance = np.mean(first[:, None] == second)
    return bool(np.mean(first == second) - chance >= LEAST_AGREEMENT * (1 - chance))
