# The tree that every fit counts in. In C a node is a (level, slot) pair, so that a term's counts
# at one level lie side by side, and a slot with no documents is free. Python sees only node ids,
# which number the slots level by level.

from libc.stdint cimport int32_t, int64_t, uint32_t


cdef enum:
    MAX_DEPTH = 32
    # In place of a term, these make a Change alter a node's totals.
    WORDS = -1
    DOCUMENTS = -2
    DENSE = -1


cdef struct Node:
    int32_t parent  # a slot one level up
    int32_t n_documents
    int32_t n_words


cdef struct Level:
    Node* nodes
    int32_t width  # slots in use, free ones among them
    int32_t capacity
    # Where it takes little room, every row is dense and they form one (terms, stride) table.
    int32_t* table  # or NULL
    int64_t stride


cdef struct Span:
    size_t start
    size_t size


cdef struct Change:
    int32_t term
    int32_t level
    int32_t slot
    int32_t delta


cdef extern from "_rows.h" nogil:
    # One term's counts at one level. A dense row has a count a slot. A sparse row has `capacity`
    # slots, the unused ones -1, and then their counts.
    ctypedef struct Row:
        int32_t* cells
        int32_t size  # entries of a sparse row, or DENSE
        int32_t capacity  # a multiple of 8, except at the root

    int32_t position_in "hlda_position_in"(const Row* row, int32_t slot)
    int32_t count_in "hlda_count_in"(const Row* row, int32_t slot)


# Where a node keeps its count of a term, once the cells are pinned.
cdef struct Cell:
    int32_t term
    uint32_t place  # from `cells_of` its level


cdef class Tree:
    cdef readonly int32_t depth
    cdef readonly int32_t n_terms
    cdef Level levels[MAX_DEPTH]
    cdef Row* rows  # (terms, depth)
    cdef int32_t* root_counts
    cdef int64_t largest_table
    cdef object block  # owns the rows that `pack` or `pin` laid out; the others are on the heap
    cdef Span packed
    # After `pin`: every cell, node by node, and where each node's start.
    cdef const int64_t[::1] first_cell
    cdef uint32_t[:, ::1] cells

    cdef int32_t open_node(self, int32_t level, int32_t parent) except -1 nogil
    cdef void trim(self) noexcept nogil
    cdef int32_t* cells_of(self, int32_t level) noexcept nogil
    cdef int add(self, const Change* changes, int64_t n) except -1 nogil
    cdef int64_t read_row(self, int64_t term, int32_t level, int32_t first, int32_t* nodes,
                          int32_t* counts) noexcept nogil
