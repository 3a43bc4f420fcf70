"""Checked, read-only copies of the arrays that a `TopicTree` is made from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse


def frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def parents(values: ArrayLike) -> np.ndarray:
    parent = _integers("parent", values)
    if parent.ndim != 1 or not len(parent) or parent[0] != -1:
        raise ValueError("parent must be one-dimensional and begin with -1, for the root.")
    if ((parent < 0) | (parent >= np.arange(len(parent))))[1:].any():
        raise ValueError("Each topic must come after its parent: 0 <= parent[k] < k.")
    return frozen(parent.astype(np.int32))


def counts(values: Any, n_topics: int) -> sparse.csr_array:
    matrix = sparse.csr_array(
        values if sparse.issparse(values) else np.asarray(values), dtype=np.float64, copy=True
    )
    if matrix.ndim != 2 or matrix.shape[0] != n_topics or not matrix.shape[1]:
        raise ValueError(f"counts must have shape ({n_topics}, terms), not {matrix.shape}.")
    matrix.check_format()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not (np.isfinite(matrix.data) & (matrix.data > 0)).all():
        raise ValueError("counts must be finite and not negative.")
    for part in (matrix.data, matrix.indices, matrix.indptr):
        frozen(part)
    return matrix


def sizes(name: str, values: ArrayLike, length: int) -> np.ndarray:
    array = _integers(name, values)
    if array.shape != (length,) or (array < 0).any():
        raise ValueError(f"{name} must hold {length} counts, none of them negative.")
    return frozen(array.astype(np.int64))


def eta(values: ArrayLike, depth: int) -> np.ndarray:
    given = np.asarray(values, dtype=np.float64)
    if given.shape not in ((), (depth,)) or not (np.isfinite(given) & (given > 0)).all():
        raise ValueError(f"eta must be one positive number, or {depth}: one for each level.")
    return frozen(np.full(depth, given))


def vocabulary(terms: Iterable[str] | None, n_terms: int) -> np.ndarray | None:
    if terms is None:
        return None
    if isinstance(terms, str | bytes | set | frozenset) or hasattr(terms, "token2id"):
        raise TypeError(f"vocabulary must list terms in column order, not be {type(terms)}.")
    if isinstance(terms, dict):
        raise TypeError("vocabulary must list terms in column order: sort the dict by column.")
    words = np.array([str(term) for term in terms], dtype=object)
    if len(words) != n_terms:
        raise ValueError(f"vocabulary has {len(words)} terms, but the counts have {n_terms}.")
    return frozen(words)


def paths(values: ArrayLike | None, parent: np.ndarray, depth: int) -> np.ndarray | None:
    if values is None:
        return None
    rows = _integers("paths", values)
    if rows.ndim != 2 or rows.shape[1] != depth:
        raise ValueError(f"paths must have shape (documents, {depth}), not {rows.shape}.")
    in_range = ((rows >= -1) & (rows < len(parent))).all()
    above, below = rows[:, :-1], rows[:, 1:]
    if (
        not in_range
        or rows[:, 0].any()
        or not ((below == -1) | (below > 0) & (parent[below] == above)).all()
    ):
        raise ValueError(
            "Each row of paths must start at the root and go from parent to child. It may end "
            "in -1s."
        )
    return frozen(rows.astype(np.int32))


def row_mask(values: ArrayLike | None, paths: np.ndarray | None) -> np.ndarray | None:
    if values is None:
        return None
    mask = np.array(values)
    if paths is None or mask.dtype != bool or mask.shape != (len(paths),):
        raise ValueError("is_empty must hold one boolean for each row of paths.")
    return frozen(mask)


def padding(values: ArrayLike | None, parent: np.ndarray, named: list[int]) -> np.ndarray:
    is_only_child = np.append(False, np.bincount(parent[1:])[parent[1:]] == 1)
    if values is None:
        return frozen(is_only_child & (parent > 0) & ~np.isin(np.arange(len(parent)), named))
    mask = np.array(values)
    if mask.dtype != bool or mask.shape != parent.shape or (mask & ~is_only_child).any():
        raise ValueError(f"padding must hold {len(parent)} booleans, true only for only children.")
    return frozen(mask)


def _integers(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold integers, not {array.dtype}.")
    return array
