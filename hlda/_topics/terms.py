"""The terms of a vocabulary that a phrase holds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from hlda._utils.spelling import TermFinder

_EDGES = re.compile(r"^\W+|\W+$")
_JOINS = re.compile(r"[-/,]")
# Thai, Lao, Myanmar, Khmer, and the scripts of Chinese, Japanese and Korean.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
_LONGEST_UNSPACED_WORD = 20


def words_of(phrase: str, finder: TermFinder) -> Iterator[tuple[str, list[int]]]:
    """Each word, with its columns, of which an unknown word has none."""
    for written in phrase.split():
        word = _EDGES.sub("", written)
        if columns := finder.columns(written) or finder.columns(word):
            yield word, columns
        elif _JOINS.search(word):
            yield from words_of(_JOINS.sub(" ", word), finder)
        elif _UNSPACED.search(word):
            yield from _longest_first(word, finder)
        elif word:
            yield word, []


def is_stop_word(word: str) -> bool:
    """In any language, since a tree does not know its own."""
    return word.casefold() in _stop_words()


def _longest_first(run: str, finder: TermFinder) -> Iterator[tuple[str, list[int]]]:
    while run:
        starts = (run[:length] for length in range(min(len(run), _LONGEST_UNSPACED_WORD), 0, -1))
        word = next(filter(finder.columns, starts), run[0])
        yield word, finder.columns(word)
        run = run[len(word) :]


@cache
def _stop_words() -> frozenset[str]:
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(stopwordsiso.langs()))
