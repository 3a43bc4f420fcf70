"""One file as text: unzipped, decoded, and with Unix line ends."""

from __future__ import annotations

import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

StrPath = str | os.PathLike[str]

# Left to choose among every code page, the detector reads Windows-1252 as a Central European one.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"%PDF-": "a PDF",
    b"PAR1\x15": "a Parquet file",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
}
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str
    encoding: str

    @property
    def notes(self) -> tuple[str, ...]:
        is_plain = self.encoding == "utf_8"
        return () if is_plain else (f"decoded as {self.encoding.replace('_', '-')}",)

    def lines(self, start: int = 0) -> Iterator[str]:
        """Yield lines with their ends. `str.splitlines` would also break at form feeds."""
        return (line[0] for line in _LINE.finditer(self.text, start))

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the number and stripped text of each line that is not blank."""
        for number, line in enumerate(self.lines(), 1):
            if stripped := line.strip():
                yield number, stripped

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def error(self, problem: str, line: int | None = None) -> ValueError:
        place = self.path if line is None else f"{self.path}, line {line}"
        return ValueError(f"{place}: {problem}")


def open_text(path: StrPath, encoding: str | None) -> TextFile:
    """Read a whole file, or standard input for "-"."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    path = Path(path)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: the gzip data is cut short or corrupt ({error}).") from None
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise ValueError(f"{path}: this is {kind}. Unpack it, or save it as CSV or text.")
    text, encoding = _decode(data, path, encoding)
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    file = TextFile(path, text, encoding)
    if text.count("\0") > len(text) / 10:
        raise file.error("this is full of NUL characters. If it is text, name its encoding.")
    return file


def suffix_of(path: Path) -> str:
    """The lower-case extension, looking past ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _decode(data: bytes, path: Path, encoding: str | None) -> tuple[str, str]:
    if encoding is None:
        matches = from_bytes(
            data,
            steps=32,  # with its default sample, Windows apostrophes pass for Chinese
            chunk_size=4096,
            threshold=1.0,
            cp_isolation=_ENCODINGS,
            preemptive_behaviour=False,
        )
        # They come best first, but other encodings are almost never valid UTF-8 by chance.
        match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
        if match is None:
            raise ValueError(
                f"{path}: this is not UTF-8, UTF-16, GB18030 or Windows-1252 text. "
                "If it is text, name its encoding."
            )
        return str(match), match.encoding
    try:
        return data.decode(encoding), encoding
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}. Try utf-8, gb18030 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ValueError(f"{path}, line {line}: not valid {encoding} ({error.reason}).") from None
