"""A list of edits, checked for its form. Whether it suits the tree is for `Draft` to say."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hlda._input.corpus import hash_texts
from hlda._input.documents import as_text
from hlda._utils.arguments import is_integer

Topic = int | str  # an id, or a custom label

# Each operation's fields: one of each tuple is needed, and any of the list may be added.
_FIELDS: dict[str, tuple[list[tuple[str, ...]], list[str]]] = {
    "rename": ([("topic",), ("to",)], []),
    "describe": ([("topic",), ("as",)], []),
    "merge": ([("topics",)], ["as"]),
    "move": ([("topic",), ("under",)], []),
    "group": ([("topics",)], ["as"]),
    "fold": ([("topic",)], []),
    "split": ([("topic",), ("into",)], []),
    "drop": ([("topic",)], []),
    "assign": ([("texts", "hashes"), ("topic", "as")], ["under"]),
}
_HASH = re.compile("[0-9a-fA-F]{16}")


@dataclass(frozen=True, eq=False)
class Edit:
    number: int  # from 1
    op: str
    topics: tuple[Topic, ...]
    name: str | None  # or the description of a describe
    under: Topic
    into: int
    hashes: np.ndarray

    def __str__(self) -> str:
        return f"{self.number} ({self.op} {reprlib.repr(list(self.topics) or [self.name])[1:-1]})"

    def error(self, problem: str) -> ValueError:
        return ValueError(f"Edit {self}: {problem}")


def check_edits(edits: Any, fingerprint: str) -> list[Edit]:
    """From a list, one edit alone, or the content of an edits file, which must be of this tree."""
    if isinstance(edits, Mapping) and "edits" in edits:
        if edits.get("model", fingerprint) != fingerprint:
            raise ValueError(
                f"These edits were made on another tree ({reprlib.repr(edits['model'])}, and this "
                f"is {fingerprint!r}), whose ids mean other topics. Apply them to that model."
            )
        edits = edits["edits"]
    elif isinstance(edits, Mapping) and "op" in edits:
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
    _check_fields(op, edit)
    listed = edit.get("topics", [edit["topic"]] if "topic" in edit else [])
    topics = tuple(map(_check_topic, listed)) if _is_list(listed) else ()
    if "topics" in edit and len(set(topics)) < (fewest := 2 if op == "merge" else 1):
        raise ValueError(f"'topics' must list {fewest} or more different topics.")
    name = edit.get("to", edit.get("as"))
    if (name is not None or not topics) and not (isinstance(name, str) and name.strip()):
        raise ValueError("a name must be text, or None (null) for the automatic label.")
    into = _whole(edit.get("into", 2))
    into = int(into) if isinstance(into, str) and into.isdecimal() else into
    if not is_integer(into) or into < 2:
        raise ValueError("'into' must be a number of parts, 2 or more.")
    if op == "assign" and topics in ((-1,), ("-1",)):
        topics = (0,)  # Other is the root's own rows
    under = _check_topic(edit.get("under", 0))
    return Edit(number, op, topics, name and str(name), under, into, _hashes_of(edit))


def _check_fields(op: str, edit: Mapping[Any, Any]) -> None:
    needed, optional = _FIELDS[op]
    known = ["op", "note", *optional, *(name for choice in needed for name in choice)]
    faults = [f"has no field {key!r}" for key in edit if key not in known]
    choices = [" or ".join(map(repr, choice)) for choice in needed]
    for choice, names in zip(needed, choices, strict=True):
        if (n_given := sum(name in edit for name in choice)) != 1:
            faults.append(f"takes only one of {names}" if n_given else f"lacks {names}")
    if faults:
        fields = " and ".join([*choices, *map(repr, optional)])
        raise ValueError(f"{op} {faults[0]}. It takes {fields}.")


def _hashes_of(edit: Mapping[str, Any]) -> np.ndarray:
    if "texts" in edit:
        texts = as_text(list(edit["texts"])) if _is_list(edit["texts"]) else None
        if texts is None:
            raise ValueError("'texts' must list the rows' whole texts.")
        return hash_texts(texts)
    hashes: list[Any] = list(given) if _is_list(given := edit.get("hashes", [])) else [None]
    if not all(isinstance(digits, str) and _HASH.fullmatch(digits) for digits in hashes):
        raise ValueError("'hashes' must list strings of 16 hexadecimal digits.")
    return np.array([int(digits, 16) for digits in hashes], np.uint64)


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
