"""A fit between two sweeps, and the arrays that it is saved as."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace

import numpy as np
from scipy import sparse

from hlda._core.guidance import Guidance
from hlda._core.paths import parents_of
from hlda._core.settings import MAX_DEPTH, PRIOR_RANGE, Priors

Arrays = Mapping[str, np.ndarray]
_OUT_OF_RANGE = "The saved training state holds a {} that is out of range."


@dataclass(frozen=True)
class State:
    seed: int
    priors: Priors
    paths: np.ndarray  # (documents, depth) node ids
    levels: np.ndarray  # (tokens,)
    trace: tuple[float, ...] = ()  # the log joint probability after each sweep
    average: sparse.csr_array | None = None  # (terms, nodes): the counts over `n_averaged` sweeps
    n_averaged: int = 0
    entries: np.ndarray | None = None  # (rows,): the deepest entry of the guidance on each path
    rows: np.ndarray | None = None  # (documents,): the user's row of each, unless in their order

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            "seed": np.array(self.seed, np.uint64),
            "trace": np.array(self.trace, float),
            "nodes": self.paths.copy(),
            "levels": self.levels.copy(),
            "n_averaged": np.array(self.n_averaged, np.int64),
            **asdict(self.priors),
        }
        if self.average is not None:
            cells = self.average.tocsc().tocoo()  # in an order that does not depend on the past
            arrays["average_cells"] = np.array(cells.coords, np.int32)
            arrays["average_counts"] = cells.data
        optional = {"entries": self.entries, "rows": self.rows}
        return arrays | {name: array for name, array in optional.items() if array is not None}

    @classmethod
    def from_arrays(
        cls, arrays: Arrays, counts: sparse.csr_array, depth: int | None, guidance: Guidance | None
    ) -> State:
        """Checked against the documents, their `guidance`, and `depth` unless that is None."""
        paths = _read(arrays, "nodes", "i", counts.shape[0], depth)
        levels = _read(arrays, "levels", "u", int(counts.data.sum(dtype=np.int64)))
        if not levels.max(initial=0) < paths.shape[1] <= MAX_DEPTH:
            raise ValueError(_OUT_OF_RANGE.format("level"))
        shape = counts.shape[1], len(parents_of(paths))
        n_averaged = int(_read(arrays, "n_averaged", "i"))
        return cls(
            int(_read(arrays, "seed", "u")),
            _priors(arrays, paths.shape[1]),
            paths.astype(np.int32),
            levels.astype(np.uint8),
            tuple(_read(arrays, "trace", "f", None).tolist()),
            _average(arrays, n_averaged, shape) if n_averaged else None,
            n_averaged,
            None if guidance is None else _entries(arrays, guidance),
            _read(arrays, "rows", "i", len(paths)) if "rows" in arrays else None,
        )

    def in_order_of(self, rows: np.ndarray, counts: sparse.csr_array) -> State:
        """For the same documents in another order, in which they have these rows and counts."""
        saved = np.sort(rows) if self.rows is None else self.rows
        if np.array_equal(saved, rows):
            return replace(self, rows=rows)
        if not np.array_equal(np.sort(saved), np.sort(rows)):
            raise ValueError(_OUT_OF_RANGE.format("row"))
        was_at = np.argsort(saved)[np.argsort(np.argsort(rows))]
        lengths = counts.sum(axis=1)[np.argsort(was_at)]
        levels = np.split(self.levels, lengths.cumsum()[:-1])
        in_order = np.concatenate([levels[at] for at in was_at])
        return replace(self, paths=self.paths[was_at], levels=in_order, rows=rows)

    @staticmethod
    def n_documents(arrays: Arrays) -> int:
        """How many documents the saved chain sampled."""
        return len(_read(arrays, "nodes", "i", None, None))


def _read(arrays: Arrays, name: str, kind: str, *shape: int | None) -> np.ndarray:
    """A copy of one array, checked for its kind of number and its shape."""
    array = np.asarray(arrays.get(name, None))
    fits = array.ndim == len(shape) and all(
        wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
    )
    if array.dtype.kind not in kind or not fits or not np.isfinite(array).all():
        raise ValueError(
            f"The saved training state does not fit: {name!r} is missing or malformed."
        )
    return array.copy()


def _priors(arrays: Arrays, depth: int) -> Priors:
    found = {
        field.name: _read(arrays, field.name, "f", depth - (field.name not in ("alpha", "eta")))
        for field in fields(Priors)
    }
    low, high = PRIOR_RANGE[0] / 2, PRIOR_RANGE[1] * 2
    sticks = np.concatenate([found["stop"], found["go"], found["alpha"]])
    others = np.concatenate([found["eta"], found["gamma"]])
    if ((sticks <= 0) | (sticks > depth * high)).any() or (others.clip(low, high) != others).any():
        raise ValueError(_OUT_OF_RANGE.format("prior"))
    return Priors(**{name: array.astype(float) for name, array in found.items()})


def _average(arrays: Arrays, n_averaged: int, shape: tuple[int, int]) -> sparse.csr_array:
    values = _read(arrays, "average_counts", "f", None)
    cells = _read(arrays, "average_cells", "i", 2, len(values))
    if n_averaged < 0 or (values < 0).any():
        raise ValueError(_OUT_OF_RANGE.format("value"))
    return sparse.csr_array((values, tuple(cells)), shape)


def _entries(arrays: Arrays, guidance: Guidance) -> np.ndarray:
    entries = _read(arrays, "entries", "i", len(guidance.pins))
    if not 0 <= entries.min() <= entries.max() < len(guidance.names):
        raise ValueError(_OUT_OF_RANGE.format("name"))
    return entries
