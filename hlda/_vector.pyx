"""Chooses the vector kernels at run time."""

import os


def vector_kernel():
    """Name the vector kernels in use: "avx512", "avx2" or "portable".

    The fastest that this CPU runs is chosen, unless the environment variable HLDA_KERNEL names
    another. All give the same results.
    """
    available = ["avx512"] * (hlda_avx512() != NULL) + ["avx2"] * (hlda_avx2() != NULL)
    available.append("portable")
    wanted = os.environ.get("HLDA_KERNEL", "").strip().lower() or available[0]
    if wanted not in available:
        raise ValueError(f"HLDA_KERNEL is {wanted!r}, but this CPU runs {' or '.join(available)}.")
    return wanted


cdef const Kernels* chosen_kernels() except NULL:
    name = vector_kernel()
    return hlda_avx512() if name == "avx512" else hlda_avx2() if name == "avx2" else hlda_portable()
