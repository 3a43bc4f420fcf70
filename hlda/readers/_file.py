"""What every reader is given: the options, and a file as a stream of unzipped, decoded text."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

StrPath = str | os.PathLike[str]
AnyPath = Path | zipfile.Path

BLOCK_BYTES = 2**20
# Text packs to between a third and a thirtieth of its size.
MAX_UNPACKED_RATIO = 200
FREELY_UNPACKED_BYTES = 2**28

ZIP, PDF, PARQUET = b"PK\x03\x04", b"%PDF-", b"PAR1\x15"
_NOT_TEXT = {
    ZIP: "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office document, or an Outlook message",
    b"!BDN": "an Outlook data file",
    b"SQLite format 3": "a SQLite database",
    PDF: "a PDF",
    PARQUET: "a Parquet file",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
}
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NAME_THE_ENCODING = "If it is text, name its encoding with --encoding (encoding in Python)."


@dataclass(frozen=True)
class Options:
    """The keywords of `read`. Those given must hold; the `preferred` ones apply where they fit."""

    encoding: str | None = None
    text_column: str | Sequence[str] | None = None
    id_column: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    vocabulary: StrPath | None = None
    transpose: bool | None = None
    pattern: str | None = None
    sheet: str | int | None = None
    join_columns: bool = True
    preferred: Mapping[str, Any] = field(default_factory=dict)
    streams: bool = False  # whether the caller takes batches

    def __post_init__(self) -> None:
        delimiter, line = self.delimiter, self.header_line
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise ValueError(f"delimiter must be one character, such as ';'; got {delimiter!r}.")
        if line is not None and line < 0:
            raise ValueError(f"header_line must be a line number, or 0 for none; got {line}.")
        if not all(isinstance(name, str) for name in (*self.text_names, self.id_column or "")):
            raise TypeError("text_column and id_column take names, as strings, such as '2'.")

    @property
    def given(self) -> set[str]:
        """The names of the options that were given, of those that only some formats take."""
        names = {name for name, value in vars(self).items() if value is not None}
        return names - {"encoding", "join_columns", "preferred", "streams"}

    @property
    def text_names(self) -> list[str]:
        """The text columns that were given, or else preferred."""
        names = self.text_column or self.preferred.get("text_column") or []
        return (
            list(names) if isinstance(names, Sequence) and not isinstance(names, str) else [names]
        )

    @property
    def asked_names(self) -> list[str]:
        """The text and id columns that were given or preferred."""
        id_name = self.id_column or self.preferred.get("id_column")
        return self.text_names + ([id_name] if id_name else [])


class FileError(ValueError):
    """A fault of a file, with the file's name in its message."""


class Source:
    """A file or a folder, as errors and notes speak of it."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.notes: list[str] = []
        self.n_documents = 0

    def number(self, n_documents: int) -> list[str]:
        """The ids of the next documents, for when they have none of their own."""
        first = self.n_documents + 1
        self.n_documents += n_documents
        return list(map(str, range(first, first + n_documents)))

    def error(self, problem: str, line: int | None = None) -> ValueError:
        place = self.place if line is None else f"{self.place}, line {line}"
        return FileError(f"{place}: {problem}")

    @contextmanager
    def blaming(self, kind: str, advice: str) -> Iterator[None]:
        """Name the file in whatever a library raises on it, which may be of any class."""
        try:
            yield
        except (FileError, MemoryError):
            raise
        except Exception as error:
            raise self.error(f"this cannot be read as {kind} ({error}). {advice}") from error

    def check_unpacked(self, n_unpacked: int, n_packed: int) -> None:
        if n_unpacked > max(FREELY_UNPACKED_BYTES, MAX_UNPACKED_RATIO * n_packed):
            raise self.error(
                f"this unpacks to over {FREELY_UNPACKED_BYTES >> 20} MiB and over "
                f"{MAX_UNPACKED_RATIO} times its size, which is the limit. If that is right, "
                "unpack it, or save it as CSV, first."
            )


class InputFile(Source):
    """A file that is read once, from start to end, so that it may be a pipe."""

    def __init__(self, path: AnyPath, stream: IO[bytes], options: Options) -> None:
        super().__init__(str(path))
        self.path = path
        self.folder: dict[str, Any] | None = None  # what a reader keeps between a folder's files
        self._stream, self._packed = stream, _CountedStream(stream)
        self._is_gzipped = self._packed.start == b"\x1f\x8b"
        self._bytes = self._unpack()
        self.first_bytes = next(self._bytes)
        text = self._decode(options.encoding, options.preferred.get("encoding"))
        self._text = self._whole_lines(text)

    @cached_property
    def head(self) -> str:
        """The first block of text, which can be looked at before reading."""
        return next(self._text, "")

    def blocks(self) -> Iterator[str]:
        """The text, in blocks of whole lines."""
        return chain([self.head], self._text)

    def byte_blocks(self) -> Iterator[bytes]:
        """The bytes, for a format that names its own encodings."""
        return chain([self.first_bytes], self._bytes)

    def numbered_blocks(self) -> Iterator[tuple[int, str]]:
        """Each block, with the number of its first line."""
        line = 1
        for block in self.blocks():
            yield line, block
            line += block.count("\n")

    @cached_property
    def seekable(self) -> tuple[IO[bytes], int]:
        """The bytes of a format that is not read in order, and their packed size."""
        if self._is_gzipped or isinstance(self.path, zipfile.Path) or not self._stream.seekable():
            return io.BytesIO(b"".join(self.byte_blocks())), self._packed.n_read
        size = self._stream.seek(0, os.SEEK_END)
        self._stream.seek(0)
        return self._stream, size

    def archive(self) -> zipfile.ZipFile:
        """The file as a zip archive, which an Office document is."""
        stream, size = self.seekable
        with self.blaming("a zip archive", "Unpack it, or save it as CSV, XLSX or text."):
            archive = zipfile.ZipFile(stream)
        self.check_unpacked(sum(member.file_size for member in archive.infolist()), size)
        return archive

    @property
    def position(self) -> int:
        return self._stream.tell() if self._stream.seekable() else self._packed.n_read

    def _unpack(self) -> Iterator[bytes]:
        """Yield full blocks, and then a last one that is shorter."""
        stream: Any = self._packed
        if self._is_gzipped:
            stream = gzip.GzipFile(fileobj=stream, mode="rb")
        held: deque[bytes] = deque()
        n_unpacked, is_last = 0, False
        while not is_last:
            try:
                held.append(stream.read(BLOCK_BYTES))
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise self.error(f"the gzip data is cut short or corrupt ({error}).") from None
            n_unpacked, is_last = n_unpacked + len(held[-1]), len(held[-1]) < BLOCK_BYTES
            self.check_unpacked(n_unpacked, self._packed.n_read)
            # What may prove to be past the limit is not parsed yet, so that refusing is quick.
            while held and (is_last or n_unpacked <= MAX_UNPACKED_RATIO * self._packed.n_read):
                yield held.popleft()

    def _decode(self, encoding: str | None, preferred: str | None) -> Iterator[tuple[str, bool]]:
        """Yield pieces of text, and whether each is the last."""
        for signature, kind in _NOT_TEXT.items():
            if self.first_bytes.startswith(signature):
                raise self.error(f"this is {kind}. Unpack it, or save it as CSV, XLSX or text.")
        decoder, line = _decoder(encoding or "ascii", self.first_bytes), 1
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        for data in self.byte_blocks():
            is_last = len(data) < BLOCK_BYTES
            # ASCII says nothing of the encoding, so the detector waits for the first other byte.
            if encoding is None and (not data.isascii() or _is_full_of_nuls(data)):
                data += next(self._bytes, b"")
                is_last = len(data) < 2 * BLOCK_BYTES
                if (encoding := detect_encoding(data, preferred)) is None:
                    raise self.error(f"this does not look like text. {_NAME_THE_ENCODING}")
                decoder = _decoder(encoding, data)
                if not encoding.startswith("utf-8"):
                    self.notes.insert(0, f"decoded as {encoding}")
            try:
                text = newlines.decode(decoder.decode(data, is_last), is_last)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    before = error.object[: error.start].decode(error.encoding, "replace")
                    line += before.count("\n")
                raise self.error(
                    f"not valid {encoding}. Mend this line, or name the right encoding with "
                    "--encoding (encoding in Python).",
                    line,
                ) from None
            if _is_full_of_nuls(text):
                raise self.error(f"this is full of NUL characters. {_NAME_THE_ENCODING}")
            line += text.count("\n")
            yield text, is_last

    @staticmethod
    def _whole_lines(pieces: Iterator[tuple[str, bool]]) -> Iterator[str]:
        held: list[str] = []
        for text, is_last in pieces:
            end = len(text) if is_last else text.rfind("\n") + 1
            if end or is_last:
                block = "".join([*held, text[:end]])
                held.clear()
                # Joining files leaves byte order marks inside, and DOS ends a file with Ctrl-Z.
                yield block.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a")
            held.append(text[end:])


class _CountedStream:
    """A stream whose first two bytes are known before it is read."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.start = self._unread = stream.read(2)
        self.n_read = 0

    def read(self, size: int) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        data += self._stream.read(size - len(data))
        self.n_read += len(data)
        return data


def detect_encoding(data: bytes, preferred: str | None) -> str | None:
    # One stray byte rules UTF-8 out for chardet, which then garbles every other character.
    text = data.decode(errors="replace")
    n_wide = len(text) - len(text.encode("ascii", "ignore"))
    if n_wide >= 2 * text.count("\ufffd") and n_wide and not _is_full_of_nuls(data):
        return "utf-8"
    import chardet

    found = chardet.detect(
        re.sub(rb"\A(?:[\x01-\x7f]{1024})*+", b"", data),  # it weighs only the first bytes
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC,
        max_bytes=BLOCK_BYTES,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if preferred and not (found or "").startswith("utf"):
        with suppress(ValueError):
            _decoder(preferred, data).decode(data)
            return preferred
    return found


def _decoder(encoding: str, start: bytes) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as "zip"
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}. Try utf-8, gb18030 or cp1252.") from None
    name = codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32") and not start.startswith(WIDE_MARKS):
        name += "-le"  # as `bytes.decode` has it; the incremental decoder wants a mark
    return codecs.getincrementaldecoder(name)()


def _is_full_of_nuls(content: Any) -> bool:
    nul = "\0" if isinstance(content, str) else b"\0"
    return nul in content and content.count(nul) > len(content) / 10


@contextmanager
def open_file(path: StrPath | zipfile.Path, options: Options) -> Iterator[InputFile]:
    """Open a file, which may be in an archive, or standard input for "-"."""
    found = path if isinstance(path, zipfile.Path) else Path(path)
    with nullcontext(sys.stdin.buffer) if path == "-" else found.open("rb") as stream:
        yield InputFile(found, stream, options)


def lines_of(blocks: Iterator[str] | list[str]) -> Iterator[str]:
    """Lines with their ends. `str.splitlines` would also break at form feeds."""
    return chain.from_iterable(map(io.StringIO, blocks))


def suffix_of(name: str) -> str:
    """The lower-case extension, looking past ".gz"."""
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]
