"""Builds the Cython extensions; everything else is in pyproject.toml."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SANITIZE = os.environ.get("HLDA_SANITIZE") == "1"
ABI3 = os.environ.get("HLDA_ABI3", "1") == "1" and not sysconfig.get_config_var("Py_GIL_DISABLED")
# A container may count all of its host's cores, and lack the memory for a compiler on each.
JOBS = min(os.cpu_count() or 1, 4)

if sys.platform == "win32":
    compile_args, link_args = ["/O2", "/fp:precise"], []
else:
    # Without fused multiply-adds every vector variant rounds alike, so all give one tree.
    compile_args, link_args = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"], []
if SANITIZE:
    link_args = ["-fsanitize=address"]
    compile_args += ["-O1", "-g", "-fno-omit-frame-pointer", *link_args]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["hlda/_kernels"],
        depends=[header.as_posix() for header in sorted(Path("hlda").rglob("*.h"))],
        extra_compile_args=compile_args,
        extra_link_args=link_args,
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
    )
    for source in sorted(Path("hlda").rglob("*.pyx"))
]

options = {"build_ext": {"parallel": JOBS}}
if ABI3:
    options["bdist_wheel"] = {"py_limited_api": "cp311"}

if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        ext_modules=cythonize(
            extensions,
            nthreads=JOBS,
            build_dir="build/sanitize" if SANITIZE else "build/cython",
            compiler_directives={
                "language_level": 3,
                "boundscheck": SANITIZE,
                "initializedcheck": SANITIZE,
                "wraparound": False,
                "cdivision": True,
            },
        ),
        options=options,
    )
