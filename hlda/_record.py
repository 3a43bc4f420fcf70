"""Everything that a fitted estimator knows, as one value that is replaced whole."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hlda._input import Columns, Ids
from hlda._settings import Fitted


@dataclass(frozen=True)
class Chain:
    """What it takes to continue a fit bit for bit, and to tell that it is the same fit."""

    seed: int
    settings: dict[str, Any]  # those that may not change, as JSON values
    digest: str  # of the counts
    state: dict[str, np.ndarray]


@dataclass(frozen=True)
class Record:
    fitted: Fitted
    columns: Columns = field(default_factory=Columns)
    labels: dict[int, str] = field(default_factory=dict)
    ids: Ids | None = None  # of the rows of `fitted.paths`
    # (sweeps, 3): log joint probability, topics, seconds so far
    history: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    chain: Chain | None = None
