from libc.stdint cimport int32_t, int64_t

from hlda._tree cimport Row


cdef extern from "_vector.h" nogil:
    ctypedef struct Words:
        const int32_t* entries
        int32_t n
        const int32_t* terms
        const Row* rows
        int64_t row_stride
        const int32_t* own_counts
        int64_t own_stride
        int32_t own_slot
        double eta
        int32_t period

    ctypedef struct Kernels:
        void (*multiply)(const Words*, float*, int32_t*, int32_t) noexcept nogil
        void (*add_scaled)(float*, const float*, float, int32_t) noexcept nogil
        double (*explain)(
            const float**, const float*, int32_t, int32_t, const float*, double*, int
        ) noexcept nogil

    const Kernels* hlda_avx2()
    const Kernels* hlda_portable()


cdef const Kernels* chosen_kernels() except NULL
