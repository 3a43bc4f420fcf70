"""From records, whose fields may nest, differ and be of any type, to documents."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from hlda.readers._columns import Cells, Fields, NestedName, Selection, fold
from hlda.readers._corpus import Corpus, in_pieces
from hlda.readers._file import Options, Source

Record = dict[str, Any]

MAX_NESTING = 100
TOO_DEEP = f"this is nested too deeply: the limit is {MAX_NESTING} levels."
# Where keys are data, each record could otherwise add a column as long as the corpus.
MAX_FIELDS = 1000
_MOST_WITHOUT_FIELD = 20_000
_NESTING = frozenset({dict, list, tuple})
_HALF_SURROGATE = re.compile("[\ud800-\udfff]")


def read_records(
    source: Source, records: Iterable[Record], options: Options, fields: Fields | None = None
) -> Iterator[Corpus]:
    asked = set(options.asked_names)
    names: dict[str, None] = {}
    selection, n_lacking, is_cut = None, 0, False
    flat = (
        record
        if _NESTING.isdisjoint(map(type, record.values()))
        else _flatten(source, record, "", 1)
        for record in records
    )
    for rows in _pieces(flat, [] if fields else options.text_names):
        new = [name for name in dict.fromkeys(chain.from_iterable(rows)) if name not in names]
        for name in sorted(new, key=lambda name: isinstance(name, NestedName)):
            if len(names) < MAX_FIELDS or name in asked:
                names[name] = None
            else:
                is_cut = True
        cells: Cells = {
            type(name)(as_text(name)): _as_cells([row.get(name, "") for row in rows])
            for name in names
        }
        selection = selection or Selection(source, cells, options, fields)
        n_lacking += sum(map(set(selection.text).isdisjoint, rows))
        yield selection.corpus(cells, len(rows))
    if selection is None:
        raise source.error("there are no records.")
    if n_lacking:
        source.notes.append(f"{n_lacking:,} record(s) without a text field are empty documents")
    if is_cut:
        source.notes.append(f"only the first {MAX_FIELDS:,} fields are kept")


def _pieces(rows: Iterator[Record], asked: list[str]) -> Iterator[list[Record]]:
    """The first piece runs on until it has the fields that were asked for, which may be rare."""
    missing = set(map(fold, asked))
    pieces, first = in_pieces(rows), list[Record]()
    for piece in pieces:
        first += piece
        missing -= set(map(fold, set(chain.from_iterable(piece))))
        if not missing or len(first) >= _MOST_WITHOUT_FIELD:
            break
    return chain([first] if first else [], pieces)


def _flatten(source: Source, value: Any, path: str, depth: int) -> Record:
    """Map dotted paths to strings or lists of strings. A path runs through lists of records."""
    if depth > MAX_NESTING:
        raise source.error(TOO_DEEP)
    flat: Record = {}
    if isinstance(value, dict):
        is_wrapped = depth > 1 and len(value) == 1 and next(iter(value)).startswith("$")
        for key, inner in value.items():
            # MongoDB wraps ids, dates and numbers, as {"$oid": "65a0"}.
            name = path if is_wrapped else NestedName(f"{path}.{key}") if depth > 1 else key
            if isinstance(inner, dict | list | tuple):
                flat |= _flatten(source, inner, name, depth + 1)
            else:
                flat[name] = as_text(inner)
        return flat
    if not any(isinstance(item, dict | list | tuple) for item in value):
        return {path: [as_text(item) for item in value if item is not None]}
    for item in value:
        is_nested = isinstance(item, dict | list | tuple)
        for name, cell in _flatten(source, item if is_nested else [item], path, depth + 1).items():
            flat.setdefault(name, []).extend([cell] if isinstance(cell, str) else cell)
    # The tokens of sentences stay tokens, but the texts of several records make one text.
    return {name: cells if name == path else "; ".join(cells) for name, cells in flat.items()}


def _as_cells(values: list[Any]) -> list[Any]:
    """A column as text, but for its lists of strings."""
    kinds = set(map(type, values))
    if kinds == {str} and all(map(str.isascii, values)):
        return values
    if kinds == {int}:
        return list(map(str, values))
    return [value if isinstance(value, list) else as_text(value) for value in values]


def as_text(value: Any) -> str:
    match value:
        case str():
            # Text cut to a length can end in half an emoji, which could not be written out again.
            return value if value.isascii() else _HALF_SURROGATE.sub("\ufffd", value)
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if value != value else repr(value).removesuffix(".0")
        case datetime.datetime():
            return value.isoformat().removesuffix("T00:00:00")
        case bytes():
            return as_text(value.decode(errors="replace")) if b"\0" not in value else ""
    return str(value)
