"""The `outline` parameter, checked and laid flat. `hlda.outlines` reads and writes it as text."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass
from typing import Any

from hlda._core.settings import MAX_DEPTH

OWN_SEEDS = ""  # among a topic's children, the key of the seeds that are the topic's own
MAX_NAMED_TOPICS = 100_000

_BETWEEN_SEEDS = re.compile("[,;\t\n，、；،]")


@dataclass(frozen=True)
class Outline:
    """The named topics, in the order written, so that each comes after its parent.

    Entry i of every field is about one topic. The root has no name and is not among them.
    """

    names: tuple[str, ...] = ()  # as given, and all different
    parent: tuple[int, ...] = ()  # an entry, or -1 for the root
    level: tuple[int, ...] = ()  # 1 below the root
    # Words and phrases as given, without repeats. They may be empty, and leave out the children's.
    seeds: tuple[tuple[str, ...], ...] = ()

    @property
    def depth(self) -> int:
        """The fewest levels, with the root, of a tree that holds the outline."""
        return max(self.level, default=0) + 1


def check_outline(outline: Any, depth: int = MAX_DEPTH) -> Outline:
    """`{name: seeds}` or `{name: {name: seeds}}`, nested within `depth` levels, laid flat.

    Seeds are a list of strings, one string with commas between them, or None. A topic with
    children may have seeds of its own under the key "". None is the outline of no topics.
    """
    if outline is None:
        return Outline()
    if not isinstance(outline, Mapping):
        raise ValueError(
            "outline must map names to seed words, as in {'Fees': ['fee', 'charge']}; got "
            f"{reprlib.repr(outline)}."
        )
    rows: list[tuple[str, int, int, tuple[str, ...]]] = []
    places: dict[str, str] = {}

    def add(topics: Mapping[Any, Any], parent: int, level: int) -> None:
        place = f"under {rows[parent][0]!r}" if parent >= 0 else "at the top"
        for name, value in topics.items():
            if name == OWN_SEEDS and parent >= 0:
                continue
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"The outline has {name!r} {place}, where a name must be text.")
            if name in places:
                raise ValueError(repeated(name, f"{places[name]} and {place}"))
            if level >= depth:
                raise ValueError(
                    f"The outline is deeper than depth={depth}: {name!r} is at level {level}, and "
                    "the root is at level 0. Raise depth, set it to 'auto', or leave out the "
                    "deepest names."
                )
            if len(rows) == MAX_NAMED_TOPICS:
                raise ValueError(f"The outline names more than {MAX_NAMED_TOPICS:,} topics.")
            places[name] = place
            children = value if isinstance(value, Mapping) else {OWN_SEEDS: value}
            rows.append((str(name), parent, level, _check_seeds(children.get(OWN_SEEDS), name)))
            add(children, len(rows) - 1, level + 1)

    add(outline, -1, 1)
    return Outline(*zip(*rows, strict=True))


def plain_outline(outline: Any) -> dict[str, Any] | None:
    """A checked outline as JSON values."""
    if outline is None:
        return None
    return {
        name: plain_outline(value)
        if isinstance(value, Mapping)
        else list(_check_seeds(value, name))
        for name, value in outline.items()
    }


def repeated(name: str, where: str) -> str:
    return f"The outline has the name {name!r} twice, {where}. Give each topic a name of its own."


def split_seeds(text: str) -> list[str]:
    return [seed.strip() for seed in _BETWEEN_SEEDS.split(text) if seed.strip()]


def _check_seeds(seeds: Any, name: str) -> tuple[str, ...]:
    if seeds is None or isinstance(seeds, str):
        seeds = split_seeds(seeds or "")
    listed = list(seeds) if isinstance(seeds, Collection) else [seeds]
    for seed in listed:
        if not isinstance(seed, str):
            raise ValueError(
                f"The seeds of {name!r} in the outline must be strings; got {reprlib.repr(seed)}. "
                "Subtopics go in a mapping, as in {'Cards': {'Fees': ['fee']}}."
            )
    words = [seed.strip() for seed in listed if seed.strip()]
    return tuple(sorted(set(words)) if isinstance(seeds, Set) else dict.fromkeys(words))


def is_other(name: str) -> bool:
    return name.strip().casefold() == "other"


def without_other(outline: Outline) -> Outline:
    """A codebook's own Other is the model's, and no topic that could draw rows to itself."""
    entries = enumerate(zip(outline.names, outline.parent, strict=True))
    kept = [
        k for k, (name, above) in entries if not is_other(name) or above >= 0 or k in outline.parent
    ]
    place = {-1: -1} | {entry: at for at, entry in enumerate(kept)}
    return Outline(
        tuple(outline.names[k] for k in kept),
        tuple(place[outline.parent[k]] for k in kept),
        tuple(outline.level[k] for k in kept),
        tuple(outline.seeds[k] for k in kept),
    )
