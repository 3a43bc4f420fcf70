"""A fit that keeps the user's names. `shaping` places the documents."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of
from hlda._core.guidance import Guidance
from hlda._core.settings import Settings, Sweep
from hlda._search.distinct import Distinct
from hlda._search.steering.shaping import find_named_paths
from hlda._search.steering.vacancies import with_all_names, with_topics
from hlda._training import trainers
from hlda._training.state import Snapshot

_HOLDERS = "holders"


def start(
    counts: sparse.csr_array,
    settings: Settings,
    seed: int,
    vectors: np.ndarray | None,
    guidance: Guidance | None,
) -> trainers.Trainer:
    """As `trainers.start`, which it is without `guidance`."""
    if guidance is None:
        return trainers.start(counts, settings, seed, vectors)
    distinct = Distinct.of(counts, vectors, guidance.pins)
    pins = np.zeros(distinct.counts.shape[0], np.int32)
    np.maximum.at(pins, distinct.source, guidance.pins)
    of_distinct = replace(guidance, seeds=guidance.seeds[:, distinct.terms], pins=pins)
    paths, holders = find_named_paths(distinct.counts, distinct.vectors, of_distinct, settings)
    trainer = trainers.settle(distinct, paths, settings, seed)
    return Steered(trainer, guidance, distinct.of_all_rows(holders).astype(np.int32))


def resume(
    counts: sparse.csr_array,
    settings: Settings,
    arrays: dict[str, np.ndarray],
    vectors: np.ndarray | None,
    guidance: Guidance | None,
) -> trainers.Trainer:
    """As `trainers.resume`, which it is without `guidance`."""
    if guidance is None:
        return trainers.resume(counts, settings, arrays, vectors)
    holders = np.asarray(arrays.get(_HOLDERS))
    trainer = trainers.resume(counts, settings, arrays, vectors, guidance.pins)
    fits = holders.dtype == np.int32 and holders.shape == guidance.pins.shape
    if not fits or not 0 <= holders.min() <= holders.max() < len(guidance.names):
        raise ValueError(
            f"The saved training state does not fit: {_HOLDERS!r} is missing or malformed."
        )
    return Steered(trainer, guidance, holders)


def named_result(trainer: trainers.Trainer) -> tuple[Fitted, dict[int, str]]:
    """The tree so far, and the name of each named topic."""
    return trainer.named_result() if isinstance(trainer, Steered) else (trainer.result(), {})


@dataclass(frozen=True)
class _SteeredSnapshot(Snapshot):
    holders: np.ndarray = field(kw_only=True)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return super().to_arrays() | {_HOLDERS: self.holders}


class Steered:
    """A `Trainer` whose result has a topic for every name. `holders` has each row's entry."""

    def __init__(self, trainer: trainers.Trainer, guidance: Guidance, holders: np.ndarray) -> None:
        self._trainer, self._guidance, self._holders = trainer, guidance, holders

    @property
    def converged(self) -> bool:
        return self._trainer.converged

    @property
    def distinct(self) -> Distinct | None:
        return self._trainer.distinct

    def sweep(self) -> Sweep:
        return self._trainer.sweep()

    def state(self) -> Snapshot:
        return _SteeredSnapshot(**vars(self._trainer.state()), holders=self._holders)

    def result(self) -> Fitted:
        return self.named_result()[0]

    def named_result(self) -> tuple[Fitted, dict[int, str]]:
        fitted, guidance = self._trainer.result(), self._guidance
        assert fitted.paths is not None
        topic, level = np.full(len(guidance.names), -1), levels_of(guidance.parent)
        entries, rows = np.unique(self._holders, return_index=True)
        while len(entries):
            topic[entries] = fitted.paths[rows, level[entries]]
            entries, rows = guidance.parent[entries[entries > 0]], rows[entries > 0]
        parent, topic = with_all_names(fitted.parent, fitted.priors.depth, guidance, topic)
        return with_topics(fitted, parent, topic[1:]), guidance.labels(topic)
