"""Tell a file's format, and hand it to that format's reader."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hlda.readers._corpus import Corpus, with_notes
from hlda.readers._delimited import looks_like_table, read_delimited
from hlda.readers._file import InputFile, Options, StrPath, open_file, suffix_of
from hlda.readers._folder import read_folder
from hlda.readers._json import read_json
from hlda.readers._literature import DIALECTS, detect_dialect, read_literature
from hlda.readers._parquet import read_parquet

_COLUMNS = {"text_column", "id_column"}
# The options that each format takes, besides `encoding`.
OPTIONS = {
    "folder": _COLUMNS | {"pattern"},
    "lines": set(),
    "table": _COLUMNS | {"delimiter", "header_line"},
    "jsonl": _COLUMNS,
    "ldac": {"vocabulary"},
    "uci": {"vocabulary"},
    "mtx": {"vocabulary", "transpose"},
    "xlsx": _COLUMNS | {"sheet", "header_line"},
    "parquet": _COLUMNS,
    **dict.fromkeys(DIALECTS, _COLUMNS),
}
_SUFFIXES = {
    "table": (".csv", ".tsv", ".tab"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "ldac": (".ldac", ".lda-c", ".blei"),
    "uci": (".uci",),
    "mtx": (".mtx", ".mm"),
    "parquet": (".parquet",),
}
_FIRST_LINES = {
    "mtx": r"(?i)\s*+%%MatrixMarket",
    "ldac": r"[0\s]*+[0-9]*+[ \t]++[0-9]++:[0-9]++(?:\.[0-9]++)?(?:e[-+][0-9]++)?"
    r"(?:[ \t]++[0-9]++:|[ \t]*+\n)",
    "uci": r"(?:\s*+[0-9]{1,18}+[ \t]*+(?:\n|\Z)){3}",
    "jsonl": r'\s*+(?:(?:\[\s*+)?\{\s*+"|\[\s*+"(?:[^"\\\n]|\\.)*+"\s*+,\s*+")',
}
# How files start that are text, but whose lines are not documents.
_OTHER_FORMATS = {
    "XML or a web page": r"(?i)<(?:\?xml |!doctype |html\b)",
    "BibTeX": r"(?:.*+\n){0,5}?@[A-Za-z]++\{\s*+[^\s,]*+,\s++[\w-]++\s*+=",
    "RTF": r"\{\\rtf1",
    "a NoteExpress export": r"\{Reference Type\}:",
    "PubMed's abstracts as text": r"1\. (?:.*+\n){3,200}?PMID: \d",
}


def is_folder(path: StrPath, format: str) -> bool:
    if format != "auto" and format not in OPTIONS:
        raise ValueError(f"format must be 'auto' or one of {tuple(OPTIONS)}; got {format!r}.")
    return format == "folder" or (format == "auto" and path != "-" and Path(path).is_dir())


def detect_format(file: InputFile, options: Options) -> str:
    if file.first_bytes.startswith(b"PK\x03\x04"):
        return "xlsx"
    if file.is_parquet:
        return "parquet"
    for format, suffixes in _SUFFIXES.items():
        if suffix_of(file.path) in suffixes:
            return format
    if options.preferred.get("format") == "lines" and not options.given:
        return "lines"
    for format, pattern in _FIRST_LINES.items():
        if re.match(pattern, file.head):
            return format
    if file.path.name.startswith("docword."):
        return "uci"
    if options.given & {"delimiter", "header_line"}:
        return "table"
    if dialect := detect_dialect(file):
        return dialect
    if options.given & _COLUMNS or looks_like_table(file, options):
        return "table"
    _refuse_other_formats(file)
    n_tabs = {line.count("\t") for line in file.head.split("\n") if line.strip()}
    if len(n_tabs) == 1 and 0 not in n_tabs:
        file.notes.append("each line is a document: if its tabs part columns, use --format table")
    return "lines"


def _refuse_other_formats(file: InputFile) -> None:
    lines = file.head.strip().split("\n", 2)
    for kind, start in _OTHER_FORMATS.items():
        is_one_a_line = len(lines) > 1 and re.match(start, lines[1])
        if re.match(start, file.head.lstrip()) and not is_one_a_line:
            raise file.error(
                f"this looks like {kind}, which cannot be read. Export it as CSV, XLSX or RIS, or "
                "in PubMed's own format. If each line is a document, use --format lines."
            )


def read_pieces(path: StrPath, format: str, options: Options, *, streams: bool) -> Iterator[Corpus]:
    """A corpus in pieces of a size that suits its format. The last has all the notes."""
    from hlda._utils.progress import progress_bar

    if is_folder(path, format):
        _check_options(path, "folder", options)
        yield from read_folder(Path(path), options)
        return
    with open_file(path, options.encoding, options.preferred.get("encoding")) as file:
        if format == "auto":
            format = detect_format(file, options)
        _check_options(path, format, options)
        size = os.path.getsize(path) if path != "-" and file.path.is_file() else None
        with progress_bar("Reading", "B", size, unit_scale=True, leave=False) as bar:
            is_empty = True
            for piece in with_notes(_reader(file, format, options, streams), lambda: file.notes):
                bar.update(max(file.position - bar.n, 0))
                is_empty = False
                yield piece
        if is_empty:
            raise file.error("there are no documents.")


def _reader(file: InputFile, format: str, options: Options, streams: bool) -> Iterator[Corpus]:
    match format:
        case "lines":
            return _read_lines(file)
        case "table":
            return read_delimited(file, options)
        case "jsonl":
            return read_json(file, options)
        case "parquet":
            return read_parquet(file, options)
        case "xlsx":
            from hlda.readers._xlsx import read_xlsx

            return read_xlsx(file, options)
        case "ldac" | "uci" | "mtx":
            from hlda.readers import _counts  # loads NumPy and SciPy

            if format == "ldac":
                return _counts.read_ldac(file, options)
            read = _counts.read_uci if format == "uci" else _counts.read_matrix_market
            return read(file, options, streams=streams)
    return read_literature(file, options, format)


def _read_lines(file: InputFile) -> Iterator[Corpus]:
    for first, block in file.numbered_blocks():
        lines = list(map(str.strip, block.split("\n")))
        if ids := [str(number) for number, line in enumerate(lines, first) if line]:
            yield Corpus(list(filter(None, lines)), ids)


def _check_options(path: StrPath, format: str, options: Options) -> None:
    for name in sorted(options.given - OPTIONS[format]):
        raise ValueError(
            f"{path}: the option {name} does not apply to the format {format!r}. "
            "Leave it out, or name another format."
        )
