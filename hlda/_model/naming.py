"""The names that users, or their functions, give to terms and topics."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hlda._core.columns import check_vocabulary
from hlda._encoders.languages import text_of
from hlda._model.inspection import typical_rows
from hlda._model.placing import Placement
from hlda._model.record import Record
from hlda._topics.tree import TopicTree
from hlda._utils.progress import progress_bar


def with_vocabulary(record: Record, terms: Any) -> Record:
    if record.columns.tokeniser is not None:
        raise ValueError("This model was fitted on text, so its vectorizer names the terms.")
    vocabulary = check_vocabulary(terms, record.fitted.counts.shape[1])
    columns = replace(record.columns, vocabulary=vocabulary)
    return replace(record, columns=columns, automatic_labels={})  # they were in the old terms


def with_labels(record: Record, labels: Mapping[int, str | None]) -> Record:
    if not isinstance(labels, Mapping):
        raise ValueError(f"labels must map topic ids to strings; got {type(labels).__name__}.")
    merged = dict(record.labels)
    for key, label in labels.items():
        topic = record.check_topic(key)
        if label is None:
            merged.pop(topic, None)
        elif isinstance(label, str):
            merged[topic] = label
        else:
            raise ValueError(f"The label of topic {topic} must be a string; got {label!r}.")
    return replace(record, labels=merged)


_N_PHRASES = 12
_N_DOCUMENTS = 5
_SPREAD = 12  # typical texts to each excerpt


class TopicSummary(NamedTuple):
    """What a naming function is told of one topic."""

    topic: int
    level: int
    label: str  # as it stands
    phrases: list[str]  # distinctive phrases and words, best first
    documents: list[str]  # the most typical texts; none for counts
    parent: str | None  # its name, already the function's; None for the root
    siblings: list[str]  # their names so far
    n_documents: int


class Evidence(NamedTuple):
    """What a `TreeNamer` is told of a tree."""

    tree: TopicTree
    summaries: list[TopicSummary]  # by topic
    language: str | None  # the English name of the corpus's main language
    kept_names: dict[int, str]
    kept_descriptions: dict[int, str]


class Names(NamedTuple):
    labels: dict[int, str]
    descriptions: dict[int, str]


class TreeNamer(ABC):
    """Names a whole tree in an order of its own, where a function names one topic."""

    n_excerpts: int  # typical texts a topic

    @abstractmethod
    def name_tree(self, evidence: Evidence) -> Names: ...


def named(
    record: Record,
    namer: Callable[[TopicSummary], str | None] | TreeNamer,
    placed: Placement | None,
    overwrite: bool,
) -> Iterator[Record]:
    """Yield the record with each new name, so that the caller keeps it whatever happens next."""
    if isinstance(namer, TreeNamer):
        found: Iterable[Names] = [namer.name_tree(_evidence(record, placed, namer, overwrite))]
    elif callable(namer):
        found = _one_by_one(record, namer, placed, overwrite)
    else:
        raise TypeError(f"function must take a topic and return its name; got {namer!r:.60}.")
    for labels, descriptions in found:
        descriptions = record.descriptions | descriptions
        record = replace(with_labels(record, labels), descriptions=descriptions, is_edited=True)
        yield record


def _evidence(
    record: Record, placed: Placement | None, namer: TreeNamer, overwrite: bool
) -> Evidence:
    tree, languages = record.tree, getattr(record.columns.vectorizer, "languages_", [])

    def excerpts(topic: int) -> list[str]:
        """Spread over the typical texts, since the very first tend to say one thing."""
        texts = _typical_texts(placed, topic, _SPREAD * namer.n_excerpts)
        return texts[:: max(1, len(texts) // (namer.n_excerpts + 1))][: namer.n_excerpts]

    return Evidence(
        tree,
        [_summary(record, k, tree.label, excerpts(k)) for k in range(len(tree))],
        languages[0].title() if languages else None,
        {} if overwrite else tree.custom_labels,
        {} if overwrite else tree.descriptions,
    )


def _one_by_one(
    record: Record,
    function: Callable[[TopicSummary], str | None],
    placed: Placement | None,
    overwrite: bool,
) -> Iterator[Names]:
    tree, names = record.tree, record.tree.custom_labels
    topics = [
        k for k in np.argsort(tree.level, kind="stable").tolist() if overwrite or k not in names
    ]

    def name_of(topic: int) -> str:
        return names[topic] if topic in names else tree.label(topic)

    with progress_bar("Naming", "topic", len(topics)) as bar:
        for topic in topics:
            documents = _typical_texts(placed, topic, _N_DOCUMENTS)
            name = function(_summary(record, topic, name_of, documents))
            if not isinstance(name, str | None):
                raise TypeError(f"The name of topic {topic} must be a string; got {name!r:.60}.")
            if name and name.strip():
                names[topic] = name.strip()
                yield Names({topic: names[topic]}, {})
            bar.update()


def _summary(
    record: Record, topic: int, name_of: Callable[[int], str], documents: list[str]
) -> TopicSummary:
    tree = record.tree
    parent = int(tree.parent[topic])
    siblings = tree.children(parent).tolist() if topic else []
    return TopicSummary(
        topic,
        int(tree.level[topic]),
        name_of(topic),
        _phrases(record, topic),
        documents,
        name_of(parent) if topic else None,
        [name_of(other) for other in siblings if other != topic],
        int(tree.n_documents[topic]),
    )


def _phrases(record: Record, topic: int) -> list[str]:
    described = record.automatic_labels[topic].phrases if topic in record.automatic_labels else ()
    ranked = record.tree.top_words(topic, _N_PHRASES, "distinctive" if topic else "probability")
    words = (word for word, _ in ranked or record.tree.top_words(topic, _N_PHRASES))
    return list(dict.fromkeys([*described, *words]))[:_N_PHRASES]


def _typical_texts(placed: Placement | None, topic: int, n: int) -> list[str]:
    if placed is None or (texts := placed.documents.texts) is None:
        return []
    return [text_of(texts[row]) for row in typical_rows(placed, topic, n)]
