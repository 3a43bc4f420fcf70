"""The shape of a tree while it is edited. It holds no words, and its leaves may be at any level."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hlda._core.settings import MAX_DEPTH
from hlda._edit.edits import Edit, Topic

NONE = -1


@dataclass(frozen=True)
class Shape:
    """The edited tree, with every leaf at full depth. Other arrays are by new topic."""

    parent: np.ndarray
    depth: int
    new_ids: np.ndarray  # by old topic; NONE if it is gone
    leaf_of_bundle: np.ndarray  # by bundle; NONE if it was dropped
    names: dict[int, str]
    origin: np.ndarray  # the old topic whose automatic label still suits, or NONE
    is_shaped: np.ndarray
    is_merged: np.ndarray


class Draft:
    """Nodes begin as the old topics, under the same numbers.

    Documents hang on nodes in bundles that move together. Each old leaf begins with one bundle,
    which has the leaf's number.
    """

    def __init__(self, parent: np.ndarray, depth: int, names: dict[int, str]) -> None:
        self._n_old, self._depth, self._names = len(parent), depth, dict(names)
        self._parent: list[int] = parent.tolist()
        self.children: list[list[int]] = [[] for _ in parent]
        for node in range(1, len(parent)):
            self.children[self._parent[node]].append(node)
        self._bundles = [[] if below else [node] for node, below in enumerate(self.children)]
        self._host = list(range(len(parent)))  # the node that each was merged into, or itself
        self._origin = list(range(len(parent)))
        self._shaped: set[int] = set()
        self._merged: set[int] = set()
        self._drops: dict[int, Edit] = {}
        self._splits: list[tuple[int, Edit]] = []

    def apply(self, edit: Edit) -> None:
        """A split is only noted, so that later edits of its topic apply to all the parts."""
        nodes = list(dict.fromkeys(self._find(topic, edit) for topic in edit.topics))
        if 0 in nodes and edit.op != "rename":
            raise edit.error("the root can only be renamed. Name the topics below it instead.")
        match edit.op:
            case "rename":
                self._names.pop(nodes[0], None)
                self._name(nodes[0], edit.name)
            case "merge":
                self._name(self._merge(nodes), edit.name)
            case "move":
                under = self._find(edit.under, edit)
                if nodes[0] in self._lineage(under):
                    raise edit.error(
                        f"moving it under {edit.under!r} would make a cycle, as that is the topic "
                        "itself or lies below it. Choose another parent, or move that out first."
                    )
                self.move(nodes[0], under)
            case "group":
                self._name(self._group(nodes, edit), edit.name)
            case "split":
                self._splits.append((nodes[0], edit))
            case "drop":
                self._attach(nodes[0], NONE)
                self._drops[nodes[0]] = edit
                if not any(self._bundles[node] for node in self._walk(0)):
                    raise edit.error("no topic would be left for the documents. Keep at least one.")

    def close(self) -> list[tuple[int, Edit]]:
        """Remove empty topics and hang all documents on leaves. Returns the splits to make."""
        for node in reversed(list(self._walk(0))):
            if not (self._bundles[node] or self.children[node]):
                self._attach(node, NONE)
            elif self._bundles[node] and self.children[node]:
                own, self._bundles[node] = self._bundles[node], []
                leaf = self._add(node, own[0] if len(own) == 1 else NONE)
                self._bundles[leaf] = own
                self._shaped.add(leaf)
        splits: dict[int, Edit] = {}
        for node, edit in self._splits:
            if self._lineage(node := self._hosting(node))[-1]:
                raise edit.error("other edits leave this topic no documents. Leave the split out.")
            if splits.setdefault(node, edit) is not edit:
                raise edit.error(f"edit {splits[node]} splits this topic too. Keep one of the two.")
        return sorted(splits.items(), key=lambda split: -len(self._lineage(split[0])))

    def bundles_below(self, node: int) -> list[int]:
        return [bundle for inner in self._walk(node) for bundle in self._bundles[inner]]

    def move(self, node: int, under: int) -> None:
        self._attach(node, under)
        self._shaped.add(node)

    def add_part(self, node: int) -> int:
        """A new sibling for a part of `node`. That of a leaf has a bundle of its own number."""
        part = self._add(self._parent[node])
        self._bundles[part] = [] if self.children[node] else [part]
        self._origin[node] = NONE
        self._shaped |= {node, part}
        return part

    def shape(self) -> Shape:
        """Bring every leaf to one level: the old last one, unless the edits need more."""
        depth = self._level_leaves()
        order, waiting = [], [0]
        while waiting:  # the lowest number first, so that ids change as little as they can
            order.append(heapq.heappop(waiting))
            for child in self.children[order[-1]]:
                heapq.heappush(waiting, child)
        new_id = np.full(len(self._parent) + 1, NONE, np.int32)  # the last is for NONE itself
        new_id[order] = np.arange(len(order))
        leaf_of_bundle = np.full(len(self._parent), NONE, np.int32)
        for node in order:
            leaf_of_bundle[self._bundles[node]] = new_id[node]
            if node in self._shaped and len(self.children[node]) == 1:
                self._shaped.add(self.children[node][0])
        return Shape(
            parent=new_id[np.array(self._parent)[order]],
            depth=depth,
            new_ids=new_id[[self._hosting(topic) for topic in range(self._n_old)]],
            leaf_of_bundle=leaf_of_bundle,
            names={int(new_id[k]): name for k, name in self._names.items() if new_id[k] != NONE},
            origin=np.array(self._origin)[order],
            is_shaped=np.isin(order, list(self._shaped)),
            is_merged=np.isin(order, list(self._merged)),
        )

    def emptied_names(self) -> list[str]:
        """The names of the topics that lost all their documents without being dropped."""
        tops = {node: self._lineage(node)[-1] for node in self._names}
        return [self._names[k] for k, top in tops.items() if top and top not in self._drops]

    def _find(self, topic: Topic, edit: Edit) -> int:
        if isinstance(topic, str) and topic.isdecimal() and topic not in self._names.values():
            topic = int(topic)
        if isinstance(topic, str):
            nodes = [node for node, name in self._names.items() if name == topic]
            if len(nodes) != 1:
                have = f"{len(nodes)} topics have" if nodes else "no topic has"
                raise edit.error(f"{have} the custom label {topic!r}. Give the topic's id.")
            node = nodes[0]
        elif 0 <= topic < self._n_old:
            node = self._hosting(topic)
        else:
            raise edit.error(
                f"there is no topic {topic}. Use the ids of the model as it was before the edits, "
                f"which run from 0 to {self._n_old - 1}."
            )
        if drop := self._drops.get(self._lineage(node)[-1]):
            raise edit.error(
                f"topic {topic!r} went with edit {drop}. Put this edit first, or leave it out."
            )
        return node

    def _merge(self, nodes: list[int]) -> int:
        top = host = min(nodes, key=lambda node: len(self._lineage(node)))
        become_one_leaf = all(map(self._has_no_subtopics, nodes))
        self._pool(host, nodes)
        while become_one_leaf and (below := list(self.children[host])):
            self._pool(below[0], below)
            self._bundles[below[0]] += self._bundles[host]
            self._bundles[host], host = [], below[0]
            self._origin[host] = NONE
        return top

    def _pool(self, host: int, nodes: list[int]) -> None:
        for node in nodes:
            if node != host:
                self._absorb(host, node)
                self._origin[host] = NONE
                self._shaped.add(host)
                self._merged.add(host)

    def _absorb(self, host: int, node: int) -> None:
        for child in list(self.children[node]):
            self._attach(child, host)
        self._attach(node, NONE)
        self._bundles[host] += self._bundles[node]
        self._host[node] = host
        if node in self._names:
            self._names.setdefault(host, self._names.pop(node))

    def _group(self, nodes: list[int], edit: Edit) -> int:
        """The new parent goes under the lowest topic that is above them all."""
        lineages = [self._lineage(node)[1:] for node in nodes]
        if set(nodes) & set().union(*lineages):
            raise edit.error("one of these topics lies below another. Leave one of the two out.")
        group = self._add(next(k for k in lineages[0] if all(k in line for line in lineages)))
        self._shaped.add(group)
        for node in nodes:
            self.move(node, group)
        return group

    def _level_leaves(self) -> int:
        """An unnamed only child at the end of a path adds nothing, and is added or cut at need."""
        depth = self._depth
        for leaf in [node for node in self._walk(0) if not self.children[node]]:
            while leaf and leaf not in self._names and len(self.children[self._parent[leaf]]) == 1:
                leaf = self._parent[leaf]
            depth = max(depth, len(self._lineage(leaf)))
        if depth > MAX_DEPTH:
            raise ValueError(f"The edits need {depth} levels, and a tree has at most {MAX_DEPTH}.")
        for leaf in [node for node in self._walk(0) if not self.children[node]]:
            lineage = self._lineage(leaf)
            for spare in lineage[:-depth]:
                if spare in self._shaped:
                    self._shaped.add(self._parent[spare])
                self._absorb(self._parent[spare], spare)
            for _ in range(depth - len(lineage)):
                above, leaf = leaf, self._add(leaf)
                self._bundles[above], self._bundles[leaf] = [], self._bundles[above]
        return depth

    def _has_no_subtopics(self, node: int) -> bool:
        return all(
            len(self.children[k]) + bool(self._bundles[k]) <= 1
            and (k == node or k not in self._names)
            for k in self._walk(node)
        )

    def _name(self, node: int, name: str | None) -> None:
        if name is not None:
            self._names[node] = name

    def _add(self, under: int, origin: int = NONE) -> int:
        node = len(self._parent)
        self._parent.append(NONE)
        self.children.append([])
        self._bundles.append([])
        self._host.append(node)
        self._origin.append(origin)
        self._attach(node, under)
        return node

    def _attach(self, node: int, under: int) -> None:
        if self._parent[node] != NONE:
            self.children[self._parent[node]].remove(node)
        self._parent[node] = under
        if under != NONE:
            self.children[under].append(node)

    def _hosting(self, node: int) -> int:
        while self._host[node] != node:
            node = self._host[node]
        return node

    def _lineage(self, node: int) -> list[int]:
        """The node, its parent and so on. It ends with 0 unless the node has left the tree."""
        lineage = [node]
        while self._parent[lineage[-1]] != NONE:
            lineage.append(self._parent[lineage[-1]])
        return lineage

    def _walk(self, node: int) -> Iterator[int]:
        """The subtree, with parents before their children."""
        waiting = [node]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(self.children[node])
