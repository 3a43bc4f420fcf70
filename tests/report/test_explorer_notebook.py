"""The explorer in Jupyter Notebook, drawn by a live kernel."""

import importlib.util
import json
import os
import secrets
import subprocess
import sys
import time

import pytest
from pages import EACH, choose, content, press, rename
from view_trees import unavailable

PATIENCE = 180  # seconds
CELL = """
import hlda, pandas
model, news = hlda.load("model.hlda"), pandas.read_csv("news.csv", index_col=0)
display(hlda.report.explore(model, news.text, columns=news[["region"]]), model.tree_)
"""
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--ServerApp.port=0",
    # Nothing asks the internet for news, updates or extensions.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--JupyterNotebookApp.expose_app_in_browser=True",
]


@pytest.fixture(scope="module")
def notebook(tmp_path_factory, model, news):
    """The address of a notebook that has not been run, on a server of its own."""
    importlib.util.find_spec("notebook") or unavailable("Jupyter Notebook")
    folder, token = tmp_path_factory.mktemp("jupyter"), secrets.token_hex()
    model.save(folder / "model.hlda")
    news.to_csv(folder / "news.csv")
    empty = {"metadata": {}, "outputs": [], "execution_count": None}
    document = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "cells": [{"cell_type": "code", "source": CELL, **empty}],
    }
    (folder / "explore.ipynb").write_text(json.dumps(document))
    homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | dict.fromkeys(homes, str(folder)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "notebook", *OPTIONS]
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            yield f"{address_of(server, folder)}notebooks/explore.ipynb?token={token}"
        finally:
            server.terminate()


def address_of(server, folder):
    """The server writes where it listens, and then a page that leads there."""
    deadline = time.monotonic() + PATIENCE
    while not list(folder.glob("jpserver-*-open.html")):
        assert server.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    return json.loads(next(folder.glob("jpserver-*.json")).read_text())["url"]


def test_a_cell_shows_working_explorers_and_leaves_the_notebook_alone(tab, notebook, leaf):
    tab.set_default_timeout(1000 * PATIENCE)
    tab.goto(notebook)
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    tab.wait_for_function(f"() => {kernel}?.connectionStatus == 'connected'")
    tab.click(".jp-CodeCell .cm-content")
    press(tab, "Control+Enter")
    frames = tab.locator("iframe[title='Topic explorer']")
    frames.nth(1).wait_for()
    first, second = (frame.content_frame() for frame in frames.element_handles())
    before = tab.evaluate("[location.href, history.length]")

    first.wait_for_selector("#documents li")
    first.fill("#search", "volley")
    first.press("#search", "Enter")
    assert first.text_content("#place").startswith(f"Topic {leaf['tennis']} ")
    assert content(first, "#listed") == [f"{EACH} of {EACH}"]
    rename(first, None, "Tennis")
    first.click("#export")
    edits = json.loads(first.input_value("dialog textarea"))["edits"]
    assert edits == [{"op": "rename", "topic": leaf["tennis"], "to": "Tennis"}]
    assert "cannot keep the edits" in first.text_content("dialog")

    choose(second, leaf["tax"])
    assert "budget" in content(second, "#words .word")
    assert tab.evaluate("[location.href, history.length]") == before
