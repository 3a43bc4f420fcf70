"""Plain text: one document a line, or one a file."""

from __future__ import annotations

from pathlib import Path

from hlda.readers._corpus import Corpus
from hlda.readers._file import TextFile, open_text, suffix_of

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst")


def parse_lines(file: TextFile) -> Corpus:
    lines = list(file.filled_lines())
    if not lines:
        raise file.error("there are no documents.")
    return Corpus([text for _, text in lines], [str(n) for n, _ in lines], notes=file.notes)


def parse_folder(folder: Path, pattern: str | None, encoding: str | None) -> Corpus:
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder.")
    if pattern is not None and (not pattern or Path(pattern).is_absolute()):
        raise ValueError(f"pattern must be relative, such as '*.txt'; got {pattern!r}.")
    found = [path.relative_to(folder) for path in folder.rglob(pattern or "*") if path.is_file()]
    visible = [path for path in found if not any(part.startswith(".") for part in path.parts)]
    ids = sorted(
        path.as_posix() for path in visible if pattern or suffix_of(path) in _TEXT_SUFFIXES
    )
    if not ids:
        wanted = pattern or "*.txt, *.text, *.md, *.rst or without an extension"
        raise ValueError(
            f"{folder}: there are no files named {wanted}. Name one file, or choose files with "
            "--pattern (pattern in Python)."
        )
    documents = []
    notes: dict[str, int] = {}
    for name in ids:
        file = open_text(folder / name, encoding)
        documents.append(file.text.strip())
        for note in file.notes:
            notes[note] = notes.get(note, 0) + 1
    if len(visible) > len(ids):
        notes["of other kinds skipped"] = len(visible) - len(ids)
    return Corpus(documents, ids, notes=tuple(f"{n} file(s) {note}" for note, n in notes.items()))
