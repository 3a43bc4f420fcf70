"""One self-contained HTML page for exploring a tree, in a browser or a notebook."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from hlda._outline import one_line
from hlda._page_data import page_data
from hlda._topic_tree import TopicTree

__all__ = ["explore", "save", "to_html"]

_SCRIPTS = ("state", "search", "tree", "treemap", "overview", "panel", "page")


def to_html(
    model: TopicTree | Any,
    documents: Iterable[Any] | None = None,
    ids: Iterable[Any] | None = None,
    title: str | None = None,
    *,
    X: Any = None,
) -> str:
    """The explorer as the source of a page that loads nothing from anywhere else.

    Parameters
    ----------
    model : fitted HierarchicalLDA or TopicTree
        A tree alone cannot place documents.
    documents : sequence of str or of token lists, optional
        The page quotes the first 500 characters of each topic's five most typical ones. They
        need not be the training documents. Without them the page holds no document text.
    ids : sequence, optional
        A name for each document. By default, the index of a Series or DataFrame, or else the
        row's position.
    title : str, optional
    X : matrix of shape (documents, terms), optional
        The documents' counts, for a model that was fitted on counts. With `X` and no
        `documents`, typical documents are listed by id alone.
    """
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    content = page_data(model, documents, ids, X)
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        title=html.escape(one_line("Topic tree" if title is None else str(title))),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.replace("<", "\\u003c"),  # nothing else can end or disguise a script element
    )


def save(
    model: TopicTree | Any,
    path: str | os.PathLike[str],
    documents: Iterable[Any] | None = None,
    ids: Iterable[Any] | None = None,
    title: str | None = None,
    *,
    X: Any = None,
) -> None:
    """Write the page to `path`. The other parameters are those of `to_html`."""
    Path(path).write_text(to_html(model, documents, ids, title, X=X), encoding="utf-8")


def explore(
    model: TopicTree | Any,
    documents: Iterable[Any] | None = None,
    ids: Iterable[Any] | None = None,
    title: str | None = None,
    *,
    X: Any = None,
    height: int = 640,
) -> _Frame:
    """An object that a notebook shows as the page, `height` pixels tall. See `to_html`."""
    return _Frame(to_html(model, documents, ids, title, X=X), int(height))


@dataclass(frozen=True)
class _Frame:
    """A page in a frame, which keeps its styles and script apart from the notebook's."""

    page: str = field(repr=False)
    height: int

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Topic explorer" sandbox="allow-scripts" height="{self.height}" '
            f'style="width: 100%; border: 1px solid #8884" srcdoc="{html.escape(self.page)}">'
            "</iframe>"
        )


def _asset(name: str) -> str:
    return (resources.files("hlda") / "_explorer" / name).read_text(encoding="utf-8")
