"""A folder, or a zip archive of one: a file is a document, or else a part of one export."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from hlda.readers import _formats
from hlda.readers._chats import SLACK_DAY, is_slack
from hlda.readers._corpus import Corpus, in_pieces, with_column, with_notes
from hlda.readers._documents import NO_TEXT, text_of
from hlda.readers._file import AnyPath, InputFile, Options, Source, open_file, suffix_of
from hlda.readers._formats import BY_SUFFIX, FORMATS
from hlda.readers._literature import DIALECTS, detect_dialect
from hlda.readers._meetings import has_turns, is_meeting
from hlda.readers._records import read_records

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst")
_OPEN_SUFFIXES = (*_TEXT_SUFFIXES, ".docx")  # these may hold a document or records
_N_PROBED = 5  # a guide or a list of people may come before the transcripts
_DOCUMENTS = "documents"  # the kind of a file that is one document, as against a format of records
_LITERATURE = "literature"
# Hidden files, Word's locks, and the marks that Spark leaves beside its parts.
_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$|_(?:SUCCESS|committed_\d+|started_\d+)$)")
_SKIPPED = "of other kinds skipped"
_READ_WHOLE = "of records or messages taken as one document each: choose them alone with --pattern"


class Listing(NamedTuple):
    names: list[str]  # paths within the folder
    kind: str
    n_skipped: int


def list_folder(folder: AnyPath, options: Options) -> Listing:
    """The files of the commonest kind, among those that the pattern chooses."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder.")
    pattern = options.pattern
    if pattern is not None and (not pattern or Path(pattern).is_absolute()):
        raise ValueError(f"pattern must be relative, such as '*.txt'; got {pattern!r}.")
    wanted = pattern or options.preferred.get("pattern")
    chosen = _visible(folder, wanted) if wanted else []
    visible = chosen if chosen or pattern else _visible(folder, "*")
    kinds = {name: _kind(name) or (_DOCUMENTS if chosen else None) for name in visible}
    counts = Counter(filter(None, kinds.values()))
    if not counts:
        wanted = f"named {pattern}" if pattern else "of text, records or messages"
        raise ValueError(
            f"{folder}: there are no files {wanted}. Name one file, or choose files with "
            "--pattern (pattern in Python)."
        )
    kind = max(counts, key=lambda kind: (counts[kind], kind == _DOCUMENTS))
    names = [name for name in visible if kinds[name] == kind]
    return Listing(names, kind, len(visible) - len(names))


def read_folder(folder: AnyPath, options: Options) -> Iterator[Corpus]:
    return _Folder(folder, options).read()


def read_archive(file: InputFile, options: Options) -> Iterator[Corpus]:
    with file.archive() as archive:
        archive.filename = file.place
        try:
            yield from read_folder(zipfile.Path(archive), options)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise file.error(f"this cannot be unpacked ({error}). Unpack it first.") from None


def _kind(name: str) -> str | None:
    suffix = suffix_of(name)
    format = BY_SUFFIX.get(suffix)
    if suffix in _TEXT_SUFFIXES or format in ("docx", "pdf"):
        return _DOCUMENTS
    if format in DIALECTS:
        return _LITERATURE
    if suffix == ".js" and PurePosixPath(name).name.startswith(("tweets.", "tweets-part")):
        return "jsonl"
    return None if format is None or "vocabulary" in FORMATS[format].options else format


def _visible(folder: AnyPath, pattern: str) -> list[str]:
    if isinstance(folder, zipfile.Path):
        members = (member.filename for member in folder.root.infolist() if not member.is_dir())
        names = (name for name in members if PurePosixPath(name).match(pattern))
    else:
        found = filter(Path.is_file, folder.rglob(pattern))
        names = (path.relative_to(folder).as_posix() for path in found)
    return sorted(name for name in names if not _HIDDEN.search(name))


class _Folder(Source):
    def __init__(self, path: AnyPath, options: Options) -> None:
        super().__init__(str(path).rstrip("/"))
        self._path, self._options = path, replace(options, pattern=None)
        self._names, self._kind, n_skipped = list_folder(path, options)
        self._counts = Counter({_SKIPPED: n_skipped})
        self._scans: list[str] = []

    def read(self) -> Iterator[Corpus]:
        kind = self._kind = self._look_inside()
        if kind == _DOCUMENTS:
            pieces = self._read_documents()
        elif kind != _LITERATURE and FORMATS[kind].records:
            pieces = self._read_records(kind)
        else:
            pieces = self._read_parts()
        return with_notes(pieces, self._all_notes)

    def _look_inside(self) -> str:
        """Several exports have no extension of their own, so the first few files tell."""
        if self._kind == "jsonl":
            days = [name for name in self._names if SLACK_DAY.search(name)]
            if days and self._detect(days[0]) == "slack":
                self._names = days  # the others list the users and the channels
                return "slack"
        texts = [name for name in self._names if suffix_of(name) in _TEXT_SUFFIXES]
        either = [name for name in self._names if suffix_of(name) in _OPEN_SUFFIXES]
        if self._kind != _DOCUMENTS or not either:
            return self._kind
        [(kind, _)] = Counter(map(self._detect, (texts or either)[:_N_PROBED])).most_common(1)
        if not kind:
            return self._kind
        parts = either if kind == "meeting" else texts
        self._counts[_SKIPPED] += len(self._names) - len(parts)
        self._names = parts
        return kind

    def _detect(self, name: str) -> str | None:
        with open_file(self._path / name, self._options) as file:
            return _kind_within(file)

    def _files(self) -> Iterator[tuple[str, InputFile]]:
        from hlda._utils.progress import progress_bar

        shared: dict[str, Any] = {}
        with progress_bar("Reading", "file", len(self._names), leave=False) as bar:
            for name in self._names:
                with open_file(self._path / name, self._options) as file:
                    file.folder = shared
                    is_unsure = self._kind != _DOCUMENTS and suffix_of(name) in _OPEN_SUFFIXES
                    if is_unsure and _kind_within(file) != self._kind:
                        self._counts[_SKIPPED] += 1
                    else:
                        yield name, file
                        self._counts.update(map(_of_files, file.notes))
                bar.update()

    def _read_documents(self) -> Iterator[Corpus]:
        if self._options.given:
            raise self.error(
                f"each file is a document, so {min(self._options.given)} does not apply. Leave it "
                "out, or name one file."
            )
        for piece in in_pieces(self._texts()):
            yield Corpus([text for _, text in piece], [name for name, _ in piece])
        if len(self._scans) == len(self._names):
            raise self.error(f"every file, such as {self._scans[0]!r}, {NO_TEXT}")

    def _texts(self) -> Iterator[tuple[str, str]]:
        for name, file in self._files():
            if (binary := _formats.detect_binary(file)) in ("docx", "pdf"):
                if text := text_of(file):
                    yield name, text
                    self._counts[_READ_WHOLE] += binary == "docx" and has_turns(text)
                else:
                    self._scans.append(name)
                continue
            yield name, "".join(file.blocks()).strip()
            self._counts[_READ_WHOLE] += _kind_within(file) is not None

    def _read_records(self, format: str) -> Iterator[Corpus]:
        """The files' records run on, so that the columns are chosen once for all."""
        _formats.check_options(self, format, self._options)
        *_, records_of, fields = FORMATS[format]
        assert records_of
        records = (
            {"file": name, **record}
            for name, file in self._files()
            for record in records_of(file, self._options)
        )
        return read_records(self, records, self._options, fields)

    def _read_parts(self) -> Iterator[Corpus]:
        options = self._options
        for name, file in self._files():
            format = self._kind if self._kind != _LITERATURE else detect_dialect(file)
            assert format
            _formats.check_options(self, format, options)
            file.n_documents = self.n_documents
            for piece in _formats.read_file(file, format, options):
                yield with_column(piece, "file", name)
            if self._kind != _LITERATURE:  # every part is read by the first one's columns
                options = replace(options, text_column=piece.text_columns)
            self.n_documents = file.n_documents

    def _all_notes(self) -> Iterator[str]:
        yield from self.notes
        yield from (f"{n} file(s) {note}" for note, n in self._counts.items() if n)
        if self._scans:
            names = ", ".join(map(repr, self._scans[:20])) + (", ..." if self._scans[20:] else "")
            yield f"{len(self._scans)} file(s) with no text skipped, which may be scans: {names}"


def _of_files(note: str) -> str:
    return note if note.startswith("decoded") else f"with {note}"


def _kind_within(file: InputFile) -> str | None:
    """The kind of records that a file holds, or None for a document."""
    if binary := _formats.detect_binary(file):
        if binary == "docx" and is_meeting(file):
            return "meeting"
        return "parquet" if binary == "parquet" else None
    if is_slack(file):
        return "slack"
    return _formats.detect_messages(file) or (detect_dialect(file) and _LITERATURE)
