"""Starts or resumes the fit that the settings ask for: a search for paths, then a chain."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of
from hlda._core.guidance import Guidance
from hlda._core.paths import numbered
from hlda._core.settings import Settings, Sweep
from hlda._search import find_paths
from hlda._search.distinct import Distinct
from hlda._search.steering.shaping import find_named_paths
from hlda._search.steering.vacancies import with_all_names, with_topics
from hlda._training.chain import Chain, levels_from_prior
from hlda._training.gibbs import GibbsChain, annealed, is_textbook
from hlda._training.joint import first_priors
from hlda._training.levels import LevelChain
from hlda._training.state import State
from hlda._utils.randomness import stream
from hlda.processes import sample_nested_crp


def start(
    counts: sparse.csr_array,
    settings: Settings,
    seed: int,
    vectors: np.ndarray | None = None,
    guidance: Guidance | None = None,
    vocabulary: np.ndarray | None = None,
) -> Trainer:
    rng, entries, distinct = stream(seed, 0), None, None
    if is_textbook(settings):
        gamma = first_priors(settings).gamma
        paths = sample_nested_crp(counts.shape[0], settings.depth, gamma, random_state=rng)
    elif guidance is None:
        distinct = Distinct.of(counts, vectors, None, vocabulary)
        paths = find_paths(distinct, settings)
    else:
        distinct = Distinct.of(counts, vectors, guidance.pins, vocabulary)
        paths, entries = _named_paths(distinct, guidance, settings)
    if distinct is not None and settings.method == "gibbs":  # to the model, copies are evidence
        paths, distinct = distinct.of_all_rows(paths), None
    sampled = counts if distinct is None else distinct.counts
    settings = settings.at_depth(paths.shape[1])
    priors = first_priors(settings)
    levels = levels_from_prior(sampled, priors, rng)
    rows = None if distinct is None else distinct.rows
    state = State(seed, priors, numbered(paths), levels, entries=entries, rows=rows)
    if settings.method == "gibbs":
        state = annealed(counts, settings, state)
    return Trainer(sampled, settings, state, distinct, guidance)


def resume(
    counts: sparse.csr_array,
    settings: Settings,
    arrays: dict[str, np.ndarray],
    vectors: np.ndarray | None = None,
    guidance: Guidance | None = None,
    vocabulary: np.ndarray | None = None,
) -> Trainer:
    """Go on from the `arrays` of `Trainer.state`, exactly as that trainer would."""
    distinct = None
    if settings.method == "auto":
        pins = None if guidance is None else guidance.pins
        distinct = Distinct.of(counts, vectors, pins, vocabulary)
        if len(distinct.n_copies) < counts.shape[0] == State.n_documents(arrays):
            distinct = None  # a path for every row says that none was set aside
    sampled = counts if distinct is None else distinct.counts
    depth = None if settings.finds_depth else settings.depth
    state = State.from_arrays(arrays, sampled, depth, guidance)
    if distinct is not None:  # its order depends on the terms' names, which may have changed
        state = state.in_order_of(distinct.rows, sampled)
    return Trainer(sampled, settings.at_depth(state.priors.depth), state, distinct, guidance)


class Trainer:
    """A fit in progress, which the caller advances one sweep at a time.

    The chain samples `counts`. Where rows were set aside, these are the counts of `distinct`.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        settings: Settings,
        state: State,
        distinct: Distinct | None,
        guidance: Guidance | None,
    ) -> None:
        kind = GibbsChain if settings.method == "gibbs" else LevelChain
        self._chain: Chain = kind(counts, settings, state)
        self.distinct, self._guidance, self._entries = distinct, guidance, state.entries

    @property
    def converged(self) -> bool:
        return self._chain.converged

    def sweep(self) -> Sweep:
        return self._chain.sweep()

    def state(self) -> dict[str, np.ndarray]:
        return self._chain.state().to_arrays()

    def close(self) -> None:
        """Free the chain's tables. Only `distinct` may be used afterwards."""
        del self._chain

    def result(self) -> tuple[Fitted, dict[int, str]]:
        """The tree so far, of all the rows, and the name of each named topic."""
        fitted = self._chain.result()
        if self.distinct is not None:
            fitted = self.distinct.restored(fitted, self._chain.settings.eta is not None)
        if self._guidance is None or self._entries is None:
            return fitted, {}
        return _with_names(fitted, self._guidance, self._entries)


def _named_paths(
    distinct: Distinct, guidance: Guidance, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The paths of the distinct documents, and the deepest entry of `guidance` on every row's."""
    pins = np.zeros(distinct.counts.shape[0], np.int32)
    np.maximum.at(pins, distinct.source, guidance.pins)
    of_distinct = replace(guidance, seeds=guidance.seeds[:, distinct.terms], pins=pins)
    paths, entries = find_named_paths(distinct, of_distinct, settings)
    return paths, distinct.of_all_rows(entries).astype(np.int32)


def _with_names(
    fitted: Fitted, guidance: Guidance, entries: np.ndarray
) -> tuple[Fitted, dict[int, str]]:
    """The tree with a topic for every name, even one that no row took, and their labels."""
    assert fitted.paths is not None
    topic, level = np.full(len(guidance.names), -1), levels_of(guidance.parent)
    entries, rows = np.unique(entries, return_index=True)
    while len(entries):
        topic[entries] = fitted.paths[rows, level[entries]]
        entries, rows = guidance.parent[entries[entries > 0]], rows[entries > 0]
    parent, topic = with_all_names(fitted.parent, fitted.priors.depth, guidance, topic)
    return with_topics(fitted, parent, topic[1:]), guidance.labels(topic)
