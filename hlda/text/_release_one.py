"""How a model of release 1 reads text. Its counts depend on every rule here, so none may change."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from hlda._utils.arguments import require
from hlda.text._lexicon import fitted_on_tokens
from hlda.text._stream import Document, Stream

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_HAN_RUN = re.compile(f"([{_HAN}]+)")
_KANA_OR_THAI = re.compile("[\u3041-\u30fa\u0e01-\u0eff]")
_JAPANESE_OR_THAI_RUN = re.compile(f"[{_HAN}\u3041-\u30ff\u0e01-\u0eff]+")
_URL = re.compile(r"(?:https?://|(?<![a-z0-9])www\.(?=[a-z0-9]))[!-~]+")
_ASCII_WORD = re.compile(r"\b[A-Za-z]\w*", re.ASCII)


@dataclass(frozen=True)
class ReleaseOneLexicon:
    lowercase: bool
    min_length: int
    language: str  # "chinese", "spaced" or "tokens"
    stop_words: frozenset[str]
    # It has none of these.
    languages: tuple[str, ...] = ()
    forms: dict[str, str] = field(default_factory=dict)
    boilerplate: tuple[str, ...] = ()

    def read(self, documents: Sequence[Document]) -> Stream:
        return Stream.of(map(self._words_of, documents))

    def extended(self, documents: Sequence[Document], language: object) -> ReleaseOneLexicon:
        texts = [document for document in documents if isinstance(document, str)]
        if self.language == "spaced" and language == "auto" and _is_unsegmented_chinese(texts):
            return replace(self, language="chinese")
        return self

    def _words_of(self, document: Document) -> list[str]:
        if not isinstance(document, str):
            words = list(map(str.lower, document) if self.lowercase else document)
        elif self.language == "tokens":
            raise fitted_on_tokens()
        else:
            text = unicodedata.normalize("NFKC", document)
            found = _split(text.lower() if self.lowercase else text, self.language == "chinese")
            words = [word for word in found if len(word) >= self.min_length]
        return [word for word in words if word not in self.stop_words]


@cache
def _word_pattern() -> re.Pattern[str]:
    # `\w` leaves out combining marks, which would cut Hindi or pointed Arabic at every vowel.
    marks = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"(?<![\w{marks}])[^\W\d][\w{marks}]*")


def _split(text: str, segment: bool) -> list[str]:
    """Return the runs of letters and digits that start with a letter, without URLs."""
    text = _URL.sub(" ", text).replace("_", " ")
    if text.isascii():
        return _ASCII_WORD.findall(text)
    if segment:
        cut = require("rjieba", extra="chinese").cut
        text = _HAN_RUN.sub(lambda run: f" {' '.join(cut(run[0]))} ", text)
    return _word_pattern().findall(text)


def _is_unsegmented_chinese(texts: Iterable[str]) -> bool:
    """Tell whether 1% of the texts or more are Chinese with no spaces between words.

    Raises ValueError for Japanese or Thai without spaces, which nothing here can segment.
    """
    n_texts = n_chinese = n_unspaced = n_runs = n_characters = 0
    for text in texts:
        n_texts += 1
        if text.isascii():
            continue
        sample = text[:2000]
        if len(_KANA_OR_THAI.findall(sample)) > len(sample) / 5:
            runs = _JAPANESE_OR_THAI_RUN.findall(sample)
            n_unspaced += sum(map(len, runs)) > 8 * len(runs)
            continue
        runs = _HAN_RUN.findall(sample)
        if sum(map(len, runs)) > len(sample) / 10:
            n_chinese += 1
            n_runs += len(runs)
            n_characters += sum(map(len, runs))
    if n_unspaced > n_texts / 4:
        raise ValueError(
            "The text looks like Japanese or Thai with no spaces between words. Segment it "
            "first, and pass lists of tokens or text with spaces between the words."
        )
    # Chinese words average under two characters, and clauses about seven.
    return n_chinese >= n_texts / 100 and n_characters > 3 * n_runs
