"""An outline as the text of a file: JSON, or an indented list as a person would type it."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from hlda._core.settings import MAX_DEPTH
from hlda._input.outline import OWN_SEEDS, check_outline, repeated, split_seeds
from hlda._utils.printing import one_line

__all__ = ["format_outline", "parse_outline"]

_FENCE = re.compile(r"^```\w*[ \t\r]*$", re.MULTILINE)
_JSON = re.compile(r'\A\s*(\{|\[\s*["{\[\]])|^\{\s*"', re.MULTILINE)  # a comment may come first
_HEADING = re.compile(r"(#+)\s*")
_BULLET = re.compile(r"[-*+–—>]+\s+|[•◦▪▫■□●○‣⁃·・\uf0a7\uf0b7]\s*|o\t|-(?=[^\W\d])")
_ORDINAL = re.compile(r"\(?(?:\d+|[A-Za-z]|[ivx]+|[IVX]+)[.)]\s+|\d+(?:[)、．]|\.(?=[^\W\d]))\s*")
_SECTION = re.compile(r"(\d+(?:\.\d+)*)\.?\s+")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
# Between a name and its seeds, in order of trust. A dash or a bracket is often part of a name.
_SURE_BREAKS = [re.compile(mark) for mark in (r":(?=\s|$)|：", r"(?<!\d):|:(?!\d)", r"\t", " = ")]
_LIKELY_BREAKS = [re.compile(mark) for mark in (r"\s[-–—]\s", r"[(\[（](?=[^(\[（]*[)\]）]$)")]
_BRACKETS = "[]", "()", "（）"
_BELOW_HEADINGS = 1 << 30


@dataclass
class _Line:
    number: int
    rank: tuple[int, int, int]  # by heading, indent and section number; greater is deeper
    name: str
    seeds: list[str] | None  # None if nothing on the line marks where they begin
    children: list[_Line] = field(default_factory=list)


def parse_outline(text: str) -> dict[str, Any]:
    """The `outline` parameter that a file's text gives, checked."""
    text = _FENCE.sub("", text.removeprefix("\ufeff"))
    outline = _from_json(text) if _JSON.search(text) else _nested(_top_lines(text), {})
    if not check_outline(outline).names:
        raise ValueError("The outline names no topic. Write one a line, as in 'Fees: fee, charge'.")
    return outline


def format_outline(outline: Any) -> str:
    """An indented list that `parse_outline` reads back."""
    flat = check_outline(outline)
    return "\n".join(
        f"{'  ' * (level - 1)}{_as_name(name)}: {_as_seeds(seeds)}".rstrip()
        for name, level, seeds in zip(flat.names, flat.level, flat.seeds, strict=True)
    )


def _as_name(name: str) -> str:
    is_plain = name[0].isalpha() and not re.search("[:：]", name) and name == _unmarked(name)
    return name if is_plain and name == one_line(name) and not _ORDINAL.match(name) else _json(name)


def _as_seeds(seeds: tuple[str, ...]) -> str:
    text = ", ".join(seeds)
    return text if text == one_line(text) and _seeds(text) == list(seeds) else _json(seeds)


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if text == one_line(text) else json.dumps(value)


def _from_json(text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        topics = {}
        for name, value in pairs:
            if name in topics:
                raise ValueError(repeated(name, "in one JSON object"))
            topics[name] = value
        return topics

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"The outline looks like JSON, but is not valid JSON: {error}.") from None


def _top_lines(text: str) -> list[_Line]:
    """The lines of the first level, each with those below it."""
    top = _Line(0, (0, 0, 0), "", None)
    path, sections = [top], {""}
    for number, written in enumerate(text.replace("\xa0", " ").splitlines(), 1):
        if not written.strip(" \t\u3000-=*_#"):  # blank, or a rule
            continue
        line, closed = _read_line(number, written, sections), None
        while path[-1].rank >= line.rank:
            closed = path.pop()
        if closed and closed.rank[0] == line.rank[0] and closed.rank[1] != line.rank[1]:
            raise ValueError(
                f"Line {number} of the outline, {line.name!r}, does not line up with any line "
                "above it. Indent the topics of one level alike."
            )
        if len(path) > MAX_DEPTH:
            raise ValueError(f"Line {number} of the outline is more than {MAX_DEPTH} levels deep.")
        path[-1].children.append(line)
        path.append(line)
    if len(top.children) == 1:
        (only,) = top.children
        if only.rank[0] < _BELOW_HEADINGS and only.children and only.seeds is None:
            return only.children  # one heading over everything is a title
    return top.children


def _read_line(number: int, written: str, sections: set[str]) -> _Line:
    """`sections` gathers the section numbers so far, such as "2" and "2.1"."""
    text, heading, n_parts = written.strip(), _BELOW_HEADINGS, 0
    indent = len(written[: written.index(text)].expandtabs(4))
    if found := _HEADING.match(text):
        text, heading, indent = text[found.end() :], len(found[1]), 0
    if found := _BULLET.match(text):
        text = text[found.end() :]
    if (found := _SECTION.match(text)) and _continues(found[1], sections):
        sections.add(found[1])
        text, n_parts = text[found.end() :], found[1].count(".")
    elif found := _ORDINAL.match(text):
        text = text[found.end() :]
    return _Line(number, (heading, indent, n_parts), *_name_and_seeds(text))


def _continues(section: str, sections: set[str]) -> bool:
    """Whether a number is the next of a list, and not part of a name such as "2.4 GHz"."""
    above, dot, last = section.rpartition(".")
    if dot and above in sections:
        return True
    return section == "1" or (len(last) < 6 and f"{above}{dot}{int(last) - 1}" in sections)


def _name_and_seeds(text: str) -> tuple[str, list[str] | None]:
    if (found := _QUOTED.match(text)) and text[found.end() :][:1] in ("", ":"):
        with suppress(json.JSONDecodeError):
            return json.loads(found[0]), _seeds(text[found.end() + 1 :])
    for mark in _SURE_BREAKS:
        if found := mark.search(text):
            return _unmarked(text[: found.start()]), _seeds(text[found.end() :])
    for mark in _LIKELY_BREAKS:
        if (found := mark.search(text)) and len(split_seeds(text[found.end() :])) > 1:
            seeds = text[found.start() :].strip().lstrip("-–—")
            return _unmarked(text[: found.start()]), _seeds(seeds)
    return _unmarked(text), None


def _seeds(text: str) -> list[str]:
    text = text.strip()
    with suppress(ValueError, RecursionError):
        if text.startswith('["'):
            return json.loads(text)
    if text[:1] + text[-1:] in _BRACKETS:
        text = text[1:-1]
    return [word for seed in split_seeds(text) if (word := _unmarked(seed).strip("\"'“”‘’"))]


def _unmarked(text: str) -> str:
    """Without the spaces and Markdown's emphasis around it."""
    return text.strip().strip("*").strip()


def _nested(lines: list[_Line], seen: dict[str, int]) -> dict[str, Any]:
    topics: dict[str, Any] = {}
    for line in lines:
        if not line.name.strip():
            raise ValueError(f"Line {line.number} of the outline has no name before its seeds.")
        if seen.setdefault(line.name, line.number) != line.number:
            raise ValueError(repeated(line.name, f"on lines {seen[line.name]} and {line.number}"))
        seeds, children = line.seeds or [], line.children
        if not seeds and len(children) == 1 and _lists_words(children[0]):
            seeds, children = _seeds(children[0].name), []
        own = {OWN_SEEDS: seeds} if seeds else {}
        topics[line.name] = own | _nested(children, seen) if children else seeds
    return topics


def _lists_words(line: _Line) -> bool:
    return line.seeds is None and not line.children and len(split_seeds(line.name)) > 1
