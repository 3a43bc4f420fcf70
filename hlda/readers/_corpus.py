"""What every reader returns, and how its pieces are joined and cut."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, TypeVar

# Readers yield pieces of this many rows whatever the batch size, and choose columns by the first.
PIECE_ROWS = 1000

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Corpus:
    """Documents read from disk.

    Fit one with ``model.fit(corpus.documents, vocabulary=corpus.vocabulary)``.

    Attributes
    ----------
    documents : list of str, list of list of str, or scipy.sparse.csr_array
        Texts, token lists, or counts of shape (documents, terms).
    ids : list of str
        One id a document.
    vocabulary : list of str or None
        The term of each column of the counts, if a vocabulary file was given or found.
    notes : tuple of str
        What the reader decided for itself, such as the encoding or the text column, and what it
        has doubts about.
    columns : dict of str to list of str
        The columns or fields other than the text and the id: one string a document, "" where
        there is no value. Dates are ISO text, and nested fields have dotted names.
    text_columns : tuple of str
        The names of the columns or fields that make the text, if the format has any.
    """

    documents: Any = field(repr=False)
    ids: list[str] = field(repr=False)
    vocabulary: list[str] | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()
    columns: dict[str, list[str]] = field(default_factory=dict, repr=False)
    text_columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)


def in_pieces(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    items = iter(items)
    while piece := list(islice(items, PIECE_ROWS)):
        yield piece


def with_notes(pieces: Iterable[Corpus], notes: Callable[[], Iterable[str]]) -> Iterator[Corpus]:
    """Each piece waits for the next, so that the last has the notes that were made after it."""
    held = None
    for piece in chain(pieces, [None]):
        if held is not None:
            yield replace(held, notes=tuple(notes()))
        held = piece


def with_column(corpus: Corpus, name: str, value: str) -> Corpus:
    """Say where the rows came from, under a name that the corpus does not use."""
    while name in corpus.columns:
        name += "_"
    return replace(corpus, columns={**corpus.columns, name: [value] * len(corpus)})


def join(pieces: list[Corpus]) -> Corpus:
    """One corpus with every piece's documents and columns, and the last one's notes."""
    last = pieces[-1]
    if len(pieces) == 1:
        return last
    documents: Any
    if isinstance(last.documents, list):
        documents = list(chain.from_iterable(piece.documents for piece in pieces))
    else:
        from scipy import sparse

        for piece in pieces:  # without a vocabulary, later pieces may be wider
            piece.documents.resize((len(piece), last.documents.shape[1]))
        documents = sparse.csr_array(sparse.vstack([piece.documents for piece in pieces], "csr"))
    columns = {
        name: list(chain.from_iterable(p.columns.get(name) or [""] * len(p) for p in pieces))
        for name in dict.fromkeys(name for piece in pieces for name in piece.columns)
    }
    ids = list(chain.from_iterable(piece.ids for piece in pieces))
    return replace(last, documents=documents, ids=ids, columns=columns)


def in_batches(pieces: Iterable[Corpus], size: int) -> Iterator[Corpus]:
    """Cut to `size` rows. A row is always held back, so the last batch has the last notes."""
    held: list[Corpus] = []
    n_held = 0
    for piece in pieces:
        held.append(piece)
        n_held += len(piece)
        if n_held > size:
            whole, n_spare = join(held), (n_held - 1) // size * size
            held, n_held = [_rows(whole, n_spare, n_held)], n_held - n_spare
            yield from (_rows(whole, start, start + size) for start in range(0, n_spare, size))
            del whole
    yield join(held)


def _rows(corpus: Corpus, start: int, stop: int) -> Corpus:
    columns = {name: cells[start:stop] for name, cells in corpus.columns.items()}
    return replace(
        corpus, documents=corpus.documents[start:stop], ids=corpus.ids[start:stop], columns=columns
    )
