"""How far to trust a document's place in the tree."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hlda._input.corpus import Documents
from hlda._input.pieces import halves
from hlda._model.placer import CODED
from hlda._model.placing import Placement
from hlda._utils.tables import row_of


def confidence(whole: Placement) -> np.ndarray:
    """(documents, depth): the mean probability that each half of a document, placed alone, gives
    each topic of its path. A person's code has 1, and Other has 0.

    The model takes words as independent evidence for one path, so a long document is almost
    certain of its leaf even when half of it is about something else. Both halves keep the
    vector of the whole.
    """
    record, documents, paths = whole.record, whole.documents, whole.paths

    def placed(half: Any) -> Placement:
        read = Documents.in_columns(half, record.columns, record.n_terms)
        return replace(whole, documents=replace(read, vectors=documents.vectors))

    first, second = map(placed, halves(documents.texts or documents.counts))
    # By known words, so that a half without any has no say.
    weight = (first.n_words / np.maximum(first.n_words + second.n_words, 1))[:, None]
    mean = weight * first.proba_of(paths) + (1 - weight) * second.proba_of(paths)
    return np.where(whole.has_status(CODED)[:, None], paths >= 0, mean)


def runners_up(placed: Placement) -> tuple[np.ndarray, np.ndarray]:
    """Each document's most probable leaf but its own, and that probability; -1 if there is none.

    For a document in Other, this is the leaf that it came nearest to.
    """
    record, documents, own = placed.record, placed.documents, placed.leaf
    leaves, predictor = record.tree.leaves, record.predictor
    entries = sparse.coo_array(placed.path_proba[:, leaves])
    is_rival = (leaves[entries.col] != own[entries.row]) & (entries.data > 0)
    is_rival &= documents.has_evidence[entries.row]
    rows, rivals, chances = entries.row[is_rival], entries.col[is_rival], entries.data[is_rival]
    order = np.lexsort((rivals, -chances, rows))
    best = order[np.unique(rows[order], return_index=True)[1]]
    leaf, probability = np.full(len(own), -1), np.zeros(len(own))
    leaf[rows[best]], probability[rows[best]] = leaves[rivals[best]], chances[best]
    # Inference keeps no negligible probability, but the ranking still tells which leaf is next.
    for row in np.flatnonzero((leaf < 0) & documents.has_evidence & (len(leaves) > 1)).tolist():
        terms, repeats = (np.asarray(part, np.int32) for part in row_of(documents.counts, row))
        scores = (
            predictor.ranker.scores(terms, repeats) if len(terms) else predictor.log_reach.copy()
        )
        if documents.vectors is not None:
            scores[predictor.leaves] += predictor.vector_gains(documents.vectors[row : row + 1])[0]
        scores[own[row]] = -np.inf
        leaf[row] = leaves[scores[leaves].argmax()]
    return leaf, probability
