"""From the rows of a CSV file or a sheet to documents: find the header, and read below it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from hlda.readers import _columns
from hlda.readers._columns import Cells, Selection, count_words, fields_of_table, fold
from hlda.readers._corpus import Corpus, in_pieces
from hlda.readers._file import InputFile, Options

MAX_COLUMNS = 16_384
TOP_ROWS = 100  # the header is judged by these
_MOST_TITLE_ROWS = 30
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d\s.,:/T+-]*+(?:Z|[AP]M(?: GMT\S*)?)?")
_SURVEY_MARK = re.compile(r"""\{["']ImportId["']:|Open-Ended Response$""")
_OPEN_QUESTION = re.compile(r"""^Open-Ended Response$|^\{.ImportId.: ?.QID\d+_TEXT["']""")
_SPLIT_OPTION = re.compile(r"""\{.ImportId.:.*[, ].choiceId.:""")
_LONE_NAMES = {"answer", "answers", "comments", "feedback", "response", "responses"}
_WHOLE_ANSWER = ("", "Response", "Open-Ended Response")  # SurveyMonkey's labels for no option
_JIRA_STAMP = re.compile(r"^\d[^;\n]{5,20}\d:\d\d[^;\n]{0,12};[^;\n]{0,100};")  # "date;author;"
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
    wanted |= _LONE_NAMES if width == 1 else set()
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
    width = len(header.cells)
    if width > MAX_COLUMNS:
        raise file.error(f"a table may have {MAX_COLUMNS:,} columns at most.", header.line or None)
    if header.line > 1:
        file.notes.append(f"header on line {header.line}")
    if width == 1:
        rows = _with_blank_answers(rows, header.line, is_delimited)
    elif is_delimited:
        rows = _without_footer(file, rows, header.line)
    extra, rows = _below_header(file, header, rows)
    selection = None
    for piece in in_pieces(rows):
        if selection is None:
            _question_header(file, header)
            names = _columns.distinct_names(header.cells)
            if options.join_columns:
                names = _joined_names(header, extra, piece)
        cells = _by_column(header, names, piece)
        if selection is None:
            marks = chain.from_iterable(zip(names, row.cells, strict=False) for row in extra)
            marked = {name for name, mark in marks if _OPEN_QUESTION.search(mark)}
            open_questions = [name for name in cells if name in marked]
            selection = Selection(file, cells, options, open_questions=open_questions)
        if is_delimited:
            used = [names.index(name) for name in (*selection.text, selection.id) if name in names]
            _check_widths(file, piece, width, needed=max(used, default=-1) + 1)
        corpus = selection.corpus(cells, len(piece))
        # A lone column's name may be its first answer, which no other file has and no model keeps.
        yield corpus if header.is_certain or width > 1 else replace(corpus, text_columns=())
    if selection is None:
        raise file.error(f"there are no rows below the header. {_ASK}", header.line)


def _first_below_titles(rows: list[Row], wanted: frozenset[str]) -> int:
    top = range(min(len(rows), _MOST_TITLE_ROWS))
    wide = next((k for k in top if sum(map(bool, rows[k].cells)) > 1), 0)
    if _has_labels(rows[wide].cells, rows[wide + 1 :]):
        return wide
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
    if cells[0].startswith(("sep=", "# ")) and len(cells) == 1:
        return True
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
    names_the_text = _has_name(cells, wanted) or fields_of_table(cells) is not None
    is_certain = (
        names_the_text
        or any(_columns.is_usual_name(cell[:1000]) for cell in cells)
        or _heads_numbers(cells, rows[k + 1 :])
        or _has_labels(cells, rows[k + 1 :])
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


def _with_blank_answers(rows: Iterable[Row], header_line: int, is_delimited: bool) -> Iterator[Row]:
    """In a table of one column, a blank line above the last row is an answer left blank."""
    expected = header_line + 1
    for row in rows:
        yield from (Row(line, [""]) for line in range(expected, row.line))
        yield row
        n_lines = 1 + (row.cells[0].count("\n") if is_delimited else 0)
        expected = max(expected, row.line + n_lines)


def _without_footer(file: InputFile, rows: Iterable[Row], header_line: int) -> Iterator[Row]:
    """A report may end in a blank line and then lines of one field, as Salesforce's does."""
    held: list[Row] = []
    above = None
    for row in rows:
        if len(row.cells) == 1 and above and len(held) < _MOST_TITLE_ROWS:
            end = above.line + sum(cell.count("\n") for cell in above.cells)
            if held or row.line > end + 1:
                held.append(row)
                continue
        yield from held
        held.clear()
        yield row
        above = row if row.line > header_line and len(row.cells) > 1 else None
    if held:
        file.notes.append(f"footer from line {held[0].line:,} left out")


def _below_header(
    file: InputFile, header: Header, rows: Iterable[Row]
) -> tuple[list[Row], Iterator[Row]]:
    """The further header rows that survey tools write, and the data. Joined files repeat both."""
    rows = (row for row in rows if row.line > header.line)
    if not header.line:
        return [], rows
    top = list(islice(rows, TOP_ROWS))
    extra = top[: max(_count_survey_rows(header, top[:3]), _has_labels(header.cells, top))]
    if extra:
        file.notes.append(f"survey header to line {extra[-1].line}")
    headers = [header.cells, *(row.cells for row in extra)]
    return extra, (row for row in chain(top, rows) if row.cells not in headers)


def _has_labels(names: list[str], top: list[Row]) -> bool:
    """Whether the next row names a question's options, whose columns have no name of their own."""
    if len(top) < 2 or top[0].cells[0].strip():
        return False
    labels = list(map(str.strip, top[0].cells))
    nameless = [k for k, name in enumerate(names[: len(labels)]) if labels[k] and not name.strip()]
    is_marked = not set(labels).isdisjoint(_WHOLE_ANSWER[1:])
    return any(is_marked or _answers_in(top[1:], k) == {fold(labels[k])} for k in nameless)


def _answers_in(rows: list[Row], k: int) -> set[str]:
    return {fold(row.cells[k]) for row in rows if k < len(row.cells)} - {""}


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


def _joined_names(header: Header, extra: list[Row], rows: list[Row]) -> list[str]:
    """Columns that belong together get one name: those that repeat, and a question's options."""
    distinct = _columns.distinct_names(header.cells)
    names, question, n_options = [], "", 0
    written = list(map(str.strip, header.cells))
    labels = list(map(str.strip, extra[0].cells if extra else [])) + [""] * len(written)
    for k, (name, label) in enumerate(zip(written, labels, strict=False)):
        question, n_options = (name, 1) if name else (question, n_options + 1)
        if not (name or (label and question)) or fold(name) in _columns.ID_NAMES:
            names.append(distinct[k])
        elif (name and written[k + 1 : k + 2] != [""]) or label in _WHOLE_ANSWER:
            names.append(question)
        else:
            # An option's column holds its label or its number. A grid's row holds any answer.
            answers = _answers_in(rows, k)
            is_option = fold(label) in answers or answers <= {str(n_options)}
            names.append(question if is_option else f"{question} - {label}")
    for question, columns in _split_questions(written, extra, rows).items():
        for k in columns:
            names[k] = question
    return names


def _split_questions(names: list[str], extra: list[Row], rows: list[Row]) -> dict[str, list[int]]:
    """Qualtrics' questions with a column an option, such as Q3_1, that holds the option's text."""
    if len(extra) < 2:
        return {}
    options = defaultdict(list)
    labels, marks = extra[0].cells, extra[1].cells
    for k, (name, _, mark) in enumerate(zip(names, labels, marks, strict=False)):
        if _SPLIT_OPTION.match(mark):
            options[name.rpartition("_")[0]].append(k)
    # An export of numbers has 1 for every option, so that only the columns tell them apart.
    return {
        question: columns
        for question, columns in options.items()
        if question and question not in names
        if any(_answers_in(rows, k) for k in columns)
        if all(_holds_its_option(labels[k], _answers_in(rows, k)) for k in columns)
    }


def _holds_its_option(label: str, answers: set[str]) -> bool:
    return all(fold(label).endswith(f"_{answer}") for answer in answers)


def _by_column(header: Header, names: list[str], rows: list[Row]) -> Cells:
    columns = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    columns += [("",) * len(rows)] * (len(names) - len(columns))
    parts = defaultdict(list)
    for k, column in enumerate(columns):
        if "".join(header.cells[k : k + 1]).strip() or any(map(str.strip, column)):
            parts[names[k] if k < len(names) else str(k + 1)].append(column)
    return {name: _joined(name, same) if same[1:] else same[0] for name, same in parts.items()}


def _joined(name: str, columns: list[tuple[str, ...]]) -> list[str]:
    rows = (filter(None, map(str.strip, row)) for row in zip(*columns, strict=True))
    if fold(name) in _columns.TEXT_NAMES:
        return ["\n\n".join(_JIRA_STAMP.sub("", cell) for cell in row) for row in rows]
    return ["; ".join(dict.fromkeys(row)) for row in rows]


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
