# Random streams and special functions, inlined into every kernel.

from libc.math cimport log, log1p, pow, sqrt
from libc.stdint cimport int32_t, uint64_t


cdef extern from "_scalar.h" nogil:
    void prefetch "hlda_prefetch"(const void* address)
    float fast_log "hlda_logf"(float x)


cdef inline uint64_t next_bits(uint64_t* stream) noexcept nogil:
    # SplitMix64 (Steele, Lea and Flood 2014).
    stream[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = stream[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline void skip(uint64_t* stream, uint64_t n_outputs) noexcept nogil:
    stream[0] += n_outputs * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t stream_of(uint64_t seed, uint64_t document) noexcept nogil:
    # A stream belongs to a document, not to a thread.
    cdef uint64_t stream = next_bits(&seed) + document
    return next_bits(&stream)


cdef inline double uniform(uint64_t* stream) noexcept nogil:
    return <long long>(next_bits(stream) >> 11) * (1.0 / 9007199254740992.0)


cdef inline float unit_float(uint64_t bits) noexcept nogil:
    return <float><int32_t>(bits >> 40) * <float>(1.0 / 16777216.0)


cdef inline double normal(uint64_t* stream, double* spare) noexcept nogil:
    # Marsaglia's polar method gives two draws. The second waits in `spare`, which starts at 0.
    cdef double x = spare[0], y, square = 1
    if x != 0:
        spare[0] = 0
        return x
    while not 0 < square < 1:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        square = x * x + y * y
    square = sqrt(-2 * log(square) / square)
    spare[0] = y * square
    return x * square


cdef inline double gamma_draw(double shape, uint64_t* stream, double* spare) noexcept nogil:
    # Marsaglia and Tsang (2000). `spare` is as for `normal`.
    cdef double scale = pow(uniform(stream), 1 / shape) if shape < 1 else 1
    cdef double d = shape + (shape < 1) - 1.0 / 3, c = 1 / sqrt(9 * d), x, v, u
    while True:
        x, u = normal(stream, spare), uniform(stream)
        v = (1 + c * x) * (1 + c * x) * (1 + c * x)
        if u < 1 - 0.0331 * x * x * x * x or v > 0 and log(u) < x * x / 2 + d * (1 - v + log(v)):
            return scale * d * v


cdef inline int32_t draw_index(const double* weights, int32_t n, uint64_t* stream) noexcept nogil:
    cdef double left = 0
    cdef int32_t i, last = 0
    for i in range(n):
        left += weights[i]
    left *= uniform(stream)
    for i in range(n):
        if weights[i] > 0:
            last = i
            left -= weights[i]
            if left < 0:
                break
    return last


cdef inline double stirling_tail(double x) noexcept nogil:
    cdef double inverse = 1 / x
    cdef double square = inverse * inverse
    return inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260)))


cdef inline double log_rise(double x, double n) noexcept nogil:
    # log Γ(x + n) − log Γ(x). The C library's lgamma is slower, and writes to a global.
    cdef double ratio = 1
    if n == 0:
        return 0
    while x < 8:
        ratio *= x / (x + n)
        x += 1
    return (
        (x - 0.5) * (log1p(n / x) if x > 1e6 else log(1 + n / x)) + n * log(x + n) - n
        + stirling_tail(x + n) - stirling_tail(x) + (log(ratio) if ratio != 1 else 0)
    )


cdef inline int32_t padded(int32_t n) noexcept nogil:
    # Vector kernels work in whole groups of eight.
    return (n + 7) & ~7
