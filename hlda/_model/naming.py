"""The names that users, or their functions, give to terms and topics."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hlda._core.columns import check_vocabulary
from hlda._model.inspection import typical_rows
from hlda._model.placing import Placement
from hlda._model.record import Record
from hlda._utils.progress import progress_bar


def with_vocabulary(record: Record, terms: Any) -> Record:
    if record.columns.tokeniser is not None:
        raise ValueError("This model was fitted on text, so its vectorizer names the terms.")
    vocabulary = check_vocabulary(terms, record.fitted.counts.shape[1])
    columns = replace(record.columns, vocabulary=vocabulary)
    return replace(record, columns=columns, descriptions={})  # they were in the old terms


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


def named_one_by_one(
    record: Record,
    function: Callable[[TopicSummary], str | None],
    placed: Placement | None,
    texts: Sequence[Any] | None,
    overwrite: bool,
) -> Iterator[dict[int, str]]:
    """Yield each new name as it comes, so that the caller keeps it whatever happens next."""
    if not callable(function):
        raise TypeError(f"function must take a topic and return its name; got {function!r:.60}.")
    tree, names = record.tree, record.tree.custom_labels
    topics = [
        k for k in np.argsort(tree.level, kind="stable").tolist() if overwrite or k not in names
    ]

    def name_of(topic: int) -> str:
        return names[topic] if topic in names else tree.label(topic)

    with progress_bar("Naming", "topic", len(topics)) as bar:
        for topic in topics:
            parent = int(tree.parent[topic])
            siblings = tree.children(parent).tolist() if topic else []
            name = function(
                TopicSummary(
                    topic,
                    int(tree.level[topic]),
                    name_of(topic),
                    _phrases(record, topic),
                    _typical_texts(placed, texts, topic),
                    name_of(parent) if topic else None,
                    [name_of(other) for other in siblings if other != topic],
                    int(tree.n_documents[topic]),
                )
            )
            if not isinstance(name, str | None):
                raise TypeError(f"The name of topic {topic} must be a string; got {name!r:.60}.")
            if name and name.strip():
                names[topic] = name.strip()
                yield {topic: names[topic]}
            bar.update()


def _phrases(record: Record, topic: int) -> list[str]:
    described = record.descriptions[topic].phrases if topic in record.descriptions else ()
    ranked = record.tree.top_words(topic, _N_PHRASES, "distinctive" if topic else "probability")
    words = (word for word, _ in ranked or record.tree.top_words(topic, _N_PHRASES))
    return list(dict.fromkeys([*described, *words]))[:_N_PHRASES]


def _typical_texts(placed: Placement | None, texts: Sequence[Any] | None, topic: int) -> list[str]:
    if placed is None or texts is None:
        return []
    typical = (texts[row] for row in typical_rows(placed, topic, _N_DOCUMENTS))
    return [text if isinstance(text, str) else " ".join(text) for text in typical]
