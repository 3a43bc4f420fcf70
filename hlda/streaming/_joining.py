"""Counts the rows outside the sample into its model, and then searches those that went to Other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from hlda._estimator import HierarchicalLDA, copy_with, place, settings_of
from hlda._fit.publishing import Share, share_of, with_share
from hlda._fit.run import search_other, worth_searching
from hlda._input.bottom_k import joined
from hlda._io import stored_tree
from hlda._model.placing import Placement
from hlda._model.record import Answers, Record
from hlda._utils.progress import progress_bar
from hlda._utils.threads import Map
from hlda.streaming._sampling import Part, Sample, chunks, is_among, others

# In the state of the chain: the next document's number, and those of the rows that went to Other,
# until they have been searched.
_NEXT, _OTHER = "next_document", "other_documents"

Result = TypeVar("Result")


def at(record: Record, next_document: int, other: np.ndarray | None = None) -> Record:
    assert record.chain is not None
    state = {_NEXT: np.array(next_document, np.int64)} | ({} if other is None else {_OTHER: other})
    return replace(record, chain=replace(record.chain, state=state))


def is_streamed(record: Record | None) -> bool:
    return record is not None and record.chain is not None and _NEXT in record.chain.state


@dataclass(frozen=True)
class Joining:
    model: HierarchicalLDA
    sample: Sample
    batches: Callable[[], Iterable[Any]]

    def records(self, record: Record) -> Iterator[Record]:
        """The record after each chunk, and then after the search of Other."""
        chain, n_documents = record.chain, self.sample.n_documents
        assert chain is not None
        start, other = int(stored_tree.take(chain.state, _NEXT, np.int64)), np.empty(0, np.int64)
        if _OTHER in chain.state:
            other = np.sort(stored_tree.take(chain.state, _OTHER, np.int64, None))
        elif start >= n_documents:
            return

        def share(numbers: np.ndarray, placed: Placement) -> tuple[np.ndarray, Share]:
            return numbers, share_of(placed, numbers, chain.seed)

        parts, n_done = others(self.batches(), self.sample, start), len(record.answers)
        with progress_bar(
            "Adding", " documents", n_documents, initial=n_done, unit_scale=True
        ) as bar:
            for numbers, added in self._placed(record, parts, share):
                other = np.append(other, added.other)
                yield (record := at(with_share(record, added), numbers[-1] + 1, other))
                bar.update(len(numbers))
        yield at(self._with_missed_subjects(record, other), n_documents)

    def _with_missed_subjects(self, record: Record, other: np.ndarray) -> Record:
        parameters = self.model.get_params(deep=False)
        if not len(numbers := worth_searching(other, len(self.sample.numbers), parameters)):
            return record
        parts = self._read("Reading Other", lambda rows: is_among(rows, numbers))
        X = joined([part.rows for part in parts], record.n_terms)
        if (found := search_other(X, None, parameters, record)) is None:
            return record
        parts = self._read("Counting again", lambda rows: rows >= 0)
        totals = self._placed(found, parts, lambda _, placed: placed.answers.totals())
        return replace(found, answers=Answers.summed(*totals))

    def _read(self, title: str, wants: Callable[[np.ndarray], np.ndarray]) -> Iterator[Part]:
        with progress_bar(title, " documents", self.sample.n_documents, unit_scale=True) as bar:

            def counting(rows: np.ndarray) -> np.ndarray:
                bar.update(len(rows))
                return wants(rows)

            yield from chunks(self.batches(), self.sample, counting)

    def _placed(
        self, record: Record, parts: Iterable[Part], use: Callable[[np.ndarray, Placement], Result]
    ) -> Iterator[Result]:
        """`use` of each part's numbers and placement. The next part is read meanwhile."""
        model = copy_with(self.model, record).set_params(verbose=0)
        pairs = (
            (numbers, place(model, joined([rows], record.n_terms))) for rows, numbers, *_ in parts
        )
        with Map(settings_of(model).n_threads) as threads:
            yield from threads.overlapped(lambda pair: use(*pair), pairs)
