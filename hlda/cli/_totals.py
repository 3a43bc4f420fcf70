"""What `hlda assign` adds up over its batches: the closing line, and a workbook's other sheets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import hlda
from hlda.cli._console import say
from hlda.cli._padding import shown_leaves, shown_paths
from hlda.cli._quotes import Quotes, as_columns
from hlda.cli._tables import Summary, Table

if TYPE_CHECKING:
    from hlda.readers import Corpus
    from hlda.serving import Placement

_TOPIC_WORDS, _QUOTES = 10, 3
_OTHER, _DOUBTFUL, _EMPTY = "Other", "(below the limit)", "(empty)"


class _Line(NamedTuple):
    """A topic, or with topic -1, some rows that are in no leaf."""

    topic: int
    parent: int
    level: int
    label: str
    n_rows: int


class Totals:
    """With `quotes`, it also keeps what only a workbook needs."""

    def __init__(self, tree: hlda.TopicTree, noun: str, quotes: Quotes | None) -> None:
        self._tree, self._noun, self._quotes = tree, noun, quotes
        self._n_in_topic = np.zeros(len(tree), np.int64)
        # The rows that are in no leaf, by the deepest topic that they are in.
        self._n_apart = {name: np.zeros(len(tree), np.int64) for name in (_OTHER, _DOUBTFUL)}
        self._n_empty = 0
        self._n_tagged: np.ndarray | None = None
        self._paths: list[np.ndarray] = []
        self._codes: dict[int, Any] = {}

    def count(self, paths: np.ndarray, is_shown: np.ndarray) -> None:
        """Only an empty row does not show the root."""
        is_in, n_topics = is_shown & (paths >= 0), len(self._tree)
        self._n_in_topic += np.bincount(paths[is_in], minlength=n_topics)
        deepest = paths[np.arange(len(paths)), is_in.sum(axis=1) - 1]
        for name, is_apart in (_OTHER, paths[:, -1] < 0), (_DOUBTFUL, ~is_shown[:, -1]):
            self._n_apart[name] += np.bincount(deepest[is_in[:, 0] & is_apart], minlength=n_topics)
        self._n_empty += int(np.sum(~is_shown[:, 0]))

    def count_tags(self, n_tagged: np.ndarray) -> None:
        self._n_tagged = n_tagged if self._n_tagged is None else self._n_tagged + n_tagged

    def keep_examples(self, batch: Corpus, placed: Placement) -> None:
        if self._quotes is None:
            return
        n_before = sum(map(len, self._paths))
        self._quotes.add(batch, placed)
        self._paths.append(np.where((placed.status == "empty")[:, None], -1, placed.paths))
        for code in placed.coding_report():
            code = code._replace(unseeded=[n_before + row for row in code.unseeded])
            if (earlier := self._codes.get(code.topic)) is not None:
                code = code._replace(
                    n_documents=code.n_documents + earlier.n_documents,
                    n_seeded=None if code.n_seeded is None else code.n_seeded + earlier.n_seeded,
                    unseeded=(earlier.unseeded + code.unseeded)[:_QUOTES],
                )
            self._codes[code.topic] = code

    def report(self) -> None:
        (n_other, n_doubtful), n_empty = map(np.sum, self._n_apart.values()), self._n_empty
        n_placed = self._n_in_topic[0] - n_other - n_doubtful
        doubtful = f"{n_doubtful:,} below the limit, " * bool(n_doubtful)
        say(
            f"Of {self._n_in_topic[0] + n_empty:,} {self._noun}: {n_placed:,} in a topic, "
            f"{n_other:,} in Other, {doubtful}{n_empty:,} empty"
        )

    def topics(self) -> Iterator[Table]:
        """One table, made when it is asked for."""
        yield self._table(self._lines(by_branch=False))

    def coding(self) -> Iterator[Table]:
        """Likewise, or none where the fit had no outline and no coded rows."""
        if not (codes := list(self._codes.values())) or (quotes := self._quotes) is None:
            return

        def numbers(field: str, kind: type = int) -> np.ndarray:
            values = [getattr(code, field) for code in codes]
            return np.ma.array([v or 0 for v in values], kind, mask=[v is None for v in values])

        yield {
            "topic": numbers("topic"),
            "label": [code.label for code in codes],
            "distinct_coded_texts": numbers("n_examples"),
            "precision": numbers("precision", float),
            "recall": numbers("recall", float),
            self._noun: numbers("n_documents"),
            "with_a_seed": numbers("n_seeded"),
            **as_columns(
                "without_a_seed_", [[*map(quotes.read, c.unseeded)] for c in codes], _QUOTES
            ),
        }

    def summary(self) -> Summary:
        assert self._quotes is not None
        lines, paths, quoted = self._lines(by_branch=True), np.concatenate(self._paths), {}
        table, topics = self._table(lines), [line.topic for line in lines if line.topic > 0]
        # The deepest topics choose first, since a row is quoted only once.
        for topic in sorted(topics, key=lambda k: -self._tree.level[k]):
            level = self._tree.level[topic]
            quoted[topic] = self._quotes.choose(
                np.flatnonzero(paths[:, level] == topic), level, _QUOTES
            )
        in_other = np.flatnonzero((paths[:, 0] == 0) & (paths[:, 1:] < 0).all(axis=1))
        others = self._quotes.choose(in_other, -1, _QUOTES) if self._tree.depth > 1 else []
        quotes = [
            others if line[:4] == (-1, 0, 1, _OTHER) else quoted.get(line.topic, [])
            for line in lines
        ]
        figures = self._noun, "share", "tagged", "tagged_share", "description"
        columns = {
            "topic": [f"All {self._noun} with text", *table["label"][1:]],
            **{name: table[name] for name in figures if name in table},
            **as_columns("quote ", quotes, _QUOTES),
        }
        if not any(columns["description"]):
            del columns["description"]
        return Summary(columns, [line.level for line in lines])

    def _lines(self, *, by_branch: bool) -> list[_Line]:
        """Each topic before its children, larger first, and then the rows that are in no leaf.

        `by_branch` lists those under their own branches, so that the lines under each add up to it.
        """
        tree, found = self._tree, []
        shown = shown_paths(tree)
        holder = [path[-1] * by_branch for path in shown]
        apart = {name: np.bincount(holder, n, len(tree)) for name, n in self._n_apart.items()}
        for topic in np.flatnonzero(~tree.padding).tolist():
            path, n_rows = shown[topic], self._n_in_topic[topic]
            key, level = [(-self._n_in_topic[k], k) for k in path], len(path) - 1
            found.append((key, _Line(topic, [-1, *path][-2], level, tree.label(topic), n_rows)))
            for rank, (name, n) in enumerate(apart.items()):
                if n[topic] or (topic, name) == (0, _OTHER):
                    line = _Line(-1, topic, level + 1, name, int(n[topic]))
                    found.append(([*key, (1, rank)], line))
        return [*(line for _, line in sorted(found)), _Line(-1, -1, 0, _EMPTY, self._n_empty)]

    def _table(self, lines: list[_Line]) -> Table:
        tree = self._tree
        topics, parents, levels, labels, n_rows = map(list, zip(*lines, strict=True))
        shares = np.ma.array(np.divide(n_rows, max(n_rows[0], 1)))
        shares[-1] = np.ma.masked
        leaf_of = shown_leaves(tree)

        def numbers(values: Any) -> np.ndarray:
            return np.ma.masked_less(np.where(np.less(topics, 0), -1, values), 0)

        def words(topic: int) -> str:
            return ", ".join(dict(tree.top_words(topic, _TOPIC_WORDS))) if topic >= 0 else ""

        tagged = {}
        if self._n_tagged is not None:
            column = numbers(self._n_tagged[topics])
            tagged = {"tagged": column, "tagged_share": column / max(n_rows[0], 1)}
        descriptions = tree.descriptions
        return {
            "topic": numbers(topics),
            "parent": numbers(parents),
            "level": numbers(levels),
            "label": labels,
            self._noun: np.array(n_rows),
            "share": shares,
            "words": [*map(words, topics)],
            "description": [descriptions.get(topic, "") for topic in topics],
            "leaf": numbers([leaf_of.get(topic, -1) for topic in topics]),
            **tagged,
        }
