"""Choose the text and id among a table's columns or a record's fields, and keep the others."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hlda.readers._corpus import Corpus
from hlda.readers._file import InputFile, Options

# Each column's cells. One of a record's may be a list of strings.
Cells = dict[str, Sequence[Any]]

TEXT_NAMES = frozenset(
    {"text", "abstract", "article", "body", "comment", "content", "contents", "description"}
    | {"document", "full_text", "message", "review", "sentence", "tokens", "tweet"}
    | {"文本", "正文", "内容", "摘要", "评论"}
)
ID_NAMES = (
    *("id", "doc_id", "docid", "document_id", "_id", "uid", "uuid"),
    *("编号", "序号", "responseid"),
)
INDEX = ""  # the name of the first column where pandas and R write their index
SAMPLE_ROWS = 500
_WORD = re.compile(
    r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,4}|(?<![^\W\d_])[^\W\d_]++(?=[,.]?\s|$)"
)
_YEAR = re.compile(r"\b\d{4}\b")


class Tags(NamedTuple):
    """The names of the fields. All those of `text` are joined; of the others, the first serves."""

    text: tuple[str, ...]
    id: tuple[str, ...]
    year: tuple[str, ...]
    journal: tuple[str, ...]


WEB_OF_SCIENCE = Tags(("TI", "AB", "DE", "ID"), ("UT",), ("PY", "EA"), ("SO",))

# A table is a database's if it has all the columns of one of these keys.
_TABLES = {
    ("PT", "TI", "AU"): WEB_OF_SCIENCE,
    ("PT", "TI", "AB"): WEB_OF_SCIENCE,
    ("TI", "AB", "UT"): WEB_OF_SCIENCE,
    ("Article Title", "UT (Unique WOS ID)"): Tags(
        ("Article Title", "Abstract", "Author Keywords", "Keywords Plus"),
        ("UT (Unique WOS ID)",),
        ("Publication Year",),
        ("Source Title",),
    ),
    ("Title", "EID"): Tags(  # Scopus
        ("Title", "Abstract", "Author Keywords", "Index Keywords"),
        ("EID",),
        ("Year",),
        ("Source title",),
    ),
    ("Title-题名",): Tags(  # CNKI
        ("Title-题名", "Summary-摘要", "Keyword-关键词"),
        (),
        ("Year-年", "PubTime-发表时间"),
        ("Source-文献来源",),
    ),
}


def tags_of_table(names: Iterable[str]) -> Tags | None:
    present = set(map(str.strip, names))
    return next((tags for needed, tags in _TABLES.items() if present.issuperset(needed)), None)


def fold(name: str) -> str:
    """Spell a column's name without regard to case or spacing."""
    return "_".join(name.casefold().split())


def count_words(cell: str | list[str]) -> int:
    return len(_WORD.findall((cell if isinstance(cell, str) else " ".join(cell))[:1000]))


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(f"{name!r:.60}" for name in names[:50]) + (", ..." if names[50:] else "")


class Selection:
    """The columns that were asked for, or else the obvious ones among the first rows."""

    def __init__(
        self, file: InputFile, first: Cells, options: Options, tags: Tags | None = None
    ) -> None:
        self._file = file
        self._tags = tags or tags_of_table(first)
        self._sample = {name: cells[:SAMPLE_ROWS] for name, cells in first.items()}
        self.text = self._find(options.text_names, bool(options.text_column)) or self._find_text()
        is_given = options.id_column is not None
        id_name = options.id_column if is_given else options.preferred.get("id_column")
        ids = self._find([] if id_name is None else [id_name], is_given)
        self.id = ids[0] if ids else self._find_id()
        filled = (cell for cell in first.get(self.text[0], ()) if cell != "")
        self._has_tokens = len(self.text) == 1 and isinstance(next(filled, ""), list)
        self._shown = tuple(str(name) for name in self.text if name in first)
        note = "text from " + " and ".join(map(repr, self._shown))
        if self.id is not None:
            note += ", ids from " + ("the index" if self.id == INDEX else repr(self.id))
        file.notes.append(note)
        del self._sample

    def corpus(self, cells: Cells, n_rows: int) -> Corpus:
        empty = [""] * n_rows
        documents = self._documents([cells.get(name, empty) for name in self.text])
        ids = self._file.number(n_rows)
        if self.id is not None:
            own = _strings(cells.get(self.id, empty))
            ids = (
                [id_ or number for id_, number in zip(own, ids, strict=True)] if self._tags else own
            )
        columns = {
            str(name) or ("1" if "index" in cells else "index"): _strings(column)
            for name, column in cells.items()
            if name not in self.text and name != self.id
        }
        if self._tags:
            dates = _first_filled(cells, self._tags.year, empty)
            columns["year"] = ["".join(_YEAR.findall(date)[:1]) for date in dates]
            columns["journal"] = _first_filled(cells, self._tags.journal, empty)
        return Corpus(documents, ids, columns=columns, text_columns=self._shown)

    def _documents(self, parts: list[Sequence[Any]]) -> list[Any]:
        if len(parts) > 1:
            rows = zip(*(_strings(part, " ") for part in parts), strict=True)
            # Some databases write the abstract under two tags.
            kept = (dict.fromkeys(filter(None, row)) for row in rows) if self._tags else rows
            return ["\n\n".join(row).strip() for row in kept]
        wrong = str if self._has_tokens else list
        for number, cell in enumerate(parts[0], self._file.n_documents + 1):
            if type(cell) is wrong and cell:
                raise self._file.error(
                    f"record {number}: some of {self.text[0]!r} are strings, and others are lists "
                    "of tokens. Make them all one or the other."
                )
        return [cell or [] for cell in parts[0]] if self._has_tokens else _strings(parts[0])

    def _find(self, wanted: list[str], is_required: bool) -> list[str]:
        names = []
        for name in wanted:
            same = [known for known in self._sample if fold(known) == fold(name)]
            same = [name] if name in same else same
            if len(same) == 1:
                names += same
            elif not is_required:
                return []
            elif self._tags and name in self._tags.text:
                names.append(name)
            else:
                raise self._file.error(
                    f"{len(same) or 'no'} columns are named {name!r}. The columns are "
                    f"{listed(self._sample)}. Choose with --text-column and --id-column "
                    "(text_column and id_column in Python)."
                )
        return names

    def _find_text(self) -> list[str]:
        if self._tags and self._sample.keys() & set(self._tags.text):
            return list(self._tags.text)
        outer = [name for name in self._sample if not isinstance(name, NestedName)]
        for names in (outer, list(self._sample)):
            if (name := self._obvious_text(names)) is not None:
                return [name]
        raise self._file.error(
            f"it is not clear which column holds the text. The columns are {listed(self._sample)}. "
            "Name one with --text-column (text_column in Python)."
        )

    def _obvious_text(self, names: list[str]) -> str | None:
        """The column named "text"; or one with a usual name; or one with far the most words."""
        named = [name for name in names if _plain(name) == "text"]
        is_only = len(names) == len(self._sample) == 1 and _plain(names[0]) not in ID_NAMES
        if len(named) == 1 or is_only:
            return (named or names)[0]
        words = {name: sum(map(count_words, self._sample[name])) for name in names}
        known = [name for name in names if _plain(name) in TEXT_NAMES]
        *_, second, most = [0, 0, *sorted(words.values())]
        if len(known) == 1 and 2 * words[known[0]] >= most:
            return known[0]
        least = 2 * len(next(iter(self._sample.values()), ()))  # a text has over two words
        has_rival = second > least and 4 * second > most
        return max(names, key=words.__getitem__) if most > least and not has_rival else None

    def _find_id(self) -> str | None:
        if self._tags:
            return next(filter(self._is_unique, self._tags.id), None)
        # The id of a nested text is beside it or above it; "user.id" is another thing's.
        others = [
            name
            for name in self._sample
            if name not in self.text
            and (not isinstance(name, NestedName) or self.text[0].startswith(name.parent))
        ]
        for usual in ID_NAMES:
            if same := [name for name in others if _plain(name) == usual]:
                return min(same, key=lambda name: isinstance(name, NestedName))
        unique = [name for name in others if fold(name).endswith("_id") and self._is_unique(name)]
        if not unique and INDEX in others and self._is_unique(INDEX):
            return INDEX
        return unique[0] if len(unique) == 1 else None

    def _is_unique(self, name: str) -> bool:
        cells = _strings(self._sample.get(name, [""]))
        return len(set(cells) - {""}) == len(cells)


class NestedName(str):
    """The dotted path of a field within another, as against a name with a dot in it."""

    @property
    def parent(self) -> str:
        return self[: self.rfind(".") + 1]


def distinct_names(header: list[str]) -> list[str]:
    """Name a nameless column by its number, and add the number to a name that repeats."""
    names = [cell.strip() or (str(k) if k > 1 else INDEX) for k, cell in enumerate(header, 1)]
    uses = Counter(names)
    return [f"{name} ({k})" if uses[name] > 1 else name for k, name in enumerate(names, 1)]


def _plain(name: str) -> str:
    """A name without the path before it, or the number that `distinct_names` put after it."""
    own = name.removeprefix(name.parent) if isinstance(name, NestedName) else name
    return fold(re.sub(r" \(\d+\)$", "", own))


def _strings(cells: Sequence[Any], separator: str = "; ") -> list[str]:
    if list not in map(type, cells):
        return list(map(str.strip, cells))
    return [cell.strip() if isinstance(cell, str) else separator.join(cell) for cell in cells]


def _first_filled(cells: Cells, names: tuple[str, ...], empty: list[str]) -> list[str]:
    rows = zip(*(_strings(cells.get(name, empty)) for name in names), strict=True)
    return [next(filter(None, row), "") for row in rows]
