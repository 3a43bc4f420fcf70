"""What the user tells a fit: named topics, their seeds, and the documents pinned to them."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hlda._core.fitted import levels_of


@dataclass(frozen=True)
class Guidance:
    """A tree of names. Entry 0 is the root, which has none, and `parent[k] < k`."""

    names: tuple[str, ...]
    parent: np.ndarray  # (entries,) int32
    seeds: sparse.csr_array  # (entries, terms) float64: the weight of each seed term
    pins: np.ndarray  # (documents,) int32: the entry that a path must pass through
    new_branches: bool

    @property
    def depth(self) -> int:
        """The fewest levels of a tree that holds the names."""
        return int(levels_of(self.parent).max()) + 1

    @property
    def is_end(self) -> np.ndarray:
        """(entries,) whether a name has no names below it."""
        return np.bincount(self.parent[1:], minlength=len(self.parent)) == 0

    def labels(self, topic: np.ndarray) -> dict[int, str]:
        """The custom labels of a tree in which each entry is a `topic`."""
        return dict(zip(topic[1:].tolist(), self.names[1:], strict=True))

    @property
    def digest(self) -> str:
        digest = hashlib.sha256(ascii((self.names, self.new_branches)).encode())
        for part in self.parent, self.seeds.indptr, self.seeds.indices, self.seeds.data, self.pins:
            digest.update(np.ascontiguousarray(part, dtype="<f8").data)
        return digest.hexdigest()
