"""The explorer's views, keys and address."""

import pytest
from pages import choose, chosen, content, follow, ids, lines, press, rename, rows
from view_trees import AWKWARD, news_tree, star_tree, tree_with_other, unavailable, wide_tree

from hlda import report


def area(page, topic):
    box = page.locator(f".tile[data-topic='{topic}']").bounding_box()
    return box["width"] * box["height"]


def test_the_overview_is_sized_by_documents_and_zooms(visit):
    page = visit(news_tree(labels={2: "Sport"}))
    assert area(page, 2) / area(page, 5) == pytest.approx(2, rel=0.03)
    before = area(page, 4)
    page.click(".tile[data-topic='2'] b")
    assert ids(page, ".tile") == [4, 3]
    assert area(page, 4) > 1.4 * before
    assert content(page, "#crumbs button") == ["All topics", "Sport"]
    assert content(page, "#label") == content(page, "[aria-selected=true] .name") == ["Sport"]
    page.click("text=All topics")
    assert ids(page, ".tile") == [2, 4, 3, 5]


def test_other_and_the_empty_rows_are_lines_and_padding_is_not(visit):
    page = visit(tree_with_other(descriptions={2: "Games."}))
    assert lines(page) == [
        (1, "All topics", 12),
        (2, "match", 7),
        (3, "goal, year", 4),
        (3, "racket", 2),
        (3, "Other", 1),
        (2, "vote, tax", 3),
        (2, "Other", 2),
        (1, "Empty rows", 4),
    ]
    assert content(page, "#summary") == ["12 documents · 4 empty rows · 5 topics · 3 levels"]
    assert area(page, -1) / area(page, 5) == pytest.approx(2 / 3, rel=0.05)
    choose(page, 2)
    assert content(page, "#description") == ["Games."]
    assert chosen(visit(tree_with_other(), address="#topic=1")) == 5


def test_the_tree_collapses_and_the_panel_follows(visit):
    page = visit(news_tree())
    page.click(".row[data-topic='2'] .twist")
    assert ids(page, ".row") == [0, 2, 5]
    page.click("#collapse")
    assert ids(page, ".row") == [0, 2, 5]
    page.click("#expand")
    page.click(".row[data-topic='3']")
    assert content(page, "#words li") == ["year54.0%", "racket43.3%"]
    page.click("#by-distinctive")
    assert content(page, "#words .word") == ["racket"]
    assert page.is_hidden("#documents-pane")


def test_the_keyboard_alone_drives_the_tree_and_the_overview(visit):
    page = visit(news_tree())
    page.focus("#collapse")
    press(page, "Tab")
    assert ids(page, ".row:focus") == [0]
    press(page, "ArrowDown", "ArrowLeft")
    assert ids(page, ".row") == [0, 2, 5]
    press(page, "ArrowRight", "ArrowRight", "ArrowDown")
    assert ids(page, ".row:focus") == ids(page, "[aria-selected=true]") == [3]
    press(page, "ArrowLeft")
    assert content(page, "#label") == ["match"]
    press(page, "End")
    assert content(page, "#label") == ["vote, tax"]

    press(page, "Home", "Tab", "Tab")
    assert ids(page, ".tile:focus") == [2]
    press(page, "Enter")
    assert ids(page, ".tile") == [4, 3]
    press(page, "Escape")
    assert (len(ids(page, ".tile")), ids(page, ".tile:focus")) == (4, [2])


def test_light_and_dark_follow_the_system_and_the_button(visit):
    page = visit(news_tree())

    def is_dark():
        style = "s => [s.backgroundColor, s.color].map(colour => +colour.match(/\\d+/))"
        background, ink = page.evaluate(f"({style})(getComputedStyle(document.body))")
        assert abs(background - ink) > 180
        return background < ink

    assert not is_dark()
    page.click("#theme")
    assert is_dark()
    if page.context.browser.browser_type.name == "chromium":  # Firefox cannot be told to pretend
        page.reload()
        page.emulate_media(color_scheme="dark")
        assert is_dark()
        page.click("#theme")
        assert not is_dark()
        page.emulate_media(color_scheme="light")


def test_two_thousand_topics_draw_only_what_can_be_seen(visit):
    tree = wide_tree(40, 50)
    page = visit(tree)
    assert content(page, "#summary")[0].endswith("2,041 topics · 3 levels")
    assert len(ids(page, ".row")) == 41
    assert len(ids(page, ".tile")) == 40
    word = tree.top_words(2040, 1)[0][0]
    page.fill("#search", word)
    assert 2040 in ids(page, ".row:not(.dim)")


@pytest.mark.parametrize("width", [360, 800])
def test_a_single_topic_on_a_narrow_screen(visit, width):
    page = visit(wide_tree())
    page.set_viewport_size({"width": width, "height": 640})
    assert ids(page, ".tile") == ids(page, ".row") == [0]
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_words_labels_and_titles_stay_text_in_a_page_and_a_notebook(visit):
    tree = star_tree(AWKWARD).with_labels({0: AWKWARD[0]})
    title = "</title></iframe>" + AWKWARD[2] + AWKWARD[4]
    page = visit(tree, title=title)
    assert content(page, ".row .name") == [AWKWARD[0], *AWKWARD]
    assert content(page, "h1") == [page.title()] == [title]
    assert page.locator("img").count() == 0

    cells = report.explore(tree, title=title)._repr_html_() + news_tree()._repr_html_()
    _, first, second = visit(f"<meta charset=utf-8>{cells}").frames
    assert content(first, ".row .name") == [AWKWARD[0], *AWKWARD]
    second.click(".row[data-topic='5']")
    assert (content(first, "#label"), content(second, "#label")) == ([AWKWARD[0]], ["vote, tax"])


def test_arrows_follow_the_layout(visit):
    page = visit(wide_tree(9))
    box = {k: page.locator(f".tile[data-topic='{k}']").bounding_box() for k in ids(page, ".tile")}
    ways = {"Right": ("x", "width", 1), "Left": ("x", "width", -1)}
    ways |= {"Down": ("y", "height", 1), "Up": ("y", "height", -1)}
    for start in list(box)[::3]:
        for key, (axis, length, sign) in ways.items():
            page.focus(f".tile[data-topic='{start}']")
            press(page, f"Arrow{key}")
            (end,) = ids(page, ".tile:focus")
            edges = {k: sign * (b[axis] + (sign > 0) * b[length]) for k, b in box.items()}
            if edges[start] > max(edges.values()) - 2:
                assert end == start
            else:
                assert edges[end] - box[end][length] - edges[start] == pytest.approx(5, abs=1)


def test_the_address_holds_the_selection_and_history_works(visit, model, news, leaf):
    page = visit(model, news.text)
    choose(page, leaf["tax"])
    choose(page, leaf["tennis"])
    page.locator("#search").press_sequentially("volley")
    assert page.evaluate("location.hash") == f"#topic={leaf['tennis']}&q=volley"
    page.reload()
    assert (chosen(page), page.input_value("#search")) == (leaf["tennis"], "volley")
    for way, topic in [("back", "tennis"), ("back", "tax"), ("forward", "tennis")]:
        follow(page, f"history.{way}()")
        assert (chosen(page), page.input_value("#search")) == (leaf[topic], "")


def test_a_shared_address_opens_a_document_and_a_wrong_one_the_root(visit, model, news, leaf):
    address = f"#topic={leaf['opera']}&where.region=north&row=149"
    page = visit(model, news.text, columns=news[["region"]], address=address)
    assert (chosen(page), rows(page)[0], len(rows(page))) == (leaf["opera"], 149, 15)
    assert "ending149x" in page.text_content("#documents .open")
    page = visit(model, news.text, address="#topic=999&row=-1&tab=groups&by=x&view=%E0%A4%A")
    assert (chosen(page), len(rows(page))) == (0, 20)


def test_a_phone_shows_one_whole_view_at_a_time(visit, model, news, leaf):
    name = "Professional tennis, its tournaments and the people who play in them"
    named = model.prune(min_documents=1).set_labels({leaf["tennis"]: name})
    page = visit(named, news.text, title=name)
    page.set_viewport_size({"width": 390, "height": 760})
    is_cut = """nodes => nodes.some(
        n => n.scrollWidth > n.clientWidth || n.scrollHeight > n.clientHeight + 2)"""
    page.click("#views [data-view=sidebar]")
    assert page.is_hidden("#map")
    assert not page.eval_on_selector_all("html, h1, .row .name", is_cut)
    choose(page, leaf["tennis"])
    assert page.is_hidden("#tree")
    assert not page.eval_on_selector_all("html, #label, #tabs", is_cut)
    assert page.locator("#documents .text").first.bounding_box()["width"] > 320
    rename(page, None, "Tennis")
    assert not page.eval_on_selector_all("html, #actions, #editing, #export", is_cut)


def test_a_link_on_a_phone_opens_its_topic_from_the_top(visit, model, news, leaf):
    page = visit(model, news.text)
    page.set_viewport_size({"width": 390, "height": 600})
    page.click("#views [data-view=sidebar]")
    assert page.evaluate("location.hash") == ""
    for topic in (model.tree_.parent[leaf["tax"]], leaf["opera"]):
        page.evaluate("document.getElementById('panel').scrollTop = 500")
        follow(page, f"location.hash = '#topic={topic}'")
        assert page.is_visible("#label") and chosen(page) == topic
        assert page.evaluate("document.getElementById('panel').scrollTop") == 0
    page = visit(model, news.text, address=f"#topic={leaf['tax']}")
    assert page.is_visible("#label") and page.is_hidden("#map")


@pytest.mark.parametrize(("width", "is_dark"), [(1280, False), (390, True)])
def test_axe_finds_no_fault(visit, model, news, leaf, width, is_dark):
    page = visit(model, [*news.text, "", "zebra"], columns={"day": [*news.date, "", ""]})
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("The page is the same in both browsers, and axe is slow.")
    page.set_viewport_size({"width": width, "height": 720})
    if is_dark:
        page.click("#theme")

    try:
        from axe_playwright_python.sync_playwright import Axe
    except ImportError:
        unavailable("axe")

    def check(*selectors):
        for selector in selectors:
            page.click(selector)
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()

    check()
    page.fill("#search", "volley")
    press(page, "Enter")
    check("#edit", "#documents .heading", ".colours")
    press(page, "/", "Escape")
    check("#tab-groups", "#drop")
    for opener in ("#review", "#export", "#download"):
        check(opener)
        press(page, "Escape")
    check("#tab-documents", "#move-rows")
