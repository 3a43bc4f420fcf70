"""Finds leaves. Moves propose a split, a merge or another assignment, and the score decides."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from hlda._kernels.neighbours import largest_in_rows, links_by_group
from hlda._search import constants
from hlda._search.distinct import fingerprints
from hlda._search.graph import communities, neighbour_graph
from hlda._search.score import Assigner, Choices, Groups, Objective, Scores, is_too_small
from hlda._utils.progress import progress_bar
from hlda._utils.tables import unit_rows
from hlda._utils.threads import Map, even_spans


def find_leaves(
    counts: sparse.csr_array,
    vectors: np.ndarray | None,
    known: Groups | None,
    resolution: float,
    run: Map,
) -> tuple[np.ndarray, Groups]:
    """Each document's leaf; and the leaves, of which the `known` ones come first.

    A sample is searched and the rest are placed. Those that fit worst are then searched too.
    The leaves that are returned hold only the documents searched.
    """

    def documents(rows: np.ndarray) -> Groups:
        return Groups.of_documents(counts[rows], None if vectors is None else vectors[rows])

    def search(rows: np.ndarray, known: Groups, share: float = 1) -> Groups:
        chosen = documents(rows)
        start = place(chosen, known, run).best if len(known) else np.zeros(len(rows), np.int32)
        leaf_search = LeafSearch(chosen, known, resolution, run)
        leaf[rows] = leaf_search.find(start, share)
        return leaf_search.leaves(leaf[rows])

    order, leaf = sampling_order(counts, vectors), np.empty(counts.shape[0], np.int32)
    n_sampled = sample_size(np.diff(counts.indptr)[order])
    known = documents(order[:0]) if known is None else known
    leaves = search(order[:n_sampled], known, n_sampled / len(order))
    if n_sampled == len(order):
        return leaf, leaves
    fit, log_rates = np.full(len(leaf), np.inf), np.log(leaves.words.sum(axis=0) + 0.5)
    assigner, rest = Assigner(Objective.of(leaves, 1), leaves), np.sort(order[n_sampled:])
    with progress_bar("Placing", "document", len(rest), unit_scale=True) as bar:
        for rows in np.array_split(rest, 1 + len(rest) // n_sampled):
            chosen = documents(rows)
            leaf[rows], gain, *_ = assigner.choose(chosen, None, run)
            # The log probability a word, up to a constant, so that unfamiliar words count too.
            fit[rows] = (gain + chosen.words @ log_rates) / chosen.words.sum(axis=1).clip(1)
            bar.update(len(rows))
    n_misfits = min(len(rest), 1 + int(constants.MISFITS * n_sampled))
    return leaf, search(np.sort(np.argsort(fit, kind="stable")[:n_misfits]), leaves)


def place(documents: Groups, leaves: Groups, run: Map, more: Scores | None = None) -> Choices:
    """The choices of documents that no leaf holds yet."""
    objective = Objective.of(leaves.followed_by(documents), 1)
    return Assigner(objective, leaves).choose(documents, None, run, more)


def document_spans(counts: sparse.csr_array) -> list[slice]:
    """Runs of rows, each with no more entries than a sample."""
    n_spans = 1 + counts.nnz // constants.SAMPLE_ENTRIES
    return [slice(*span) for span in even_spans(counts.indptr, 0, counts.shape[0], n_spans)]


def sampling_order(counts: sparse.csr_array, vectors: np.ndarray | None) -> np.ndarray:
    """The rows, shuffled by their contents."""
    return np.argsort(fingerprints(counts, vectors), kind="stable")


def sample_size(n_entries: np.ndarray) -> int:
    """How many documents are searched, of those with these numbers of distinct terms."""
    within = np.searchsorted(n_entries.cumsum(dtype=np.int64), constants.SAMPLE_ENTRIES) + 1
    return min(int(within), constants.SAMPLE_DOCUMENTS, len(n_entries))


class LeafSearch:
    """Assigns documents to `known` leaves, which keep their numbers and words, and to new ones."""

    def __init__(self, documents: Groups, known: Groups, resolution: float, run: Map) -> None:
        documents = documents.without_lone_terms(known)
        self._documents, self._n_known, self._run = documents, len(known), run
        self._everything = known.followed_by(documents) if len(known) else documents
        self._objective = Objective.of(self._everything, resolution)

    def leaves(self, leaf: np.ndarray) -> Groups:
        return self._everything.pooled(np.append(np.arange(self._n_known), leaf), run=self._run)

    def find(self, start: np.ndarray, share: float = 1) -> np.ndarray:
        """Each document's leaf. The documents are a `share` of the corpus."""
        leaf = self._climb(start, share)
        return leaf if self._n_known or self._beats_noise(leaf) else start

    def _climb(self, start: np.ndarray, share: float) -> np.ndarray:
        """A round is kept if it raises the objective above the last."""
        leaf, within = start, np.zeros_like(start)
        resolution = min(
            constants.LOUVAIN_RESOLUTION * self._objective.resolution**0.5,
            constants.MOST_LOUVAIN_RESOLUTION,
        )
        with progress_bar("Finding topics", "step", 1 + 2 * constants.ROUNDS) as bar:
            graph = neighbour_graph(self._documents, self._run)
            pull = graph.copy()
            pull.data *= constants.PULL / graph.sum(axis=1).repeat(np.diff(graph.indptr))
            bar.update()
            for round_ in range(constants.ROUNDS):
                trial = self._split(within, communities(graph, within, resolution))
                trial, choices = self._reassign(trial, pull, constants.PASSES)
                if round_ == 0:
                    n_new = max(1, trial.max() + 1 - self._n_known)
                    priced = partial(
                        self._objective.priced, self._documents, choices.total, n_new, share
                    )
                    self._objective = priced(choices.overlap)
                    best = self._score(leaf, self._choices(leaf)) if self._n_known else -np.inf
                bar.update()
                trial, choices = self._reassign(self._merge(trial), pull, constants.LAST_PASSES)
                self._objective = priced(choices.overlap)
                trial, score = self._without_idle(self._merge(trial))
                bar.update()
                if score <= best:
                    break
                best, leaf, within = score, trial, trial
        return leaf

    def _beats_noise(self, leaf: np.ndarray) -> bool:
        """Whether the leaves gain clearly more than those found with the words shuffled."""
        documents, spare = self._documents, self._gain_a_word(leaf) - constants.LEAST_GAIN
        document_frequency = np.bincount(documents.words.indices)
        thinness = (1 / document_frequency[document_frequency > 0]).sum() / max(
            documents.words.nnz, 1
        )
        if not 0 < spare < constants.MOST_NOISE * thinness:
            return spare > 0
        resolution = self._objective.resolution
        noise = LeafSearch(documents.shuffled(), documents[:0], resolution, self._run)
        return spare > constants.OVER_NOISE * noise._gain_a_word(noise._climb(0 * leaf, 1))

    def _gain_a_word(self, leaf: np.ndarray) -> float:
        """The nats by which the leaves, as a mixture, predict documents better than one topic."""
        tested, leaves = self._documents[: constants.N_TESTED], self.leaves(leaf)
        gain = Assigner(self._objective, leaves).of_mixture(tested, leaf[: len(tested)], self._run)
        return float(gain / max(tested.words.data.sum(dtype=float), 1))

    def _choices(self, leaf: np.ndarray, more: Scores | None = None) -> Choices:
        assigner = Assigner(self._objective, self.leaves(leaf))
        return assigner.choose(self._documents, leaf, self._run, more)

    def _score(self, leaf: np.ndarray, choices: Choices) -> float:
        sizes = np.bincount(np.append(np.arange(self._n_known), leaf), self._everything.sizes)
        return choices.total + self._objective.of_sizes(sizes, constants.SIZE_PRIOR).sum()

    def _split(self, within: np.ndarray, community: np.ndarray) -> np.ndarray:
        """Each community becomes a leaf, and so do the documents of a set that are in none."""
        is_alone = np.bincount(community)[community] == 1
        piece = np.where(is_alone, len(community) + within, community)
        return self._compact(self._n_known + piece)

    def _reassign(
        self, leaf: np.ndarray, pull: sparse.csr_array, n_passes: int
    ) -> tuple[np.ndarray, Choices]:
        """Each document's best leaf, and the choices of the last pass."""
        for _ in range(n_passes):
            n_leaves = max(self._n_known, leaf.max() + 1)
            pulled = partial(links_by_group, pull, group=leaf, n_groups=n_leaves)
            choices = self._choices(leaf, pulled)
            leaf, before = self._compact(choices.best), leaf
            if np.array_equal(leaf, before):
                break
        return leaf, choices

    def _without_idle(self, leaf: np.ndarray) -> tuple[np.ndarray, float]:
        """Remove the new leaves that are tiny or do not beat the root by their cost, and score.

        The latter gather documents that are mostly the root's, which in the model may sit anywhere.
        """
        choices = self._choices(leaf)
        is_idle = np.bincount(leaf, choices.gain, self._n_known) < self._objective.cost
        is_idle |= is_too_small(
            np.bincount(leaf, minlength=self._n_known), self._objective.resolution
        )
        is_idle[: self._n_known] = False
        # With one other leaf this would be a merge, and those have been weighed.
        if is_idle.any() and np.count_nonzero(~is_idle) > 1:
            best = self._choices(leaf, lambda _: np.where(is_idle, -np.inf, 0)).best
            leaf = self._compact(np.where(is_idle[leaf], best, leaf))
            choices = self._choices(leaf)
        return leaf, self._score(leaf, choices)

    def _merge(self, leaf: np.ndarray) -> np.ndarray:
        leaves = self.leaves(leaf)
        objective = self._objective.under(leaves)
        number, names = np.arange(len(leaves)), np.arange(len(leaves))
        worth = objective.of_pools(leaves, number[:, None], self._run)
        excess = replace(
            leaves, words=largest_in_rows(objective.excess(leaves), constants.TERMS_A_LEAF)
        )
        weighed: dict[tuple[int, int], float] = {}  # by names, which change with a leaf's words
        n_known, usual = self._n_known, np.inf
        if n_known > 1:
            closest = self._cosines(excess[:n_known], np.arange(n_known)).max(axis=1)
            usual = max(closest.mean(), constants.LEAST_CLOSENESS)
        while len(leaves) > max(1, n_known):
            pairs, closeness = self._close_pairs(excess)
            keys = list(map(tuple, names[pairs].tolist()))
            fresh = [at for at, key in enumerate(keys) if key not in weighed]
            found = objective.of_pools(leaves, pairs[fresh], self._run)
            weighed.update(zip([keys[at] for at in fresh], found, strict=True))
            joined = np.array([weighed[key] for key in keys])
            saved = objective.surcharge(closeness, np.where(pairs[:, 0] < n_known, usual, np.inf))
            chosen = _best_matches(pairs, joined - worth[pairs].sum(axis=1) + saved)
            if not chosen:
                break
            host, (hosts, guests) = np.arange(len(leaves)), pairs[chosen].T
            host[guests], worth[hosts] = hosts, joined[chosen]
            names[hosts] = names.max() + 1 + np.arange(len(hosts))
            kept, host = np.unique(host, return_inverse=True)
            number, leaves = host[number], leaves.pooled(host, run=self._run)
            excess = excess.pooled(host)
            worth, names = worth[kept], names[kept]
        return number[leaf].astype(np.int32)

    def _close_pairs(self, excess: Groups) -> tuple[np.ndarray, np.ndarray]:
        """(pairs, 2) of leaves, of which two known are no pair; and each pair's cosine."""
        new = np.arange(self._n_known, len(excess))
        close = self._cosines(excess, new)
        close += 1e-6 * excess.sizes / excess.sizes.sum()  # with nothing in common, the largest
        n = min(constants.N_PARTNERS, len(excess) - 1)
        near = np.argpartition(-close, n, axis=1)[:, :n]
        pairs = np.unique(np.sort(np.column_stack([new.repeat(n), near.ravel()]), axis=1), axis=0)
        return pairs, close[pairs[:, 1] - self._n_known, pairs[:, 0]]

    def _cosines(self, excess: Groups, rows: np.ndarray) -> np.ndarray:
        """(rows, leaves), for leaves of excess counts only. None is close to itself."""
        words = largest_in_rows(excess.words, constants.TERMS_A_LEAF)
        words.eliminate_zeros()
        words.data **= 0.5
        words = unit_rows(words)
        vectors = unit_rows(self._objective.vectors.centred(excess.vectors, excess.sizes))
        close = (words[rows] @ words.T).toarray() + vectors[rows] @ vectors.T
        close[np.arange(len(rows)), rows] = -np.inf
        return close

    def _compact(self, leaf: np.ndarray) -> np.ndarray:
        is_used = np.bincount(np.append(np.arange(self._n_known), leaf)) > 0
        return (np.cumsum(is_used, dtype=np.int32) - 1)[leaf]


def _best_matches(pairs: np.ndarray, gains: np.ndarray) -> list[int]:
    """Pairs that gain, share no leaf, and are the best that one of their leaves has."""
    chosen, seen, taken = [], set[int](), set[int]()
    for at in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)].tolist():
        pair = pairs[at].tolist()
        if taken.isdisjoint(pair) and not seen.issuperset(pair):
            chosen.append(at)
            taken.update(pair)
        seen.update(pair)
    return chosen
