"""The questions that people ask of a fitted tree and its documents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.columns import Ids
from hlda._input.documents import ids_of
from hlda._model.placer import EMPTY, OTHER, STATUSES
from hlda._model.placing import Placement
from hlda._model.record import Record
from hlda._utils.arguments import require
from hlda._utils.tables import row_of

_LEVEL_ROUNDS = 20
_NEAR_COPY = 0.9  # the share of their words that two documents have in common
_COMPARED = 20  # near copies are sought of this many of the best, which keeps long lists linear


class WordOrigin(NamedTuple):
    """Where one term of a document most probably came from."""

    term: str
    occurrences: int
    level: int
    topic: int
    probability: float


def explain(placed: Placement) -> list[WordOrigin]:
    """For a document in Other, on the path that it came nearest to."""
    record, counts = placed.record, placed.documents.counts
    if counts.shape[0] != 1:
        raise ValueError(f"explain takes one document; got {counts.shape[0]}.")
    leaf = placed.likeliest_leaf
    probabilities = word_levels(record, counts, leaf)
    path, vocabulary = record.paths_to(leaf)[0], record.columns.vocabulary
    levels = probabilities.argmax(axis=1)
    return [
        WordOrigin(
            str(counts.indices[i] if vocabulary is None else vocabulary[counts.indices[i]]),
            int(counts.data[i]),
            int(levels[i]),
            int(path[levels[i]]),
            float(probabilities[i, levels[i]]),
        )
        for i in np.lexsort((-counts.data, levels))
    ]


def word_levels(record: Record, counts: sparse.csr_array, leaves: np.ndarray) -> np.ndarray:
    """(entries of `counts`, depth) chances of each level, on the path to each row's leaf."""
    predictor, alpha = record.predictor, record.fitted.priors.alpha
    if not counts.nnz:
        return np.empty((0, len(alpha)))
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    topics = record.paths_to(leaves)[rows]
    in_topic = predictor.by_term[np.repeat(counts.indices, len(alpha)), topics.ravel()]
    likelihood = in_topic.reshape(topics.shape) * predictor.scale[topics] + predictor.floor[topics]
    by_row = sparse.csr_array((counts.data.astype(float), np.arange(counts.nnz), counts.indptr))
    weights = np.tile(alpha, (counts.shape[0], 1))
    for _ in range(_LEVEL_ROUNDS):
        chances = likelihood * weights.take(rows, axis=0)
        chances /= np.einsum("ij->i", chances)[:, None]
        weights = alpha + by_row @ chances
    return chances


def typical_rows(placed: Placement, topic: int, n: int) -> np.ndarray:
    """The `n` members with the largest share of words in `topic`, without copies.

    Those of Other are the ones with the most words.
    """
    counts = placed.documents.counts
    if topic < 0:
        is_member, share = placed.has_status(OTHER), placed.n_words
    else:
        is_member = placed.paths[:, placed.record.tree.level[topic]] == topic
        share = placed.inference.shares[:, [topic]].toarray()[:, 0]
    rows = np.flatnonzero(is_member & (placed.n_words > 0))
    ranked = rows[np.argsort(-share[rows], kind="stable")]
    return np.fromiter(islice(_without_copies(counts, ranked), n), np.intp)


def log_likelihood(placed: Placement) -> np.ndarray:
    """Of each document's words, unknown ones too, so that a smaller vocabulary gains nothing.

    An unknown word is taken to be as probable as one that the fit saw once.
    """
    record, known = placed.record, placed.inference.log_likelihood
    if (n_unknown := record.columns.n_unknown) is None:
        return known
    n_known = record.placer.fitted.counts.sum()
    n_all = n_known + n_unknown + 1
    return (
        known
        + placed.n_words * np.log(n_known / n_all)
        - placed.documents.n_unknown * np.log(n_all)
    )


def _without_copies(counts: sparse.csr_array, rows: np.ndarray) -> Iterator[int]:
    seen: set[bytes] = set()
    best: list[dict[int, int]] = []
    for row in rows:
        terms, repeats = row_of(counts, row)
        if (key := terms.tobytes() + repeats.tobytes()) in seen:
            continue
        seen.add(key)
        words = dict(zip(terms.tolist(), repeats.tolist(), strict=True))
        if not any(_are_near_copies(words, other) for other in best):
            if len(best) < _COMPARED:
                best.append(words)
            yield row


def _are_near_copies(first: dict[int, int], second: dict[int, int]) -> bool:
    shared = sum(min(first[term], second[term]) for term in first.keys() & second.keys())
    return 2 * shared >= _NEAR_COPY * (sum(first.values()) + sum(second.values()))


def document_table(record: Record, placed: Placement | None, ids: Ids | None) -> Any:
    """The table of the `placed` documents, or else of the training documents."""
    pandas, answers = require("pandas", extra="pandas"), (placed or record).answers
    if answers.topic is None:
        raise ValueError("This model does not hold its training documents' paths. Pass X.")
    paths, ids = record.paths_to(answers.topic), ids if placed else record.ids
    extra = {"probability": placed.probability[:, -1]} if placed else {}
    leaves, which = np.unique(paths[:, -1], return_inverse=True)
    labels = np.array([record.tree.label(leaf) for leaf in leaves], dtype=object)
    labels = np.where(answers.status == EMPTY, "", labels[which])
    table = {"leaf": paths[:, -1], "label": labels, **extra}
    table.update({f"level_{level}": paths[:, level] for level in range(1, paths.shape[1])})
    table["status"] = STATUSES[answers.status]
    return pandas.DataFrame(table, index=_as_index(pandas, ids))


def without_ids(X: Any) -> tuple[Any, Ids | None]:
    """The documents of `X`, which may be a reader's Corpus, and their ids."""
    if is_dataclass(X) and hasattr(X, "documents") and hasattr(X, "ids"):
        return X.documents, Ids(list(X.ids), "id")
    return X, ids_of(X)


def as_batch(document: Any) -> Any:
    """One document, as a corpus of one row."""
    if sparse.issparse(document):
        return document.reshape((1, -1)) if document.ndim == 1 else document
    if hasattr(document, "to_frame") and document.dtype.kind in "biuf":
        return document.to_frame().T
    if hasattr(document, "to_frame"):
        return [list(document)]
    return document if np.ndim(document) == 2 else [document]


def _as_index(pandas: Any, ids: Ids | None) -> Any:
    if ids is None:
        return None
    return pandas.Index(ids.values, name=ids.name) if isinstance(ids.values, list) else ids.values
