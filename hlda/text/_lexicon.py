"""What a fitted vectorizer knows of words: plain data, with which it reads any text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from hlda._utils.spelling import fold
from hlda.text._boilerplate import Boilerplate
from hlda.text._languages import NAME_OF
from hlda.text._settings import is_word_list
from hlda.text._splitting import RULES, Rules, split
from hlda.text._stream import Document, Stream

NUMBER = re.compile(r"[\d.,_]+")
# An account or phone number has six digits, and a booking code mixes them with letters throughout.
# A model's name, such as A320, H1N1 or ISO27001, does neither.
_IDENTIFIER = re.compile(r"(?:\D*+\d){6}|(?:\d++|[^\d]++){5}")
_KANJI = re.compile("[\u4e00-\u9fff]")
_HIRAGANA_ENDING = re.compile("[\u3041-\u3096]{1,2}")


@dataclass(frozen=True)
class Lexicon:
    lowercase: bool = True
    min_length: int = 1
    splits_strings: bool = True  # False after a fit on token lists
    languages: tuple[str, ...] = ()  # ISO codes, the main one first
    unspaced: tuple[str, ...] = ()  # those of them that are segmented
    stop_words: frozenset[str] = frozenset()
    forms: dict[str, str] = field(default_factory=dict)  # each other form, and its usual one
    kept: dict[str, list[str]] = field(default_factory=dict)  # each of keep_words, and its words
    boilerplate: Boilerplate = field(default_factory=Boilerplate)
    common: frozenset[str] = frozenset()  # the terms that were above max_df

    # A change to how text is read needs a new number, and a subclass that keeps the old way.
    version: ClassVar[int] = 3
    rules: ClassVar[Rules] = RULES
    longest_word: ClassVar[float] = 64  # anything longer is a key, encoded data or a whole clause

    def to_json(self) -> dict[str, Any]:
        """Its words themselves, so that no later word list or dictionary alters it."""
        forms: dict[str, list[str]] = {}
        for form, name in sorted(self.forms.items()):
            forms.setdefault(name, []).append(form)
        lexicon = {
            "version": self.version,
            "languages": list(self.languages),
            "unspaced": list(self.unspaced),
            "boilerplate": self.boilerplate.to_json(),
            "forms": forms,
            "kept": self.kept,
            "common": sorted(self.common),
        }
        return {
            "language": self.language,
            "stop_words": sorted(self.stop_words),
            "lexicon": lexicon,
        }

    @classmethod
    def from_json(cls, stored: Any, settings: Mapping[str, Any]) -> Self:
        lexicon = stored["lexicon"]
        groups, kept = dict(lexicon["forms"]), dict(lexicon["kept"])
        lists = [stored["stop_words"], lexicon["common"]]
        if not all(map(is_word_list, [*lists, *groups.values(), *kept.values()])):
            raise ValueError("the stored words are not lists of words")
        if not all(kept.values()):
            raise ValueError("a kept phrase has no words")
        is_known = stored["language"] in ("chinese", "spaced", "tokens")
        if not (is_known and NAME_OF.keys() >= {*lexicon["languages"], *lexicon["unspaced"]}):
            raise ValueError("unknown language")
        return cls(
            lowercase=settings["lowercase"],
            min_length=settings["min_length"],
            splits_strings=stored["language"] != "tokens",
            languages=tuple(lexicon["languages"]),
            unspaced=tuple(lexicon["unspaced"]),
            stop_words=frozenset(stored["stop_words"]),
            forms={form: name for name, group in groups.items() for form in group},
            kept=kept,
            boilerplate=Boilerplate.from_json(lexicon["boilerplate"]),
            common=frozenset(lexicon["common"]),
        )

    @property
    def language(self) -> str:
        if not self.splits_strings:
            return "tokens"
        return "chinese" if "zh" in self.unspaced else "spaced"

    @property
    def is_turkish(self) -> bool:
        return self.languages[:1] == ("tr",)

    def read(self, documents: Sequence[Document]) -> Stream:
        """The documents' terms, before n-grams are formed and rare terms are left out."""
        texts = [document for document in documents if isinstance(document, str)]
        if texts and not self.splits_strings:
            raise fitted_on_tokens()
        if len(texts) == len(documents):
            return self.terms(self.words(self.split(texts)))
        of_texts = iter(self.read(texts).rows())
        return Stream.of(
            next(of_texts) if isinstance(document, str) else self._of_tokens(document)
            for document in documents
        )

    def split(self, texts: Sequence[str], *, with_spans: bool = False) -> Stream:
        """The words as they were written."""
        return split(texts, self.unspaced, with_spans=with_spans, rules=self.rules)

    def fold(self, words: Iterable[Any]) -> list[str]:
        return fold(list(words), lowercase=self.lowercase, is_turkish=self.is_turkish)

    def words(self, written: Stream) -> Stream:
        """Folded words, without boilerplate."""
        return self.without_boilerplate(written.renamed(self.fold(written.words)))

    def without_boilerplate(self, words: Stream) -> Stream:
        if not self.boilerplate:
            return words
        masked = replace(words, words=self.masked(words.words))
        return words.with_word(None, self.boilerplate.find(masked))

    def masked(self, words: Sequence[Any]) -> list[str]:
        """With all numbers alike, so that none can be guessed from the hash of its passage."""
        return [word if word.isalpha() or not self.is_number(word) else "0" for word in words]

    def is_number(self, word: str) -> bool:
        return bool(NUMBER.fullmatch(word) or _IDENTIFIER.match(word))

    def terms(self, words: Stream) -> Stream:
        """Each word in its usual form, with kept phrases joined and stop words left out."""
        usual = list(map(self.forms.get, words.words, words.words))  # type: ignore[arg-type]
        is_term = self.are_terms(words.words)
        names = [name if keep else None for name, keep in zip(usual, is_term, strict=True)]
        terms = replace(words, words=names)
        return self._with_kept(terms, replace(words, words=usual)) if self.kept else terms

    def are_terms(self, words: Sequence[str | None]) -> list[bool]:
        stop, shortest, longest = self.stop_words, self.min_length, self.longest_word
        are_terms = [
            word is not None
            and shortest <= len(word) <= longest
            and word not in stop
            and (word.isalpha() or not self.is_number(word))
            for word in words
        ]
        if "ja" in self.unspaced:
            # One kanji is a whole word, and the segmenter leaves verb endings as words.
            for k, word in enumerate(words):
                if word and word not in stop and _KANJI.fullmatch(word):
                    are_terms[k] = shortest <= 2
                elif word and stop and _HIRAGANA_ENDING.fullmatch(word):
                    are_terms[k] = False
        return are_terms

    def _with_kept(self, terms: Stream, usual: Stream) -> Stream:
        phrases = {
            name: [self.forms.get(word, word) for word in words]
            for name, words in self.kept.items()
        }
        number_of = {word: k for k, word in enumerate({*(w for p in phrases.values() for w in p)})}
        coded = usual.look_up(number_of)[usual.tokens]
        candidates = np.flatnonzero(coded >= 0)
        room = usual.starts[usual.documents_of(candidates) + 1] - candidates
        tokens, names = terms.tokens.copy(), [*terms.words, None]
        spans = None if terms.spans is None else terms.spans.copy()
        for name, words in sorted(phrases.items(), key=lambda item: -len(item[1])):
            found = candidates[room >= len(words)]
            for offset, word in enumerate(words):
                found = found[coded[found + offset] == number_of[word]]
            found = found[np.diff(found, prepend=-len(words)) >= len(words)]
            covered = np.add.outer(found, np.arange(len(words)))
            coded[covered], tokens[covered] = -1, len(terms.words)
            tokens[found] = len(names)
            names.append(name)
            if spans is not None:
                spans[found, 1] = spans[covered[:, -1], 1]
        return Stream(names, tokens, terms.starts, spans)

    def _of_tokens(self, tokens: Iterable[str]) -> list[str]:
        words = map(str.lower, tokens) if self.lowercase else tokens
        stop, kept = self.stop_words, self.kept
        return [self.forms.get(word, word) for word in words if word not in stop or word in kept]


def fitted_on_tokens() -> ValueError:
    return ValueError(
        "The model was fitted on lists of tokens, so it does not know how to split a string. "
        "Pass lists of tokens, made in the same way."
    )
