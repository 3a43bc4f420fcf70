"""Runs of words, such as footers, that many different documents repeat word for word."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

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


def find_passages(words: Stream, written: Stream) -> list[list[str]]:
    """The boilerplate of distinct documents, given their folded words and those as written."""
    words, written = words.sample(_SAMPLE_DOCUMENTS), written.sample(_SAMPLE_DOCUMENTS)
    passages = _long_passages(words)
    return passages + _sign_offs(without_passages(words, passages), written)


def _long_passages(stream: Stream) -> list[list[str]]:
    fewest = max(_MIN_DOCUMENTS, _MIN_SHARE * len(stream))
    positions, hashes = _runs(stream, np.arange(len(stream.tokens) - _RUN + 1))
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


def without_passages(stream: Stream, passages: Sequence[Sequence[str]]) -> Stream:
    stream = _without_runs(stream, [passage for passage in passages if len(passage) >= _RUN])
    for passage in passages:
        if len(passage) < _RUN:
            stream = _without_ending(stream, passage)
    return stream


def _without_ending(stream: Stream, ending: Sequence[str]) -> Stream:
    number_of = {word: number for number, word in enumerate(ending)}
    ends = stream.starts[1:][np.diff(stream.starts) >= len(ending)]
    positions = np.add.outer(ends, np.arange(-len(ending), 0))
    found = stream.look_up(number_of)[stream.tokens[positions]]
    return stream.with_word(None, positions[(found == [*map(number_of.get, ending)]).all(axis=1)])


def _without_runs(stream: Stream, passages: Sequence[Sequence[str]]) -> Stream:
    if not passages:
        return stream
    wanted = Stream.of(passages)
    number_of = {word: number for number, word in enumerate(wanted.words) if word is not None}
    coded = Stream(wanted.words, stream.look_up(number_of)[stream.tokens], stream.starts)
    known = np.flatnonzero(coded.tokens >= 0)
    firsts = known[: max(0, len(known) - _RUN + 1)]
    positions, hashes = _runs(coded, firsts[known[_RUN - 1 :] - firsts == _RUN - 1])
    wanted_hashes = _runs(wanted, np.arange(len(wanted.tokens) - _RUN + 1))[1]
    found = positions[np.isin(hashes, wanted_hashes, kind="sort")]
    return stream.with_word(None, np.add.outer(found, np.arange(_RUN)))


def _runs(stream: Stream, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those `positions` at which a whole run fits in the document, and a hash of each run."""
    positions = positions[positions + _RUN <= stream.starts[stream.documents_of(positions) + 1]]
    hashes = np.zeros(len(positions), np.uint64)
    for offset in range(_RUN):
        hashes += stream.tokens[positions + offset].astype(np.uint64)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return positions, hashes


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
