"""What grows over time, and what differs between groups."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from hlda._input.groups import as_groups
from hlda._model import prevalence as counting
from hlda._model.prevalence import RISK, Mover, Prevalence, as_prevalence
from hlda._topics.tree import TopicTree
from hlda._utils.arguments import check_integer, require

__all__ = ["Finding", "Prevalence", "count", "findings", "means", "movers"]


class Finding(NamedTuple):
    """A difference that chance does not explain."""

    topic: int
    sentence: str
    # The topic's rows in the group named, or in the periods when it was commoner. None are known
    # if a table was given.
    documents: np.ndarray


def count(
    tree: TopicTree,
    placed: Any,
    by: Any = None,
    level: int = 1,
    *,
    within: Any = None,
    is_empty: Any = None,
    weights: Any = None,
    values: Any = None,
    period: str | None = "auto",
    day_first: bool | None = None,
) -> Prevalence:
    """Count documents that are placed already. It needs no pandas.

    Every function that takes the table of `HierarchicalLDA.prevalence` takes the result too. Each
    argument of shape (documents,) is matched to the documents by position.

    Parameters
    ----------
    tree : TopicTree
    placed : array of shape (documents, depth), or sparse array of shape (documents, topics)
        What `predict_path` or `tag` returns. Under tags, a row counts for each of its topics.
    by, level, period, day_first : as in `HierarchicalLDA.prevalence`
        Without `by`, the documents are one group.
    within : sequence of shape (documents,), optional
        A second grouping. The groups of `by` are then compared within each of its values. If it
        holds dates and `by` does not, the two change places.
    is_empty : boolean array of shape (documents,), optional
        The rows whose status is "empty". They are in no share, and would otherwise count as Other.
    weights : array of shape (documents,), optional
        Survey weights, for the shares and means. Counts of documents stay unweighted.
    values : array of shape (documents,), optional
        A rating or other number to average, with NaN where there is none.
    """
    level = check_integer(level, "level", 0, tree.depth - 1)
    is_tags = sparse.issparse(placed)
    placed = placed if is_tags else np.asarray(placed)
    if placed.shape[1:] != (len(tree) if is_tags else tree.depth,):
        raise ValueError(f"placed must be this tree's paths or tags; got shape {placed.shape}.")
    n_rows = placed.shape[0]

    def column(given: Any, name: str) -> np.ndarray:
        if (numbers := np.asarray(given, float)).shape != (n_rows,) or np.isinf(numbers).any():
            raise ValueError(
                f"{name} must have one finite number for each of {n_rows:,} documents."
            )
        return numbers

    if weights is not None and not ((weights := column(weights, "weights")) >= 0).all():
        raise ValueError("weights must be 0 or more, and none may be missing.")
    values = None if values is None else column(values, "values")
    is_empty = np.zeros(n_rows, bool) if is_empty is None else column(is_empty, "is_empty") > 0
    by, second = ["All"] * n_rows if by is None else by, None
    if within is not None:
        automatic = None if period is None else "auto"
        second = as_groups(within, automatic, day_first)
        if second.period and not (plain := as_groups(by, automatic, day_first)).period:
            by, second = within, plain
    first = as_groups(by, period, day_first)
    return counting.count(tree, placed, is_empty, level, first, second, weights, values)


def movers(prevalence: Any) -> Any:
    """Rank the topics by how surely their shares differ.

    Each topic gets the group that differs most surely from all the others together. Over periods,
    that is a drift, from some period on, or a spike of up to three periods. Rows with no date or
    group take no part.

    Parameters
    ----------
    prevalence : DataFrame or Prevalence
        The whole table that `HierarchicalLDA.prevalence` returns, or the result of `count`.

    Returns
    -------
    DataFrame
        One row a topic: ``topic``, ``label``, the ``group``, the topic's ``share`` in it and in
        the ``rest``, and the ``change`` between them with its interval, ``low`` to ``high``. The
        intervals hold together, over all topics and groups, with 95% confidence. The one that lies
        furthest from zero comes first.
    """
    return require("pandas", extra="pandas").DataFrame(as_prevalence(prevalence).movers())


def findings(prevalence: Any) -> list[Finding]:
    """The `movers` whose intervals leave out zero, each as a sentence with its counts."""
    shares, found = as_prevalence(prevalence), []
    for mover in counting.movers_of(shares):
        if mover.low > 0 or mover.high < 0:
            documents = np.empty(0, np.intp)
            if (rows := shares._rows) is not None:
                has_fallen = mover.side.kind == "drift" and mover.change < 0
                groups = mover.side.outside if has_fallen else mover.side.inside
                members = rows.members[:, [mover.column]].nonzero()[0]
                documents = members[np.isin(rows.group[members], groups)]
            found.append(Finding(shares.topics[mover.column], _sentence(shares, mover), documents))
    return found


def means(prevalence: Prevalence) -> dict[str, Any]:
    """Each topic's mean of the `values` that `count` was given, over all groups, lowest first.

    Returns
    -------
    dict of columns
        ``topic``, ``label``, the ``documents`` that have a value, their ``mean``, and its 95%
        interval, ``low`` to ``high``. ``differs`` is "lower" or "higher" where the mean stands
        out from that of the other documents, allowing for the number of topics, and otherwise "".
    """
    rows = getattr(prevalence, "_rows", None)
    if rows is None or rows.values is None:
        raise ValueError("Means need the result of hlda.trends.count with values=.")
    n, mean, low, high = counting.means_of(rows, rows.group.clip(max=0), 1)[:, 0]
    rated = (rows.group >= 0) & ~np.isnan(rows.values) & (rows.weights > 0)
    x, w, members = rows.values[rated], rows.weights[rated], rows.members[rated].T
    with np.errstate(divide="ignore", invalid="ignore"):
        overall, part, square = w @ x / w.sum(), members @ w, members @ w**2
        # The spread that a topic's mean would have about the overall one, if topics made no odds.
        spread = (square * (1 / part - 1 / w.sum()) ** 2 + (w @ w - square) / w.sum() ** 2).clip(0)
        z = (mean - overall).round(12) / np.sqrt(spread * (w @ (x - overall) ** 2) / w.sum())
    bar = special.stdtrit(np.where(n > 1, n - 1, np.nan), 1 - RISK / 2 / max(np.sum(n > 1), 1))
    order = [k for k in np.argsort(mean, kind="stable").tolist() if n[k]]
    return {
        "topic": [prevalence.topics[k] for k in order],
        "label": [prevalence.labels[k] for k in order],
        "documents": n[order].astype(np.int64),
        "mean": mean[order],
        "low": low[order],
        "high": high[order],
        "differs": np.select([z < -bar, z > bar], ["lower", "higher"], "")[order].tolist(),
    }


def _sentence(shares: Prevalence, mover: Mover) -> str:
    def figure(share: float, groups: list[int]) -> str:
        n_rows, size = shares.documents[groups, mover.column].sum(), shares.sizes[groups].sum()
        return f"{share:.1%} ({n_rows:,} of {size:,})"

    side, name = mover.side, counting.name_of(shares, mover.side)
    there, elsewhere = figure(mover.share, side.inside), figure(mover.rest, side.outside)
    if side.kind == "drift":
        verb, start = "rose" if mover.change > 0 else "fell", shares.groups[side.inside[0]]
        claim = f"{verb} from {elsewhere} before {start} to {there} from then on"
    elif side.kind == "spike":
        claim = f"spiked to {there} in {name}, against {elsewhere} in the other periods"
    else:
        rest = shares.groups[side.outside[0]] if len(side.outside) == 1 else "the rest"
        claim = f"is {there} of {name}, against {elsewhere} of {rest}"
    where = "" if shares.within is None else f"Within {shares.within[side.among[0]]}, "
    return f"{where}“{shares.labels[mover.column]}” {claim}."
