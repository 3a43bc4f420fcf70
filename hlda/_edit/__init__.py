"""Correcting a fitted tree.

`edits` checks the list and `draft` reshapes the tree. `seating` moves the documents of dropped and
split leaves. `rebuilding` then makes the arrays: `pieces` divides the leaves' tables, `words`
estimates the topics anew, and `depth` extends the priors.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._edit.draft import NONE, Draft, Shape
from hlda._edit.edits import check_edits
from hlda._edit.rebuilding import rebuilt
from hlda._edit.seating import Documents, Seating, too_few
from hlda._input.documents import as_text, materialise
from hlda._input.embeddings import check_row_count, require_documents, vectors_for
from hlda._model.record import Description, Record
from hlda._utils.printing import warn


def edited(
    record: Record,
    edits: Any,
    X: Any,
    count: Callable[[Any], sparse.csr_array],
    n_threads: int = 1,
    embeddings: Any = None,
    encoder: Any = None,
) -> Record:
    """The model after the edits. `count` turns rows of `X` into counts in the model's columns."""
    require_documents(X, embeddings)
    old = record.fitted
    draft = Draft(old.parent, old.priors.depth, record.labels)
    for edit in check_edits(edits):
        draft.apply(edit)
    splits = draft.close()
    if splits and X is None:
        raise splits[0][1].error(
            "a split needs the documents. Pass them as X, or to hlda edit with --documents."
        )
    kept = np.array(draft.bundles_below(0))
    dropped = np.setdiff1d(record.tree.leaves, kept)
    wanted = np.concatenate([dropped, *(draft.bundles_below(node) for node, _ in splits)])

    X = None if X is None else materialise(X)
    texts, documents = None if X is None else as_text(X), None
    if X is not None and len(wanted):
        n_rows, count_rows = _counter(X, texts, count)
        embed = _embedder(old, n_rows, texts, embeddings, encoder)
        documents = Documents(n_rows, count_rows, embed, n_threads)
    seating = Seating(record, documents, wanted)
    if not old.n_documents[kept].any():
        raise ValueError("The edits would leave only empty topics. Keep one that has documents.")
    if len(dropped):
        seating.drop(dropped, kept)
    for node, edit in splits:
        seating.split(draft, node, edit.into, edit)

    shape = draft.shape()
    fitted = rebuilt(old, shape, seating)
    if not fitted.n_documents[shape.leaf_of_bundle[seating.bundle]].all():
        # X had more documents for a leaf than the model has.
        raise too_few(splits[0][1])
    if seating.settle_dropped(fitted, shape):
        fitted = rebuilt(old, shape, seating)
    if lost := draft.emptied_names():
        warn(
            f"The edits left no documents in {len(lost)} topic(s) that you had named, which "
            f"therefore went: {', '.join(map(repr, lost))}."
        )
    return replace(
        record,
        fitted=fitted,
        labels=shape.names,
        descriptions=_descriptions(record, shape),
        chain=None,
        new_ids=shape.new_ids,
    )


def _counter(
    X: Any, texts: list[Any] | None, count: Callable[[Any], sparse.csr_array]
) -> tuple[int, Callable[[np.ndarray], sparse.csr_array]]:
    if texts is not None:
        return len(texts), lambda rows: count([texts[row] for row in rows])
    counts = count(X)
    return counts.shape[0], lambda rows: counts[rows]


def _embedder(
    fitted: Fitted, n_rows: int, texts: list[Any] | None, embeddings: Any, encoder: Any
) -> Callable[[np.ndarray], np.ndarray | None]:
    def embed(is_read: np.ndarray) -> np.ndarray | None:
        pairs = zip(texts, is_read, strict=True) if texts else None
        read = None if pairs is None else [text if wanted else "" for text, wanted in pairs]
        if (vectors := vectors_for(fitted, read, embeddings, encoder)) is not None:
            check_row_count(vectors, n_rows)
        return vectors

    return embed


def _descriptions(record: Record, shape: Shape) -> dict[int, Description]:
    """The automatic labels that stay. One made from words is written down, as its rivals change."""
    automatic = record.tree.with_labels(dict.fromkeys(record.labels))
    kept = {
        topic: record.descriptions.get(origin) or Description(automatic.label(origin), ())
        for topic, origin in enumerate(shape.origin.tolist())
        if origin != NONE
    }
    # A leaf that is lengthened to a new depth is still the same topic, all the way down.
    was_leaf = np.isin(shape.origin, record.tree.leaves)
    is_only = np.bincount(shape.parent[1:], minlength=len(was_leaf))[shape.parent] == 1
    for topic in np.flatnonzero(is_only & (shape.origin == NONE)).tolist():
        if was_leaf[above := int(shape.parent[topic])]:
            kept[topic], was_leaf[topic] = kept[above], True
    return kept
