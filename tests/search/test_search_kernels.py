"""The kernels of the search, against dense NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from hlda._core.embeddings import VectorModel
from hlda._kernels.neighbours import largest_in_rows, links_by_group, local_communities, nearest
from hlda._kernels.prediction import DocumentGains, excess_counts, pooled_gains
from hlda._utils.tables import indicator, unit_rows

DISCOUNT, PRIOR, TOTAL = 0.5, 10, 400


def table(dense):
    return sparse.csr_array(np.asarray(dense, np.float32))


def corpus(seed, n_leaves):
    """Counts with an empty row, each document's leaf, the leaves' counts and the root's rates."""
    rng = np.random.default_rng(seed)
    leaf = np.arange(12 * n_leaves) % n_leaves
    counts = rng.poisson(8 * rng.dirichlet(np.full(50, 0.1), n_leaves)[leaf] + 0.05)
    counts[3] = 0
    rates = (counts.sum(axis=0) + 1) / (counts.sum() + 50)
    return counts, leaf, indicator(leaf, n_leaves) @ counts, rates.astype(np.float32)


def plain_excess(counts, rates, n_words=None):
    n_words = counts.sum(axis=-1, keepdims=True) if n_words is None else n_words
    share = np.minimum(n_words / TOTAL, 0.5)
    expected = (n_words * rates - share * counts).clip(0) / (1 - share)
    return (counts - expected - np.sqrt(expected) - DISCOUNT).clip(0)


def plain_gain(document, leaf, rates, excess=None):
    excess = plain_excess(leaf, rates) if excess is None else excess
    weights = (leaf.sum() + PRIOR) * rates + excess
    return document @ np.log(weights / weights.sum() / (rates / rates.sum()))


def rounded_gains(documents, leaves, rates, step):
    excess = plain_excess(leaves, rates) / (leaves.sum(axis=1, keepdims=True) + PRIOR)
    by_word = step * np.rint(np.log1p(excess / rates) / step) - np.log1p(
        excess.sum(1, keepdims=True)
    )
    return documents @ by_word.T


def test_excess_counts():
    *_, leaves, rates = corpus(0, 5)
    assert_allclose(
        excess_counts(table(leaves), rates, TOTAL),
        plain_excess(leaves, rates)[leaves > 0],
        atol=1e-4,
    )


@pytest.mark.parametrize("n_leaves", [1, 4, 100])  # with many, rare terms take the sparse way
def test_gains_in_other_leaves(n_leaves):
    counts, _, leaves, rates = corpus(1, n_leaves)
    rows = np.arange(12, dtype=np.int64)[::-1].copy()
    gains = DocumentGains(table(leaves), rates, TOTAL)
    found = gains.of(table(counts), rows, np.full(12, -1, np.int32))
    assert_allclose(found, rounded_gains(counts[rows], leaves, rates, gains.step), atol=2e-3)
    exact = [[plain_gain(counts[row], leaf, rates) for leaf in leaves] for row in rows]
    assert np.abs(found - exact).mean() < 0.05


def test_gains_of_a_document_with_more_terms_than_sixteen_bits_can_sum():
    leaves, rates = np.kron(np.eye(2), np.full(700, 9)), np.full(1400, 1e-6, np.float32)
    documents, gains = (leaves > 0).astype(int), DocumentGains(table(leaves), rates, TOTAL)
    found = gains.of(table(documents), np.arange(2), np.full(2, -1, np.int32))
    assert_allclose(found, rounded_gains(documents, leaves, rates, gains.step), rtol=1e-4)


def test_a_document_is_left_out_of_its_own_leaf():
    counts, leaf, leaves, rates = corpus(2, 4)
    rows = np.arange(len(leaf), dtype=np.int64)
    found = DocumentGains(table(leaves), rates, TOTAL).of(
        table(counts), rows, leaf.astype(np.int32)
    )
    for document, home, gains in zip(counts, leaf, found, strict=True):
        # Only the document's own terms are counted again.
        others = leaves[home] - document
        excess = np.where(
            document > 0, plain_excess(others, rates), plain_excess(leaves[home], rates)
        )
        assert gains[home] == pytest.approx(plain_gain(document, others, rates, excess), abs=2e-3)


def test_pooled_gains_leave_out_an_average_document():
    _, leaf, leaves, rates = corpus(3, 4)
    sizes, pools = (
        np.bincount(leaf).astype(float),
        np.array([[1, 0, 0, 0], [0, 1, 0, 1], [1, 0, 1, 0]]),
    )
    found = pooled_gains(table(leaves), sizes, rates, TOTAL, table(pools))
    for pool, gain in zip(pools, found, strict=True):
        counts, size = pool @ leaves, pool @ sizes
        n_others, excess = counts.sum() * (1 - 1 / size), plain_excess(counts, rates)
        rest = plain_excess(counts - (counts / size).clip(1), rates, n_others)
        total = (excess - (counts / size).clip(max=1) * (excess - rest)).sum()
        plain = counts @ np.log1p(rest / (n_others + PRIOR) / rates)
        plain -= counts.sum() * np.log1p(total / (n_others + PRIOR) / rates.sum())
        assert gain == pytest.approx(plain, abs=0.05)


def test_largest_in_rows():
    rng = np.random.default_rng(0)
    dense = (rng.random((30, 12)) * (rng.random((30, 12)) < 0.4)).astype(np.float32)
    expected = dense * (dense >= np.sort(dense, axis=1)[:, [-4]])
    assert_array_equal(largest_in_rows(table(dense), 4).toarray(), expected)


def test_nearest():
    rng = np.random.default_rng(0)
    dense = rng.random((40, 60)) * (rng.random((40, 60)) < 0.06)
    products = dense @ dense.T
    np.fill_diagonal(products, 0)
    others, values = nearest(table(dense), table(dense.T), 5, 10, 30)
    assert_allclose(np.sort(values), np.sort(products[10:30])[:, -5:], atol=1e-6)
    held = np.take_along_axis(products[10:30], others, 1)
    assert_allclose(values[values > 0], held[values > 0], atol=1e-6)


def test_links_by_group():
    rng, rows = np.random.default_rng(0), np.array([7, 2, 9])
    links, group = rng.random((12, 12)) * (rng.random((12, 12)) < 0.6), np.arange(12) % 4 - 1
    found = links_by_group(table(links), group.astype(np.int32), 4, 3, rows)
    sums = links[rows] @ (group[:, None] == np.arange(4))
    assert_allclose(found, 3 * sums / sums.sum(axis=1, keepdims=True), atol=1e-6)


def test_local_communities():
    rng = np.random.default_rng(0)
    links = np.triu(rng.random((50, 50)) * (rng.random((50, 50)) < 0.15), 1).astype(np.float32)
    links += links.T
    degree, community = links.sum(axis=1, dtype=float), np.arange(50)
    chance = degree / degree.sum()
    for node in np.tile(np.arange(50), 3):
        old, is_other = community[node], np.arange(50) != node
        shared = np.bincount(community, links[node], 50)
        gains = shared - chance[node] * np.bincount(community, degree * is_other, 50)
        best = np.where(shared > 0, gains, -np.inf).argmax()
        community[node] = best if shared[best] and gains[best] > gains[old] + 1e-9 else old
    assert_array_equal(local_communities(table(links), degree, chance, 3), community)


def test_a_vector_is_left_out_of_its_own_leaf():
    rng, leaf = np.random.default_rng(0), np.arange(300) % 3
    vectors = unit_rows(rng.normal(size=(300, 8)) + 2 * np.eye(8)[leaf]).astype(np.float32)
    sums, sizes = indicator(leaf, 3) @ vectors, np.bincount(leaf).astype(float)
    model = VectorModel.of(sums, sizes, 30)
    at_home = model.gains(vectors, sums, sizes, leaf)[np.arange(300), leaf]
    for row in range(9):
        others = sums[[leaf[row]]] - vectors[row], sizes[[leaf[row]]] - 1
        assert at_home[row] == pytest.approx(model.gains(vectors[[row]], *others)[0, 0], abs=1e-3)
    assert_allclose(model.within(sums, sizes), np.bincount(leaf, at_home), rtol=0.01)
