"""Everything that a fitted estimator knows, as one value that is replaced whole."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hlda._core.columns import Columns, Ids
from hlda._core.fitted import Fitted, paths_to
from hlda._inference import Predictor
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_integer


@dataclass(frozen=True)
class Chain:
    """What it takes to continue a fit bit for bit, and to tell that it is the same fit."""

    seed: int
    settings: dict[str, Any]  # those that may not change, as JSON values
    digest: str  # of the counts
    state: dict[str, np.ndarray]  # `Trainer.state`, checked when the fit resumes


@dataclass(frozen=True)
class Record:
    fitted: Fitted
    columns: Columns = field(default_factory=Columns)
    labels: dict[int, str] = field(default_factory=dict)  # the user's own
    ids: Ids | None = None  # of the rows of `fitted.paths`
    # (sweeps, 3): log joint probability, topics, seconds so far
    history: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    chain: Chain | None = None
    descriptions: dict[int, Description] = field(default_factory=dict)
    # The options of `readers.read` that `hlda fit` was given, as JSON values.
    reading: dict[str, Any] = field(default_factory=dict)
    # After an edit or a prune: the id that each topic of the model before it now has, or -1.
    new_ids: np.ndarray | None = None

    @cached_property
    def tree(self) -> TopicTree:
        fitted = self.fitted
        return TopicTree(
            fitted.parent,
            fitted.counts,
            fitted.n_documents,
            fitted.priors.eta,
            vocabulary=self.columns.vocabulary,
            paths=fitted.paths,
            labels=self.labels,
            automatic_labels={topic: found.label for topic, found in self.descriptions.items()},
            forms=self.columns.forms,
        )

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.fitted)

    @property
    def n_terms(self) -> int:
        return int(self.fitted.counts.shape[1])

    def paths_to(self, leaves: np.ndarray) -> np.ndarray:
        return paths_to(leaves, self.fitted.parent, self.fitted.priors.depth)

    def check_topic(self, topic: Any) -> int:
        return check_integer(topic, "topic", 0, len(self.fitted.parent) - 1)

    def without_training_state(self) -> Record:
        fitted = replace(self.fitted, paths=None, profiles=None)
        return replace(self, fitted=fitted, ids=None, chain=None)

    def __getstate__(self) -> dict[str, Any]:
        """The fields, without the cached tables."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}


class Description(NamedTuple):
    """Taken from the texts at the time of a fit, since the counts hold no phrases."""

    label: str
    phrases: tuple[str, ...]  # distinctive phrases and words as people wrote them, best first
