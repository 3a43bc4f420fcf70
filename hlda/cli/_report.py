"""`hlda report`."""

from __future__ import annotations

import argparse
from argparse import Namespace

import hlda
from hlda.cli._console import say, showing_bars
from hlda.cli._inputs import as_estimator, embeddings_for, kept_names, load_model, read_for
from hlda.cli._options import (
    Source,
    Target,
    add_day_order,
    add_encoder,
    add_keeping,
    add_model,
    add_reading,
    add_running,
    pick,
)

SUMMARY = "write a page for exploring a model's tree"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL -o PAGE [--documents INPUT] [options]"
    add_model(parser)
    add = parser.add_argument
    add("-o", "--output", type=Target, metavar="PAGE", required=True, help="the HTML file to write")
    add("--documents", dest="input", type=Source, metavar="INPUT", help="list and search these")
    add_keeping(parser)
    add("--title", help="the page's title")

    documents = parser.add_argument_group("documents in the page")
    meaning = "room for their text (default: 50)"
    documents.add_argument("--max-text-mb", type=float, metavar="MB", help=meaning)
    meaning = "show every topic that a row speaks of (default: for up to 2 MB of text)"
    documents.add_argument("--tags", action=argparse.BooleanOptionalAction, help=meaning)
    add_day_order(documents)
    add_reading(parser)
    add_encoder(parser)
    add_running(parser, seed=False)


def run(arguments: Namespace) -> None:
    if arguments.input is None and (arguments.keep_columns or arguments.keep_column):
        raise ValueError("Columns to keep need --documents INPUT.")
    saved = load_model(arguments)
    model = as_estimator(saved, arguments)
    with showing_bars(arguments):
        if arguments.input is None:
            hlda.report.save(model, arguments.output, title=arguments.title)
        else:
            corpus, documents = read_for(saved, arguments)
            options = pick(arguments, "title day_first max_text_mb tags")
            hlda.report.save(
                model,
                arguments.output,
                ids=corpus.ids,
                embeddings=embeddings_for(arguments),
                columns={k: corpus.columns[k] for k in kept_names(arguments, list(corpus.columns))},
                **{"documents" if isinstance(documents, list) else "X": documents},
                **options,
            )
    if not arguments.quiet:
        say(f"Wrote {arguments.output}")
