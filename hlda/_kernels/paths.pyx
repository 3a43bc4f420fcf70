"""Ranks every path for a document in one sparse pass, so that only a few need a close look."""

cimport cython

from hlda._kernels.maths cimport fast_log, prefetch
from hlda._kernels.vector cimport chosen_kernels

import numpy as np

from hlda._core.fitted import levels_of

cdef int32_t DENSE_AT = 10
cdef int32_t AHEAD = 4  # terms; a large tree's gains are far from the cache


@cython.final
@cython.auto_pickle(False)
cdef class Ranker:
    """Approximate path scores from frozen (terms, nodes) counts; a parent precedes its children.

    With the level shares at their prior mean, and one smoothing term for all nodes of a level, a
    word's log probability is a sum of gains down the path, and a node without the word gains 0.
    """

    def __init__(self, counts, parent, n_documents, priors):
        self.kernels = chosen_kernels()
        self.n_nodes = len(parent)
        self.parent = np.require(parent, np.int32, "C")
        level = levels_of(parent)
        seats = n_documents[parent] + np.concatenate([[0], priors.gamma])[level]
        with np.errstate(divide="ignore"):
            self.log_branching = np.log(n_documents / seats).astype(np.float32)
        mass = np.ones(counts.shape[0], counts.dtype) @ counts + counts.shape[0] * priors.eta[level]
        scales = priors.shares[level] / mass
        cdef const double[::1] scale = scales
        cdef double floor = np.sum(scales * priors.eta[level] * n_documents) / n_documents[0]

        sizes = np.diff(counts.indptr).astype(np.int64)
        sizes[sizes * DENSE_AT > self.n_nodes] = self.n_nodes
        self.start = np.concatenate([[0], np.cumsum(sizes)])
        self.node = np.zeros(sizes.sum() + 1, np.int32)
        self.gain = np.zeros(sizes.sum() + 1, np.float32)
        cdef const int64_t[::1] first = counts.indptr.astype(np.int64)
        cdef const int32_t[::1] nodes = np.require(counts.indices, np.int32, "C")
        cdef const float[::1] values = np.require(counts.data, np.float32, "C")
        cdef double[::1] part = np.zeros(self.n_nodes)
        cdef int64_t term, i, at
        cdef int32_t above
        cdef double mix
        with nogil:
            for term in range(first.shape[0] - 1):
                for i in range(first[term], first[term + 1]):
                    part[nodes[i]] = values[i] * scale[nodes[i]]
                for i in range(first[term], first[term + 1]):
                    mix, above = floor, self.parent[nodes[i]]
                    while above >= 0:
                        mix, above = mix + part[above], self.parent[above]
                    at = self.start[term] + i - first[term]
                    if self.start[term + 1] - self.start[term] == self.n_nodes:
                        at = self.start[term] + nodes[i]
                    else:
                        self.node[at] = nodes[i]
                    self.gain[at] = fast_log(<float>(1 + part[nodes[i]] / mix))
                for i in range(first[term], first[term + 1]):
                    part[nodes[i]] = 0

    cdef void rank(self, const int32_t* terms, const int32_t* repeats, int32_t n,
                   float* scores) noexcept nogil:
        # Writes, for every node, the log weight of the path down to it.
        cdef const int32_t* node = &self.node[0]
        cdef const float* gain = &self.gain[0]
        cdef int64_t at, first, last
        cdef int32_t i
        cdef float weight
        for i in range(self.n_nodes):
            scores[i] = self.log_branching[i]
        for i in range(n):
            prefetch(&self.start[terms[i]])
        for i in range(n):
            if i + AHEAD < n:
                first, last = self.start[terms[i + AHEAD]], self.start[terms[i + AHEAD] + 1]
                for at in range(first, min(last, first + 128), 16):
                    prefetch(gain + at)
                    prefetch(gain + at if last - first == self.n_nodes else <float*>node + at)
            first, last, weight = self.start[terms[i]], self.start[terms[i] + 1], repeats[i]
            if last - first == self.n_nodes:
                self.kernels.add_scaled(scores, gain + first, weight, self.n_nodes)
            else:
                for at in range(first, last):
                    scores[node[at]] += weight * gain[at]
        scores[0] = 0
        for i in range(1, self.n_nodes):
            scores[i] += scores[self.parent[i]]

    def scores(self, const int32_t[::1] terms, const int32_t[::1] repeats):
        """Every node's score for one document that is not empty."""
        cdef float[::1] scores = np.empty(self.n_nodes, np.float32)
        self.rank(&terms[0], &repeats[0], terms.shape[0], &scores[0])
        return np.asarray(scores)
