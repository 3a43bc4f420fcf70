"""An exact move on whole nodes: each draws a new parent, and may trade levels with it.

Moving one document at a time cannot do either. It leaves a leaf under the wrong branch for good,
and likewise a leaf that holds its branch's words while the branch holds the leaf's.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.special import betaln, gammaln

from hlda._core.settings import Priors
from hlda._core.slots import parents_of, renumbered
from hlda._tree import Tree


def reparent(
    counts: sparse.csr_array,
    paths: np.ndarray,
    levels: np.ndarray,
    priors: Priors,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """New paths and levels, after one block Gibbs step for every node below the first level."""
    paths = renumbered(paths)
    lengths = counts @ np.ones(counts.shape[1], np.int32)
    document = np.repeat(np.arange(len(paths), dtype=np.int32), lengths)
    term = np.repeat(counts.indices, counts.data)
    for level in range(2, priors.depth):
        node = paths[:, level]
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
        for chosen in rng.permutation(shape[0]).tolist():  # slot order depends on the state
            family.resample(chosen, odds[chosen], rng)
        levels = np.where(family.traded[node][document], options[1], levels)
        paths[:, level - 1] = family.parent[node]
        paths = renumbered(paths)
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
    """The nodes of one level and their parents.

    `bags[traded]` is two (nodes, terms) tables: the words that a node's documents give to its
    parent, and those that they give to the node.
    """

    def __init__(
        self, paths: np.ndarray, level: int, bags: list[list[sparse.csr_array]], priors: Priors
    ) -> None:
        parents = parents_of(paths)
        self.parent, self._sizes = parents[level], np.bincount(paths[:, level])
        n_nodes, self._n_terms = bags[0][0].shape
        self.traded = np.zeros(n_nodes, bool)
        self._bags, self._eta = bags, priors.eta[level - 1 : level + 1]
        self._gamma = priors.gamma[level - 2 : level]
        # There are never more parents than nodes, so one slot a node is enough.
        self._grandparent = np.pad(parents[level - 1], (0, n_nodes - len(parents[level - 1])))
        self._n_documents, self._n_words = np.zeros((2, n_nodes))
        self._table = Tree([parents[0], np.zeros(n_nodes, np.int32)], self._n_terms)
        for node in range(n_nodes):
            self._seat(node, 1)

    def resample(self, node: int, log_odds_of_levels: float, rng: np.random.Generator) -> None:
        """Draw the node's parent, from its grandparent's children or anew, and whether to trade."""
        self._seat(node, -1)
        grandparent = self._grandparent[self.parent[node]]
        is_free = self._n_documents == 0
        hosts = np.append(
            np.flatnonzero(~is_free & (self._grandparent == grandparent)), is_free.argmax()
        )
        guests, size = self._n_documents[hosts], self._sizes[node]
        seating = np.append(_log_rise(guests[:-1], size), np.log(self._gamma[0]) + gammaln(size))
        weights = np.array([self._log_words(node, traded, hosts) for traded in (0, 1)])
        weights += seating - _log_rise(guests + self._gamma[1], size)
        weights[1] += log_odds_of_levels
        traded, host = divmod((weights + rng.gumbel(size=weights.shape)).argmax(), len(hosts))
        self.traded[node], self.parent[node] = traded, hosts[host]
        self._grandparent[hosts[host]] = grandparent
        self._seat(node, 1)

    def _bag(self, node: int, traded: int, which: int) -> tuple[np.ndarray, np.ndarray]:
        table = self._bags[traded][which]
        span = slice(table.indptr[node], table.indptr[node + 1])
        return table.indices[span].astype(np.int32), table.data[span]

    def _seat(self, node: int, sign: int) -> None:
        (terms, times), parent = self._bag(node, int(self.traded[node]), 0), self.parent[node]
        changes = np.column_stack(np.broadcast_arrays(terms, 1, parent, sign * times))
        self._table.merge(changes.astype(np.int32))
        self._n_documents[parent] += sign * self._sizes[node]
        self._n_words[parent] += sign * times.sum()

    def _log_words(self, node: int, traded: int, hosts: np.ndarray) -> np.ndarray:
        """For each host, the log probability of the words of both bags."""
        (terms, times), kept = self._bag(node, traded, 0), self._bag(node, traded, 1)[1]
        above, own = self._eta
        alone, held = _log_rise(above, times), self._table.counts(terms).tocoo()
        gains = _log_rise(above + held.data, times[held.row]) - alone[held.row]
        return (
            alone.sum()
            + np.bincount(held.col - 1, gains, len(self.parent))[hosts]  # column 0 is the root
            - _log_rise(self._n_terms * above + self._n_words[hosts], times.sum())
            + _log_rise(own, kept).sum()
            - _log_rise(self._n_terms * own, kept.sum())
        )
