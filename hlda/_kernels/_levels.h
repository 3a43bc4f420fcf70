/* The level step for a Dirichlet over at most four levels, one level a lane.

   Each draw waits on the one before, through the document's totals and, for a repeated term, its
   counts. So a token's weights are worked out early for both fates of the last token at each
   level, and the draw only has to pick between them. The bits are those of the plain loop in
   document.pyx, which serves other depths and other compilers. */
#ifndef HLDA_LEVELS_H
#define HLDA_LEVELS_H
#include "_rows.h"
#include "_scalar.h"

/* The next document. The draws leave the memory idle, so its counts are fetched meanwhile. */
typedef struct {
    const int32_t *terms;
    int32_t n_terms;
    const int32_t *path;
    const Row *rows;
    const int32_t *root_counts;
} Upcoming;

#if defined(__GNUC__)
#define HLDA_HAS_LANES 1
typedef float Floats __attribute__((vector_size(16)));
typedef int32_t Ints __attribute__((vector_size(16)));
#if defined(__clang__) || __GNUC__ >= 9
#define FLOATS(x) __builtin_convertvector(x, Floats)
#else
#define FLOATS(x) ((Floats){(float)(x)[0], (float)(x)[1], (float)(x)[2], (float)(x)[3]})
#endif
#define SPREAD(x) {x, x, x, x}

HLDA_INLINE void hlda_fetch(Upcoming next, int32_t depth, int32_t i) {
    enum { LEAD = 8 }; /* steps between fetching a term's rows and fetching their cells */
    if (i < next.n_terms) {
        __builtin_prefetch(next.rows + (size_t)next.terms[i] * depth + 1);
        __builtin_prefetch(next.rows + (size_t)next.terms[i] * depth + depth - 1);
        __builtin_prefetch(next.root_counts + next.terms[i]);
    }
    if ((uint32_t)(i - LEAD) >= (uint32_t)next.n_terms) return;
    for (int32_t l = 1; l < depth; l++) {
        const Row *row = next.rows + (size_t)next.terms[i - LEAD] * depth + l;
        __builtin_prefetch(row->cells + (next.path[l] & row->size >> 31));
    }
}

HLDA_INLINE void hlda_levels_in_lanes(
    int32_t depth, int32_t n_tokens, const int32_t *row_of, const float *draws, uint8_t *levels,
    const int32_t *before, int32_t *after, int32_t *totals, const float *priors, Upcoming next) {
    static const Ints only[4] = {{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, -1, 0}, {0, 0, 0, -1}};
    const Ints lane = {0, 1, 2, 3};
    /* Or-ed into a bound, these make it NaN, which no draw passes. */
    const Ints never = lane >= depth - 1, unused = lane >= depth;
    Floats alpha, eta, mass;
    Ints d = {0}, n = {0}, drawn = {0}; /* `drawn` is -1 at the last token's level */
    int32_t last_row = -1;
    memcpy(&alpha, priors, 16), memcpy(&eta, priors + 4, 16), memcpy(&mass, priors + 8, 16);
    for (int32_t l = 0; l < depth; l++) d[l] = totals[l];
    for (int32_t t = 0; t < n_tokens; t++) {
        Ints fresh, earlier = drawn, same = SPREAD(-(row_of[t] == last_row));
        hlda_fetch(next, depth, t);
        last_row = row_of[t];
        memcpy(&fresh, before + 4 * (size_t)last_row, 16);
        n = ((n & same) | (fresh & ~same)) + only[levels[t]];
        d += only[levels[t]];
        Floats missed = (FLOATS(d) + alpha) * (FLOATS(n) + eta) / (FLOATS(d) + mass);
        Floats hit = (FLOATS(d + 1) + alpha) * (FLOATS(n - same) + eta) / (FLOATS(d + 1) + mass);
        Floats p = (Floats)((Ints)missed ^ (((Ints)missed ^ (Ints)hit) & earlier));
        Floats first = SPREAD(p[0]), total = first, below = first;
        Floats above = (Floats)((Ints)first & (lane > 0));
        for (int32_t l = 1; l < depth; l++) {
            Floats weight = SPREAD(p[l]);
            total += weight;
            if (l == depth - 1) break;
            below += (Floats)((Ints)weight & (lane >= l));
            above += (Floats)((Ints)weight & (lane > l));
        }
        Floats draw = SPREAD(draws[t]);
        draw *= total;
        Ints passed = draw >= (Floats)((Ints)below | never);
        drawn = (draw >= (Floats)((Ints)above | unused)) & ~passed;
        d -= earlier;
        n -= earlier & same;
        fresh = n - drawn;
        memcpy(after + 4 * (size_t)last_row, &fresh, 16);
        levels[t] = (uint8_t)(-passed[0] - passed[1] - (depth > 3 ? passed[2] : 0));
    }
    d -= drawn;
    for (int32_t l = 0; l < depth; l++) totals[l] = d[l];
}
#else
#define HLDA_HAS_LANES 0
#define hlda_levels_in_lanes(...) ((void)0)
#endif
#endif
