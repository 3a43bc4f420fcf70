"""One call of `fit` or `partial_fit`, from the user's input to the new record."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from hlda._core.columns import Columns
from hlda._core.settings import Settings
from hlda._fit import diagnostics
from hlda._fit.checkpoint import Checkpoint, Identity
from hlda._fit.loop import Loop
from hlda._fit.steering import Steering, steer_growth
from hlda._input.documents import (
    as_text,
    check_vocabulary,
    count_all_terms,
    count_known_terms,
    ids_of,
    read_new,
)
from hlda._input.embeddings import matched, new_vectors, vectors_for
from hlda._input.matrices import require_tokens
from hlda._input.parameters import check_parameters, draw_seed, warn_of_unused
from hlda._model.labelling import described
from hlda._model.naming import follow_labels
from hlda._model.record import Chain, Record
from hlda._training import steered
from hlda._training.growth import Growth
from hlda._utils.arguments import is_integer
from hlda._utils.progress import showing_progress
from hlda.text._tokenising import has_settings_of


@dataclass(frozen=True)
class Job:
    X: Any
    vocabulary: Any
    parameters: Mapping[str, Any]
    last: Record | None  # the estimator's model so far
    count_as_last: Callable[[Any], sparse.csr_array]  # counts in that model's columns
    adopt: Callable[[Record], object]  # takes the result, on Ctrl-C too
    embeddings: Any = None
    labels: Any = None

    def fit(self) -> sparse.csr_array:
        """Start a chain, or continue a warm or checkpointed one. Returns the counts."""
        parameters, settings = self.parameters, self._settings
        warn_of_unused(parameters)
        steering = self._steering
        warm, checkpoint = self.last if parameters["warm_start"] else None, Checkpoint(parameters)
        with showing_progress(parameters["verbose"]):
            counts, columns, seed, identity = self._read(warm, checkpoint.saved)
            checkpoint.claim(identity)
            origin = max(
                filter(None, [warm, checkpoint.saved]),
                key=lambda record: len(record.history),
                default=None,
            )
            loop = Loop(parameters)
            guidance = steering.guidance(counts, columns)
            if origin is None or origin.chain is None:
                trainer = steered.start(counts, settings, seed, self.vectors, guidance)
            else:
                state, seed = origin.chain.state, origin.chain.seed
                trainer = steered.resume(counts, settings, state, self.vectors, guidance)
                loop.continue_from(origin.history, len(warm.history) if warm else 0)

            def record() -> Record:
                chain = Chain(seed, identity.settings, identity.digest, trainer.state().to_arrays())
                fitted, labels = steered.named_result(trainer)
                for named in filter(None, [checkpoint.saved, warm]):
                    labels |= follow_labels(named, fitted)
                reading = origin.reading if origin else {}
                return Record(
                    fitted, columns, labels, ids_of(self.X), loop.history(), chain, reading=reading
                )

            published: list[Record] = []

            def publish(result: Record) -> Record:
                published[:] = [result]
                self.adopt(result)
                return result

            try:
                keep = partial(checkpoint.write_if_due, record)
                result = loop.run(trainer, lambda: publish(record()), keep)
                if self._texts is not None:  # last, so that Ctrl-C here loses only the phrases
                    result = publish(described(result, self._texts))
            finally:
                if published:
                    checkpoint.write(*published)
        loop.warn_if_unsettled("Raise max_iter or tol, or continue it with warm_start=True")
        steering.warn(result, counts, parameters["outline"])
        if guidance is None:  # otherwise the shape is the user's
            diagnostics.warn_of_shape(result.fitted, settings)
        if (distinct := trainer.distinct) is not None:
            diagnostics.note_what_was_set_aside(distinct, columns.vectorizer)
            if guidance is None:
                diagnostics.warn_of_mixed_leaves(result, distinct, settings)
        return counts

    def grow(self) -> None:
        settings, record = self._settings, self.last
        assert record is not None
        if record.fitted.profiles is None:
            raise ValueError(
                "partial_fit needs training state, which this model lacks. Load a file that was "
                "saved with training_state=True, or call fit."
            )
        if not settings.finds_depth and settings.depth != record.tree.depth:
            raise ValueError(
                f"depth is {settings.depth}, but the fitted tree has {record.tree.depth} levels. "
                "Call fit to change it."
            )
        with showing_progress(self.parameters["verbose"]):
            if record.columns.vectorizer is not None and self._texts is not None:
                counts, columns = count_all_terms(self._texts, record.columns, self.vocabulary)
            else:
                counts, columns = self._in_columns_of(record)
            seed = draw_seed(self.parameters["random_state"], int(record.fitted.n_documents[0]))
            encoder = self.parameters["encoder"]
            vectors = vectors_for(record.fitted, self._texts, self.embeddings, encoder)
            record, extend = steer_growth(record, counts, columns, self.parameters, self.labels)
            growth = Growth(record.fitted, counts, settings, seed, matched(vectors, counts), extend)
            fitted = Loop({**self.parameters, "callback": None}).run(growth, growth.result)
            grown = replace(record, fitted=fitted, columns=columns, ids=ids_of(self.X), chain=None)
            self.adopt(described(grown, self._texts))

    @cached_property
    def vectors(self) -> np.ndarray | None:
        """The unit vectors that `fit` goes by."""
        encoder, method = self.parameters["encoder"], self._settings.method
        return new_vectors(self._texts, self.embeddings, encoder, method)

    @cached_property
    def _settings(self) -> Settings:
        return check_parameters(self.parameters)

    @cached_property
    def _steering(self) -> Steering:
        return Steering.of(self.parameters, self.labels, self.X)

    @cached_property
    def _texts(self) -> list[Any] | None:
        return as_text(self.X)

    def _read(
        self, warm: Record | None, saved: Record | None
    ) -> tuple[sparse.csr_array, Columns, int, Identity]:
        """The counts, what their columns mean, the seed, and what tells this fit from others."""
        if warm is not None:
            return self._read_again(warm)
        random_state = self.parameters["random_state"]
        seed = draw_seed(random_state)
        fixed_seed = seed if is_integer(random_state) else None
        if saved is not None and self._texts is not None and self._would_read_as(saved):
            # The checkpoint's own vectorizer, since a later release may split text otherwise.
            counts = count_known_terms(self._texts, saved.columns)
            identity = self._identity(counts, saved.columns, fixed_seed)
            if not identity.difference(saved.chain):
                return counts, saved.columns, seed, identity
        counts, columns = read_new(self.X, self.parameters["vectorizer"], self.vocabulary)
        require_tokens(counts, "to fit a tree")
        return counts, columns, seed, self._identity(counts, columns, fixed_seed)

    def _read_again(self, warm: Record) -> tuple[sparse.csr_array, Columns, int, Identity]:
        if warm.chain is None:
            raise ValueError(
                "warm_start needs training state, which a model lacks after prune, edit, "
                "partial_fit, a Dask fit or save(training_state=False). Set warm_start=False to "
                "start afresh."
            )
        counts, columns = self._in_columns_of(warm)
        identity = self._identity(counts, columns, warm.chain.seed)
        difference = identity.difference(warm.chain)
        if columns.vectorizer is not None and self._texts and not self._would_read_as(warm):
            difference = "another vectorizer"
        if difference:
            raise ValueError(
                f"warm_start cannot continue the last fit, which had {difference}. Set "
                "warm_start=False to start afresh, or add new documents with partial_fit."
            )
        return counts, columns, warm.chain.seed, identity

    def _identity(self, counts: sparse.csr_array, columns: Columns, seed: int | None) -> Identity:
        vectors, guidance = matched(self.vectors, counts), self._steering.guidance(counts, columns)
        return Identity.of(counts, self._settings, seed, vectors, guidance)

    def _would_read_as(self, record: Record) -> bool:
        return has_settings_of(
            record.columns.vectorizer, self.parameters["vectorizer"], self._texts or []
        )

    def _in_columns_of(self, record: Record) -> tuple[sparse.csr_array, Columns]:
        counts, columns = self.count_as_last(self.X), record.columns
        if self.vocabulary is None:
            return counts, columns
        terms = check_vocabulary(self.vocabulary, counts.shape[1])
        if columns.vocabulary is not None and not np.array_equal(terms, columns.vocabulary):
            raise ValueError("vocabulary differs from the terms that the model was fitted with.")
        return counts, replace(columns, vocabulary=terms)
