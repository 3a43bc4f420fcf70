"""From a trained tree to a model: its rows are placed by the rule that will place all others."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.settings import Settings
from hlda._edit import edited
from hlda._input.corpus import Documents
from hlda._model.centres import Centres
from hlda._model.coder import Coder
from hlda._model.placer import DROPPED, Codes, Placer
from hlda._model.placing import Placement, statuses_of
from hlda._model.record import Answers, Record
from hlda._training import joining
from hlda._utils.tables import cells_of, indicator, presence

_TELLING = 1 / 3  # of the rows with a seed, that its name must have
_BELONGS = 1 / 2  # of a leaf's rows, that must have evidence for the name above it
_MANY_COPIES = 3


class Share(NamedTuple):
    """What further rows add to the model of a sample. Shares may be summed in any order."""

    fitted: Fitted | None  # None if none of them is in a leaf
    answers: Answers


class Coding(NamedTuple):
    """What a person gave a fit, in the topics of its tree."""

    row: np.ndarray  # once for each of its codes, with the one that it is pinned to first
    topic: np.ndarray  # of that code; the root for "none applies"
    names: np.ndarray  # the named topics with no name below them
    seeds: sparse.csr_array  # (names, terms)


def published(
    trained: Fitted,
    documents: Documents,
    coding: Coding,
    settings: Settings,
) -> Record:
    """Under Gibbs sampling, the training rows stay where the chain has them."""
    assert trained.paths is not None
    leaf, fitted = trained.paths[:, -1], replace(trained, paths=None)
    rows = documents.distinct()
    members = documents.only(rows)
    placer = replace(
        Placer.of(fitted),
        centres=Centres.of(members, leaf[rows], len(fitted.parent)),
        codes=_with_codes(Codes(), documents, leaf, coding),
        coders=_coders(trained, documents, rows, coding),
    ).with_limits(members, leaf[rows], _is_vouched(documents, coding)[rows], settings.other)
    record = Record(fitted, placer, Answers(np.zeros(0, np.int64)), documents.columns)
    if settings.method == "gibbs":
        topic = leaf * ~documents.is_empty
        status = statuses_of(record, topic, documents.is_empty, False)
        answers = Answers.of(topic, status, len(fitted.parent))
    else:
        answers = Placement(record, documents, settings.n_threads).answers
    return replace(record, answers=replace(answers, hashes=documents.hashes), ids=documents.ids)


def with_found_topics(
    record: Record, paths: np.ndarray, documents: Documents, n_threads: int
) -> tuple[Fitted, dict[int, str]] | None:
    """The trained tree and its names, once the leaves that a name has without evidence are moved.

    Each name's become a found branch. None if there are none.
    """
    placer, tree, rows = record.placer, record.tree, documents.distinct()
    if not placer.coders or max(placer.limits) == -1:
        return None
    leaf = Placement(record, documents.only(rows), n_threads).as_fitted.leaf
    is_kept = np.asarray(record.answers.topic)[rows] == leaf
    share = np.bincount(leaf, is_kept, len(tree)) / np.bincount(leaf, minlength=len(tree)).clip(1)
    edits: list[dict[str, Any]] = []
    for name in placer.coders[0].topic.tolist():
        leaves = np.intersect1d(tree.subtree(name), tree.leaves)
        leaves = leaves[(share[leaves] < min(_BELONGS, share[leaves].max()))]
        if len(leaves := np.setdiff1d(leaves, placer.codes.topic)):
            group = len(tree) + len(edits) // 2
            edits += [{"op": "group", "topics": leaves}, {"op": "move", "topic": group, "under": 0}]
    if not edits:
        return None
    moved = edited(record, edits, None)
    leaves = np.asarray(moved.new_ids)[paths[:, -1]]
    return replace(moved.fitted, paths=moved.paths_to(leaves)), moved.labels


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
        codes=_with_codes(old.placer.codes, batch, leaf, coding),
    )
    record = replace(old, fitted=fitted, placer=placer, columns=batch.columns, ids=batch.ids)
    answers = Placement(record, batch, n_threads).answers.after(old.answers)
    return replace(record, answers=replace(answers, hashes=batch.hashes), chain=None)


def share_of(placed: Placement, rng: np.random.Generator) -> Share:
    """The placer stays the sample's, so that each row is counted where `predict` will put it."""
    rows = np.flatnonzero((placed.leaf >= 0) & placed.documents.has_evidence)
    words, guide, fitted = placed.documents.only(rows), placed.record.placer.fitted, None
    if len(rows):
        leaf = placed.leaf[rows]
        fitted = joining.share_of(guide, words.counts, leaf, words.vectors, rng, placed.n_threads)
    return Share(fitted, placed.answers.totals())


def summed(first: Share, *others: Share) -> Share:
    trees, answers = [share.fitted for share in (first, *others) if share.fitted], first.answers
    for share in others:
        answers = answers.after(share.answers)
    return Share(joining.summed(*trees) if trees else None, answers.totals())


def with_share(record: Record, share: Share) -> Record:
    """The model with more rows counted in. It then holds no row's own answer."""
    fitted, answers = summed(Share(record.fitted, record.answers), share)
    assert fitted is not None
    placer = replace(record.placer, fitted=replace(record.placer.fitted, profiles=None))
    return replace(record, fitted=fitted, placer=placer, answers=answers, ids=None)


def _is_vouched(documents: Documents, coding: Coding) -> np.ndarray:
    """Whether a row is no stranger whatever its words: it was coded, or many people wrote it."""
    _, text, n_copies = np.unique(documents.hashes, return_inverse=True, return_counts=True)
    return (n_copies[text] >= _MANY_COPIES) | np.isin(text, text[coding.row[coding.topic > 0]])


def _with_codes(codes: Codes, documents: Documents, leaf: np.ndarray, coding: Coding) -> Codes:
    """Copies of one text can have only one answer: the codes that most of them were given."""
    rows, first = np.unique(coding.row, return_index=True)
    topic = coding.topic.copy()
    topic[first] = leaf[rows] * (topic[first] > 0)  # below its name, the search has chosen
    pairs = np.column_stack([documents.hashes[rows], topic[first].astype(np.uint64)])
    _, kind, n_given = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    rows = rows[kind[np.lexsort((kind, -n_given))]]
    # A column such as a ticket's queue is filled whatever the text, and says nothing of "N/A".
    _, text, n_kinds = np.unique(documents.hashes[rows], return_inverse=True, return_counts=True)
    rows = rows[~documents.is_empty[rows] | (n_kinds[text] == 1)]
    is_chosen = np.isin(coding.row, rows[np.unique(documents.hashes[rows], return_index=True)[1]])
    return codes.updated(documents.hashes[coding.row[is_chosen]], topic[is_chosen])


def _coders(
    trained: Fitted, documents: Documents, distinct: np.ndarray, coding: Coding
) -> tuple[Coder, ...]:
    """One that goes by words and, for a fit with embeddings, one that has those too."""
    assert trained.paths is not None
    if not len(coding.names):
        return ()
    shape = len(documents), len(trained.parent)
    codes = sparse.csr_array((np.ones(len(coding.row)), (coding.row, coding.topic)), shape)
    # A row that was coded only to a branch cannot say which of the names below it apply.
    is_coded = (codes[:, [0, *coding.names]].sum(axis=1) > 0) & ~documents.is_empty
    coded = np.flatnonzero(is_coded)
    coded = coded[np.unique(documents.hashes[coded], return_index=True)[1]]
    rows = np.union1d(
        coded, distinct[~np.isin(documents.hashes[distinct], documents.hashes[coded])]
    )
    members, codes = documents.only(rows), codes[rows][:, coding.names]
    seeds = _telling(coding.seeds, members.counts, trained.paths[rows], coding.names)
    told = np.flatnonzero(codes.sum(axis=0) + seeds.sum(axis=1))
    leaves = np.setdiff1d(np.arange(len(trained.parent)), trained.parent)
    given = coding.names[told], leaves, codes[:, told], is_coded[rows], seeds[told]
    kinds = members.with_and_without_vectors()
    return tuple(Coder.of(kind, *given) for kind in kinds) if len(told) else ()


def _telling(
    seeds: sparse.csr_array, counts: sparse.csr_array, paths: np.ndarray, names: np.ndarray
) -> sparse.csr_array:
    """Each name's best seed, and those many of whose rows it has. Others mean too many things."""
    name_of = np.full(max(paths.max(initial=0), names.max()) + 1, -1)
    name_of[names] = np.arange(len(names))
    n_holding = indicator(name_of[paths].max(axis=1), len(names)) @ presence(counts)
    name, term = seeds.nonzero()
    share = cells_of(n_holding, name, term)
    share = share / presence(counts).sum(axis=0)[term].clip(1)
    best = np.zeros(len(names))
    np.maximum.at(best, name, share)
    tells = share >= np.minimum(best, _TELLING)[name]
    return sparse.csr_array((np.ones(tells.sum()), (name[tells], term[tells])), seeds.shape)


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
