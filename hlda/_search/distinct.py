"""Sets aside what carries no evidence: empty rows, copies and unused columns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np
from scipy import sparse

from hlda._core.embeddings import learned_weight
from hlda._core.fitted import Fitted, levels_of
from hlda._core.settings import PRIOR_RANGE
from hlda._search import constants
from hlda._search.score import Groups
from hlda._utils.tables import damped, indicator, leaf_profiles
from hlda._utils.threads import Map, token_spans

# With fewer distinct documents, copies make up the number: alone, they could support no leaf.
FEWEST_DOCUMENTS = 64
_MOSTLY_USED = 0.9  # of the columns. The others then change little, and are not worth a copy.


def fingerprints(
    counts: sparse.csr_array, vectors: np.ndarray | None, vocabulary: np.ndarray | None
) -> np.ndarray:
    """A 64-bit number for each row, which only its copies share. An empty row's is 0.

    Terms count by their names, if they have any, since other rows may shift their columns.
    """
    named = None
    if vocabulary is not None:
        names = (term.encode(errors="surrogatepass") for term in vocabulary)
        named = np.frombuffer(b"".join(blake2b(n, digest_size=8).digest() for n in names), "<u8")
    prints = np.zeros(counts.shape[0], np.uint64)
    for start, stop in token_spans(counts.indptr.astype(np.int64)):
        ends = counts.indptr[start : stop + 1]
        columns, repeats = counts.indices[ends[0] : ends[-1]], counts.data[ends[0] : ends[-1]]
        terms = columns.astype(np.uint64) << np.uint64(32) if named is None else named[columns]
        sums = np.append(np.uint64(0), _mixed(terms + repeats.astype(np.uint64)).cumsum())
        prints[start:stop] = np.diff(sums[ends - ends[0]])
    if vectors is not None:
        # Rounded, since an encoder's last digits vary with the batch.
        rounded = np.rint(vectors[:, :32] * 256).astype(np.int64).view(np.uint64)
        prints += rounded @ _mixed(np.arange(1, rounded.shape[1] + 1, dtype=np.uint64))
    return prints


def uniform(keys: np.ndarray, draw: int) -> np.ndarray:
    """For each key, a number from 0 to 1 that depends only on it and on the `draw`."""
    return (_mixed(_mixed(keys) + np.uint64(draw)) >> np.uint64(11)) / 2.0**53


def _mixed(numbers: np.ndarray) -> np.ndarray:
    for _ in range(2):
        numbers = (numbers ^ (numbers >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return numbers ^ (numbers >> np.uint64(29))


@dataclass(frozen=True)
class Distinct:
    """The documents that a tree is fitted to, and the way back to all the rows and columns."""

    counts: sparse.csr_array
    vectors: np.ndarray | None
    source: np.ndarray  # for each of the user's rows, the row here whose path it takes
    n_copies: np.ndarray  # for each row here, the user's rows that hold its words
    terms: np.ndarray  # the user's column of each column here
    n_terms: int
    keys: np.ndarray  # for each row here, a hash of its contents, which no other row has
    vector_weight: float
    rows: np.ndarray  # the user's row of each row here

    @classmethod
    def of(
        cls,
        counts: sparse.csr_array,
        vectors: np.ndarray | None = None,
        pins: np.ndarray | None = None,
        vocabulary: np.ndarray | None = None,
    ) -> Distinct:
        """In the order of their keys, so that the order of the rows leaves no trace.

        Rows with different `pins` are not copies, and a row with one above 0 is not empty.
        """
        prints = fingerprints(counts, vectors, vocabulary)
        if pins is not None:
            prints += _mixed(pins.astype(np.uint64) << np.uint64(32))
        rows = np.flatnonzero(prints) if prints.any() else np.arange(len(prints))
        rows = rows[np.argsort(prints[rows], kind="stable")]
        _, first, kind = np.unique(prints[rows], return_index=True, return_inverse=True)
        copy = np.arange(len(rows)) - first[kind]
        stand_in = rows[first[kind] + copy % max(1, FEWEST_DOCUMENTS // len(first))]
        kept, at, position = np.unique(stand_in, return_index=True, return_inverse=True)
        keys, is_original = _mixed(prints[kept] + copy[at].astype(np.uint64)), copy[at] == 0
        by_key = np.argsort(keys)
        weight = learned_weight(vectors, kept[by_key[is_original[by_key]]])
        kept, keys, position = kept[by_key], keys[by_key], np.argsort(by_key)[position]
        # Empty rows are dealt evenly, so that they leave the topics' shares as they are.
        source, is_empty = np.empty(len(prints), np.intp), np.ones(len(prints), bool)
        source[rows], is_empty[rows] = position, False
        source[is_empty] = position[np.linspace(0, len(rows) - 1, is_empty.sum()).astype(int)]
        n_terms = counts.shape[1]
        counts, vectors = counts[kept], None if vectors is None else vectors[kept]
        is_used = np.zeros(n_terms, bool)
        is_used[counts.indices if counts.nnz else 0] = True
        is_used |= is_used.mean() > _MOSTLY_USED
        if not is_used.all():
            column = (is_used.cumsum() - 1).astype(np.int32)[counts.indices]
            counts = sparse.csr_array(
                (counts.data, column, counts.indptr), (len(kept), is_used.sum())
            )
        n_copies, terms = np.bincount(position), np.flatnonzero(is_used)
        return cls(counts, vectors, source, n_copies, terms, n_terms, keys, weight, kept)

    def documents(self, rows: np.ndarray | slice) -> Groups:
        words, vectors = damped(self.counts[rows]), self.vectors
        sums = None if vectors is None else vectors[rows]
        return Groups.of(words, np.ones(words.shape[0]), sums, self.vector_weight)

    def pooled(self, leaf: np.ndarray, n_leaves: int, run: Map) -> Groups:
        """As `documents(...).pooled(leaf)`, without a copy of them all."""
        members = indicator(leaf, n_leaves, np.float32)
        sums = None if self.vectors is None else members @ self.vectors
        words = leaf_profiles(self.counts, leaf, n_leaves, run)
        return Groups.of(words, np.diff(members.indptr), sums, self.vector_weight)

    def sample(self, rows: np.ndarray) -> np.ndarray:
        """As many of `rows` as are searched at once, in the order of their keys."""
        rows = rows[np.argsort(self.keys[rows], kind="stable")[: constants.SAMPLE_DOCUMENTS]]
        n_entries = np.diff(self.counts.indptr)[rows].cumsum(dtype=np.int64)
        return rows[: np.searchsorted(n_entries, constants.SAMPLE_ENTRIES) + 1]

    def of_all_rows(self, values: np.ndarray) -> np.ndarray:
        return values[self.source]

    def in_all_columns(self, table: sparse.csr_array) -> sparse.csr_array:
        if len(self.terms) == self.n_terms:
            return table
        arrays = table.data, self.terms.astype(np.int32)[table.indices], table.indptr
        return sparse.csr_array(arrays, (table.shape[0], self.n_terms))

    def restored(self, fitted: Fitted, keeps_eta: bool) -> Fitted:
        """A tree of these documents, as a tree of all the user's rows and columns."""
        assert fitted.paths is not None and fitted.profiles is not None
        n_topics, paths = len(fitted.parent), self.of_all_rows(fitted.paths)
        members = indicator(fitted.paths[:, -1], n_topics, float)
        copied, profiles = np.flatnonzero(self.n_copies > 1), fitted.profiles
        if len(copied):
            copies = sparse.csr_array(members[:, copied] * (self.n_copies[copied] - 1))
            profiles = profiles + copies @ damped(self.counts[copied])
        sums = None if self.vectors is None else (members * np.bincount(self.source)) @ self.vectors
        # A learned eta keeps its total, or unused columns would flatten every topic.
        eta = (fitted.priors.eta * (1 if keeps_eta else len(self.terms) / self.n_terms)).clip(
            *PRIOR_RANGE
        )
        return replace(
            fitted,
            counts=self.in_all_columns(fitted.counts + self._counts_of_copies(fitted)),
            n_documents=np.bincount(paths.ravel(), minlength=n_topics),
            priors=replace(fitted.priors, eta=eta),
            paths=paths,
            profiles=self.in_all_columns(profiles),
            vector_sums=sums,
            vector_weight=self.vector_weight,
        )

    def _counts_of_copies(self, fitted: Fitted) -> sparse.csr_array:
        """(topics, terms): each copy's words, shared along its path as its topics draw them."""
        assert fitted.paths is not None
        rows = np.flatnonzero(self.n_copies > 1)
        cells = self.counts[rows].tocoo()
        if not cells.nnz:
            return sparse.csr_array(fitted.counts.shape)
        topics = fitted.paths[rows[cells.row]]
        terms = np.broadcast_to(cells.col[:, None], topics.shape)
        n_words = fitted.counts.sum(axis=1).clip(1e-9)
        shares = fitted.counts.tocsc()[topics.ravel(), terms.ravel()].reshape(topics.shape)
        shares = (
            shares * (fitted.priors.shares[levels_of(fitted.parent)] / n_words)[topics] + 1e-300
        )
        shares *= (cells.data * (self.n_copies[rows] - 1)[cells.row] / shares.sum(axis=1))[:, None]
        shares[shares < 1e-12] = 0
        table = sparse.csr_array(
            (shares.ravel(), (topics.ravel(), terms.ravel())), fitted.counts.shape
        )
        table.eliminate_zeros()
        return table
