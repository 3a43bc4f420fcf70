"""What both methods' chains share: assignments in the C tree, a trace, and publishing the tree."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of
from hlda._core.settings import Priors, Settings, Sweep
from hlda._kernels.document import Assignments
from hlda._training.joint import Joint, resample_priors
from hlda._training.state import State
from hlda._utils.randomness import stream

_TOKENS_AT_ONCE = 10_000_000  # drawing a level takes ten bytes, and keeping it one


class Chain(ABC):
    """Goes on from `state`, whose paths and levels the `assignments` hold."""

    def __init__(self, assignments: Assignments, settings: Settings, state: State) -> None:
        self._assignments, self.settings, self._state = assignments, settings, state

    @property
    @abstractmethod
    def converged(self) -> bool: ...

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> None:
        """Resample the assignments."""

    @property
    def _learns_priors(self) -> bool:
        """Whether the present sweep resamples the priors too."""
        return True

    def sweep(self) -> Sweep:
        rng, priors = stream(self._state.seed, 1, len(self._state.trace)), self._state.priors
        self.sample(rng)
        joint = Joint.of(self._assignments)
        if self._learns_priors:
            priors = resample_priors(joint, priors, self.settings, rng)
        log_joint = joint.log_probability(priors)
        self._state = replace(self._state, priors=priors, trace=(*self._state.trace, log_joint))
        return Sweep(log_joint, joint.n_topics)

    def state(self) -> State:
        return replace(self._state, paths=self._assignments.paths, levels=self._assignments.levels)

    def counts(self) -> sparse.csr_array:
        """(terms, nodes): the average over sweeps if there is one, or else the present counts."""
        average = self._state.average
        return self._present_counts() if average is None else average

    @abstractmethod
    def profiles(self) -> sparse.csr_array:
        """(nodes, terms), as `Fitted.profiles`."""

    def result(self) -> Fitted:
        """The live nodes as topics: level by level, siblings together and the largest first."""
        parent, sizes, _ = self._assignments.tree.nodes().astype(np.int64)
        level, order = levels_of(parent), np.empty(0, np.intp)
        topic = np.full(len(parent) + 1, -1, np.int32)  # the last answers for the root's parent
        for depth in range(self._state.priors.depth):
            live = np.flatnonzero((level == depth) & (sizes > 0))
            live = live[np.lexsort((-sizes[live], topic[parent[live]]))]
            topic[live] = len(order) + np.arange(len(live))
            order = np.concatenate([order, live])
        counts, profiles = (
            table[order].astype(np.float64) for table in (self.counts().T.tocsr(), self.profiles())
        )
        paths = topic[self._assignments.paths]
        return Fitted(
            topic[parent[order]], counts, sizes[order], self._state.priors, paths, profiles
        )

    def _present_counts(self) -> sparse.csr_array:
        return self._assignments.tree.counts()

    def _has_levelled(self, window: int) -> bool:
        """Whether the last `window` sweeps beat those before by less than `tol`, relatively."""
        trace, tol = self._state.trace, self.settings.tol
        if tol == 0 or len(trace) < 2 * window:
            return False
        recent, before = np.mean(trace[-window:]), np.mean(trace[-2 * window : -window])
        return bool(recent - before <= tol * abs(before))


def levels_from_prior(
    counts: sparse.csr_array, priors: Priors, rng: np.random.Generator
) -> np.ndarray:
    """A level for every token, from each document's own draw of the level shares."""
    lengths = counts @ np.ones(counts.shape[1], np.int32)
    n_parts = 1 + int(lengths.sum(dtype=np.int64)) // _TOKENS_AT_ONCE
    return np.concatenate([_levels(part, priors, rng) for part in np.array_split(lengths, n_parts)])


def _levels(lengths: np.ndarray, priors: Priors, rng: np.random.Generator) -> np.ndarray:
    levels = np.zeros(lengths.sum(dtype=np.int64), np.uint8)
    passing = np.ones(len(levels), bool)
    for stop, go in zip(priors.stop, priors.go, strict=True):
        kept = rng.beta(stop, go, len(lengths)).astype(np.float32)
        passing &= rng.random(len(levels), np.float32) >= np.repeat(kept, lengths)
        levels += passing
    return levels
