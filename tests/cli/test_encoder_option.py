"""The commands on a model that has an encoder."""

import numpy as np
import pytest
from command_line import rows_of, write_table, write_text
from sklearn.metrics import adjusted_rand_score
from synonyms import install_library, make_texts, subjects

import hlda
from hlda import encoders, report

TEXTS, NEW = make_texts(200), make_texts(40, first=200)


@pytest.fixture
def loads(run, monkeypatch):
    write_table("old.csv", enumerate(TEXTS))
    write_table("new.csv", enumerate(NEW))
    install_library(monkeypatch)
    said = run(
        "fit", "old.csv", "-o", "e.hlda", "--encoder", "mini", "--max-iter", "4", "--tol", "0"
    )
    assert "Encoding 200 documents with mini" in said.err
    return install_library(monkeypatch)


def test_assign_uses_the_saved_encoder_unless_told_not_to(run, loads):
    model = hlda.load("e.hlda")
    by_words = rows_of(run("assign", "e.hlda", "new.csv", "--no-encoder").out)
    run("show", "e.hlda")
    run("report", "e.hlda", "-o", "page.html")
    assert not loads
    rows = rows_of(run("assign", "e.hlda", "new.csv", "--details").out)
    assert adjusted_rand_score(subjects(40), [row["leaf"] for row in rows]) > 0.9
    assert [int(row["leaf"]) for row in rows] == model.predict(NEW).tolist()
    confidence = [float(row["confidence"]) for row in rows]
    np.testing.assert_allclose(confidence, model.confidence(NEW), atol=1e-4)
    assert [int(row["leaf"]) for row in by_words] == model.predict(NEW, embeddings=False).tolist()


def test_a_text_with_no_known_word_keeps_its_label(run, loads):
    write_table("odd.csv", [(0, NEW[0].split()[-1]), (1, "")])
    said = run("assign", "e.hlda", "odd.csv", "--min-probability", "0.5")
    assert [bool(row["label"]) for row in rows_of(said.out)] == [True, False]
    assert "1 in a topic, 0 in Other, 1 empty" in said.err


def test_trends_and_report_go_by_the_encoder(run, loads):
    write_text("by.csv", "text,team\n" + "".join(f"{t},t{k % 4}\n" for k, t in enumerate(NEW)))
    run("trends", "e.hlda", "by.csv", "--by", "team", "--level", "2", "-o", "shares.csv")
    with open("shares.csv", encoding="utf-8") as file:
        assert {row["documents"] for row in rows_of(file.read())} == {"0", "10"}
    run("report", "e.hlda", "-o", "page.html", "--documents", "new.csv")
    with open("page.html", encoding="utf-8") as file:
        assert file.read() == report.to_html(hlda.load("e.hlda"), NEW)


def test_edit_goes_by_the_encoder_and_keeps_its_name(run, loads):
    leaves = hlda.load("e.hlda").tree_.leaves[:2]
    run(
        "edit",
        "e.hlda",
        "--merge",
        *map(str, leaves),
        "--as",
        "Both",
        "-o",
        "f.hlda",
        "--no-encoder",
    )
    run("edit", "f.hlda", "--split", "Both", "2", "--documents", "old.csv", "-o", "g.hlda")
    model = hlda.load("g.hlda")
    assert model.encoder == "mini" and adjusted_rand_score(subjects(200), model.paths_[:, -1]) > 0.9


def test_an_encoder_that_cannot_serve_is_one_line(run, loads, model):
    write_text("counts.ldac", "2 0:1 1:2\n2 1:1 2:2\n")
    for arguments, cause in [
        (("assign", "e.hlda", "new.csv", "--encoder", "maxi"), "'maxi' could not be loaded"),
        (("assign", "e.hlda", "new.csv", "--encoder", ""), "needs a model's name"),
        (("assign", "m.hlda", "new.csv", "--encoder", "mini"), "fitted without embeddings"),
        (("fit", "counts.ldac", "-o", "c.hlda", "--encoder", "mini"), "holds counts"),
    ]:
        (line,) = run(*arguments, status=1).err.splitlines()
        assert cause in line


@pytest.mark.parametrize(
    ("is_installed", "options", "encoder", "advice"),
    [
        (True, [], "mini", "uses the encoder mini"),
        (True, ["--no-encoder"], None, None),
        (False, [], None, "[embeddings]"),
    ],
)
def test_short_texts_get_an_encoder_where_there_is_one(
    run, loads, monkeypatch, is_installed, options, encoder, advice
):
    monkeypatch.setattr(encoders, "suggest", lambda texts: encoders.Suggestion("mini", "short"))
    monkeypatch.setattr(encoders, "is_installed", lambda: is_installed)
    said = run("fit", "old.csv", "-o", "s.hlda", "--max-iter", "2", "--tol", "0", *options).err
    assert hlda.load("s.hlda").encoder == encoder
    assert advice in said if advice else "encoder" not in said
