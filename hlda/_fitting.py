"""The loop over sweeps: progress, callbacks, checkpoints and resuming."""

from __future__ import annotations

import hashlib
import os
import sys
import time
import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from hlda import _archive, _storage, _training
from hlda._input import Columns, Ids
from hlda._parameters import draw_seed, is_integer
from hlda._record import Chain, Record
from hlda._settings import Fitted, Settings, Sweep
from hlda._tokenising import vectorizer_to_json

_LONG_FIT_SECONDS = 2


class Progress(NamedTuple):
    """What `callback` receives after each sweep."""

    n_iter: int
    log_joint: float
    n_topics: int
    seconds: float


class Sweeper(Protocol):
    """As much of a `Trainer` as the loop needs."""

    @property
    def converged(self) -> bool: ...

    def sweep(self) -> Sweep: ...


class _Bar(tqdm):
    monitor_interval = 0  # the monitor is a thread that would outlive the fit


class Loop:
    """Sweeps a trainer until it converges, runs out of sweeps or is stopped.

    `started` is the `time.monotonic` from which the history counts its seconds.
    """

    _remedy = "Raise max_iter or tol"

    def __init__(self, trainer: Sweeper, parameters: Mapping[str, Any], started: float) -> None:
        self._sweeper, self._parameters, self._started = trainer, parameters, started
        self._history: list[list[float]] = []
        self._last_sweep, self._was_stopped = int(parameters["max_iter"]), False

    def history(self) -> np.ndarray:
        """As `Record.history`."""
        return np.array(self._history, dtype=np.float64).reshape(-1, 3)

    def sweep_to_the_end(self) -> None:
        callback = self._parameters["callback"]
        with self._progress_bar() as bar:
            while not self._is_over():
                log_joint, n_topics = self._sweeper.sweep()
                seconds = time.monotonic() - self._started
                self._history.append([log_joint, n_topics, seconds])
                bar.set_postfix_str(f"{n_topics} topics, log joint {log_joint:.6g}", refresh=False)
                bar.update()
                self._after_sweep()
                if callback is not None:
                    answer = callback(Progress(len(self._history), log_joint, n_topics, seconds))
                    self._was_stopped = answer is True or answer is np.True_
            bar.total = bar.n

    def warn_if_unsettled(self) -> None:
        if self._parameters["tol"] > 0 and not (self._sweeper.converged or self._was_stopped):
            warnings.warn(
                f"The fit had not converged after {len(self._history)} sweeps. {self._remedy}.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _after_sweep(self) -> None:
        pass

    def _is_over(self) -> bool:
        is_out_of_sweeps = len(self._history) >= self._last_sweep
        return is_out_of_sweeps or self._was_stopped or self._sweeper.converged

    def _progress_bar(self) -> _Bar:
        verbose, delay = self._parameters["verbose"], 0.0
        if verbose == "auto":
            is_terminal = sys.stderr is not None and sys.stderr.isatty()
            verbose, delay = is_terminal or "ipykernel" in sys.modules, _LONG_FIT_SECONDS
        return _Bar(
            desc="Fitting",
            unit="sweep",
            initial=len(self._history),
            total=self._last_sweep,
            disable=not verbose,
            delay=delay,
            miniters=1,
        )


class Run(Loop):
    """One call of `fit`, with checkpoints. Making it starts or resumes the chain.

    `warm` is the model that `warm_start` continues, if any.
    """

    _remedy = "Raise max_iter or tol, or continue it with warm_start=True"

    def __init__(
        self,
        counts: sparse.csr_array,
        columns: Columns,
        ids: Ids | None,
        settings: Settings,
        parameters: Mapping[str, Any],
        warm: Record | None,
    ) -> None:
        started = self._last_saved = time.monotonic()
        self._columns, self._ids, self._warm = columns, ids, warm
        seed = draw_seed(parameters["random_state"]) if warm is None else _chain_of(warm).seed
        self._chain = Chain(seed, _lasting_settings(settings), _digest(counts), {})
        if warm is not None and (difference := _difference(_chain_of(warm), self._chain)):
            raise ValueError(
                f"warm_start cannot continue the last fit, which had {difference}. Set "
                "warm_start=False to start afresh, or add new documents with partial_fit."
            )
        origin = self._read_checkpoint(parameters) or warm
        if origin is None:
            self._trainer = _training.start(counts, settings, seed)
        else:
            self._chain = replace(self._chain, seed=_chain_of(origin).seed)
            self._trainer = _training.resume(counts, settings, _chain_of(origin).state)
        super().__init__(self._trainer, parameters, started)
        if warm is not None:
            self._last_sweep += len(warm.history)
        if origin is not None and len(origin.history):
            self._history = origin.history.tolist()
            self._started -= self._history[-1][2]

    def sweep_to_the_end(self) -> None:
        super().sweep_to_the_end()
        self._write_checkpoint()

    def record(self) -> Record:
        """The model as it stands."""
        chain = replace(self._chain, state=self._trainer.state())
        fitted = self._trainer.result()
        labels = {} if self._warm is None else _follow_labels(self._warm, fitted)
        return Record(fitted, self._columns, labels, self._ids, self.history(), chain)

    def _after_sweep(self) -> None:
        if time.monotonic() - self._last_saved >= self._parameters["checkpoint_interval"]:
            self._write_checkpoint()

    def _read_checkpoint(self, parameters: Mapping[str, Any]) -> Record | None:
        path = parameters["checkpoint"]
        if path is None or not _archive.check_writable(path).exists():
            return None
        record, _ = _storage.load(path)
        if record.chain is None:
            difference: str | None = "no training state"
        else:
            difference = _difference(record.chain, self._chain)
            has_fixed_seed = self._warm is not None or is_integer(parameters["random_state"])
            if not difference and has_fixed_seed and record.chain.seed != self._chain.seed:
                difference = "another random_state"
        if difference:
            raise ValueError(
                f"The checkpoint {os.fspath(path)} is of a fit with {difference}. Delete it or "
                "choose another path."
            )
        is_behind = self._warm is not None and len(record.history) <= len(self._warm.history)
        return None if is_behind else record

    def _write_checkpoint(self) -> None:
        path = self._parameters["checkpoint"]
        if path is None:
            return
        record = replace(self.record(), columns=_storable(self._columns))
        try:
            _storage.save(path, record, self._parameters)
        except OSError as error:
            message = f"The checkpoint could not be written ({error}). The fit goes on."
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        self._last_saved = time.monotonic()


def _chain_of(record: Record) -> Chain:
    if record.chain is None:
        raise ValueError(
            "warm_start needs training state, which a model lacks after prune, partial_fit, a "
            "Dask fit or save(training_state=False). Set warm_start=False to start afresh."
        )
    return record.chain


def _lasting_settings(settings: Settings) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(settings).items()
        if name not in ("tol", "n_threads")
    }


def _digest(counts: sparse.csr_array) -> str:
    digest = hashlib.sha256()
    for part in (counts.shape, counts.indptr, counts.indices, counts.data):
        digest.update(np.ascontiguousarray(part, dtype="<i4").data)
    return digest.hexdigest()


def _difference(old: Chain, new: Chain) -> str | None:
    if old.digest != new.digest:
        return "other documents"
    for name, value in new.settings.items():
        if (previous := old.settings.get(name)) != value:
            return f"{name}={'auto' if previous is None else previous!r}"
    return None


def _follow_labels(old: Record, new: Fitted) -> dict[int, str]:
    """More sweeps may renumber topics, so a label goes where most of its documents went."""
    before, after = old.fitted.paths, new.paths
    if before is None or after is None or before.shape != after.shape:
        return {}
    labels = {}
    for topic, label in old.labels.items():
        shared = np.bincount(after[before == topic], minlength=len(new.parent))
        heir = int(shared.argmax())
        if 2 * shared[heir] > max(old.fitted.n_documents[topic], new.n_documents[heir]):
            labels[heir] = label
    return labels


def _storable(columns: Columns) -> Columns:
    """Resuming counts the text again, so a checkpoint can do without a custom tokeniser."""
    if columns.vectorizer is not None:
        try:
            vectorizer_to_json(columns.vectorizer)
        except ValueError:
            return replace(columns, vectorizer=None)
    return columns
