"""The graph of nearest documents, and its communities, which the search proposes as leaves."""

from libc.stdint cimport int32_t, int64_t

import numpy as np
from scipy import sparse


cdef inline void offer(int32_t* items, float* values, int32_t room, int32_t item,
                       float value) noexcept nogil:
    # Keeps the largest values in a heap whose least is first. Among equals, the earliest stay.
    cdef int32_t at = 0, child = 1
    if value <= values[0]:
        return
    while child < room:
        if child + 1 < room and values[child + 1] < values[child]:
            child += 1
        if values[child] >= value:
            break
        items[at], values[at] = items[child], values[child]
        at, child = child, 2 * child + 1
    items[at], values[at] = item, value


def largest_in_rows(table, int32_t n):
    """A float32 CSR table of positive values, cut to the `n` largest of each row."""
    cdef const int32_t[::1] start = table.indptr, column = table.indices
    cdef const float[::1] value = table.data
    starts = np.append(0, np.minimum(np.diff(table.indptr), n).cumsum()).astype(np.int32)
    columns, values = (np.zeros(starts.max() + 1, kind) for kind in (np.int32, np.float32))
    cdef int32_t[::1] first = starts, kept = columns
    cdef float[::1] heap = values
    cdef int32_t row, at
    with nogil:
        for row in range(start.shape[0] - 1):
            for at in range(start[row], start[row + 1]):
                offer(&kept[first[row]], &heap[first[row]], first[row + 1] - first[row],
                      column[at], value[at])
    return sparse.csr_array((values[:starts.max()], columns[:starts.max()], starts), table.shape)


def nearest(documents, by_term, int32_t n, int32_t first, int32_t stop):
    """For rows `first` to `stop`, the `n` largest of `documents @ by_term` off its diagonal.

    Returns their columns and values, both (rows, n); a value of 0 fills a short row.
    """
    cdef const int32_t[::1] start = documents.indptr, term = documents.indices
    cdef const int32_t[::1] term_start = by_term.indptr, document = by_term.indices
    cdef const float[::1] weight = documents.data, held = by_term.data
    cdef float[::1] sums = np.zeros(by_term.shape[1], np.float32)
    cdef int32_t[::1] met = np.empty(by_term.shape[1] + 1, np.int32)
    cdef int32_t[:, ::1] others = np.zeros((stop - first, n), np.int32)
    cdef float[:, ::1] values = np.zeros((stop - first, n), np.float32)
    cdef int32_t row, at, k, other, n_met
    cdef float factor
    with nogil:
        for row in range(first, stop):
            n_met = 0
            for at in range(start[row], start[row + 1]):
                factor = weight[at]
                for k in range(term_start[term[at]], term_start[term[at] + 1]):
                    other = met[n_met] = document[k]
                    n_met += sums[other] == 0
                    sums[other] += factor * held[k]
            sums[row] = 0
            for k in range(n_met):
                offer(&others[row - first, 0], &values[row - first, 0], n, met[k], sums[met[k]])
                sums[met[k]] = 0
    return np.asarray(others), np.asarray(values)


def links_by_group(graph, const int32_t[::1] group, int32_t n_groups, float total,
                   const int64_t[::1] rows):
    """(rows, groups): a `total` for each row, shared out as its links are among the groups.

    `graph` is a float32 CSR table of positive weights. Links to group -1 do not count.
    """
    cdef const int32_t[::1] start = graph.indptr, other = graph.indices
    cdef const float[::1] weight = graph.data
    cdef float[:, ::1] sums = np.zeros((rows.shape[0], n_groups), np.float32)
    cdef int32_t i, at
    cdef float linked
    with nogil:
        for i in range(rows.shape[0]):
            linked = 0
            for at in range(start[rows[i]], start[rows[i] + 1]):
                linked += weight[at] * (group[other[at]] >= 0)
            for at in range(start[rows[i]], start[rows[i] + 1]):
                if group[other[at]] >= 0:
                    sums[i, group[other[at]]] += total * weight[at] / linked
    return np.asarray(sums)


def local_communities(graph, const double[::1] degree, const double[::1] chance, int32_t n_passes):
    """Each node's community, after Louvain's moves of single nodes from one community each.

    Node i goes where its links most exceed `chance[i]` times the community's summed `degree`.
    `graph` is a symmetric float32 CSR table of positive weights.
    """
    cdef const int32_t[::1] start = graph.indptr, other = graph.indices
    cdef const float[::1] weight = graph.data
    cdef int32_t[::1] community = np.arange(degree.shape[0], dtype=np.int32)
    cdef int32_t[::1] met = np.empty(degree.shape[0] + 1, np.int32)
    cdef double[::1] total = np.array(degree), links = np.zeros(degree.shape[0])
    cdef int32_t node, at, k, n_met, best, _pass
    cdef int64_t n_moved
    cdef double gain, most
    with nogil:
        for _pass in range(n_passes):
            n_moved = 0
            for node in range(degree.shape[0]):
                n_met, best = 0, community[node]
                total[best] -= degree[node]
                for at in range(start[node], start[node + 1]):
                    if other[at] != node:
                        k = met[n_met] = community[other[at]]
                        n_met += links[k] == 0
                        links[k] += weight[at]
                most = links[best] - chance[node] * total[best]
                for k in range(n_met):
                    gain = links[met[k]] - chance[node] * total[met[k]]
                    links[met[k]] = 0
                    if gain > most + 1e-9:
                        best, most = met[k], gain
                n_moved += best != community[node]
                community[node] = best
                total[best] += degree[node]
            if n_moved == 0:
                break
    return np.asarray(community)
