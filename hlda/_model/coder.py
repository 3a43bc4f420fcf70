"""The evidence in a row for each named topic, learned from coded rows and from seed words.

It is ridge regression of one name against the rest, on words, letter 4-grams and vectors. In its
dual form one inverse serves every name, and gives each row's score with that row left out.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hlda._input.corpus import Documents
from hlda._utils.tables import unit_rows

N_BUCKETS = 1 << 16  # the 4-grams are hashed, so a model holds none of them
_N_LETTERS = 500  # of each text; a longer one has words enough
_SHARES = 0.15, 0.5, 0.35  # of words, 4-grams and vectors in the product of two rows
_CONSTANT = 0.1  # a feature that every row has
_N_TAUGHT, _N_WEIGHTS = 2500, 4000  # the most rows to learn from, and weights to keep for a name
# The penalty, and the score at which a name applies, where the answers are people's codes.
_CODED_PENALTY, _CODED_CUT = 0.5, 0.38
# The same where they are only matches of seeds, which are noisy. That score is the share of the way
# from an average row to one with a seed.
_SEEDED_PENALTY, _SEEDED_CUT = 20, 0.46
_AS_GOOD_AS_SEEDS = 5  # coded rows
# On the scale on which a name applies at 1:
LEAST = 0.55  # what the best name needs
_OF_THE_TREE = 0.3  # what a name gains when the tree puts the row there
_LEAD = 3  # that of the tree's choice over other names, where there are no coded rows
_HALF_SURE = 10  # words, at which a found topic has half that lead
_ROWS_AT_ONCE = 5000


class Verdict(NamedTuple):
    """What the evidence says of each row."""

    applies: sparse.csr_array  # (documents, names) bool
    best: np.ndarray  # the name that it should have
    evidence: np.ndarray  # for that name
    is_clear: np.ndarray  # whether the row alone would do, however rare the name
    is_strong: np.ndarray  # whether it outweighs a found topic's claim to the row


@dataclass(frozen=True)
class Coder:
    topic: np.ndarray  # (names,) int32: the fitted topic of each
    leaves: np.ndarray  # int32: those of the fit. It cannot judge one that grew later
    idf: np.ndarray  # (terms + N_BUCKETS,) float32
    weights: sparse.csr_array  # (names, terms + N_BUCKETS) float32
    mean_vector: np.ndarray  # (dimensions,) float32, with none if it goes by words
    vector_weights: np.ndarray  # (names, dimensions) float32
    intercept: np.ndarray  # (names,) float32
    seeds: sparse.csr_array  # (names, terms) float32: what a row gains by holding any of them
    quality: np.ndarray  # (names, 3) float64: coded rows; of those left out, tagged and right

    @classmethod
    def of(
        cls,
        documents: Documents,
        topic: np.ndarray,
        leaves: np.ndarray,
        codes: sparse.csr_array,
        is_coded: np.ndarray,
        seeds: sparse.csr_array,
    ) -> Coder:
        """From distinct documents, their (documents, names) `codes` and (names, terms) `seeds`."""
        counts, vectors, n_names = _counts(documents), documents.vectors, len(topic)
        frequency = np.bincount(counts.indices, minlength=counts.shape[1])
        idf = (1 + np.log((len(documents) + 1) / (frequency + 1))) * (frequency > 1)
        mean = np.zeros(0) if vectors is None else vectors.mean(axis=0)
        n_coded, has_seeds = codes.sum(axis=0), np.diff(seeds.indptr) > 0
        trust = np.where(has_seeds, _trust(n_coded), 1)
        coder = cls(
            topic.astype(np.int32),
            leaves.astype(np.int32),
            idf.astype(np.float32),
            sparse.csr_array((n_names, len(idf))),
            mean.astype(np.float32),
            np.zeros((n_names, len(mean))),
            np.zeros(n_names),
            sparse.csr_array((seeds > 0).multiply(1 - trust[:, None]), dtype=np.float32),
            np.column_stack([n_coded, np.zeros((n_names, 2))]),
        )
        if has_seeds.any():
            coder = coder._taught_by_seeds(documents, 1 - trust)
        if n_coded.any():
            coder = coder._taught_by_codes(documents, codes, np.flatnonzero(is_coded), trust)
        return coder

    def judge(self, documents: Documents, of_the_tree: np.ndarray) -> Verdict:
        """`of_the_tree` is the name that the tree has for each row, or -1."""
        # The tree has learned from the uncoded rows too, which counts most where few are coded.
        lead, verdicts = _LEAD * (1 - _trust(self.quality[:, 0])) ** 2, []
        for rows in np.array_split(np.arange(len(documents)), 1 + len(documents) // _ROWS_AT_ONCE):
            evidence, own = self._evidence(documents.only(rows)), of_the_tree[rows]
            at = np.flatnonzero(own >= 0)
            evidence[at, own[at]] += _OF_THE_TREE
            evidence[documents.is_empty[rows]] = 0
            standing = evidence.clip(max=_LEAD) + _LEAD * (evidence >= LEAST)
            standing[at, own[at]] += lead[own[at]]
            best = standing.argmax(axis=1)
            most = evidence[np.arange(len(rows)), best]
            verdicts.append((sparse.csr_array(evidence >= 1), best, most))
        applies, *rest = zip(*verdicts, strict=True)
        best, most = map(np.concatenate, rest)
        is_clear = most - _OF_THE_TREE * (best == of_the_tree) - self.intercept[best].clip(0) >= 1
        # A seed is most of a short answer, but an article on another subject holds one in passing.
        n_words = documents.counts.sum(axis=1)
        is_strong = most.clip(max=_LEAD) >= 1 + _LEAD * n_words / (n_words + _HALF_SURE)
        return Verdict(sparse.vstack(applies, format="csr"), best, most, is_clear, is_strong)

    def holds_seeds(self, documents: Documents) -> np.ndarray:
        """(documents, names) bool."""
        return (documents.in_first(self.seeds.shape[1]).counts @ self.seeds.T).toarray() > 0

    def mapped(self, topic: np.ndarray) -> Coder:
        """For another tree, given each old topic's new one. A name that has none is left out."""
        kept = np.flatnonzero(topic[self.topic] >= 0)
        leaves = np.unique(topic[self.leaves])
        by_name = "weights", "vector_weights", "intercept", "seeds", "quality"
        tables = {name: getattr(self, name)[kept] for name in by_name}
        return replace(self, topic=topic[self.topic[kept]], leaves=leaves[leaves >= 0], **tables)

    def _evidence(self, documents: Documents) -> np.ndarray:
        features, vectors = self._features(documents)
        scores = (features @ self.weights.T).toarray() + vectors @ self.vector_weights.T
        scores += self.intercept
        gain = self.seeds.max(axis=1).toarray().ravel()
        return np.where(self.holds_seeds(documents), np.maximum(scores + gain, gain), scores)

    def _features(self, documents: Documents) -> tuple[sparse.csr_array, np.ndarray]:
        n_terms, has_vectors = self.seeds.shape[1], len(self.mean_vector) > 0
        counts, shares = _counts(documents.in_first(n_terms)), np.array(_SHARES[: 2 + has_vectors])
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        words, letters, *others = np.sqrt(shares / shares.sum())
        parts = words * unit_rows(counts[:, :n_terms]), letters * unit_rows(counts[:, n_terms:])
        vectors = np.zeros((len(documents), len(self.mean_vector)))
        if has_vectors and documents.vectors is not None:
            vectors += others[0] * unit_rows(documents.vectors - self.mean_vector)
        return sparse.hstack(parts, format="csr"), vectors

    def _taught_by_codes(
        self, documents: Documents, codes: sparse.csr_array, rows: np.ndarray, trust: np.ndarray
    ) -> Coder:
        rows = rows[_sample(documents.hashes[rows], codes[rows].toarray() > 0)]
        taught, truth = documents.only(rows), codes[rows].toarray() > 0
        dual, left_out = self._ridge(taught, truth, _CODED_PENALTY)
        scale = trust * truth.any(axis=0) / _CODED_CUT
        evidence = self._evidence(taught) + scale * left_out
        tagged = evidence >= np.clip(evidence.max(axis=1, keepdims=True), LEAST, 1)
        quality = np.column_stack([table.sum(axis=0) for table in (truth, tagged, truth & tagged)])
        return replace(self._plus(taught, dual * scale), quality=quality.astype(float))

    def _taught_by_seeds(self, documents: Documents, trust: np.ndarray) -> Coder:
        """Rows that are like those with a seed get the name too."""
        taught = documents.only(_sample(documents.hashes, self.holds_seeds(documents)))
        truth = self.holds_seeds(taught)
        dual, left_out = self._ridge(taught, truth, _SEEDED_PENALTY)
        average = left_out.mean(axis=0)
        gap = (left_out * truth).sum(axis=0) / truth.sum(axis=0).clip(1) - average
        # One row with a seed, or rows with nothing else in common, say nothing of others.
        scale = np.where(gap > 1e-3, trust / _SEEDED_CUT / gap.clip(1e-3), 0)
        coder = self._plus(taught, dual * scale)
        return replace(coder, intercept=(coder.intercept - scale * average).astype(np.float32))

    def _ridge(
        self, taught: Documents, truth: np.ndarray, penalty: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (documents, names) dual weights, and the scores with each row left out in turn."""
        features, vectors = self._features(taught)
        products = (features @ features.T).toarray() + vectors @ vectors.T + _CONSTANT
        inverse = np.linalg.inv(products + penalty * np.eye(len(taught)))
        dual = inverse @ truth
        return dual, truth - dual / np.diag(inverse)[:, None]

    def _plus(self, taught: Documents, dual: np.ndarray) -> Coder:
        features, vectors = self._features(taught)
        rows = []
        for name, weights in enumerate(dual.T):
            row = weights @ features + self.weights[[name]].toarray()[0]
            row[np.argpartition(np.abs(row), -_N_WEIGHTS)[:-_N_WEIGHTS]] = 0
            rows.append(sparse.csr_array(row[None], dtype=np.float32))
        return replace(
            self,
            weights=sparse.vstack(rows, format="csr"),
            vector_weights=(self.vector_weights + dual.T @ vectors).astype(np.float32),
            intercept=(self.intercept + _CONSTANT * dual.sum(axis=0)).astype(np.float32),
        )


def _trust(n_coded: np.ndarray) -> np.ndarray:
    return n_coded / (n_coded + _AS_GOOD_AS_SEEDS)


def _sample(hashes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The rows with the lowest hashes, after an even part for each name, however rare."""
    order = np.argsort(hashes)
    is_early = truth[order] & (
        truth[order].cumsum(axis=0) <= max(_N_TAUGHT // 4 // truth.shape[1], 1)
    )
    return order[np.argsort(~is_early.any(axis=1), kind="stable")[:_N_TAUGHT]]


def _counts(documents: Documents) -> sparse.csr_array:
    """(documents, terms + N_BUCKETS) counts of words and of 4-grams."""
    texts = documents.texts or [""] * len(documents)
    whole = (text if isinstance(text, str) else " ".join(text) for text in texts)
    padded = [f" {' '.join(text[:_N_LETTERS].lower().split())} " for text in whole]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), "<u4")
    row = np.repeat(np.arange(len(padded)), [len(text) for text in padded])
    # Two texts meet at two spaces, so a 4-gram with no space inside it lies within one word.
    at = np.flatnonzero((letters[1:-2] != ord(" ")) & (letters[2:-1] != ord(" ")))
    mixed = np.zeros(len(at), np.uint32)
    for offset in range(4):
        mixed = (mixed ^ letters[at + offset]) * np.uint32(0x9E3779B1)
    where = row[at], mixed >> 16
    grams = sparse.csr_array((np.ones(len(at)), where), (len(documents), N_BUCKETS))
    return sparse.hstack([documents.counts, grams], format="csr", dtype=float)
