"""Runs of words, such as footers, that many different documents repeat word for word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hlda.text._stream import Stream

# Passages are matched by every run of this many words, so a cut or altered copy goes too.
_RUN = 8
# People who ask the same thing share up to about this many words by chance.
_MIN_WORDS = 11
_MIN_DOCUMENTS, _MIN_SHARE = 8, 0.01
_MIN_OTHER_WORDS = 3  # with fewer, the passage is the document, not an addition to it
# A shorter passage must end more documents than a common turn of phrase does, and begin with a
# capital in most of them.
_SIGN_OFF_WORDS, _SIGN_OFF_SHARE, _MOST = 4, 0.05, 0.8
_SAMPLE_DOCUMENTS = 2000


@dataclass(frozen=True)
class Boilerplate:
    """Passages as hashes, which find them in a text but do not spell them."""

    lengths: tuple[int, ...] = ()  # of each passage, in words
    runs: tuple[int, ...] = ()  # the hash of each run of the long passages
    endings: tuple[tuple[int, int], ...] = ()  # the length and hash of each short passage

    @classmethod
    def of(cls, passages: Sequence[Sequence[str]]) -> Self:
        runs: set[int] = set()
        endings = []
        for words in map(_hashes_of_words, passages):
            if len(words) >= _RUN:
                runs.update(_hashes_of_rows(sliding_window_view(words, _RUN)).tolist())
            else:
                endings.append((len(words), _hashes_of_rows(words[None]).item()))
        return cls(tuple(map(len, passages)), tuple(sorted(runs)), tuple(endings))

    def to_json(self) -> dict[str, Any]:
        return {"lengths": self.lengths, "runs": self.runs, "endings": self.endings}

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        lengths, runs = tuple(stored["lengths"]), tuple(sorted(stored["runs"]))
        endings = tuple((length, digest) for length, digest in stored["endings"])
        numbers = [*lengths, *runs, *(number for ending in endings for number in ending)]
        are_hashes = all(type(number) is int and 0 <= number < 2**64 for number in numbers)
        if not (are_hashes and all(0 < length < _RUN for length, _ in endings)):
            raise ValueError("the boilerplate is not lengths and hashes")
        return cls(lengths, runs, endings)

    def find(self, stream: Stream) -> np.ndarray:
        """The positions of the tokens that are in a passage, some more than once."""
        words, found = _hashes_of_words(stream.words)[stream.tokens], [np.empty(0, np.int64)]
        if self.runs and len(words) >= _RUN:
            runs = np.array(self.runs, np.uint64)
            hashes = _hashes_of_rows(sliding_window_view(words, _RUN))
            firsts = np.flatnonzero(runs.take(runs.searchsorted(hashes), mode="clip") == hashes)
            found.append(np.add.outer(_within_documents(stream, firsts), np.arange(_RUN)).ravel())
            words[found[-1]] = 0
        for length, digest in self.endings:
            ends = stream.starts[1:][np.diff(stream.starts) >= length]
            positions = np.add.outer(ends, np.arange(-length, 0))
            found.append(positions[_hashes_of_rows(words[positions]) == np.uint64(digest)].ravel())
        return np.concatenate(found)


def find_passages(words: Stream, written: Stream) -> list[list[str]]:
    """The boilerplate of distinct documents, given their folded words and those as written."""
    words, written = words.sample(_SAMPLE_DOCUMENTS), written.sample(_SAMPLE_DOCUMENTS)
    passages = _long_passages(words)
    rest = words.with_word(None, Boilerplate.of(passages).find(words)) if passages else words
    return passages + _sign_offs(rest, written)


def _long_passages(stream: Stream) -> list[list[str]]:
    fewest = max(_MIN_DOCUMENTS, _MIN_SHARE * len(stream))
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
        if last - first >= _MIN_WORDS:
            passage = tuple(stream.tokens[first:last].tolist())
            documents_with.setdefault(passage, set()).add(int(document))
    return [
        [str(stream.words[word]) for word in passage]
        for passage, documents in sorted(documents_with.items(), key=lambda item: -len(item[1]))
        if len(documents) >= fewest and _is_an_addition(stream, passage, documents)
    ]


def _sign_offs(words: Stream, written: Stream) -> list[list[str]]:
    """Short sentences, such as "Sent from my phone", with which many documents end."""
    rows = np.flatnonzero(np.diff(words.starts) > _SIGN_OFF_WORDS)
    endings = words.tokens[np.add.outer(words.starts[rows + 1], np.arange(-_SIGN_OFF_WORDS, 0))]
    _, groups, sizes = np.unique(endings, axis=0, return_inverse=True, return_counts=True)
    found = []
    for group in np.flatnonzero(sizes >= max(_MIN_DOCUMENTS, _SIGN_OFF_SHARE * len(words))):
        members, passage = rows[groups.ravel() == group], None
        for length in range(_SIGN_OFF_WORDS, _MIN_WORDS):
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
            and _is_an_addition(words, passage, {*rows[groups.ravel() == group]})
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


def _is_an_addition(stream: Stream, passage: tuple[int, ...], documents: set[int]) -> bool:
    """Whether the documents differ apart from the passage, and by more than names and numbers."""
    others = [
        set(stream.tokens[stream.starts[row] : stream.starts[row + 1]].tolist()) - set(passage)
        for row in documents
    ]
    words, uses = np.unique([word for rest in others for word in rest], return_counts=True)
    rarer = words[uses <= len(documents) / 2].tolist()
    varying = {word for word in rarer if str(stream.words[word]).isalpha()}
    return bool(np.median([len(rest & varying) for rest in others]) >= _MIN_OTHER_WORDS)
