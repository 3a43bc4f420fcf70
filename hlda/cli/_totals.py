"""What `hlda assign` adds up over its batches: the closing line, and a workbook's other sheets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

import hlda
from hlda.cli._console import say
from hlda.cli._quotes import Quotes, as_columns
from hlda.cli._tables import Summary, Table

if TYPE_CHECKING:
    from hlda.readers import Corpus
    from hlda.serving import Placement

_TOPIC_WORDS, _QUOTES = 10, 3
_OTHER, _DOUBTFUL, _EMPTY = "Other", "(below the limit)", "(empty)"


class Totals:
    """With `quotes`, it also keeps what only a workbook needs."""

    def __init__(self, tree: hlda.TopicTree, noun: str, quotes: Quotes | None) -> None:
        self._tree, self._noun, self._quotes = tree, noun, quotes
        self._n_in_topic = np.zeros(len(tree), np.int64)
        self._n_apart = dict.fromkeys([_OTHER, _DOUBTFUL, _EMPTY], 0)
        self._n_tagged: np.ndarray | None = None
        self._paths: list[np.ndarray] = []
        self._codes: dict[int, Any] = {}

    def count(self, paths: np.ndarray, is_shown: np.ndarray) -> None:
        """Only an empty row does not show the root."""
        self._n_in_topic += np.bincount(paths[is_shown & (paths >= 0)], minlength=len(self._tree))
        self._n_apart[_OTHER] += int(np.sum(is_shown[:, 0] & (paths[:, -1] < 0)))
        self._n_apart[_DOUBTFUL] += int(np.sum(is_shown[:, 0] & ~is_shown[:, -1]))
        self._n_apart[_EMPTY] += int(np.sum(~is_shown[:, 0]))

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
        n_other, n_doubtful, n_empty = self._n_apart.values()
        n_placed = self._n_in_topic[0] - n_other - n_doubtful
        doubtful = f"{n_doubtful:,} below the limit, " * bool(n_doubtful)
        say(
            f"Of {self._n_in_topic[0] + n_empty:,} {self._noun}: {n_placed:,} in a topic, "
            f"{n_other:,} in Other, {doubtful}{n_empty:,} empty"
        )

    def topics(self) -> Iterator[Table]:
        """One table, made when it is asked for."""
        yield self._topics()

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
            "coded_rows": numbers("n_examples"),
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
        table, paths = self._topics(), np.concatenate(self._paths)
        topics, quoted = table["topic"].filled(-1).tolist(), {}
        # The deepest topics choose first, since a row is quoted only once.
        for topic in sorted(filter(lambda k: k > 0, topics), key=lambda k: -self._tree.level[k]):
            level = self._tree.level[topic]
            quoted[topic] = self._quotes.choose(
                np.flatnonzero(paths[:, level] == topic), level, _QUOTES
            )
        lines = [quoted.get(topic, []) for topic in topics]
        in_other = np.flatnonzero((paths[:, 0] == 0) & (paths[:, -1] < 0))
        lines[topics.index(-1)] = self._quotes.choose(in_other, -1, _QUOTES)
        figures = self._noun, "share", "tagged", "tagged_share", "description"
        columns = {
            "topic": [f"All {self._noun} with text", *table["label"][1:]],
            **{name: table[name] for name in figures if name in table},
            **as_columns("quote ", lines, _QUOTES),
        }
        if not any(columns["description"]):
            del columns["description"]
        levels = table["level"].filled(1).tolist()
        return Summary(columns, [*levels[:-1], 0])

    def _topics(self) -> Table:
        """Each topic before its children, larger first, and then the rows that are in no leaf."""
        tree = self._tree
        paths = {topic: tree.path(topic) for topic in range(len(tree))}
        shown = {topic: path[~tree.padding[path]].tolist() for topic, path in paths.items()}
        order = np.flatnonzero(~tree.padding).tolist()
        order.sort(key=lambda topic: [(-self._n_in_topic[k], k) for k in shown[topic]])
        leaf_of = {shown[leaf][-1]: leaf for leaf in tree.leaves.tolist()}
        apart = {name: n for name, n in self._n_apart.items() if n or name != _DOUBTFUL}
        n_rows = np.array([*self._n_in_topic[order], *apart.values()])
        shares = np.ma.array(n_rows / max(n_rows[0], 1))
        shares[-1] = np.ma.masked

        def numbers(values: list[int]) -> np.ndarray:
            return np.ma.masked_less(values + [-1] * len(apart), 0)

        def texts(values: Iterable[str]) -> list[str]:
            return [*values, *[""] * len(apart)]

        tagged = {}
        if self._n_tagged is not None:
            column = numbers(self._n_tagged[order].tolist())
            tagged = {"tagged": column, "tagged_share": column / max(n_rows[0], 1)}
        descriptions = tree.descriptions
        return {
            "topic": numbers(order),
            "parent": numbers([[-1, *shown[topic]][-2] for topic in order]),
            "level": numbers([len(shown[topic]) - 1 for topic in order]),
            "label": [*map(tree.label, order), *apart],
            self._noun: n_rows,
            "share": shares,
            "words": texts(", ".join(dict(tree.top_words(k, _TOPIC_WORDS))) for k in order),
            "description": texts(descriptions.get(topic, "") for topic in order),
            "leaf": numbers([leaf_of.get(topic, -1) for topic in order]),
            **tagged,
        }
