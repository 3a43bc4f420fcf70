"""Fit, apply, extend and store the model's vectorizer, whether ours or the user's."""

from __future__ import annotations

import copy
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from hlda.text._counting import Counted, columns_of, count_unknown, naming_the_settings
from hlda.text._older_formats import as_first_given, read_stored
from hlda.text._segmenting import unspaced_languages
from hlda.text._settings import is_ngram_range, is_word_list
from hlda.text._stream import Document, Stream, ngrams
from hlda.text._vectorizer import TextVectorizer
from hlda.text._vocabulary import all_counts, too_common

# Set on a CountVectorizer that was fitted on token lists. Without it, tokens are joined and split
# again, which finds the terms of one that was fitted on strings.
_WHOLE_TOKENS = "keeps_tokens_whole_"
_COMMON_TERMS = "common_terms_"  # set on a CountVectorizer: the terms that were above max_df
_UNUSED_BESIDE_ANALYZER = ("ngram_range", "stop_words", "token_pattern")
# The CountVectorizer settings that a file may hold, with their types. `input` is left out, so
# that no model file can make `transform` open files.
_COUNT_SETTINGS: dict[str, Any] = {
    "analyzer": str,
    "binary": bool,
    "decode_error": str,
    "encoding": str,
    "lowercase": bool,
    "max_df": int | float,
    "max_features": int | None,
    "min_df": int | float,
    "ngram_range": tuple,
    "stop_words": str | list | None,
    "strip_accents": str | None,
    "token_pattern": str | None,
}


class _UnspacedTextError(ValueError):
    """The vectorizer would take whole sentences for words."""


def fit_terms(vectorizer: Any, documents: Iterable[Document]) -> tuple[Any, Counted]:
    """Fit a copy of `vectorizer`, or the default one for None. Return it and the counts."""
    documents = list(documents)
    if vectorizer is None:
        vectorizer = _default_for(documents)
    if not all(hasattr(vectorizer, name) for name in ("fit", "transform", "get_feature_names_out")):
        raise ValueError(
            "vectorizer must have fit, transform and get_feature_names_out, as "
            f"hlda.text.make_vectorizer() and CountVectorizer do; got {vectorizer!r:.60}."
        )
    if isinstance(vectorizer, FrozenEstimator):
        check_is_fitted(vectorizer.estimator)
        return vectorizer, count_terms(vectorizer, documents)
    fitted = clone(vectorizer, safe=False)
    if type(fitted) is TextVectorizer:
        return fitted, fitted._fit_count(documents)
    if _splits_words_itself(fitted) and all(map(is_word_list, documents)):
        setattr(fitted, _WHOLE_TOKENS, True)
    return fitted, _count_with_other(fitted, documents, fit=True)


def count_terms(fitted: Any, documents: Iterable[Document]) -> Counted:
    """Only our vectorizer and a CountVectorizer tell of unknown terms. Others give zeros."""
    fitted = fitted.estimator if isinstance(fitted, FrozenEstimator) else fitted
    if type(fitted) is TextVectorizer:
        return fitted._counter().count(documents)
    # Counting changes a CountVectorizer for a while, which another thread must not see.
    reader = copy.copy(fitted) if isinstance(fitted, CountVectorizer) else fitted
    return _count_with_other(reader, list(documents), fit=False)


def extend_terms(fitted: Any, documents: Iterable[Document]) -> tuple[Any, Counted]:
    """Return a copy of `fitted` with the batch's new terms appended, and the batch's counts.

    The frequency limits apply to the batch alone. A vectorizer that is frozen, or is neither ours
    nor a CountVectorizer, keeps its vocabulary.
    """
    documents = list(documents)
    if isinstance(fitted, TextVectorizer):
        extended = copy.copy(fitted)
        return extended, extended._extend_count(documents)
    if type(fitted) is not CountVectorizer or fitted.fixed_vocabulary_:
        return fitted, count_terms(fitted, documents)
    extended, of_batch = copy.copy(fitted), copy.copy(fitted)
    try:
        _count_with_other(of_batch, documents, fit=True)
    except _UnspacedTextError:
        raise
    except ValueError:  # no term passes the limits; any other fault is raised again below
        of_batch = fitted
    terms = dict.fromkeys([*fitted.get_feature_names_out(), *of_batch.get_feature_names_out()])
    extended.vocabulary_ = {term: column for column, term in enumerate(terms)}
    setattr(extended, _COMMON_TERMS, _common_terms(fitted) | _common_terms(of_batch))
    return extended, count_terms(extended, documents)


def has_settings_of(fitted: Any, vectorizer: Any, documents: list[Document]) -> bool:
    """Whether `fitted` has the class and settings that `fit_terms` would give a new one."""
    wanted = _default_for(documents) if vectorizer is None else vectorizer
    if type(fitted) is not type(wanted) or not hasattr(wanted, "get_params"):
        return type(fitted) is type(wanted)
    if isinstance(wanted, FrozenEstimator):
        return np.array_equal(fitted.get_feature_names_out(), wanted.get_feature_names_out())
    given = wanted.get_params()
    if isinstance(fitted, TextVectorizer):
        given = as_first_given(given, fitted._lexicon)
    return all(
        callable(value) or hasattr(value, "get_params") or _plain(value) == _plain(given.get(name))
        for name, value in fitted.get_params().items()
    )


def vectorizer_to_json(fitted: Any) -> dict[str, Any]:
    """Return all that `vectorizer_from_json` needs, apart from the vocabulary."""
    if isinstance(fitted, FrozenEstimator):
        return {**vectorizer_to_json(fitted.estimator), "frozen": True}
    if type(fitted) is TextVectorizer:
        return {
            "kind": "text",
            "settings": {name: _plain(value) for name, value in fitted.get_params().items()},
            **fitted._lexicon.to_json(),
        }
    if type(fitted) is not CountVectorizer:
        raise _cannot_store(f"it is a {type(fitted).__name__}")
    settings = fitted.get_params()
    for name in ("analyzer", "preprocessor", "strip_accents", "tokenizer"):
        if callable(settings[name]):
            raise _cannot_store(f"its {name} is a Python function")
    if fitted.input != "content":
        raise _cannot_store(f"it has input={fitted.input!r}")
    if not is_ngram_range(fitted.ngram_range):
        raise _cannot_store(f"it has ngram_range={fitted.ngram_range!r}")
    return {
        "kind": "count",
        "settings": {name: _plain(settings[name]) for name in _COUNT_SETTINGS},
        "fixed_vocabulary": fitted.vocabulary is not None,
        "whole_tokens": hasattr(fitted, _WHOLE_TOKENS),
        "common": sorted(_common_terms(fitted)),
    }


def vectorizer_from_json(stored: Any, vocabulary: Sequence[str] | np.ndarray) -> Any:
    """Rebuild a fitted vectorizer. Raises ValueError if `stored` is malformed."""
    with naming_the_settings():
        rebuild = {"text": _rebuild_text, "count": _rebuild_count}[stored["kind"]]
        fitted = rebuild(stored, list(columns_of(vocabulary)))
        return FrozenEstimator(fitted) if stored.get("frozen") else fitted


def _rebuild_text(stored: Any, terms: list[str]) -> TextVectorizer:
    settings, lexicon = read_stored(stored)
    fitted = TextVectorizer(**settings)
    fitted._adopt(lexicon, terms)
    return fitted


def _rebuild_count(stored: Any, terms: list[str]) -> CountVectorizer:
    settings = {**stored["settings"], "ngram_range": tuple(stored["settings"]["ngram_range"])}
    for name, value in settings.items():
        if not isinstance(value, _COUNT_SETTINGS[name]):
            raise ValueError(f"{name} has the wrong type")
    if not is_ngram_range(settings["ngram_range"]):
        raise ValueError("ngram_range is out of range")
    fitted = CountVectorizer(**settings, vocabulary=terms).fit([""])
    if not stored["fixed_vocabulary"]:
        fitted.vocabulary, fitted.fixed_vocabulary_ = None, False
    if stored.get("whole_tokens"):
        setattr(fitted, _WHOLE_TOKENS, True)
    if not is_word_list(common := stored.get("common", [])):
        raise ValueError("the common terms are not a list of words")
    setattr(fitted, _COMMON_TERMS, frozenset(common))
    return fitted


def _default_for(documents: list[Document]) -> TextVectorizer:
    if any(isinstance(document, str) for document in documents):
        return TextVectorizer()
    # Whoever made the tokens has already chosen which to keep.
    return TextVectorizer(stop_words=None, min_df=1, max_features=None, lowercase=False)


def _count_with_other(vectorizer: Any, documents: list[Document], *, fit: bool) -> Counted:
    """Count with a vectorizer that is not ours. With `fit`, that very object is fitted first."""
    if fit and _splits_words_itself(vectorizer):
        _refuse_whole_sentences(vectorizer, documents)

    def counts_of(prepared: list[Document]) -> sparse.csr_array:
        if fit and hasattr(vectorizer, "fit_transform"):
            return sparse.csr_array(vectorizer.fit_transform(prepared))
        if fit:
            vectorizer.fit(prepared)
        return sparse.csr_array(vectorizer.transform(prepared))

    with _reading(vectorizer, documents) as prepared:
        if type(vectorizer) is not CountVectorizer:
            return Counted(counts_of(prepared), np.zeros(len(documents), np.int32))
        analyse = _RecordingAnalyzer(vectorizer)
        vectorizer.build_analyzer = lambda: analyse
        try:
            counts = counts_of(prepared)
        finally:
            del vectorizer.build_analyzer
    terms = analyse.terms()
    if fit and not vectorizer.fixed_vocabulary_:
        names, every = all_counts(terms)
        common = too_common(np.bincount(every.indices), len(terms), vectorizer.max_df)
        setattr(vectorizer, _COMMON_TERMS, frozenset(names[k] for k in common))
    columns = terms.look_up(vectorizer.vocabulary_)
    return Counted(counts, count_unknown(terms, columns, _common_terms(vectorizer)))


class _RecordingAnalyzer:
    """A CountVectorizer's analyzer that keeps each document's terms, known or not."""

    def __init__(self, vectorizer: CountVectorizer) -> None:
        self._analyse = vectorizer.build_analyzer()
        self._number_of: dict[str, int] = defaultdict(count().__next__)
        self._tokens, self._starts = array("i"), [0]

    def __call__(self, document: Document) -> list[str]:
        terms = list(self._analyse(document))
        self._tokens.extend(map(self._number_of.__getitem__, terms))
        self._starts.append(len(self._tokens))
        return terms

    def terms(self) -> Stream:
        tokens, starts = np.asarray(self._tokens, np.int32), np.array(self._starts, np.int64)
        return Stream(list(self._number_of), tokens, starts)


def _common_terms(fitted: CountVectorizer) -> frozenset[str]:
    return getattr(fitted, _COMMON_TERMS, frozenset())


@contextmanager
def _reading(vectorizer: Any, documents: list[Document]) -> Iterator[list[Document]]:
    """Yield the documents in the form that `vectorizer` takes, with arrays as its output."""
    with config_context(transform_output="default"):
        if hasattr(vectorizer, _WHOLE_TOKENS) and all(map(is_word_list, documents)):
            terms = _terms_of_tokens(vectorizer, documents)
            defaults, given = CountVectorizer().get_params(), vectorizer.get_params()
            plain = {name: defaults[name] for name in _UNUSED_BESIDE_ANALYZER}
            vectorizer.set_params(analyzer=list, **plain)
            try:
                yield terms
            finally:
                vectorizer.set_params(**given)
        elif _splits_strings_itself(vectorizer):
            yield [" ".join(item) if is_word_list(item) else item for item in documents]
        else:
            yield documents


def _terms_of_tokens(vectorizer: CountVectorizer, documents: list[Document]) -> list[Document]:
    """All of the vectorizer's steps but the splitting."""
    fold, stop_words = vectorizer.build_preprocessor(), vectorizer.get_stop_words() or ()
    return [
        ngrams(
            [word for word in map(fold, tokens) if word not in stop_words], vectorizer.ngram_range
        )
        for tokens in documents
    ]


def _splits_strings_itself(vectorizer: Any) -> bool:
    return isinstance(vectorizer, CountVectorizer) and not any(
        map(callable, (vectorizer.analyzer, vectorizer.tokenizer, vectorizer.preprocessor))
    )


def _splits_words_itself(vectorizer: Any) -> bool:
    return _splits_strings_itself(vectorizer) and vectorizer.analyzer == "word"


def _refuse_whole_sentences(vectorizer: CountVectorizer, documents: list[Document]) -> None:
    texts = (text for text in documents if isinstance(text, str))
    if vectorizer.token_pattern == CountVectorizer().token_pattern and unspaced_languages(texts):
        raise _UnspacedTextError(
            "The text has no spaces between its words, so this vectorizer would count whole "
            "sentences. Use hlda.text.make_vectorizer(), with the 'chinese' extra installed for "
            "Chinese, or the 'unspaced' extra for other scripts."
        )


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _cannot_store(reason: str) -> ValueError:
    return ValueError(
        f"The vectorizer cannot be saved, because {reason} and a model file holds no code. "
        "Use hlda.text.make_vectorizer() or a CountVectorizer with plain settings, or tokenise "
        "first and fit on lists of tokens. pickle stores the model as it is."
    )
