"""Choose the text and id among a table's columns or a record's fields."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hlda.readers._file import TextFile

TEXT_NAMES = frozenset(
    {"text", "abstract", "article", "body", "comment", "content", "contents", "description"}
    | {"document", "full_text", "message", "review", "sentence", "tokens", "tweet"}
    | {"文本", "正文", "内容", "摘要", "评论"}
)
ID_NAMES = ("id", "doc_id", "docid", "document_id", "_id", "uid", "uuid", "编号", "序号")
SAMPLE_ROWS = 500
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\d_]+(?=[,.]?\s|$)")


class Columns(NamedTuple):
    text: list[int]
    id: int | None
    note: str


def fold(name: str) -> str:
    """Spell a column's name without regard to case or spacing."""
    return "_".join(name.casefold().split())


def count_words(cell: str) -> int:
    return len(_WORD.findall(cell[:1000]))


def as_names(text_column: str | Sequence[str] | None) -> list[str]:
    return [text_column] if isinstance(text_column, str) else list(text_column or ())


def choose_columns(
    file: TextFile,
    names: list[str],
    sample: list[list[str]],
    text_column: str | Sequence[str] | None,
    id_column: str | None,
) -> Columns:
    """Use the columns that were asked for, or else the obvious ones."""
    text = [_position(file, names, name) for name in as_names(text_column)]
    text = text or [_obvious_text(file, names, sample)]
    if id_column is None:
        id_ = _obvious_id(names, sample, text)
    else:
        id_ = _position(file, names, id_column)
    note = "text from " + " and ".join(repr(names[column]) for column in text)
    return Columns(text, id_, note if id_ is None else f"{note}, ids from {names[id_]!r}")


def _position(file: TextFile, names: list[str], wanted: str) -> int:
    found = [k for k, name in enumerate(names) if name == wanted]
    found = found or [k for k, name in enumerate(names) if fold(name) == fold(wanted)]
    if len(found) != 1:
        raise file.error(
            f"{len(found) or 'no'} columns are named {wanted!r}. The columns are {_listed(names)}."
        )
    return found[0]


def _obvious_text(file: TextFile, names: list[str], sample: list[list[str]]) -> int:
    folded = [fold(name) for name in names]
    if folded.count("text") == 1:
        return folded.index("text")
    if len(names) == 1:
        return 0
    words = [sum(count_words(row[k]) for row in sample) for k in range(len(names))]
    known = [k for k, name in enumerate(folded) if name in TEXT_NAMES]
    *_, second, most = [0, 0, *sorted(words)]
    if len(known) == 1 and 2 * words[known[0]] >= most:
        return known[0]
    rival = second > 2 * len(sample) and 4 * second > most
    if most > 2 * len(sample) and not rival:
        return words.index(most)
    raise file.error(
        f"it is not clear which column holds the text. The columns are {_listed(names)}. "
        "Name one with --text-column (text_column in Python)."
    )


def _obvious_id(names: list[str], sample: list[list[str]], text: list[int]) -> int | None:
    others = {fold(name): k for k, name in reversed(list(enumerate(names))) if k not in text}
    for name in ID_NAMES:
        if name in others:
            return others[name]
    # Such as "review_id", or the nameless index that pandas and R write first.
    unique = [
        k
        for name, k in others.items()
        if (name.endswith("_id") or (k == 0 and not name))
        and len({row[k] for row in sample} - {""}) == len(sample)
    ]
    named = [k for k in unique if names[k]] or unique
    return named[0] if len(named) == 1 else None


def _listed(names: list[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:50]) + (", ..." if names[50:] else "")
