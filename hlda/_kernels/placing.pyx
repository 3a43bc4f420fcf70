"""Places new documents in a fitted tree. No randomness, and no row affects another.

`Ranker` ranks every path in one sparse pass, so that `Placer` needs to look closely at only a few.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, int64_t

from hlda._kernels.document cimport Hyper, hyper_of
from hlda._kernels.maths cimport fast_log, log_rise, padded, prefetch
from hlda._kernels.vector cimport Kernels, chosen_kernels
from hlda._tree cimport MAX_DEPTH

import numpy as np

from hlda._core.fitted import levels_of

cdef enum:
    ALWAYS_SCORED = 12
    MOST_SCORED = 48  # for a long document; a short one may be spread over every leaf
    EM_STEPS = 8

cdef float MARGIN = 14
cdef float MARGIN_A_WORD = 0.1
cdef int32_t DENSE_AT = 10
cdef int32_t AHEAD = 4  # terms; a large tree's gains are far from the cache


@cython.final
@cython.auto_pickle(False)
cdef class Ranker:
    """Approximate path scores from frozen (terms, nodes) counts; a parent precedes its children.

    With the level shares at their prior mean, and one smoothing term for all nodes of a level, a
    word's log probability is a sum of gains down the path, and a node without the word gains 0.
    """

    cdef readonly int32_t n_nodes
    cdef const Kernels* kernels
    cdef const int32_t[::1] parent
    cdef const float[::1] log_branching
    # A term's row has an entry for every node, or else for those that `node` lists.
    cdef int64_t[::1] start
    cdef int32_t[::1] node
    cdef float[::1] count, gain

    def __init__(self, counts, parent, n_documents, priors):
        self.kernels = chosen_kernels()
        self.n_nodes = len(parent)
        self.parent = np.require(parent, np.int32, "C")
        level = levels_of(parent)
        divisors = n_documents[parent] + np.concatenate([[0], priors.gamma])[level]
        with np.errstate(divide="ignore"):
            self.log_branching = np.log(n_documents / divisors).astype(np.float32)
        mass = np.ones(counts.shape[0], counts.dtype) @ counts + counts.shape[0] * priors.eta[level]
        scales = priors.shares[level] / mass
        cdef const double[::1] scale = scales
        cdef double floor = np.sum(scales * priors.eta[level] * n_documents) / n_documents[0]

        sizes = np.diff(counts.indptr).astype(np.int64)
        sizes[sizes * DENSE_AT > self.n_nodes] = self.n_nodes
        self.start = np.concatenate([[0], np.cumsum(sizes)])
        self.node = np.zeros(sizes.sum() + 1, np.int32)
        self.count, self.gain = np.zeros((2, sizes.sum() + 1), np.float32)
        cdef const int64_t[::1] first = counts.indptr.astype(np.int64)
        cdef const int32_t[::1] nodes = np.require(counts.indices, np.int32, "C")
        cdef const float[::1] values = np.require(counts.data, np.float32, "C")
        cdef double[::1] part = np.zeros(self.n_nodes)
        cdef int64_t term, i, at
        cdef int32_t above
        cdef double mix
        with nogil:
            for term in range(first.shape[0] - 1):
                for i in range(first[term], first[term + 1]):
                    part[nodes[i]] = values[i] * scale[nodes[i]]
                for i in range(first[term], first[term + 1]):
                    mix, above = floor, self.parent[nodes[i]]
                    while above >= 0:
                        mix, above = mix + part[above], self.parent[above]
                    at = self.start[term] + i - first[term]
                    if self.start[term + 1] - self.start[term] == self.n_nodes:
                        at = self.start[term] + nodes[i]
                    else:
                        self.node[at] = nodes[i]
                    self.count[at] = values[i]
                    self.gain[at] = fast_log(<float>(1 + part[nodes[i]] / mix))
                for i in range(first[term], first[term + 1]):
                    part[nodes[i]] = 0

    cdef void rank(self, const int32_t* terms, const int32_t* repeats, int32_t n,
                   float* scores) noexcept nogil:
        # Writes, for every node, the log weight of the path down to it.
        cdef const int32_t* node = &self.node[0]
        cdef const float* gain = &self.gain[0]
        cdef int64_t at, first, last
        cdef int32_t i
        cdef float weight
        for i in range(self.n_nodes):
            scores[i] = self.log_branching[i]
        for i in range(n):
            prefetch(&self.start[terms[i]])
        for i in range(n):
            if i + AHEAD < n:
                first, last = self.start[terms[i + AHEAD]], self.start[terms[i + AHEAD] + 1]
                for at in range(first, min(last, first + 128), 16):
                    prefetch(gain + at)
                    prefetch(gain + at if last - first == self.n_nodes else <float*>node + at)
            first, last, weight = self.start[terms[i]], self.start[terms[i] + 1], repeats[i]
            if last - first == self.n_nodes:
                self.kernels.add_scaled(scores, gain + first, weight, self.n_nodes)
            else:
                for at in range(first, last):
                    scores[node[at]] += weight * gain[at]
        scores[0] = 0
        for i in range(1, self.n_nodes):
            scores[i] += scores[self.parent[i]]

    def scores(self, const int32_t[::1] terms, const int32_t[::1] repeats):
        """Every node's score for one document that is not empty."""
        cdef float[::1] scores = np.empty(self.n_nodes, np.float32)
        self.rank(&terms[0], &repeats[0], terms.shape[0], &scores[0])
        return np.asarray(scores)


@cython.final
@cython.auto_pickle(False)
cdef class Placer:
    """One thread's scratch space over the arrays of a `Predictor`."""

    cdef Ranker ranker
    cdef Hyper hyper
    cdef const Kernels* kernels
    cdef const int32_t[::1] leaves, rule_start
    cdef const float[::1] scale, floor
    cdef const double[::1] log_reach, log_opening, rule_weight
    cdef const float[:, ::1] rule_point
    cdef const int32_t[:, ::1] leaf_paths
    cdef int32_t n_terms

    cdef const float* gain  # of the document in hand, by leaf
    cdef float[::1] ranks, weights, table
    cdef int32_t[::1] chosen, row_of, used
    cdef double[::1] log_weight
    cdef double[:, ::1] words
    cdef int32_t n_chosen, n_used, n_entries, stride
    cdef int64_t n_tokens

    def __init__(self, model):
        self.ranker, self.hyper = model.ranker, hyper_of(model.priors)
        self.kernels = chosen_kernels()
        self.scale, self.floor, self.n_terms = model.scale, model.floor, model.n_terms
        self.leaves, self.leaf_paths = model.leaves, model.leaf_paths
        self.log_reach, self.log_opening = model.log_reach, model.log_opening
        self.rule_start, self.rule_point, self.rule_weight = model.rules
        n_nodes, n_leaves = self.ranker.n_nodes, len(model.leaves)
        self.ranks = np.empty(n_nodes, np.float32)
        self.row_of, self.used = np.zeros((2, n_nodes), np.int32)
        self.chosen = np.empty(n_leaves + 1, np.int32)
        self.log_weight = np.empty(n_leaves)
        self.words = np.empty((n_leaves, self.hyper.depth))

    def place(self, const int64_t[::1] starts, const int32_t[::1] terms,
              const int32_t[::1] repeats, const float[:, ::1] gains):
        """Score the documents whose entries run from `starts[i]` to `starts[i + 1]`.

        `gains` is None, or (documents, leaves) nats of evidence from outside the words.

        Returns, for every (document, leaf) pair worth keeping, the document, the leaf's number,
        its probability and the level shares on it; then each document's log-likelihood and novelty.
        """
        cdef int64_t document, n = 0, n_documents = starts.shape[0] - 1
        cdef int32_t i, level, depth = self.hyper.depth
        cdef double total, chance
        cdef int32_t room = padded(np.diff(starts).max(initial=0) + 1)
        cdef int32_t short_room = padded(2 * self.rule_start.shape[0])
        self.weights = np.empty(room, np.float32)
        self.table = np.empty(max(
            <int64_t>room * (1 + min(self.ranker.n_nodes, MOST_SCORED * depth)),
            <int64_t>short_room * (1 + self.ranker.n_nodes),
        ), np.float32)
        cdef int32_t[:, ::1] pairs = np.empty((n_documents * self.leaves.shape[0], 2), np.int32)
        cdef double[:, ::1] values = np.empty((pairs.shape[0], 1 + depth))
        cdef double[:, ::1] totals = np.zeros((n_documents, depth))
        cdef bint has_gains = gains is not None
        if not has_gains:
            gains = np.zeros((1, self.leaves.shape[0]), np.float32)
        with nogil:
            for document in range(n_documents):
                self.gain = &gains[document if has_gains else 0, 0]
                self.n_entries = <int32_t>(starts[document + 1] - starts[document])
                if self.n_entries:
                    total = self.score(&terms[starts[document]], &repeats[starts[document]])
                else:
                    total = self.score(NULL, NULL)
                self.weigh_new_paths(total, &totals[document, 0])
                for i in range(self.n_chosen):
                    chance = exp(self.log_weight[i] - total)
                    if chance > 1e-9:
                        pairs[n, 0], pairs[n, 1] = <int32_t>document, self.chosen[i]
                        values[n, 0] = chance
                        for level in range(depth):
                            values[n, 1 + level] = self.words[i, level]
                        n += 1
        found, numbers, sums = np.array(pairs[:n]), np.array(values[:n]), np.asarray(totals)
        return found[:, 0], found[:, 1], numbers[:, 0], numbers[:, 1:], sums[:, 0], sums[:, 1:]

    cdef inline bint is_short(self) noexcept nogil:
        return self.n_tokens // 2 + 1 < self.rule_start.shape[0]

    cdef double score(self, const int32_t* terms, const int32_t* repeats) noexcept nogil:
        # Weighs the likely leaves, and returns the log of their total weight.
        cdef const float* topics[MAX_DEPTH]
        cdef int32_t i, level
        cdef double total = -INFINITY
        self.stride, self.n_tokens = padded(self.n_entries), 0
        for i in range(self.stride):
            self.weights[i] = repeats[i] if i < self.n_entries else 0
        for i in range(self.n_entries):
            self.n_tokens += repeats[i]
        self.ranker.rank(terms, repeats, self.n_entries, &self.ranks[0])
        for i in range(self.leaves.shape[0]):
            self.ranks[self.leaves[i]] += self.gain[i]
        self.shortlist()
        self.read_topics(terms)
        for i in range(self.n_chosen):
            for level in range(self.hyper.depth):
                topics[level] = self.topic(self.leaf_paths[self.chosen[i], level])
            self.log_weight[i] = (
                self.log_reach[self.leaves[self.chosen[i]]]
                + self.likelihood(topics, &self.words[i, 0])
                + self.gain[self.chosen[i]]
            )
            total = log_add(total, self.log_weight[i])
        return total

    cdef void shortlist(self) noexcept nogil:
        cdef int32_t leaf, i, n = 0, n_leaves = self.leaves.shape[0]
        cdef int32_t* chosen = &self.chosen[0]
        cdef const int32_t* leaves = &self.leaves[0]
        cdef const float* ranks = &self.ranks[0]
        cdef float rank, least = -INFINITY, last_of_best = -INFINITY
        cdef bint is_short = self.is_short()
        for leaf in range(n_leaves):
            least = max(least, ranks[leaves[leaf]])
        least -= MARGIN + MARGIN_A_WORD * self.n_tokens
        for leaf in range(n_leaves):
            rank, i = ranks[leaves[leaf]], n
            if is_short:
                chosen[n] = leaf
                n += rank >= least or n_leaves <= ALWAYS_SCORED
            elif rank >= least or rank > last_of_best or n < ALWAYS_SCORED:
                while i > 0 and rank > ranks[leaves[chosen[i - 1]]]:
                    chosen[i] = chosen[i - 1]
                    i -= 1
                chosen[i], n = leaf, min(n + 1, MOST_SCORED)
                last_of_best = ranks[leaves[chosen[min(n, ALWAYS_SCORED) - 1]]]
        while n > ALWAYS_SCORED and self.ranks[self.leaves[chosen[n - 1]]] < least:
            n -= 1
        self.n_chosen = n

    cdef inline float* topic(self, int32_t node) noexcept nogil:
        return &self.table[<int64_t>self.row_of[node] * self.stride]

    cdef void read_topics(self, const int32_t* terms) noexcept nogil:
        # Gives each node on a chosen path a row of `table`. Row 0 takes the other nodes' counts.
        cdef int32_t i, k, level, node
        cdef int64_t at, stride = self.stride
        cdef const int64_t* start = &self.ranker.start[0]
        cdef const int32_t* listed = &self.ranker.node[0]
        cdef const int32_t* used = &self.used[0]
        cdef const float* count = &self.ranker.count[0]
        cdef float* topic
        for k in range(self.n_used):
            self.row_of[self.used[k]] = 0
        self.n_used = 0
        for k in range(self.n_chosen):
            for level in range(self.hyper.depth):
                node = self.leaf_paths[self.chosen[k], level]
                if self.row_of[node] == 0:
                    self.used[self.n_used] = node
                    self.n_used += 1
                    self.row_of[node] = self.n_used
        for at in range(<int64_t>(self.n_used + 1) * self.stride):
            self.table[at] = 0
        for i in range(self.n_entries):
            topic, at = &self.table[i], start[terms[i]]
            if start[terms[i] + 1] - at == self.ranker.n_nodes:
                for k in range(self.n_used):
                    topic[(k + 1) * stride] = count[at + used[k]]
            else:
                for at in range(at, start[terms[i] + 1]):
                    topic[self.row_of[listed[at]] * stride] = count[at]
        for k in range(self.n_used):
            node = self.used[k]
            topic = self.topic(node)
            for i in range(self.stride):
                topic[i] = topic[i] * self.scale[node] + self.floor[node]

    cdef double likelihood(self, const float** topics, double* words) noexcept nogil:
        # log p(document | path); writes the expected share of its words at each level.
        cdef double at_point[MAX_DEPTH]
        cdef float shares[MAX_DEPTH]
        cdef int32_t point, level, depth = self.hyper.depth
        cdef double weight, result = 0, total = 0
        cdef int64_t rule = self.n_tokens // 2
        for level in range(depth):
            words[level] = 0 if self.n_tokens else self.hyper.alpha[level]
        if not self.is_short():
            result = bound_likelihood(self.kernels, &self.hyper, topics, &self.weights[0],
                                      self.stride, EM_STEPS, words, shares)
        elif self.n_tokens:
            # The likelihood is a polynomial in the sticks, which this rule integrates exactly.
            result = -INFINITY
            for point in range(self.rule_start[rule], self.rule_start[rule + 1]):
                weight = self.rule_weight[point] + self.kernels.explain(
                    topics, &self.weights[0], self.stride, depth, &self.rule_point[point, 0],
                    at_point, True,
                )
                if weight > result:
                    for level in range(depth):
                        words[level] *= exp(result - weight)
                    result = weight
                weight = exp(weight - result)
                for level in range(depth):
                    words[level] += weight * at_point[level]
        for level in range(depth):
            total += words[level]
        for level in range(depth):
            words[level] /= total
        if self.is_short() and self.n_tokens:
            result += log(total / self.n_tokens)
        return result

    cdef void weigh_new_paths(self, double known, double* out) noexcept nogil:
        # Writes the log-likelihood, then the chance that the path is new from each level down.
        # A new topic's mean is uniform.
        cdef const float* topics[MAX_DEPTH]
        cdef double words[MAX_DEPTH]
        cdef int32_t k, level, last, node, depth = self.hyper.depth
        for k in range(self.stride):
            self.table[k] = <float>1 / self.n_terms
        out[0] = known
        for level in range(1, depth):
            out[level] = -INFINITY
        for k in range(self.n_used):
            node, last = self.used[k], 0
            while self.ranker.parent[node] >= 0:
                node, last = self.ranker.parent[node], last + 1
            if last == depth - 1:
                continue
            node = self.used[k]
            for level in range(depth - 1, -1, -1):
                topics[level] = &self.table[0]
                if level <= last:
                    topics[level], node = self.topic(node), self.ranker.parent[node]
            out[last + 1] = log_add(
                out[last + 1], self.log_opening[self.used[k]] + self.likelihood(topics, words)
            )
        for level in range(1, depth):
            out[0] = log_add(out[0], out[level])
        for level in range(1, depth):
            out[level] = exp(out[level] - out[0])


cdef inline void mean_shares(
    const Hyper* hyper, const double* words, float* shares
) noexcept nogil:
    # The posterior mean of θ, given the words at each level.
    cdef double reach = 1, deeper = 0
    cdef int32_t level
    for level in range(hyper.depth):
        deeper += words[level]
    for level in range(hyper.depth - 1):
        reach /= deeper + hyper.stop[level] + hyper.go[level]
        shares[level] = <float>max(reach * (words[level] + hyper.stop[level]), 1e-18)
        deeper = max(deeper - words[level], 0.0)
        reach *= deeper + hyper.go[level]
    shares[hyper.depth - 1] = <float>max(reach, 1e-18)


cdef inline double bound_likelihood(
    const Kernels* kernels, const Hyper* hyper, const float** topics, const float* weights,
    int32_t n, int32_t n_steps, double* words, float* shares,
) noexcept nogil:
    # A lower bound on log ∫ p(θ) ∏ θ·β_w dθ, after EM steps that start from `words` and update it:
    # log p(w | θ) − Σ d_l log θ_l + log E_prior ∏ θ_l^d_l, with d the expected words by level.
    cdef double bound = 0, deeper = 0
    cdef int32_t step, level
    for step in range(n_steps):
        mean_shares(hyper, words, shares)
        bound = kernels.explain(topics, weights, n, hyper.depth, shares, words, step == n_steps - 1)
    for level in range(hyper.depth - 1, -1, -1):
        bound -= words[level] * log(shares[level])
        if level < hyper.depth - 1:
            bound += (
                log_rise(hyper.stop[level], words[level]) + log_rise(hyper.go[level], deeper)
                - log_rise(hyper.stop[level] + hyper.go[level], words[level] + deeper)
            )
        deeper += words[level]
    return bound


cdef inline double log_add(double a, double b) noexcept nogil:
    return max(a, b) + log(1 + exp(-abs(a - b)))
