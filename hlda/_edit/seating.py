"""Where documents go when their leaf is dropped or split."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from hlda._core.fitted import Fitted, subtree_matrix
from hlda._edit.draft import Draft, Shape
from hlda._edit.edits import Edit
from hlda._edit.pruning import most_similar, root_frequencies
from hlda._inference import Predictor
from hlda._model.record import Record
from hlda._search import split_into
from hlda._utils.tables import indicator

N_CHECKED = 200  # documents placed again, to see that they are those of the fit
LEAST_AGREEMENT = 0.3  # with their paths: 0 is chance, and 1 is all


@dataclass(frozen=True)
class Documents:
    """The user's documents. Counting text is slow, so only the rows that matter are counted."""

    n_rows: int
    count: Callable[[np.ndarray], sparse.csr_array]  # these rows, in the model's columns
    embed: Callable[[np.ndarray], np.ndarray | None]  # all rows; outside this mask, maybe zeros
    n_threads: int = 1


class Seating:
    """The rows are the documents given, or else those with paths. Those with paths come last."""

    def __init__(self, record: Record, documents: Documents | None, wanted: np.ndarray) -> None:
        """`wanted` lists the old leaves whose documents must be read."""
        self._fitted, self._documents = record.fitted, documents
        paths = record.fitted.paths
        self.leaf = np.empty(0, np.int32) if paths is None else paths[:, -1]  # in the old tree
        self.n_with_paths = len(self.leaf)
        self.counts = sparse.csr_array((len(self.leaf), record.fitted.counts.shape[1]))
        self.vectors: np.ndarray | None = None
        if documents is not None:
            self._read(record, documents, wanted)
        self._placed_anew = np.empty(0, int)
        self.bundle = self.leaf.copy()  # by row
        self.home = np.arange(len(record.fitted.parent))  # the bundle of an old leaf with no rows

    def drop(self, dropped: np.ndarray, kept: np.ndarray) -> None:
        """Each document goes to its best other leaf, or without documents, each leaf whole."""
        fitted = self._fitted
        roots = root_frequencies(fitted.counts if fitted.profiles is None else fitted.profiles)
        kept = kept[fitted.n_documents[kept] > 0]
        kept = kept[np.argsort(-fitted.n_documents[kept], kind="stable")]  # ties go to the largest
        self.home[dropped] = most_similar(roots, dropped, kept)
        rows = np.flatnonzero(np.isin(self.leaf, dropped))
        self.bundle[rows] = self.home[self.leaf[rows]]
        rows = self._with_words(rows)
        if self._documents is not None and len(rows):
            topics, smaller = _with_only(fitted, kept)
            best = self._best_leaves(Predictor(smaller), rows)
            self.bundle[rows], self._placed_anew = topics[best], rows

    def settle_dropped(self, edited: Fitted, shape: Shape) -> bool:
        """Place the dropped documents again, now that their words have moved. True if any go on."""
        rows = self._placed_anew
        if self._documents is None or not len(rows):
            return False
        now = shape.leaf_of_bundle[self.bundle[rows]]
        best = self._best_leaves(Predictor(edited), rows)
        # A part of a split may be made of dropped documents, and must not be emptied.
        goes = (best != now) & ~shape.is_shaped[now]
        bundle_of_leaf = np.zeros(len(shape.parent) + 1, np.int32)  # the last is for NONE
        bundle_of_leaf[shape.leaf_of_bundle] = np.arange(len(shape.leaf_of_bundle))
        self.bundle[rows[goes]] = bundle_of_leaf[best[goes]]
        return bool(goes.any())

    def split(self, draft: Draft, node: int, n_parts: int, edit: Edit) -> None:
        """The parts are siblings, and the largest stays `node`. Subtopics stay whole if enough."""
        children = draft.children[node]
        if not children:
            rows = self._rows_below(draft, node)
            part = self._cut(rows, n_parts, edit)
            for smaller in np.argsort(-np.bincount(part), kind="stable")[1:]:
                self.bundle[rows[part == smaller]] = draft.add_part(node)
            return
        if len(children) < n_parts:
            largest = max(children, key=lambda child: len(self._rows_below(draft, child)))
            self.split(draft, largest, n_parts - len(children) + 1, edit)
        members = np.array(children)
        below = [self._rows_below(draft, child) for child in children]
        sizes, part = np.array([len(rows) for rows in below]), np.arange(n_parts)
        if len(children) > n_parts:
            shared = np.zeros((len(children), n_parts))
            cut = self._cut(np.concatenate(below), n_parts, edit)
            np.add.at(shared, (np.repeat(np.arange(len(sizes)), sizes), cut), 1)
            part = shared.argmax(axis=1)
            founders, founded = linear_sum_assignment(shared / shared.sum(axis=0), maximize=True)
            part[founders] = founded  # so that no part is left without a child
        for smaller in np.argsort(-np.bincount(part, sizes), kind="stable")[1:]:
            sibling = draft.add_part(node)
            for child in members[part == smaller].tolist():
                draft.move(child, sibling)

    def _best_leaves(self, predictor: Predictor, rows: np.ndarray) -> np.ndarray:
        assert self._documents is not None
        vectors = None if self.vectors is None else self.vectors[rows]
        return predictor.infer(self.counts[rows], self._documents.n_threads, vectors).leaf

    def _cut(self, rows: np.ndarray, n_parts: int, edit: Edit) -> np.ndarray:
        if len(rows) >= n_parts:
            vectors = None if self.vectors is None else self.vectors[rows]
            part = np.unique(split_into(self.counts[rows], n_parts, vectors), return_inverse=True)
            if len(part[0]) == n_parts:
                return part[1]
        raise too_few(edit)

    def _rows_below(self, draft: Draft, node: int) -> np.ndarray:
        return self._with_words(np.flatnonzero(np.isin(self.bundle, draft.bundles_below(node))))

    def _with_words(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.diff(self.counts.indptr)[rows] > 0]

    def _read(self, record: Record, documents: Documents, wanted: np.ndarray) -> None:
        n_earlier = documents.n_rows - self.n_with_paths
        is_whole_fit = self.n_with_paths == record.fitted.n_documents[0]
        remedy = f"Give the {self.n_with_paths:,} documents of the " + (
            "fit, in their order."
            if is_whole_fit
            else "last partial_fit, in their order. Earlier ones may come before them."
        )
        if n_earlier < 0 or (n_earlier and is_whole_fit):
            raise ValueError(f"{documents.n_rows:,} documents were given to edit with. {remedy}")
        is_read = np.append(np.ones(n_earlier, bool), np.isin(self.leaf, wanted))
        checked = n_earlier + np.arange(self.n_with_paths)[:: 1 + self.n_with_paths // N_CHECKED]
        is_read[checked] = True
        rows = np.flatnonzero(is_read)
        self.counts = sparse.csr_array(indicator(rows, documents.n_rows) @ documents.count(rows))
        self.counts.sort_indices()
        self.vectors = documents.embed(is_read)

        checked = self._with_words(checked)
        leaf = self._best_leaves(record.predictor, np.append(np.arange(n_earlier), checked))
        self.leaf = np.append(leaf[:n_earlier], self.leaf)
        if self.n_with_paths and not _agree(leaf[n_earlier:], self.leaf[checked]):
            raise ValueError(f"The documents given do not match the model's own. {remedy}")


def too_few(edit: Edit) -> ValueError:
    return edit.error(
        f"the topic's documents are too few or too alike for {edit.into} parts. Ask for fewer."
    )


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether Cohen's kappa is high enough. It cannot be told from very few documents."""
    if len(first) < N_CHECKED // 10:
        return True
    chance = np.mean(first[:, None] == second)
    return bool(np.mean(first == second) - chance >= LEAST_AGREEMENT * (1 - chance))


def _with_only(fitted: Fitted, leaves: np.ndarray) -> tuple[np.ndarray, Fitted]:
    """The topics on the paths to these leaves, and the tree of them alone."""
    sizes = subtree_matrix(fitted.parent)[:, leaves] @ fitted.n_documents[leaves]
    topics = np.flatnonzero(sizes)
    parent = np.append(-1, np.searchsorted(topics, fitted.parent[topics[1:]])).astype(np.int32)
    n_documents = sizes[topics].astype(np.int64)
    sums = None if fitted.vector_sums is None else fitted.vector_sums[topics]
    counts, priors = fitted.counts[topics], fitted.priors
    return topics, Fitted(parent, counts, n_documents, priors, None, None, vector_sums=sums)
