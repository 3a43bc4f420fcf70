/* Compiles the vector loops for each instruction set, and says which this CPU can run. */
#include <stddef.h>
#include "_scalar.h"

typedef struct {
    void (*multiply)(float *, const int32_t *, float, int32_t);
    void (*rescale)(float *, double *, int32_t);
    void (*add_scaled)(float *, const float *, float, int32_t);
    double (*explain)(const float *const *, const float *, int32_t, int32_t, const float *,
                      double *, int);
} Kernels;

#define RESTRICT __restrict
#if defined(__GNUC__) && !defined(__clang__)
#define ROLLED _Pragma("GCC unroll 1") /* unrolled, the lanes no longer look like one vector */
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
