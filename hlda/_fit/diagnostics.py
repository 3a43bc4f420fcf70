"""Warnings about the result of a fit, each naming the setting to change, and about its input."""

from __future__ import annotations

import numpy as np

from hlda._core.fitted import Fitted
from hlda._core.settings import Settings
from hlda._model.record import Record
from hlda._search import is_mixed
from hlda._search.distinct import Distinct
from hlda._utils.printing import warn

_MIN_DOCUMENTS = 30  # with fewer, any shape is plausible
_COLLAPSED_SHARE = 0.95
_TINY_LEAF = 3
_MIN_TINY_LEAVES = 10
_LARGE_SHARE, _LARGE_LEAF = 0.2, 100  # of the distinct documents; fewer are quickly read
_NOTED_SHARE = 0.01


class TreeShapeWarning(UserWarning):
    """The fitted tree has collapsed, shattered into tiny leaves, or left a large leaf mixed."""

    __module__ = "hlda"


class CorpusNote(UserWarning):
    """The fit set part of the input aside: empty rows, copies or a repeated footer."""

    __module__ = "hlda"


def warn_of_shape(fitted: Fitted, settings: Settings) -> None:
    if settings.depth == 1 or fitted.n_documents[0] < _MIN_DOCUMENTS:
        return
    for message in (_shattered(fitted, settings), _collapsed(fitted, settings)):
        if message:
            warn(message, TreeShapeWarning)


def warn_of_mixed_leaves(record: Record, distinct: Distinct, settings: Settings) -> None:
    """Name the large leaves in which a search of their own finds several subjects."""
    if settings.depth == 1 or settings.branching is not None:
        return
    leaf = np.zeros(len(distinct.n_copies), np.int32)
    np.maximum.at(leaf, distinct.source, np.asarray(record.answers.topic))
    sizes, is_fixed = np.bincount(leaf, record.is_leaf[leaf]), record.fitted.is_fixed
    for topic in np.flatnonzero(sizes >= max(_LARGE_SHARE * len(leaf), _LARGE_LEAF)):
        rows = np.flatnonzero(leaf == topic)
        if (is_fixed is None or not is_fixed[topic]) and is_mixed(distinct, rows):
            warn(
                f"Leaf {topic} ({record.tree.label(int(topic))}) holds {len(rows) / len(leaf):.0%} "
                "of the documents and still mixes several subjects. To divide it, raise "
                f"resolution, such as to {2 * settings.resolution:g}.",
                TreeShapeWarning,
            )


def note_what_was_set_aside(distinct: Distinct, record: Record) -> None:
    """Say so if many rows were empty or copies, and show each footer that was discounted."""
    n_rows, n_empty = len(distinct.source), record.answers.n_empty
    n_copies = int(distinct.n_copies.sum()) - len(distinct.n_copies)
    notes = [
        f"Many documents repeat {passage}, which was not counted."
        for passage in getattr(record.columns.vectorizer, "boilerplate_", [])
    ]
    if n_empty + n_copies >= max(_NOTED_SHARE * n_rows, _MIN_DOCUMENTS):
        notes.append(
            f"Of {n_rows:,} rows, {n_empty:,} are empty and {n_copies:,} are copies of another "
            "row's words. They did not shape the tree, and the empty ones are in no topic."
        )
    for note in notes:
        warn(note, CorpusNote)


def _collapsed(fitted: Fitted, settings: Settings) -> str | None:
    share = fitted.n_documents[fitted.parent == 0].max() / fitted.n_documents[0]
    if share < _COLLAPSED_SHARE or (settings.branching and settings.branching[0] == 1):
        return None
    remedies = _remedies(settings, eta="lower eta", gamma="raise gamma")
    if settings.branching is None:
        remedies += ["ask for a size with branching, such as branching=4", "raise resolution"]
    else:
        remedies.append("set branching='auto'")
    return (
        f"The tree has collapsed: one top-level branch holds {share:.0%} of the documents. "
        f"If they are about more than one subject, {', or '.join(remedies)}."
    )


def _shattered(fitted: Fitted, settings: Settings) -> str | None:
    sizes = np.delete(fitted.n_documents, fitted.parent[1:])
    n_tiny = np.count_nonzero(sizes < _TINY_LEAF)
    if n_tiny < _MIN_TINY_LEAVES or 2 * n_tiny < len(sizes):
        return None
    remedies = _remedies(settings, eta="raise eta", gamma="lower gamma")
    if settings.method == "gibbs" and settings.eta is None:
        remedies.insert(0, "fix eta at more than the sampled eta_, such as eta=1")
    sizing = ["lower resolution", "ask for a size with branching"]
    remedies += ["lower branching"] if settings.branching else sizing
    return (
        f"The tree has shattered: {n_tiny} of its {len(sizes)} leaves hold fewer than "
        f"{_TINY_LEAF} documents. To get larger topics, {', or '.join(remedies)}; "
        f"prune(min_documents={_TINY_LEAF}) tidies this tree."
    )


def _remedies(settings: Settings, eta: str, gamma: str) -> list[str]:
    """Changes to the settings that the user fixed, which are the likely cause."""
    is_gibbs = settings.method == "gibbs"
    is_free = is_gibbs or settings.branching is None
    candidates = {
        eta: is_free and settings.eta is not None,
        gamma: is_free and settings.gamma is not None,
        "set method='auto'": is_gibbs,
        "set init='auto'": is_gibbs and settings.init != "auto" and settings.branching is None,
    }
    return [remedy for remedy, applies in candidates.items() if applies]
