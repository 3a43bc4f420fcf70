"""The files that commands read and write.

Every argument that names a file has the type `Source` or `Target`. That is all it takes for its
command to fail before the work, and never to write over an input.
"""

from __future__ import annotations

import os
import stat
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from hlda.cli._options import Source, Target
from hlda.utils import check_writable

StrPath = str | os.PathLike[str]


def check_outputs(arguments: Namespace, sources: Iterable[StrPath] | None = None) -> None:
    """Refuse a target that cannot be written or is one of `sources`: by default, the arguments'."""
    values = vars(arguments).values()
    outputs = {
        f"{target} is also an input. Choose another name for the output.": _identity(
            check_writable(target)
        )
        for target in values
        if isinstance(target, Target)
    }
    outputs["Standard output goes to an input. Send it to another file."] = _identity(sys.stdout)
    fault_of = {identity: fault for fault, identity in outputs.items() if identity}
    if sources is None:
        sources = [source for source in values if isinstance(source, Source)]
    for source in sources if fault_of else ():
        if (identity := _identity(sys.stdin if source == "-" else source)) in fault_of:
            raise ValueError(fault_of[identity])


def _identity(file: StrPath | TextIO) -> tuple[int, int] | None:
    """What all the names of one regular file share. None for anything else."""
    with suppress(OSError, ValueError):
        status = os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
