"""The centre of each group of documents, and how like it a document is.

Likeness is a cosine, in TF-IDF and between centred vectors. A document's unknown words count in its
length and match nothing, so they are evidence against every group.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._input.corpus import Documents
from hlda._kernels.rows import paired_products, squared_lengths, summed_rows, unit_tfidf
from hlda._utils.tables import indicator, presence, unit_rows, with_small_indices
from hlda._utils.threads import even_spans

_VECTOR_SHARE = 2 / 3  # of the likeness of a document that has a vector
_TINY = 1e-6
_ENTRIES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Centres:
    words: sparse.csr_array  # (groups, terms) float32: summed unit rows of TF-IDF
    vectors: np.ndarray | None  # (groups, dimensions) float32: summed centred unit vectors
    document_frequency: np.ndarray  # (terms,) int64
    n_documents: int  # that the frequencies are of
    mean_vector: np.ndarray | None  # (dimensions,) float32

    @classmethod
    def of(cls, documents: Documents, group: np.ndarray, n_groups: int) -> Centres:
        """A document of group -1 is in none, and has no say in the weights."""
        counts, vectors, is_in, mean = documents.counts, documents.vectors, group >= 0, None
        if vectors is not None:
            mean = vectors.mean(axis=0, dtype=float, where=is_in[:, None]).astype(np.float32)
        frequency = (is_in @ presence(counts)).astype(np.int64)
        empty = cls(sparse.csr_array((0, counts.shape[1])), None, frequency, int(is_in.sum()), mean)
        return empty.of_others(documents, group, n_groups)

    @classmethod
    def of_profiles(cls, fitted: Fitted) -> Centres:
        """The nearest thing for a model of an older format, whose documents are gone."""
        assert fitted.profiles is not None
        n_documents, sums, mean = int(fitted.n_documents[0]), fitted.vector_sums, None
        frequency = np.rint(fitted.profiles.sum(axis=0)).astype(np.int64).clip(max=n_documents)
        words = fitted.profiles.multiply(1 + np.log((n_documents + 1) / (frequency + 1)))
        sizes = sparse.diags_array(fitted.n_documents.astype(float))
        words = sparse.csr_array(sizes @ unit_rows(sparse.csr_array(words)), dtype=np.float32)
        if sums is not None:
            mean = (sums.sum(axis=0) / n_documents).astype(np.float32)
            sums = (sums - sizes @ (sums.any(axis=1, keepdims=True) * mean)).astype(np.float32)
        return cls(words, sums, frequency, n_documents, mean)

    def of_others(self, documents: Documents, group: np.ndarray, n_groups: int) -> Centres:
        """The centres of other documents, weighted and centred as these are."""
        members, tables, sums = indicator(group, n_groups, np.float32), [], []
        # A few groups at a time, since the weights of all the documents would take much memory.
        n_spans = 1 + documents.counts.nnz // _ENTRIES_AT_ONCE
        for start, stop in even_spans(members.indptr, 0, n_groups, n_spans) or [(0, 0)]:
            rows = members[start:stop].indices
            words, vectors = self._rows(documents.only(rows))
            some = indicator(group[rows] - start, stop - start, np.float32)
            tables.append(summed_rows(words, some))
            if self.mean_vector is not None:
                blank = np.zeros((stop - start, len(self.mean_vector)), np.float32)
                sums.append(blank if vectors is None else some @ vectors)
        words = sparse.vstack(tables, format="csr")
        return replace(self, words=words, vectors=np.vstack(sums) if sums else None)

    def regrouped(self, members: sparse.csr_array) -> Centres:
        """`members` has a row for each new group, with a one for each old group in it."""
        members = with_small_indices(members).astype(np.float32)
        vectors = None if self.vectors is None else members @ self.vectors
        return replace(self, words=sparse.csr_array(members @ self.words), vectors=vectors)

    def joined(self, other: Centres) -> Centres:
        """The groups of both, with the weights of the second, unless the first has more terms."""
        wider = self if self.words.shape[1] > other.words.shape[1] else other
        tables = [
            sparse.csr_array(
                (part.data, part.indices, part.indptr), (part.shape[0], wider.words.shape[1])
            )
            for part in (self.words, other.words)
        ]
        vectors = None
        if self.vectors is not None and other.vectors is not None:
            vectors = np.vstack([self.vectors, other.vectors])
        return replace(wider, words=sparse.vstack(tables, format="csr"), vectors=vectors)

    def widened(self, documents: Documents) -> Centres:
        """For `of_others` on documents with further terms, which weigh as unknown ones."""
        n_new = documents.counts.shape[1] - len(self.document_frequency)
        return replace(self, document_frequency=np.pad(self.document_frequency, (0, n_new)))

    def counting(self, documents: Documents) -> Centres:
        """With these documents in the frequencies too. They may have further terms."""
        frequency = np.bincount(documents.counts.indices, minlength=documents.counts.shape[1])
        frequency[: len(self.document_frequency)] += self.document_frequency
        n_documents = self.n_documents + len(documents)
        return replace(self, document_frequency=frequency, n_documents=n_documents)

    def likeness(self, documents: Documents, groups: np.ndarray) -> np.ndarray:
        """The likeness of each document to each group in its row of `groups`."""
        return _blend(*self._cosines(documents, groups, leave_out=False))

    def likeness_along(
        self, documents: Documents, paths: np.ndarray, leave_out: bool
    ) -> np.ndarray:
        """(documents, depth - 1): the likeness to each path, down to each level below the root.

        With `leave_out`, each document is on its path, and is first taken out of the centres.
        """
        by_words, by_vectors = self._cosines(documents, paths, leave_out)
        mean = by_words[:, 1:].cumsum(axis=1) / np.arange(1, paths.shape[1])
        # Words that every topic uses are weak evidence for one. Centring has done this for vectors.
        mean *= mean.clip(0) / (mean + by_words[:, :1]).clip(_TINY)
        return _blend(mean, None if by_vectors is None else by_vectors[:, 1:])

    def likeness_to_all(self, documents: Documents) -> np.ndarray:
        """(documents, groups), for a few groups."""
        return self.likeness(documents, np.tile(np.arange(len(self)), (len(documents), 1)))

    def __len__(self) -> int:
        return int(self.words.shape[0])

    def _cosines(
        self, documents: Documents, groups: np.ndarray, leave_out: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        words, vectors = self._rows(documents)
        own = squared_lengths(words)[:, None] if leave_out else None
        products = np.column_stack([paired_products(words, self.words, k) for k in groups.T])
        by_words = _normalised(products, squared_lengths(self.words)[groups], own)
        if vectors is None or self.vectors is None:
            return by_words, None
        own = _squares(vectors)[:, None] if leave_out else None
        products = np.column_stack([(vectors * self.vectors[k]).sum(axis=1) for k in groups.T])
        return by_words, _normalised(products, _squares(self.vectors)[groups], own)

    def _rows(self, documents: Documents) -> tuple[sparse.csr_array, np.ndarray | None]:
        """Unit rows of TF-IDF, without the part that unknown words take; and centred vectors."""
        documents = documents.in_first(len(self.document_frequency))
        counts, vectors = documents.counts, documents.vectors
        idf_of_unknown = np.log(self.n_documents + 1) + 1
        idf = (idf_of_unknown - np.log(self.document_frequency + 1)).astype(np.float32)
        words = unit_tfidf(counts, idf, documents.n_unknown * idf_of_unknown**2)
        if vectors is None or self.mean_vector is None:
            return words, None
        return words, unit_rows((vectors - self.mean_vector) * vectors.any(axis=1, keepdims=True))


def _blend(by_words: np.ndarray, by_vectors: np.ndarray | None) -> np.ndarray:
    return by_words if by_vectors is None else by_words + _VECTOR_SHARE * (by_vectors - by_words)


def _normalised(products: np.ndarray, squares: np.ndarray, own: np.ndarray | None) -> np.ndarray:
    if own is not None:
        products, squares = products - own, squares - 2 * products + own
    return np.where(squares > 1e3 * _TINY, products / np.sqrt(squares.clip(_TINY)), 0)


def _squares(vectors: np.ndarray) -> np.ndarray:
    return np.square(vectors).sum(axis=1, dtype=float)
