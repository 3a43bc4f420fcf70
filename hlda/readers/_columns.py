"""Choose the text and id among a table's columns or a record's fields, and keep the others."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hlda.readers._corpus import Corpus
from hlda.readers._file import Options, Source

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
# Each is the whole of a column's name, or follows one of _ITEMS. Earlier titles are better ones.
_TITLES = (
    *("title", "headline", "subject", "short_description", "summary", "titel", "betreff"),
    *("zusammenfassung", "titre", "objet", "sujet", "résumé", "título", "titulo", "asunto"),
    *("assunto", "resumen", "resumo", "titolo", "oggetto", "onderwerp", "заголовок", "тема"),
    *("标题", "题名", "主题", "標題", "タイトル", "件名", "제목"),
)
_BODIES = TEXT_NAMES | {
    *("comments", "details", "selftext", "summary", "repro_steps"),
    *("beschreibung", "inhalt", "nachricht"),
    *("texte", "contenu", "texto", "descripción", "descripcion", "contenido", "mensaje"),
    *("descrição", "testo", "descrizione", "beschrijving", "omschrijving", "текст", "описание"),
    *("描述", "內容", "本文", "説明", "본문", "내용", "설명"),
}
_ITEMS = re.compile(r"^(?:article|case|document|e?mail|issue|paper|post|reviews?|ticket)[_.]?(?=.)")
_REPLY = re.compile(r"(?:developer|owner|seller)_?(?:reply|response)|reply_?content")
INDEX = ""  # the name of the first column where pandas and R write their index
SAMPLE_ROWS = 500
_WORD = re.compile(
    r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,4}|(?<![^\W\d_])[^\W\d_]++(?=[,.]?\s|$)"
)
_YEAR = re.compile(r"\b\d{4}\b")


class Fields(NamedTuple):
    """A format's own names. All those of `text` are joined; of the others, the first serves."""

    text: tuple[str, ...]
    id: tuple[str, ...]
    year: tuple[str, ...] = ()
    journal: tuple[str, ...] = ()
    rows: str = ""  # what the rows are, for the notes


WEB_OF_SCIENCE = Fields(("TI", "AB", "DE", "ID"), ("UT",), ("PY", "EA"), ("SO",))

# A table is a database's if it has all the columns of one of these keys.
_TABLES = {
    ("PT", "TI", "AU"): WEB_OF_SCIENCE,
    ("PT", "TI", "AB"): WEB_OF_SCIENCE,
    ("TI", "AB", "UT"): WEB_OF_SCIENCE,
    ("Article Title", "UT (Unique WOS ID)"): Fields(
        ("Article Title", "Abstract", "Author Keywords", "Keywords Plus"),
        ("UT (Unique WOS ID)",),
        ("Publication Year",),
        ("Source Title",),
    ),
    ("Title", "EID"): Fields(  # Scopus
        ("Title", "Abstract", "Author Keywords", "Index Keywords"),
        ("EID",),
        ("Year",),
        ("Source title",),
    ),
    ("Title-题名",): Fields(  # CNKI
        ("Title-题名", "Summary-摘要", "Keyword-关键词"),
        (),
        ("Year-年", "PubTime-发表时间"),
        ("Source-文献来源",),
    ),
}


def fields_of_table(names: Iterable[str]) -> Fields | None:
    present = set(map(str.strip, names))
    return next((fields for needed, fields in _TABLES.items() if present.issuperset(needed)), None)


def fold(name: str) -> str:
    """Spell a column's name without regard to case or spacing."""
    return "_".join(name.casefold().split())


def is_usual_name(name: str) -> bool:
    """Whether tables often have a column of this name, for an id, a title or a body."""
    return fold(name) in ID_NAMES or _kind(name) in _BODIES or _kind(name) in _TITLES


def count_words(cell: str | list[str]) -> int:
    return len(_WORD.findall((cell if isinstance(cell, str) else " ".join(cell))[:1000]))


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(f"{name[:200]!r}" for name in names[:50]) + (", ..." if names[50:] else "")


class Selection:
    """The columns that were asked for, or else the obvious ones among the first rows."""

    def __init__(
        self,
        source: Source,
        first: Cells,
        options: Options,
        fields: Fields | None = None,
        open_questions: Sequence[str] = (),
    ) -> None:
        self._source = source
        self._fields = fields or fields_of_table(first)
        self._sample = {name: cells[:SAMPLE_ROWS] for name, cells in first.items()}
        is_given = options.id_column is not None
        id_name = options.id_column if is_given else options.preferred.get("id_column")
        ids = self._find([] if id_name is None else [id_name], is_given)
        # Another column in place of a preferred one would give wrong answers in silence.
        has_choice = not self._fields and list(map(fold, first)) != ["text"]
        why = "" if options.text_column else ", which the text was read from before"
        self.text = self._find(options.text_names, bool(options.text_column) or has_choice, why)
        self.text = self.text or self._find_text(options.join_columns, ids, open_questions)
        self.id = ids[0] if ids else self._find_id()
        self._has_tokens = len(self.text) == 1 and _holds_tokens(first.get(self.text[0], ()))
        self._shown = tuple(str(name) for name in self.text if name in first)
        # A title also serves to name a row.
        self._titles = [name for name in self.text[:-1] if _kind(name) in _TITLES]
        note = "text from " + " and ".join(map(repr, self._shown))
        if self.id is not None:
            note += ", ids from " + ("the index" if self.id == INDEX else repr(self.id))
        source.notes += [fields.rows, note] if fields and fields.rows else [note]
        del self._sample

    def corpus(self, cells: Cells, n_rows: int) -> Corpus:
        empty = [""] * n_rows
        documents = self._documents([cells.get(name, empty) for name in self.text])
        ids = self._source.number(n_rows)
        if self.id is not None:
            own = _strings(cells.get(self.id, empty))
            ids = (
                [id_ or number for id_, number in zip(own, ids, strict=True)]
                if self._fields
                else own
            )
        columns = {
            str(name) or ("1" if "index" in cells else "index"): _strings(column)
            for name, column in cells.items()
            if (name not in self.text or name in self._titles) and name != self.id
        }
        if self._fields and self._fields.year:
            dates = _first_filled(cells, self._fields.year, empty)
            columns["year"] = ["".join(_YEAR.findall(date)[:1]) for date in dates]
            columns["journal"] = _first_filled(cells, self._fields.journal, empty)
        return Corpus(documents, ids, columns=columns, text_columns=self._shown)

    def _documents(self, parts: list[Sequence[Any]]) -> list[Any]:
        if len(parts) > 1:
            rows = zip(*(_strings(part, " ") for part in parts), strict=True)
            # Some databases write the abstract under two tags.
            kept = (dict.fromkeys(filter(None, row)) for row in rows) if self._fields else rows
            return ["\n\n".join(row).strip() for row in kept]
        wrong = str if self._has_tokens else list
        for number, cell in enumerate(parts[0], self._source.n_documents + 1):
            if type(cell) is wrong and cell:
                raise self._source.error(
                    f"record {number}: some of {self.text[0]!r} are strings, and others are lists "
                    "of tokens. Make them all one or the other."
                )
        return [cell or [] for cell in parts[0]] if self._has_tokens else _strings(parts[0])

    def _find(self, wanted: list[str], is_required: bool, why: str = "") -> list[str]:
        names = []
        for name in wanted:
            same = [known for known in self._sample if fold(known) == fold(name)]
            same = [name] if name in same else same
            if len(same) == 1:
                names += same
            elif not is_required:
                return []
            elif self._fields and name in self._fields.text:
                names.append(name)
            else:
                raise self._source.error(
                    f"{len(same) or 'no'} columns are named {name!r}{why}. The columns are "
                    f"{listed(self._sample)}. Choose with --text-column and --id-column "
                    "(text_column and id_column in Python)."
                )
        return names

    def _find_text(self, joins: bool, ids: list[str], open_questions: Sequence[str]) -> list[str]:
        if self._fields and self._sample.keys() & set(self._fields.text):
            return list(self._fields.text)
        answered = [name for name in open_questions if joins and self._is_written(name)]
        if len(answered) == 1:
            return answered
        outer = [name for name in self._sample if not isinstance(name, NestedName)]
        for names in (answered, outer, list(self._sample)):
            obvious = self._obvious_text(names)
            others = [name for name in names if name not in ids]
            if joins and (titled := self._title_and_body(others, obvious)):
                return titled
            if obvious is not None:
                return [obvious]
        raise self._source.error(
            f"it is not clear which column holds the text. The columns are {listed(self._sample)}. "
            "Name one with --text-column (text_column in Python)."
        )

    def _title_and_body(self, names: list[str], obvious: str | None) -> list[str]:
        """A title, and the body beside it: one that is named as such, or the obvious text."""
        if obvious is not None and _holds_tokens(self._sample[obvious]):
            return []
        beside = [name for name in names if obvious is None or _parent(name) == _parent(obvious)]
        titles = [name for name in beside if _kind(name) in _TITLES and self._is_written(name)]
        if not titles:
            return []
        title = min(titles, key=lambda name: _TITLES.index(_kind(name)))
        beside = [name for name in beside if name != title and _parent(name) == _parent(title)]
        bodies = [name for name in beside if _kind(name) in _BODIES and self._is_written(name)]
        if bodies := bodies + [name for name in beside if name == obvious]:
            return [title, max(bodies, key=self._rank_as_body)]
        return [title] if all(self._words(name) < self._words(title) for name in beside) else []

    def _rank_as_body(self, name: str) -> tuple[bool, bool, int]:
        """A ticket's comments may be longer than its description, but are not about it alone."""
        return _plain(name) == "text", not _kind(name).startswith("comment"), self._words(name)

    def _is_written(self, name: str) -> bool:
        """Whether people wrote the cells. A "subject" may also be a category or a code."""
        filled = list(filter(None, _strings(self._sample[name])))
        is_varied = 2 * len(set(filled)) > len(filled)
        are_phrases = sum(len(cell.split()) for cell in filled) >= 2 * len(filled)
        return 2 * self._words(name) > len(filled) and (is_varied or are_phrases)

    def _words(self, name: str) -> int:
        return sum(map(count_words, self._sample[name]))

    def _obvious_text(self, names: list[str]) -> str | None:
        """The column named "text"; or one with a usual name; or one with far the most words."""
        named = [name for name in names if _plain(name) == "text"]
        is_only = len(names) == len(self._sample) == 1 and _plain(names[0]) not in ID_NAMES
        if len(named) == 1 or is_only:
            return (named or names)[0]
        # A company's replies, as in an app store's export, may be longer than the reviews.
        names = [name for name in names if not _REPLY.search(fold(name))] or names
        words = {name: self._words(name) for name in names}
        known = [name for name in names if _plain(name) in TEXT_NAMES]
        *_, second, most = [0, 0, *sorted(words.values())]
        if len(known) == 1 and 2 * words[known[0]] >= most:
            return known[0]
        least = 2 * len(next(iter(self._sample.values()), ()))  # a text has over two words
        has_rival = second > least and 4 * second > most
        return max(names, key=words.__getitem__) if most > least and not has_rival else None

    def _find_id(self) -> str | None:
        if self._fields:
            return next(filter(self._is_unique, self._fields.id), None)
        # The id of a nested text is beside it or above it; "user.id" is another thing's.
        others = [
            name
            for name in self._sample
            if name not in self.text and self.text[0].startswith(_parent(name))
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


def distinct_names(header: list[str]) -> list[str]:
    """Name a nameless column by its number, and add the number to a name that repeats."""
    names = [cell.strip() or (str(k) if k > 1 else INDEX) for k, cell in enumerate(header, 1)]
    uses = Counter(names)
    return [f"{name} ({k})" if uses[name] > 1 else name for k, name in enumerate(names, 1)]


def _parent(name: str) -> str:
    return name[: name.rfind(".") + 1] if isinstance(name, NestedName) else ""


def _plain(name: str) -> str:
    """A name without the path before it, or the number that `distinct_names` put after it."""
    return fold(re.sub(r" \(\d+\)$", "", name.removeprefix(_parent(name))))


def _kind(name: str) -> str:
    """What a column holds: "Ticket Subject" and "reviewText" hold a subject and a text."""
    return _ITEMS.sub("", _plain(name))


def _holds_tokens(cells: Sequence[Any]) -> bool:
    return isinstance(next((cell for cell in cells if cell != ""), ""), list)


def _strings(cells: Sequence[Any], separator: str = "; ") -> list[str]:
    if list not in map(type, cells):
        return list(map(str.strip, cells))
    return [cell.strip() if isinstance(cell, str) else separator.join(cell) for cell in cells]


def _first_filled(cells: Cells, names: tuple[str, ...], empty: list[str]) -> list[str]:
    rows = zip(*(_strings(cells.get(name, empty)) for name in names), strict=True)
    return [next(filter(None, row), "") for row in rows]
