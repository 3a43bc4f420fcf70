"""How well a document would serve as an example of its topics."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.fitted import subtree_matrix
from hlda._model.placing import Placement
from hlda._utils.tables import presence, unit_rows

_STATEMENT_TERMS = 7  # a shorter row is like its topic merely because it says nothing else


def typicality(placed: Placement) -> np.ndarray:
    """(documents, depth): the cosine to the words in and below each topic of the row's path.

    It is scaled by that topic's probability, and down for a short row. In Other, length decides.
    """
    fitted, terms = placed.record.fitted, presence(placed.documents.counts)
    topics = unit_rows(sparse.csr_array(subtree_matrix(fitted.parent) @ fitted.counts))
    n_terms, rows = (
        np.diff(terms.indptr),
        np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr)),
    )
    cosines = np.zeros(placed.paths.shape)
    for level, topic in enumerate(placed.paths.T.clip(0) if terms.nnz else ()):
        cosines[:, level] = np.bincount(rows, topics[topic[rows], terms.indices], len(topic))
    cosines /= np.sqrt(n_terms + placed.documents.n_unknown).clip(1)[:, None]
    fullness = (n_terms / _STATEMENT_TERMS).clip(max=1)[:, None] ** 2
    return np.where(placed.paths >= 0, cosines * placed.probability, 1) * fullness
