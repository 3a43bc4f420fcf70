"""Options that commands share. One left out is None, so the library's default applies."""

from __future__ import annotations

import argparse
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


class Source(str):
    """A path that the command reads, or - for standard input."""


class Target(str):
    """A path that the command writes."""


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Source, metavar="MODEL", help="a model file")


def add_input(parser: argparse.ArgumentParser) -> None:
    meaning = "a file, a folder, or - for standard input"
    parser.add_argument("input", type=Source, metavar="INPUT", help=meaning)


def add_running(parser: argparse.ArgumentParser, seed: bool = True) -> None:
    add = parser.add_argument_group("running").add_argument
    if seed:
        add("--seed", type=int, default=0, metavar="N", help="one seed, one tree (default: 0)")
    add("-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: all cores)")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")


def add_reading(parser: argparse.ArgumentParser) -> None:
    meaning = "the column of the text, if it is not found; repeat it to join several"
    parser.add_argument("--text-column", action="append", metavar="NAME", help=meaning)
    add = parser.add_argument_group("reading INPUT (all worked out unless given)").add_argument
    add("--format", metavar="NAME", help="such as folder, lines, table, xlsx, jsonl, ris or ldac")
    add("--encoding", metavar="NAME", help="such as utf-8, gb18030, cp1252 or big5")
    add("--id-column", metavar="NAME", help="the column or JSON field of the ids")
    add("--delimiter", type=lambda s: _DELIMITER_NAMES.get(s, s), metavar="C", help="or 'tab'")
    add("--header-line", type=int, metavar="N", help="with 0, the columns are named 1, 2, ...")
    add("--sheet", metavar="NAME", help="a workbook's sheet, or its number from 1")
    add("--vocabulary", type=Source, metavar="FILE", help="for counts: one term a line")
    add("--transpose", action="store_true", default=None, help="a Matrix Market row is a term")
    add("--pattern", metavar="GLOB", help="which files of a folder to read")


def add_encoder(parser: argparse.ArgumentParser) -> None:
    """`encoder` becomes False for none, and stays None for the model's own."""
    group = parser.add_argument_group("for a model that was fitted with embeddings")
    add = partial(group.add_mutually_exclusive_group().add_argument, dest="encoder", default=None)
    add("--encoder", metavar="NAME", help="its encoder's name or folder (default: as saved)")
    add("--no-encoder", action="store_false", help="place documents by their words alone")


def add_keeping(group: Any) -> None:
    add = group.add_argument
    add("--keep-columns", action="store_true", help="carry the input's columns")
    add("--keep-column", action="append", metavar="NAME", help="carry this one; repeat it for more")


def add_day_order(group: Any) -> None:
    add = partial(group.add_mutually_exclusive_group().add_argument, dest="day_first", default=None)
    add("--day-first", action="store_true", help="03/04/2024 is in April")
    add("--month-first", action="store_false", help="03/04/2024 is in March")


def add_passages(group: Any, meaning: str) -> None:
    add = group.add_argument
    add("--passages", action=argparse.BooleanOptionalAction, help=meaning)
    add("--passage-words", type=positive, metavar="N", help="their length (default: 100)")


def each(kind: type) -> Callable[[str], Any]:
    def numbers(text: str) -> Any:
        if text == "auto":
            return text
        values = tuple(kind(part) for part in text.split(","))
        return values if len(values) > 1 else values[0]

    return numbers


def limit(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or a share, not {text!r}") from None


def share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, such as 0.8, not {text!r}")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def pick(arguments: Namespace, names: str) -> dict[str, Any]:
    """Those of the named options that the user gave."""
    return given(**{name: getattr(arguments, name) for name in names.split()})
