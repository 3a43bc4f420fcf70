"""The file in which a long fit keeps itself, and what tells one fit from another."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.columns import Columns
from hlda._core.guidance import Guidance
from hlda._core.settings import Settings
from hlda._io import model_file
from hlda._model.record import Chain, Record
from hlda._utils.files import check_writable
from hlda._utils.printing import warn
from hlda.text._tokenising import vectorizer_to_json


class CheckpointWarning(UserWarning):
    """The checkpoint's path holds another fit, as it does for all but one fold of a search.

    Attributes
    ----------
    path : Path
        The file that was left alone.
    difference : str
        What its fit had that this one has not.
    used : Path
        This fit's checkpoint.
    """

    __module__ = "hlda"

    def __init__(self, path: Path, difference: str, used: Path) -> None:
        super().__init__(path, difference, used)
        self.path, self.difference, self.used = path, difference, used

    def __str__(self) -> str:
        return f"The checkpoint {self.path} is of a fit with {self.difference}. Using {self.used}."


class Checkpoint:
    """Does nothing where `parameters` name no checkpoint. `saved` is what the file holds."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._parameters, self._last_written = parameters, time.monotonic()
        self._path = None if parameters["checkpoint"] is None else Path(parameters["checkpoint"])
        self.saved = self._read()

    def claim(self, identity: Identity) -> None:
        """Leave the file alone if it holds another fit, and use one beside it."""
        while self._path and self.saved and (difference := identity.difference(self.saved.chain)):
            taken = self._path
            self._path = taken.with_stem(f"{taken.stem}-{identity.tag}")
            warn(CheckpointWarning(taken, difference, self._path))
            self.saved = self._read()

    def write_if_due(self, record: Callable[[], Record]) -> None:
        waited = time.monotonic() - self._last_written
        if self._path is not None and waited >= self._parameters["checkpoint_interval"]:
            self.write(record())

    def write(self, record: Record) -> None:
        if self._path is None:
            return
        try:
            model_file.save(
                self._path, replace(record, columns=_storable(record.columns)), self._parameters
            )
        except OSError as error:
            message = f"The checkpoint could not be written ({error}). The fit goes on."
            warn(message, RuntimeWarning)
        self._last_written = time.monotonic()

    def _read(self) -> Record | None:
        if self._path is None or not check_writable(self._path).exists():
            return None
        return model_file.load(self._path)[0]


def _storable(columns: Columns) -> Columns:
    """Resuming counts the text again, so a checkpoint can do without a custom tokeniser."""
    if columns.vectorizer is not None:
        try:
            vectorizer_to_json(columns.vectorizer)
        except ValueError:
            return replace(columns, tokeniser=None)
    return columns


@dataclass(frozen=True)
class Identity:
    digest: str  # of the counts; then a space and that of the vectors, if there are any
    settings: dict[str, Any]
    seed: int | None  # None where any seed will do

    @classmethod
    def of(
        cls,
        counts: sparse.csr_array,
        settings: Settings,
        seed: int | None,
        vectors: np.ndarray | None = None,
        guidance: Guidance | None = None,
    ) -> Identity:
        digest = hashlib.sha256()
        for part in (counts.shape, counts.indptr, counts.indices, counts.data):
            digest.update(np.ascontiguousarray(part, dtype="<i4").data)
        digests = [digest.hexdigest()]
        if vectors is not None:
            digests.append(hashlib.sha256(np.ascontiguousarray(vectors, "<f4").data).hexdigest())
        steered = {} if guidance is None else {"guidance": guidance.digest}
        return cls(" ".join(digests), _lasting(settings) | steered, seed)

    @property
    def tag(self) -> str:
        """A short name for this fit."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:8]

    def difference(self, chain: Chain | None) -> str | None:
        """What the fit behind `chain` had that this one has not, if anything."""
        if chain is None:
            return "no training state"
        (words, *vectors), (own_words, *own) = chain.digest.split(" "), self.digest.split(" ")
        if words != own_words:
            return "other documents"
        if vectors != own:
            return "no embeddings" if not vectors else "other embeddings" if own else "embeddings"
        if chain.settings.get("guidance") != self.settings.get("guidance"):
            return "another outline, labels or new_branches"
        saved = _lasting(Settings()) | chain.settings  # older releases had fewer settings
        for name, value in self.settings.items():
            if saved[name] != value:
                return f"{name}={'auto' if saved[name] is None else saved[name]!r}"
        return None if self.seed in (None, chain.seed) else "another random_state"


def _lasting(settings: Settings) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(settings).items()
        if name not in ("tol", "n_threads", "other")
    }
