"""Choose the terms that are frequent enough, and rare enough, for the vocabulary."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import singledispatch
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._utils.tables import presence
from hlda.text._learning import learn
from hlda.text._lexicon import Lexicon
from hlda.text._stream import Document, Stream, distinct_documents, numbered

# Up to this many words, a term of two documents is evidence that short texts cannot spare.
_SMALL_CORPUS_WORDS = 300_000
_TINY_CORPUS_DOCUMENTS = 16


class NoTermsError(ValueError):
    """The documents hold no term that passes the vectorizer's filters."""


class Vocabulary(NamedTuple):
    """What a batch of documents gave."""

    lexicon: Lexicon
    names: list[str]  # the term of each column
    terms: Stream  # of the distinct documents
    row_of: np.ndarray  # each document's row in `terms`


def first_vocabulary(documents: list[Document], settings: Mapping[str, Any]) -> Vocabulary:
    distinct, row_of = distinct_documents(documents)
    learned = learn(distinct, settings)
    terms = learned.terms.with_ngrams(settings["ngram_range"])
    chosen, common = _choose(terms, np.bincount(row_of), settings)
    names = list(dict.fromkeys([*chosen, *learned.lexicon.kept]))
    return Vocabulary(learned.lexicon_for(names, common), sorted(names), terms, row_of)


@singledispatch
def extended_vocabulary(
    last: Lexicon, known: list[str], documents: list[Document], settings: Mapping[str, Any]
) -> Vocabulary:
    """With the batch's new terms after the `known` ones."""
    distinct, row_of = distinct_documents(documents)
    learned = learn(distinct, settings, last, known)
    terms = learned.terms.with_ngrams(settings["ngram_range"])
    try:
        chosen, common = _choose(terms, np.bincount(row_of), settings)
    except NoTermsError:
        chosen, common = [], []
    names = [*known, *sorted({*chosen} - {*known})]
    return Vocabulary(learned.lexicon_for([*known, *chosen], common), names, terms, row_of)


def _choose(
    terms: Stream, copies: np.ndarray, settings: Mapping[str, Any]
) -> tuple[list[str], list[str]]:
    """As `within_limits`, where each row stands for its `copies`."""
    names, counts = all_counts(terms)
    has_words = np.diff(counts.indptr) > 0
    # Copies count only where nothing would be left: a few texts, each many times over.
    for weights in has_words, copies * has_words:
        chosen, common = within_limits(names, counts, weights, settings, _automatic_min_df)
        if chosen:
            return chosen, common
    if not counts.nnz:
        raise NoTermsError(
            f"No words were found in {copies.sum()} document(s): they are empty, or hold "
            "only numbers, stop words and very short words. If this is the right text, keep "
            "more with the vectorizer's stop_words=None or min_length=1."
        )
    raise NoTermsError(
        f"min_df={settings['min_df']!r} and max_df={settings['max_df']!r} leave none of the "
        f"{len(np.unique(counts.indices))} terms in {copies.sum()} document(s). Lower min_df "
        "or raise max_df."
    )


def all_counts(terms: Stream) -> tuple[list[Any], sparse.csr_array]:
    names, columns = numbered([None, *terms.words])
    return names[1:], terms.counts(columns[1:] - 1, len(names) - 1)


def within_limits(
    names: list[str],
    counts: sparse.csr_array,
    weights: np.ndarray,
    settings: Mapping[str, Any],
    automatic_min_df: Callable[[int, int], int],
) -> tuple[list[str], list[str]]:
    """The terms that pass the limits, the most used first, and those that are too common."""
    frequency, n_documents = weights.astype(np.int64) @ presence(counts), int(weights.sum())
    totals = counts.sum(axis=0, dtype=np.int64)
    common = too_common(frequency, n_documents, settings["max_df"])
    totals[common] = 0
    if isinstance(settings["min_df"], str):
        fewest: float = automatic_min_df(n_documents, int(totals.sum()))
        # Never drop more than half of the corpus's words.
        while fewest > 1 and 2 * totals[frequency >= fewest].sum() < totals.sum():
            fewest -= 1
    else:
        fewest = _in_documents(settings["min_df"], n_documents)
    passing = np.flatnonzero((frequency >= fewest) & (totals > 0)).tolist()
    passing.sort(key=names.__getitem__)
    by_use = np.argsort(-totals[passing], kind="stable")[: settings["max_features"]]
    return [names[passing[k]] for k in by_use.tolist()], sorted(names[k] for k in common)


def too_common(frequency: np.ndarray, n_documents: int, max_df: float) -> np.ndarray:
    return np.flatnonzero(frequency > _in_documents(max_df, n_documents))


def _automatic_min_df(n_documents: int, n_words: int) -> int:
    """2 for a small corpus, and one more each time that it doubles, up to 5."""
    if n_documents < _TINY_CORPUS_DOCUMENTS:
        return 1
    return min(5, 2 + math.ceil(math.log2(max(1, n_words / _SMALL_CORPUS_WORDS))))


def _in_documents(limit: float, n_documents: int) -> float:
    return limit if isinstance(limit, Integral) else limit * n_documents
