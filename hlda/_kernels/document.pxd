from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from hlda._tree cimport MAX_DEPTH, Change, Row, Tree
from hlda._kernels.vector cimport Kernels, Upcoming


cdef extern from "_gather.h" nogil:
    ctypedef struct Gathered:
        const Row* rows
        int32_t* root_counts
        int32_t** origins
        int64_t* elsewhere
        int64_t n_elsewhere

    void gather_counts "hlda_gather"(
        Gathered* state, const int32_t* terms, int64_t n, const int32_t* path, int32_t* copy,
        int64_t depth,
    )
    void scatter_counts "hlda_scatter"(
        const Gathered* state, const int32_t* terms, int64_t n, const int32_t* copy, int64_t depth
    )


cdef struct Hyper:
    int32_t depth
    bint is_dirichlet
    double alpha[MAX_DEPTH]
    double stop[MAX_DEPTH]
    double go[MAX_DEPTH]
    double eta[MAX_DEPTH]
    double gamma[MAX_DEPTH]  # gamma[l] opens nodes at level l + 1


# A document as the level step sees it.
cdef struct Tokens:
    int32_t n
    const int32_t* entry_of  # each token's row of the counts; those of one row are together
    uint8_t* levels
    int32_t* totals  # by level
    float* draws  # room for one more than the tokens
    # (rows, stride): the path's counts, this document's included. They may be one table.
    const int32_t* before
    int32_t* after
    int64_t stride


cdef Hyper hyper_of(object priors) except *
cdef void draw_levels(const Kernels* kernels, const Hyper* hyper, const Tokens* tokens,
                      const float* mass, uint64_t* stream, Upcoming upcoming,
                      bint plain) noexcept nogil


cdef inline double level_weights(const Hyper* hyper, const int32_t* d, int32_t n_tokens,
                                 const int32_t* counts, const float* mass,
                                 double* weights) noexcept nogil:
    # The chance that one more token is at each level and is of the term with these `counts`, and
    # their sum. `d` tallies the document's `n_tokens` others, and N + V η_l = mass_l + d_l.
    cdef double stay, total = 0, reach = 1
    cdef int32_t level
    for level in range(hyper.depth):
        stay = reach
        if level < hyper.depth - 1:
            reach /= n_tokens + hyper.stop[level] + hyper.go[level]
            stay = reach * (d[level] + hyper.stop[level])
            n_tokens -= d[level]
            reach *= n_tokens + hyper.go[level]
        weights[level] = stay * (counts[level] + hyper.eta[level]) / (d[level] + mass[level])
        total += weights[level]
    return total


cdef class Assignments:
    cdef readonly object counts, paths, levels, level_totals, token_starts
    cdef readonly int32_t depth, longest, widest
    cdef const int64_t[::1] entry_start
    cdef const int64_t[::1] token_start
    cdef const int32_t[::1] term
    cdef const int32_t[::1] repeats
    cdef int32_t[:, ::1] path
    cdef int32_t[:, ::1] level_total
    cdef uint8_t[::1] level


cdef class Document:
    cdef Assignments corpus
    cdef Tree tree
    cdef object buffers
    cdef const Kernels* kernels
    cdef Hyper hyper
    cdef int32_t n_entries, n_tokens  # an entry is a distinct term
    cdef const int32_t* terms
    cdef const int32_t* repeats
    cdef int32_t* path
    cdef uint8_t* levels
    cdef int32_t* totals
    cdef int32_t* entry_of  # (tokens,)
    cdef float* draws  # (tokens,)
    cdef Upcoming upcoming
    # (entries, stride): the path's counts of each term, this document's included, as they stand
    # in the tree and after the level step.
    cdef int64_t stride
    cdef int32_t* before
    cdef int32_t* after
    cdef Gathered gathered
    cdef int32_t totals_before[MAX_DEPTH]

    cdef void load(self, int64_t document) noexcept nogil
    cdef void gather(self) noexcept nogil
    cdef int64_t leave(self, Change* changes) noexcept nogil
    cdef int64_t enter(self, Change* changes) noexcept nogil
    cdef void resample_levels(self, uint64_t* stream) noexcept nogil
    cdef int write_back(self, Change* changes) except -1 nogil
