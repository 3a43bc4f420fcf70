import json
import os
import random
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from command_line import FAST, SUBJECTS, make_texts, rows_of, write_table, write_text

import hlda
from hlda.cli import _console, _inputs, _tables
from hlda.serving import Model

SPORT, MONEY = (" ".join(words * 3) for words in SUBJECTS)
ASSIGN = ["assign", "m.hlda", "new.csv"]
PLAIN = ["id", "leaf", "label", "probability", "level_1", "n_words", "status"]
DETAILS = ["level_1_label", "confidence", "runner_up", "runner_up_label", "runner_up_probability"]


@pytest.fixture(autouse=True)
def _input(model, monkeypatch):
    monkeypatch.setattr(_inputs, "_BATCH_ROWS", 3)
    texts = [SPORT, MONEY, f"{SPORT} {MONEY}", "unheard", f"{SPORT} {SPORT} {MONEY}"]
    write_table("new.csv", zip(["007", "b", "c", "d", "e"], texts, strict=True))


def write_records(records):
    write_text("new.jsonl", "\n".join(map(json.dumps, records)))


def test_every_format_holds_the_same_table(run):
    assert list(rows_of(run(*ASSIGN).out)[0]) == PLAIN
    for name in ("o.csv", "o.jsonl", "o.PARQUET"):
        run(*ASSIGN, "--details", "-o", name)
    run(*ASSIGN, "-o", "o.xlsx")
    expected = pd.read_csv("o.csv", dtype={"id": str})
    assert list(expected) == PLAIN + DETAILS
    for table in (
        pd.read_json("o.jsonl", lines=True, dtype=False),
        pd.read_parquet("o.PARQUET"),
        pd.read_excel("o.xlsx", "Documents", dtype={"id": str}),
    ):
        pd.testing.assert_frame_equal(table.mask(table == ""), expected, check_dtype=False)
    assert "holds CSV" in run(*ASSIGN, "-o", "o.xls").err


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's names for descriptors")
def test_the_output_may_be_a_pipe(run):
    reader, writer = os.pipe()
    run(*ASSIGN, "-o", f"/dev/fd/{writer}")
    os.close(writer)
    with open(reader, encoding="utf-8") as pipe:
        assert pipe.read() == run(*ASSIGN).out


def test_details(run, model):
    rows = rows_of(run(*ASSIGN, "--details").out)
    texts = pd.read_csv("new.csv")["text"]
    assert [float(row["confidence"]) for row in rows] == pytest.approx(
        model.confidence(texts), abs=1e-4
    )
    assert rows[3]["runner_up"] == ""  # it has no known word
    for row, chances in zip(rows[:3], model.path_proba(texts[:3]), strict=True):
        rival = int(row["runner_up"])
        assert rival != int(row["leaf"])
        assert row["level_1_label"] == row["label"]
        assert row["runner_up_label"] == model.tree_.label(rival)
        assert float(row["runner_up_probability"]) == pytest.approx(chances[rival], abs=1e-4)


def test_a_tree_of_one_topic_has_no_runner_up(run):
    run("fit", "news.csv", "-o", "m.hlda", *FAST, "--depth", "1")
    run(*ASSIGN, "--details", "-o", "o.parquet")
    assert pd.read_parquet("o.parquet")["runner_up"].isna().all()
    assert rows_of(run(*ASSIGN, "--details").out)[0]["runner_up_probability"] == ""


@pytest.mark.parametrize(("options", "doubtful"), [("", ""), ("--min-confidence 0.9", "ce")])
def test_doubt_leaves_the_label_empty(run, options, doubtful):
    printed = run(*ASSIGN, *options.split())
    rows = rows_of(printed.out)
    assert "".join(row["id"] for row in rows if not row["label"]) == doubtful
    assert all(row["leaf"] for row in rows)
    assert ("2 below the limit" in printed.err) == bool(doubtful)


def test_every_output_counts_other_and_empty_rows_alike(run):
    texts = [*make_texts(), "", "N/A", "-", *["a jazz concert by the orchestra"] * 2]
    write_text("all.csv", "text,desk\n" + "".join(f"{text},x\n" for text in texts))
    said = run("assign", "m.hlda", "all.csv", "-o", "o.xlsx").err
    assert "Of 45 documents: 40 in a topic, 2 in Other, 3 empty" in said
    _, documents, topics = pd.read_excel("o.xlsx", sheet_name=None, keep_default_na=False).values()
    assert documents[["leaf", "label", "status"]][-3:].to_numpy().tolist() == [
        [-1, "", "empty"],
        *[[-1, "Other", "other"]] * 2,
    ]
    assert topics["documents"].tolist() == [42, 20, 20, 2, 3]
    assert topics["label"][-2:].tolist() == ["Other", "(empty)"]
    assert topics["share"][1:].tolist() == [0.4762, 0.4762, 0.0476, ""]
    opening = run("trends", "m.hlda", "all.csv", "--by", "desk", "-o", "t.csv").out
    assert "Other has 2 of them. Empty, and in no share: 3 more" in opening
    shares = pd.read_csv("t.csv")
    assert shares["documents"].tolist() == [20, 20, 2, 3]
    assert shares["share"].sum() == pytest.approx(1, abs=1e-3)
    mixes = rows_of(run("assign", "m.hlda", "all.csv", "--mix").out)
    assert [row["status"] for row in mixes] == documents["status"].tolist()


def test_the_workbook_opens_on_a_summary_with_full_quotes(run, model):
    texts = [*make_texts()[2:], *["goal team"] * 3, make_texts()[2], "N/A", "a jazz concert"]
    write_table("all.csv", enumerate(texts))
    sport = int(model.paths_[0, 1])
    run("edit", "m.hlda", "--describe", str(sport), "Games.", "-o", "e.hlda")
    run("assign", "e.hlda", "all.csv", "-o", "o.xlsx")
    header, whole, first, _, other, empty = openpyxl.load_workbook("o.xlsx").active.values
    assert header[:5] == ("topic", "documents", "share", "description", "quote 1")
    assert (whole[1], first[:2], first[3]) == (43, (model.tree_.label(sport), 23), "Games.")
    assert len({*first[4:]} & {*make_texts()[::2]}) == 3
    assert (other[:2], other[4], empty[:3]) == (
        ("Other", 1),
        "a jazz concert",
        ("(empty)", 1, None),
    )


def test_the_lines_under_each_topic_of_the_summary_add_up_to_it(run):
    parts = [[f"{word}{k}x" for word in SUBJECTS[0]] for k in range(4)]
    texts = [
        " ".join(SUBJECTS[k // 2] + random.Random(row).choices(parts[k], k=12))
        for row, k in enumerate([0, 1, 2, 3] * 20)
    ]
    model = hlda.HierarchicalLDA(branching=(2, 2), other=0.5, random_state=0).fit(texts)
    model.save("deep.hlda")
    vague = " ".join(SUBJECTS[0] + [f"unheard{k}" for k in range(14)])
    texts += [" ".join(vague.split()[:n]) for n in range(8, 22)] + ["a jazz concert"]
    paths = model.predict_path(texts)
    n_in_branch = np.sum((paths[:, 1] >= 0) & (paths[:, 2] < 0))
    assert n_in_branch
    write_table("all.csv", enumerate(texts))
    run("assign", "deep.hlda", "all.csv", "-o", "o.xlsx")
    book = openpyxl.load_workbook("o.xlsx")
    lines = [(a.alignment.indent, a.value, b.value) for a, b, *_ in book["Summary"].iter_rows(2)]
    for level in 1, 2:
        n_rows = sum(n for indent, _, n in lines if indent == level * lines[1][0])
        assert n_rows == np.sum(paths[:, level - 1] >= 0)
    topics = pd.read_excel("o.xlsx", "Topics").set_index("label")
    assert topics["documents"]["Other"] == np.sum(paths[:, 2] < 0)


def test_an_edit_reports_the_ids_that_show_prints(run):
    run("fit", "news.csv", "-o", "deep.hlda", *FAST, "--depth", "3", "--branching", "2,1")
    assert "[3] " in run("show", "deep.hlda").out
    said = run("edit", "deep.hlda", "--drop", "3", "-o", "e.hlda").out
    assert [line.split("  ")[0] for line in said.splitlines()] == ["3 -> gone", "4 -> 2"]
    assert "[2] " in run("show", "e.hlda").out


def test_the_workbook_has_descriptions_and_no_padding(run):
    run("fit", "news.csv", "-o", "deep.hlda", *FAST, "--depth", "3", "--branching", "2,1")
    run("edit", "deep.hlda", "--describe", "1", "All about it.", "-o", "e.hlda")
    run("assign", "e.hlda", "news.csv", "-o", "o.xlsx")
    _, documents, topics = pd.read_excel("o.xlsx", sheet_name=None).values()
    branches = topics.dropna(subset="leaf").set_index("leaf")
    assert branches["level"].tolist() == [1, 1]
    assert branches["label"][documents["leaf"]].tolist() == documents["label"].tolist()
    assert topics.set_index("topic")["description"].dropna().to_dict() == {1: "All about it."}
    assert documents["level_2_label"].isna().all()


def test_the_least_probability_applies_to_the_figure_as_written(run):
    write_table("new.csv", enumerate(f"{a} {b}" for a in SUBJECTS[0] for b in SUBJECTS[1]))
    run("fit", "news.csv", "-o", "m.hlda", "--other", "0", *FAST)
    chances = [row["probability"] for row in rows_of(run(*ASSIGN).out)]
    least = sorted(set(chances))[1]
    rows = rows_of(run(*ASSIGN, "--min-probability", least, "--details").out)
    for name in ("label", "level_1_label"):
        assert [bool(row[name]) for row in rows] == [chance >= least for chance in chances]


def test_kept_columns_include_late_ones_and_yield_their_names(run, monkeypatch):
    monkeypatch.setattr(_inputs, "_BATCH_ROWS", 500)
    first = {"id": "a", "text": "goal\r\n\0team", "label": "x", "input_label": "y", "=sum": "=1"}
    write_records(
        [first, *({"id": k, "text": "bank"} for k in range(1500)), {"text": "bond", "late": "z"}]
    )
    rows = rows_of(run("assign", "m.hlda", "new.jsonl", "--keep-columns").out)
    assert {name: rows[0][name] for name in rows[0] if name not in PLAIN} == {
        "input_input_label": "x",
        "input_label": "y",
        "'=sum": "'=1",
        "text": "goal\n team",
        "late": "",
    }
    assert (len(rows), rows[-1]["late"]) == (1502, "z")
    assert list(rows_of(run(*ASSIGN, "--keep-column", "TEXT").out)[0]) == [*PLAIN, "text"]
    assert "'text'" in run(*ASSIGN, "--keep-column", "body", status=1).err


def test_a_workbook_holds_text_and_no_formula(run, model):
    values = ["=1+1", "{=A1}", "+44 20", "007", "http://example.org", "<r><t>x</t></c></r>", "新闻"]
    write_records({"id": value, "text": "goal", "=note": value} for value in values)
    model.set_labels({0: "=HYPERLINK(1)"}).save("m.hlda")
    run("assign", "m.hlda", "new.jsonl", "--keep-columns", "-o", "o.xlsx")
    _, documents, topics = book = openpyxl.load_workbook("o.xlsx")
    columns = {name: cells for name, *cells in documents.iter_cols(values_only=True)}
    assert columns["id"] == columns["=note"] == values
    assert [cell.value for cell in topics[2]][:6] == [0, None, 0, "=HYPERLINK(1)", 7, 1]
    assert topics.max_row == 3 + len(model.tree_)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


@pytest.mark.parametrize("name", ["o.csv", "o.jsonl", "o.xlsx", "o.parquet"])
def test_half_a_character_stops_no_format(run, name):
    write_records([{"id": "\ud83d", "text": "goal \ud83d", "\ud83d": "\x01\uffff"}])
    run("assign", "m.hlda", "new.jsonl", "--keep-columns", "-o", name)
    if name == "o.xlsx":
        assert openpyxl.load_workbook(name)["Documents"].max_row == 2


def test_what_excel_cannot_hold_is_said(run, monkeypatch):
    write_table("long.csv", [("a", "goal " + "😀" * 20_000)])
    assert (
        "1 of column 'text' were cut"
        in run("assign", "m.hlda", "long.csv", "--keep-columns", "-o", "o.xlsx").err
    )
    text = pd.read_excel("o.xlsx", "Documents")["text"][0]
    assert text.endswith("😀…")
    assert len(text.encode("utf-16-le")) // 2 <= 32_767
    monkeypatch.setattr(_tables, "MOST_ROWS", 6)
    run(*ASSIGN, "-o", "full.xlsx")
    monkeypatch.setattr(_tables, "MOST_ROWS", 5)
    assert "holds 4 rows. Write .csv" in run(*ASSIGN, "-o", "over.xlsx", status=1).err
    assert not Path("over.xlsx").exists()


def test_passages_and_mixes(run, model):
    sport, money = map(str, model.predict([SPORT, MONEY]))
    rows = rows_of(run(*ASSIGN, "--passage-words", "24", "--keep-columns").out)
    last, text = [row for row in rows if row["id"] == "e"], f"{SPORT} {SPORT} {MONEY}"
    assert [(row["passage"], row["leaf"]) for row in last] == [
        ("1", sport),
        ("2", sport),
        ("3", money),
    ]
    assert [text[int(row["start"]) : int(row["end"])] for row in last] == [SPORT, SPORT, MONEY]
    assert last[2]["text"] == MONEY
    mix = rows_of(run(*ASSIGN, "--mix", "--passage-words", "24").out)[-1]
    assert (mix["topic"], mix["n_passages"], mix["n_words"]) == (sport, "3", "72")
    assert (mix[f"topic_{sport}"], mix[f"topic_{money}"]) == ("0.6667", "0.3333")


def test_fitting_on_passages(run):
    write_table("long.csv", [(k, f"{SPORT} {MONEY}") for k in range(20)])
    run("fit", "long.csv", "-o", "p.hlda", "--passages", "--passage-words", "24", *FAST)
    leaves = hlda.load("p.hlda").paths_[:, -1].reshape(20, 2)
    assert (leaves[:, 0] != leaves[:, 1]).all()
    write_text("a.ldac", "2 0:9 1:9\n")
    assert "need text" in run("fit", "a.ldac", "-o", "x", "--passages", status=1).err


def test_a_few_long_documents_are_fitted_and_placed_by_passage(run):
    write_table("talks.csv", [(k, f"{SPORT} " * 17 + f"{MONEY} " * 17) for k in range(4)])
    assert "use their passages" in run("fit", "talks.csv", "-o", "p.hlda", *FAST).err
    rows = rows_of(run("assign", "p.hlda", "talks.csv").out)
    assert [int(row["leaf"]) for row in rows] == hlda.load("p.hlda").paths_[:, -1].tolist()
    assert (len(rows), rows[0]["leaf"] != rows[-1]["leaf"]) == (32, True)
    assert run("trends", "p.hlda", "talks.csv", "--by", "id").out.startswith("32 documents")
    assert len(rows_of(run("assign", "p.hlda", "talks.csv", "--no-passages").out)) == 4
    run("fit", "talks.csv", "-o", "p.hlda", "--no-passages", *FAST)
    assert len(hlda.load("p.hlda").paths_) == 4


def test_each_batch_is_written_before_the_next_is_placed(run, monkeypatch, capsys):
    place, written = Model.place, []

    def watched(*documents, **options):
        written.append(capsys.readouterr().out.count("\n"))
        return place(*documents, **options)

    monkeypatch.setattr(Model, "place", watched)
    run(*ASSIGN)
    assert written == [0, 4]


def test_a_log_shows_progress(run, monkeypatch):
    monkeypatch.setattr(_console, "SECONDS_BETWEEN_LINES", 0)
    assert run(*ASSIGN).err.startswith("Placed 3 documents\nPlaced 5 documents\nRead 5")
