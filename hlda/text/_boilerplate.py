"""Runs of words, such as footers, that many different documents repeat word for word."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain, groupby, islice
from operator import itemgetter
from statistics import median
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hlda.text._stream import Stream

# Passages are matched by every run of this many words, so a cut or altered copy goes too.
_RUN = 8
# People who ask the same thing share up to about this many words by chance.
MIN_WORDS = 11
_MIN_DOCUMENTS, _MIN_SHARE = 8, 0.01
_MIN_OTHER_WORDS = 3  # with fewer, the passage is the document, not an addition to it
# A shorter passage must end more documents than a common turn of phrase does, and begin with a
# capital in most of them.
_SIGN_OFF_WORDS, _SIGN_OFF_SHARE, _MOST = 4, 0.05, 0.8
_SAMPLE_DOCUMENTS = 2000
_BLOCK_ROWS = 1 << 15  # hashed at a time, so that they stay in the processor's cache


@dataclass(frozen=True)
class Boilerplate:
    """Passages as hashes, which find them in a text but do not spell them."""

    lengths: tuple[int, ...] = ()  # of each passage that many documents have, in words
    runs: tuple[int, ...] = ()  # the hash of each run of the long passages
    endings: tuple[tuple[int, int], ...] = ()  # the length and hash of each short closing passage
    openings: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, passages: Sequence[Sequence[str]]) -> Self:
        return cls(tuple(map(len, passages))).with_passages(passages, [])

    def with_passages(
        self, closings: Sequence[Sequence[str]], openings: Sequence[Sequence[str]]
    ) -> Self:
        runs, ends, begins = set(self.runs), set(self.endings), set(self.openings)
        # A short passage is hashed from its inner end. Otherwise the hashes of two, of which one
        # has a word more, would give that word away.
        for passages, short, step in (closings, ends, 1), (openings, begins, -1):
            for words in map(_hashes_of_words, passages):
                if len(words) >= _RUN:
                    runs.update(_hashes_of_rows(sliding_window_view(words, _RUN)).tolist())
                else:
                    short.add((len(words), _hashes_of_rows(words[None, ::step]).item()))
        return type(self)(self.lengths, (*sorted(runs),), (*sorted(ends),), (*sorted(begins),))

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        lengths, runs = tuple(stored["lengths"]), tuple(sorted(stored["runs"]))
        endings, openings = (
            tuple((length, digest) for length, digest in stored.get(name, ()))
            for name in ("endings", "openings")
        )
        numbers = [*lengths, *runs, *chain(*endings, *openings)]
        are_hashes = all(type(number) is int and 0 <= number < 2**64 for number in numbers)
        if not (are_hashes and all(0 < length < _RUN for length, _ in endings + openings)):
            raise ValueError("the boilerplate is not lengths and hashes")
        return cls(lengths, runs, endings, openings)

    def __bool__(self) -> bool:
        return bool(self.runs or self.endings or self.openings)

    def find(self, stream: Stream) -> np.ndarray:
        """The positions of the tokens that are in a passage, some more than once."""
        words, found = _hashes_of_words(stream.words)[stream.tokens], [np.empty(0, np.int64)]
        if self.runs and len(words) >= _RUN:
            firsts = _rows_among(sliding_window_view(words, _RUN), self.runs)
            found.append(np.add.outer(_within_documents(stream, firsts), np.arange(_RUN)).ravel())
            words[found[-1]] = 0
        for short, edges, step in (
            (self.endings, stream.starts[1:], 1),
            (self.openings, stream.starts[:-1] - 1, -1),
        ):
            for length, pairs in groupby(sorted(short), itemgetter(0)):
                offsets = step * np.arange(-length, 0)
                positions = np.add.outer(edges[np.diff(stream.starts) >= length], offsets)
                matches = _rows_among(words[positions], [digest for _, digest in pairs])
                found.append(positions[matches].ravel())
        return np.concatenate(found)


def fewest_documents(n_documents: int, *, is_sign_off: bool = False) -> float:
    """How many documents make a passage boilerplate, whatever its words are."""
    return max(_MIN_DOCUMENTS, (_SIGN_OFF_SHARE if is_sign_off else _MIN_SHARE) * n_documents)


def find_passages(words: Stream, written: Stream) -> list[list[str]]:
    """The boilerplate of distinct documents, given their folded words and those as written."""
    words, written = words.sample(_SAMPLE_DOCUMENTS), written.sample(_SAMPLE_DOCUMENTS)
    passages = _long_passages(words)
    rest = words.with_word(None, Boilerplate.of(passages).find(words)) if passages else words
    return passages + _sign_offs(rest, written)


def _long_passages(stream: Stream) -> list[list[str]]:
    fewest = fewest_documents(len(stream))
    positions = _within_documents(stream, np.arange(len(stream.tokens) - _RUN + 1))
    if not len(positions):
        return []
    hashes = _hashes_of_rows(sliding_window_view(stream.tokens.astype(np.uint64), _RUN))[positions]
    distinct, uses = np.unique(hashes, return_counts=True)
    distinct, uses = distinct[uses >= fewest], uses[uses >= fewest]
    is_common = np.isin(hashes, distinct, kind="sort")
    positions, uses = positions[is_common], uses[np.searchsorted(distinct, hashes[is_common])]
    if not len(positions):
        return []
    # A passage ends where its runs become much rarer: the word before a footer is no part of it.
    is_break = (np.diff(positions) > 1) | (np.abs(np.diff(np.log2(uses))) > 0.5)
    firsts, lasts = positions[np.r_[True, is_break]], positions[np.r_[is_break, True]] + _RUN
    documents_with: dict[tuple[int, ...], set[int]] = {}
    for first, last, document in zip(firsts, lasts, stream.documents_of(firsts), strict=True):
        if last - first >= MIN_WORDS:
            passage = tuple(stream.tokens[first:last].tolist())
            documents_with.setdefault(passage, set()).add(int(document))
    return [
        [str(stream.words[word]) for word in passage]
        for passage, documents in sorted(documents_with.items(), key=lambda item: -len(item[1]))
        if len(documents) >= fewest and is_an_addition(stream, passage, documents)
    ]


def _sign_offs(words: Stream, written: Stream) -> list[list[str]]:
    """Short sentences, such as "Sent from my phone", with which many documents end."""
    rows = np.flatnonzero(np.diff(words.starts) > _SIGN_OFF_WORDS)
    endings = words.tokens[np.add.outer(words.starts[rows + 1], np.arange(-_SIGN_OFF_WORDS, 0))]
    _, groups, sizes = np.unique(endings, axis=0, return_inverse=True, return_counts=True)
    found = []
    for group in np.flatnonzero(sizes >= fewest_documents(len(words), is_sign_off=True)):
        members, passage = rows[groups.ravel() == group], None
        for length in range(_SIGN_OFF_WORDS, MIN_WORDS):
            members = members[np.diff(words.starts)[members] > length]
            firsts = words.starts[members + 1] - length
            is_usual = (
                words.tokens[firsts] == np.bincount(words.tokens[firsts], minlength=1).argmax()
            )
            members, firsts = members[is_usual], firsts[is_usual]
            if len(members) < _MOST * sizes[group]:
                break
            capitals = sum(str(written.words[k])[0].isupper() for k in written.tokens[firsts])
            if capitals >= _MOST * len(members):
                passage = tuple(words.tokens[firsts[0] : firsts[0] + length].tolist())
        spelled = [words.words[word] for word in passage or ()]
        if (
            passage
            and all(spelled)
            and is_an_addition(words, passage, {*rows[groups.ravel() == group]})
        ):
            found.append([*map(str, spelled)])
    return found


def _within_documents(stream: Stream, firsts: np.ndarray) -> np.ndarray:
    """Those positions from which a whole run fits in the document."""
    return firsts[firsts + _RUN <= stream.starts[stream.documents_of(firsts) + 1]]


def _hashes_of_words(words: Sequence[str | None]) -> np.ndarray:
    spelled = (str(word).encode(errors="surrogatepass") for word in words)
    return np.frombuffer(b"".join(blake2b(word, digest_size=8).digest() for word in spelled), "<u8")


def _hashes_of_rows(rows: np.ndarray) -> np.ndarray:
    """Stored models hold these, so the formula is fixed.

    The shift keeps the hashes of two overlapping runs from giving away the words that differ.
    """
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes += column
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _rows_among(rows: np.ndarray, hashes: Sequence[int]) -> np.ndarray:
    """The positions of the rows that have one of these sorted hashes."""
    wanted, found = np.array(hashes, np.uint64), [np.empty(0, np.int64)]
    # A table of the leading bits rules out most rows, many times as fast as a search.
    shift = np.uint64(58 - len(wanted).bit_length())
    may_be_wanted = np.zeros(64 << len(wanted).bit_length(), bool)
    may_be_wanted[wanted >> shift] = True
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = _hashes_of_rows(rows[start : start + _BLOCK_ROWS])
        few = np.flatnonzero(may_be_wanted[block >> shift])
        is_wanted = wanted.take(wanted.searchsorted(block[few]), mode="clip") == block[few]
        found.append(start + few[is_wanted])
    return np.concatenate(found)


def is_an_addition(stream: Stream, passage: tuple[int, ...], documents: Collection[int]) -> bool:
    """Whether the documents differ apart from the passage, and by more than names and numbers."""
    others = [
        set(stream.tokens[stream.starts[row] : stream.starts[row + 1]].tolist()) - set(passage)
        for row in documents
    ]
    uses = Counter(chain(*others))

    def varies(word: int) -> bool:
        return 2 * uses[word] <= len(documents) and str(stream.words[word]).isalpha()

    counts = (len([*islice(filter(varies, rest), _MIN_OTHER_WORDS)]) for rest in others)
    return median(counts) >= _MIN_OTHER_WORDS
