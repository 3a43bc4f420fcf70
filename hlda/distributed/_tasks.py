"""What workers do with blocks. No task keeps any state, so Dask may move it or run it again."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._estimator import HierarchicalLDA, place, record_of
from hlda._fit.loop import Progress
from hlda._fit.publishing import Share, share_of, summed
from hlda._input.bottom_k import in_chunks, joined, keys, sizes_of
from hlda._model.record import Record
from hlda._utils.arguments import require
from hlda._utils.randomness import stream
from hlda.distributed._blocks import Documents, naming_block


@dataclass(frozen=True)
class Draw:
    """What a block needs in order to tell which of its rows are in the sample."""

    index: int
    start: int  # the number of the block's first row in the corpus
    n_labelled_before: int
    cutoff: float

    def is_sampled(self, documents: Documents) -> np.ndarray:
        drawn = keys(self.start, documents.n_rows, documents.labelled, self.n_labelled_before)
        return drawn < self.cutoff


class Guide(NamedTuple):
    record: Record
    warnings: list[Warning]


def sample_of(draw: Draw, *block: Any) -> Documents:
    register_sizes()
    documents = Documents.of(*block)
    return documents.only(np.flatnonzero(draw.is_sampled(documents)))


def fit_sample(
    model: HierarchicalLDA, vocabulary: Any, report: Callable[[Progress], bool], *samples: Documents
) -> Guide:
    model = _for_this_worker(model).set_params(callback=report)
    rows, vectors, labels = zip(*samples, strict=True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(
            joined(rows),
            vocabulary=vocabulary,
            embeddings=None if vectors[0] is None else _stacked(vectors),
            labels=None if labels[0] is None else joined(labels),
        )
    record = record_of(model)
    record = replace(record, answers=record.answers.totals(), ids=None, chain=None)
    return Guide(record, [entry.message for entry in caught if isinstance(entry.message, Warning)])


def share_of_block(guide: HierarchicalLDA, seed: int, draw: Draw, *block: Any) -> Share | None:
    """What the rows outside the sample add to its tree, if there are any."""
    register_sizes()
    guide, documents, total = _for_this_worker(guide), Documents.of(*block), None
    others = np.flatnonzero(~draw.is_sampled(documents))
    for chunk in in_chunks(sizes_of(documents.rows)[others]):
        rows, embeddings, _ = documents.only(others[chunk])
        with naming_block(draw.index):
            placed = place(guide, rows, embeddings)
        rng = stream(seed, 3, draw.start + int(others[chunk[0]]))
        total = total_of(total, share_of(placed, rng))
    return total


def total_of(*shares: Share | None) -> Share | None:
    register_sizes()
    return summed(*filter(None, shares)) if any(shares) else None


def _stacked(vectors: tuple[np.ndarray, ...]) -> np.ndarray:
    if len(widths := sorted({part.shape[1] for part in vectors})) > 1:
        raise ValueError(f"The blocks of embeddings differ in their numbers of columns: {widths}.")
    return np.concatenate(vectors)


def _for_this_worker(model: HierarchicalLDA) -> HierarchicalLDA:
    n_threads = require("distributed", "distributed").get_worker().state.nthreads
    return copy.copy(model).set_params(n_jobs=n_threads, verbose=0)


def register_sizes() -> None:
    """Dask takes a dataclass for a few bytes, and its older releases a csr_array too."""
    sizeof = require("dask.sizeof", "distributed").sizeof

    def of_attributes(value: Any) -> int:
        return sum(map(sizeof, vars(value).values()))

    sizeof.register((sparse.csr_array, Fitted), of_attributes)
