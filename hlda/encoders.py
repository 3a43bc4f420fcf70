"""Sentence encoders: whether texts call for one, and their vectors for `embeddings=`."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np

from hlda._encoders.files import ENGLISH, MULTILINGUAL
from hlda._encoders.languages import Sample
from hlda._encoders.running import EXTRA_MODULES, are_installed
from hlda._input.documents import as_text
from hlda._input.embeddings import encoding_for
from hlda._input.encoders import choose, is_encoder
from hlda._utils.cache import cache_folder
from hlda._utils.progress import showing_progress

__all__ = [
    "ENGLISH",
    "MULTILINGUAL",
    "Suggestion",
    "cache_folder",
    "encode",
    "is_installed",
    "suggest",
]


class Suggestion(NamedTuple):
    """An encoder for some texts, and why they need one."""

    encoder: str  # `ENGLISH` or `MULTILINGUAL`
    reason: str  # "short" or "in several languages"


def suggest(texts: Any) -> Suggestion | None:
    """The encoder that `hlda fit` takes for these strings or token lists, judged on a sample.

    It is None for long texts in one language, whose words are enough, and for any texts while the
    environment variable `HLDA_NO_ENCODER` is set.
    """
    if os.environ.get("HLDA_NO_ENCODER"):
        return None
    sample = Sample(_as_texts(texts))
    if sample.is_mixed():
        return Suggestion(MULTILINGUAL, "in several languages")
    return Suggestion(choose(sample), "short") if sample.is_short() else None


def is_installed() -> bool:
    """Whether the packages of the `embeddings` extra are there."""
    return are_installed(*EXTRA_MODULES)


def encode(texts: Any, encoder: Any = "auto", *, verbose: str | int = "auto") -> np.ndarray:
    """The vectors that a fit with this encoder goes by.

    Parameters
    ----------
    texts : list of str or of token lists
    encoder : "auto", str, path or object
        As for `HierarchicalLDA`. "auto" goes by these texts, so name the encoder if the vectors
        must match those of another call.
    verbose : "auto" or int
        As for `HierarchicalLDA`.

    Returns
    -------
    ndarray of float32, shape (texts, dimensions)
        Rows of length 1, and of zeros for a blank text.
    """
    if not is_encoder(encoder):
        raise ValueError(f"encoder must be a name, a folder or have encode(); got {encoder!r}.")
    texts = _as_texts(texts)
    with showing_progress(verbose):
        vectors = encoding_for(texts, encoder).vectors(texts)
    if vectors is None:
        raise ValueError("There is nothing to encode: every text is blank.")
    return vectors


def _as_texts(texts: Any) -> list[Any]:
    if (found := as_text(texts)) is None:
        raise ValueError("texts must be strings or token lists, not counts.")
    return found
