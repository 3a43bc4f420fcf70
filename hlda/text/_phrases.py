"""The phrases in which a sample of documents uses its terms, spelled as they were written."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hlda._utils.spelling import fold
from hlda.text._languages import function_words
from hlda.text._lexicon import Lexicon
from hlda.text._splitting import code_points, split

_MAX_TERMS = 3
_MAX_USES = 100  # enough to tell a common neighbour from a rare one
_MIN_USES, _MIN_SHARE_OF_USES = 3, 0.25
_RUNS_ON = 0.8
_BLANKS = [ord(blank) for blank in " -\n\xa0"]


class Phrase(NamedTuple):
    written: str
    columns: tuple[int, ...]


def lexicon_of(vectorizer: Any) -> Lexicon:
    """How to find a vectorizer's terms in a text. For another's, that is by their spelling."""
    lexicon = getattr(vectorizer, "_lexicon", None)
    if isinstance(lexicon, Lexicon):
        return lexicon
    return Lexicon(bool(getattr(vectorizer, "lowercase", True)), languages=("en",))


def label_terms(vectorizer: Any, vocabulary: list[str]) -> dict[str, int]:
    """The column of each term that may be in a label: no function word, and no n-gram."""
    lexicon = lexicon_of(vectorizer)
    languages = {"en", *lexicon.languages}  # English titles are quoted in every language
    if lexicon.stop_words and str(vectorizer.stop_words) == "auto":
        languages -= {*lexicon.languages}  # what is left of their lists is acronyms, such as US
    unwanted = set[str]().union(*map(function_words, languages))
    return {
        term: column
        for column, term in enumerate(vocabulary)
        if term in lexicon.kept or (" " not in term and term.lower() not in unwanted)
    }


class Phrases:
    def __init__(
        self, texts: Sequence[str], lexicon: Lexicon, column_of: Mapping[str, int]
    ) -> None:
        written = split(texts, lexicon.unspaced, with_spans=True)
        terms = lexicon.terms(lexicon.words(written))
        assert terms.spans is not None
        self._text, self._is_turkish = "\0".join([*texts, ""]), lexicon.is_turkish
        offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
        documents = np.repeat(np.arange(len(texts)), np.diff(terms.starts))
        begins, ends = terms.spans.T + offsets[documents]
        columns = terms.look_up(column_of)[terms.tokens]

        # Only a blank may stand between the words of a phrase, and one other word between terms.
        gaps = begins[1:] - ends[:-1]
        is_joined = (gaps <= 0) | (gaps == 1) & np.isin(code_points(self._text)[ends[:-1]], _BLANKS)
        at = np.flatnonzero(columns >= 0)
        breaks = np.cumsum(np.r_[0, ~is_joined])[at]
        # Entry k tells whether use k of a term continues a phrase, from use k - 1.
        self._continues = np.r_[False, (np.diff(breaks) == 0) & (np.diff(at) <= 2), False]
        self._touches = self._continues & np.r_[False, np.diff(at) == 1, False]
        self._columns, self._documents = columns[at], documents[at]
        self._begins, self._ends = begins[at], ends[at]
        self._by_column = np.argsort(self._columns, kind="stable")
        self._starts = np.r_[0, np.bincount(self._columns).cumsum()]

    def around(
        self, column: int, is_member: np.ndarray, may_join: Callable[[int], bool]
    ) -> list[Phrase]:
        """The term in the member documents, then ever longer phrases that it is often in."""
        if column + 1 >= len(self._starts):
            return []
        everywhere = self._by_column[self._starts[column] : self._starts[column + 1]]
        uses = everywhere[is_member[self._documents[everywhere]]]
        if not len(uses):
            return [self._phrase(_thinned(everywhere), 1)] if len(everywhere) else []
        firsts = _thinned(uses[np.diff(self._documents[uses], prepend=-1) > 0])  # one a document
        fewest = max(_MIN_USES, _MIN_SHARE_OF_USES * len(firsts))
        phrases = [self._phrase(_thinned(uses), 1)]
        columns = [column]
        while len(columns) < _MAX_TERMS:
            options = [
                option
                for option in self._neighbours(firsts, len(columns), self._continues, fewest)
                if option[0] not in columns and may_join(option[0])
            ]
            if not options:
                break
            other, firsts = max(options, key=lambda option: len(option[1]))
            columns.append(other)
            fewest = max(fewest, len(firsts) / 2)  # a longer phrase must be the usual one
            # A phrase that nearly always runs on, as "up verification code" does, is cut short.
            if not self._neighbours(firsts, len(columns), self._touches, _RUNS_ON * len(firsts)):
                phrases.append(self._phrase(firsts, len(columns)))
        return phrases

    def _neighbours(
        self, firsts: np.ndarray, length: int, is_linked: np.ndarray, fewest: float
    ) -> list[tuple[int, np.ndarray]]:
        """Each term that is next to a phrase `fewest` times, and where the longer phrase begins."""
        after, before = firsts[is_linked[firsts + length]], firsts[is_linked[firsts]] - 1
        return [
            (column, starts[columns == column])
            for starts, columns in (
                (after, self._columns[after + length]),
                (before, self._columns[before]),
            )
            if len(starts) >= fewest
            for column, n in Counter(columns.tolist()).items()
            if n >= fewest
        ]

    def _phrase(self, firsts: np.ndarray, length: int) -> Phrase:
        spans = zip(
            self._begins[firsts].tolist(), self._ends[firsts + length - 1].tolist(), strict=True
        )
        spellings = Counter(self._text[begin:end] for begin, end in spans)
        usual = max(spellings, key=lambda spelling: (spellings[spelling], spelling.islower()))
        usual = " ".join(html.unescape(usual).split())
        # In Turkish, folding would cut a phrase at its first apostrophe.
        (usual,) = fold([usual], lowercase=False, is_turkish=self._is_turkish and length == 1)
        return Phrase(usual, tuple(self._columns[firsts[0] : firsts[0] + length].tolist()))


def _thinned(uses: np.ndarray) -> np.ndarray:
    return uses[:: 1 + (len(uses) - 1) // _MAX_USES]
