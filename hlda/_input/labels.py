"""The `labels` argument, checked and joined to the outline."""

from __future__ import annotations

import math
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from hlda._input.outline import MAX_NAMED_TOPICS, Outline, is_other

Path = tuple[str, ...]


def check_codes(labels: Any, X: Any) -> list[tuple[Path, ...] | None]:
    """Each document's codes, the rarest first, or None if it is not coded. [] for None."""
    if labels is None:
        return []
    if isinstance(labels, str | bytes | Mapping | Set) or not isinstance(labels, Iterable):
        raise ValueError(
            "labels must list one entry a document: None, a name, a tuple of names from the "
            f"top, or a set of those; got {reprlib.repr(labels)}."
        )
    entries = np.asarray(labels, object).tolist() if hasattr(labels, "__array__") else list(labels)
    n_documents = X.shape[0] if getattr(X, "shape", ()) else len(X)
    if len(entries) != n_documents:
        raise ValueError(
            f"labels has {len(entries):,} entries, but X has {n_documents:,} documents. Give one "
            "entry a document, with None for those that have no label."
        )
    given = [_codes(entry, row) for row, entry in enumerate(entries)]
    uses = Counter(path for codes in given for path in codes or ())
    return [
        None if codes is None else tuple(sorted(codes, key=lambda path: (uses[path], path)))
        for codes in given
    ]


def check_labels(labels: Any, X: Any) -> list[Any]:
    """The entries again, checked: None, or a set of tuples of names."""
    return [None if codes is None else frozenset(codes) for codes in check_codes(labels, X)]


def with_labels(outline: Outline, paths: list[Path], depth: int) -> tuple[Outline, np.ndarray]:
    """The outline with the names that only `paths` has, and each document's entry, or -1.

    The first name of a path may be any name of the outline, at any level and in any case.
    """
    names, parent, level = list(outline.names), list(outline.parent), list(outline.level)
    entry_of = {name: entry for entry, name in enumerate(names)}
    given = {folded(name): entry for name, entry in reversed(entry_of.items())}

    def place(entry: int) -> str:
        return f"under {names[entry]!r}" if entry >= 0 else "at the top"

    def find(path: Path) -> int:
        above = -1
        for step, name in enumerate(path):
            entry = entry_of.get(name, given.get(folded(name)))
            if entry is None:
                entry = entry_of[name] = len(names)
                names.append(name)
                parent.append(above)
                level.append(level[above] + 1 if step else 1)
                _check_room(name, level[entry], len(names), depth)
            elif step and parent[entry] != above:
                raise ValueError(
                    f"The name {name!r} is used twice, {place(parent[entry])} and, in labels, "
                    f"{place(above)}. Give each topic a name of its own."
                )
            above = entry
        return above

    # Long paths first, since they say where a name stands. The order of the rows has no say.
    found = {path: find(path) for path in sorted(set(paths), key=lambda path: (-len(path), path))}
    seeds = outline.seeds + ((),) * (len(names) - len(outline.names))
    joined = Outline(tuple(names), tuple(parent), tuple(level), seeds)
    return joined, np.array([found[path] for path in paths], np.int32)


def _check_room(name: str, level: int, n_names: int, depth: int) -> None:
    if level >= depth:
        raise ValueError(
            f"The labels are deeper than depth={depth}: {name!r} is at level {level}, and the root "
            "is at level 0. Raise depth, or leave out the deepest names."
        )
    if n_names > MAX_NAMED_TOPICS:
        raise ValueError(f"The labels name more than {MAX_NAMED_TOPICS:,} topics.")


def _codes(entry: Any, row: int) -> set[Path] | None:
    """A code called Other says that none of the others applies."""
    paths = {_path(code, row) for code in (entry if isinstance(entry, Set) else [entry])} - {()}
    if not paths and not isinstance(entry, Set):
        return None
    return {path for path in paths if len(path) > 1 or not is_other(path[0])}


def _path(entry: Any, row: int) -> Path:
    names = list(entry) if isinstance(entry, tuple | list | np.ndarray) else [entry]
    while names and _is_blank(names[-1]):
        names.pop()
    if any(_is_blank(name) or not isinstance(name, str) for name in names):
        raise ValueError(
            f"labels[{row}] is {reprlib.repr(entry)}, but a label is None, a name, or a tuple of "
            "names from the top, and a name is a string."
        )
    return tuple(name.strip() for name in names)


def _is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ == "NAType"


def folded(name: str) -> str:
    """A name without regard to case or spacing."""
    return " ".join(name.casefold().split())
