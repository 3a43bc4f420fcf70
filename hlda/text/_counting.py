"""Count documents in a fixed vocabulary. It needs no scikit-learn, which is slow to import."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hlda._utils.threads import even_spans
from hlda.text._lexicon import Lexicon
from hlda.text._release_one import ReleaseOneLexicon
from hlda.text._settings import is_word_list
from hlda.text._stored import columns_of, lexicon_from_json, naming_the_settings, text_settings
from hlda.text._stream import Document, Stream, numbered

_BLOCK_ENTRIES = 2_000_000


@dataclass(frozen=True)
class TermCounter:
    lexicon: Lexicon | ReleaseOneLexicon
    ngram_range: tuple[int, int]
    column_of: Mapping[str, int]

    def __call__(self, documents: Iterable[Document]) -> sparse.csr_array:
        distinct, row_of = distinct_documents(as_list(documents))
        return self.count(with_ngrams(self.lexicon.read(distinct), self.ngram_range), row_of)

    def count(self, terms: Stream, row_of: np.ndarray) -> sparse.csr_array:
        """Counts with sorted rows. Row k is that of document `row_of[k]` of `terms`."""
        counts = terms.counts(terms.look_up(self.column_of), len(self.column_of))
        # Transposing twice sorts each row in linear time. Ctrl-C is heard between the blocks.
        spans = even_spans(counts.indptr, 0, len(terms), 1 + counts.nnz // _BLOCK_ENTRIES)
        blocks = [counts[start:stop].tocsc().tocsr() for start, stop in spans]
        counts = sparse.vstack(blocks, format="csr") if blocks else counts
        return counts if len(row_of) == len(terms) else counts[row_of]


def counter_from_json(
    stored: Any, vocabulary: Sequence[str] | np.ndarray
) -> Callable[[list[Document]], sparse.csr_array]:
    """What a stored default vectorizer's `transform` does. Its "kind" must be "text"."""
    with naming_the_settings():
        settings = text_settings(stored)
        lexicon = lexicon_from_json(stored, settings)
        return TermCounter(lexicon, settings["ngram_range"], columns_of(vocabulary))


def with_ngrams(words: Stream, ngram_range: tuple[int, int]) -> Stream:
    if ngram_range[1] == 1:
        return words
    return Stream.of(ngrams(row, ngram_range) for row in words.rows())


def ngrams(words: list[str], ngram_range: tuple[int, int]) -> list[str]:
    low, high = ngram_range
    return [
        " ".join(words[start : start + n])
        for n in range(low, high + 1)
        for start in range(len(words) - n + 1)
    ]


def distinct_documents(documents: list[Document]) -> tuple[list[Document], np.ndarray]:
    return numbered([item if isinstance(item, str) else tuple(item) for item in documents])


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
