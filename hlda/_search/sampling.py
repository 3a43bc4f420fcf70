"""Finds leaves in a corpus of any size: a sample is searched, and the rest are placed."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._search import constants
from hlda._search.distinct import fingerprints
from hlda._search.groups import Groups
from hlda._search.leaves import LeafSearch
from hlda._search.objective import Objective
from hlda._search.seating import Choices, Scores, Seating
from hlda._utils.progress import progress_bar
from hlda._utils.threads import Map, even_spans


def find_leaves(
    counts: sparse.csr_array,
    vectors: np.ndarray | None,
    known: Groups | None,
    resolution: float,
    run: Map,
) -> tuple[np.ndarray, Groups]:
    """Each document's leaf; and the leaves, of which the `known` ones come first.

    A sample is searched and the rest are placed. Those that fit worst are then searched too.
    The leaves that are returned hold only the documents searched.
    """

    def documents(rows: np.ndarray) -> Groups:
        return Groups.of_documents(counts[rows], None if vectors is None else vectors[rows])

    def search(rows: np.ndarray, known: Groups, share: float = 1) -> Groups:
        chosen = documents(rows)
        start = place(chosen, known, run).best if len(known) else np.zeros(len(rows), np.int32)
        leaf_search = LeafSearch(chosen, known, resolution, run)
        leaf[rows] = leaf_search.find(start, share)
        return leaf_search.leaves(leaf[rows])

    order, leaf = sampling_order(counts, vectors), np.empty(counts.shape[0], np.int32)
    n_sampled = sample_size(np.diff(counts.indptr)[order])
    known = documents(order[:0]) if known is None else known
    leaves = search(order[:n_sampled], known, n_sampled / len(order))
    if n_sampled == len(order):
        return leaf, leaves
    fit, log_rates = np.full(len(leaf), np.inf), np.log(leaves.words.sum(axis=0) + 0.5)
    seating, rest = Seating(Objective.of(leaves, 1), leaves), np.sort(order[n_sampled:])
    with progress_bar("Placing", "document", len(rest), unit_scale=True) as bar:
        for rows in np.array_split(rest, 1 + len(rest) // n_sampled):
            chosen = documents(rows)
            leaf[rows], gain, *_ = seating.choose(chosen, None, run)
            # The log probability a word, up to a constant, so that unfamiliar words count too.
            fit[rows] = (gain + chosen.words @ log_rates) / chosen.words.sum(axis=1).clip(1)
            bar.update(len(rows))
    n_misfits = min(len(rest), 1 + int(constants.MISFITS * n_sampled))
    return leaf, search(np.sort(np.argsort(fit, kind="stable")[:n_misfits]), leaves)


def place(documents: Groups, leaves: Groups, run: Map, more: Scores | None = None) -> Choices:
    """The choices of documents that no leaf holds yet."""
    objective = Objective.of(leaves.followed_by(documents), 1)
    return Seating(objective, leaves).choose(documents, None, run, more)


def document_spans(counts: sparse.csr_array) -> list[slice]:
    """Runs of rows, each with no more entries than a sample."""
    n_spans = 1 + counts.nnz // constants.SAMPLE_ENTRIES
    return [slice(*span) for span in even_spans(counts.indptr, 0, counts.shape[0], n_spans)]


def sampling_order(counts: sparse.csr_array, vectors: np.ndarray | None) -> np.ndarray:
    """The rows, shuffled by their contents."""
    return np.argsort(fingerprints(counts, vectors), kind="stable")


def sample_size(n_entries: np.ndarray) -> int:
    """How many documents are searched, of those with these numbers of distinct terms."""
    within = np.searchsorted(n_entries.cumsum(dtype=np.int64), constants.SAMPLE_ENTRIES) + 1
    return min(int(within), constants.SAMPLE_DOCUMENTS, len(n_entries))
