"""The phrases that recur in a sample of documents, spelled as they were written."""

from __future__ import annotations

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from hlda._utils.spelling import fold
from hlda._utils.tables import indicator, row_of
from hlda.text._languages import PARTICLES, function_words, languages_of_documents
from hlda.text._lexicon import Lexicon
from hlda.text._splitting import code_points
from hlda.text._stream import Stream

MIN_DOCUMENTS = 3  # what fewer distinct documents say is one person's words
_MAX_WORDS = 6
_SIGN_OFF_WORDS = 20
_MAX_SPELLINGS = 100  # enough uses to tell the usual spelling
# How whole a use is, against one that ends its clause: next to another term, as "card" is in "card
# payment fee", and before a function word.
_RUN_ON, _MID_CLAUSE = 0.1, 0.4
_BLANKS = [ord(blank) for blank in " -\xa0"]  # no line feed, which would join a signature's lines
# These may begin a phrase, though most are function words: without one it would say the opposite.
_NEGATION_WORD = re.compile(
    r"\w+n't|no|not|never|cannot|(?:ca|do|does|did|is|has|have|wo)nt|nicht|nie|kein(?:e[mnrs]?)?|"
    r"pas|jamais|não|nunca|non|niet|geen|не|нет|不[能会會]?|[没沒]有?|未|[无無]法"
)
# And these, since "long do transfers take" is no phrase.
_INTERROGATIVE = re.compile(
    r"how|what|which|wie|welche[mnrs]?|quel(?:le)?s?|combien|cómo|qué|cuánto|quanto|quale|hoe|"
    r"welke|как(?:ой)?|[怎什][么麼]|如何"
)
# The kinds of word in a phrase. Any other word, such as a number or a rare name, ends it.
_TERM, _PARTICLE, _NEGATION, _QUESTION_WORD, _FUNCTION_WORD, _LETTER, _OTHER = range(7)


def lexicon_of(vectorizer: Any) -> Lexicon:
    """How to find a vectorizer's terms in a text. For another's, that is by their spelling."""
    lexicon = getattr(vectorizer, "_lexicon", None)
    if isinstance(lexicon, Lexicon):
        return lexicon
    return Lexicon(bool(getattr(vectorizer, "lowercase", True)), languages=("en",))


def label_terms(vectorizer: Any, vocabulary: list[str]) -> dict[str, int]:
    """The column of each term that may be in a label: no function word, identifier or n-gram."""
    lexicon = lexicon_of(vectorizer)
    languages = {"en", *lexicon.languages}  # English titles are quoted in every language
    if lexicon.stop_words and str(vectorizer.stop_words) == "auto":
        languages -= {*lexicon.languages}  # what is left of their lists is acronyms, such as US
    unwanted = set[str]().union(*map(function_words, languages))
    is_number = Lexicon().is_number  # by today's rule, whatever made the terms
    return {
        term: column
        for column, term in enumerate(vocabulary)
        if term in lexicon.kept or not (" " in term or term.lower() in unwanted or is_number(term))
    }


class Phrases:
    """Every run of up to six words that several distinct documents use.

    The first phrases are the terms by themselves, so that phrase k is column k of the vocabulary.

    Attributes
    ----------
    columns : (phrases, 6) the columns of each phrase's terms, with -1 for its other words
    n_words : (phrases,)
    wholeness : (phrases,) from 0 to 1: high if it ends clauses, low if it is cut from a longer one
    uses : (documents, phrases) bool. A document that repeats an earlier one's words uses none.
    lengths : (documents,) the words of each
    languages : (documents,) each one's position in `lexicon.languages`
    """

    def __init__(
        self, texts: Sequence[str], lexicon: Lexicon, column_of: Mapping[str, int]
    ) -> None:
        words = lexicon.words(lexicon.split(texts, with_spans=True))
        terms = lexicon.terms(words)
        assert terms.spans is not None
        self._text, self._is_turkish = "\0".join([*texts, ""]), lexicon.is_turkish
        self._is_korean = "ko" in lexicon.languages
        self.lengths = np.diff(words.starts)
        self.languages = languages_of_documents(words, lexicon.languages)
        offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
        documents = np.repeat(np.arange(len(texts)), self.lengths)
        begins, ends = terms.spans.T + offsets[documents]
        columns = terms.look_up(column_of)[terms.tokens]
        kinds = _kinds(words.words, lexicon)[words.tokens]
        kinds[(columns >= 0) & (kinds > _NEGATION)] = _TERM
        kinds[(columns < 0) & (kinds == _PARTICLE)] = _FUNCTION_WORD
        is_copy = _are_copies(np.where(kinds == _OTHER, -1, words.tokens), words.starts)
        kinds[is_copy[documents]] = _OTHER

        # Entry k tells whether only a blank stands before word k.
        gaps = begins[1:] - ends[:-1]
        is_blank = np.isin(code_points(self._text)[ends[:-1]], _BLANKS)
        is_joined = np.r_[False, (gaps <= 0) | (gaps == 1) & is_blank, False]
        is_joined[_sign_offs(words, kinds, is_joined)] = False

        n_terms = max(column_of.values(), default=-1) + 1
        single = np.flatnonzero((columns >= 0) & (kinds != _OTHER))
        found, n_phrases = [(single, single, columns[single])], n_terms
        for firsts, lasts, runs in _recurring(words.tokens, documents, kinds != _OTHER, is_joined):
            is_complete = _are_complete(firsts, lasts, kinds, is_joined)
            distinct, numbers = np.unique(runs[is_complete], return_inverse=True)
            found.append((firsts[is_complete], lasts[is_complete], n_phrases + numbers))
            n_phrases += len(distinct)
        firsts, lasts, phrases = map(np.concatenate, zip(*found, strict=True))

        ones = np.ones(len(phrases), bool)
        self.uses = sparse.csr_array((ones, (documents[firsts], phrases)), (len(texts), n_phrases))
        self._uses_of, self._begins, self._ends = (
            indicator(phrases, n_phrases),
            begins[firsts],
            ends[lasts],
        )
        totals = self._uses_of @ _wholeness(firsts, lasts, kinds, is_joined)
        self.wholeness = (totals + _RUN_ON) / (np.diff(self._uses_of.indptr) + _RUN_ON)
        self.n_words = np.ones(n_phrases, np.int32)
        self.n_words[phrases] = lasts - firsts + 1
        self.columns = np.full((n_phrases, _MAX_WORDS), -1, np.int32)
        self.columns[:n_terms, 0] = np.arange(n_terms)
        for offset in range(_MAX_WORDS):
            has_word = firsts + offset <= lasts
            self.columns[phrases[has_word], offset] = columns[firsts[has_word] + offset]

    def written(self, phrase: int) -> str | None:
        """The usual spelling, or None for a term that is best shown as the vocabulary has it."""
        uses = row_of(self._uses_of, phrase)[0]
        if not len(uses):
            return None
        uses = uses[:: 1 + len(uses) // _MAX_SPELLINGS]
        spans = zip(self._begins[uses].tolist(), self._ends[uses].tolist(), strict=True)
        spellings = Counter(self._text[begin:end] for begin, end in spans)
        usual = max(spellings, key=lambda spelling: (spellings[spelling], spelling.islower()))
        usual = " ".join(html.unescape(usual).split())
        if self._is_korean and self.n_words[phrase] == 1 and not usual.isascii():
            return None  # as written, a noun ends in a particle
        # In Turkish, folding would cut a phrase at its first apostrophe.
        return fold([usual], lowercase=False, is_turkish=self._is_turkish and " " not in usual)[0]


def _kinds(words: Sequence[str | None], lexicon: Lexicon) -> np.ndarray:
    """The kind of each word, if it is not a term."""
    fillers = set[str]().union(*map(function_words, lexicon.languages))

    def kind_of(word: str) -> int:
        if _NEGATION_WORD.fullmatch(word):
            return _NEGATION
        if _INTERROGATIVE.fullmatch(word):
            return _QUESTION_WORD
        if word in PARTICLES:
            return _PARTICLE
        if word in fillers:
            return _FUNCTION_WORD
        return _LETTER if len(word) == 1 and word.isalpha() else _OTHER

    return np.array([kind_of((word or "").lower()) for word in words], np.int8)


def _are_copies(tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Whether each document has the words of an earlier one, those marked -1 aside."""
    rows = (tokens[start:stop] for start, stop in pairwise(starts.tolist()))
    first_with: dict[bytes, int] = {}
    firsts = [first_with.setdefault(row[row >= 0].tobytes(), k) for k, row in enumerate(rows)]
    return np.not_equal(firsts, np.arange(len(firsts)))


def _sign_offs(words: Stream, kinds: np.ndarray, is_joined: np.ndarray) -> list[int]:
    """The positions of closing clauses that several documents add to what they say.

    Another vectorizer counts signatures, and ours those of common words, such as "Thanks, Bill".
    """
    clauses = np.flatnonzero(~is_joined[:-1] & (kinds != _OTHER))
    documents = words.documents_of(clauses)
    starts, stops = words.starts[documents], words.starts[documents + 1]
    n_terms = np.r_[0, np.cumsum(kinds == _TERM)]
    is_late = (n_terms[clauses] > n_terms[starts]) & (stops - clauses <= _SIGN_OFF_WORDS)
    endings = defaultdict(list)
    for start, stop in zip(clauses[is_late].tolist(), stops[is_late].tolist(), strict=True):
        endings[words.tokens[start:stop].tobytes()].append(range(start, stop))
    repeated = (spans for spans in endings.values() if len(spans) >= MIN_DOCUMENTS)
    return [position for spans in repeated for span in spans for position in span]


def _recurring(
    tokens: np.ndarray, documents: np.ndarray, is_usable: np.ndarray, is_joined: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each length from two, the uses of runs that recur: first word, last word and run.

    A run recurs only if its beginning does, so each length extends the runs of the one before.
    """
    may_extend = is_joined & np.r_[is_usable, False]
    firsts = np.flatnonzero(is_usable)
    runs = tokens[firsts].astype(np.int64)
    for offset in range(1, _MAX_WORDS):
        goes_on = may_extend[firsts + offset]
        firsts = firsts[goes_on]
        keys = runs[goes_on] << 32 | tokens[firsts + offset]
        runs = np.unique(keys, return_inverse=True)[1]
        n_documents = np.bincount(np.unique(runs << 32 | documents[firsts]) >> 32)
        recurs = n_documents[runs] >= MIN_DOCUMENTS
        firsts, runs = firsts[recurs], runs[recurs]
        yield firsts, firsts + offset, runs


def _are_complete(
    firsts: np.ndarray, lasts: np.ndarray, kinds: np.ndarray, is_joined: np.ndarray
) -> np.ndarray:
    """Whether each run can stand as a phrase: "top up" can, and "up my" or "card is not" cannot."""
    ends_clause = ~is_joined[lasts + 1]  # as the negation does in "funktioniert nicht"
    begins = np.isin(kinds[firsts], [_TERM, _NEGATION, _QUESTION_WORD])
    ends = (kinds[lasts] <= _PARTICLE) | (kinds[lasts] == _NEGATION) & ends_clause
    n_terms = np.r_[0, np.cumsum(kinds == _TERM)]
    return begins & ends & (n_terms[lasts + 1] > n_terms[firsts])


def _wholeness(
    firsts: np.ndarray, lasts: np.ndarray, kinds: np.ndarray, is_joined: np.ndarray
) -> np.ndarray:
    is_bound = np.r_[kinds != _FUNCTION_WORD, False]
    begins = np.where(is_joined[firsts] & is_bound[firsts - 1], _RUN_ON, 1)
    ends = np.where(is_bound[lasts + 1], _RUN_ON, _MID_CLAUSE)
    return begins * np.where(is_joined[lasts + 1], ends, 1)
