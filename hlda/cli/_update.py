"""`hlda update`."""

from __future__ import annotations

import argparse
import tempfile
from argparse import Namespace

import numpy as np

import hlda
from hlda.cli._console import say, showing_bars
from hlda.cli._inputs import as_estimator, embeddings_for, load_model, read_for, save_as_loaded
from hlda.cli._options import Target, add_encoder, add_input, add_model, add_reading, add_running
from hlda.cli._quotes import Quotes
from hlda.utils import one_line

SUMMARY = "add rows to a model, and print the subjects that are new"
_QUOTES = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL INPUT -o NEW [options]"
    add_model(parser)
    add_input(parser)
    meaning = "the model file to write"
    parser.add_argument("-o", "--output", type=Target, metavar="NEW", required=True, help=meaning)
    add_reading(parser)
    add_encoder(parser)
    add_running(parser, seed=False)


def run(arguments: Namespace) -> None:
    saved = load_model(arguments)
    with showing_bars(arguments):
        corpus, documents = read_for(saved, arguments)
        new = as_estimator(saved, arguments).update(documents, embeddings=embeddings_for(arguments))
    save_as_loaded(new, saved, arguments.output)
    old, tree = saved.tree, new.tree_
    n_added = tree.n_documents[0] + tree.n_empty - old.n_documents[0] - old.n_empty
    if not arguments.quiet:
        say(f"Added {n_added:,} rows; {len(corpus) - n_added:,} were in the model already")
    if not (topics := [k for k in range(len(old), len(tree)) if not tree.padding[k]]):
        print("No new subject.")
        return
    options = {"encoder": arguments.encoder, "n_jobs": arguments.jobs}
    placed = hlda.serving.Model(arguments.output, **options).place(
        corpus.documents, vocabulary=corpus.vocabulary
    )
    with tempfile.TemporaryFile() as spool:
        (quotes := Quotes(spool)).add(corpus, placed)
        for topic in topics:
            level, parent = tree.level[topic], tree.parent[topic]
            under = f", under {tree.label(parent)}" if parent else ""
            size = f"{tree.n_documents[topic]:,} documents"
            print(one_line(f"New: [{topic}] {tree.label(topic)} ({size}{under})"))
            rows = np.flatnonzero(placed.paths[:, level] == topic)
            for quote in quotes.choose(rows, level, _QUOTES):
                print(f"   > {quote}")
