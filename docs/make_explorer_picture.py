"""Regenerate explorer.png from the demo corpus: python docs/make_explorer_picture.py

Needs Playwright, and Chromium on the PATH or named by HLDA_CHROMIUM.
"""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import hlda

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))
import browsers


def main() -> None:
    texts = hlda.datasets.load_docstrings()
    model = hlda.HierarchicalLDA(random_state=0).fit(texts)
    source = hlda.report.to_html(model, texts, title="Docstrings of SciPy and scikit-learn")
    (leaf,) = model.predict(["discrete Fourier transform along an axis"])

    with sync_playwright() as playwright:
        browser = browsers.launch(playwright, "chromium")
        page = browser.new_page(viewport={"width": 1360, "height": 780}, device_scale_factor=1.5)
        page.set_content(source)
        # The whole tree stays in view, with one branch unfolded and two of its leaves ticked.
        page.click("#edit")
        page.click("#collapse")
        page.click(f".row[data-topic='{model.tree_.parent[leaf]}'] .twist")
        for topic in model.tree_.children(model.tree_.parent[leaf])[:2]:
            page.click(f".row[data-topic='{topic}'] .tick")
        page.mouse.move(0, 0)
        page.screenshot(path=Path(__file__).with_name("explorer.png"), animations="disabled")


if __name__ == "__main__":
    main()
