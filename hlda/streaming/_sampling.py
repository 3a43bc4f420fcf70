"""The passes over the batches: the first takes a sample, and later ones yield chunks of rows."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hlda._input import bottom_k
from hlda._input.bottom_k import Rows, as_rows, joined, sizes_of, taken
from hlda._input.documents import column_names
from hlda.readers import Corpus


class Part(NamedTuple):
    """Some documents, in the order of the corpus."""

    rows: Rows
    numbers: np.ndarray  # in the whole corpus
    sizes: np.ndarray
    labels: list[dict[str, str] | None]  # the filled cells of each row's label columns

    def only(self, which: np.ndarray) -> Part:
        return Part._make(taken(values, which) for values in self)


@dataclass(frozen=True)
class Sample:
    """What `take_sample` returns.

    Attributes
    ----------
    corpus : hlda.readers.Corpus
        The sampled documents, in order. Of the other columns, only the label columns have cells.
    numbers : ndarray
        Their positions in the source.
    n_documents : int
        The size of the whole source.
    """

    corpus: Corpus
    numbers: np.ndarray
    n_documents: int
    _digest: str  # of the whole source

    @property
    def is_whole(self) -> bool:
        return len(self.numbers) == self.n_documents


class _Reading:
    """The batches as parts. It tells one corpus from another, however each is cut."""

    def __init__(self, batches: Iterable[Any], label_columns: Iterable[str] = ()) -> None:
        self._batches, self._hashes = batches, (hashlib.sha256(), hashlib.sha256())
        self._label_columns = {name.strip().casefold() for name in label_columns}
        self.columns: dict[str, bool] = {}  # whether each holds labels
        self.n_documents = 0
        self.vocabulary: Any = None
        self.notes: tuple[str, ...] = ()
        self.text_columns: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return "".join(running.hexdigest()[:32] for running in self._hashes)

    def __iter__(self) -> Iterator[Part]:
        for batch in self._batches:
            labels = None
            if isinstance(batch, Corpus):
                self.vocabulary, self.notes = batch.vocabulary, batch.notes
                self.text_columns = batch.text_columns
                rows, labels = as_rows(batch.documents), self._labels_of(batch)
            elif not isinstance(rows := as_rows(batch), list) and hasattr(batch, "columns"):
                self._name_columns(column_names(batch))
            sizes, start = sizes_of(rows), self.n_documents
            self._hashes[0].update(sizes.astype("<i8").tobytes())
            if isinstance(rows, list):
                self._hashes[1].update(b"".join(bottom_k.encoded(rows)))
            else:
                self._hashes[1].update(
                    np.column_stack([rows.indices, rows.data]).astype("<i4").data
                )
            self.n_documents += len(sizes)
            yield Part(
                rows, np.arange(start, self.n_documents), sizes, labels or [None] * len(sizes)
            )

    def _labels_of(self, batch: Corpus) -> list[dict[str, str] | None]:
        self.columns |= {
            name: name.strip().casefold() in self._label_columns for name in batch.columns
        }
        names = [name for name in batch.columns if self.columns[name]]
        return [
            {name: cell for name, cell in zip(names, row, strict=True) if cell.strip()} or None
            for row in zip(*map(batch.columns.__getitem__, names), strict=True)
        ]

    def _name_columns(self, names: np.ndarray | None) -> None:
        if self.n_documents and not np.array_equal(np.asarray(names), np.asarray(self.vocabulary)):
            raise ValueError("The batches name their columns differently.")
        self.vocabulary = names


def take_sample(batches: Iterable[Any], label_columns: Iterable[str] = ()) -> Sample:
    """Read the batches once, and keep a fair sample of about 128 MB of text.

    Parameters
    ----------
    batches : iterable
        Each is a `Corpus`, or anything that `HierarchicalLDA.fit` takes.
    label_columns : sequence of str
        The first 10,000 rows that have a value in one of these columns are always in the sample.
    """
    reading, cutoff, size, n_labelled = _Reading(batches, label_columns), 1.0, 0, 0
    held: list[Part] = []
    keys_held: list[np.ndarray] = []

    def thin() -> None:
        nonlocal cutoff, size
        drawn = np.concatenate(keys_held)
        order = np.argsort(drawn)
        reached = np.concatenate([part.sizes for part in held])[order].cumsum()
        n_kept = max(
            bottom_k.FEWEST_SAMPLED, int(np.searchsorted(reached, bottom_k.SAMPLE_SIZE)) + 1
        )
        if n_kept < len(order):
            cutoff = drawn[order[n_kept]]
        whole = _whole(held).only(np.flatnonzero(drawn < cutoff))
        held[:], keys_held[:], size = [whole], [drawn[drawn < cutoff]], 0

    for part in reading:
        labelled, n_rows = [row for row, label in enumerate(part.labels) if label], len(part.sizes)
        drawn = bottom_k.keys(reading.n_documents - n_rows, n_rows, labelled, n_labelled)
        n_labelled += len(labelled)
        held.append(part.only(np.flatnonzero(drawn < cutoff)))
        keys_held.append(drawn[drawn < cutoff])
        size += held[-1].sizes.sum()
        if size > bottom_k.SAMPLE_SIZE // 2:
            thin()
    if not reading.n_documents:
        raise ValueError("There are no documents: the corpus is empty.")
    thin()
    (sample,) = held
    columns = {
        name: [(label or {}).get(name, "") for label in sample.labels] if is_label else []
        for name, is_label in reading.columns.items()
    }
    ids = [*map(str, sample.numbers.tolist())]
    corpus = Corpus(
        sample.rows, ids, reading.vocabulary, reading.notes, columns, reading.text_columns
    )
    return Sample(corpus, sample.numbers, reading.n_documents, reading.digest)


def others(batches: Iterable[Any], sample: Sample, start: int) -> Iterator[Part]:
    """In chunks, the documents from number `start` that are not in the sample."""
    return chunks(batches, sample, lambda rows: ~is_among(rows, sample.numbers) & (rows >= start))


def is_among(numbers: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers


def chunks(
    batches: Iterable[Any], sample: Sample, wants: Callable[[np.ndarray], np.ndarray]
) -> Iterator[Part]:
    """The documents whose numbers it `wants`, of the batches that gave the sample."""
    reading, held, size = _Reading(batches), [], 0
    for part in reading:
        is_wanted = wants(part.numbers)
        if not is_wanted.any():
            continue
        held.append(part.only(np.flatnonzero(is_wanted)))
        size += held[-1].sizes.sum()
        if size > bottom_k.CHUNK_SIZE:
            whole = _whole(held)
            *full, last = map(whole.only, bottom_k.in_chunks(whole.sizes))
            yield from full
            held, size = [last], last.sizes.sum()
    if reading.digest != sample._digest:
        raise ValueError(
            f"The documents changed between two readings, which gave {sample.n_documents:,} "
            f"and {reading.n_documents:,} of them. They must be the same, and in the same order."
        )
    if held:
        yield _whole(held)


def _whole(parts: list[Part]) -> Part:
    rows, numbers, sizes, labels = zip(*parts, strict=True)
    return Part(joined(rows), np.concatenate(numbers), np.concatenate(sizes), joined(labels))
