"""Where each document belongs. Every method and command that places documents comes here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.fitted import subtree_matrix
from hlda._inference import Inference
from hlda._input.corpus import Documents
from hlda._input.documents import check_index
from hlda._input.embeddings import vectors_for
from hlda._model.placer import CODED, EMPTY, OTHER, PLACED, STATUSES
from hlda._model.record import Answers, Record


@dataclass(frozen=True)
class Placement:
    """A model's answer for each document. What not every caller needs is worked out on use."""

    record: Record
    documents: Documents
    n_threads: int = 1

    @cached_property
    def answers(self) -> Answers:
        topic, is_coded = self.record.placer.place(self.documents, self.as_fitted)
        status = statuses_of(self.record, topic, self.documents.is_empty & ~is_coded, is_coded)
        return Answers.of(topic, status, len(self.record.fitted.parent))

    @cached_property
    def paths(self) -> np.ndarray:
        """(documents, depth), with -1 from the first level at which a row has no topic."""
        return self.record.paths_to(self.topic)

    @property
    def topic(self) -> np.ndarray:
        """The deepest topic that holds each row."""
        return np.asarray(self.answers.topic)

    @property
    def leaf(self) -> np.ndarray:
        return self.paths[:, -1].copy()

    @property
    def likeliest_leaf(self) -> np.ndarray:
        """`leaf`, or for a row that has none, the one that its words make most probable."""
        return np.where(self.leaf >= 0, self.leaf, self.inference.leaf)

    @property
    def status(self) -> np.ndarray:
        return STATUSES[self.answers.status]

    @property
    def n_words(self) -> np.ndarray:
        """The words that the model knows."""
        return np.asarray(self.documents.counts.sum(axis=1))

    @property
    def probability(self) -> np.ndarray:
        """(documents, depth) for each topic of `paths`: 1 where it was coded, and 0 for none."""
        return np.where(self.has_status(CODED)[:, None], self.paths >= 0, self.proba_of(self.paths))

    @cached_property
    def inference(self) -> Inference:
        """What the published topics' words say of each document."""
        if self.record.placer.fitted is self.record.fitted:
            return self.as_fitted
        counts, vectors = self.documents.counts, self.documents.vectors
        return self.record.predictor.infer(counts, self.n_threads, vectors)

    @cached_property
    def path_proba(self) -> sparse.csr_array:
        """(documents, topics). Each level sums to 1, and a merge has the sum of its parts."""
        record, n_topics = self.record, len(self.record.fitted.parent)
        if record.placer.fitted is record.fitted:
            return self.as_fitted.path_proba
        leaves = record.placer.leaf_proba(self.documents, self.as_fitted, n_topics)
        total = leaves.sum(axis=1)
        proba = sparse.diags_array(1 / total.clip(1e-300)) @ leaves
        proba = sparse.csr_array(proba @ subtree_matrix(record.fitted.parent).T)
        if not total.all():  # all that these rows suit was dropped
            proba += sparse.diags_array(1.0 * (total == 0)) @ self.inference.path_proba
        np.minimum(proba.data, 1, out=proba.data)
        return proba

    def has_status(self, status: int) -> np.ndarray:
        return np.asarray(self.answers.status) == status

    def proba_of(self, topics: np.ndarray) -> np.ndarray:
        """The probability of each of `topics`, which has one row a document; 0 for -1."""
        rows = np.repeat(np.arange(len(topics)), topics.shape[1])
        return self.path_proba[rows, topics.clip(0).ravel()].reshape(topics.shape) * (topics >= 0)

    @cached_property
    def as_fitted(self) -> Inference:
        """What the topics' words said before any edit."""
        return self.record.placer.infer(self.documents, self.n_threads)


def place(
    record: Record,
    X: Any,
    embeddings: Any = None,
    encoder: Any = None,
    n_threads: int = 1,
    texts: list[Any] | None = None,
) -> Placement:
    """No row affects another. Where `X` is counts, `texts` may be what they were counted from."""
    documents = Documents.in_columns(X, record.columns, record.n_terms)
    with_texts = replace(documents, texts=documents.texts or texts)
    vectors = vectors_of(record, with_texts, embeddings, encoder)
    if record.columns.tokeniser is not None:  # it knows its rows by their texts
        documents = with_texts
    return Placement(record, documents.with_vectors(vectors), n_threads)


def vectors_of(record: Record, documents: Documents, embeddings: Any, encoder: Any) -> Any:
    """From `embeddings`, or else from `encoder`. A model goes without only if it is told to."""
    if embeddings is False:
        return None
    check_index(documents.ids, embeddings=embeddings)
    stamp = record.encoder_stamp
    if record.fitted.vector_sums is not None and embeddings is None:
        is_declined = encoder is None and stamp is not None and stamp["name"] is not None
        if not is_declined and (encoder is None or documents.texts is None):
            raise ValueError(
                "This model was fitted with embeddings, and would give other answers without them. "
                "Pass embeddings=, or text and an encoder. To go by words alone, pass "
                "embeddings=False, or give a command --no-encoder."
            )
    return vectors_for(record.fitted, documents.texts, embeddings, encoder, stamp)


def statuses_of(
    record: Record, topic: np.ndarray, is_empty: np.ndarray, is_coded: Any
) -> np.ndarray:
    return np.select([is_empty, ~record.is_leaf[topic], is_coded], [EMPTY, OTHER, CODED], PLACED)
