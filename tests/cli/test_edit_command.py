"""`hlda edit`."""

import json
from pathlib import Path

import numpy as np
import pytest

import hlda
from hlda.cli import main


@pytest.fixture
def edit(text_model, texts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text_model.save("old.hlda")
    Path("texts.txt").write_text("\n".join(texts), encoding="utf-8")
    saved = Path("old.hlda").read_bytes()

    def run(*arguments):
        try:
            status = main(["edit", "old.hlda", *map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
        assert Path("old.hlda").read_bytes() == saved
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_edits_gives_what_the_method_does(edit, text_model, texts, encoding):
    first, *_, last = text_model.tree_.leaves.tolist()
    edits = [
        {"op": "rename", "topic": first, "to": "Cafés"},
        {"op": "split", "topic": first, "into": 2},
        {"op": "drop", "topic": last},
    ]
    Path("edits.json").write_text(json.dumps(edits, ensure_ascii=False), encoding=encoding)
    status, out, _ = edit("edits.json", "-o", "new.hlda", "--documents", "texts.txt")
    new, expected = hlda.load("new.hlda"), text_model.edit(edits, texts)
    assert (status, new.n_jobs) == (0, text_model.n_jobs)
    np.testing.assert_array_equal(new.paths_, expected.paths_)
    assert list(new.tree_.custom_labels.values()) == ["Cafés"]
    assert f"{last} -> gone  {text_model.tree_.label(last)}\n" in out
    assert "new -> " in out


def test_options_are_edits_in_their_order(edit, text_model):
    a, b, c = text_model.tree_.leaves[:3]
    options = f"--rename {c} 2024 --merge {a} {b} --as Both --group Both {c} --as Top --move Top 0"
    status, out, _ = edit(*options.split(), "-o", "new.hlda")
    new = hlda.load("new.hlda")
    ids = {name: topic for topic, name in new.tree_.custom_labels.items()}
    assert status == 0
    assert set(new.tree_.children(ids["Top"])) == {ids["Both"], ids["2024"]}
    assert new.tree_.parent[ids["Top"]] == 0
    assert f"new -> {ids['Top']}  Top\n" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "either a file of edits or options"),
        ("bad.json --drop 1", "either a file of edits or options"),
        ("bad.json", "bad.json: this is not valid JSON"),
        ("missing.json", "missing.json: No such file"),
        ("--rename 1 A --drop 999", "Edit 2 (drop 999): there is no topic 999"),
        ("--split 1 2", "--documents"),
        ("--split 1 two", "a number of parts"),
        ("--drop 1 --as A", "--as must follow"),
        ("--drop 1 -o old.hlda", "also an input"),
    ],
)
def test_a_fault_is_one_line_and_writes_nothing(edit, arguments, message):
    Path("bad.json").write_text("[{'op': 'drop', 'topic': 1}]")
    status, out, error = edit("-o", "new.hlda", *arguments.split())
    assert status != 0
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert not Path("new.hlda").exists()


def test_fold_describe_and_assign_are_options(edit, text_model, texts):
    branch, leaf = text_model.paths_[0, 1], text_model.paths_[0, 2]
    options = "--describe", leaf, "Mostly this.", "--assign", texts[0], -1
    assert edit(*options, "-o", "a.hlda")[0] == edit("--fold", branch, "-o", "b.hlda")[0] == 0
    corrected, folded = hlda.load("a.hlda"), hlda.load("b.hlda")
    assert list(corrected.tree_.descriptions.values()) == ["Mostly this."]
    assert corrected.predict(texts[:1]) == [-1]
    assert len(folded.tree_.leaves) == len(text_model.tree_.leaves) - 1


def test_a_file_of_edits_for_another_tree_is_refused(edit, text_model):
    for fingerprint, status in ("0" * 16, 1), (text_model.tree_.fingerprint, 0):
        edits = {"model": fingerprint, "edits": [{"op": "rename", "topic": 1, "to": "Fees"}]}
        Path("edits.json").write_text(json.dumps(edits))
        assert edit("edits.json", "-o", "new.hlda")[0] == status
        assert Path("new.hlda").exists() == (status == 0)
