"""Node structs and count tables, with memory that follows the non-zero counts."""

cimport cython
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcpy, memset

from hlda._kernels.maths cimport padded, prefetch

import numpy as np
from scipy import sparse

from hlda._core.fitted import levels_of

# A row turns dense once it holds one slot in this many: a vector then reads it faster.
cdef int32_t DENSE_AT = 16
# A level's table may have so many cells a token, and so many in all. Past that, rows are quicker.
cdef int64_t CELLS_A_TOKEN = 8, MOST_CELLS = 8_000_000
cdef size_t HUGE_PAGE = 2 << 20


cdef int out_of_memory() except -1 nogil:
    with gil:
        raise MemoryError("There is no memory left for the tree's counts.")


cdef inline void release(int32_t* cells, Span packed) noexcept nogil:
    if <size_t>cells - packed.start >= packed.size:
        free(cells)


cdef object new_block(int64_t size, Span* span):
    # NumPy asks for huge pages for an array that is large enough to align to one.
    cdef size_t alignment = HUGE_PAGE if size > 50_000 else 64
    block = np.empty(size + alignment // 2, np.int32)
    cdef size_t address = block.ctypes.data
    span[0] = Span((address + alignment - 1) & ~(alignment - 1), (size + 1) * sizeof(int32_t))
    return block


cdef inline int64_t n_cells(const Row* row) noexcept nogil:
    return row.capacity if row.size == DENSE else 2 * row.capacity


cdef void move_row(Row* row, int32_t* cells, int32_t capacity, Span packed) noexcept nogil:
    # As a dense row of this capacity, which must hold its counts, or as it is if that is 0.
    cdef Row moved = Row(cells, DENSE, capacity) if capacity else Row(cells, row.size, row.capacity)
    cdef int32_t i
    memset(cells, 0, capacity * sizeof(int32_t))
    if row.size != moved.size:
        for i in range(row.size):
            cells[row.cells[i]] = row.cells[row.capacity + i]
    elif row.cells != NULL:
        memcpy(cells, row.cells, min(n_cells(row), n_cells(&moved)) * sizeof(int32_t))
    release(row.cells, packed)
    row[0] = moved  # an empty row too, since prefetching NULL walks page tables


cdef int make_dense(Row* row, int32_t width, Span packed) except -1 nogil:
    cdef int32_t* cells = <int32_t*>malloc(padded(width) * sizeof(int32_t))
    if cells == NULL:
        return out_of_memory()
    move_row(row, cells, padded(width), packed)
    return 0


cdef int grow_sparse(Row* row, Span packed) except -1 nogil:
    cdef int32_t i, capacity = max(8, 2 * row.capacity)
    cdef int32_t* cells = <int32_t*>malloc(2 * sizeof(int32_t) * capacity)
    if cells == NULL:
        return out_of_memory()
    memset(cells, 0xff, 2 * sizeof(int32_t) * capacity)
    for i in range(row.size):
        cells[i] = row.cells[i]
        cells[capacity + i] = row.cells[row.capacity + i]
    release(row.cells, packed)
    row.cells, row.capacity = cells, capacity
    return 0


cdef int add_to_row(Row* row, int32_t slot, int32_t delta, int32_t width,
                    Span packed) except -1 nogil:
    cdef int32_t at = -1 if row.size == DENSE else position_in(row, slot)
    cdef int32_t* counts
    if at >= 0:
        counts = row.cells + row.capacity
        counts[at] += delta
        if counts[at] == 0:
            row.size -= 1
            row.cells[at], counts[at] = row.cells[row.size], counts[row.size]
            row.cells[row.size] = -1
        return 0
    if row.size == row.capacity:
        if max(3, row.size) * DENSE_AT >= width:
            make_dense(row, width, packed)
        else:
            grow_sparse(row, packed)
    if row.size == DENSE:
        if slot >= row.capacity:
            make_dense(row, width + width // 8, packed)
        row.cells[slot] += delta
    else:
        row.cells[row.size], row.cells[row.capacity + row.size] = slot, delta
        row.size += 1
    return 0


@cython.final
@cython.auto_pickle(False)
cdef class Tree:
    """An empty tree for about `n_tokens`. `parent` has every node's, level by level."""

    def __cinit__(self, parent, int32_t n_terms, int64_t n_tokens=0):
        cdef int32_t level, slot, width, node
        cdef int64_t term
        widths = np.bincount(levels_of(parent))
        if not 1 <= len(widths) <= MAX_DEPTH or widths[0] != 1 or n_terms < 1:
            raise ValueError(f"A tree needs a term, one root and at most {MAX_DEPTH} levels.")
        first = np.cumsum(widths) - widths
        cdef const int32_t[::1] parent_slot = (
            parent - np.append(0, first[:len(first) - 1]).repeat(widths)
        ).astype(np.int32)
        self.depth, self.n_terms = len(widths), n_terms
        self.largest_table = min(CELLS_A_TOKEN * n_tokens, MOST_CELLS)
        self.rows = <Row*>calloc(<size_t>n_terms * self.depth, sizeof(Row))
        self.root_counts = <int32_t*>calloc(n_terms, sizeof(int32_t))
        if self.rows == NULL or self.root_counts == NULL:
            out_of_memory()
        for term in range(n_terms):
            self.rows[term * self.depth] = Row(self.root_counts + term, DENSE, 1)
        for level in range(self.depth):
            width, node = widths[level], first[level]
            self.levels[level] = Level(
                <Node*>calloc(width + 1, sizeof(Node)), width, width + 1, NULL, 0
            )
            if self.levels[level].nodes == NULL:
                out_of_memory()
            for slot in range(width):
                self.levels[level].nodes[slot].parent = parent_slot[node + slot]
        self.levels[0].table, self.levels[0].stride = self.root_counts, 1

    def __dealloc__(self):
        cdef int64_t term
        cdef int32_t level
        for level in range(self.depth):
            free(self.levels[level].nodes)
        for term in range(self.n_terms if self.rows != NULL else 0):
            for level in range(1, self.depth):
                release(self.rows[term * self.depth + level].cells, self.packed)
        free(self.rows)
        free(self.root_counts)

    cdef int32_t open_node(self, int32_t level, int32_t parent) except -1 nogil:
        # The lowest free slot, so that the choice follows from the paths and a resumed chain
        # makes it too.
        cdef Level* tier = &self.levels[level]
        cdef Node* nodes
        cdef int32_t slot = 0
        while slot < tier.width and tier.nodes[slot].n_documents > 0:
            slot += 1
        if slot == tier.capacity:
            nodes = <Node*>realloc(tier.nodes, 2 * sizeof(Node) * tier.capacity)
            if nodes == NULL:
                return out_of_memory()
            tier.nodes, tier.capacity = nodes, 2 * tier.capacity
        tier.width = max(tier.width, slot + 1)
        tier.nodes[slot] = Node(parent, 0, 0)
        if tier.table != NULL and slot == tier.stride:
            with gil:
                self.pack()
        return slot

    cdef void trim(self) noexcept nogil:
        # Drops the free slots at the end of each level, so that the ids follow from the paths.
        cdef Level* tier
        cdef int32_t level, slot
        for level in range(1, self.depth):
            tier = &self.levels[level]
            while tier.width > 1 and tier.nodes[tier.width - 1].n_documents == 0:
                tier.width -= 1
            for slot in range(tier.width):
                if tier.nodes[slot].n_documents == 0:
                    tier.nodes[slot].parent = 0  # its last parent may have been dropped

    cdef int add(self, const Change* changes, int64_t n) except -1 nogil:
        cdef const Change* change
        cdef Row* row
        cdef int64_t i
        for i in range(n):
            change = changes + i
            if change.term >= 0:
                row = &self.rows[<int64_t>change.term * self.depth + change.level]
                if row.size == DENSE and change.slot < row.capacity:
                    row.cells[change.slot] += change.delta
                else:
                    add_to_row(row, change.slot, change.delta, self.levels[change.level].width,
                               self.packed)
            elif change.term == WORDS:
                self.levels[change.level].nodes[change.slot].n_words += change.delta
            else:
                self.levels[change.level].nodes[change.slot].n_documents += change.delta
        return 0

    def add_counts(self, const int32_t[:] nodes, const int32_t[:] terms, const int32_t[:] deltas):
        """Add to the nodes' counts of the terms, and not to their totals."""
        cdef Change change
        cdef int64_t i
        with nogil:
            for i in range(nodes.shape[0]):
                change = Change(terms[i], 0, nodes[i], deltas[i])
                while change.slot >= self.levels[change.level].width:
                    change.slot -= self.levels[change.level].width
                    change.level += 1
                self.add(&change, 1)

    def add_words(self, const int32_t[:] n_words):
        """Add to every node's number of words."""
        cdef int32_t level, slot, node = 0
        for level in range(self.depth):
            for slot in range(self.levels[level].width):
                self.levels[level].nodes[slot].n_words += n_words[node]
                node += 1

    def pack(self):
        """Move the rows into one block, as tables where they fit, so that the cache holds them."""
        cdef int64_t term, size = 0
        cdef int32_t stride[MAX_DEPTH]
        cdef int32_t level
        cdef Row* row
        for level in range(1, self.depth):
            stride[level] = padded(self.levels[level].width + self.levels[level].width // 16 + 1)
            if <int64_t>self.n_terms * stride[level] > self.largest_table:
                stride[level] = 0
            for term in range(self.n_terms):
                size += stride[level] or n_cells(&self.rows[term * self.depth + level])
        cdef Span packed
        block = new_block(size, &packed)
        cdef int32_t* cells = <int32_t*>packed.start
        with nogil:
            for level in range(1, self.depth):
                self.levels[level].table = cells if stride[level] else NULL
                self.levels[level].stride = stride[level]
                for term in range(self.n_terms):
                    row = &self.rows[term * self.depth + level]
                    move_row(row, cells, stride[level], self.packed)
                    cells += n_cells(row)
        self.block, self.packed = block, packed

    def pin(self, table):
        """Fill the empty tree from a (nodes, terms) int32 CSC table, and keep exactly its cells.

        Where paths stay, so do the cells that can be used. Those that fall to 0 then keep their
        places, and are found without a search. Only a `Shard` may change the counts afterwards.
        """
        cdef const int32_t[::1] first = self.first_nodes(), counts = table.data
        cdef const int32_t[::1] node = np.require(table.indices, np.int32)
        cdef const int64_t[::1] start = table.indptr.astype(np.int64)
        cdef int64_t term, at, stop, size = 0
        cdef int32_t level
        cdef Row new
        cdef Span packed
        for term in range(self.n_terms):  # each row is padded by under 8 slots
            at = start[term + 1] - start[term]
            size += 2 * (at + 7 * min(at, self.depth - 1))
        if size >= 2**32:
            raise MemoryError("The tree's counts have too many cells. Lower depth.")
        block = new_block(size, &packed)
        cdef int32_t* room = <int32_t*>packed.start
        cdef int64_t[::1] filled = np.zeros(table.shape[0] + 1, np.int64)
        for at in range(node.shape[0]):
            filled[node[at] + 1] += 1
        filled = np.cumsum(filled)
        self.first_cell, self.cells = filled.copy(), np.empty((table.nnz + 1, 2), np.uint32)
        cdef Cell* cells = <Cell*>&self.cells[0, 0]
        with nogil:
            for term in range(self.n_terms):
                stop = start[term]
                if stop < start[term + 1] and node[stop] == 0:
                    self.root_counts[term] = counts[stop]
                    cells[filled[0]] = Cell(<int32_t>term, <uint32_t>term)
                    filled[0] += 1
                    stop += 1
                for level in range(1, self.depth):
                    at = stop
                    while stop < start[term + 1] and node[stop] < first[level + 1]:
                        stop += 1
                    new = Row(room, 0, padded(<int32_t>(stop - at)))
                    memset(room, 0xff, n_cells(&new) * sizeof(int32_t))
                    for at in range(at, stop):
                        room[new.size] = node[at] - first[level]
                        room[new.capacity + new.size] = counts[at]
                        cells[filled[node[at]]] = Cell(
                            <int32_t>term,
                            <uint32_t>(room + new.capacity + new.size - <int32_t*>packed.start),
                        )
                        filled[node[at]] += 1
                        new.size += 1
                    self.rows[term * self.depth + level] = new
                    room += n_cells(&new)
        self.block, self.packed = block, packed

    cdef int32_t* cells_of(self, int32_t level) noexcept nogil:
        return <int32_t*>self.packed.start if level else self.root_counts

    def first_nodes(self):
        """The id of each level's first node, and then the number of nodes."""
        widths = [self.levels[level].width for level in range(self.depth)]
        return np.cumsum([0, *widths], dtype=np.int32)

    def nodes(self):
        """(3, nodes): every node's parent, documents and words."""
        cdef const int32_t[::1] first = self.first_nodes()
        cdef int32_t[:, ::1] table = np.empty((3, first[self.depth]), np.int32)
        cdef int32_t level, at
        cdef const Node* node
        for level in range(self.depth):
            for at in range(first[level], first[level + 1]):
                node = &self.levels[level].nodes[at - first[level]]
                table[0, at] = first[level - 1] + node.parent if level else -1
                table[1, at], table[2, at] = node.n_documents, node.n_words
        return np.asarray(table)

    cdef int64_t read_row(self, int64_t term, int32_t level, int32_t first, int32_t* nodes,
                          int32_t* counts) noexcept nogil:
        # Writes the non-zero counts, and may write one cell past them.
        cdef const Row* row = &self.rows[term * self.depth + level]
        cdef int32_t i, n = 0
        if row.size == DENSE:
            for i in range(min(row.capacity, self.levels[level].width)):
                nodes[n], counts[n] = first + i, row.cells[i]
                n += row.cells[i] != 0
            return n
        for i in range(row.size):
            nodes[n], counts[n] = first + row.cells[i], row.cells[row.capacity + i]
            n += counts[n] != 0
        return n

    def counts(self, terms=None):
        """Sparse (terms, nodes) counts. A row may be out of order."""
        cdef const int32_t[::1] wanted = (
            np.arange(self.n_terms, dtype=np.int32) if terms is None else terms
        )
        cdef int64_t at, n = 0, n_terms = wanted.shape[0]
        cdef int32_t level, first, i
        cdef const Row* row
        with nogil:
            for at in range(n_terms):
                for level in range(self.depth):
                    row = &self.rows[<int64_t>wanted[at] * self.depth + level]
                    n += max(row.size, 0)
                    for i in range(row.capacity if row.size == DENSE else 0):
                        n += row.cells[i] != 0
        starts, nodes, counts = (np.zeros(k + 1, np.int32) for k in (n_terms, n, n))
        cdef int32_t[::1] start = starts, node = nodes, count = counts
        n = 0
        with nogil:
            for at in range(n_terms):
                first = 0
                for level in range(self.depth):
                    n += self.read_row(wanted[at], level, first, &node[n], &count[n])
                    first += self.levels[level].width
                start[at + 1] = <int32_t>n
        n_nodes = self.first_nodes()[self.depth]
        return sparse.csr_array((counts[:n], nodes[:n], starts), shape=(n_terms, n_nodes))

    def count_frequencies(self):
        """For each level, the counts that occur in its table and how many cells hold each."""
        cdef int32_t level, i, n, n_large
        cdef int64_t term
        cdef const Row* row
        cdef const int32_t* counts
        # Four tallies side by side, since one would wait on its own last write. Few cells can
        # pass the last bin, and those are listed.
        cdef int64_t[:, ::1] tally
        cdef int32_t[::1] large
        found = []
        for level in range(self.depth):
            tallies = np.zeros((256, 4), np.int64)
            n_words = sum([self.levels[level].nodes[i].n_words
                           for i in range(self.levels[level].width)])
            larges = np.empty(n_words // 256 + 1, np.int32)
            tally, large, n_large = tallies, larges, 0
            with nogil:
                for term in range(self.n_terms):
                    row = &self.rows[term * self.depth + level]
                    if term + 8 < self.n_terms:
                        prefetch(row[8 * self.depth].cells)
                    counts, n = row.cells + row.capacity, row.size
                    if row.size == DENSE:
                        counts, n = row.cells, min(row.capacity, self.levels[level].width)
                    for i in range(n):
                        if <unsigned int>counts[i] < 256:
                            tally[counts[i], i & 3] += 1
                        elif n_large < large.shape[0]:
                            large[n_large] = counts[i]
                            n_large += 1
            cells = tallies.sum(axis=1)
            small = np.flatnonzero(cells[1:]) + 1
            values, repeats = np.unique(larges[:n_large], return_counts=True)
            found.append((np.concatenate([small, values]), np.concatenate([cells[small], repeats])))
        return found
