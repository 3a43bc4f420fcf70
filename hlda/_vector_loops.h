/* The vector loops, in plain C. _vector.h includes this file once an instruction set, with NAME
   and TARGET defined. Sums run over eight fixed lanes, so every variant gives the same bits. */

/* product[k] *= 1 + counts[k] * scale; n is a multiple of 8. */
TARGET static void NAME(multiply)(float *RESTRICT product, const int32_t *RESTRICT counts,
                                  float scale, int32_t n) {
    for (size_t k = 0; k < (size_t)n / 8 * 8; k++) product[k] *= 1.0f + (float)counts[k] * scale;
}

/* Move each product's power of two into `exponent`, which leaves it in [1, 2). */
TARGET static void NAME(rescale)(float *RESTRICT product, double *RESTRICT exponent, int32_t n) {
    for (size_t k = 0; k < (size_t)n / 8 * 8; k++) {
        int32_t bits;
        memcpy(&bits, product + k, 4);
        exponent[k] += (double)((bits >> 23) - 127);
        bits = (bits & 0x007fffff) | 0x3f800000;
        memcpy(product + k, &bits, 4);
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

static const Kernels NAME(kernels) = {NAME(multiply), NAME(rescale), NAME(add_scaled),
                                      NAME(explain)};
