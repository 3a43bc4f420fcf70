import datetime as dt

import numpy as np
import pandas as pd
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
