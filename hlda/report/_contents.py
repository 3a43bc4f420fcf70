"""What the explorer says of the documents. `_topics/page/assets/data.js` describes each field."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from hlda._estimator import counts_of, record_of, vectors_of
from hlda._inference import Inference
from hlda._input.documents import as_text, ids_of, materialise
from hlda._input.parameters import count_threads
from hlda._model.inspection import typical_rows_of, without_ids, word_levels
from hlda._topics.tree import TopicTree
from hlda._utils.printing import one_line
from hlda._utils.threads import even_spans
from hlda.report._budget import check_budget, cut, longest_allowed
from hlda.report._columns import as_cell, read_columns

_N_TYPICAL = 10
_BLOCK_ENTRIES = 50_000


def contents(
    model: Any,
    documents: Iterable[Any] | None,
    ids: Iterable[Any] | None,
    X: Any,
    embeddings: Any,
    columns: Any,
    day_first: bool | None,
    max_text_mb: float,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The `documents` and `columns` of `render`."""
    check_budget(max_text_mb)
    if documents is None and X is None:
        for name, given in (("ids", ids), ("embeddings", embeddings), ("columns", columns)):
            if given is not None:
                raise ValueError(f"{name} describe documents, so pass documents or X with them.")
        return {}, []
    if isinstance(model, TopicTree):
        raise ValueError("A tree cannot place documents. Pass the fitted model, not model.tree_.")
    documents, own_ids = without_ids(documents)
    if sparse.issparse(documents):  # counts have no text to show
        documents, X = None, documents if X is None else X
    documents = None if documents is None else materialise(documents)
    texts = None if documents is None else as_text(documents)
    if X is None and texts is not None and model.vectorizer_ is None and isinstance(texts[0], str):
        raise ValueError("This model was fitted on counts, so pass the documents' counts as X.")
    counted = documents if X is None else materialise(X)
    counts = counts_of(model, counted)
    n_rows = counts.shape[0]
    if ids is None and (found := own_ids or ids_of(X)):
        ids = found.values
    names = None if ids is None else [one_line(as_cell(name)) for name in ids]
    for name, given in (("documents", texts), ("ids", names)):
        if given is not None and len(given) != n_rows:
            raise ValueError(f"Got {len(given)} {name} for {n_rows} rows of documents.")
    kept = read_columns(columns, n_rows, day_first)
    vectors = vectors_of(model, texts or counted, counts, embeddings)
    placed = record_of(model).predictor.infer(counts, count_threads(model.n_jobs), vectors)

    whole = [text if isinstance(text, str) else " ".join(text) for text in texts or []]
    values = [value for column in kept for value in column["values"]]
    length, needed_mb = longest_allowed(whole + values, max_text_mb)
    listed = _placements(model, placed)
    listed["ids"] = None if names == list(map(str, range(n_rows))) else names
    if length is not None:
        listed["budget"] = {"length": length, "mb": max_text_mb, "neededMb": needed_mb}
        for column in kept:
            column["values"] = [cut(value, length) for value in column["values"]]
    if texts is not None and length != 0:
        listed |= _quoted(model, placed, whole, length)
    return listed, kept


def _placements(model: Any, placed: Inference) -> dict[str, Any]:
    topics = range(len(model.tree_))
    typical = typical_rows_of(record_of(model), placed, topics, _N_TYPICAL)
    probability = placed.path_proba[np.arange(len(placed.leaf)), placed.leaf]
    return {
        "leaf": placed.leaf.tolist(),
        "probability": probability.astype(float).round(4).tolist(),
        "wordless": np.flatnonzero(~placed.has_evidence).tolist(),
        "typical": [rows.tolist() for rows in typical],
    }


def _quoted(model: Any, placed: Inference, whole: list[str], length: int | None) -> dict[str, Any]:
    """The texts, and the level of each word in them."""
    first_row: dict[str, int] = {}
    originals = [first_row.setdefault(text, row) for row, text in enumerate(whole)]
    is_cut = np.array([length is not None and len(text) > length for text in whole])
    texts = whole if length is None else [cut(text, length) for text in whole]
    quoted: dict[str, Any] = {
        "texts": [
            text if originals[row] == row else originals[row] for row, text in enumerate(texts)
        ],
        "cut": np.flatnonzero(is_cut).tolist(),
    }
    if model.tree_.vocabulary is None:
        return quoted
    levels = _levels(model, placed)
    if is_cut.any():
        levels = levels.multiply(_still_shown(model, placed.counts, texts, is_cut)).tocsr()
        levels.eliminate_zeros()
    # With the commonest terms first, the steps from one term to the next are short numbers.
    frequency = np.bincount(levels.indices, minlength=levels.shape[1])
    terms = np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]
    levels = levels[:, terms].sorted_indices()
    steps = np.diff(levels.indices, prepend=0).astype(np.int64)
    firsts = levels.indptr[:-1][np.diff(levels.indptr) > 0]
    steps[firsts] = levels.indices[firsts]
    codes = (steps * model.tree_.depth + levels.data - 1).tolist()
    return quoted | {
        "words": model.tree_.vocabulary[terms].tolist(),
        "depth": model.tree_.depth,
        "levels": [codes[start:stop] for start, stop in pairwise(levels.indptr.tolist())],
    }


def _levels(model: Any, placed: Inference) -> sparse.csr_array:
    """One more than the level that `explain` gives each term of each document."""
    counts = placed.counts
    spans = even_spans(counts.indptr, 0, counts.shape[0], counts.nnz // _BLOCK_ENTRIES + 1)
    levels = [
        word_levels(record_of(model), counts[start:stop], placed.leaf[start:stop]).argmax(axis=1)
        for start, stop in spans
    ]
    return sparse.csr_array(
        (np.concatenate(levels) + 1, counts.indices, counts.indptr), counts.shape
    )


def _still_shown(
    model: Any, counts: sparse.csr_array, texts: list[str], is_cut: np.ndarray
) -> sparse.csr_array:
    """Which terms of each document are in its text as cut, so that the cut bounds them too."""
    shown = counts.multiply(~is_cut[:, None]).tocsr()
    if model.vectorizer_ is not None:
        # A model of token lists does not split strings; joining tokens made these.
        read = str.split if getattr(model.vectorizer_, "language_", "") == "tokens" else str
        shown += counts_of(
            model, [read(t if c else "") for t, c in zip(texts, is_cut, strict=True)]
        )
    return shown > 0
