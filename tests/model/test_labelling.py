"""Automatic labels, on trees that labelled documents fix, so that no test depends on the search."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import hlda
from hlda._estimator import record_of
from hlda._model.labelling import labelled
from hlda.datasets import load_docstrings
from hlda.text import make_vectorizer

pytestmark = pytest.mark.filterwarnings("ignore::hlda.CorpusNote")

ENGLISH = ["{}", "So {}", "{}. Why?", "And now {}", "Well, {}!", "{}, again"]
GERMAN = ["{}", "Und die {}", "{}. Warum ist das so?", "Aber meine {}", "Ja, die {}!", "{}, schon"]
CHINESE = ["{}", "我的{}", "{}，为什么？", "但是{}", "{}了", "这个{}，还是"]


def said(*phrases, frames=ENGLISH):
    """Distinct documents that add only function words to the phrases."""
    return [frame.format(phrase) for phrase in phrases for frame in frames]


BANK = {
    ("A", "A1"): said("what is the card payment fee"),
    ("A", "A2"): said("the ATM. Cash was not there", "cash, from an ATM"),
    ("A", "A3"): said("my card has not arrived"),
    ("B", "B1"): said("the Bank of England", "at the Bank of England&#39;s"),
}


def fit(documents, **settings):
    """A model with each group of documents at its path, and the topic of each name in the paths."""
    texts = [text for group in documents.values() for text in group]
    labels = [path for path, group in documents.items() for _ in group]
    model = hlda.HierarchicalLDA(
        len(labels[0]) + 1, new_branches=False, random_state=0, **settings
    ).fit(texts, labels=labels)
    return model, {name: topic for topic, name in model.tree_.custom_labels.items()}


def automatic(model, topics):
    tree = model.tree_.with_labels(dict.fromkeys(topics.values()))
    return {name: tree.label(topic) for name, topic in topics.items()}


def name_of(texts, others=None, **settings):
    others = others or said("the exchange rate")
    return automatic(*fit({("A",): texts, ("B",): others}, **settings))["A"]


@pytest.fixture(scope="module")
def model():
    return hlda.HierarchicalLDA(random_state=0, verbose=0).fit(load_docstrings()[:400])


@pytest.mark.parametrize(
    "vectorizer", [make_vectorizer(), make_vectorizer(ngram_range=(1, 2)), CountVectorizer()]
)
def test_a_leaf_of_short_texts_is_one_phrase_as_people_wrote_it(vectorizer):
    names = automatic(*fit(BANK, vectorizer=vectorizer))
    assert names["A1"] == "card payment fee"
    assert names["A2"] in {"ATM", "Cash", "cash"}  # no phrase crosses punctuation
    assert names["A3"] == "card has not arrived"
    assert names["B"] == names["B1"] == "Bank of England"


def test_a_branch_lists_phrases_of_different_children():
    parts = automatic(*fit(BANK))["A"].lower().split(", ")
    assert any("card" in part for part in parts) and {"atm", "cash"} & set(parts)


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("I haven't received my parcel", "haven't received my parcel"),
        ("how long do transfers take", "how long do transfers take"),
        ("can I top up", "top up"),
        ("the parcel is not here", "parcel"),
    ],
)
def test_a_name_is_cut_where_it_keeps_its_meaning(phrase, name):
    assert name_of(said(phrase)) == name


def test_names_in_german_and_chinese():
    german = (said(text, frames=GERMAN) for text in ("Karte funktioniert nicht", "Gebühr ist hoch"))
    assert name_of(*german) == "Karte funktioniert nicht"
    chinese = (said(text, frames=CHINESE) for text in ("电池没有充电", "酒店房间干净"))
    assert name_of(*chinese) == "电池没有充电"


def test_a_korean_name_of_one_word_has_no_particle():
    hotels = [f"호텔{particle}." for particle in "은이을에의"] + [
        "그리고 호텔은.",
        "호텔은, 그리고",
    ]
    soups = [f"음식{particle}." for particle in "은이을에의"]
    assert name_of(hotels, soups, vectorizer=make_vectorizer(language="korean")) == "호텔"


def test_topics_of_several_languages_are_named_in_the_main_one():
    german = said("Akku ist leer", "Akku ist schon wieder leer", frames=GERMAN)
    documents = {
        ("A",): said("it is the battery") + german,
        ("B",): said("this is the room", "it was a room", "we have the room", "what a room"),
        ("C",): said("Suppe ist kalt", frames=GERMAN),
    }
    assert automatic(*fit(documents)) == {"A": "battery", "B": "room", "C": "Suppe ist kalt"}


@pytest.mark.parametrize(("n_english", "main"), [(16, "english"), (8, "german")])
def test_english_is_the_main_language_if_it_is_about_as_common(n_english, main):
    german = [f"Ich habe es nicht, aber sie hat das mit dem Akku {k} auch" for k in range(20)]
    english = [f"It is not what we had, but this was their battery {k}" for k in range(n_english)]
    assert hlda.text.make_vectorizer().fit(german + english).languages_[0] == main


def test_what_one_person_said_is_no_name_however_often_it_is_copied():
    copies = [f"My neighbour stole the parcel{'!' * k} #{k}" for k in range(30)]
    assert " " not in name_of([*copies, *said("the parcel")])


def test_a_name_is_no_passage_identifier_or_signature_block():
    passage = said("the red parcel went missing near old town harbour")
    assert len(name_of(passage).split()) <= 6
    assert name_of(said("account 55779911 locked"), vectorizer=CountVectorizer()).isalpha()
    assert " " not in name_of(said("refund\nOrla\nLeeds"))
    signed = [
        f"{text} Thanks, Orla Penhale" for text in ("Refund?", "A parcel.", "A van.", "Fees!")
    ]
    assert "Orla Penhale" not in name_of(signed, vectorizer=CountVectorizer())


def test_a_term_of_few_documents_is_in_no_label():
    filler = " of the" * 30
    texts = [*said(f"parcel{filler}"), "Penhale, parcel", f"Penhale{filler}"]
    assert name_of(texts) == "parcel"


def test_a_leaf_of_long_texts_lists_key_phrases():
    article = "The central bank met. " + "It is not as it was. " * 9 + "And inflation?"
    assert name_of(said(article), vectorizer=CountVectorizer()) == "central bank met, inflation"


def test_an_automatic_label_is_not_a_name_that_the_user_gave():
    documents = {("Parcels",): said("the van"), ("B",): said("my parcel", "the parcel, the box")}
    assert automatic(*fit(documents))["B"] == "box"


def test_an_encoder_chooses_among_the_best_names():
    texts = [*said("card is lost", "card was stolen"), *said("the exchange rate")]
    vectors = np.repeat([[1, 0], [0, 1]], [12, 6], axis=0)
    model = hlda.HierarchicalLDA(2, new_branches=False, random_state=0)
    model.fit(texts, labels=["A"] * 12 + ["B"] * 6, embeddings=vectors)
    record = replace(record_of(model), automatic_labels={})
    for word in "lost", "stolen":

        def encode(names, word=word):
            return np.array([[1, 0] if word in name else [0.6, 0.8] for name in names])

        found = labelled(record, texts, model.paths_[:, -1], encode).automatic_labels
        assert found[model.paths_[0, -1]].label.split()[::2] == ["card", word]


def test_a_name_stays_while_it_has_a_leading_term():
    model, topics = fit(BANK)
    model.partial_fit(said("a fee on a card payment"), labels=[("A", "A1")] * 6)
    assert automatic(model, topics)["A1"] == "card payment fee"
    texts = said(*(f"{word} fixed mortgage loan" for word in ("a", "the", "my", "our", "this")))
    model.partial_fit(texts, labels=[("A", "A1")] * len(texts))
    assert automatic(model, topics)["A1"] == "fixed mortgage loan"


def test_a_branch_is_renamed_when_its_only_child_gets_a_sibling():
    model, topics = fit(BANK)
    model.partial_fit(said("the interest rate"), labels=[("B", "B2")] * 6)
    names = automatic(model, topics)
    assert names["B1"] == "Bank of England" != names["B"]


def test_a_topic_that_the_texts_miss_goes_by_its_terms():
    model, topics = fit(BANK)
    record = replace(record_of(model), automatic_labels={})
    texts = BANK["A", "A1"]
    for given, leaf in (texts, topics["A1"]), ([""] * 6, topics["A1"]), (texts, -1):
        found = labelled(record, given, np.full(6, leaf)).automatic_labels
        assert "england" in found[topics["B"]].label


def assert_no_repeats(tree):
    names = []
    for topic in range(len(tree)):
        words = tree.label(topic).lower().replace(",", "").split()
        assert len(set(words)) == len(words) > 0
        if tree.level[topic] > 1 and len(tree.children(tree.parent[topic])) == 1:
            assert tree.label(topic) == tree.label(tree.parent[topic])
        else:
            names.append(frozenset(words))
    assert len(set(names)) == len(names)


def test_no_label_repeats_a_word_and_only_an_only_child_shares_one(model):
    assert_no_repeats(model.tree_)
    counts = model.vectorizer_.transform(load_docstrings()[:400])
    assert_no_repeats(hlda.HierarchicalLDA(4, random_state=0).fit(counts).tree_)


def test_topics_with_the_same_words_or_none_still_get_labels_of_their_own():
    counts = [[0], [5], [5], [0], [0]]
    tree = hlda.TopicTree([-1, 0, 0, 0, 0], counts, [2, 1, 1, 0, 0], 1, vocabulary=["fee"])
    assert [*map(tree.label, range(5))] == ["topic 0", "fee", "fee (2)", "topic 3", "topic 4"]


def test_labels_and_forms_survive_saving_and_growth(model, tmp_path):
    model.save(tmp_path / "model.hlda")
    copy = hlda.load(tmp_path / "model.hlda")
    assert str(copy.tree_) == str(model.tree_)
    assert copy.tree_.find("Matrices") == copy.tree_.find("matrix") != []
    copy.partial_fit(load_docstrings()[400:500])
    assert len(record_of(copy).automatic_labels) == len(copy.tree_)
    assert_no_repeats(copy.tree_)
