"""Which topics a display shows, and in what order. Text, DOT, plots and the page all share it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import cycle
from typing import Protocol

import numpy as np
from scipy import sparse

from hlda._core.fitted import child_matrix, subtree_matrix
from hlda._topics.labels import without
from hlda._utils.arguments import check_count
from hlda._utils.printing import one_line

OTHER, OTHER_LABEL = -1, "Other"
NEGLIGIBLE_SHARE = 0.01
FOLD_MARK = " \N{RIGHTWARDS ARROW} "
ROOT_COLOUR = "#7b8494"
PALETTE = (
    "#3b7dd8",
    "#e8833a",
    "#2fa37c",
    "#d9536f",
    "#8b68cf",
    "#c9a21f",
    "#2aa5bd",
    "#cf62b4",
    "#7fa83a",
    "#a9744f",
)


class Topics(Protocol):
    """What the displays need of a `TopicTree`, which imports them and documents each member."""

    parent: np.ndarray
    level: np.ndarray
    leaves: np.ndarray
    counts: sparse.csr_array
    n_words: np.ndarray
    n_documents: np.ndarray
    vocabulary: np.ndarray | None
    depth: int
    _forms: dict[str, str]  # each other form of a word, and its term

    @property
    def custom_labels(self) -> dict[int, str]: ...

    def __len__(self) -> int: ...

    def subtree(self, topic: int) -> np.ndarray: ...

    def label(self, topic: int) -> str: ...

    def top_words(self, topic: int, n: int = ..., by: str = ...) -> list[tuple[str, float]]: ...


@dataclass(eq=False)
class Entry:
    """One line of a display: a topic, or a folded chain of them."""

    topics: list[int]
    parent: Entry | None
    indent: int
    children: list[Entry] = field(default_factory=list)

    @property
    def topic(self) -> int:
        return self.topics[0]

    @property
    def ids(self) -> str:
        return f"[{', '.join(map(str, self.topics))}]"


def outline(
    tree: Topics, max_level: int | None = None, fold: bool = False, root: int = 0
) -> list[Entry]:
    """The entries to show, each before its children, and larger siblings first."""
    members = tree.subtree(root)
    if max_level is not None:
        check_count("max_level", max_level, minimum=int(tree.level[root]))
        members = members[tree.level[members] <= max_level]
    root = int(root)
    shown = ~unused(tree)
    shown[list(tree.custom_labels)] = True

    # The children of a hidden topic move up to the nearest topic that is shown.
    nearest = {root: root}
    below: dict[int, list[int]] = {root: []}
    for topic in members[1:].tolist():
        nearest[topic] = nearest[tree.parent[topic]]
        if shown[topic]:
            below[nearest[topic]].append(topic)
            nearest[topic], below[topic] = topic, []

    entries, pending = [], [Entry([root], None, 0)]
    while pending:
        entry = pending.pop()
        entries.append(entry)
        while fold and len(below[entry.topics[-1]]) == 1:
            entry.topics += below[entry.topics[-1]]
        children = sorted(below[entry.topics[-1]], key=lambda k: -tree.n_documents[k])
        entry.children = [Entry([child], entry, entry.indent + 1) for child in children]
        pending += reversed(entry.children)
    return entries


def unused(tree: Topics) -> np.ndarray:
    """Whether each topic holds a negligible share of its documents' words."""
    in_subtree = subtree_matrix(tree.parent) @ tree.n_words
    in_children = child_matrix(tree.parent) @ in_subtree
    # A tree does not record the lengths of a topic's documents. Sharing out the ancestors' words
    # by words, not by documents, keeps a topic of short texts from looking unused.
    in_documents = in_subtree.copy()
    for level in range(1, tree.depth):
        topics = np.flatnonzero((tree.level == level) & (in_subtree > 0))
        above = tree.parent[topics]
        in_documents[topics] *= in_documents[above] / in_children[above]
    negligible = NEGLIGIBLE_SHARE * np.maximum(in_documents, tree.n_documents)
    return tree.n_words < np.maximum(negligible, 0.5)


def caption(tree: Topics, entry: Entry, n_words: int) -> str:
    """An entry's labels, each before the most probable words that it lacks, as one line."""
    n_words = check_count("n_words", n_words, minimum=0)
    parts: list[str] = []
    above = ""
    for topic in entry.topics:
        label, words = tree.label(topic), [word for word, _ in tree.top_words(topic, n_words)]
        others = ", ".join(without(label, words))
        added = ", ".join(without(above, label.split(", "))) if above else label
        parts.append(": ".join(filter(None, [added, others])))
        above = label
    return one_line(FOLD_MARK.join(filter(None, dict.fromkeys(parts))))


def branch_colours(entries: list[Entry]) -> dict[Entry, str]:
    """A colour for each child of the first entry that has several, shared by all below it."""
    fork = next((entry for entry in entries if len(entry.children) > 1), entries[0])
    colours = dict(zip(fork.children, cycle(PALETTE)))
    for entry in entries:
        colours.setdefault(entry, colours[entry.parent] if entry.parent else ROOT_COLOUR)
    return colours
