"""One value a document, as groups: the values themselves, or periods if they are dates."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from hlda._input import dates
from hlda._input.dates import PERIODS, Date

NO_DATE, MISSING = "(no date)", "(missing)"
_PLACEHOLDERS = {"", "-", "?", "n/a", "na", "nan", "nat", "none", "null", "unknown"}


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
    # Years given as numbers are groups already, and a category's order is the user's own.
    order = getattr(getattr(by, "dtype", None), "categories", None)
    if period == "auto" and all(
        isinstance(v, int | float | None) and (v or 0) < 1e4 for v in values
    ):
        period = None
    found = None if period is None else _as_dates(values, period != "auto", day_first)
    if found is None or period is None:
        return _grouped(values, None, order)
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
        warnings.warn(
            f"{len(unread):,} values, such as {str(unread[0])[:40]!r}, name no {period}. They are "
            f"counted under {NO_DATE}.",
            stacklevel=4,
        )
    return _grouped(names, period, None)


def _as_values(by: Any) -> list[Any]:
    """Plain values, with None for a missing or blank one."""
    is_listed = isinstance(by, Iterable) and not isinstance(by, str | bytes | Mapping | Set)
    if not is_listed or getattr(by, "ndim", 1) != 1:
        raise ValueError(
            f"by must hold one value a document, as a table's column does; got {by!r:.60}."
        )
    values = []
    for value in by:
        if isinstance(value, np.datetime64):
            value = value.astype("datetime64[D]")
        value = value.item() if isinstance(value, np.generic) else value
        value = value.strip() or None if isinstance(value, str) else value
        if isinstance(value, list | dict | set | np.ndarray):
            raise ValueError(f"by must hold one value a document, but one is {value!r:.60}.")
        values.append(None if type(value).__name__ == "NAType" or value != value else value)
    return values


def _is_filled(value: Any) -> bool:
    return str(value).lower() not in _PLACEHOLDERS


def _as_dates(values: list[Any], must: bool, day_first: bool | None) -> list[Date | None] | None:
    """Each value's date, or None if most of the values are no dates."""
    filled = [str(value) for value in values if _is_filled(value)]
    sample = filled[:: len(filled) // 200 + 1]
    n_dates = sum(
        bool(day) or dates.has_numbered_month(text)
        for text, day in zip(sample, dates.read_dates(sample, False, must), strict=True)
    )
    if must or 2 * n_dates > len(sample):
        texts = list(dict.fromkeys(filled))
        date_of = dict(zip(texts, dates.read_dates(texts, day_first, must), strict=True))
        if any(date_of.values()):
            return [date_of.get(str(value)) for value in values]
    if must:
        example = f", such as {filled[0][:40]!r}," if filled else ""
        raise ValueError(f"A period needs dates, but the values{example} are not dates.")
    return None


def _grouped(values: list[Any], period: str | None, order: Any) -> Groups:
    present = set(values) - {None}
    names = sorted(present, key=_natural_order)
    if order is not None:
        names = [name for name in dict.fromkeys([*_as_values(order), *names]) if name in present]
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


def as_periods(values: list[Any], period: str, day_first: bool | None) -> Groups | None:
    """The values in periods. With "auto", None unless most of them are dates."""
    groups = as_groups(values, period, day_first)
    return groups if groups.period else None
