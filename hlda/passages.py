"""Long documents as passages, so that one document can have several subjects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from hlda._input.documents import as_text, ids_of, materialise
from hlda._input.pieces import PASSAGE_WORDS, Passages, passages_of
from hlda._model.prevalence import check_level
from hlda._utils.arguments import check_count

if TYPE_CHECKING:
    from hlda._estimator import HierarchicalLDA
    from hlda._model.placing import Placement

__all__ = ["PASSAGE_WORDS", "Passages", "mix", "split", "table"]


def split(documents: Any, n_words: int = PASSAGE_WORDS) -> Passages:
    """Cut texts into passages of about `n_words`, between paragraphs or sentences if it can.

    Examples
    --------
    >>> split(["Rates rose again. The cup final was drawn."], n_words=4).texts
    ['Rates rose again.', 'The cup final was drawn.']
    """
    n_words, texts = check_count("n_words", n_words, 1), as_text(materialise(documents))
    if texts is None:
        raise ValueError("Passages need text or lists of tokens: counts have no order of words.")
    return passages_of(texts, n_words)


def table(model: HierarchicalLDA, documents: Any, n_words: int = PASSAGE_WORDS) -> Any:
    """A DataFrame with one row a passage.

    Its columns are the ``document`` (a Series' index, or else the row's position), the passage's
    ``start``, ``end`` and ``text``, and then those of `HierarchicalLDA.document_table`.
    """
    passages, ids = split(documents, n_words), ids_of(documents)
    rows = model.document_table(passages.texts)
    names = passages.document if ids is None else list(ids.values[passages.document])
    first = {
        "document": names,
        "start": passages.start,
        "end": passages.end,
        "text": passages.texts,
    }
    return rows.assign(**first)[[*first, *rows.columns]]


def mix(
    model: HierarchicalLDA, documents: Any, level: int = 1, n_words: int = PASSAGE_WORDS
) -> np.ndarray | sparse.csr_array:
    """How much of each document belongs to each topic of one level, going by its passages.

    Returns
    -------
    ndarray of shape (documents, topics of the level), or csr_array under `sparse_output`
        The columns are those of `HierarchicalLDA.transform_level`. Passages that are empty or in
        Other have no say, so a row sums to 1, or to 0 if the document has no others.
    """
    from hlda._estimator import place, record_of  # `split` does without scikit-learn

    level, passages = check_level(record_of(model), level), split(documents, n_words)
    shares = mix_of(place(model, passages.texts), passages.document, level)
    return shares if model.sparse_output else shares.toarray()


def mix_of(passages: Placement, document: np.ndarray, level: int) -> sparse.csr_array:
    """The probabilities of a level's topics, averaged over placed passages by their known words."""
    n_words = np.where(passages.paths[:, level] >= 0, passages.n_words.clip(1), 0)
    weights = n_words / np.bincount(document, n_words).clip(1)[document]
    means = sparse.csr_array((weights, (document, np.arange(len(document)))))
    return means @ passages.path_proba[:, np.flatnonzero(passages.record.tree.level == level)]
