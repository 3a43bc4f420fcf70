"""Prepare a corpus the same way for every benchmark."""

from __future__ import annotations

import gzip
import json
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from hlda.simulate import balanced_tree, make_corpus

_CHINESE_WORD = re.compile("[\u4e00-\u9fff]{2,}")


class Corpus(NamedTuple):
    name: str
    train: sparse.csr_array
    held_out: sparse.csr_array
    coarse: np.ndarray  # one label a training document
    fine: np.ndarray


def load(source: str) -> Corpus:
    """`source` is a JSON Lines file of {"text", "labels"}, or a shape such as planted-5x4."""
    if re.fullmatch(r"planted-\d+(x\d+)*", source):
        return _planted(source)
    opener = gzip.open if source.endswith(".gz") else open
    labels_of = {}  # keyed by text, so that duplicates cannot reach both sides of the split
    with opener(source, "rt", encoding="utf-8") as file:
        for line in file:
            record = json.loads(line)
            labels_of[record["text"]] = record.get("labels") or [""]
    documents = np.random.default_rng(0).permutation(np.array(list(labels_of), dtype=object))
    held_texts, train_texts = np.split(documents, [min(len(documents) // 10, 500)])

    vectorizer = _vectorizer_for(documents[:20])
    train = sparse.csr_array(vectorizer.fit_transform(train_texts))
    held_out = sparse.csr_array(vectorizer.transform(held_texts))
    rows = np.flatnonzero(train.sum(axis=1) > 1)
    labels = [labels_of[text] for text in train_texts[rows]]
    coarse, fine = [row[0] for row in labels], ["/".join(row) for row in labels]
    return _corpus(Path(source).name.split(".")[0], train[rows], held_out, coarse, fine)


def _vectorizer_for(sample: np.ndarray) -> CountVectorizer:
    vectorizer = CountVectorizer(min_df=5, max_features=10_000)
    if sum(len(_CHINESE_WORD.findall(text)) for text in sample) <= 100:
        letters = r"\b[^\W\d_]{3,}\b"
        return vectorizer.set_params(token_pattern=letters, stop_words="english", max_df=0.5)
    import rjieba

    def words(text: str) -> list[str]:
        return [word for word in rjieba.cut(text) if _CHINESE_WORD.fullmatch(word)]

    return vectorizer.set_params(analyzer=words, max_df=0.2)


def _planted(name: str) -> Corpus:
    """About 60 documents of 100 words a leaf over 2,000 terms, and 200 more to hold out."""
    branching = [int(size) for size in re.findall(r"\d+", name)]
    n_leaves, n_inner = int(np.prod(branching)), len(branching) - 1
    rng = np.random.default_rng(0)
    counts, paths, _ = make_corpus(
        60 * n_leaves + 200,
        n_words=100,
        n_terms=2000,
        parent=balanced_tree(branching),
        leaf_weights=rng.gamma(8.0, size=n_leaves),
        eta=[0.2, *[0.05] * n_inner, 0.02],
        alpha=[4.0, *[3.0] * len(branching)],
        random_state=rng,
    )
    return _corpus(name, counts[200:], counts[:200], paths[200:, 1], paths[200:, -1])


def _corpus(name, train, held_out, coarse, fine) -> Corpus:
    seen = np.flatnonzero(train.sum(axis=0))
    train, held_out = (part[:, seen].sorted_indices() for part in (train, held_out))
    return Corpus(name, train, held_out, np.array(coarse), np.array(fine))
