"""The vector kernels against the portable ones, and running out of memory."""

import os
import subprocess
import sys

import numpy as np
import pytest
from kernel_twins import random_priors, random_state

from hlda import HierarchicalLDA, vector_kernel
from hlda._kernels.document import Assignments
from hlda._kernels.placing import Ranker
from hlda._sampler import GibbsSampler
from hlda.simulate import balanced_tree, make_corpus


@pytest.fixture(params=["avx2"])
def on_each_kernel(request, monkeypatch):
    monkeypatch.setenv("HLDA_KERNEL", request.param)
    try:
        vector_kernel()
    except ValueError:
        pytest.skip(f"this CPU does not run {request.param}")

    def compare(compute):
        results = []
        for name in request.param, "portable":
            monkeypatch.setenv("HLDA_KERNEL", name)
            assert vector_kernel() == name
            results.append(compute())
        np.testing.assert_equal(*results)

    return compare


@pytest.mark.parametrize(("depth", "branching"), [(2, 3), (3, 20), (6, 3)])
def test_kernels_give_the_same_bits(on_each_kernel, depth, branching):
    def compute():
        rng = np.random.default_rng(depth)
        state, priors = random_state(depth, branching, rng, longest=200), random_priors(depth, rng)
        assignments, first = Assignments(*state), state.counts[[0]]
        sampler, tree = GibbsSampler(assignments), assignments.tree
        ranker = Ranker(tree.counts(), *tree.nodes()[:2], priors)
        ranks = ranker.scores(first.indices.astype(np.int32), first.data)
        return ranks, [sampler.path_probabilities(priors, document) for document in range(20)]

    on_each_kernel(compute)


@pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning")
@pytest.mark.parametrize("method", ["auto", "gibbs"])
def test_kernels_give_the_same_tree_and_predictions(on_each_kernel, method):
    lengths = np.geomspace(1, 900, 200).astype(int)
    counts = make_corpus(200, lengths, parent=balanced_tree([4, 3]), eta=0.1, random_state=0).counts

    def compute():
        model = HierarchicalLDA(method=method, max_iter=30, tol=0, random_state=0).fit(counts)
        fitted = model.paths_, model.components_, model.history_["log_joint"]
        return *fitted, model.transform(counts), model.score_samples(counts)

    on_each_kernel(compute)


def test_an_unknown_kernel_is_refused(monkeypatch):
    monkeypatch.setenv("HLDA_KERNEL", "abacus")
    with pytest.raises(ValueError, match="HLDA_KERNEL is 'abacus'"):
        vector_kernel()


SHORT_OF_MEMORY = """
import resource

import numpy as np

from hlda import HierarchicalLDA
from hlda._tree import Tree

def fit(counts, **settings):
    return HierarchicalLDA(max_iter=2, tol=0, random_state=0, **settings).fit(counts)

def fill_rows(width, n_slots):
    tree = Tree(np.array([-1] + [0] * width), 10**6)
    nodes = np.tile(np.arange(1, 1 + n_slots, dtype=np.int32), 1000)
    for first in range(0, 10**6, 1000):
        terms = np.arange(first, first + 1000, dtype=np.int32).repeat(n_slots)
        tree.add_counts(nodes, terms, np.ones_like(nodes))

small = np.eye(4, dtype=int) * 5
fit(small)
with open("/proc/self/statm") as status:
    limit = int(status.read().split()[0]) * resource.getpagesize() + 2**26
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for name, task in {
    "table": lambda: Tree(np.arange(-1, 9), 10**7),
    "dense rows": lambda: fill_rows(64, 1),
    "sparse rows": lambda: fill_rows(5000, 9),
    "search": lambda: fit(small * 10**6),
    "gibbs": lambda: fit(small * 10**6, method="gibbs"),
}.items():
    try:
        task()
    except MemoryError:
        print(name)
print(fit(small).transform(small).sum().round())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan replaces malloc")
def test_running_out_of_memory_raises_and_the_process_goes_on():
    result = subprocess.run([sys.executable, "-c", SHORT_OF_MEMORY], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == [
        *("table", "dense rows", "sparse rows", "search", "gibbs"),
        "4.0",
    ]
