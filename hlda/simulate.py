"""Corpora drawn by hLDA's generative process, with the tree that made them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from hlda._core.generate import check_lengths, draw_documents
from hlda._core.settings import MAX_DEPTH, MAX_TERMS, Priors
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_integer, check_positive
from hlda.processes import sample_nested_crp

__all__ = ["Corpus", "balanced_tree", "make_corpus"]

_MAX_NODES = 10_000_000


class Corpus(NamedTuple):
    """A simulated corpus and its truth.

    Attributes
    ----------
    counts : csr_array of shape (documents, terms)
    paths : ndarray of shape (documents, depth)
        Each document's topics, root first.
    tree : TopicTree
        Its `counts` are the words that each topic gave.
    """

    counts: sparse.csr_array
    paths: np.ndarray
    tree: TopicTree


def balanced_tree(branching: Sequence[int]) -> np.ndarray:
    """The parent array of a tree whose nodes at level l each have `branching[l]` children.

    Examples
    --------
    >>> balanced_tree([2, 2]).tolist()
    [-1, 0, 0, 1, 1, 2, 2]
    """
    parent, level = np.array([-1]), np.array([0])
    for children in branching:
        n_nodes = len(parent) + len(level) * check_integer(children, "branching", 1)
        if n_nodes > _MAX_NODES:
            raise ValueError(f"branching={branching!r} gives more than {_MAX_NODES:,} nodes.")
        parent, level = np.append(parent, level.repeat(children)), np.arange(len(parent), n_nodes)
    return parent.astype(np.int32)


def make_corpus(
    n_documents: int = 1000,
    n_words: int | np.ndarray = 100,
    n_terms: int | None = None,
    *,
    depth: int | None = None,
    gamma: ArrayLike = 1.0,
    parent: ArrayLike | None = None,
    leaf_weights: ArrayLike | None = None,
    eta: ArrayLike = 0.05,
    topics: ArrayLike | None = None,
    level_prior: str = "dirichlet",
    alpha: ArrayLike = 3.0,
    gem_mean: float = 0.5,
    gem_scale: float = 10.0,
    random_state: int | np.random.Generator | None = None,
) -> Corpus:
    """Draw a corpus from hLDA, on a tree that is drawn or given.

    Memory follows the number of words; drawn topics are never all held at once.

    Parameters
    ----------
    n_documents : int
    n_words : int or array of shape (n_documents,)
        The length of each document.
    n_terms : int, optional
        The size of the vocabulary: the width of `topics`, or else 1,000.
    depth : int, optional
        Levels of a drawn tree, the root included; 3 by default.
    gamma : float or sequence of `depth - 1` floats
        γ of the nested Chinese restaurant process that draws the tree.
    parent : array-like of shape (topics,), optional
        A tree to use instead: -1 for the root, topic 0, and an earlier topic for every other.
        A leaf above the deepest level takes the words of the levels that it lacks. So that
        paths have one length, the result continues it with wordless topics, numbered last.
    leaf_weights : array-like of shape (leaves,), optional
        How often each leaf of `parent`, in order of id, is chosen. Equal by default.
    eta : float or sequence of `depth` floats
        η: each topic is drawn from a symmetric Dirichlet over terms.
    topics : array-like of shape (topics, terms), optional
        Term weights for each topic of `parent`, to use instead of drawn ones.
    level_prior : {"dirichlet", "gem"}
    alpha : float or sequence of `depth` floats
        α of the Dirichlet over levels.
    gem_mean, gem_scale : float
        m and π of the GEM prior over levels.
    random_state : int, Generator or None

    Returns
    -------
    Corpus
        The named tuple `(counts, paths, tree)`.

    Examples
    --------
    >>> counts, paths, tree = make_corpus(200, parent=balanced_tree([3, 2]), random_state=0)
    >>> counts.shape, paths.shape, len(tree)
    ((200, 1000), (200, 3), 10)
    """
    lengths = check_lengths(n_words, check_integer(n_documents, "n_documents", 1))
    rng = np.random.default_rng(random_state)
    if parent is None:
        if topics is not None or leaf_weights is not None:
            raise ValueError("topics and leaf_weights describe a given tree: pass parent too.")
        depth = 3 if depth is None else depth
        paths = sample_nested_crp(n_documents, depth, gamma, random_state=rng)
        parents = np.full(paths.max() + 1, -1, dtype=np.int32)
        parents[paths[:, 1:]] = paths[:, :-1]
        n_given = len(parents)
    else:
        given = _check_parent(parent)
        parents, leaf_paths = _pad_to_full_depth(given)
        n_given = len(given)
        if depth not in (None, leaf_paths.shape[1]):
            raise ValueError(f"depth is {depth}, but parent has {leaf_paths.shape[1]} levels.")
        weights = 1.0 if leaf_weights is None else leaf_weights
        weights = check_positive(weights, "leaf_weights", len(leaf_paths))
        paths = leaf_paths[rng.choice(len(leaf_paths), n_documents, p=weights / weights.sum())]

    priors = _priors(paths.shape[1], level_prior, alpha, gem_mean, gem_scale, eta)
    if topics is None:
        topic = _drawn_topics(1000 if n_terms is None else n_terms, priors.eta, paths, rng)
    else:
        topic = _given_topics(topics, n_given, n_terms)
    # Ids rise along a path, so this puts a short path's leaf in place of its padding.
    sources = np.maximum.accumulate(np.where(paths < n_given, paths, 0), axis=1)
    counts, assigned = draw_documents(topic, sources, priors.stop, priors.go, lengths, rng)
    assigned.resize(len(parents), counts.shape[1])
    sizes = np.bincount(paths.ravel(), minlength=len(parents))
    return Corpus(counts, paths, TopicTree(parents, assigned, sizes, priors.eta, paths=paths))


def _check_parent(parent: ArrayLike) -> np.ndarray:
    parent = np.asarray(parent)
    if (
        parent.ndim != 1
        or parent.dtype.kind != "i"
        or parent[:1].tolist() != [-1]
        or not ((parent >= 0) & (parent < np.arange(len(parent))))[1:].all()
    ):
        raise ValueError("parent must be integers: -1 for topic 0, then 0 <= parent[k] < k.")
    return parent.astype(np.int32)


def _pad_to_full_depth(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Continue each short leaf with a chain; return the new parents and every leaf's path."""
    level, above = np.zeros(len(parent), dtype=int), parent
    while (above >= 0).any():
        level += above >= 0
        above = np.where(above >= 0, parent[above], -1)
        if level.max() >= MAX_DEPTH:
            raise ValueError(f"parent has more than {MAX_DEPTH} levels.")
    ends = np.setdiff1d(np.arange(len(parent)), parent)
    end_levels, depth = level[ends], level.max() + 1
    for missing in range(1, depth):
        short = np.flatnonzero(end_levels < missing)
        parent = np.append(parent, ends[short]).astype(np.int32)
        ends[short] = np.arange(len(parent) - len(short), len(parent))
    paths = np.empty((len(ends), depth), dtype=np.int32)
    for column in reversed(range(depth)):
        paths[:, column], ends = ends, parent[ends]
    return parent, paths


def _priors(
    depth: int, level_prior: str, alpha: ArrayLike, mean: float, scale: float, eta: ArrayLike
) -> Priors:
    etas, gammas = check_positive(eta, "eta", depth), np.ones(depth - 1)  # the paths are drawn
    if level_prior == "dirichlet":
        return Priors.dirichlet(check_positive(alpha, "alpha", depth), etas, gammas)
    if level_prior != "gem":
        raise ValueError(f"level_prior must be 'dirichlet' or 'gem'; got {level_prior!r}.")
    if check_positive(mean, "gem_mean")[0] >= 1:
        raise ValueError(f"gem_mean must be below 1; got {mean!r}.")
    return Priors.gem(mean, check_positive(scale, "gem_scale")[0], etas, gammas)


def _drawn_topics(
    n_terms: int, eta: np.ndarray, paths: np.ndarray, rng: np.random.Generator
) -> Callable[[int], np.ndarray]:
    n_terms = check_integer(n_terms, "n_terms", 1, MAX_TERMS)
    topic_eta = np.empty(paths.max() + 1)
    topic_eta[paths] = eta
    return lambda topic: rng.dirichlet(np.full(n_terms, topic_eta[topic]))


def _given_topics(
    topics: ArrayLike, n_topics: int, n_terms: int | None
) -> Callable[[int], np.ndarray]:
    weights = np.asarray(topics, dtype=float)
    if weights.ndim != 2 or len(weights) != n_topics or n_terms not in (None, weights.shape[1]):
        raise ValueError(
            f"topics must have shape ({n_topics}, {n_terms or 'terms'}); got {weights.shape}."
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any(axis=1).all()):
        raise ValueError("Each row of topics must be finite, non-negative and not all zero.")
    return lambda topic: weights[topic]
