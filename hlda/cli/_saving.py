"""Where `hlda fit` keeps its work, so that neither a fit nor the model before it is lost."""

from __future__ import annotations

import shutil
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import hlda
from hlda.cli._files import check_outputs, model_at
from hlda.cli._inputs import Reading
from hlda.cli._options import Target
from hlda.utils import replacing

if TYPE_CHECKING:
    from hlda.readers import Corpus
    from hlda.serving import Model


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

    def continued(self) -> Model | None:
        """The unfinished fit that this one goes on from."""
        return None if self._origin is None else model_at(self._origin)

    @contextmanager
    def keeping_the_work(self, model: hlda.HierarchicalLDA, reading: Reading) -> Iterator[None]:
        """Fit `model` within this. It resumes what there is to resume, and survives Ctrl-C."""
        checkpoint = self._origin
        is_copy = self._continues and self._is_output(checkpoint)
        if is_copy:  # a fit keeps rewriting its checkpoint
            hlda.serving.Model(self._output)  # so that an error names the user's file
            with open(self._output, "rb") as old, replacing(self._partial) as copy:
                shutil.copyfileobj(old, copy)
            checkpoint = self._partial
        model.set_params(checkpoint=checkpoint)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", hlda.CheckpointWarning)
                yield
        except KeyboardInterrupt:
            if not model.__sklearn_is_fitted__():
                raise
            is_taken = self._output.exists() or self._partial.exists()
            path = self._partial if is_taken else self._output
            model.save(path, reading=reading)
            raise KeyboardInterrupt(
                f"The tree after {model.n_iter_} sweeps is in {path}. Add --resume to continue."
            ) from None
        except hlda.CheckpointWarning as warning:
            fault = f"The checkpoint {self._origin} is of a fit with {warning.difference}."
            remedy = "Delete it or choose another path"
            if self._arguments.checkpoint is None:
                remedy = "Give the same input and options, or leave out --resume"
            raise ValueError(f"{fault} {remedy}.") from None
        finally:
            if is_copy and not model.__sklearn_is_fitted__():
                self._partial.unlink()

    def save(self, model: hlda.HierarchicalLDA, corpus: Corpus, reading: Reading) -> None:
        """Write the finished model. A continued fit keeps the labels of the model it replaces."""
        old = model_at(self._output) if self._continues else None
        if old is not None and old.tree.custom_labels:
            model.set_labels(_inherited_labels(old, model, corpus))
        model.save(self._output, training_state=not self._arguments.small, reading=reading)
        self._partial.unlink(missing_ok=True)

    def _is_output(self, path: Path | None) -> bool:
        return path is not None and path.resolve() == self._output.resolve()


def _inherited_labels(old: Model, model: hlda.HierarchicalLDA, corpus: Corpus) -> dict[int, str]:
    """Each label of the old tree, for the new topic that has mostly the same documents."""
    tree, labels = model.tree_, old.tree.custom_labels
    if not np.array_equal(np.asarray(old.tree.vocabulary), np.asarray(tree.vocabulary)):
        return {}
    if (
        np.array_equal(old.tree.parent, tree.parent)
        and old.tree.counts.shape == tree.counts.shape
        and not (old.tree.counts != tree.counts).nnz
    ):
        return labels
    before = old.place(corpus.documents, vocabulary=corpus.vocabulary).paths
    after, inherited = model.predict_path(corpus.documents), {}
    for topic, label in labels.items():
        level = old.tree.level[topic]
        if level < tree.depth:
            was_in = before[:, level] == topic
            shared = np.bincount(after[was_in, level] + 1, minlength=len(tree) + 1)[1:]
            heir = int(shared.argmax())
            if 2 * shared[heir] > max(was_in.sum(), np.sum(after[:, level] == heir)):
                inherited[heir] = label
    return inherited
