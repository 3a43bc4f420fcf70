"""The tagged exports of literature databases. A record is a document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hlda.readers._columns import WEB_OF_SCIENCE, Fields, fields_of_table
from hlda.readers._corpus import Corpus
from hlda.readers._delimited import read_delimited
from hlda.readers._file import InputFile, Options, lines_of, suffix_of
from hlda.readers._records import Record, read_records

_PREAMBLE = 20_000  # characters before the first record, such as Ovid's search strategy
_KIND = r"[\w \t\xa0,./-]{0,50}+$"  # such as "JOUR", "Journal Article" or a number
_UNINDENTED = re.compile(r"^ ?\S.*", re.MULTILINE)
_REFWORKS_TAGS = (
    "A[1-6BDNV]|C[FLNRY]|CLC|D[BOS]|E[DPR]|FD|I[DPS]|J[FO]|K1|L[AKL]|NO|O[LPT]|P[BP]|PMC?ID|R[DT]|"
    "S[FLNPRT]|T[1-3]|U[0-9]{1,2}|UL|VO|vo|W[PTV]|YR"
)


class _Dialect(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    tag: str  # a pattern for the start of a line that opens a field
    first: str
    last: str | None
    fields: Fields
    lists: tuple[str, ...] = ()  # the fields in which each further line is another item
    # Bare tags also start lines of plain text, such as tweets with "RT", but only a few of them.
    least_tagged: float = 0


DIALECTS = {
    "ris": _Dialect(
        "RIS",
        (".ris",),
        r"([A-Z][A-Z0-9])[ \t\xa0]{1,2}-(?:[ \t\xa0]|$)",
        "TY",
        "ER",
        Fields(
            ("TI", "T1", "AB", "N2", "KW"),
            ("ID", "AN", "DO"),
            ("PY", "Y1", "DA"),
            ("JF", "T2", "JO", "JA", "J2"),
        ),
        ("KW",),
    ),
    "pubmed": _Dialect(
        "PubMed",
        (".nbib",),
        r"(?=.{4}-|\w+\t)([A-Z][A-Z0-9]{1,3})[ \t\xa0]*-(?:[ \t\xa0]|$)",
        "PMID",
        None,
        Fields(("TI", "BTI", "AB", "OAB", "OT", "MH"), ("PMID",), ("DP",), ("JT", "TA")),
    ),
    "wos": _Dialect(
        "Web of Science",
        (".ciw",),
        r"(?:null)?([A-Z][A-Z0-9])(?:[ \t\xa0]|$)",  # some exports have "nullPT J"
        "PT",
        "ER",
        WEB_OF_SCIENCE,
        ("AU", "AF", "BA", "BE", "BF", "C1", "CR"),
        least_tagged=0.25,
    ),
    "refworks": _Dialect(
        "RefWorks",
        (),
        rf" ?({_REFWORKS_TAGS})(?:[ \t\xa0]|$|(?<=[AKT]\d)(?=[\u4e00-\u9fff]))",
        "RT",
        None,
        Fields(("T1", "AB", "K1"), ("ID", "AN", "DO"), ("YR", "FD"), ("JF", "JO", "T2")),
        least_tagged=0.25,
    ),
    "endnote": _Dialect(
        "EndNote",
        (".enw",),
        r"%(\S)(?:[ \t\xa0]|$)",
        "0",
        None,
        Fields(("T", "X", "K"), ("M", "R"), ("D", "8"), ("J", "B")),
        ("K",),
    ),
}


def detect_dialect(file: InputFile) -> str | None:
    """The format in which a record opens near the top, and tagged lines with a text follow."""
    head = file.head
    if _is_tab_delimited(head):
        return "wos"
    top = head[:_PREAMBLE]
    for format, dialect in DIALECTS.items():
        opening = rf"^(?=.{{0,4}}{dialect.first}\b){dialect.tag}{_KIND}\s*?^{dialect.tag}"
        if dialect.first in top and (found := re.search(opening, top, re.MULTILINE)):
            lines = _UNINDENTED.findall(head, found.start())
            matches = filter(None, map(re.compile(dialect.tag).match, lines))
            tags = [match[1] for match in matches if match[1] != dialect.first]
            if set(tags) & set(dialect.fields.text) and len(tags) > dialect.least_tagged * len(
                lines
            ):
                return format
    suffix = suffix_of(file.path.name)
    return next((name for name, dialect in DIALECTS.items() if suffix in dialect.suffixes), None)


def read_literature(file: InputFile, options: Options, format: str) -> Iterator[Corpus]:
    dialect = DIALECTS[format]
    file.notes.append(f"{dialect.name} records")
    if format == "wos" and _is_tab_delimited(file.head):
        return read_delimited(file, options)
    return read_records(file, _records(file, dialect), options, dialect.fields)


def _is_tab_delimited(head: str) -> bool:
    names = head[:_PREAMBLE].lstrip().partition("\n")[0].split("\t")
    return fields_of_table(names) == WEB_OF_SCIENCE


def _records(file: InputFile, dialect: _Dialect) -> Iterator[Record]:
    """Lines between records, such as counters and links, are not part of any."""
    opening = re.compile(dialect.tag)
    fields: dict[str, list[str]] | None = None
    tag, gap, n_records, strays = "", "", 0, []
    for number, line in enumerate(lines_of(file.blocks()), 1):
        found = opening.match(line)
        if found and fields and _is_wrapped_text(found, tag, gap, dialect):
            found = None
        if found and found[1] in (dialect.first, dialect.last):
            if fields:
                yield _joined(fields)
            fields = {} if found[1] == dialect.first else None
            n_records, start, gap = n_records + 1, number, _gap(found)
        if fields is None:
            if found and found[1] in dialect.fields.text:
                strays.append(number)
            continue
        if found:
            tag, line = found[1], line[found.end() :]
        parts = fields.setdefault(tag, [])
        if line := line.strip():
            parts += ["; " if found or tag in dialect.lists else " ", line]
    if fields:
        if dialect.last:
            file.notes.append(
                f"the record on line {start} has no end, so the file may be cut short"
            )
        yield _joined(fields)
    if strays:
        file.notes.append(
            f"line {strays[0]} is skipped, as no tag {dialect.first} opens a record above it"
        )
    if not n_records:
        raise file.error(
            f"there are no {dialect.name} records, which start with the tag {dialect.first}. Name "
            "the right format with --format (format in Python)."
        )


def _is_wrapped_text(found: re.Match[str], above: str, gap: str, dialect: _Dialect) -> bool:
    """Whether a line that starts like a tag, as "ER - positive" does, goes on with a text."""
    has_words = bool(found.string[found.end() :].strip())
    is_odd = found[1] == dialect.last or (gap.startswith("  -") and _gap(found).startswith(" -"))
    return has_words and is_odd and above in dialect.fields.text


def _gap(found: re.Match[str]) -> str:
    return found.string[found.end(1) : found.end()]


def _joined(fields: dict[str, list[str]]) -> Record:
    return {tag: "".join(parts[1:]) for tag, parts in fields.items()}
