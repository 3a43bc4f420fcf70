"""The level step for documents whose paths are fixed, taken in the order of the tree.

The counts of one path lie side by side in a table with a row for every term. It changes only where
the next document's path differs, so the step looks nothing up.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from hlda._kernels.document cimport Assignments, Hyper, Tokens, draw_levels, hyper_of
from hlda._kernels.maths cimport prefetch, stream_of
from hlda._kernels.vector cimport Kernels, Upcoming, chosen_kernels
from hlda._tree cimport MAX_DEPTH

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class Stretch:
    """Documents `rows`, in which those of a node are together, with a private copy of the counts.

    `table` is (nodes, terms) int32 CSR, with a cell for every term of a node's documents, and
    `n_words` has the nodes' totals. `first_node` is the node of each level's first slot. A stretch
    writes only its own documents' levels, so threads can take one each.
    """

    cdef Assignments corpus
    cdef const int64_t[::1] rows, start, n_words, first_node
    cdef const int32_t[::1] term, old
    cdef int32_t[::1] counts, token_terms, changes
    cdef int64_t[::1] change_start
    cdef int32_t n_terms
    cdef int64_t node[MAX_DEPTH]
    cdef int64_t words[MAX_DEPTH]
    cdef Tokens tokens
    cdef object nodes

    def __init__(self, Assignments corpus not None, rows, table, n_words, first_node):
        self.corpus, self.rows, self.n_words, self.first_node = corpus, rows, n_words, first_node
        self.start, self.term, self.old = table.indptr.astype(np.int64), table.indices, table.data
        self.n_terms, self.tokens.stride = table.shape[1], (corpus.depth + 3) & ~3
        self.counts = np.zeros(self.n_terms * self.tokens.stride, np.int32)
        self.token_terms = np.empty(corpus.longest + 1, np.int32)
        self.tokens.entry_of = &self.token_terms[0]
        self.tokens.before = self.tokens.after = &self.counts[0]
        is_visited = np.zeros(table.shape[0], bool)
        is_visited[corpus.paths[rows] + first_node] = True
        self.nodes = np.flatnonzero(is_visited)
        self.change_start = np.append(0, (np.diff(self.start) * is_visited).cumsum())
        self.changes = np.empty(self.change_start[table.shape[0]], np.int32)

    def count(self):
        """Add the documents' words. Returns the nodes met, and the change to each one's cells."""
        cdef int64_t i, token
        cdef int32_t* counts = self.tokens.after
        with nogil:
            for i in range(self.rows.shape[0]):
                self.load(i)
                for token in range(self.tokens.n):
                    counts[self.token_terms[token] * self.tokens.stride
                           + self.tokens.levels[token]] += 1
        return self.finish()

    def resample(self, priors, uint64_t seed, bint plain=False):
        """Draw every word's level again. Returns as `count`. Tests ask for the `plain` loop."""
        cdef Hyper hyper = hyper_of(priors)
        if hyper.depth != self.corpus.depth:
            raise ValueError("The paths and the priors differ in depth.")
        cdef const Kernels* kernels = chosen_kernels()
        cdef float[::1] draws = np.empty(self.corpus.longest + 1, np.float32)
        cdef Upcoming nothing = Upcoming(NULL, 0, NULL, NULL, NULL)
        cdef float mass[MAX_DEPTH]
        cdef int64_t i, level
        cdef uint64_t stream
        self.tokens.draws = &draws[0]
        with nogil:
            for i in range(self.rows.shape[0]):
                self.load(i)
                for level in range(hyper.depth):
                    self.words[level] -= self.tokens.totals[level]
                    mass[level] = self.words[level] + self.n_terms * hyper.eta[level]
                stream = stream_of(seed, self.rows[i])
                draw_levels(kernels, &hyper, &self.tokens, mass, &stream, nothing, plain)
                for level in range(hyper.depth):
                    self.words[level] += self.tokens.totals[level]
        return self.finish()

    cdef void load(self, int64_t i) noexcept nogil:
        cdef int64_t level, node, at, row = self.rows[i], n = 0
        cdef int64_t first = self.corpus.entry_start[row], last = self.corpus.entry_start[row + 1]
        for level in range(self.corpus.depth):
            node = self.first_node[level] + self.corpus.path[row, level]
            if i == 0 or node != self.node[level]:
                if i:
                    self.leave(level)
                self.enter(level, node)
        self.tokens.n = <int32_t>(self.corpus.token_start[row + 1] - self.corpus.token_start[row])
        self.tokens.totals = &self.corpus.level_total[row, 0]
        if first == last:
            return
        self.tokens.levels = &self.corpus.level[self.corpus.token_start[row]]
        # Mark each token with the step from the last one's term, then sum the marks.
        cdef int32_t* terms = &self.token_terms[0]
        cdef int32_t term = 0
        memset(terms, 0, self.tokens.n * sizeof(int32_t))
        for at in range(first, last):
            terms[n], term = self.corpus.term[at] - term, self.corpus.term[at]
            n += self.corpus.repeats[at]
            prefetch(self.tokens.after + term * self.tokens.stride)
        term = 0
        for at in range(n):
            term += terms[at]
            terms[at] = term
        if i + 1 < self.rows.shape[0]:
            self.fetch(self.rows[i + 1])

    cdef void fetch(self, int64_t row) noexcept nogil:
        cdef int64_t at, first = self.corpus.entry_start[row]
        for at in range(first, min(self.corpus.entry_start[row + 1], first + 128), 16):
            prefetch(&self.corpus.term[at])
            prefetch(&self.corpus.repeats[at])
        if self.corpus.token_start[row] < self.corpus.level.shape[0]:
            prefetch(<uint8_t*>&self.corpus.level[self.corpus.token_start[row]])
        prefetch(&self.corpus.path[row, 0])
        prefetch(&self.corpus.level_total[row, 0])

    cdef void enter(self, int64_t level, int64_t node) noexcept nogil:
        cdef int32_t* counts = self.tokens.after + level
        cdef int64_t at, stride = self.tokens.stride
        self.node[level], self.words[level] = node, self.n_words[node]
        for at in range(self.start[node], self.start[node + 1]):
            counts[self.term[at] * stride] = self.old[at]

    cdef void leave(self, int64_t level) noexcept nogil:
        cdef const int32_t* counts = self.tokens.after + level
        cdef int64_t at, node = self.node[level], stride = self.tokens.stride
        cdef int64_t shift = self.change_start[node] - self.start[node]
        for at in range(self.start[node], self.start[node + 1]):
            self.changes[at + shift] = counts[self.term[at] * stride] - self.old[at]

    cdef finish(self):
        cdef int64_t level
        for level in range(self.corpus.depth if self.rows.shape[0] else 0):
            self.leave(level)
        return self.nodes, np.asarray(self.changes)
