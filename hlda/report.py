"""One self-contained HTML page for exploring a tree, in a browser or a notebook."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.fitted import child_matrix
from hlda._estimator import place
from hlda._input.corpus import BLANK
from hlda._input.documents import as_text, ids_of, materialise
from hlda._model.inspection import without_ids, word_levels
from hlda._model.placing import Placement
from hlda._model.tagging import tags_of
from hlda._page import FRAME_HEIGHT, Frame
from hlda._page.columns import as_cell, read_columns
from hlda._page.texts import check_budget, coded_levels, cut, longest_allowed
from hlda._topics.exports import to_page
from hlda._topics.tree import TopicTree, tree_of
from hlda._utils.files import replacing
from hlda._utils.printing import one_line
from hlda._utils.threads import even_spans

__all__ = ["explore", "save", "to_html"]

_FILE_MB = 50
_NOTEBOOK_MB = 10
_TAGGED_CHARACTERS = 2_000_000
_BLOCK_ENTRIES = 50_000


def to_html(
    model: TopicTree | Any,
    documents: Iterable[Any] | Any = None,
    ids: Iterable[Any] | None = None,
    title: str | None = None,
    *,
    X: Any = None,
    embeddings: Any = None,
    columns: Any = None,
    day_first: bool | None = None,
    tags: bool | None = None,
    max_text_mb: float = _FILE_MB,
) -> str:
    """The explorer as the source of a page that loads nothing from anywhere else.

    Parameters
    ----------
    model : fitted HierarchicalLDA or TopicTree
        A tree alone cannot place documents.
    documents : sequence of str or of token lists, or hlda.readers.Corpus, optional
        The page lists them all, in full, under the topics that `predict` gives them. They need
        not be the training documents. Without them the page holds no document text, and no term
        that fewer than five documents hold.
    ids : sequence, optional
        A name for each document; by default, the index of a Series or DataFrame, or the ids of
        a Corpus. The page also gives each document's row, counted from 0.
    title : str, optional
    X : matrix of shape (documents, terms), optional
        The documents' counts, for a model that was fitted on counts. With `X` and no
        `documents`, the page lists ids alone.
    embeddings : array of shape (documents, dimensions), optional
        The documents' vectors, for a model that was fitted with them and has no encoder.
    columns : DataFrame, or mapping of name to sequence, optional
        One value a document, matched by position. The page filters and splits by each column.
    day_first : bool, optional
        Whether a date such as 01/02/2024 starts with its day, where its column leaves that open.
    tags : bool, optional
        Whether to show every topic that a row speaks of, as `HierarchicalLDA.tag` finds them. That
        places each clause, so by default it is done for up to two million characters of text.
    max_text_mb : float, default=50
        Megabytes for the documents and the columns' values. Past that, the longest are cut, and
        the page says so.
    """
    tree = tree_of(model)
    listed, kept = _contents(
        model, documents, ids, X, embeddings, columns, day_first, tags, max_text_mb
    )
    stop_words = _stop_words(getattr(model, "vectorizer_", None))
    return to_page(tree, documents=listed, columns=kept, title=title, stop_words=stop_words)


def save(
    model: TopicTree | Any,
    path: str | os.PathLike[str],
    documents: Iterable[Any] | Any = None,
    ids: Iterable[Any] | None = None,
    title: str | None = None,
    *,
    X: Any = None,
    embeddings: Any = None,
    columns: Any = None,
    day_first: bool | None = None,
    tags: bool | None = None,
    max_text_mb: float = _FILE_MB,
) -> None:
    """Write the page to `path`. The other parameters are those of `to_html`."""
    options = {"X": X, "columns": columns, "day_first": day_first, "max_text_mb": max_text_mb}
    page = to_html(model, documents, ids, title, embeddings=embeddings, tags=tags, **options)
    with replacing(path) as file:
        file.write(page.encode())


def explore(
    model: TopicTree | Any,
    documents: Iterable[Any] | Any = None,
    ids: Iterable[Any] | None = None,
    title: str | None = None,
    *,
    X: Any = None,
    embeddings: Any = None,
    columns: Any = None,
    day_first: bool | None = None,
    tags: bool | None = None,
    max_text_mb: float = _NOTEBOOK_MB,
    height: int = FRAME_HEIGHT,
) -> Frame:
    """An object that a notebook shows as the page, `height` pixels tall. See `to_html`.

    The page is saved with the notebook, so `max_text_mb` is 10 by default.
    """
    options = {"X": X, "columns": columns, "day_first": day_first, "max_text_mb": max_text_mb}
    page = to_html(model, documents, ids, title, embeddings=embeddings, tags=tags, **options)
    return Frame(page, int(height))


def _stop_words(vectorizer: Any) -> Iterable[str]:
    if hasattr(vectorizer, "get_stop_words"):  # scikit-learn's
        return vectorizer.get_stop_words() or ()
    return getattr(vectorizer, "stop_words_", ())


def _contents(
    model: Any,
    documents: Iterable[Any] | None,
    ids: Iterable[Any] | None,
    X: Any,
    embeddings: Any,
    columns: Any,
    day_first: bool | None,
    tags: bool | None,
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
    documents, corpus_ids = without_ids(documents)
    if sparse.issparse(documents):  # counts have no text to show
        documents, X = None, documents if X is None else X
    documents = None if documents is None else materialise(documents)
    texts = None if documents is None else as_text(documents)
    if X is None and texts is not None and model.vectorizer_ is None and isinstance(texts[0], str):
        raise ValueError("This model was fitted on counts, so pass the documents' counts as X.")
    counted = documents if X is None else materialise(X)
    placed = place(model, counted, embeddings, texts)
    n_rows = len(placed.documents)
    if ids is None and (found := corpus_ids or ids_of(X)):
        ids = found.values
    names = None if ids is None else [one_line(as_cell(name)) for name in ids]
    for name, given in (("documents", texts), ("ids", names)):
        if given is not None and len(given) != n_rows:
            raise ValueError(f"Got {len(given)} {name} for {n_rows} rows of documents.")
    kept = read_columns(columns, n_rows, day_first)

    whole = [text if isinstance(text, str) else " ".join(text) for text in texts or []]
    values = [value for column in kept for value in column["values"]]
    length, needed_mb = longest_allowed(whole + values, max_text_mb)
    listed = _placements(placed)
    if tags or (tags is None and sum(map(len, whole)) <= _TAGGED_CHARACTERS):
        listed["tags"] = _further_tags(placed, model.encoder)
    listed["ids"] = None if names == list(map(str, range(n_rows))) else names
    if length is not None:
        listed["budget"] = {"length": length, "mb": max_text_mb, "neededMb": needed_mb}
        for column in kept:
            column["values"] = [cut(value, length) for value in column["values"]]
    if texts is not None and length != 0:
        listed |= _quoted(model, placed, whole, length)
    return listed, kept


def _placements(placed: Placement) -> dict[str, Any]:
    return {
        "topic": placed.record.tree._visible.position[placed.topic].tolist(),
        "probability": placed.probability[:, -1].astype(float).round(4).tolist(),
        **{name: np.flatnonzero(placed.status == name).tolist() for name in ("empty", "coded")},
    }


def _further_tags(placed: Placement, encoder: Any) -> dict[int, list[int]]:
    """By row, the deepest topics that it speaks of besides its own."""
    tags, tree = tags_of(placed, encoder), placed.record.tree
    rows, topics = (tags > tags @ child_matrix(tree.parent).T).nonzero()
    position = tree._visible.position
    is_further = position[topics] != position[placed.topic[rows]]
    further: dict[int, list[int]] = {}
    for row, topic in zip(rows[is_further], topics[is_further], strict=True):
        further.setdefault(int(row), []).append(int(position[topic]))
    return further


def _quoted(model: Any, placed: Placement, whole: list[str], length: int | None) -> dict[str, Any]:
    """The texts, and the level of each word in them."""
    first_row: dict[str, int] = {}
    originals = [first_row.setdefault(text, row) for row, text in enumerate(whole)]
    is_cut = np.array([length is not None and len(text) > length for text in whole])
    texts = whole if length is None else [cut(text, length) for text in whole]
    quoted: dict[str, Any] = {
        "texts": [
            text if originals[row] == row else originals[row] for row, text in enumerate(texts)
        ],
        "hashes": [None if h == BLANK else f"{h:016x}" for h in placed.documents.hashes.tolist()],
        "cut": np.flatnonzero(is_cut).tolist(),
    }
    if model.tree_.vocabulary is None:
        return quoted
    levels = _levels(placed)
    if is_cut.any():
        shown = _still_shown(model, placed.documents.counts, texts, is_cut)
        levels = levels.multiply(shown).tocsr()
        levels.eliminate_zeros()
    return quoted | coded_levels(levels, model.tree_.vocabulary, model.tree_.depth)


def _levels(placed: Placement) -> sparse.csr_array:
    """One more than the level that `explain` gives each term of each document, without padding."""
    record, counts, leaves = placed.record, placed.documents.counts, placed.likeliest_leaf
    spans = even_spans(counts.indptr, 0, counts.shape[0], counts.nnz // _BLOCK_ENTRIES + 1)
    levels = np.concatenate(
        [
            word_levels(record, counts[start:stop], leaves[start:stop]).argmax(axis=1)
            for start, stop in spans
        ]
    )
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    tree, position, _ = record.tree._visible
    # A document in Other has no path to colour its words by.
    topics = np.where(placed.leaf[rows] < 0, 0, placed.paths[rows, levels])
    shown = tree.level[position[topics]] + 1
    return sparse.csr_array((shown, counts.indices, counts.indptr), counts.shape)


def _still_shown(
    model: Any, counts: sparse.csr_array, texts: list[str], is_cut: np.ndarray
) -> sparse.csr_array:
    """Which terms of each document are in its text as cut, so that the cut bounds them too."""
    shown = counts.multiply(~is_cut[:, None]).tocsr()
    if model.vectorizer_ is not None:
        # A model of token lists does not split strings; joining tokens made these.
        read = str.split if getattr(model.vectorizer_, "language_", "") == "tokens" else str
        beginnings = [read(text if c else "") for text, c in zip(texts, is_cut, strict=True)]
        shown += place(model, beginnings, False).documents.counts
    return shown > 0
