"""CSV and TSV, as programs and spreadsheets save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, dropwhile, islice, pairwise
from typing import NamedTuple

from hlda.readers._corpus import Corpus
from hlda.readers._file import InputFile, Options, lines_of, suffix_of
from hlda.readers._table import TOP_ROWS, Header, Row, find_header, read_rows

_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')
_UNCLOSED = re.compile(r'"(?<![^\t\n]")(?:[^"\t\n]++|"")*+(?!")')
_LINE = re.compile(r".+")
_DIGIT = re.compile(r"\d")


class _Layout(NamedTuple):
    """One way to read the top of a file. Greater is more plausible."""

    names_the_text: bool
    is_table: bool
    regularity: float
    header: Header
    delimiter: str


def read_delimited(file: InputFile, options: Options) -> Iterator[Corpus]:
    *_, header, delimiter = _find_layout(file, options)
    if delimiter == "\t" and len(header.cells) > 1:
        rows = _tab_separated_rows(file, header)
    else:
        rows = _checked_rows(file, file.blocks(), 1, header, delimiter)
    return read_rows(file, header, rows, options, is_delimited=True)


def looks_like_table(file: InputFile, options: Options) -> bool:
    """Whether a file with no telling extension has regular columns that we know how to read."""
    if not file.head.strip():
        return False
    try:
        layout = _find_layout(file, options)
    except ValueError:
        return False
    preferred = options.preferred
    was_table = preferred.get("format") == "table" or {"delimiter", "header_line"} & set(preferred)
    names_preferred = set(options.text_names) & set(layout.header.cells) and layout.names_the_text
    is_known = layout.names_the_text or (was_table and layout.regularity == 1)
    return bool(names_preferred or (layout.is_table and is_known))


def _find_layout(file: InputFile, options: Options) -> _Layout:
    """Try each delimiter. `csv.Sniffer` is misled by titles, and by the commas of prose."""
    usual = "\t,;|" if suffix_of(file.path.name) == ".tsv" else ",;\t|"
    candidates = options.delimiter or (options.preferred.get("delimiter") or "") + usual
    layouts = []
    for delimiter in dict.fromkeys(candidates):
        ways = [_quoted_rows(file, lines_of([file.head]), 1, delimiter, strict=False)]
        if delimiter == "\t":
            ways.append(_split_rows(file.head, 1))
        for rows in ways:
            below = dropwhile(lambda row: row.line < (options.header_line or 0), rows)
            if top := list(islice(below, TOP_ROWS)):
                header = find_header(top, options)
                widths = [len(row.cells) for row in top if row.line >= header.line]
                regularity = widths.count(len(header.cells)) / len(widths)
                is_table = len(header.cells) > 1 and regularity > 0.6
                layouts.append(
                    _Layout(header.names_the_text, is_table, regularity, header, delimiter)
                )
    if not layouts:
        raise file.error("there are no rows.", options.header_line or None)
    return max(layouts, key=lambda layout: layout[:3])


def _tab_separated_rows(file: InputFile, header: Header) -> Iterator[Row]:
    """Most TSV writers never quote, so quotes count only once lines stop being whole rows."""
    blocks, width = file.numbered_blocks(), len(header.cells)
    for (line, block), (_, following) in pairwise(chain(blocks, [(0, "")])):
        if _UNCLOSED.search(block) and any(
            len(cells) < width or any(map(str.strip, cells[width:]))
            for number, cells in _split_rows(block + following, line)
            if number > header.line
        ):
            rest = chain([block, following], (text for _, text in blocks))
            yield from _checked_rows(file, rest, line, header, "\t")
            return
        yield from _split_rows(block, line)


def _split_rows(block: str, first_line: int) -> Iterator[Row]:
    for number, line in enumerate(block.split("\n"), first_line):
        cells = line.split("\t")
        if '"' in line:
            cells = list(map(_unquote, cells))
        if any(map(str.strip, cells)):
            yield Row(number, cells)


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _checked_rows(
    file: InputFile, blocks: Iterator[str], first_line: int, header: Header, delimiter: str
) -> Iterator[Row]:
    """The rows from the header on, with a note of the first quote that may be a stray one."""
    n_titles = max(header.line - first_line, 0)
    lines = islice(lines_of(blocks), n_titles, None)
    rows = _quoted_rows(file, lines, first_line + n_titles, delimiter, strict=True)
    for row in rows:
        yield row
        if "\n" in "".join(row.cells) and (n_swallowed := _swallowed(row.cells, delimiter)):
            file.notes.append(
                f"the quote on line {row.line} takes in the next {n_swallowed} line(s), which look "
                'like rows: if they are, put that field in quotes and write its " as ""'
            )
            break
    yield from rows


def _swallowed(cells: list[str], delimiter: str) -> int:
    """How many lines a quoted cell takes in, if each begins or ends as the row itself does."""
    k = next(k for k, cell in enumerate(cells) if "\n" in cell)
    cell, edge = cells[k], 0 if k else -1
    if len(cells) == 1:
        return cell.count("\n") if cell.count("\n") > 1 else 0
    span = (cell.find("\n"), len(cell)) if k else (0, cell.rfind("\n"))
    shape, n_rows = _shape(cells[edge]), 0
    for found in _LINE.finditer(cell, *span):
        line, n_rows = found[0], n_rows + 1
        if line.count(delimiter) < max(k, 1) or _shape(line.split(delimiter)[edge]) != shape:
            return 0
    has_digit = shape[0]
    return cell.count("\n") if n_rows >= (1 if has_digit else 2) else 0


def _shape(cell: str) -> tuple[bool, ...]:
    return bool(_DIGIT.search(cell)), " " in cell.strip(), cell.strip().isdigit()


def _quoted_rows(
    file: InputFile, lines: Iterator[str], first_line: int, delimiter: str, *, strict: bool
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line, start = first_line, 0
    while line != start:
        rows, start = [], line
        try:
            with _long_fields():
                for cells in islice(reader, TOP_ROWS):
                    if any(map(str.strip, cells)):
                        rows.append(Row(line, cells))
                    line = first_line + reader.line_num
        except csv.Error as error:
            raise file.error(
                f'a quote is unclosed or misplaced ({error}). In a quoted field, write " as "".',
                line,
            ) from None
        yield from rows


@contextmanager
def _long_fields() -> Iterator[None]:
    """The limit is the whole process's, so it is back in place before any row is handed on."""
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)
