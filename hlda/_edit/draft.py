"""The shape of a tree while it is edited: as people see it, with no padding and no words.

`hlda/_page/assets/edits.js` follows the same rules, so that the page can show an edit's result.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from hlda._core.settings import MAX_DEPTH
from hlda._edit.edits import Edit, Topic
from hlda._model.record import AutomaticLabel, Record

NONE = -1
_NAMED_IN_GROUP = 3


@dataclass(eq=False)
class Node:
    """Rows hang on nodes in bundles that move together. An old topic's own rows have its number."""

    number: int
    is_leaf: bool
    automatic: AutomaticLabel | None = None
    name: str | None = None
    description: str | None = None
    parent: Node | None = None
    children: list[Node] = field(default_factory=list)
    bundles: list[int] = field(default_factory=list)
    padding: list[int] = field(default_factory=list)  # the old only children that repeat it
    host: Node | None = None  # that it was merged or folded into
    drop: Edit | None = None
    is_shaped: bool = False
    is_merged: bool = False

    @property
    def label(self) -> str:
        return self.name or (self.automatic.label if self.automatic else "")

    def attach(self, under: Node | None) -> None:
        if self.parent is not None:
            self.parent.children.remove(self)
        self.parent = under
        if under is not None:
            under.children.append(self)

    def hosting(self) -> Node:
        node = self
        while node.host is not None:
            node = node.host
        return node

    def lineage(self) -> list[Node]:
        """The node, its parent and so on. It ends with the root unless it has left the tree."""
        lineage = [self]
        while (above := lineage[-1].parent) is not None:
            lineage.append(above)
        return lineage

    def walk(self) -> Iterator[Node]:
        """The subtree, with parents before their children."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def bundles_below(self) -> list[int]:
        return [bundle for node in self.walk() for bundle in node.bundles]


@dataclass(frozen=True)
class Shape:
    """The edited tree, padded so that every leaf is at full depth."""

    parent: np.ndarray
    depth: int
    heir: np.ndarray  # by old topic: the new one that stands in its place, or NONE
    topic_of_bundle: np.ndarray  # NONE if it was dropped
    nodes: dict[int, Node]  # the topics that people see
    top: np.ndarray  # by new topic: itself, or for padding the topic that it repeats


class Draft:
    def __init__(self, record: Record) -> None:
        parent, is_padding = record.fitted.parent.tolist(), record.is_padding
        self._depth, self._n_old, self._n_bundles = record.tree.depth, len(parent), len(parent)
        self._splits: list[tuple[Node, Edit]] = []
        self.assigned: list[tuple[np.ndarray, int]] = []  # rows' hashes, and their bundle
        self._nodes: list[Node] = []  # by id
        automatic = record.frozen_labels()
        for topic, above in enumerate(parent):
            if is_padding[topic]:
                (node := self._nodes[above]).padding.append(topic)
                self._nodes.append(node)
            else:
                node = self._add(self._nodes[above] if topic else None)
                node.automatic = automatic[topic]
            node.bundles.append(topic)
            node.name = record.labels.get(topic, node.name)
            node.description = record.descriptions.get(topic, node.description)
        for node in self._nodes:
            node.is_leaf = not node.children
        self.root = self._nodes[0]

    def apply(self, edit: Edit) -> None:
        """A split is only noted, so that later edits of its topic apply to all the parts."""
        nodes = list(dict.fromkeys(self._find(topic, edit) for topic in edit.topics))
        if self.root in nodes and edit.op not in ("rename", "describe", "assign"):
            raise edit.error("the root can only be renamed. Name the topics below it instead.")
        match edit.op:
            case "rename":
                nodes[0].name = edit.name
            case "describe":
                nodes[0].description = edit.name
            case "merge":
                host = self._merge(nodes)
                host.name = edit.name or host.name
            case "move":
                under = self._find(edit.under, edit)
                if nodes[0] in under.lineage():
                    raise edit.error(
                        f"moving it under {edit.under!r} would make a cycle, as that is the topic "
                        "itself or lies below it. Choose another parent, or move that out first."
                    )
                self.move(nodes[0], self._as_branch(under, edit))
            case "group":
                self._group(nodes, edit).name = edit.name
            case "fold":
                for node in reversed(list(nodes[0].walk())[1:]):
                    self._absorb(nodes[0], node)
                nodes[0].is_leaf = True
            case "assign":
                self._assign(nodes[0] if nodes else None, edit)
            case "split":
                self._splits.append((nodes[0], edit))
            case "drop":
                nodes[0].attach(None)
                nodes[0].drop = edit
                if not any(node.is_leaf for node in self.root.walk()):
                    raise edit.error("no topic would be left for the documents. Keep at least one.")

    def close(self) -> list[tuple[Node, Edit]]:
        """Remove the branches that have no child left. Returns the splits to make, lowest first."""
        for node in reversed(list(self.root.walk())):
            if not (node.is_leaf or node.children) and node.parent is not None:
                node.parent.bundles += node.bundles
                node.attach(None)
        splits: dict[Node, Edit] = {}
        for node, edit in self._splits:
            if (node := node.hosting()).lineage()[-1] is not self.root:
                raise edit.error("other edits leave this topic no documents. Leave the split out.")
            if splits.setdefault(node, edit) is not edit:
                raise edit.error(f"edit {splits[node]} splits this topic too. Keep one of the two.")
        return sorted(splits.items(), key=lambda split: -len(split[0].lineage()))

    def move(self, node: Node, under: Node) -> None:
        node.attach(under)
        node.is_shaped = True

    def add_part(self, node: Node) -> Node:
        """A new sibling for a part of `node`, whose automatic label then no longer suits it."""
        part = self._add(node.parent, node.is_leaf)
        node.automatic, node.is_shaped, part.is_shaped = None, True, True
        return part

    def add_bundle(self, node: Node) -> int:
        node.bundles.append(self._n_bundles)
        self._n_bundles += 1
        return node.bundles[-1]

    def emptied_names(self) -> list[str]:
        """The names of the branches that lost all their children without being dropped."""
        ends = {node: node.lineage()[-1] for node in self._nodes if node.name and not node.host}
        return [node.label for node, end in ends.items() if not (end is self.root or end.drop)]

    def shape(self) -> Shape:
        nodes, height = list(self.root.walk()), dict[Node, int]()
        for node in reversed(nodes):
            height[node] = 1 + max((height[child] for child in node.children), default=0)
        if (depth := max(self._depth, height[self.root])) > MAX_DEPTH:
            raise ValueError(f"The edits need {depth} levels, and a tree has at most {MAX_DEPTH}.")
        above, chains, n_levels = (
            dict[int, int](),
            dict[Node, list[int]](),
            dict[Node | None, int]({None: 0}),
        )
        n_numbers = len(self._nodes)
        for node in nodes:
            room = depth - n_levels[node.parent] - height[node]
            chains[node] = chain = [node.number, *node.padding[:room]]
            while node.is_leaf and len(chain) <= room:
                chain.append(n_numbers)
                n_numbers += 1
            n_levels[node] = n_levels[node.parent] + len(chain)
            above |= zip(
                chain, [chains[node.parent][-1] if node.parent else NONE, *chain], strict=False
            )
        order = _parents_first(above)
        new_id, top = np.full(n_numbers + 1, NONE, np.int32), np.zeros(len(order), np.int32)
        new_id[order] = np.arange(len(order))  # the last is for NONE itself
        topic_of_bundle = np.full(self._n_bundles, NONE, np.int32)
        for node, chain in chains.items():
            topic_of_bundle[node.bundles] = new_id[chain[-1 if node.is_leaf else 0]]
            top[new_id[chain]] = new_id[node.number]
        hosts = new_id[[node.hosting().number for node in self._nodes[: self._n_old]]]
        return Shape(
            parent=new_id[[above[number] for number in order]],
            depth=depth,
            heir=np.where(new_id[: self._n_old] == NONE, hosts, new_id[: self._n_old]),
            topic_of_bundle=topic_of_bundle,
            nodes={int(new_id[node.number]): node for node in nodes},
            top=top,
        )

    def _find(self, topic: Topic, edit: Edit) -> Node:
        named = {node for node in self._nodes if node.name == topic and node.host is None}
        if isinstance(topic, str) and topic.isdecimal() and not named:
            topic = int(topic)
        if isinstance(topic, str):
            named = {node for node in named if not node.lineage()[-1].drop} or named
            if len(named) != 1:
                have = f"{len(named)} topics have" if named else "no topic has"
                raise edit.error(f"{have} the custom label {topic!r}. Give the topic's id.")
            node = named.pop()
        elif 0 <= topic < len(self._nodes):
            node = self._nodes[topic].hosting()
        else:
            raise edit.error(
                f"there is no topic {topic}. Use the ids of the model as it was before the edits, "
                f"which run from 0 to {self._n_old - 1}."
            )
        if drop := node.lineage()[-1].drop:
            raise edit.error(
                f"topic {topic!r} went with edit {drop}. Put this edit first, or leave it out."
            )
        return node

    def _merge(self, nodes: list[Node]) -> Node:
        """Leaves join the first. Branches join the highest, and leaves then become its children."""
        branches = [node for node in nodes if not node.is_leaf]
        host = min(branches, key=lambda node: len(node.lineage()), default=nodes[0])
        for node in nodes:
            if node.is_leaf != host.is_leaf:
                self.move(node, host)
            elif node is not host:
                self._absorb(host, node)
        return host

    def _absorb(self, host: Node, node: Node) -> None:
        for child in list(node.children):
            child.attach(host)
        node.attach(None)
        host.bundles += node.bundles
        node.host, host.is_shaped, host.is_merged = host, True, True

    def _group(self, nodes: list[Node], edit: Edit) -> Node:
        """The new parent goes under the lowest topic that is above them all."""
        lineages = [node.lineage()[1:] for node in nodes]
        if set(nodes) & set().union(*lineages):
            raise edit.error("one of these topics lies below another. Leave one of the two out.")
        group = self._add(next(k for k in lineages[0] if all(k in line for line in lineages)))
        group.automatic = AutomaticLabel(" / ".join(k.label for k in nodes[:_NAMED_IN_GROUP]), ())
        group.is_shaped = True
        for node in nodes:
            self.move(node, group)
        return group

    def _assign(self, node: Node | None, edit: Edit) -> None:
        if node is None:
            node = self._add(self._as_branch(self._find(edit.under, edit), edit), is_leaf=True)
            node.name, node.is_shaped = edit.name, True
            node.automatic = AutomaticLabel(node.label, ())
        self.assigned.append((edit.hashes, self.add_bundle(node)))

    def _as_branch(self, node: Node, edit: Edit) -> Node:
        """A leaf first gives its rows to a child of the same name."""
        if node.is_leaf:
            if node is self.root:
                raise edit.error("a tree of one level has no room below its root.")
            own = self._add(node, is_leaf=True)
            own.automatic, own.is_shaped = AutomaticLabel(node.label, ()), True
            own.bundles, own.padding = node.bundles, node.padding
            node.bundles, node.padding, node.is_leaf = [], [], False
        return node

    def _add(self, under: Node | None, is_leaf: bool = False) -> Node:
        self._nodes.append(node := Node(len(self._nodes), is_leaf))
        node.attach(under)
        return node


def _parents_first(above: dict[int, int]) -> list[int]:
    """And otherwise the lowest number first, so that ids change as little as they can."""
    below: dict[int, list[int]] = {number: [] for number in [NONE, *above]}
    for number, parent in above.items():
        below[parent].append(number)
    order, waiting = [], below[NONE]
    while waiting:
        order.append(heapq.heappop(waiting))
        for child in below[order[-1]]:
            heapq.heappush(waiting, child)
    return order
