"""Regenerate explorer.png from the demo corpus: python docs/make_explorer_picture.py

Needs Playwright, and Chromium on the PATH or named by HLDA_CHROMIUM.
"""

import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import hlda


def main() -> None:
    texts = hlda.datasets.load_docstrings()
    model = hlda.HierarchicalLDA(random_state=0).fit(texts)
    source = hlda.report.to_html(model, texts, title="Docstrings of SciPy and scikit-learn")
    featured = model.predict(["discrete Fourier transform along an axis"])[0]
    chromium = shutil.which(os.environ.get("HLDA_CHROMIUM", "chromium"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1360, "height": 780}, device_scale_factor=1.5)
        page.set_content(source)
        page.click(f".tile[data-topic='{featured}']")
        page.mouse.move(0, 0)
        page.screenshot(path=Path(__file__).with_name("explorer.png"), animations="disabled")


if __name__ == "__main__":
    main()
