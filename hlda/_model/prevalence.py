"""Each topic's share of the documents of each group, and the topics whose shares differ most."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hlda._input.dates import time_of
from hlda._input.groups import MISSING, NO_DATE, Groups
from hlda._model.placing import Placement
from hlda._model.record import Record
from hlda._topics.display import OTHER
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_integer, require

UNPLACED, EMPTY_LABEL = OTHER, "(empty)"
_Z = 1.959964  # for 95% intervals

Table = dict[str, Any]  # columns of one length, by name


@dataclass(frozen=True)
class Prevalence:
    groups: list[Any]
    topics: list[int]
    labels: list[str]
    documents: np.ndarray  # (groups, topics), with Other last if any row is in it
    n_empty: np.ndarray  # (groups,) rows that are in no share

    @classmethod
    def count(
        cls, tree: TopicTree, topic: np.ndarray, is_empty: np.ndarray, groups: Groups, level: int
    ) -> Prevalence:
        """`topic` is each document's at `level`, or -1."""
        if len(topic) != len(groups.position):
            raise ValueError(
                f"by has {len(groups.position):,} values for {len(topic):,} documents."
            )
        topic, group = topic[~is_empty], groups.position[~is_empty]
        topics = np.flatnonzero(tree.level == level).tolist()
        column = np.where(topic == OTHER, len(topics), np.searchsorted(topics, topic))
        topics += [OTHER] * (OTHER in topic)
        documents = np.zeros((len(groups.names), len(topics)), np.int64)
        np.add.at(documents, (group, column), 1)
        n_empty = np.bincount(groups.position[is_empty], minlength=len(groups.names))
        return cls(groups.names, topics, [*map(tree.label, topics)], documents, n_empty)

    @classmethod
    def from_table(cls, table: Mapping[str, Any] | Prevalence) -> Prevalence:
        if isinstance(table, Prevalence):
            return table
        names = "group", "topic", "label", "documents"
        if not set(names) <= set(getattr(table, "columns", ())) or not len(table):
            raise ValueError("Expected the table that model.prevalence(X, by) returns.")
        group, topic, label, count = (list(table[name]) for name in names)
        lines = list(zip(topic, map(str, label), strict=True))
        row = {name: k for k, name in enumerate(dict.fromkeys(group))}
        labels = dict(line for line in lines if line != (OTHER, EMPTY_LABEL))
        column = {name: k for k, name in enumerate(labels)}
        columns = [-1 if line == (OTHER, EMPTY_LABEL) else column[line[0]] for line in lines]
        counts = np.zeros((len(row), len(column) + 1), np.int64)
        np.add.at(counts, ([row[name] for name in group], columns), count)
        return cls(list(row), list(labels), list(labels.values()), counts[:, :-1], counts[:, -1])

    @property
    def known(self) -> list[int]:
        """The rows of the groups that have a value, and some document that is not empty."""
        rows = np.flatnonzero(self.documents.any(axis=1)).tolist()
        return [row for row in rows if self.groups[row] not in (NO_DATE, MISSING)]

    def times(self) -> list[float] | None:
        """When each known group starts, in years, if all of them are periods."""
        times = [time for row in self.known if (time := time_of(self.groups[row])) is not None]
        return times if times and len(times) == len(self.known) else None

    def shares(self) -> np.ndarray:
        """(3, groups, topics): the share, and its interval's low and high ends."""
        return wilson(self.documents, self.documents.sum(axis=1, keepdims=True))

    def table(self) -> Table:
        """A line for each group and topic, and then for the group's empty rows, with no share."""
        topics, labels, documents, shares = self.topics, self.labels, self.documents, self.shares()
        shares[:, ~documents.any(axis=1)] = np.nan
        if self.n_empty.any():
            topics, labels = [*topics, OTHER], [*labels, EMPTY_LABEL]
            documents = np.column_stack([documents, self.n_empty])
            shares = np.pad(shares, [(0, 0), (0, 0), (0, 1)], constant_values=np.nan)
        share, low, high = shares.reshape(3, -1)
        return {
            "group": [name for name in self.groups for _ in topics],
            "topic": topics * len(self.groups),
            "label": labels * len(self.groups),
            "documents": documents.ravel(),
            "share": share,
            "low": low,
            "high": high,
        }

    def movers(self) -> Table:
        """For each topic, the side that differs most surely from the rest. The surest is first."""
        names, inside = self._sides()
        outside = self.documents[self.known].sum(axis=0) - inside
        (p, p_low, p_high), (q, q_low, q_high) = (
            wilson(side, side.sum(axis=1, keepdims=True)) for side in (inside, outside)
        )
        # Newcombe's interval for a difference of shares.
        change = p - q
        low = change - np.hypot(p - p_low, q_high - q)
        high = change + np.hypot(p_high - p, q - q_low)
        least = np.maximum(low, -high).round(12)
        columns = range(len(self.topics) if names else 0)
        cells = [(int(np.lexsort((-change[:, k], -least[:, k]))[0]), k) for k in columns]
        cells.sort(key=lambda cell: -least[cell])
        figures = {"share": p, "rest": q, "change": change, "low": low, "high": high}
        return {
            "topic": [self.topics[k] for _, k in cells],
            "label": [self.labels[k] for _, k in cells],
            "group": [names[side] for side, _ in cells],
            **{name: [float(values[cell]) for cell in cells] for name, values in figures.items()},
        }

    def _sides(self) -> tuple[list[Any], np.ndarray]:
        """The later half of the documents for periods, and otherwise each group."""
        rows, times = self.known, self.times()
        if len(rows) < 2:
            return [], self.documents[:0]
        if times is None:
            return [self.groups[row] for row in rows], self.documents[rows]
        rows = [rows[k] for k in np.argsort(times)]
        so_far = self.documents[rows].sum(axis=1).cumsum()
        later = rows[1 + int(np.abs(2 * so_far[:-1] - so_far[-1]).argmin()) :]
        return [f"from {self.groups[later[0]]}"], self.documents[later].sum(axis=0, keepdims=True)


def check_level(record: Record, level: Any) -> int:
    return check_integer(level, "level", 0, record.tree.depth - 1)


def prevalence_table(record: Record, placed: Placement, groups: Groups, level: Any) -> Any:
    level, is_empty = check_level(record, level), placed.status == "empty"
    table = Prevalence.count(record.tree, placed.paths[:, level], is_empty, groups, level).table()
    return require("pandas", extra="pandas").DataFrame(table)


def wilson(k: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The share k / n and the ends of Wilson's 95% score interval, stacked."""
    n = np.maximum(n, 1)
    share = k / n
    centre = (k + _Z**2 / 2) / (n + _Z**2)
    half = _Z * np.sqrt(k * (1 - share) + _Z**2 / 4) / (n + _Z**2)
    return np.stack([share, np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)])
