/* Compiles the vector loops for each instruction set, and says which this CPU can run. */
#include <math.h>
#include <stddef.h>
#include "_levels.h"
#include "_rows.h"
#include "_scalar.h"

/* A document's tokens at one level, and where to find their counts. */
typedef struct {
    const int32_t *entries; /* each token's place among the document's distinct terms */
    int32_t n;
    const int32_t *terms;
    const Row *rows;
    int64_t row_stride;
    const int32_t *table; /* the same rows side by side, or NULL */
    int64_t table_stride;
    const int32_t *current_counts; /* of the node that the document is on, by entry */
    int64_t stride;
    int32_t current_slot;
    double eta;
    int32_t period; /* factors between two rescalings, 16 at most */
} Words;

/* A leaf of the search expects scale * rate - echo * count of a term by chance. */
typedef struct {
    float scale, echo;
    float mass; /* the weight that it gives the root's rates */
} Leaf;

/* max(x, 0), in a form that leaves the compiler no branch. */
HLDA_INLINE float hlda_positive(float x) { return (x + fabsf(x)) * 0.5f; }

/* A count less what the root explains, one standard deviation of that, and a half, so that a term
   seen once is mostly the root's. */
HLDA_INLINE float hlda_excess_count(float count, float rate, Leaf leaf) {
    float expected = hlda_positive(leaf.scale * rate - leaf.echo * count);
    return hlda_positive(count - expected - sqrtf(expected) - 0.5f);
}

typedef struct {
    void (*multiply)(const Words *, float *, int32_t *, int32_t);
    void (*draw_levels)(int32_t, Tokens, const float *, const float *);
    void (*fill_uniform)(float *, int32_t, uint64_t);
    void (*add_scaled)(float *, const float *, float, int32_t);
    double (*explain)(const float *const *, const float *, int32_t, int32_t, const float *,
                      double *, int);
    void (*excess_counts)(const float *, float *, int32_t, Leaf);
    void (*leave_out)(const float *, const float *, const float *, const float *, int32_t, Leaf,
                      Leaf, double *);
    void (*add_bytes)(uint16_t *, const uint8_t *const *, int32_t, int32_t);
} Kernels;

#define RESTRICT __restrict
/* Unrolled, a loop over eight lanes no longer looks like one vector. */
#if defined(__GNUC__) && !defined(__clang__)
#define ROLLED _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#else
#define ROLLED
#endif

#define NAME(name) portable_##name
#define TARGET
#include "_vector_loops.h"
#undef NAME
#undef TARGET

#if defined(__GNUC__) && defined(__x86_64__)
#define NAME(name) avx2_##name
#define TARGET __attribute__((target("avx2")))
#include "_vector_loops.h"
#undef NAME
#undef TARGET
static inline const Kernels *hlda_avx2(void) {
    return __builtin_cpu_supports("avx2") ? &avx2_kernels : NULL;
}
#else
static inline const Kernels *hlda_avx2(void) { return NULL; }
#endif

static inline const Kernels *hlda_portable(void) { return &portable_kernels; }
