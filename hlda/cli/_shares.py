"""What `hlda trends` counts, prints and draws."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import numpy as np

from hlda._input.groups import as_groups
from hlda._model.prevalence import UNPLACED, Prevalence, check_level, topics_at
from hlda._utils.arguments import require
from hlda._utils.files import replacing
from hlda._utils.printing import count_documents, one_line, shortened
from hlda.cli._inputs import find_column
from hlda.cli._placing import Placing, warn_of_unknown
from hlda.cli._tables import Table

_PICTURES = ("png", "svg", "pdf")
_MOST_MOVERS = 15


def count_shares(arguments: Namespace) -> Prevalence:
    placing = Placing(arguments)
    level = check_level(placing.record, arguments.level)
    topics: list[np.ndarray] = []
    values: list[str] = []
    names: dict[str, None] = {}
    for batch in placing.batches():
        columns = {"id": batch.ids, **batch.columns}
        names |= dict.fromkeys(columns)
        cells = [""] * len(batch)
        with suppress(ValueError):  # a JSON field may first appear in a later batch
            cells = columns[find_column(arguments.by, list(columns), arguments.input)]
        values += map(sys.intern, cells)
        topics.append(topics_at(placing.record, placing.place(placing.documents(batch)), level))
    find_column(arguments.by, list(names), arguments.input)
    period = None if arguments.period == "none" else arguments.period
    groups, topic = as_groups(values, period, arguments.day_first), np.concatenate(topics)
    warn_of_unknown(int(np.count_nonzero(topic == UNPLACED)), len(topic))
    return Prevalence.count(placing.record, topic, groups, level)


def as_table(columns: Mapping[str, Any]) -> Table:
    texts = "group", "label"
    return {name: cells if name in texts else np.asarray(cells) for name, cells in columns.items()}


def describe_movers(shares: Prevalence) -> str:
    sizes, known = shares.documents.sum(axis=1), shares.known
    noun = "period" if shares.times() else "group"
    opening = (
        f"{count_documents(sizes[known].sum())} in {len(known):,} {noun}{'s' * (len(known) != 1)}"
    )
    if shares.times() and len(known) > 1:
        opening += f", {shares.groups[known[0]]} to {shares.groups[known[-1]]}"
    for row in sorted(set(range(len(sizes))) - set(known)):
        opening += f", and {sizes[row]:,} under {shares.groups[row]}"
    movers = shares.movers()
    if not movers["topic"]:
        return f"{opening}. It takes two {noun}s to compare."
    lines = [
        ("topic", noun, "share", "before" if shares.times() else "others", "change", "95% interval")
    ]
    for topic, label, group, share, rest, change, low, high in zip(*movers.values(), strict=True):
        lines.append(
            (
                f"[{topic}] {shortened(one_line(label), 36)}",
                shortened(one_line(str(group)), 24),
                f"{share:.1%}",
                f"{rest:.1%}",
                f"{100 * change:+.1f}",
                f"{100 * low:+.1f} to {100 * high:+.1f}",
            )
        )
    n_more = len(lines) - 1 - _MOST_MOVERS
    closing = [f"and {n_more:,} more topics; -o FILE writes every share"] if n_more > 0 else []
    return "\n".join([opening, "", *_aligned(lines[: 1 + _MOST_MOVERS], n_left=2), *closing])


def picture_writer(path: str) -> Callable[[Prevalence], None]:
    """Fails at once if no picture can be written."""
    from hlda.plot._prevalence import draw_prevalence

    format = Path(path).suffix.lower().removeprefix(".")
    if format not in _PICTURES:
        raise ValueError(f"The name of a picture must end in .png, .svg or .pdf; got {path}.")
    figures = require("matplotlib.figure", extra="plot")

    def new_axes(width: float, height: float) -> Any:
        return figures.Figure((width, height), layout="constrained").subplots()

    def write(shares: Prevalence) -> None:
        ax: Any = draw_prevalence(shares, None, new_axes)
        with replacing(path) as file:
            ax.figure.savefig(file, format=format, dpi=150)

    return write


def _aligned(lines: list[Any], n_left: int) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column < n_left else gap + cell

    return ["  ".join(padded(cell, k) for k, cell in enumerate(line)) for line in lines]


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)
