"""`fit` and `partial_fit`, from the user's input to the new record."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from hlda._core.settings import Settings
from hlda._fit import diagnostics
from hlda._fit.checkpoint import Checkpoint, Identity
from hlda._fit.loop import Loop
from hlda._fit.steering import Steering, steer_growth
from hlda._input.corpus import Documents
from hlda._input.documents import as_text
from hlda._input.embeddings import new_vectors, vectors_for
from hlda._input.matrices import require_tokens
from hlda._input.parameters import check_parameters, draw_seed, warn_of_unused
from hlda._model.labelling import described
from hlda._model.naming import follow_labels
from hlda._model.record import Chain, Record
from hlda._training.growth import Growth
from hlda._training.trainer import resume, start
from hlda._utils.arguments import is_integer
from hlda.text._tokenising import has_settings_of

Parameters = Mapping[str, Any]
Publish = Callable[[Record], object]  # takes the result, on Ctrl-C too


def fit(
    X: Any,
    vocabulary: Any,
    embeddings: Any,
    labels: Any,
    parameters: Parameters,
    last: Record | None,
    publish: Publish,
) -> Documents:
    """Start a chain, or continue a checkpoint or, under `warm_start`, the `last` model."""
    settings = check_parameters(parameters)
    warn_of_unused(parameters)
    steering, texts = Steering.of(parameters, labels, X), as_text(X)
    warm, checkpoint = last if parameters["warm_start"] else None, Checkpoint(parameters)
    vectors = new_vectors(texts, embeddings, parameters["encoder"], settings.method)
    seed = _seed_of(warm) if warm else draw_seed(parameters["random_state"])
    fixed_seed = seed if warm or is_integer(parameters["random_state"]) else None

    def identify(documents: Documents) -> Identity:
        guidance = steering.guidance(documents.counts, documents.columns)
        return Identity.of(documents.counts, settings, fixed_seed, documents.vectors, guidance)

    def reads_like(record: Record) -> bool:
        return has_settings_of(record.columns.vectorizer, parameters["vectorizer"], texts or [])

    documents = None
    if warm is not None:
        documents = _read_like(warm, X, vocabulary).with_vectors(vectors)
        has_other_terms = warm.columns.vectorizer is not None and texts and not reads_like(warm)
        _refuse(has_other_terms and "another vectorizer")
        _refuse(identify(documents).difference(warm.chain))
    elif (saved := checkpoint.saved) and texts is not None and reads_like(saved):
        # The checkpoint's own vectorizer, since a later release may split text otherwise.
        documents = _read_like(saved, X, None).with_vectors(vectors)
        if identify(documents).difference(saved.chain):
            documents = None
    if documents is None:
        documents = Documents.in_new_columns(X, parameters["vectorizer"], vocabulary)
        require_tokens(documents.counts, "to fit a tree")
        documents = documents.with_vectors(vectors)

    checkpoint.claim(identity := identify(documents))
    _train(documents, settings, seed, steering, identity, warm, checkpoint, parameters, publish)
    return documents


def grow(
    X: Any,
    vocabulary: Any,
    embeddings: Any,
    labels: Any,
    parameters: Parameters,
    record: Record,
    publish: Publish,
) -> None:
    """Add a batch to a fitted tree."""
    settings = check_parameters(parameters)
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
    batch = Documents.in_more_columns(X, record.columns, record.n_terms, vocabulary)
    seed = draw_seed(parameters["random_state"], int(record.fitted.n_documents[0]))
    vectors = vectors_for(record.fitted, batch.texts, embeddings, parameters["encoder"])
    record, extend = steer_growth(record, batch.counts, batch.columns, parameters, labels)
    batch = batch.with_vectors(vectors)
    growth = Growth(record.fitted, batch.counts, settings, seed, batch.vectors, extend)
    fitted = Loop({**parameters, "callback": None}).run(growth, growth.result)
    grown = replace(record, fitted=fitted, columns=batch.columns, ids=batch.ids, chain=None)
    publish(described(grown, batch.texts))


def _train(
    documents: Documents,
    settings: Settings,
    seed: int,
    steering: Steering,
    identity: Identity,
    warm: Record | None,
    checkpoint: Checkpoint,
    parameters: Parameters,
    publish: Publish,
) -> None:
    earlier = [record for record in (warm, checkpoint.saved) if record]
    origin = max(earlier, key=lambda record: len(record.history), default=None)
    counts, vectors, loop = documents.counts, documents.vectors, Loop(parameters)
    guidance = steering.guidance(counts, documents.columns)
    if origin is None or origin.chain is None:
        trainer = start(counts, settings, seed, vectors, guidance)
    else:
        seed = origin.chain.seed
        trainer = resume(counts, settings, origin.chain.state, vectors, guidance)
        loop.continue_from(origin.history, len(warm.history) if warm else 0)

    def so_far() -> Record:
        chain = Chain(seed, identity.settings, identity.digest, trainer.state())
        fitted, labels = trainer.result()
        for named in reversed(earlier):
            labels |= follow_labels(named, fitted)
        record = Record(fitted, documents.columns, labels, documents.ids, loop.history(), chain)
        return replace(record, reading=origin.reading) if origin else record

    published: list[Record] = []

    def keep(record: Record) -> Record:
        published[:] = [record]
        publish(record)
        return record

    try:
        result = loop.run(trainer, lambda: keep(so_far()), partial(checkpoint.write_if_due, so_far))
        if documents.texts is not None:  # last, so that Ctrl-C here loses only the phrases
            result = keep(described(result, documents.texts))
    finally:
        if published:
            checkpoint.write(*published)

    loop.warn_if_unconverged()
    steering.warn(result, counts, parameters["outline"])
    if guidance is None:  # otherwise the shape is the user's
        diagnostics.warn_of_shape(result.fitted, settings)
    if (distinct := trainer.distinct) is not None:
        diagnostics.note_what_was_set_aside(distinct, documents.columns.vectorizer)
        if guidance is None:
            diagnostics.warn_of_mixed_leaves(result, distinct, settings)


def _read_like(record: Record, X: Any, vocabulary: Any) -> Documents:
    return Documents.in_columns(X, record.columns, record.n_terms).with_vocabulary(vocabulary)


def _seed_of(warm: Record) -> int:
    if warm.chain is None:
        raise ValueError(
            "warm_start needs training state, which a model lacks after prune, edit, "
            "partial_fit, a Dask fit or save(training_state=False). Set warm_start=False to "
            "start afresh."
        )
    return warm.chain.seed


def _refuse(difference: object) -> None:
    if difference:
        raise ValueError(
            f"warm_start cannot continue the last fit, which had {difference}. Set "
            "warm_start=False to start afresh, or add new documents with partial_fit."
        )
