"""The one rule that decides where a row belongs.

    counts and vector -> the fitted leaf, under the name that has the most evidence, or Other
    -> a part, if it was split, or a later subject -> the edits' mapping -> a person's code

A row's answer is the deepest published topic that holds it: a leaf, or for Other a branch or the
root. An edit changes only the mapping, so it can move no row that it does not name.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, paths_to, subtree_matrix
from hlda._inference import Inference, Predictor
from hlda._input.corpus import Documents
from hlda._model.centres import Centres
from hlda._model.coder import LEAST, Coder
from hlda._model.codes import Codes

STATUSES = np.array(["placed", "coded", "other", "empty"], dtype=object)
PLACED, CODED, OTHER, EMPTY = range(4)
DROPPED = -1
# A row this like its topics is no stranger, however uniform the training rows were.
_ALIKE = 1 / 8, 1 / 2  # by words, and with its vector
_STANDARD_ERRORS = 3
_ROWS_AT_ONCE = 50_000


class Split(NamedTuple):
    """The rows of some groups go on to the part that they are most like."""

    groups: np.ndarray
    parts: Centres  # they are further groups, numbered on from those before
    is_new: bool = False  # the parts are new subjects, and take only the rows that suit them better


@dataclass(frozen=True)
class Placer:
    """A group is a fitted topic, or after those a part of a split."""

    fitted: Fitted  # as it was fitted, whatever was edited or counted in since
    topic: np.ndarray  # (groups,) int32: the published topic of each, or DROPPED
    centres: Centres | None = None  # of the fitted topics' own rows; older formats have none
    # The least likeness to its path that keeps a row from Other: by words, and with its vector.
    limits: tuple[float, float] = (-1.0, -1.0)
    splits: tuple[Split, ...] = ()
    dropped: Centres | None = None  # leaves that were dropped before the tree grew
    codes: Codes = field(default_factory=Codes)
    coders: tuple[Coder, ...] = ()  # of the named topics: by words, and then with vectors
    # The rows that were there before a new subject, each with the first split that cannot take it.
    settled: Codes = field(default_factory=Codes)

    @classmethod
    def of(cls, fitted: Fitted) -> Placer:
        """It places every row that has any evidence, in the tree as it is."""
        return cls(fitted, np.arange(len(fitted.parent), dtype=np.int32))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.fitted)

    @property
    def has_drops(self) -> bool:
        return self.dropped is not None or DROPPED in self.topic

    def coder_for(self, has_vectors: bool) -> Coder | None:
        return self.coders[-1 if has_vectors else 0] if self.coders else None

    def document_frequency(self, n_terms: int) -> np.ndarray | None:
        """The distinct rows that hold each term, among those that the centres were made from."""
        if self.centres is None:
            return None
        most = np.zeros(n_terms, np.int64)
        for centres in self.centres, *(split.parts for split in self.splits):
            known = most[: len(centres.document_frequency)]
            np.maximum(known, centres.document_frequency, out=known)
        return most

    def infer(self, documents: Documents, n_threads: int) -> Inference:
        counts = documents.in_first(self.fitted.counts.shape[1]).counts
        return self.predictor.infer(counts, n_threads, documents.vectors)

    def with_limits(
        self, documents: Documents, leaf: np.ndarray, is_vouched: np.ndarray, share: float
    ) -> Placer:
        """Limits that set aside at most `share` of rows like those that made the centres.

        Those have a `leaf`, and the others -1. The share is lowered by a margin for chance, since
        they are only a sample. Rows that fall short leave the centres, or they would vouch for
        themselves.
        """
        n_members = np.count_nonzero(leaf >= 0)
        if not share or not n_members or self.fitted.priors.depth == 1:
            return self
        assert self.centres is not None
        share = max(share - _STANDARD_ERRORS * np.sqrt(share * (1 - share) / n_members), share / 3)
        limits = []
        for kind, most in zip(documents.with_and_without_vectors(), _ALIKE, strict=False):
            likeness = self._likeness(kind, leaf, leave_out=True)[:, -1]
            limits.append(min(float(np.quantile(likeness[leaf >= 0], share, method="lower")), most))
        stays = is_vouched | (likeness >= limits[-1])
        centres = self.centres.of_others(documents, np.where(stays, leaf, -1), len(self.centres))
        return replace(self, centres=centres, limits=(limits[0], limits[-1]))

    def place(self, documents: Documents, inference: Inference) -> tuple[np.ndarray, np.ndarray]:
        """Each row's published topic, and whether a person gave it."""
        leaf, group = self._group(documents, inference.leaf)
        group = self._parted(documents, leaf, group)
        topic, is_coded = self.topic[group].clip(0), np.zeros(len(documents), bool)
        if len(self.codes.hashes):
            rows, topics = self.codes.find(documents.hashes)
            topic[rows], is_coded[rows] = topics, True
        return topic, is_coded

    def named(self, documents: Documents, inference: Inference) -> tuple[np.ndarray, np.ndarray]:
        """The rows and published topics of all the names that apply."""
        if (coder := self.coder_for(documents.vectors is not None)) is None:
            return np.empty(0, int), np.empty(0, int)
        applies = coder.judge(documents, self._name_of[inference.leaf]).applies
        applies = applies.multiply(self._group(documents, inference.leaf)[1][:, None] > 0).tocoo()
        applies.eliminate_zeros()
        # An edit may have moved any leaf of a name, so the tag goes by the likeliest of them.
        leaf = self._leaves_under(documents, applies.row, applies.col, inference.leaf)
        topic = self.topic[self._parted(documents, inference.leaf, leaf, applies.row)]
        return applies.row[topic != DROPPED], topic[topic != DROPPED]

    def is_named(self, n_topics: int) -> np.ndarray:
        """Whether each published topic holds the rows of a name that goes by evidence."""
        return np.isin(np.arange(n_topics), self.topic[: len(self._name_of)][self._name_of >= 0])

    def leaf_proba(
        self, documents: Documents, inference: Inference, n_topics: int
    ) -> sparse.csr_array:
        """(documents, published topics) chances of the leaves, without the dropped ones."""
        chances = inference.path_proba[:, self.predictor.leaves].tocoo()
        row = chances.row
        group = self._parted(documents, inference.leaf, self.predictor.leaves[chances.col], row)
        stays = self.topic[group] != DROPPED
        where = row[stays], self.topic[group[stays]]
        return sparse.csr_array((chances.data[stays], where), (len(documents), n_topics))

    def is_dropped(self, documents: Documents, inference: Inference) -> np.ndarray:
        """Whether each row belongs to a leaf that was dropped."""
        leaf = self._by_evidence(documents, inference.leaf)[0]
        is_dropped = self.topic[self._parted(documents, leaf, leaf)] == DROPPED
        return is_dropped | self._is_like_dropped(documents, leaf)

    def mapped(self, new_ids: np.ndarray) -> Placer:
        """After each published topic's own rows have gone to another, or been DROPPED."""
        codes = replace(self.codes, topic=new_ids[self.codes.topic].clip(0).astype(np.int32))
        topic = np.append(new_ids, DROPPED)[self.topic].astype(np.int32)
        return replace(self, topic=topic, codes=codes)

    def __getstate__(self) -> dict[str, object]:
        """Without the cached tables."""
        return {name: vars(self)[name] for name in self.__dataclass_fields__}

    def _by_evidence(
        self, documents: Documents, leaf: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A row goes to the name that has the best case. From a found topic, that must be strong.

        Also gives whether each row has enough evidence for where it is, and whether that is clear.
        """
        leaf, name = leaf.copy(), self._name_of[leaf]
        is_enough, is_clear = np.ones(len(leaf), bool), np.zeros(len(leaf), bool)
        if (coder := self.coder_for(documents.vectors is not None)) is not None:
            verdict = coder.judge(documents, np.where(documents.has_evidence, name, -1))
            is_judged = (name >= 0) | ~documents.has_evidence | verdict.is_strong
            rows = np.flatnonzero(is_judged)
            leaf[rows] = self._leaves_under(documents, rows, verdict.best[rows], leaf)
            is_enough[rows], is_clear[rows] = (
                verdict.evidence[rows] >= LEAST,
                verdict.is_clear[rows],
            )
        return leaf, is_enough, is_clear

    def _leaves_under(
        self, documents: Documents, rows: np.ndarray, name: np.ndarray, likeliest: np.ndarray
    ) -> np.ndarray:
        """Each row's `likeliest` leaf if that has the `name`, or else its nearest that has."""
        assert self.centres is not None
        leaf = likeliest[rows]
        is_elsewhere = self._name_of[leaf] != name
        for wanted in np.unique(name[is_elsewhere]).tolist():
            at = np.flatnonzero(is_elsewhere & (name == wanted))
            if not len(leaves := np.flatnonzero(self._name_of == wanted)):
                continue
            likeness = self.centres.likeness(
                documents.only(rows[at]), np.tile(leaves, (len(at), 1))
            )
            leaf[at] = leaves[likeness.argmax(axis=1)]
        return leaf

    def _group(self, documents: Documents, likeliest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's leaf, and the deepest fitted topic that describes it: that or a fork above."""
        documents = documents.in_first(self.fitted.counts.shape[1])
        leaf, is_enough, is_clear = self._by_evidence(documents, likeliest)
        parent, depth = self.fitted.parent, self.fitted.priors.depth
        group, limit = leaf.copy(), self.limits[documents.vectors is not None]
        if limit > -1:
            paths = paths_to(leaf, parent, depth)
            holds = (self._likeness(documents, leaf) >= limit) & is_enough[:, None]
            holds[:, :-1] &= (np.bincount(parent[1:]) > 1)[paths[:, 1:-1]]
            group = paths[np.arange(len(leaf)), (holds * np.arange(1, depth)).max(axis=1)]
        group = np.where(is_clear, leaf, group * documents.has_evidence)
        return leaf, group * ~self._is_like_dropped(documents, leaf)

    def _parted(
        self,
        documents: Documents,
        leaf: np.ndarray,
        group: np.ndarray,
        row: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each `group` after the splits, for the document in its place, or else in `row`."""
        group, first = group.copy(), len(self.fitted.parent)
        if any(split.is_new for split in self.splits):
            assert self.centres is not None
            to_beat = self.centres.likeness(documents, leaf[:, None])[:, 0]
            to_beat = to_beat.clip(max(self.limits[documents.vectors is not None], 0))
            is_settled, since = self.settled.find(documents.hashes)
        for number, split in enumerate(self.splits):
            if len(at := np.flatnonzero(np.isin(group, split.groups))):
                rows, which = np.unique(at if row is None else row[at], return_inverse=True)
                likeness = split.parts.likeness_to_all(documents.only(rows))
                goes = np.ones(len(rows), bool)
                if split.is_new:
                    to_beat[is_settled[since <= number]] = np.inf
                    goes = likeness.max(axis=1) > to_beat[rows]
                    to_beat[rows] = np.maximum(to_beat[rows], likeness.max(axis=1))
                group[at] = np.where(goes[which], first + likeness.argmax(axis=1)[which], group[at])
            first += len(split.parts)
        return group

    def _is_like_dropped(self, documents: Documents, leaf: np.ndarray) -> np.ndarray:
        if self.dropped is None or self.centres is None:
            return np.zeros(len(leaf), bool)
        own = self.centres.likeness(documents, leaf[:, None])[:, 0]
        return self.dropped.likeness_to_all(documents).max(axis=1) > own

    def _likeness(
        self, documents: Documents, leaf: np.ndarray, leave_out: bool = False
    ) -> np.ndarray:
        paths = paths_to(leaf, self.fitted.parent, self.fitted.priors.depth)
        along, likeness = self._subtrees.likeness_along, np.empty_like(paths[:, 1:], float)
        # In order of their leaves, so that a block needs few of the centres.
        for rows in np.array_split(np.argsort(leaf), 1 + len(leaf) // _ROWS_AT_ONCE):
            likeness[rows] = along(documents.only(rows), paths[rows], leave_out)
        return likeness

    @cached_property
    def _name_of(self) -> np.ndarray:
        """For each fitted leaf, the coders' name that judges its rows, or -1."""
        name = np.full(len(self.fitted.parent), -1)
        for coder in self.coders[:1]:
            below = subtree_matrix(self.fitted.parent)[coder.topic].tocoo()
            is_judged = np.isin(below.col, coder.leaves)
            name[below.col[is_judged]] = below.row[is_judged]
        return name

    @cached_property
    def _subtrees(self) -> Centres:
        assert self.centres is not None
        return self.centres.regrouped(subtree_matrix(self.fitted.parent))
