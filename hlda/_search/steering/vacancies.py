"""Named topics that hold no document. They stay in the tree, each with a path to the last level."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from hlda._core.fitted import Fitted, levels_of
from hlda._core.guidance import Guidance


def with_all_names(
    parent: np.ndarray, depth: int, guidance: Guidance, topic: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The parents with a topic added for each entry whose `topic` is -1, and every entry's."""
    parents, topic, is_missing = parent.tolist(), topic.copy(), topic < 0
    for entry in np.flatnonzero(is_missing):
        topic[entry] = len(parents)
        parents.append(topic[guidance.parent[entry]])
    level = levels_of(np.array(parents))
    for above in topic[is_missing & guidance.is_end]:
        n_below = depth - 1 - level[above]
        parents += [above, *range(len(parents), len(parents) + n_below)][:n_below]
    return np.array(parents, np.int32), topic


def with_topics(fitted: Fitted, parent: np.ndarray, named: np.ndarray) -> Fitted:
    """With the further topics of `parent`, which are empty, and with the `named` ones fixed."""
    fitted = fitted.widened(len(parent), fitted.counts.shape[1])
    is_fixed = np.isin(np.arange(len(parent)), named)
    if fitted.is_fixed is not None:
        is_fixed |= fitted.is_fixed
    return replace(fitted, parent=parent, is_fixed=is_fixed)


def occupied(fitted: Fitted) -> tuple[Fitted, np.ndarray]:
    """The tree without its empty topics or its paths, and the id that each of its topics had."""
    kept = np.flatnonzero(fitted.n_documents)
    tables: dict[str, Any] = {
        name: None if (table := getattr(fitted, name)) is None else table[kept]
        for name in ("counts", "n_documents", "profiles", "is_fixed", "vector_sums")
    }
    parent = np.append(-1, np.searchsorted(kept, fitted.parent[kept[1:]])).astype(np.int32)
    return replace(fitted, parent=parent, paths=None, **tables), kept
