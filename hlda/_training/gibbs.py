"""The chain behind `method="gibbs"`. Every step keeps the posterior invariant."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.settings import Priors, Settings, Sweep
from hlda._core.slots import first_nodes, publish, renumbered
from hlda._sampler import GibbsSampler
from hlda._training.annealing import annealed
from hlda._training.joint import Joint, level_tallies, resample_priors
from hlda._training.node_moves import MOVE_NODES_EVERY, move_nodes
from hlda._training.state import Snapshot, has_levelled
from hlda._utils.randomness import kernel_seed, stream
from hlda._utils.tables import leaf_profiles

WINDOW = 20
# Sweeps between rebuilds of the tables, which drop free slots and rows that have thinned out.
REBUILD_EVERY = 40
PACK_EVERY = 10


class GibbsChain:
    distinct = None

    def __init__(
        self,
        counts: sparse.csr_array,
        settings: Settings,
        seed: int,
        paths: np.ndarray,
        levels: np.ndarray,
        priors: Priors,
        trace: list[float],
    ) -> None:
        self._counts, self._settings, self._seed = counts, settings, seed
        self._priors, self._trace = priors, trace
        is_textbook = settings.init == "prior" and settings.branching is None
        self._moves_nodes = priors.depth > 2 and not is_textbook
        self._sampler = GibbsSampler(counts, paths, levels, priors)

    @property
    def n_sweeps(self) -> int:
        return len(self._trace)

    @property
    def converged(self) -> bool:
        return has_levelled(self._trace, WINDOW, self._settings.tol)

    def sweep(self) -> Sweep:
        rng = stream(self._seed, 1, self.n_sweeps)
        sampler = self._sampler
        if self._moves_nodes and self.n_sweeps % MOVE_NODES_EVERY == MOVE_NODES_EVERY - 1:
            sampler = self._sampler = move_nodes(sampler, self._priors, rng)
        elif self.n_sweeps % REBUILD_EVERY == REBUILD_EVERY // 4:
            paths = renumbered(sampler.paths)
            sampler = self._sampler = GibbsSampler(
                self._counts, paths, sampler.levels, self._priors
            )
        elif self.n_sweeps % PACK_EVERY == 2:
            sampler.tree.pack()
        sampler.set_priors(self._priors)
        sampler.sweep(kernel_seed(rng))
        joint = Joint(
            self._counts.shape[1],
            sampler.tree.nodes(),
            sampler.tree.count_frequencies(),
            level_tallies(sampler.assignments.level_totals),
        )
        self._priors = resample_priors(joint, self._priors, self._settings, rng)
        self._trace.append(joint.log_probability(self._priors))
        return Sweep(self._trace[-1], joint.n_topics)

    def state(self) -> Snapshot:
        paths, levels = self._sampler.paths, self._sampler.levels
        return Snapshot(self._seed, tuple(self._trace), self._priors, paths, levels)

    def result(self) -> Fitted:
        tree, paths = self._sampler.tree, self._sampler.paths
        nodes = tree.nodes()
        first = first_nodes(nodes)
        profiles = leaf_profiles(self._counts, first[-2] + paths[:, -1], first[-1])
        return publish(nodes, tree.counts().T.tocsr(), profiles, self._priors, paths)


def start_chain(
    counts: sparse.csr_array,
    settings: Settings,
    seed: int,
    paths: np.ndarray,
    levels: np.ndarray,
    priors: Priors,
) -> GibbsChain:
    """A new chain from these assignments, annealed first if the user fixed a small eta."""
    # The textbook's start and the sizes of a `branching` must reach the chain as they are.
    keeps_start = settings.init == "prior" or settings.branching is not None
    if settings.eta is not None and priors.depth > 1 and not keeps_start:
        paths, levels = annealed(counts, paths, levels, priors, stream(seed, 2))
    return GibbsChain(counts, settings, seed, paths, levels, priors, [])
