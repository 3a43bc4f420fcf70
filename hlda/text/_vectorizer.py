"""The default vectorizer. `hlda.text.make_vectorizer` documents its parameters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hlda.text._counting import Counted, TermCounter, as_list
from hlda.text._languages import NAME_OF
from hlda.text._lexicon import Lexicon
from hlda.text._older_formats import upgrade_pickled
from hlda.text._settings import MAX_FEATURES, check_settings
from hlda.text._stream import Document
from hlda.text._vocabulary import Vocabulary, extended_vocabulary, first_vocabulary


class TextVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Count the terms of strings or token lists. See `hlda.text.make_vectorizer`."""

    def __init__(
        self,
        *,
        language: str | Sequence[str] = "auto",
        stop_words: str | Iterable[str] | None = "auto",
        extra_stop_words: Iterable[str] = (),
        min_df: float | str = "auto",
        max_df: float = 1.0,
        max_features: int | None = MAX_FEATURES,
        ngram_range: tuple[int, int] = (1, 1),
        min_length: int = 2,
        lowercase: bool = True,
        keep_words: Iterable[str] = (),
        lemmas: bool = True,
    ) -> None:
        self.language = language
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.ngram_range = ngram_range
        self.min_length = min_length
        self.lowercase = lowercase
        self.keep_words = keep_words
        self.lemmas = lemmas

    def fit(self, X: Iterable[Document], y: object = None) -> Self:
        """Learn the vocabulary."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[Document], y: object = None) -> sparse.csr_array:
        """Learn the vocabulary and return counts, shape (documents, terms)."""
        return CountArray(self._fit_count(X).counts)

    def transform(self, X: Iterable[Document]) -> sparse.csr_array:
        """Return counts, shape (documents, terms). Unknown terms are left out."""
        check_is_fitted(self, "vocabulary_")
        return CountArray(self._counter().count(X).counts)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the term of each column, shape (terms,)."""
        check_is_fitted(self, "vocabulary_")
        return np.fromiter(self.vocabulary_, dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: the counts stay sparse, in a pipeline with any output."""
        return self

    @property
    def languages_(self) -> list[str]:
        """The English names of the languages that are read, the main one first."""
        return [NAME_OF[code] for code in self._lexicon.languages]

    @property
    def language_(self) -> str:
        """How strings are split: "chinese", "spaced", or "tokens" if they are refused."""
        return self._lexicon.language

    @property
    def stop_words_(self) -> frozenset[str]:
        """The words that are left out."""
        return self._lexicon.stop_words

    @property
    def forms_(self) -> dict[str, str]:
        """Each inflected form that is not a term's name, and the word that it counts as."""
        return self._lexicon.forms

    @property
    def boilerplate_(self) -> list[str]:
        """A description of each passage that many documents repeat. Its words are not kept."""
        return [f"a passage of {n} words" for n in self._lexicon.boilerplate.lengths]

    def boilerplate_in(self, text: str) -> str:
        """The words of `text` that are left out as part of a repeated passage."""
        check_is_fitted(self, "vocabulary_")
        written = self._lexicon.split([text])
        words = self._lexicon.words(written)
        pairs = zip(written.rows()[0], words.tokens, strict=True)
        return " ".join(word for word, token in pairs if words.words[token] is None)

    def _adopt(self, lexicon: Lexicon, terms: Iterable[str]) -> None:
        self._lexicon = lexicon
        self.vocabulary_ = {str(term): column for column, term in enumerate(terms)}

    def _counter(self) -> TermCounter:
        return TermCounter(self._lexicon, self.ngram_range, self.vocabulary_)

    def _fit_count(self, X: Iterable[Document]) -> Counted:
        check_settings(settings := self.get_params())
        return self._learn(first_vocabulary(as_list(X), settings))

    def _extend_count(self, X: Iterable[Document]) -> Counted:
        """Add a column for each new term of the batch."""
        known, settings = list(self.vocabulary_), self.get_params()
        return self._learn(extended_vocabulary(self._lexicon, known, as_list(X), settings))

    def _learn(self, found: Vocabulary) -> Counted:
        self._adopt(found.lexicon, found.names)
        return self._counter().tally(found.terms, found.row_of)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade_pickled(state))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class CountArray(sparse.csr_array):
    """A `csr_array` whose row and column sums also have `numpy.matrix`'s `getA1`.

    pyLDAvis is written for `csr_matrix`, and calls it.
    """

    def sum(self, *arguments: Any, **options: Any) -> Any:
        total = super().sum(*arguments, **options)
        return total.view(_Sums) if np.ndim(total) else total

    def __reduce__(self) -> tuple[Any, ...]:
        # Plain in a pickle, so that stored counts open without this package.
        return sparse.csr_array, ((self.data, self.indices, self.indptr), self.shape)


class _Sums(np.ndarray):
    def getA1(self) -> np.ndarray:
        return np.asarray(self)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]  # arithmetic gives plain arrays and scalars
