"""The explorer: one file of HTML, style, scripts and data. `assets/data.js` describes the data."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from string import Template
from typing import Any

from hlda._utils.printing import one_line

# The scripts share one scope, and each comes after those that it needs while loading.
_SCRIPTS = """dom data edits editfile topics state history words search columns address profiles
    phrases tables tree treemap overview colouring documents findings groups panel pictures
    dialogs correcting dragging review downloads page"""
N_WORDS = {"probability": 200, "distinctive": 15}  # of a topic, by ranking
_PIECE = 50_000  # characters
_NEXT_ITEM = re.compile(r',["\[]')
FRAME_HEIGHT = 640


def render(
    model: Mapping[str, Any],
    topics: Sequence[Mapping[str, Any]],
    forms: Mapping[str, str],
    *,
    documents: Mapping[str, Any] | None = None,
    columns: Sequence[Mapping[str, Any]] = (),
    title: str | None = None,
    stop_words: Iterable[str] = (),
) -> str:
    """`topics` and `forms` spell their words out. The page holds each word once."""
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    documents = dict(documents or {})
    words = {word: i for i, word in enumerate(documents.pop("words", []))}
    names = [(topic["size"], topic["custom"], topic["description"]) for topic in topics]
    content = {
        **model,
        "key": hashlib.sha256(json.dumps([model, names]).encode()).hexdigest()[:16],
        "topics": [_with_word_positions(topic, words) for topic in topics],
        "words": list(map(one_line, words)),
        "forms": _forms_by_position(forms, words),
        "stopWords": sorted(stop_words),
        "documents": documents or None,
        "columns": columns,
    }
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    data = data.replace("<", "\\u003c")  # nothing else can end or disguise a script element
    # A lone surrogate, which UTF-8 cannot hold, becomes the JSON escape for itself.
    data = data.encode(errors="backslashreplace").decode()
    return Template(_asset("page.html")).substitute(
        title=html.escape(one_line("Topic tree" if title is None else str(title))),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data="".join(f'<script type="text/plain">{piece}</script>' for piece in _pieces(data)),
    )


@dataclass(frozen=True)
class Frame:
    """A page in a frame, which keeps its styles and script apart from the notebook's."""

    page: str = field(repr=False)
    height: int = FRAME_HEIGHT

    def _repr_html_(self) -> str:
        source = self.page.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;")
        return (
            '<iframe title="Topic explorer" sandbox="allow-scripts allow-downloads" '
            f'height="{self.height}" style="width: 100%; border: 1px solid #8884" '
            f"srcdoc='{source}'></iframe>"  # single quotes, because JSON is full of double ones
        )


def _with_word_positions(topic: Mapping[str, Any], words: dict[str, int]) -> dict[str, Any]:
    """Words that are new are added to `words`."""
    return dict(topic) | {
        by: [(words.setdefault(word, len(words)), float(f"{weight:.3g}")) for word, weight in pairs]
        for by, pairs in topic.items()
        if by in N_WORDS
    }


def _forms_by_position(forms: Mapping[str, str], words: dict[str, int]) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for form, word in forms.items():
        if word in words:
            found.setdefault(words[word], []).append(form)
    return found


def _pieces(data: str) -> Iterator[str]:
    """Chromium reads many short elements twice as fast as one long one."""
    start = 0
    while end := _NEXT_ITEM.search(data, start + _PIECE):
        yield data[start : end.start()]
        start = end.start()
    yield data[start:]


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text(encoding="utf-8")
