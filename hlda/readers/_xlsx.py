"""XLSX workbooks as their sheets show them, by openpyxl, which streams rows."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import cached_property
from itertools import chain, dropwhile, islice, takewhile
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from hlda.readers._columns import count_words, fold, listed
from hlda.readers._corpus import Corpus, with_column
from hlda.readers._file import InputFile, Options
from hlda.readers._records import as_text
from hlda.readers._table import MAX_COLUMNS, TOP_ROWS, Header, Row, find_header, read_rows

_MAX_ROWS = 1_048_576  # Excel's own limit
_KIND = "an XLSX workbook"
_ADVICE = "Unpack it, or save it as CSV, XLSX or text."
_FORMAT_PART = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*]?.', re.DOTALL)


def read_xlsx(file: InputFile, options: Options) -> Iterator[Corpus]:
    with closing(_open_workbook(file)) as reader:
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        sheets = {
            sheet.title: _Sheet(file, sheet, reader.archive, parts[sheet.title], options)
            for sheet in reader.wb.worksheets
        }
        named = _named_sheet(file, sheets, options)
        chosen = [named] if named else _sheets_with_text(file, sheets)
        if len(sheets) > 1:
            note = f"sheet{'s' if chosen[1:] else ''} {listed(chosen)}"
            if options.sheet is None and len(chosen) < len(sheets):
                note += f" of {listed(sheets)}, which --sheet chooses among"
            file.notes.append(note)
        place, spellings = file.place, dict[str, str]()  # each name as the first sheet has it
        for title in chosen:
            file.place = f"{place}, sheet {title!r}" if len(sheets) > 1 else place
            for piece in sheets[title].read(spellings, options):
                yield with_column(piece, "sheet", title) if chosen[1:] else piece
            spellings = {fold(name): name for name in sheets[title].header.cells} | spellings
            options = replace(options, text_column=piece.text_columns)
            file.notes[:] = dict.fromkeys(file.notes)


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl half unescapes shared strings, so that "_x0041_" as typed would become "A"."""
        if part := self.package.find(SHARED_STRINGS):
            item, run, text = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("si", "r", "t"))
            for _, node in ElementTree.iterparse(self.archive.open(part.PartName[1:])):
                if node.tag == item:
                    runs = [node, *node.findall(run)]
                    self.shared_strings.append("".join(r.findtext(text, "") for r in runs))
                    node.clear()

    def close(self) -> None:
        self.archive.close()


def _open_workbook(file: InputFile) -> _Reader:
    file.archive()  # checks the size
    with file.blaming(_KIND, _ADVICE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions, which hold no text
        reader = _Reader(file.seekable[0], read_only=True, data_only=True, keep_links=False)
        reader.read()
    return reader


def _named_sheet(file: InputFile, sheets: dict[str, _Sheet], options: Options) -> str | None:
    wanted = options.preferred.get("sheet") if options.sheet is None else options.sheet
    by_name = [title for title in sheets if title.casefold() == str(wanted).casefold()]
    by_number = [title for number, title in enumerate(sheets, 1) if str(number) == str(wanted)]
    named = by_number if isinstance(wanted, int) else by_name or by_number
    if wanted is not None and named:
        return named[0]
    if options.sheet is not None:
        raise file.error(
            f"there is no sheet {wanted!r}. The sheets are {listed(sheets)}. Give a name, or a "
            "number from 1, with --sheet (sheet in Python)."
        )
    return None


def _sheets_with_text(file: InputFile, sheets: dict[str, _Sheet]) -> list[str]:
    """The first that is not hidden, a cover or a summary, and the others with its header."""
    shown = {title: sheet for title, sheet in sheets.items() if sheet.is_shown} or sheets
    words = {
        title: sum(count_words(cell) for row in sheet.top for cell in row.cells)
        for title, sheet in shown.items()
    }
    if not words:
        raise file.error("there are no sheets of cells.")
    most = max(words.values())
    first = shown[next(title for title, n_words in words.items() if 4 * n_words >= most)]
    return [title for title, sheet in shown.items() if sheet is first or sheet.continues(first)]


class _Sheet:
    def __init__(
        self, file: InputFile, cells: Any, archive: Any, part: str, options: Options
    ) -> None:
        self._file, self._cells, self._archive, self._part = file, cells, archive, part
        self._options = options
        self.is_shown = cells.sheet_state == "visible"

    @cached_property
    def top(self) -> list[Row]:
        """A sheet is a grid, though its rows are stored without the empty cells at their ends."""
        rows = dropwhile(lambda row: row.line < (self._options.header_line or 0), self._rows())
        top = list(islice(rows, TOP_ROWS))
        return [_widened(row, max(len(row.cells) for row in top)) for row in top]

    @cached_property
    def header(self) -> Header:
        return find_header(self.top, self._options)

    @cached_property
    def columns(self) -> dict[str, set[str]]:
        """The top cells under each name, if there is a header with rows below it."""
        line = self.header.line if self.top else 0
        below = [row.cells for row in self.top if row.line > line > 0]
        return (
            {
                fold(name): set(cells)
                for name, *cells in zip(self.header.cells, *below, strict=True)
                if name
            }
            if below
            else {}
        )

    def continues(self, first: _Sheet) -> bool:
        """Whether it has the first's header. It may add or lack columns if it is not a copy."""
        mine, theirs = self.columns, first.columns
        if not (mine and theirs) or mine.keys() == theirs.keys():
            return bool(mine and theirs)
        text = max(theirs, key=lambda name: sum(map(count_words, theirs[name])))
        shared = mine.keys() & theirs.keys()
        is_alike = text in shared and len(shared) == min(len(mine), len(theirs)) > 1
        return is_alike and 2 * len(mine[text] & theirs[text]) < len(mine[text])

    def read(self, spellings: dict[str, str], options: Options) -> Iterator[Corpus]:
        if not self.top:
            raise self._file.error(f"there are no rows in the sheet {self._cells.title!r}.")
        names = [spellings.get(fold(name), name) for name in self.header.cells]
        header, (hidden, merged) = self.header._replace(cells=names), self._layout()
        asked = set(map(fold, options.asked_names))
        hidden = {
            k for k, name in enumerate(header.cells) if k in hidden and fold(name) not in asked
        }
        if names := [header.cells[k] for k in sorted(hidden) if header.cells[k]]:
            self._file.notes.append(f"hidden columns left out: {listed(names)}")
        grid = (_widened(row, len(header.cells)) for row in self._rows())
        rows = _unmerged(grid, [area for area in merged if area[1] > header.line])
        if hidden:
            rows = (Row(line, _blanked(cells, hidden)) for line, cells in rows)
            header = header._replace(cells=_blanked(header.cells, hidden))
        return read_rows(self._file, header, rows, options, is_delimited=False)

    def _layout(self) -> tuple[set[int], list[tuple[int, int, int, int]]]:
        """The hidden columns, from 0, and the merged areas. openpyxl's stream has neither."""
        spans, merged = {}, []

        def note(tag: str, attributes: dict[str, str]) -> None:
            if tag.endswith(" mergeCell"):
                merged.append(range_boundaries(attributes["ref"]))
            elif tag.endswith(" col") and attributes.get("hidden") in ("1", "true"):
                spans[int(attributes["min"]) - 1] = min(int(attributes["max"]), MAX_COLUMNS)

        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler = note
        with self._file.blaming(_KIND, _ADVICE), self._archive.open(self._part) as stream:
            parser.ParseFile(stream)
        hidden = set(chain.from_iterable(range(*span) for span in spans.items()))
        return hidden, [area for area in merged if None not in area]

    def _rows(self) -> Iterator[Row]:
        self._cells.reset_dimensions()  # some writers state them wrongly
        with self._file.blaming(_KIND, _ADVICE):
            for line, stored in enumerate(self._cells.iter_rows(), 1):
                if line > _MAX_ROWS:
                    raise self._file.error(f"a sheet may have {_MAX_ROWS:,} rows at most.")
                cells = ["" if cell.value is None else _shown(cell) for cell in stored]
                if any(map(str.strip, cells)):
                    while not cells[-1]:
                        cells.pop()
                    yield Row(line, cells)


def _widened(row: Row, width: int) -> Row:
    return Row(row.line, row.cells + [""] * (width - len(row.cells)))


def _blanked(cells: list[str], hidden: set[int]) -> list[str]:
    return ["" if k in hidden else cell for k, cell in enumerate(cells)]


def _unmerged(rows: Iterator[Row], merged: list[tuple[int, int, int, int]]) -> Iterator[Row]:
    """Give each cell of a merged area the value of its first. A heading alone in its row stays."""
    waiting = sorted(merged, key=lambda area: -area[1])
    filling: dict[int, tuple[int, str]] = {}  # by column, the last line and the value
    for line, cells in rows:
        is_heading = sum(map(bool, cells)) == 1
        while waiting and waiting[-1][1] <= line:
            left, top, right, bottom = waiting.pop()
            if top == line and left <= len(cells):
                columns = range(left - 1, left if is_heading else min(right, len(cells)))
                filling |= dict.fromkeys(columns, (bottom, cells[left - 1]))
        filling = {k: fill for k, fill in filling.items() if fill[0] >= line and k < len(cells)}
        for k, (_, value) in filling.items():
            cells[k] = value
        yield Row(line, cells)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        if "_x" in value:
            value = unescape(value).replace("\r\n", "\n").replace("\r", "\n")
    elif type(value) in (int, float) and cell.number_format not in ("General", "@"):
        return _formatted(value, cell.number_format) or as_text(value)
    return as_text(value)


def _formatted(number: float, code: str) -> str | None:
    """A number in a format of digits and literals. None for fractions, powers and conditions."""
    sections: list[list[str]] = [[]]
    for part in _FORMAT_PART.findall(code[:255]):
        if part == ";":
            sections.append([])
        else:
            sections[-1].append(part)
    is_negative = number < 0 and len(sections) > 1
    parts = sections[is_negative]
    places = [k for k, part in enumerate(parts) if part in "0#?"]
    if not places or any(re.match(r"[Ee/]$|\[[<>=]", part) for part in parts):
        return None
    point = parts.index(".") if "." in parts else places[-1] + 1
    whole, fraction = [k for k in places if k < point], [k for k in places if k >= point]
    # Each comma straight after the digits divides by a thousand.
    n_commas = len(list(takewhile(",".__eq__, parts[places[-1] + 1 :])))
    with localcontext(rounding=ROUND_HALF_UP):
        scaled = Decimal(repr(abs(number))).scaleb(2 * parts.count("%") - 3 * n_commas)
        digits, _, decimals = f"{scaled:.{len(fraction)}f}".partition(".")
    digits = digits.lstrip("0").zfill(sum(parts[k] == "0" for k in whole))
    decimals = decimals.rstrip("0").ljust(sum(parts[k] == "0" for k in fraction), "0")
    shown = list(map(_literal, parts))
    if "," in parts[places[0] : min(point, places[-1])]:
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    for k in reversed(whole):
        digits, shown[k] = digits[:-1], digits[-1:]
    shown[min([*whole, point])] = digits + shown[min([*whole, point])]
    for n, k in enumerate(fraction):
        shown[k] = decimals[n : n + 1]
    return ("-" if number < 0 and not is_negative else "") + "".join(shown).strip()


def _literal(part: str) -> str:
    """What a part of a format shows, other than digits: padding and colours show nothing."""
    if part.startswith("[$"):  # a currency, as in "[$€-407]"
        return part[2:-1].partition("-")[0]
    return "" if part[0] in "[_*," else part.strip('"').removeprefix("\\")
