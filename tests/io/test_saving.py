"""Model files round-trip, and a failed write loses nothing."""

import errno
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

from hlda import load
from hlda._io.archive import VERSION
from hlda.text import make_vectorizer


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.hlda"


def test_a_file_holds_the_whole_model(texts, quick, path, assert_same_fit):
    series = pd.Series(texts, pd.Index([f"文{row}" for row in range(160)], name="key"))
    model = quick(eta=(1, 0.5, 0.25), sparse_output=np.False_).fit(series)
    model.set_labels({1: '</script> "新闻"'}).save(path)
    loaded = load(path)
    assert_same_fit(loaded, model)
    assert loaded.get_params() == model.get_params()
    assert str(loaded.tree_) == str(model.tree_)
    assert_array_equal(loaded.transform(texts), model.transform(texts))
    pd.testing.assert_frame_equal(loaded.document_table(), model.document_table())
    with np.load(path, allow_pickle=False) as arrays:
        assert_array_equal(arrays["parent"], model.tree_.parent)


@pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning")
@pytest.mark.parametrize("changes", [{"depth": 1}, {"depth": 12, "level_prior": "gem"}])
def test_unusual_models_round_trip(counts, terms, quick, path, changes):
    frame = pd.DataFrame(counts[:40].toarray(), columns=terms)
    model = quick(random_state=np.random.default_rng(0), callback=id, **changes).fit(frame)
    model.save(path)
    assert_array_equal(load(path).score_samples(frame), model.score_samples(frame))
    assert list(load(path).feature_names_in_) == terms


@pytest.mark.parametrize("make", [make_vectorizer, CountVectorizer])
def test_tokeniser_settings_survive_for_use_and_for_refitting(texts, quick, path, make):
    model = quick(vectorizer=make(ngram_range=(1, 2), min_df=5)).fit(texts)
    model.save(path)
    assert_array_equal(load(path).transform(texts), model.transform(texts))
    assert_array_equal(clone(load(path)).fit(texts).tree_.vocabulary, model.tree_.vocabulary)


def test_a_file_for_serving_is_smaller_and_predicts_the_same(model, counts, path):
    model.save(path)
    full_size = path.stat().st_size
    model.save(path, training_state=False)
    loaded = load(path)
    assert path.stat().st_size < full_size / 2
    assert_array_equal(loaded.transform(counts), model.transform(counts))
    with pytest.raises(AttributeError, match="training_state=False"):
        _ = loaded.paths_
    with pytest.raises(ValueError, match="Pass X"):
        loaded.document_table()


def test_a_tokeniser_that_is_code_says_what_to_do(texts, quick, path):
    model = quick(vectorizer=CountVectorizer(analyzer=str.split)).fit(texts)
    with pytest.raises(ValueError, match="lists of tokens"):
        model.save(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_whole(model, path, monkeypatch, error):
    model.save(path)
    content, seen = path.read_bytes(), []

    def fail(member, *args, **kwargs):
        member.write(b"part of an array")
        seen.append(path.read_bytes())  # what a kill at this moment would leave
        raise error

    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(type(error)):
        model.set_labels({0: "new"}).save(path)
    assert seen == [content] == [path.read_bytes()]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs modes, links and named pipes")
def test_saving_keeps_modes_and_links_and_replaces_only_regular_files(model, path):
    link, pipe = path.with_name("link"), path.with_name("pipe")
    path.touch(mode=0o600)
    link.symlink_to(path)
    model.save(link)
    assert link.is_symlink()
    assert zipfile.is_zipfile(path)
    assert path.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with pytest.raises(OSError, match="Not a regular file"):
        model.save(pipe)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_each_format_version_loads(version):
    model = load(Path(__file__).parent / "data" / f"format-{version}.hlda")
    leaves = model.predict(["A kitten and a PUPPY", "bond yield café"])
    assert [model.tree_.label(leaf) for leaf in leaves] == ["pets", "money"]
    assert model.eta == (1, 0.1)
    assert model.document_table().loc["money-3", "label"] == "money"
    assert model.tree_.n_words.sum() == pytest.approx(680)
