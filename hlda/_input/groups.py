"""One value a document, as groups: the values themselves, or periods if they are dates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from hlda._input import dates
from hlda._input.dates import PERIODS, Date
from hlda._utils.printing import warn

NO_DATE, MISSING = "(no date)", "(missing)"
_PLACEHOLDERS = {"", "-", "?", "n/a", "na", "nan", "nat", "none", "null", "unknown"}
# A column of more values than this, with few rows that share one, is of ids or free text.
_FEW_GROUPS, _MOST_GROUPS_A_ROW = 30, 0.8
_SAMPLE_VALUES = 200


class Groups(NamedTuple):
    names: list[Any]  # in order, with NO_DATE or MISSING last if any row is in it
    position: np.ndarray  # (documents,) each row's place in `names`
    period: str | None  # None where the values are not dates
    n_missing: int


def as_groups(by: Any, period: str | None = "auto", day_first: bool | None = None) -> Groups:
    if period not in (None, "auto", *PERIODS):
        raise ValueError(f"period must be 'auto', None or one of {tuple(PERIODS)}; got {period!r}.")
    if day_first not in (None, True, False):
        raise ValueError(f"day_first must be True, False or None; got {day_first!r}.")
    values = _as_values(by)
    if period is not None and (periods := as_periods(values, period, day_first)):
        return periods
    texts = {str(value) for value in values if _is_filled(value)}
    if period == "auto" and dates.may_be_day_numbers(texts):
        raise ValueError(
            f"Numbers such as {min(texts)} could be codes, or dates as a spreadsheet's days or "
            "Unix times. Say which: --period month or another period reads them as dates, and "
            "--period none as they are (period='month' or None in Python)."
        )
    n_rows = sum(map(_is_filled, values))
    if len(texts) > max(_FEW_GROUPS, _MOST_GROUPS_A_ROW * n_rows):
        raise ValueError(
            f"The column to group by has {len(texts):,} different values in {n_rows:,} rows, such "
            f"as {min(texts)[:40]!r}, so nearly every row would be a group. Choose a column whose "
            "values repeat, or one of dates with a period."
        )
    return _grouped(values, None, _categories(by) or dates.fiscal_order(texts) or ())


def as_periods(values: list[Any], period: str, day_first: bool | None) -> Groups | None:
    """The values in periods. With "auto", None unless most of them are dates."""
    found = _as_dates(values, period != "auto", day_first)
    if found is None:
        return None
    if period == "auto":
        period = dates.choose_period([day for day in found if day])
    name_of = {
        day: dates.period_name(day.first_day, period)
        for day in set(found)
        if day and PERIODS[day.precision] <= PERIODS[period]
    }
    names = [name_of.get(day) if day else None for day in found]
    if unread := [
        v for v, name in zip(values, names, strict=True) if name is None and _is_filled(v)
    ]:
        warn(
            f"{len(unread):,} values, such as {str(unread[0])[:40]!r}, name no {period}. They are "
            f"counted under {NO_DATE}."
        )
    return _grouped(names, period, ())


def _as_values(by: Any) -> list[Any]:
    """Plain values, with None for a missing or blank one."""
    is_listed = isinstance(by, Iterable) and not isinstance(by, str | bytes | Mapping | Set)
    if not is_listed or getattr(by, "ndim", 1) != 1:
        raise ValueError(
            f"by must hold one value a document, as a table's column does; got {by!r:.60}."
        )
    values = []
    for value in by.to_pylist() if hasattr(by, "to_pylist") else by:  # Arrow's items are wrapped
        if isinstance(value, np.datetime64):
            value = value.astype("datetime64[D]")
        value = value.item() if isinstance(value, np.generic) else value
        value = value.strip() or None if isinstance(value, str) else value
        if isinstance(value, list | dict | set | np.ndarray):
            raise ValueError(f"by must hold one value a document, but one is {value!r:.60}.")
        values.append(None if type(value).__name__ == "NAType" or value != value else value)
    return values


def _categories(by: Any) -> list[Any]:
    """The order of a categorical column is the user's own."""
    if getattr(getattr(by, "type", None), "ordered", False) is True:  # Arrow
        by = by.combine_chunks() if hasattr(by, "chunks") else by
        return _as_values(by.dictionary)
    order = getattr(getattr(by, "dtype", None), "categories", None)
    return [] if order is None else _as_values(order)


def _is_filled(value: Any) -> bool:
    return str(value).strip().lower() not in _PLACEHOLDERS


def _as_dates(values: list[Any], must: bool, day_first: bool | None) -> list[Date | None] | None:
    """Each value's date, or None if most of the values are no dates."""
    if not must and all(isinstance(v, int | float | None) and (v or 0) < 1e4 for v in values):
        return None  # years given as numbers are groups already
    filled = [str(value) for value in values if _is_filled(value)]
    texts = list(dict.fromkeys(filled))
    if dates.fiscal_order(texts):
        if must:
            raise ValueError(
                f"Values such as {texts[0]!r} are fiscal periods, which do not say in what month "
                "they start. Give no period, and each is a group."
            )
    elif must or dates.are_mostly_dates(filled[:: len(filled) // _SAMPLE_VALUES + 1]):
        date_of = dict(zip(texts, dates.read_dates(texts, day_first, must), strict=True))
        if any(date_of.values()):
            return [date_of.get(str(value)) for value in values]
    if must:
        example = f", such as {filled[0][:40]!r}," if filled else ""
        raise ValueError(f"A period needs dates, but the values{example} are not dates.")
    return None


def _grouped(values: list[Any], period: str | None, order: Iterable[Any]) -> Groups:
    present = set(values) - {None}
    ordered = dict.fromkeys([*order, *sorted(present, key=_natural_order)])
    names = [name for name in ordered if name in present]
    position = {name: k for k, name in enumerate([*names, None])}
    index = np.array([position[value] for value in values], dtype=np.int64)
    n_missing = int(np.count_nonzero(index == len(names)))
    last = [NO_DATE if period else MISSING] if n_missing else []
    return Groups([*names, *last], index, period, n_missing)


def _natural_order(value: Any) -> tuple[Any, ...]:
    """Numbers by size, then texts with "item 9" before "item 10"."""
    text = str(value)
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
        return 0, float(text), text
    return 1, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), text.casefold()), text
