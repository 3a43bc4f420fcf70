from libc.stdint cimport int32_t


cdef extern from "_vector.h" nogil:
    ctypedef struct Kernels:
        void (*multiply)(float*, const int32_t*, float, int32_t) noexcept nogil
        void (*rescale)(float*, double*, int32_t) noexcept nogil
        void (*add_scaled)(float*, const float*, float, int32_t) noexcept nogil
        double (*explain)(
            const float**, const float*, int32_t, int32_t, const float*, double*, int
        ) noexcept nogil

    const Kernels* hlda_avx2()
    const Kernels* hlda_portable()


cdef const Kernels* chosen_kernels() except NULL
