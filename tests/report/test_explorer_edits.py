"""Correcting a tree in the explorer."""

import json
import random
import re
from collections import Counter

import numpy as np
import pytest
from pages import (
    EACH,
    act,
    answer,
    choose,
    chosen,
    content,
    downloaded,
    ids,
    lines,
    offered,
    press,
    rename,
    rows,
    table_in,
)
from view_trees import AWKWARD, news_tree, wide_tree

from hlda import HierarchicalLDA, load
from hlda.cli import main


def join(page, action, topic, target):
    act(page, action, topic)
    page.click(f"dialog [data-topic='{target}']")


def tick(page, *topics):
    for topic in topics:
        page.click(f".row[data-topic='{topic}'] .tick")


def drag(page, source, target):
    for selector, then in (source, page.mouse.down), (target, page.mouse.up):
        page.hover(selector)
        then()


def exported(page):
    page.click("#export")
    path = downloaded(page, "dialog .primary")
    press(page, "Escape")
    return path


def edits_of(page):
    page.click("#export")
    edits = json.loads(page.input_value("dialog textarea"))["edits"]
    press(page, "Escape")
    return edits


def sizes(page):
    return dict(zip(ids(page, ".row"), map(int, content(page, ".row .count")), strict=True))


def test_edits_show_at_once_survive_a_reload_and_can_be_undone(visit):
    page = visit(news_tree())
    before = sizes(page)
    assert page.is_hidden("#actions") and page.is_hidden(".tick")
    rename(page, 3, AWKWARD[2])
    assert content(page, "#label") == content(page, ".tile[data-topic='3'] b") == [AWKWARD[2]]
    join(page, "move", 3, 0)
    assert sizes(page) == {0: 9, 5: 3, 3: 2, 2: 4, 4: 4}
    join(page, "merge", 5, 3)
    act(page, "drop", 2)
    page.reload()
    assert lines(page) == [(1, "All topics", 9), (2, AWKWARD[2], 5), (2, "Other", 4)]
    assert json.loads(exported(page).read_text(encoding="utf-8")) == {
        "model": news_tree().fingerprint,
        "edits": [
            {"op": "rename", "topic": 3, "to": AWKWARD[2]},
            {"op": "move", "topic": 3, "under": 0},
            {"op": "merge", "topics": [3, 5]},
            {"op": "drop", "topic": 2},
        ],
    }
    choose(page, 3)
    assert page.is_disabled("#drop")  # the last leaf

    page.click("#undo")
    press(page, *["Control+z"] * 3)
    assert sizes(page) == before
    page.click("#redo")
    assert content(page, "#export") == ["Export 1 edit"]


def test_another_model_does_not_get_the_edits(visit):
    rename(visit(news_tree()), 5, "Politics")
    assert "Politics" not in content(visit(news_tree(labels={2: "Sport"})), ".row .name")


def test_a_double_click_drops_one_topic(visit):
    page = visit(wide_tree(2, 3))
    page.click("#edit")
    choose(page, 3)
    page.dblclick("#drop")
    assert edits_of(page) == [{"op": "drop", "topic": 3}]


@pytest.mark.parametrize(("source", "target"), [(1, 6), (1, 17), (9, 17)])
def test_a_merged_topic_has_the_name_and_place_of_the_one_merged_into(visit, source, target):
    page = visit(wide_tree(2, 3, 2))
    before = dict(zip(ids(page, ".row"), lines(page), strict=True))
    join(page, "merge", source, target)
    level, name, size = before[target]
    assert (level, name, size + before[source][2]) in lines(page)
    assert chosen(page) == target


def test_a_filter_makes_an_edit_say_what_it_takes(visit, model, news, leaf):
    page = visit(model, news.text, columns=news[["region"]], address="#where.region=south")
    for action in ("move", "merge", "drop"):
        press(page, "Escape")
        act(page, action, leaf["tax"])
        assert "all 25 documents, not only the 10 shown" in page.text_content("dialog")
    page.click("text=Send the 10 shown to Other")
    page.click(".chip")
    assert (sizes(page)[leaf["tax"]], sizes(page)[-1]) == (15, 10)


def test_rows_move_alone_ticked_or_as_the_matches_of_a_search(visit, model, news, leaf):
    page = visit(model, [*news.text, news.text.iloc[2]])
    page.click("#edit")
    choose(page, leaf["tax"])
    page.select_option("#order", "rows")
    page.click("[aria-label='Move row 2']")
    page.click(f"dialog [data-topic='{leaf['opera']}']")
    assert "1 more with the same text" in page.text_content("#news")
    for row in (8, 14):
        page.check(f"[aria-label='Tick row {row}']")
    page.click("text=Move 2 ticked")
    page.click("dialog [data-topic='-1']")
    drag(page, "#documents [data-row='20'] .heading", f".row[data-topic='{leaf['court']}']")
    page.fill("#search", "volley")
    page.click(f"text=Move all {EACH} listed")
    answer(page, "Volleys")
    page.fill("#search", "")
    wanted = {leaf["tax"]: 21, leaf["opera"]: 27, leaf["court"]: 26, -1: 2, leaf["tennis"]: 0}
    assert sizes(page).items() >= wanted.items()
    assert (2, "Volleys", EACH) in lines(page)
    choose(page, -1)
    assert (rows(page), content(page, ".note")) == ([8, 14], ["placed by hand"] * 2)


def test_moving_a_row_keeps_the_place_in_a_long_list(visit, model, news):
    page = visit(model, news.text)
    page.click("#edit")
    page.evaluate("document.getElementById('more').click()")
    page.click(f"[aria-label='Move row {rows(page)[40]}']")
    before = page.evaluate("document.getElementById('panel').scrollTop")
    page.click("dialog [data-topic='-1']")
    assert page.evaluate("document.getElementById('panel').scrollTop") == before > 2000


def test_dragging_moves_under_a_branch_and_merges_into_a_leaf(visit):
    page = visit(wide_tree(2, 3))
    drag(page, ".row[data-topic='3']", ".row[data-topic='2']")
    assert "edit" not in page.text_content("#summary")  # a reader changes nothing
    page.click("#edit")
    drag(page, ".row[data-topic='3']", ".row[data-topic='2']")
    tick(page, 4, 6)
    drag(page, ".row[data-topic='4']", ".tile[data-topic='7']")
    drag(page, ".row[data-topic='2']", ".row[data-topic='3']")  # which lies below it
    move, merge = edits_of(page)
    assert move == {"op": "move", "topic": 3, "under": 2}
    assert (merge["topics"][0], sorted(merge["topics"])) == (7, [4, 6, 7])


def test_the_keyboard_alone_edits_the_tree(visit):
    page = visit(news_tree())
    page.focus("#edit")
    press(page, "Enter")
    page.focus(".row")
    press(page, "End", " ", "ArrowUp", " ", "g")
    answer(page, "Mixed")
    assert (2, "Mixed", 5) in lines(page)
    press(page, "d")
    answer(page, "Odds and ends.")
    assert content(page, "#description") == ["Odds and ends."]
    press(page, "f", "m", "ArrowDown", "Enter", "Delete")
    assert [edit["op"] for edit in edits_of(page)] == ["group", "describe", "fold", "move", "drop"]
    assert ids(page, ".row") == [0, 2, 4, -1]


def test_a_split_waits_and_can_be_cancelled(visit):
    page = visit(news_tree())
    act(page, "split", 4)
    answer(page, "3")
    assert ids(page, ".row.waits") == [4]
    assert "waiting for hlda edit" in page.text_content("#waiting")
    act(page, "drop")
    assert "Cancel that first" in page.text_content("#news")
    assert edits_of(page) == [{"op": "split", "topic": 4, "into": 3}]
    act(page, "split")
    assert (ids(page, ".row.waits"), page.is_disabled("#export")) == ([], True)


def test_the_review_asks_about_duplicates_and_then_the_weakest_topic(visit, news):
    rng = np.random.default_rng(0)
    noise = [f"w{a}{b}x" for a in "abcdefgh" for b in "abcdefgh"]
    junk = [" ".join(["thanks"] * 9 + list(rng.choice(noise, 4))) for _ in range(EACH)]
    texts, codes = [*news.text, *junk], [*news.theme, *["junk"] * EACH]
    codes[4:150:12] = ["rap too"] * 13
    model = HierarchicalLDA(2, random_state=0).fit(texts, labels=codes)
    topic = {name: k for k, name in model.tree_.custom_labels.items()}
    page = visit(model.set_labels(dict.fromkeys(topic.values())), texts)
    act(page, "review")
    assert ids(page, ".card") == [topic["rap too"], topic["rap"]]
    page.click("text=Merge into the first")
    while len(ids(page, ".card")) == 2:
        page.click("text=Keep both")
    assert ids(page, ".card") == [topic["junk"]]
    page.click("text=Drop into Other")
    press(page, "Escape")
    assert (sizes(page)[topic["rap too"]], sizes(page)[-1]) == (EACH, EACH)


def bring_in(page, content):
    """Firefox cannot be handed a file, so the page's own input is given one."""
    page.evaluate(
        """text => {
            const [input, files] = [document.getElementById("file"), new DataTransfer()];
            files.items.add(new File([text], "theirs.json"));
            input.files = files.files;
            input.dispatchEvent(new Event("change"));
        }""",
        json.dumps(content),
    )
    page.wait_for_selector("dialog[open]")


def test_imported_edits_are_accepted_or_rejected_one_by_one(visit, model, news, leaf):
    page = visit(model, news.text)
    page.click("#edit")
    theirs = [
        {"op": "rename", "topic": leaf["tax"], "to": AWKWARD[2]},
        {"op": "drop", "topic": leaf["court"], "note": "No subject."},
        {"op": "assign", "texts": [news.text.iloc[0] + "\r\n"], "topic": AWKWARD[2]},
    ]
    bring_in(page, {"model": "0123456789abcdef", "edits": theirs})
    assert "another tree" in page.text_content("dialog")
    press(page, "Escape")
    bring_in(page, {"model": model.tree_.fingerprint, "edits": theirs})
    assert content(page, "dialog label")[2] == f"Move 1 text to “{AWKWARD[2]}”"
    assert content(page, "dialog small")[1] == "No subject."
    page.uncheck("dialog label:has-text('Drop') input")
    page.click("text=Accept 2 edits")
    assert (3, AWKWARD[2], EACH + 1) in lines(page)
    assert sizes(page)[leaf["court"]] == EACH
    page.click("#undo")
    assert page.is_disabled("#export")


def test_a_page_saved_with_its_edits_opens_with_them_anywhere(visit, model, news, leaf):
    page = visit(model, news.text, title="News")
    rename(page, leaf["tax"], AWKWARD[0])
    act(page, "drop", leaf["rap"])
    shown, source = lines(page), offered(page, "This page as HTML").read_text(encoding="utf-8")
    rename(page, leaf["opera"], "Not sent")
    page = visit(source)
    assert (lines(page), page.is_hidden("#editing")) == (shown, True)
    rename(page, leaf["opera"], "Opera")
    again = offered(page, "This page as HTML").read_text(encoding="utf-8")
    assert len(again) - len(source) < 100
    assert {AWKWARD[0], "Opera"} <= set(content(visit(again), ".row .name"))


def edit_at_random(page, rng, step):
    """Press whatever the page offers, as a person could."""
    page.click("#expand")
    action = rng.choice(["rows", "rows", "ticked", "ticked", "panel", "panel", "panel"])
    if action == "ticked":
        topics = ids(page, ".row[aria-checked]")
        tick(page, *rng.sample(topics, min(2, len(topics))))
        buttons = "#ticked .control:enabled"
    else:
        lines = page.locator(".row:not(.apart) .name" if action == "panel" else ".row .name")
        lines.nth(rng.randrange(lines.count())).click()
        buttons = "#actions button:enabled:not(#split)"
    if action == "rows":
        for box in page.locator("#documents input").all()[: rng.randrange(4)]:
            box.check()
        buttons = "#move-rows:visible"
    if buttons := page.locator(buttons).all():
        rng.choice(buttons).click()
    if page.is_visible("dialog"):
        choices = page.locator("dialog [data-topic]").all()
        if not choices or (action == "rows" and rng.random() < 0.4):
            answer(page, f"Name {step} é")
        else:
            rng.choice(choices).click()
    if page.is_visible("#untick"):
        page.click("#untick")


@pytest.mark.parametrize("seed", range(2))
def test_the_preview_is_the_result(visit, news, tmp_path, capsys, seed):
    texts = [*news.text, news.text.iloc[0], "zebra crossing", "goal verdict album", "", "N/A"]
    old, new, data = (str(tmp_path / name) for name in ("old.hlda", "new.hlda", "texts.jsonl"))
    with open(data, "w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    HierarchicalLDA(branching=(3, 2), random_state=0).fit(texts).save(old)
    page = visit(load(old), texts)
    rng = random.Random(f"{seed} {page.context.browser.browser_type.name}")
    page.click("#edit")
    for step in range(10):
        edit_at_random(page, rng, step)

    def shown():
        page.click("#expand")
        table = table_in(offered(page, "Every row as CSV"))
        topics = table_in(offered(page, "Topics as CSV"))
        names = [[v for k, v in row.items() if k.startswith(("label", "status"))] for row in table]
        return Counter(lines(page)), names, sorted(topic["description"] for topic in topics)

    tree, names, _ = preview = shown()
    assert len(edits_of(page)) > 5
    assert main(["edit", old, str(exported(page)), "-o", new]) == 0
    visit(load(new), texts)
    assert shown() == preview

    capsys.readouterr()
    main(["show", new, "--words", "0"])
    printed = re.findall(r"^(.*?)── \[-?\d+\] (.*) \((\d+)\)$", capsys.readouterr().out, re.M)
    assert Counter((len(lead) // 4 + 2, name, int(n)) for lead, name, n in printed) == Counter(
        {line: n for line, n in tree.items() if line[0] > 1}
    )
    main(["assign", new, data, "-o", str(tmp_path / "rows.csv")])
    assigned = table_in(tmp_path / "rows.csv")
    assert [row["status"] for row in assigned] == [status for _, status, *_ in names]
    for row, (label, status, *_) in zip(assigned, names, strict=True):
        assert status == "empty" or row["label"] == label
