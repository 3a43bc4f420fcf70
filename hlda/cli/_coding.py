"""What a person knows before the fit, as they keep it: a codebook, and columns of codes."""

from __future__ import annotations

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import hlda
from hlda.cli._console import say, warn
from hlda.cli._inputs import find_column, folded

if TYPE_CHECKING:
    from hlda.readers import Corpus

# What a codebook's columns may be called, the surest first.
_HEADINGS = {
    "name": ("name", "label", "topic", "category", "theme", "code name", "code"),
    "parent": ("parent", "parent code", "net", "group"),
    "keywords": ("keywords", "key words", "keyword", "seeds", "seed words", "words"),
    "description": ("description", "definition"),
    "number": ("code", "id", "number", "code id"),
}
_YES, _NO = {"1", "1.0", "x", "y", "yes", "true"}, {"0", "0.0", "n", "no", "false"}
_NONE_APPLIES = {"none", "[]"}
_BETWEEN_CODES, _COMMA = re.compile(r"[;|\n；]"), re.compile("[,，、]")
_LIST = re.compile(r"\[(['\"].*['\"])\]", re.DOTALL)  # as pandas writes one


class Codebook(NamedTuple):
    outline: dict[str, Any] | None = None
    descriptions: dict[str, str] = {}  # noqa: RUF012
    names: dict[str, str] = {}  # by folded name, and by number  # noqa: RUF012


def read_codebook(path: str | None) -> Codebook:
    """A spreadsheet with a column of names, or an outline as text."""
    if path is None:
        return Codebook()
    suffix = Path(path).suffix.lower()
    rows = _codebook_rows(path) if suffix in (".csv", ".tsv", ".xlsx") else None
    if rows is None and suffix == ".xlsx":
        raise ValueError(
            f"{path} has no header with a column 'name'. A codebook may also have parent, "
            "keywords and description."
        )
    text = hlda.readers.read_text(path) if rows is None else ""
    try:
        if rows is not None:
            return _from_rows(rows)
        outline = hlda.outlines.parse_outline(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return Codebook(outline, {}, {folded(name): name for name in _names_in(outline)})


def label_columns(names: Sequence[str], arguments: Namespace) -> list[str]:
    """Those of the input's columns that --label-column names, perhaps with a * for any text."""
    found = []
    for wanted in arguments.label_column or ():
        pattern = re.sub(r"[\[?]", r"[\g<0>]", folded(wanted))
        alike = [name for name in names if "*" in wanted and fnmatchcase(folded(name), pattern)]
        found += alike or [find_column(wanted, names, arguments.input)]
    return list(dict.fromkeys(found))


def labels_of(corpus: Corpus, arguments: Namespace, book: Codebook) -> list[Any] | None:
    """The `labels` of the fit."""
    if not (names := label_columns(list(corpus.columns), arguments)):
        return None
    columns, labels = [corpus.columns[name] for name in names], list[Any]()
    marks = {folded(cell) for column in columns for cell in set(column)} - {""}
    if marks <= _YES | _NO and (len(names) > 1 or marks <= {"0", "1", "0.0", "1.0", "x"}):
        kind, codes = "one column a code", [book.names.get(folded(name), name) for name in names]
        for row in zip(*columns, strict=True):
            ticked = {code for code, cell in zip(codes, row, strict=True) if folded(cell) in _YES}
            labels.append(ticked if any(row) else None)
    elif len(names) > 1 and not _share_codes(columns):
        kind, columns = "one column a level", [_spelled(column, book) for column in columns]
        # A row that repeats a name, as in "Fees, Fees", means a topic with no subtopic.
        labels = [tuple(dict.fromkeys(filter(None, r))) or None for r in zip(*columns, strict=True)]
    else:
        codes_in = _codes_by_cell([cell for column in columns for cell in column], book)
        for row in zip(*columns, strict=True):
            labels.append({code for cell in row for code in codes_in[cell]} if any(row) else None)
        kind = f"up to {max(len(codes or ()) for codes in labels)} a row"
    if not (n_coded := sum(entry is not None for entry in labels)):
        warn(f"No row of {arguments.input} has a label in {' or '.join(map(repr, names))}.")
    elif not arguments.quiet:
        n_bare = labels.count(set())
        bare = f"; {n_bare:,} of them say that no code applies" * bool(n_bare)
        say(f"{n_coded:,} rows have codes ({kind}{bare})")
    return labels


def report_lines(report: Iterable[Any], documents: Any) -> Iterator[str]:
    """`HierarchicalLDA.coding_report`, for a person to read."""
    for code in report:
        facts = [f"{code.n_documents:,} documents"]
        if code.n_examples:
            precision = "none" if code.precision is None else f"{code.precision:.2f}"
            facts.append(
                f"precision {precision} and recall {code.recall:.2f} on {code.n_examples:,} "
                "distinct coded texts, each left out in turn"
            )
        elif code.n_seeded is not None:
            facts.append(
                f"{code.n_seeded:,} hold a seed word" + "; some that do not:" * bool(code.unseeded)
            )
        yield f"{code.label}: {'; '.join(facts)}"
        if not code.n_examples and isinstance(documents, list):
            yield from (f"> {documents[row]!s:.160}" for row in code.unseeded)


def _codebook_rows(path: str) -> list[dict[str, str]] | None:
    """The rows below the header, by the keys of `_HEADINGS`. None if there is no header."""
    try:
        sheet = hlda.readers.read(path, header_line=0, text_column="1")
    except ValueError:
        if path.lower().endswith(".xlsx"):
            raise
        return None
    lines = zip(sheet.documents, *sheet.columns.values(), strict=True)
    for line in lines:
        cells, place = [folded(cell.replace("_", " ")) for cell in line], dict[str, int]()
        for key, headings in _HEADINGS.items():
            found = (cells.index(heading) for heading in headings if heading in cells)
            if (column := next((k for k in found if k not in place.values()), None)) is not None:
                place[key] = column
        if "name" in place and len(place) >= min(2, sum(map(bool, line))):
            blank = dict.fromkeys(_HEADINGS, "")
            return [blank | {key: row[k] for key, k in place.items()} for row in lines if any(row)]
    return None


def _from_rows(rows: list[dict[str, str]]) -> Codebook:
    """A parent needs no row of its own."""
    rows = [row for row in rows if row["name"] or row["parent"]]
    names = {folded(row[key]): row["name"] for row in rows for key in ("number", "name")}
    names.pop("", None)
    entries: dict[str, dict[str, Any]] = {}
    parents: dict[str, str] = {}
    for row in rows:
        parent = row["parent"] and names.setdefault(folded(row["parent"]), row["parent"])
        name = row["name"] or parent
        if name in parents:
            raise ValueError(f"The codebook has {name!r} twice. Give each code a name of its own.")
        parents[name] = "" if parent == name else parent
        entries.setdefault(name, {}).update({"": row["keywords"]} if row["keywords"] else {})
        entries.setdefault(parent, {})
    outline: dict[str, Any] = {}
    for name, entry in entries.items():
        if name:
            (entries[parents[name]] if parents.get(name) else outline)[name] = entry
    if circular := sorted(set(parents) - set(_names_in(outline))):
        raise ValueError(f"The parents of {circular[0]!r} lead back to it.")
    if not outline:
        raise ValueError("The codebook names no code.")
    described = {row["name"]: row["description"] for row in rows if row["name"]}
    return Codebook(outline, {name: text for name, text in described.items() if text}, names)


def _names_in(outline: dict[str, Any]) -> Iterator[str]:
    for name, entry in outline.items():
        if name:
            yield name
            yield from _names_in(entry) if isinstance(entry, dict) else ()


def _share_codes(columns: list[list[str]]) -> bool:
    """Whether later columns mostly hold codes of the first, as no level below it would."""
    first, *later = ([folded(cell) for cell in column] for column in columns)
    names = set(first)
    others = [b for column in later for a, b in zip(first, column, strict=True) if b and b != a]
    return 2 * sum(name in names for name in others) > len(others)


def _codes_by_cell(cells: list[str], book: Codebook) -> dict[str, set[tuple[str, ...]]]:
    """The codes in each distinct cell, with "Food > Price" as a code below another."""

    def cut(text: str, mark: re.Pattern[str]) -> list[str]:
        parts = [text] if folded(text) in book.names else mark.split(text)
        return [part.strip() for part in parts if part.strip()]

    parts = {}
    for cell in set(cells):
        listed = _LIST.fullmatch(cell)
        text = re.sub(r"['\"],\s*['\"]", ";", listed[1][1:-1]) if listed else cell
        parts[cell] = (
            [] if folded(cell) in _NONE_APPLIES - {*book.names} else cut(text, _BETWEEN_CODES)
        )
    # A name may hold a comma, so commas part codes only if the parts mostly stand alone too.
    alone = {folded(part) for found in parts.values() for part in found} | {*book.names}
    pieces = [
        ps for part in {p for ps in parts.values() for p in ps} if (ps := cut(part, _COMMA))[1:]
    ]
    if 2 * sum(all(folded(piece) in alone for piece in found) for found in pieces) > len(pieces):
        parts = {cell: [p for part in ps for p in cut(part, _COMMA)] for cell, ps in parts.items()}
    paths = {cell: [cut(part, re.compile(" > ")) for part in ps] for cell, ps in parts.items()}
    used = [name for cell in cells for path in paths[cell] for name in path]
    spelling = dict(zip(used, _spelled(used, book), strict=True))
    return {
        cell: {tuple(spelling[name] for name in path) for path in paths[cell]} for cell in paths
    }


def _spelled(names: list[str], book: Codebook) -> list[str]:
    """Names that differ only in case or spacing take the codebook's spelling, or the commonest."""
    spelling, counts = dict(book.names), Counter(names)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spelling.setdefault(folded(name), name.strip())
    chosen = {name: spelling[folded(name)] for name in counts}
    return [chosen[name] for name in names]
