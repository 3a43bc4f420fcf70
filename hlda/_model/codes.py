"""What a model remembers of single rows, by their hashes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from hlda._input.corpus import BLANK


@dataclass(frozen=True)
class Codes:
    """The topics that a person gave to rows, by the rows' sorted hashes. A row's own is first."""

    hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    topic: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    def updated(self, hashes: np.ndarray, topic: np.ndarray) -> Codes:
        """These replace all the codes of their rows."""
        is_named, stays = hashes != BLANK, ~np.isin(self.hashes, hashes)
        hashes = np.append(hashes[is_named], self.hashes[stays])
        order = np.argsort(hashes, kind="stable")
        topic = np.append(topic[is_named], self.topic[stays]).astype(np.int32)
        return Codes(hashes[order], topic[order])

    def moved(self, hashes: np.ndarray, topic: np.ndarray) -> Codes:
        """With another own topic for each of these rows, which have codes."""
        moved = self.topic.copy()
        moved[np.searchsorted(self.hashes, hashes)] = topic
        return replace(self, topic=moved)

    def find_all(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row once for each of its codes, and those topics."""
        first, end = (np.searchsorted(self.hashes, hashes, side) for side in ("left", "right"))
        rows = np.repeat(np.arange(len(hashes)), end - first)
        return rows, self.topic[first[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)]

    def find(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a code, and their own topics."""
        rows = np.flatnonzero(np.isin(hashes, self.hashes))
        return rows, self.topic[np.searchsorted(self.hashes, hashes[rows])]
