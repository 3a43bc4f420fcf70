from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from hlda._tree cimport Row


cdef extern from "_vector.h" nogil:
    const bint HLDA_HAS_LANES

    ctypedef struct Upcoming:
        const int32_t* terms
        int32_t n
        const char* start[4]
        int64_t step[4]

    ctypedef struct Tokens:
        int32_t n
        const int32_t* row_of
        uint8_t* levels
        int32_t* totals
        const float* draws
        int32_t* counts
        int64_t stride
        Upcoming next

    ctypedef struct Words:
        const int32_t* entries
        int32_t n
        const int32_t* terms
        const Row* rows
        int64_t row_stride
        const int32_t* table
        int64_t table_stride
        const int32_t* current_counts
        int64_t stride
        int32_t current_slot
        double eta
        int32_t period

    ctypedef struct Leaf:
        float scale
        float echo
        float mass

    ctypedef struct Kernels:
        void (*multiply)(const Words*, float*, int32_t*, int32_t) noexcept nogil
        void (*draw_levels)(int32_t, Tokens, const float*, const float*) noexcept nogil
        void (*fill_uniform)(float*, int32_t, uint64_t) noexcept nogil
        void (*add_scaled)(float*, const float*, float, int32_t) noexcept nogil
        double (*explain)(
            const float**, const float*, int32_t, int32_t, const float*, double*, int
        ) noexcept nogil
        void (*excess_counts)(const float*, float*, int32_t, Leaf) noexcept nogil
        void (*leave_out)(
            const float*, const float*, const float*, const float*, int32_t, Leaf, Leaf, double*
        ) noexcept nogil
        void (*add_bytes)(uint16_t*, const uint8_t**, int32_t, int32_t) noexcept nogil

    int32_t next_token "hlda_next_token"(int32_t token, int32_t n, int32_t* first)
    const Kernels* hlda_avx2()
    const Kernels* hlda_portable()


cdef const Kernels* chosen_kernels() except NULL
