"""Automatic labels, on a tree that is given, so that no test depends on the search."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

import hlda
from hlda._core.columns import Columns
from hlda._estimator import record_of
from hlda._model.labelling import described
from hlda._model.record import Description, Record
from hlda._utils.tables import indicator
from hlda.datasets import load_docstrings
from hlda.text import make_vectorizer

PARENT = [-1, 0, 0, 1, 1, 2]
SAID = {
    3: ["what is the card payment fee", "Why a card payment fee", "my card payment fees"],
    4: ["the ATM. Cash was not there", "Cash, from an ATM", "no cash; the ATMs", "cash: ATM"],
    5: ["ask the Bank of England", "the Bank of England&#39;s", "at the Bank of\nEngland"],
}
TEXTS = [f"{text} ({k})" for texts in SAID.values() for k, text in enumerate(texts * 3)]
LEAVES = np.repeat([*SAID], [3 * len(texts) for texts in SAID.values()])


@pytest.fixture(scope="module")
def model():
    return hlda.HierarchicalLDA(random_state=0, verbose=0).fit(load_docstrings()[:400])


def record_for(model, vectorizer, texts=TEXTS):
    counts = sparse.csr_array(indicator(LEAVES, 6) @ vectorizer.fit_transform(texts), dtype=float)
    paths = np.c_[0 * LEAVES, np.take(PARENT, LEAVES), LEAVES]
    fitted = replace(
        record_of(model).fitted,
        parent=np.array(PARENT, np.int32),
        counts=counts,
        profiles=counts,
        n_documents=np.bincount(paths.ravel()),
        paths=paths,
    )
    return Record(fitted, Columns(vectorizer.get_feature_names_out(), vectorizer))


@pytest.mark.parametrize("vectorizer", [make_vectorizer(), make_vectorizer(ngram_range=(1, 2))])
def test_labels_are_phrases_as_people_wrote_them(model, vectorizer):
    tree = described(record_for(model, vectorizer), TEXTS).tree
    assert tree.label(3) == "card payment fee"
    assert set(tree.label(4).split(", ")) <= {
        "ATM",
        "Cash",
        "cash",
    }  # no phrase crosses punctuation
    assert tree.label(2) == "Bank of England, ask"
    assert tree.label(2) != tree.label(5) and tree.label(5).startswith("Bank of England")
    assert "[3] card payment fee" in str(tree)


def test_function_words_of_another_vectorizer_lead_no_label(model):
    tree = described(record_for(model, CountVectorizer()), TEXTS).tree
    assert tree.label(3).startswith("card payment fee")
    parts = {part for topic in range(6) for part in tree.label(topic).lower().split(", ")}
    assert not parts & {"the", "my", "of", "not"}


def test_a_description_stays_while_it_names_the_best_term(model):
    old = {3: Description("fee on a card payment", ()), 4: Description("mortgage", ())}
    tree = described(replace(record_for(model, make_vectorizer()), descriptions=old), TEXTS).tree
    assert tree.label(3) == "fee on a card payment"
    assert "ATM" in tree.label(4)


def test_a_topic_that_the_texts_miss_goes_by_its_terms(model):
    record = record_for(model, make_vectorizer())
    for texts in TEXTS[:9], [""] * 9:
        assert "england" in described(record, texts, LEAVES[:9]).tree.label(2)


def assert_no_repeats(tree):
    for topic in range(len(tree)):
        words = tree.label(topic).lower().replace(",", "").split()
        assert len(set(words)) == len(words) > 0
        family = [tree.label(k).lower() for k in (topic, *tree.children(topic))]
        assert len(set(family)) == len(family)


def test_no_label_repeats_a_word_its_parent_or_a_sibling(model):
    assert len(record_of(model).descriptions) == len(model.tree_)
    assert_no_repeats(model.tree_)
    counts = model.vectorizer_.transform(load_docstrings()[:400])
    assert_no_repeats(hlda.HierarchicalLDA(4, random_state=0).fit(counts).tree_)


def test_labels_and_forms_survive_saving_and_growth(model, tmp_path):
    model.save(tmp_path / "model.hlda")
    copy = hlda.load(tmp_path / "model.hlda")
    assert str(copy.tree_) == str(model.tree_)
    assert copy.tree_.find("Matrices") == copy.tree_.find("matrix") != []
    copy.partial_fit(load_docstrings()[400:500])
    assert len(record_of(copy).descriptions) == len(copy.tree_)
