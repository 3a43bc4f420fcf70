"""WebVTT and SRT transcripts. A speaker's turn is a document."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from hlda.readers._columns import Fields
from hlda.readers._file import InputFile, Options, lines_of
from hlda.readers._records import Record

FIELDS = Fields(("text",), (), rows="turns of a transcript")

_PAUSE = 5  # seconds of silence that end a turn
_LONGEST_SENTENCE = 600  # characters; automatic captions have no full stops

_TIME = r"(?:(\d{1,3}):)?(\d\d?):(\d\d?)(?:[.,](\d{1,3}))?"
_TIMING = re.compile(rf"\s*+{_TIME}[ \t]*+-->[ \t]*+{_TIME}")
_START = re.compile(rf"\s*+(?:WEBVTT\b|\d++[ \t]*+\n\s*+{_TIME}[ \t]*+-->)")
_VOICE = re.compile(r"<v(?:\.[\w.-]++)?\s++([^<>]*+)>")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]*+>|\{\\[^{}]*+\}")
_CHANGE = re.compile(r"(?:>>+|-(?= |[^\W\d]))\s*")  # how captions mark another speaker
_LABEL = re.compile(r"(?:\[([^\[\]]{1,60})\]:?|\(([^()]{1,60})\)$|([^:：]{1,60})(?::(?!\S)|：))\s*")
_SOUND = re.compile(r"\[[^\[\]]*+\]|♪")
_SENTENCE_END = re.compile(r"[.!?。！？؟।][\"'”’»)」]?$")


@dataclass
class _Speech:
    start: float
    end: float
    speaker: str | None  # None if not named, and "" if known only to have changed
    text: str


def is_subtitles(file: InputFile) -> bool:
    return _START.match(file.head) is not None


def turns(file: InputFile, options: Options) -> Iterator[Record]:
    """A speaker's cues run on until a pause; with no speaker, until the end of a sentence."""
    lines = list(_spoken_lines(file))
    _take_labels(lines)
    found: list[tuple[_Speech, list[str]]] = []
    last, n_characters = _Speech(-2 * _PAUSE, -2 * _PAUSE, "", ""), 0
    for line in lines:
        text = _SOUND.sub("", line.text).strip()
        is_unnamed = line.speaker is None
        line.speaker = (last.speaker if is_unnamed else line.speaker) or ""
        if line.speaker:
            goes_on = line.speaker == last.speaker and line.start - last.end <= _PAUSE
        else:
            is_open = not _SENTENCE_END.search(last.text[-2:]) and n_characters < _LONGEST_SENTENCE
            is_close = is_open and line.start - last.end <= _PAUSE
            goes_on = is_unnamed and (line.start == last.start or is_close)
        if not goes_on:
            found.append((line, []))
            n_characters = 0
        found[-1][1].append(text)
        last, n_characters = line, n_characters + len(text)
    for first, parts in found:
        if text := " ".join(filter(None, parts)):
            yield {"text": text, "speaker": first.speaker, "start": clock(first.start)}


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest:02}"


def _spoken_lines(file: InputFile) -> Iterator[_Speech]:
    above, above_end = "", 0.0
    for start, end, payload in _cues(file):
        # Rolling captions show the last line again above the next one.
        is_rolling = start - above_end < 0.1
        for marked in payload:
            voice = _VOICE.search(marked)
            text = html.unescape(_MARKUP.sub("", marked)).strip()
            speaker = html.unescape(voice[1]).strip() if voice else None
            if change := _CHANGE.match(text):
                speaker, text = speaker or "", text[change.end() :]
            if voice or (text and not (is_rolling and text == above)):
                yield _Speech(start, end, speaker, text)
            above, above_end = text or above, end


def _cues(file: InputFile) -> Iterator[tuple[float, float, list[str]]]:
    """Each cue's times and lines. Headers, notes and styles are blocks with no times."""
    is_any = False
    for _, group in groupby(lines_of(file.blocks()), lambda line: line == "\n"):
        block = list(group)
        timings = [(k, found) for k, line in enumerate(block) if (found := _TIMING.match(line))]
        for (k, found), (following, _) in zip(timings, [*timings[1:], (0, None)], strict=False):
            payload = block[k + 1 : following or None]
            if following and payload and payload[-1].strip().isdigit():  # the next cue's number
                payload.pop()
            is_any = True
            yield _seconds(*found.groups()[:4]), _seconds(*found.groups()[4:]), payload
    if not is_any and file.folder is None:
        raise file.error("there are no cues, which have times such as 00:01.000 --> 00:04.000.")


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def _take_labels(lines: list[_Speech]) -> None:
    """Move "Name:" from the text to the speaker, if most cues have a label or this one recurs."""
    firsts = {}  # a label opens a cue, or follows a mark of change
    for k, line in enumerate(lines):
        if line.speaker == "" or (
            line.speaker is None and (not k or lines[k - 1].start != line.start)
        ):
            firsts[k] = _LABEL.match(line.text)
    labels = {k: found for k, found in firsts.items() if found}
    names = {k: (found[1] or found[2] or found[3]).strip() for k, found in labels.items()}
    uses, is_usual = Counter(names.values()), 2 * len(labels) > len(firsts)
    for k, name in names.items():
        has_more = lines[k].text[labels[k].end() :] or (
            k + 1 < len(lines) and lines[k + 1].start == lines[k].start
        )
        is_name = len(name.split()) <= 3 and not name.islower()
        if has_more and (is_usual or (is_name and (uses[name] > 1 or name.isupper()))):
            lines[k].speaker, lines[k].text = name, lines[k].text[labels[k].end() :]
