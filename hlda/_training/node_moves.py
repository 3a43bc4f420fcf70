"""The exact moves on whole nodes, as one step of a Gibbs chain."""

from __future__ import annotations

import numpy as np

from hlda._core.settings import Priors
from hlda._kernels.regrowing import Regrower
from hlda._sampler import GibbsSampler
from hlda._training.reparenting import reparent

MOVE_NODES_EVERY = 5  # sweeps


def move_nodes(sampler: GibbsSampler, priors: Priors, rng: np.random.Generator) -> GibbsSampler:
    """A new sampler, after nodes below the first level have been reparented and regrown."""
    counts = sampler.assignments.counts
    paths, levels = reparent(counts, sampler.paths, sampler.levels, priors, rng)
    moved = GibbsSampler(counts, paths, levels, priors)
    regrower = Regrower(moved.assignments, moved.tree, priors)
    for level in range(2, priors.depth):
        regrower.sweep(level, rng)
    moved.set_priors(priors)  # refreshes what the sampler keeps of each node
    return moved
