"""Dates as people type them, and the periods that hold them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from hlda.text._languages import code_of

PERIODS = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31, "year": 365.25}  # in days

_LONGEST = 64
_MOST_PERIODS = 30
_FEWEST_ROWS_A_PERIOD = 20
_SAMPLE_SPELLINGS = 40
_YEAR = r"(1[5-9]\d\d|2[01]\d\d)"
_TIME = re.compile(
    r"""(?:
        (?:[T:_]|(?<!\d)) \d\d? (?: :\d\d (?::\d\d (?:[.,]\d+)?)? | h\d\d )
      | (?<!\d) \d\d? [时時시] (?:\s?\d\d?[分분秒초])*
      | (?:(?<=\d\d)|(?<=\d\d,)) [\sT_] \d\d?\.\d\d (?:\.\d\d)? (?![\d.])
    ) (?:\s?[AaPp]\.?\s?[Mm]\b\.?)? (?: Z | \s?(?:GMT|UTC)?[+-]\d\d:?\d\d (?:\s\(.*\))? )?
    | [上下中]午 | 凌晨 | [早晚]上 | 午[前後] | 오[전후]""",
    re.X,
)
_THREE_NUMBERS = re.compile(
    r"(?<![\d:./-])(?!\d\.\d+\.\d\d\b|\d\d\.\d\.\d\d\b)"  # 1.2.10 is a version
    r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?((?:19|20)?\d\d)(?![\d./-])"
)
_WORD = re.compile(r"[^\W\d_]+")
_WITH_A_YEAR = re.compile(rf"(?<!\d)(?:{_YEAR}|\d\d?\D+\d\d)(?!\d)|\d\d年")
_QUARTER = re.compile(rf"(?=.*\b{_YEAR})(?=.*Q([1-4]))(?:\d{{4}}[- /]?Q\d|Q\d[- /]\d{{4}})", re.I)
_FISCAL = re.compile(
    r"(?:[QH]\d[- /]?)?"
    r"(?:FY[- ']?(\d\d|\d{4})(?:[-/–](?:\d\d|\d{4}))?|(\d{4})[-/–](?:\d\d)?(\d\d))"
    r"(?:[- /]?[QH]\d)?",
    re.I,
)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_SPREADSHEET_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)
_USUAL_YEARS = range(1990, 2050)


class DayOrderError(ValueError):
    """The dates do not say whether the day, the month or the year comes first."""


class Date(NamedTuple):
    first_day: date
    precision: str  # the period that the text names: "March 2024" is a month


def read_dates(texts: Sequence[str], day_first: bool | None, numbers: bool) -> list[Date | None]:
    """Each text's date, if it is one. With `numbers`, Unix times and spreadsheet days count."""
    days = [*map(_without_time, texts)]
    distinct = list(dict.fromkeys(days))
    order = _order_of(distinct, day_first)
    date_of = {day: _read_digits(day, order, numbers) for day in distinct}
    date_of |= _read_words([day for day in distinct if not date_of[day] and _may_be_in_words(day)])
    return [date_of[day] for day in days]


def are_mostly_dates(texts: Sequence[str]) -> bool:
    """Whatever the order of their day and month."""
    days = [*map(_without_time, texts)]
    others = [day for day in days if not (_THREE_NUMBERS.search(day) or _read_digits(day))]
    in_words = [*filter(_may_be_in_words, others)]
    if 2 * len(others) >= len(days) > 2 * (len(others) - len(in_words)):  # these decide
        date_of = _read_words(in_words)
        others = [day for day in others if not date_of.get(day)]
    return 2 * len(others) < len(days)


def may_be_day_numbers(texts: Collection[str]) -> bool:
    """Whether every text is a number that, as a spreadsheet's day or a Unix time, is recent."""
    days = (_read_day_number(float(text)) if _NUMBER.fullmatch(text) else None for text in texts)
    return bool(texts) and all(day and day.year in _USUAL_YEARS for day in days)


def fiscal_order(texts: Collection[str]) -> list[str] | None:
    """The distinct texts in order of time, if all are such as FY24, Q1 FY2024 or 2023/24."""
    start_of = {}
    for text in texts:
        found = _FISCAL.fullmatch(text)
        if not found or (found[2] and (int(found[2]) + 1) % 100 != int(found[3])):
            return None
        start_of[text] = _full_year(found[1] or found[2]), re.findall(r"[QH]\d", text.upper()), text
    if len(start_of) == 1 and _read_digits(min(start_of)):  # 2011-12 by itself is a month
        return None
    return sorted(start_of, key=start_of.__getitem__) or None


def choose_period(dates: Sequence[Date]) -> str:
    """The finest period that the rows fill, for dates given one a row."""
    # A few typing errors, or rows that give only the year, do not decide.
    days, margin = sorted(day for day, _ in dates), len(dates) // 100
    span = (days[-1 - margin] - days[margin]).days + 1
    given = sorted(PERIODS[precision] for _, precision in dates)[len(dates) * 19 // 20]
    most = min(_MOST_PERIODS, max(len(dates) / _FEWEST_ROWS_A_PERIOD, 13))
    fitting = (name for name, length in PERIODS.items() if length >= max(given, span / most))
    return next(fitting, "year")


def period_name(day: date, period: str) -> str:
    """A name that sorts in order of time."""
    return {
        "day": day.isoformat(),
        "week": "{:04}-W{:02}".format(*day.isocalendar()),
        "month": f"{day.year:04}-{day.month:02}",
        "quarter": f"{day.year:04}-Q{(day.month + 2) // 3}",
        "year": f"{day.year:04}",
    }[period]


def time_of(name: object) -> float | None:
    """When the period of this name starts, in years. None for any other name."""
    if not re.fullmatch(r"\d{4}(\.0|-Q\d|-W\d\d|-\d\d|-\d\d-\d\d)?", str(name)):
        return None
    found = _read_digits(str(name))
    return None if found is None else 1 + found.first_day.toordinal() / 365.2425


def _without_time(text: str) -> str:
    if len(text) > _LONGEST:
        return ""
    return " ".join(_TIME.sub(" ", unicodedata.normalize("NFKC", text)).split()).rstrip(",")


def _order_of(texts: Sequence[str], day_first: bool | None) -> str:
    """The order of the three numbers of dates such as 03/04/24: "dmy", "mdy" or "ymd"."""
    if day_first is not None:
        return "dmy" if day_first else "mdy"
    found = [*filter(None, map(_THREE_NUMBERS.search, texts))]
    example: dict[tuple[bool, bool], str] = {}
    for match in found:
        first, second = int(match[1]), int(match[3])
        if first != second:
            example.setdefault((12 < first <= 31, 12 < second <= 31), match.string)
    by_day, by_month = example.get((True, False)), example.get((False, True))
    if found and all(len(m[1]) == len(m[4]) == 2 and _read_digits(m[0], "ymd") for m in found):
        # Years take few values, and days take many.
        firsts, lasts = ({int(match[k]) for match in found} for k in (1, 4))
        if max(firsts) > 31 or (len(lasts) > max(12, 2 * len(firsts)) and firsts != {1}):
            return "ymd"
        if by_day and len(lasts) + (found[0][2] == "-") > len(firsts):
            raise DayOrderError(
                f"Dates such as {by_day!r} could have the day or the year first. Give --day-first "
                "(day_first=True in Python), or write the year with four digits."
            )
    if by_day and by_month:
        fault = f"{by_day!r} has the day first, but {by_month!r} has the month first"
    elif not (by_day or by_month) and (False, False) in example:
        fault = f"Dates such as {example[False, False]!r} could have the day or the month first"
    else:
        return "dmy" if by_day else "mdy"
    raise DayOrderError(
        f"{fault}. Say which with --day-first or --month-first (day_first=True or False in Python)."
    )


def _read_digits(text: str, order: str = "mdy", numbers: bool = False) -> Date | None:
    """A library would choose an order for each date by itself, where the column has one."""
    with suppress(ValueError, OverflowError):
        if found := re.match(rf"{_YEAR}([-/.]) ?(\d\d?)\2 ?(\d\d?)(?!\d)", text):
            return Date(date(int(found[1]), int(found[3]), int(found[4])), "day")
        if found := _THREE_NUMBERS.search(text):
            part = dict(zip(order, found.group(1, 3, 4), strict=True))
            return Date(date(_full_year(part["y"]), int(part["m"]), int(part["d"])), "day")
        if found := re.fullmatch(r"((?:19|20)\d{6})(?:\.0|T?\d{6}Z?)?", text):
            return Date(date.fromisoformat(found[1]), "day")
        if found := re.fullmatch(rf"{_YEAR}-W(\d\d)", text):
            return Date(date.fromisocalendar(int(found[1]), int(found[2]), 1), "week")
        if found := re.fullmatch(rf"{_YEAR}[-/](\d\d?)|(\d\d?)[-/]{_YEAR}", text):
            return Date(date(int(found[1] or found[4]), int(found[2] or found[3]), 1), "month")
        if found := _QUARTER.fullmatch(text):
            return Date(date(int(found[1]), 3 * int(found[2]) - 2, 1), "quarter")
        if found := re.fullmatch(rf"{_YEAR}(\.0)?[年년]?", text):
            return Date(date(int(found[1]), 1, 1), "year")
        if numbers and _NUMBER.fullmatch(text) and (day := _read_day_number(float(text))):
            return Date(day, "day")
    return None


def _read_day_number(number: float) -> date | None:
    if 1e4 <= number < 1e5:
        return _SPREADSHEET_EPOCH + timedelta(days=number)
    for per_second in 1, 1e3, 1e6, 1e9:
        if 1e8 <= number / per_second < 1e10:
            return _UNIX_EPOCH + timedelta(seconds=number / per_second)
    return None


def _may_be_in_words(text: str) -> bool:
    return 0 < len(_WORD.findall(text)) <= 6 and bool(_WITH_A_YEAR.search(_with_full_year(text)))


def _read_words(texts: Sequence[str]) -> dict[str, Date | None]:
    """Dates with a named month, in the languages that a sample of them is in."""
    if not texts:
        return {}
    from dateparser.data import language_order

    one_of_each = [*{tuple(_WORD.findall(text)): text for text in texts}.values()]
    sample = one_of_each[:: 1 + len(one_of_each) // _SAMPLE_SPELLINGS]
    known = [code for code in language_order if code_of(code)]
    # The commonest goes first: "listopad" is October in Croatian, and November in Polish.
    languages = Counter(found.locale for found in _parsed(sample, known) if found.date_obj)
    if not languages:
        return {}
    parsed = _parsed(texts, [code for code, _ in languages.most_common()])
    return {
        text: Date(found.date_obj.date(), found.period) if found.date_obj else None
        for text, found in zip(texts, parsed, strict=True)
    }


def _parsed(texts: Sequence[str], languages: list[str]) -> list[Any]:
    from dateparser.date import DateDataParser

    settings: Any = {
        "PARSERS": ["absolute-time"],
        "REQUIRE_PARTS": ["month", "year"],
        "PREFER_DAY_OF_MONTH": "first",
    }
    parser = DateDataParser(languages=languages, use_given_order=True, settings=settings)
    return [parser.get_date_data(_with_full_year(text)) for text in texts]


def _with_full_year(text: str) -> str:
    """Excel shows a month as Mar-24."""
    found = re.fullmatch(r"([^\W\d]{3,4})\.?-(\d\d)", text)
    return f"{found[1]} {_full_year(found[2])}" if found else text


def _full_year(digits: str) -> int:
    """Two digits are read as POSIX reads them: 69 is 1969, and 68 is 2068."""
    return int(digits) if len(digits) > 2 else 1969 + (int(digits) - 69) % 100
