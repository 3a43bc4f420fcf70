"""A fitted tree as an outline, with which a later fit finds the same topics by the same names."""

from __future__ import annotations

from itertools import count
from typing import Any

import numpy as np

from hlda._core.fitted import subtree_matrix
from hlda._model.record import Record
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_count
from hlda._utils.tables import row_of

N_SEEDS = 100  # with 20, the seeds of short texts miss many of their documents
LEAST_LIFT = 2  # how many times as often a topic's documents use a seed as the others do
FEWEST_DOCUMENTS = 2  # a rarer word is unlikely to be in the next corpus


def outline_of(record: Record, n_words: int, max_level: int | None) -> dict[str, Any]:
    """Only the deepest entries have seeds. They cover the words of the topics above them too."""
    tree, n_words = record.tree, check_count("n_words", n_words, minimum=0)
    deepest = tree.depth if max_level is None else check_count("max_level", max_level, minimum=1)
    if tree.vocabulary is None:
        raise ValueError("An outline needs the terms' names. Give them with set_vocabulary.")
    entry_of = _entries(tree, deepest)
    names = _unique_names(tree, np.flatnonzero(entry_of == np.arange(len(tree)))[1:].tolist())
    ends = sorted(set(names) - {entry_of[tree.parent[topic]] for topic in names})
    seeds = dict(zip(ends, _seeds(record, ends, n_words), strict=True))
    entries: dict[int, Any] = {0: {}}
    for topic in sorted(names, key=lambda topic: -tree.n_documents[topic]):  # parents first
        entries[topic] = seeds.get(topic, {})
        entries[entry_of[tree.parent[topic]]][names[topic]] = entries[topic]
    return entries[0]


def _entries(tree: TopicTree, deepest: int) -> np.ndarray:
    """For each topic, the one whose entry stands for it. Padding has no entry."""
    entry_of = np.arange(len(tree))
    for topic in np.flatnonzero(tree.padding | (tree.level > deepest)).tolist():
        entry_of[topic] = entry_of[tree.parent[topic]]
    return entry_of


def _unique_names(tree: TopicTree, topics: list[int]) -> dict[int, str]:
    """Custom labels have first claim to a name, and the later claimants get a number."""
    custom = tree.custom_labels
    labels = {k: tree.label(k) if tree.label(k).strip() else f"topic {k}" for k in topics}
    wanted, owner = set(labels.values()), dict[str, int]()
    for topic in sorted(topics, key=lambda topic: topic not in custom):
        name = labels[topic]
        if name in owner:
            numbered = (f"{labels[topic]} ({number})" for number in count(2))
            name = next(other for other in numbered if other not in wanted and other not in owner)
        owner[name] = topic
    return dict(sorted((topic, name) for name, topic in owner.items()))


def _seeds(record: Record, topics: list[int], n_words: int) -> list[list[str]]:
    """Each topic's words that are both common in its documents and rare in all others."""
    fitted, vocabulary = record.fitted, record.tree.vocabulary
    assert vocabulary is not None
    below = subtree_matrix(fitted.parent)
    if fitted.profiles is None:  # a topic's documents then get an even part of the words above it
        leaves = record.tree.leaves
        part = below[topics][:, leaves].multiply(fitted.n_documents[leaves]) @ below[:, leaves].T
        table = part.multiply(1 / fitted.n_documents.clip(1)).tocsr() @ fitted.counts
        overall = fitted.counts.sum(axis=0)
    else:
        table = below[topics] @ fitted.profiles
        overall = fitted.profiles.sum(axis=0)
    table.sort_indices()
    total, seeds = overall.sum(), []
    for row in range(len(topics)):
        terms, own = row_of(table, row)
        inside = own / max(own.sum(), 1)
        outside = (overall[terms] - own + 1) / (total - own.sum() + len(overall))
        weight = inside * np.log(2 * inside / (inside + outside))
        is_good = (inside >= LEAST_LIFT * outside) & (own >= FEWEST_DOCUMENTS)
        best = np.argsort(-weight, kind="stable")
        chosen = best[is_good[best]] if is_good.any() else best
        seeds.append(vocabulary[terms[chosen[:n_words]]].tolist())
    return seeds
