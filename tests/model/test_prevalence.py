import datetime as dt

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from hlda import plot, trends


@pytest.fixture
def branch(model, counts):
    return model.predict_path(counts)[:, 1]


@pytest.fixture
def ax():
    return Figure().subplots()


def test_shares_and_intervals_match_a_count(model, counts, branch):
    by = np.array(["a", "b", "b"])[np.arange(len(branch)) % 3]
    table = model.prevalence(counts, by)
    assert list(table) == ["group", "topic", "label", "documents", "share", "low", "high"]
    assert table["documents"].sum() == len(branch)
    for row in table.itertuples():
        k, n = np.sum((by == row.group) & (branch == row.topic)), np.sum(by == row.group)
        low, high = stats.binomtest(k, n).proportion_ci(method="wilson")
        assert (row.documents, row.label) == (k, model.tree_.label(row.topic))
        assert (row.share, row.low, row.high) == pytest.approx((k / n, low, high), abs=1e-6)


def test_no_row_is_dropped(text_model, texts):
    table = text_model.prevalence(
        [*texts[:3], "", "unheard"], ["2024-01-05", None, "n/a", "2024-01-05", ""]
    )
    sizes = table.groupby("group")["documents"].sum().to_dict()
    assert sizes == {"2024-01-05": 2, "(no date)": 3}
    apart = table.query("topic == -1").set_index(["group", "label"])
    assert apart["documents"]["2024-01-05", "(empty)"] == 1
    assert apart["documents"]["(no date)", "Other"] >= 1
    assert table.groupby("group")["share"].sum().tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("by", "options", "message"),
    [
        (["a"], {}, "1 values for 160"),
        ("date", {}, "one value a document"),
        (["a"] * 160, {"level": 3}, "level"),
    ],
)
def test_bad_arguments(model, counts, by, options, message):
    with pytest.raises(ValueError, match=message):
        model.prevalence(counts, by, **options)


def test_movers_over_time_set_the_later_half_against_the_earlier(model, counts, branch):
    late = branch == branch[0]
    by = [dt.date(2023 + is_late, 6, 1) for is_late in late.tolist()]
    movers = trends.movers(model.prevalence(counts, by, period="year")).set_index("topic")
    assert movers.loc[branch[0], ["group", "share", "rest", "change"]].tolist() == [
        "from 2024",
        1,
        0,
        1,
    ]
    assert (movers.drop(branch[0])["high"] < 0).all()


def test_the_interval_of_a_change_allows_for_every_comparison():
    table = {"group": [*"aabb"], "topic": [1, 2] * 2, "label": "", "documents": [56, 14, 48, 32]}
    first = trends.movers(pd.DataFrame(table)).set_index("topic").loc[1]
    a, b = (stats.binomtest(*side).proportion_ci(1 - 0.05 / 4) for side in ((56, 70), (48, 80)))
    low, high = 0.2 - np.hypot(0.8 - a.low, b.high - 0.6), 0.2 + np.hypot(a.high - 0.8, 0.6 - b.low)
    assert first[["change", "low", "high"]].tolist() == pytest.approx([0.2, low, high])


def test_each_topic_gets_a_chart_and_a_thin_period_is_left_out(model, counts, ax):
    table = model.prevalence(counts, ["1990", *["2021", "2022", "2023"] * 53], level=2)
    charts = plot.prevalence(table, ax=ax).figure.axes[1:]
    assert len(charts) == table["topic"].nunique()
    assert all(len(chart.get_lines()[0].get_xdata()) == 3 for chart in charts)
    assert "1 document with no date, or in periods with few" in ax.get_title("left")


def test_periods_are_drawn_as_lines_on_a_scale_of_time(model, counts, ax):
    by = ["2020", "2021", "2024", None] * 40
    table = model.prevalence(counts, by, level=2)
    topic = table["topic"][0]
    assert plot.prevalence(table, topics=[topic], ax=ax) is ax
    (line,) = ax.get_lines()
    assert np.diff(line.get_xdata()) == pytest.approx([1, 3], abs=0.01)
    assert line.get_ydata().tolist() == table.query("topic == @topic")["share"].tolist()[:3]
    assert "40 documents with no date" in ax.get_title("left")


def test_groups_are_drawn_as_dots_under_their_own_names(model, counts, ax):
    by = ["_a", "$\\oops$"] * 60 + [f"g{k}" for k in range(40)]
    plot.prevalence(model.prevalence(counts, by), ax=ax).figure.draw_without_rendering()
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names[:2] == ["$\\oops$ (60)", "_a (60)"]
    assert "32 documents of smaller groups" in ax.get_title("left")


def test_the_plot_refuses_what_it_cannot_draw(model, counts, ax):
    with pytest.raises(ValueError, match=r"model\.prevalence"):
        plot.prevalence(model, ax=ax)
    with pytest.raises(ValueError, match="topics must be"):
        plot.prevalence(model.prevalence(counts, ["a"] * 160), topics=[0], ax=ax)
