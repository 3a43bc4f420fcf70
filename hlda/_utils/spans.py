"""Cuts a run of documents into spans of about equal work."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

SPAN_TOKENS = 250_000


def token_spans(token_starts: np.ndarray, n_topics: int = 1) -> list[tuple[int, int]]:
    """Cut the documents into runs that each take a small part of a second."""
    work = token_starts + 8 * np.arange(len(token_starts))
    n_spans = 1 + int(work[-1]) * (1 + n_topics // 2000) // SPAN_TOKENS
    return even_spans(work, 0, len(work) - 1, n_spans)


def even_spans(work: np.ndarray, start: int, stop: int, n_spans: int) -> list[tuple[int, int]]:
    """Cut `start` to `stop` into at most `n_spans` runs of equal cumulative `work`."""
    marks = work[start] + (work[stop] - work[start]) * np.arange(1, n_spans) / n_spans
    inner = start + np.searchsorted(work[start:stop], marks.astype(work.dtype))
    return list(pairwise(sorted({start, stop, *inner.tolist()})))
