"""Runs an encoder over texts, and tells whether it is the one that a model was fitted with."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, TypedDict

import numpy as np

from hlda._encoders.files import ENGLISH, MULTILINGUAL, Files, may_download
from hlda._encoders.languages import Sample, text_of
from hlda._encoders.running import Model, count_threads
from hlda._utils.cache import Cache
from hlda._utils.printing import warn
from hlda._utils.progress import progress_bar, showing_progress

BATCH = 128  # texts in one call, between which the bar moves
# Saved models hold its vector, so it never changes.
PROBE = "The parcel with my new card has not arrived, and I cannot sign in to track it."
_MIN_COSINE = 0.995  # runtimes agree to 0.9999, and distinct models fall far short
_BY_WORDS = "To go by words alone, set encoder=None, or give a command --no-encoder."


class Stamp(TypedDict):
    """What a model keeps of the encoder that it was fitted with, as JSON values."""

    name: str | None  # never "auto"; None for an object
    fingerprint: list[float] | None  # the vector of PROBE; None if an object has none for it


def is_encoder(value: Any) -> bool:
    if isinstance(value, str | os.PathLike):
        return bool(name_of(value))
    return callable(getattr(value, "encode", None)) and not isinstance(value, type)


def name_of(encoder: Any) -> str | None:
    """What a model file can record of an encoder: nothing, of an object."""
    return os.fsdecode(encoder) if isinstance(encoder, str | os.PathLike) else None


def checked_stamp(value: Any) -> Stamp | None:
    """A stamp from a model file."""
    match value:
        case None:
            return None
        case {"name": str() | None as name, "fingerprint": list() | None as numbers} if all(
            isinstance(number, float) and abs(number) <= 1 for number in numbers or []
        ):
            return Stamp(name=name, fingerprint=numbers)
    raise ValueError("its record of the encoder is not valid")


def warn_if_nameless(encoder: Any) -> None:
    if encoder is not None and name_of(encoder) is None:
        warn(
            "A file cannot hold an encoder object, so give it to the loaded model again, with "
            "set_params(encoder=...)."
        )


def is_auto(encoder: Any) -> bool:
    return isinstance(encoder, str) and encoder == "auto"


def choose(sample: Sample) -> str:
    """What "auto" stands for."""
    return ENGLISH if sample.is_english() else MULTILINGUAL


class Encoding:
    """One call's use of an encoder. `checked` turns its result into unit rows of a given width."""

    def __init__(self, encoder: Any, checked: Callable[[Any, int | None], np.ndarray]) -> None:
        self._encoder, self._checked = encoder, checked
        self._width: int | None = None
        self._name, self._cache, self._batch = name_of(encoder), None, BATCH
        if self._name is not None:
            with self._loading():
                self._model = _model(str(self._name), may_download(self._name))
            self._cache = Cache("vectors", self._model.version)
            self._batch *= max(1, count_threads() // 2)

    def vectors(self, documents: Sequence[Any]) -> np.ndarray | None:
        """One row a document, and zeros for a blank one. None if all are blank."""
        rows_of: dict[str, list[int]] = {}
        for row, document in enumerate(documents):
            if (text := text_of(document)).strip():
                rows_of.setdefault(text, []).append(row)
        vectors = None
        for text, vector in self._each(list(rows_of)):
            if vectors is None:
                vectors = np.zeros((len(documents), len(vector)), np.float32)
            vectors[rows_of[text]] = vector
        return vectors

    def stamp(self) -> Stamp:
        vector = self._fingerprint()
        numbers = None if vector is None else vector.astype(float).round(5).tolist()
        return Stamp(name=self._name and str(self._name), fingerprint=numbers)

    def require(self, stamp: Stamp) -> None:
        """Refuse an encoder other than the stamp's, whose vectors would mean something else."""
        expected = stamp["fingerprint"]
        if expected is None or (found := self._fingerprint()) is None:
            return
        if len(found) != len(expected) or found @ expected < _MIN_COSINE:
            given = "This encoder" if self._name is None else f"The encoder {self._name!r}"
            fitted = "" if stamp["name"] is None else f", {stamp['name']!r} as it was then"
            raise ValueError(
                f"{given} gives other vectors than the one that the model was fitted with{fitted}. "
                f"Use that one, or fit again. {_BY_WORDS}"
            )

    def _fingerprint(self) -> np.ndarray | None:
        """None from an object that knows only its corpus, as a table or a small vocabulary does."""
        excused = [Exception] if self._name is None else []
        with suppress(*excused), showing_progress(0):
            vector = dict(self._each([PROBE]))[PROBE]
            return vector if vector.any() else None
        return None

    def _each(self, texts: list[str]) -> Iterator[tuple[str, np.ndarray]]:
        missing = dict.fromkeys(texts)
        for text, value in self._cache.get(texts) if self._cache else ():
            del missing[text]
            yield text, np.frombuffer(value, np.float32)
        if not missing:
            return
        with self._loading():
            encode = self._encoder.encode if self._name is None else self._model.encode
        # Texts of like length run well together. The longest come first, to fail early on memory.
        texts = sorted(missing, key=len, reverse=True)
        with progress_bar("Encoding", " texts", len(texts)) as bar:
            for start in range(0, len(texts), self._batch):
                batch = texts[start : start + self._batch]
                found = dict(zip(batch, self._encoded(encode, batch), strict=True))
                if self._cache:
                    self._cache.put({text: vector.tobytes() for text, vector in found.items()})
                yield from found.items()
                bar.update(len(batch))

    def _encoded(self, encode: Callable[[list[str]], Any], texts: list[str]) -> np.ndarray:
        valid = [text.encode(errors="replace").decode() for text in texts]  # no lone surrogates
        found = self._checked(encode(valid), self._width)
        if len(found) != len(texts):
            raise ValueError(f"The encoder gave {len(found):,} rows for {len(texts):,} texts.")
        self._width = found.shape[1]
        return found

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ONNX Runtime, tokenizers and HTTP have no narrower base
            kind = ImportError if isinstance(error, ImportError) else ValueError
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            message = f"The encoder {self._name!r} could not be loaded. {reason}. {_BY_WORDS}"
            raise kind(message) from error


@lru_cache(maxsize=1)
def _model(name: str, may_download: bool) -> Model:
    return Model(Files(name, may_download))
