"""Runs an encoder over texts. One that is named comes from sentence-transformers, on first use."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import numpy as np

from hlda._utils.arguments import require
from hlda._utils.progress import progress_bar

BATCH = 128  # texts in one call, between which the bar moves
_BY_WORDS = "To go by words alone, set encoder=None, or give a command --no-encoder."


def is_encoder(value: Any) -> bool:
    if isinstance(value, str | os.PathLike):
        return bool(name_of(value))
    return callable(getattr(value, "encode", None)) and not isinstance(value, type)


def name_of(encoder: Any) -> str | None:
    """What a model file can record of an encoder: nothing, of an object."""
    return os.fsdecode(encoder) if isinstance(encoder, str | os.PathLike) else None


def warn_if_nameless(encoder: Any) -> None:
    if encoder is not None and name_of(encoder) is None:
        warnings.warn(
            "A file cannot hold an encoder object, so the loaded model will go by words alone "
            "until you call its set_params(encoder=...).",
            stacklevel=3,
        )


def encoded(
    documents: list[Any],
    encoder: Any,
    checked: Callable[[Any, int | None], np.ndarray],
    width: int | None = None,
) -> np.ndarray | None:
    """One row a document, and zeros for a blank one. None if all are blank."""
    rows_of: dict[str, list[int]] = {}
    for row, document in enumerate(documents):
        text = document if isinstance(document, str) else " ".join(document)
        if text.strip():
            rows_of.setdefault(text, []).append(row)
    if not rows_of:
        return None
    name = name_of(encoder)
    encode = encoder.encode if name is None else _loaded(name)
    # Texts of like length need little padding. The longest come first, to run out of memory early.
    texts, vectors = sorted(rows_of, key=len, reverse=True), None
    with progress_bar("Encoding", " texts", len(texts)) as bar:
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            found = checked(encode(list(batch)), width)
            if len(found) != len(batch):
                raise ValueError(f"The encoder gave {len(found):,} rows for {len(batch):,} texts.")
            if vectors is None:
                width = found.shape[1]
                vectors = np.zeros((len(documents), found.shape[1]), np.float32)
            for text, vector in zip(batch, found, strict=True):
                vectors[rows_of[text]] = vector
            bar.update(len(batch))
    return vectors


@lru_cache(maxsize=1)
def _loaded(name: str) -> Callable[[list[str]], Any]:
    try:
        library = require("sentence_transformers", extra="embeddings")
        with _without_bars(require("transformers.utils.logging", extra="embeddings")):
            model = library.SentenceTransformer(name, trust_remote_code=False)
    except (ImportError, OSError, ValueError) as error:
        kind = ImportError if isinstance(error, ImportError) else ValueError
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise kind(f"The encoder {name!r} could not be loaded. {reason}. {_BY_WORDS}") from error
    return partial(model.encode, show_progress_bar=False)


@contextmanager
def _without_bars(logging: Any) -> Iterator[None]:
    """Transformers' own bars heed neither `verbose` nor --quiet."""
    was_enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if was_enabled:
            logging.enable_progress_bar()
