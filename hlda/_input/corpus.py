"""The checked corpus: what `X` becomes, once, before any fitting or placing."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.columns import Columns, Ids, check_vocabulary
from hlda._input.documents import (
    as_text,
    count_all_terms,
    count_known_terms,
    ids_of,
    materialise,
    read_new,
)
from hlda._input.embeddings import matched
from hlda._input.matrices import as_counts


@dataclass(frozen=True)
class Documents:
    counts: sparse.csr_array  # (documents, terms), as `as_counts` gives them
    columns: Columns
    texts: list[Any] | None = None  # strings or token lists; None if X was counts
    ids: Ids | None = None
    vectors: np.ndarray | None = None  # (documents, dimensions) unit rows

    @classmethod
    def in_new_columns(cls, X: Any, vectorizer: Any, vocabulary: Any) -> Documents:
        """The input of a first fit, which decides the terms."""
        texts = as_text(X := materialise(X))
        return cls(*read_new(texts or X, vectorizer, vocabulary), texts, ids_of(X))

    @classmethod
    def in_columns(cls, X: Any, columns: Columns, n_terms: int) -> Documents:
        """In the terms of a fitted model, without those that it does not know."""
        texts = as_text(X := materialise(X))
        counts = as_counts(X) if texts is None else count_known_terms(texts, columns)
        if counts.shape[1] != n_terms:
            raise ValueError(  # in scikit-learn's words
                f"X has {counts.shape[1]} features, but HierarchicalLDA is expecting {n_terms} "
                "features as input."
            )
        return cls(counts, columns, texts, ids_of(X))

    @classmethod
    def in_more_columns(cls, X: Any, columns: Columns, n_terms: int, vocabulary: Any) -> Documents:
        """In the terms of a fitted model and then, for text, in the new ones of `X`."""
        texts = as_text(X := materialise(X))
        if texts is None or columns.vectorizer is None:
            return cls.in_columns(X, columns, n_terms).with_vocabulary(vocabulary)
        return cls(*count_all_terms(texts, columns, vocabulary), texts, ids_of(X))

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def with_vectors(self, vectors: np.ndarray | None) -> Documents:
        return replace(self, vectors=matched(vectors, self.counts))

    def with_vocabulary(self, vocabulary: Any) -> Documents:
        """Names the columns, unless they have other names already."""
        if vocabulary is None:
            return self
        terms, known = check_vocabulary(vocabulary, self.counts.shape[1]), self.columns.vocabulary
        if known is not None and not np.array_equal(terms, known):
            raise ValueError("vocabulary differs from the terms that the model was fitted with.")
        return replace(self, columns=replace(self.columns, vocabulary=terms))
