"""A corpus with its paths, its levels and their tree, and the level step on one document of it.

The step works on a private copy of the path's counts, which is then written back to the tree.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy, memset

from hlda._kernels.maths cimport draw_index, prefetch, skip
from hlda._tree cimport DOCUMENTS, WORDS
from hlda._kernels.vector cimport HLDA_HAS_LANES, chosen_kernels

import numpy as np

from hlda._core.paths import parents_of
from hlda._utils.threads import token_spans


# A document as the plain level loops see it.
cdef struct Tokens:
    int32_t n
    const int32_t* row_of
    uint8_t* levels
    int32_t* totals
    const float* draws
    int32_t* counts
    int64_t stride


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
    """Canonical counts with a path a document and a level a token, and the tree that counts them.

    `paths` is (documents, depth) node ids. `levels` follows the tokens in CSR order, and is taken
    over. The samplers update all three in place.
    """

    def __init__(self, counts, paths, levels):
        self.counts, self.depth = counts, paths.shape[1]
        self.entry_start = counts.indptr.astype(np.int64)
        self.term = np.require(counts.indices, np.int32, "C")
        self.repeats = np.require(counts.data, np.int32, "C")
        self.token_start = self.token_starts = np.zeros(counts.shape[0] + 1, np.int64)
        np.cumsum(counts @ np.ones(counts.shape[1], np.int32), out=self.token_starts[1:])
        self.level = self.levels = np.require(levels, np.uint8, ["C", "W"])
        if (
            len(paths) != counts.shape[0]
            or len(levels) != self.token_starts[counts.shape[0]]
            or self.levels.max(initial=0) >= self.depth
        ):
            raise ValueError("The saved paths and levels do not fit these documents.")
        self.longest = np.diff(self.token_starts).max(initial=0)
        self.widest = np.diff(counts.indptr).max(initial=0)
        self.tree = Tree(parents_of(paths), counts.shape[1])
        self.path = np.require(paths - self.tree.first_nodes()[:self.depth], np.int32, "C")
        self.level_total = self.level_totals = np.zeros(paths.shape, np.int32)
        count(self)
        self.tree.pack()

    @property
    def paths(self):
        """A copy of the paths. Opening or closing a node can change the ids of others."""
        return np.asarray(self.path) + self.tree.first_nodes()[:self.depth]


cdef int count(Assignments corpus) except -1:
    # Puts every document into the empty tree.
    cdef Document document = Document(corpus)
    cdef int32_t[:, ::1] room = np.empty((corpus.longest + 2 * corpus.depth, 4), np.int32)
    cdef Change* changes = <Change*>&room[0, 0]
    cdef int64_t index, start, stop, token
    for start, stop in token_spans(corpus.token_starts):
        with nogil:
            for index in range(start, stop):
                document.load(index)
                for token in range(document.n_tokens):
                    document.totals[document.levels[token]] += 1
                corpus.tree.add(changes, document.enter(changes))
        PyErr_CheckSignals()
    return 0


cdef void dirichlet_levels(const Hyper* hyper, Tokens tokens, const float* mass) noexcept nogil:
    # p(z = l) ∝ (d_l + α_l) (n_w + η_l) / (N + V η_l).
    cdef int32_t* d = tokens.totals
    cdef float below[MAX_DEPTH]
    cdef float total
    cdef int32_t token, level, drawn
    cdef int32_t* row
    for token in range(tokens.n):
        row = tokens.counts + tokens.row_of[token] * tokens.stride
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
        row = tokens.counts + tokens.row_of[token] * tokens.stride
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

    def __init__(self, Assignments corpus not None, priors=None):
        cdef Tree tree = corpus.tree
        self.corpus, self.tree, self.hyper.depth = corpus, tree, tree.depth
        if priors is not None:  # counting needs none
            self.hyper = hyper_of(priors)
        if self.hyper.depth != tree.depth:
            raise ValueError("The paths and the priors differ in depth.")
        self.stride = (tree.depth + 3) & ~3
        self.kernels = chosen_kernels()
        n_cells = (corpus.widest + 1) * self.stride
        cdef int32_t[::1] row_of = np.empty(corpus.longest + 1, np.int32)
        cdef float[::1] draws = np.empty(corpus.longest + 1, np.float32)
        cdef int32_t[:, ::1] tables = np.zeros((2, n_cells), np.int32)
        cdef size_t[::1] origins = np.empty(n_cells, np.uintp)
        cdef int64_t[::1] elsewhere = np.empty(n_cells, np.int64)
        self.buffers = row_of, draws, tables, origins, elsewhere
        self.row_of, self.draws = &row_of[0], &draws[0]
        self.before, self.after = &tables[0, 0], &tables[1, 0]
        self.gathered.rows, self.gathered.root_counts = tree.rows, tree.root_counts
        self.gathered.origins, self.gathered.elsewhere = <int32_t**>&origins[0], &elsewhere[0]

    cdef void use_table(self, int32_t* counts) noexcept nogil:
        # The caller keeps the path's counts in this (terms, stride) table, and never gathers.
        self.has_row_a_term, self.before, self.after = True, counts, counts

    cdef void load(self, int64_t document) noexcept nogil:
        cdef int64_t first_entry = self.corpus.entry_start[document]
        cdef int64_t first_token = self.corpus.token_start[document]
        self.index = document
        self.n_entries = <int32_t>(self.corpus.entry_start[document + 1] - first_entry)
        self.n_tokens = <int32_t>(self.corpus.token_start[document + 1] - first_token)
        self.path = &self.corpus.path[document, 0]
        self.totals = &self.corpus.level_total[document, 0]
        if self.n_tokens == 0:
            return
        self.terms = &self.corpus.term[first_entry]
        self.repeats = &self.corpus.repeats[first_entry]
        self.levels = &self.corpus.level[first_token]
        # Mark where each row starts, then sum the marks: no loop of unpredictable length.
        cdef int32_t i, at = 0, last = 0, n_entries = self.n_entries, n_tokens = self.n_tokens
        cdef const int32_t* terms = self.terms
        cdef const int32_t* repeats = self.repeats
        cdef const int32_t* table = self.before
        cdef int64_t stride = self.stride
        cdef int32_t* row_of = self.row_of
        memset(row_of, 0, n_tokens * sizeof(int32_t))
        if self.has_row_a_term:
            for i in range(n_entries):
                row_of[at], last = terms[i] - last, terms[i]
                at += repeats[i]
                prefetch(table + terms[i] * stride)
        else:
            for i in range(n_entries):
                at += repeats[i]
                row_of[at] = 1
        at = 0
        for i in range(n_tokens):
            at += row_of[i]
            row_of[i] = at

    cdef void gather(self) noexcept nogil:
        cdef int32_t depth = self.hyper.depth
        if depth == 3:
            gather_counts(&self.gathered, self.terms, self.n_entries, self.path, self.before, 3)
        else:
            gather_counts(&self.gathered, self.terms, self.n_entries, self.path, self.before, depth)
        memcpy(self.totals_before, self.totals, depth * sizeof(int32_t))
        self.upcoming = Upcoming(self.terms + self.n_entries, 0, self.path + depth, self.tree.rows,
                                 self.tree.root_counts)
        if self.index + 1 < self.corpus.path.shape[0]:
            self.upcoming.n_terms = <int32_t>(
                self.corpus.entry_start[self.index + 2] - self.corpus.entry_start[self.index + 1]
            )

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
            changes[token] = Change(self.terms[self.row_of[token]], level, self.path[level], 1)
        changes += self.n_tokens
        for level in range(self.hyper.depth):
            changes[2 * level] = Change(DOCUMENTS, level, self.path[level], 1)
            changes[2 * level + 1] = Change(WORDS, level, self.path[level], self.totals[level])
        return self.n_tokens + 2 * self.hyper.depth

    cdef void resample_levels(self, const int64_t* other_words, uint64_t* stream,
                              bint plain) noexcept nogil:
        # `other_words` has the words of the other documents in each node of the path. With d_l
        # this one's words at level l, N + V η_l = mass_l + d_l.
        cdef const Hyper* hyper = &self.hyper
        cdef float mass[MAX_DEPTH]
        cdef float[12] lanes = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1]  # α, η and mass
        cdef int32_t level, n_pairs = (self.n_tokens + 1) // 2
        for level in range(hyper.depth):
            mass[level] = other_words[level] + self.tree.n_terms * hyper.eta[level]
        self.kernels.fill_uniform(self.draws, n_pairs, stream[0])
        skip(stream, n_pairs)
        if hyper.is_dirichlet and HLDA_HAS_LANES and 2 <= hyper.depth <= 4 and not plain:
            for level in range(hyper.depth):
                lanes[level], lanes[4 + level] = hyper.alpha[level], hyper.eta[level]
                lanes[8 + level] = mass[level]
            self.kernels.draw_levels(hyper.depth, self.n_tokens, self.row_of, self.draws,
                                     self.levels, self.before, self.after, self.totals, lanes,
                                     self.upcoming)
            return
        if not self.has_row_a_term:
            memcpy(self.after, self.before, self.n_entries * self.stride * sizeof(int32_t))
        cdef Tokens tokens = Tokens(self.n_tokens, self.row_of, self.levels, self.totals,
                                    self.draws, self.after, self.stride)
        if hyper.is_dirichlet:
            dirichlet_levels(hyper, tokens, mass)
        else:
            stick_levels(hyper, tokens, mass, stream)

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
