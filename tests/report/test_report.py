"""What `hlda.report` puts in a page."""

import numpy as np
import pandas as pd
import pytest
from pages import data_of

from hlda import HierarchicalLDA, TopicTree, load, readers, report


def column_of(model, cells, **options):
    return data_of(model, ["goal"] * len(cells), columns={"x": cells}, **options)["columns"][0]


def test_document_text_goes_in_only_when_it_is_given(model, news):
    counts = model.vectorizer_.transform(news.text)
    assert "ending7x" in report.to_html(model, news.text)
    assert "ending7x" in report.to_html(model, news.text, X=counts)
    for options in ({"X": counts}, {"documents": news.text, "max_text_mb": 0}):
        listed = data_of(model, ids=news.index, **options)["documents"]
        assert listed["ids"] == news.index.tolist()
        assert not {"texts", "levels", "hashes"} & set(listed)
    assert data_of(model)["documents"] is None


def test_a_page_without_texts_holds_no_term_of_a_few_documents(news):
    texts = [text + " penhale" * 9 * (row in (3, 9)) for row, text in enumerate(news.text)]
    model = HierarchicalLDA(branching=(3, 2), random_state=0).fit(texts)
    assert model.tree_.find("penhale")
    assert "penhale" in report.to_html(model, texts)
    for page in (
        report.to_html(model),
        report.to_html(model, texts, max_text_mb=0),
        model.tree_._repr_html_(),
    ):
        assert "penhale" not in page.lower()
        assert "verdict" in page


@pytest.mark.parametrize("frequency", [None, [9, 9, 4, 4]])
def test_rare_terms_leave_automatic_labels_and_stay_in_a_persons_own(frequency):
    counts = np.array([[9, 0, 0, 0], [0, 9, 1, 0], [0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    tree = TopicTree(
        [-1, 0, 0, 0, 0],
        counts * (1 if frequency is None else 9),
        [4, 1, 1, 1, 1],
        0.1,
        vocabulary=["the", "refund", "penhale", "王芳"],
        automatic_labels={1: "refund, ask Penhale’s desk", 2: "Penhale", 4: "请找王芳"},
        labels={3: "For Penhale"},
        document_frequency=frequency,
    )
    topics = data_of(tree)["topics"][1:]
    assert [topic["automatic"] for topic in topics] == ["refund", "topic 2", "topic 3", "topic 4"]
    assert topics[2]["custom"] == "For Penhale"


def test_a_budget_cuts_the_longest_texts_and_counts_copies_once(model):
    texts = ["goal", *["goal " * 400 + "opera"] * 50]
    assert data_of(model, texts, max_text_mb=0.003)["documents"]["cut"] == []
    with pytest.warns(UserWarning, match="996 characters"):
        listed = data_of(model, texts, max_text_mb=0.001)["documents"]
    assert listed["texts"][:3] == ["goal", texts[1][:996] + "…", 1]
    assert listed["cut"] == list(range(1, 51))
    assert len(listed["levels"][1]) == 1  # "opera" is cut off


def test_a_file_gives_the_page_its_ids(model, news, tmp_path):
    news[["text"]].to_csv(tmp_path / "news.csv", index=False)
    corpus = readers.read(tmp_path / "news.csv")
    assert data_of(model, corpus)["documents"]["ids"] == corpus.ids
    assert data_of(model, corpus.documents)["documents"]["ids"] is None


def test_dates_are_grouped_by_period_with_their_gaps(model):
    column = column_of(model, ["13/01/2024", "", "02/02/2024", "1/12/2024", "20/01/2024"])
    assert column["groups"] == ["2024-01", "2024-02", "2024-12"]
    assert (column["groupOf"], column["breaks"]) == ([0, -1, 1, 2, 0], [2])
    stamps = pd.Series(pd.to_datetime(["2024-01-13", None, "2024-02-02", "2024-12-01"]))
    assert column_of(model, stamps)["groups"] == column["groups"]


def test_dates_that_could_be_read_two_ways_are_not_guessed(model):
    cells = ["01/02/2024", "01/11/2024"]
    with pytest.warns(UserWarning, match="no trend by 'x'.*day_first"):
        assert "groups" not in column_of(model, cells)
    assert column_of(model, cells, day_first=True)["groups"] == ["2024-02", "2024-11"]


def test_numbers_are_in_order_and_many_are_in_ranges(model):
    assert column_of(model, [10, 9.5, np.nan, -1])["groups"] == ["-1", "9.5", "10"]
    groups = column_of(model, list(range(101)))["groups"]
    assert (len(groups), groups[0], groups[-1]) == (10, "0 to 9", "90 to 100")
    assert "groups" not in column_of(model, ["007", "008"])


def test_a_lone_surrogate_is_saved(model, tmp_path):
    report.save(model, tmp_path / "page.html", ["goal \ud83d"], columns={"x": ["\udc00"]})
    assert "goal \\ud83d" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_what_cannot_be_listed_is_named(model, news):
    texts, counts = news.text, model.vectorizer_.transform(news.text)
    for message, options in {
        "2 ids for 150": {"documents": texts, "ids": [1, 2]},
        "3 documents for 150": {"documents": texts[:3], "X": counts},
        "ids describe": {"ids": [1]},
        "columns describe": {"columns": news},
        "'date' has 2 values for 150": {"documents": texts, "columns": news[["date"]][:2]},
        "must be a DataFrame": {"documents": texts, "columns": ["date"]},
        "max_text_mb": {"documents": texts, "max_text_mb": -1},
    }.items():
        with pytest.raises(ValueError, match=message):
            report.to_html(model, **options)
    with pytest.raises(ValueError, match="fitted model"):
        report.to_html(model.tree_, texts)
    with pytest.raises(ValueError, match="as X"):
        report.to_html(HierarchicalLDA(branching=2).fit(counts), texts)


def test_a_saved_label_shows_in_every_export(model, tmp_path):
    model.prune(max_leaves=3).set_labels({1: "新闻"}).save(tmp_path / "named.hlda")
    loaded = load(tmp_path / "named.hlda")
    tree = loaded.tree_
    for export in (str(tree), tree.to_dot(), tree.to_json(), report.to_html(loaded)):
        assert "新闻" in export
    assert "新闻" in tree.to_pandas().label.tolist()
    assert tree.to_networkx().nodes[1]["label"] == "新闻"


def test_a_file_gives_the_table_the_same_ids_and_leaves_as_the_page(model, news, tmp_path):
    news[["text"]].to_csv(tmp_path / "news.csv", index=False)
    corpus = readers.read(tmp_path / "news.csv")
    listed, table = data_of(model, corpus)["documents"], model.document_table(corpus)
    ids = [topic["id"] for topic in data_of(model)["topics"]]
    assert listed["ids"] == table.index.tolist()
    assert [ids[position] for position in listed["topic"]] == table.leaf.tolist()
    assert model.document_table(corpus.documents).index[0] == 0


def test_a_large_page_holds_every_text_whole(model, news):
    texts = [f"{text},[{row}" for row, text in enumerate(list(news.text) * 3)]
    assert report.to_html(model, texts).count("text/plain") > 3
    assert data_of(model, texts)["documents"]["texts"] == texts
