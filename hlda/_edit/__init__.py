"""Correcting a fitted tree, by a mapping laid over its fitted leaves.

`edits` checks the list, `draft` reshapes the tree, and `rows` follows the rows and makes splits.
Only for showing topics and scoring words, `pieces` and `words` then share out the old counts.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hlda._edit.draft import Draft, Shape
from hlda._edit.edits import check_edits
from hlda._edit.rows import Rows
from hlda._edit.words import refitted
from hlda._input.corpus import Documents
from hlda._model.labelling import labelled
from hlda._model.record import Record
from hlda._utils.printing import listed, warn


def edited(
    record: Record, edits: Any, read: Callable[[], Documents] | None, n_threads: int = 1
) -> Record:
    """The model after the edits. `read` gives the user's documents, and is called at need."""
    draft = Draft(record)
    for edit in check_edits(edits, record.tree.fingerprint):
        draft.apply(edit)
    splits = draft.close()
    if splits and read is None:
        raise splits[0][1].error(
            "a split needs the documents. Pass them as X, or to hlda edit with --documents."
        )
    needs_hashes = draft.assigned and record.answers.hashes is None
    if needs_hashes and read is None:
        raise ValueError(
            "This model cannot tell which of its rows an assign names, since it was saved small, "
            "streamed or saved by an earlier release. Pass its documents as X, or to hlda edit "
            "with --documents."
        )
    rows = Rows(record, read() if read and (splits or needs_hashes) else None, n_threads)
    for hashes, bundle in draft.assigned:
        rows.assign(hashes, bundle)
    for node, edit in splits:
        rows.split(draft, node, edit.into, edit)
    shape = draft.shape()
    new = _with_shape(record, shape, rows)
    new = replace(new, answers=rows.answers(new, shape.topic_of_bundle))
    if lost := draft.emptied_names():
        warn(
            f"The edits left no documents in {len(lost)} topic(s) that you had named, which "
            f"therefore went: {listed(lost)}."
        )
    if splits and rows.documents is not None:
        leaves = new.paths_to(shape.topic_of_bundle[rows.bundle].clip(0))[:, -1]
        found = labelled(new, rows.documents.texts, leaves).automatic_labels
        new = replace(new, automatic_labels=found | new.automatic_labels)
    return new


def _with_shape(record: Record, shape: Shape, rows: Rows) -> Record:
    nodes, own_rows = shape.nodes, shape.topic_of_bundle[: len(shape.heir)]
    return replace(
        record,
        fitted=refitted(record.fitted, shape, rows),
        placer=rows.placer.mapped(shape.topic_of_bundle),
        labels={topic: node.name for topic, node in nodes.items() if node.name is not None},
        descriptions={topic: node.description for topic, node in nodes.items() if node.description},
        automatic_labels={
            topic: found
            for topic, top in enumerate(shape.top.tolist())
            if (found := nodes[top].automatic)
        },
        shown=frozenset(
            k for k, node in nodes.items() if node.parent and len(node.parent.children) == 1
        ),
        chain=None,
        new_ids=np.where(record.is_leaf, own_rows, shape.heir).astype(np.int32),
        is_edited=True,
    )
