"""What the explorer page is told about a tree and its documents."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from hlda._input import as_text, ids_of, materialise
from hlda._outline import Entry, branch_colours, one_line, outline, shortened
from hlda._topic_tree import TopicTree, tree_of

_N_WORDS = {"probability": 50, "distinctive": 12}
_N_TYPICAL = 5
_EXCERPT = 500


def page_data(
    model: Any, documents: Iterable[Any] | None, ids: Iterable[Any] | None, X: Any
) -> dict[str, Any]:
    """Topics in display order. They refer to parents, words and documents by position."""
    tree = tree_of(model)
    entries = outline(tree)
    typical, quoted = _typical(model, entries, documents, ids, X)
    position = {entry: i for i, entry in enumerate(entries)}
    colours, custom = branch_colours(entries), tree.custom_labels
    words: dict[str, int] = {}

    def ranked(topic: int, by: str) -> list[tuple[int, float]]:
        return [
            (words.setdefault(word, len(words)), float(f"{weight:.3g}"))
            for word, weight in tree.top_words(topic, _N_WORDS[by], by)
        ]

    topics = [
        {
            "id": entry.topic,
            "parent": position[entry.parent] if entry.parent else -1,
            "level": int(tree.level[entry.topic]),
            "size": int(tree.n_documents[entry.topic]),
            "label": one_line(tree.label(entry.topic)),
            "custom": entry.topic in custom,
            "colour": colours[entry],
            "typical": typical.get(entry, []),
            **{by: ranked(entry.topic, by) for by in _N_WORDS},
        }
        for entry in entries
    ]
    return {"topics": topics, "words": list(map(one_line, words)), "documents": quoted}


def _typical(
    model: Any,
    entries: list[Entry],
    documents: Iterable[Any] | None,
    ids: Iterable[Any] | None,
    X: Any,
) -> tuple[dict[Entry, list[int]], list[tuple[str, str]]]:
    """Each entry's typical documents, as positions in a list of (id, excerpt)."""
    if documents is None and X is None:
        if ids is not None:
            raise ValueError("ids name documents, so pass documents or X with them.")
        return {}, []
    if isinstance(model, TopicTree):
        raise ValueError("A tree cannot place documents. Pass the fitted model, not model.tree_.")
    documents = None if documents is None else materialise(documents)
    texts = None if documents is None else as_text(documents)
    if X is None and texts is not None and model.vectorizer_ is None and isinstance(texts[0], str):
        raise ValueError("This model was fitted on counts, so pass the documents' counts as X.")
    counts = model._to_counts(documents if X is None else X)
    if ids is None:
        found = ids_of(documents) or ids_of(X)
        ids = range(counts.shape[0]) if found is None else found.values
    names = list(ids)
    for name, given in (("documents", texts), ("ids", names)):
        if given is not None and len(given) != counts.shape[0]:
            raise ValueError(f"Got {len(given)} {name} for {counts.shape[0]} rows of documents.")

    rows = _typical_rows(model, counts)
    quoted: dict[int, int] = {}
    typical = {
        entry: [quoted.setdefault(row, len(quoted)) for row in rows.get(entry.topic, [])]
        for entry in entries
    }
    excerpts = [(_excerpt(names[r]), "" if texts is None else _excerpt(texts[r])) for r in quoted]
    return typical, excerpts


def _typical_rows(model: Any, counts: sparse.csr_array) -> dict[int, list[int]]:
    """`model.typical_documents` for every topic, from one pass of inference."""
    rows = np.flatnonzero(np.diff(counts.indptr))
    if not len(rows):
        return {}
    inference = model._infer_counts(counts)
    typical = {}
    for topics in model._paths_to(inference.leaf[rows]).T:
        order = np.lexsort((-inference.shares[rows, topics], topics))
        for group in np.split(order, np.flatnonzero(np.diff(topics[order])) + 1):
            typical[int(topics[group[0]])] = rows[group[:_N_TYPICAL]].tolist()
    return typical


def _excerpt(value: Any) -> str:
    is_tokens = isinstance(value, list | tuple | np.ndarray)
    text = " ".join(map(str, value)) if is_tokens else str(value)
    return shortened(" ".join(one_line(text).split()), _EXCERPT)
