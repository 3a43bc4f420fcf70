"""The one rule that decides where a row belongs.

    counts and vector -> the fitted leaf, or Other -> a part, if it was split -> the edits' mapping
    -> a person's code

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
from hlda._input.corpus import BLANK, Documents
from hlda._model.centres import Centres

STATUSES = np.array(["placed", "coded", "other", "empty"], dtype=object)
PLACED, CODED, OTHER, EMPTY = range(4)
DROPPED = -1
# A row this like its topics is no stranger, however uniform the training rows were.
_ALIKE = 1 / 3
_STANDARD_ERRORS = 2
_ROWS_AT_ONCE = 50_000


class Split(NamedTuple):
    """The rows of some groups go on to the part that they are most like."""

    groups: np.ndarray
    parts: Centres  # they are further groups, numbered on from those before


@dataclass(frozen=True)
class Codes:
    """The topics that a person gave to rows, by the rows' sorted hashes."""

    hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    topic: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    def updated(self, hashes: np.ndarray, topic: np.ndarray) -> Codes:
        """The first of several new codes for one hash wins."""
        is_named = hashes != BLANK
        hashes, first = np.unique(np.append(hashes[is_named], self.hashes), return_index=True)
        return Codes(hashes, np.append(topic[is_named], self.topic)[first].astype(np.int32))

    def find(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a code, and their topics."""
        rows = np.flatnonzero(np.isin(hashes, self.hashes))
        return rows, self.topic[np.searchsorted(self.hashes, hashes[rows])]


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

    @classmethod
    def of(cls, fitted: Fitted) -> Placer:
        """It places every row that has any evidence, in the tree as it is."""
        return cls(fitted, np.arange(len(fitted.parent), dtype=np.int32))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.fitted)

    def with_limits(self, members: Documents, leaf: np.ndarray, share: float) -> Placer:
        """Limits that set aside at most `share` of rows like `members`, which made the centres.

        The share is lowered by its standard error, since the members are only a sample.
        """
        if not share or not len(members) or self.fitted.priors.depth == 1:
            return self
        share = max(share - _STANDARD_ERRORS * np.sqrt(share * (1 - share) / len(members)), 0)

        def limit(documents: Documents) -> float:
            likeness = self._likeness(documents, leaf, leave_out=True)[:, -1]
            return min(float(np.quantile(likeness, share, method="lower")), _ALIKE)

        by_words = limit(replace(members, vectors=None))
        return replace(
            self, limits=(by_words, by_words if members.vectors is None else limit(members))
        )

    def place(self, documents: Documents, inference: Inference) -> tuple[np.ndarray, np.ndarray]:
        """Each row's published topic, and whether a person gave it."""
        group = self._parted(documents, self._group(documents, inference.leaf))
        topic, is_coded = self.topic[group].clip(0), np.zeros(len(documents), bool)
        if len(self.codes.hashes):
            rows, topics = self.codes.find(documents.hashes)
            topic[rows], is_coded[rows] = topics, True
        return topic, is_coded

    def leaf_proba(
        self, documents: Documents, inference: Inference, n_topics: int
    ) -> sparse.csr_array:
        """(documents, published topics) chances of the leaves, without the dropped ones."""
        chances = inference.path_proba[:, self.predictor.leaves].tocoo()
        row = chances.row
        group = self._parted(documents, self.predictor.leaves[chances.col], row)
        stays = self.topic[group] != DROPPED
        where = row[stays], self.topic[group[stays]]
        return sparse.csr_array((chances.data[stays], where), (len(documents), n_topics))

    def is_dropped(self, documents: Documents, n_threads: int) -> np.ndarray:
        """Whether each row belongs to a leaf that was dropped."""
        if self.dropped is None and DROPPED not in self.topic:
            return np.zeros(len(documents), bool)
        known = replace(documents, counts=documents.counts[:, : self.fitted.counts.shape[1]])
        leaf = self.predictor.infer(known.counts, n_threads, known.vectors).leaf
        return (self.topic[self._parted(known, leaf)] == DROPPED) | self._is_like_dropped(
            known, leaf
        )

    def mapped(self, new_ids: np.ndarray) -> Placer:
        """After each published topic's own rows have gone to another, or been DROPPED."""
        codes = replace(self.codes, topic=new_ids[self.codes.topic].clip(0).astype(np.int32))
        topic = np.append(new_ids, DROPPED)[self.topic].astype(np.int32)
        return replace(self, topic=topic, codes=codes)

    def __getstate__(self) -> dict[str, object]:
        """Without the cached tables."""
        return {name: vars(self)[name] for name in self.__dataclass_fields__}

    def _parted(
        self, documents: Documents, group: np.ndarray, row: np.ndarray | None = None
    ) -> np.ndarray:
        """Each `group` after the splits, for the document in its place, or else in `row`."""
        group, first = group.copy(), len(self.fitted.parent)
        for split in self.splits:
            if len(at := np.flatnonzero(np.isin(group, split.groups))):
                rows, which = np.unique(at if row is None else row[at], return_inverse=True)
                part = split.parts.likeness_to_all(documents.only(rows)).argmax(axis=1)
                group[at] = first + part[which]
            first += len(split.parts)
        return group

    def _group(self, documents: Documents, leaf: np.ndarray) -> np.ndarray:
        """The deepest fitted topic that describes each row: its leaf, or else a fork above it."""
        parent, depth = self.fitted.parent, self.fitted.priors.depth
        group, limit = leaf.copy(), self.limits[documents.vectors is not None]
        if limit > -1:
            paths = paths_to(leaf, parent, depth)
            holds = self._likeness(documents, leaf) >= limit
            holds[:, :-1] &= (np.bincount(parent[1:]) > 1)[paths[:, 1:-1]]
            group = paths[np.arange(len(leaf)), (holds * np.arange(1, depth)).max(axis=1)]
        return np.where(documents.has_evidence & ~self._is_like_dropped(documents, leaf), group, 0)

    def _is_like_dropped(self, documents: Documents, leaf: np.ndarray) -> np.ndarray:
        if self.dropped is None or self.centres is None:
            return np.zeros(len(leaf), bool)
        own = self.centres.likeness(documents, leaf[:, None])[:, 0]
        return self.dropped.likeness_to_all(documents).max(axis=1) > own

    def _likeness(
        self, documents: Documents, leaf: np.ndarray, leave_out: bool = False
    ) -> np.ndarray:
        """(documents, depth - 1): the mean likeness to the path's topics, down to each level."""
        paths = paths_to(leaf, self.fitted.parent, self.fitted.priors.depth)[:, 1:]
        blocks = np.array_split(np.arange(len(leaf)), 1 + len(leaf) // _ROWS_AT_ONCE)
        likeness = [
            self._subtrees.likeness(documents.only(rows), paths[rows], leave_out) for rows in blocks
        ]
        return np.concatenate(likeness).cumsum(axis=1) / np.arange(1, paths.shape[1] + 1)

    @cached_property
    def _subtrees(self) -> Centres:
        assert self.centres is not None
        return self.centres.regrouped(subtree_matrix(self.fitted.parent))
