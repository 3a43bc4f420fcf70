"""Spans of equal work, and threads that live for one call, so that a later `fork` finds none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


class Map:
    """A `map` that returns a list in order. Inside a `with` block it runs on `n_threads`."""

    def __init__(self, n_threads: int = 1) -> None:
        self.n_threads = n_threads
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self.n_threads > 1:
            self._pool = ThreadPoolExecutor(self.n_threads)
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def __call__(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list((map if self._pool is None else self._pool.map)(function, items))

    def overlapped(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """One call at a time, during which the caller's thread makes the next item."""
        if self._pool is None:
            yield from map(function, items)
            return
        running: list[Future[Result]] = []
        for item in items:
            results = [future.result() for future in running]
            running = [self._pool.submit(function, item)]
            yield from results
        yield from (future.result() for future in running)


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
