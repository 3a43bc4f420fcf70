"""The outline and labels of one call of `fit` or `partial_fit`, and the warnings about them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.columns import Columns
from hlda._core.guidance import Guidance
from hlda._core.settings import MAX_DEPTH
from hlda._fit.coding import Coding
from hlda._input.corpus import Documents
from hlda._input.labels import Path, check_codes, with_labels
from hlda._input.matrices import as_counts
from hlda._input.outline import Outline, check_outline, without_other
from hlda._model.record import Record
from hlda._search.extending import extend
from hlda._search.steering.growing import extend_by_names, with_new_names
from hlda._training.growth import Extend
from hlda._utils.printing import listed, warn
from hlda._utils.spelling import TermFinder
from hlda._utils.tables import row_of


class SteeringWarning(UserWarning):
    """A seed is not in the corpus, a label is not in the outline, or a named topic is empty."""

    __module__ = "hlda"


@dataclass(frozen=True)
class Steering:
    outline: Outline  # with the names that only the labels have
    codes: list[tuple[int, ...] | None]  # each document's entries of the outline; [] for no labels
    new_branches: bool

    @classmethod
    def of(cls, parameters: Mapping[str, Any], labels: Any, X: Any) -> Steering:
        """Checked, for a new fit."""
        depth = MAX_DEPTH if parameters["depth"] == "auto" else parameters["depth"]
        steering = cls(
            without_other(check_outline(parameters["outline"])),
            [],
            bool(parameters["new_branches"]),
        )
        steering = steering._with(check_codes(labels, X), depth)
        if steering.outline.names and parameters["method"] == "gibbs":
            raise ValueError(
                "method='gibbs' samples the model without names, so it takes no outline or labels. "
                "Leave method at 'auto'."
            )
        return steering

    def _with(self, codes: list[tuple[Path, ...] | None], depth: int) -> Steering:
        paths = [*{path for given in codes for path in given or ()}]
        outline, entries = with_labels(self.outline, paths, depth)
        entry_of = dict(zip(paths, entries.tolist(), strict=True))
        numbered = [None if own is None else tuple(map(entry_of.__getitem__, own)) for own in codes]
        return replace(self, outline=outline, codes=numbered)

    def guidance(self, counts: sparse.csr_array, columns: Columns) -> Guidance | None:
        """None if nothing is named."""
        return self._guidance(counts, columns) if self.outline.names else None

    def coding(self, documents: Documents, labels: Mapping[int, str]) -> Coding:
        """In the topics of a tree whose named topics have these `labels`."""
        topic_of = {name: topic for topic, name in labels.items()}
        topic = np.array([0, *(topic_of[name] for name in self.outline.names)])
        given = enumerate(self.codes)
        pairs = [(row, 1 + k) for row, codes in given if codes is not None for k in codes or [-1]]
        row, entry = np.array(pairs, int).reshape(-1, 2).T
        guidance = self._guidance(documents.counts, documents.columns)
        ends = np.flatnonzero(guidance.is_end)[not self.outline.names :]
        return Coding(row, topic[entry], topic[ends], guidance.seeds[ends])

    def warn(self, record: Record, counts: sparse.csr_array, given: Any) -> None:
        """Of what did not work in a fit. `given` is the `outline` parameter."""
        outline, known = self.outline, without_other(check_outline(given)).names
        if not outline.names:
            return
        missing = seed_weights(outline, record.columns, _is_used(counts))[1]
        added = zip(outline.names[len(known) :], outline.parent[len(known) :], strict=True)
        empty = {name for k, name in record.labels.items() if not record.tree.n_documents[k]}
        faults = {
            "Seeds that are not terms of these documents were left out: {}. Check the spelling; "
            "make_vectorizer(keep_words=...) keeps a rare word or a stop word.": missing,
            "labels has names that the outline lacks: {}. Each became a topic at the top.": [
                name for name, parent in added if known and parent < 0
            ],
            "These named topics attracted no document, and stay in the tree empty: {}. Give them "
            "other seeds, or label a few documents.": [n for n in outline.names if n in empty],
        }
        for message, names in faults.items():
            if names:
                warn(message.format(listed(names, 30)), SteeringWarning)

    def _guidance(self, counts: sparse.csr_array, columns: Columns) -> Guidance:
        outline = self.outline
        pins = np.zeros(counts.shape[0], np.int32)
        pins[: len(self.codes)] = [codes[0] + 1 if codes else 0 for codes in self.codes]
        parent = np.array([-2, *outline.parent], np.int32) + 1
        if columns.vocabulary is not None:  # a name that has nothing else to go by is its own seed
            coded = [1 + entry for codes in self.codes for entry in codes or ()]
            is_told = np.isin(np.arange(1, len(parent)), np.union1d(coded, parent))
            told = zip(outline.names, outline.seeds, is_told, strict=True)
            seeds = tuple(own or (() if has_more else (name,)) for name, own, has_more in told)
            outline = replace(outline, seeds=seeds)
        weights = seed_weights(outline, columns, _is_used(counts))[0]
        weights = sparse.vstack([sparse.csr_array((1, counts.shape[1])), weights], format="csr")
        return Guidance(("", *outline.names), parent, weights, pins, self.new_branches)


def steer_growth(
    record: Record,
    counts: sparse.csr_array,
    columns: Columns,
    parameters: Mapping[str, Any],
    labels: Any,
) -> tuple[Record, Extend, Steering]:
    """The record with the names that a batch's labels add, and what finds the batch's paths.

    The named topics are those with custom labels, so that an edit or a new name is not undone.
    """
    codes, fitted = check_codes(labels, counts), record.fitted
    if not any(codes) and parameters["new_branches"] and fitted.n_documents.all():
        return record, extend, Steering(check_outline(None), [], True)._with(codes, 0)
    _refuse_shared_names(record, [path for given in codes for path in given or ()])
    outline, topics = _named_topics(record, check_outline(parameters["outline"]))
    steering = Steering(outline, [], bool(parameters["new_branches"]))
    steering = steering._with(codes, fitted.priors.depth)
    guidance = steering._guidance(counts, columns)
    topic = np.pad([0, *topics], (0, len(guidance.names) - len(topics) - 1), constant_values=-1)
    fitted, topic = with_new_names(fitted, guidance, topic)
    record = replace(record, fitted=fitted, labels=record.labels | guidance.labels(topic))
    return record, partial(extend_by_names, guidance, topic), steering


def _named_topics(record: Record, given: Outline) -> tuple[Outline, list[int]]:
    """The topics with custom labels as an outline, with the seeds that `given` has for them."""
    tree, seeds = record.tree, dict(zip(given.names, given.seeds, strict=True))
    topics = sorted(set(record.labels) - {0})
    entry, entry_of = [-1], {topic: at for at, topic in enumerate(topics)}
    for topic, parent in enumerate(tree.parent[1:].tolist(), 1):
        entry.append(entry_of.get(topic, entry[parent]))
    names = tuple(record.labels[topic] for topic in topics)
    parents = tuple(entry[tree.parent[topic]] for topic in topics)
    levels = tuple(tree.level[topics].tolist())
    return Outline(names, parents, levels, tuple(seeds.get(name, ()) for name in names)), topics


def _refuse_shared_names(record: Record, paths: list[Path]) -> None:
    uses = Counter(record.labels.values())
    if shared := sorted({name for path in set(paths) for name in path if uses[name] > 1}):
        raise ValueError(
            f"labels has {listed(shared)}, which more than one topic is called. Give each topic a "
            "name of its own, with set_labels."
        )


def _is_used(counts: sparse.csr_array) -> np.ndarray:
    is_used = np.zeros(counts.shape[1], bool)
    is_used[counts.indices] = True
    return is_used


# A seed weighs LEADING / (LEADING + its place in the list), so a long list's tail counts little.
LEADING = 2


def seed_weights(
    outline: Outline, columns: Columns, is_used: np.ndarray
) -> tuple[sparse.csr_array, list[str]]:
    """(names, terms) weights, and the seeds with no term that `is_used`.

    A phrase that is not a term shares its weight among its words.
    """
    terms_of = _terms(list(dict.fromkeys(s for seeds in outline.seeds for s in seeds)), columns)
    cells, missing = [], []
    for entry, seeds in enumerate(outline.seeds):
        found = [[term for term in terms_of[seed] if is_used[term]] for seed in seeds]
        missing += [seed for seed, terms in zip(seeds, found, strict=True) if not terms]
        for place, terms in enumerate(filter(None, found)):
            cells += [(entry, term, LEADING / (LEADING + place) / len(terms)) for term in terms]
    rows, terms, weights = np.reshape(cells, (-1, 3)).T
    where = rows.astype(np.int32), terms.astype(np.int32)
    return sparse.csr_array((weights, where), (len(outline.names), len(is_used))), [
        *dict.fromkeys(missing)
    ]


def _terms(seeds: list[str], columns: Columns) -> dict[str, list[int]]:
    if not seeds:
        return {}
    if columns.vocabulary is None:
        raise ValueError(
            "The outline has seed words, but the columns of X have no names. Pass vocabulary=, or "
            "fit on text."
        )
    names = dict(enumerate(columns.vocabulary.tolist()))
    finder = TermFinder(names, getattr(columns.vectorizer, "forms_", None) or {})
    terms_of = {seed: finder.columns(seed) for seed in seeds}
    others = [seed for seed in seeds if not terms_of[seed]]
    reads_strings = getattr(columns.vectorizer, "language_", None) != "tokens"
    if others and columns.vectorizer is not None and reads_strings:
        from hlda.text._tokenising import count_terms

        counts = as_counts(count_terms(columns.vectorizer, others).counts)
        terms_of |= {seed: row_of(counts, row)[0].tolist() for row, seed in enumerate(others)}
    for seed in others:
        terms_of[seed] = terms_of[seed] or [
            k for word in seed.split() for k in finder.columns(word)
        ]
    return terms_of
