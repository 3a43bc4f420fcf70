"""Progress bars on standard error, for every long phase of a job."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

_LONG_SECONDS = 2
_verbose: ContextVar[str | int] = ContextVar("verbose", default=0)


@cache
def _bar_class() -> Any:
    from tqdm import tqdm  # on use, since `hlda show` would wait for it

    class Bar(tqdm):
        monitor_interval = 0  # the monitor is a thread that would outlive the job
        _lock = threading.RLock()  # tqdm's own would fix the multiprocessing start method

    return Bar


@contextmanager
def showing_progress(verbose: str | int) -> Iterator[None]:
    """Within this, bars show always (1), never (0), or for long phases on a screen ("auto")."""
    token = _verbose.set(verbose)
    try:
        yield
    finally:
        _verbose.reset(token)


def progress_bar(title: str, unit: str, total: int | None = None, **options: Any) -> tqdm:
    """A bar to use in a `with` block. It is hidden outside `showing_progress`."""
    verbose, delay = _verbose.get(), 0
    if verbose == "auto":
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        verbose, delay = is_terminal or "ipykernel" in sys.modules, _LONG_SECONDS
    is_hidden = not verbose or sys.stderr is None
    return _bar_class()(
        desc=title, unit=unit, total=total, disable=is_hidden, delay=delay, miniters=1, **options
    )
