"""Draws topic shares: a small chart for each topic over periods, and dots for other groups."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hlda._model.prevalence import Prevalence, Side, movers_of
from hlda._topics.display import OTHER, PALETTE
from hlda._topics.figure import text_style
from hlda._utils.printing import count_documents, one_line, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NewAxes = Callable[[float, float], "Axes"]  # takes the inches that the drawing would like

_MOST_TOPICS = 12
_CHARTS_ACROSS = 3
_MOST_LINES = 6
_ENOUGH_ROWS, _THIN_SHARE = 30, 0.2  # below both, of a usual period, a share is only noise
_MARKERS = "osD^v"  # so that colour is not all that tells groups apart
_GREY = "#555555"


def draw_prevalence(shares: Prevalence, topics: Sequence[int] | None, new_axes: NewAxes) -> Axes:
    movers = movers_of(shares)
    if topics is None:
        by_size = np.argsort(-shares.documents.sum(axis=0), kind="stable").tolist()
        columns = ([mover.column for mover in movers] or by_size)[:_MOST_TOPICS]
    elif len(topics) and set(topics) <= set(shares.topics):
        columns = [shares.topics.index(topic) for topic in topics]
    else:
        raise ValueError(f"topics must be some of the table's, {shares.topics}; got {topics!r}.")
    if shares.times():
        found = {mover.column: mover.side for mover in movers if mover.low > 0 or mover.high < 0}
        return _draw_periods(shares, columns, found, new_axes)
    return _draw_groups(shares, columns, new_axes)


def _draw_periods(
    shares: Prevalence, columns: list[int], found: dict[int, Side], new_axes: NewAxes
) -> Axes:
    time = dict(zip(shares.known, shares.times() or (), strict=True))
    lines, values = _lines(shares, time), shares.shares()
    rows = sorted((row for line in lines.values() for row in line), key=time.__getitem__)
    across = min(len(columns), _CHARTS_ACROSS)
    down = -(-len(columns) // across)
    ax = new_axes(max(3.6 * across, 7), max(2.1 * down, 3.2) + 0.5)
    style = text_style("".join(map(str, [*shares.labels, *lines])))
    charts = [ax] if len(columns) == 1 else _divided(ax, down, across, len(columns))
    ticks = [rows[0], *[rows[len(rows) // 2]] * (len(rows) > 4), rows[-1]]
    for chart, column in zip(charts, columns, strict=True):
        for k, (name, line) in enumerate(lines.items()):
            x, (share, low, high) = [time[row] for row in line], values[:, line, column]
            if len(lines) == 1:
                chart.fill_between(x, low, high, color=PALETTE[k], alpha=0.18, linewidth=0)
            marker = _MARKERS[k % len(_MARKERS)]
            chart.plot(x, share, color=PALETTE[k], marker=marker, markersize=3, label=name)
            marked = [row for row in line if column in found and row in found[column].inside]
            points = [time[row] for row in marked], values[0, marked, column]
            chart.scatter(*points, s=70, facecolors="none", edgecolors="black", linewidths=0.8)
        chart.set_title(_name(shares, column), loc="center", fontsize="medium", **style)
        chart.set_xticks([time[row] for row in ticks], [str(shares.groups[row]) for row in ticks])
        chart.set_ylim(bottom=0)
        chart.locator_params(axis="y", nbins=4)
        chart.tick_params(labelsize="small")
        _as_shares(chart, chart.yaxis)
    if len(lines) > 1:
        _add_legend(charts[across - 1], len(lines), style)
    caption = f"Share of documents{', with 95% interval' * (len(lines) == 1)}."
    caption += " Each chart has its own scale." * (len(columns) > 1)
    caption += " Rings mark a finding." * any(column in found for column in columns)
    left_out = _left_out(shares, rows, columns, "with no date, or in periods with few")
    pad = 22 if len(columns) == 1 else 0  # clear of the topic's name
    ax.set_title(
        f"{caption}\n{left_out}".strip(), loc="left", fontsize="small", color=_GREY, pad=pad
    )
    return ax


def _lines(shares: Prevalence, time: dict[int, float]) -> dict[str, list[int]]:
    """The periods of each line, in order, without those that have too few rows to draw."""
    strata: dict[str, list[int]] = {}
    for row in sorted(time, key=time.__getitem__):
        strata.setdefault("" if shares.within is None else str(shares.within[row]), []).append(row)
    lines, sizes = {}, shares.sizes
    for name in sorted(strata, key=lambda name: -sizes[strata[name]].sum())[:_MOST_LINES]:
        ranked = np.sort(sizes[strata[name]])
        usual = ranked[np.searchsorted(ranked.cumsum(), ranked.sum() / 2)]  # of the median row
        least = min(_ENOUGH_ROWS, _THIN_SHARE * usual)
        lines[name] = [row for row in strata[name] if sizes[row] >= least]
    return lines


def _divided(ax: Any, down: int, across: int, n_charts: int) -> list[Axes]:
    """Small axes in the place of `ax`, which keeps only its title."""
    ax.set_axis_off()
    if (place := ax.get_subplotspec()) is None:
        raise ValueError("Several topics get a chart each, so ax must be a subplot.")
    grid = place.subgridspec(1 + down, across, height_ratios=[0.001] + [1] * down)
    ax.set_subplotspec(grid[0, :])
    return [ax.figure.add_subplot(grid[across + k]) for k in range(n_charts)]


def _draw_groups(shares: Prevalence, columns: list[int], new_axes: NewAxes) -> Axes:
    sizes = shares.sizes
    rows = sorted(row for row in np.argsort(-sizes, kind="stable")[: len(PALETTE)] if sizes[row])
    names, groups = [_name(shares, column) for column in columns], []
    for row in rows:
        parts = [shares.groups[row], *([] if shares.within is None else [shares.within[row]])]
        name = " / ".join(shortened(one_line(str(part)), 24) for part in parts)
        groups.append(f"{name} ({sizes[row]:,})")
    style, values = text_style("".join(names + groups)), shares.shares()[:, rows][:, :, columns]
    ax = new_axes(9, 1.2 + max(len(names) * (0.2 + 0.075 * len(rows)), 0.25 * len(rows)))
    for k, (share, low, high) in enumerate(values.transpose(1, 0, 2)):
        y = np.arange(len(names)) + 0.8 * ((k + 0.5) / len(rows) - 0.5)
        marker: Any = _MARKERS[k % len(_MARKERS)]
        ax.hlines(y, low, high, color=PALETTE[k], linewidth=1.5)
        ax.plot(share, y, marker, color=PALETTE[k], markersize=4.5, label=groups[k], clip_on=False)
    for row in range(0, len(names), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="#7b8494", alpha=0.08, linewidth=0)
    ax.set_yticks(range(len(names)), names, **style)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlim(left=0)
    ax.tick_params(axis="y", length=0)
    ax.set_xlabel("Share of documents, with 95% interval")
    _as_shares(ax, ax.xaxis)
    _add_legend(ax, len(rows), style)
    left_out = _left_out(shares, rows, columns, "of smaller groups")
    ax.set_title(left_out, loc="left", fontsize="small", color=_GREY)
    return ax


def _name(shares: Prevalence, column: int) -> str:
    topic, label = shares.topics[column], shortened(one_line(shares.labels[column]), 34)
    return label if topic == OTHER else f"[{topic}] {label}"


def _as_shares(ax: Axes, axis: Any) -> None:
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.spines[["top", "right"]].set_visible(False)


def _add_legend(ax: Axes, n_lines: int, style: dict[str, Any]) -> None:
    # Labels are set afterwards, since a legend leaves out one that starts with an underscore.
    lines = ax.get_lines()[-n_lines:]
    legend = ax.legend(
        lines, [""] * n_lines, frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=shortened(one_line(str(line.get_label())), 60), **style)


def _left_out(shares: Prevalence, rows: list[int], columns: list[int], where: str) -> str:
    notes = []
    if n_topics := len({*shares.topics} - {OTHER, *(shares.topics[k] for k in columns)}):
        notes.append(f"{n_topics:,} other topic{'s' * (n_topics > 1)}")
    if n_documents := int(np.delete(shares.sizes, rows).sum()):
        notes.append(f"{count_documents(n_documents)} {where}")
    if n_empty := int(shares.n_empty.sum()):
        notes.append(f"{n_empty:,} empty")
    return f"Not drawn: {'; '.join(notes)}" if notes else ""
