/* The level step for at most four levels, one level a lane. document.pyx explains it, and has the
   plain loop that gives the same bits and serves other depths and other compilers. */
#ifndef HLDA_LEVELS_H
#define HLDA_LEVELS_H
#include "_scalar.h"

/* The next document. The draws leave the memory idle, so its counts are fetched meanwhile. At each
   level below the root, term w needs what lies at start + w * step. */
typedef struct {
    const int32_t *terms;
    int32_t n;
    const char *start[4];
    int64_t step[4];
} Upcoming;

/* A document as the level step sees it. */
typedef struct {
    int32_t n;
    const int32_t *row_of; /* each token's row of the counts */
    uint8_t *levels;
    int32_t *totals; /* by level */
    const float *draws;
    int32_t *counts; /* (rows, stride): the path's, this document's included */
    int64_t stride;
    Upcoming next;
} Tokens;

/* A token waits on the last of its term, so the four quarters of the document take turns. `first`
   is where this turn began. */
HLDA_INLINE int32_t hlda_next_token(int32_t token, int32_t n, int32_t *first) {
    token += (n + 3) >> 2;
    int32_t wraps = token >= n;
    *first += wraps;
    return token + ((*first - token) & -wraps);
}

#if defined(__clang__) || __GNUC__ >= 9
#define HLDA_HAS_LANES 1
typedef float Floats __attribute__((vector_size(16)));
typedef int32_t Ints __attribute__((vector_size(16)));
typedef float Floats8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t Ints8 __attribute__((vector_size(32), aligned(4), may_alias));
#define SPREAD(x) {x, x, x, x}

/* How many lanes are -1, where those come first and the others are 0. */
HLDA_INLINE int32_t hlda_lanes_set(Ints mask) {
#if defined(__SSE__)
    return __builtin_ctz(~(unsigned)__builtin_ia32_movmskps((Floats)mask));
#else
    return -mask[0] - mask[1] - mask[2];
#endif
}

/* `weights` and `etas` have four values each. */
HLDA_INLINE void hlda_levels_in_lanes(int32_t depth, Tokens tokens, const float *weights,
                                      const float *etas) {
    static const Ints only[4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    const Ints lane = {0, 1, 2, 3};
    Floats weight, eta;
    Ints totals = {0};
    memcpy(&weight, weights, 16), memcpy(&eta, etas, 16);
    for (int32_t i = 0, t = 0, first = 0; i < tokens.n; i++) {
        int32_t *row = tokens.counts + 4 * (size_t)tokens.row_of[t];
        Ints n;
        for (int32_t l = 1; l < depth && i < tokens.next.n; l++)
            hlda_prefetch(tokens.next.start[l] + tokens.next.terms[i] * tokens.next.step[l]);
        memcpy(&n, row, 16);
        n -= only[tokens.levels[t]];
        Floats p = (__builtin_convertvector(n, Floats) + eta) * weight;
        Floats total = SPREAD(p[0]), below = total;
        for (int32_t l = 1; l < depth; l++) {
            Floats next = SPREAD(p[l]);
            total += next;
            if (l < depth - 1) below += (Floats)((Ints)next & (lane >= l));
        }
        Floats draw = SPREAD(tokens.draws[t]);
        int32_t level = hlda_lanes_set((draw * total >= below) & (lane < depth - 1));
        tokens.levels[t] = (uint8_t)level;
        totals += only[level];
        n += only[level];
        memcpy(row, &n, 16);
        t = hlda_next_token(t, tokens.n, &first);
    }
    for (int32_t l = 0; l < depth; l++) tokens.totals[l] = totals[l];
}
#else
#define HLDA_HAS_LANES 0
#define hlda_levels_in_lanes(...) ((void)0)
#endif
#endif
