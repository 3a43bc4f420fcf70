"""Read documents from tables, JSON, mail, chats, transcripts, folders and files of counts.

Any file may be gzipped, and "-" stands for standard input. A malformed file raises a ValueError
that names the file and the line.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from hlda.readers import _folder, _formats
from hlda.readers._corpus import Corpus, in_batches, join, with_notes
from hlda.readers._file import Options, StrPath, open_file

__all__ = ["FORMATS", "Corpus", "input_files", "read", "read_batches", "read_text"]

FORMATS = tuple(_formats.FORMATS)


def read(
    path: StrPath,
    format: str = "auto",
    *,
    encoding: str | None = None,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    delimiter: str | None = None,
    header_line: int | None = None,
    vocabulary: StrPath | None = None,
    transpose: bool = False,
    pattern: str | None = None,
    sheet: str | int | None = None,
    join_columns: bool | None = None,
    preferred: Mapping[str, Any] | None = None,
) -> Corpus:
    """Read a corpus. Whatever is not given is worked out, and listed in `Corpus.notes`.

    Parameters
    ----------
    path : str or path
        A file, a folder, a zip archive of one, or "-" for standard input.
    format : str
        One of `FORMATS`: "folder", "zip", "lines", "table" (CSV or TSV), "xlsx", "parquet",
        "jsonl" (any JSON), "docx", "pdf", the messages "mail", "whatsapp", "slack", "subtitles"
        and "meeting", the literature exports "ris", "pubmed", "wos", "refworks" and "endnote", or
        the counts "ldac", "uci" and "mtx". "auto" goes by the extension and the first lines.
    encoding : str, optional
        The text's encoding. By default it is detected.
    text_column : str or list of str, optional
        The column or field that holds the text, such as "body" or "data.body". Several are joined.
    id_column : str, optional
        The column or field that holds the ids.
    delimiter : str, optional
        A table's separator. By default one of comma, semicolon, tab and bar is detected.
    header_line : int, optional
        The line of a table's header, from 1. With 0 there is none, and the columns are named
        "1", "2" and so on.
    vocabulary : str or path, optional
        For counts, a file of one term a line, or a gensim dictionary saved as text. By default it
        is looked for beside `path`.
    transpose : bool
        Whether the rows of a Matrix Market file are terms, not documents.
    pattern : str, optional
        Which files of a folder to read, such as "*.log".
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1. By default the first with much text is
        read, and every other with the same header.
    join_columns : bool, optional
        By default a title is read with its body, and columns of one name, or of one question's
        options, are joined. False keeps them all apart.
    preferred : dict, optional
        Values for these options, such as those that another file was read with. Each applies
        only if it fits this file and the option is not given. But a table or records that lack
        the `text_column` are an error.

    Returns
    -------
    Corpus
        The documents, their ids, the other columns and any vocabulary.
    """
    options = _options(
        encoding=encoding,
        text_column=text_column,
        id_column=id_column,
        delimiter=delimiter,
        header_line=header_line,
        vocabulary=vocabulary,
        transpose=transpose,
        pattern=pattern,
        sheet=sheet,
        join_columns=join_columns,
        preferred=preferred,
    )
    return join(list(_read_pieces(path, format, options)))


def read_batches(
    path: StrPath, format: str = "auto", *, batch_size: int = 10_000, **options: Any
) -> Iterator[Corpus]:
    """Read the documents of `read` a batch at a time, in memory that does not grow with the file.

    Parameters
    ----------
    path, format, **options
        As for `read`.
    batch_size : int
        The number of documents in every batch but the last.

    Yields
    ------
    Corpus
        At least one batch, and no empty one. The last has all the notes. A batch lacks the fields
        that first appear after it, and without a vocabulary, LDA-C's terms that do.
    """
    if not isinstance(batch_size, Integral) or batch_size < 1:
        raise ValueError(f"batch_size must be a whole number from 1; got {batch_size!r}.")
    pieces = _read_pieces(path, format, _options(**options, streams=True))
    return in_batches(pieces, int(batch_size))


def read_text(
    path: StrPath, *, encoding: str | None = None, max_characters: int = 20_000_000
) -> str:
    """Read a small file whole, such as an outline, unzipped and decoded as `read` does it.

    Line ends become "\\n". A file of over `max_characters` is refused without being read on.
    """
    with open_file(path, Options(encoding)) as file:
        blocks, length = [], 0
        for block in file.blocks():
            if (length := length + len(block)) > max_characters:
                raise file.error(f"this file may have at most {max_characters:,} characters.")
            blocks.append(block)
        return "".join(blocks)


def input_files(path: StrPath, format: str = "auto", **options: Any) -> list[Path]:
    """List the files that `read` would open: a folder's, or one file and its vocabulary."""
    from hlda.readers._counts import vocabulary_beside  # loads NumPy and SciPy

    chosen = _options(**options)
    if _is_folder(path, format):
        return [Path(path, name) for name in _folder.list_folder(Path(path), chosen).names]
    vocabulary = chosen.vocabulary
    if vocabulary is None and path != "-" and (beside := vocabulary_beside(Path(path))):
        if format == "auto":
            with open_file(path, chosen) as file:
                format = _formats.detect_format(file, chosen)
        vocabulary = beside if "vocabulary" in _formats.FORMATS[format].options else None
    return [Path(name) for name in (path, vocabulary) if name is not None and name != "-"]


def _options(
    transpose: bool = False,
    join_columns: bool | None = None,
    preferred: Mapping[str, Any] | None = None,
    **others: Any,
) -> Options:
    preferred = {name: value for name, value in (preferred or {}).items() if value is not None}
    joins = preferred.get("join_columns", True) if join_columns is None else join_columns
    return Options(transpose=transpose or None, join_columns=joins, preferred=preferred, **others)


def _is_folder(path: StrPath, format: str) -> bool:
    if format != "auto" and format not in FORMATS:
        raise ValueError(f"format must be 'auto' or one of {FORMATS}; got {format!r}.")
    return format == "folder" or (format == "auto" and path != "-" and Path(path).is_dir())


def _read_pieces(path: StrPath, format: str, options: Options) -> Iterator[Corpus]:
    """A corpus in pieces of a size that suits its format. The last has all the notes."""
    from hlda._utils.progress import progress_bar

    if _is_folder(path, format):
        yield from _folder.read_folder(Path(path), options)
        return
    with open_file(path, options) as file:
        if format == "auto":
            format = _formats.detect_format(file, options)
        if format == "zip":
            yield from _folder.read_archive(file, options)
            return
        _formats.check_options(file, format, options)
        size = Path(path).stat().st_size if path != "-" and file.path.is_file() else None
        with progress_bar("Reading", "B", size, unit_scale=True, leave=False) as bar:
            is_empty = True
            for piece in with_notes(_formats.read_file(file, format, options), lambda: file.notes):
                bar.update(max(file.position - bar.n, 0))
                is_empty = False
                yield piece
        if is_empty:
            raise file.error("there are no documents.")
