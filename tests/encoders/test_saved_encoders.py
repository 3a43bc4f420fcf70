"""A model file names its encoder, downloads no stranger's, and takes no other."""

import json
import pickle
import sys

import numpy as np
import pytest
from sklearn.base import clone
from synonyms import WIDTH, Encoder, OtherEncoder, embed, install_library, make_texts

import hlda
from hlda._input.encoders import checked_stamp
from hlda.encoders import ENGLISH, MULTILINGUAL

TEXTS, NEW = make_texts(200), make_texts(40, first=200)
ENGLISH_TEXTS = [f"my card has not arrived yet and I am waiting for {text}" for text in TEXTS]


@pytest.fixture
def received(quick, monkeypatch, tmp_path):
    """Fits on one machine, and opens the file on a fresh one."""

    def receive(encoder, texts=TEXTS):
        install_library(monkeypatch)
        model = quick(encoder=encoder).fit(texts)
        model.save(tmp_path / "m.hlda")
        expected = model.predict(NEW)
        loads = install_library(monkeypatch)
        return hlda.load(tmp_path / "m.hlda"), expected, loads

    return receive


def test_a_strangers_encoder_is_fetched_only_once_this_user_names_it(received):
    model, expected, loads = received("someone/other")
    leaves = model.tree_.leaves.tolist()
    for use in (
        model.predict,
        model.partial_fit,
        clone(model).fit,
        pickle.loads(pickle.dumps(model)).predict,
        model.edit([{"op": "merge", "topics": leaves[:2]}]).predict,
    ):
        with pytest.raises(ValueError, match=r"not on this machine.*--encoder.*--no-encoder"):
            use(NEW)
    assert not loads.downloads and not loads
    np.testing.assert_array_equal(model.set_params(encoder="someone/other").predict(NEW), expected)
    assert loads.downloads == ["someone/other"]


def test_an_encoder_that_is_already_here_is_used_offline(received):
    model, expected, loads = received("someone/other")
    hlda.encoders.encode(TEXTS, "someone/other")
    np.testing.assert_array_equal(model.predict(NEW), expected)
    assert loads.downloads == ["someone/other"] and loads.is_offline


@pytest.mark.parametrize(("texts", "name"), [(ENGLISH_TEXTS, ENGLISH), (TEXTS, MULTILINGUAL)])
def test_auto_keeps_the_encoder_of_the_fit_and_fetches_it(received, texts, name):
    model, expected, loads = received("auto", texts)
    np.testing.assert_array_equal(model.predict(NEW), expected)
    model.predict(ENGLISH_TEXTS)
    assert model.encoder == "auto" and loads == [name]
    assert loads.downloads == [f"sentence-transformers/{name}"]


def test_a_streamed_fit_keeps_its_encoder(quick, monkeypatch):
    loads = install_library(monkeypatch)
    model = hlda.streaming.fit(quick(encoder="auto"), lambda: [TEXTS[:100], TEXTS[100:]])
    model.predict(ENGLISH_TEXTS)
    assert loads == [MULTILINGUAL]
    with pytest.raises(ValueError, match="gives other vectors"):
        model.set_params(encoder="mini").predict(NEW)


def test_auto_cannot_stand_for_the_maker_of_given_embeddings(quick):
    model = quick().fit(TEXTS, embeddings=embed(TEXTS)).set_params(encoder="auto")
    with pytest.raises(ValueError, match="cannot tell which encoder"):
        model.predict(NEW)


@pytest.mark.parametrize("other", ["someone/other", OtherEncoder()])
def test_another_encoder_of_the_same_width_is_refused(received, other):
    model, expected, _ = received("mini")
    np.testing.assert_array_equal(model.set_params(encoder=Encoder()).predict(NEW), expected)
    for use in model.predict, model.partial_fit, model.prune(min_documents=1).predict:
        use.__self__.set_params(encoder=other)
        with pytest.raises(ValueError, match=r"gives other vectors than .*'mini'"):
            use(NEW)


@pytest.mark.parametrize("unknown", [None, 0, np.nan])
def test_an_object_that_knows_only_its_corpus_needs_no_fingerprint(quick, unknown):
    class Table(dict):
        def __missing__(self, text):
            return {}[text] if unknown is None else np.full(WIDTH, unknown)

        def encode(self, texts):
            return [self[text] for text in texts]

    model = quick(encoder=Table(zip(TEXTS, embed(TEXTS), strict=True))).fit(TEXTS)
    np.testing.assert_array_equal(model.predict(TEXTS), model.paths_[:, -1])


@pytest.mark.parametrize(
    "stamp",
    [
        "[]",
        '{"name": "mini"}',
        '{"name": 1, "fingerprint": null}',
        '{"name": null, "fingerprint": ["a"]}',
        '{"name": null, "fingerprint": [NaN]}',
    ],
)
def test_a_damaged_record_of_the_encoder_is_refused(stamp):
    with pytest.raises(ValueError, match="not valid"):
        checked_stamp(json.loads(stamp))


def test_a_library_that_would_run_a_models_code_is_not_used(monkeypatch):
    loads = install_library(monkeypatch)
    sys.modules["sentence_transformers"].__version__ = "5.2.0"
    with pytest.raises(ImportError, match=r"5\.2\.0 may run code.*>=6"):
        hlda.encoders.encode(TEXTS, "mini")
    assert not loads


def test_a_model_that_needs_the_library_names_the_remedy(monkeypatch, tmp_path):
    install_library(monkeypatch)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ValueError, match="no such folder"):
        hlda.encoders.encode(TEXTS, tmp_path / "moved")
    with pytest.raises(ValueError, match="not a model"):
        hlda.encoders.encode(TEXTS, tmp_path)
    for name in "config.json", "tokenizer.json":
        (tmp_path / name).write_text("{}")
    with pytest.raises(ImportError, match=r"no ONNX file.*pip install .sentence-transformers"):
        hlda.encoders.encode(TEXTS, tmp_path)
