"""The settings and priors of a fit, and the limits that docs/api.md lists."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

OTHER_SHARE = 0.036  # what other="auto" stands for


@dataclass(frozen=True)
class Settings:
    """Checked parameters of one fit. `None` stands for "auto"."""

    depth: int = 3
    branching: tuple[int, ...] | None = None  # depth - 1 values
    alpha: tuple[float, ...] | None = None  # depth values; Dirichlet levels only
    eta: tuple[float, ...] | None = None  # depth values
    gamma: tuple[float, ...] | None = None  # depth - 1 values
    level_prior: str = "dirichlet"
    gem_mean: float | None = None
    gem_scale: float | None = None
    method: str = "auto"
    init: str = "auto"
    tol: float = 1e-3
    n_threads: int = 1
    resolution: float = 1.0
    other: float = OTHER_SHARE
    finds_depth: bool = False  # then `depth` is 2 until `at_depth`, and priors are alike by level

    def at_depth(self, depth: int) -> Settings:
        """These settings once the data have chosen the number of levels."""
        if not self.finds_depth:
            return self
        return replace(
            self,
            depth=depth,
            alpha=self.alpha and self.alpha[:1] * depth,
            eta=self.eta and self.eta[:1] * depth,
            gamma=self.gamma and self.gamma[:1] * (depth - 1),
        )


class Sweep(NamedTuple):
    """The state of the chain after one sweep."""

    log_joint: float
    n_topics: int


MAX_DEPTH = 32

MAX_TERMS = 20_000_000

MAX_TOKENS = 2**31 - 1  # counts are 32-bit, and one cell may hold every token

MAX_DOCUMENT_TOKENS = 50_000_000

PRIOR_RANGE = (1e-6, 1e6)

MAX_DOCUMENTS = 2**31 - 1


@dataclass(frozen=True)
class Priors:
    """One value a level of each prior.

    A Dirichlet over levels and GEM are both a row of independent Beta sticks: level l keeps a
    share Beta(stop[l], go[l]) of the words that reach it, and the last level keeps the rest.
    The kernels see only the sticks, so one code serves both.
    """

    stop: np.ndarray  # (depth - 1,)
    go: np.ndarray  # (depth - 1,)
    alpha: np.ndarray  # (depth,); under GEM, the scale times the expected level shares
    eta: np.ndarray  # (depth,)
    gamma: np.ndarray  # (depth - 1,)

    @classmethod
    def dirichlet(cls, alpha: np.ndarray, eta: np.ndarray, gamma: np.ndarray) -> Priors:
        alpha = np.array(alpha, dtype=float)
        below = np.cumsum(alpha[::-1])[::-1][1:].copy()
        return cls(alpha[:-1].copy(), below, alpha, np.array(eta, float), np.array(gamma, float))

    @classmethod
    def gem(cls, mean: float, scale: float, eta: np.ndarray, gamma: np.ndarray) -> Priors:
        depth = len(eta)
        shares = (1 - mean) ** np.arange(depth, dtype=float)
        shares[:-1] *= mean
        stop, go = np.full(depth - 1, mean * scale), np.full(depth - 1, (1 - mean) * scale)
        return cls(stop, go, scale * shares, np.array(eta, float), np.array(gamma, float))

    @property
    def depth(self) -> int:
        return len(self.eta)

    @property
    def shares(self) -> np.ndarray:
        """The expected share of a document's words at each level."""
        return self.alpha / self.alpha.sum()
