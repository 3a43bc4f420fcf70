"""Telling quotes from an input that is read once and may not fit in memory."""

from __future__ import annotations

import html
import re
import textwrap
from array import array
from typing import IO, TYPE_CHECKING

import numpy as np

from hlda.utils import one_line

if TYPE_CHECKING:
    from hlda.readers import Corpus
    from hlda.serving import Placement

_LONGEST = 280  # characters
_SHINGLE = 12  # characters; texts that share most such pieces are near copies
_CANDIDATES = 200  # the best rows, among which enough usually differ
_SENTENCES = re.compile(r".{60,}(?:[.!?…](?=\s)|[。！？])")


def as_columns(prefix: str, lines: list[list[str]], n: int) -> dict[str, list[str]]:
    """`n` numbered columns, from the quotes of each line of a table."""
    return {f"{prefix}{k + 1}": [[*line, *[""] * n][k] for line in lines] for k in range(n)}


class Quotes:
    """The start of every row waits in `spool`, a temporary file, until some are chosen."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool, self._ends = spool, array("q", [0])
        self._scores: list[np.ndarray] = []
        self._used: set[str] = set()

    def add(self, corpus: Corpus, placed: Placement) -> None:
        self._scores.append(placed.typicality())
        for document in corpus.documents if isinstance(corpus.documents, list) else ():
            text = document if isinstance(document, str) else " ".join(document[:_LONGEST])
            start = text[: 2 * _LONGEST].encode(errors="replace")
            self._ends.append(self._ends[-1] + self._spool.write(start))

    def choose(self, rows: np.ndarray, level: int, n: int) -> list[str]:
        """Of these rows, up to `n` that are typical of their topic at `level`, and differ."""
        if len(self._scores) > 1:
            self._scores = [np.concatenate(self._scores)]
        chosen: dict[str, set[str]] = {}
        for row in rows[np.argsort(-self._scores[0][rows, level], kind="stable")[:_CANDIDATES]]:
            quote = self.read(row)
            starts = range(max(len(quote) - _SHINGLE, 0) + 1)
            shingles = {quote[k : k + _SHINGLE].casefold() for k in starts}
            shared = (len(shingles & s) / min(len(shingles), len(s)) for s in chosen.values())
            if quote and quote not in self._used and max(shared, default=0) <= 0.5:
                chosen[quote] = shingles
                if len(chosen) == n:
                    break
        self._used.update(chosen)
        return list(chosen)

    def read(self, row: int) -> str:
        """A long text ends with a sentence, if one ends near enough."""
        if len(self._ends) == 1:  # counts have no text
            return ""
        self._spool.seek(self._ends[row])
        text = self._spool.read(self._ends[row + 1] - self._ends[row]).decode()
        text = " ".join(one_line(html.unescape(text)).split())
        if len(text) <= _LONGEST:
            return text
        found = _SENTENCES.match(text, endpos=_LONGEST)
        return found[0] if found else f"{textwrap.wrap(text, _LONGEST - 1)[0]}…"
