"""The exact moves on whole nodes: each draws a new parent, may trade levels with it, and regrows.

Moving one document at a time cannot do these. It leaves a leaf under the wrong branch for good,
and likewise a leaf that holds its branch's words while the branch holds the leaf's.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.special import betaln, gammaln

from hlda._core.paths import numbered, parents_of
from hlda._core.settings import Priors
from hlda._kernels.document import Assignments
from hlda._kernels.regrowing import Regrower
from hlda._tree import Tree


def move_nodes(before: Assignments, priors: Priors, rng: np.random.Generator) -> Assignments:
    """New assignments, after the nodes below the first level have been reparented and regrown."""
    counts = before.counts
    after = Assignments(counts, *reparent(counts, before.paths, before.levels, priors, rng))
    regrower = Regrower(after, priors)
    for level in range(2, priors.depth):
        regrower.sweep(level, rng)
    return after


def reparent(
    counts: sparse.csr_array,
    paths: np.ndarray,
    levels: np.ndarray,
    priors: Priors,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """New paths and levels, after one block Gibbs step for every node below the first level."""
    paths = numbered(paths)
    lengths = counts @ np.ones(counts.shape[1], np.int32)
    document = np.repeat(np.arange(len(paths), dtype=np.int32), lengths)
    term = np.repeat(counts.indices, counts.data)
    for level in range(2, priors.depth):
        node = paths[:, level] - paths[:, level].min()
        shape = node.max() + 1, counts.shape[1]
        trade = np.arange(priors.depth, dtype=np.uint8)
        trade[[level - 1, level]] = level, level - 1
        # Half the time only some terms trade, for a node and parent that each hold part of both.
        trading = rng.random(shape[1]) < rng.choice([0.5, 1])
        options = levels, np.where(trading[term], trade[levels], levels)
        bags = [
            [
                sparse.csr_array(
                    (np.ones(at.sum(), np.int32), (node[document[at]], term[at])), shape
                )
                for at in (option == level - 1, option == level)
            ]
            for option in options
        ]
        kept, traded = (_log_levels(document, option, len(paths), priors) for option in options)
        family, odds = _Family(paths, level, bags, priors), np.bincount(node, traded - kept)
        for chosen in rng.permutation(shape[0]).tolist():  # their order depends on the state
            family.resample(chosen, odds[chosen], rng)
        levels = np.where(family.traded[node][document], options[1], levels)
        paths[:, level - 1] = family.parent[node]
        paths = numbered(paths)
    return paths, levels


def _log_levels(
    document: np.ndarray, levels: np.ndarray, n_documents: int, priors: Priors
) -> np.ndarray:
    """Each document's log probability of its tokens' levels, less a constant."""
    totals = np.column_stack(
        [np.bincount(document[levels == k], minlength=n_documents) for k in range(priors.depth)]
    )
    deeper = totals.sum(axis=1, keepdims=True) - totals.cumsum(axis=1)
    return betaln(priors.stop + totals[:, :-1], priors.go + deeper[:, :-1]).sum(axis=1)


def _log_rise(start: np.ndarray | float, steps: np.ndarray | float) -> np.ndarray:
    return gammaln(start + steps) - gammaln(start)


class _Family:
    """The nodes of one level and their parents, each counted from 0.

    `bags[traded]` is two (nodes, terms) tables: the words that a node's documents give to its
    parent, and those that they give to the node.
    """

    def __init__(
        self, paths: np.ndarray, level: int, bags: list[list[sparse.csr_array]], priors: Priors
    ) -> None:
        n_nodes, self._n_terms = bags[0][0].shape
        parent, (above, first) = parents_of(paths), paths[:, level - 1 : level + 1].min(axis=0)
        self.parent = parent[first : first + n_nodes] - above
        self._sizes = np.bincount(paths[:, level] - first)
        self.traded = np.zeros(n_nodes, bool)
        self._bags, self._eta = bags, priors.eta[level - 1 : level + 1]
        self._gamma = priors.gamma[level - 2 : level]
        # There are never more parents than nodes, so that is all the room that they need.
        self._grandparent = np.pad(parent[above:first], (0, n_nodes - (first - above)))
        self._n_documents, self._n_words = np.zeros((2, n_nodes))
        self._table = Tree(np.append(-1, np.zeros(n_nodes, int)), self._n_terms)
        for node in range(n_nodes):
            self._add(node, 1)

    def resample(self, node: int, log_odds_of_levels: float, rng: np.random.Generator) -> None:
        """Draw the node's parent, from its grandparent's children or anew, and whether to trade."""
        self._add(node, -1)
        grandparent = self._grandparent[self.parent[node]]
        is_free = self._n_documents == 0
        hosts = np.append(
            np.flatnonzero(~is_free & (self._grandparent == grandparent)), is_free.argmax()
        )
        customers, size = self._n_documents[hosts], self._sizes[node]
        joining = np.append(_log_rise(customers[:-1], size), np.log(self._gamma[0]) + gammaln(size))
        weights = np.array([self._log_words(node, traded, hosts) for traded in (0, 1)])
        weights += joining - _log_rise(customers + self._gamma[1], size)
        weights[1] += log_odds_of_levels
        traded, host = divmod((weights + rng.gumbel(size=weights.shape)).argmax(), len(hosts))
        self.traded[node], self.parent[node] = traded, hosts[host]
        self._grandparent[hosts[host]] = grandparent
        self._add(node, 1)

    def _bag(self, node: int, traded: int, which: int) -> tuple[np.ndarray, np.ndarray]:
        table = self._bags[traded][which]
        span = slice(table.indptr[node], table.indptr[node + 1])
        return table.indices[span].astype(np.int32), table.data[span]

    def _add(self, node: int, sign: int) -> None:
        (terms, times), parent = self._bag(node, int(self.traded[node]), 0), self.parent[node]
        self._table.add_counts(np.full_like(terms, 1 + parent), terms, sign * times)
        self._n_documents[parent] += sign * self._sizes[node]
        self._n_words[parent] += sign * times.sum()

    def _log_words(self, node: int, traded: int, hosts: np.ndarray) -> np.ndarray:
        """For each host, the log probability of the words of both bags."""
        (terms, times), kept = self._bag(node, traded, 0), self._bag(node, traded, 1)[1]
        above, below = self._eta
        alone, held = _log_rise(above, times), self._table.counts(terms).tocoo()
        gains = _log_rise(above + held.data, times[held.row]) - alone[held.row]
        return (
            alone.sum()
            + np.bincount(held.col - 1, gains, len(self.parent))[hosts]  # column 0 is the root
            - _log_rise(self._n_terms * above + self._n_words[hosts], times.sum())
            + _log_rise(below, kept).sum()
            - _log_rise(self._n_terms * below, kept.sum())
        )
