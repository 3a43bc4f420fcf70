"""Small trees for the tests of everything that shows one."""

import os

import numpy as np
import pytest
from scipy import sparse

from hlda import TopicTree

NEWS_WORDS = ["said", "match", "goal", "racket", "vote", "tax", "year"]
AWKWARD = [
    "</script><script>window.ran=1</script>",
    "<!--<script>",
    "<img src=x onerror=window.ran=1>",
    "\"double\" 'single'",
    "$x$ $\\nothing$ $data",
    "=1+1",
    "back\\N\\",
    "&lt; &amp;",
    "汉语",
    "한국어",
]


def news_tree(**options):
    """Sport (2) with football (4) and tennis (3); politics (1) with one child (5)."""
    counts = [
        [50, 0, 0, 0, 0, 0, 20],
        [0, 0, 0, 0, 20, 0, 0],
        [0, 30, 0, 0, 0, 0, 0],
        [0, 0, 0, 8, 0, 0, 10],
        [0, 0, 15, 0, 0, 0, 25],
        [0, 0, 0, 0, 0, 12, 0],
    ]
    paths = [[0, 2, 4]] * 4 + [[0, 1, 5]] * 3 + [[0, 2, 3]] * 2
    options = {"vocabulary": NEWS_WORDS, "paths": paths, **options}
    return TopicTree([-1, 0, 0, 2, 2, 1], counts, [9, 3, 6, 2, 4, 3], [1, 0.5, 0.1], **options)


def unpadded_news(**options):
    """The news, with politics' only child as a topic of its own."""
    return news_tree(padding=np.zeros(6, bool), automatic_labels={5: "tax"}, **options)


def tree_with_other(**options):
    """The news, with one more row in sport alone, two in no branch, and four empty ones."""
    news = news_tree()
    paths = [*news.paths.tolist(), [0, 2, -1], *[[0, -1, -1]] * 6]
    options = {"vocabulary": NEWS_WORDS, "paths": paths, "n_empty": 4, **options}
    options["is_empty"] = np.arange(len(paths)) >= 12
    return TopicTree(news.parent, news.counts, [12, 3, 7, 2, 4, 3], news.eta, **options)


def star_tree(words):
    """A root that says "root", and one child for each word."""
    n = len(words)
    return TopicTree(
        [-1] + [0] * n, 9 * np.eye(n + 1), [n] + [1] * n, 0.1, vocabulary=["root", *words]
    )


def wide_tree(*branching, seed=0):
    """A full tree with random sizes, whose topics have 60 words each."""
    rng = np.random.default_rng(seed)
    parent, frontier = [-1], [0]
    for n_children in branching:
        first = len(parent)
        parent += np.repeat(frontier, n_children).tolist()
        frontier = list(range(first, len(parent)))
    sizes = np.zeros(len(parent), dtype=int)
    sizes[frontier] = rng.integers(1, 60, len(frontier))
    for topic in range(len(parent) - 1, 0, -1):
        sizes[parent[topic]] += sizes[topic]
    rows = np.repeat(np.arange(len(parent)), 60)
    values = rng.integers(1, 9, len(rows)) * sizes[rows]
    counts = sparse.csr_array(
        (values, (rows, rng.integers(0, 5000, len(rows)))), shape=(len(parent), 5000)
    )
    return TopicTree(parent, counts, sizes, 0.1, vocabulary=[f"word{i}" for i in range(5000)])


def unavailable(what):
    """Skip for want of a program or a font, except in CI, which must have them all."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")
