"""`hlda trends`."""

from __future__ import annotations

import argparse
import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import hlda
from hlda.cli._console import showing_bars
from hlda.cli._inputs import (
    batches_for,
    check_level,
    find_column,
    in_passages,
    load_model,
)
from hlda.cli._options import (
    Target,
    add_day_order,
    add_encoder,
    add_input,
    add_model,
    add_reading,
    add_running,
)
from hlda.cli._tables import Table, write_tables
from hlda.utils import replacing, require

if TYPE_CHECKING:
    from hlda.trends import Prevalence

SUMMARY = "compare the topics' shares over time, or between groups"
_PICTURES = ("png", "svg", "pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL INPUT --by NAME [options]"
    add_model(parser)
    add_input(parser)
    add = parser.add_argument
    add("--by", required=True, metavar="NAME", help="the column of the dates or groups")
    add("--level", type=int, default=1, metavar="N", help="the topics' level (default: 1)")
    formats = "every share, as .csv, .xlsx, .parquet or .jsonl"
    add("-o", "--output", type=Target, metavar="FILE", help=formats)
    add("--plot", type=Target, metavar="FILE", help="a picture, as .png, .svg or .pdf")

    dates = parser.add_argument_group("dates")
    periods = "auto", "day", "week", "month", "quarter", "year", "none"
    dates.add_argument("--period", choices=periods, default="auto", help="none bins no value")
    add_day_order(dates)
    add_reading(parser)
    add_encoder(parser)
    add_running(parser, seed=False)


def run(arguments: Namespace) -> None:
    if arguments.plot is not None:
        picture_format = Path(arguments.plot).suffix.lower().removeprefix(".")
        if picture_format not in _PICTURES:
            raise ValueError(
                f"The name of a picture must end in .png, .svg or .pdf; got {arguments.plot}."
            )
        require("matplotlib", extra="plot").use("agg")  # which opens no window
    with showing_bars(arguments):
        shares = _count_shares(arguments)
    if arguments.output is not None:
        sheets = {
            "Shares": lambda: [_as_table(shares.table())],
            "Movers": lambda: [_as_table(shares.movers())],
        }
        write_tables(arguments.output, sheets)
    if arguments.plot is not None:
        figure: Any = hlda.plot.prevalence(shares).figure
        with replacing(arguments.plot) as file:
            figure.savefig(file, format=picture_format, dpi=150)
    print(hlda.trends.summary(shares))


def _count_shares(arguments: Namespace) -> Prevalence:
    model = load_model(arguments)
    level = check_level(model, arguments.level)
    topics: list[np.ndarray] = []
    empty: list[np.ndarray] = []
    values: list[str] = []
    names: dict[str, None] = {}
    for batch in batches_for(model, arguments):
        batch = in_passages(batch, model.reading.get("passage_words"))
        columns = {"id": batch.ids, **batch.columns}
        names |= dict.fromkeys(columns)
        cells = [""] * len(batch)
        with suppress(ValueError):  # a JSON field may first appear in a later batch
            cells = columns[find_column(arguments.by, list(columns), arguments.input)]
        values += map(sys.intern, cells)
        placed = model.place(batch.documents, vocabulary=batch.vocabulary)
        topics.append(placed.paths[:, level])
        empty.append(placed.status == "empty")
    find_column(arguments.by, list(names), arguments.input)
    return hlda.trends.count(
        model.tree,
        np.concatenate(topics),
        values,
        level,
        is_empty=np.concatenate(empty),
        period=None if arguments.period == "none" else arguments.period,
        day_first=arguments.day_first,
    )


def _as_table(columns: Mapping[str, Any]) -> Table:
    texts = "group", "label"
    return {
        name: cells if name in texts else np.ma.masked_invalid(cells)
        for name, cells in columns.items()
    }
