"""Where `hlda fit` keeps its work, so that neither a fit nor the model before it is lost."""

from __future__ import annotations

import shutil
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hlda._core.fitted import Fitted
from hlda._estimator import HierarchicalLDA, adopt, counts_of, record_of
from hlda._fit.checkpoint import OtherFitWarning
from hlda._io.model_file import load_without_vectorizer
from hlda._model.naming import follow_labels
from hlda._model.record import Record
from hlda._utils.files import replacing
from hlda.cli._inputs import reading_options
from hlda.cli._messages import warn
from hlda.cli._paths import Target, check_outputs

_MOST_LABELS_NAMED = 10


class Destination:
    """Only a finished fit replaces a model. An unfinished one goes beside it, as MODEL.partial."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments, self._output = arguments, Path(arguments.output)
        self._partial = Path(f"{arguments.output}.partial")
        check_outputs(Namespace(**vars(arguments), partial=Target(self._partial)))
        named = arguments.checkpoint or (arguments.output if arguments.resume else None)
        if named is None and arguments.checkpoint_interval is not None:
            raise ValueError("--checkpoint-interval needs --checkpoint FILE.")
        self._origin = None if named is None else Path(named)
        if self._is_output(self._origin) and self._partial.is_file():
            self._origin = self._partial
        self._continues = self._origin is not None and self._origin.is_file()
        if arguments.resume and not self._continues:
            raise ValueError(f"There is nothing to resume: {named} does not exist.")

    @contextmanager
    def keeping_the_work(self, model: HierarchicalLDA) -> Iterator[None]:
        """Fit `model` within this. It resumes what there is to resume, and survives Ctrl-C."""
        checkpoint = self._origin
        is_copy = self._continues and self._is_output(checkpoint)
        if is_copy:  # a fit keeps rewriting its checkpoint
            load_without_vectorizer(self._output)  # so that an error names the user's file
            with open(self._output, "rb") as old, replacing(self._partial) as copy:
                shutil.copyfileobj(old, copy)
            checkpoint = self._partial
        model.set_params(checkpoint=checkpoint)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", OtherFitWarning)
                yield
        except KeyboardInterrupt:
            if not model.__sklearn_is_fitted__():
                raise
            is_taken = self._output.exists() or self._partial.exists()
            path = self._partial if is_taken else self._output
            self._remembering(model).save(path)
            raise KeyboardInterrupt(
                f"The tree after {model.n_iter_} sweeps is in {path}. Add --resume to continue."
            ) from None
        except OtherFitWarning as warning:
            fault = (
                str(warning).rpartition(" Using ")[0].replace(str(checkpoint), str(self._origin))
            )
            remedy = "Delete it or choose another path"
            if self._arguments.checkpoint is None:
                remedy = "Give the same input and options, or leave out --resume"
            raise ValueError(f"{fault} {remedy}.") from None
        finally:
            if is_copy and not model.__sklearn_is_fitted__():
                self._partial.unlink()

    def save(self, model: HierarchicalLDA, documents: Any) -> None:
        """Write the finished model. A continued fit keeps the labels of the model it replaces."""
        old, lost = self._replaced(), []
        if old is not None and old.labels:
            if self._continues:
                model.set_labels(_inherited_labels(old, model, documents))
            kept = set(record_of(model).labels.values())
            lost = [label for label in old.labels.values() if label not in kept]
        self._remembering(model).save(self._output, training_state=not self._arguments.small)
        self._partial.unlink(missing_ok=True)
        if lost:
            more = ", ..." * (len(lost) > _MOST_LABELS_NAMED)
            named = ", ".join(map(repr, lost[:_MOST_LABELS_NAMED]))
            warn(f"The new tree lacks labels that {self._output} had: {named}{more}.")

    def _is_output(self, path: Path | None) -> bool:
        return path is not None and path.resolve() == self._output.resolve()

    def _replaced(self) -> Record | None:
        with suppress(ValueError, OSError):  # there is no file, or it is no model
            return load_without_vectorizer(self._output)
        return None

    def _remembering(self, model: HierarchicalLDA) -> HierarchicalLDA:
        record = record_of(model)
        reading = record.reading | reading_options(self._arguments)
        return adopt(model, replace(record, reading=reading))


def _inherited_labels(old: Record, model: HierarchicalLDA, documents: Any) -> dict[int, str]:
    new = record_of(model)
    if old.fitted.counts.shape[1] != new.fitted.counts.shape[1] or not np.array_equal(
        np.asarray(old.columns.vocabulary), np.asarray(new.columns.vocabulary)
    ):
        return {}
    if _is_same_tree(old.fitted, new.fitted):
        return old.labels
    if old.fitted.paths is None:  # saved with --small
        paths = old.paths_to(old.predictor.infer(counts_of(model, documents)).leaf)
        old = replace(old, fitted=replace(old.fitted, paths=paths))
    return follow_labels(old, new.fitted)


def _is_same_tree(one: Fitted, other: Fitted) -> bool:
    return np.array_equal(one.parent, other.parent) and not (one.counts != other.counts).nnz
