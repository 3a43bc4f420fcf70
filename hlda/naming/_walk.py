"""Names a tree from its leaves up, and gathers the edits that the replies suggest."""

from __future__ import annotations

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import chain, count
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from hlda._model.naming import Evidence
from hlda._topics.tree import OTHER_LABEL
from hlda.naming._prompts import Prompt, Reply, excerpt, make_prompt, plain
from hlda.naming._server import NoName

_NEIGHBOUR_EXCERPTS = 3
_SUBTOPICS, _DESCRIBED_SUBTOPICS = 40, 10  # the largest, so that a prompt fits 4,096 tokens
_ALIKE = 0.85  # share of two names' letters that match


class Walk:
    """Padding is passed over: a chain of only children is one topic, known by its top."""

    def __init__(self, evidence: Evidence, language: str | None) -> None:
        self._tree = tree = evidence.tree
        self._summaries, self._language = evidence.summaries, language or evidence.language
        top = np.arange(len(tree))
        for topic in sorted(np.flatnonzero(tree.padding), key=tree.level.__getitem__):
            top[topic] = top[tree.parent[topic]]
        self._bottom = {int(top[k]): k for k in np.argsort(tree.level, kind="stable").tolist()}
        self._holder = {int(top[k]): k for k in tree.custom_labels}
        self._fixed = {int(top[k]): name for k, name in evidence.kept_names.items()}
        described = {int(top[k]): text for k, text in evidence.kept_descriptions.items()}
        self._names, self._descriptions = dict(self._fixed), described
        self._has_description = set(described)
        self._neighbour = self._nearest_peers()
        self._same: list[tuple[int, int]] = []
        self._aimless: list[int] = []
        self.failures: dict[int, str] = {}
        # Among peers the largest come first, and so get the plainest names.
        self.order = sorted(
            self._bottom.keys() - (self._fixed.keys() & described.keys()),
            key=lambda k: (-self._rank(k), -tree.n_documents[k], k),
        )

    def prompt(self, topic: int, rival: int | None = None, taken: Any = ()) -> Prompt:
        neighbour = self._neighbour.get(topic) if rival is None else rival
        return make_prompt(
            self._language,
            topic=self._about(topic),
            neighbour=neighbour is not None and self._about(neighbour, is_brief=True),
            fixed_name=plain(self._fixed.get(topic, "")),
            names_taken=[*map(plain, taken)],
        )

    def visit(self, topic: int, ask: Callable[[Prompt], Reply]) -> None:
        try:
            reply = ask(self.prompt(topic))
            self._note(topic, self._neighbour.get(topic), reply)
            if topic not in self._fixed and (alike := self._alike(topic, reply.name)):
                rival = next((k for k in alike if k >= 0 and self._are_peers(k, topic)), None)
                reply = ask(self.prompt(topic, rival, alike.values()))
                self._note(topic, rival, reply)
        except NoName as error:
            self.failures[topic] = str(error)
            return
        if topic not in self._fixed:
            self._names[topic] = self._unique(topic, reply.name)
            if self._is_leaf(topic) and not reply.has_subject:
                self._aimless.append(topic)
        self._descriptions.setdefault(topic, reply.description)

    def names(self) -> dict[int, str]:
        return {self._holder.get(k, k): name for k, name in self._names.items()}

    def descriptions(self) -> dict[int, str]:
        return {k: v for k, v in self._descriptions.items() if k not in self._has_description}

    def proposals(self) -> list[dict[str, Any]]:
        """A topic joins only the head of a merge, so that no chain of likeness is followed."""
        n_leaves = sum(map(self._is_leaf, self._bottom))
        dropped = self._aimless if len(self._aimless) < n_leaves else []
        groups: dict[int, list[int]] = {}
        joined = set(dropped)
        for pair in self._same:
            head, other = sorted(
                pair, key=lambda k: (k not in self._fixed, -self._tree.n_documents[k], k)
            )
            if not ({head, other} & joined or other in groups):
                groups.setdefault(head, [head]).append(other)
                joined.add(other)
        merges = [
            {"op": "merge", "topics": [self._bottom[k] for k in group], "note": self._listed(group)}
            for group in sorted(groups.values(), key=lambda group: self._rank(group[0]))
        ]
        return merges + [{"op": "drop", "topic": k, "note": self._listed([k])} for k in dropped]

    def _about(self, topic: int, is_brief: bool = False) -> dict[str, Any]:
        summary = self._summaries[topic]
        about: dict[str, Any] = {"phrases": [*map(excerpt, summary.phrases)]}
        if self._is_leaf(topic):
            texts = summary.documents[: _NEIGHBOUR_EXCERPTS if is_brief else None]
            return about | ({"excerpts": [*map(excerpt, texts)]} if texts else {})
        children = self._tree.children(self._bottom[topic]).tolist()
        children.sort(key=lambda k: -self._tree.n_documents[k])
        n_described = 0 if is_brief else _DESCRIBED_SUBTOPICS
        subtopics = []
        for rank, child in enumerate(children[: _DESCRIBED_SUBTOPICS if is_brief else _SUBTOPICS]):
            description = rank < n_described and self._descriptions.get(child)
            subtopics.append(plain(self._name(child) + (f": {description}" if description else "")))
        return about | {"subtopics": subtopics}

    def _nearest_peers(self) -> dict[int, int]:
        """By the letters of their evidence, which serves any language."""
        nearest = {}
        for rank in set(map(self._rank, self._bottom)):
            peers = [k for k in self._bottom if self._rank(k) == rank]
            summaries = (self._summaries[k] for k in peers)
            texts = [" ".join([*s.phrases, *map(excerpt, s.documents), "."]) for s in summaries]
            letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
            profiles = letters.fit_transform(texts)
            for row, topic in enumerate(peers if len(peers) > 1 else []):
                likeness = profiles @ profiles[row].toarray()[0]
                likeness[row] = -1
                nearest[topic] = peers[likeness.argmax()]
        return nearest

    def _note(self, topic: int, neighbour: int | None, reply: Reply) -> None:
        if neighbour is not None and reply.same_as_neighbour:
            self._same.append((topic, neighbour))

    def _alike(self, topic: int, name: str) -> dict[int, str]:
        """The names that siblings have too nearly, or that any topic has exactly."""
        siblings = set(self._tree.children(self._tree.parent[topic]).tolist() if topic else ())
        return {
            other: given
            for other, given in {**self._names, -1: OTHER_LABEL}.items()
            if given.casefold() == name.casefold()
            or (other in siblings and _are_alike(given, name))
        }

    def _unique(self, topic: int, name: str) -> str:
        taken = {given.casefold() for given in [*self._names.values(), OTHER_LABEL]}
        phrases = [p for p in self._summaries[topic].phrases if p.casefold() not in name.casefold()]
        options = chain([name], (f"{name} ({extra})" for extra in chain(phrases, count(2))))
        return next(option for option in options if option.casefold() not in taken)

    def _name(self, topic: int) -> str:
        return self._names.get(topic) or self._tree.label(topic)

    def _listed(self, topics: list[int]) -> str:
        return " + ".join(f"{self._name(k)} ({self._tree.n_documents[k]:,})" for k in topics)

    def _rank(self, topic: int) -> int:
        """The level at which the topic branches. Leaves have the last, and peers have the same."""
        return int(self._tree.level[self._bottom[topic]])

    def _is_leaf(self, topic: int) -> bool:
        return not len(self._tree.children(self._bottom[topic]))

    def _are_peers(self, first: int, second: int) -> bool:
        return self._rank(first) == self._rank(second)


def _are_alike(first: str, second: str) -> bool:
    """Whether one name has all the words of the other, or nearly its letters."""
    words = [set(re.findall(r"\w+", name.casefold())) for name in (first, second)]
    first, second = (" ".join(sorted(found)) for found in words)
    is_within = words[0] <= words[1] or words[1] <= words[0]
    return is_within or SequenceMatcher(None, first, second).ratio() >= _ALIKE
