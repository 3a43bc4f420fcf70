from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from hlda._tree cimport MAX_DEPTH, Change, Tree
from hlda._kernels.vector cimport Kernels, Upcoming


cdef struct Hyper:
    int32_t depth
    bint is_dirichlet
    double alpha[MAX_DEPTH]
    double stop[MAX_DEPTH]
    double go[MAX_DEPTH]
    double eta[MAX_DEPTH]
    double gamma[MAX_DEPTH]  # gamma[l] opens nodes at level l + 1


cdef Hyper hyper_of(object priors) except *


cdef inline double level_weights(const Hyper* hyper, const int32_t* d, int32_t n_tokens,
                                 const int32_t* counts, const double* mass,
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
    cdef readonly Tree tree
    cdef readonly object counts, levels, level_totals
    cdef object token_starts
    cdef int32_t depth, longest, widest
    cdef const int64_t[::1] entry_start
    cdef const int64_t[::1] token_start
    cdef const int32_t[::1] term
    cdef const int32_t[::1] repeats
    cdef int32_t[:, ::1] path  # slots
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
    cdef int32_t* row_of  # (tokens,): the row of the counts below; a row's tokens are together
    cdef float* draws  # (tokens,)
    cdef Upcoming upcoming
    # (rows, stride): the path's counts of each term, this document's included. There is a row for
    # each entry, until `use_table` gives one for each term.
    cdef int32_t* counts
    cdef int64_t stride
    cdef bint has_row_a_term
    # Where `gather` found the counts of a level without a table: (depth, widest) dense cells, or
    # `nowhere`; and the others, each as a change that takes it out, with its entry for a term.
    cdef int32_t** origins
    cdef int32_t nowhere
    cdef Change* elsewhere
    cdef int64_t n_elsewhere
    cdef int32_t totals_before[MAX_DEPTH]

    cdef void use_table(self, int32_t* counts) noexcept nogil
    cdef void load(self, int64_t document) noexcept nogil
    cdef void expect(self, int64_t document) noexcept nogil
    cdef void gather(self) noexcept nogil
    cdef void gather_rows(self, int32_t level) noexcept nogil
    cdef int64_t leave(self, Change* changes) noexcept nogil
    cdef int64_t enter(self, Change* changes) noexcept nogil
    cdef void resample_levels(self, const int64_t* other_words, uint64_t* stream,
                              bint plain) noexcept nogil
    cdef int write_back(self) except -1 nogil
