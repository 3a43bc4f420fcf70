"""Each topic's share of the documents of each group, and the topics whose shares differ most."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy  # `scipy.special` loads on use, and `hlda show` does without
from scipy import sparse

from hlda._input.dates import time_of
from hlda._input.groups import MISSING, NO_DATE, Groups
from hlda._model.placing import Placement
from hlda._model.record import Record
from hlda._topics.display import OTHER
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_integer, require
from hlda._utils.tables import indicator

EMPTY_LABEL = "(empty)"
RISK = 0.05  # of a 95% interval; for movers, of any false finding among all the comparisons
_LONGEST_SPIKE = 3  # periods

Table = dict[str, Any]  # columns of one length, by name


class Rows(NamedTuple):
    """The documents behind the counts."""

    members: sparse.csr_array  # (documents, topics) ones
    group: np.ndarray  # -1 for an empty row
    weights: np.ndarray
    values: np.ndarray | None  # NaN where there is none


class Side(NamedTuple):
    """The groups ``among[start:stop]``, to be set against the others of `among`."""

    kind: str  # "group", "drift" or "spike"
    among: list[int]
    start: int
    stop: int

    @property
    def inside(self) -> list[int]:
        return self.among[self.start : self.stop]

    @property
    def outside(self) -> list[int]:
        return self.among[: self.start] + self.among[self.stop :]


class Mover(NamedTuple):
    column: int
    side: Side
    share: float
    rest: float
    change: float
    low: float
    high: float


@dataclass(frozen=True)
class Prevalence:
    """Documents counted by group and topic.

    Attributes
    ----------
    groups : list
        Each group's value. In a two-way count, `within` has its value in the second column.
    topics, labels : list
        Other, topic -1, is last if any row is in it.
    n_empty : ndarray of shape (groups,)
        The rows that have nothing to read, which are in no share.
    """

    groups: list[Any]
    topics: list[int]
    labels: list[str]
    # (3, groups, topics + 1): rows, their weights and their squared weights. Last, the whole group.
    _sums: np.ndarray = field(repr=False)
    n_empty: np.ndarray
    within: list[Any] | None = None
    _rows: Rows | None = field(default=None, repr=False)

    @property
    def documents(self) -> np.ndarray:
        """(groups, topics) counts of rows, whatever their weights."""
        return self._sums[0, :, :-1].astype(np.int64)

    @property
    def sizes(self) -> np.ndarray:
        """(groups,) the rows that are not empty."""
        return self._sums[0, :, -1].astype(np.int64)

    @property
    def known(self) -> list[int]:
        """The groups that have a value and a document."""
        names = zip(self.groups, self.within or self.groups, strict=True)
        has_value = [not {NO_DATE, MISSING} & {*map(str, pair)} for pair in names]
        return np.flatnonzero(has_value & (self._sums[1, :, -1] > 0)).tolist()

    def times(self) -> list[float] | None:
        """When each known group starts, in years, if all of them are periods."""
        times = [time_of(self.groups[row]) for row in self.known]
        return None if not times or None in times else [time or 0 for time in times]

    def shares(self) -> np.ndarray:
        """(3, groups, topics): the share and the ends of Wilson's 95% interval, or NaN."""
        share, n = _effective(self._sums)
        z = scipy.special.ndtri(1 - RISK / 2)
        centre = (share * n + z**2 / 2) / (n + z**2)
        half = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
        ends = np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)
        return np.where(n > 0, np.stack([share, *ends]), np.nan)

    def table(self) -> Table:
        """A line for each group and topic, and then for the group's empty rows, with no share."""
        topics, labels, documents = self.topics, self.labels, self.documents
        figures = dict(zip(("share", "low", "high"), self.shares(), strict=True))
        if self._rows is not None and self._rows.values is not None:
            means = means_of(self._rows, self._rows.group, len(self.groups))
            figures |= dict(zip(("mean", "mean_low", "mean_high"), means[1:], strict=True))
        if has_empty := bool(self.n_empty.any()):
            topics, labels = [*topics, OTHER], [*labels, EMPTY_LABEL]
            documents = np.column_stack([documents, self.n_empty])
        names = {"group": self.groups} | ({} if self.within is None else {"within": self.within})
        return {
            **{key: [name for name in names[key] for _ in topics] for key in names},
            "topic": topics * len(self.groups),
            "label": labels * len(self.groups),
            "documents": documents.ravel(),
            **{
                name: np.pad(values, [(0, 0), (0, int(has_empty))], constant_values=np.nan).ravel()
                for name, values in figures.items()
            },
        }

    def movers(self) -> Table:
        """The columns of `hlda.trends.movers`."""
        movers = movers_of(self)
        table: Table = {
            "topic": [self.topics[mover.column] for mover in movers],
            "label": [self.labels[mover.column] for mover in movers],
            "group": [name_of(self, mover.side) for mover in movers],
        }
        if self.within is not None:
            table["within"] = [self.within[mover.side.among[0]] for mover in movers]
        return table | {name: [getattr(m, name) for m in movers] for name in Mover._fields[2:]}


def count(
    tree: TopicTree,
    placed: np.ndarray | sparse.csr_array,
    is_empty: np.ndarray,
    level: int,
    by: Groups,
    within: Groups | None = None,
    weights: np.ndarray | None = None,
    values: np.ndarray | None = None,
) -> Prevalence:
    """`placed` has each document's path, or its tags."""
    n_rows = len(is_empty)
    for groups in filter(None, (by, within)):
        if len(groups.position) != n_rows:
            raise ValueError(f"by has {len(groups.position):,} values for {n_rows:,} documents.")
    topics = np.flatnonzero(tree.level == level)
    if not sparse.issparse(placed):
        placed = indicator(placed[:, level], len(tree)).T
    members = sparse.csr_array(sparse.csr_array(placed)[:, topics].multiply(~is_empty[:, None]))
    if (is_other := (members.sum(axis=1) == 0) & ~is_empty).any():
        members = sparse.hstack([members, sparse.csr_array(is_other[:, None])], format="csr")
        topics = np.append(topics, OTHER)
    names, second, group = by.names, None, by.position
    if within is not None:
        cells, group = np.unique(group * len(within.names) + within.position, return_inverse=True)
        names = [by.names[cell // len(within.names)] for cell in cells]
        second = [within.names[cell % len(within.names)] for cell in cells]
    n_empty = np.bincount(group[is_empty], minlength=len(names))
    weights = np.ones(n_rows) if weights is None else weights
    rows = Rows(members, np.where(is_empty, -1, group), weights, values)
    in_group = indicator(rows.group, len(names), float)
    sums = [
        np.column_stack([(in_group.multiply(terms) @ members).toarray(), in_group @ terms])
        for terms in (np.ones(n_rows), weights, weights**2)
    ]
    labels = [tree.label(topic) for topic in topics.tolist()]
    return Prevalence(names, topics.tolist(), labels, np.stack(sums), n_empty, second, rows)


def as_prevalence(table: Any) -> Prevalence:
    if isinstance(table, Prevalence):
        return table
    names = "group", "topic", "label", "documents"
    present = set(getattr(table, "columns", ()))
    if not set(names) <= present or "within" in present or not len(table):
        raise ValueError("Expected the table that model.prevalence(X, by) returns.")
    group, topic, label, documents = (list(table[name]) for name in names)
    lines, empty = list(zip(topic, map(str, label), strict=True)), (OTHER, EMPTY_LABEL)
    labels = dict(line for line in lines if line != empty)
    row, column = ({name: k for k, name in enumerate(dict.fromkeys(n))} for n in (group, labels))
    cells = [row[name] for name in group], [-1 if ln == empty else column[ln[0]] for ln in lines]
    counts = np.zeros((len(row), len(column) + 1))
    np.add.at(counts, cells, documents)
    n_empty = counts[:, -1].astype(np.int64)
    counts[:, -1] = counts[:, :-1].sum(axis=1)
    return Prevalence(list(row), list(labels), [*labels.values()], np.stack([counts] * 3), n_empty)


def check_level(record: Record, level: Any) -> int:
    return check_integer(level, "level", 0, record.tree.depth - 1)


def prevalence_table(record: Record, placed: Placement, groups: Groups, level: Any) -> Any:
    level, is_empty = check_level(record, level), placed.status == "empty"
    table = count(record.tree, placed.paths, is_empty, level, groups).table()
    return require("pandas", extra="pandas").DataFrame(table)


def movers_of(shares: Prevalence) -> list[Mover]:
    """For each topic, the side that differs most surely from the rest. The surest is first."""
    sides, inside, outside = _sides(shares)
    if not sides:
        return []
    (p, n), (q, m) = _effective(inside), _effective(outside)
    pooled = (p * n + q * m) / (n + m)
    evidence = (n * _divergence(p, pooled) + m * _divergence(q, pooled)).round(9)  # half of G
    # A dip in one period is mostly the shadow of another topic's spike.
    evidence[np.array([side.kind == "spike" for side in sides])[:, None] & (p <= q)] = -1
    best = np.lexsort((q - p, -evidence), axis=0)[0]
    p, n, q, m = (values[best, np.arange(len(best))] for values in (p, n, q, m))
    # Bonferroni's correction, on exact limits: the normal ones are too bold so far out.
    risk = RISK / (len(sides) * max(int(shares.documents.any(axis=0).sum()), 1))
    (p_low, p_high), (q_low, q_high) = _exact_limits(p, n, risk), _exact_limits(q, m, risk)
    low = p - q - np.hypot(p - p_low, q_high - q)
    high = p - q + np.hypot(p_high - p, q - q_low)
    figures = np.column_stack([p, q, p - q, low, high]).tolist()
    order = np.argsort(-np.maximum(low, -high).round(12), kind="stable").tolist()
    return [Mover(column, sides[best[column]], *figures[column]) for column in order]


def name_of(shares: Prevalence, side: Side) -> Any:
    first, last = shares.groups[side.inside[0]], shares.groups[side.inside[-1]]
    if side.kind == "drift":
        return f"from {first}"
    return first if len(side.inside) == 1 else f"{first} to {last}"


def means_of(rows: Rows, group: np.ndarray, n_groups: int) -> np.ndarray:
    """(4, groups, topics): the rows with a value, their mean, and the ends of its t interval."""
    assert rows.values is not None
    entries, n_topics = rows.members.tocoo(), rows.members.shape[1]
    counts = (entries.data > 0) & ~np.isnan(rows.values[entries.row])
    counts &= rows.weights[entries.row] > 0
    row = entries.row[counts]
    cell, x, w = group[row] * n_topics + entries.col[counts], rows.values[row], rows.weights[row]

    def total(terms: np.ndarray | None) -> np.ndarray:
        return np.bincount(cell, terms, n_groups * n_topics)

    with np.errstate(divide="ignore", invalid="ignore"):
        n, mean = total(None), total(w * x) / total(w)
        error = np.sqrt(n / (n - 1) * total((w * (x - mean[cell])) ** 2)) / total(w)
    half = scipy.special.stdtrit(np.where(n > 1, n - 1, np.nan), 1 - RISK / 2) * error
    return np.stack([n, mean, mean - half, mean + half]).reshape(4, n_groups, n_topics)


def _sides(shares: Prevalence) -> tuple[list[Side], np.ndarray, np.ndarray]:
    """Every comparison, and the sums inside and outside each. None crosses a value of `within`."""
    known, times = shares.known, shares.times()
    strata: dict[Any, list[int]] = {}
    for row in known if times is None else [known[k] for k in np.argsort(times)]:
        strata.setdefault(shares.within and shares.within[row], []).append(row)
    sides, inside, outside = [], [], []
    for among in strata.values():
        n = len(among)
        if times is None:
            spans = [("group", k, k + 1) for k in range(n if n > 1 else 0)]
        else:
            spans = [("drift", k, n) for k in range(1, n)]
            for length in range(1, _LONGEST_SPIKE + 1):
                spans += [("spike", k, k + length) for k in range(1, n - length)]
        so_far = np.pad(shares._sums[:, among].cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
        for kind, start, stop in spans:
            sides.append(Side(kind, among, start, stop))
            inside.append(so_far[:, stop] - so_far[:, start])
            outside.append(so_far[:, -1] - inside[-1])
    if not sides:
        return [], np.empty(0), np.empty(0)
    return sides, np.stack(inside, axis=1), np.stack(outside, axis=1)


def _effective(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each weighted share, and the number of unweighted rows that would give it as exactly.

    That is the less of Kish's figure for the group and the one from the share's own variance.
    """
    (weight, square), (total, total_square) = sums[1:, :, :-1], sums[1:, :, -1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.nan_to_num(weight / total).clip(0, 1)
        spread = (1 - share) ** 2 * square + share**2 * (total_square - square)
        own = np.where(share * (1 - share) > 1e-12, share * (1 - share) / spread, np.inf)
        return share, np.nan_to_num(total**2 * np.minimum(own, 1 / total_square))


def _divergence(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return scipy.special.rel_entr(p, q) + scipy.special.rel_entr(1 - p, 1 - q)


def _exact_limits(share: np.ndarray, n: np.ndarray, risk: float) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's."""
    k, others = share * n, (1 - share) * n
    low = np.where(k > 0, scipy.special.betaincinv(k, others + 1, risk / 2), 0)
    return low, np.where(others > 0, 1 - scipy.special.betaincinv(others, k + 1, risk / 2), 1)
