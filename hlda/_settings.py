"""What the estimator and the training code hand to each other."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hlda._priors import Priors

MAX_DEPTH = 32
MAX_TERMS = 20_000_000
MAX_TOKENS = 2**31 - 1  # counts are 32-bit, and one cell may hold every token
MAX_DOCUMENT_TOKENS = 50_000_000
PRIOR_RANGE = (1e-6, 1e6)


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


class Sweep(NamedTuple):
    """The state of the chain after one sweep."""

    log_joint: float
    n_topics: int


@dataclass(frozen=True)
class Fitted:
    """A published tree. Topic 0 is the root, `parent[k] < k`, and every leaf is at full depth."""

    parent: np.ndarray  # (topics,) int32
    counts: sparse.csr_array  # (topics, terms) float64, without eta
    n_documents: np.ndarray  # (topics,) int64
    priors: Priors
    paths: np.ndarray | None  # (documents, depth) int32
    # (topics, terms) float64: the votes of a leaf's documents for each term. Growing the tree
    # needs them; inference does not.
    profiles: sparse.csr_array | None
