"""Bottom-k sampling of a corpus that is never whole in memory: the rows of lowest random key."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from hlda._input.documents import as_text, materialise
from hlda._input.matrices import as_counts

# Sizes are in bytes of text. A sample is some 190,000 documents of 100 words, so a subject of one
# document in 2,000 has about a hundred in it.
SAMPLE_SIZE = 2**27
FEWEST_SAMPLED = 100  # documents, however long
N_FAVOURED = 10_000  # labelled documents, which steer a fit only if they are in the sample
CHUNK_SIZE = 2**24  # of the documents that join a tree at once
_ROW_SIZE, _TOKEN_SIZE = 100, 6
_SEED = 0x51A7_9E03_C4D2_68BF  # not a usual one, which may also have made or shuffled the corpus

Rows: TypeAlias = list[Any] | sparse.csr_array  # strings, lists of tokens, or canonical counts


def as_rows(X: Any) -> Rows:
    X = materialise(X)
    if isinstance(X, list) and X and all(map(sparse.issparse, X)):  # a Dask bag's partition
        X = sparse.vstack(X)
    if not (len(X) if isinstance(X, list) else np.shape(X)[:1] != (0,)):
        return []
    texts = as_text(X)
    return as_counts(X) if texts is None else texts


def keys(start: int, n_rows: int, labelled: Sequence[int] = (), n_before: int = 0) -> np.ndarray:
    """A random key from 0 to 1 for each row from `start`, however the corpus is cut.

    The `labelled` rows come first, until with the `n_before` there are N_FAVOURED.
    """
    drawn = np.random.Generator(np.random.PCG64(_SEED).advance(int(start))).random(n_rows)
    drawn[list(labelled[: max(0, N_FAVOURED - n_before)])] /= 2**32
    return drawn


def encoded(documents: list[Any]) -> Iterator[bytes]:
    for document in documents:
        text = document if isinstance(document, str) else " ".join(document)
        yield text.encode(errors="surrogatepass")


def sizes_of(rows: Rows) -> np.ndarray:
    if isinstance(rows, list):
        return _ROW_SIZE + np.fromiter(map(len, encoded(rows)), np.int64, len(rows))
    return _ROW_SIZE + _TOKEN_SIZE * rows.sum(axis=1, dtype=np.int64)


def taken(rows: Any, which: np.ndarray) -> Any:
    """Some rows, by number, of a list or an array."""
    return [rows[row] for row in which.tolist()] if isinstance(rows, list) else rows[which]


def joined(parts: Sequence[Rows], n_terms: int = 0) -> Rows:
    """Counts are made as wide as the widest part, and at least `n_terms`."""
    tables = [part for part in parts if not isinstance(part, list)]
    if not tables:
        return list(chain.from_iterable(parts))
    if any(part for part in parts if isinstance(part, list)):
        raise ValueError("Some of the documents are text, and others are counts.")
    n_terms = max(n_terms, *(table.shape[1] for table in tables))
    widened = [
        sparse.csr_array((table.data, table.indices, table.indptr), (table.shape[0], n_terms))
        for table in tables
    ]
    return sparse.vstack(widened, format="csr")


def in_chunks(sizes: np.ndarray) -> list[np.ndarray]:
    """The numbers of rows with these sizes, in runs that each just reach CHUNK_SIZE."""
    ends, cuts = np.append(0, sizes.cumsum()), [0]
    while cuts[-1] < len(sizes):
        cuts.append(min(int(np.searchsorted(ends, ends[cuts[-1]] + CHUNK_SIZE)), len(sizes)))
    return np.split(np.arange(len(sizes)), cuts[1:])[:-1]
