"""The checked corpus: what `X` becomes, once, before any fitting or placing.

The vectorizers need scikit-learn, which is slow to import, so they are imported on use.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.columns import Columns, Ids, StoredTokeniser, check_vocabulary
from hlda._input.documents import as_text, column_names, ids_of, materialise, warn_of_whole_texts
from hlda._input.embeddings import matched
from hlda._input.matrices import as_counts
from hlda._utils.threads import token_spans
from hlda.text._non_answers import are_non_answers


@dataclass(frozen=True)
class Documents:
    counts: sparse.csr_array  # (documents, terms), as `as_counts` gives them
    n_unknown: np.ndarray  # (documents,) uses of words that are not terms
    is_blank: np.ndarray  # (documents,) no text, a placeholder or a non-answer; or no counts
    columns: Columns
    texts: list[Any] | None = None  # strings or token lists; None if X was counts
    ids: Ids | None = None
    vectors: np.ndarray | None = None  # (documents, dimensions) unit rows, or zeros for none

    @classmethod
    def in_new_columns(cls, X: Any, vectorizer: Any, vocabulary: Any) -> Documents:
        """The input of a first fit, which decides the terms."""
        from hlda.text._tokenising import fit_terms

        if (texts := as_text(X := materialise(X))) is None:
            counts, names = as_counts(X), column_names(X)
            terms = names if vocabulary is None else check_vocabulary(vocabulary, counts.shape[1])
            return cls._of_counts(counts, Columns(terms, None, names), X)
        _refuse_vocabulary(vocabulary)
        is_blank = _are_blank(texts)
        fitted, (counts, n_unknown) = fit_terms(vectorizer, _blanked(texts, is_blank))
        columns = _named_by(fitted, counts, Columns(n_unknown=int(n_unknown.sum())))
        return cls(as_counts(counts), n_unknown, is_blank, columns, texts, ids_of(X))

    @classmethod
    def in_columns(cls, X: Any, columns: Columns, n_terms: int) -> Documents:
        """In the terms of a fitted model, without those that it does not know."""
        if (texts := as_text(X := materialise(X))) is None:
            return cls._of_counts(_in_order(X, columns, n_terms), columns, X)
        is_blank = _are_blank(texts)
        counts, n_unknown = _count(_blanked(texts, is_blank & columns.skips_non_answers), columns)
        return cls(as_counts(counts), n_unknown, is_blank, columns, texts, ids_of(X))

    @classmethod
    def in_more_columns(cls, X: Any, columns: Columns, n_terms: int, vocabulary: Any) -> Documents:
        """In the terms of a fitted model and then, for text, in the new ones of `X`."""
        from hlda.text._tokenising import extend_terms

        if (texts := as_text(X := materialise(X))) is None or columns.vectorizer is None:
            return cls.in_columns(X, columns, n_terms).with_vocabulary(vocabulary)
        _refuse_vocabulary(vocabulary)
        is_blank = _are_blank(texts)
        readable = _blanked(texts, is_blank & columns.skips_non_answers)
        fitted, (counts, n_unknown) = extend_terms(columns.vectorizer, readable)
        columns = _named_by(fitted, counts, columns)
        return cls(as_counts(counts), n_unknown, is_blank, columns, texts, ids_of(X))

    @classmethod
    def _of_counts(cls, counts: sparse.csr_array, columns: Columns, X: Any) -> Documents:
        n_unknown, is_blank = np.zeros(counts.shape[0], np.int32), np.diff(counts.indptr) == 0
        return cls(counts, n_unknown, is_blank, columns, None, ids_of(X))

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    @property
    def has_evidence(self) -> np.ndarray:
        """Whether each document has a known word or a vector to be placed by."""
        has_words = np.diff(self.counts.indptr) > 0
        return has_words if self.vectors is None else has_words | self.vectors.any(axis=1)

    @property
    def is_empty(self) -> np.ndarray:
        return self.is_blank & ~self.has_evidence

    @cached_property
    def hashes(self) -> np.ndarray:
        """What a model remembers a row by, in place of its text."""
        if self.texts is not None:
            return hash_texts(self.texts)
        spans = token_spans(self.counts.indptr.astype(np.int64))
        return _hashed(chain.from_iterable(_as_bytes(self.counts[a:b]) for a, b in spans))

    def only(self, rows: np.ndarray) -> Documents:
        """These rows, by number."""
        return Documents(
            self.counts[rows],
            self.n_unknown[rows],
            self.is_blank[rows],
            self.columns,
            None if self.texts is None else [self.texts[row] for row in rows.tolist()],
            vectors=None if self.vectors is None else self.vectors[rows],
        )

    def distinct(self) -> np.ndarray:
        """The first row of each set of copies, and no empty row."""
        rows = np.sort(np.unique(self.hashes, return_index=True)[1])
        return rows[~self.is_empty[rows]]

    def in_first(self, n_terms: int) -> Documents:
        """As they were read before the later terms were added."""
        if self.counts.shape[1] == n_terms:
            return self
        n_unknown = self.n_unknown + self.counts[:, n_terms:].sum(axis=1)
        return replace(self, counts=self.counts[:, :n_terms], n_unknown=n_unknown)

    def with_and_without_vectors(self) -> list[Documents]:
        """By words alone, and then with the vectors if there are any."""
        return [replace(self, vectors=None), self][: 1 + (self.vectors is not None)]

    def emptied(self, is_emptied: np.ndarray) -> Documents:
        """With no counts and no vector in these rows."""
        if not is_emptied.any():
            return self
        counts = sparse.csr_array(self.counts.multiply(~is_emptied[:, None]), dtype=np.int32)
        counts.eliminate_zeros()
        vectors = None if self.vectors is None else self.vectors * ~is_emptied[:, None]
        return replace(self, counts=as_counts(counts), vectors=vectors)

    def with_vectors(self, vectors: np.ndarray | None) -> Documents:
        """An encoder gives a vector even to a blank text, which is then no evidence."""
        vectors = matched(vectors, self.counts)
        is_read = self.texts is None or not self.columns.skips_non_answers
        if vectors is not None and not is_read and self.is_blank.any():
            vectors = vectors * ~self.is_blank[:, None]
        return replace(self, vectors=vectors)

    def with_vocabulary(self, vocabulary: Any) -> Documents:
        """Names the columns, unless they have other names already."""
        if vocabulary is None:
            return self
        terms, known = check_vocabulary(vocabulary, self.counts.shape[1]), self.columns.vocabulary
        if known is not None and not np.array_equal(terms, known):
            raise ValueError("vocabulary differs from the terms that the model was fitted with.")
        return replace(self, columns=replace(self.columns, vocabulary=terms))


def hash_texts(texts: Iterable[Any]) -> np.ndarray:
    """Models store these, so they can never change. Spaces and line ends have no say."""
    whole = (text if isinstance(text, str) else "\0".join(text) for text in texts)
    encoded = (text.encode(errors="surrogatepass") for text in whole)
    return _hashed(text.translate(None, b" \t\r\n") for text in encoded)


def _as_bytes(counts: sparse.csr_array) -> Iterable[bytes]:
    entries = np.column_stack([counts.indices, counts.data]).astype("<i4", copy=False).tobytes()
    return (entries[8 * start : 8 * stop] for start, stop in pairwise(counts.indptr.tolist()))


def _hashed(rows: Iterable[bytes]) -> np.ndarray:
    digests = b"".join([hashlib.sha256(row).digest()[:8] for row in rows])
    return np.frombuffer(digests, ">u8").astype(np.uint64)


BLANK = _hashed([b""])[0]  # every blank row has this hash, so it can name none of them


def _are_blank(texts: list[Any]) -> np.ndarray:
    if isinstance(texts[0], str):
        return are_non_answers(texts)
    warn_of_whole_texts(texts)
    return np.array([not tokens for tokens in texts])


def _blanked(texts: list[Any], is_blank: np.ndarray) -> list[Any]:
    texts = list(texts)
    for row in np.flatnonzero(is_blank).tolist():
        texts[row] = texts[row][:0]
    return texts


def _count(texts: list[Any], columns: Columns) -> tuple[Any, np.ndarray]:
    """The counts of the known terms, and each document's number of unknown ones."""
    if isinstance(columns.tokeniser, StoredTokeniser):
        return columns.tokeniser.count(texts)
    if columns.tokeniser is not None:
        from hlda.text._tokenising import count_terms

        return count_terms(columns.tokeniser, texts)
    if columns.vocabulary is None or isinstance(texts[0], str):
        raise ValueError(
            "X is text, but this model was fitted on counts and has no tokeniser. Pass counts "
            "with the columns it was fitted on or, once its terms are named (vocabulary= or "
            "set_vocabulary), lists of tokens."
        )
    column_of = {term: column for column, term in enumerate(columns.vocabulary)}
    rows = [[column_of[token] for token in tokens if token in column_of] for tokens in texts]
    indptr = np.cumsum([0, *map(len, rows)])
    indices = np.fromiter((column for row in rows for column in row), np.int64, indptr[-1])
    shape = (len(rows), len(columns.vocabulary))
    # The fit saw counts alone, so it cannot say how many unknown words are ordinary.
    return sparse.csr_array((np.ones(len(indices)), indices, indptr), shape), np.zeros(len(rows))


def _in_order(X: Any, columns: Columns, n_terms: int) -> sparse.csr_array:
    """Counts in the model's columns. A table's are matched by name."""
    counts, names = as_counts(X), column_names(X)
    if counts.shape[1] != n_terms:
        raise ValueError(  # in scikit-learn's words
            f"X has {counts.shape[1]} features, but HierarchicalLDA is expecting {n_terms} "
            "features as input."
        )
    known = columns.vocabulary if columns.feature_names is None else columns.feature_names
    if names is None or known is None or np.array_equal(names, known):
        return counts
    column_of = {name: column for column, name in enumerate(names)}
    if missing := [name for name in known if name not in column_of]:
        raise ValueError(
            f"The columns of X are not the model's terms: it lacks {missing[0]!r}. To go by "
            "position, pass an array."
        )
    return as_counts(counts[:, [column_of[name] for name in known]])


def _named_by(vectorizer: Any, counts: Any, columns: Columns) -> Columns:
    terms = check_vocabulary(vectorizer.get_feature_names_out(), counts.shape[1])
    return replace(columns, vocabulary=terms, tokeniser=vectorizer)


def _refuse_vocabulary(vocabulary: Any) -> None:
    if vocabulary is not None:
        raise ValueError(
            "vocabulary= names the columns of a count matrix, but X is text. To fix the terms, "
            "pass vectorizer=CountVectorizer(vocabulary=...)."
        )
