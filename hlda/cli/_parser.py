"""The commands' arguments. An option left out is None, so the library's default applies."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from hlda import __version__
from hlda.cli._messages import say

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"hlda: error: {message} (see '{self.prog} --help')")
        self.exit(2)


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="hlda", description="Find a tree of topics in a set of documents.")
    parser.add_argument("--version", action="version", version=f"hlda {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("fit", "fit a tree to a file or folder, and save the model", _fit),
        ("show", "print a model's tree", _show),
        ("assign", "place documents in a model's tree, and write CSV", _assign),
        ("report", "write a page for exploring a model's tree", _report),
        ("demo", "fit and print a tree of SciPy's and scikit-learn's docstrings", _demo),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        add_arguments(
            commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        )
    return parser


def _fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, a folder, or - for standard input")
    add("-o", "--output", metavar="MODEL", required=True, help="the model file to write")
    _running(parser)
    _reading(parser)

    add = parser.add_argument_group("the tree (a comma separates one value a level)").add_argument
    add("--depth", type=int, metavar="N", help="levels, the root included (default: 3)")
    add("--branching", type=_each(int), metavar="N,N", help="children a node (default: inferred)")
    add("--alpha", type=_each(float), metavar="X", help="prior on level shares (default: learned)")
    add("--eta", type=_each(float), metavar="X", help="prior on a topic's terms (default: learned)")
    add("--gamma", type=_each(float), metavar="X", help="prior on new branches (default: learned)")
    add("--level-prior", choices=("dirichlet", "gem"), help="(default: dirichlet)")
    add("--gem-mean", type=float, metavar="X", help="share of the remaining words a level takes")
    add("--gem-scale", type=float, metavar="X", help="how closely documents keep to that share")
    add("--method", choices=("auto", "gibbs"), help="the best search, or exact Gibbs sampling")
    add("--init", choices=("auto", "prior"), help="start from the data, or from the prior")
    add("--max-iter", type=int, metavar="N", help="most sweeps")
    add("--tol", type=float, metavar="X", help="tolerance of the stopping rule; 0 runs all sweeps")
    add("--min-documents", type=_positive, metavar="N", help="prune topics with fewer documents")
    add("--max-leaves", type=_positive, metavar="N", help="prune to this many leaves")

    add = parser.add_argument_group("turning text into terms").add_argument
    add("--language", choices=("auto", "chinese", "spaced"), help="how words are separated")
    add("--stop-words", metavar="LIST", help="auto, english, chinese, none, or a file of words")
    add("--extra-stop-words", metavar="FILE", help="a file of more words to leave out")
    add("--min-df", type=_limit, metavar="N", help="fewest documents a term: 5, or a share: 0.01")
    add("--max-df", type=_limit, metavar="N", help="most documents a term: 900, or a share: 0.5")
    add("--max-features", type=_positive, metavar="N", help="most terms (default: 50000)")
    add("--ngrams", type=_positive, metavar="N", help="most words in a term (default: 1)")
    add("--min-length", type=_positive, metavar="N", help="fewest characters a word (default: 2)")
    add("--keep-case", action="store_true", help="do not fold case")

    add = parser.add_argument_group("long fits").add_argument
    add("--checkpoint", metavar="FILE", help="keep the fit in FILE, and resume it if FILE exists")
    add("--checkpoint-interval", type=float, metavar="SECONDS", help="(default: 60)")
    add("--resume", action="store_true", help="continue the checkpoint, or else MODEL itself")
    add("--small", action="store_true", help="leave the training state out of the model")


def _show(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file")
    add("--format", choices=("text", "json", "dot"), default="text", help="(default: text)")
    add("--words", type=int, metavar="N", help="words a topic")
    add("--max-level", type=int, metavar="N", help="the deepest level to show; the root is 0")
    add("--topic", type=int, metavar="ID", help="show only this topic's subtree")
    add("--fold", action="store_true", help="put chains of single children on one line")


def _assign(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file")
    add("input", metavar="INPUT", help="a file, a folder, or - for standard input")
    add("-o", "--output", metavar="CSV", help="write here, not to standard output")
    add("--bom", action="store_true", help="start with the mark by which Excel knows UTF-8")
    _running(parser, seed=False)
    _reading(parser)


def _report(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file")
    add("-o", "--output", metavar="PAGE", required=True, help="the HTML file to write")
    add("--documents", dest="input", metavar="INPUT", help="quote typical documents from here")
    add("--title", help="the page's title")
    _running(parser, seed=False)
    _reading(parser)


def _demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="MODEL", help="save the model too")
    _running(parser)


def _running(parser: argparse.ArgumentParser, seed: bool = True) -> None:
    add = parser.add_argument
    if seed:
        add("--seed", type=int, default=0, metavar="N", help="one seed, one tree (default: 0)")
    add("-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: all cores)")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")


def _reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading INPUT (all worked out unless given)").add_argument
    add("--format", metavar="NAME", help="folder, lines, table, jsonl, ldac, uci or mtx")
    add("--encoding", metavar="NAME", help="such as utf-8, gb18030, cp1252 or big5")
    add("--text-column", action="append", metavar="NAME", help="repeat it to join several")
    add("--id-column", metavar="NAME", help="the column or JSON field of the ids")
    add("--delimiter", type=lambda s: _DELIMITER_NAMES.get(s, s), metavar="C", help="or 'tab'")
    add("--header-line", type=int, metavar="N", help="with 0, the columns are named 1, 2, ...")
    add("--vocabulary", metavar="FILE", help="for counts: one term a line")
    add("--transpose", action="store_true", help="the rows of a Matrix Market file are terms")
    add("--pattern", metavar="GLOB", help="which files of a folder to read")


def _each(kind: type) -> Callable[[str], Any]:
    def numbers(text: str) -> Any:
        if text == "auto":
            return text
        values = tuple(kind(part) for part in text.split(","))
        return values if len(values) > 1 else values[0]

    return numbers


def _limit(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or a share, not {text!r}") from None


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)
