"""Names each topic in its documents' own words.

A leaf of short texts is named by one phrase. A branch, and a leaf of long texts, is about more than
one phrase can say, so it lists a few key phrases.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from heapq import nsmallest
from itertools import chain, islice
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, subtree_matrix
from hlda._model.record import AutomaticLabel, Record
from hlda._topics.labels import distinct_labels, listed, only_children, repeats
from hlda._utils.progress import progress_bar
from hlda._utils.tables import row_of, rows_by_group
from hlda.text._languages import PARTICLES
from hlda.text._phrases import MIN_DOCUMENTS, Phrases, label_terms, lexicon_of

_SHORT_TEXT_WORDS = 50
_N_TERMS = 30  # a topic's best, which are all that its phrases are scored on
_N_LEADING_TERMS = 3
_N_NAMES, _N_KEY_PHRASES = 12, 8
_KEY_TERMS = 3  # the most in a key phrase
_LABEL_PARTS, _LABEL_TERMS = 3, 4
_MIN_SHARE_OF_BEST = 0.2  # a key phrase that scores less says little of the topic
_COVERED_WEIGHT = 0.25  # of a branch's documents that an earlier key phrase speaks for
_PARENT_WEIGHT = 0.25  # of the parent's documents against all, in what a topic is compared with
_WORD_DISCOUNT, _TERM_DISCOUNT = 0.98, 0.94  # a term that adds little only narrows a name
_MIN_WHOLENESS = 0.15  # below it, a phrase nearly always runs on
_SCORE_POWER = 0.25  # of a name's score, beside the nearness of its vector
_MAIN_LANGUAGE_WEIGHT = 20  # a topic needs this many times the documents to be named in another
# The terms are scored on all documents. A sample of each leaf's gives their phrases and spelling.
_SAMPLE_CHARACTERS, _DOCUMENT_CHARACTERS = 1_500_000, 1000
_FEWEST_DOCUMENTS, _MOST_DOCUMENTS = 10, 500


class _Style(NamedTuple):
    """The powers of two shares that a phrase's score is multiplied by."""

    usualness: float  # the share of a term's documents that have it in this phrase
    wholeness: float


# A name should say all that it can, even in a rare way. A key phrase is its terms' usual company.
_NAME, _KEY_PHRASE = _Style(0.04, 0.1), _Style(0.75, 0.1)


class _Phrase(NamedTuple):
    written: str
    n_terms: int
    score: float


def labelled(
    record: Record,
    texts: Sequence[Any] | None,
    leaves: np.ndarray,
    encode: Callable[[list[str]], np.ndarray] | None = None,
) -> Record:
    """The record with an automatic label for every topic, if `texts` are strings.

    `leaves` has each text's leaf, or -1.
    `encode` gives unit vectors like the documents', to choose among a leaf's best names.
    A label that the record has already stays for as long as it names a leading term.
    """
    fitted, vocabulary = record.fitted, record.columns.vocabulary
    if not texts or not isinstance(texts[0], str) or vocabulary is None:
        return record
    lexicon = lexicon_of(record.columns.vectorizer)
    column_of = label_terms(record.columns.vectorizer, vocabulary.tolist())
    subtrees, is_only = subtree_matrix(fitted.parent), only_children(fitted.parent)
    ranked = _ranked_terms(fitted, subtrees, [*column_of.values()])
    sample, leaves = _sample(texts, leaves)
    phrases = Phrases(sample, lexicon, column_of)

    @cache
    def terms_in(label: str) -> frozenset[str]:
        written = lexicon.split([label])
        return frozenset(lexicon.terms(written.renamed(lexicon.fold(written.words))).rows()[0])

    # A topic that shared its name with an only child gives it up once that child has a sibling.
    owner = {old.label: k for k, old in sorted(record.automatic_labels.items()) if not is_only[k]}

    def still_holds(topic: int, label: str) -> bool:
        leading = vocabulary[ranked[topic][0][:_N_LEADING_TERMS]]
        is_apt = not len(leading) or not terms_in(label).isdisjoint(leading)
        return is_apt and owner.get(label, topic) not in set(row_of(subtrees, topic)[0]) - {topic}

    found = {k: old for k, old in record.automatic_labels.items() if still_holds(k, old.label)}
    names: dict[int, list[_Phrase]] = {}
    keys: dict[int, list[_Phrase]] = {}
    unnamed = [k for k in np.flatnonzero(~is_only).tolist() if k not in found]
    with progress_bar("Labelling", " topics", len(unnamed), leave=False) as bar:
        for topic in unnamed:
            subtree = row_of(subtrees, topic)[0]
            rows = np.flatnonzero(np.isin(leaves, subtree, kind="table"))
            candidates = _Candidates(phrases, rows, *ranked[topic], vocabulary)
            is_leaf = is_only[subtree].sum() == len(subtree) - 1
            keys[topic] = candidates.key_phrases(1 if is_leaf else _COVERED_WEIGHT)
            if is_leaf and len(rows) and np.median(phrases.lengths[rows]) <= _SHORT_TEXT_WORDS:
                names[topic] = candidates.names()
            bar.update()
    if encode is not None and fitted.vector_sums is not None and any(names.values()):
        names = _nearest_first(names, subtrees @ fitted.vector_sums, encode)

    def choices_of(topic: int) -> Iterator[str]:
        return chain((name.written for name in names.get(topic, [])), _lists(keys[topic]))

    fixed = {topic: description.label for topic, description in found.items()}
    labels = distinct_labels(fitted.parent, fixed, choices_of, terms_in, record.labels.values())
    for topic, label in enumerate(labels):
        if topic in keys:
            found[topic] = AutomaticLabel(label, tuple(key.written for key in keys[topic]))
        elif topic not in found:
            found[topic] = found[int(fitted.parent[topic])]
    return replace(record, automatic_labels=dict(sorted(found.items())))


def _ranked_terms(
    fitted: Fitted, subtrees: sparse.csr_array, columns: list[int]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each topic's terms, best first, and their weights p log(p / q), where that is positive.

    q lies between the parent's documents and all documents, so that a label tells a topic from its
    siblings and also stands alone. Terms of very few documents are a last resort.
    """
    parent = fitted.parent.copy()
    counts = fitted.counts if fitted.profiles is None else fitted.profiles
    n_terms = counts.shape[1]
    is_wanted = np.isin(np.arange(n_terms), columns).astype(float)
    shares = sparse.csr_array((subtrees @ counts).multiply(is_wanted))
    shares.eliminate_zeros()
    shares.sort_indices()
    rows = np.repeat(np.arange(len(parent)), np.diff(shares.indptr))
    totals = shares.sum(axis=1)
    shares.data /= totals[rows]
    parent[0] = 0
    for topic in range(1, len(parent)):  # one with all its parent's words is weighed as that is
        if totals[topic] == totals[parent[topic]]:
            parent[topic] = parent[parent[topic]]
    # A parent's documents hold every term that a child's do, so each key is found.
    keys = rows * n_terms + shares.indices
    above, overall = (
        shares.data[np.searchsorted(keys, topics * n_terms + shares.indices)]
        for topics in (parent[rows].astype(np.int64), np.int64(0))
    )
    values = shares.data * (
        np.log(shares.data / overall) - _PARENT_WEIGHT * np.log(above / overall)
    )
    values = values.clip(0)
    # A topic with all the documents has no rivals: it goes by the terms that part the others.
    is_whole = (totals == totals[0])[rows]
    telling = np.bincount(shares.indices, values * totals[rows] * ~is_whole, n_terms)
    values[is_whole] = (telling[shares.indices] if telling.any() else shares.data)[is_whole]
    shares.data = values
    shares.eliminate_zeros()

    recurs, ranked = counts.sum(axis=0) >= MIN_DOCUMENTS, []
    for terms, weights in (row_of(shares, topic) for topic in range(len(parent))):
        best = np.argsort(-weights, kind="stable")
        if recurs[terms].any():
            best = best[recurs[terms[best]]]
        ranked.append((terms[best], weights[best]))
    return ranked


def _sample(texts: Sequence[str], leaves: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The beginnings of some distinct documents from each leaf, and their leaves."""
    groups = [rows for rows in rows_by_group(leaves + 1)[1:] if len(rows)]
    sample: list[str] = []
    sizes: list[int] = []
    for rows in groups:
        starts = {texts[row][:_DOCUMENT_CHARACTERS] for row in rows.tolist()}
        distinct = nsmallest(_MOST_DOCUMENTS, starts, key=_shuffling_key)
        fitting = np.searchsorted(
            np.cumsum([*map(len, distinct)]), _SAMPLE_CHARACTERS / len(groups)
        )
        sizes.append(min(len(distinct), max(_FEWEST_DOCUMENTS, int(fitting))))
        sample += distinct[: sizes[-1]]
    return sample, leaves[[rows[0] for rows in groups]].repeat(sizes)


def _shuffling_key(text: str) -> tuple[int, str]:
    """By the text itself, so that the order of the rows changes no label."""
    return crc32(text.encode(errors="surrogatepass")), text


class _Candidates:
    """A topic's best terms, and the phrases with them that recur in its `rows` of the sample."""

    def __init__(
        self,
        phrases: Phrases,
        rows: np.ndarray,
        terms: np.ndarray,
        weights: np.ndarray,
        vocabulary: np.ndarray,
    ) -> None:
        # One language is used, which is the corpus's main one unless the topic hardly has it.
        votes = np.bincount(phrases.languages[rows], minlength=1)
        votes[0] *= _MAIN_LANGUAGE_WEIGHT
        is_native = phrases.languages[rows] == votes.argmax()
        uses = phrases.uses[rows[is_native]]
        used, n_documents = np.unique(uses.indices, return_counts=True)
        foreign = np.setdiff1d(phrases.uses[rows[~is_native]].indices, used)
        best = np.flatnonzero(~np.isin(terms, foreign))[:_N_TERMS]
        terms, self._weights = terms[best], weights[best]

        longer = used[(n_documents >= MIN_DOCUMENTS) & (phrases.n_words[used] > 1)]
        longer = longer[phrases.wholeness[longer] >= _MIN_WHOLENESS]
        self._ids = np.r_[terms, longer[np.isin(phrases.columns[longer], terms).any(axis=1)]]
        self._uses = sparse.csr_array(uses[:, self._ids].T)  # (candidates, documents)
        self._has_term = (phrases.columns[self._ids][:, :, None] == terms).any(axis=1)
        self._n_terms = (phrases.columns[self._ids] >= 0).sum(axis=1)
        self._phrases, self._vocabulary = phrases, vocabulary

    def names(self) -> list[_Phrase]:
        scores = self._scores(_NAME, np.ones(self._uses.shape[1]))
        ranked = (self._phrase(k, scores[k]) for k in np.argsort(-scores, kind="stable"))
        return [*islice((name for name in ranked if _may_follow(name, [])), _N_NAMES)]

    def key_phrases(self, covered_weight: float) -> list[_Phrase]:
        """Phrases with no term in common. The documents of each count for less in the next."""
        found: list[_Phrase] = []
        is_open, documents = self._n_terms <= _KEY_TERMS, np.ones(self._uses.shape[1])
        scores = self._scores(_KEY_PHRASE, documents)
        while is_open.any() and len(found) < _N_KEY_PHRASES:
            k = int(np.argmax(np.where(is_open, scores, -1)))
            is_open[k] = False
            if _may_follow(key := self._phrase(k, scores[k]), found):
                found.append(key)
                is_open &= ~self._has_term[:, self._has_term[k]].any(axis=1)
                if covered_weight < 1:
                    documents[row_of(self._uses, k)[0]] *= covered_weight
                    scores = self._scores(_KEY_PHRASE, documents)
        return found

    def _scores(self, style: _Style, documents: np.ndarray) -> np.ndarray:
        """The summed weights of each candidate's terms, less for an unusual or a broken phrase."""
        n_with_term = np.diff(self._uses.indptr)[: len(self._weights)]
        usualness = (self._uses @ documents + 1)[:, None] / (n_with_term + 1)
        scores = (self._has_term * usualness**style.usualness) @ self._weights
        scores *= self._phrases.wholeness[self._ids] ** style.wholeness
        scores *= _WORD_DISCOUNT ** self._phrases.n_words[self._ids]
        return scores * _TERM_DISCOUNT**self._n_terms

    def _phrase(self, k: int, score: float) -> _Phrase:
        phrase = self._ids[k]
        written = self._phrases.written(phrase) or str(self._vocabulary[phrase])
        return _Phrase(written, int(self._n_terms[k]), score)


def _may_follow(phrase: _Phrase, earlier: list[_Phrase]) -> bool:
    is_particle = phrase.written.lower() in PARTICLES
    return not is_particle and not repeats(phrase.written, [other.written for other in earlier])


def _nearest_first(
    names: dict[int, list[_Phrase]], centres: np.ndarray, encode: Callable[[list[str]], np.ndarray]
) -> dict[int, list[_Phrase]]:
    """Each leaf's names, by how near their vectors are to its documents', and a little by score."""
    written = sorted({name.written for name in chain(*names.values())})
    vectors = dict(zip(written, encode(written), strict=True))

    def nearness(topic: int, name: _Phrase) -> float:
        return vectors[name.written] @ centres[topic] * name.score**_SCORE_POWER

    return {k: sorted(names[k], key=partial(nearness, k), reverse=True) for k in names}


def _lists(keys: list[_Phrase]) -> Iterator[str]:
    """The labels that list key phrases, best first."""
    n_parts = n_terms = 0
    for key in keys[:_LABEL_PARTS]:
        n_terms += key.n_terms
        is_weak = key.score < _MIN_SHARE_OF_BEST * keys[0].score
        if n_parts and (n_terms > _LABEL_TERMS + (n_parts == 1) or is_weak):
            break
        n_parts += 1
    written = [key.written for key in keys]
    return listed(written[:n_parts], written[n_parts:])
