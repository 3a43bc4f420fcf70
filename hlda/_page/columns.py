"""The documents' other columns, and the groups that the page filters and splits by."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hlda._input.dates import PERIODS, DayOrderError, time_of
from hlda._input.groups import as_periods
from hlda._utils.printing import one_line, warn

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")  # not 007 or a long code
_MOST_NUMBERS = 40  # with more than this many, a column is grouped into ranges
_N_RANGES = 10


def read_columns(columns: Any, n_rows: int, day_first: bool | None) -> list[dict[str, Any]]:
    described = []
    for name, cells in _named_cells(columns):
        if isinstance(cells, str | bytes) or not isinstance(cells, Iterable):
            raise ValueError(f"Column {name!r} must hold one value a document; got {cells!r:.60}.")
        code_of: dict[str, int] = {}
        codes = [code_of.setdefault(as_cell(cell), len(code_of)) for cell in cells]
        if len(codes) != n_rows:
            raise ValueError(f"Column {name!r} has {len(codes)} values for {n_rows} documents.")
        values = list(code_of)
        order = _by_period(name, values, codes, day_first) or _by_number(values, codes)
        described.append({"name": one_line(str(name)), "values": values, "codes": codes, **order})
    return described


def as_cell(value: Any) -> str:
    """A value as a person would type it, or "" if it is missing."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    is_missing = value is None or str(value) in ("<NA>", "NaT")
    return "" if is_missing else str(value).removesuffix(" 00:00:00")


def _named_cells(columns: Any) -> Iterable[tuple[Any, Any]]:
    if columns is None:
        return ()
    if hasattr(columns, "to_frame"):  # a Series
        columns = columns.to_frame()
    if hasattr(columns, "to_pydict"):  # Arrow
        columns = columns.to_pydict()
    if isinstance(columns, Mapping) or hasattr(columns, "iloc"):
        return columns.items()
    if hasattr(columns, "columns"):
        return ((name, columns[name]) for name in columns.columns)
    raise ValueError(
        "columns must be a DataFrame, or a mapping from each name to its values, such as "
        f"corpus.columns or frame[['date', 'product']]; got {columns!r:.60}."
    )


def _by_period(
    name: Any, values: list[str], codes: list[int], day_first: bool | None
) -> dict[str, Any]:
    """A column of dates, in the periods that `model.prevalence` gives it."""
    try:
        groups = as_periods([values[code] for code in codes], "auto", day_first)
    except DayOrderError as error:
        warn(f"The page shows no trend by {name!r}. {error}")
        return {}
    if groups is None or groups.period is None:
        return {}
    periods = groups.names[: -1 if groups.n_missing else None]
    group_of = np.empty(len(values), dtype=int)
    group_of[codes] = np.where(groups.position < len(periods), groups.position, -1)
    days = 365 * np.diff([time_of(period) or 0 for period in periods])
    breaks = 1 + np.flatnonzero(days > 1.5 * PERIODS[groups.period])
    return {"groups": periods, "groupOf": group_of.tolist(), "breaks": breaks.tolist()}


def _by_number(values: list[str], codes: list[int]) -> dict[str, Any]:
    """A column of numbers in order: a group for each, or ranges of about equal size."""
    if not all(_NUMBER.fullmatch(value) for value in values if value) or not any(values):
        return {}
    numbers = np.array([float(value or "nan") for value in values])
    starts = np.unique(numbers[~np.isnan(numbers)])
    if len(starts) > _MOST_NUMBERS:
        shares = np.arange(_N_RANGES) / _N_RANGES
        starts = np.unique(np.nanquantile(numbers[codes], shares, method="lower"))
    group_of = np.where(np.isnan(numbers), -1, np.searchsorted(starts, numbers, "right") - 1)
    groups = []
    for group in range(len(starts)):
        members = np.flatnonzero(group_of == group)
        ends = members[numbers[members].argmin()], members[numbers[members].argmax()]
        groups.append(" to ".join(dict.fromkeys(values[end] for end in ends)))
    return {"groups": groups, "groupOf": group_of.tolist()}
