"""An exact move that takes documents out of the tree and puts them back with fresh levels.

The path step keeps a document's levels, and the level step its path. So a leaf that holds its
branch's words, under a branch that holds the leaf's, can never join its true siblings. Here a block
of documents draws new ancestors and then its levels, a token at a time, each given those before.
The product of the draws' normalisers is the block's importance weight, and the Metropolis-Hastings
ratio compares it with the weight of the block as it was.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from hlda._kernels.document cimport Assignments, Document, Hyper, level_weights
from hlda._kernels.maths cimport draw_index, stream_of, uniform
from hlda._tree cimport MAX_DEPTH, Change, Node, Tree, count_in

import numpy as np

cdef enum:
    NEW = -1

# A block with more tokens is tried less often, in proportion: it costs more and seldom succeeds.
cdef double SMALL_BLOCK = 2000


@cython.final
@cython.auto_pickle(False)
cdef class Regrower:
    """Updates `assignments` in place."""

    cdef Assignments corpus
    cdef Tree tree
    cdef Document document
    cdef const Hyper* hyper
    cdef int32_t[:, ::1] changes
    cdef double[::1] weights
    # The assignments as they were when the sweep began.
    cdef int32_t[:, ::1] old_paths, old_totals
    cdef uint8_t[::1] old_levels

    def __init__(self, Assignments assignments not None, priors):
        self.corpus, self.tree = assignments, assignments.tree
        self.document = Document(assignments, priors)
        self.hyper = &self.document.hyper
        self.changes = np.empty((assignments.longest + 2 * self.tree.depth, 4), np.int32)

    def sweep(self, int32_t level, rng):
        """Regrow the documents of each node of `level`, as one block."""
        if not 1 <= level < self.tree.depth:
            raise ValueError(f"level must be from 1 to {self.tree.depth - 1}.")
        paths = np.asarray(self.corpus.path)
        self.old_paths, self.old_totals = paths.copy(), self.corpus.level_totals.copy()
        self.old_levels = self.corpus.levels.copy()
        self.weights = np.empty(self.tree.first_nodes()[self.tree.depth] + len(paths) + 1)
        blocks = paths[:, level]
        lengths = np.bincount(blocks, np.diff(self.corpus.token_starts))
        sizes = np.bincount(blocks)
        tried = (sizes > 0) & (rng.random(len(sizes)) * lengths < SMALL_BLOCK)
        cdef const int64_t[::1] members = np.argsort(blocks, kind="stable").astype(np.int64)
        cdef int64_t start, size
        cdef uint64_t stream, seed = rng.integers(2**63)
        spans = np.column_stack([sizes.cumsum() - sizes, sizes])[tried]
        # In random order, since the order of the slots depends on the state.
        for start, size in rng.permutation(spans).tolist():
            stream = stream_of(seed, members[start])
            with nogil:
                self.regrow(&members[start], size, level, &stream)
                self.tree.trim()
            PyErr_CheckSignals()

    cdef int regrow(self, const int64_t* block, int64_t size, int32_t level,
                    uint64_t* stream) except -1 nogil:
        # The block shares its path above `level`, and that part is drawn again. The weight of the
        # block as it was builds up in reverse, as its documents leave.
        cdef int32_t old[MAX_DEPTH]
        cdef int32_t new[MAX_DEPTH]
        cdef int32_t terms[MAX_DEPTH]
        cdef int32_t above
        cdef int64_t i
        cdef double log_ratio = 0
        memcpy(old, &self.old_paths[block[0], 0], self.hyper.depth * sizeof(int32_t))
        for above in range(1, level):
            terms[above] = self.draw_term(block[<int64_t>(uniform(stream) * size)], stream)
        for i in range(size - 1, -1, -1):
            self.document.load(block[i])
            self.tree.add(self.scratch(), self.document.leave(self.scratch()))
            log_ratio -= self.log_path_prior() + self.log_words(NULL)
        memcpy(new, old, self.hyper.depth * sizeof(int32_t))
        log_ratio += self.log_proposal(old, level, terms, NULL)
        log_ratio -= self.log_proposal(new, level, terms, stream)
        for above in range(1, level):
            if new[above] == NEW:
                new[above] = self.tree.open_node(above, new[above - 1])
        self.link(new, level)
        for i in range(size):
            self.document.load(block[i])
            memcpy(self.document.path, new, level * sizeof(int32_t))
            log_ratio += self.log_path_prior() + self.log_words(stream)
            self.tree.add(self.scratch(), self.document.enter(self.scratch()))
        if log(uniform(stream)) >= log_ratio:
            self.restore(block, size)
            self.link(old, level)
        return 0

    cdef inline Change* scratch(self) noexcept nogil:
        return <Change*>&self.changes[0, 0]

    cdef void link(self, const int32_t* path, int32_t level) noexcept nogil:
        cdef int32_t child
        for child in range(1, level + 1):
            self.tree.levels[child].nodes[path[child]].parent = path[child - 1]

    cdef int restore(self, const int64_t* block, int64_t size) except -1 nogil:
        cdef size_t row = self.hyper.depth * sizeof(int32_t)
        cdef int64_t i
        for i in range(size):
            self.document.load(block[i])
            self.tree.add(self.scratch(), self.document.leave(self.scratch()))
            memcpy(self.document.path, &self.old_paths[block[i], 0], row)
            memcpy(self.document.totals, &self.old_totals[block[i], 0], row)
            if self.document.n_tokens:
                memcpy(self.document.levels, &self.old_levels[self.corpus.token_start[block[i]]],
                       self.document.n_tokens)
            self.tree.add(self.scratch(), self.document.enter(self.scratch()))
        return 0

    cdef int32_t draw_term(self, int64_t index, uint64_t* stream) noexcept nogil:
        # The term of a random token. Any term serves for an empty document.
        self.document.load(index)
        cdef int32_t token = <int32_t>(uniform(stream) * self.document.n_tokens)
        return self.document.terms[self.document.row_of[token]] if self.document.n_tokens else 0

    cdef double log_proposal(self, int32_t* path, int32_t stop, const int32_t* terms,
                             uint64_t* stream) noexcept nogil:
        # The chance of walking down `path` above level `stop`, choosing among each node's children
        # and a new one by their probability of that level's term. With a stream, draws the walk.
        cdef double* weights = &self.weights[0]
        cdef const Node* nodes
        cdef double eta, total, log_chance = 0
        cdef int32_t level, slot, width
        cdef bint is_new = False
        for level in range(1, stop):
            if is_new:
                if stream != NULL:
                    path[level] = NEW
                continue
            nodes, width = self.tree.levels[level].nodes, self.tree.levels[level].width
            eta, total = self.hyper.eta[level], 1.0 / self.tree.n_terms
            weights[width] = total
            for slot in range(width):
                weights[slot] = 0
                if nodes[slot].n_documents and nodes[slot].parent == path[level - 1]:
                    weights[slot] = (eta + count_in(
                        self.tree.rows + <int64_t>terms[level] * self.hyper.depth + level, slot
                    )) / (nodes[slot].n_words + self.tree.n_terms * eta)
                    total += weights[slot]
            slot = path[level] if stream == NULL else draw_index(weights, width + 1, stream)
            is_new = slot == width or nodes[slot].n_documents == 0
            log_chance += log(weights[width if is_new else slot] / total)
            if stream != NULL:
                path[level] = NEW if is_new else slot
        return log_chance

    cdef double log_path_prior(self) noexcept nogil:
        # The nested CRP's chance of the path of the loaded document, which is not in the tree.
        cdef int32_t level, below, above = self.tree.levels[0].nodes[0].n_documents
        cdef double gamma, log_chance = 0
        for level in range(1, self.hyper.depth):
            below = self.tree.levels[level].nodes[self.document.path[level]].n_documents
            gamma = self.hyper.gamma[level - 1]
            log_chance += log((below if below else gamma) / (above + gamma))
            above = below
        return log_chance

    cdef double log_words(self, uint64_t* stream) noexcept nogil:
        # The chance of each of the loaded document's words, given the earlier ones and their
        # levels. With a stream, those levels are drawn along the way.
        cdef double weights[MAX_DEPTH]
        cdef double mass[MAX_DEPTH]
        cdef double total, chance = 1, log_chance = 0
        cdef int32_t token, level, depth = self.hyper.depth
        cdef int32_t* totals = self.document.totals
        cdef int32_t* row
        self.document.gather()
        memset(totals, 0, depth * sizeof(int32_t))
        for level in range(depth):
            mass[level] = (
                self.tree.levels[level].nodes[self.document.path[level]].n_words
                + self.tree.n_terms * self.hyper.eta[level]
            )
        for token in range(self.document.n_tokens):
            row = self.document.counts + self.document.row_of[token] * self.document.stride
            total = level_weights(self.hyper, totals, token, row, mass, weights)
            if stream != NULL:
                self.document.levels[token] = <uint8_t>draw_index(weights, depth, stream)
            totals[self.document.levels[token]] += 1
            row[self.document.levels[token]] += 1
            chance *= total
            if chance < 1e-200:
                chance, log_chance = 1, log_chance + log(chance)
        return log_chance + log(chance)
