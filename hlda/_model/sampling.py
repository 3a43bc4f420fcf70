"""Generates documents from a fitted tree."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._core.generate import draw_documents
from hlda._core.settings import MAX_DOCUMENT_TOKENS, MAX_DOCUMENTS, MAX_TOKENS
from hlda._model.record import Record
from hlda._utils.arguments import check_integer


def sample(
    record: Record, n_samples: int, length: int | None, seed: int
) -> tuple[sparse.csr_array, np.ndarray]:
    fitted = record.fitted
    n_samples = check_integer(n_samples, "n_samples", 1, MAX_DOCUMENTS)
    if length is None:
        length = max(round(fitted.counts.sum() / fitted.n_documents[0]), 1)
    length = check_integer(length, "length", 0, MAX_DOCUMENT_TOKENS)
    check_integer(n_samples * length, "n_samples times length", 0, MAX_TOKENS)
    rng = np.random.default_rng(seed)
    leaves = record.tree.leaves
    shares = fitted.n_documents[leaves] / fitted.n_documents[0]
    paths = record.paths_to(rng.choice(leaves, n_samples, p=shares))

    def probabilities(topic: int) -> np.ndarray:
        weights = fitted.counts[[topic]].toarray()[0] + fitted.priors.eta[record.tree.level[topic]]
        return weights / weights.sum()

    lengths, priors = np.full(n_samples, length), fitted.priors
    counts, _ = draw_documents(probabilities, paths, priors.stop, priors.go, lengths, rng)
    return counts, paths
