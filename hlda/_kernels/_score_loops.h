/* The vector loops of the search's objective, which prediction.pyx explains. _vector_loops.h
   includes this file. */

TARGET static double NAME(sum)(const float *RESTRICT values, size_t n) {
    float lane[8] = {0};
    for (size_t i = 0; i < n; i += 8) {
        ROLLED for (size_t j = 0; j < 8; j++) lane[j] += values[i + j];
    }
    return ((lane[0] + lane[4]) + (lane[2] + lane[6])) + ((lane[1] + lane[5]) + (lane[3] + lane[7]));
}

/* Replaces the root's rate of each of a leaf's terms with the leaf's excess count of it. */
TARGET static void NAME(excess_counts)(const float *RESTRICT counts, float *RESTRICT rates,
                                       int32_t n, Leaf leaf) {
    for (int32_t i = 0; i < n; i++) rates[i] = hlda_excess_count(counts[i], rates[i], leaf);
}

/* Takes one document out of a leaf, which leaves `rest`. For each term, the leaf has `counts`, the
   document `taken`, which is under 1 where it may lack the term, and `scored` words are predicted.
   Writes their gain before normalising, the leaf's excess counts, and what those lose. */
TARGET static void NAME(leave_out)(const float *counts, const float *taken, const float *scored,
                                   const float *rates, int32_t n, Leaf leaf, Leaf rest,
                                   double *sums) {
    float gain[256], excess[256], lost[256];
    sums[0] = sums[1] = sums[2] = 0;
    for (; n > 0; n -= 256, counts += 256, taken += 256, scored += 256, rates += 256) {
        size_t size = (size_t)(n < 256 ? n : 256) / 8 * 8;
        for (size_t i = 0; i < size; i++) {
            float over = hlda_positive(taken[i] - 1);
            float left = hlda_excess_count(counts[i] - 1 - over, rates[i], rest);
            excess[i] = hlda_excess_count(counts[i], rates[i], leaf);
            lost[i] = (taken[i] - over) * (excess[i] - left);
            gain[i] = scored[i] * hlda_logf(1 + left / (rest.mass * rates[i]));
        }
        sums[0] += NAME(sum)(gain, size);
        sums[1] += NAME(sum)(excess, size);
        sums[2] += NAME(sum)(lost, size);
    }
}

/* Adds rows of bytes, four at a time, to sums that have room for 256 rows. */
TARGET static void NAME(add_bytes)(uint16_t *RESTRICT sums, const uint8_t *const *rows,
                                   int32_t n_rows, int32_t width) {
    for (int32_t r = 0; r < n_rows; r += 4) {
        const uint8_t *RESTRICT a = rows[r], *RESTRICT b = rows[r + 1];
        const uint8_t *RESTRICT c = rows[r + 2], *RESTRICT d = rows[r + 3];
        for (size_t k = 0; k < (size_t)width / 32 * 32; k++)
            sums[k] = (uint16_t)(sums[k] + a[k] + b[k] + c[k] + d[k]);
    }
}
