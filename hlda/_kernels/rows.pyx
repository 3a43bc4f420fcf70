"""Weights, sums and products of the rows of float32 CSR tables, without SciPy's copies."""

from libc.math cimport logf, sqrt
from libc.stdint cimport int32_t, int64_t

from hlda._kernels.maths cimport prefetch

import numpy as np
from scipy import sparse


cdef struct Entry:
    int32_t row
    float value


def unit_tfidf(counts, const float[::1] idf, const double[::1] further):
    """(1 + log count) idf, scaled to length 1 with `further` added to each row's squares."""
    cdef const int32_t[::1] start = counts.indptr, term = counts.indices, count = counts.data
    cdef float[::1] value = np.empty(count.shape[0], np.float32)
    cdef float[::1] of_small = 1 + np.log(np.arange(256).clip(1), dtype=np.float32)
    cdef int32_t row, at
    cdef double squares
    cdef float length
    with nogil:
        for row in range(start.shape[0] - 1):
            squares = further[row]
            for at in range(start[row], start[row + 1]):
                value[at] = idf[term[at]] * (
                    of_small[count[at]] if count[at] < 256 else 1 + logf(count[at])
                )
                squares += value[at] * value[at]
            length = sqrt(squares)
            for at in range(start[row], start[row + 1]):
                value[at] /= length
    return sparse.csr_array((np.asarray(value), counts.indices, counts.indptr), counts.shape)


def squared_lengths(table):
    """The sum of squares of each row."""
    cdef const int64_t[::1] start = table.indptr.astype(np.int64)
    cdef const float[::1] value = table.data
    cdef double[::1] squares = np.empty(start.shape[0] - 1)
    cdef int64_t row, at
    cdef double total
    with nogil:
        for row in range(squares.shape[0]):
            total = 0
            for at in range(start[row], start[row + 1]):
                total += value[at] * value[at]
            squares[row] = total
    return np.asarray(squares)


def summed_rows(table, members):
    """`members @ table`, where `members` is a CSR table of ones. Terms are not sorted."""
    cdef const int32_t[::1] start = table.indptr, term = table.indices
    cdef const int32_t[::1] first = members.indptr, member = members.indices
    cdef const float[::1] count = table.data
    cdef int64_t room = 1 + min(np.diff(table.indptr)[members.indices].sum(dtype=np.int64),
                                int(members.shape[0]) * int(table.shape[1]))
    cdef int32_t[::1] ends = np.zeros(first.shape[0], np.int32), terms = np.empty(room, np.int32)
    cdef float[::1] sums = np.empty(room, np.float32), total = np.zeros(table.shape[1], np.float32)
    cdef int32_t group, k, at, w, n = 0
    with nogil:
        for group in range(first.shape[0] - 1):
            for k in range(first[group], first[group + 1]):
                for at in range(start[member[k]], start[member[k] + 1]):
                    w = terms[n] = term[at]
                    n += (total[w] == 0) & (count[at] != 0)
                    total[w] += count[at]
            for at in range(ends[group], n):
                sums[at], total[terms[at]] = total[terms[at]], 0
            ends[group + 1] = n
    arrays = np.array(sums[:n]), np.array(terms[:n]), np.asarray(ends)
    return sparse.csr_array(arrays, (members.shape[0], table.shape[1]))


def all_products(table):
    """`table @ table.T` as an array, with 0 on its diagonal. No row holds a term twice."""
    cdef const int32_t[::1] start = table.indptr, term = table.indices
    cdef const float[::1] value = table.data
    sizes = np.bincount(table.indices, minlength=table.shape[1])
    # Each term's list of the rows so far, which are all that a row is multiplied with.
    cdef int64_t[:, ::1] span = np.repeat(sizes.cumsum() - sizes, 2).reshape(-1, 2)
    cdef int64_t[::1] room = np.empty(table.nnz + 1, np.int64)
    cdef Entry* entries = <Entry*>&room[0]
    products = np.zeros((table.shape[0],) * 2, np.float32)
    cdef float[:, ::1] out = products
    cdef float* sums
    cdef float factor
    cdef int32_t row, at
    cdef int64_t k, end
    with nogil:
        for row in range(out.shape[0]):
            sums = &out[row, 0]
            for at in range(start[row], start[row + 1]):
                prefetch(entries + span[term[min(at + 2, start[row + 1] - 1)], 0])
                factor, end = value[at], span[term[at], 1]
                for k in range(span[term[at], 0], end):
                    sums[entries[k].row] += factor * entries[k].value
                entries[end], span[term[at], 1] = Entry(row, factor), end + 1
    return products + products.T


def paired_products(table, others, other_of):
    """The product of each row of `table` with the row of `others` that `other_of` names."""
    cdef const int32_t[::1] start = table.indptr, term = table.indices
    cdef const float[::1] value = table.data
    cdef const int64_t[::1] first = others.indptr.astype(np.int64)
    cdef const int32_t[::1] other_term = others.indices.astype(np.int32, copy=False)
    cdef const float[::1] other_value = others.data
    cdef const int64_t[::1] other = np.arange(others.shape[0], dtype=np.int64)[other_of]
    cdef const int64_t[::1] order = np.argsort(other, kind="stable").astype(np.int64)
    cdef float[::1] dense = np.zeros(max(table.shape[1], others.shape[1]), np.float32)
    cdef double[::1] products = np.empty(order.shape[0])
    cdef int64_t i, at, row, held, n = order.shape[0]
    cdef double total
    with nogil:
        for i in range(n):
            row = order[i]
            held = other[row]
            if i == 0 or other[order[i - 1]] != held:
                for at in range(first[held], first[held + 1]):
                    dense[other_term[at]] = other_value[at]
            total = 0
            for at in range(start[row], start[row + 1]):
                total += value[at] * dense[term[at]]
            products[row] = total
            if i + 1 < n and other[order[i + 1]] != held:
                for at in range(first[held], first[held + 1]):
                    dense[other_term[at]] = 0
    return np.asarray(products)
