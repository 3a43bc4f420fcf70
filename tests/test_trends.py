"""Findings on simulated rows, where the truth is known."""

import numpy as np
import pytest
from scipy import sparse, stats

from hlda import TopicTree, trends

N_TOPICS = 20
TREE = TopicTree([-1] + [0] * N_TOPICS, np.eye(N_TOPICS + 1), [N_TOPICS] + [1] * N_TOPICS, 0.1)
USUAL = 1 / np.arange(2, N_TOPICS + 2) / np.sum(1 / np.arange(2, N_TOPICS + 2))  # 19% to 1.8%
MONTHS = np.array([f"2024-{month:02}" for month in range(1, 13)])


def paths(rng, is_doubled, topic=5):
    """Where `is_doubled`, one topic has twice its usual share of 6%."""
    topics = 1 + rng.choice(N_TOPICS, len(is_doubled), p=USUAL)
    usual = USUAL[topic - 1]
    topics[is_doubled & (rng.random(len(topics)) < usual / (1 - usual))] = topic
    return np.column_stack([0 * topics, topics])


def test_the_documents_of_a_low_share_are_those_of_the_group_named():
    by = np.arange(3000) % 3
    topics = np.where(np.arange(3000) < np.where(by == 0, 90, 900), 1, 2 + np.arange(3000) % 7)
    shares = trends.count(TREE, np.column_stack([0 * topics, topics]), by)
    found = next(finding for finding in trends.findings(shares) if finding.topic == 1)
    assert "is 3.0% (30 of 1,000) of 0" in found.sentence
    assert found.documents.tolist() == [*range(0, 90, 3)]


@pytest.mark.parametrize("kind", ["groups", "small groups", "periods", "weighted", "two-way"])
def test_chance_is_seldom_a_finding(kind):
    rng, n_alarms = np.random.default_rng(0), 0
    for _ in range(40):
        by, options = rng.integers(10, size=1500), {}
        if kind == "small groups":
            by = rng.geometric(0.3, 1500)
        elif kind == "periods":
            by, options = MONTHS[by], {"period": "month"}
        elif kind == "weighted":
            options = {"weights": rng.lognormal(0, 1, 1500)}
        elif kind == "two-way":
            options = {"within": rng.integers(3, size=1500)}
        shares = trends.count(TREE, paths(rng, np.zeros(1500, bool)), by, **options)
        n_alarms += bool(trends.findings(shares))
    assert n_alarms <= 2


@pytest.mark.parametrize(
    ("doubled", "as_dates", "words"),
    [
        ([3], False, "of 3, against"),
        ([3], True, "spiked to"),
        ([6, 7, 8, 9, 10, 11], True, "rose from"),
    ],
)
def test_a_doubling_is_found(doubled, as_dates, words):
    rng, n_found = np.random.default_rng(0), 0
    for _ in range(10):
        group = rng.integers(12, size=15_000)
        placed = paths(rng, np.isin(group, doubled))
        by, period = (MONTHS[group], "month") if as_dates else (group, None)
        found = trends.findings(trends.count(TREE, placed, by, period=period))
        if found and found[0].topic == 5 and words in found[0].sentence:
            assert (placed[found[0].documents, 1] == 5).all()
            n_found += np.isin(group[found[0].documents], doubled).mean() > 0.8
    assert n_found >= 8


def test_dates_are_compared_within_the_other_column_in_either_order():
    rng = np.random.default_rng(0)
    month, desk = MONTHS[rng.integers(2, size=12_000)], rng.choice(["north", "south"], 12_000)
    placed = paths(rng, (month == "2024-02") & (desk == "south"))
    for by, within in (month, desk), (desk, month):
        first, *_ = trends.findings(trends.count(TREE, placed, by, within=within, period="month"))
        assert first.sentence.startswith(f"Within south, “{TREE.label(5)}” rose")


def test_means_have_students_interval_and_only_a_real_one_stands_out():
    rng = np.random.default_rng(0)
    placed = paths(rng, np.zeros(3000, bool))
    values = rng.normal(size=3000) - 0.5 * (placed[:, 1] == 5)
    values[::7] = np.nan
    means = trends.means(trends.count(TREE, placed, values=values))
    own = stats.ttest_1samp(values[placed[:, 1] == 5], 0, nan_policy="omit").confidence_interval()
    assert (means["topic"][0], means["differs"]) == (5, ["lower"] + [""] * (N_TOPICS - 1))
    assert (means["low"][0], means["high"][0]) == pytest.approx(own)


def test_the_scale_of_the_weights_has_no_say_and_uneven_ones_widen_the_intervals():
    rng = np.random.default_rng(0)
    placed, weights = paths(rng, np.zeros(2000, bool)), rng.lognormal(0, 1, 2000)
    plain, even, uneven = (
        trends.count(TREE, placed, weights=given).shares()
        for given in (None, np.full(2000, 500), weights)
    )
    np.testing.assert_allclose(even, plain)
    assert uneven[0, 0, 0] == pytest.approx(np.average(placed[:, 1] == 1, weights=weights))
    assert (uneven[2] - uneven[1]).mean() > 1.5 * (plain[2] - plain[1]).mean()
    with pytest.raises(ValueError, match="none may be missing"):
        trends.count(TREE, placed, weights=weights * np.nan)


def test_under_tags_a_row_counts_for_each_of_its_topics():
    tags = np.zeros((4, len(TREE)), bool)
    tags[0, [1, 2]] = tags[1, 1] = True
    table = trends.count(TREE, sparse.csr_array(tags), is_empty=[0, 0, 0, 1]).table()
    assert table["documents"][[0, 1, -2, -1]].tolist() == [2, 1, 1, 1]
    assert table["share"][:2].tolist() == pytest.approx([2 / 3, 1 / 3])
