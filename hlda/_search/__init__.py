"""The search for a tree's shape. It depends on neither the seed nor the order of the rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from hlda._core.settings import Settings
from hlda._search import constants
from hlda._search.distinct import Distinct
from hlda._search.hierarchy import (
    arrange,
    branch_bonus,
    renumbered,
    resolution_of_priors,
    with_branching,
    without_emptying,
)
from hlda._search.leaves import find_leaves
from hlda._search.score import Score
from hlda._utils.progress import progress_bar
from hlda._utils.threads import Map, even_spans

_N_TESTED = 1000  # documents of a leaf, which show whether it mixes subjects


def find_paths(corpus: Distinct, settings: Settings) -> np.ndarray:
    """(documents, depth) nodes, numbered from 0 at each level."""
    rows = np.arange(len(corpus.keys))
    if settings.depth == 1:
        return np.zeros((len(rows), 1), np.int32)
    resolution = settings.resolution * resolution_of_priors(settings, settings.depth - 1)
    with Map(settings.n_threads) as run, threadpool_limits(1, "blas"):
        leaf, leaves, versions = find_leaves(corpus, rows, None, resolution, run)
        if settings.branching is None:
            unfixed = np.full((len(leaves), settings.depth), -1)
            paths = arrange(leaves, versions, unfixed, settings, run)
        else:
            paths = with_branching(corpus.documents(rows), leaf, settings.branching)
            leaf, paths = paths[:, -1], paths[np.unique(paths[:, -1], return_index=True)[1]]
        chosen = _with_branches(corpus, leaf, paths[:, 1], run)
    return renumbered(
        paths[chosen if settings.branching is None else without_emptying(leaf, chosen)]
    )


def split_into(
    counts: sparse.csr_array, n_parts: int, vectors: np.ndarray | None = None
) -> np.ndarray:
    """Each document's part, from 0. There are fewer parts only if the documents are too alike."""
    corpus = Distinct.of(counts, vectors)
    return corpus.of_all_rows(find_paths(corpus, Settings(depth=2, branching=(n_parts,)))[:, 1])


def is_mixed(corpus: Distinct, rows: np.ndarray) -> bool:
    """Whether the words of these documents, or of a sample of them, show several subjects."""
    sample = corpus.sample(rows)[:_N_TESTED]
    return len(find_leaves(replace(corpus, vectors=None), sample, None, 1.0, Map()).leaves) > 1


def _with_branches(corpus: Distinct, leaf: np.ndarray, branch: np.ndarray, run: Map) -> np.ndarray:
    """Each document's leaf, once its `branch` has a say too. Tiny leaves are emptied."""
    n_spans = 1 + corpus.counts.nnz // constants.SAMPLE_ENTRIES
    spans = [slice(*span) for span in even_spans(corpus.counts.indptr, 0, len(leaf), n_spans)]
    for _ in range(2 if n_spans == 1 else 1):
        score, leaf = Score(corpus.pooled(leaf, len(branch), run)), leaf.copy()
        sizes = score.leaves.sizes
        is_tiny = sizes < min(constants.FEWEST_DOCUMENTS, np.median(sizes))
        with progress_bar("Assigning", "document", len(leaf), unit_scale=True, leave=False) as bar:
            for span in spans:
                documents = corpus.documents(span)
                bonus = branch_bonus(score, branch, documents, leaf[span], -1e9 * is_tiny)
                leaf[span] = score.choose(documents, leaf[span], bonus, run).best
                bar.update(len(documents))
    return leaf
