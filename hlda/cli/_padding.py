"""A tree as `hlda show` prints it, where a topic and its padding are one line."""

from __future__ import annotations

import hlda


def shown_paths(tree: hlda.TopicTree) -> list[list[int]]:
    """Each topic's path without its padding, so it ends at the topic that any padding repeats."""
    return [path[~tree.padding[path]].tolist() for path in map(tree.path, range(len(tree)))]


def shown_leaves(tree: hlda.TopicTree) -> dict[int, int]:
    """For each topic that is shown as a leaf, the id that `predict` gives."""
    paths = shown_paths(tree)
    return {paths[leaf][-1]: leaf for leaf in tree.leaves.tolist()}
