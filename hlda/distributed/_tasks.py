"""What workers do with blocks. No task keeps any state, so Dask may move it or run it again."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._estimator import HierarchicalLDA, place, record_of
from hlda._fit import run
from hlda._fit.loop import Progress
from hlda._fit.publishing import Share, share_of, summed
from hlda._input.bottom_k import in_chunks, joined, keys, sizes_of
from hlda._model.placing import Placement
from hlda._model.record import Answers, Record
from hlda._utils.arguments import require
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
    documents, total = Documents.of(*block), None
    for rows, placed in _placed(guide, draw, documents, ~draw.is_sampled(documents)):
        total = total_of(total, share_of(placed, draw.start + rows, seed))
    return total


def rows_among(numbers: np.ndarray, draw: Draw, *block: Any) -> Documents:
    """The block's rows that have these numbers in the corpus."""
    documents, rows = Documents.of(*block), numbers - draw.start
    return documents.only(rows[(rows >= 0) & (rows < documents.n_rows)])


def search_other(model: HierarchicalLDA, *parts: Documents) -> Record | None:
    model, (rows, vectors, _) = _for_this_worker(model), zip(*parts, strict=True)
    embeddings = None if vectors[0] is None else _stacked(vectors)
    parameters, record = model.get_params(deep=False), record_of(model)
    return run.search_other(joined(rows, record.n_terms), embeddings, parameters, record)


def answers_of_block(guide: HierarchicalLDA, draw: Draw, *block: Any) -> Answers:
    documents = Documents.of(*block)
    chunks = _placed(guide, draw, documents, np.ones(documents.n_rows, bool))
    return Answers.summed(*(placed.answers for _, placed in chunks))


def _placed(
    guide: HierarchicalLDA, draw: Draw, documents: Documents, is_wanted: np.ndarray
) -> Iterator[tuple[np.ndarray, Placement]]:
    """The wanted rows in chunks: their numbers in the block, and their placement."""
    guide, wanted = _for_this_worker(guide), np.flatnonzero(is_wanted)
    for chunk in in_chunks(sizes_of(documents.rows)[wanted]):
        rows, embeddings, _ = documents.only(wanted[chunk])
        with naming_block(draw.index):
            placed = place(guide, rows, embeddings)
        yield wanted[chunk], placed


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
