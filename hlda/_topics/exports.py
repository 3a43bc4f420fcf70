"""A tree as text, Graphviz source, JSON, a table, a graph and a page."""

from __future__ import annotations

import json
import textwrap
from functools import cache
from typing import Any

from hlda._page import N_WORDS, render
from hlda._topics.display import (
    OTHER,
    PALETTE,
    ROOT_COLOUR,
    Entry,
    Topics,
    caption,
    empty_note,
    other_sizes,
    outline,
)
from hlda._utils.arguments import check_count, require
from hlda._utils.printing import count_documents, one_line

_WORD_FIELDS = {"words": "probability", "distinctive_words": "distinctive"}
# Graphviz reads backslash escapes and HTML entities inside quoted labels.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_DOT_LINE = 60


def to_text(tree: Topics, n_words: int, max_level: int | None, fold: bool, root: int) -> str:
    lines = []
    margins: dict[Entry, str] = {}
    for entry in outline(tree, max_level, fold, root):
        if entry.parent is None:
            lead, margins[entry], size = "", "", count_documents(entry.size)
        else:
            last = entry is entry.parent.children[-1]
            lead = margins[entry.parent] + ("└── " if last else "├── ")
            margins[entry] = margins[entry.parent] + ("    " if last else "│   ")
            size = f"{entry.size:,}"
        parts = [str(entry.ids), caption(tree, entry, n_words), f"({size})"]
        lines.append(lead + " ".join(filter(None, parts)))
    return "\n".join(filter(None, [*lines, empty_note(tree, root)]))


def to_dot(tree: Topics, n_words: int, max_level: int | None, fold: bool, root: int) -> str:
    lines = [
        "digraph topics {",
        "  rankdir=LR;",
        '  node [shape=box, style=rounded, fontname="sans-serif"];',
    ]
    if note := empty_note(tree, root):
        lines.append(f'  label="{note}"; fontname="sans-serif";')
    for entry in outline(tree, max_level, fold, root):
        heading = f"{entry.ids} {count_documents(entry.size)}"
        rows = [heading, *textwrap.wrap(caption(tree, entry, n_words), _DOT_LINE)]
        # One string a row, because some releases of Graphviz limit a string to 16 kB.
        label = " + ".join(f'"{row.translate(_DOT_ESCAPES)}\\n"' for row in rows)
        lines.append(f"  {_node(entry)} [label={label}];")
        if entry.parent is not None:
            lines.append(f"  {_node(entry.parent)} -> {_node(entry)};")
    return "\n".join([*lines, "}", ""])


def to_json(tree: Topics, n_words: int) -> str:
    topics = [
        {"topic": k, **record, "padding": bool(tree.padding[k])}
        for k, record in enumerate(_records(tree, n_words))
    ]
    content = {"depth": tree.depth, "fingerprint": tree.fingerprint, "topics": topics}
    text = json.dumps(content, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # UTF-8 cannot hold lone surrogates


def to_pandas(topics: Topics, n_words: int, padding: bool) -> Any:
    pandas = require("pandas", extra="pandas")
    tree = topics if padding else topics._visible.tree
    ids = list(range(len(tree))) if padding else topics._visible.ids.tolist()
    rows = {
        topic: _flat(record) | {"parent": ids[record["parent"]] if topic else -1}
        for topic, record in zip(ids, _records(tree, n_words), strict=True)
    }
    if n_other := int(other_sizes(tree).sum()):
        blank = {name: type(value)() for name, value in rows[0].items()}
        other = {"parent": -1, "level": -1, "label": tree.label(OTHER), "n_documents": n_other}
        rows[OTHER] = blank | other
    return pandas.DataFrame.from_dict(rows, orient="index").rename_axis("topic")


def to_networkx(tree: Topics, n_words: int) -> Any:
    graph = require("networkx", extra="graph").DiGraph()
    graph.add_nodes_from(enumerate(map(_flat, _records(tree, n_words))))
    graph.add_edges_from((int(tree.parent[k]), k) for k in range(1, len(tree)))
    return graph


def to_page(topics: Topics, documents: dict[str, Any] | None = None, **options: Any) -> str:
    """The options are those of `_page.render`."""
    tree, position, ids = topics._visible
    custom, descriptions = tree.custom_labels, tree.descriptions
    # A rare term can name a person, and a page without texts is passed on as if it held none.
    shows_rare_terms = "texts" in (documents or {})

    @cache
    def may_show(text: str) -> bool:
        return shows_rare_terms or not topics._holds_rare_term(text)

    def described(topic: int) -> dict[str, Any]:
        ranked = {
            by: [pair for pair in tree.top_words(topic, n, by) if may_show(pair[0])]
            for by, n in N_WORDS.items()
        }
        parts = list(filter(may_show, tree._automatic_label(topic).split(", ")))
        parts = parts or [word for word, _ in ranked["probability"][:3]] or [f"topic {ids[topic]}"]
        return {
            "id": int(ids[topic]),
            "parent": int(tree.parent[topic]),
            "size": int(tree.n_documents[topic]),
            "automatic": one_line(", ".join(parts)),
            "custom": one_line(custom[topic]) if topic in custom else None,
            "description": descriptions.get(topic),
            "nWords": round(float(tree.n_words[topic])),
            **ranked,
        }

    model = {
        "fingerprint": topics.fingerprint,
        "positions": position.tolist(),
        "nEmpty": tree.n_empty,
        "colours": [ROOT_COLOUR, *PALETTE],
    }
    listed = [described(topic) for topic in range(len(tree))]
    return render(model, listed, topics._forms, documents=documents, **options)


def _node(entry: Entry) -> str:
    return f"other_{entry.parent.ids[0]}" if entry.is_other and entry.parent else str(entry.ids[0])


def _records(tree: Topics, n_words: int) -> list[dict[str, Any]]:
    n_words = check_count("n_words", n_words, minimum=0)
    n_other, descriptions = other_sizes(tree), tree.descriptions
    return [
        {
            "parent": int(tree.parent[topic]),
            "level": int(tree.level[topic]),
            "label": tree.label(topic),
            "n_documents": int(tree.n_documents[topic]),
            "n_words": float(tree.n_words[topic]),
            **{field: tree.top_words(topic, n_words, by) for field, by in _WORD_FIELDS.items()},
            "n_other": int(n_other[topic]),
            "n_empty": 0 if topic else tree.n_empty,
            "description": descriptions.get(topic, ""),
        }
        for topic in range(len(tree))
    ]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A record of scalars, which CSV and GraphML can hold."""
    return record | {field: ", ".join(word for word, _ in record[field]) for field in _WORD_FIELDS}
