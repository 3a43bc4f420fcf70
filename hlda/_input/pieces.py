"""Where to cut a document: into passages, into clauses, or into two halves."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from hlda._utils.progress import progress_bar

PASSAGE_WORDS = 100

# Thai, Lao, Myanmar, Khmer, kana and Han, which put no space between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WORD = re.compile(
    rf"(?:[\u3040-\u9fff\uf900-\ufaff](?<=[{_UNSPACED}])){{1,2}}[^\s\w]*"
    rf"|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{{1,5}}|[^\s{_UNSPACED}]+"
)
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’)\]」』]*$")
_CLAUSE_END = re.compile(
    r"(?<=[.!?;…؟।])\s+|[。！？；\n]|,\s+(?:and|und|et|y|e|en|и)\s|[,，](?=\s?(?:但|而且|另外))"
    r"|\s(?:but|aber|mais|pero|maar|но)\s"
)
_MOST_CLAUSES = 6
_GAP = re.compile(rf"[\s{_UNSPACED}]")


@dataclass(frozen=True, eq=False)
class Passages:
    """Pieces of documents, in order. Fit on them with ``model.fit(passages.texts)``.

    Attributes
    ----------
    texts : list of str, or of token lists
        Passage k is ``documents[document[k]][start[k]:end[k]]``.
    document : ndarray of shape (passages,)
        The row position of each passage's document. Even an empty document has one passage.
    start, end : ndarray of shape (passages,)
        Offsets in characters, or in tokens for token lists.
    """

    texts: list[Any] = field(repr=False)
    document: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)


def passages_of(texts: Sequence[Any], n_words: int) -> Passages:
    spans: list[tuple[int, int, int]] = []
    with progress_bar("Splitting", "doc", len(texts), leave=False) as bar:
        for row, text in enumerate(texts):
            spans += ((row, *span) for span in passage_spans(text, n_words))
            bar.update()
    return Passages([texts[row][start:end] for row, start, end in spans], *np.array(spans).T)


def passage_spans(document: str | Sequence[str], n_words: int) -> list[tuple[int, int]]:
    """The start and end of each passage, in characters or tokens. There is always one."""
    if not isinstance(document, str):
        n_passages = max(round(len(document) / n_words), 1)
        return list(pairwise(len(document) * k // n_passages for k in range(n_passages + 1)))
    words = [word.span() for word in _WORD.finditer(document)]
    if not words:
        return [(0, 0)]
    cuts = [0]
    while (n_passages := round((len(words) - cuts[-1]) / n_words)) > 1:
        length = (len(words) - cuts[-1]) // n_passages
        cuts.append(_best_cut(document, words, cuts[-1] + max(length, 1), length // 3))
    return [(words[first][0], words[end - 1][1]) for first, end in pairwise([*cuts, len(words)])]


def clauses_of(text: str) -> list[str]:
    """A few clauses or sentences. In a long text, neighbours are joined."""
    clauses = [clause for clause in _CLAUSE_END.split(text) if clause.strip()]
    cuts = np.linspace(0, len(clauses), min(len(clauses), _MOST_CLAUSES) + 1).astype(int)
    return [" ".join(clauses[start:stop]) for start, stop in pairwise(cuts)]


def halves(documents: list[Any] | sparse.csr_array) -> tuple[Any, Any]:
    """The first and second half of each text. Counts have no order, so their terms alternate."""
    if isinstance(documents, list):
        cut = [(document, _middle(document)) for document in documents]
        return [document[:k] for document, k in cut], [document[k:] for document, k in cut]
    row_start = np.repeat(documents.indptr[:-1], np.diff(documents.indptr))
    first = documents.copy()
    first.data[(np.arange(documents.nnz) - row_start) % 2 == 1] = 0
    first.eliminate_zeros()
    return first, documents - first


def _best_cut(text: str, words: list[tuple[int, int]], ideal: int, reach: int) -> int:
    """The word near `ideal` that starts a paragraph, or else a sentence, or else a line."""

    def merit(word: int) -> tuple[bool, bool, bool, int]:
        start, end = words[word - 1]
        n_breaks = text.count("\n", end, words[word][0])
        ends_sentence = _SENTENCE_END.search(text[max(start, end - 4) : end]) is not None
        return n_breaks > 1, ends_sentence, n_breaks > 0, -abs(word - ideal)

    return max(range(ideal - reach, ideal + reach + 1), key=merit)


def _middle(document: str | Sequence[str]) -> int:
    middle = len(document) // 2
    if not isinstance(document, str):
        return middle
    gaps = [gap.start() for gap in _GAP.finditer(document, max(middle - 40, 0), middle + 40)]
    return min(gaps, key=lambda gap: abs(gap - middle), default=len(document))
