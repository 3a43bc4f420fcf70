"""`hlda trends`."""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np

import hlda
from hlda.cli._console import showing_bars, warn
from hlda.cli._inputs import batches_for, check_level, find_column, in_passages, load_model
from hlda.cli._options import (
    Target,
    add_day_order,
    add_encoder,
    add_input,
    add_model,
    add_reading,
    add_running,
)
from hlda.cli._quotes import Quotes, as_columns
from hlda.cli._tables import Table, write_tables
from hlda.utils import one_line, replacing, require

if TYPE_CHECKING:
    from hlda.trends import Prevalence

SUMMARY = "find what changes over time, or differs between groups"
_PICTURES = ("png", "svg", "pdf")
# What is printed. The output file has everything.
_MOST_FINDINGS, _MOST_GRIDS, _MOST_LINES, _MOST_COLUMNS = 10, 3, 30, 8
_NUMBER = re.compile(
    r"[$€£¥]?\s*([-+−]?)[$€£¥]?([.,]?\d[\d.,]*(?:[eE][-+]?\d+)?)(?:\s*\D.*)?", re.S
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL INPUT [--by NAME] [--value NAME] [options]"
    add_model(parser)
    add_input(parser)
    add = parser.add_argument
    add("--by", action="append", metavar="NAME", help="the column of dates or groups; or two")
    add("--value", metavar="NAME", help="a column of ratings, to average by topic")
    add("--weight", metavar="NAME", help="a column of survey weights")
    add("--tags", action="store_true", help="count a row under every topic that it speaks of")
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
    if len(arguments.by or ()) > 2 or not (arguments.by or arguments.value):
        raise ValueError("Give one or two columns to compare by, as in --by date, or a --value.")
    if arguments.plot is not None:
        picture_format = Path(arguments.plot).suffix.lower().removeprefix(".")
        if picture_format not in _PICTURES:
            raise ValueError(
                f"The name of a picture must end in .png, .svg or .pdf; got {arguments.plot}."
            )
        require("matplotlib", extra="plot").use("agg")  # which opens no window
    with tempfile.TemporaryFile() as spool, showing_bars(arguments):
        shares, topics = _count(arguments, quotes := Quotes(spool))
        findings = []
        for topic, sentence, rows in hlda.trends.findings(shares):
            mainly = rows[topics[rows] == topic]  # under tags, the others speak of it in passing
            chosen = quotes.choose(mainly if len(mainly) > 1 else rows, arguments.level, 2)
            findings.append((topic, sentence, chosen))
    means = None if arguments.value is None else hlda.trends.means(shares)
    if arguments.output is not None:
        _write(arguments.output, shares, findings, means)
    if arguments.plot is not None:
        figure: Any = hlda.plot.prevalence(shares).figure
        with replacing(arguments.plot) as file:
            figure.savefig(file, format=picture_format, dpi=150)
    blocks = [[_opening(shares, arguments)]]
    if arguments.by:
        blocks += _findings_as_text(shares, findings)
    if shares.within is not None:
        blocks += _grids(shares)
    if means is not None:
        blocks.append(_means_as_text(means, arguments.value))
    print("\n\n".join("\n".join(map(one_line, lines)) for lines in blocks))


def _count(arguments: Namespace, quotes: Quotes) -> tuple[Prevalence, np.ndarray]:
    """The counts, and each row's own topic."""
    from scipy import sparse  # which --help does without

    model = load_model(arguments)
    level, by = check_level(model, arguments.level), arguments.by or []
    wanted = filter(None, [*by, arguments.value, arguments.weight])
    cells: dict[str, list[str]] = {name: [] for name in wanted}
    places, topics, is_empty, names = [], [], [], dict[str, None]()
    for batch in batches_for(model, arguments):
        batch = in_passages(batch, model.reading.get("passage_words"))
        columns = {"id": batch.ids, **batch.columns}
        names |= dict.fromkeys(columns)
        for name in cells:
            found = [""] * len(batch)
            with suppress(ValueError):  # a JSON field may first appear in a later batch
                found = columns[find_column(name, list(columns), arguments.input)]
            cells[name] += map(sys.intern, found)
        placed = model.place(batch.documents, vocabulary=batch.vocabulary)
        places.append(placed.tags() if arguments.tags else placed.paths)
        topics.append(placed.paths[:, level])
        is_empty.append(placed.status == "empty")
        quotes.add(batch, placed)
    for name in cells:
        find_column(name, list(names), arguments.input)
    values, weights = (
        None if name is None else _numbers(cells[name], name)
        for name in (arguments.value, arguments.weight)
    )
    shares = hlda.trends.count(
        model.tree,
        sparse.vstack(places) if arguments.tags else np.concatenate(places),
        cells[by[0]] if by else None,
        level,
        within=cells[by[1]] if by[1:] else None,
        is_empty=np.concatenate(is_empty),
        weights=weights,
        values=values,
        period=None if arguments.period == "none" else arguments.period,
        day_first=arguments.day_first,
    )
    return shares, np.concatenate(topics)


def _numbers(cells: list[str], name: str) -> np.ndarray:
    """The number that each cell starts with, as in "$1,200.50" or "4 - Good". NaN for none."""
    found = {cell: match for cell in set(cells) if (match := _NUMBER.fullmatch(cell))}
    digits = [match[2].rstrip(".,") for match in found.values()]
    marks = {text.rfind(",") > text.rfind(".") for text in digits if not text.isdecimal()}
    with_comma = [text for text in digits if text.rfind(",") > text.rfind(".")]
    has_decimal_comma = not all(map(_THOUSANDS.fullmatch, with_comma))
    if marks == {True} and not has_decimal_comma and all(t.count(",") == 1 for t in with_comma):
        raise ValueError(
            f"In column {name!r}, the comma of {min(with_comma)!r} could mark thousands or "
            "decimals. Save the numbers without a mark for thousands, and with a decimal point."
        )
    plain = str.maketrans({",": ".", ".": ""} if has_decimal_comma else {",": ""})
    number_of = {}
    for (cell, match), text in zip(found.items(), digits, strict=True):
        if has_decimal_comma and not re.fullmatch(r"\d*(\.\d{3})*(,\w+)?", text):
            raise ValueError(f"Column {name!r} has both decimal commas and {cell!r}.")
        with suppress(ValueError):
            number_of[cell] = float(match[1].replace("−", "-") + text.translate(plain))
    if not number_of:
        raise ValueError(f"Column {name!r} holds no numbers; its first cell is {cells[0][:40]!r}.")
    if unread := [cell for cell in cells if cell and cell not in number_of]:
        warn(f"{len(unread):,} cells of {name!r}, such as {unread[0][:40]!r}, hold no number.")
    return np.array([number_of.get(cell, np.nan) for cell in cells])


def _write(path: str, shares: Prevalence, findings: list[Any], means: Table | None) -> None:
    table = shares.table()
    lines = zip(table["topic"], table["label"], strict=True)
    # Without an id, the empty rows stay out of Other's line in a pivot table.
    table["topic"] = np.ma.array(table["topic"], mask=[line == (-1, "(empty)") for line in lines])
    tables = {
        "Shares": table,
        "Movers": shares.movers(),
        "Findings": {
            "topic": [topic for topic, _, _ in findings],
            "finding": [sentence for _, sentence, _ in findings],
            **as_columns("quote_", [quotes for _, _, quotes in findings], 2),
        },
    }
    if shares.within is not None:
        headings = [f"{a} / {b}" for a, b in zip(shares.groups, shares.within, strict=True)]
        columns = dict(zip(headings, shares.shares()[0], strict=True))
        tables["Two-way"] = {"topic": shares.topics, "label": shares.labels, **columns}
    if means is not None:
        tables["Means"] = means
    write_tables(path, {title: [_as_table(table)] for title, table in tables.items()})


def _as_table(columns: Mapping[str, Any]) -> Table:
    texts = "group", "within", "label", "finding", "quote_1", "quote_2", "differs"
    return {k: cells if k in texts else np.ma.masked_invalid(cells) for k, cells in columns.items()}


def _opening(shares: Prevalence, arguments: Namespace) -> str:
    sizes, known, times = shares.sizes, shares.known, shares.times()
    opening = _counted(sizes[known].sum(), "document")
    if arguments.by:
        groups = {shares.groups[row] for row in known}
        opening += f" in {_counted(len(groups), 'period' if times else 'group')}"
        if times and len(groups) > 1:
            first, last = (shares.groups[known[k]] for k in (np.argmin(times), np.argmax(times)))
            opening += f", {first} to {last}"
        if n_apart := sizes.sum() - sizes[known].sum():
            opening += f", and {n_apart:,} more that are not compared, for lack of a value"
    if -1 in shares.topics:
        opening += f". Other has {shares.documents[:, -1].sum():,} of them"
    if n_empty := shares.n_empty.sum():
        opening += f". Empty, and in no share: {n_empty:,} more"
    weighted = f" Shares and means are weighted by {arguments.weight!r}, and counts are not."
    opening += ". A row counts under each of its topics" * arguments.tags
    return f"{opening}." + weighted * bool(arguments.weight)


def _findings_as_text(shares: Prevalence, findings: list[Any]) -> list[list[str]]:
    noun = "periods" if shares.times() else "groups"
    if not shares.movers()["topic"]:
        return [[f"It takes two {noun} to compare."]]
    if not findings:
        return [[f"Nothing stands out: chance could explain every difference between the {noun}."]]
    blocks = [
        [f"{number}. {sentence}", *(f"   > {quote}" for quote in quotes)]
        for number, (_, sentence, quotes) in enumerate(findings[:_MOST_FINDINGS], 1)
    ]
    if n_more := len(findings[_MOST_FINDINGS:]):
        blocks.append([f"And {n_more:,} more, which -o FILE.xlsx writes."])
    return blocks


def _grids(shares: Prevalence) -> list[list[str]]:
    """A two-way table of shares for each of the topics that differ most."""
    assert shares.within is not None
    row_of = {(shares.groups[row], shares.within[row]): row for row in shares.known}
    down, across = (list(dict.fromkeys(cell[k] for cell in row_of)) for k in (0, 1))
    share, blocks = shares.shares()[0], []
    for topic in (shares.movers()["topic"] or shares.topics)[:_MOST_GRIDS]:
        column = shares.topics.index(topic)
        lines = [[shares.labels[column], *across[:_MOST_COLUMNS]]]
        for group in down[:_MOST_LINES]:
            rows = [row_of.get((group, other)) for other in lines[0][1:]]
            lines.append([group, *("" if r is None else f"{share[r, column]:.1%}" for r in rows)])
        blocks.append(_aligned(lines))
    return [*blocks, ["-o FILE writes every topic and group."]]


def _means_as_text(means: Table, name: str) -> list[str]:
    lines = [["topic", "documents", f"mean {name}", "95% interval", "stands out"]]
    for _, label, n, mean, low, high, differs in zip(*means.values(), strict=True):
        interval = f"{low:,.2f} to {high:,.2f}" if n > 1 else ""
        lines.append([label, f"{n:,}", f"{mean:,.2f}", interval, differs])
    return _aligned(lines)


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _aligned(lines: Sequence[Sequence[Any]]) -> list[str]:
    """The first column to the left, and the others to the right."""
    cells = [[str(cell)[:40] for cell in line] for line in lines]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - _width(cell))
        return gap + cell if column else cell + gap

    return ["  ".join(padded(cell, k) for k, cell in enumerate(line)).rstrip() for line in cells]


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)
