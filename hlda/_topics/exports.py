"""A tree as text, Graphviz source, JSON, a table, a graph and a page."""

from __future__ import annotations

import hashlib
import json
import textwrap
from typing import Any

from hlda._page import N_WORDS, render
from hlda._topics.display import Entry, Topics, branch_colours, caption, outline
from hlda._utils.arguments import check_count, require
from hlda._utils.printing import count_documents, one_line

_WORD_FIELDS = {"words": "probability", "distinctive_words": "distinctive"}
# Graphviz reads backslash escapes and HTML entities inside quoted labels.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_DOT_LINE = 60


def to_text(tree: Topics, n_words: int, max_level: int | None, fold: bool, root: int) -> str:
    lines = []
    margins: dict[Entry, str] = {}
    above = None
    for entry in outline(tree, max_level, fold, root):
        n_documents = tree.n_documents[entry.topic]
        if entry.parent is None:
            lead, margins[entry], size = "", "", count_documents(n_documents)
        else:
            last = entry is entry.parent.children[-1]
            lead = margins[entry.parent] + ("└── " if last else "├── ")
            margins[entry] = margins[entry.parent] + ("    " if last else "│   ")
            size = f"{n_documents:,}"
        words = caption(tree, entry, n_words)
        is_only_child = entry.parent is not None and len(entry.parent.children) == 1
        parts = [entry.ids, "as above" if is_only_child and words == above else words, f"({size})"]
        above = words or None
        lines.append(lead + " ".join(filter(None, parts)))
    return "\n".join(lines)


def to_dot(tree: Topics, n_words: int, max_level: int | None, fold: bool, root: int) -> str:
    lines = [
        "digraph topics {",
        "  rankdir=LR;",
        '  node [shape=box, style=rounded, fontname="sans-serif"];',
    ]
    for entry in outline(tree, max_level, fold, root):
        heading = f"{entry.ids} {count_documents(tree.n_documents[entry.topic])}"
        rows = [heading, *textwrap.wrap(caption(tree, entry, n_words), _DOT_LINE)]
        # One string a row, because some releases of Graphviz limit a string to 16 kB.
        label = " + ".join(f'"{row.translate(_DOT_ESCAPES)}\\n"' for row in rows)
        lines.append(f"  {entry.topic} [label={label}];")
        if entry.parent is not None:
            lines.append(f"  {entry.parent.topic} -> {entry.topic};")
    return "\n".join([*lines, "}", ""])


def to_json(tree: Topics, n_words: int) -> str:
    topics = [{"topic": k, **_record(tree, k, n_words)} for k in range(len(tree))]
    text = json.dumps({"depth": tree.depth, "topics": topics}, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # UTF-8 cannot hold lone surrogates


def to_pandas(tree: Topics, n_words: int) -> Any:
    pandas = require("pandas", extra="pandas")
    records = [_flat_record(tree, topic, n_words) for topic in range(len(tree))]
    return pandas.DataFrame(records).rename_axis("topic")


def to_networkx(tree: Topics, n_words: int) -> Any:
    graph = require("networkx", extra="graph").DiGraph()
    graph.add_nodes_from((k, _flat_record(tree, k, n_words)) for k in range(len(tree)))
    graph.add_edges_from((int(tree.parent[k]), k) for k in range(1, len(tree)))
    return graph


def to_page(tree: Topics, **options: Any) -> str:
    """The options are those of `_page.render`."""
    colours = {entry.topic: colour for entry, colour in branch_colours(outline(tree)).items()}
    custom = tree.custom_labels

    def shown(topic: int) -> dict[str, Any]:
        return {
            "label": one_line(tree.label(topic)),
            "custom": topic in custom,
            "colour": colours[topic],
            "nWords": round(float(tree.n_words[topic])),
            **{by: tree.top_words(topic, n, by) for by, n in N_WORDS.items()},
        }

    topics = [
        {
            "parent": int(tree.parent[topic]),
            "size": int(tree.n_documents[topic]),
            **(shown(topic) if topic in colours else {"hidden": True}),
        }
        for topic in range(len(tree))
    ]
    arrays = tree.parent, tree.n_documents, tree.n_words
    identity = json.dumps([*(array.tolist() for array in arrays), sorted(custom.items())])
    key = hashlib.sha256(identity.encode()).hexdigest()[:16]
    return render(key, topics, tree._forms, **options)


def _record(tree: Topics, topic: int, n_words: int) -> dict[str, Any]:
    n_words = check_count("n_words", n_words, minimum=0)
    return {
        "parent": int(tree.parent[topic]),
        "level": int(tree.level[topic]),
        "label": tree.label(topic),
        "n_documents": int(tree.n_documents[topic]),
        "n_words": float(tree.n_words[topic]),
        **{field: tree.top_words(topic, n_words, by) for field, by in _WORD_FIELDS.items()},
    }


def _flat_record(tree: Topics, topic: int, n_words: int) -> dict[str, Any]:
    """A record of scalars, which CSV and GraphML can hold."""
    record = _record(tree, topic, n_words)
    return record | {field: ", ".join(word for word, _ in record[field]) for field in _WORD_FIELDS}
