"""Count documents in a fixed vocabulary. It needs no scikit-learn, which is slow to import."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._utils.threads import even_spans
from hlda.text._lexicon import Lexicon
from hlda.text._older_formats import read_stored
from hlda.text._settings import is_word_list
from hlda.text._stream import Document, Stream, distinct_documents

_BLOCK_ENTRIES = 2_000_000


class Counted(NamedTuple):
    counts: sparse.csr_array  # (documents, terms)
    # (documents,) uses of terms outside the vocabulary, but for those that are too common for it
    n_unknown: np.ndarray


@dataclass(frozen=True)
class TermCounter:
    lexicon: Lexicon
    ngram_range: tuple[int, int]
    column_of: Mapping[str, int]

    def count(self, documents: Iterable[Document]) -> Counted:
        distinct, row_of = distinct_documents(as_list(documents))
        return self.tally(self.lexicon.read(distinct).with_ngrams(self.ngram_range), row_of)

    def tally(self, terms: Stream, row_of: np.ndarray) -> Counted:
        """Counts with sorted rows. Row k is that of document `row_of[k]` of `terms`."""
        columns = terms.look_up(self.column_of)
        counts = terms.counts(columns, len(self.column_of))
        # Transposing twice sorts each row in linear time. Ctrl-C is heard between the blocks.
        spans = even_spans(counts.indptr, 0, len(terms), 1 + counts.nnz // _BLOCK_ENTRIES)
        blocks = [counts[start:stop].tocsc().tocsr() for start, stop in spans]
        counts = sparse.vstack(blocks, format="csr") if blocks else counts
        n_unknown = count_unknown(terms, columns, self.lexicon.common)
        return Counted(counts if len(row_of) == len(terms) else counts[row_of], n_unknown[row_of])


def count_unknown(terms: Stream, columns: np.ndarray, common: Set[str]) -> np.ndarray:
    """Each document's uses of the terms whose column is -1, and that are not `common`."""
    unknown = np.full(len(columns), -1, np.int32)
    for k in np.flatnonzero(columns < 0).tolist():
        if (term := terms.words[k]) is not None and term not in common:
            unknown[k] = 0
    return terms.counts(unknown, 1).toarray()[:, 0]


def counter_from_json(stored: Any, vocabulary: Iterable[str]) -> TermCounter:
    """What a stored default vectorizer counts with. Its "kind" must be "text"."""
    with naming_the_settings():
        settings, lexicon = read_stored(stored)
        return TermCounter(lexicon, settings["ngram_range"], columns_of(vocabulary))


@contextmanager
def naming_the_settings() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, OverflowError, re.error) as error:
        raise ValueError(f"The stored tokeniser settings are not valid: {error}") from error


def columns_of(vocabulary: Iterable[str]) -> dict[str, int]:
    terms = [str(term) for term in vocabulary]
    column_of = {term: column for column, term in enumerate(terms)}
    if len(column_of) < len(terms):
        raise ValueError("the vocabulary repeats a term")
    return column_of


def as_list(documents: Iterable[Document]) -> list[Document]:
    if isinstance(documents, str | bytes):
        raise ValueError("Expected a list of documents, but got one string. Put it in a list.")
    if hasattr(documents, "columns"):
        raise ValueError("Expected a list of documents, but got a table. Pass its text column.")
    listed = list(documents)
    for row, document in enumerate(listed):
        if not isinstance(document, str) and not is_word_list(document):
            raise ValueError(
                f"Document {row} is {document!r:.60}, not a string or a list of string tokens. "
                'Use "" for a missing text.'
            )
    return listed
