"""Everything that a fitted estimator knows, as one value that is replaced whole."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from hlda._core.columns import Columns, Ids
from hlda._core.fitted import Fitted, levels_of, subtree_matrix
from hlda._inference import Predictor
from hlda._input.encoders import Stamp
from hlda._model.placer import EMPTY, Placer
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_integer


class AutomaticLabel(NamedTuple):
    """Taken from the texts at the time of a fit, since the counts hold no phrases."""

    label: str
    phrases: tuple[str, ...]  # distinctive phrases and words as people wrote them, best first


@dataclass(frozen=True)
class Chain:
    """What it takes to continue a fit bit for bit, and to tell that it is the same fit."""

    seed: int
    settings: dict[str, Any]  # those that may not change, as JSON values
    digest: str  # of the counts
    state: dict[str, np.ndarray]  # `Trainer.state`, checked when the fit resumes


@dataclass(frozen=True)
class Answers:
    """Where rows are. A row in Other is at a branch or the root, and an empty one in no count."""

    n_rows: np.ndarray  # (topics,) int64: the rows whose deepest topic this is
    n_empty: int = 0
    # Row by row, for the last batch that was fitted, where the model keeps its training state.
    topic: np.ndarray | None = None  # int32; 0 for an empty row
    status: np.ndarray | None = None  # uint8, as in `STATUSES`
    hashes: np.ndarray | None = None  # uint64; older formats have none

    @classmethod
    def of(cls, topic: np.ndarray, status: np.ndarray, n_topics: int) -> Answers:
        is_empty = status == EMPTY
        n_rows = np.bincount(topic[~is_empty], minlength=n_topics)
        return cls(n_rows, int(is_empty.sum()), topic.astype(np.int32), status.astype(np.uint8))

    def __len__(self) -> int:
        return int(self.n_rows.sum()) + self.n_empty

    def after(self, earlier: Answers) -> Answers:
        """These rows, with the counts of earlier ones too, whose tree may have had fewer topics."""
        n_rows = np.pad(earlier.n_rows, (0, len(self.n_rows) - len(earlier.n_rows)))
        return replace(self, n_rows=self.n_rows + n_rows, n_empty=self.n_empty + earlier.n_empty)

    @classmethod
    def summed(cls, first: Answers, *others: Answers) -> Answers:
        return reduce(cls.after, others, first).totals()

    def totals(self) -> Answers:
        return Answers(self.n_rows, self.n_empty)


@dataclass(frozen=True)
class Record:
    fitted: Fitted  # the published topics. Its sizes weigh them; `answers` has the rows' counts
    placer: Placer
    answers: Answers
    columns: Columns = field(default_factory=Columns)
    labels: dict[int, str] = field(default_factory=dict)  # the user's own
    ids: Ids | None = None  # of the rows of `answers`
    # (sweeps, 3): log joint probability, topics, seconds so far
    history: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    chain: Chain | None = None
    automatic_labels: dict[int, AutomaticLabel] = field(default_factory=dict)
    # The options of `readers.read` that `hlda fit` was given, as JSON values.
    reading: dict[str, Any] = field(default_factory=dict)
    # After an edit or a prune: the id that each topic of the model before it now has, or -1.
    new_ids: np.ndarray | None = None
    descriptions: dict[int, str] = field(default_factory=dict)  # from the `describe` edit
    shown: frozenset[int] = frozenset()  # only children that an edit left, which are not padding
    is_edited: bool = False  # whether it holds a person's work, which no fit could make again
    encoder_stamp: Stamp | None = None  # the name and fingerprint of the fit's encoder

    @cached_property
    def tree(self) -> TopicTree:
        fitted, topic = self.fitted, self.answers.topic
        return TopicTree(
            fitted.parent,
            fitted.counts,
            self.n_documents,
            fitted.priors.eta,
            vocabulary=self.columns.vocabulary,
            paths=None if topic is None else self.paths_to(topic),
            labels=self.labels,
            automatic_labels={topic: found.label for topic, found in self.automatic_labels.items()},
            forms=self.columns.forms,
            n_empty=self.answers.n_empty,
            is_empty=None if topic is None else self.answers.status == EMPTY,
            descriptions=self.descriptions,
            padding=self.is_padding,
            document_frequency=self.placer.document_frequency(self.n_terms),
        )

    @cached_property
    def predictor(self) -> Predictor:
        is_shared = self.placer.fitted is self.fitted
        return self.placer.predictor if is_shared else Predictor(self.fitted)

    @property
    def n_terms(self) -> int:
        return int(self.fitted.counts.shape[1])

    @property
    def n_documents(self) -> np.ndarray:
        """(topics,) the rows whose path holds each topic."""
        return (subtree_matrix(self.fitted.parent) @ self.answers.n_rows).astype(np.int64)

    @property
    def is_leaf(self) -> np.ndarray:
        return levels_of(self.fitted.parent) == self.fitted.priors.depth - 1

    @property
    def is_padding(self) -> np.ndarray:
        """Whether each topic is an only child that repeats its parent. A chain has one name."""
        parent = self.fitted.parent
        is_padding = (parent > 0) & (np.bincount(parent + 1) == 1)[parent + 1]
        is_padding[list(self.shown)] = False
        is_named = np.isin(np.arange(len(parent)), list(self.labels))
        for topic in np.flatnonzero(is_padding).tolist():
            is_padding[topic] = not (is_named[topic] and is_named[parent[topic]])
            is_named[topic] |= is_named[parent[topic]]
        return is_padding

    @property
    def bottoms(self) -> np.ndarray:
        """For each topic, the leaf of its padding if it is shown as a leaf, or else itself."""
        own = np.arange(len(self.fitted.parent))
        end = own.copy()
        for topic in np.flatnonzero(self.is_padding)[::-1].tolist():
            end[self.fitted.parent[topic]] = end[topic]
        return np.where(self.is_leaf[end], end, own)

    def frozen_labels(self) -> dict[int, AutomaticLabel]:
        """Of every topic. One made from words changes with its rivals, unless written down."""
        unnamed = self.tree.with_labels(dict.fromkeys(self.labels))
        return {
            topic: self.automatic_labels.get(topic) or AutomaticLabel(unnamed.label(topic), ())
            for topic in range(len(unnamed))
        }

    def paths_to(self, topics: np.ndarray) -> np.ndarray:
        """(len(topics), depth): the path to each topic, and -1 on the levels below it."""
        parent, level = self.fitted.parent, levels_of(self.fitted.parent)
        paths = np.full((len(parent), self.fitted.priors.depth), -1, np.int32)
        for depth in range(paths.shape[1]):
            tier = np.flatnonzero(level == depth)
            paths[tier], paths[tier, depth] = paths[parent[tier]], tier
        return paths[topics]

    def check_topic(self, topic: Any, least: int = 0) -> int:
        return check_integer(topic, "topic", least, len(self.fitted.parent) - 1)

    def with_fitted(self, fitted: Fitted) -> Record:
        """The same topics, in other arrays."""
        is_shared = self.placer.fitted is self.fitted
        placer = replace(self.placer, fitted=fitted) if is_shared else self.placer
        return replace(self, fitted=fitted, placer=placer)

    def without_training_state(self) -> Record:
        bare = self.with_fitted(replace(self.fitted, profiles=None))
        return replace(bare, answers=self.answers.totals(), ids=None, chain=None)

    def __getstate__(self) -> dict[str, Any]:
        """The fields, without the cached tables."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}
