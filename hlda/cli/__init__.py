"""The `hlda` command. Each subcommand is a module with `SUMMARY`, `add_arguments` and `run`.

They reach the package through `hlda.NAME`, which loads on first use, so that --help and the quick
commands wait for no import that they do not need.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from hlda import __version__
from hlda.cli import _assign, _demo, _edit, _fit, _report, _show, _trends
from hlda.cli._console import describe, discard, say, standard_streams
from hlda.cli._files import check_outputs

__all__ = ["main"]

_COMMANDS = {
    "fit": _fit,
    "show": _show,
    "assign": _assign,
    "trends": _trends,
    "report": _report,
    "edit": _edit,
    "demo": _demo,
}
_INTERRUPTED = 130  # 128 + SIGINT, as shells report it
_PIPE_CLOSED = 141  # 128 + SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    if argv is None:  # the process is ours: it makes few cycles, and needs no last collection
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    with standard_streams():
        arguments = _make_parser().parse_args(argv)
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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"hlda: error: {message} (see '{self.prog} --help')")
        self.exit(2)


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="hlda", description="Find a tree of topics in a set of documents.")
    parser.add_argument("--version", action="version", version=f"hlda {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        summary = command.SUMMARY
        description = f"{summary[0].upper()}{summary[1:]}."
        own = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        command.add_arguments(own)
        own.set_defaults(run=command.run)
    return parser
