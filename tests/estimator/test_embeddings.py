"""Embeddings and encoders, on texts whose words alone cannot tell their subjects."""

import copy
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from synonyms import WIDTH, Encoder, embed, install_library, make_texts, subjects

import hlda
from hlda import HierarchicalLDA, report
from hlda._core.embeddings import VectorModel
from hlda._estimator import place, record_of
from hlda._input import encoders
from hlda._input.embeddings import unit_rows
from hlda._model.confidence import runners_up

TEXTS, NEW = make_texts(200), make_texts(40, first=200)
VECTORS, NEW_VECTORS = embed(TEXTS), embed(NEW)


def finds_subjects(leaves):
    return adjusted_rand_score(subjects(len(leaves)), leaves) > 0.9


@pytest.fixture(scope="module")
def _fitted(quick):
    return quick().fit(TEXTS, embeddings=VECTORS)


@pytest.fixture
def fitted(_fitted):
    return copy.copy(_fitted)


def test_vectors_find_subjects_that_words_cannot(fitted, quick):
    assert finds_subjects(fitted.paths_[:, -1])
    assert finds_subjects(fitted.predict(NEW, embeddings=NEW_VECTORS))
    assert not finds_subjects(fitted.predict(NEW, embeddings=False))
    np.testing.assert_allclose(fitted.transform(NEW, embeddings=False).sum(axis=1), 1)


def test_a_leafs_probability_is_that_of_the_words_times_the_gain_of_the_vector(fitted):
    tree, leaves = record_of(fitted).fitted, fitted.tree_.leaves
    vectors = unit_rows(NEW_VECTORS + 3 * VECTORS.mean(axis=0) - VECTORS[:40], "vectors")
    sums, sizes = tree.vector_sums[leaves], tree.n_documents[leaves]
    gains = VectorModel.of(sums, sizes, tree.vector_weight).gains(vectors, sums, sizes)
    expected = softmax(np.log(fitted.path_proba(NEW, embeddings=False)[:, leaves]) + gains, axis=1)
    assert (expected.max(axis=1) < 0.9).any()
    found = fitted.path_proba(NEW, embeddings=vectors)[:, leaves]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_no_row_affects_another(fitted):
    together = fitted.set_params(n_jobs=3).transform(NEW, embeddings=NEW_VECTORS)
    alone = [fitted.transform([NEW[k]], embeddings=NEW_VECTORS[[k]]) for k in range(len(NEW))]
    np.testing.assert_array_equal(np.vstack(alone), together)


def summaries(model, X, **given):
    found = []
    model.name_topics(found.append, X, **given)
    return repr(found)


PLACING = {
    "transform": lambda model, X, **given: model.transform(X, **given),
    "transform_level": lambda model, X, **given: model.transform_level(X, 2, **given),
    "path_proba": lambda model, X, **given: model.path_proba(X, **given),
    "predict_path": lambda model, X, **given: model.predict_path(X, **given),
    "novelty": lambda model, X, **given: model.novelty(X, **given),
    "confidence": lambda model, X, **given: model.confidence(X, **given),
    "typical": lambda model, X, **given: model.typical_documents(len(model.tree_) - 1, X, **given),
    "document_table": lambda model, X, **given: model.document_table(X, **given),
    "prevalence": lambda model, X, **given: model.prevalence(X, subjects(len(X)), 2, **given),
    "name_topics": summaries,
    "report": lambda model, X, **given: report.to_html(model, X, **given),
    "report of counts": lambda model, X, **given: report.to_html(
        model, X, X=model.vectorizer_.transform(X), **given
    ),
}


@pytest.mark.parametrize("method", PLACING.values(), ids=PLACING)
def test_each_method_that_places_takes_vectors_or_makes_them(fitted, method):
    with pytest.raises(ValueError, match="fitted with embeddings"):
        method(fitted, NEW)
    by_words, given = (method(fitted, NEW, embeddings=given) for given in (False, NEW_VECTORS))
    encoded = method(fitted.set_params(encoder=Encoder()), NEW)
    assert np.array_equal(encoded, given) and not np.array_equal(by_words, given)
    assert sorted(fitted.encoder.seen) == sorted(NEW)


def test_explain_follows_the_path_that_the_vector_gives(fitted):
    for vector in NEW_VECTORS[:4]:
        path = fitted.predict_path(NEW[:1], embeddings=[vector])[0]
        origins = fitted.explain(NEW[0], embeddings=vector)
        assert origins and all(origin.topic == path[origin.level] for origin in origins)
    with pytest.raises(ValueError, match="2 rows, but there are 1 documents"):
        fitted.explain(NEW[0], embeddings=NEW_VECTORS[:2])


def test_scores_are_of_words_alone(fitted):
    before = fitted.score(NEW), fitted.perplexity(NEW)
    fitted.set_params(encoder=Encoder())
    assert (fitted.score(NEW), fitted.perplexity(NEW)) == before and not fitted.encoder.seen


@pytest.mark.filterwarnings("error")
def test_a_text_with_no_known_word_is_placed_by_its_vector(fitted):
    unknown = [text.split()[-1] for text in NEW]
    fitted.set_params(encoder=Encoder())
    assert finds_subjects(fitted.predict(unknown))
    assert (fitted.novelty(unknown) < 0.01).all()
    assert -1 not in set(fitted.prevalence(unknown, subjects(40))["topic"])
    placed = place(fitted, unknown)
    rival, _ = runners_up(placed)
    assert (rival >= 0).all() and (rival != placed.leaf).all()


def test_a_vector_far_from_every_leaf_is_novel(fitted):
    far = np.eye(WIDTH)[[-1] * 40]
    near = fitted.novelty(NEW, embeddings=NEW_VECTORS).sum(axis=1)
    assert (fitted.novelty(NEW, embeddings=far).sum(axis=1) > 100 * near).all()


def test_fit_transform_is_fit_then_transform(fitted, quick):
    expected = fitted.transform(TEXTS, embeddings=VECTORS)
    np.testing.assert_array_equal(quick().fit_transform(TEXTS, embeddings=VECTORS), expected)
    model = quick(encoder=Encoder(), n_jobs=2)
    np.testing.assert_array_equal(model.fit_transform(TEXTS), expected)
    assert len(model.encoder.seen) == len(TEXTS)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda rows: pd.Series(list(rows)),
        lambda rows: rows * 1e300,
        lambda rows: rows * np.logspace(-300, 3, len(rows))[:, None],
    ],
)
def test_only_the_direction_counts_in_any_form(form):
    given = form(VECTORS)
    before = copy.deepcopy(given)
    expected = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    np.testing.assert_allclose(unit_rows(given, "embeddings"), expected, atol=1e-7)
    np.testing.assert_array_equal(np.vstack(np.asarray(given)), np.vstack(np.asarray(before)))


def with_row(value):
    vectors = VECTORS.copy()
    vectors[7] = value
    return vectors


@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        (VECTORS[1:], "199 rows, but there are 200 documents"),
        (with_row(np.nan), "NaN or infinity, first in row 7"),
        (with_row(-np.inf), "NaN or infinity, first in row 7"),
        (with_row(0), "document 7 is all zeros"),
        (VECTORS[:, 0], r"got shape \(200,\)"),
        (VECTORS[:, :0], "columns"),
        (VECTORS + 1j, "complex"),
        (sparse.csr_array(VECTORS), "toarray"),
        ([[1.0, 2.0], [1.0]], "dense array of real numbers"),
        ("vectors.npy", "got 'vectors.npy'"),
    ],
)
def test_bad_vectors_are_refused_and_the_model_stays(fitted, vectors, cause):
    tree = fitted.tree_
    for method in fitted.fit, fitted.partial_fit, fitted.predict:
        with pytest.raises(ValueError, match=cause):
            method(TEXTS, embeddings=vectors)
    assert fitted.tree_ is tree


def test_vectors_that_the_model_cannot_use_are_refused(fitted, quick, text_model, counts):
    for method in fitted.partial_fit, fitted.predict:
        with pytest.raises(ValueError, match="15 columns, but the model's embeddings have 16"):
            method(NEW, embeddings=NEW_VECTORS[:, 1:])
    for method in text_model.partial_fit, text_model.predict:
        with pytest.raises(ValueError, match="fitted without embeddings"):
            method(NEW, embeddings=NEW_VECTORS)
    with pytest.raises(ValueError, match="words alone"):
        quick(method="gibbs").fit(TEXTS, embeddings=VECTORS)
    with pytest.raises(ValueError, match="encoder needs text"):
        quick(encoder=Encoder()).fit(counts)
    with pytest.raises(ValueError, match="pass documents"):
        report.to_html(fitted, embeddings=VECTORS)
    for method in fitted.document_table, fitted.name_topics, fitted.edit:
        first = {"name_topics": [print], "edit": [[]]}.get(method.__name__, [])
        with pytest.raises(ValueError, match="without their documents"):
            method(*first, embeddings=VECTORS)


def test_an_encoder_helps_to_choose_names_only_where_it_made_the_vectors(quick):
    assert quick(encoder=Encoder()).fit(TEXTS).encoder.names
    assert not quick(encoder=Encoder()).fit(TEXTS, embeddings=VECTORS).encoder.names


def test_each_distinct_text_is_encoded_once_and_no_blank_one(quick, capsys):
    model = quick(encoder=Encoder(), verbose=1).fit([*TEXTS, *TEXTS, "", None, " "])
    assert sorted(model.encoder.seen) == sorted(TEXTS) and "Encoding" in capsys.readouterr().err
    assert finds_subjects(model.paths_[:400, -1])
    beside_a_text = model.path_proba(["", NEW[0]])[0]
    np.testing.assert_array_equal(beside_a_text, model.path_proba([""])[0])
    assert finds_subjects(model.predict([text.split() for text in NEW]))


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (lambda texts: embed(texts)[1:], "gave 127 rows for 128 texts"),
        (lambda texts: embed(texts) * np.nan, "encoder's result .* NaN"),
        (lambda texts: np.ones((len(texts), len(texts))), "72 columns"),
        (lambda texts: None, "got None"),
    ],
)
def test_a_faulty_encoder_is_named(quick, encode, cause):
    encoder = Encoder()
    encoder.encode = encode
    with pytest.raises(ValueError, match=cause):
        quick(encoder=encoder).fit(TEXTS)


def test_ctrl_c_while_encoding_leaves_the_model_as_it_was(fitted):
    class Interrupted(Encoder):
        def encode(self, texts):
            if self.seen:
                raise KeyboardInterrupt
            return super().encode(texts)

    tree = fitted.tree_
    with pytest.raises(KeyboardInterrupt):
        fitted.set_params(encoder=Interrupted()).fit(TEXTS)
    assert fitted.tree_ is tree and len(fitted.encoder.seen) == encoders.BATCH


def test_a_checkpoint_resumes_only_with_the_same_vectors(fitted, quick, tmp_path, assert_same_fit):
    path, sweeps = tmp_path / "fit.hlda", []
    quick(checkpoint=path, max_iter=2).fit(TEXTS, embeddings=VECTORS)
    assert_same_fit(
        quick(checkpoint=path, callback=sweeps.append).fit(TEXTS, embeddings=VECTORS), fitted
    )
    assert len(sweeps) == 2
    for vectors, difference in (VECTORS[::-1], "with other embeddings"), (None, "with embeddings"):
        with pytest.warns(hlda.CheckpointWarning, match=difference):
            quick(checkpoint=path, max_iter=1).fit(TEXTS, embeddings=vectors)


def test_a_warm_start_needs_the_same_vectors(fitted, quick, assert_same_fit):
    model = quick(max_iter=2, warm_start=True).fit(TEXTS, embeddings=VECTORS)
    with pytest.raises(ValueError, match="which had embeddings"):
        model.fit(TEXTS)
    assert_same_fit(model.fit(TEXTS, embeddings=VECTORS), fitted)


def test_partial_fit_goes_by_vectors_or_by_words(fitted):
    expected = fitted.predict(NEW, embeddings=NEW_VECTORS)
    fitted.partial_fit(NEW, embeddings=NEW_VECTORS)
    np.testing.assert_array_equal(fitted.paths_[:, -1], expected)
    assert finds_subjects(
        fitted.partial_fit(NEW, embeddings=False).predict(NEW, embeddings=NEW_VECTORS)
    )


def test_a_split_goes_by_vectors_and_encodes_only_when_it_must(fitted):
    leaves = fitted.tree_.leaves[:2].tolist()
    merged = fitted.set_params(encoder=Encoder()).edit([{"op": "merge", "topics": leaves}], TEXTS)
    assert not merged.encoder.seen and not finds_subjects(merged.paths_[:, -1])
    split = [{"op": "split", "topic": int(merged.new_ids_[leaves[0]]), "into": 2}]
    encoded = merged.edit(split, TEXTS)
    given = merged.set_params(encoder=None).edit(split, TEXTS, embeddings=VECTORS)
    for model in encoded, given:
        assert finds_subjects(model.paths_[:, -1])
        assert finds_subjects(model.predict(NEW, embeddings=NEW_VECTORS))
    with pytest.raises(ValueError, match="40 rows, but there are 200"):
        merged.edit(split, TEXTS, embeddings=NEW_VECTORS)


def test_a_dropped_leafs_documents_go_to_other_whatever_their_vectors(fitted):
    leaf = fitted.paths_[:, -1]
    leaning = VECTORS + 0.5 * (leaf == leaf[0])[:, None] * VECTORS[1]
    new = fitted.edit([{"op": "drop", "topic": int(leaf[0])}], TEXTS, embeddings=leaning)
    assert set(new.paths_[leaf == leaf[0], -1]) == {-1}


@pytest.mark.parametrize("name", ["mini", Path("mini")])
def test_a_file_names_the_encoder_and_loading_leaves_it_alone(quick, name, tmp_path, monkeypatch):
    install_library(monkeypatch)
    model = clone(quick(encoder=name)).fit(TEXTS)
    expected = model.transform(NEW)
    model.save(tmp_path / "m.hlda", training_state=False)
    loads = install_library(monkeypatch)
    copies = hlda.load(tmp_path / "m.hlda"), pickle.loads(pickle.dumps(model))
    assert copies[0].encoder == "mini" and not loads
    for twin in copies:
        np.testing.assert_array_equal(twin.transform(NEW), expected)
    assert loads == ["mini"]


def test_saving_warns_that_an_encoder_object_stays_behind(fitted, tmp_path):
    with pytest.warns(UserWarning, match="cannot hold an encoder object"):
        fitted.set_params(encoder=Encoder()).save(tmp_path / "m.hlda")
    loaded = hlda.load(tmp_path / "m.hlda")
    assert loaded.encoder is None and finds_subjects(loaded.predict(NEW, embeddings=NEW_VECTORS))


def test_an_encoder_that_will_not_load_names_the_cause_and_the_way_round(fitted, monkeypatch):
    install_library(monkeypatch)
    with pytest.raises(ValueError, match=r"'maxi' could not be loaded.* identifier\. To go by"):
        HierarchicalLDA(encoder="maxi").fit(TEXTS)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ImportError, match=r"'embeddings' extra.*encoder=None"):
        fitted.set_params(encoder="mini").predict(NEW)
    assert finds_subjects(fitted.predict(NEW, embeddings=NEW_VECTORS))
