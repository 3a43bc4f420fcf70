"""The formats: how each is told from the others, and its reader."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import NamedTuple

from hlda.readers import _chats, _documents, _json, _literature, _mail, _meetings, _subtitles
from hlda.readers._columns import Fields
from hlda.readers._corpus import Corpus
from hlda.readers._delimited import looks_like_table, read_delimited
from hlda.readers._file import PARQUET, PDF, ZIP, InputFile, Options, Source, suffix_of
from hlda.readers._parquet import read_parquet
from hlda.readers._records import Record, read_records

Reader = Callable[[InputFile, Options], Iterator[Corpus]]


class Format(NamedTuple):
    """A reader gives `records`, of which `fields` may name the text, or else `read`s a corpus."""

    options: set[str]  # those that it takes, of `Options.given`
    suffixes: tuple[str, ...] = ()
    read: Reader | None = None
    records: Callable[[InputFile, Options], Iterable[Record]] | None = None
    fields: Fields | None = None


def _read_lines(file: InputFile, options: Options) -> Iterator[Corpus]:
    for first, block in file.numbered_blocks():
        lines = list(map(str.strip, block.split("\n")))
        if ids := [str(number) for number, line in enumerate(lines, first) if line]:
            yield Corpus(list(filter(None, lines)), ids)


def _on_use(module: str, name: str) -> Reader:
    """A reader whose module loads NumPy or openpyxl."""
    return lambda *given: getattr(import_module(f"hlda.readers.{module}"), name)(*given)


_COLUMNS = {"text_column", "id_column"}
_TABLE = _COLUMNS | {"delimiter", "header_line"}
FORMATS = {
    "folder": Format(set()),  # these two take `pattern`, and the options of their files
    "zip": Format(set()),
    "lines": Format(set(), read=_read_lines),
    "table": Format(_TABLE, (".csv", ".tsv", ".tab"), read_delimited),
    "xlsx": Format(_COLUMNS | {"sheet", "header_line"}, (".xlsx",), _on_use("_xlsx", "read_xlsx")),
    "parquet": Format(_COLUMNS, (".parquet",), read_parquet),
    "jsonl": Format(_COLUMNS, (".jsonl", ".ndjson", ".json"), _json.read_json, _json.json_records),
    "docx": Format(set(), (".docx",), _documents.read_document),
    "pdf": Format(set(), (".pdf",), _documents.read_document),
    "mail": Format(_COLUMNS, (".mbox", ".mbx", ".eml"), None, _mail.messages, _mail.FIELDS),
    "whatsapp": Format(_COLUMNS, (), None, _chats.whatsapp_messages, _chats.WHATSAPP),
    "slack": Format(_COLUMNS, (), None, _chats.slack_messages, _chats.SLACK),
    "subtitles": Format(_COLUMNS, (".vtt", ".srt"), None, _subtitles.turns, _subtitles.FIELDS),
    "meeting": Format(_COLUMNS, (), None, _meetings.turns, _subtitles.FIELDS),
    **{
        name: Format(_COLUMNS, dialect.suffixes, partial(_literature.read_literature, format=name))
        for name, dialect in _literature.DIALECTS.items()
    },
    "ldac": Format({"vocabulary"}, (".ldac", ".lda-c", ".blei"), _on_use("_counts", "read_ldac")),
    "uci": Format({"vocabulary"}, (".uci",), _on_use("_counts", "read_uci")),
    "mtx": Format(
        {"vocabulary", "transpose"}, (".mtx", ".mm"), _on_use("_counts", "read_matrix_market")
    ),
}
BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}

_FIRST_LINES = {
    "mtx": r"(?i)\s*+%%MatrixMarket",
    "ldac": r"[0\s]*+[0-9]*+[ \t]++[0-9]++:[0-9]++(?:\.[0-9]++)?(?:e[-+][0-9]++)?"
    r"(?:[ \t]++[0-9]++:|[ \t]*+\n)",
    "uci": r"(?:\s*+[0-9]{1,18}+[ \t]*+(?:\n|\Z)){3}",
    "jsonl": r'\s*+(?:(?:\[\s*+)?\{\s*+"|\[\s*+"(?:[^"\\\n]|\\.)*+"\s*+,\s*+")|'
    + _json.ASSIGNMENT.pattern,
}
# How files start that are text, but whose lines are not documents.
_OTHER_STARTS = {
    "XML or a web page": r"(?i)<(?:\?xml |!doctype |html\b)",
    "BibTeX": r"(?:.*+\n){0,5}?@[A-Za-z]++\{\s*+[^\s,]*+,\s++[\w-]++\s*+=",
    "RTF": r"\{\\rtf1",
    "a NoteExpress export": r"\{Reference Type\}:",
    "PubMed's abstracts as text": r"1\. (?:.*+\n){3,200}?PMID: \d",
    "a calendar or an address book": r"BEGIN:V(?:CALENDAR|CARD)\n",
    "a script": r'#! ?/|<\?php|(?:#.*+\n|\s|"""(?s:.*?)""")*+'
    r"(?:import [\w.]++(?: as \w++)?\n|from [\w.]++ import [\w(*]|library\(\w++\)\n)",
    "a SQL dump": r"-{2}\s*+(?:--\s*+)?(?:MySQL|MariaDB|PostgreSQL|phpMyAdmin)\b.*(?i:dump)",
    "LaTeX": r"(?:%.*+\n|\n){0,50}+\\documentclass",
    "an ARFF table": r"(?i)(?:%.*+\n|\n){0,200}+@relation ",
}
_OTHER_SUFFIXES = {
    "JavaScript": ".js .mjs .jsx .ts .tsx",
    "source code": ".py .r .rb .php .pl .sh .bat .ps1 .c .h .cpp .cs .go .rs .java .css .sas .do",
    "SQL": ".sql",
    "XML or a web page": ".xml .html .htm .xhtml .mht .mhtml .svg .rss",
    "YAML or other settings": ".yaml .yml .toml .ini",
    "a Jupyter notebook": ".ipynb",
    "subtitles of another kind than WebVTT or SRT": ".ass .ssa .sbv .ttml",
}
_CODE_LINE = re.compile(
    r"[{}]$|[\w)\]'\"];$|^(?:import [\w.]++$|from [\w.]++ import |(?:def|class) \w++[(:]|return\b)"
    r"|^[\w.]++(?: (?:=|<-) \S|\(.*\)$)"
)


def detect_format(file: InputFile, options: Options) -> str:
    if format := detect_binary(file):
        return "meeting" if format == "docx" and _meetings.is_meeting(file) else format
    suffix = suffix_of(file.path.name)
    if _chats.is_slack(file):
        return "slack"
    # A spreadsheet's or a document's name on a file of text is wrong, and so may a database's be.
    if suffix in BY_SUFFIX and BY_SUFFIX[suffix] not in ("xlsx", *_literature.DIALECTS):
        return BY_SUFFIX[suffix]
    if options.preferred.get("format") == "lines" and not options.given:
        return "lines"
    if format := detect_messages(file):
        return format
    for kind, suffixes in _OTHER_SUFFIXES.items():
        if suffix in suffixes.split() and not _json.ASSIGNMENT.match(file.head):
            raise _refusal(file, kind)
    for format, pattern in _FIRST_LINES.items():
        if re.match(pattern, file.head):
            return format
    if file.path.name.startswith("docword."):
        return "uci"
    if options.given & {"delimiter", "header_line"}:
        return "table"
    if dialect := _literature.detect_dialect(file):
        return dialect
    if options.given & _COLUMNS or looks_like_table(file, options):
        return "table"
    _check_lines(file)
    return "lines"


def detect_binary(file: InputFile) -> str | None:
    if file.first_bytes.startswith(ZIP):
        members = set(file.archive().namelist())
        if "mimetype" in members or "ppt/presentation.xml" in members:
            raise file.error(
                "this is an OpenDocument file, an e-book or slides, which cannot be read. Save it "
                "as CSV, XLSX, DOCX or PDF."
            )
        if "[Content_Types].xml" not in members:
            return "zip"
        return "docx" if any(map(_documents.WORD_PART.fullmatch, members)) else "xlsx"
    if file.first_bytes.startswith(PARQUET):
        return "parquet"
    return "pdf" if file.first_bytes.startswith(PDF) else None


def detect_messages(file: InputFile) -> str | None:
    if _mail.is_mail(file):
        return "mail"
    if _subtitles.is_subtitles(file):
        return "subtitles"
    if _chats.is_whatsapp(file):
        return "whatsapp"
    return "meeting" if _meetings.is_meeting(file) else None


def read_file(file: InputFile, format: str, options: Options) -> Iterator[Corpus]:
    _, _, read, records, fields = FORMATS[format]
    if read:
        return read(file, options)
    assert records
    return read_records(file, records(file, options), options, fields)


def check_options(source: Source, format: str, options: Options) -> None:
    for name in sorted(options.given - FORMATS[format].options):
        raise source.error(
            f"the option {name} does not apply to the format {format!r}. "
            "Leave it out, or name another format."
        )


def _check_lines(file: InputFile) -> None:
    """Refuse a file whose lines are plainly not documents."""
    lines = [line for line in file.head.split("\n") if line.strip()]
    for kind, start in _OTHER_STARTS.items():
        # A file of web pages, one a line, is a file of documents.
        is_one_a_line = len(lines) > 1 and lines[1][0] in "<{" and re.match(start, lines[1])
        if re.match(start, file.head.lstrip()) and not is_one_a_line:
            raise _refusal(file, kind)
    top = [line.strip()[:500] for line in lines[:200]]
    code = list(filter(_CODE_LINE.search, top))
    if 2 * len(code) > len(top) > 2 and any(not set("({=").isdisjoint(line) for line in code):
        raise _refusal(file, "source code")
    n_tabs = {line.count("\t") for line in lines}
    if len(n_tabs) == 1 and 0 not in n_tabs:
        file.notes.append("each line is a document: if its tabs part columns, use --format table")


def _refusal(file: InputFile, kind: str) -> ValueError:
    return file.error(
        f"this looks like {kind}, which cannot be read. Export its texts as CSV, XLSX or JSON, or "
        "references as RIS or in PubMed's own format. If each line is a document, use --format "
        "lines."
    )
