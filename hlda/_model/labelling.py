"""Describes each topic by the distinctive phrases and words of its documents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, subtree_matrix
from hlda._model.record import Description, Record
from hlda._topics.labels import distinct_labels, repeats
from hlda._utils.progress import progress_bar
from hlda._utils.tables import row_of, rows_by_group
from hlda.text._languages import PARTICLES
from hlda.text._phrases import Phrase, Phrases, label_terms, lexicon_of

_N_PHRASES = 8
_N_CANDIDATES = 30
_LABEL_PARTS, _LABEL_TERMS = 3, 4
_MIN_SHARE_OF_BEST = 0.2  # a word that scores less says little of the topic
# The words are scored on all documents. A sample of each leaf's gives their phrases and spelling.
_SAMPLE_CHARACTERS, _DOCUMENT_CHARACTERS = 1_500_000, 1000
_FEWEST_DOCUMENTS, _MOST_DOCUMENTS = 10, 200


def described(
    record: Record, texts: Sequence[Any] | None, leaves: np.ndarray | None = None
) -> Record:
    """The record with a description of every topic, if `texts` are strings.

    `leaves` has each text's leaf; by default the texts are those of `record.fitted.paths`. A
    description that the record has already stays for as long as it names the topic's best term.
    """
    fitted, vocabulary = record.fitted, record.columns.vocabulary
    if leaves is None and fitted.paths is not None:
        leaves = fitted.paths[:, -1]
    if not texts or not isinstance(texts[0], str) or leaves is None or vocabulary is None:
        return record
    lexicon = lexicon_of(record.columns.vectorizer)
    column_of = label_terms(record.columns.vectorizer, vocabulary.tolist())
    subtrees = subtree_matrix(fitted.parent)
    scores = _scores(fitted, subtrees, [*column_of.values()])
    sample, leaves = _sample(texts, leaves)
    phrases = Phrases(sample, lexicon, column_of)

    @cache
    def ranked(topic: int) -> list[tuple[Phrase, float]]:
        bar.update()
        is_member = np.isin(leaves, row_of(subtrees, topic)[0], kind="table")
        return _ranked(*row_of(scores, topic), phrases, is_member, vocabulary)

    def still_holds(topic: int, label: str) -> bool:
        columns, values = row_of(scores, topic)
        words = lexicon.read([label]).words
        return not len(columns) or vocabulary[columns[values.argmax()]] in words

    kept = {k: old for k, old in record.descriptions.items() if still_holds(k, old.label)}
    with progress_bar("Labelling", " topics", len(fitted.parent), leave=False) as bar:
        settled = {topic: old.label for topic, old in kept.items()}
        labels = distinct_labels(fitted.parent, settled, lambda topic: _parts(ranked(topic)))
        descriptions = {
            topic: kept.get(topic) or Description(label, tuple(p.written for p, _ in ranked(topic)))
            for topic, label in enumerate(labels)
        }
    return replace(record, descriptions=descriptions)


def _scores(fitted: Fitted, subtrees: sparse.csr_array, columns: list[int]) -> sparse.csr_array:
    """(topics, terms) p log(p / q), where it is positive, for the terms of each topic's documents.

    q is midway between the parent's documents and all documents, so that a label tells a topic
    from its siblings and also stands alone.
    """
    parent = fitted.parent.copy()
    own = fitted.counts if fitted.profiles is None else fitted.profiles
    is_wanted = np.isin(np.arange(own.shape[1]), columns).astype(float)
    shares = sparse.csr_array((subtrees @ own).multiply(is_wanted))
    shares.eliminate_zeros()
    shares.sort_indices()
    rows = np.repeat(np.arange(len(parent)), np.diff(shares.indptr))
    totals = shares.sum(axis=1)
    shares.data /= totals[rows]
    parent[0] = 0
    for topic in range(1, len(parent)):  # an only child is weighed as its parent is
        if fitted.n_documents[topic] == fitted.n_documents[parent[topic]]:
            parent[topic] = parent[parent[topic]]
    # A parent's documents hold every term that a child's do, so each key is found.
    keys = rows * own.shape[1] + shares.indices
    above, overall = (
        shares.data[np.searchsorted(keys, topics * own.shape[1] + shares.indices)]
        for topics in (parent[rows].astype(np.int64), np.int64(0))
    )
    values = np.maximum(shares.data * np.log(shares.data / np.sqrt(above * overall)), 0)
    # A topic with all the documents has no rivals: it goes by the terms that part the others.
    is_whole = (fitted.n_documents == fitted.n_documents[0])[rows]
    telling = np.bincount(shares.indices, values * totals[rows] * ~is_whole, own.shape[1])
    values[is_whole] = (telling[shares.indices] if telling.any() else shares.data)[is_whole]
    shares.data = values
    shares.eliminate_zeros()
    return shares


def _sample(texts: Sequence[str], leaves: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The beginnings of some distinct documents from each leaf, and their leaves."""
    groups = [rows for rows in rows_by_group(leaves) if len(rows)]
    sample: list[str] = []
    sizes = []
    for rows in groups:
        spread = rows[:: max(1, len(rows) // _MOST_DOCUMENTS)][:_MOST_DOCUMENTS]
        spread = spread[np.random.default_rng(0).permutation(len(spread))]
        distinct = [*dict.fromkeys(texts[row][:_DOCUMENT_CHARACTERS] for row in spread.tolist())]
        fitting = np.searchsorted(
            np.cumsum([*map(len, distinct)]), _SAMPLE_CHARACTERS / len(groups)
        )
        sizes.append(min(len(distinct), max(_FEWEST_DOCUMENTS, int(fitting))))
        sample += distinct[: sizes[-1]]
    return sample, np.repeat([leaves[rows[0]] for rows in groups], sizes)


def _ranked(
    columns: np.ndarray,
    values: np.ndarray,
    phrases: Phrases,
    is_member: np.ndarray,
    vocabulary: np.ndarray,
) -> list[tuple[Phrase, float]]:
    """The best terms, each in its longest usual phrase, with no word twice; and their scores."""
    found: list[tuple[Phrase, float]] = []
    used: set[int] = set()
    scored = set(columns.tolist())

    def may_join(column: int) -> bool:
        return column not in used and column in scored

    for k in np.argsort(-values, kind="stable")[:_N_CANDIDATES].tolist():
        column = int(columns[k])
        if column in used:
            continue
        options = phrases.around(column, is_member, may_join) or [
            Phrase(vocabulary[column], (column,))
        ]
        for phrase in reversed(options):
            terms = [vocabulary[term].lower() for term in phrase.columns]
            is_incomplete = PARTICLES.issuperset(terms) or terms[-1] == "not"
            if not (
                is_incomplete or repeats(phrase.written, [other.written for other, _ in found])
            ):
                found.append((phrase, float(values[k])))
                used.update(phrase.columns)
                break
        if len(found) == _N_PHRASES:
            break
    return found


def _parts(ranked: list[tuple[Phrase, float]]) -> tuple[list[str], list[str]]:
    """The phrases of a label, and the spares."""
    n_parts = n_terms = 0
    for phrase, score in islice(ranked, _LABEL_PARTS):
        n_terms += len(phrase.columns)
        if n_parts and (
            n_terms > _LABEL_TERMS + (n_parts == 1) or score < _MIN_SHARE_OF_BEST * ranked[0][1]
        ):
            break
        n_parts += 1
    written = [phrase.written for phrase, _ in ranked]
    return written[:n_parts], written[n_parts:]
