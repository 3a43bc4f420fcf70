"""The `hlda` command."""

from __future__ import annotations

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence

from hlda.cli._messages import describe, say
from hlda.cli._parser import make_parser
from hlda.cli._paths import check_outputs
from hlda.cli._streams import discard, standard_streams

__all__ = ["main"]

_INTERRUPTED = 130  # 128 + SIGINT, as shells report it
_PIPE_CLOSED = 141  # 128 + SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    if argv is None:  # the process is ours: it makes few cycles, and needs no last collection
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    with standard_streams():
        arguments = make_parser().parse_args(argv)
        try:
            check_outputs(arguments)
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: say(f"hlda: warning: {message}")
                arguments.run(arguments)
            sys.stdout.flush()
        except KeyboardInterrupt as interrupt:
            say(f"hlda: interrupted. {interrupt}")
            return _INTERRUPTED
        except BrokenPipeError:
            discard(sys.stdout)
            return _PIPE_CLOSED
        except (ValueError, OSError, ImportError, MemoryError) as error:
            say(f"hlda: error: {describe(error)}")
            return 1
    return 0
