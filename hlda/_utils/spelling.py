"""The one spelling under which a written word is looked up."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping

# Soft hyphens, joiners, direction marks and variation selectors.
INVISIBLE = "\xad\u034f\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
# Normalising takes time quadratic in a run of marks, so it is done in parts: whole words if it can.
_PARTS = re.compile(r".{0,999}\n|.{1,1000}", re.DOTALL)
# French and Italian articles and pronouns, which lose their vowel before another.
_ELIDED = re.compile(
    r"(?:[cdjlmnst]|qu|un|(?:jus|lors|puis|quoi)qu|(?:a|da|de|ne|su|que)ll|quest)'(?=..)", re.I
)
_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$", re.I)


def fold(words: list[str], *, lowercase: bool = True, is_turkish: bool = False) -> list[str]:
    """Normalise words that hold no line feed, and take off endings such as 's."""
    if not words:
        return []
    text = "\n".join(words)  # one long string is many times as fast as its words one by one
    text = _INVISIBLE.sub("", text)
    if not text.isascii():
        text = "".join(unicodedata.normalize("NFKC", part) for part in _PARTS.findall(text))
    text = text.replace("’", "'")
    if lowercase:
        text = (text.replace("I", "ı") if is_turkish else text).replace("İ", "i").lower()
    return [_bare(word, is_turkish) if "'" in word else word for word in text.split("\n")]


def _bare(word: str, is_turkish: bool) -> str:
    if is_turkish:  # an apostrophe parts a name from its case ending
        return word.partition("'")[0]
    elided = _ELIDED.match(word)
    return _CLITIC.sub("", word[elided.end() :] if elided else word)


class TermFinder:
    """Finds the term that a user's word or phrase stands for, in any case and form."""

    def __init__(self, names: Mapping[int, str], forms: Mapping[str, str]) -> None:
        self._names, self._forms = names, forms
        self._columns_by_name: dict[str, list[int]] = {}
        for column, name in names.items():
            self._columns_by_name.setdefault(name.casefold(), []).append(column)

    def columns(self, word: str) -> list[int]:
        """More than one only where terms differ by case alone, and `word` is none of them."""
        for name in self._spellings(word):
            if found := self._columns_by_name.get(name.casefold()):
                return [column for column in found if self._names[column] == name] or found
        return []

    def _spellings(self, word: str) -> Iterator[str]:
        yield word
        for lowercase, is_turkish in (False, False), (True, False), (True, True):
            words = fold(word.split(), lowercase=lowercase, is_turkish=is_turkish)
            yield " ".join(words)
            yield " ".join(map(self._forms.get, words, words))
