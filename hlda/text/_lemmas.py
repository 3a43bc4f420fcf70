"""Which words are forms of one, from simplemma's dictionaries."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence, Set
from functools import lru_cache
from sys import intern

from hlda.text._korean import common_forms

_DICTIONARY_OF = {"hr": "hbs", "sr": "hbs", "no": "nb"}


def lemmas_of(
    words: Sequence[str], spellings: Sequence[str], code: str, corpus: Container[str]
) -> list[str]:
    """The lower-case lemma of each word, given its usual spelling and the corpus's words."""
    if not words:
        return []
    find = _dictionary(code).get

    def lemma_of(word: str, spelling: str) -> str:
        for form in dict.fromkeys((spelling, word, word.capitalize())):
            if lemma := find(form):
                return lemma if lemma == form else find(lemma, lemma)  # meetings, meeting, meet
        # Dictionaries lack the plurals of jargon and names, such as ATMs and iPhones.
        return find(word[:-1], word[:-1]) if _is_plural(word, code, corpus) else word

    return [*map(str.lower, map(lemma_of, words, spellings))]


def forms_of(lemmas: Set[str], code: str) -> dict[str, str]:
    """Each form in the dictionary of one of these lemmas, and its lemma, in lower case."""
    if code == "ko":
        return common_forms(lemmas)
    spelled = {*lemmas, *map(str.capitalize, lemmas)}
    return {
        form.lower(): lemma.lower()
        for form, lemma in zip(_dictionary(code), _every_lemma(code), strict=True)
        if lemma in spelled and form != lemma
    }


def _is_plural(word: str, code: str, corpus: Container[str]) -> bool:
    return code == "en" and word[-1:] == "s" and len(word) > 3 and word[:-1] in corpus


def _dictionary(code: str) -> Mapping[str, str]:
    """The lemma of each form."""
    from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY

    try:
        return DEFAULT_DICTIONARY_FACTORY.get_dictionary(_DICTIONARY_OF.get(code, code))
    except ValueError:  # it has no dictionary of this language
        return {}


@lru_cache(maxsize=8)
def _every_lemma(code: str) -> list[str]:
    """In the dictionary's order. Fetching them takes a second for German, so it is done once."""
    dictionary = _dictionary(code)
    return [*map(intern, map(dictionary.get, dictionary))]  # type: ignore[arg-type]
