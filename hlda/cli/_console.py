"""What a command says on standard error. No job fails because that has nowhere to go."""

from __future__ import annotations

import io
import os
import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import (
    AbstractContextManager,
    contextmanager,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from typing import TYPE_CHECKING, Any, TextIO

from hlda.utils import showing_progress

if TYPE_CHECKING:
    from hlda.readers import Corpus

SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    """Write one line, whatever a file name or a quoted document holds."""
    printable = "".join(c if c.isprintable() else " " for c in message)
    print(printable.strip(), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    return str(error)


def showing_bars(arguments: Namespace) -> AbstractContextManager[None]:
    """Within this, a phase that turns out long shows a bar, if standard error is a terminal."""
    return showing_progress(0 if arguments.quiet else "auto")


class ProgressLog:
    """Progress as a few plain lines, for a log file that a bar would litter.

    The opening line waits for the first sweep, so that a refused fit writes its error alone.
    """

    def __init__(self, opening: str) -> None:
        self._opening = opening
        self._last_said: float | None = None

    def __call__(self, progress: Any) -> None:
        if self._last_said is None:
            say(self._opening)
        elif time.monotonic() - self._last_said < SECONDS_BETWEEN_LINES:
            return
        self._last_said = time.monotonic()
        say(f"Sweep {progress.n_iter}: {progress.n_topics} topics, {progress.seconds:.0f} s")


def logged(batches: Iterable[Corpus], verb: str, quiet: bool) -> Iterator[Corpus]:
    """Says now and then how many documents have been used, where no bar shows it."""
    n_documents, last_said = 0, time.monotonic()
    is_log = not (quiet or sys.stderr.isatty())
    for batch in batches:
        yield batch
        n_documents += len(batch)
        if is_log and time.monotonic() - last_said >= SECONDS_BETWEEN_LINES:
            say(f"{verb} {n_documents:,} documents")
            last_said = time.monotonic()


class _Guarded:
    """A stream whose failure, as on a closed pipe or a full disk, is named or else passed over."""

    def __init__(self, stream: TextIO, name: str | None) -> None:
        self._stream, self._name = stream, name

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self._fail(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._fail(error)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _fail(self, error: OSError) -> None:
        # Python flushes the stream as it exits, which would fail again.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), self._stream.fileno())
        if self._name is not None:
            raise OSError(error.errno, error.strerror, self._name) from None


@contextmanager
def standard_streams() -> Iterator[None]:
    # Opened in this order, each takes its own free descriptor, so that no output file gets it.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    results: Any = _Guarded(sys.stdout, "standard output")
    messages: Any = _Guarded(sys.stderr, None)
    with redirect_stdout(results), redirect_stderr(messages):
        yield
