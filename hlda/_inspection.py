"""The part of the estimator that names, explains and prunes a fitted tree."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from hlda import _pruning
from hlda._arguments import check_integer
from hlda._fitted_model import FittedModel
from hlda._input import Ids, check_vocabulary, ids_of
from hlda._optional import require


class WordOrigin(NamedTuple):
    """Where one term of a document most probably came from."""

    term: str
    occurrences: int
    level: int
    topic: int
    probability: float


class InspectableModel(FittedModel):
    """Methods for the questions that people ask of a fitted tree."""

    def set_vocabulary(self, terms: Any) -> Self:
        """Name the terms of a model fitted on counts, as in a `Pipeline`.

        Parameters
        ----------
        terms : sequence of str in column order, or a mapping between terms and columns
        """
        record = self._fitted_record()
        if record.columns.vectorizer is not None:
            raise ValueError("This model was fitted on text, so its vectorizer names the terms.")
        vocabulary = check_vocabulary(terms, self.n_features_in_)
        self._adopt(replace(record, columns=replace(record.columns, vocabulary=vocabulary)))
        return self

    def set_labels(self, labels: Mapping[int, str | None]) -> Self:
        """Give topics labels of your own, which show in every export and are saved.

        Parameters
        ----------
        labels : mapping of topic id to str
            Other topics keep their labels. None brings back the automatic one.
        """
        record = self._fitted_record()
        if not isinstance(labels, Mapping):
            raise ValueError(f"labels must map topic ids to strings; got {type(labels).__name__}.")
        merged = dict(record.labels)
        for key, label in labels.items():
            topic = self._check_topic(key)
            if label is None:
                merged.pop(topic, None)
            elif isinstance(label, str):
                merged[topic] = label
            else:
                raise ValueError(f"The label of topic {topic} must be a string; got {label!r}.")
        self._adopt(replace(record, labels=merged))
        return self

    def explain(self, document: Any) -> list[WordOrigin]:
        """Show which level of its most probable path each word of one document came from.

        Parameters
        ----------
        document : str, list of tokens, or one row of counts

        Returns
        -------
        list of named tuples (term, occurrences, level, topic, probability)
            One for each known term, by level and then by frequency. `probability` is that of
            `level`, the term's most probable one. `pandas.DataFrame` takes the list as it is.
        """
        counts = self._to_counts(_as_batch(document))
        if not counts.nnz and isinstance(document, list) and len(document) == 1:
            counts = self._to_counts(document)  # not one token, but a text in a list
        if counts.shape[0] != 1:
            raise ValueError(f"explain takes one document; got {counts.shape[0]}.")
        leaf, probabilities = self._predictor.value.word_levels(counts)
        path, vocabulary = self._paths_to(np.array([leaf]))[0], self._record.columns.vocabulary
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

    def typical_documents(self, topic: int, X: Any, n: int = 5) -> np.ndarray:
        """The row positions in `X` of the documents most typical of a topic, best first.

        Among non-empty documents whose most probable path passes through the topic, these are
        the `n`, or fewer, with the largest expected share of words in it.
        """
        topic, n = self._check_topic(topic), check_integer(n, "n", 0)
        counts = self._to_counts(X)
        inference = self._infer_counts(counts)
        is_member = self._paths_to(inference.leaf)[:, self.tree_.level[topic]] == topic
        members = np.flatnonzero(is_member & (np.diff(counts.indptr) > 0))
        shares = inference.shares[:, [topic]].toarray()[members, 0]
        return members[np.argsort(-shares, kind="stable")[:n]]

    def document_table(self, X: Any = None) -> Any:
        """A DataFrame with one row a document, indexed as the input was.

        Parameters
        ----------
        X : count matrix, strings or token lists, optional
            By default the documents of the last fit, on the paths that training gave them.

        Returns
        -------
        DataFrame
            Columns ``leaf``, its ``label``, and the topic at ``level_1``, ``level_2`` and so on.
            With `X`, also the ``probability`` of the leaf.
        """
        record = self._fitted_record()
        pandas = require("pandas", extra="pandas")
        if X is None and record.fitted.paths is None:
            raise ValueError("This model does not hold its training documents' paths. Pass X.")
        if X is None:
            paths, ids, extra = self.paths_, record.ids, {}
        else:
            inference = self._infer(X)
            paths, ids = self._paths_to(inference.leaf), ids_of(X)
            extra = {"probability": inference.path_proba[np.arange(len(paths)), inference.leaf]}
        leaves, which = np.unique(paths[:, -1], return_inverse=True)
        labels = np.array([self.tree_.label(leaf) for leaf in leaves], dtype=object)
        table = {"leaf": paths[:, -1], "label": labels[which], **extra}
        table.update({f"level_{level}": paths[:, level] for level in range(1, paths.shape[1])})
        return pandas.DataFrame(table, index=_as_index(pandas, ids))

    def prune(self, min_documents: int | None = None, max_leaves: int | None = None) -> Self:
        """A new model with small topics merged away. Every document stays assigned.

        Topics are numbered afresh, and those that remain keep their custom labels.

        Parameters
        ----------
        min_documents : int, optional
            The fewest documents that a topic may hold.
        max_leaves : int, optional
            The most leaves that the tree may have.
        """
        record = self._fitted_record()
        fitted, new_ids = _pruning.prune(record.fitted, min_documents, max_leaves)
        remains = _pruning.survivors(record.fitted, min_documents, max_leaves)
        labels = {int(new_ids[k]): label for k, label in record.labels.items() if remains[k]}
        pruned = copy.copy(self)
        if hasattr(self, "_sklearn_output_config"):  # set_output changes it in place
            pruned._sklearn_output_config = dict(self._sklearn_output_config)
        pruned._adopt(replace(record, fitted=fitted, labels=labels, chain=None))
        return pruned

    def _check_topic(self, topic: Any) -> int:
        return check_integer(topic, "topic", 0, len(self._fitted_record().fitted.parent) - 1)


def _as_batch(document: Any) -> Any:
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
