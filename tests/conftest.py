"""Settings for every test, and a small planted corpus with models fitted to it."""

import atexit
import copy
import itertools
import os
import signal
import string
import tempfile

import numpy as np
import pytest
from hypothesis import settings

from hlda import HierarchicalLDA
from hlda.simulate import balanced_tree, make_corpus

os.environ["MPLBACKEND"] = "Agg"
# Only `./run encoder` downloads, and no test uses the user's own cache.
os.environ["HLDA_NO_ENCODER"] = "1"
os.environ["HF_HUB_OFFLINE"] = "0" if os.environ.get("HLDA_TEST_REAL_MODELS") else "1"
_cache = tempfile.TemporaryDirectory(prefix="hlda-tests-")
atexit.register(_cache.cleanup)
os.environ["HLDA_CACHE_DIR"] = _cache.name
# A shell's background jobs inherit an ignored SIGINT, under which the test of Ctrl-C never ends.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def planted():
    return make_corpus(160, 60, 200, parent=balanced_tree([2, 2]), eta=0.03, random_state=0)


@pytest.fixture(scope="session")
def counts(planted):
    return planted.counts


@pytest.fixture(scope="session")
def terms(counts):
    pairs = itertools.product(string.ascii_lowercase, repeat=2)
    return ["zq" + "".join(pair) for pair in itertools.islice(pairs, counts.shape[1])]


@pytest.fixture(scope="session")
def tokens(counts, terms):
    return [np.repeat(terms, row).tolist() for row in counts.toarray()]


@pytest.fixture(scope="session")
def texts(tokens):
    return [" ".join(document) for document in tokens]


@pytest.fixture(scope="session")
def quick():
    """Makes estimators that run a few sweeps, for tests that need no good tree."""
    defaults = {"max_iter": 4, "tol": 0, "random_state": 0}
    return lambda **changes: HierarchicalLDA(**{**defaults, **changes})


@pytest.fixture(scope="session")
def _count_model(counts, terms):
    return HierarchicalLDA(random_state=0).fit(counts, vocabulary=terms)


@pytest.fixture(scope="session")
def _text_model(texts):
    return HierarchicalLDA(random_state=0).fit(texts)


@pytest.fixture
def model(_count_model):
    return copy.deepcopy(_count_model)


@pytest.fixture
def text_model(_text_model):
    return copy.deepcopy(_text_model)


@pytest.fixture(scope="session")
def assert_same_fit():
    def check(first, second):
        for name in ("paths_", "components_", "alpha_", "eta_", "gamma_", "n_iter_"):
            np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)
        np.testing.assert_array_equal(first.tree_.parent, second.tree_.parent)
        np.testing.assert_array_equal(first.history_["log_joint"], second.history_["log_joint"])

    return check
