"""What placing a row needs beside its counts: whether it is an answer, and its unknown terms."""

import json
import pickle

import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from hlda.text import make_vectorizer
from hlda.text._non_answers import are_non_answers
from hlda.text._tokenising import (
    count_terms,
    extend_terms,
    fit_terms,
    vectorizer_from_json,
    vectorizer_to_json,
)

NON_ANSWERS = [
    *["", " \t\n", " " * 200, "-", "-" * 200, "...", "？", "N/A", "n.a.", "#N/A", "None.", "NULL"],
    *["[No abstract available]", "No comment!", "nothing", "I don’t know", "<p>&nbsp;</p>"],
    *["keine Angabe", "WEISS NICHT", "No se", "Нет.", "HAYIR", "无。", "特になし", "पता नहीं"],
    " " * 100 + "none",
]
ANSWERS = ["no refund", "nothing works", "None of the lifts work", "yes", "5", "👍", "无法登录"]


def test_only_a_whole_text_is_a_non_answer():
    assert are_non_answers(NON_ANSWERS).all()
    assert not are_non_answers([*ANSWERS, "N/A " * 50 + "card", "(" + "card " * 50]).any()
    assert are_non_answers([]).shape == (0,)


@pytest.mark.parametrize(
    "vectorizer",
    [
        make_vectorizer(min_df=2, max_df=0.8),
        CountVectorizer(min_df=2, max_df=0.8, stop_words="english"),
    ],
)
@pytest.mark.parametrize("form", [str, str.split])
def test_rare_and_new_terms_are_unknown_but_stop_words_and_common_ones_are_not(vectorizer, form):
    texts = [*map(form, ["the shop plum fig fig", "shop plum pear", "shop pear", "a shop"])]
    fitted, counted = fit_terms(vectorizer, texts)
    terms = fitted.get_feature_names_out()
    assert terms.tolist() == ["pear", "plum"]
    assert counted.n_unknown.tolist() == [2, 0, 0, 0]
    stored = vectorizer_from_json(json.loads(json.dumps(vectorizer_to_json(fitted))), terms)
    new = [*map(form, ["the jazz shop plum", "", "the jazz shop plum", "jazz band"])]
    for copy in fitted, stored, pickle.loads(pickle.dumps(fitted)):
        assert count_terms(copy, texts + new).n_unknown.tolist() == [2, 0, 0, 0, 1, 0, 1, 2]
    batch = [*map(form, ["jazz shop", "jazz band", "plum"])]
    assert extend_terms(fitted, batch)[1].n_unknown.tolist() == [0, 1, 0]


def test_no_form_of_a_common_word_is_unknown():
    fitted, _ = fit_terms(make_vectorizer(max_df=0.5), ["shop plum", "shop pear"])
    assert count_terms(fitted, ["shops", "ships"]).n_unknown.tolist() == [0, 1]


def test_another_vectorizer_tells_of_no_unknown_term():
    fitted, _ = fit_terms(TfidfVectorizer(), ["plum pear"])
    assert count_terms(fitted, ["jazz"]).n_unknown.tolist() == [0]
