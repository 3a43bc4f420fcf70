"""Reading the user's blocks where they lie."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hlda import readers
from hlda._core.settings import MAX_DOCUMENTS
from hlda._input.bottom_k import Rows, as_rows, sizes_of, taken
from hlda._input.documents import column_names, materialise
from hlda._input.embeddings import check_row_count, unit_rows
from hlda._input.labels import check_labels
from hlda._utils.arguments import require


@dataclass(frozen=True)
class Summary:
    """All that the client learns of a block."""

    n_documents: int = 0
    size: int = 0  # as `sizes_of`
    n_labelled: int = 0
    n_terms: int | None = None  # None for text
    names: np.ndarray | None = None  # of a DataFrame's columns
    vocabulary: list[str] | None = None  # that came with a file of counts


@dataclass(frozen=True)
class File:
    """A block that a worker reads when it is needed."""

    path: Path
    reading: Mapping[str, Any]  # the `preferred` options of `readers.read`


def as_blocks(client: Any, documents: Any, **beside: Any) -> list[tuple[Any, ...]]:
    """Each block of documents, with its block of each of `beside`, or None if that is None."""
    columns = [blocks := _as_futures(documents, client, "blocks")]
    for name, given in beside.items():
        columns.append([None] * len(blocks) if given is None else _as_futures(given, client, name))
        if len(columns[-1]) != len(blocks):
            raise ValueError(
                f"{name} has {len(columns[-1])} block(s), but the documents have {len(blocks)}. "
                "Cut both at the same rows."
            )
    return list(zip(*columns, strict=True))


def read_alike(
    client: Any, blocks: list[tuple[Any, ...]], reading: Mapping[str, Any]
) -> tuple[list[tuple[Any, ...]], dict[str, Any]]:
    """The blocks, with every file set to read the same columns; and the options that say so.

    Unless `reading` names them, they are those of the first file that has columns.
    """
    reading = dict(reading)
    if "text_column" not in reading:
        paths = {k: block[0] for k, block in enumerate(blocks) if isinstance(block[0], Path)}
        choices = client.map(_text_columns, [*paths], [*paths.values()], pure=False)
        if chosen := next(filter(None, (choice.result() for choice in choices)), None):
            reading["text_column"] = chosen
    return [
        (File(first, reading) if isinstance(first, Path) else first, *beside)
        for first, *beside in blocks
    ], reading


def _text_columns(index: int, path: Path) -> list[str]:
    with naming_block(index):
        return list(next(readers.read_batches(path, batch_size=1)).text_columns)


def _as_futures(blocks: Any, client: Any, name: str) -> list[Any]:
    """A future for each block of rows, in order. A file stays a path, and is read when needed."""
    dask, future = require("dask", "distributed"), require("distributed", "distributed").Future
    if dask.is_dask_collection(blocks) and hasattr(type(blocks), "to_delayed"):
        if hasattr(type(blocks), "chunks"):
            if blocks.ndim != 2 and (blocks.ndim != 1 or blocks.dtype.kind not in "OUT"):
                raise ValueError(
                    f"{name} must have shape (documents, columns); got {blocks.shape}."
                )
            whole_rows = dict.fromkeys(range(1, blocks.ndim), -1)
            blocks = list(blocks.rechunk(whole_rows).to_delayed().ravel())
        else:
            blocks = blocks.to_delayed()
    elif isinstance(blocks, future | str | os.PathLike) or dask.is_dask_collection(blocks):
        blocks = [blocks]
    if not isinstance(blocks, Sequence) or not all(
        isinstance(block, future | str | os.PathLike) or dask.is_dask_collection(block)
        for block in blocks
    ):
        raise ValueError(
            f"{name} must be a Dask array, bag, Series or DataFrame, or a list of files, futures "
            "or delayed blocks of rows. Send what is in this process with client.scatter([...])."
        )
    if not blocks:
        raise ValueError(f"{name} is empty: there are no documents.")
    return [
        Path(block) if isinstance(block, str | os.PathLike) else block
        for block in client.compute(list(blocks), traverse=False)
    ]


@contextmanager
def naming_block(index: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Block {index}: {error}") from error


def opened(block: Any) -> tuple[Any, list[str] | None]:
    """A block's documents, and the vocabulary that came with them."""
    if isinstance(block, File):
        block = readers.read(block.path, preferred=block.reading)
    if isinstance(block, readers.Corpus):
        return block.documents, block.vocabulary
    return materialise(block), None


class Documents(NamedTuple):
    """Some rows of a block, and what the user gave beside them."""

    rows: Rows
    embeddings: np.ndarray | None
    labels: list[tuple[str, ...]] | None

    @classmethod
    def of(cls, block: Any, embeddings: Any, labels: Any) -> Documents:
        rows = as_rows(opened(block)[0])
        documents = cls(
            rows,
            None if embeddings is None else unit_rows(embeddings, "embeddings"),
            None if labels is None else check_labels(labels, rows),
        )
        if documents.embeddings is not None:
            check_row_count(documents.embeddings, documents.n_rows)
        return documents

    @property
    def n_rows(self) -> int:
        return len(self.rows) if isinstance(self.rows, list) else self.rows.shape[0]

    @property
    def labelled(self) -> list[int]:
        return [row for row, label in enumerate(self.labels or ()) if label is not None]

    def only(self, which: np.ndarray) -> Documents:
        return Documents._make(None if values is None else taken(values, which) for values in self)


def summarise(index: int, block: Any, *beside: Any) -> Summary:
    """Check a block, on the worker that has it."""
    with naming_block(index):
        X, vocabulary = opened(block)
        documents = Documents.of(X, *beside)
        rows = documents.rows
        summary = Summary(documents.n_rows, int(sizes_of(rows).sum()), len(documents.labelled))
        if isinstance(rows, list):
            return summary
        names = column_names(X) if hasattr(X, "columns") else None
        return replace(summary, n_terms=rows.shape[1], names=names, vocabulary=vocabulary)


def summarise_all(summaries: list[Summary]) -> Summary:
    """The whole corpus, once its blocks are known to fit together."""
    filled = [(index, block) for index, block in enumerate(summaries) if block.n_documents]
    if not filled:
        raise ValueError("The blocks hold no documents.")
    start, first = filled[0]
    for index, block in filled:
        if (block.n_terms is None) != (first.n_terms is None):
            raise ValueError(f"One of blocks {start} and {index} holds text, and one counts.")
        if block.n_terms != first.n_terms:
            raise ValueError(
                f"Block {index} has {block.n_terms} columns, but block {start} has "
                f"{first.n_terms}. Count every block with the same vocabulary."
            )
        is_alike = np.array_equal(np.asarray(block.names), np.asarray(first.names))
        if not is_alike or block.vocabulary != first.vocabulary:
            raise ValueError(f"Blocks {start} and {index} name their columns differently.")
    n_documents = sum(block.n_documents for block in summaries)
    if n_documents > MAX_DOCUMENTS:
        raise ValueError(f"There are {n_documents:,} documents; the limit is {MAX_DOCUMENTS:,}.")
    size, n_labelled = np.sum([(block.size, block.n_labelled) for block in summaries], 0).tolist()
    return replace(first, n_documents=n_documents, size=size, n_labelled=n_labelled)
