"""Which topics a display shows, and in what order. Text, DOT, plots and the page all share it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple, Protocol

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
    n_empty: int
    padding: np.ndarray
    _forms: dict[str, str]  # each other form of a word, and its term

    @property
    def custom_labels(self) -> dict[int, str]: ...

    @property
    def descriptions(self) -> dict[int, str]: ...

    @property
    def fingerprint(self) -> str: ...

    @property
    def _visible(self) -> Visible: ...

    def _automatic_label(self, topic: int) -> str: ...

    def _holds_rare_term(self, text: str) -> bool: ...

    def __len__(self) -> int: ...

    def subtree(self, topic: int) -> np.ndarray: ...

    def label(self, topic: int) -> str: ...

    def top_words(self, topic: int, n: int = ..., by: str = ...) -> list[tuple[str, float]]: ...


class Visible(NamedTuple):
    """A tree in which each topic and its padding are one topic, with their words pooled."""

    tree: Topics
    position: np.ndarray  # in `tree`, of each id
    ids: np.ndarray  # by position: for a leaf the id that `predict` gives, or else the highest


@dataclass(eq=False)
class Entry:
    """One line of a display: a topic, a folded chain of them, or a topic's Other."""

    topics: list[int]  # positions in the visible tree
    ids: list[int]
    size: int
    parent: Entry | None
    indent: int
    children: list[Entry] = field(default_factory=list)

    @property
    def is_other(self) -> bool:
        return self.ids == [OTHER]


def outline(
    topics: Topics, max_level: int | None = None, fold: bool = False, root: int = 0
) -> list[Entry]:
    """The entries to show, each before its children, with larger siblings first and Other last."""
    tree, position, ids = topics._visible
    top = int(position[topics.subtree(root)[0]])
    n_other = other_sizes(tree)
    if root == OTHER:
        return [Entry([OTHER], [OTHER], int(n_other.sum()), None, 0)]
    if max_level is not None:
        check_count("max_level", max_level, minimum=int(tree.level[top]))

    # Children are hidden all together or not at all, so that those shown add up to their parent.
    is_used = ~unused(tree)
    is_used[list(tree.custom_labels)] = True
    opens = subtree_matrix(tree.parent) @ is_used > is_used
    if max_level is not None:
        opens &= tree.level < max_level
    below: list[list[int]] = [[] for _ in ids]
    for topic in np.argsort(-tree.n_documents, kind="stable").tolist():
        if topic and opens[tree.parent[topic]]:
            below[tree.parent[topic]].append(topic)

    def entry_of(topic: int, parent: Entry | None) -> Entry:
        chain = [topic]
        while fold and len(below[chain[-1]]) == 1 and not n_other[chain[-1]]:
            chain += below[chain[-1]]
        indent = parent.indent + 1 if parent else 0
        return Entry(chain, ids[chain].tolist(), int(tree.n_documents[topic]), parent, indent)

    entries, pending = [], [entry_of(top, None)]
    while pending:
        entries.append(entry := pending.pop())
        if not entry.is_other and opens[last := entry.topics[-1]]:
            entry.children = [entry_of(child, entry) for child in below[last]]
            if size := int(n_other[last]):
                entry.children.append(Entry([OTHER], [OTHER], size, entry, entry.indent + 1))
        pending += reversed(entry.children)
    return entries


def other_sizes(tree: Topics) -> np.ndarray:
    """The documents that are in each branch and in none of its children."""
    sizes = tree.n_documents - (child_matrix(tree.parent) @ tree.n_documents).astype(np.int64)
    sizes[tree.leaves] = 0
    return sizes.clip(0)


def empty_note(tree: Topics, root: int) -> str:
    """What the whole tree's counts leave out."""
    if root or not tree.n_empty:
        return ""
    rows = "1 empty row is" if tree.n_empty == 1 else f"{tree.n_empty:,} empty rows are"
    return f"{rows} in no topic."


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


def caption(topics: Topics, entry: Entry, n_words: int) -> str:
    """An entry's labels, each before the most probable words that it lacks, as one line."""
    n_words = check_count("n_words", n_words, minimum=0)
    tree = topics._visible.tree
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
    colours = {entry: ROOT_COLOUR for entry in entries if entry.is_other}
    families = ([child for child in entry.children if not child.is_other] for entry in entries)
    branches = next((family for family in families if len(family) > 1), entries[0].children)
    for entry, colour in zip(branches, cycle(PALETTE)):
        colours.setdefault(entry, colour)
    for entry in entries:
        colours.setdefault(entry, colours[entry.parent] if entry.parent else ROOT_COLOUR)
    return colours
