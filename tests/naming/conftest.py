import copy
import random

import pytest
from chat_server import serving

import hlda
from hlda.naming import Namer

BRANCHES = {
    "parcel courier": ["late waiting delayed week", "broken crushed damaged box"],
    "account website": ["password reset forgot locked", "invoice charged refund twice"],
}


@pytest.fixture(scope="session")
def tickets():
    rng = random.Random(0)
    return [
        "my " + " and the ".join([*shared.split(), *rng.choices(own.split(), k=6)])
        for shared, leaves in BRANCHES.items()
        for own in leaves
        for _ in range(30)
    ]


@pytest.fixture(scope="session")
def _fitted(tickets):
    model = hlda.HierarchicalLDA(branching=2, random_state=0).fit(tickets)
    assert model.tree_.parent.tolist() == [-1, 0, 0, 1, 1, 2, 2]
    return model


@pytest.fixture
def model(_fitted):
    return copy.copy(_fitted)


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("HLDA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serving() as server:
        yield server


@pytest.fixture
def namer(server):
    return Namer(server.url, "small")
