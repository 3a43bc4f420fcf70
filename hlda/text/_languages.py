"""The names of languages, their function words, and which of them a corpus is in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from hlda._utils.spelling import fold
from hlda.text._stream import Stream

_NAMES = """
    en english, de german, fr french, es spanish, pt portuguese, it italian, nl dutch, ru russian,
    tr turkish, zh chinese, ja japanese, th thai, af afrikaans, sq albanian, ar arabic, hy armenian,
    eu basque, bn bengali, br breton, bg bulgarian, my burmese, ca catalan, hr croatian, cs czech,
    da danish, eo esperanto, et estonian, fi finnish, gl galician, ka georgian, el greek,
    gu gujarati, ha hausa, he hebrew, hi hindi, hu hungarian, is icelandic, id indonesian, ga irish,
    km khmer, ko korean, ku kurdish, lo lao, la latin, lv latvian, lt lithuanian, lb luxembourgish,
    mk macedonian, ms malay, ml malayalam, mr marathi, no norwegian, fa persian, pl polish,
    ro romanian, sr serbian, sk slovak, sl slovenian, so somali, st sotho, sw swahili, sv swedish,
    tl tagalog, uk ukrainian, ur urdu, vi vietnamese, cy welsh, yo yoruba, zu zulu
"""
NAME_OF = dict(zip(_NAMES.split()[::2], _NAMES.replace(",", "").split()[1::2], strict=True))
_CODE_OF = {name: code for code, name in NAME_OF.items()} | {"nb": "no", "nn": "no"}

# Terms that change what a phrase means, as in "top up" and "not working", but say nothing alone.
PARTICLES = frozenset({"not", "up", "down", "out", "off", "back"})

_SAMPLE_DOCUMENTS, _SAMPLE_WORDS = 2000, 50
_MIN_SHARE_OF_DOCUMENTS = 0.01
_MIN_SHARE_OF_WORDS = 0.08  # even Turkish and Finnish prose has more function words
_NEARLY = 2 / 3
_LOG_ODDS_OF_A_WORD = 2.5  # that a function word gives to each language that has it
_ROUNDS = 10


def code_of(language: object) -> str | None:
    """The ISO 639-1 code for an English name, a code, or a locale such as pt-BR."""
    if not isinstance(language, str):
        return None
    name = language.lower().replace("_", "-").partition("-")[0]
    return name if name in NAME_OF else _CODE_OF.get(name)


@cache
def function_words(code: str) -> frozenset[str]:
    """Our own list if there is one, since the library's also hold common content words."""
    own = resources.files("hlda.text") / "function_words" / f"{code}.txt"
    if own.is_file():
        return frozenset(fold(own.read_text("utf-8").split()))
    import stopwordsiso

    return frozenset(fold(sorted(stopwordsiso.stopwords(code))))


def detect(stream: Stream) -> list[str]:
    """The languages of the documents, by their function words, the most used first.

    Labels are in the first, so English leads if it is nearly as common: more people can read it.
    """
    sample, codes = stream.sample(_SAMPLE_DOCUMENTS, _SAMPLE_WORDS), list(NAME_OF)
    counts, is_in = _function_word_counts(sample, codes)
    counts.data[:] = 1
    hits = counts @ is_in  # (documents, languages): distinct function words
    needed = np.maximum(2, _MIN_SHARE_OF_WORDS * np.diff(sample.starts))
    found: list[str] = []
    while len(sample):
        is_clear = hits >= needed[:, None]
        best = int(np.argmax((hits * is_clear).sum(axis=0)))
        rows = np.flatnonzero(is_clear[:, best])
        # Real prose uses many function words. Jargon that looks like a few of them does not.
        variety = is_in[np.unique(counts[rows].indices), best].sum()
        if len(rows) < _MIN_SHARE_OF_DOCUMENTS * len(sample):
            break
        if variety >= 3 + math.log2(len(rows)):
            found.append(codes[best])
            # Related languages share words, so another must explain a document far better.
            needed = np.maximum(needed, 2 * hits[:, best] + 1)
        hits[:, best] = 0
    if "en" in found[1:]:
        sizes = np.bincount(languages_of_documents(sample, found), minlength=len(found))
        if sizes[found.index("en")] >= _NEARLY * sizes.max():
            found.sort(key=lambda code: code != "en")
    return found


def languages_of_documents(stream: Stream, codes: Sequence[str]) -> np.ndarray:
    """Each document's position in `codes`, under a mixture of languages that is fitted by EM.

    A doubtful document goes with the rest, and one with no function word goes where its words do.
    """
    from scipy.special import softmax  # on use, since `hlda show` would wait for it

    if len(codes) < 2 or not len(stream):
        return np.zeros(len(stream), np.intp)
    n_words = len(stream.words)
    has_word = stream.counts(np.arange(n_words, dtype=np.int32), n_words).astype(bool)
    # Only some lists have single letters, but a Chinese character is a word.
    number_of = {w: k for k, w in enumerate(stream.words) if w and (len(w) > 1 or w == w.upper())}
    is_listed = np.zeros((n_words, len(codes)))
    for language, code in enumerate(codes):
        is_listed[[number_of[w] for w in number_of.keys() & function_words(code)], language] = 1
    scores = evidence = _LOG_ODDS_OF_A_WORD * (has_word @ is_listed)
    for _ in range(_ROUNDS):
        shares = softmax(scores, axis=1).mean(axis=0)
        scores = evidence + np.log(shares + 1e-9)
    has_evidence = evidence.any(axis=1, keepdims=True)
    votes = has_word.T @ (softmax(scores, axis=1) * has_evidence)
    by_words = has_word @ (votes / votes.sum(axis=1, keepdims=True).clip(1)) + shares
    return np.where(has_evidence, scores, by_words).argmax(axis=1)


def main_language_of_words(stream: Stream, codes: Sequence[str]) -> np.ndarray:
    """For each word, the position in `codes` of the language whose documents use it most."""
    if len(codes) == 1:
        return np.zeros(len(stream.words), np.int64)
    counts, is_in = _function_word_counts(stream, codes)
    of_tokens = np.repeat(np.argmax(counts @ is_in, axis=1).astype(np.int8), np.diff(stream.starts))
    uses = [
        np.bincount(stream.tokens[of_tokens == k], minlength=len(stream.words))
        for k in range(len(codes))
    ]
    return np.argmax(uses, axis=0)


def _function_word_counts(stream: Stream, codes: Sequence[str]) -> tuple:
    """Counts (documents, function words), and membership (function words, languages)."""
    used = np.flatnonzero(stream.uses).tolist()
    number_of = {word: k for k in used if (word := stream.words[k]) and len(word) > 1}
    members = [[number_of[word] for word in number_of.keys() & function_words(c)] for c in codes]
    listed = np.unique(np.array([k for numbers in members for k in numbers], np.int64))
    columns = np.full(len(stream.words), -1, np.int32)
    columns[listed] = np.arange(len(listed))
    is_in = np.zeros((len(listed), len(codes)), np.int32)
    for language, numbers in enumerate(members):
        is_in[columns[numbers], language] = 1
    return stream.counts(columns, len(listed)), is_in


def named_languages(language: Any) -> list[str | None]:
    """The code of each language that the setting names. None marks an unknown one."""
    if not isinstance(language, list | tuple):
        return [] if language in ("auto", "spaced") else [code_of(language)]
    return [code_of(name) for name in language] or [None]
