"""Tells Dask the size of what the tasks return, by which it spills results and places tasks."""

from __future__ import annotations

from typing import Any

from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._utils.arguments import require


def register_sizes() -> None:
    """Dask takes a dataclass for a few bytes, and its older releases a csr_array too."""
    sizeof = require("dask.sizeof", "distributed").sizeof

    def of_attributes(value: Any) -> int:
        return sum(map(sizeof, vars(value).values()))

    sizeof.register((sparse.csr_array, Fitted), of_attributes)
