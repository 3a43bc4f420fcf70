"""Learn a lexicon from documents, or add a later batch's words to it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np

from hlda._utils.spelling import fold
from hlda.text._boilerplate import Boilerplate, find_passages
from hlda.text._korean import is_korean, stems_of
from hlda.text._languages import (
    code_of,
    detect,
    function_words,
    main_language_of_words,
    named_languages,
)
from hlda.text._lemmas import forms_of, lemmas_of
from hlda.text._lexicon import Lexicon, fitted_on_tokens
from hlda.text._segmenting import UNSPACED, unspaced_languages
from hlda.text._signatures import find_signatures
from hlda.text._stream import Document, Stream, numbered

# Forms that the corpus lacks are stored too, so that reading needs no dictionary. A Turkish or
# Finnish word has hundreds, so they are added for the most frequent terms first, up to this many.
_MAX_UNSEEN_FORMS = 200_000
_MIN_ACRONYM_USES, _MAX_SHARE_OF_ACRONYMS = 5, 0.2


@dataclass(frozen=True)
class Learned:
    lexicon: Lexicon
    terms: Stream
    name_of_lemma: dict[str, str]

    def lexicon_for(self, vocabulary: Sequence[str], common: Iterable[str]) -> Lexicon:
        """The lexicon with every form of the words of these terms, given most used first."""
        lexicon = replace(self.lexicon, common=self.lexicon.common.union(common))
        kept = [lexicon.forms.get(word, word) for words in lexicon.kept.values() for word in words]
        words = dict.fromkeys(chain(kept, *map(str.split, [*vocabulary, *sorted(lexicon.common)])))
        rank = {word: k for k, word in enumerate(words)}
        forms = {form: name for form, name in lexicon.forms.items() if name in rank}
        name_of = {lemma: name for lemma, name in self.name_of_lemma.items() if name in rank}
        lemma_of = dict(zip(name_of, name_of, strict=True))
        for code in lexicon.languages if name_of else ():
            lemma_of = forms_of(name_of.keys(), code) | lemma_of
        seen = {*self.terms.words, *lexicon.forms, *lexicon.stop_words, *rank}
        unseen = [form for form in lemma_of if form not in seen]
        if len(unseen) > _MAX_UNSEEN_FORMS:
            unseen.sort(key=lambda form: rank[name_of[lemma_of[form]]])
        forms |= {form: name_of[lemma_of[form]] for form in unseen[:_MAX_UNSEEN_FORMS]}
        return replace(lexicon, forms=forms)


def learn(
    documents: Sequence[Document],
    settings: Mapping[str, Any],
    last: Lexicon | None = None,
    vocabulary: Iterable[str] = (),
) -> Learned:
    """Learn from distinct documents. With `last`, the terms of `vocabulary` keep their forms."""
    texts = [document for document in documents if isinstance(document, str)]
    lexicon = last or Lexicon(
        bool(settings["lowercase"]),
        int(settings["min_length"]),
        splits_strings=bool(texts) or settings["language"] != "auto",
    )
    if texts and not lexicon.splits_strings:
        raise fitted_on_tokens()
    unspaced = _union(lexicon.unspaced, _unspaced(texts, settings["language"]))
    lexicon = replace(lexicon, unspaced=unspaced)
    written = lexicon.split(texts) if texts else Stream.of(documents)
    spellings: Any = (
        written.words if texts else [str(word).replace("\n", " ") for word in written.words]
    )
    lower = written.renamed(fold(spellings))
    languages = _languages(lower, settings["language"], unspaced, lexicon.languages)
    lexicon = replace(lexicon, languages=languages)
    is_refolded = not lexicon.lowercase or lexicon.is_turkish
    words = written.renamed(lexicon.fold(spellings)) if is_refolded else lower
    if last is None:
        lexicon = replace(lexicon, kept=_kept(settings["keep_words"], lexicon, bool(texts)))
        if texts:
            passages = [*map(lexicon.masked, find_passages(words, written))]
            lexicon = replace(lexicon, boilerplate=Boilerplate.of(passages))
    known = [*{word for term in vocabulary for word in term.split()}]
    if texts and lexicon.version == Lexicon.version:
        lexicon = _with_signatures(lexicon, texts, words, known)
    usual_spellings = _usual_spellings(written, words)
    words = lexicon.without_boilerplate(words)
    language_of = main_language_of_words(words, languages)
    stop_words = _stop_words(words, usual_spellings, language_of, settings, lexicon)
    stop_words -= {*known, *lexicon.forms}
    lexicon = replace(lexicon, stop_words=lexicon.stop_words | stop_words)
    name_of_lemma: dict[str, str] = {}
    if texts and settings["lemmas"]:
        lexicon, name_of_lemma = _with_forms(
            lexicon, words, usual_spellings, language_of, sorted(known), _given_stop_words(settings)
        )
    terms = lexicon.terms(words) if len(texts) == len(documents) else lexicon.read(documents)
    return Learned(lexicon, terms, name_of_lemma)


def _union(*groups: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, chain(*groups))))


def _unspaced(texts: Sequence[str], language: Any) -> tuple[str, ...]:
    if language == "spaced":
        return ()
    named = [code for code in named_languages(language) if code in UNSPACED]
    return _union(named) or unspaced_languages(texts)


def _languages(
    words: Stream, language: Any, unspaced: Sequence[str], before: Sequence[str]
) -> tuple[str, ...]:
    named = named_languages(language) or [*detect(words), "ko" if is_korean(words) else None]
    found = _union(before, named, unspaced)
    # Latin letters in a corpus of another script, or in one without function words, are English.
    has_latin = any(word.isascii() for code in found for word in function_words(code))
    return found if has_latin else _union(found, ["en"])


def _kept(keep_words: Iterable[str], lexicon: Lexicon, is_text: bool) -> dict[str, list[str]]:
    given = sorted(keep_words)
    names = [name.lower() if lexicon.lowercase else name for name in given]
    if not is_text:
        return {name: [name] for name in names}
    kept = {}
    for name, words in zip(names, lexicon.words(lexicon.split(given)).rows(), strict=True):
        if not words:
            raise ValueError(
                f"keep_words holds {name!r}, in which there is no word: symbols, tags, addresses "
                "and handles are never terms. To count them, fit on lists of tokens."
            )
        kept[" ".join(name.split())] = words
    return kept


def _with_signatures(
    lexicon: Lexicon, texts: Sequence[str], words: Stream, known: list[str]
) -> Lexicon:
    ordinary = set(known).union(*map(function_words, lexicon.languages), *lexicon.kept.values())
    is_ordinary = np.array([word in ordinary or word in lexicon.forms for word in words.words])
    closings, openings = (
        [*map(lexicon.masked, passages)]
        for passages in find_signatures(texts, words, is_ordinary, lexicon.split)
    )
    return replace(lexicon, boilerplate=lexicon.boilerplate.with_passages(closings, openings))


def _given_stop_words(settings: Mapping[str, Any]) -> list[str]:
    listed = settings["stop_words"]
    given = [*(() if isinstance(listed, str | None) else listed), *settings["extra_stop_words"]]
    return [word.replace("\n", " ") for word in given]


def _stop_words(
    words: Stream,
    spellings: Sequence[str],
    language_of: np.ndarray,
    settings: Mapping[str, Any],
    lexicon: Lexicon,
) -> frozenset[str]:
    chosen, listed = settings["stop_words"], set[str]()
    if isinstance(chosen, str) and chosen != "auto":
        listed |= function_words(str(code_of(chosen)))
    elif isinstance(chosen, str):
        lists = [function_words(code) for code in lexicon.languages]
        listed = listed.union(*lists)
        if len(lists) > 1:
            # English "war" stays a term unless the German documents use the word more.
            is_elsewhere = [
                word in listed and word not in lists[k] and _shares_script(word, lists[k])
                for word, k in zip(words.words, language_of.tolist(), strict=True)
            ]
            listed -= set(compress(words.words, is_elsewhere)) - lists[0] - function_words("en")
    listed -= _acronyms(listed, words, spellings)
    given = _given_stop_words(settings)
    return frozenset([*listed, *lexicon.fold(given), *(given if not lexicon.lowercase else ())])


def _acronyms(listed: set[str], words: Stream, spellings: Sequence[str]) -> set[str]:
    """The listed words that are usually in capitals, such as US or WHO, if few others are."""
    found = [*compress(range(len(spellings)), map(listed.__contains__, words.words))]
    capitals = [k for k in found if len(spellings[k]) > 1 and spellings[k].isupper()]
    if not capitals or len(capitals) > _MAX_SHARE_OF_ACRONYMS * len(found):
        return set()
    uses = words.uses
    return {str(words.words[k]) for k in capitals if uses[k] >= _MIN_ACRONYM_USES}


def _shares_script(word: str, others: Iterable[str]) -> bool:
    return any(other[:1] == word[:1] for other in others)


def _usual_spellings(written: Stream, words: Stream) -> list[Any]:
    """How each folded word is most often written."""
    folded_of = np.zeros(len(written.words), np.int64)
    folded_of[written.tokens] = words.tokens
    return [written.words[k] for k in _most_used(folded_of, written.uses, written.words).tolist()]


def _most_used(groups: np.ndarray, uses: np.ndarray, names: Sequence[Any]) -> np.ndarray:
    """The most used member of each group. Equals go by name, and not by the rows' order."""
    most = np.zeros(groups.max(initial=-1) + 1, np.int64)
    np.maximum.at(most, groups, uses)
    best, chosen = np.flatnonzero(uses == most[groups]), np.zeros_like(most)
    chosen[groups[best]] = best
    tied = best[np.bincount(groups[best])[groups[best]] > 1].tolist()
    for member in sorted(tied, key=lambda k: str(names[k]), reverse=True):
        chosen[groups[member]] = member
    return chosen


def _with_forms(
    lexicon: Lexicon,
    words: Stream,
    spellings: Sequence[str],
    language_of: np.ndarray,
    known: list[str],
    unwanted: list[str],
) -> tuple[Lexicon, dict[str, str]]:
    """Give the forms of one word the name of the most used, or the name that it has already."""
    uses, main, corpus = words.uses, lexicon.languages[0], set(filter(None, words.words))
    is_word = np.array(lexicon.are_terms(words.words), bool) & (uses > 0)
    forms: list[str] = []
    lemmas: list[str] = []
    members = [np.flatnonzero(is_word & (language_of == k)) for k in range(len(lexicon.languages))]
    for code, numbers in zip(lexicon.languages, map(np.ndarray.tolist, members), strict=True):
        some: list[Any] = [words.words[k] for k in numbers]
        forms += some
        lemmas += lemmas_of(some, [spellings[k] for k in numbers], code, corpus)
    stem_of = stems_of(forms, corpus.union(known)) if "ko" in lexicon.languages else {}
    lemmas = [*map(stem_of.get, forms, lemmas)]
    apart = {kept[0]: kept[0] for kept in lexicon.kept.values() if len(kept) == 1}
    if apart:  # a kept "Windows" is no form of "window"
        lemmas = [*map(apart.get, forms, lemmas)]
    distinct, groups = numbered(lemmas)
    usual = _most_used(groups, uses[np.concatenate(members)], forms).tolist()
    name_of = dict(zip(distinct, map(forms.__getitem__, usual), strict=True))
    name_of |= {stem: stem for stem, name in name_of.items() if name in stem_of}

    def lemmas_in_main(some: list[str]) -> list[str]:
        return lemmas_of(some, some, main, corpus)

    name_of |= zip(map(apart.get, known, lemmas_in_main(known)), known, strict=True)
    fixed = {*known, *apart}
    name_of |= {word: word for word in fixed if word in name_of}
    stopped = set(lemmas_in_main(lexicon.fold(unwanted)))
    stopped |= {stem for stem in stem_of.values() if stem in lexicon.stop_words}
    in_phrases = [word for kept in lexicon.kept.values() for word in kept if word not in corpus]
    forms += in_phrases
    lemmas += lemmas_in_main(in_phrases)
    new = {
        form: name
        for form, lemma, name in zip(forms, lemmas, map(name_of.get, lemmas, forms), strict=True)
        if name != form and form not in fixed and lemma not in stopped and name not in lexicon.forms
    }
    stop_words = lexicon.stop_words | {*compress(forms, map(stopped.__contains__, lemmas))} - fixed
    return replace(lexicon, forms=new | lexicon.forms, stop_words=stop_words), name_of
