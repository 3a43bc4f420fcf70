"""The Chinese restaurant process and its relatives against their closed forms."""

import math

import numpy as np
import pytest
import reference
from reference import Model, p_value, renumber
from scipy import stats

from hlda import processes


def tree_probabilities(n_customers, gamma):
    model = Model(1, (1,) * (len(gamma) + 1), gamma)
    trees = reference.all_trees(n_customers, model.depth)
    return {tree: math.exp(model.log_paths(tree)) for tree in trees}


def as_tree(labels):
    return renumber([(0, label) for label in labels.tolist()])


def test_a_partition_by_hand():
    # 1 * 1/3 * 2/4 * 2/5
    assert processes.crp_log_probability(["a", "a", "b", "a"], 2) == pytest.approx(math.log(1 / 15))
    assert processes.crp_log_probability([7, 3, 3, 3], 2) == pytest.approx(math.log(1 / 15))
    assert processes.crp_log_probability([]) == 0


@pytest.mark.parametrize("gamma", [(0.7,), (0.5, 2.0), (1.5, 0.3, 0.9)])
def test_nested_probabilities_follow_the_seating_rule_and_sum_to_one(gamma):
    expected = tree_probabilities(4, gamma)
    found = {tree: math.exp(processes.nested_crp_log_probability(tree, gamma)) for tree in expected}
    assert found == pytest.approx(expected)
    assert sum(found.values()) == pytest.approx(1)


def test_nested_labels_need_only_differ_between_siblings():
    local = processes.nested_crp_log_probability([[0, 0, 0], [0, 1, 0], [0, 1, 1]])
    assert local == processes.nested_crp_log_probability([[0, 1, 3], [0, 2, 4], [0, 2, 5]])


def by_seating(rng):
    return processes.sample_crp(5, 1.4, random_state=rng)


def by_urn(rng):
    return processes.sample_polya_urn(5, lambda rng, size: rng.random(size), 1.4, random_state=rng)


def by_sticks(rng):
    return rng.choice(60, size=5, p=processes.sample_sticks(60, 1.4, random_state=rng))


@pytest.mark.parametrize("draw", [by_seating, by_urn, by_sticks])
def test_all_three_forms_draw_the_same_partitions(draw):
    rng = np.random.default_rng(0)
    draws = [as_tree(draw(rng)) for _ in range(4000)]
    assert p_value(draws, tree_probabilities(5, (1.4,))) > 1e-4
    assert p_value(draws, tree_probabilities(5, (1.0,))) < 1e-4


def test_nested_draws_match_their_probabilities():
    rng = np.random.default_rng(0)
    draws = [processes.sample_nested_crp(4, 3, (0.6, 2), random_state=rng) for _ in range(4000)]
    trees = [renumber(paths.tolist()) for paths in draws]
    assert p_value(trees, tree_probabilities(4, (0.6, 2))) > 1e-4


def test_nested_ids_run_level_by_level_and_have_one_parent():
    paths = processes.sample_nested_crp(500, depth=5, random_state=0)
    assert np.array_equal(np.unique(paths), np.arange(paths.max() + 1))
    assert (paths.max(axis=0)[:-1] < paths.min(axis=0)[1:]).all()
    assert len(np.unique(paths, axis=0)) == len(np.unique(paths[:, -1]))


@pytest.mark.parametrize("gamma", [1e-6, 0.5, 30, 2e5, 1e18])
@pytest.mark.parametrize("n", [0, 1, 1000])
def test_expected_tables_is_the_sum_of_opening_chances(n, gamma):
    expected = math.fsum(gamma / (gamma + m) for m in range(n))
    assert processes.expected_tables(n, gamma) == pytest.approx(expected, rel=1e-8)


def test_large_seatings_open_the_expected_number_of_tables():
    opened = [processes.sample_crp(20_000, 50, random_state=seed).max() + 1 for seed in range(30)]
    assert stats.ttest_1samp(opened, processes.expected_tables(20_000, 50)).pvalue > 1e-4


def test_each_draw_from_the_urn_follows_the_base():
    rng = np.random.default_rng(0)

    def base(rng, size):
        return rng.normal(size=(size, 2))

    last = [processes.sample_polya_urn(8, base, random_state=rng)[-1, 1] for _ in range(500)]
    assert stats.kstest(last, "norm").pvalue > 1e-4


def test_edges():
    assert processes.sample_crp(0).shape == (0,)
    assert processes.sample_nested_crp(3, depth=1).tolist() == [[0], [0], [0]]
    assert processes.sample_sticks(1).tolist() == [1]
    assert processes.sample_crp(4, 1e-300).tolist() == [0, 0, 0, 0]
    assert processes.sample_crp(4, 1e300).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: processes.sample_crp(-1), "n_customers"),
        (lambda: processes.sample_crp(2.5), "n_customers"),
        (lambda: processes.sample_crp(3, np.nan), "gamma"),
        (lambda: processes.expected_tables(3, 0), "gamma"),
        (lambda: processes.sample_sticks(0), "n_sticks"),
        (lambda: processes.sample_nested_crp(3, 3, (1, 1, 1)), "gamma"),
        (lambda: processes.sample_nested_crp(3, 0), "depth"),
        (lambda: processes.sample_polya_urn(3, lambda rng, size: 1.0), "base"),
        (lambda: processes.crp_log_probability([[0]]), "tables"),
        (lambda: processes.nested_crp_log_probability([0, 1]), "paths"),
        (lambda: processes.nested_crp_log_probability([[0, 1], [1, 2]]), "root"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
