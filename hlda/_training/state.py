"""A fit between two sweeps: how it starts, when it has settled, and how it is saved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

import numpy as np
from scipy import sparse

from hlda._core.settings import MAX_DEPTH, PRIOR_RANGE, Priors
from hlda._core.slots import parents_of

Arrays = Mapping[str, np.ndarray]
_TOKENS_AT_ONCE = 10_000_000  # drawing a level takes ten bytes, and keeping it one
_OUT_OF_RANGE = "The saved training state holds a {} that is out of range."


@dataclass(frozen=True)
class Settled:
    """What `method="auto"` saves besides."""

    parents: list[np.ndarray]  # as `Tree` takes them, free slots included
    is_distinct: bool  # whether the paths are of the distinct documents; release 1 had all
    shaped_at: int  # this and the rest as in `Stage`
    n_averaged: int
    average: sparse.csr_array | None


@dataclass(frozen=True)
class Snapshot:
    seed: int
    trace: tuple[float, ...]  # the log joint probability after each sweep
    priors: Priors
    paths: np.ndarray  # (documents, depth) slots
    levels: np.ndarray  # (tokens,)
    settled: Settled | None = None

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            "seed": np.array(self.seed, np.uint64),
            "trace": np.array(self.trace, float),
            "paths": self.paths.copy(),
            "levels": self.levels.copy(),
            **asdict(self.priors),
        }
        if (more := self.settled) is None:
            return arrays
        average = sparse.coo_array((1, 1)) if more.average is None else more.average.tocoo()
        return arrays | {
            "widths": np.array([len(parent) for parent in more.parents], np.int64),
            "stage": np.array([more.shaped_at, 1, more.n_averaged, 0], np.int64),
            "average_cells": np.array(average.coords[::-1], np.int32),
            "average_counts": average.data.copy(),
            **({"is_distinct": np.ones(1, np.int64)} if more.is_distinct else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, counts: sparse.csr_array, depth: int | None) -> Snapshot:
        """Checked against the documents, and against `depth` unless that is None."""
        paths = _read(arrays, "paths", "i", counts.shape[0], depth)
        levels = _read(arrays, "levels", "u", int(counts.data.sum(dtype=np.int64)))
        if not levels.max(initial=0) < paths.shape[1] <= MAX_DEPTH:
            raise ValueError(_OUT_OF_RANGE.format("level"))
        parents, trace = parents_of(paths), _read(arrays, "trace", "f", None)
        settled = None
        if "stage" in arrays:
            settled = _settled(arrays, parents, counts.shape, len(trace))
        return cls(
            int(_read(arrays, "seed", "u")),
            tuple(trace.tolist()),
            _priors(arrays, paths.shape[1]),
            paths.astype(np.int32),
            levels.astype(np.uint8),
            settled,
        )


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


def has_levelled(trace: list[float], window: int, tol: float) -> bool:
    """Whether the last `window` sweeps beat the `window` before by less than `tol`, relatively."""
    if tol == 0 or len(trace) < 2 * window:
        return False
    recent, before = np.mean(trace[-window:]), np.mean(trace[-2 * window : -window])
    return bool(recent - before <= tol * abs(before))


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


def _settled(
    arrays: Arrays, parents: list[np.ndarray], shape: tuple[int, int], n_sweeps: int
) -> Settled:
    widths = _read(arrays, "widths", "i", len(parents))
    spare = widths - [len(parent) for parent in parents]
    if spare[0] or spare.min() < 0 or spare.max() > shape[0]:
        raise ValueError("The saved training state holds a tree that does not fit its paths.")
    # The others are for release 1's search, which went on between sweeps.
    shaped_at, _, n_averaged, _ = _read(arrays, "stage", "i", 4).tolist()
    values = _read(arrays, "average_counts", "f", None)
    cells = _read(arrays, "average_cells", "i", 2, len(values))
    if not 0 <= shaped_at <= n_sweeps or n_averaged < 0 or (values < 0).any():
        raise ValueError(_OUT_OF_RANGE.format("value"))
    return Settled(
        [np.pad(parent, (0, extra)) for parent, extra in zip(parents, spare, strict=True)],
        "is_distinct" in arrays,
        shaped_at,
        n_averaged,
        sparse.csr_array((values, (*cells[::-1],)), (widths.sum(), shape[1]))
        if n_averaged
        else None,
    )
