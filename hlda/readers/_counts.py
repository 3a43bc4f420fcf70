"""Files of word counts: LDA-C, UCI bag of words and Matrix Market, and their terms."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.settings import MAX_TERMS, MAX_TOKENS
from hlda.readers._corpus import Corpus
from hlda.readers._file import InputFile, Options, open_file

# A header could otherwise make a few bytes ask for gigabytes.
MAX_EMPTY_DOCUMENTS = 1_000_000

_INTEGER = r"[0-9]{1,18}+"
_REAL = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]{1,3})?+"
_GAP = r"[ \t]++"
_LDAC_LINE = re.compile(f"{_INTEGER}(?:{_GAP}{_INTEGER}:{_REAL})*+")
_UCI_HEADER = re.compile(rf"\s*+({_INTEGER})[ \t]*+(?:\n|\Z)" * 3, re.ASCII)
_MATRIX_MARKET_HEADER = re.compile(
    rf"\s*+%%MatrixMarket{_GAP}matrix{_GAP}(coordinate|array){_GAP}"
    rf"(integer|unsigned-integer|real|double|pattern){_GAP}(general|symmetric)[ \t]*+\n"
    rf"(?:\s*+%.*+\n)*+\s*+(.*+)\n?",
    re.IGNORECASE | re.ASCII,
)
_DICTIONARY_LINE = re.compile(r"([0-9]{1,18})\t(.*)\t[0-9]+")  # id, term, number of documents
_UNNAMED = "---"  # what gensim writes for an id that has no term
_MOST_UNNAMED = 1_000_000


class _Body(NamedTuple):
    """What a header promises of the lines below it."""

    start: int
    n_entries: int
    indices: dict[str, int]  # the name and the greatest value of each index
    has_count: bool = True


def read_ldac(file: InputFile, options: Options) -> Iterator[Corpus]:
    terms = _read_vocabulary(file, options)
    limit, n_terms = (MAX_TERMS, 1) if terms is None else (len(terms), len(terms))
    for first, block in file.numbered_blocks():
        lines = _filled_lines(block, first)
        if not lines:
            continue
        for number, line in lines:
            if not _LDAC_LINE.fullmatch(line):
                raise file.error(f"expected 'N term:count ...', but found {line!r:.60}.", number)
        sizes = np.array([line.count(":") for _, line in lines])
        starts = np.concatenate([[0], sizes.cumsum()])
        text = " ".join(line for _, line in lines).replace(":", " ")
        is_real = any(sign in text for sign in ".eE")
        numbers = np.fromstring(text, dtype=np.float64 if is_real else np.int64, sep=" ")
        at_size = 2 * starts[:-1] + np.arange(len(lines))
        for row in np.flatnonzero(numbers[at_size] != sizes)[:1]:
            problem = f"the line promises {int(numbers[at_size[row]])} terms but has {sizes[row]}."
            raise file.error(problem, lines[row][0])
        columns, values = np.delete(numbers, at_size).reshape(-1, 2).T
        for k in np.flatnonzero((columns >= limit) | (values > MAX_TOKENS))[:1]:
            where = "the limit" if terms is None else "the vocabulary"
            problem = f"term {int(columns[k])} is past {where} of {limit:,} terms."
            if columns[k] < limit:
                problem = f"the count {values[k]} is past the limit of {MAX_TOKENS:,}."
            raise file.error(problem, lines[starts.searchsorted(k, "right") - 1][0])
        n_terms = max(n_terms, int(columns.max(initial=0)) + 1)
        parts = (_narrowed(values), columns.astype(np.int32), starts.astype(np.int32))
        yield _corpus(file, sparse.csr_array(parts, (len(lines), n_terms)), terms)


def read_uci(file: InputFile, options: Options) -> Iterator[Corpus]:
    header = _UCI_HEADER.match(file.head)
    if header is None:
        raise file.error("expected the numbers of documents, terms and entries, a line each.", 1)
    n_documents, n_terms, n_entries = map(int, header.groups())
    shape = _checked_shape(file, n_documents, n_terms, n_entries)
    terms = _terms_for(file, options, shape, advice="")
    body = _Body(header.end(), n_entries, {"document": n_documents, "term": n_terms})
    return _documents(file, _entries(file, body), shape, terms, options.streams)


def read_matrix_market(file: InputFile, options: Options) -> Iterator[Corpus]:
    """SciPy's reader cannot stream, takes "1,5" for 1, and trusts the sizes."""
    header = _MATRIX_MARKET_HEADER.match(file.head)
    if header is None:
        raise file.error("expected '%%MatrixMarket matrix coordinate integer general' or akin.", 1)
    storage, field, symmetry, sizes = map(str.lower, header.groups())
    is_dense, is_symmetric = storage == "array", symmetry == "symmetric"
    line = file.head.count("\n", 0, header.start(4)) + 1
    if not re.fullmatch(_GAP.join([_INTEGER] * (2 if is_dense else 3)), sizes.strip(" \t")):
        raise file.error(f"expected the sizes, but found {sizes!r:.60}.", line)
    n_rows, n_columns, *stated = map(int, sizes.split())
    if is_symmetric and n_rows != n_columns:
        raise file.error("a symmetric matrix must be square.", line)
    n_cells = n_rows * (n_rows + 1) // 2 if is_symmetric else n_rows * n_columns
    n_entries = n_cells if is_dense else stated[0]
    transpose = options.transpose or options.preferred.get("transpose")
    n_documents, n_terms = (n_columns, n_rows) if transpose else (n_rows, n_columns)
    shape = _checked_shape(file, n_documents, n_terms, n_entries)
    advice = " If terms are the rows, use --transpose (transpose in Python)."
    terms = _terms_for(file, options, shape, advice)

    indices = {} if is_dense else {"row": n_rows, "column": n_columns}
    blocks = _entries(file, _Body(header.end(), n_entries, indices, is_dense or field != "pattern"))
    if is_dense:
        blocks = iter([_dense_entries(np.concatenate(list(blocks))[:, 0], n_rows, is_symmetric)])
    if is_symmetric:
        blocks = (np.vstack([b, b[b[:, 0] != b[:, 1]][:, [1, 0, 2]]]) for b in blocks)
    if transpose:
        blocks = (block[:, [1, 0, 2]] for block in blocks)
    return _documents(file, blocks, shape, terms, options.streams and not is_symmetric)


def _dense_entries(values: np.ndarray, n_rows: int, is_symmetric: bool) -> np.ndarray:
    """The cells run down each column, from the diagonal if the matrix is symmetric."""
    filled = np.flatnonzero(values)
    if is_symmetric:
        columns, rows = (index[filled] for index in np.triu_indices(n_rows))
    else:
        columns, rows = np.divmod(filled, n_rows)
    return np.column_stack([rows + 1, columns + 1, values[filled]])


def _entries(file: InputFile, body: _Body) -> Iterator[np.ndarray]:
    """Blocks of checked entries: the indices, from 1, and then the count."""
    parts = dict.fromkeys(body.indices, _INTEGER) | ({"count": _REAL} if body.has_count else {})
    malformed = re.compile(rf"^(?![ \t]*+(?:{_GAP.join(parts.values())})?[ \t]*+$).+", re.MULTILINE)
    least, most = [1] * len(body.indices) + [0], [*body.indices.values(), MAX_TOKENS]
    start, n_found = body.start, 0
    for first, block in file.numbered_blocks():
        first, block, start = first + block.count("\n", 0, start), block[start:], 0
        if not block.strip(" \t\n"):
            continue
        entries = _whole_numbers(block, len(parts))
        if entries is None and (bad := malformed.search(block)):
            raise file.error(
                f"expected '{' '.join(parts)}', with no negative number, but found {bad[0]!r:.60}.",
                first + block.count("\n", 0, bad.start()),
            )
        if entries is None:
            entries = np.loadtxt(io.StringIO(block), ndmin=2)
        if not body.has_count:
            entries = np.column_stack([entries, np.ones(len(entries))])
        for k in np.flatnonzero(((entries < least) | (entries > most)).any(axis=1))[:1]:
            ranges = "".join(
                f"{name}s must run from 1 to {n:,}, " for name, n in body.indices.items()
            )
            problem = f"{ranges}and counts up to {MAX_TOKENS:,}.".removeprefix("and ")
            raise file.error(problem, _filled_lines(block, first)[k][0])
        n_found += len(entries)
        yield entries
    if n_found != body.n_entries:
        raise file.error(
            f"the header promises {body.n_entries:,} entries, but there are {n_found:,}."
        )


def _whole_numbers(block: str, width: int) -> np.ndarray | None:
    """The usual block, of digits alone, which NumPy can check as it parses."""
    if block.encode().translate(None, b"0123456789 \t\n"):
        return None
    try:
        entries = np.loadtxt(block.split("\n"), np.int64, comments=None, ndmin=2)
    except ValueError:
        return None
    return entries if entries.shape[1] == width else None


def _documents(
    file: InputFile,
    blocks: Iterator[np.ndarray],
    shape: tuple[int, int],
    terms: list[str] | None,
    streams: bool,
) -> Iterator[Corpus]:
    """Hand documents on once the entries have passed them, if the first entries are in order."""
    held, n_read = [np.empty((0, 3))], 0
    for block in chain(blocks, [None]):
        if block is None:
            end = shape[0]
        else:
            n_read += len(block)
            if block[:, 0].min(initial=shape[0]) <= file.n_documents:
                raise file.error(
                    "the entries are not in order of document, so they cannot be read in batches. "
                    "Sort them by document, or read the file whole."
                )
            held.append(block)
            streams = streams and bool(file.n_documents or (np.diff(block[:, 0]) >= 0).all())
            # A block is held back, so that a small file is whole before any of it is handed on.
            if not streams or len(held) < 3 or not len(block):
                continue
            end = min(int(block[:, 0].min()) - 1, n_read + MAX_EMPTY_DOCUMENTS)
            if end <= file.n_documents:
                continue
        entries = np.concatenate(held)
        is_done = entries[:, 0] <= end
        held = [np.empty((0, 3)), entries[~is_done]]
        rows, columns, values = (entries if block is None else entries[is_done]).T
        cells = ((rows - 1 - file.n_documents).astype(np.int32), (columns - 1).astype(np.int32))
        counts = sparse.csr_array((_narrowed(values), cells), (end - file.n_documents, shape[1]))
        yield _corpus(file, counts, terms)


def _checked_shape(
    file: InputFile, n_documents: int, n_terms: int, n_entries: int
) -> tuple[int, int]:
    if not 1 <= n_terms <= MAX_TERMS:
        raise file.error(f"the header promises {n_terms:,} terms; 1 to {MAX_TERMS:,} can be read.")
    if not 1 <= n_documents <= n_entries + MAX_EMPTY_DOCUMENTS:
        raise file.error(
            f"the header promises {n_documents:,} documents in {n_entries:,} entries. There must "
            f"be at least one document, and at most {MAX_EMPTY_DOCUMENTS:,} empty ones."
        )
    return n_documents, n_terms


def _terms_for(
    file: InputFile, options: Options, shape: tuple[int, int], advice: str
) -> list[str] | None:
    terms = _read_vocabulary(file, options)
    n_documents, n_terms = shape
    if terms is None or len(terms) == n_terms:
        return terms
    mismatch = f"there are {n_terms:,} terms, but the vocabulary has {len(terms):,}."
    if len(terms) < n_terms or (advice and len(terms) == n_documents):
        raise file.error(
            f"{mismatch}{advice} Name the right one with --vocabulary (vocabulary in Python)."
        )
    # gensim counts terms only as far as the last one that is used.
    warnings.warn(f"{file.path}: {mismatch} Its first {n_terms:,} are used.", stacklevel=2)
    return terms[:n_terms]


def _filled_lines(block: str, first: int) -> list[tuple[int, str]]:
    lines = enumerate(map(str.strip, block.split("\n")), first)
    return [(number, line) for number, line in lines if line]


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Integers, unless some are fractions, as weights are."""
    whole = values.astype(np.int64)
    return whole if (whole == values).all() else values.copy()


def _corpus(file: InputFile, counts: sparse.csr_array, terms: list[str] | None) -> Corpus:
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return Corpus(counts, file.number(counts.shape[0]), terms)


def _read_vocabulary(counts: InputFile, options: Options) -> list[str] | None:
    path = options.vocabulary or vocabulary_beside(Path(str(counts.path)))
    if path is None:
        counts.notes.append("no vocabulary file")
        return None
    with open_file(path, Options(options.encoding)) as file:
        text = "".join(file.blocks()).rstrip()
    if not text:
        raise file.error("there are no terms.")
    lines = [line.strip() for line in text.split("\n")]
    terms = _dictionary_terms(file, lines) or lines
    if "" in terms:
        # Skipping it or keeping it could each shift every later term.
        raise file.error("a vocabulary cannot have a blank line.", terms.index("") + 1)
    counts.notes += [f"terms from {file.path}", *file.notes]
    if terms.count(_UNNAMED) > 1:
        return [f"{term}{k}" if term == _UNNAMED else term for k, term in enumerate(terms)]
    return terms


def vocabulary_beside(counts: Path) -> Path | None:
    """Look under the names that UCI, gensim and Blei's programs use."""
    if not counts.is_file():
        return None
    name = counts.name.removesuffix(".gz")
    stem = name.rpartition(".")[0] or name
    names = [f"{name}.vocab", f"{stem}.vocab", f"{stem}-voc.dat", "vocab.txt"]
    if name.startswith("docword."):
        names.insert(0, name.replace("docword", "vocab", 1))
    paths = (counts.with_name(name + end) for name in names for end in ("", ".gz"))
    return next((path for path in paths if path.is_file()), None)


def _dictionary_terms(file: InputFile, lines: list[str]) -> list[str] | None:
    """A dictionary's lines are in the order of the alphabet, below the number of documents."""
    n_above = int(lines[0].isdigit())
    if len(lines) == n_above or not _DICTIONARY_LINE.fullmatch(lines[n_above]):
        return None
    terms: dict[int, str] = {}
    for number, line in enumerate(lines[n_above:], n_above + 1):
        entry = _DICTIONARY_LINE.fullmatch(line)
        if not entry or int(entry[1]) in terms or int(entry[1]) > len(lines) + _MOST_UNNAMED:
            raise file.error(
                f"expected a term's own id, the term and its frequency, but found {line!r:.60}.",
                number,
            )
        terms[int(entry[1])] = entry[2]
    return [terms.get(id_) or _UNNAMED for id_ in range(max(terms) + 1)]
