"""Short labels from ranked words or phrases, each unlike its parent's and its siblings'."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

_LABEL_WORDS = 3


def distinct_labels(
    parent: np.ndarray,
    fixed: Mapping[int, str],
    parts_of: Callable[[int], tuple[Sequence[str], Sequence[str]]],
) -> list[str]:
    """Every topic's label. `parts_of` gives the parts of one that is not fixed, and spares."""
    taken: dict[int, set[frozenset[str]]] = {}  # by parent
    for topic, label in fixed.items():
        taken.setdefault(int(parent[topic]), set()).add(_words(label))
    labels: list[str] = []
    for topic, above in enumerate(parent.tolist()):
        if topic in fixed:
            labels.append(fixed[topic])
            continue
        near = taken.setdefault(above, set())
        near.update([_words(labels[above])] if topic else [])
        unwanted = near | taken.get(topic, set())
        parts, spares = parts_of(topic)
        kept = parts[: _LABEL_WORDS - 1]
        choices = [parts, *([*kept, spare] for spare in spares), kept, parts[:1]]
        choices.append([*parts, f"topic {topic}"])
        labels.append(next(c for c in map(", ".join, choices) if c and _words(c) not in unwanted))
        near.add(_words(labels[-1]))
    return labels


def leading_words(ranked: Iterable[str]) -> tuple[list[str], list[str]]:
    """A label's words and spares, from a topic's ranked words."""
    words: list[str] = []
    for word in ranked:
        if not repeats(word, words):
            words.append(word)
    return words[:_LABEL_WORDS], words[_LABEL_WORDS:]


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
