"""Open the vectorizers that earlier releases stored.

A stored model's counts depend on every rule here, so none may change.
"""

from __future__ import annotations

import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from hlda._utils.arguments import require
from hlda.text._boilerplate import Boilerplate
from hlda.text._lexicon import NUMBER, Lexicon, fitted_on_tokens
from hlda.text._settings import MAX_FEATURES, check_settings, is_word_list
from hlda.text._splitting import TAG_NAMES, Rules
from hlda.text._stream import Document, Stream
from hlda.text._vocabulary import Vocabulary, all_counts, extended_vocabulary, within_limits

sys.modules["hlda.text._release_one"] = sys.modules[__name__]  # as pickles of release 2 name it

_SETTINGS_OF_RELEASE_TWO = {"keep_words": (), "lemmas": True}
_HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_HAN_RUN = re.compile(f"([{_HAN}]+)")
_KANA_OR_THAI = re.compile("[\u3041-\u30fa\u0e01-\u0eff]")
_JAPANESE_OR_THAI_RUN = re.compile(f"[{_HAN}\u3041-\u30ff\u0e01-\u0eff]+")
_URL = re.compile(r"(?:https?://|(?<![a-z0-9])www\.(?=[a-z0-9]))[!-~]+")
_ASCII_WORD = re.compile(r"\b[A-Za-z]\w*", re.ASCII)
_MARKUP_OF_RELEASE_TWO = re.compile(
    rf"""<(?:
        (style|script)\b[^<>]*+>(?:[^<]|<(?!/?\1))*+</\1>
      | !--(?:[^<>]|<(?!!--)|(?<!--)>)*+(?<=--)>
      | [!?](?:doctype|xml)[^<>]*+>
      | /[a-z][\w:-]*+\s*+>
      | (?:{TAG_NAMES}|[a-z]++:[\w-]++)\s*+>
      | [a-z][\w:-]*+(?:\s*+/|\s[^<>=]*+=[^<>]*+)>
    )""",
    re.I | re.X,
)


def read_stored(stored: Any) -> tuple[dict[str, Any], Lexicon]:
    """The settings and the lexicon in the JSON of any release."""
    settings = {**_SETTINGS_OF_RELEASE_TWO, **stored["settings"]}
    check_settings(settings)
    settings["ngram_range"] = tuple(settings["ngram_range"])
    if "lexicon" not in stored:
        if not is_word_list(stored["stop_words"]):
            raise ValueError("the stop words are not a list of words")
        return settings, _release_one(settings, stored["language"], {*stored["stop_words"]})
    lexicon = {"version": 2, "common": [], **stored["lexicon"]}
    if isinstance(lexicon["boilerplate"], list):
        lexicon["boilerplate"] = _hashed(lexicon["boilerplate"]).to_json()
    kind = {kind.version: kind for kind in (ReleaseTwoLexicon, Lexicon)}[lexicon["version"]]
    return settings, kind.from_json({**stored, "lexicon": lexicon}, settings)


def upgrade_pickled(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a vectorizer, given those that any release pickled."""
    state = {**_SETTINGS_OF_RELEASE_TWO, **state}
    fields = vars(state["_lexicon"]) if "_lexicon" in state else {}
    if state.pop("_counter", None) is not None:
        state["_lexicon"] = _release_one(state, state.pop("language_"), state.pop("stop_words_"))
    elif "language" in fields:  # fitted by release 1, and pickled by release 2
        state["_lexicon"] = _release_one(state, fields["language"], fields["stop_words"])
    elif isinstance(fields.get("boilerplate"), tuple):
        hashed = {**fields, "boilerplate": _hashed(fields["boilerplate"])}
        state["_lexicon"] = ReleaseTwoLexicon(**hashed)
    return state


def as_first_given(settings: dict[str, Any], lexicon: Lexicon) -> dict[str, Any]:
    """Today's settings, with the defaults that they had when `lexicon` was fitted."""
    is_older = isinstance(lexicon, ReleaseTwoLexicon)
    if is_older and settings["max_features"] == MAX_FEATURES:
        return {**settings, "max_features": 50_000}
    return settings


def _hashed(passages: Sequence[str]) -> Boilerplate:
    """Release 2 stored each passage's words."""
    if not is_word_list(passages):
        raise ValueError("the stored words are not lists of words")
    return Boilerplate.of([passage.split(" ") for passage in passages])


def _release_one(settings: Mapping[str, Any], language: str, stop_words: Set[str]) -> Lexicon:
    if language not in ("chinese", "spaced", "tokens"):
        raise ValueError("unknown language")
    return ReleaseOneLexicon(
        settings["lowercase"],
        settings["min_length"],
        splits_strings=language != "tokens",
        unspaced=("zh",) if language == "chinese" else (),
        stop_words=frozenset(stop_words),
    )


class ReleaseTwoLexicon(Lexicon):
    version = 2
    rules = Rules(_MARKUP_OF_RELEASE_TWO, skips_notices=False, parts_at_spaced_letters=False)
    longest_word = math.inf

    def masked(self, words: Sequence[Any]) -> list[str]:
        return list(words)

    def is_number(self, word: str) -> bool:
        return bool(NUMBER.fullmatch(word))


class ReleaseOneLexicon(ReleaseTwoLexicon):
    def to_json(self) -> dict[str, Any]:
        return {"language": self.language, "stop_words": sorted(self.stop_words)}

    def read(self, documents: Sequence[Document]) -> Stream:
        return Stream.of(map(self._words_of, documents))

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


@extended_vocabulary.register
def _extended_as_release_one(
    last: ReleaseOneLexicon,
    known: list[str],
    documents: list[Document],
    settings: Mapping[str, Any],
) -> Vocabulary:
    def automatic_min_df(n_documents: int, n_words: int) -> int:
        return min(5, max(1, int(math.log(max(n_documents, 1), 4))))

    texts = (document for document in documents if isinstance(document, str))
    may_be_chinese = last.language == "spaced" and settings["language"] == "auto"
    if may_be_chinese and _is_unsegmented_chinese(texts):
        last = replace(last, unspaced=("zh",))
    terms = last.read(documents).with_ngrams(settings["ngram_range"])
    chosen, _ = within_limits(*all_counts(terms), np.ones(len(terms)), settings, automatic_min_df)
    return Vocabulary(last, [*known, *sorted({*chosen} - {*known})], terms, np.arange(len(terms)))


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
