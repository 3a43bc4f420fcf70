"""A list of edits, checked for its form. Whether it suits the tree is for `Draft` to say."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hlda._utils.arguments import is_integer

Topic = int | str  # an id, or a custom label

# Each operation's fields. "as" may be left out.
_FIELDS = {
    "rename": ("topic", "to"),
    "merge": ("topics", "as"),
    "move": ("topic", "under"),
    "group": ("topics", "as"),
    "split": ("topic", "into"),
    "drop": ("topic",),
}


@dataclass(frozen=True)
class Edit:
    number: int  # from 1
    op: str
    topics: tuple[Topic, ...]
    name: str | None = None
    under: Topic = 0
    into: int = 0

    def __str__(self) -> str:
        return f"{self.number} ({self.op} {reprlib.repr(list(self.topics))[1:-1]})"

    def error(self, problem: str) -> ValueError:
        return ValueError(f"Edit {self}: {problem}")


def check_edits(edits: Any) -> list[Edit]:
    """One edit may stand for a list of one."""
    if isinstance(edits, Mapping) and "op" in edits:
        edits = [edits]
    if not _is_list(edits):
        raise ValueError(
            'edits must be a list such as [{"op": "rename", "topic": 3, "to": "Fees"}]; got '
            f"{reprlib.repr(edits)}."
        )
    checked = []
    for number, edit in enumerate(edits, 1):
        try:
            checked.append(_check_edit(number, edit))
        except ValueError as error:
            raise ValueError(f"Edit {number}, {reprlib.repr(edit)}: {error}") from None
    return checked


def _check_edit(number: int, edit: Any) -> Edit:
    op = edit.get("op") if isinstance(edit, Mapping) else None
    if not isinstance(op, str) or op not in _FIELDS:
        raise ValueError(f'an edit is a mapping whose "op" is one of {", ".join(_FIELDS)}.')
    fields = _FIELDS[op]
    faults = [f"has no field {key!r}" for key in edit if key not in ("op", *fields)]
    faults += [f"lacks {key!r}" for key in fields if key not in edit and key != "as"]
    if faults:
        raise ValueError(f"{op} {faults[0]}. It takes {' and '.join(map(repr, fields))}.")

    listed = edit["topics"] if "topics" in edit else [edit["topic"]]
    topics = tuple(map(_check_topic, listed)) if _is_list(listed) else ()
    fewest = 2 if op == "merge" else 1
    if len(set(topics)) < fewest:
        raise ValueError(f"'topics' must list {fewest} or more different topics.")
    name = edit.get("to", edit.get("as"))
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise ValueError("a name must be text, or None (null) for the automatic label.")
    into = _whole(edit.get("into", 2))
    into = int(into) if isinstance(into, str) and into.isdecimal() else into
    if not is_integer(into) or into < 2:
        raise ValueError("'into' must be a number of parts, 2 or more.")
    return Edit(number, op, topics, name and str(name), _check_topic(edit.get("under", 0)), into)


def _check_topic(topic: Any) -> Topic:
    topic = _whole(topic)
    if not (is_integer(topic) or isinstance(topic, str)):
        raise ValueError(f"a topic is an integer id or a custom label, not {reprlib.repr(topic)}.")
    return str(topic) if isinstance(topic, str) else int(topic)


def _whole(value: Any) -> Any:
    """A table with gaps holds its integers as floats."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
