"""What grows over time, and what differs between groups."""

from __future__ import annotations

from typing import Any
from unicodedata import east_asian_width

import numpy as np

from hlda._input.groups import as_groups
from hlda._model.prevalence import Prevalence
from hlda._topics.display import OTHER
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import require
from hlda._utils.printing import count_documents, one_line, shortened

__all__ = ["Prevalence", "count", "movers", "summary"]

_MOST_MOVERS = 15


def count(
    tree: TopicTree,
    topics: Any,
    by: Any,
    level: int = 1,
    *,
    is_empty: Any,
    period: str | None = "auto",
    day_first: bool | None = None,
) -> Prevalence:
    """`HierarchicalLDA.prevalence` for documents that are placed already. It needs no pandas.

    Parameters
    ----------
    tree : TopicTree
    topics : array of shape (documents,)
        Each document's topic at `level`, or -1.
    is_empty : boolean array of shape (documents,)
        The rows that have nothing to read, and so are in no share.
    by, level, period, day_first : as in `HierarchicalLDA.prevalence`

    Returns
    -------
    Prevalence
        Its ``table()`` and ``movers()`` give columns by name. Every function that takes the table
        of `HierarchicalLDA.prevalence` takes it too.
    """
    groups = as_groups(by, period, day_first)
    return Prevalence.count(tree, np.asarray(topics), np.asarray(is_empty, bool), groups, level)


def movers(prevalence: Any) -> Any:
    """Rank the topics by how surely their shares differ.

    Over periods, the later half of the documents is set against the earlier half. Over other
    groups, each topic gets the group that differs most from all the others together. Rows with no
    date or group take no part.

    Parameters
    ----------
    prevalence : DataFrame
        The whole table that `HierarchicalLDA.prevalence` returns.

    Returns
    -------
    DataFrame
        One row a topic: ``topic``, ``label``, the ``group``, the topic's ``share`` in it and in
        the ``rest``, and the ``change`` between them with its 95% interval, ``low`` to ``high``.
        The interval that lies furthest from zero comes first.
    """
    return require("pandas", extra="pandas").DataFrame(Prevalence.from_table(prevalence).movers())


def summary(prevalence: Any) -> str:
    """The largest `movers` as a table of text, under a line that counts the documents."""
    shares = Prevalence.from_table(prevalence)
    sizes, known = shares.documents.sum(axis=1), shares.known
    noun = "period" if shares.times() else "group"
    opening = (
        f"{count_documents(sizes[known].sum())} in {len(known):,} {noun}{'s' * (len(known) != 1)}"
    )
    if shares.times() and len(known) > 1:
        opening += f", {shares.groups[known[0]]} to {shares.groups[known[-1]]}"
    for row in np.setdiff1d(np.flatnonzero(sizes), known).tolist():
        opening += f", and {sizes[row]:,} under {shares.groups[row]}"
    if OTHER in shares.topics:
        opening += f". Other has {shares.documents[:, shares.topics.index(OTHER)].sum():,} of them"
    if n_empty := int(shares.n_empty.sum()):
        opening += f". Empty, and in no share: {n_empty:,} more"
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
    closing = [f"and {n_more:,} more topics"] if n_more > 0 else []
    return "\n".join([opening, "", *_aligned(lines[: 1 + _MOST_MOVERS], n_left=2), *closing])


def _aligned(lines: list[Any], n_left: int) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column < n_left else gap + cell

    return ["  ".join(padded(cell, k) for k, cell in enumerate(line)) for line in lines]


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)
