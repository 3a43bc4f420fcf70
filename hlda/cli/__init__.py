"""The `hlda` command. Each subcommand is a module with `SUMMARY`, `add_arguments` and `run`.

They reach the package through `hlda.NAME`, which loads on first use, so that --help and the quick
commands wait for no import that they do not need.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from hlda import __version__
from hlda.cli import _assign, _demo, _edit, _fit, _name, _report, _show, _trends, _update
from hlda.cli._console import describe, say, standard_streams
from hlda.cli._files import check_outputs, keeping_edited_models

__all__ = ["main"]

_COMMANDS = {
    "fit": _fit,
    "show": _show,
    "assign": _assign,
    "trends": _trends,
    "report": _report,
    "name": _name,
    "edit": _edit,
    "update": _update,
    "demo": _demo,
}
_BY_SIGNAL = 128  # plus the signal's number, as shells report it
_SIGPIPE = 13  # Windows has no name for it


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    received: list[int] = []
    if argv is None:  # the process is ours: it makes few cycles, and needs no last collection
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        _stop_as_for_ctrl_c(received)
    with standard_streams():
        arguments = _make_parser().parse_args(argv)
        try:
            check_outputs(arguments)
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: say(f"hlda: warning: {message}")
                with keeping_edited_models(arguments):
                    arguments.run(arguments)
            sys.stdout.flush()
        except KeyboardInterrupt as interrupt:
            say(f"hlda: interrupted. {interrupt}")
            return _BY_SIGNAL + (received[0] if received else signal.SIGINT)
        except BrokenPipeError:
            return _BY_SIGNAL + _SIGPIPE
        except (ValueError, OSError, ImportError, MemoryError) as error:
            say(f"hlda: error: {describe(error)}")
            return 1
    return 0


def _stop_as_for_ctrl_c(received: list[int]) -> None:
    """A request to terminate, or a closed terminal, saves the work and removes temporary files."""

    def stop(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # `timeout` sends two, and the second would cut the saving short
            raise KeyboardInterrupt

    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)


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
