"""Copyright notices and bylines. Their names and years vary, so they are found by their form."""

from __future__ import annotations

import re
from collections.abc import Iterator

_YEAR = r"(?:19|20)\d\d\b"
_NAME = r"[A-ZÀ-Þ][\w'’.-]{0,30}+"
_AUTHOR = rf"{_NAME}(?: (?:and |& |de |van |von )?{_NAME}){{1,7}}"

# Each of these patterns starts with fixed text, which `re` finds many times as fast.
_NOTICE_OPENINGS = [
    re.compile(pattern)
    for pattern in (
        r"©(?<!\w©)",  # after a letter it marks a name, or is half of a misread é
        "ⓒ",
        rf"\((?<!\w\()(?:[cC]\) {_YEAR}|(?:Additional reporting|Writing|Editing) by )",
        rf"Copyright[^\w\n]{{1,12}}?(?:©|\([cC]\)|{_YEAR})",
        "All (?i:rights reserved)",
        "This (?:article is protected by copyright|(?:article )?is an (?i:open.access article))",
        "Published by (?=[A-Z])",
        "Reporting by (?=[A-Z])",
    )
]
# A notice runs on through names, years and these words, and ends at any other word.
_NOTICE_WORDS = """
    a access al all an and any are article as author authors behalf by cited conditions copyright
    distributed distribution editing et exclusive for in is its licence license licensed licensors
    medium of on open original part permits properly protected provided published reproduction
    reserved rights s terms the this to under unrestricted use which work writing
    de der derechos direitos droits los os reservados réservés vorbehalten
"""
_REST_OF_NOTICE = re.compile(
    r"(?:[^\w\n]{0,12}+"
    rf"(?:https?://[!-~]*+|[A-ZÀ-Þ\d]\w{{0,30}}+|(?:{'|'.join(_NOTICE_WORDS.split())})\b)"
    r"){0,80}+"
)
_MORE_WORDS = re.compile(r"[^\w\n]{0,12}+\w")

_AFTER_A_STOP = (
    r"(?:(?<![^\n]...)|(?<=[.!?] ...)|(?<=[.!?]  ...))"  # of the three characters just matched
)
_BYLINES = [
    re.compile(pattern, re.M)
    for pattern in (
        rf"B[yY] {_AFTER_A_STOP}{_AUTHOR}(?:, {_AUTHOR}){{0,4}}"
        r"(?:(?<=\.)|(?=[ \r]{0,9}(?:$|[|–—-])))",
        *(rf"{by} (?<![^\n]{by} ){_AUTHOR}\r?$" for by in ("Von", "Par", "Por")),
        r"\((?:Reuters|AP|AFP|UPI|dpa|APA|EFE|ANSA|PTI|Xinhua|Bloomberg|CNN)\) ?[–—-]",
        r"（[^（）\n]{0,8}记者[^（）\n]{0,20}）",
        r"责任编辑[:：] ?\w{0,4}",
    )
]


def find_notices(text: str) -> Iterator[tuple[int, int]]:
    """Where each notice begins and ends. None runs past a line feed."""
    for opening in _NOTICE_OPENINGS:
        end = 0
        while found := opening.search(text, end):
            end = _end_of_notice(text, found.end())
            yield found.start(), end


def find_bylines(text: str) -> Iterator[tuple[int, int]]:
    """Where each byline begins and ends."""
    return (found.span() for byline in _BYLINES for found in byline.finditer(text))


def _end_of_notice(text: str, start: int) -> int:
    rest = _REST_OF_NOTICE.match(text, start)
    end = rest.end() if rest else start
    # Where the text goes on, the first words of its next sentence only looked like a name.
    if _MORE_WORDS.match(text, end) and (stop := text.rfind(". ", start, end)) >= 0:
        return stop
    return end
