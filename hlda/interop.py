"""Adapters for gensim and pyLDAvis."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.utils.validation import check_is_fitted

from hlda._utils.arguments import require

if TYPE_CHECKING:
    from hlda._estimator import HierarchicalLDA

__all__ = ["from_gensim", "to_gensim", "to_pyldavis"]


def from_gensim(
    corpus: Iterable[Iterable[tuple[int, float]]], dictionary: Mapping[int, str]
) -> tuple[sparse.csr_array, list[str]]:
    """Turn a gensim corpus and dictionary into the arguments of `fit`.

    Parameters
    ----------
    corpus : iterable of documents
        Each is a list of (term id, count). It is read once, so a streamed corpus will do.
    dictionary : gensim.corpora.Dictionary, or any mapping from ids 0, 1, ... to terms

    Returns
    -------
    counts : csr_array of shape (documents, terms)
    vocabulary : list of str
        Column j of `counts` is id j of the dictionary.
    """
    vocabulary = _terms_by_id(dictionary)
    terms, values, row_starts = array("q"), array("d"), array("q", [0])
    for row, document in enumerate(corpus):
        try:
            for term, count in document:
                terms.append(term)
                values.append(count)
                if not 0 <= term < len(vocabulary):
                    raise ValueError(f"the dictionary has no id {term}")
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(
                f"Document {row} is not a list of (term id, count) from this dictionary: {error}."
            ) from error
        row_starts.append(len(terms))
    shape = (len(row_starts) - 1, len(vocabulary))
    counts = sparse.csr_array((np.array(values), np.array(terms), np.array(row_starts)), shape)
    counts.sum_duplicates()
    return counts, vocabulary


@dataclass(frozen=True)
class _GensimTopics:
    """What gensim's `CoherenceModel` asks of a model."""

    id2word: Any
    _topics: np.ndarray

    def get_topics(self) -> np.ndarray:
        return self._topics


def to_gensim(model: HierarchicalLDA, dictionary: Any = None) -> _GensimTopics:
    """Wrap a fitted model for the `model` argument of gensim's `CoherenceModel`.

    Parameters
    ----------
    model : HierarchicalLDA
    dictionary : gensim.corpora.Dictionary, optional
        The dictionary of the corpus that the topics will be scored on. Terms are matched by
        name; those it lacks are left out. By default it is the model's own vocabulary.

    Returns
    -------
    object
        Its `get_topics()` is a dense (topics, dictionary terms) array of probabilities, row k
        for topic k, and its `id2word` is the dictionary.
    """
    terms = _term_names(model)
    if dictionary is None:
        dictionary = require("gensim.corpora", extra="interop").Dictionary()
        dictionary.token2id = {term: column for column, term in enumerate(terms)}
        if len(dictionary.token2id) < len(terms):
            raise ValueError("The model's vocabulary repeats a term, which gensim cannot hold.")
    ids = {term: index for index, term in enumerate(_terms_by_id(dictionary))}
    shared = [column for column, term in enumerate(terms) if term in ids]
    if not shared:
        raise ValueError(
            "The dictionary has none of the model's terms. If the model was fitted on a bare "
            "matrix, name them with model.set_vocabulary."
        )
    topics = np.zeros((len(model.tree_), len(ids)))
    topics[:, [ids[terms[column]] for column in shared]] = model.components_[:, shared]
    return _GensimTopics(dictionary, topics / topics.sum(axis=1, keepdims=True))


def to_pyldavis(model: HierarchicalLDA, **options: Any) -> Any:
    """Prepare a fitted model for `pyLDAvis.display` or `pyLDAvis.save_html`.

    Circle k is topic k, and its area is the topic's share of the training words.

    Parameters
    ----------
    model : HierarchicalLDA
    **options
        Passed to `pyLDAvis.prepare`.

    Returns
    -------
    pyLDAvis.PreparedData
    """
    pyldavis = require("pyLDAvis", extra="interop")
    terms, weights = _term_names(model), model.components_
    sizes = np.maximum(model.tree_.n_words, 1)  # pyLDAvis divides by each topic's share
    prepared = pyldavis.prepare(
        topic_term_dists=weights / weights.sum(axis=1, keepdims=True),
        # pyLDAvis only adds the documents up, so the corpus goes in as one.
        doc_topic_dists=sizes[None] / sizes.sum(),
        doc_lengths=[sizes.sum()],
        vocab=terms,
        term_frequency=model.tree_.counts.sum(axis=0),
        **{"mds": _place_topics, "sort_topics": False, "start_index": 0, "n_jobs": 1, **options},
    )

    class PreparedData(pyldavis.PreparedData):  # type: ignore[name-defined]
        def to_json(self) -> str:
            # pyLDAvis pastes this into a <script>, which the term "</script>" would end.
            return super().to_json().replace("<", "\\u003c")

        def __reduce__(self) -> tuple[type, tuple]:
            return pyldavis.PreparedData, tuple(self)

    return PreparedData(*prepared)


def _place_topics(topics: ArrayLike) -> np.ndarray:
    """Classical scaling of Jensen-Shannon divergences, as pyLDAvis's but always in real numbers."""
    squared = np.nan_to_num(squareform(pdist(np.asarray(topics), "jensenshannon"))) ** 4
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points = (vectors * np.sqrt(values.clip(0)))[:, :-3:-1]
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])


def _terms_by_id(dictionary: Mapping[int, str]) -> list[str]:
    if not isinstance(dictionary, Mapping) or set(dictionary) != set(range(len(dictionary))):
        raise ValueError(
            "The dictionary must map the ids 0, 1, ... to terms without gaps; for a gensim "
            "Dictionary, call compactify() before making the corpus."
        )
    return [dictionary[index] for index in range(len(dictionary))]


def _term_names(model: HierarchicalLDA) -> list[str]:
    check_is_fitted(model)
    if model.tree_.vocabulary is None:
        return [f"x{column}" for column in range(model.n_features_in_)]
    return list(model.tree_.vocabulary)
