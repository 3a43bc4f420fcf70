import pickle
import sys

import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer

from hlda.datasets import load_docstrings
from hlda.text import make_vectorizer

ENGLISH = ["The bank raised interest rates.", "Our team didn't win the match, said the bank."]
CHINESE = ["我们的球队在昨天的比赛中战胜了对手。", "因为银行降低了利率，所以股票已经上涨。"]


def terms_of(documents, **settings):
    return make_vectorizer(**settings).fit(documents).get_feature_names_out().tolist()


def counts_of(model, documents):
    return model.vectorizer_.transform(documents).toarray().tolist()


def terms_in(model):
    return model.vectorizer_.get_feature_names_out().tolist()


def test_two_documents_keep_every_content_word(fit):
    model = fit(ENGLISH)
    terms = ["bank", "interest", "match", "raised", "rates", "said", "team", "win"]
    assert terms_in(model) == terms
    assert counts_of(model, ENGLISH) == [[1, 1, 0, 1, 1, 0, 0, 0], [1, 0, 1, 0, 0, 1, 1, 1]]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("MP3 13bn 2024 snake_case https://example.org/page", ["13bn", "mp3", "snake_case"]),
        ("visit www.example.org/page, awww.cute", ["awww", "cute", "visit"]),
        ("Cafe\u0301 café ＣＡＦÉ ﬁsh\xa0pie", ["café", "fish", "pie"]),
        ("हिन्दी भाषा", ["भाषा", "हिन्दी"]),
        ("한국어 문서", ["문서", "한국어"]),
    ],
)
def test_words_are_split_and_normalised(text, terms):
    assert terms_of([text]) == terms


def test_rare_terms_go_as_the_corpus_grows():
    rare = ["fig", "quince 1", "quince 2", "plum 1", "plum 2", "plum 3"]
    common = [f"{k} " + "apple " * 200 for k in range(2000)]
    assert terms_of(rare + common[:5]) == ["apple", "fig", "plum", "quince"]
    assert terms_of(rare + common[:50]) == ["apple", "plum", "quince"]
    assert terms_of(rare + common) == ["apple", "plum"]


def test_the_automatic_limit_never_empties_a_corpus_of_rare_terms():
    assert len(terms_of([f"term{k} common word{k}" for k in range(100)])) == 201


@pytest.mark.parametrize(
    ("settings", "terms"),
    [
        ({"min_df": 2}, ["apple", "red"]),
        ({"min_df": 0.9}, ["apple"]),
        ({"max_df": 0.5}, ["green"]),
        ({"max_features": 1}, ["apple"]),
        ({"extra_stop_words": ["Red"]}, ["apple", "green"]),
        ({"stop_words": ["apple"]}, ["green", "red", "the"]),
        ({"stop_words": None, "lowercase": False}, ["The", "apple", "green", "red"]),
        ({"min_length": 4}, ["apple", "green"]),
        ({"ngram_range": (2, 2)}, ["green apple", "red apple"]),
    ],
)
def test_settings(settings, terms):
    assert terms_of(["The red apple", "red apple", "green apple"], **settings) == terms


@pytest.mark.parametrize(
    "settings",
    [
        {"language": "klingon"},
        {"stop_words": "the"},
        {"extra_stop_words": "the"},
        {"min_df": 0},
        {"max_df": 1.5},
        {"max_features": 0},
        {"ngram_range": (2, 1)},
        {"min_length": "2"},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        make_vectorizer(**settings)


def test_no_terms_is_explained():
    with pytest.raises(ValueError, match="stop_words=None"):
        terms_of(["the and of", "", "42"])
    with pytest.raises(ValueError, match="Lower min_df"):
        terms_of(ENGLISH, min_df=3)


def test_chinese_is_segmented_without_its_function_words():
    terms = set(terms_of([*CHINESE, "我們已經買了iPhone手機"]))
    assert {"球队", "比赛", "银行", "利率", "股票", "iphone"} <= terms
    assert not {"我们", "因为", "所以", "已经", "的", "我們", "已經"} & terms


def test_only_unsegmented_chinese_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(ImportError, match=r"\[chinese\]"):
        terms_of(CHINESE)
    assert terms_of(["银行 降低 了 利率"]) == ["利率", "银行", "降低"]
    assert "beijing" in terms_of(["Beijing (北京市) is a very large city in the north of China"])


def test_whole_sentences_are_never_taken_for_words(fit):
    with pytest.raises(ValueError, match="'chinese' extra"):
        fit(CHINESE, CountVectorizer())
    assert "公園" in terms_of(["今日はとても天気が良いので公園に散歩に行きました。"])


def test_token_lists_are_taken_as_they_are(fit):
    tokens = [["the", "New York", "the"], [], ["a"]]
    model = fit(tokens)
    assert terms_in(model) == ["New York", "a", "the"]
    assert counts_of(model, tokens) == [[1, 0, 2], [0, 0, 0], [0, 1, 0]]
    with pytest.raises(ValueError, match="lists of tokens"):
        model.transform(["New York"])


@pytest.mark.parametrize("vectorizer", [None, CountVectorizer(stop_words="english")])
@pytest.mark.parametrize("restore", [False, True])
def test_extending_appends_terms_and_leaves_the_original(fit, reloaded, vectorizer, restore):
    model = fit(["pear plum"], vectorizer)
    model = reloaded(model) if restore else model
    original = model.vectorizer_
    assert terms_in(model.partial_fit(["apple plum plum"])) == ["pear", "plum", "apple"]
    assert counts_of(model, ["apple plum plum"]) == [[0, 2, 1]]
    assert original.transform(["apple plum"]).toarray().tolist() == [[0, 1]]
    assert len(terms_in(model.partial_fit(["the"]))) == 3


def test_a_fixed_vocabulary_stays_fixed(fit, reloaded):
    model = reloaded(fit(["pear plum"], CountVectorizer(vocabulary=["plum"])))
    assert counts_of(model.partial_fit(["apple plum"]), ["apple plum"]) == [[1]]


def test_a_chinese_batch_is_segmented_in_an_english_model(fit):
    assert "银行" in terms_in(fit(ENGLISH).partial_fit(CHINESE))


@pytest.mark.parametrize(
    ("vectorizer", "documents"),
    [
        (None, CHINESE),
        (make_vectorizer(ngram_range=(1, 2), extra_stop_words={"raised"}), ENGLISH),
        (CountVectorizer(ngram_range=(1, 2), stop_words=["the"], lowercase=False), ENGLISH),
    ],
)
def test_a_stored_vectorizer_counts_alike(fit, reloaded, vectorizer, documents):
    counts = clone(vectorizer or make_vectorizer()).fit_transform(documents).toarray().tolist()
    model = fit(documents, vectorizer)
    for restored in reloaded(model), pickle.loads(pickle.dumps(model)):
        assert counts_of(restored, documents) == counts


@pytest.mark.parametrize("vectorizer", [CountVectorizer(tokenizer=str.split), TfidfVectorizer()])
@pytest.mark.filterwarnings("ignore")
def test_code_cannot_be_stored(fit, reloaded, vectorizer):
    with pytest.raises(ValueError, match="lists of tokens"):
        reloaded(fit(ENGLISH, vectorizer))


def test_a_vectorizer_must_name_its_terms(fit):
    with pytest.raises(ValueError, match="get_feature_names_out"):
        fit(ENGLISH, HashingVectorizer())


@pytest.mark.parametrize("vectorizer", [make_vectorizer(), CountVectorizer()])
def test_malformed_stored_settings_are_refused(fit, reloaded, vectorizer):
    model, stored = fit(ENGLISH, vectorizer), {}
    reloaded(model, lambda found: stored.update(found) or found)
    changes = [{name: {"a": 1}} for name in stored["settings"]]
    changes += [{"input": "filename"}, {"ngram_range": [1, 10**9]}]
    tokenisers = [{**stored, "settings": {**stored["settings"], **change}} for change in changes]
    for broken in *tokenisers, {}, {**stored, "kind": "other"}:
        with pytest.raises(ValueError, match="not valid"):
            reloaded(model, lambda _, broken=broken: broken)
    with pytest.raises(ValueError, match="tokeniser"):
        reloaded(model, lambda _: [])


def test_docstrings_are_prose_without_boilerplate():
    documents = load_docstrings()
    assert len(set(documents)) == len(documents) > 1500
    text = "\n".join(documents)
    assert all(word in text for word in ("Butterworth", "eigenvalue", "null hypothesis"))
    for boilerplate in (
        "Parameters\n",
        ":math:",
        "versionadded",
        "User Guide",
        "To shift and",
        ">>>",
        "subok",
    ):
        assert boilerplate not in text
