"""Writes tables a batch at a time, in the format that a file's extension names."""

from __future__ import annotations

import io
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

import numpy as np

from hlda.cli._console import warn
from hlda.utils import one_line, replacing, require

# Columns by name: a list of str, or an array of numbers, masked where there is none.
Table = dict[str, Any]

DECIMALS = 4
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?%?")
_KEY = re.compile(rf"[-+@][\w.@-]*|{_NUMBER.pattern}")  # it can call nothing, and must still match
_NEEDS_QUOTES = re.compile('[,;"\n]')
# Excel's limits. It counts a cell's length in UTF-16 units.
MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767
_WIDEST, _ROWS_MEASURED = 50, 200
_OTHER_FORMATS = "Write .csv, .parquet or .jsonl instead."


class Summary(NamedTuple):
    """A tree, one line a topic. The first column has the labels, which `levels` indent."""

    table: Table
    levels: list[int]


def is_workbook(path: str | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".xlsx"


def write_tables(
    path: str | None,
    sheets: Mapping[str, Iterable[Table]],
    bom: bool = False,
    summary: Callable[[], Summary] | None = None,
) -> None:
    """Without a path, CSV goes to standard output. Only a workbook has more than the first sheet.

    A sheet's batches are asked for once the sheet before is written. `summary` is asked for last,
    and shown first.
    """
    first = next(iter(sheets.values()))
    if path is None:
        _write_csv(first, sys.stdout, bom)
        return
    suffix = Path(path).suffix.lower()
    is_pipe = Path(path).is_fifo()  # such as /dev/stdout, which nothing can take the place of
    with open(path, "wb") if is_pipe else replacing(path) as file:
        if is_workbook(path):
            _write_workbook(sheets, summary, file)
        elif suffix == ".parquet":
            _write_parquet(first, file)
        else:
            text = io.TextIOWrapper(file, encoding="utf-8", errors="replace")
            if suffix in (".jsonl", ".ndjson"):
                _write_json_lines(first, text)
            else:
                _write_csv(first, text, bom or suffix == ".csv")  # or Excel garbles accents
            text.detach()
    if suffix not in ("", ".csv", ".txt", ".jsonl", ".ndjson", ".parquet", ".xlsx"):
        warn(f"{path} holds CSV. For another format, end its name in .xlsx, .parquet or .jsonl.")


def _is_text(column: Any) -> bool:
    return isinstance(column, list)


def _is_fraction(column: Any) -> bool:
    return not _is_text(column) and column.dtype.kind == "f"


def _cells_of(column: Any) -> list[Any]:
    """Plain values, with None for a number that is masked."""
    if _is_text(column):
        return column
    return (np.round(column, DECIMALS) if _is_fraction(column) else column).tolist()


def _encodable(text: str) -> str:
    """`text` without the lone surrogates that JSON and file names can bring."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def as_written(cell: str) -> str:
    """A cell that was read back, without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _write_csv(batches: Iterable[Table], output: TextIO, bom: bool) -> None:
    for number, table in enumerate(batches):
        if number == 0:
            output.write("\ufeff" * bom + ",".join(_csv_cells("", [*map(one_line, table)])) + "\n")
        rows = zip(*(_csv_cells(*named) for named in table.items()), strict=True)
        output.write("".join(f"{','.join(row)}\n" for row in rows))


def _write_json_lines(batches: Iterable[Table], output: TextIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for table in batches:
        rows = zip(*map(_cells_of, table.values()), strict=True)
        output.writelines(f"{encode(dict(zip(table, row, strict=True)))}\n" for row in rows)


def _csv_cells(name: str, column: Any) -> list[str]:
    if _is_text(column):
        clean = one_line if name in ("id", "label") else _line_by_line
        harmless = _KEY if name == "id" else _NUMBER
        cell_of = {text: _quoted(_as_text(clean(text), harmless)) for text in set(column)}
        return [cell_of[text] for text in column]
    form = f".{DECIMALS}f" if _is_fraction(column) else "d"
    return ["" if cell is None else format(cell, form) for cell in _cells_of(column)]


def _quoted(cell: str) -> str:
    """Also for a semicolon, at which spreadsheets may cut. The csv module cannot be told that."""
    return '"{}"'.format(cell.replace('"', '""')) if _NEEDS_QUOTES.search(cell) else cell


def _line_by_line(text: str) -> str:
    return "\n".join(map(one_line, text.replace("\r\n", "\n").split("\n")))


def _as_text(cell: str, harmless: re.Pattern[str]) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if _FORMULA.match(cell) and not harmless.fullmatch(cell) else cell


def _write_parquet(batches: Iterable[Table], file: BinaryIO) -> None:
    arrow, parquet = (require(name, extra="parquet") for name in ("pyarrow", "pyarrow.parquet"))

    def as_array(column: Any) -> Any:
        if _is_text(column):
            return arrow.array(map(_encodable, column), arrow.string())
        kind = arrow.float64() if _is_fraction(column) else arrow.int64()
        return arrow.array(_cells_of(column), kind)

    with ExitStack() as stack:
        writer = None
        for batch in batches:
            table = arrow.table({_encodable(name): as_array(batch[name]) for name in batch})
            writer = writer or stack.enter_context(parquet.ParquetWriter(file, table.schema))
            writer.write_table(table)


def _write_workbook(
    sheets: Mapping[str, Iterable[Table]], summary: Callable[[], Summary] | None, file: BinaryIO
) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    cut: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})

        def new_sheet(title: str) -> Any:
            sheet = book.add_worksheet(title)
            stack.callback(sheet.row_data_fh.close)  # where its rows wait, if the job fails
            return sheet

        first = None if summary is None else new_sheet("Summary")
        for title, batches in sheets.items():
            if (table := next(rest := iter(batches), None)) is not None:
                _fill(book, new_sheet(title), chain([table], rest), cut)
        if summary is not None:
            _fill_summary(book, first, summary())
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    for name, n_cells in cut.items():
        warn(
            f"Excel holds {LONGEST_CELL:,} characters a cell, so {n_cells:,} of column {name!r} "
            f"were cut, and end in '…'. To keep them whole: {_OTHER_FORMATS}"
        )


def _fill(book: Any, sheet: Any, batches: Iterable[Table], cut: Counter[str]) -> None:
    n_rows = 0
    for table in batches:
        if n_rows == 0:
            _write_header(book, sheet, table)
        if n_rows + len(next(iter(table.values()))) >= MOST_ROWS:
            raise ValueError(f"An Excel sheet holds {MOST_ROWS - 1:,} rows. {_OTHER_FORMATS}")
        for row in zip(*map(_cells_of, table.values()), strict=True):
            n_rows += 1
            for column, (name, cell) in enumerate(zip(table, row, strict=True)):
                if isinstance(cell, int | float):
                    sheet.write_number(n_rows, column, cell)
                elif cell:
                    if _is_too_long(cell := _encodable(cell)):
                        cut[name] += 1
                    _write_text(sheet, n_rows, column, cell)
    sheet.autofilter(0, 0, n_rows, len(table) - 1)


def _fill_summary(book: Any, sheet: Any, summary: Summary) -> None:
    """Laid out to be read and printed."""

    @cache
    def style(indent: int = 0, is_branch: bool = False, **more: Any) -> Any:
        look = {"valign": "top", "text_wrap": True, "bottom": 1, "bottom_color": "#dddddd"}
        shade = {"bg_color": "#eef2f7"} if is_branch else {}
        return book.add_format({"num_format": "@", "indent": indent, **look, **shade, **more})

    heading = style(bold=True, font_color="white", bg_color="#33475b")
    for column, (name, cells) in enumerate(summary.table.items()):
        sheet.set_column(column, column, _WIDEST if _is_text(cells) else 12)
        _write_text(sheet, 0, column, name, heading)
    rows = zip(*map(_cells_of, summary.table.values()), summary.levels, strict=True)
    for row, (label, *cells, level) in enumerate(rows, 1):
        is_branch = level < max(summary.levels) and level <= 1
        _write_text(sheet, row, 0, _encodable(label), style(level, is_branch, bold=is_branch))
        for column, cell in enumerate(cells, 1):
            if isinstance(cell, int | float):
                code = "0.0%" if isinstance(cell, float) else "#,##0"
                sheet.write_number(row, column, cell, style(0, is_branch, num_format=code))
            elif cell:
                _write_text(sheet, row, column, _encodable(cell), style(0, is_branch))
            else:
                sheet.write_blank(row, column, None, style(0, is_branch))
    sheet.freeze_panes(1, 1)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _write_header(book: Any, sheet: Any, table: Table) -> None:
    if len(table) > MOST_COLUMNS:
        raise ValueError(f"An Excel sheet holds {MOST_COLUMNS:,} columns. {_OTHER_FORMATS}")
    # With the format "@", a cell stays text when someone edits it, too.
    text, whole, fraction = (
        book.add_format({"num_format": code, "align": "left", "valign": "top"})
        for code in ("@", "0", f"0.{'0' * DECIMALS}")
    )
    bold = book.add_format({"bold": True, "bottom": 1})
    for column, (name, cells) in enumerate(table.items()):
        lengths = map(len, cells[:_ROWS_MEASURED]) if _is_text(cells) else ()
        width = min(max([len(name) + 3, *lengths]) + 1, _WIDEST)  # 3 for the filter's button
        style = text if _is_text(cells) else fraction if _is_fraction(cells) else whole
        sheet.set_column(column, column, width, style)
        _write_text(sheet, 0, column, _encodable(name), bold)
    sheet.freeze_panes(1, 1)
    sheet.ignore_errors({"number_stored_as_text": f"A1:XFD{MOST_ROWS}"})


def _is_too_long(text: str) -> bool:
    return 2 * len(text) > LONGEST_CELL and len(text.encode("utf-16-le")) > 2 * LONGEST_CELL


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if _is_too_long(text):
        units = text.encode("utf-16-le")[: 2 * (LONGEST_CELL - 1)]
        text = f"{units.decode('utf-16-le', 'ignore')}…"
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and copy it into the XML as it is.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
