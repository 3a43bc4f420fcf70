"""From a trained tree to a model: its rows are placed by the rule that will place all others."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.settings import Settings
from hlda._fit.coding import Coding, coders_of, is_vouched, with_codes
from hlda._input.corpus import Documents
from hlda._model.centres import Centres
from hlda._model.codes import Codes
from hlda._model.placer import DROPPED, OTHER, Placer
from hlda._model.placing import Placement, statuses_of
from hlda._model.record import Answers, Record
from hlda._training import joining
from hlda._utils.randomness import stream
from hlda._utils.tables import indicator


class Share(NamedTuple):
    """What further rows add to the model of a sample. Shares may be summed in any order."""

    fitted: Fitted | None  # None if none of them is in a leaf
    answers: Answers
    other: np.ndarray  # int64: the numbers in the corpus of those that went to Other


def published(
    trained: Fitted,
    documents: Documents,
    coding: Coding,
    settings: Settings,
) -> Record:
    """Under Gibbs sampling, the training rows stay where the chain has them."""
    assert trained.paths is not None
    leaf, fitted = trained.paths[:, -1], replace(trained, paths=None)
    rows, of_distinct = documents.distinct(), np.full(len(leaf), -1)
    of_distinct[rows] = leaf[rows]
    placer = replace(
        Placer.of(fitted),
        centres=Centres.of(documents, of_distinct, len(fitted.parent)),
        codes=with_codes(Codes(), documents, leaf, coding),
        coders=coders_of(trained, documents, rows, coding),
    ).with_limits(documents, of_distinct, is_vouched(documents, coding), settings.other)
    record = Record(fitted, placer, Answers(np.zeros(0, np.int64)), documents.columns)
    if settings.method == "gibbs":
        topic = leaf * ~documents.is_empty
        status = statuses_of(record, topic, documents.is_empty, False)
        answers = Answers.of(topic, status, len(fitted.parent))
    else:
        answers = Placement(record, documents, settings.n_threads).answers
    return replace(record, answers=replace(answers, hashes=documents.hashes), ids=documents.ids)


def grown(
    old: Record,
    trained: Fitted,
    batch: Documents,
    coding: Coding,
    is_dropped: np.ndarray,
    n_threads: int,
) -> Record:
    """The model after `partial_fit`, which has fitted the edited topics as they were."""
    assert trained.paths is not None
    leaf, fitted = trained.paths[:, -1], replace(trained, paths=None)
    rows, n_topics = batch.distinct(), len(fitted.parent)
    rows = rows[~is_dropped[rows]]
    members, (earlier, topic) = batch.only(rows), _centres_by_group(old)
    added = earlier.counting(members).of_others(members, leaf[rows], n_topics)
    centres, topic = earlier.joined(added), np.append(topic, np.arange(n_topics))
    dropped = np.flatnonzero((topic == DROPPED) & (np.diff(centres.words.indptr) > 0))
    placer = replace(
        Placer.of(fitted),
        centres=centres.regrouped(indicator(topic, n_topics)),
        limits=old.placer.limits,
        coders=tuple(
            mapped
            for coder in old.placer.coders
            if len((mapped := coder.mapped(old.placer.topic)).topic)
        ),
        dropped=centres.regrouped(indicator(dropped, len(topic)).T) if len(dropped) else None,
        codes=with_codes(old.placer.codes, batch, leaf, coding),
    )
    record = replace(old, fitted=fitted, placer=placer, columns=batch.columns, ids=batch.ids)
    answers = Placement(record, batch, n_threads).answers.after(old.answers)
    return replace(record, answers=replace(answers, hashes=batch.hashes), chain=None)


def share_of(placed: Placement, numbers: np.ndarray, seed: int) -> Share:
    """The placer stays the sample's, so that each row is counted where `predict` will put it."""
    rows = np.flatnonzero((placed.leaf >= 0) & placed.documents.has_evidence)
    words, guide, fitted = placed.documents.only(rows), placed.record.placer.fitted, None
    if len(rows):
        leaf, rng = placed.leaf[rows], stream(seed, 3, int(numbers[0]))
        fitted = joining.share_of(guide, words.counts, leaf, words.vectors, rng, placed.n_threads)
    return Share(
        fitted, placed.answers.totals(), numbers[placed.has_status(OTHER)].astype(np.int64)
    )


def summed(*shares: Share) -> Share:
    trees, answers, other = zip(*shares, strict=True)
    fitted = joining.summed(*filter(None, trees)) if any(trees) else None
    return Share(fitted, Answers.summed(*answers), np.concatenate(other))


def with_share(record: Record, share: Share) -> Record:
    """The model with more rows counted in. It then holds no row's own answer."""
    fitted, answers, _ = summed(Share(record.fitted, record.answers, share.other), share)
    assert fitted is not None
    placer = replace(record.placer, fitted=replace(record.placer.fitted, profiles=None))
    return replace(record, fitted=fitted, placer=placer, answers=answers, ids=None)


def _centres_by_group(record: Record) -> tuple[Centres, np.ndarray]:
    """A centre for each group that holds rows, and each one's published topic."""
    placer = record.placer
    assert placer.centres is not None
    centres, topic = placer.centres, placer.topic
    holds_rows = np.ones(len(topic), bool)
    for split in placer.splits:
        centres = centres.joined(split.parts)
        holds_rows[split.groups] &= split.is_new
    centres = centres.regrouped(sparse.diags_array(1.0 * holds_rows).tocsr())
    if placer.dropped is not None:
        centres = centres.joined(placer.dropped)
    return centres, np.pad(topic, (0, len(centres) - len(topic)), constant_values=DROPPED)
