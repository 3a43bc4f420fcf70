"""Transcripts that Teams, Zoom and Otter save as Word or text. A speaker's turn is a document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from hlda.readers._documents import text_of
from hlda.readers._file import ZIP, InputFile, Options
from hlda.readers._records import Record
from hlda.readers._subtitles import clock

_MOST_TITLE_LINES = 12
_FEWEST_TURNS = 3

_NAME = r"(?P<name>[^\s\[\]:](?:[^\n\t\[\]:]{0,78}?[^\s\[\]:])?)"
_TIME = r"(?P<time>\d{1,3}(?::\d\d?){1,2})(?:\.\d{1,3})?"
_GAP = r"[ \t\xa0]"
_END = rf"{_GAP}*+$"
# What stands before a speaker's words. A file keeps to one of these.
_HEADINGS = [
    re.compile(rf"^{_GAP}{{0,9}}+{heading}", re.MULTILINE)
    for heading in (
        rf"{_NAME}(?:\t|{_GAP}{{2}}){_GAP}*+{_TIME}{_END}",  # Teams, and Otter
        rf"{_TIME} --> [\d:.]++\n++{_NAME}{_END}",  # older Teams
        rf"\[{_NAME}\] {_TIME}{_END}",  # Zoom's saved captions
        rf"(?:[\d-]{{10}} )?{_TIME}{_GAP}++From ++{_NAME}(?: ++to [^\n:]{{1,99}}| *+):",  # its chat
    )
]
_NOTICE = re.compile(
    r"^(?:.{1,80} (?:(?:started|stopped) transcription|(?:joined|left) the meeting)"
    r"|Transcribed by https://otter\.ai) *+$",
    re.MULTILINE,
)


class _Speech(NamedTuple):
    speaker: str
    start: int
    text: str


def is_meeting(file: InputFile) -> bool:
    return has_turns(text_of(file) if file.first_bytes.startswith(ZIP) else file.head)


def has_turns(text: str) -> bool:
    """Whether people take turns from near the top, in order of time. An agenda has no turns."""
    title, said = _speeches(text)
    steps = [later.start >= earlier.start for earlier, later in pairwise(said)]
    return (
        len(said) >= _FEWEST_TURNS
        and sum(bool(line.strip()) for line in title.split("\n")) <= _MOST_TITLE_LINES
        and len({speech.speaker for speech in said}) < len(said)
        and 2 * sum(bool(speech.text) for speech in said) > len(said)
        and 10 * sum(steps) >= 9 * len(steps)  # people talk at once, and a clock passes midnight
    )


def turns(file: InputFile, options: Options) -> Iterator[Record]:
    """A speaker's words run on until another speaks."""
    text = text_of(file) if file.first_bytes.startswith(ZIP) else "".join(file.blocks())
    said = [speech for speech in _speeches(text)[1] if speech.text]
    if not said:
        raise file.error("there are no turns, which start with a line such as 'Ann Lee   0:03'.")
    for speaker, group in groupby(said, lambda speech: speech.speaker):
        run = list(group)
        # One speaker alone, as in a lecture, takes no turns.
        for turn in [run] if len(run) < len(said) else [[speech] for speech in run]:
            words = " ".join(speech.text for speech in turn)
            yield {"text": words, "speaker": speaker, "start": clock(turn[0].start)}


def _speeches(text: str) -> tuple[str, list[_Speech]]:
    """The text above the first heading, and what is said under each."""
    headings = max((list(heading.finditer(text)) for heading in _HEADINGS), key=len)
    starts = [*(found.start() for found in headings), len(text)]
    said = []
    for found, end in zip(headings, starts[1:], strict=True):
        seconds = sum(int(part) * 60**k for k, part in enumerate(found["time"].split(":")[::-1]))
        words = _NOTICE.sub("", text[found.end() : end]).split()
        said.append(_Speech(found["name"], seconds, " ".join(words)))
    return text[: starts[0]], said
