import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from hlda import HierarchicalLDA

MODEL = HierarchicalLDA(depth=2, random_state=0).fit(["cat"])


def table_of(values, period="auto", day_first=None):
    return MODEL.prevalence(["cat"] * len(values), values, period=period, day_first=day_first)


def groups_of(values, *options):
    """Each group's name, once for each of its rows."""
    table = table_of(values, *options)
    return table["group"].repeat(table["documents"]).tolist()


@pytest.mark.parametrize(
    "value",
    [
        *["2024-03-25", "2024/3/25", "2024.03.25", "2024-03-25T23:30:00-05:00", "20240325"],
        *["25/03/2024", "3/25/24", "25.03.2024 14:02", "3/25/2024 2:02 PM", "25-Mar-24"],
        *["25 March 2024", "March 25th, 2024", "Mon, 25 Mar 2024 10:00:00 GMT", " 25 MAR 2024 "],
        *[
            "2024年3月25日",
            "2024년 3월 25일",
            "２０２４－０３－２５",
            "45376",
            "1711368000",
            20240325,
        ],
        *["25/Mar/24 9:13 AM", "25/Mar/2024:09:13:56 +0100", "Mon Mar 25 23:00:00 -0500 2024"],
        *["25 Mär 2024", "25. März 2024 um 14:02 Uhr", "25 de marzo de 2024", "25 марта 2024 г."],
        *["lun. 25 mars 2024 à 14h02", "2024年03月25日 上午09:13", "2024/3/25 下午 2:02:11"],
        *["2024-03-25 09.11.12", "25.03.2024 09.11", "25.3.2024, 09.11.12", "20240325091356"],
        *["Mon Mar 25 2024 10:00:00 GMT+0100 (Central European Time)", "25MAR2024", 45376.5],
        *[1711368000123, 1711368000123456789, "2024年3月25日 9时13分", "2024. 3. 25. 오후 2:02"],
        *[dt.date(2024, 3, 25), pd.Timestamp("2024-03-25 12:00"), np.datetime64("2024-03-25T12")],
    ],
)
def test_dates_as_people_type_them(value):
    assert groups_of([value], "day") == ["2024-03-25"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            ["Mar 2024", "2024-04", "May-24", "06/2024"],
            ["2024-03", "2024-04", "2024-05", "2024-06"],
        ),
        (["2024 Q1", "Q3 2024"], ["2024-Q1", "2024-Q3"]),
        (["2019", "2024"], ["2019", "2024"]),
        ([2019, 2024, None], [2019, 2024, "(missing)"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["May", "June", "Sat"], ["June", "May", "Sat"]),
        (["45376", "90210"], ["45376", "90210"]),
        (["2011-12", "2010-11", "2012-13"], ["2010-11", "2011-12", "2012-13"]),
        (["Q1 FY25", "Q2 FY24", "Q1 FY24"], ["Q1 FY24", "Q2 FY24", "Q1 FY25"]),
        (["Spring 2024", "Windows 2019"], ["Spring 2024", "Windows 2019"]),
        (["rujan 2024", "listopad 2024", "studeni 2024"], ["2024-09", "2024-10", "2024-11"]),
    ],
)
def test_only_dates_are_binned_and_no_finer_than_they_are_given(values, expected):
    assert groups_of(values) == expected


@pytest.mark.parametrize(
    ("n_days", "first"),
    [(20, "2010-01-01"), (150, "2009-W53"), (700, "2010-01"), (2000, "2010-Q1"), (5000, "2010")],
)
def test_the_period_follows_the_span(n_days, first):
    days = (
        pd.date_range("2010-01-01", periods=n_days)
        .to_series()
        .sample(1000, replace=True, random_state=0)
    )
    assert groups_of([*days, dt.date(2099, 1, 1)])[0] == first


def test_the_order_of_day_and_month_is_never_guessed():
    for values in (["03/04/2024", "05/05/2024"], ["13/04/2024", "04/13/2024"]):
        with pytest.raises(ValueError, match=r"--day-first.*day_first"):
            groups_of(values)
    assert groups_of(["03/04/2024"], "month", True) == ["2024-04"]
    assert groups_of(["03/04/2024"], "month", False) == ["2024-03"]
    assert groups_of(["03/04/2024", "13/04/2024"], "month") == ["2024-04", "2024-04"]


def test_a_value_that_is_no_date_is_counted_and_named():
    with pytest.warns(UserWarning, match="2 values, such as 'soon'"):
        found = groups_of(["2024-01-31"] * 3 + ["soon", "2024-02-31", pd.NaT, pd.NA], "month")
    assert found == ["2024-01"] * 3 + ["(no date)"] * 4


def test_groups_come_in_their_natural_or_given_order():
    assert groups_of(["v10", " v9", "", "v9"]) == ["v9", "v9", "v10", "(missing)"]
    levels = pd.Categorical(["high", "low"], categories=["low", "mid", "high"])
    assert groups_of(pd.Series(levels)) == ["low", "high"]


def test_a_year_that_comes_first_is_told_by_its_few_values():
    days = pd.date_range("2023-12-20", periods=30)
    months = ["2023-12"] * 12 + ["2024-01"] * 18
    for form in "%y-%m-%d", "%d-%m-%y", "%y/%m/%d", "%d/%m/%y":
        assert groups_of(days.strftime(form), "month") == months
    with pytest.raises(ValueError, match="day or the year first"):
        groups_of(["24-03-05", "24-03-06"])
    assert groups_of(["24-03-05"], "day", True) == ["2005-03-24"]


@pytest.mark.parametrize("number", [45376, 1711368000, "1711368000123"])
def test_a_number_that_may_be_a_date_needs_a_period_or_none(number):
    with pytest.raises(ValueError, match="could be codes"):
        groups_of([number] * 3)
    assert groups_of([number], None) == [number]


def test_fiscal_years_are_not_put_in_calendar_periods():
    with pytest.raises(ValueError, match="fiscal"):
        groups_of(["2010/11", "2011/12"], "year")


def test_a_group_for_nearly_every_row_is_refused():
    keys = [f"k{row}" for row in range(100)]
    for values in keys, [*keys, *keys[:9], *[None] * 200]:
        with pytest.raises(ValueError, match="100 different values"):
            groups_of(values)
    assert len(groups_of(keys * 2)) == 200
    assert len(set(groups_of(pd.date_range("2024-01-01", periods=100), "day"))) == 100


@pytest.mark.parametrize("wrap", [lambda array: array, lambda array: pa.chunked_array([array])])
def test_arrow_arrays_are_read(wrap):
    assert groups_of(wrap(pa.array(["b", None, "a", "b"]))) == ["a", "b", "b", "(missing)"]
    assert groups_of(wrap(pa.array([dt.datetime(2024, 3, 25, 9)])), "month") == ["2024-03"]
    levels = pa.DictionaryArray.from_arrays([1, 0], ["low", "high"], ordered=True)
    assert groups_of(wrap(levels)) == ["low", "high"]
