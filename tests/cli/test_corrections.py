"""`hlda edit` with the output of `hlda assign`, in which some labels were changed."""

from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from command_line import make_texts, rows_of, write_table

ASSIGN = "assign", "m.hlda", "new.csv"


@pytest.fixture(autouse=True)
def _named(model):
    sport, money = model.predict(make_texts()[:2]).tolist()
    model.set_labels({sport: "Sport", money: "+ Money"}).save("m.hlda")
    texts = [f"@desk {text};\r\n{text}" for text in make_texts()[:6]]
    write_table("new.csv", zip(["007", "-b", "c", "d", "e", "f", "g"], [*texts, ""], strict=True))


def relabel(name, labels, **other_changes):
    """As a person would: sorted anew, and with a column of notes."""
    is_csv = name.endswith(".csv")
    read = pd.read_csv if is_csv else partial(pd.read_excel, sheet_name="Documents")
    sheet = read(name, dtype=str, keep_default_na=False)
    sheet["label"] = list(map(labels.get, sheet["id"], sheet["label"]))
    sheet = sheet[::-1].assign(note="seen", **other_changes)
    sheet.to_csv(name, sep=";", index=False) if is_csv else sheet.to_excel(name, index=False)


@pytest.mark.parametrize("name", ["o.csv", "o.xlsx"])
@pytest.mark.parametrize(
    ("assigning", "editing"), [("--keep-columns", ""), ("", "--documents new.csv")]
)
def test_changed_labels_move_their_rows_and_no_others(run, name, assigning, editing):
    before = rows_of(run(*ASSIGN).out)
    run(*ASSIGN, "-o", name, *assigning.split())
    relabel(name, {"007": "+ money ", "-b": before[0]["leaf"], "c": "other", "d": "", "e": "SPORT"})
    assert "Moved 1 to Other" in run("edit", "m.hlda", name, "-o", "n.hlda", *editing.split()).err
    after = rows_of(run("assign", "n.hlda", "new.csv").out)
    assert [row["label"] for row in after[:3]] == ["'+ Money", "Sport", "Other"]
    assert [row["status"] for row in after[:2]] == ["coded", "coded"]
    assert after[3:] == before[3:]


@pytest.mark.parametrize(
    ("options", "labels", "changes", "message"),
    [
        ("--keep-columns", {}, {}, "no row whose label differs"),
        ("--keep-columns", {"d": "Sports"}, {}, "'d': no leaf is called 'Sports'"),
        ("--keep-columns", {"g": "Sport"}, {}, "'g': it has no text"),
        ("--keep-columns", {"d": "Sport"}, {"text": "bank"}, "must come from this model"),
        ("--keep-columns", {}, {"leaf": "77"}, "change its label and leave its leaf"),
        ("--keep-columns", {"d": "99"}, {}, "no leaf has the id 99"),
        ("--keep-columns --details", {}, {"level_1_label": "x"}, "level_1_label was changed in 7"),
        ("", {"d": "Sport"}, {}, "--documents"),
    ],
)
def test_a_sheet_that_cannot_be_followed_changes_nothing(run, options, labels, changes, message):
    run(*ASSIGN, "-o", "o.csv", *options.split())
    relabel("o.csv", labels, **changes)
    assert message in run("edit", "m.hlda", "o.csv", "-o", "n.hlda", status=1).err
    assert not Path("n.hlda").exists()


def test_a_workbook_is_corrected_in_place(run):
    run(*ASSIGN, "-o", "o.xlsx", "--keep-columns")
    book = openpyxl.load_workbook("o.xlsx")
    book["Documents"]["C2"] = "Other"
    book.save("o.xlsx")
    assert "Moved 1 to Other" in run("edit", "m.hlda", "o.xlsx", "-o", "n.hlda").err


def test_a_new_name_makes_a_topic_and_one_sheet_serves_a_second_round(run):
    run(*ASSIGN, "-o", "o.csv", "--keep-columns")
    relabel("o.csv", {"c": "Weather", "d": "weather"})
    assert "Moved 2 to the new topic" in run("edit", "m.hlda", "o.csv", "-o", "n.hlda").err
    run(*ASSIGN, "-o", "o.csv", "--keep-columns")
    relabel("o.csv", {"c": "Weather", "d": "Sport", "e": "Weather"})
    run("edit", "n.hlda", "o.csv", "-o", "p.hlda")
    labels = [row["label"].lower() for row in rows_of(run("assign", "p.hlda", "new.csv").out)]
    assert labels[:5] == ["sport", "'+ money", "weather", "sport", "weather"]


def test_another_table_is_named(run):
    assert "that hlda assign wrote" in run("edit", "m.hlda", "new.csv", "-o", "n", status=1).err
