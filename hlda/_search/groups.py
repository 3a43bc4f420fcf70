"""What the search knows of a document or a leaf: its words, size and embeddings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._kernels.prediction import summed_rows
from hlda._search import constants
from hlda._utils.randomness import stream
from hlda._utils.tables import damped, indicator, leaf_profiles
from hlda._utils.threads import Map, even_spans


@dataclass(frozen=True)
class Groups:
    """Sets of documents, one a row. A document is a set of one."""

    words: sparse.csr_array  # (rows, terms) float32: damped counts
    sizes: np.ndarray  # (rows,) float64: documents
    vectors: np.ndarray  # (rows, dimensions) float32: summed embeddings; no columns without them

    @classmethod
    def of_documents(cls, counts: sparse.csr_array, vectors: np.ndarray | None = None) -> Groups:
        return cls._of(damped(counts), np.ones(counts.shape[0]), vectors)

    @classmethod
    def of_profiles(
        cls, counts: sparse.csr_array, leaf: np.ndarray, n_leaves: int, run: Map
    ) -> Groups:
        """As `of_documents(counts).pooled(leaf)`, without a copy of all the documents."""
        sizes = np.bincount(leaf, minlength=n_leaves).astype(float)
        return cls._of(leaf_profiles(counts, leaf, n_leaves, run), sizes, None)

    @classmethod
    def of_leaves(cls, fitted: Fitted, leaves: np.ndarray) -> Groups:
        assert fitted.profiles is not None
        sums = None if fitted.vector_sums is None else fitted.vector_sums[leaves]
        return cls._of(fitted.profiles[leaves], fitted.n_documents[leaves].astype(float), sums)

    @classmethod
    def _of(cls, words: sparse.csr_array, sizes: np.ndarray, vectors: np.ndarray | None) -> Groups:
        kinds = (words.data, np.float32), (words.indices, np.int32), (words.indptr, np.int32)
        arrays = tuple(np.ascontiguousarray(array, kind) for array, kind in kinds)
        vectors = np.empty((len(sizes), 0)) if vectors is None else vectors
        return cls(sparse.csr_array(arrays, words.shape), sizes, np.asarray(vectors, np.float32))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: np.ndarray | slice) -> Groups:
        return Groups(self.words[rows], self.sizes[rows], self.vectors[rows])

    def pooled(
        self, group: np.ndarray, n_groups: int | None = None, run: Map | None = None
    ) -> Groups:
        """One row for each group. Rows of group -1 are left out."""
        members = indicator(group, n_groups or group.max(initial=-1) + 1, np.float32)
        if run is None or run.n_threads == 1 or self.words.nnz < constants.SCORE_CELLS:
            words = summed_rows(self.words, members)
        else:
            spans = even_spans(members.indptr, 0, members.shape[0], run.n_threads)
            parts = run(partial(summed_rows, self.words), [members[slice(*span)] for span in spans])
            words = sparse.vstack(parts, format="csr")
        return Groups(words, members @ self.sizes, members @ self.vectors)

    def without_lone_terms(self, others: Groups) -> Groups:
        """Less the terms that only one row holds, of these and `others`: nothing predicts them."""
        words, n_terms = self.words.copy(), self.words.shape[1]
        holders = sum(
            np.bincount(table.indices, minlength=n_terms) for table in (words, others.words)
        )
        words.data *= (np.asarray(holders) > 1)[words.indices]
        words.eliminate_zeros()
        return replace(self, words=words)

    def shuffled(self) -> Groups:
        """With the words dealt out afresh, the same way every time."""
        words = self.words.copy()
        words.indices = stream(0).permutation(words.indices)
        words.has_canonical_format = words.has_sorted_indices = False
        words.sum_duplicates()
        return replace(self, words=words)

    def followed_by(self, other: Groups) -> Groups:
        return Groups._of(
            sparse.vstack([self.words, other.words], format="csr"),
            np.concatenate([self.sizes, other.sizes]),
            np.concatenate([self.vectors, other.vectors]),
        )
