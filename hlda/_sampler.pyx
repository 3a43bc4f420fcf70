"""The two sweeps over the tree.

`GibbsSampler` draws paths and levels exactly, one document after another. `Shard` draws only the
levels, of some documents, so that several can be drawn at once.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from hlda._kernels.document cimport Assignments, Document, Hyper
from hlda._kernels.maths cimport draw_index, log_rise, padded, prefetch, stream_of
from hlda._kernels.vector cimport Kernels, Words, chosen_kernels
from hlda._tree cimport MAX_DEPTH, Cell, Change, Node, Tree

import numpy as np

from hlda._utils.threads import token_spans

cdef double LN2 = 0.6931471805599453
# A path is skipped when a bound puts it this many nats below another: under 1e-9 of the mass.
cdef double NEGLIGIBLE = 21
cdef int64_t AHEAD = 48  # cells; a node's lie one in each row, all over the tree


# What the path step keeps for each slot.
cdef struct Score:
    double log_documents  # log n
    double log_divisor  # log(n + γ), which its children divide by
    double log_mass  # log(N + V η)
    double bound  # an upper bound on `exact`
    double exact  # log weight of the path down to here, or infinity until it is needed


@cython.final
@cython.auto_pickle(False)
cdef class GibbsSampler:
    """Updates `assignments` in place."""

    cdef readonly Assignments assignments
    cdef Tree tree
    cdef Document document
    cdef const Hyper* hyper
    cdef const Kernels* kernels
    cdef double largest_count
    cdef int32_t period[MAX_DEPTH]  # factors that a float can take without overflow
    cdef int32_t[:, ::1] changes
    cdef int32_t[::1] entries
    # (depth, room), room being more than the widest level. product * 2^exponent is the slot's
    # ∏ (n_w + η + j) / (η + j) over the document's tokens, j counting earlier repeats.
    cdef int32_t room
    cdef float[:, ::1] product
    cdef int32_t[:, ::1] exponent
    cdef double[:, :, ::1] scores
    # A candidate is a leaf, or an inner node under which the path is new.
    cdef int32_t n_candidates
    cdef int32_t[:, ::1] candidates
    cdef double[::1] weights

    def __init__(self, Assignments assignments not None):
        self.assignments, self.tree, counts = assignments, assignments.tree, assignments.counts
        self.kernels = chosen_kernels()
        self.tree.pack()
        self.largest_count = (np.ones(counts.shape[0], np.int32) @ counts).max(initial=1)
        longest = self.assignments.longest
        self.changes = np.empty((longest + 2 * self.tree.depth, 4), np.int32)
        self.entries = np.empty(longest + 1, np.int32)

    def sweep(self, priors, uint64_t seed):
        """Resample every document's path, then its levels."""
        cdef int64_t document, start, stop
        self.prepare(priors)
        for start, stop in token_spans(self.assignments.token_starts, self.room):
            with nogil:
                for document in range(start, stop):
                    self.resample(document, stream_of(seed, document))
                self.tree.trim()
            PyErr_CheckSignals()

    def path_probabilities(self, priors, int64_t document):
        """The distribution that the path step draws from; -1 stands for a new node."""
        cdef int32_t path[MAX_DEPTH]
        cdef int32_t i, level
        if not 0 <= document < self.assignments.path.shape[0]:
            raise IndexError(f"There is no document {document}.")
        self.prepare(priors)
        self.document.load(document)
        self.document.gather()
        self.add_to_totals(-1)
        self.weigh_paths()
        self.add_to_totals(1)
        first, total, found = self.tree.first_nodes(), np.sum(self.weights[:self.n_candidates]), {}
        for i in range(self.n_candidates):
            self.trace(i, path)
            nodes = [-1 if path[level] < 0 else int(first[level] + path[level])
                     for level in range(self.tree.depth)]
            found[tuple(nodes)] = self.weights[i] / total
        return found

    cdef int prepare(self, priors) except -1:
        self.document = Document(self.assignments, priors)
        self.hyper = &self.document.hyper
        return self.make_room()

    cdef int make_room(self) except -1:
        cdef int32_t level, slot, depth = self.tree.depth
        widest = max([self.tree.levels[level].width for level in range(depth)])
        self.room = padded(widest + widest // 4 + 8)
        self.product = np.ones((depth, self.room), np.float32)
        self.exponent = np.zeros((depth, self.room), np.int32)
        self.scores = np.zeros((depth, self.room, sizeof(Score) // sizeof(double)))
        self.candidates = np.empty((<int64_t>depth * self.room, 2), np.int32)
        self.weights = np.empty(<int64_t>depth * self.room)
        for level in range(depth):
            self.period[level] = <int32_t>min(
                16, 126 * LN2 / log(2 + self.largest_count / self.hyper.eta[level])
            )
            for slot in range(self.tree.levels[level].width):
                self.refresh(level, slot)
        return 0

    cdef inline Score* score(self, int32_t level, int32_t slot) noexcept nogil:
        return <Score*>&self.scores[level, slot, 0]

    cdef void refresh(self, int32_t level, int32_t slot) noexcept nogil:
        cdef const Node* node = &self.tree.levels[level].nodes[slot]
        cdef Score* score = self.score(level, slot)
        if node.n_documents == 0:
            score.log_documents = -INFINITY
        else:
            score.log_documents = log(node.n_documents)
        score.log_mass = log(node.n_words + self.tree.n_terms * self.hyper.eta[level])
        if level < self.hyper.depth - 1:
            score.log_divisor = log(node.n_documents + self.hyper.gamma[level])

    cdef void add_to_totals(self, int32_t sign) noexcept nogil:
        # Add the document to its nodes' totals, or take it out. The term counts stay as they are.
        cdef int32_t level
        cdef Node* node
        for level in range(self.hyper.depth):
            node = &self.tree.levels[level].nodes[self.document.path[level]]
            node.n_documents += sign
            node.n_words += sign * self.document.totals[level]
            if sign < 0:
                self.refresh(level, self.document.path[level])

    cdef int resample(self, int64_t index, uint64_t stream) except -1 nogil:
        cdef int32_t path[MAX_DEPTH]
        cdef int32_t level, depth = self.hyper.depth
        cdef int64_t other_words[MAX_DEPTH]
        cdef Change* changes = <Change*>&self.changes[0, 0]
        self.document.load(index)
        self.document.gather()
        self.add_to_totals(-1)
        self.weigh_paths()
        self.trace(draw_index(&self.weights[0], self.n_candidates, &stream), path)
        self.add_to_totals(1)
        if path[depth - 1] != self.document.path[depth - 1]:
            self.move(path, changes)
        for level in range(depth):
            other_words[level] = (
                self.tree.levels[level].nodes[self.document.path[level]].n_words
                - self.document.totals[level]
            )
        self.document.expect(index + 1)
        self.document.resample_levels(other_words, &stream, False)
        self.document.write_back()
        for level in range(depth):
            self.refresh(level, self.document.path[level])
        return 0

    cdef int move(self, int32_t* path, Change* changes) except -1 nogil:
        cdef int32_t level
        self.tree.add(changes, self.document.leave(changes))
        for level in range(1, self.hyper.depth):
            if path[level] < 0:
                path[level] = self.tree.open_node(level, path[level - 1])
                if path[level] == self.room:
                    with gil:
                        self.make_room()
        for level in range(1, self.hyper.depth):
            self.document.path[level] = path[level]
        self.tree.add(changes, self.document.enter(changes))
        self.document.gather()
        return 0

    cdef void trace(self, int32_t candidate, int32_t* path) noexcept nogil:
        cdef int32_t level, slot = self.candidates[candidate, 1]
        for level in range(self.hyper.depth - 1, -1, -1):
            path[level] = -1
            if level <= self.candidates[candidate, 0]:
                path[level], slot = slot, self.tree.levels[level].nodes[slot].parent

    cdef void multiply_words(self, int32_t level) noexcept nogil:
        # Products need no logs, and dense and sparse rows give them the same bits.
        cdef int32_t* entries = &self.entries[0]
        cdef const int32_t* row_of = self.document.row_of
        cdef const uint8_t* levels = self.document.levels
        cdef int64_t token, n = 0, n_tokens = self.document.n_tokens
        for token in range(n_tokens):
            entries[n] = row_of[token]
            n += levels[token] == <uint8_t>level
        cdef Words words = Words(
            entries, <int32_t>n, self.document.terms, self.tree.rows + level, self.hyper.depth,
            self.tree.levels[level].table, self.tree.levels[level].stride,
            self.document.counts + level, self.document.stride, self.document.path[level],
            self.hyper.eta[level], self.period[level],
        )
        self.kernels.multiply(&words, &self.product[level, 0], &self.exponent[level, 0],
                              padded(self.tree.levels[level].width))

    cdef double exact(self, int32_t level, int32_t slot) noexcept nogil:
        # The nested CRP prior times Γ(N + Vη) / Γ(N + D + Vη) ∏ Γ(n_w + d_w + η) / Γ(n_w + η) for
        # every level down to here, less the factors that all paths share.
        cdef Score* score = self.score(level, slot)
        cdef const Node* node = &self.tree.levels[level].nodes[slot]
        if score.exact == INFINITY:
            score.exact = (
                self.exact(level - 1, node.parent) - self.score(level - 1, node.parent).log_divisor
                + score.log_documents
                + log(self.product[level, slot]) + LN2 * self.exponent[level, slot]
                - log_rise(node.n_words + self.tree.n_terms * self.hyper.eta[level],
                           self.document.totals[level])
            )
        return score.exact

    cdef void bound_level(self, int32_t level) noexcept nogil:
        # log2 m <= m - 0.9139 on [1, 2], and a rising factorial is at least a power.
        cdef const Node* nodes = self.tree.levels[level].nodes
        cdef const Score* above = self.score(level - 1, 0)
        cdef Score* scores = self.score(level, 0)
        cdef const float* product = &self.product[level, 0]
        cdef const int32_t* exponent = &self.exponent[level, 0]
        cdef double n_words = self.document.totals[level]
        cdef int32_t slot
        for slot in range(self.tree.levels[level].width):
            scores[slot].exact = INFINITY
            scores[slot].bound = (
                above[nodes[slot].parent].bound - above[nodes[slot].parent].log_divisor
                + scores[slot].log_documents - n_words * scores[slot].log_mass
                + LN2 * (<double>exponent[slot] + product[slot] - 0.9139)
            )

    cdef void weigh_paths(self) noexcept nogil:
        cdef int32_t level, slot, n = 0, last = self.hyper.depth - 1
        cdef double fresh[MAX_DEPTH]  # what a path that is new below a level adds
        cdef double weight, best, rest = 0
        cdef const Score* scores
        self.score(0, 0).bound = self.score(0, 0).exact = fresh[last] = 0
        for level in range(1, last + 1):
            self.multiply_words(level)
            self.bound_level(level)
        for level in range(last, 0, -1):
            rest -= log_rise(self.tree.n_terms * self.hyper.eta[level],
                             self.document.totals[level])
            fresh[level - 1] = rest + log(self.hyper.gamma[level - 1])
        # The present path is usually the best, so it makes the bound bite from the start.
        best = self.exact(last, self.document.path[last])
        for level in range(last + 1):
            scores = self.score(level, 0)
            for slot in range(self.tree.levels[level].width):
                weight = fresh[level] - scores[slot].log_divisor
                if scores[slot].bound + weight > best - NEGLIGIBLE:
                    weight += self.exact(level, slot)
                    if weight > best - NEGLIGIBLE:
                        best = max(best, weight)
                        self.candidates[n, 0], self.candidates[n, 1] = level, slot
                        self.weights[n] = weight
                        n += 1
        for slot in range(n):
            self.weights[slot] = exp(self.weights[slot] - best)
        self.n_candidates = n


@cython.final
@cython.auto_pickle(False)
cdef class Shard:
    """The documents `rows`, in which those of a node are together. The tree must be pinned.

    `count` and `sweep` read the tree and write only these documents' levels, so threads can take a
    shard each. When all are done, `commit` brings the tree up to date.

    The counts of the present path lie in a private table with a row for every term. It changes only
    where the next document's path differs, so the level step looks nothing up.
    """

    cdef Assignments corpus
    cdef Tree tree
    cdef const int64_t[::1] rows
    cdef const int32_t[::1] first_node, nodes
    cdef Document document
    cdef int32_t[::1] table
    # The change to the words of each node, and to the cells of the nodes met, from `first_delta`.
    cdef int32_t[::1] word_deltas, deltas
    cdef const int64_t[::1] first_delta
    cdef int32_t node[MAX_DEPTH]  # of the present path

    def __init__(self, Assignments assignments not None, rows):
        self.corpus, self.tree, self.rows = assignments, assignments.tree, rows
        self.first_node = self.tree.first_nodes()
        is_met = np.zeros(self.first_node[self.tree.depth], bool)
        is_met[np.asarray(assignments.path)[rows] + self.first_node[:self.tree.depth]] = True
        self.nodes = np.flatnonzero(is_met).astype(np.int32)
        self.first_delta = np.append(0, (np.diff(self.tree.first_cell) * is_met).cumsum())
        self.word_deltas = np.zeros(len(is_met), np.int32)
        self.deltas = np.zeros(self.first_delta[len(is_met)] + 1, np.int32)

    def count(self):
        """Count the documents' terms, which a newly pinned tree lacks."""
        self.start(None)
        cdef int32_t* counts = self.document.counts
        cdef int64_t i, token, stride = self.document.stride
        with nogil:
            for i in range(self.rows.shape[0]):
                self.load(i)
                for token in range(self.document.n_tokens):
                    counts[self.document.row_of[token] * stride + self.document.levels[token]] += 1
        self.finish()

    def sweep(self, priors, uint64_t seed, bint plain=False):
        """Resample every word's level. Tests ask for the `plain` loop."""
        self.start(priors)
        cdef int64_t other_words[MAX_DEPTH]
        cdef int64_t i
        cdef int32_t level, depth = self.tree.depth
        cdef uint64_t stream
        with nogil:
            for i in range(self.rows.shape[0]):
                self.load(i)
                for level in range(depth):
                    self.word_deltas[self.node[level]] -= self.document.totals[level]
                    other_words[level] = (
                        self.tree.levels[level].nodes[self.document.path[level]].n_words
                        + self.word_deltas[self.node[level]]
                    )
                stream = stream_of(seed, self.rows[i])
                self.document.resample_levels(other_words, &stream, plain)
                for level in range(depth):
                    self.word_deltas[self.node[level]] += self.document.totals[level]
        self.finish()

    def commit(self):
        """Add the changes of the last sweep to the tree."""
        cdef const Cell* cells
        cdef const int32_t* deltas
        cdef int32_t* counts
        cdef int32_t i, node, level = 0
        cdef int64_t at, n
        with nogil:
            for i in range(self.nodes.shape[0]):
                node = self.nodes[i]
                level += node >= self.first_node[level + 1]
                cells, deltas = self.cells_of(node), &self.deltas[self.first_delta[node]]
                counts = self.tree.cells_of(level)
                n = self.n_cells(node)
                for at in range(n):
                    prefetch(counts + cells[min(at + AHEAD, n - 1)].place)
                    counts[cells[at].place] += deltas[at]
        self.tree.add_words(self.word_deltas)
        self.word_deltas[:] = 0

    cdef int start(self, priors) except -1:
        self.document = Document(self.corpus, priors)
        self.table = np.zeros(self.tree.n_terms * self.document.stride, np.int32)
        self.document.use_table(&self.table[0])
        return 0

    cdef void load(self, int64_t i) noexcept nogil:
        cdef int32_t level, node
        self.document.load(self.rows[i])
        if i + 1 < self.rows.shape[0]:
            self.fetch(self.rows[i + 1])
        for level in range(self.tree.depth):
            node = self.first_node[level] + self.document.path[level]
            if i == 0 or node != self.node[level]:
                if i:
                    self.leave(level)
                self.enter(level, node)

    cdef int finish(self) except -1:
        cdef int32_t level
        with nogil:
            for level in range(self.tree.depth if self.rows.shape[0] else 0):
                self.leave(level)
        self.document, self.table = None, None  # only one shard a thread holds its scratch space
        return 0

    cdef inline const Cell* cells_of(self, int32_t node) noexcept nogil:
        return <const Cell*>&self.tree.cells[self.tree.first_cell[node], 0]

    cdef inline int64_t n_cells(self, int32_t node) noexcept nogil:
        return self.tree.first_cell[node + 1] - self.tree.first_cell[node]

    cdef void enter(self, int32_t level, int32_t node) noexcept nogil:
        # Copies the node's counts into the table, and keeps them in `deltas` for `leave`.
        cdef const Cell* cells = self.cells_of(node)
        cdef const int32_t* counts = self.tree.cells_of(level)
        cdef int32_t* table = self.document.counts + level
        cdef int32_t* deltas = &self.deltas[self.first_delta[node]]
        cdef int64_t at, n = self.n_cells(node), stride = self.document.stride
        self.node[level] = node
        for at in range(n):
            prefetch(counts + cells[min(at + AHEAD, n - 1)].place)
            deltas[at] = counts[cells[at].place]
            table[cells[at].term * stride] = deltas[at]

    cdef void leave(self, int32_t level) noexcept nogil:
        cdef const Cell* cells = self.cells_of(self.node[level])
        cdef const int32_t* table = self.document.counts + level
        cdef int32_t* deltas = &self.deltas[self.first_delta[self.node[level]]]
        cdef int64_t at, stride = self.document.stride
        for at in range(self.n_cells(self.node[level])):
            deltas[at] = table[cells[at].term * stride] - deltas[at]

    cdef void fetch(self, int64_t row) noexcept nogil:
        # In the tree's order, the next document is anywhere in memory.
        cdef int64_t at, first = self.corpus.entry_start[row]
        for at in range(first, min(self.corpus.entry_start[row + 1], first + 128), 16):
            prefetch(&self.corpus.term[at])
            prefetch(&self.corpus.repeats[at])
        if self.corpus.token_start[row] < self.corpus.level.shape[0]:
            prefetch(&self.corpus.level[self.corpus.token_start[row]])
        prefetch(&self.corpus.path[row, 0])
        prefetch(&self.corpus.level_total[row, 0])
