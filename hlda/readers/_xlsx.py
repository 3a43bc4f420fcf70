"""XLSX workbooks, by openpyxl. It streams rows; calamine aborts on a sheet with far-apart cells."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, dropwhile, islice
from typing import Any

from hlda.readers._columns import count_words, listed
from hlda.readers._corpus import Corpus
from hlda.readers._file import InputFile, Options
from hlda.readers._records import as_text
from hlda.readers._table import TOP_ROWS, Row, find_header, read_rows

_MAX_ROWS = 1_048_576  # Excel's own limit
_KIND = "an XLSX workbook"
_ADVICE = "Unpack it, or save it as CSV, XLSX or text."


def read_xlsx(file: InputFile, options: Options) -> Iterator[Corpus]:
    with closing(_open_workbook(file)) as workbook:
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
        title = _named_sheet(file, sheets, options) or _first_with_text(file, sheets)
        rows = _rows(file, sheets[title])
        rows = dropwhile(lambda row: row.line < (options.header_line or 0), rows)
        if not (top := list(islice(rows, TOP_ROWS))):
            raise file.error(f"there are no rows in the sheet {title!r}.")
        if len(sheets) > 1:
            note = f"sheet {title!r}"
            if options.sheet is None:
                note += f" of {listed(sheets)}, which --sheet chooses among"
            file.notes.append(note)
            file.place += f", {note}"
        # A sheet is a grid, though its rows are stored without the empty cells at their ends.
        width = max(len(row.cells) for row in top)
        grid = (Row(line, cells + [""] * (width - len(cells))) for line, cells in chain(top, rows))
        top = list(islice(grid, TOP_ROWS))
        header = find_header(top, options)
        yield from read_rows(file, header, chain(top, grid), options, is_delimited=False)


def _open_workbook(file: InputFile) -> Any:
    import openpyxl

    stream, size = file.seekable()
    with file.blaming(_KIND, _ADVICE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions, which hold no text
        with zipfile.ZipFile(stream) as archive:
            file.check_unpacked(sum(member.file_size for member in archive.infolist()), size)
        return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)


def _named_sheet(file: InputFile, sheets: dict[str, Any], options: Options) -> str | None:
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


def _first_with_text(file: InputFile, sheets: dict[str, Any]) -> str:
    """Pass over hidden sheets, and covers and summaries, which have far fewer words."""
    shown = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    words = {}
    for title in shown or sheets:
        top = islice(_rows(file, sheets[title]), TOP_ROWS)
        words[title] = sum(count_words(cell) for row in top for cell in row.cells)
    if not words:
        raise file.error("there are no sheets of cells.")
    most = max(words.values())
    return next(title for title, n_words in words.items() if 4 * n_words >= most)


def _rows(file: InputFile, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some writers state them wrongly
    with file.blaming(_KIND, _ADVICE):
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if line > _MAX_ROWS:
                raise file.error(f"a sheet may have {_MAX_ROWS:,} rows at most.")
            if values.count(None) == len(values):
                continue
            cells = ["" if value is None else as_text(value) for value in values]
            cells = [_unix(as_text(unescape(cell))) if "_x" in cell else cell for cell in cells]
            if any(map(str.strip, cells)):
                while not cells[-1]:
                    cells.pop()
                yield Row(line, cells)


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
