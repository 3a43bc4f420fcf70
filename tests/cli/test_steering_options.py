import csv
import json

import pytest
from steering_corpus import OUTLINE, names_of, texts_about

import hlda

TYPED = "- Pets: Catax, dogax\r\n- Money\r\n    - Bonds: bondax\r\n    - Stocks: stockax\r\n"


@pytest.fixture
def subjects(run):
    texts, subjects = texts_about("cat dog bond stock rain")
    first = {subjects.index(subject): subject for subject in set(subjects)}
    with open("rows.csv", "w", newline="", encoding="utf-8") as file:
        rows = [["text", "Team", "Queue", "Blank"], *([text, "", " ", ""] for text in texts)]
        for row, subject in first.items():
            rows[row + 1][1:3] = ["Pets" if subject in ("cat", "dog") else "", subject]
        rows[2][1:3] = ["pets ", "CAT"]
        rows[3][1:3] = ["Pets", "cat"]
        csv.writer(file).writerows(rows)
    return subjects


@pytest.mark.parametrize(
    "content", [json.dumps(OUTLINE).encode(), TYPED.encode("utf-8-sig"), TYPED.encode("utf-16")]
)
def test_an_outline_is_read_from_a_file(run, subjects, tmp_path, content):
    (tmp_path / "outline.txt").write_bytes(content)
    assert "Bonds" in run("fit", "rows.csv", "-o", "m.hlda", "--outline", "outline.txt").err
    assert set(zip(subjects, names_of(hlda.load("m.hlda")), strict=True)) == {
        ("cat", "Pets"),
        ("dog", "Pets"),
        ("bond", "Bonds"),
        ("stock", "Stocks"),
        ("rain", None),
    }


def test_no_new_branches_leaves_only_the_names_and_other(run, subjects, tmp_path):
    (tmp_path / "outline.txt").write_text(TYPED)
    run("fit", "rows.csv", "-o", "m.hlda", "--outline", "outline.txt", "--no-new-branches")
    model = hlda.load("m.hlda")
    assert set(names_of(model)) == {"Pets", "Bonds", "Stocks", None}
    assert (model.labels_ < 0).tolist() == [subject == "rain" for subject in subjects]


def test_label_columns_give_the_levels_whatever_their_case(run, subjects):
    run("fit", "rows.csv", "-o", "m.hlda", "--label-column", "team", "--label-column", "queue")
    model = hlda.load("m.hlda")
    assert names_of(model) == subjects
    assert [model.tree_.label(topic) for topic in model.paths_[0, 1:]] == ["Pets", "cat"]


def test_a_column_without_labels_is_named(run, subjects):
    assert "'Blank'" in run("fit", "rows.csv", "-o", "m.hlda", "--label-column", "blank").err
    assert "'Queue'" in run("fit", "rows.csv", "-o", "n", "--label-column", "x", status=1).err


def test_a_faulty_outline_is_refused_before_the_input_is_read(run, tmp_path):
    (tmp_path / "outline.txt").write_text("Pets: cat\nPets: dog\n")
    error = run("fit", "absent.csv", "-o", "m.hlda", "--outline", "outline.txt", status=1).err
    assert "outline.txt" in error and "'Pets' twice" in error
