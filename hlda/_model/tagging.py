"""Every topic that a row speaks of, the words that say so, and how good the coding is."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.fitted import subtree_matrix
from hlda._input.pieces import clauses_of
from hlda._model.placer import CODED, DROPPED
from hlda._model.placing import Placement, place
from hlda._model.record import Record
from hlda._utils.tables import row_of

_SURE = 0.55  # the probability that a clause needs for its leaf
_N_WORDS, _N_UNSEEDED = 3, 3


class CodeQuality(NamedTuple):
    """How well one named topic is coded. What cannot be told is None."""

    topic: int
    label: str
    n_examples: int  # distinct coded rows that it was learned from
    precision: float | None  # on the coded rows, each left out in turn
    recall: float | None
    n_documents: int
    n_seeded: int | None  # of its documents, those that hold a seed
    unseeded: list[int]  # the positions of a few that do not


def tags_of(placed: Placement, encoder: Any = None) -> sparse.csr_array:
    """(documents, topics) bool: each row's own topic, the names that apply and its clauses' topics.

    A row that a person coded has their codes alone.
    """
    record, documents = placed.record, placed.documents
    row, topic = np.arange(len(documents)), placed.topic
    for more in record.placer.named(documents, placed.as_fitted), _of_clauses(placed, encoder):
        row, topic = np.append(row, more[0]), np.append(topic, more[1])
    if len(record.placer.codes.hashes):
        coded, codes = record.placer.codes.find_all(documents.hashes)
        is_free = ~np.isin(row, coded)
        row, topic = np.append(row[is_free], coded), np.append(topic[is_free], codes)
    # The root holds Other, and is a tag only above another, unless it is the only topic.
    stands = (topic > 0) | (record.is_leaf[0] & ~documents.is_empty[row])
    where = row[stands], record.bottoms[topic[stands]]
    deepest = sparse.csr_array((np.ones(stands.sum()), where), (len(documents), len(record.tree)))
    return sparse.csr_array(deepest @ subtree_matrix(record.fitted.parent).T > 0)


def words_for(placed: Placement, tags: sparse.csr_array) -> dict[tuple[int, int], list[str]]:
    """For each row and topic of `tags` but the root, the row's terms that suit the topic best."""
    record, vocabulary = placed.record, placed.record.columns.vocabulary
    if vocabulary is None:
        return {}
    fitted, rows_of = record.fitted, sparse.csr_array(tags.T)
    used = subtree_matrix(fitted.parent) @ fitted.counts
    overall, words = (used[[0]].toarray()[0] + 1) / used[[0]].sum(), {}
    for topic in range(1, len(record.tree)):
        share = used[[topic]].toarray()[0]
        share /= max(share.sum(), 1)
        weight = share * np.log(np.maximum(share / overall, 1))
        for row in row_of(rows_of, topic)[0].tolist():
            terms = row_of(placed.documents.counts, row)[0]
            best = terms[np.argsort(-weight[terms], kind="stable")[:_N_WORDS]]
            words[row, topic] = vocabulary[best[weight[best] > 0]].tolist()
    return words


def coding_report(record: Record, placed: Placement | None) -> list[CodeQuality]:
    """One entry for each deepest name that the fit had examples or seeds for."""
    coder, report = record.placer.coder_for(record.fitted.vector_sums is not None), []
    if coder is None:
        return []
    holds_seeds = None if placed is None else coder.holds_seeds(placed.documents)
    for name, topic in enumerate(record.placer.topic[coder.topic].tolist()):
        if topic == DROPPED:
            continue
        n_examples, n_tagged, n_right = coder.quality[name]
        n_documents, n_seeded, unseeded = record.tree.n_documents[topic], None, []
        if placed is not None and holds_seeds is not None:
            is_member = (placed.paths == topic).any(axis=1)
            n_documents = is_member.sum()
            if len(row_of(coder.seeds, name)[0]):
                n_seeded = int((is_member & holds_seeds[:, name]).sum())
                rows = np.flatnonzero(is_member & ~holds_seeds[:, name] & ~placed.has_status(CODED))
                unseeded = rows[np.argsort(placed.documents.hashes[rows])[:_N_UNSEEDED]].tolist()
        report.append(
            CodeQuality(
                topic,
                record.tree.label(topic),
                int(n_examples),
                float(n_right / n_tagged) if n_examples and n_tagged else None,
                float(n_right / n_examples) if n_examples else None,
                int(n_documents),
                n_seeded,
                unseeded,
            )
        )
    return report


def _of_clauses(placed: Placement, encoder: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows and leaves of the clauses that are sure of a found leaf. Names go by the coder."""
    record, texts = placed.record, placed.documents.texts or [[]]
    is_found = record.is_leaf & ~record.placer.is_named(len(record.tree))
    cut = (
        [clauses_of(text) for text in texts] if isinstance(texts[0], str) and is_found.any() else []
    )
    clauses = [(row, clause) for row, parts in enumerate(cut) if len(parts) > 1 for clause in parts]
    if not clauses:
        return np.empty(0, int), np.empty(0, int)
    has_encoder = encoder is not None and placed.documents.vectors is not None
    row, pieces = map(list, zip(*clauses, strict=True))
    parts = place(record, pieces, None if has_encoder else False, encoder, placed.n_threads)
    is_sure = is_found[parts.topic] & (parts.probability[:, -1] >= _SURE)
    return np.array(row)[is_sure], parts.topic[is_sure]
