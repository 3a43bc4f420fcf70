"""From the rows of a CSV file or a sheet to documents: find the header, and read below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from hlda.readers import _columns
from hlda.readers._columns import Cells, Selection, count_words, fold, tags_of_table
from hlda.readers._corpus import Corpus, in_pieces
from hlda.readers._file import InputFile, Options

MAX_COLUMNS = 16_384
TOP_ROWS = 100  # the header is judged by these
_MOST_TITLE_ROWS = 30
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d\s.,:/T+-]*+(?:Z|[AP]M(?: GMT\S*)?)?")
_SURVEY_MARK = re.compile(r"""\{["']ImportId["']:|Open-Ended Response$""")
_SURVEY_LABELS = (("ResponseId", "Response ID"), ("StartDate", "Start Date"))
_ASK = "Give the header's line with --header-line (header_line in Python), or 0 if there is none."


class Row(NamedTuple):
    line: int
    cells: list[str]


class Header(NamedTuple):
    line: int  # 0 if there is none
    cells: list[str]
    names_the_text: bool = False
    is_certain: bool = True


def find_header(rows: list[Row], options: Options) -> Header:
    """The header among the top rows, none of which is blank."""
    wanted = _columns.TEXT_NAMES | {
        fold(name) for name in options.text_names if options.text_column or not name.isdigit()
    }
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    none = Header(0, [str(number) for number in range(1, width + 1)])
    if options.header_line == 0:
        return none
    if options.header_line:
        return _as_header(rows, 0, wanted)._replace(is_certain=True)
    found = _as_header(rows, _first_below_titles(rows, wanted), wanted)
    line = options.preferred.get("header_line")
    if line == 0 and not found.is_certain:
        return none
    for k in (k for k, row in enumerate(rows) if row.line == line):
        preferred = _as_header(rows, k, wanted)
        is_possible = line == found.line or _could_be_names(preferred.cells)
        if preferred.is_certain or (is_possible and not found.is_certain):
            return preferred._replace(is_certain=True)
    return found


def read_rows(
    file: InputFile, header: Header, rows: Iterable[Row], options: Options, *, is_delimited: bool
) -> Iterator[Corpus]:
    """The documents below the header. A delimited file's rows must be as wide as it is."""
    if len(header.cells) > MAX_COLUMNS:
        raise file.error(f"a table may have {MAX_COLUMNS:,} columns at most.", header.line or None)
    if header.line > 1:
        file.notes.append(f"header on line {header.line}")
    selection = None
    for piece in in_pieces(_answers(file, header, rows)):
        cells = _by_column(header, piece)
        if selection is None:
            _question_header(file, header)
            selection = Selection(file, cells, options)
            names = _columns.distinct_names(header.cells)
            used = [k for k, name in enumerate(names, 1) if name in (*selection.text, selection.id)]
        if is_delimited:
            _check_widths(file, piece, len(names), needed=max(used, default=0))
        yield selection.corpus(cells, len(piece))
    if selection is None:
        raise file.error(f"there are no rows below the header. {_ASK}", header.line)


def _first_below_titles(rows: list[Row], wanted: frozenset[str]) -> int:
    top = range(min(len(rows), _MOST_TITLE_ROWS))
    data = rows[min(len(rows) // 2, _MOST_TITLE_ROWS) :]
    filled = Counter(k for row in data for k, cell in enumerate(row.cells) if cell.strip())
    used = {k for k, n_rows in filled.items() if 2 * n_rows > len(data)}
    used = used - {0} or used  # an index column often has no name
    first = next((k for k in top if not _is_title(rows, k, used)), 0)
    for k in top:
        cells = rows[k].cells
        if not _has_name(cells, wanted) or (len(cells) == 1 and used - {0}):
            continue
        # Further down, the text column's name could be a value, such as "review".
        if k in (0, first) or _is_header_below_title(rows, k):
            return k
    return first


def _is_title(rows: list[Row], k: int, used: set[int]) -> bool:
    """A title leaves columns empty, and so does a header in which some have no name."""
    line, cells = rows[k]
    n_unfilled = sum(not "".join(cells[column : column + 1]).strip() for column in used)
    if n_unfilled == 0 or k + 1 == len(rows):
        return False
    return (
        len(cells) <= max(used)
        or sum(bool(cell.strip()) for cell in cells) < 2
        or rows[k + 1].line > line + 1
        or any(cell.strip().endswith(":") or _NUMBER_OR_DATE.fullmatch(cell) for cell in cells)
        or _heads_numbers(rows[k + 1].cells, rows[k + 2 :])
    )


def _is_header_below_title(rows: list[Row], k: int) -> bool:
    cells = rows[k].cells
    if len(cells) == 1:
        return k <= 3 and k + 1 < len(rows)
    values = {pair for row in rows if row.cells != cells for pair in enumerate(row.cells)}
    return _could_be_names(cells) and not any(
        pair[1] and pair in values for pair in enumerate(cells)
    )


def _as_header(rows: list[Row], k: int, wanted: frozenset[str]) -> Header:
    line, cells = rows[k]
    names_the_text = _has_name(cells, wanted) or tags_of_table(cells) is not None
    is_certain = (
        names_the_text
        or _has_name(cells, frozenset(_columns.ID_NAMES))
        or _heads_numbers(cells, rows[k + 1 :])
    )
    return Header(line, cells, names_the_text, is_certain)


def _has_name(cells: list[str], wanted: frozenset[str]) -> bool:
    return any(len(cell) < 1000 and fold(cell) in wanted for cell in cells)


def _heads_numbers(cells: list[str], below: list[Row]) -> bool:
    """Whether a word stands above a column of numbers or dates, and no number does."""
    columns = zip_longest(*(row.cells for row in below if row.cells != cells), fillvalue="")
    heads = [
        cell
        for cell, column in zip(cells, columns, strict=False)
        if cell.strip()
        and any(column)
        and all(map(_NUMBER_OR_DATE.fullmatch, filter(None, column)))
    ]
    return bool(heads) and not any(map(_NUMBER_OR_DATE.fullmatch, heads))


def _could_be_names(cells: list[str]) -> bool:
    """Names are short, but a form's columns are named by its questions."""
    return not _NUMBER_OR_DATE.fullmatch(cells[0]) and all(
        count_words(cell) <= 4 or cell.rstrip().endswith(("?", "？")) for cell in cells
    )


def _question_header(file: InputFile, header: Header) -> None:
    if header.is_certain:
        return
    if not _could_be_names(header.cells):
        raise file.error(f"this looks like data, not column names. {_ASK}", header.line)
    file.notes.append(
        f"line {header.line} is taken as the header, but may be data: if so, use --header-line 0"
    )


def _answers(file: InputFile, header: Header, rows: Iterable[Row]) -> Iterator[Row]:
    """Skip the header, which joining files repeats, and the rows that survey tools put below it."""
    rows = (row for row in rows if row.line > header.line)
    top = list(islice(rows, 3))
    extra = top[: _count_survey_rows(header, top)] if header.line else []
    if extra:
        file.notes.append(f"survey header to line {extra[-1].line}")
    headers = [header.cells, *(row.cells for row in extra)] if header.line else []
    return (row for row in chain(top, rows) if row.cells not in headers)


def _count_survey_rows(header: Header, top: list[Row]) -> int:
    """Qualtrics' rows of questions and of import ids, or SurveyMonkey's of kinds of answer."""
    n_rows = 0
    for name, *cells in zip_longest(header.cells, *(row.cells for row in top), fillvalue=""):
        marks = [
            k
            for k, cell in enumerate(cells[:2], 1)
            if _SURVEY_MARK.match(cell) or (name, cell) in _SURVEY_LABELS
        ]
        if fold(name) in ("responseid", "v1"):  # in any language, the answers' ids start so
            marks += [k for k, cell in enumerate(cells) if cell.startswith("R_")][:1]
        n_rows = max([n_rows, *marks])
    return n_rows


def _by_column(header: Header, rows: list[Row]) -> Cells:
    columns = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    columns += [("",) * len(rows)] * (len(header.cells) - len(columns))
    written = header.cells + [""] * (len(columns) - len(header.cells))
    return {
        name: column
        for name, cell, column in zip(
            _columns.distinct_names(written), written, columns, strict=True
        )
        if cell.strip() or any(map(str.strip, column))
    }


def _check_widths(file: InputFile, rows: list[Row], width: int, needed: int) -> None:
    """Spreadsheets add and drop empty cells at a row's end, which does no harm."""
    fewest = max(needed, min(2, width))
    for line, cells in rows:
        if len(cells) != width and (len(cells) < fewest or any(map(str.strip, cells[width:]))):
            raise file.error(
                f"expected {width} field(s) but found {len(cells)}. Text that holds the "
                "delimiter or a line break must be in double quotes. If this line is a total or "
                "a footer, delete it. If the delimiter or the header was mistaken, use "
                "--delimiter or --header-line (delimiter or header_line in Python).",
                line,
            )
