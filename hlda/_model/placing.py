"""Where each document belongs. Every method and command that places documents comes here."""

from __future__ import annotations

from typing import Any

from hlda._inference import Inference
from hlda._input.corpus import Documents
from hlda._input.embeddings import vectors_for
from hlda._model.record import Record


def read_for(record: Record, X: Any, embeddings: Any = None, encoder: Any = None) -> Documents:
    """`X` in the model's terms, with vectors from `embeddings`, or else from `encoder`."""
    documents = Documents.in_columns(X, record.columns, record.n_terms)
    return documents.with_vectors(vectors_for(record.fitted, documents.texts, embeddings, encoder))


def place(
    record: Record, X: Any, embeddings: Any = None, encoder: Any = None, n_threads: int = 1
) -> Inference:
    """What the tree says of each document. No row affects another."""
    documents = read_for(record, X, embeddings, encoder)
    return record.predictor.infer(documents.counts, n_threads, documents.vectors)
