"""Turning a matrix into the canonical counts that the kernels trust without bounds checks.

scikit-learn is slow to import, so it is imported on use.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.settings import MAX_DOCUMENT_TOKENS, MAX_DOCUMENTS, MAX_TERMS, MAX_TOKENS
from hlda._utils.printing import warn
from hlda._utils.threads import token_spans


def as_counts(X: Any) -> sparse.csr_array:
    """`X` as CSR with positive int32 counts and sorted, distinct indices, within the limits.

    A fractional value goes to the nearest integer, or to 1 where that would be 0. The result
    may share the arrays of `X`, so nothing may write to it.
    """
    matrix = _as_csr(X)
    _check_values(matrix)
    if matrix.dtype != np.int32:
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        _round(matrix.data)
    _check_totals(matrix)
    parts = (matrix.data, matrix.indices, matrix.indptr)
    return sparse.csr_array(
        tuple(part.astype(np.int32, copy=False) for part in parts), shape=matrix.shape
    )


def require_tokens(counts: sparse.csr_array, purpose: str) -> None:
    if counts.nnz == 0:
        raise ValueError(
            f"X holds no words: all {counts.shape[0]} documents are empty, or have only terms "
            f"outside the vocabulary. At least one word is needed {purpose}."
        )


def _as_csr(X: Any) -> sparse.csr_array:
    """A copy in floats, unless `X` is canonical already."""
    if not sparse.issparse(X):
        from sklearn.utils import check_array

        try:
            X = np.asarray(X) if isinstance(X, np.matrix) else X
            X = check_array(X, accept_sparse=True, ensure_all_finite=False, input_name="X")
            if X.dtype.kind not in "biuf":  # nested lists of huge integers, or of None
                X = X.astype(np.float64)
        except OverflowError as error:
            raise ValueError(f"X holds a count over the limit of {MAX_TOKENS:,}.") from error
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must have shape (documents, terms), neither 0; got {X.shape}.")
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold counts.")
    for size, limit, name in zip(
        X.shape, (MAX_DOCUMENTS, MAX_TERMS), ("documents", "terms"), strict=True
    ):
        if size > limit:
            raise ValueError(f"X has {size:,} {name}; the limit is {limit:,}.")
    if not sparse.issparse(X):
        rows, columns = np.nonzero(X)
        return sparse.csr_array((X[rows, columns].astype(np.float64), (rows, columns)), X.shape)
    try:
        shared = _shared_if_canonical(X)
        return _copy_sparse(X) if shared is None else shared
    except ValueError as error:
        raise ValueError(f"X is a malformed sparse matrix: {error}") from error


def _shared_if_canonical(X: Any) -> sparse.csr_array | None:
    if X.format != "csr":
        return None
    parts = X.data, X.indices, X.indptr
    if not all(part.dtype == np.int32 and part.flags.carray for part in parts):
        return None
    matrix = _checked(sparse.csr_array(parts, shape=X.shape))
    return matrix if matrix.has_canonical_format and matrix.data.min(initial=1) > 0 else None


def _copy_sparse(X: Any) -> sparse.csr_array:
    # SciPy's conversions trust the indices, so those are checked first. Values become floats
    # before duplicates are summed, which could overflow a small integer type.
    compressed = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}
    if X.format not in compressed:
        X = X.tocoo()
        return sparse.coo_array((X.data.astype(np.float64), (X.row, X.col)), X.shape).tocsr()
    parts = (X.data.astype(np.float64), X.indices.copy(), X.indptr.copy())
    return _checked(compressed[X.format](parts, shape=X.shape)).tocsr()


def _checked(matrix: Any) -> Any:
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("indptr must not decrease")
    matrix.check_format(full_check=True)
    return matrix


def _check_values(matrix: sparse.csr_array) -> None:
    values = matrix.data
    if values.size == 0 or (values.min() >= 0 and values.max() <= MAX_DOCUMENT_TOKENS):
        return
    position = np.argmin((values >= 0) & (values <= MAX_DOCUMENT_TOKENS))
    value = values[position]
    row = np.searchsorted(matrix.indptr, position, side="right") - 1
    place = f"row {row}, column {matrix.indices[position]}"
    if np.isnan(value):
        raise ValueError(f"X contains NaN at {place}. Use 0 for a term that does not occur.")
    if np.isinf(value):
        raise ValueError(f"X contains infinity at {place}. Counts must be finite.")
    if value < 0:
        raise ValueError(f"Negative values in data: X has {value:g} at {place}, not a count.")
    raise ValueError(
        f"X has a count of {value:g} at {place}, which is too large: the limit is "
        f"{MAX_DOCUMENT_TOKENS:,} tokens a document."
    )


def _round(values: np.ndarray) -> None:
    n_fractional = np.count_nonzero(values != np.rint(values))
    if n_fractional == 0:
        return
    if 2 * n_fractional > values.size:
        from sklearn.exceptions import DataConversionWarning

        warn(
            "X looks like TF-IDF weights or frequencies, not counts: most of its values are "
            "fractional. Each is rounded to a whole count of at least 1. hLDA models counts, so "
            "pass raw text or the output of CountVectorizer.",
            DataConversionWarning,
        )
    np.maximum(np.rint(values, out=values), 1, out=values)


def _check_totals(matrix: sparse.csr_array) -> None:
    # In parts, since each is first widened to 64 bits.
    spans = token_spans(matrix.indptr.astype(np.int64))
    lengths = np.concatenate([matrix[start:stop].sum(axis=1) for start, stop in spans])
    if lengths.max() > MAX_DOCUMENT_TOKENS:
        raise ValueError(
            f"Document {lengths.argmax()} has {lengths.max():,.0f} tokens; the limit is "
            f"{MAX_DOCUMENT_TOKENS:,}. Split it into shorter documents."
        )
    if lengths.sum() > MAX_TOKENS:
        raise ValueError(
            f"X has {lengths.sum():,.0f} tokens; the limit is {MAX_TOKENS:,} a call. Pass fewer "
            "documents."
        )
