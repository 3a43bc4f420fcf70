"""The documents' texts within the page's budget, and the level of each word in them."""

from __future__ import annotations

import math
from bisect import bisect_right
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from hlda._utils.printing import warn


def check_budget(max_text_mb: object) -> None:
    if (
        isinstance(max_text_mb, bool)
        or not isinstance(max_text_mb, Real)
        or not float(max_text_mb) >= 0
    ):
        raise ValueError(f"max_text_mb must be a number, 0 or more; got {max_text_mb!r}.")


def longest_allowed(texts: list[str], max_text_mb: float) -> tuple[int | None, int]:
    """The characters that a text may keep, or None if all fit; and the megabytes that all take."""
    distinct = set(texts)
    lengths = np.array([len(text) for text in distinct])
    sizes = np.array([len(text.encode(errors="replace")) for text in distinct])
    needed_mb = math.ceil(sizes.sum() / 1e6)
    if sizes.sum() <= max_text_mb * 1e6:
        return None, needed_mb
    bytes_a_character = sizes / np.maximum(lengths, 1)
    length = bisect_right(
        range(1, lengths.max()),
        max_text_mb * 1e6,
        key=lambda limit: np.minimum(lengths, limit) @ bytes_a_character,
    )
    if max_text_mb:
        warn(
            f"To fit {max_text_mb:g} MB, the page cuts texts to {length:,} characters. To keep "
            f"them whole, set max_text_mb (--max-text-mb) to {needed_mb}.",
        )
    return length, needed_mb


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "\N{HORIZONTAL ELLIPSIS}"


def coded_levels(levels: sparse.csr_array, vocabulary: np.ndarray, depth: int) -> dict[str, Any]:
    """`levels` holds one more than the level of each term of each document."""
    # With the commonest terms first, the steps from one term to the next are short numbers.
    frequency = np.bincount(levels.indices, minlength=levels.shape[1])
    terms = np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]
    levels = levels[:, terms].sorted_indices()
    steps = np.diff(levels.indices, prepend=0).astype(np.int64)
    firsts = levels.indptr[:-1][np.diff(levels.indptr) > 0]
    steps[firsts] = levels.indices[firsts]
    codes = (steps * depth + levels.data - 1).tolist()
    return {
        "words": vocabulary[terms].tolist(),
        "depth": depth,
        "levels": [codes[start:stop] for start, stop in pairwise(levels.indptr.tolist())],
    }
