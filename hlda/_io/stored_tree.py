"""A fitted tree as the named arrays of a model file, and the checks on the way back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.settings import MAX_DEPTH, Priors

MAX_COUNT = 2**53  # the last integer that sums of float64 counts hold exactly
_PRIOR_BOUND = 1e15
_MAX_VECTOR_WEIGHT = 1000

Arrays = Mapping[str, np.ndarray]


def to_arrays(fitted: Fitted) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {
        "parent": np.asarray(fitted.parent, np.int32),
        "n_documents": np.asarray(fitted.n_documents, np.int64),
    }
    for name, values in asdict(fitted.priors).items():
        arrays[f"priors/{name}"] = np.asarray(values, np.float64)
    for name, table in (("counts", fitted.counts), ("profiles", fitted.profiles)):
        if table is not None:
            arrays |= table_to_arrays(name, table, np.float64)
    for name, dtype in ("is_fixed", np.bool_), ("vector_sums", np.float64):
        if (values := getattr(fitted, name)) is not None:
            arrays[name] = np.asarray(values, dtype)
    return arrays | {"vector_weight": np.array([fitted.vector_weight], np.float64)}


def table_to_arrays(name: str, table: sparse.csr_array, dtype: Any) -> dict[str, np.ndarray]:
    table = table.astype(dtype, copy=True)
    table.sum_duplicates()
    return {
        f"{name}/data": table.data,
        f"{name}/indices": table.indices.astype(np.int32, copy=False),
        f"{name}/indptr": table.indptr.astype(np.int64, copy=False),
    }


def from_arrays(arrays: Arrays, n_terms: int) -> Fitted:
    """Rebuild the tree, checking all that the kernels take for granted."""
    priors = _read_priors(arrays)
    parent = take(arrays, "parent", np.int32, None)
    _check_links(parent, priors.depth)
    n_documents = take(arrays, "n_documents", np.int64, len(parent))
    _check_sizes(n_documents, parent)
    shape = (len(parent), n_terms)
    counts = read_table(arrays, "counts", shape)
    profiles = read_table(arrays, "profiles", shape) if "profiles/data" in arrays else None
    is_fixed = take(arrays, "is_fixed", np.bool_, len(parent)) if "is_fixed" in arrays else None
    vector_sums = None
    if "vector_sums" in arrays:
        vector_sums = take(arrays, "vector_sums", np.float64, len(parent), None)
        if not (vector_sums.size and (np.abs(vector_sums) <= MAX_COUNT).all()):
            raise ValueError("array 'vector_sums' is out of range")
    weight = float(take_within(arrays, "vector_weight", np.float64, 1, 0, _MAX_VECTOR_WEIGHT)[0])
    return Fitted(
        parent, counts, n_documents, priors, None, profiles, is_fixed, vector_sums, weight
    )


def take(arrays: Arrays, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
    """The array `name`, which must have this type and shape. None allows any length."""
    if name not in arrays:
        raise ValueError(f"array {name!r} is missing")
    array = arrays[name]
    if array.dtype != dtype:
        raise ValueError(f"array {name!r} has type {array.dtype}, not {np.dtype(dtype)}")
    if array.ndim != len(shape) or any(
        wanted not in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"array {name!r} has shape {array.shape}, which does not fit the tree")
    return array


def take_within(
    arrays: Arrays, name: str, dtype: Any, length: int | None, low: float, high: float
) -> np.ndarray:
    """As `take`, for a row of values from `low` to `high`."""
    values = take(arrays, name, dtype, length)
    if not ((values >= low) & (values <= high)).all():
        raise ValueError(f"array {name!r} is out of range")
    return values


def _read_priors(arrays: Arrays) -> Priors:
    depth = len(take(arrays, "priors/eta", np.float64, None))
    if not 1 <= depth <= MAX_DEPTH:
        raise ValueError(f"its depth, {depth}, is not from 1 to {MAX_DEPTH}")
    priors = {}
    for name in ("stop", "go", "alpha", "eta", "gamma"):
        n_values = depth if name in ("alpha", "eta") else depth - 1
        values = priors[name] = take(arrays, f"priors/{name}", np.float64, n_values)
        lowest = 0 if name == "alpha" else 1 / _PRIOR_BOUND  # GEM's deep shares are tiny
        if not ((values > lowest) & (values < _PRIOR_BOUND)).all():
            raise ValueError(f"prior {name!r} is out of range")
    return Priors(**priors)


def _check_links(parent: np.ndarray, depth: int) -> None:
    above = parent[1:]
    if parent[:1].tolist() != [-1] or ((above < 0) | (above > np.arange(len(above)))).any():
        raise ValueError("its parent links are broken: each topic must come after its parent")
    ancestors = np.setdiff1d(np.arange(len(parent)), above)
    for _ in range(depth - 1):
        ancestors = parent[ancestors]
        if (ancestors < 0).any():
            raise ValueError("its parent links are broken: a leaf is above the last level")
    if ancestors.any():
        raise ValueError("its parent links are broken: a leaf is below the last level")


def _check_sizes(n_documents: np.ndarray, parent: np.ndarray) -> None:
    if n_documents[0] < 1 or n_documents.min() < 0 or n_documents.max() > MAX_COUNT:
        raise ValueError("array 'n_documents' is out of range")
    below = np.bincount(parent[1:], n_documents[1:], minlength=len(parent))
    if (below != n_documents)[parent[1:]].any():
        raise ValueError("array 'n_documents' does not add up from children to parents")


def read_table(
    arrays: Arrays, name: str, shape: tuple[int, int], dtype: Any = np.float64, least: float = 0
) -> sparse.csr_array:
    data = take(arrays, f"{name}/data", dtype, None)
    indices = take(arrays, f"{name}/indices", np.int32, len(data))
    indptr = take(arrays, f"{name}/indptr", np.int64, shape[0] + 1)
    if indptr[0] != 0 or indptr[-1] != len(data) or (indptr[1:] < indptr[:-1]).any():
        raise ValueError(f"array '{name}/indptr' does not divide the entries into rows")
    if ((indices < 0) | (indices >= shape[1])).any():
        raise ValueError(f"array '{name}/indices' is out of range")
    if not ((data >= least) & (data <= MAX_COUNT)).all():
        raise ValueError(f"array '{name}/data' is out of range")
    if len(data) < 2**31:
        indptr = indptr.astype(np.int32)
    table = sparse.csr_array((data, indices, indptr), shape)
    if not table.has_canonical_format:
        raise ValueError(f"array '{name}/indices' is not increasing within each row")
    return table
