"""Korean words without their particles and endings.

A particle looks like the last syllable of many nouns, so the corpus decides: 호텔이 is a form of
호텔 where that occurs in other forms, but 고양이 is a noun where it takes particles itself.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set

from hlda.text._stream import Stream

_FIRST, _LAST, _N_FINALS, _RIEUL = "가", "힣", 28, 8
_MIN_SHARE_OF_WORDS = 0.01

_AFTER_CONSONANT = "이 은 을 과 으로 이나 이랑 이라 이라고 이라는 이란 이다 이고 이며 이에요 이라서"
_AFTER_VOWEL = "가 는 를 와 로 나 랑 라고 라는 예요 라서"
_AFTER_EITHER = "의 에 도 만 에서 에게 한테 께서 까지 부터 보다 처럼 마다 조차 밖에 입니다 인데"
_SECOND_PARTICLES = "는 은 도 만 의 서 써 부터 을 이"
_ENDS_NO_NOUN = "은는을를에"
_COMMONEST = "이 가 은 는 을 를 과 와 으로 로 의 에 도 에서"
_FIRSTS = "|".join(f"{_AFTER_CONSONANT} {_AFTER_VOWEL} {_AFTER_EITHER}".split())
# The particles of subject, object and owner never take a second one.
_PARTICLES = re.compile(
    rf"들?(?:{_FIRSTS}|(?![이가은는을를의])(?:{_FIRSTS})(?:{'|'.join(_SECOND_PARTICLES.split())}))?"
)
# 하다, 되다 and 이다 make a verb of a noun, and -적 an adjective.
_NOUN_AS_VERB = re.compile(
    "(?:[하되][다고게는며면여지기니네도어더였었겠거려시세므].*|[했됐였합됩].+|이었.+"
    "|[해돼](?:[요서야도주줘].*)?|[한할함된될됨](?:[다데지까].*)?|적(?:인|으로|이.+)|히)"
)
_VERB_ENDING = re.compile(
    "(?:았|었|겠)?(?:습니다|습니까|는데요?|은데요?|지만|네요|어요|아요|어서|아서|으며|으면|으나)"
    "|(?:았|었)(?:다|고|던|음)"
)
_SHORT_VERB_ENDING = re.compile("[다고은는을게지아어음기]")
_LONGEST_ENDING = 8


def is_korean(words: Stream) -> bool:
    """By the script, since short Korean texts hold few separate function words."""
    uses = words.uses[[_is_hangul(str(word)[-1:]) for word in words.words]].sum()
    return bool(uses > _MIN_SHARE_OF_WORDS * len(words.tokens))


def stems_of(words: Iterable[str], corpus: Set[str]) -> dict[str, str]:
    """The noun, or the verb's dictionary form, of each word that has a particle or an ending."""
    korean = [word for word in corpus if _is_hangul(word[-1:])]
    cuts = {word: [*_nouns_in(word)] for word in korean}
    n_forms = Counter(noun for nouns in cuts.values() for noun in nouns)
    verb_of = {word: stem for word in korean if (stem := _verb_in(word))}
    verbs = set(verb_of.values())

    def stem_of(word: str) -> str | None:
        # One syllable and a particle, as in 회의 or 도로, is too often a noun by chance.
        nouns = [
            noun
            for noun in cuts.get(word, ())
            if n_forms[noun] + (noun in corpus) >= (2 if len(noun) > 1 else 4)
            or (len(noun) > 1 and (len(word) - len(noun) > 1 or word[-1] in _ENDS_NO_NOUN))
        ]
        if nouns and (n_forms[word] < 2 or word[-1] in _ENDS_NO_NOUN):
            return max(nouns, key=lambda noun: (len(noun) > 1, n_forms[noun], -len(noun)))
        if word in verb_of:
            return f"{verb_of[word]}다"
        if word[:-1] in verbs and _SHORT_VERB_ENDING.match(word[-1]) and not n_forms[word]:
            return f"{word[:-1]}다"
        return None

    return {word: stem for word in words if (stem := stem_of(word)) and stem != word}


def common_forms(nouns: Iterable[str]) -> dict[str, str]:
    """Each noun with each of the commonest particles, and the noun."""
    return {
        noun + particle: noun
        for noun in nouns
        if len(noun) > 1 and _is_hangul(noun[-1]) and noun[-1] != "다"
        for particle in _COMMONEST.split()
        if _may_follow(noun, particle)
    }


def _nouns_in(word: str) -> Iterator[str]:
    for cut in range(max(1, len(word) - _LONGEST_ENDING), len(word)):
        noun, rest = word[:cut], word[cut:]
        if (_PARTICLES.fullmatch(rest) and _may_follow(noun, rest)) or (
            cut > 1 and _NOUN_AS_VERB.fullmatch(rest)
        ):
            yield noun


def _verb_in(word: str) -> str | None:
    found = _VERB_ENDING.search(word, 1)
    return word[: found.start()] if found and found.end() == len(word) else None


def _may_follow(noun: str, particles: str) -> bool:
    """Some particles have one form for after a consonant, and another for after a vowel."""
    if not _is_hangul(noun[-1]):
        return any(map(str.isalpha, noun))
    final = (ord(noun[-1]) - ord(_FIRST)) % _N_FINALS
    if particles[0] in "으로":
        return (final in (0, _RIEUL)) == (particles[0] == "로")
    return particles[0] not in ("가는를와나랑라예" if final else "이은을과")


def _is_hangul(letter: str) -> bool:
    return _FIRST <= letter <= _LAST
