"""`hlda demo`."""

from __future__ import annotations

import argparse
from argparse import Namespace

import hlda
from hlda.cli._fit import showing_sweeps
from hlda.cli._options import Target, add_running

SUMMARY = "fit and print a tree of SciPy's and scikit-learn's docstrings"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Target, metavar="MODEL", help="save the model too")
    add_running(parser)


def run(arguments: Namespace) -> None:
    model = hlda.HierarchicalLDA(random_state=arguments.seed, n_jobs=arguments.jobs).check_params()
    texts, notes = hlda.datasets.load_docstrings(), ("docstrings of SciPy and scikit-learn",)
    with showing_sweeps(model, len(texts), notes, arguments.quiet):
        model.fit(texts)
    print(model.tree_)
    if arguments.output is not None:
        model.save(arguments.output)
