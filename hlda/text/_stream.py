"""Documents as one run of numbered words, so that each distinct word is analysed once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, pairwise, repeat
from typing import TypeVar

import numpy as np
from scipy import sparse

from hlda._kernels.words import tally

Document = str | Sequence[str]
Item = TypeVar("Item", bound=Hashable)


@dataclass(frozen=True)
class Stream:
    words: Sequence[str | None]  # None stands for a word that is left out
    tokens: np.ndarray  # (tokens,) int32: positions in `words`
    starts: np.ndarray  # (documents + 1,) int64: positions in `tokens`
    spans: np.ndarray | None = None  # (tokens, 2): where each token is in its text

    @classmethod
    def of(cls, documents: Iterable[Iterable[str]]) -> Stream:
        rows = [list(document) for document in documents]
        words, tokens = numbered(list(chain.from_iterable(rows)))
        return cls(words, tokens, np.cumsum([0, *map(len, rows)], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def rows(self) -> list[list[str]]:
        """The words of each document, without those left out."""
        words = np.array(self.words, dtype=object)[self.tokens].tolist()
        bounds = pairwise(self.starts.tolist())
        return [[word for word in words[a:b] if word is not None] for a, b in bounds]

    def renamed(self, names: Sequence[str | None]) -> Stream:
        """With a new name for each word. Words of one name become one word."""
        words, number_of = numbered(names)
        return replace(self, words=words, tokens=number_of[self.tokens])

    def with_word(self, word: str | None, positions: np.ndarray) -> Stream:
        """With `word` in place of the tokens at `positions`."""
        tokens = self.tokens.copy()
        tokens[positions] = len(self.words)
        return replace(self, words=[*self.words, word], tokens=tokens)

    def sample(self, n_documents: int, n_words: int | None = None) -> Stream:
        """The first `n_words` of some documents that have words."""
        rows = np.flatnonzero(np.diff(self.starts))
        if len(rows) > n_documents:  # at random, as a stride could keep step with a pattern
            rows = np.sort(np.random.RandomState(0).choice(rows, n_documents, replace=False))
        lengths = np.diff(self.starts)[rows]
        lengths = lengths if n_words is None else np.minimum(lengths, n_words)
        starts = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], lengths)
        return Stream(self.words, self.tokens[positions], starts)

    def with_ngrams(self, ngram_range: tuple[int, int]) -> Stream:
        if ngram_range[1] == 1:
            return self
        return Stream.of(ngrams(row, ngram_range) for row in self.rows())

    def documents_of(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, positions, side="right") - 1

    @cached_property
    def uses(self) -> np.ndarray:
        """How often each word occurs."""
        uses = np.zeros(len(self.words), np.int64)
        np.add.at(uses, self.tokens, 1)
        return uses

    def look_up(self, column_of: Mapping[str, int]) -> np.ndarray:
        """The column of each word, or -1."""
        return np.fromiter(map(column_of.get, self.words, repeat(-1)), np.int32, len(self.words))  # type: ignore[arg-type]

    def counts(self, columns: np.ndarray, n_columns: int) -> sparse.csr_array:
        """Counts by document, given the column of each word. A row's columns are not sorted."""
        data, indices, indptr = tally(self.tokens, self.starts, columns, n_columns)
        if indptr[-1] < 2**31:
            indptr = indptr.astype(np.int32)
        return sparse.csr_array((data, indices, indptr), shape=(len(self), n_columns))


def numbered(items: Sequence[Item]) -> tuple[list[Item], np.ndarray]:
    """The distinct items in order of first use, and each item's position among them."""
    first_use: dict[Item, int] = {}
    firsts = np.fromiter(map(first_use.setdefault, items, count()), np.int64, len(items))
    numbers = np.cumsum(firsts == np.arange(len(items)), dtype=np.int32) - 1
    return list(first_use), numbers[firsts]


def ngrams(words: list[str], ngram_range: tuple[int, int]) -> list[str]:
    low, high = ngram_range
    return [
        " ".join(words[start : start + n])
        for n in range(low, high + 1)
        for start in range(len(words) - n + 1)
    ]


def distinct_documents(documents: list[Document]) -> tuple[list[Document], np.ndarray]:
    return numbered([item if isinstance(item, str) else tuple(item) for item in documents])
