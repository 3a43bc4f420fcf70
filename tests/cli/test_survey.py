"""Codebooks, columns of codes, tags and updates."""

import random

import pandas as pd
import pytest
from command_line import make_texts, rows_of, write_table, write_text

import hlda

WORDS = {
    "Noise": ["noise", "loud", "traffic", "music", "walls", "awake"],
    "Staff": ["staff", "porter", "reception", "kind", "helpful", "manager"],
    "Food, drink": ["breakfast", "coffee", "eggs", "dinner", "menu", "wine"],
}
rng = random.Random(0)
CODES = [rng.sample(list(WORDS), rng.choice([1, 1, 2])) for _ in range(120)]
TEXTS = [". ".join(" ".join(rng.sample(WORDS[code], 4)) for code in codes) for codes in CODES]
FIT = "fit", "a.csv", "-o", "s.hlda", "--text-column", "text", "--no-new-branches"


def write(columns):
    """The first 40 rows are coded."""
    coded = pd.DataFrame([columns(codes) for codes in CODES[:40]], dtype=object)
    pd.DataFrame({"text": TEXTS}).join(coded).to_csv("a.csv", index=False)


def tagged(run):
    rows = rows_of(run("assign", "s.hlda", "a.csv", "--tags").out)
    return [{name for name in WORDS if row[name] == "1"} for row in rows]


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        (lambda codes: {"code": "; ".join(codes)}, "up to 2 a row"),
        (lambda codes: {"code": str(codes)}, "up to 2 a row"),
        (lambda codes: {"code 1": codes[0], "Code 2": "".join(codes[1:])}, "up to 2 a row"),
        (lambda codes: {name: int(name in codes) for name in WORDS}, "one column a code"),
    ],
)
def test_codes_are_read_as_people_keep_them(run, columns, kind):
    write(columns)
    said = run(*FIT, "--depth", "2", "--label-column", "*").err
    assert f"40 rows have codes ({kind})" in said
    assert "precision" in said
    found = tagged(run)
    assert found[:40] == [*map(set, CODES[:40])]
    assert sum(tags == set(codes) for tags, codes in zip(found, CODES, strict=True)) > 110


def test_commas_part_only_codes_that_stand_alone_and_none_is_no_code(run):
    write(lambda codes: {"code": ", ".join(c for c in codes if c != "Food, drink") or "None"})
    assert "say that no code applies" in run(*FIT, "--depth", "2", "--label-column", "code").err
    assert set(hlda.load("s.hlda").tree_.custom_labels.values()) == {"Noise", "Staff"}


@pytest.mark.parametrize("name", ["book.csv", "book.xlsx"])
def test_a_codebook_is_a_spreadsheet(run, name):
    lines = [
        ["Hotel codes", "", "", "", ""],
        ["Code", "Label", "Parent", "Key words", "Definition"],
        ["11", "Noise", "Stay", "noise, loud", "It was loud."],
        ["12", "Staff", "stay", "staff; porter", ""],
        ["20", "Food, drink", "", "breakfast, menu", ""],
    ]
    book = pd.DataFrame(lines)
    (book.to_csv if name == "book.csv" else book.to_excel)(name, index=False, header=False)
    write(lambda codes: {"code": "11" if codes == ["Noise"] else ""})
    assert "hold a seed word" in run(*FIT, "--outline", name, "--label-column", "code").err
    tree = hlda.load("s.hlda").tree_
    topic = {label: k for k, label in tree.custom_labels.items()}
    assert set(topic) == {"Stay", *WORDS}
    assert tree.parent[topic["Noise"]] == tree.parent[topic["Staff"]] == topic["Stay"]
    assert tree.descriptions == {topic["Noise"]: "It was loud."}
    run("assign", "s.hlda", "a.csv", "--tags", "-o", "o.xlsx")
    sheets = pd.read_excel("o.xlsx", sheet_name=None)
    coding, documents = sheets["Coding"].set_index("label"), sheets["Documents"]
    assert coding["recall"].dropna().index.tolist() == ["Noise"]
    assert 0 < coding["with_a_seed"]["Staff"] <= coding["documents"]["Staff"]
    assert sheets["Summary"].set_index("topic")["tagged"]["Staff"] == documents["Staff"].sum()
    assert documents.query("Staff == 1")["tag_words"].str.contains("Staff: ").all()
    run("trends", "s.hlda", "a.csv", "--tags", "--by", "code", "--level", "2", "-o", "t.csv")
    assert (
        pd.read_csv("t.csv").query("label == 'Staff'")["documents"].sum()
        == documents["Staff"].sum()
    )


@pytest.mark.parametrize(
    ("lines", "message"), [("A,B\nB,A", "lead back to it"), ("A,\nA,B", "'A' twice")]
)
def test_a_faulty_codebook_is_named(run, lines, message):
    write_text("book.csv", f"name,parent\n{lines}\n")
    said = run("fit", "news.csv", "-o", "s.hlda", "--outline", "book.csv", status=1).err
    assert "book.csv" in said and message in said


def test_update_prints_a_new_subject_and_counts_no_row_twice(run, model):
    new = make_texts([WORDS["Noise"], WORDS["Noise"]])
    write_table("next.csv", enumerate(make_texts()[:10] + new))
    printed = run("update", "m.hlda", "next.csv", "-o", "n.hlda")
    first, *quotes = printed.out.splitlines()
    assert first.startswith("New: [3] ") and first.endswith("(40 documents)")
    assert quotes and {quote.removeprefix("   > ") for quote in quotes} <= set(new)
    assert "Added 40 rows; 10 were in the model already" in printed.err
    again = run("update", "n.hlda", "next.csv", "-o", "o.hlda")
    assert (again.out, hlda.load("o.hlda").tree_.n_documents[0]) == ("No new subject.\n", 80)
