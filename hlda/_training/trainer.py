"""Starts or resumes the fit that the settings ask for."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.guidance import Guidance
from hlda._core.settings import Settings, Sweep
from hlda._training import steered, trainers


class Trainer:
    """A fit in progress, which the caller advances one sweep at a time."""

    def __init__(self, trainer: trainers.Trainer) -> None:
        self._trainer, self.distinct = trainer, trainer.distinct

    @property
    def converged(self) -> bool:
        return self._trainer.converged

    def sweep(self) -> Sweep:
        return self._trainer.sweep()

    def state(self) -> dict[str, np.ndarray]:
        return self._trainer.state().to_arrays()

    def result(self) -> tuple[Fitted, dict[int, str]]:
        return steered.named_result(self._trainer)


def start(
    counts: sparse.csr_array,
    settings: Settings,
    seed: int,
    vectors: np.ndarray | None = None,
    guidance: Guidance | None = None,
) -> Trainer:
    return Trainer(steered.start(counts, settings, seed, vectors, guidance))


def resume(
    counts: sparse.csr_array,
    settings: Settings,
    arrays: dict[str, np.ndarray],
    vectors: np.ndarray | None = None,
    guidance: Guidance | None = None,
) -> Trainer:
    return Trainer(steered.resume(counts, settings, arrays, vectors, guidance))
