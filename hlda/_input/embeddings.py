"""Documents' embeddings, given or encoded, as the float32 unit rows that training and placing take.

A row of zeros stands for a document that has nothing to embed.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._encoders.files import SavedName
from hlda._encoders.languages import Sample
from hlda._input.encoders import Encoding, Stamp, choose, is_auto

MAX_DIMENSIONS = 16_384
_BLOCK_CELLS = 1 << 20  # scaled at once, in double precision


def fit_vectors(
    texts: list[Any] | None, embeddings: Any, encoder: Any, method: str
) -> tuple[np.ndarray | None, Stamp | None]:
    """For a first fit: `embeddings`, or else the encoder's vectors and what identifies it."""
    has_embeddings = embeddings is not None and embeddings is not False
    if method == "gibbs" and (has_embeddings or encoder is not None):
        raise ValueError(
            "method='gibbs' samples the model of words alone, and takes no embeddings or encoder."
        )
    if has_embeddings:
        return unit_rows(embeddings, "embeddings"), None
    if encoder is None or embeddings is False:
        return None, None
    if texts is None:
        raise ValueError(
            "The encoder needs text, but X holds counts. Pass the texts, or their vectors as "
            "embeddings=."
        )
    encoding = encoding_for(texts, encoder)
    return encoding.vectors(texts), encoding.stamp()


def encoding_for(texts: list[Any], encoder: Any) -> Encoding:
    return Encoding(choose(Sample(texts)) if is_auto(encoder) else encoder, _encoders_rows)


def vectors_for(
    fitted: Fitted,
    texts: list[Any] | None,
    embeddings: Any,
    encoder: Any,
    stamp: Stamp | None,
) -> np.ndarray | None:
    """For a fitted tree: `embeddings`, or else the encoder's vectors. None goes by words."""
    if fitted.vector_sums is None:
        if embeddings is not None:
            raise ValueError(
                "This model was fitted without embeddings, so it has nothing to compare them "
                "with. Leave them out, or fit again with embeddings= or encoder=."
            )
        return None
    width = fitted.vector_sums.shape[1]
    if embeddings is not None:
        return unit_rows(embeddings, "embeddings", width)
    if encoder is None or texts is None:
        return None
    if is_auto(encoder):  # as in the fit, and not by these texts
        if stamp is None or stamp["name"] is None:
            raise ValueError(
                "encoder='auto' cannot tell which encoder made this model's embeddings. Name it."
            )
        encoder = SavedName(stamp["name"])
    encoding = Encoding(encoder, _encoders_rows)
    if stamp is not None:
        encoding.require(stamp)
    vectors = encoding.vectors(texts)
    if vectors is not None:
        _check_width(vectors, "The encoder's result", width)
    return vectors


def require_documents(X: Any, embeddings: Any) -> None:
    """For the methods whose `X` is optional."""
    if X is None and embeddings is not None and embeddings is not False:
        raise ValueError("embeddings were given without their documents. Pass those as X.")


def check_row_count(vectors: np.ndarray, n_documents: int) -> None:
    if len(vectors) != n_documents:
        raise ValueError(
            f"embeddings has {len(vectors):,} rows, but there are {n_documents:,} documents. "
            "Give one row a document, empty ones included, in the same order."
        )


def matched(vectors: np.ndarray | None, counts: sparse.csr_array) -> np.ndarray | None:
    """`vectors`, once it is known that every document with words has one."""
    if vectors is not None:
        check_row_count(vectors, counts.shape[0])
        if len(rows := np.flatnonzero(~vectors.any(axis=1) & (np.diff(counts.indptr) > 0))):
            raise ValueError(
                f"The embedding of document {rows[0]:,} is all zeros, which has no direction "
                f"({len(rows):,} in all). Only a document with no words may have such a row."
            )
    return vectors


def unit_rows(values: Any, name: str, width: int | None = None) -> np.ndarray:
    table = _as_table(values, name)
    _check_width(table, name, width)
    if not 2 <= table.shape[1] <= MAX_DIMENSIONS:
        raise ValueError(
            f"{name} must have from 2 to {MAX_DIMENSIONS:,} columns, one a dimension; got shape "
            f"{table.shape}."
        )
    unit, step = np.empty(table.shape, np.float32), _BLOCK_CELLS // table.shape[1]
    for start in range(0, len(table), step):
        block = np.array(table[start : start + step], np.float64, order="C")
        largest = np.abs(block).max(axis=1, keepdims=True)
        if not (is_finite := np.isfinite(largest)).all():
            row = start + int(is_finite.argmin())
            raise ValueError(f"{name} holds NaN or infinity, first in row {row:,}.")
        block /= np.where(largest > 0, largest, 1)  # or the squares could overflow
        unit[start : start + step] = block / np.linalg.norm(block, axis=1, keepdims=True).clip(1)
    return unit


def _check_width(table: np.ndarray, name: str, width: int | None) -> None:
    if width is not None and table.shape[1] != width:
        raise ValueError(
            f"{name} has {table.shape[1]:,} columns, but the model's embeddings have {width:,}. "
            "Use the encoder that the model was fitted with."
        )


def _encoders_rows(values: Any, width: int | None) -> np.ndarray:
    return unit_rows(values, "The encoder's result for a batch", width)


def _as_table(values: Any, name: str) -> np.ndarray:
    wanted = f"{name} must be a dense array of real numbers, of shape (documents, dimensions)"
    if sparse.issparse(values):
        raise ValueError(f"{wanted}; got a sparse one. Call its toarray().")
    try:
        table = np.asarray(values)
        if table.dtype == object and table.ndim:  # such as a table's column of arrays
            table = np.array(table.tolist(), np.float64)
    except (TypeError, ValueError, RuntimeError) as error:  # PyTorch raises the last
        raise ValueError(f"{wanted} ({error}).") from error
    if table.ndim != 2 or table.dtype.kind not in "biuf":
        got = f"shape {table.shape} and dtype {table.dtype}" if table.ndim else repr(values)
        raise ValueError(f"{wanted}; got {got}.")
    return table
