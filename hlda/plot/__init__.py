"""Pictures with matplotlib: the tree, a topic's words, topic shares and the convergence trace.

Each function returns its axes; ``ax.figure.savefig(path)`` writes the picture.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hlda._model.prevalence import as_prevalence
from hlda._topics.display import PALETTE
from hlda._topics.figure import draw_tree, text_style
from hlda._topics.tree import TopicTree, tree_of
from hlda._utils.arguments import require
from hlda._utils.printing import one_line, shortened
from hlda.plot._prevalence import draw_prevalence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["prevalence", "trace", "tree", "words"]


def tree(
    model: TopicTree | Any,
    *,
    n_words: int = 5,
    max_level: int | None = None,
    fold: bool = False,
    root: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the tree, with a colour for each branch and lines and dots sized by documents.

    Parameters
    ----------
    model : fitted HierarchicalLDA or TopicTree
    n_words, max_level, fold, root
        What to show, as in `TopicTree.to_text`. A figure holds at most 1,000 topics.
    ax : Axes, optional
        The drawing is scaled to fit these axes. By default a figure is made that is large enough
        for nine-point text.
    """
    return draw_tree(
        tree_of(model), n_words=n_words, max_level=max_level, fold=fold, root=root, ax=ax
    )


def words(
    model: TopicTree | Any,
    topic: int,
    *,
    n: int = 15,
    by: str = "probability",
    ax: Axes | None = None,
) -> Axes:
    """Draw a topic's leading words as bars.

    Parameters
    ----------
    model : fitted HierarchicalLDA or TopicTree
    topic, n, by
        As in `TopicTree.top_words`.
    ax : Axes, optional
    """
    topics = tree_of(model)
    ranked = topics.top_words(topic, n, by)
    names = [shortened(one_line(word), 30) for word, _ in ranked]
    title = f"[{topic}] {shortened(one_line(topics.label(topic)), 44)}"
    style = text_style("".join([title, *names]))

    ax = ax or _new_axes(6, min(1.1 + 0.24 * max(len(names), 3), 100))
    ax.barh(range(len(names)), [weight for _, weight in ranked], height=0.72, color=PALETTE[0])
    ax.set_yticks(range(len(names)), names, **style)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.set_title(title, loc="left", **style)
    ax.set_xlabel("Probability" if by == "probability" else "Distinctiveness, p log(2p / (p + q))")
    ax.locator_params(axis="x", nbins=5)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def prevalence(table: Any, *, topics: Sequence[int] | None = None, ax: Axes | None = None) -> Axes:
    """Draw topic shares with their intervals: a chart a topic over periods, and dots for groups.

    Of many groups, the ten largest are drawn. A line above the picture says what is left out.

    Parameters
    ----------
    table : DataFrame
        The whole table that `HierarchicalLDA.prevalence` returns, or `hlda.trends.count`'s result.
    topics : sequence of int, optional
        By default the twelve largest movers.
    ax : Axes, optional
    """
    return draw_prevalence(as_prevalence(table), topics, lambda *size: ax or _new_axes(*size))


def trace(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the log joint probability at each sweep, and the number of topics on a second scale.

    Parameters
    ----------
    model : fitted HierarchicalLDA
    ax : Axes, optional
    """
    tree_of(model)
    history = getattr(model, "history_", None)
    if history is None or not len(history["log_joint"]):
        raise ValueError("There is no history_ to draw: pass a model that has run some sweeps.")
    sweeps = range(1, len(history["log_joint"]) + 1)
    marker = "." if len(sweeps) < 40 else ""

    ax = ax or _new_axes(7, 3.6)
    sizes: Any = ax.twinx()
    ax.plot(sweeps, history["log_joint"], color=PALETTE[0], marker=marker)
    sizes.step(sweeps, history["n_topics"], where="mid", color=PALETTE[1], lw=1, marker=marker)
    ax.set_xlabel("Sweep")
    ax.set_ylabel("Log joint probability", color=PALETTE[0])
    sizes.set_ylabel("Topics", color=PALETTE[1])
    sizes.set_ylim(0, 1.5 * max(history["n_topics"]))
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.locator_params(axis="x", integer=True)
    sizes.locator_params(axis="y", integer=True)
    for axes in (ax, sizes):
        axes.spines["top"].set_visible(False)
    return ax


def _new_axes(width: float, height: float) -> Axes:
    pyplot = require("matplotlib.pyplot", extra="plot")
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
