"""Other and empty rows, and the one answer that every method gives for a row."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import hlda
from hlda import HierarchicalLDA
from hlda.text import make_vectorizer

WORDS = {
    "billing": ["invoice", "refund", "charge", "payment", "receipt", "discount", "price"],
    "delivery": ["parcel", "courier", "tracking", "warehouse", "doorstep", "shipment", "depot"],
    "login": ["password", "username", "lockout", "passcode", "account", "reset", "browser"],
}
SUBJECTS = list(WORDS) * 60
_rng = random.Random(0)
TICKETS = [" and the ".join(_rng.sample(WORDS[subject], 4)) for subject in SUBJECTS]
EMPTY = ["", "N/A", "-", "None.", "keine Angabe", None]
STRANGERS = ["A jazz concert by the orchestra, all evening, at a fair price", "trombone matinee"]


def fit(X, **given):
    settings = {name: given.pop(name) for name in ("other", "method") if name in given}
    return HierarchicalLDA(random_state=0, **settings).fit(X, **given)


@pytest.fixture(scope="module")
def docstrings():
    return [text[:300] for text in hlda.datasets.load_docstrings()]


@pytest.mark.parametrize("method", ["auto", "gibbs"])
def test_empty_rows_are_in_no_topic_and_no_count(method):
    model = fit(TICKETS + EMPTY * 20, method=method)
    tree = model.tree_
    assert (tree.n_documents[0], tree.n_empty) == (180, 120)
    assert tree.n_documents[tree.children(0)].sum() == 180
    assert (model.paths_[180:] == [0, -1, -1]).all()
    assert set(model.document_table(EMPTY)["status"]) == {"empty"}
    assert not {"none", "keine", "angabe"} & set(tree.vocabulary)


def test_unknown_words_are_evidence_against_every_topic():
    model = fit(TICKETS)
    table = model.document_table([*STRANGERS, TICKETS[0], f"{TICKETS[1]}, sadly"])
    assert table["status"].tolist() == ["other", "other", "placed", "placed"]
    assert table["label"].tolist()[:2] == ["Other", "Other"]
    assert model.confidence(STRANGERS).tolist() == [0, 0]
    assert model.typical_documents(-1, [TICKETS[0], *STRANGERS]).tolist() == [1]
    assert [word.term for word in model.explain(STRANGERS[0])] == ["price"]
    np.testing.assert_allclose(model.transform(STRANGERS).sum(axis=1), 1)


def test_a_stranger_in_the_fit_does_not_vouch_for_itself(docstrings):
    strangers = [
        f"{word} concert in the park, with a large {word} orchestra" for word in ("jazz", "folk")
    ]
    model = fit(
        [*docstrings[::4], strangers[0], "a recipe for soup, with a large onion"], other=0.1
    )
    assert model.labels_[-2:].tolist() == [-1, -1] == model.predict(strangers).tolist()


def test_with_no_other_every_row_with_a_known_word_is_placed():
    assert (fit(TICKETS, other=0).predict([*STRANGERS, "N/A"]) >= 0).tolist() == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(("other", "least", "most"), [("auto", 0.005, 0.07), (0.2, 0.1, 0.25)])
def test_other_is_the_share_of_ordinary_rows_that_are_set_aside(docstrings, other, least, most):
    model = fit(docstrings[::2], other=other)
    assert least < np.mean(model.predict(docstrings[1::2]) == -1) < most
    assert np.mean(model.predict(TICKETS) == -1) > 0.75


@pytest.mark.parametrize("kind", ["words", "embeddings", "steered", "grown"])
def test_every_method_gives_one_answer(docstrings, kind, tmp_path):
    texts, given, fitting = [*docstrings[::4], "", "N/A", *STRANGERS], {}, {}
    if kind == "embeddings":
        counts = make_vectorizer().fit_transform(texts)
        vectors = counts @ np.random.default_rng(0).normal(size=(counts.shape[1], 24))
        given = {"embeddings": vectors + 0.01}
    elif kind == "steered":
        fitting = {
            "labels": [
                ["A", "B", None, None][row % 4] if row < 40 else None for row in range(len(texts))
            ]
        }
    model = fit(docstrings[1::4]) if kind == "grown" else HierarchicalLDA(random_state=0)
    earlier = model.tree_.n_documents if kind == "grown" else []
    model.partial_fit(texts, **given, **fitting).save(tmp_path / "model.hlda")
    model.save(tmp_path / "small.hlda", training_state=False)

    paths, tree = model.paths_, model.tree_
    copies = [hlda.load(tmp_path / name) for name in ("model.hlda", "small.hlda")]
    for twin in model, pickle.loads(pickle.dumps(model)), *copies:
        np.testing.assert_array_equal(twin.predict_path(texts, **given), paths)
        np.testing.assert_array_equal(twin.tree_.n_documents, tree.n_documents)
    np.testing.assert_array_equal(model.labels_, model.document_table(texts, **given)["leaf"])
    counted = np.bincount(paths[paths > 0], minlength=len(tree))
    counted[: len(earlier)] += np.array(earlier, int)
    np.testing.assert_array_equal(counted[1:], tree.n_documents[1:])
    for row in range(0, len(texts), 37):  # no row depends on its batch
        alone = {name: values[[row]] for name, values in given.items()}
        assert model.predict([texts[row]], **alone) == paths[row, -1]


def test_fit_predict_is_labels():
    model = HierarchicalLDA(random_state=0)
    np.testing.assert_array_equal(model.fit_predict([*TICKETS, ""]), model.paths_[:, -1])
    assert model.labels_[-1] == -1


@pytest.mark.parametrize("as_counts", [False, True])
def test_a_coded_row_keeps_its_code_against_its_words(as_counts, tmp_path):
    codes = ["login", *SUBJECTS[1:30], *[None] * 150]
    X = make_vectorizer().fit_transform(TICKETS) if as_counts else TICKETS
    fit(X, labels=codes).save(tmp_path / "small.hlda", training_state=False)
    model = hlda.load(tmp_path / "small.hlda")
    table = model.document_table(X[:30])
    assert [model.tree_.label(topic) for topic in table["level_1"]] == codes[:30]
    assert set(table["status"]) == {"coded"}


def test_a_model_of_embeddings_goes_without_them_only_when_told():
    vectors = np.eye(3)[np.arange(180) % 3] + 0.1
    model = fit(TICKETS, embeddings=vectors)
    for method in model.predict, model.transform, model.partial_fit:
        with pytest.raises(ValueError, match=r"fitted with embeddings.*embeddings=False"):
            method(TICKETS)
    assert (model.predict(TICKETS, embeddings=False) >= 0).all()


def test_series_with_different_indexes_are_refused():
    texts, shuffled = pd.Series(TICKETS), pd.Series(SUBJECTS).sample(frac=1, random_state=0)
    vectors = pd.DataFrame(np.eye(180), shuffled.index)
    for call in (
        lambda: fit(texts).prevalence(texts, shuffled),
        lambda: fit(texts, labels=shuffled),
        lambda: fit(texts).partial_fit(texts, labels=shuffled),
        lambda: fit(texts, embeddings=vectors),
    ):
        with pytest.raises(ValueError, match="different indexes"):
            call()
    assert fit(texts).prevalence(texts, shuffled.loc[texts.index])["share"].max() == 1


def test_a_table_of_counts_is_matched_by_name(model, counts, terms):
    table = pd.DataFrame(counts.toarray(), columns=terms)
    np.testing.assert_array_equal(model.predict(table[terms[::-1]]), model.predict(counts))
    with pytest.raises(ValueError, match=f"lacks {terms[0]!r}"):
        model.predict(table.rename(columns={terms[0]: "another"}))


def test_a_smaller_vocabulary_does_not_win_a_search_by_leaving_words_out(docstrings):
    model = HierarchicalLDA(vectorizer=make_vectorizer(), random_state=0)
    search = GridSearchCV(model, {"vectorizer__min_df": [2, 10, 40]}, cv=2, refit=False)
    scores = search.fit(random.Random(0).sample(docstrings, 800)).cv_results_["mean_test_score"]
    assert scores[0] > scores[1] > scores[2]
