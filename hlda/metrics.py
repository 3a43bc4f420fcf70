"""Measures of a topic tree's quality, and of its agreement with another tree or with labels.

A topic's top words are its `n_words` most frequent, ties going to the earlier term. A term that
the topic never holds is not among them. A measure that is undefined for a topic is NaN.

Where a path has -1, the row counts in a group of its own deepest topic: each branch's rows in Other
are one group, and so are the root's, with the empty rows.
"""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import normalize
from sklearn.utils import check_array

from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_integer

__all__ = [
    "coherence",
    "label_agreement",
    "parent_child_coherence",
    "sibling_diversity",
    "specialisation",
    "tree_agreement",
]

_AGREEMENTS = {"nmi": normalized_mutual_info_score, "ari": adjusted_rand_score}


def coherence(tree: TopicTree, counts: ArrayLike, n_words: int = 10) -> np.ndarray:
    """The mean NPMI of the pairs of each topic's top words.

    NPMI is log(p(u, v) / (p(u) p(v))) / -log p(u, v), with p the share of documents that hold
    the terms. It is -1 for terms that never meet, and 1 for terms that are never apart.

    Parameters
    ----------
    tree : TopicTree
    counts : array-like or sparse matrix of shape (documents, terms)
        The reference corpus, with the tree's columns.
    n_words : int

    Returns
    -------
    ndarray of shape (topics,)
        NaN for a topic with fewer than two terms.
    """
    present = _presence(tree, counts)
    return np.array([_mean_npmi(present, top, top) for top in _top_terms(tree, n_words)])


def parent_child_coherence(tree: TopicTree, counts: ArrayLike, n_words: int = 10) -> np.ndarray:
    """The mean NPMI between each topic's top words and its parent's.

    A word that both list is not paired with itself. The parameters are those of `coherence`.

    Returns
    -------
    ndarray of shape (topics,)
        NaN for the root, and where the topic or its parent has no words.
    """
    present, top = _presence(tree, counts), _top_terms(tree, n_words)
    below = [_mean_npmi(present, top[k], top[tree.parent[k]]) for k in range(1, len(tree))]
    return np.array([np.nan, *below])


def sibling_diversity(tree: TopicTree, n_words: int = 10) -> np.ndarray:
    """The share of each topic's top words that none of its siblings lists.

    Returns
    -------
    ndarray of shape (topics,)
        NaN for the root, an only child and a topic with no words.
    """
    parents = tree.parent.tolist()
    listings = [
        [(parent, term) for term in top.tolist()]
        for parent, top in zip(parents, _top_terms(tree, n_words), strict=True)
    ]
    times_listed = Counter(entry for listing in listings for entry in listing)
    n_children = Counter(parents)
    diversity = np.full(len(tree), np.nan)
    for topic, listing in enumerate(listings):
        if listing and n_children[parents[topic]] > 1:
            diversity[topic] = np.mean([times_listed[entry] == 1 for entry in listing])
    return diversity


def specialisation(tree: TopicTree) -> np.ndarray:
    """How far each level's topics are from the corpus's word frequencies.

    The distance is 1 minus the cosine of a topic's counts and the corpus's, averaged over the
    level with each topic weighted by its documents. It should rise with the level.

    Returns
    -------
    ndarray of shape (depth,)
        NaN for a level with no words.
    """
    corpus = normalize(tree.counts.sum(axis=0).reshape(1, -1))[0]
    distance = 1 - normalize(tree.counts) @ corpus
    weights = tree.n_documents * (tree.n_words > 0)
    with np.errstate(invalid="ignore"):
        return np.bincount(tree.level, distance * weights) / np.bincount(tree.level, weights)


def tree_agreement(
    first: TopicTree | ArrayLike, second: TopicTree | ArrayLike, measure: str = "nmi"
) -> np.ndarray:
    """How alike two trees group the same documents, at each level below the root.

    Parameters
    ----------
    first, second : TopicTree, or paths of shape (documents, depth)
    measure : {"nmi", "ari"}
        Normalised mutual information, or the adjusted Rand index. Both are 1 for equal groups.

    Returns
    -------
    ndarray of shape (depth - 1,)
        For the depth of the shallower tree.
    """
    return _agreement(_paths(first)[:, 1:], _paths(second)[:, 1:], measure)


def label_agreement(
    tree: TopicTree | ArrayLike, labels: ArrayLike, measure: str = "nmi"
) -> np.ndarray:
    """How well each level below the root matches known classes.

    Parameters
    ----------
    tree : TopicTree, or paths of shape (documents, depth)
    labels : array-like of shape (documents,) or (documents, depth - 1)
        One class a document, compared with every level; or one column a level, coarsest first.
    measure : {"nmi", "ari"}

    Returns
    -------
    ndarray of shape (depth - 1,)
    """
    groups, labels = _paths(tree)[:, 1:], np.asarray(labels)
    if labels.ndim == 1:
        labels = np.broadcast_to(labels[:, None], (len(labels), groups.shape[1]))
    if labels.shape[1:] != groups.shape[1:]:
        raise ValueError(
            f"labels must have shape ({len(groups)},) or {groups.shape}; got {labels.shape}."
        )
    return _agreement(groups, labels, measure)


def _agreement(first: np.ndarray, second: np.ndarray, measure: str) -> np.ndarray:
    if measure not in _AGREEMENTS:
        raise ValueError(f"measure must be 'nmi' or 'ari'; got {measure!r}.")
    if len(first) != len(second):
        raise ValueError(f"One side has {len(first)} documents, and the other {len(second)}.")
    return np.array([_AGREEMENTS[measure](a, b) for a, b in zip(first.T, second.T, strict=False)])


def _paths(tree: TopicTree | ArrayLike) -> np.ndarray:
    if isinstance(tree, TopicTree) and tree.paths is None:
        raise ValueError("This tree has no document paths: pass model.predict_path(X).")
    paths = np.array(tree.paths if isinstance(tree, TopicTree) else tree)
    if paths.ndim != 2 or paths.shape[1] == 0 or (paths[:, 0] != paths[:1, 0]).any():
        raise ValueError("Expected a TopicTree, or (documents, depth) paths with the root first.")
    for above, below in pairwise(paths.T):  # -1 - k tells topic k's Other from any topic
        is_other = below == -1
        if is_other.any():
            below[is_other] = np.minimum(above, -1 - above)[is_other]
    return paths


def _top_terms(tree: TopicTree, n_words: int) -> list[np.ndarray]:
    n_words, counts = check_integer(n_words, "n_words", 1), tree.counts
    rows = map(slice, counts.indptr[:-1], counts.indptr[1:])
    return [
        counts.indices[row][np.lexsort((counts.indices[row], -counts.data[row]))[:n_words]]
        for row in rows
    ]


def _presence(tree: TopicTree, counts: ArrayLike) -> sparse.csr_array:
    """(terms, documents): 1 where the document holds the term."""
    matrix = check_array(counts, accept_sparse="csr", ensure_non_negative=True, input_name="counts")
    if matrix.shape[1] != tree.counts.shape[1]:
        raise ValueError(
            f"counts has {matrix.shape[1]} columns, and the tree {tree.counts.shape[1]} terms."
        )
    return sparse.csr_array((matrix > 0).T, dtype=np.int32)


def _mean_npmi(present: sparse.csr_array, first: np.ndarray, second: np.ndarray) -> float:
    distinct = first[:, None] != second
    if not distinct.any():
        return np.nan
    left, right, n_documents = present[first], present[second], present.shape[1]
    together = (left @ right.T).toarray() / n_documents
    by_chance = np.outer(left.sum(axis=1) / n_documents, right.sum(axis=1) / n_documents)
    npmi = np.where(together == 0, -1.0, 1.0)
    some = (together > 0) & (together < 1)
    npmi[some] = np.log(together[some] / by_chance[some]) / -np.log(together[some])
    return float(npmi[distinct].mean())
