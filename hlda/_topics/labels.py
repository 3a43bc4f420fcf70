"""Short labels from ranked words or phrases, of which no two topics share one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

_LABEL_WORDS = 3


def distinct_labels(
    parent: np.ndarray,
    fixed: Mapping[int, str],
    choices_of: Callable[[int], Iterable[str]],
    meaning_of: Callable[[str], Hashable] | None = None,
    reserved: Iterable[str] = (),
) -> list[str]:
    """Every topic's label: the fixed one, or else the first of its choices that is still free.

    An only child repeats its parent. Labels count as one if `meaning_of` is the same for them,
    which by default is if they have the same words. No topic is given a `reserved` one.
    """
    meaning_of = meaning_of or _words
    taken = set(map(meaning_of, [*fixed.values(), *reserved]))
    labels: list[str] = []
    for topic, is_only in enumerate(only_children(parent)):
        if topic in fixed or is_only:
            labels.append(fixed[topic] if topic in fixed else labels[parent[topic]])
            continue
        choices = filter(None, choices_of(topic))
        best = next(choices, "")
        free = (label for label in chain([best], choices) if meaning_of(label) not in taken)
        labels.append(next(free, f"{best} ({topic})") if best else f"topic {topic}")
        taken.add(meaning_of(labels[-1]))
    return labels


def only_children(parent: np.ndarray) -> np.ndarray:
    """Whether each topic is its parent's only child. The root is always a topic apart."""
    n_children = np.bincount(parent[1:], minlength=len(parent))
    return (parent > 0) & (n_children[parent] == 1)


def listed(parts: Sequence[str], spares: Sequence[str]) -> Iterator[str]:
    """The choices of a label that lists `parts`: all of them, then with a spare, then fewer."""
    kept = parts[: _LABEL_WORDS - 1]
    return map(", ".join, [parts, *([*kept, spare] for spare in spares), kept, parts[:1]])


def leading_words(ranked: Iterable[str]) -> Iterator[str]:
    """The choices of a label, from a topic's ranked words."""
    words: list[str] = []
    for word in ranked:
        if not repeats(word, words):
            words.append(word)
    return listed(words[:_LABEL_WORDS], words[_LABEL_WORDS:])


def repeats(phrase: str, earlier: Iterable[str]) -> bool:
    """Whether a word of `phrase` is in it twice, or is in `earlier` with some ending."""
    if len(_words(phrase)) < len(phrase.split()):
        return True
    others = _words(" ".join(earlier))
    return any(_differ_by_ending(word, other) for word in _words(phrase) for other in others)


def without(label: str, words: Iterable[str]) -> list[str]:
    """The words that `label` does not show."""
    shown = _words(label)
    return [word for word in words if not (parts := _words(word)) or not parts <= shown]


def _words(label: str) -> frozenset[str]:
    return frozenset(label.casefold().replace(",", " ").replace("-", " ").split())


def _differ_by_ending(first: str, second: str) -> bool:
    """Whether two words look like forms of one, as "star" and "stars" do."""
    short, long = sorted((first, second), key=len)
    is_stem = long.isalpha() and long.startswith(short) and len(short) >= max(3, len(long) - 2)
    return is_stem or short == long
