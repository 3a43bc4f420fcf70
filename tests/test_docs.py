"""The examples in the README, the manual and the docstrings run, and the manual's links hold."""

import doctest
import importlib
import pkgutil
import re
import sys
from pathlib import Path

import pytest

import hlda

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")])
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MODULES = [module.name for module in pkgutil.walk_packages(hlda.__path__, "hlda.")]


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", read(page), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The targets of a page's links and pictures, but for those on the web."""
    return re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in read(page)], ids=lambda page: page.name
)
def test_the_examples_of_a_page_run_in_order(page, scratch):
    text, namespace = read(page), {"__name__": "__main__"}
    blocks = list(PYTHON_BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "an indented or unclosed block would not be run"
    for block in blocks:
        padding = "\n" * text.count("\n", 0, block.start(1))  # tracebacks give the page's lines
        exec(compile(padding + block[1], str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_and_pictures_of_a_page_lead_to_files_and_headings(page):
    assert [link for link in links(page) if not leads_somewhere(link, page)] == []


def test_every_page_and_picture_of_the_manual_has_a_link_to_it():
    linked = {page.parent / link.partition("#")[0] for page in PAGES for link in links(page)}
    assert {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/*.png")} - linked == set()


def test_the_pages_that_the_source_names_exist():
    sources = [path for path in ROOT.glob("hlda/**/*") if path.suffix in {".py", ".pyx", ".pxd"}]
    named = {link for path in sources for link in re.findall(r"docs/[\w-]+\.md", read(path))}
    assert [link for link in named if not (ROOT / link).exists()] == []


def test_the_examples_in_docstrings_give_what_they_show(scratch):
    modules = [importlib.import_module(name) for name in MODULES if name != "hlda.__main__"]
    results = [doctest.testmod(module, optionflags=doctest.ELLIPSIS) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
