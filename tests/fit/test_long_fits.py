"""Progress, callbacks, warm starts, checkpoints, kills and Ctrl-C."""

import _thread
import errno
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score

import hlda
from hlda._input.parameters import count_threads

pytestmark = pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning")


def test_the_callback_sees_each_sweep_and_can_stop_the_fit(counts, quick):
    seen = []
    model = quick(callback=seen.append).fit(counts)
    assert [progress.n_iter for progress in seen] == [1, 2, 3, 4]
    for name, values in model.history_.items():
        assert_array_equal(values, [getattr(progress, name) for progress in seen])
    assert quick(callback=lambda progress: progress.n_iter == 2).fit(counts).n_iter_ == 2


@pytest.mark.parametrize(("verbose", "is_shown"), [(1, True), (0, False), ("auto", False)])
def test_progress_goes_to_standard_error_when_asked(counts, quick, capsys, verbose, is_shown):
    quick(verbose=verbose).fit(counts)
    out, err = capsys.readouterr()
    assert out == ""
    assert ("4/4" in err) == is_shown


@pytest.mark.parametrize("method", ["auto", "gibbs"])
@pytest.mark.parametrize("carrier", ["memory", "pickle", "file"])
def test_warm_start_continues_the_chain(texts, quick, assert_same_fit, tmp_path, method, carrier):
    model = quick(max_iter=5, method=method, warm_start=True).fit(texts)
    if carrier == "pickle":
        model = pickle.loads(pickle.dumps(model))
    if carrier == "file":
        model.save(tmp_path / "m")
        model = hlda.load(tmp_path / "m")
    model.set_params(max_iter=7, n_jobs=2).fit(texts)
    assert_same_fit(model, quick(max_iter=12, method=method).fit(texts))


def test_warm_start_keeps_a_label_with_its_documents(model, counts):
    documents = set(model.tree_.documents(1))
    model.set_labels({1: "mine"}).set_params(warm_start=True, max_iter=2, tol=0).fit(counts)
    (topic,) = model.tree_.custom_labels
    assert len(documents ^ set(model.tree_.documents(topic))) < 5


def test_warm_start_refuses_what_is_not_the_same_fit(counts, quick):
    model = quick(warm_start=True).fit(counts)
    with pytest.raises(ValueError, match=r"other documents.*partial_fit"):
        model.fit(counts[::-1])
    with pytest.raises(ValueError, match="training state"):
        model.prune(max_leaves=2).fit(counts)
    with pytest.raises(ValueError, match="eta='auto'"):
        model.set_params(eta=0.5).fit(counts)


KILLED_FIT = """
import sys
from scipy import sparse
from hlda import HierarchicalLDA

def wait_to_be_killed(progress):
    if progress.n_iter == 5:
        print("ready", flush=True)
        sys.stdin.read()

HierarchicalLDA(
    max_iter=12, tol=0, random_state=0, callback=wait_to_be_killed,
    checkpoint=sys.argv[2], checkpoint_interval=0,
).fit(sparse.load_npz(sys.argv[1]))
"""


def test_a_killed_fit_resumes_to_the_same_tree(counts, quick, tmp_path, assert_same_fit):
    corpus, checkpoint = tmp_path / "counts.npz", tmp_path / "fit.hlda"
    sparse.save_npz(corpus, counts)
    with subprocess.Popen(
        [sys.executable, "-c", KILLED_FIT, corpus, checkpoint],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=Path(hlda.__file__).parents[1],
    ) as process:
        line = process.stdout.readline()
        process.kill()
    assert line.strip() == b"ready"
    assert hlda.load(checkpoint).n_iter_ == 5

    seen = []
    resumed = quick(max_iter=12, checkpoint=checkpoint, callback=seen.append).fit(counts)
    assert [progress.n_iter for progress in seen] == list(range(6, 13))
    assert_same_fit(resumed, quick(max_iter=12).fit(counts))
    assert_same_fit(hlda.load(checkpoint), resumed)


def test_a_resumed_fit_stops_where_an_unbroken_one_does(
    model, counts, terms, tmp_path, assert_same_fit
):
    resumed = hlda.HierarchicalLDA(random_state=0, checkpoint=tmp_path / "c")
    resumed.set_params(callback=lambda progress: progress.n_iter == model.n_iter_ - 1).fit(
        counts, vocabulary=terms
    )
    assert_same_fit(
        resumed.set_params(callback=None, random_state=None).fit(counts, vocabulary=terms), model
    )
    assert_same_fit(resumed.fit(counts, vocabulary=terms), model)


def test_a_checkpoint_of_another_fit_is_left_alone(counts, quick, tmp_path):
    path = tmp_path / "c"
    quick(checkpoint=path).fit(counts)
    content = path.read_bytes()
    for changes, X, message in [
        ({}, counts[1:], "other documents"),
        ({"depth": 2}, counts, "depth=3"),
        ({"random_state": 1}, counts, "another random_state"),
    ]:
        with pytest.warns(UserWarning, match=message):
            quick(checkpoint=path, **changes).fit(X)
        with pytest.warns(UserWarning, match=message):  # its own file is complete
            quick(checkpoint=path, callback=pytest.fail, **changes).fit(X)
    assert path.read_bytes() == content
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.filterwarnings("ignore:The checkpoint")
def test_each_fold_fits_with_one_checkpoint_path(counts, quick, tmp_path):
    scores = cross_val_score(quick(checkpoint=tmp_path / "c"), counts, cv=3, error_score="raise")
    assert_array_equal(scores, cross_val_score(quick(), counts, cv=3))


@pytest.mark.parametrize("max_iter", [4, 6])
def test_labels_given_to_a_checkpoint_stay(counts, quick, tmp_path, max_iter):
    path = tmp_path / "c"
    quick(checkpoint=path).fit(counts).set_labels({1: "mine"}).save(path)
    model = quick(checkpoint=path, max_iter=max_iter).fit(counts)
    assert model.tree_.custom_labels == hlda.load(path).tree_.custom_labels == {1: "mine"}


def test_warm_start_refuses_another_vectorizer(texts, quick):
    model = quick(warm_start=True).fit(texts)
    for vectorizer in CountVectorizer(), hlda.text.make_vectorizer(max_features=9):
        with pytest.raises(ValueError, match="another vectorizer"):
            model.set_params(vectorizer=vectorizer).fit(texts)


def test_a_progress_bar_leaves_the_start_method_of_processes_open():
    script = (
        "import hlda, multiprocessing; hlda.HierarchicalLDA(verbose=1).fit([[1, 2]]);"
        "multiprocessing.set_start_method('spawn')"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(hlda.__file__).parents[1])


def test_n_jobs_none_follows_joblib():
    assert count_threads(None) == 1
    with joblib.parallel_config(n_jobs=3):
        assert (count_threads(None), count_threads(2)) == (3, 2)


def test_a_bad_checkpoint_path_fails_before_the_first_sweep(counts, quick, tmp_path):
    (tmp_path / "notes").write_text("precious")
    with pytest.raises(ValueError, match="not a model file"):
        quick(checkpoint=tmp_path / "notes", callback=pytest.fail).fit(counts)
    with pytest.raises(FileNotFoundError):
        quick(checkpoint=tmp_path / "absent" / "c", callback=pytest.fail).fit(counts)


def test_a_full_disk_does_not_cost_the_fit(counts, quick, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.warns(RuntimeWarning, match="No space left"):
        assert quick(checkpoint=tmp_path / "c").fit(counts).n_iter_ == 4


def test_a_checkpoint_works_with_a_custom_tokeniser(texts, quick, tmp_path, assert_same_fit):
    vectorizer = CountVectorizer(analyzer=str.split)
    quick(vectorizer=vectorizer, checkpoint=tmp_path / "c", max_iter=2).fit(texts)
    resumed = quick(vectorizer=vectorizer, checkpoint=tmp_path / "c").fit(texts)
    assert_same_fit(resumed, quick(vectorizer=vectorizer).fit(texts))
    assert resumed.predict(texts[:2]).shape == (2,)


def test_ctrl_c_leaves_a_model_that_works_and_continues(counts, quick, tmp_path):
    interrupt = threading.Timer(0.05, _thread.interrupt_main)
    model = quick(max_iter=10**9, callback=lambda p: interrupt.start() if p.n_iter == 1 else None)
    with pytest.raises(KeyboardInterrupt):
        model.fit(counts)
    assert model.tree_.n_words.sum() == pytest.approx(counts.sum())
    assert np.isfinite(model.score(counts))
    model.save(tmp_path / "m")
    continued = hlda.load(tmp_path / "m").set_params(warm_start=True, max_iter=2).fit(counts)
    assert continued.n_iter_ == model.n_iter_ + 2
