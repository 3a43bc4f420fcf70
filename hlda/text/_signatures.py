"""Signatures and letterheads: passages with which a few different documents end or begin.

Short texts also share ordinary wording, so recurring is not enough. A signature is set off from the
text, and has names or numbers that the corpus hardly uses elsewhere, or is a block of lines.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, filterfalse, groupby, pairwise

import numpy as np

from hlda.text._boilerplate import MIN_WORDS, fewest_documents, is_an_addition
from hlda.text._stream import Stream

_FEWEST_WORDS, _MOST_WORDS = 3, 150  # documents that share more are versions of one
_DEEPEST = 2 * _MOST_WORDS  # a signature may stand above a footer
_MIN_SIGNS = 2
_MOST_SHARED = 0.4  # of a letterhead's words; a title has more in common with other documents
_N_WITNESSES = 8  # of the documents that share a passage, enough to judge it by
_WORD_CHARACTERS, _SPARE_CHARACTERS = 20, 300  # allow for addresses and markup between words
_LINE_BREAK = re.compile(r"\n|<(?:br|/?p|/?div)\b", re.I)
_CLAUSE_BREAK = re.compile(rf"{_LINE_BREAK.pattern}|[.,:;!?)]\s|[|—。，：；！？（]|\s[-–(]", re.I)


def find_signatures(
    texts: Sequence[str], words: Stream, is_ordinary: np.ndarray, split: Callable[..., Stream]
) -> tuple[list[list[str]], list[list[str]]]:
    """The closing and the opening passages of distinct `texts`, whose folded words are `words`.

    `is_ordinary` marks the words that are no sign of a signature, however rare they are here.
    """
    uses = np.where(is_ordinary, np.inf, words.uses)
    closings = _End(words, uses, is_closing=True).passages(texts, split)
    openings = _End(words, uses, is_closing=False).passages(texts, split)
    if not (closings or openings):
        return [], []
    # A text that is put together from stock sentences says nothing else, and keeps them.
    rest = words.with_word("", np.concatenate([*map(np.ravel, closings + openings)]))

    def is_title(positions: np.ndarray) -> bool:
        """Whether it has mostly the corpus's words, or its documents go on to use them."""
        passage, rows = words.tokens[positions[0]], words.documents_of(positions[:, 0])
        telling = passage[~is_ordinary[passage]]
        bodies = (rest.tokens[rest.starts[row] : rest.starts[row + 1]] for row in rows)
        n_using = sum(not {*telling.tolist()}.isdisjoint(body.tolist()) for body in bodies)
        return 2 * n_using >= len(rows) or np.mean(uses[telling] > 2 * len(rows)) > _MOST_SHARED

    def additions(passages: Iterable[np.ndarray]) -> list[list[str]]:
        return [
            [str(words.words[word]) for word in words.tokens[positions[0]].tolist()]
            for positions in passages
            if is_an_addition(rest, (), words.documents_of(positions[:_N_WITNESSES, 0]))
        ]

    return additions(closings), additions(filterfalse(is_title, openings))


class _End:
    """How far the documents agree, word by word from their last words or from their first.

    A word's depth is its distance from that end. It is the passage's own if half of its uses are in
    the documents that agree as far as it, and those are too few for the passage to be a footer.
    """

    def __init__(self, words: Stream, uses: np.ndarray, *, is_closing: bool) -> None:
        self._words, self._uses, self._is_closing = words, uses, is_closing
        self._too_many = fewest_documents(len(words), is_sign_off=is_closing)
        self._n_sharing = np.zeros(len(words.tokens), np.int32)  # who agree as far as each word
        self._depths, self._n_own, groups = np.zeros((3, len(words)), np.int64)
        self._rows_at: list[tuple[np.ndarray, np.ndarray]] = []  # by depth: rows, and their groups
        lengths, rows = np.diff(words.starts), np.arange(len(words))
        while len(rows) and (depth := len(self._rows_at)) < _DEEPEST:
            goes_on = lengths[rows] > depth
            rows, groups = rows[goes_on], groups[goes_on]
            positions = self._positions(rows, depth)
            groups = np.unique(groups << 32 | words.tokens[positions], return_inverse=True)[1]
            sizes = self._n_sharing[positions] = np.bincount(groups)[groups]
            rows, groups, positions = rows[sizes > 1], groups[sizes > 1], positions[sizes > 1]
            self._depths[rows] += 1
            self._n_own[rows] += self._are_own(positions)
            self._rows_at.append((rows, groups))

    def passages(self, texts: Sequence[str], split: Callable[..., Stream]) -> list[np.ndarray]:
        """The positions of each passage's words, shape (documents, words)."""
        rows, parts = [], []
        long = np.flatnonzero(self._depths >= _FEWEST_WORDS)
        n_sharing = self._n_sharing[self._positions(long, self._depths[long] - 1)]
        for row in long[n_sharing < self._too_many].tolist():
            size = _SPARE_CHARACTERS + _WORD_CHARACTERS * self._depths[row]
            part = texts[row][-size:] if self._is_closing else texts[row][:size]
            if self._n_own[row] >= _MIN_SIGNS or (self._is_closing and _LINE_BREAK.search(part)):
                rows.append(row)
                parts.append(part)
        written = split(parts, with_spans=True)
        found: dict[tuple[int, int], np.ndarray] = {}
        assert written.spans is not None
        for row, part, spans in zip(
            rows, parts, np.split(written.spans, written.starts[1:]), strict=False
        ):
            if self._group(row, self._depths[row]) in found:  # all that it shares is a passage
                continue
            for length in self._lengths(row, part, spans):
                if (key := self._group(row, length)) not in found:
                    sharing, groups = self._rows_at[length - 1]
                    positions = self._positions(sharing[groups == key[1], None], np.arange(length))
                    found[key] = np.sort(positions)
        return [*found.values()]

    def _group(self, row: int, length: int) -> tuple[int, int]:
        """What the documents that agree with this one for `length` words have in common."""
        rows, groups = self._rows_at[length - 1]
        return length, groups[rows.searchsorted(row)]

    def _lengths(self, row: int, text: str, spans: np.ndarray) -> Iterator[int]:
        """The lengths of one document's passages. Clauses that the same documents have are one."""
        if self._is_closing:
            inwards = spans[::-1][: self._depths[row] + 1].tolist()
            gaps = [text[inner[1] : outer[0]] for outer, inner in pairwise(inwards)]
        else:
            inwards = spans[: self._depths[row] + 1].tolist()
            gaps = [text[outer[1] : inner[0]] for outer, inner in pairwise(inwards)]
        breaks = [k for k, gap in enumerate(gaps) if gap != " " and _CLAUSE_BREAK.search(gap)]
        positions, start = self._positions(row, np.arange(len(gaps))), 0
        is_own, n_sharing = self._are_own(positions).tolist(), self._n_sharing[positions].tolist()
        for n_documents, (*_, last) in groupby(breaks, n_sharing.__getitem__):
            part, start = slice(start, last + 1), last + 1
            own = [text[begin:end] for begin, end in compress(inwards[part], is_own[part])]
            n_words = part.stop - part.start
            n_lines = sum(map(bool, map(_LINE_BREAK.search, gaps[part]))) * self._is_closing
            if not n_lines and n_words < MIN_WORDS:  # only names and numbers count
                own = [word for word in own if not (word.isalpha() and word.islower())]
            is_marked = max(len(own), n_lines) >= _MIN_SIGNS and n_documents < self._too_many
            if is_marked and part.stop >= _FEWEST_WORDS and n_words <= _MOST_WORDS:
                yield part.stop

    def _positions(self, rows: np.ndarray | int, depths: np.ndarray | int) -> np.ndarray:
        starts = self._words.starts
        return starts[rows + 1] - 1 - depths if self._is_closing else starts[rows] + depths

    def _are_own(self, positions: np.ndarray) -> np.ndarray:
        n_sharing, uses = self._n_sharing[positions], self._uses[self._words.tokens[positions]]
        return (uses <= 2 * n_sharing) & (n_sharing < self._too_many)
