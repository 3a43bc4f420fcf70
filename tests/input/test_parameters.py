"""Parameters are checked and honoured, and a poor result is warned of."""

import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from hlda import HierarchicalLDA, TreeShapeWarning

BAD = {
    "depth": [0, 33, 2.0, True, None, "deep"],
    "resolution": [0, -1, np.nan, 1e9, "auto", None],
    "outline": [["a"], "a", 1],
    "new_branches": ["no", None],
    "other": [-0.1, 0.9, None, "none", True],
    "branching": [0, 2.5, (3,), (3, -1), "many", 10**9],
    "alpha": [0, -1, np.nan, np.inf, (1, 1), (1, np.nan, 1), None, "1", 10**400],
    "eta": [1e-9, [[1, 1, 1]], np.ones((3, 1)), {1, 2, 3}, 1j],
    "gamma": [(1, 1, 1), 1e9, True],
    "level_prior": ["stick"],
    "gem_mean": [0, 1, np.nan],
    "gem_scale": [0, (1, 2)],
    "method": ["fast", None],
    "init": ["random"],
    "max_iter": [0, 1.5],
    "tol": [-1, np.nan, "auto"],
    "encoder": ["", 3, b"name", str, len],
    "vectorizer": ["count", dict],
    "sparse_output": ["no"],
    "callback": [3],
    "checkpoint": [1],
    "checkpoint_interval": [-1],
    "n_jobs": [0, 1.5],
    "random_state": [-1, "seed"],
    "verbose": [-1, "loud"],
    "warm_start": ["yes"],
}


@pytest.mark.parametrize("name", HierarchicalLDA().get_params())
def test_a_bad_value_is_refused_by_name(name):
    for value in BAD[name]:
        with pytest.raises(ValueError, match=f"^{name}"):
            HierarchicalLDA(**{name: value}).fit([[1, 2]])


@pytest.mark.parametrize("method", ["auto", "gibbs"])
def test_given_priors_stay_fixed(counts, quick, method):
    model = quick(alpha=2, eta=np.array([1, 0.5, 0.25]), gamma=[1, 2], method=method).fit(counts)
    assert_array_equal(model.alpha_, [2, 2, 2])
    assert_array_equal(model.eta_, [1, 0.5, 0.25])
    assert_array_equal(model.gamma_, [1, 2])


def test_under_gem_alpha_is_the_scale_times_the_expected_shares(counts, quick):
    model = quick(level_prior="gem", gem_mean=0.5, gem_scale=8).fit(counts)
    assert_allclose(model.alpha_, [4, 2, 2])


@pytest.mark.parametrize(
    "changes",
    [{"alpha": 1, "level_prior": "gem"}, {"gem_mean": 0.3}, {"init": "prior", "branching": 2}],
)
def test_a_value_without_effect_is_warned_of(quick, changes):
    with pytest.warns(UserWarning, match=f"{next(iter(changes))} has no effect"):
        quick(**changes).fit([[1, 2]])


@pytest.mark.filterwarnings("ignore:init has no effect")
def test_branching_decides_the_start_whatever_init_says(counts, quick, assert_same_fit):
    settings = {"method": "gibbs", "branching": 2}
    assert_same_fit(quick(init="prior", **settings).fit(counts), quick(**settings).fit(counts))


def test_the_tree_does_not_depend_on_n_jobs(counts, quick, assert_same_fit):
    for n_jobs in (3, -1):
        assert_same_fit(quick(n_jobs=n_jobs).fit(counts), quick().fit(counts))


@pytest.mark.parametrize(
    "make", [np.random.RandomState, np.random.default_rng, lambda s: s + 2**70]
)
def test_each_kind_of_random_state_decides_the_chain(counts, quick, make):
    first, again, other = (
        quick(random_state=make(seed), method="gibbs").fit(counts).history_["log_joint"]
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


def test_the_default_fit_stops_by_itself_with_no_warning(counts):
    with warnings.catch_warnings(action="error"):
        model = HierarchicalLDA(random_state=0).fit(counts)
    assert model.n_iter_ < model.max_iter


def test_running_out_of_sweeps_is_warned_of_unless_tol_is_zero(counts, quick):
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        quick(max_iter=1, tol=1e-3).fit(counts)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        assert quick(max_iter=3).fit(counts).n_iter_ == 3


def test_a_collapsed_tree_names_the_setting_to_change(counts, quick):
    with pytest.warns(TreeShapeWarning, match="collapsed.*raise gamma"):
        quick(method="gibbs", init="prior", gamma=1e-6, eta=1000).fit(counts)
    with warnings.catch_warnings(action="error", category=TreeShapeWarning):
        quick(branching=(1, 4)).fit(counts)


def test_a_shattered_tree_names_the_setting_to_change(counts, quick):
    with pytest.warns(TreeShapeWarning, match="shattered.*lower gamma"):
        quick(method="gibbs", init="prior", gamma=1e5, eta=100).fit(counts)


def test_a_tree_shattered_under_a_sampled_eta_says_to_fix_it(counts, quick):
    with pytest.warns(TreeShapeWarning, match="shattered.*fix eta"):
        quick(method="gibbs", init="prior", gamma=1e6).fit(counts)


def test_the_search_is_told_to_change_priors_unless_branching_fixes_its_shape(quick):
    one_subject, unrelated = np.ones((40, 5), int), 50 * np.eye(40, dtype=int)
    for shape, counts, branching in (
        ("collapsed", one_subject, "auto"),
        ("shattered", unrelated, 40),
    ):
        with pytest.warns(TreeShapeWarning, match=f"{shape}.*branching") as caught:
            quick(depth=2, branching=branching, eta=0.1, gamma=1).fit(counts)
        names_priors = re.search(r"\b(eta|gamma)\b", str(caught[0].message))
        assert bool(names_priors) == (branching == "auto")
