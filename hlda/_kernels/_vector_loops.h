/* The vector loops, in plain C. _vector.h includes this file once an instruction set, with NAME
   and TARGET defined. Sums run over eight fixed lanes, so every variant gives the same bits. */

#if HLDA_HAS_LANES
/* As n calls of `multiply_row` and one of `rescale`, for `size` vectors of slots from `first`. A
   constant size keeps the products in registers. It may fetch the next n rows meanwhile. */
TARGET HLDA_INLINE void NAME(multiply_block)(const int32_t *const *rows, const float *scales,
                                             int32_t n, size_t first, size_t size, int fetches,
                                             float *product, int32_t *exponent) {
    Floats8 block[4], *products = (Floats8 *)(product + first);
    for (size_t k = 0; k < size; k++) block[k] = products[k];
    for (int32_t i = 0; i < n; i++) {
        const Ints8 *cells = (const Ints8 *)(rows[i] + first);
        for (size_t k = 0; k < size && fetches; k += 2) hlda_prefetch(rows[n + i] + first + 8 * k);
        for (size_t k = 0; k < size; k++)
            block[k] *= 1.0f + __builtin_convertvector(cells[k], Floats8) * scales[i];
    }
    for (size_t k = 0; k < size; k++) {
        ((Ints8 *)(exponent + first))[k] += ((Ints8)block[k] >> 23) - 127;
        products[k] = (Floats8)(((Ints8)block[k] & 0x007fffff) | 0x3f800000);
    }
}
#endif

/* Moves the products' powers of two to their exponents. */
TARGET HLDA_INLINE void NAME(rescale)(float *RESTRICT product, int32_t *RESTRICT exponent,
                                      int32_t width) {
    for (size_t k = 0; k < (size_t)width; k += 8) {
        ROLLED for (size_t j = 0; j < 8; j++) {
            int32_t bits;
            memcpy(&bits, product + k + j, 4);
            exponent[k + j] += (bits >> 23) - 127;
            bits = (bits & 0x007fffff) | 0x3f800000;
            memcpy(product + k + j, &bits, 4);
        }
    }
}

TARGET HLDA_INLINE void NAME(multiply_row)(Row row, float scale, float *RESTRICT product,
                                           int32_t width) {
    const int32_t *RESTRICT cells = row.cells;
    size_t k = 0, size = row.size >= 0 ? 0 : (size_t)(row.capacity < width ? row.capacity : width);
    for (; k + 16 <= size; k += 16) {
        ROLLED for (size_t j = 0; j < 16; j++) product[k + j] *= 1.0f + (float)cells[k + j] * scale;
    }
    if (k < size) {
        ROLLED for (size_t j = 0; j < 8; j++) product[k + j] *= 1.0f + (float)cells[k + j] * scale;
    }
    for (int32_t i = 0; i < row.size; i++)
        product[cells[i]] *= 1.0f + (float)cells[row.capacity + i] * scale;
}

/* The factors of the tokens from `start`, n at most 16, and then `rescale`. */
TARGET HLDA_INLINE void NAME(multiply_tokens)(const Words *words, int32_t start, int32_t n,
                                              const float *scales, float *product,
                                              int32_t *exponent, int32_t width) {
    const int32_t *entries = words->entries + start, *terms = words->terms;
#if HLDA_HAS_LANES
    if (words->table) {
        const int32_t *rows[32];
        int32_t k = 0;
        const int64_t stride = words->table_stride;
        for (int32_t i = 0; i < n; i++) rows[i] = words->table + terms[entries[i]] * stride;
        for (int32_t i = n; i < 2 * n && width >= 32; i++)
            rows[i] = words->table + terms[entries[start + i < words->n ? i : 0]] * stride;
        for (; k + 32 <= width; k += 32)
            NAME(multiply_block)(rows, scales, n, k, 4, 1, product, exponent);
        if (width & 16) NAME(multiply_block)(rows, scales, n, k, 2, k, product, exponent);
        if (width & 8) NAME(multiply_block)(rows, scales, n, width - 8, 1, k, product, exponent);
        return;
    }
#endif
    for (int32_t i = 0; i < n; i++) {
        int32_t ahead = terms[entries[start + i + 3 < words->n ? i + 3 : i]];
        const int32_t *next = words->rows[ahead * words->row_stride].cells;
        for (int line = 0; line < 4; line++) hlda_prefetch(next + 16 * line);
        NAME(multiply_row)(words->rows[terms[entries[i]] * words->row_stride], scales[i], product,
                           width);
    }
    NAME(rescale)(product, exponent, width);
}

/* For every slot, product * 2^exponent = the product of (n_w + eta + j) / (eta + j) over the
   tokens, j counting a term's earlier ones, with product in [1, 2). `width` is a multiple of 8. */
TARGET static void NAME(multiply)(const Words *source, float *RESTRICT product,
                                  int32_t *RESTRICT exponent, int32_t width) {
    const Words words = *source;
    const float eta = (float)words.eta;
    int32_t entry = -1, repeat = 0, current_exponent = 0;
    int power;
    double current = 1;
    for (int32_t k = 0; k < width; k++) product[k] = 1, exponent[k] = 0;
    for (int32_t start = 0; start < words.n; start += words.period) {
        int32_t n = words.n - start < words.period ? words.n - start : words.period;
        float scales[16];
        for (int32_t i = 0; i < n; i++) {
            repeat = (repeat + 1) & -(words.entries[start + i] == entry);
            entry = words.entries[start + i];
            scales[i] = 1.0f / (eta + (float)repeat);
            /* The document's current node still counts its tokens, so it counts down instead. */
            current *=
                (words.current_counts[entry * words.stride] - 1 - repeat + words.eta) * scales[i];
        }
        NAME(multiply_tokens)(&words, start, n, scales, product, exponent, width);
        if (current > 1e50 || current < 1e-50)
            current = frexp(current, &power), current_exponent += power;
    }
    product[words.current_slot] = (float)(2 * frexp(current, &power));
    exponent[words.current_slot] = current_exponent + power - 1;
}

TARGET static void NAME(draw_levels)(int32_t depth, Tokens tokens, const float *weights,
                                     const float *etas) {
    if (depth == 3) /* a constant depth unrolls the sums */
        hlda_levels_in_lanes(3, tokens, weights, etas);
    else
        hlda_levels_in_lanes(depth, tokens, weights, etas);
}

/* Two draws from each of the next outputs of SplitMix64, whose state is only a counter. */
TARGET static void NAME(fill_uniform)(float *RESTRICT draws, int32_t n_pairs, uint64_t stream) {
    for (size_t i = 0; i < (size_t)n_pairs; i++) {
        uint64_t bits = stream += 0x9E3779B97F4A7C15ULL;
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
        bits ^= bits >> 31;
        draws[2 * i] = (float)(int32_t)(bits >> 40) * (1.0f / 16777216);
        draws[2 * i + 1] = (float)(int32_t)((uint32_t)bits >> 8) * (1.0f / 16777216);
    }
}

TARGET static void NAME(add_scaled)(float *RESTRICT sum, const float *RESTRICT row, float scale,
                                    int32_t n) {
    for (int32_t k = 0; k < n; k++) sum[k] += scale * row[k];
}

TARGET static double NAME(dot)(const float *RESTRICT a, const float *RESTRICT b, size_t n) {
    float lane[8] = {0};
    for (size_t i = 0; i < n; i += 8) {
        ROLLED for (size_t j = 0; j < 8; j++) lane[j] += a[i + j] * b[i + j];
    }
    return ((lane[0] + lane[4]) + (lane[2] + lane[6])) + ((lane[1] + lane[5]) + (lane[3] + lane[7]));
}

/* One E step of a document on one path. topics[l][i] is the probability of its i-th term at level
   l, and n is a multiple of 8. Writes the expected words at each level; returns the log-likelihood
   if it is wanted. Blocks keep the float sums short. */
TARGET static double NAME(explain)(const float *const *topics, const float *weights, int32_t n,
                                   int32_t depth, const float *shares, double *expected,
                                   int want_log) {
    float mix[256], work[256];
    double log_likelihood = 0;
    for (int32_t l = 0; l < depth; l++) expected[l] = 0;
    for (int32_t start = 0; start < n; start += 256) {
        size_t size = (size_t)(n - start < 256 ? n - start : 256) / 8 * 8;
        for (size_t i = 0; i < size; i++) mix[i] = shares[0] * topics[0][start + i];
        for (int32_t l = 1; l < depth; l++) {
            const float *topic = topics[l] + start;
            for (size_t i = 0; i < size; i++) mix[i] += shares[l] * topic[i];
        }
        for (size_t i = 0; i < size; i++) work[i] = weights[start + i] / mix[i];
        for (int32_t l = 0; l < depth; l++)
            expected[l] += shares[l] * NAME(dot)(work, topics[l] + start, size);
        if (!want_log) continue;
        for (size_t i = 0; i < size; i++) work[i] = hlda_logf(mix[i]);
        log_likelihood += NAME(dot)(work, weights + start, size);
    }
    return log_likelihood;
}

#include "_score_loops.h"

static const Kernels NAME(kernels) = {
    NAME(multiply), NAME(draw_levels), NAME(fill_uniform), NAME(add_scaled),
    NAME(explain), NAME(excess_counts), NAME(leave_out), NAME(add_bytes)};
