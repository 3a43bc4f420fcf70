from pathlib import Path

import pandas as pd
import pytest
from command_line import make_texts

TRENDS = ["trends", "m.hlda", "dated.csv"]


@pytest.fixture(autouse=True)
def frame(model):
    """Sport fills January, and money February."""
    days = [f"{1 + k % 12:02}/{1 + k % 2:02}/2024" for k in range(38)]
    frame = pd.DataFrame(
        {"text": make_texts(), "Day": [*days, "", "n/a"], "desk": ["$a$", "_b"] * 20}
    )
    frame.to_csv("dated.csv", index=False)
    return frame


def test_the_table_is_that_of_python(run, model, frame):
    options = ["--by", "day", "--day-first", "--period", "month"]
    lines = run(*TRENDS, *options, "-o", "t.csv").out.splitlines()
    assert lines[0].startswith("38 documents in 2 periods, 2024-01 to 2024-02, and 2 more")
    assert (
        "rose from 0.0% (0 of 19) before 2024-02 to 100.0% (19 of 19) from then on."
        in lines[2] + lines[6]
    )
    assert {line.removeprefix("   > ") for line in lines[3:5] + lines[7:]} < set(frame["text"])
    expected = model.prevalence(frame["text"], frame["Day"], period="month", day_first=True)
    pd.testing.assert_frame_equal(pd.read_csv("t.csv"), expected, atol=1e-4, check_dtype=False)
    run(*TRENDS, *options, "-o", "t.xlsx")
    sheets = pd.read_excel("t.xlsx", sheet_name=None)
    assert list(sheets) == ["Shares", "Movers", "Findings"]
    assert f"1. {sheets['Findings']['finding'][0]}" == lines[2]


def test_chance_is_no_finding(run, frame):
    frame.assign(desk=[*"aabb"] * 10).to_csv("dated.csv", index=False)
    assert "Nothing stands out" in run(*TRENDS, "--by", "desk").out


def test_two_columns_give_a_two_way_table(run, frame):
    frame.assign(floor=[*"uuvv"] * 10).to_csv("dated.csv", index=False)
    printed = run(*TRENDS, "--by", "desk", "--by", "floor", "-o", "t.xlsx", "--plot", "t.png").out
    assert ["_b", "100.0%", "100.0%"] in map(str.split, printed.splitlines())
    sheets = pd.read_excel("t.xlsx", sheet_name=None)
    assert list(sheets["Two-way"])[2:] == ["$a$ / u", "$a$ / v", "_b / u", "_b / v"]
    assert sheets["Shares"].groupby(["group", "within"])["documents"].sum().tolist() == [10] * 4


@pytest.mark.parametrize(
    ("cells", "means"),
    [
        (["1 - Poor", "5 stars", "2/5", "N/A"], [1.5, 5]),
        (["$1,200.50", "-3", "900", "12%"], [1050.25, 4.5]),
        (["1.200,5", "4,25", "3", ""], [601.75, 4.25]),
    ],
)
def test_a_rating_is_averaged_as_people_write_it(run, frame, cells, means):
    frame.assign(stars=cells * 10).to_csv("dated.csv", index=False)
    assert "mean stars" in run(*TRENDS, "--value", "stars", "-o", "t.csv").out
    assert sorted(pd.read_csv("t.csv")["mean"]) == sorted(means)


def test_weights_change_the_shares_and_not_the_counts(run, frame):
    frame.assign(desk="all", w=[3, 1] * 20, unclear="1,200").to_csv("dated.csv", index=False)
    run(*TRENDS, "--by", "desk", "--weight", "w", "-o", "t.csv")
    table = pd.read_csv("t.csv")
    assert (sorted(table["share"]), list(table["documents"])) == ([0.25, 0.75], [20, 20])
    assert "thousands or decimals" in run(*TRENDS, "--value", "unclear", status=1).err


def test_a_picture(run):
    run(*TRENDS, "--by", "desk", "--plot", "t.svg")
    assert all(name in Path("t.svg").read_text("utf-8") for name in ("$a$ (20)", "_b (20)"))


def test_one_group_has_no_movers(run, frame):
    frame.assign(desk="all").to_csv("dated.csv", index=False)
    assert "takes two groups" in run(*TRENDS, "--by", "desk", "-o", "t.xlsx").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by day", "--day-first or --month-first"),
        ("--by when", "'Day', 'desk'"),
        ("--by desk --period year", "not dates"),
        ("", "--by date"),
        ("--by desk --by day --by id", "one or two"),
        ("--value desk", "holds no numbers"),
        ("--by desk --level 5", "level"),
        ("--by desk --plot t.doc", ".png"),
    ],
)
def test_a_fault_names_its_remedy(run, options, message):
    assert message in run(*TRENDS, *options.split(), status=1).err
