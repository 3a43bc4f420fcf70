"""A corpus with its paths, its levels and their tree, and the level step on one document of it.

The step works on a private copy of the path's counts, which is then written back to the tree.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memset

from hlda._kernels.maths cimport draw_index, gamma_draw, prefetch, skip
from hlda._tree cimport DOCUMENTS, Level, Row, WORDS, count_in
from hlda._kernels.vector cimport HLDA_HAS_LANES, Tokens, chosen_kernels, next_token

import numpy as np

from hlda._core.paths import parents_of
from hlda._utils.threads import token_spans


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
    over. The samplers update all three in place. With `cells`, as `Tree.pin` takes them, the paths
    must stay, and the terms are left to `Shard.count`.
    """

    def __init__(self, counts, paths, levels, cells=None):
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
        self.tree = Tree(parents_of(paths), counts.shape[1], len(levels))
        self.path = np.require(paths - self.tree.first_nodes()[:self.depth], np.int32, "C")
        self.level_total = self.level_totals = np.zeros(paths.shape, np.int32)
        if cells is None:
            self.tree.pack()
        else:
            self.tree.pin(cells)
        count(self, cells is None)

    @property
    def paths(self):
        """A copy of the paths. Opening or closing a node can change the ids of others."""
        return np.asarray(self.path) + self.tree.first_nodes()[:self.depth]


cdef int count(Assignments corpus, bint with_terms) except -1:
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
                if not with_terms:
                    document.n_tokens = 0  # which leaves the nodes' totals
                corpus.tree.add(changes, document.enter(changes))
        PyErr_CheckSignals()
    return 0


cdef bint draw_weights(const Hyper* hyper, const int32_t* d, const double* mass, uint64_t* stream,
                       float* weights) noexcept nogil:
    # Under a Dirichlet, the tokens' levels depend on each other through their totals d_l, in the
    # factors Γ(α_l + d_l) / Γ(mass_l + d_l). Where mass_l > α_l, that is ∫ u^d_l over an
    # unnormalised Beta(α_l, mass_l − α_l). Given a draw of each u, the totals drop out, and the
    # tokens need not wait on each other. Returns whether this holds.
    cdef double drawn[MAX_DEPTH]
    cdef double part, largest = 0, spare = 0
    cdef int32_t level
    for level in range(hyper.depth):
        if not hyper.is_dirichlet or mass[level] <= hyper.alpha[level]:
            return False
    for level in range(hyper.depth):
        part = gamma_draw(hyper.alpha[level] + d[level], stream, &spare) + 1e-300
        drawn[level] = part / (part + gamma_draw(mass[level] - hyper.alpha[level], stream, &spare))
        largest = max(largest, drawn[level])
    for level in range(hyper.depth):  # clear of denormal numbers, which are slow
        weights[level] = <float>max(drawn[level] / largest, 1e-30)
    return True


cdef void weighted_levels(int32_t depth, Tokens tokens, const float* weights,
                          const float* eta) noexcept nogil:
    # p(z = l | u) ∝ u_l (n_w + η_l).
    cdef float below[MAX_DEPTH]
    cdef float total
    cdef int32_t level, drawn, token = 0, first = 0
    cdef int32_t* row
    memset(tokens.totals, 0, depth * sizeof(int32_t))
    for _ in range(tokens.n):
        row = tokens.counts + tokens.row_of[token] * tokens.stride
        row[tokens.levels[token]] -= 1
        total, drawn = 0, 0
        for level in range(depth):
            total += (<float>row[level] + eta[level]) * weights[level]
            below[level] = total
        for level in range(depth - 1):
            drawn += total * tokens.draws[token] >= below[level]
        tokens.levels[token] = <uint8_t>drawn
        tokens.totals[drawn] += 1
        row[drawn] += 1
        token = next_token(token, tokens.n, &first)


cdef void stick_levels(const Hyper* hyper, Tokens tokens, const double* mass,
                       uint64_t* stream) noexcept nogil:
    # p(z = l) ∝ (n_w + η_l) / (N + V η_l), times the chance of passing each stick above l and
    # stopping at l.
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
        n_rows = corpus.widest + 1
        cdef int32_t[::1] row_of = np.empty(corpus.longest + 1, np.int32)
        cdef float[::1] draws = np.empty(corpus.longest + 1, np.float32)
        cdef int32_t[::1] counts = np.zeros(n_rows * self.stride, np.int32)
        cdef size_t[::1] origins = np.empty(n_rows * self.stride, np.uintp)
        cdef int32_t[:, ::1] elsewhere = np.empty((n_rows * self.stride, 4), np.int32)
        self.buffers = row_of, draws, counts, origins, elsewhere
        self.row_of, self.draws, self.counts = &row_of[0], &draws[0], &counts[0]
        self.origins, self.elsewhere = <int32_t**>&origins[0], <Change*>&elsewhere[0, 0]

    cdef void use_table(self, int32_t* counts) noexcept nogil:
        # The caller keeps the path's counts in this (terms, stride) table, and never gathers.
        self.has_row_a_term, self.counts = True, counts

    cdef void load(self, int64_t document) noexcept nogil:
        cdef int64_t first_entry = self.corpus.entry_start[document]
        cdef int64_t first_token = self.corpus.token_start[document]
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
        cdef const int32_t* table = self.counts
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

    cdef void expect(self, int64_t document) noexcept nogil:
        # The level step will fetch what this document, if there is one, needs of the tree.
        cdef Upcoming* next = &self.upcoming
        cdef const Level* tier
        cdef int32_t level
        next.n = 0
        if document >= self.corpus.path.shape[0]:
            return
        cdef int64_t first = self.corpus.entry_start[document]
        next.n = <int32_t>(self.corpus.entry_start[document + 1] - first)
        next.terms = &self.corpus.term[first] if next.n else NULL
        for level in range(1, min(4, self.hyper.depth)):
            tier = &self.tree.levels[level]
            if tier.table == NULL:
                next.start[level] = <const char*>(self.tree.rows + level)
                next.step[level] = self.hyper.depth * sizeof(Row)
            else:
                next.start[level] = <const char*>(tier.table + self.corpus.path[document, level])
                next.step[level] = tier.stride * sizeof(int32_t)

    cdef void gather(self) noexcept nogil:
        cdef const int32_t* terms = self.terms
        cdef const int32_t* cells
        cdef int32_t* counts
        cdef Level tier
        cdef int64_t i, n = self.n_entries, stride = self.stride
        cdef int32_t level
        self.n_elsewhere = 0
        for level in range(self.hyper.depth):
            tier, self.totals_before[level] = self.tree.levels[level], self.totals[level]
            if tier.table == NULL:
                self.gather_rows(level)
                continue
            cells, counts = tier.table + self.path[level], self.counts + level
            for i in range(n):
                counts[i * stride] = cells[terms[i] * tier.stride]

    cdef void gather_rows(self, int32_t level) noexcept nogil:
        # No branch on the kind of row could be predicted, so the dense ones are read first.
        cdef int64_t i, n = 0, depth = self.hyper.depth, stride = self.stride
        cdef int32_t slot = self.path[level], n_entries = self.n_entries
        cdef const int32_t* terms = self.terms
        cdef const Row* rows = self.tree.rows + level
        cdef const Row* row
        cdef int32_t* counts = self.counts + level
        cdef int32_t** origins = self.origins + level * <int64_t>n_entries
        cdef Change* elsewhere = self.elsewhere + self.n_elsewhere
        cdef size_t is_dense, cell, nowhere = <size_t>&self.nowhere
        for i in range(n_entries):
            prefetch(rows + terms[i] * depth)
        for i in range(n_entries):
            row = rows + terms[i] * depth
            is_dense = slot < (row.capacity & row.size >> 31)
            cell = <size_t>row.cells + (4 * <size_t>slot & -is_dense)
            prefetch(<void*>cell)
            origins[i] = <int32_t*>(nowhere + ((cell - nowhere) & -is_dense))
            elsewhere[n].term = <int32_t>i
            n += 1 - is_dense
        for i in range(n_entries):
            counts[i * stride] = origins[i][0]
        for i in range(n):
            cell = elsewhere[i].term
            counts[cell * stride] = count_in(rows + terms[cell] * depth, slot)
            elsewhere[i] = Change(<int32_t>cell, level, slot, -counts[cell * stride])
        self.n_elsewhere += n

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
        cdef double mass[MAX_DEPTH]
        cdef float weights[MAX_DEPTH]
        cdef float eta[MAX_DEPTH]
        cdef int32_t level, n_pairs = (self.n_tokens + 1) // 2
        cdef Tokens tokens = Tokens(self.n_tokens, self.row_of, self.levels, self.totals,
                                    self.draws, self.counts, self.stride, self.upcoming)
        if tokens.n == 0 or hyper.depth == 1:
            return
        for level in range(max(4, hyper.depth)):
            eta[level], weights[level] = hyper.eta[level], 0
        for level in range(hyper.depth):
            mass[level] = other_words[level] + self.tree.n_terms * hyper.eta[level]
        if not draw_weights(hyper, self.totals, mass, stream, weights):
            stick_levels(hyper, tokens, mass, stream)
            return
        self.kernels.fill_uniform(self.draws, n_pairs, stream[0])
        skip(stream, n_pairs)
        if HLDA_HAS_LANES and hyper.depth <= 4 and not plain:
            self.kernels.draw_levels(hyper.depth, tokens, weights, eta)
        else:
            weighted_levels(hyper.depth, tokens, weights, eta)

    cdef int write_back(self) except -1 nogil:
        # The changes since `gather`. Dense cells are written in place.
        cdef const int32_t* terms = self.terms
        cdef const int32_t* counts
        cdef int32_t* cells
        cdef int32_t** origins
        cdef Change change
        cdef Level tier
        cdef int64_t i, n = self.n_entries, stride = self.stride
        cdef int32_t level
        for level in range(self.hyper.depth):
            tier, counts = self.tree.levels[level], self.counts + level
            tier.nodes[self.path[level]].n_words += self.totals[level] - self.totals_before[level]
            if tier.table == NULL:
                origins = self.origins + level * n
                for i in range(n):
                    origins[i][0] = counts[i * stride]
            else:
                cells = tier.table + self.path[level]
                for i in range(n):
                    cells[terms[i] * tier.stride] = counts[i * stride]
        n = 0
        for i in range(self.n_elsewhere):
            change = self.elsewhere[i]
            change.delta += self.counts[change.term * stride + change.level]
            change.term = terms[change.term]
            self.elsewhere[n] = change
            n += change.delta != 0
        return self.tree.add(self.elsewhere, n)
