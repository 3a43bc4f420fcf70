"""Vectorizers as a model fits, extends and stores them."""

import json
import zipfile

import pytest

import hlda


@pytest.fixture
def fit(quick):
    return lambda documents, vectorizer=None: quick(vectorizer=vectorizer).fit(documents)


@pytest.fixture
def reloaded(tmp_path):
    """Saves and loads a model. `change` maps its stored tokeniser to another."""

    def reload(model, change=lambda stored: stored):
        path = tmp_path / "model.hlda"
        model.save(path)
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        header = json.loads(members["model.json"])
        members["model.json"] = json.dumps({**header, "tokeniser": change(header["tokeniser"])})
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return hlda.load(path)

    return reload
