"""A folder of text files, or of the parts of one literature export or Parquet table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hlda.readers._corpus import Corpus, in_pieces, with_notes
from hlda.readers._file import InputFile, Options, open_file, suffix_of
from hlda.readers._literature import SUFFIXES, detect_dialect, read_literature
from hlda.readers._parquet import read_parquet

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst")
_PART_SUFFIXES = (".parquet", *SUFFIXES)
_SKIPPED = "of other kinds skipped"
_READ_WHOLE = "of literature records taken as one document each: choose them alone with --pattern"


def list_folder(folder: Path, options: Options) -> tuple[list[str], int]:
    """The paths of the files to read, within the folder, and how many others were skipped."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder.")
    pattern = options.pattern
    if pattern is not None and (not pattern or Path(pattern).is_absolute()):
        raise ValueError(f"pattern must be relative, such as '*.txt'; got {pattern!r}.")
    wanted = pattern or options.preferred.get("pattern")
    if wanted and (names := _visible(folder, wanted)):
        return names, 0
    visible = [] if pattern else _visible(folder, "*")
    suffixes = {name: suffix_of(Path(name)) for name in visible}
    names = [name for name in visible if suffixes[name] in _TEXT_SUFFIXES]
    if all(name.startswith("_") for name in names):  # Spark leaves "_SUCCESS" beside its parts
        names = [name for name in visible if suffixes[name] in _PART_SUFFIXES] or names
    if not names:
        wanted = pattern or "*.txt, *.text, *.md, *.rst or without an extension"
        raise ValueError(
            f"{folder}: there are no files named {wanted}. Name one file, or choose files with "
            "--pattern (pattern in Python)."
        )
    return names, len(visible) - len(names)


def read_folder(folder: Path, options: Options) -> Iterator[Corpus]:
    """A file is a document, unless the first holds records: then a record is."""
    names, n_skipped = list_folder(folder, options)
    notes = Counter({_SKIPPED: n_skipped})
    with open_file(folder / names[0], options.encoding, options.preferred.get("encoding")) as first:
        read = _read_parts if first.is_parquet or detect_dialect(first) else _read_texts
    if read is _read_texts and options.given - {"pattern"}:
        raise ValueError(
            f"{folder}: each file is a document, so text_column and id_column do not apply. Leave "
            "them out, or name one file."
        )
    pieces = read(_opened(folder, names, options), options, notes)
    yield from with_notes(pieces, lambda: (f"{n} file(s) {note}" for note, n in notes.items() if n))


def _opened(folder: Path, names: list[str], options: Options) -> Iterator[tuple[str, InputFile]]:
    from hlda._utils.progress import progress_bar

    preferred = options.preferred.get("encoding")
    with progress_bar("Reading", "file", len(names), leave=False) as bar:
        for name in names:
            with open_file(folder / name, options.encoding, preferred) as file:
                yield name, file
            bar.update()


def _read_texts(
    files: Iterator[tuple[str, InputFile]], options: Options, notes: Counter[str]
) -> Iterator[Corpus]:
    def text_of(file: InputFile) -> str:
        text = "".join(file.blocks()).strip()
        notes.update([*file.notes, *([_READ_WHOLE] if detect_dialect(file) else [])])
        return text

    for piece in in_pieces((name, text_of(file)) for name, file in files):
        yield Corpus([text for _, text in piece], [name for name, _ in piece])


def _read_parts(
    files: Iterator[tuple[str, InputFile]], options: Options, notes: Counter[str]
) -> Iterator[Corpus]:
    n_records = 0
    for _, file in files:
        file.n_documents = n_records
        if file.is_parquet:
            for piece in read_parquet(file, options):
                yield piece
            # Every part must be read by the column that was chosen for the first.
            options = replace(options, text_column=piece.text_columns)
        elif dialect := detect_dialect(file):
            yield from read_literature(file, options, dialect)
        else:
            notes[_SKIPPED] += 1
            continue
        n_records = file.n_documents
        notes.update(f"with {note}" for note in file.notes)


def _visible(folder: Path, pattern: str) -> list[str]:
    found = (path.relative_to(folder) for path in folder.rglob(pattern) if path.is_file())
    return sorted(p.as_posix() for p in found if not any(part.startswith(".") for part in p.parts))
