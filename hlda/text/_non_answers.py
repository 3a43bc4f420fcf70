"""Texts that say nothing: blanks, placeholders, and ways of declining to answer."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib import resources

import numpy as np

_LONGEST = 80  # no phrase is longer, even with markup round it
_TAG = re.compile(r"</?(?:p|br|div|span|b|i|em|strong)\b[^<>]*+>", re.I)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ALPHANUMERIC = re.compile(r"[^\W_]")


def are_non_answers(texts: Sequence[str]) -> np.ndarray:
    """Whether each whole text is blank, punctuation alone, or a phrase such as "N/A"."""
    known: dict[str, bool] = {}

    def is_non_answer(text: str) -> bool:
        if len(text) > _LONGEST:
            if text[0].isalpha() and text[-1] != " ":
                return False
            if len(text := text.strip()) > _LONGEST:
                return not _ALPHANUMERIC.search(text) and _is_punctuation(text)
        if (found := known.get(text)) is None:
            found = known[text] = _is_listed(text)
        return found

    return np.fromiter(map(is_non_answer, texts), bool, len(texts))


def _is_listed(text: str) -> bool:
    if "<" in text or "&" in text:
        text = _TAG.sub("", html.unescape(text))
    key = _key(text)
    return key in _phrases() if key else _is_punctuation(text)


def _is_punctuation(text: str) -> bool:
    """Of text without letters or digits: an emoji is an answer, though it holds no word."""
    return not any(unicodedata.category(sign) == "So" for sign in set(text))


def _key(text: str) -> str:
    """Letters and digits alone, without case or accents, so that "N/A" is "n.a." too."""
    if not text.isascii():
        # Only accents go: the vowels of Hindi and Thai are marks too, and tell words apart.
        letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
        return "".join(c for c in letters if c.isalnum() or _is_vowel_sign(c))
    return _NOT_ALPHANUMERIC.sub("", text.lower())


def _is_vowel_sign(character: str) -> bool:
    return "\u0900" <= character < "\u3100" and unicodedata.category(character)[0] == "M"


@cache
def _phrases() -> frozenset[str]:
    lines = (resources.files("hlda.text") / "non_answers.txt").read_text("utf-8").splitlines()
    listed = (line.partition(":")[2].split(",") for line in lines if not line.startswith("#"))
    return frozenset(_key(phrase) for phrases in listed for phrase in phrases)
