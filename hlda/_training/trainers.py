"""Starts or resumes the fit that the settings ask for."""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.settings import Settings, Sweep
from hlda._core.slots import parents_of, renumbered
from hlda._search import find_paths
from hlda._search.distinct import Distinct
from hlda._training.gibbs import GibbsChain, start_chain
from hlda._training.joint import first_priors
from hlda._training.seated import SeatedDocuments
from hlda._training.settling import Settling, Stage
from hlda._training.state import Settled, Snapshot, levels_from_prior
from hlda._utils.randomness import stream
from hlda._utils.threads import Map
from hlda.processes import sample_nested_crp


class Trainer(Protocol):
    """A fit in progress, which the caller advances one sweep at a time."""

    @property
    def converged(self) -> bool: ...

    @property
    def distinct(self) -> Distinct | None:
        """The documents that it fits, unless it sets none aside."""

    def sweep(self) -> Sweep: ...

    def state(self) -> Snapshot:
        """All from which `resume` goes on exactly as this fit would."""

    def result(self) -> Fitted: ...


def start(
    counts: sparse.csr_array, settings: Settings, seed: int, vectors: np.ndarray | None = None
) -> Trainer:
    rng = stream(seed, 0)
    if settings.method == "gibbs" and settings.init == "prior" and settings.branching is None:
        gamma = first_priors(settings).gamma
        paths = renumbered(
            sample_nested_crp(counts.shape[0], settings.depth, gamma, random_state=rng)
        )
    else:
        distinct = Distinct.of(counts, vectors)
        paths = find_paths(distinct.counts, distinct.vectors, settings)
        if settings.method == "auto":
            return settle(distinct, paths, settings, seed)
        paths = distinct.of_all_rows(paths)
    settings = settings.at_depth(paths.shape[1])
    priors = first_priors(settings)
    levels = levels_from_prior(counts, priors, rng)
    return start_chain(counts, settings, seed, paths, levels, priors)


def settle(distinct: Distinct, paths: np.ndarray, settings: Settings, seed: int) -> Trainer:
    """The sweeps of `method="auto"`, from the paths that a search found."""
    settings = settings.at_depth(paths.shape[1])
    priors = first_priors(settings)
    levels = levels_from_prior(distinct.counts, priors, stream(seed, 0))
    with Map(settings.n_threads) as run:
        documents = SeatedDocuments(distinct.counts, paths, levels, parents_of(paths), run)
    return _Search(distinct, documents, settings, seed, Stage(priors))


def resume(
    counts: sparse.csr_array,
    settings: Settings,
    arrays: dict[str, np.ndarray],
    vectors: np.ndarray | None = None,
    pins: np.ndarray | None = None,
) -> Trainer:
    """`arrays` are a `Snapshot` as it is saved."""
    is_distinct = settings.method == "auto" and "is_distinct" in arrays
    distinct = Distinct.of(counts, vectors, pins) if is_distinct else Distinct.whole(counts)
    state = Snapshot.from_arrays(
        arrays, distinct.counts, None if settings.finds_depth else settings.depth
    )
    settings, paths, levels = settings.at_depth(state.priors.depth), state.paths, state.levels
    if settings.method == "gibbs":
        return GibbsChain(counts, settings, state.seed, paths, levels, state.priors, [*state.trace])
    if (saved := state.settled) is None:
        raise ValueError("The saved training state does not fit: 'stage' is missing or malformed.")
    stage = Stage(state.priors, trace=state.trace, shaped_at=saved.shaped_at)
    stage = replace(stage, n_averaged=saved.n_averaged, average=saved.average)
    with Map(settings.n_threads) as run:
        documents = SeatedDocuments(distinct.counts, paths, levels, saved.parents, run)
    return _Search(distinct, documents, settings, state.seed, stage, is_distinct)


class _Search(Settling):
    """The sweeps of `method="auto"` on the distinct documents, published for all the rows."""

    def __init__(
        self,
        distinct: Distinct,
        documents: SeatedDocuments,
        settings: Settings,
        seed: int,
        stage: Stage,
        is_distinct: bool = True,
    ) -> None:
        super().__init__(documents, settings, seed, stage)
        self.distinct, self._is_distinct = distinct, is_distinct

    def result(self) -> Fitted:
        return self.distinct.restored(super().result(), self._settings.eta is not None)

    def state(self) -> Snapshot:
        now, seated = self.stage, self._documents
        settled = Settled(
            seated.parents, self._is_distinct, now.shaped_at, now.n_averaged, now.average
        )
        return Snapshot(self._seed, now.trace, now.priors, seated.paths, seated.levels, settled)
