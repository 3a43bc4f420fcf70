"""The explorer's search."""

import numpy as np
from pages import EACH, choose, chosen, content, follow, ids, press, rows
from view_trees import news_tree, star_tree

from hlda import HierarchicalLDA, TopicTree


def found(page, query):
    page.fill("#search", query)
    return ids(page, ".row:not(.dim)")


def go_to(page, query):
    page.fill("#search", query)
    press(page, "Enter")
    return chosen(page)


def test_search_filters_and_steps_through_matches(visit):
    page = visit(news_tree(labels={1: "Home Affairs"}))
    press(page, "/", "Y", "e")
    assert ids(page, ".row") == [0, 2, 4, 3]
    assert ids(page, ".tile.dim") == [5]
    steps = []
    for key in ["Enter"] * 5 + ["Shift+Enter"]:
        press(page, key)
        steps.append((chosen(page), page.text_content("#matches")))
    assert [text for _, text in steps] == [f"match {n} of 4" for n in (1, 2, 3, 4, 1, 4)]
    assert {topic for topic, _ in steps} == {0, 2, 3, 4}
    assert content(page, "#words mark") == ["year"]
    for query, topics in [("year racket", [3]), ("affairs", [5]), ("ear", []), ("(", [])]:
        assert found(page, query) == topics
    press(page, "Escape")
    assert ids(page, ".row") == [0, 2, 4, 3, 5]


def test_a_branch_comes_before_a_stray_leaf_that_uses_the_word_more_densely(visit):
    # Baseball (1) has a small leaf (4) that is half "hockey". The hockey branch is 2.
    counts = [
        [900, 0, 0],
        [0, 500, 0],
        [400, 0, 100],
        [0, 300, 0],
        [0, 6, 6],
        [50, 0, 9],
        [50, 0, 5],
    ]
    parent, sizes = [-1, 0, 0, 1, 1, 2, 2], [40, 20, 20, 18, 2, 10, 10]
    page = visit(TopicTree(parent, np.array(counts), sizes, 0.1, vocabulary=["a", "b", "hockey"]))
    assert go_to(page, "hockey") == 2
    assert page.text_content("#matches").startswith("match 1 of ")


def test_a_leaf_comes_before_a_branch_that_is_half_about_something_else(visit):
    counts = [[900, 0], [900, 0], [200, 4], [300, 0], [90, 12], [90, 10], [90, 10]]
    parent, sizes = [-1, 0, 0, 2, 2, 2, 2], [40, 28, 12, 6, 2, 2, 2]
    page = visit(TopicTree(parent, np.array(counts), sizes, 0.1, vocabulary=["a", "hockey"]))
    assert go_to(page, "hockey") == 4


def test_unspaced_queries_are_cut_into_the_models_words(visit):
    counts = [[9, 0, 0, 0], [0, 9, 9, 0], [0, 9, 0, 0], [0, 0, 0, 9]]
    vocabulary = ["我们", "汽车", "市场", "大学生"]
    page = visit(TopicTree([-1, 0, 0, 0], counts, [3, 1, 1, 1], 0.1, vocabulary=vocabulary))
    assert found(page, "汽车市场") == [1]
    assert found(page, "学生") == [3]


def test_case_accents_and_ligatures_do_not_matter(visit):
    page = visit(star_tree(["straße", "İstanbul", "finance", "c++", "οδός"]))
    for topic, query in enumerate(["STRASSE", "istanbul", "ﬁnance", "C++", "ΟΔΟΣ"], 1):
        assert found(page, query) == [topic]


def test_queries_are_read_as_the_documents_were(visit, model, news, leaf):
    page = visit(model, news.text)
    queries = {"hip-hop": "rap", "ＮＢＡ": "rap", "tennis.": "tennis", "the tenor’s": "opera"}
    for query, theme in (queries | {"economie": "tax", "L'Économie": "tax"}).items():
        assert go_to(page, query) == leaf[theme], query
        assert page.text_content("#matches").endswith(f" {EACH} documents"), query


def test_any_form_of_a_word_is_found_and_coloured(visit, news):
    texts = [text.replace("rapper", "mice", 2).replace("rapper", "mouse") for text in news.text]
    model = HierarchicalLDA(branching=(3, 2), random_state=0).fit(texts)
    (topic,) = model.predict([texts[4]])
    assert go_to(visit(model.tree_), "mice") == topic
    page = visit(model, [f"{word} nba hip-hop" for word in ("mice", "mouse", "")])
    for query in ("mice", "mouse"):
        page.fill("#search", query)
        assert sorted(content(page, "#documents mark")) == ["mice", "mouse"]
    page.click("#documents [data-row='0'] .heading")
    page.click(".colours")
    assert content(page, ".open .text .level")[:2] == ["mice", "nba"]


def test_a_headline_an_id_a_row_and_a_topics_number_are_found(visit, model, news, leaf):
    page = visit(model, news.text)
    for query, row in [("Headline7x of the day", 7), ("DOC-514", 14), ("row 141", 141)]:
        assert go_to(page, query) == leaf[news.theme.iloc[row]]
        assert rows(page) == [row]
        assert f"ending{row}x" in page.text_content("#documents .open")
    for query in ("topic {}", "Topic #{}"):
        assert go_to(page, query.format(leaf["rap"])) == leaf["rap"]
    page = visit(model, [f"Tennis racket!\n{news.text.iloc[2]}", f"Tax budget {news.text.iloc[1]}"])
    assert (go_to(page, "tennis racket"), rows(page)) == (leaf["tax"], [0])
    assert go_to(page, "tax budget") == leaf["tax"]


def listed(page, query):
    page.fill("#search", query)
    choose(page, 0)
    return sorted(rows(page))


def test_punctuation_holds_a_word_together(visit, model):
    texts = ["goal at the match", "AT&T goal", "goal for at&amp;t!", "at tennis", "hip hop goal"]
    page = visit(model, texts)
    assert listed(page, "AT&T") == [1, 2]
    assert listed(page, "hip-hop") == [4]


def test_a_pasted_headline_finds_its_story_whatever_its_punctuation(visit, model, news, leaf):
    headlines = [
        "“Don’t go,” says U.S. coach — O'Neil's (last) £1.5m bid?",
        "【快讯】3名球员：加盟！",
    ]
    page = visit(model, [*news.text[:6], *(f"{line}\n{news.text.iloc[2]}" for line in headlines)])
    plain = """"Don't go" says U.S. coach - O’Neil’s last £1.5m bid"""
    for query, row in [(headlines[0], 6), (plain, 6), (headlines[1], 7), ("快讯 3名球员:加盟", 7)]:
        assert (go_to(page, query), rows(page)) == (leaf["tax"], [row]), query
        assert page.is_visible("#documents .open")


def test_a_whole_word_is_not_the_beginning_of_longer_ones(visit, model):
    counts = [[9, 0, 0], [0, 90_000, 0], [900, 0, 5]]
    page = visit(TopicTree([-1, 0, 0], counts, [2, 1, 1], 0.1, vocabulary=["a", "card", "car"]))
    assert [found(page, query) for query in ("car", "card", "ca")] == [[2], [1], [1]]
    page = visit(model, ["tax cut", "taxi rank", "taxonomy"])
    assert [listed(page, query) for query in ("tax", "tax*", "taxo")] == [[0], [0, 1, 2], [2]]


def test_a_number_is_sought_in_texts_unless_it_is_called_a_topic(visit, model, news, leaf):
    topic = leaf["rap"]
    texts = [*news.text[:12], *(f"{news.text.iloc[0]} {n}" for n in (topic, 10 * topic))]
    page = visit(model, texts, ids=range(1, 15))
    assert listed(page, str(topic)) == [12]
    assert go_to(page, str(topic)) == leaf["football"]
    assert (go_to(page, f"topic {topic}"), sorted(rows(page))) == (topic, [4, 10])
    assert listed(page, f"id {topic}") == [topic - 1]
    assert listed(page, f"row {topic}") == [topic]


def test_back_leads_to_the_view_before_the_search(visit, model, news, leaf):
    page = visit(model, news.text)
    choose(page, leaf["tax"])
    page.locator("#search").press_sequentially("goal")
    page.fill("#search", "coach")
    press(page, "Enter", "Enter")
    page.click("#next")
    follow(page, "history.back()")
    assert (chosen(page), page.input_value("#search")) == (leaf["tax"], "")


def test_the_views_share_one_selection(visit, model, news, leaf):
    page = visit(model, news.text)
    choose(page, model.tree_.parent[leaf["tennis"]])
    page.fill("#search", "verdict")
    assert chosen(page) == 0
    assert leaf["court"] in ids(page, ".tile:not(.dim)")
    assert set(news.theme.iloc[rows(page)]) == {"court"}
    page.click(f".tile.dim[data-topic='{leaf['opera']}']")
    assert ids(page, ".tile[aria-current=true]") == [chosen(page)] == [leaf["opera"]]
    assert (rows(page), page.text_content("#listed")) == ([], f"0 of {EACH}")
    page.click("#elsewhere")
    assert (chosen(page), page.text_content("#listed")) == (0, f"{EACH} of {len(news)}")
