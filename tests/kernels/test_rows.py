"""The kernels on sparse rows, against dense NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from hlda._kernels.rows import (
    all_products,
    paired_products,
    squared_lengths,
    summed_rows,
    unit_tfidf,
)
from hlda._utils.tables import indicator


@pytest.fixture(params=[0, 0.1, 0.9])
def counts(request):
    """With an empty row, an unused term and counts of every size."""
    rng = np.random.default_rng(0)
    dense = rng.choice([1, 1, 2, 255, 256, 9000], (30, 20)) * (rng.random((30, 20)) < request.param)
    dense[3] = dense[:, 5] = 0
    return dense.astype(np.int32)


def table(dense):
    return sparse.csr_array(dense.astype(np.float32))


def test_unit_tfidf(counts):
    idf, further = np.linspace(1, 5, 20, dtype=np.float32), np.arange(30.0) + 1
    weights = (1 + np.log(counts.clip(1))) * (counts > 0) * idf
    expected = weights / np.sqrt((weights**2).sum(axis=1) + further)[:, None]
    assert_allclose(unit_tfidf(sparse.csr_array(counts), idf, further).toarray(), expected, 1e-5)


def test_squared_lengths(counts):
    assert_allclose(squared_lengths(table(counts)), (counts**2.0).sum(axis=1), 1e-6)


def test_summed_rows_leave_out_group_minus_one(counts):
    group = np.arange(30) % 5 - 1
    expected = [counts[group == k].sum(axis=0) for k in range(5)]
    members = indicator(group, 5, np.float32)
    assert_array_equal(summed_rows(table(counts), members).toarray(), expected)


def test_all_products(counts):
    expected = counts.astype(float) @ counts.T
    np.fill_diagonal(expected, 0)
    assert_allclose(all_products(table(counts)), expected, 1e-5)


def test_paired_products(counts):
    other_of = np.random.default_rng(1).integers(-1, 6, 30)
    expected = (counts.astype(float) * counts[:6][other_of]).sum(axis=1)
    assert_allclose(paired_products(table(counts), table(counts[:6]), other_of), expected, 1e-6)
    with pytest.raises(IndexError):
        paired_products(table(counts), table(counts[:5]), other_of)
