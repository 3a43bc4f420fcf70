"""Tells which leaves of a free tree the names cover, and which are about something else."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hlda._search.steering import constants
from hlda._utils.tables import indicator


def covering(evidence: sparse.csr_array, branch: np.ndarray, leaf: np.ndarray) -> sparse.csr_array:
    """(leaves, entries): above 0 where a name covers a leaf.

    The name must support the leaf's branch, and the leaf too unless the branch's names are broad.
    So a stray seed claims nothing, and a broad name needs no seed in every leaf.
    """
    branch_of = branch[np.unique(leaf, return_index=True)[1]]
    at_leaf, at_branch = _support(evidence, leaf), _support(evidence, branch)
    is_taken = _breadth(evidence, branch, leaf, at_branch) > constants.BREADTH
    at_branch = at_branch[branch_of]
    return sparse.csr_array(at_branch.multiply(at_leaf) + at_branch * is_taken[branch_of, None])


def _support(evidence: sparse.csr_array, node: np.ndarray) -> sparse.csr_array:
    """(nodes, entries): 1 where a name's evidence is dense, beside where most of it lies."""
    total = sparse.csr_array(indicator(node, node.max() + 1, float) @ evidence)
    density = _per_document(total, node)
    usual = density.multiply(total).sum(axis=0) / total.sum(axis=0).clip(1e-30)
    density.data = (density.data >= constants.SUPPORT * usual[density.indices]).astype(float)
    return density


def _breadth(
    evidence: sparse.csr_array, branch: np.ndarray, leaf: np.ndarray, at_branch: sparse.csr_array
) -> np.ndarray:
    """For each branch, the share of it over which a name that supports it is spread, on average.

    The smaller that share, the denser a name's pairs of documents are in leaves, beside the
    branch. Counting pairs keeps the estimate fair when there are only a few pins.
    """
    evidence = sparse.csr_array(evidence.multiply(at_branch[branch]))

    def pairs(node: np.ndarray) -> np.ndarray:
        members = indicator(node, node.max() + 1, float)
        total = ((members @ evidence).power(2) - members @ evidence.power(2)).sum(axis=1)
        return (total / np.bincount(node) ** 2)[node]

    return np.bincount(branch, pairs(branch)) / np.bincount(branch, pairs(leaf)).clip(1e-9)


def _per_document(table: sparse.csr_array, node: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1 / np.bincount(node).clip(1)) @ table)
