"""Quality scores that use only paths, topics and alpha, so that they treat any library alike."""

from __future__ import annotations

import numpy as np
from corpora import Corpus
from runs import Run
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import normalized_mutual_info_score

from hlda import TopicTree, metrics


def median_scores(runs: list[Run], corpus: Corpus) -> dict[str, float]:
    rows = [score(run, corpus) for run in runs]
    return {name: float(np.median([row[name] for row in rows])) for name in rows[0]}


def score(run: Run, corpus: Corpus) -> dict[str, float]:
    leaf_sizes = np.unique(run.paths[:, -1], return_counts=True)[1]
    return {
        "branches": len(set(run.paths[:, 1])),
        "leaves": len(leaf_sizes),
        "tiny_leaves": float((leaf_sizes < 3).mean()),
        "top_nmi": normalized_mutual_info_score(corpus.coarse, run.paths[:, 1]),
        "leaf_nmi": normalized_mutual_info_score(corpus.fine, run.paths[:, -1]),
        "perplexity": completion_perplexity(run, corpus.held_out),
        "coherence": weighted_coherence(run, corpus.train),
        "seconds": run.seconds,
    }


def completion_perplexity(run: Run, held_out: sparse.csr_array) -> float:
    """Half of each document's words, 500 at most, weigh the paths; the other half is predicted."""
    paths, popularity = np.unique(run.paths, axis=0, return_counts=True)
    rng = np.random.default_rng(0)
    log_probabilities = []
    for first, last in zip(held_out.indptr[:-1], held_out.indptr[1:], strict=True):
        words = held_out.indices[first:last].repeat(held_out.data[first:last])
        words = rng.permutation(words)[:1000]
        given, wanted = (run.topics[:, words[half::2]][paths] for half in (0, 1))
        shares = _level_shares(given, run.alpha.astype(float))
        fit = np.log(shares @ given).sum(axis=(1, 2))
        log_probabilities.append(
            np.log(softmax(fit + np.log(popularity)) @ (shares @ wanted)[:, 0])
        )
    return float(np.exp(-np.concatenate(log_probabilities).mean()))


def _level_shares(word_probabilities: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """(paths, 1, depth) shares from (paths, depth, words) probabilities, by eight steps of EM."""
    expected = np.zeros((len(word_probabilities), 1, len(alpha)))
    for _ in range(8):
        weights = expected + alpha
        posterior = word_probabilities / (weights @ word_probabilities)
        expected = weights * posterior.sum(axis=2)[:, None]
    return (expected + alpha) / (expected + alpha).sum(axis=2, keepdims=True)


def weighted_coherence(run: Run, train: sparse.csr_array) -> float:
    """The NPMI of each topic below the root, weighted by its documents."""
    sizes = np.bincount(run.paths[:, 1:].ravel(), minlength=len(run.topics))
    # Only each topic's ranking of terms matters, so the topics can hang from one stand-in root.
    rows = np.r_[0, np.flatnonzero(sizes)]
    parent = np.r_[-1, np.zeros(len(rows) - 1, dtype=int)]
    flat = TopicTree(parent, run.topics[rows], np.r_[sizes.sum(), sizes[rows[1:]]], eta=1.0)
    return float(np.average(metrics.coherence(flat, train)[1:], weights=sizes[rows[1:]]))
