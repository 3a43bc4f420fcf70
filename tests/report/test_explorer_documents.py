"""The explorer's documents, columns and CSV."""

from xml.etree import ElementTree

import numpy as np
import pytest
from pages import EACH, choose, content, ids, offered, rows, selection, table_in
from view_trees import AWKWARD, news_tree, star_tree

from hlda import trends


def test_a_topic_lists_all_its_documents(visit, model, news, leaf):
    page = visit(model, news.text)
    choose(page, leaf["tax"])
    page.evaluate("document.getElementById('panel').scrollTop = 1e6")
    page.wait_for_selector("#more", state="hidden")
    listed = rows(page)
    assert sorted(listed) == np.flatnonzero(news.theme == "tax").tolist()
    assert content(page, "#documents b") == [f"id {news.index[row]} · row {row}" for row in listed]


def test_typical_texts_are_full_ones_and_copies_come_last(visit, model, news, leaf):
    full = ["goal penalty striker team", "goal penalty coach match", "striker goal team match"]
    page = visit(model, ["goal", "goal goal", full[0], *full])
    choose(page, leaf["football"])
    assert set(rows(page)[:3]) == {2, 4, 5}
    assert rows(page)[-1] == 3


def test_other_is_browsed_by_its_phrases_and_empty_rows_are_in_no_share(visit, model, news, leaf):
    strangers = [f"Lost my {thing}: the parking garage is dark! http://a.b/c" for thing in "xyz"]
    texts = [*news.text[:6], *strangers, "", "N/A"]
    page = visit(model, texts, columns={"shop": ["a"] * len(texts)})
    assert page.text_content("#summary").startswith("9 documents · 2 empty rows")
    choose(page, -1)
    assert sorted(rows(page)) == [6, 7, 8]
    assert page.text_content("#leading").split(", ") == ["garage is dark", "parking garage", "lost"]
    page.click("#tab-groups")
    assert content(page, "#bars .count") == ["3 of 9"]
    table = table_in(offered(page, "Every row as CSV"))
    assert [row["status"] for row in table] == model.document_table(texts).status.tolist()
    assert [int(row["topic"]) for row in table] == model.predict(texts).tolist()
    choose(page, "empty")
    page.click("#tab-documents")
    assert sorted(rows(page)) == [9, 10]


def test_counts_are_those_of_the_listed_documents_not_of_the_fit(visit, model, news, leaf):
    page = visit(model, [*news.text[news.theme == "rap"][:4], news.text.iloc[0]])
    choose(page, leaf["rap"])
    assert page.text_content("#size").startswith("4 documents")
    assert content(page, "[aria-selected=true] .count") == content(page, "#listed") == ["4"]
    assert len(rows(page)) == 4


def test_an_open_document_is_whole_and_plain_and_can_be_coloured_and_selected(visit, model, news):
    text = news.text.iloc[1]
    page = visit(model, [text])
    page.click("#documents .text")
    assert content(page, ".open .text") == [text]
    assert content(page, ".level") == []
    page.click(".colours")
    level_of = {word.term: word.level for word in model.explain(text)}
    assert len(set(level_of.values())) > 1
    for level in range(3):
        coloured = set(content(page, f".text .level-{level}"))
        assert coloured == {term for term, its in level_of.items() if its == level}

    box = page.locator(".open .text").bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 50)
    page.mouse.up()
    assert len(page.evaluate("String(getSelection())")) > 20
    page.click(".open .text")
    assert content(page, ".open .text") == [text]
    page.click(".open .heading")
    assert content(page, ".open") == []


def test_a_budget_is_stated_with_the_way_to_raise_it(visit, model, news):
    with pytest.warns(UserWarning, match="100 characters.*max-text-mb"):
        page = visit(model, news.text, max_text_mb=0.0151)
    assert "100 characters" in page.inner_text("#budget")
    assert "max_text_mb=1," in page.inner_text("#budget")
    assert {row["text_is_cut"] for row in selection(page)} == {"1"}
    assert visit(model, news.text, max_text_mb=1).is_hidden("#budget")


def test_a_filter_narrows_every_count_and_the_csv(visit, model, news, leaf):
    page = visit(model, news.text, columns=news[["date", "region"]])
    page.click("#filter")
    page.select_option("dialog select", label="region")
    page.click("dialog label:has-text('south')")
    page.click("text=Done")
    choose(page, leaf["tennis"])
    wanted = news[(news.region == "south") & (news.theme == "tennis")]
    assert page.text_content("#summary").startswith("60 of 150 documents")
    assert content(page, "[aria-selected=true] .count") == [str(len(wanted))]
    table = sorted(selection(page), key=lambda row: row["id"])
    assert [(r["id"], r["date"], r["text"]) for r in table] == list(
        wanted[["date", "text"]].itertuples(name=None)
    )
    assert {row["topic"] for row in table} == {str(leaf["tennis"])}
    page.click(".chip")
    assert content(page, "#listed") == [str(EACH)]


def test_the_trend_is_the_models_prevalence(visit, model, news, leaf):
    page = visit(model, news.text, columns=news[["region", "date"]])
    choose(page, leaf["tax"])
    page.click("#tab-groups")
    table = model.prevalence(news.text, news.date, level=2).query(f"topic == {leaf['tax']}")
    assert content(page, "#bars .name") == table.group.tolist()
    shares = [float(share.rstrip("%")) for share in content(page, "#bars .share")]
    assert shares == pytest.approx(100 * table.share.to_numpy(), abs=0.06)
    assert page.locator("#periods button").count() == len(table)
    page.select_option("#by", label="region")
    assert content(page, "#bars .count") == ["15 of 90", "10 of 60"]
    page.click("#bars button:has-text('south')")
    assert content(page, "#listed") == ["10"]


def test_findings_are_listed_for_the_subtopics_of_the_chosen_topic(visit, model, news, leaf):
    shop = np.where(news.theme.isin(["football", "tennis", "tax"]), "north", "south")
    page = visit(model, news.text, columns={"shop": shop, "chance": ["a"] * 72 + ["b"] * 78})
    page.click("#tab-groups")
    for level, topic in [(1, 0), (2, model.tree_.parent[leaf["tax"]]), (2, leaf["tax"])]:
        choose(page, topic)
        wanted = [
            finding.sentence.replace("“", "").replace("”", "")
            for finding in trends.findings(model.prevalence(news.text, shop, level))
            if topic in model.tree_.path(finding.topic)
        ]
        assert content(page, "#findings li") == wanted != []
    page.select_option("#by", label="chance")
    assert content(page, "#findings li") == []


def test_a_rows_several_tags_are_shown_and_can_be_counted(visit, model, news, leaf):
    both = "Goal, penalty and striker of the match. The opera had a tenor and a soprano in concert."
    texts = [*news.text, both]
    page, (own,) = visit(model, texts, address="#q=row+150"), model.predict([both])
    (tag,) = {leaf["football"], leaf["opera"]} - {own}
    assert content(page, "#documents .topic") == [model.tree_.label(k) for k in (own, tag)]
    page.fill("#search", "")
    page.check("#by-tags")
    counts = dict(zip(ids(page, ".row"), map(int, content(page, ".row .count")), strict=True))
    assert counts == dict(enumerate(model.tag(texts).sum(axis=0)))
    choose(page, tag)
    assert [r["other_tags"] for r in selection(page) if r["row"] == "150"] == [
        model.tree_.label(tag)
    ]
    page.click("#edit")
    assert content(page, "#listed") == [str(EACH)]
    assert visit(model, texts, tags=False).is_hidden("#tagging")


def test_a_day_of_a_few_rows_does_not_set_the_scale(visit, model, news, leaf):
    days = ["2024-01-01", *np.repeat(["2024-01-02", "2024-01-03"], [74, 75])]
    page = visit(model, news.text, columns={"day": days})
    choose(page, leaf["football"])  # the first day's only row
    page.click("#tab-groups")
    assert content(page, "#bars .count") == ["1 of 1", "12 of 74", "12 of 75"]
    assert content(page, "#top") == ["30.0%"]
    assert page.locator("#periods .thin").count() == 1


def test_the_table_of_topics_counts_by_group_whatever_the_filter(visit, model, news, leaf):
    page = visit(model, news.text, columns=news[["region"]], address="#where.region=south")
    table = {int(row["topic"]): row for row in table_in(offered(page, "Topics by group as CSV"))}
    fields = "label", "documents", "share", "region: north", "region: south"
    wanted = [model.tree_.label(leaf["tax"]), "25", "0.1667", "15", "10"]
    assert [table[leaf["tax"]][name] for name in fields] == wanted
    assert len(table) == len(table_in(offered(page, "Topics as CSV"))) == len(model.tree_)


def test_the_overview_and_a_trend_are_saved_as_pictures(visit, model, news, leaf):
    def texts(name):
        return {node.text for node in ElementTree.parse(offered(page, name)).iterfind(".//{*}text")}

    page = visit(star_tree(AWKWARD[2:4]), title=AWKWARD[1])
    assert texts("Overview as SVG") >= set(AWKWARD[1:4])
    page = visit(model, news.text, columns=news[["date"]])
    choose(page, leaf["tax"])
    first = model.prevalence(news.text, news.date).group[0]
    assert texts("Trend as SVG") >= {model.tree_.label(leaf["tax"]), first, "0.0%"}
    picture = offered(page, "Trend as PNG").read_bytes()
    assert picture.startswith(b"\x89PNG") and int.from_bytes(picture[16:20]) == 2560


def test_documents_ids_and_columns_stay_text(visit, model):
    documents, names = [f"{text} goal" for text in AWKWARD], AWKWARD[::-1]
    page = visit(model, iter(documents), ids=names, columns={AWKWARD[2]: AWKWARD})
    page.select_option("#order", "rows")
    assert content(page, "#documents .text") == documents
    assert content(page, "#documents b") == [f"id {n} · row {i}" for i, n in enumerate(names)]
    page.click("#documents [data-row='2'] .heading")
    assert content(page, "dt") == content(page, "dd") == [AWKWARD[2]]
    guarded = [f"'{text}" if text.startswith("=") else text for text in AWKWARD]
    assert [row[AWKWARD[2]] for row in selection(page)] == guarded
    page.click("#tab-groups")
    page.click("#filter")
    assert content(page, "#bars .name") == content(page, "dialog .name") == AWKWARD
    assert page.locator("img").count() == 0


def test_without_documents_the_csv_lists_topics(visit):
    page = visit(news_tree())
    choose(page, 2)
    table = [(row["topic"], row["parent"], row["documents"]) for row in selection(page)]
    assert table == [("2", "0", "6"), ("4", "2", "4"), ("3", "2", "2")]
