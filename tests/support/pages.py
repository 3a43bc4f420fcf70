"""A small corpus for the explorer's tests, and ways to read and work the page."""

import csv
import json
import re
from contextlib import suppress

import numpy as np
import pandas as pd

from hlda import report

THEMES = {
    "football": ("match team coach", "goal penalty striker"),
    "tennis": ("match team coach", "tennis racket volley"),
    "tax": ("vote party minister", "tax budget économie"),
    "court": ("vote party minister", "judge court verdict"),
    "rap": ("album singer concert", "hip-hop rapper nba"),
    "opera": ("album singer concert", "opera tenor soprano"),
}
EACH = 25


def news_table():
    """Three branches of two themes. Football is all in January; the others span three months."""
    rng, rows = np.random.default_rng(0), []
    for row in range(EACH * len(THEMES)):
        theme = list(THEMES)[row % len(THEMES)]
        words = f"today report {' '.join(THEMES[theme])}".split()
        month = 1 if theme == "football" else 1 + row // len(THEMES) % 3
        text = f"Headline{row}x of the day\n" + " ".join(rng.choice(words, 60)) + f" ending{row}x"
        rows.append((text, theme, f"2024-0{month}-{1 + row % 28:02}", ["north", "south"][row < 60]))
    index = [f"doc-{row + 500}" for row in range(len(rows))]
    return pd.DataFrame(rows, index, columns=["text", "theme", "date", "region"])


def data_of(*args, **options):
    source = report.to_html(*args, **options)
    return json.loads("".join(re.findall('<script type="text/plain">(.*?)</script>', source)))


def ids(page, selector):
    return page.eval_on_selector_all(selector, "nodes => nodes.map(n => +n.dataset.topic)")


def rows(page):
    return page.eval_on_selector_all("#documents li", "nodes => nodes.map(n => +n.dataset.row)")


def content(page, selector):
    return page.locator(selector).all_text_contents()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def choose(page, topic):
    page.click(f".row[data-topic='{topic}'] .name")


def lines(page):
    """The level, name and count of each line of the tree."""
    levels = page.eval_on_selector_all(".row", "rows => rows.map(row => +row.ariaLevel)")
    counts = [int(count.replace(",", "")) for count in content(page, ".row .count")]
    return list(zip(levels, content(page, ".row .name"), counts, strict=True))


def follow(page, script):
    """Run a script that moves through the history, and wait until it has."""
    page.evaluate(f"new Promise(done => (addEventListener('popstate', () => done()), {script}))")


def act(page, action, topic=None):
    """Press one of the panel's buttons, in editing mode."""
    if page.is_hidden("#editing"):
        page.click("#edit")
    if topic is not None:
        choose(page, topic)
    page.click(f"#{action}")


def answer(page, text):
    page.fill("dialog input", text)
    page.press("dialog input", "Enter")


def rename(page, topic, name):
    act(page, "rename", topic)
    answer(page, name)


def chosen(page):
    """The topic that the tree and the panel both show."""
    (topic,) = ids(page, ".row[aria-selected=true]")
    assert page.text_content("#place").startswith(f"Topic {topic} ")
    return topic


def downloaded(page, selector):
    """The file that a click saves. Playwright has no event for it in Firefox."""
    before = set(page.downloads.iterdir())
    page.click(selector)
    for _ in range(600):
        new = list(set(page.downloads.iterdir()) - before)
        if len(new) == 1 and new[0].suffix not in (".part", ".crdownload") and _is_filled(new[0]):
            return new[0]
        page.wait_for_timeout(50)
    raise TimeoutError(f"{selector} saved no file")


def _is_filled(path):
    with suppress(FileNotFoundError):  # renamed meanwhile
        return path.stat().st_size > 0


def offered(page, name):
    """A file from the Download dialog."""
    page.click("#download")
    path = downloaded(page, f"[aria-label='{name}']")
    page.click("#dialog-close")
    return path


def table_in(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def selection(page):
    return table_in(downloaded(page, "#csv"))
