"""What a choice of encoder depends on: how long texts are, and which languages they are in."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from hlda.text._languages import NAME_OF, function_words, languages_of_documents
from hlda.text._stream import Stream

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 2000, 1000
_SHORT_WORDS = 60  # in the median text
_MIN_SHARE = 0.05  # of texts, for other languages to count
_MIN_ENGLISH_LETTERS = 0.4  # jargon and misspellings seldom take an English text below this
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_ADDRESS = re.compile(r"(?:https?://|www\.|@)\S+")


def text_of(document: Any) -> str:
    """What an encoder reads: a string as it is, and tokens joined by spaces."""
    return document if isinstance(document, str) else " ".join(document)


class Sample:
    """The first words of up to 2,000 texts, evenly spread, that have any."""

    def __init__(self, documents: Sequence[Any]) -> None:
        spread = documents[:: len(documents) // _SAMPLE_TEXTS + 1]
        self._texts = [words for document in spread if (words := _words(text_of(document)))]

    def is_short(self) -> bool:
        return bool(self._texts) and np.median([*map(len, self._texts)]).item() <= _SHORT_WORDS

    def is_mixed(self) -> bool:
        return self._are_many(~_in_main_language(self._texts))

    def is_english(self) -> bool:
        """By a dictionary too, since lists of keywords have no function words."""
        return not (self.is_mixed() or self._are_many([*map(_is_foreign, self._texts)]))

    def _are_many(self, flags: Any) -> bool:
        return int(np.sum(flags)) > _MIN_SHARE * len(self._texts)


def _in_main_language(texts: list[list[str]]) -> np.ndarray:
    scripts = [Counter(_script(word[0]) for word in words).most_common(1)[0][0] for words in texts]
    script_ids = np.unique(scripts, return_inverse=True)[1]
    ids = script_ids * len(NAME_OF) + languages_of_documents(Stream.of(texts), [*NAME_OF])
    return ids == np.bincount(ids, minlength=1).argmax()


def _is_foreign(words: list[str]) -> bool:
    import simplemma

    letters = "".join(words)
    if len(words) == 1 and letters.isascii():  # as likely a name or a slip
        return False
    english = function_words("en")
    known = (word for word in words if word in english or simplemma.is_known(word, "en"))
    return sum(map(len, known)) < _MIN_ENGLISH_LETTERS * len(letters)


def _words(text: str) -> list[str]:
    start = unicodedata.normalize("NFKC", text[:_SAMPLE_CHARACTERS]).lower()
    return _WORD.findall(_ADDRESS.sub(" ", start))


@cache
def _script(letter: str) -> str:
    name = unicodedata.name(letter, "").partition(" ")[0]
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name
