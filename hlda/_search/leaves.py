"""Finds leaves: several subsamples are searched, and the leaves that recur in them are kept."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hlda._kernels.neighbours import links_by_group
from hlda._kernels.rows import all_products
from hlda._search import constants
from hlda._search.distinct import Distinct, uniform
from hlda._search.graph import alike, communities, dendrogram, neighbour_graph
from hlda._search.score import Choices, Groups, Score
from hlda._utils.progress import progress_bar
from hlda._utils.randomness import stream
from hlda._utils.tables import indicator, unit_rows
from hlda._utils.threads import Map

_N_TESTED = 300  # held-out documents of a subsample, which show any subjects clearly enough


class Version(NamedTuple):
    """The leaves that one subsample gave."""

    leaves: Groups
    overlap: sparse.csr_array  # (final leaves, these leaves): the documents that they share


class Found(NamedTuple):
    leaf: np.ndarray  # of each document
    leaves: Groups  # the known ones first. They hold only the documents that were searched.
    versions: list[Version]


def find_leaves(
    corpus: Distinct, rows: np.ndarray, known: Groups | None, resolution: float, run: Map
) -> Found:
    """Leaves for these `rows`. A sample is searched, and the rest are placed.

    Those that fit worst are then searched too.
    """
    sample, leaf = corpus.sample(rows), np.empty(len(corpus.keys), np.int32)
    resolution *= (len(rows) / len(sample)) ** constants.GROWTH
    found = _Search(corpus, sample, known, resolution, run).consensus()
    leaf[sample], rest = found.leaf, np.setdiff1d(rows, sample)
    if not len(rest):
        return found._replace(leaf=leaf[rows])
    score, fit = Score(found.leaves), np.full(len(leaf), np.inf)
    log_rates = np.log(found.leaves.words.sum(axis=0) + 0.5) + score.root_gains  # of the root
    with progress_bar("Placing", "document", len(rest), unit_scale=True) as bar:
        for part in np.array_split(rest, 1 + len(rest) // len(sample)):
            documents = corpus.documents(part)
            leaf[part], gain, _ = score.choose(documents, run=run)
            # The log probability a word, up to a constant, so that unfamiliar words count too.
            fit[part] = (gain + documents.words @ log_rates) / documents.words.sum(axis=1).clip(1)
            bar.update(len(part))
    n_misfits = min(len(rest), 1 + int(constants.MISFITS * len(sample)))
    misfits = corpus.sample(np.lexsort((corpus.keys, fit))[:n_misfits])
    leaf[misfits], leaves, _ = _Search(corpus, misfits, found.leaves, resolution, run).consensus()
    return Found(leaf[rows], leaves, found.versions)


class _Result(NamedTuple):
    """What the search of one subsample gives, for all the documents."""

    leaf: np.ndarray
    leaves: Groups
    cost: float  # of a leaf
    lead: np.ndarray  # in nats, of held-out documents over the same with their words shuffled


class _Search:
    """Assigns documents to `known` leaves, which keep their numbers and words, and to new ones.

    A document whose leaf is -1 has none yet.
    """

    def __init__(
        self, corpus: Distinct, rows: np.ndarray, known: Groups | None, resolution: float, run: Map
    ) -> None:
        documents = corpus.documents(rows)
        known = documents[:0] if known is None else known
        self._documents = documents = documents.without_lone_terms(known)
        self._everything, self._n_known = known.followed_by(documents), len(known)
        self._keys, self._resolution, self._run = corpus.keys[rows], resolution, run
        self._graph = neighbour_graph(documents, uniform(self._keys, 0), run)

    def consensus(self) -> Found:
        """The leaves that recur, less those that do not pay their cost; or a single leaf."""
        with progress_bar("Finding topics", "subsample", constants.N_SUBSAMPLES) as bar:

            def search(number: int) -> _Result:
                result = self._subsample(number)
                bar.update()
                return result

            labels, found, costs, leads = zip(
                *self._run(search, range(constants.N_SUBSAMPLES)), strict=True
            )
        leaf = self._recurring(np.column_stack(labels))
        if not self._n_known and (leaf.max() < 1 or not self._is_significant(leads)):
            return Found(0 * leaf, self._leaves(0 * leaf), [])
        leaf = self._reassigned(leaf, self._run)
        leaf = self._reassigned(self._without_idle(leaf, float(np.mean(costs))), self._run)
        members = indicator(leaf, max(self._n_known, leaf.max() + 1), np.float32)
        versions = [
            Version(leaves, sparse.csr_array(members @ indicator(each, len(leaves)).T))
            for each, leaves in zip(labels, found, strict=True)
        ]
        return Found(leaf, self._leaves(leaf), versions)

    def _subsample(self, number: int) -> _Result:
        """Its fine leaves, merged where that pays."""
        leaf, lead = self._fine_leaves(number)
        score = Score(self._leaves(leaf))
        cost, prior_weight = self._prices(score)
        for _ in range(3):  # merged leaves have clearer cosines, but more rounds would snowball
            merged = self._merged(score, cost, prior_weight)
            if merged.max() + 1 == len(merged):
                break
            leaf, score = merged[leaf], Score(score.leaves.pooled(merged))
        return _Result(leaf, score.leaves, cost, lead)

    def _fine_leaves(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """Cut a subsample's graph into communities, reassign, and place the other documents."""
        # In each round of four, the subsamples take turns on one circle, and so overlap evenly.
        position = (uniform(self._keys, 1 + number // 4) + number / 4) % 1
        is_in = position < np.clip(constants.SUBSAMPLE_DOCUMENTS / len(position), 0.5, 0.75)
        rows, held_out = np.flatnonzero(is_in), np.flatnonzero(~is_in)
        rows = rows[np.argsort(uniform(self._keys[rows], 100 + number))]
        leaf, lead = np.full(len(is_in), -1, np.int32), np.empty(0)
        if len(rows):
            fine = min(len(rows) / constants.DOCUMENTS_A_RESOLUTION, constants.LOUVAIN_RESOLUTION)
            fine = max(fine, 1) * np.clip(self._resolution, 1, 9) ** 0.5
            found = communities(self._graph[rows][:, rows], fine)
            leaf[rows] = np.where(np.bincount(found)[found] > 1, self._n_known + found, -1)
        if leaf.max() < 0:
            leaf[:] = self._n_known
        leaf = self._reassigned(self._compact(leaf), rows=rows)
        score = Score(self._leaves(leaf))
        if not self._n_known:
            tested = self._documents[held_out[:_N_TESTED]]
            lead = score.of_new(tested) - score.of_new(_shuffled(tested, number))
        return self._choices(score, leaf, rows=held_out).best, lead

    def _prices(self, score: Score) -> tuple[float, float]:
        """The cost of a leaf, and the weight of the size prior in a merge, for these fine leaves.

        Sorting documents by any one word gains as much as the entropy of the sorting. The less the
        leaves gain beyond that, the more of them share only a phrase, and the more is charged.
        """
        sizes, gain = score.leaves.sizes, max(score.of_words(), 1e-9)
        entropy = -sizes @ np.log(sizes.clip(1) / sizes.sum())
        phrases = min(entropy / gain / constants.PHRASE_SHARE, 1) ** constants.PHRASE_POWER
        documents, n_documents = self._documents, len(self._documents)
        n_words = documents.words.data.sum(dtype=float)
        n_dimensions = documents.vector_weight * n_documents if documents.vectors.size else 0
        cost = constants.COST_A_WORD * (n_words + n_dimensions)
        cost += constants.COST_IN_DOCUMENTS * n_words / n_documents
        cost += constants.COST_OF_PHRASES * phrases * n_documents
        weight = max(phrases, constants.LEAST_PRIOR) / max(self._resolution, 1) ** 0.5
        return cost / self._resolution - constants.CREDIT * phrases**0.5, weight

    def _merged(self, score: Score, cost: float, prior_weight: float) -> np.ndarray:
        """Each leaf's new number, at the best cut through a dendrogram of the related leaves."""
        n_leaves, n_known = len(score.leaves), self._n_known
        number = np.arange(n_leaves)
        if n_leaves < 2:
            return number
        roots = score.excess.copy()
        np.sqrt(roots.data, out=roots.data)
        cosines = score.leaves.with_vector_cosines(all_products(unit_rows(roots)))
        cosines[:n_known, :n_known] = 0
        merges = dendrogram(cosines)
        is_related = 1 - merges[:, 2] > constants.RELATED * min(self._resolution, 1)
        pairs, members = merges[is_related, :2].astype(int).tolist(), number[:, None].tolist()
        for a, b in pairs:
            members.append(members[a] + members[b])
        flat, starts = np.concatenate(members), np.cumsum([0, *map(len, members)])
        pools = sparse.csr_array((np.ones(len(flat), np.float32), flat, starts))
        best = score.of_pools(pools, prior_weight) - cost
        best[pools @ (number < n_known) > 1] = -np.inf
        for node, (a, b) in enumerate(pairs, start=n_leaves):
            if best[node] > best[a] + best[b]:
                number[members[node]] = min(members[node])
            else:
                best[node] = best[a] + best[b]
        return np.unique(number, return_inverse=True)[1].astype(np.int32)

    def _recurring(self, labels: np.ndarray) -> np.ndarray:
        """Each document's new leaf, from its (documents, subsamples) ones, where enough agree."""
        widths = labels.max(axis=0) + 1
        ids = labels + widths.cumsum() - widths
        members = sparse.vstack(list(map(indicator, labels.T, widths)), "csr", np.float32)
        group = alike(members, constants.SAME_LEAF)
        votes = np.where(labels < self._n_known, -1, group[ids])
        n_alike = (votes[:, :, None] == votes[:, None]).sum(axis=2)
        # A tie goes to the group that recurs more, and then to the larger.
        rank = np.lexsort((np.bincount(group, members.sum(axis=1)), np.bincount(group))).argsort()
        chosen = votes[np.arange(len(votes)), (n_alike + rank[votes] / len(rank)).argmax(axis=1)]
        is_agreed = (chosen >= 0) & (n_alike.max(axis=1) >= constants.RECURRENCES)
        return self._compact(np.where(is_agreed, self._n_known + chosen, -1))

    def _is_significant(self, leads: tuple[np.ndarray, ...]) -> bool:
        """Whether held-out documents show subjects. One that is held out often counts once."""
        lead = np.concatenate(leads)
        n_documents = min(len(lead), len(self._documents))
        return (
            n_documents > 0 and lead.mean() * n_documents**0.5 > constants.SIGNIFICANCE * lead.std()
        )

    def _without_idle(self, leaf: np.ndarray, cost: float) -> np.ndarray:
        """Without the new leaves whose documents would lose less than `cost` by going elsewhere."""
        choices = Score(self._leaves(leaf)).choose(self._documents, leaf, run=self._run)
        worth = np.bincount(leaf, choices.margin, self._n_known)
        worth[: self._n_known] = np.inf
        # Each is weighed as if the others stayed, so half of them do.
        is_idle = worth < min(cost, np.sort(worth)[len(worth) // 2])
        return self._compact(np.where(is_idle[leaf], -1, leaf))

    def _reassigned(
        self, leaf: np.ndarray, run: Map | None = None, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """After two passes in which each document takes its best leaf. More would fit noise."""
        for _ in range(2):
            leaf = self._compact(self._choices(Score(self._leaves(leaf)), leaf, run, rows).best)
        return leaf

    def _choices(
        self, score: Score, leaf: np.ndarray, run: Map | None = None, rows: np.ndarray | None = None
    ) -> Choices:
        pull = partial(links_by_group, self._graph, leaf, len(score.leaves), constants.PULL)
        return score.choose(self._documents, leaf, pull, run, rows)

    def _leaves(self, leaf: np.ndarray) -> Groups:
        return self._everything.pooled(np.append(np.arange(self._n_known), leaf))

    def _compact(self, leaf: np.ndarray) -> np.ndarray:
        """With no number unused."""
        is_used = np.bincount(np.append(np.arange(self._n_known), leaf[leaf >= 0])) > 0
        return np.append(is_used.cumsum() - 1, -1).astype(np.int32)[leaf]


def _shuffled(documents: Groups, seed: int) -> Groups:
    """With the words, and each dimension of the embeddings, dealt out afresh."""
    rng, words = stream(seed), documents.words.copy()
    words.indices, words.has_sorted_indices = rng.permutation(words.indices), False
    words.sort_indices()
    cells = words.tocoo()  # counts are damped, so a term that is dealt twice counts once
    words.data[1:] *= (np.diff(cells.row) != 0) | (np.diff(cells.col) != 0)
    return replace(documents, words=words, vectors=rng.permuted(documents.vectors, axis=0))
