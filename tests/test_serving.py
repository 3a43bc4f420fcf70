"""A model opened by `hlda.serving` gives the estimator's answers."""

import numpy as np
import pytest

from hlda import passages
from hlda.serving import Model


@pytest.fixture
def opened(tmp_path):
    def save_and_open(estimator):
        estimator.save(tmp_path / "m.hlda", training_state=False)
        return Model(tmp_path / "m.hlda")

    return save_and_open


def test_the_answers_are_the_estimators(opened, text_model, texts):
    model = opened(text_model)
    placed = model.place(texts)
    np.testing.assert_array_equal(placed.paths, text_model.predict_path(texts))
    np.testing.assert_allclose(placed.confidence()[:, -1], text_model.confidence(texts))
    np.testing.assert_array_equal(placed.n_words, model.count(texts).sum(axis=1))
    pieces = passages.split(texts, 20)
    mix = passages.mix(text_model, texts, n_words=20)
    np.testing.assert_allclose(model.place(pieces.texts).mix(pieces), mix)
    assert str(model.tree) == str(text_model.tree_) == str(model.to_estimator().tree_)


def test_counts_are_matched_by_term(opened, model, counts, terms):
    served, backwards = opened(model), counts.toarray()[:, ::-1]
    assert (served.count(backwards, vocabulary=terms[::-1]) != counts).nnz == 0
    with pytest.raises(ValueError, match="Both need a vocabulary"):
        served.place(np.hstack([backwards, backwards]))
    with pytest.raises(ValueError, match="fitted on counts"):
        served.place(["some text"])
