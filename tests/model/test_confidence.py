import numpy as np
import pytest
from sklearn.base import clone

from hlda import serving


def test_a_document_of_two_subjects_is_in_doubt(text_model, texts):
    branch = text_model.predict_path(texts)[:, 1]
    pairs = zip(
        np.flatnonzero(branch == branch[0]), np.flatnonzero(branch != branch[0]), strict=False
    )
    joined = [f"{texts[a]} {texts[b]}" for a, b in pairs]
    assert np.median(text_model.transform_level(joined, 2).max(axis=1)) > 0.9
    assert np.median(text_model.confidence(joined)) == pytest.approx(0.5, abs=0.1)
    assert np.median(text_model.confidence(texts)) > 0.9


def test_every_kind_of_input_has_a_confidence(text_model, model, counts, tokens):
    for found in (model.confidence(counts), text_model.confidence(iter(tokens))):
        assert found.shape == (len(tokens),)
        assert found.min() >= 0
        assert 0.9 < np.median(found) <= found.max() <= 1 + 1e-9


def test_a_half_with_no_known_word_has_no_say(text_model, texts):
    model = clone(text_model).set_params(other=0).fit(texts)
    word = model.tree_.vocabulary[0]
    short = [word, f"{word} unheard unheard unheard"]
    np.testing.assert_allclose(model.confidence(short), model.transform_level(short, 2).max(axis=1))


def test_the_runner_up_of_a_certain_document_is_the_next_best_leaf(model, counts, tmp_path):
    model.save(tmp_path / "model.hlda")
    leaves = model.tree_.leaves
    short, long = (
        serving.Model(tmp_path / "model.hlda").place(counts * times) for times in (1, 30)
    )
    rival, chance = short.runners_up()
    np.testing.assert_allclose(chance, np.sort(model.path_proba(counts)[:, leaves])[:, -2])
    certain_rival, no_chance = long.runners_up()
    is_certain = (no_chance == 0) & (chance > 0)
    assert is_certain.any()
    assert np.mean(certain_rival[is_certain] == rival[is_certain]) > 0.8
    assert (certain_rival != long.paths[:, -1]).all()
