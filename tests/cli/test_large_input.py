"""`hlda fit` on an input larger than its sample, which is made small here."""

import numpy as np
import pytest
from command_line import write_text

import hlda
from hlda._input import bottom_k
from hlda.cli import _console, _fit, _inputs
from hlda.simulate import balanced_tree, make_corpus

CORPUS = make_corpus(600, 50, 200, parent=balanced_tree((3,)), eta=0.02, random_state=0)
TEXTS = [" ".join(f"term{k}" for k in np.repeat(range(200), n)) for n in CORPUS.counts.toarray()]
FIT = "fit", "large.csv", "--depth", "2", "--seed", "0", "-o"


@pytest.fixture(autouse=True)
def _large_file(run, monkeypatch):
    monkeypatch.setattr(bottom_k, "SAMPLE_SIZE", 100_000)
    monkeypatch.setattr(bottom_k, "CHUNK_SIZE", 40_000)
    monkeypatch.setattr(_fit, "_LARGE_BYTES", 10_000)
    teams = [
        "Blue" if row > 570 and leaf == 1 else "" for row, leaf in enumerate(CORPUS.paths[:, 1])
    ]
    write_text("large.csv", "text,Team\n" + "".join(map("{},{}\n".format, TEXTS, teams)))


def test_a_large_file_is_streamed_with_its_progress_and_labels(run, monkeypatch):
    monkeypatch.setattr(_console, "SECONDS_BETWEEN_LINES", 0)
    said = run(*FIT, "m.hlda", "--label-column", "team").err
    assert "finds the topics" in said
    assert "Added 600 documents" in said
    tree = hlda.load("m.hlda").tree_
    sizes = {tree.label(leaf): tree.n_documents[leaf] for leaf in tree.leaves}
    assert sizes["Blue"] == pytest.approx(np.sum(CORPUS.paths[:, 1] == 1), abs=10)
    assert tree.paths is None
    run("report", "m.hlda", "-o", "page.html", "--documents", "large.csv")
    run(*FIT, "few.hlda", "--max-leaves", "2", "--passage-words", "25")
    assert hlda.load("few.hlda").tree_.n_documents[0] > 600


def test_a_file_within_the_sample_gives_the_model_of_a_fit_in_memory(run, monkeypatch):
    run(*FIT, "whole.hlda", "--in-memory")
    monkeypatch.setattr(bottom_k, "SAMPLE_SIZE", 1_000_000)
    run(*FIT, "m.hlda")
    whole, model = hlda.load("whole.hlda"), hlda.load("m.hlda")
    np.testing.assert_array_equal(model.components_, whole.components_)
    np.testing.assert_array_equal(model.paths_, whole.paths_)


def test_ctrl_c_in_the_second_pass_is_resumed(run, monkeypatch):
    def say(line):
        if line == "Added 500 documents":
            raise KeyboardInterrupt

    run(*FIT, "whole.hlda")
    monkeypatch.setattr(_inputs, "_BATCH_ROWS", 100)
    monkeypatch.setattr(_console, "SECONDS_BETWEEN_LINES", 0)
    with monkeypatch.context() as patch:
        patch.setattr(_console, "say", say)
        assert "--resume" in run(*FIT, "m.hlda", status=130).err
    assert 300 < hlda.load("m.hlda").tree_.n_documents[0] < 600
    assert "Sweep" not in run(*FIT, "m.hlda", "--resume").err
    np.testing.assert_array_equal(*(hlda.load(f"{n}.hlda").components_ for n in ("m", "whole")))
