"""Draws topic shares: lines over periods, and dots for other groups."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hlda._model.prevalence import UNPLACED, Prevalence
from hlda._topics.display import PALETTE
from hlda._topics.figure import text_style
from hlda._utils.arguments import require
from hlda._utils.printing import count_documents, one_line, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 6
_MOST_ROWS = 12
_MOST_TICKS = 8
_MARKERS = "osD^v"  # so that colour is not all that tells groups apart


def draw_prevalence(
    shares: Prevalence, topics: Sequence[int] | None, new_axes: Callable[[float, float], Axes]
) -> Axes:
    """`new_axes` takes the width and height that the drawing would like, in inches."""
    times = shares.times()
    columns = _chosen(shares, topics, _MOST_LINES if times else _MOST_ROWS)
    names = [f"[{shares.topics[k]}] {shortened(one_line(shares.labels[k]), 34)}" for k in columns]
    sizes = shares.documents.sum(axis=1)
    if times:
        rows = [shares.known[k] for k in np.argsort(times)]
    else:
        rows = sorted(np.argsort(-sizes, kind="stable")[: len(PALETTE)].tolist())
    groups = [shortened(one_line(str(shares.groups[row])), 24) for row in rows]
    style = text_style("".join(names + groups))
    values = shares.shares()[:, rows][:, :, columns]

    if times:
        ax = new_axes(9, 4.4)
        _draw_lines(ax, np.sort(times), values, groups, names)
    else:
        ax = new_axes(9, 1.2 + max(len(names) * (0.2 + 0.075 * len(rows)), 0.25 * len(rows)))
        _draw_dots(
            ax, values, [f"{g} ({sizes[row]:,})" for g, row in zip(groups, rows, strict=True)]
        )
        ax.set_yticks(range(len(names)), names, **style)
    axis = ax.yaxis if times else ax.xaxis
    axis.set_major_formatter(require("matplotlib.ticker", extra="plot").PercentFormatter(1))
    axis.set_label_text("Share of documents, with 95% interval")
    ax.spines[["top", "right"]].set_visible(False)
    # Labels are set afterwards, since a legend leaves out one that starts with an underscore.
    lines = ax.get_lines()[-len(names if times else rows) :]
    legend = ax.legend(
        lines, [""] * len(lines), frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), **style)
    ax.set_title(_left_out(shares, rows, columns), loc="left", fontsize="small", color="#555555")
    return ax


def _chosen(shares: Prevalence, topics: Sequence[int] | None, most: int) -> list[int]:
    """The columns to draw: those of `topics`, or else the largest movers, or the largest topics."""
    if topics is None:
        by_size = np.argsort(-shares.documents.sum(axis=0), kind="stable")
        topics = (shares.movers()["topic"] or [shares.topics[k] for k in by_size])[:most]
    if not len(topics) or not set(topics) <= set(shares.topics):
        raise ValueError(f"topics must be some of the table's, {shares.topics}; got {topics!r}.")
    return [shares.topics.index(topic) for topic in topics]


def _draw_lines(
    ax: Axes, times: np.ndarray, values: np.ndarray, periods: list[str], names: list[str]
) -> None:
    for k, (share, low, high) in enumerate(values.transpose(2, 0, 1)):
        colour, marker = PALETTE[k % len(PALETTE)], _MARKERS[k % len(_MARKERS)]
        ax.fill_between(times, low, high, color=colour, alpha=0.13, linewidth=0)
        ax.plot(times, share, color=colour, marker=marker, markersize=4, label=names[k])
    ticks = [0]
    for k, time in enumerate(times):
        if time - times[ticks[-1]] > np.ptp(times) / _MOST_TICKS:
            ticks.append(k)
    ax.set_xticks(times[ticks], [periods[k] for k in ticks], fontsize="small")
    ax.set_ylim(bottom=0)


def _draw_dots(ax: Axes, values: np.ndarray, groups: list[str]) -> None:
    _, n_groups, n_topics = values.shape
    for k, (share, low, high) in enumerate(values.transpose(1, 0, 2)):
        y = np.arange(n_topics) + 0.8 * ((k + 0.5) / n_groups - 0.5)
        marker: Any = _MARKERS[k % len(_MARKERS)]
        ax.hlines(y, low, high, color=PALETTE[k], linewidth=1.5)
        ax.plot(share, y, marker, color=PALETTE[k], markersize=4.5, label=groups[k], clip_on=False)
    for row in range(0, n_topics, 2):
        ax.axhspan(row - 0.5, row + 0.5, color="#7b8494", alpha=0.08, linewidth=0)
    ax.set_ylim(n_topics - 0.5, -0.5)
    ax.set_xlim(left=0)
    ax.tick_params(axis="y", length=0)


def _left_out(shares: Prevalence, rows: list[int], columns: list[int]) -> str:
    notes = []
    if n_topics := len({*shares.topics} - {UNPLACED, *(shares.topics[k] for k in columns)}):
        notes.append(f"{n_topics:,} other topic{'s' * (n_topics > 1)}")
    if n_documents := int(np.delete(shares.documents, rows, axis=0).sum()):
        where = "with no date" if shares.times() else "of smaller groups"
        notes.append(f"{count_documents(n_documents)} {where}")
    return f"Not drawn: {'; '.join(notes)}" if notes else ""
