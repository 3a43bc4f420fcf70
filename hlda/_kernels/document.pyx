"""A corpus with its paths and levels, and the level step on one document of it.

The step works on a private copy of the path's counts, which is then written back to the tree.
"""

cimport cython
from libc.string cimport memcpy, memset

from hlda._kernels.maths cimport draw_index, skip
from hlda._tree cimport DOCUMENTS, WORDS
from hlda._kernels.vector cimport HLDA_HAS_LANES, chosen_kernels

import numpy as np


cdef Hyper hyper_of(object priors) except *:
    cdef Hyper hyper
    cdef int32_t level
    memset(&hyper, 0, sizeof(Hyper))
    if not 1 <= priors.depth <= MAX_DEPTH:
        raise ValueError(f"depth must be from 1 to {MAX_DEPTH}.")
    hyper.depth, hyper.is_dirichlet = priors.depth, True
    for level in range(hyper.depth):
        hyper.alpha[level], hyper.eta[level] = priors.alpha[level], priors.eta[level]
    for level in range(hyper.depth - 1):
        hyper.stop[level], hyper.go[level] = priors.stop[level], priors.go[level]
        hyper.gamma[level] = priors.gamma[level]
    for level in range(hyper.depth - 2):
        if abs((hyper.stop[level + 1] + hyper.go[level + 1]) / hyper.go[level] - 1) > 1e-12:
            hyper.is_dirichlet = False
    return hyper


@cython.final
@cython.auto_pickle(False)
cdef class Assignments:
    """Canonical counts with a path a document and a level a token; kernels update both in place.

    `paths` is (documents, depth) slots. `levels` follows the tokens in CSR order.
    """

    def __init__(self, counts, paths, levels):
        cdef int64_t document, token
        self.counts = counts
        self.paths = np.require(paths, np.int32, ["C", "W"])
        self.levels = np.require(levels, np.uint8, ["C", "W"])
        self.entry_start = counts.indptr.astype(np.int64)
        self.term = np.require(counts.indices, np.int32, "C")
        self.repeats = np.require(counts.data, np.int32, "C")
        self.token_starts = np.zeros(counts.shape[0] + 1, np.int64)
        np.cumsum(counts @ np.ones(counts.shape[1], np.int32), out=self.token_starts[1:])
        self.token_start, self.path, self.level = self.token_starts, self.paths, self.levels
        self.depth = self.path.shape[1]
        if (
            self.path.shape[0] != counts.shape[0]
            or self.level.shape[0] != self.token_starts[counts.shape[0]]
            or self.levels.max(initial=0) >= self.depth
        ):
            raise ValueError("The saved paths and levels do not fit these documents.")
        self.longest = np.diff(self.token_starts).max(initial=0)
        self.widest = np.diff(counts.indptr).max(initial=0)
        self.level_total = self.level_totals = np.zeros_like(self.paths)
        with nogil:
            for document in range(self.path.shape[0]):
                for token in range(self.token_start[document], self.token_start[document + 1]):
                    self.level_total[document, self.level[token]] += 1


cdef void draw_levels(const Kernels* kernels, const Hyper* hyper, const Tokens* tokens,
                      const float* mass, uint64_t* stream, Upcoming upcoming,
                      bint plain) noexcept nogil:
    # With d_l the document's words at level l, N + V η_l = mass_l + d_l.
    cdef float[12] lanes = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1]  # α, η and mass
    cdef int32_t level, n_pairs = (tokens.n + 1) // 2
    kernels.fill_uniform(tokens.draws, n_pairs, stream[0])
    skip(stream, n_pairs)
    if hyper.is_dirichlet and HLDA_HAS_LANES and 2 <= hyper.depth <= 4 and not plain:
        for level in range(hyper.depth):
            lanes[level], lanes[4 + level] = hyper.alpha[level], hyper.eta[level]
            lanes[8 + level] = mass[level]
        kernels.draw_levels(hyper.depth, tokens.n, tokens.entry_of, tokens.draws, tokens.levels,
                            tokens.before, tokens.after, tokens.totals, lanes, upcoming)
        return
    if tokens.after != tokens.before and tokens.n:
        memcpy(tokens.after, tokens.before,
               (tokens.entry_of[tokens.n - 1] + 1) * tokens.stride * sizeof(int32_t))
    if hyper.is_dirichlet:
        dirichlet_levels(hyper, tokens[0], mass)
    else:
        stick_levels(hyper, tokens[0], mass, stream)


cdef void dirichlet_levels(const Hyper* hyper, Tokens tokens, const float* mass) noexcept nogil:
    # p(z = l) ∝ (d_l + α_l) (n_w + η_l) / (N + V η_l).
    cdef int32_t* d = tokens.totals
    cdef float below[MAX_DEPTH]
    cdef float total
    cdef int32_t token, level, drawn
    cdef int32_t* row
    for token in range(tokens.n):
        row = tokens.after + tokens.entry_of[token] * tokens.stride
        d[tokens.levels[token]] -= 1
        row[tokens.levels[token]] -= 1
        total, drawn = 0, 0
        for level in range(hyper.depth):
            total += (
                (<float>d[level] + <float>hyper.alpha[level])
                * (<float>row[level] + <float>hyper.eta[level]) / (<float>d[level] + mass[level])
            )
            below[level] = total
        for level in range(hyper.depth - 1):
            drawn += total * tokens.draws[token] >= below[level]
        tokens.levels[token] = <uint8_t>drawn
        d[drawn] += 1
        row[drawn] += 1


cdef void stick_levels(const Hyper* hyper, Tokens tokens, const float* mass,
                       uint64_t* stream) noexcept nogil:
    # As above, with the chance of passing each stick above l and stopping at l for d_l + α_l.
    cdef int32_t* d = tokens.totals
    cdef double weights[MAX_DEPTH]
    cdef int32_t token, level
    cdef int32_t* row
    for token in range(tokens.n):
        row = tokens.after + tokens.entry_of[token] * tokens.stride
        d[tokens.levels[token]] -= 1
        row[tokens.levels[token]] -= 1
        level_weights(hyper, d, tokens.n - 1, row, mass, weights)
        level = draw_index(weights, hyper.depth, stream)
        tokens.levels[token] = <uint8_t>level
        d[level] += 1
        row[level] += 1


@cython.final
@cython.auto_pickle(False)
cdef class Document:
    """A working copy of one document at a time."""

    def __init__(self, Assignments corpus not None, Tree tree not None, priors=None):
        self.corpus, self.tree, self.hyper.depth = corpus, tree, tree.depth
        if priors is not None:  # counting needs none
            self.hyper = hyper_of(priors)
        if not corpus.depth == tree.depth == self.hyper.depth:
            raise ValueError("The paths, the tree and the priors differ in depth.")
        self.stride = (tree.depth + 3) & ~3
        self.kernels = chosen_kernels()
        n_cells = (corpus.widest + 1) * self.stride
        cdef int32_t[::1] entry_of = np.empty(corpus.longest + 1, np.int32)
        cdef float[::1] draws = np.empty(corpus.longest + 1, np.float32)
        cdef int32_t[:, ::1] tables = np.zeros((2, n_cells), np.int32)
        cdef size_t[::1] origins = np.empty(n_cells, np.uintp)
        cdef int64_t[::1] elsewhere = np.empty(n_cells, np.int64)
        self.buffers = entry_of, draws, tables, origins, elsewhere
        self.entry_of, self.draws = &entry_of[0], &draws[0]
        self.before, self.after = &tables[0, 0], &tables[1, 0]
        self.gathered.rows, self.gathered.root_counts = tree.rows, tree.root_counts
        self.gathered.origins, self.gathered.elsewhere = <int32_t**>&origins[0], &elsewhere[0]

    cdef void load(self, int64_t document) noexcept nogil:
        cdef int64_t first_entry = self.corpus.entry_start[document]
        cdef int64_t first_token = self.corpus.token_start[document]
        cdef int32_t i, at = 0
        cdef int32_t* entry_of = self.entry_of
        self.n_entries = <int32_t>(self.corpus.entry_start[document + 1] - first_entry)
        self.n_tokens = <int32_t>(self.corpus.token_start[document + 1] - first_token)
        self.path = &self.corpus.path[document, 0]
        self.totals = &self.corpus.level_total[document, 0]
        if self.n_tokens == 0:
            return
        self.terms = &self.corpus.term[first_entry]
        self.repeats = &self.corpus.repeats[first_entry]
        self.levels = &self.corpus.level[first_token]
        self.upcoming = Upcoming(self.terms + self.n_entries, 0, self.path + self.hyper.depth,
                                 self.tree.rows, self.tree.root_counts)
        if document + 1 < self.corpus.path.shape[0]:
            self.upcoming.n_terms = <int32_t>(
                self.corpus.entry_start[document + 2] - self.corpus.entry_start[document + 1]
            )
        # Mark where each term starts, then sum the marks: no loop of unpredictable length.
        cdef int32_t n_entries = self.n_entries, n_tokens = self.n_tokens
        cdef const int32_t* repeats = self.repeats
        memset(entry_of, 0, n_tokens * sizeof(int32_t))
        for i in range(n_entries):
            at += repeats[i]
            entry_of[at] = 1
        at = 0
        for i in range(n_tokens):
            at += entry_of[i]
            entry_of[i] = at

    cdef void gather(self) noexcept nogil:
        cdef int32_t depth = self.hyper.depth
        if depth == 3:
            gather_counts(&self.gathered, self.terms, self.n_entries, self.path, self.before, 3)
        else:
            gather_counts(&self.gathered, self.terms, self.n_entries, self.path, self.before, depth)
        memcpy(self.totals_before, self.totals, depth * sizeof(int32_t))

    cdef int64_t leave(self, Change* changes) noexcept nogil:
        # The changes that take the document off its path: at most tokens + 2 depth.
        cdef int64_t i, n = self.enter(changes)
        for i in range(n):
            changes[i].delta = -changes[i].delta
        return n

    cdef int64_t enter(self, Change* changes) noexcept nogil:
        cdef int32_t token, level
        for token in range(self.n_tokens):
            level = self.levels[token]
            changes[token] = Change(self.terms[self.entry_of[token]], level, self.path[level], 1)
        changes += self.n_tokens
        for level in range(self.hyper.depth):
            changes[2 * level] = Change(DOCUMENTS, level, self.path[level], 1)
            changes[2 * level + 1] = Change(WORDS, level, self.path[level], self.totals[level])
        return self.n_tokens + 2 * self.hyper.depth

    cdef void resample_levels(self, uint64_t* stream) noexcept nogil:
        # Needs `gather` first, on a path that the tree knows the document is on.
        cdef float mass[MAX_DEPTH]
        cdef int32_t level
        for level in range(self.hyper.depth):
            mass[level] = (
                self.tree.levels[level].nodes[self.path[level]].n_words - self.totals[level]
                + self.tree.n_terms * self.hyper.eta[level]
            )
        cdef Tokens tokens = Tokens(self.n_tokens, self.entry_of, self.levels, self.totals,
                                    self.draws, self.before, self.after, self.stride)
        draw_levels(self.kernels, &self.hyper, &tokens, mass, stream, self.upcoming, False)

    cdef int write_back(self, Change* changes) except -1 nogil:
        # The changes since `gather`. Dense cells are written in place.
        cdef int64_t k, n = 0
        cdef uint64_t cell
        cdef int32_t entry, level, delta, depth = self.hyper.depth
        if depth == 3:
            scatter_counts(&self.gathered, self.terms, self.n_entries, self.after, 3)
        else:
            scatter_counts(&self.gathered, self.terms, self.n_entries, self.after, depth)
        for k in range(self.gathered.n_elsewhere):
            cell = self.gathered.elsewhere[k]
            entry = <int32_t>(cell >> 2 if self.stride == 4 else cell // self.stride)
            level, delta = cell - entry * self.stride, self.after[cell] - self.before[cell]
            changes[n] = Change(self.terms[entry], level, self.path[level], delta)
            n += delta != 0
        for level in range(depth):
            delta = self.totals[level] - self.totals_before[level]
            changes[n] = Change(WORDS, level, self.path[level], delta)
            n += 1
        return self.tree.add(changes, n)

    def count(self, int64_t start, int64_t stop):
        """The changes that put documents `start` to `stop` into a tree."""
        cdef int64_t document, n = 0
        n_tokens = self.corpus.token_start[stop] - self.corpus.token_start[start]
        changes = np.empty((n_tokens + 2 * self.hyper.depth * (stop - start), 4), np.int32)
        cdef int32_t[:, ::1] out = changes
        with nogil:
            for document in range(start, stop):
                self.load(document)
                n += self.enter(<Change*>&out[n, 0])
        return changes
