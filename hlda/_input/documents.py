"""Telling apart the kinds of input: count matrices, raw strings and token lists."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.columns import Ids
from hlda._utils.printing import shortened, warn
from hlda.text._segmenting import count_words

_SENTENCE_WORDS = 8


def materialise(X: Any) -> Any:
    """Turn an iterable that may be readable only once into a list."""
    if isinstance(X, os.PathLike):
        raise ValueError("X is a path. Read the documents first, with hlda.readers.")
    if isinstance(X, str | bytes | Mapping | Set | None) and not sparse.issparse(X):
        raise ValueError(
            f"X must be a count matrix or a sequence of documents; got {type(X).__name__}. "
            "Put a single document in a list."
        )
    if hasattr(X, "dask") and hasattr(X, "columns"):
        raise ValueError(
            "X is a Dask DataFrame. Pass its column of text, or X.compute(), or see "
            "hlda.distributed to fit on a cluster."
        )
    if (arrow := sys.modules.get("pyarrow")) and isinstance(X, arrow.RecordBatch):
        return arrow.table(X)  # narwhals knows only tables
    is_array = sparse.issparse(X) or hasattr(X, "__array__") or _through_narwhals(X) is not None
    if not is_array and isinstance(X, Iterable) and not isinstance(X, list):
        return list(X)
    return X


def as_text(X: Any) -> list[Any] | None:
    """`X` as a list of strings or a list of token lists, or None if it is not text.

    A missing document (None or NaN) becomes an empty one, so that rows keep their places.
    """
    items = _rows_that_may_be_text(X)
    if items is None:
        return None
    if not items:
        raise ValueError("X holds no documents: the corpus is empty.")
    for item in items:
        if isinstance(item, str):
            return _as_strings(items)
        if isinstance(item, bytes):
            raise ValueError("X holds bytes. Decode them, or read the files with hlda.readers.")
        if _is_collection(item) and len(item):
            first = next(iter(item))
            if isinstance(first, tuple):
                raise ValueError(
                    "X holds lists of pairs, like a gensim corpus. Convert it with "
                    "hlda.interop.from_gensim."
                )
            return _as_token_lists(items) if isinstance(first, str) else None
        if not (_is_collection(item) or _is_missing(item)):
            return None
    return _as_token_lists(items) if any(map(_is_collection, items)) else [""] * len(items)


def ids_of(X: Any) -> Ids | None:
    if (native := _through_narwhals(X)) is None:
        return None
    from narwhals.stable.v2 import maybe_get_index

    return None if (index := maybe_get_index(native)) is None else Ids(index, index.name)


def check_index(ids: Ids | None, **given: Any) -> None:
    """Rows are paired by position, which is a mistake where two indexes say otherwise."""
    for name, values in given.items():
        if ids and (other := ids_of(values)) and not other.values.equals(ids.values):
            raise ValueError(
                f"{name} and X have different indexes, so their rows may not match. To pair them "
                f"by index, pass {name}.loc[X.index]; by position, {name}.to_numpy()."
            )


def _rows_that_may_be_text(X: Any) -> list[Any] | None:
    if isinstance(X, list):
        return X
    if sparse.issparse(X):
        return None
    native = _through_narwhals(X)
    if hasattr(native, "columns"):
        return _text_column(native) if all(native.shape) else []
    if native is not None and native.is_null().all():
        return [None] * len(native)
    array = np.asarray(X)
    if array.dtype.kind not in "OUST" or array.ndim not in (1, 2):
        return None
    if array.ndim == 2 and array.size and not isinstance(array[0, 0], str | bytes):
        return None
    return (array[:, 0] if array.shape[1:] == (1,) else array).tolist()


def _through_narwhals(X: Any) -> Any:
    """A table or column of pandas, polars, Arrow and their like as narwhals', or else None."""
    if isinstance(X, np.ndarray | list | None) or sparse.issparse(X):
        return None
    import narwhals.stable.v2 as narwhals

    try:
        native = narwhals.from_native(X, pass_through=True, allow_series=True)
    except narwhals.exceptions.DuplicateError as error:
        raise ValueError(f"The columns of X must have different names. {error}") from error
    if isinstance(native, narwhals.LazyFrame):
        raise ValueError("X is a lazy table. Collect it first, and pass its column of text.")
    return native if isinstance(native, narwhals.DataFrame | narwhals.Series) else None


def _text_column(table: Any) -> list[Any] | None:
    from narwhals.stable.v2 import Boolean

    for name, dtype in table.schema.items():
        if dtype.is_numeric() or dtype == Boolean:
            continue
        items = table.get_column(name).to_list()
        if any(isinstance(item, str) or _is_collection(item) for item in items):
            if table.shape[1] > 1:
                raise ValueError(
                    f"Column {name!r} of X holds text, not counts. Pass the one column that holds "
                    "the documents. In pandas, ids may go in the index."
                )
            return items
    return None


def column_names(X: Any) -> np.ndarray | None:
    names = getattr(_through_narwhals(X), "columns", [None])
    return np.array(names, dtype=object) if all(isinstance(name, str) for name in names) else None


def warn_of_whole_texts(documents: list[Any]) -> None:
    sample = [tokens for tokens in documents[:: 1 + len(documents) // 500] if tokens]
    if not sample or isinstance(sample[0], str):
        return
    # A key phrase can be as long as a short text, but it has others beside it.
    texts = [
        longest
        for tokens in sample
        if count_words(longest := max(tokens, key=len)) >= min(2 * len(tokens), _SENTENCE_WORDS)
    ]
    if 2 * len(texts) > len(sample):
        warn(
            f"X holds lists of whole texts, such as {shortened(texts[0], 50)!r}, and "
            "each is counted as one term. Pass one string a document, as in "
            '[row[-1] for row in X] or [" ".join(row) for row in X].'
        )


def _as_strings(items: list[Any]) -> list[str]:
    for row, item in enumerate(items):
        if not (isinstance(item, str) or _is_missing(item)):
            raise ValueError(
                f"Document {row} is of type {type(item).__name__}, but others are strings."
            )
    return [item if isinstance(item, str) else "" for item in items]


def _as_token_lists(items: list[Any]) -> list[list[str]]:
    for row, item in enumerate(items):
        is_tokens = _is_collection(item) and all(isinstance(token, str) for token in item)
        if not (is_tokens or _is_missing(item)):
            raise ValueError(f"Document {row} is not a list of string tokens, as others are.")
    return [[] if _is_missing(item) else list(item) for item in items]


def _is_collection(item: Any) -> bool:
    if isinstance(item, np.ndarray):
        return item.ndim > 0
    return isinstance(item, Sequence) and not isinstance(item, str | bytes)


def _is_missing(item: Any) -> bool:
    if isinstance(item, float):
        return math.isnan(item)
    return item is None or type(item).__name__ == "NAType"
