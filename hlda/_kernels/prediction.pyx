"""The search's objective: how well a leaf predicts a document's words without having seen it.

A leaf gives term w the weight (N + PRIOR) r_w + c_w, where N is its number of words, r_w the
root's rate and c_w the leaf's excess count: what it holds of w beyond chance.
docs/model.md has more.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset

from hlda._kernels.maths cimport fast_log, padded, prefetch
from hlda._kernels.vector cimport Kernels, Leaf, chosen_kernels

import numpy as np

cdef float PRIOR = 10  # words of the root that a leaf starts with, so that tiny ones stay modest
cdef int DENSE_FROM = 24  # a term that is in excess in one leaf in this many is added as a row
cdef enum:
    MOST_ROWS = 256  # of bytes, which 16 bits can sum


cdef struct Listed:
    int32_t leaf
    float steps


cdef inline Leaf leaf_of(float n_words, float total) noexcept nogil:
    # A large leaf has made much of the root's rate itself, so its part is taken out, up to a half.
    cdef float share = min(n_words / total, <float>0.5)
    return Leaf(n_words / (1 - share), share / (1 - share), n_words + PRIOR)


def excess_counts(profiles, const float[::1] rates, float total):
    """The excess count of each entry of `profiles`, a float32 CSR table of (leaves, terms).

    `total` is the number of words in the corpus, here and below.
    """
    cdef const Kernels* kernels = chosen_kernels()
    cdef const int32_t[::1] start = profiles.indptr, term = profiles.indices
    cdef const float[::1] count = profiles.data
    cdef float[::1] excess = np.empty(count.shape[0], np.float32)
    cdef int32_t leaf, at, first
    cdef double n_words
    with nogil:
        for leaf in range(start.shape[0] - 1):
            n_words, first = 0, start[leaf]
            for at in range(first, start[leaf + 1]):
                n_words += count[at]
                excess[at] = rates[term[at]]
            if n_words:
                kernels.excess_counts(&count[first], &excess[first], start[leaf + 1] - first,
                                      leaf_of(n_words, total))
    return np.asarray(excess)


def pooled_gains(profiles, const double[::1] sizes, const float[::1] rates, float total, pools):
    """For each row of `pools`, the nats by which its leaves together predict better than the root.

    `pools` is a CSR table of (pools, leaves). The document that is left out is an average one.
    """
    cdef const Kernels* kernels = chosen_kernels()
    cdef const int32_t[::1] start = profiles.indptr, term = profiles.indices
    cdef const float[::1] count = profiles.data
    cdef float[::1] pooled = np.zeros(rates.shape[0], np.float32)
    cdef int32_t[::1] met = np.empty(rates.shape[0] + 1, np.int32)
    cdef float[:, ::1] work = np.empty((3, padded(rates.shape[0])), np.float32)
    cdef float* held = &work[0, 0]
    cdef float* taken = &work[1, 0]
    cdef float* rate = &work[2, 0]
    cdef const int64_t[::1] first = pools.indptr.astype(np.int64)
    cdef const int32_t[::1] member = pools.indices.astype(np.int32)
    cdef double[::1] gains = np.zeros(pools.shape[0])
    cdef double sums[3]
    cdef double n_words, size
    cdef float part
    cdef Leaf rest
    cdef int64_t pool, k
    cdef int32_t leaf, at, n_met
    with nogil:
        for pool in range(gains.shape[0]):
            n_met, n_words, size = 0, 0, 0
            for k in range(first[pool], first[pool + 1]):
                leaf = member[k]
                size += sizes[leaf]
                for at in range(start[leaf], start[leaf + 1]):
                    met[n_met] = term[at]
                    n_met += (pooled[term[at]] == 0) & (count[at] > 0)
                    pooled[term[at]] += count[at]
                    n_words += count[at]
            part = 1 / max(size, 1.0)
            for k in range(n_met):
                held[k], rate[k], pooled[met[k]] = pooled[met[k]], rates[met[k]], 0
                taken[k] = held[k] * part
            for k in range(n_met, padded(n_met)):
                held[k], taken[k], rate[k] = 0, 0, 1
            rest = leaf_of(n_words * (1 - part), total)
            kernels.leave_out(held, taken, held, rate, padded(n_met), leaf_of(n_words, total),
                              rest, sums)
            gains[pool] = sums[0] - n_words * log(1 + max(sums[1] - sums[2], 0.0) / rest.mass)
    return np.asarray(gains)


@cython.final
@cython.auto_pickle(False)
cdef class DocumentGains:
    """The nats by which each leaf predicts a document better than the root. Any thread may ask.

    A word's gain in other leaves is rounded to one of 256 steps, which vectors add quickly.
    """

    cdef const Kernels* kernels
    cdef const int32_t[::1] start, term
    cdef const float[::1] count, rates, cost
    cdef double[::1] n_words, excess_total
    cdef float total
    cdef readonly float step
    # For each term: its dense row, or else where its leaves and gains start and stop.
    cdef int32_t[:, ::1] place
    cdef uint8_t[:, ::1] dense  # the first row is empty
    cdef int64_t[::1] listed

    def __init__(self, profiles, rates, total):
        self.start, self.term, self.count = profiles.indptr, profiles.indices, profiles.data
        self.kernels, self.rates, self.total = chosen_kernels(), rates, total
        self.n_words, self.excess_total = np.zeros((2, profiles.shape[0]))
        self.place = np.zeros((len(rates), 2), np.int32)
        cdef float[::1] gains = excess_counts(profiles, rates, total)
        with nogil:
            self.weigh(gains)
        self.cost = np.log1p(self.excess_total / np.add(self.n_words, PRIOR)).astype(np.float32)
        self.step = np.max(gains, initial=1e-3) / 255

        place = np.asarray(self.place)
        is_dense = DENSE_FROM * place[:, 1].astype(np.int64) > profiles.shape[0]
        n_listed = place[:, 1] * ~is_dense
        place[:, 0] = np.where(is_dense, -is_dense.cumsum(), n_listed.cumsum() - n_listed)
        place[:, 1] = place[:, 0]
        self.dense = np.zeros((is_dense.sum() + 1, (profiles.shape[0] + 32) & ~31), np.uint8)
        self.listed = np.empty(n_listed.sum() + 1, np.int64)
        with nogil:
            self.file_by_term(gains)

    cdef void weigh(self, float[::1] excess) noexcept nogil:
        # Turn excess counts into gains, and count the leaves with an excess of each term.
        cdef int32_t leaf, at
        cdef double n_words, excess_total
        cdef float mass
        for leaf in range(self.n_words.shape[0]):
            n_words, excess_total = 0, 0
            for at in range(self.start[leaf], self.start[leaf + 1]):
                n_words += self.count[at]
                excess_total += excess[at]
            self.n_words[leaf], self.excess_total[leaf] = n_words, excess_total
            mass = n_words + PRIOR
            for at in range(self.start[leaf], self.start[leaf + 1]):
                excess[at] = 1 + excess[at] / (mass * self.rates[self.term[at]])
                self.place[self.term[at], 1] += excess[at] > 1
        for at in range(excess.shape[0]):
            excess[at] = fast_log(excess[at])

    cdef void file_by_term(self, const float[::1] gains) noexcept nogil:
        cdef int32_t leaf, at
        cdef int32_t* place
        cdef uint8_t steps
        cdef float scale = 1 / self.step
        for leaf in range(self.n_words.shape[0]):
            for at in range(self.start[leaf], self.start[leaf + 1]):
                place, steps = &self.place[self.term[at], 0], <uint8_t>(gains[at] * scale + 0.5)
                if place[0] < 0:
                    self.dense[-place[0], leaf] = steps
                elif steps:
                    (<Listed*>&self.listed[0])[place[1]] = Listed(leaf, steps)
                    place[1] += 1

    def of(self, documents, const int64_t[::1] rows, const int32_t[::1] homes):
        """(rows, leaves) gains. Each row is left out of its leaf in `homes`, unless that is -1.

        `documents` is a float32 CSR table. It is fastest with the rows of a leaf together.
        """
        cdef const int32_t[::1] start = documents.indptr, term = documents.indices
        cdef const float[::1] count = documents.data
        cdef float[:, ::1] gains = np.zeros((rows.shape[0], self.cost.shape[0]), np.float32)
        cdef float[::1] at_home = np.zeros(self.rates.shape[0], np.float32)
        cdef float[:, ::1] work = np.empty((3, padded(self.rates.shape[0])), np.float32)
        cdef uint16_t[::1] sums = np.empty(self.dense.shape[1], np.uint16)
        cdef float length
        cdef int32_t i, at, first, n, home = -1
        with nogil:
            for i in range(rows.shape[0] if self.cost.shape[0] else 0):
                first, n = start[rows[i]], start[rows[i] + 1] - start[rows[i]]
                if n == 0:
                    continue
                length = self.in_all(&term[first], &count[first], n, &sums[0], &gains[i, 0])
                if homes[i] < 0:
                    continue
                if homes[i] != home:  # stale counts are of terms that this leaf's documents lack
                    home = homes[i]
                    for at in range(self.start[home], self.start[home + 1]):
                        at_home[self.term[at]] = self.count[at]
                for at in range(n):
                    work[0, at], work[1, at] = at_home[term[first + at]], count[first + at]
                    work[2, at] = self.rates[term[first + at]]
                for at in range(n, padded(n)):
                    work[0, at], work[1, at], work[2, at] = 0, 0, 1
                gains[i, home] = self.left_out(home, &work[0, 0], &work[1, 0], &work[2, 0],
                                               padded(n), length)
        return np.asarray(gains)

    cdef float in_all(self, const int32_t* terms, const float* counts, int32_t n_entries,
                      uint16_t* sums, float* out) noexcept nogil:
        # Writes a document's gain in every leaf, and returns its length.
        cdef const float* cost = &self.cost[0]
        cdef float length = 0, step = self.step
        cdef int32_t at, k
        for at in range(n_entries):
            prefetch(&self.place[terms[at], 0])
            length += counts[at]
        for k in range((n_entries + MOST_ROWS - 1) // MOST_ROWS):
            at = k * MOST_ROWS
            self.add_steps(terms + at, counts + at, min(n_entries - at, MOST_ROWS), sums, out)
        for k in range(self.cost.shape[0]):
            out[k] = step * out[k] - length * cost[k]
        return length

    cdef void add_steps(self, const int32_t* terms, const float* counts, int32_t n_entries,
                        uint16_t* sums, float* out) noexcept nogil:
        # No branch on a term's kind could be predicted, so terms are first sorted by kind, while
        # their gains are fetched.
        cdef const uint8_t* rows[MOST_ROWS + 4]
        cdef int32_t others[MOST_ROWS + 1]
        cdef const uint8_t* dense = &self.dense[0, 0]
        cdef const uint8_t* row
        cdef const int32_t* places = &self.place[0, 0]
        cdef const int32_t* place
        cdef const Listed* listed = <const Listed*>&self.listed[0]
        cdef int64_t width = self.dense.shape[1]
        cdef int32_t i, at, k, n_rows = 0, n_others = 0, n_leaves = self.cost.shape[0]
        cdef bint is_row
        cdef float n
        for at in range(n_entries):
            place = places + 2 * terms[at]
            rows[n_rows], others[n_others] = dense - min(place[0], 0) * width, at
            prefetch(rows[n_rows])
            prefetch(listed + max(place[0], 0))
            is_row = (place[0] < 0) & (counts[at] == 1)
            n_rows += is_row
            n_others += (1 - is_row) & ((place[0] < 0) | (place[0] < place[1]))
        for k in range(3):
            rows[n_rows + k] = dense
        memset(sums, 0, width * sizeof(uint16_t))
        self.kernels.add_bytes(sums, rows, n_rows, width)
        for k in range(n_leaves):
            out[k] += sums[k]
        for i in range(n_others):
            place, n = places + 2 * terms[others[i]], counts[others[i]]
            for k in range(place[0], place[1]):
                out[listed[k].leaf] += n * listed[k].steps
            if place[0] < 0:
                row = dense - place[0] * width
                for k in range(n_leaves):
                    out[k] += n * row[k]

    cdef float left_out(self, int32_t home, const float* at_home, const float* counts,
                        const float* rates, int32_t n, float length) noexcept nogil:
        cdef Leaf rest = leaf_of(max(self.n_words[home] - length, 0.0), self.total)
        cdef double sums[3]
        self.kernels.leave_out(at_home, counts, counts, rates, n,
                               leaf_of(self.n_words[home], self.total), rest, sums)
        return sums[0] - length * log(1 + max(self.excess_total[home] - sums[2], 0.0) / rest.mass)
