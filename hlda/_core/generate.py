"""Draw the words of documents whose paths are known."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse

from hlda._core.settings import MAX_DOCUMENT_TOKENS, MAX_TOKENS

_TOKENS_AT_ONCE = 1 << 22


def draw_documents(
    topics: Callable[[int], np.ndarray],
    paths: np.ndarray,
    stop: np.ndarray,
    go: np.ndarray,
    lengths: np.ndarray | int,
    rng: np.random.Generator,
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Draw words along `paths`, with level sticks Beta(stop, go).

    Returns their (documents, terms) counts, and the (topics, terms) counts that each topic gave.
    `topics(k)` gives topic k's (terms,) probabilities. It is called once for each topic on the
    paths, so no dense (topics, terms) array need exist.
    """
    lengths = check_lengths(lengths, len(paths))
    # A run is one document's words at one level; runs lie end to end in `tokens`.
    run_sizes = _split_over_levels(lengths, stop, go, rng).ravel()
    run_starts = np.cumsum(run_sizes) - run_sizes
    tokens = np.empty(lengths.sum(), dtype=np.int32)
    by_topic = np.argsort(paths.ravel(), kind="stable")
    used, first_runs = np.unique(paths.ravel()[by_topic], return_index=True)
    topic_terms, topic_counts = [], []
    for topic, runs in zip(used, np.split(by_topic, first_runs[1:]), strict=True):
        probabilities = topics(int(topic))
        drawn = rng.multinomial(run_sizes[runs].sum(), probabilities / probabilities.sum())
        terms = np.flatnonzero(drawn).astype(np.int32)
        words = np.repeat(terms, drawn[terms])
        rng.shuffle(words)  # a shuffled multinomial is a sequence of independent draws
        _deal(words, tokens, run_starts[runs], run_sizes[runs])
        topic_terms.append(terms)
        topic_counts.append(drawn[terms].astype(float))

    n_terms = len(probabilities)
    rows = np.repeat(used, [len(terms) for terms in topic_terms])
    assigned = sparse.csr_array(
        (np.concatenate(topic_counts), (rows, np.concatenate(topic_terms))),
        shape=(used[-1] + 1, n_terms),
    )
    row_starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    counts = sparse.csr_array((np.ones_like(tokens), tokens, row_starts), (len(paths), n_terms))
    counts.sum_duplicates()
    return counts, assigned


def check_lengths(lengths: np.ndarray | int, n_documents: int) -> np.ndarray:
    """One length a document, refusing a corpus that the counts could not hold."""
    lengths = np.asarray(lengths)
    if lengths.dtype.kind not in "iu" or lengths.shape not in ((), (n_documents,)):
        raise ValueError(
            f"The number of words must be one integer, or one for each of {n_documents} documents."
        )
    if lengths.min() < 0 or lengths.max() > MAX_DOCUMENT_TOKENS:
        raise ValueError(f"A document must have between 0 and {MAX_DOCUMENT_TOKENS:,} words.")
    total = int(lengths.sum()) if lengths.ndim else int(lengths) * n_documents
    if total > MAX_TOKENS:
        raise ValueError(f"The corpus would have {total:,} words; the limit is {MAX_TOKENS:,}.")
    return np.broadcast_to(lengths.astype(np.int64), (n_documents,))


def _split_over_levels(
    lengths: np.ndarray, stop: np.ndarray, go: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The (documents, depth) words at each level: each stick keeps a share of what reaches it."""
    sizes = np.empty((len(lengths), len(stop) + 1), dtype=np.int64)
    left = lengths.copy()
    for level, stick in enumerate(zip(stop, go, strict=True)):
        sizes[:, level] = rng.binomial(left, rng.beta(*stick, size=len(left)))
        left -= sizes[:, level]
    sizes[:, -1] = left
    return sizes


def _deal(words: np.ndarray, tokens: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> None:
    """Copy consecutive `words` into runs of `tokens`, a block at a time to bound the indices."""
    ends = np.cumsum(sizes)
    shifts = starts - (ends - sizes)
    for first in range(0, len(words), _TOKENS_AT_ONCE):
        last = min(first + _TOKENS_AT_ONCE, len(words))
        in_block = np.diff(ends.clip(first, last), prepend=first)
        tokens[np.arange(first, last) + np.repeat(shifts, in_block)] = words[first:last]
