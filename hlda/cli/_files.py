"""The files that commands read and write.

Every argument that names a file has the type `Source` or `Target`. That is all it takes for its
command to fail before the work, and never to write over an input or to erase a model that a
person has worked on.
"""

from __future__ import annotations

import filecmp
import os
import shutil
import stat
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import hlda
from hlda.cli._console import warn
from hlda.cli._options import Source, Target
from hlda.utils import check_writable

if TYPE_CHECKING:
    from hlda.serving import Model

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


@contextmanager
def keeping_edited_models(arguments: Namespace) -> Iterator[None]:
    """A target that holds a person's names or edits survives this block, as NAME.old-1.hlda."""
    with ExitStack() as stack:
        for target in {value for value in vars(arguments).values() if isinstance(value, Target)}:
            if (old := model_at(target)) and (old.is_edited or old.tree.custom_labels):
                stack.enter_context(_keeping(Path(target), old))
        yield


def model_at(path: StrPath) -> Model | None:
    if os.path.isfile(path):
        with suppress(ValueError, OSError):
            return hlda.serving.Model(path)
    return None


@contextmanager
def _keeping(path: Path, old: Model) -> Iterator[None]:
    """The copy is made first, so that it survives a kill, and removed if nothing was lost."""
    names = (path.with_stem(f"{path.stem}.old-{number}") for number in count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    try:
        shutil.copy2(path, copy)
    except BaseException:
        copy.unlink(missing_ok=True)
        raise
    try:
        yield
    finally:
        if filecmp.cmp(path, copy, shallow=False) or _has_the_work_of(model_at(path), old):
            copy.unlink()
        else:
            warn(f"{path} held a model with names or edits, which is now {copy}.")


def _has_the_work_of(new: Model | None, old: Model) -> bool:
    """True where the names came with the old fit's outline or labels, and the new fit has them."""
    if new is None or old.is_edited:
        return False
    return {*old.tree.custom_labels.values()} <= {*new.tree.custom_labels.values()}


def _identity(file: StrPath | TextIO) -> tuple[int, int] | None:
    """What all the names of one regular file share. None for anything else."""
    with suppress(OSError, ValueError):
        status = os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
