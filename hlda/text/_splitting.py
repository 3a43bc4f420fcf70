"""Split texts into words as they were written, without markup, addresses and notices."""

from __future__ import annotations

import html
import html.entities
import re
import sys
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hlda._kernels.words import (
    DIGIT,
    LETTER,
    MARK,
    SEPARATOR,
    WordTable,
    blank_addresses,
    find_words,
)
from hlda._utils.progress import progress_bar
from hlda._utils.spelling import INVISIBLE
from hlda.text._notices import find_bylines, find_notices
from hlda.text._segmenting import word_breaks
from hlda.text._stream import Stream

_BATCH_CHARACTERS = 250_000  # small enough to stay in the cache, and for Ctrl-C to be prompt
_UNKNOWN = 255
# A byline is a small part of an article, where "By Royal Mail." may be a whole answer.
_SHORTEST_ARTICLE = 100
TAG_NAMES = (
    "a|abbr|article|b|big|blockquote|body|br|button|caption|center|cite|code|dd|del|div|dl|dt|em|"
    "figcaption|figure|font|footer|form|h[1-6]|head|header|hr|html|i|inf|ins|italic|label|li|main|"
    "mark|nav|ol|p|pre|s|section|small|span|strike|strong|sub|sup|table|tbody|td|tfoot|th|thead|"
    "title|tr|tt|u|ul"
)
_ATTRIBUTE = r"""(?:
    [\w:.@-]++\s*+=\s*+(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++)
  | allowfullscreen|async|checked|controls|defer|disabled|hidden|noshade|nowrap|required|selected
)"""
# A bare <name> is a tag only if HTML has it, and any other only if attributes follow the name. So
# List<String> and "aged <five (n = 12) and >five" keep their words.
_MARKUP = re.compile(
    rf"""<(?:
        (style|script)\b[^<>]*+>(?:[^<]|<(?!/?\1))*+</\1>
      | !--(?:[^<>]|<(?!!--)|(?<!--)>)*+(?<=--)>
      | [!?](?:doctype|xml)[^<>]*+>
      | /[a-z][\w:-]*+\s*+>
      | (?:{TAG_NAMES}|[a-z]++:[\w-]++)\s*+>
      | [a-z][\w:-]*+(?:\s*+/|(?:\s++{_ATTRIBUTE})++\s*+/?)>
      | [a-z][\w:-]*+\s[\w\s:.@=\#%-]*?=[\\\xad]*+["'][^<>]*+>
    )""",
    re.I | re.X,
)
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")


class Rules(NamedTuple):
    markup: re.Pattern[str]
    skips_notices: bool
    parts_at_spaced_letters: bool  # those that NFKC turns into a space and a mark


RULES = Rules(_MARKUP, skips_notices=True, parts_at_spaced_letters=True)


def split(
    texts: Sequence[str],
    unspaced: Collection[str],
    *,
    with_spans: bool = False,
    rules: Rules = RULES,
) -> Stream:
    """Split `texts`, segmenting the scripts of the languages in `unspaced`."""
    table, kinds = WordTable(), np.full(sys.maxunicode + 1, _UNKNOWN, np.uint8)
    kinds[:128] = [_kind_of(chr(code), rules) for code in range(128)]
    tokens, lengths = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    spans = [np.empty((0, 2), np.int64)]
    for batch in _batches(texts):
        batch = [_without_markup(text, rules.markup) for text in batch]
        joined = "\n".join([*batch, "  "])
        codes = code_points(joined)
        cuts = np.zeros(len(codes), np.uint8)
        if not joined.isascii():
            new = np.unique(codes[kinds[codes] == _UNKNOWN])
            kinds[new] = [_kind_of(chr(code), rules) for code in new.tolist()]
            if unspaced:
                cuts[word_breaks(batch, codes, unspaced)] = True
        offsets = np.cumsum([0, *(len(text) + 1 for text in batch)])
        if rules.skips_notices:
            _blank_notices(codes, joined, offsets)
        blank_addresses(codes, kinds)
        begins, ends = find_words(codes, kinds, cuts)
        tokens.append(table.number(codes, begins, ends))
        lengths.append(np.diff(np.searchsorted(begins, offsets)))
        if with_spans:
            spans.append((np.stack([begins, ends]) - np.repeat(offsets[:-1], lengths[-1])).T)
    return Stream(
        table.words(),
        np.concatenate(tokens),
        np.concatenate(lengths).cumsum(dtype=np.int64),
        np.concatenate(spans) if with_spans else None,
    )


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint32)


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    start = 0
    with progress_bar("Finding words", " documents", len(texts), leave=False) as bar:
        while start < len(texts):
            stop = int(np.searchsorted(ends, ends[start] + _BATCH_CHARACTERS))
            yield texts[start:stop]
            bar.update(stop - start)
            start = stop


def _blank_notices(codes: np.ndarray, joined: str, offsets: np.ndarray) -> None:
    for begin, end in find_notices(joined):
        codes[begin:end] = ord(" ")
    for begin, end in find_bylines(joined):
        row = np.searchsorted(offsets, begin, side="right")
        if offsets[row] - offsets[row - 1] > _SHORTEST_ARTICLE:
            codes[begin:end] = ord(" ")


def _kind_of(character: str, rules: Rules) -> int:
    if rules.parts_at_spaced_letters and " " in unicodedata.normalize("NFKC", character):
        return SEPARATOR
    category = unicodedata.category(character)
    if category[0] == "M" or character in INVISIBLE:
        return MARK
    return LETTER if category[0] == "L" else DIGIT if category == "Nd" else SEPARATOR


def _without_markup(text: str, markup: re.Pattern[str]) -> str:
    """The same length as `text`, so that words keep their offsets."""
    if "&" in text:
        text = _ENTITY.sub(_decoded, text)
    return markup.sub(lambda tag: " " * len(tag[0]), text) if "<" in text else text


def _decoded(entity: re.Match[str]) -> str:
    name = entity[1]
    is_known = name[0] == "#" or f"{name};" in html.entities.html5
    if not is_known:
        return entity[0].replace("amp;", "    ")
    character = html.unescape(f"&{name};")[:1] or " "
    if character == "<":  # stays next to the name of an escaped tag
        return character.rjust(len(entity[0]))
    if character == ">":
        return character.ljust(len(entity[0]))
    # Soft hyphens keep a word whole. An apostrophe stays next to the letter that follows it.
    return character.rjust(len(entity[0]), "\xad")
