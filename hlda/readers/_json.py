"""JSON and JSON Lines: a stream of values, and where the records are in them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from hlda.readers._columns import (
    INDEX,
    SAMPLE_ROWS,
    TEXT_NAMES,
    count_words,
    distinct_names,
    fold,
    listed,
)
from hlda.readers._corpus import Corpus
from hlda.readers._file import InputFile, Options, suffix_of
from hlda.readers._records import MAX_NESTING, TOO_DEEP, Record, as_text, read_records

_CONTENT = re.compile(r"\S")
# X, formerly Twitter, gives its archive's JSON as a script: "window.YTD.tweets.part0 = [".
ASSIGNMENT = re.compile(r"\s*+window\.[\w.]++ ?= ?(?=\[\s*+[{\]])")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*+\{")
_WRAPPERS = frozenset({"data", "documents", "hits", "items", "records", "results", "rows", "value"})

_Path = tuple[str, ...]


class _Layout(NamedTuple):
    records: Iterable[Record]
    path: _Path = ()  # the keys of the wrapper


def read_json(file: InputFile, options: Options) -> Iterator[Corpus]:
    records, path = _open(file, options)
    if path:
        prefix = ".".join(path) + "."
        inner = [name.removeprefix(prefix) for name in options.text_names]
        if options.text_column:
            options = replace(options, text_column=inner)
        else:
            options = replace(options, preferred={**options.preferred, "text_column": inner})
        if options.id_column:
            options = replace(options, id_column=options.id_column.removeprefix(prefix))
    return read_records(file, records, options)


def json_records(file: InputFile, options: Options) -> Iterable[Record]:
    return _open(file, options).records


def _open(file: InputFile, options: Options) -> _Layout:
    scanner = _Scanner(file)
    if not scanner.peek() or scanner.is_at_objects():
        return _Layout(_stream(scanner, None))
    first = scanner.value()
    is_alone = not scanner.peek()
    is_line = not is_alone or suffix_of(file.path.name) in (".jsonl", ".ndjson")
    # In a folder, a file is often one record.
    is_line |= file.folder is not None and _is_document(first)
    layout = _find_layout(file, first, options.text_names, is_line=is_line, is_alone=is_alone)
    if layout.path:
        file.notes.append(f"records under {'.'.join(layout.path)!r}")
    return _Layout(_stream(scanner, layout), layout.path)


def _stream(scanner: _Scanner, first: _Layout | None) -> Iterator[Record]:
    yield from first.records if first else ()
    page = first.path[0] if first and first.path else None
    while scanner.peek():
        if scanner.is_at_objects():
            values = scanner.items()
        else:
            values = scanner.lines()
            if page:
                values = chain.from_iterable(_items_of_page(value, page) for value in values)
        yield from map(_as_record, values)


def _items_of_page(value: Any, key: str) -> list[Any]:
    """Each line may be a page of an API's answer, and the last is often empty."""
    inner = value.get(key) or [] if isinstance(value, dict) else [value]
    return inner if isinstance(inner, list) else [inner]


class _Scanner:
    """Values one after another, on a line each or not, holding only the text of the current one."""

    def __init__(self, file: InputFile) -> None:
        self._file, self._blocks = file, file.blocks()
        self._text, self._at, self._first_line = next(self._blocks), 0, 1
        if assignment := ASSIGNMENT.match(self._text):
            self._at = assignment.end()
        # Numbers stay as they are written, so that a long or zero-padded id survives. The hook
        # returns to Python for each object, where Ctrl-C is noticed.
        self._decoder = json.JSONDecoder(
            parse_int=str, parse_float=str, parse_constant=lambda _: None, object_hook=lambda x: x
        )

    def peek(self) -> str:
        """Move to the next character that is not a space, and return it; "" at the end."""
        while not (found := _CONTENT.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._extend():
                return ""
        self._at = found.start()
        return found[0]

    def is_at_objects(self) -> bool:
        return _ARRAY_OF_OBJECTS.match(self._text, self._at) is not None

    def items(self) -> Iterator[Any]:
        """The items of the array that starts here."""
        separator = ","
        while separator == ",":
            self._at += 1
            self.peek()
            yield self.value()
            separator = self.peek()
        if separator != "]":
            raise self._error("not valid JSON (Expecting ',' or ']').", self._at)
        self._at += 2 if self._text.startswith("];", self._at) else 1

    def lines(self) -> Iterator[Any]:
        """The value that starts here, and the objects on the lines straight after it."""
        yield self.value()
        while self._text.startswith("\n{", self._at):
            self._at += 1
            yield self.value()

    def value(self) -> Any:
        while True:
            try:
                value, self._at = self._decoder.raw_decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                # Blocks end between tokens, so a value that one cuts fails at the block's end.
                if error.pos < len(self._text) or not self._extend():
                    start, fault = self._line(self._at), self._line(error.pos)
                    problem = re.sub(r"( starting)? at$", "", error.msg)
                    where = f" on line {fault}" if fault != start else ""
                    raise self._error(f"not valid JSON ({problem}{where}).", self._at) from None
            except RecursionError:
                raise self._error(TOO_DEEP, self._at) from None

    def _extend(self) -> bool:
        """Drop what has been read and double the rest, so that parsing again takes linear time."""
        rest, more, n_more = self._text[self._at :], [], 0
        for block in self._blocks:
            more.append(block)
            n_more += len(block)
            if n_more > len(rest):
                break
        if n_more:
            self._first_line = self._line(self._at)
            self._text, self._at = "".join([rest, *more]), 0
        return n_more > 0

    def _line(self, offset: int) -> int:
        return self._first_line + self._text.count("\n", 0, offset)

    def _error(self, problem: str, offset: int) -> ValueError:
        advice = " If each line is plain text, use --format lines." if "JSON" in problem else ""
        return self._file.error(problem + advice, self._line(offset))


def _as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {"text": value}


def _find_layout(
    file: InputFile, value: Any, asked: list[str], *, is_line: bool, is_alone: bool
) -> _Layout:
    """The records in a file's first value. A line of JSON Lines is itself one, as a rule."""
    one = _Layout([_as_record(value)])
    if isinstance(value, list):
        is_tokens = not is_alone or (is_line and not _holds_prose(file, value))
        return one if is_tokens else _Layout(_array_records(file, value))
    if not isinstance(value, dict):
        return one
    names = frozenset(map(fold, asked)) or TEXT_NAMES
    texts = {fold(key) for key, inner in value.items() if isinstance(inner, str | None)} & names
    if "text" in texts or (texts and (asked or is_line)) or _is_tokens(value.get("tokens")):
        return one
    if is_line and not (is_alone and "text" in value and _holds_prose(file, value["text"])):
        pages = [key for key in value if key in _WRAPPERS and _is_records(value[key])]
        has_prose = any(_is_prose(inner) for inner in value.values())
        return (
            _Layout(map(_as_record, value[pages[0]]), (pages[0],))
            if pages and not has_prose
            else one
        )
    if (table := _table(file, value, names)) is not None:
        return _Layout(table)
    return _unwrap(file, value, asked, names) or one


def _array_records(file: InputFile, items: list[Any]) -> Iterable[Record]:
    """Texts, token lists, or rows without names, as pandas writes its "values"."""
    widths = {len(item) if isinstance(item, list) else 0 for item in items}
    if len(widths) == 1 and 0 not in widths and _holds_prose(file, items):
        if any(isinstance(cell, str) and fold(cell) in TEXT_NAMES for cell in items[0]):
            return _named_rows(items[0], items[1:])
        return _named_rows(range(1, len(items[0]) + 1), items)
    return map(_as_record, items)


def _table(file: InputFile, value: Record, names: frozenset[str]) -> Iterable[Record] | None:
    """pandas' "split", "columns" and "index" layouts, a Series, or a list a column."""
    inner = list(value.values())
    if value.keys() <= {"columns", "name", "index", "data"} and isinstance(value.get("data"), list):
        header, rows, index = value.get("columns"), value["data"], value.get("index")
        if isinstance(header, list) and all(isinstance(row, list) for row in rows):
            return _indexed(index, _named_rows(header, rows))
        if "name" in value and isinstance(index, list):
            return _indexed(index, _named_rows([value["name"] or "text"], ([row] for row in rows)))
    if all(isinstance(column, list) and not _is_records(column) for column in inner):
        if len(set(map(len, inner))) == 1 and len(inner) > 1:
            return _named_rows(value, zip(*inner, strict=True))
    elif all(isinstance(part, dict) and part for part in inner):
        if _is_by_column(value, names):
            index = list(inner[0])
            return _indexed(
                index, ({name: value[name].get(key) for name in value} for key in index)
            )
        if len(inner) > 1 and set.intersection(*map(set, inner)):
            return _indexed(list(value), inner)
    elif all(isinstance(text, str | None) for text in inner):
        are_texts = all(map(str.isdigit, value)) or 2 * sum(map(_is_prose, inner)) > len(inner) > 1
        if are_texts and not names & set(map(fold, value)):
            return _indexed(list(value), map(_as_record, inner))
    return None


def _is_by_column(value: Record, names: frozenset[str]) -> bool:
    first = next(iter(value.values()))
    if any(part.keys() != first.keys() for part in value.values()):
        return False
    if len(value) == 1 and any(
        isinstance(cell, dict) or _is_records(cell) for cell in first.values()
    ):
        return False
    for keys, answer in ((value, True), (first, False)):
        if names & set(map(fold, keys)):
            return answer
    for keys, answer in ((first, True), (value, False)):
        if all(map(str.isdigit, keys)):
            return answer
    return len(first) > len(value) > 1  # a table has more rows than columns


def _unwrap(
    file: InputFile, value: Record, asked: list[str], names: frozenset[str]
) -> _Layout | None:
    """The one array that holds the texts. Where several may, the text column's path says which."""
    arrays = dict(_arrays(file, value, ()))
    paths = list(arrays)
    for fits in (
        lambda path: any(f"{name}.".startswith(".".join(path) + ".") for name in asked),
        lambda path: _has_field(arrays[path], names) or _holds_prose(file, arrays[path]),
        lambda path: bool(asked) and _has_field(arrays[path], names),
        lambda path: path[-1] in _WRAPPERS,
    ):
        paths = list(filter(fits, paths)) or paths
    if len(paths) > 1 and any(_holds_prose(file, arrays[path]) for path in paths):
        raise file.error(
            f"the texts could be under any of {listed(map('.'.join, paths))}. Give the whole path "
            f"of their field, such as '{'.'.join(paths[0])}.text', with --text-column "
            "(text_column in Python)."
        )
    if len(paths) == 1:
        path, items = paths[0], arrays[paths[0]]
        if _is_records(items) or _holds_prose(file, items) or len(value) == 1:
            if all(isinstance(item, str | None) for item in items):
                return _Layout({".".join(path): item} for item in items)
            return _Layout(_array_records(file, items), path)
    for key in value.keys() & _WRAPPERS if len(value) > 1 else value:
        inner = value[key]
        if isinstance(inner, dict) and (table := _table(file, inner, names)) is not None:
            return _Layout(table, (key,))
    return None


def _arrays(file: InputFile, value: Record, path: _Path) -> Iterator[tuple[_Path, list[Any]]]:
    if len(path) >= MAX_NESTING:
        raise file.error(TOO_DEEP)
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _arrays(file, inner, (*path, key))
        elif isinstance(inner, list) and (inner or key in _WRAPPERS):
            yield (*path, key), inner


def _named_rows(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Iterator[Record]:
    names = distinct_names([as_text(name) for name in header])
    return (dict(zip(names, row, strict=False)) for row in rows)


def _indexed(index: Any, records: Iterable[Record]) -> Iterator[Record]:
    labels = iter(index if isinstance(index, list) else ())
    return ({INDEX: next(labels, None), **record} if index else record for record in records)


def _has_field(items: list[Any], names: frozenset[str]) -> bool:
    records = (item for item in items[:SAMPLE_ROWS] if isinstance(item, dict))
    return any(fold(key) in names for record in records for key in record)


def _holds_prose(file: InputFile, value: Any, depth: int = 1) -> bool:
    if not isinstance(value, dict | list):
        return _is_prose(value)
    if depth > MAX_NESTING:
        raise file.error(TOO_DEEP)
    items = islice(value.values() if isinstance(value, dict) else value, SAMPLE_ROWS)
    return any(_holds_prose(file, item, depth + 1) for item in items)


def _is_document(value: Any) -> bool:
    fields = value.items() if isinstance(value, dict) else ()
    return any(isinstance(text, str) and fold(name) in TEXT_NAMES for name, text in fields)


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and count_words(value) > 2


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:SAMPLE_ROWS])


def _is_tokens(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(token, str) for token in value)
