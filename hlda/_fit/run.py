"""`fit` and `partial_fit`, from the user's input to the new record."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hlda._core.settings import Settings
from hlda._fit import diagnostics
from hlda._fit.checkpoint import Checkpoint, Identity
from hlda._fit.coding import with_found_topics
from hlda._fit.loop import Loop
from hlda._fit.publishing import grown, published
from hlda._fit.steering import Steering, steer_growth
from hlda._fit.updating import FEWEST_STRANGERS, updated, with_subjects
from hlda._input.corpus import Documents
from hlda._input.documents import as_text, check_index, ids_of
from hlda._input.embeddings import fit_vectors, vectors_for
from hlda._input.encoders import Stamp
from hlda._input.matrices import require_tokens
from hlda._input.parameters import check_parameters, draw_seed, warn_of_unused
from hlda._model.labelling import labelled
from hlda._model.placing import Placement, vectors_of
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
    check_index(ids_of(X), labels=labels, embeddings=embeddings)
    steering, texts = Steering.of(parameters, labels, X), as_text(X)
    warm, checkpoint = last if parameters["warm_start"] else None, Checkpoint(parameters)
    vectors, stamp = fit_vectors(texts, embeddings, parameters["encoder"], settings.method)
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
    _train(
        documents, stamp, settings, seed, steering, identity, warm, checkpoint, parameters, publish
    )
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
    check_index(batch.ids, labels=labels)
    batch = batch.with_vectors(vectors_of(record, batch, embeddings, parameters["encoder"]))
    record, extend, steering = steer_growth(record, batch.counts, batch.columns, parameters, labels)
    coding, n_threads = steering.coding(batch, record.labels), settings.n_threads
    # Left in, the rows of a dropped topic would grow it back.
    is_dropped = np.zeros(len(batch), bool)
    if record.placer.has_drops:
        is_dropped = record.placer.is_dropped(batch, Placement(record, batch, n_threads).as_fitted)
        is_dropped[coding.row] = False
    kept = batch.emptied(is_dropped)
    growth = Growth(record.fitted, kept.counts, settings, seed, kept.vectors, extend)
    fitted = Loop({**parameters, "callback": None}).run(growth, growth.result)
    record = grown(record, fitted, batch, coding, is_dropped, n_threads)
    publish(_labelled(record, batch, parameters["encoder"] if embeddings is None else None))


def update(X: Any, embeddings: Any, parameters: Parameters, record: Record) -> Record:
    """Add rows to a finished tree."""
    settings = check_parameters(parameters)
    if record.fitted.profiles is None or record.answers.hashes is None:
        raise ValueError(
            "update must know which rows the model has counted, and this one was saved small, "
            "streamed, fitted on Dask or saved by an earlier release. Fit it again, or use "
            "partial_fit."
        )
    return updated(record, _later(X, embeddings, parameters, record), settings.n_threads)


def worth_searching(other: np.ndarray, n_sampled: int, parameters: Parameters) -> np.ndarray:
    """A spread of the rows in Other, no larger than the sample; none if the shape is given."""
    is_open = check_parameters(parameters).branching is None and parameters["new_branches"]
    n_rows = min(len(other), n_sampled) if is_open and len(other) >= FEWEST_STRANGERS else 0
    return other[np.linspace(0, len(other) - 1, n_rows).astype(int)]


def search_other(X: Any, embeddings: Any, parameters: Parameters, record: Record) -> Record | None:
    """The model of a sample with the subjects that it missed, if rows of its Other show any.

    All rows must then be counted again, since any of them may suit a new subject.
    """
    batch, settings = _later(X, embeddings, parameters, record), check_parameters(parameters)
    n_rows = record.answers.n_rows
    n_passed_over = len(batch) * n_rows[record.is_leaf].sum() / n_rows[~record.is_leaf].sum()
    new = with_subjects(record, batch, settings.n_threads, n_passed_over)
    return new if len(new.tree) > len(record.tree) else None


def _later(X: Any, embeddings: Any, parameters: Parameters, record: Record) -> Documents:
    batch = Documents.in_more_columns(X, record.columns, record.n_terms, None)
    return batch.with_vectors(vectors_of(record, batch, embeddings, parameters["encoder"]))


def _train(
    documents: Documents,
    stamp: Stamp | None,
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
        trainer = start(counts, settings, seed, vectors, guidance, documents.columns.vocabulary)
    else:
        seed = origin.chain.seed
        trainer = resume(
            counts, settings, origin.chain.state, vectors, guidance, documents.columns.vocabulary
        )
        loop.continue_from(origin.history, len(warm.history) if warm else 0)

    def so_far(is_last: bool = False) -> Record:
        chain = Chain(seed, identity.settings, identity.digest, trainer.state())
        fitted, labels = trainer.result()
        if is_last:
            trainer.close()
        record = published(fitted, documents, steering.coding(documents, labels), settings)
        record, paths = replace(record, labels=labels), np.asarray(fitted.paths)
        if steering.new_branches and (
            found := with_found_topics(record, paths, documents, settings.n_threads)
        ):
            fitted, labels = found
            record = published(fitted, documents, steering.coding(documents, labels), settings)
        for named in reversed(earlier):
            labels |= _followed_labels(named, record)
        return replace(
            record,
            labels=labels,
            history=loop.history(),
            chain=chain,
            reading=origin.reading if origin else {},
            is_edited=any(named.is_edited for named in earlier),
            encoder_stamp=stamp,
        )

    kept: list[Record] = []

    def keep(record: Record) -> Record:
        kept[:] = [record]
        publish(record)
        return record

    try:
        result = loop.run(
            trainer, lambda: keep(so_far(is_last=True)), partial(checkpoint.write_if_due, so_far)
        )
        if documents.texts is not None:  # last, so that Ctrl-C here loses only the phrases
            result = keep(_labelled(result, documents, parameters["encoder"]))
    finally:
        if kept:
            checkpoint.write(*kept)

    loop.warn_if_unconverged()
    steering.warn(result, counts, parameters["outline"])
    if guidance is None:  # otherwise the shape is the user's
        diagnostics.warn_of_shape(result.fitted, settings)
    if (distinct := trainer.distinct) is not None:
        diagnostics.note_what_was_set_aside(distinct, result)
        if guidance is None:
            diagnostics.warn_of_mixed_leaves(result, distinct, settings)


def _labelled(record: Record, documents: Documents, encoder: Any) -> Record:
    leaves = np.asarray(record.tree.paths)[:, -1]
    stamp = record.encoder_stamp

    def encode(names: list[str]) -> Any:
        return vectors_for(record.fitted, names, None, encoder, stamp)

    # An object with no fingerprint looks its texts up, and has no vectors for names.
    can_encode = encoder is not None and stamp is not None and stamp["fingerprint"] is not None
    return labelled(record, documents.texts, leaves, encode if can_encode else None)


def _followed_labels(old: Record, new: Record) -> dict[int, str]:
    """More sweeps may renumber topics, so a label goes where most of its documents went."""
    before, after = old.tree.paths, new.tree.paths
    if before is None or after is None or before.shape != after.shape:
        return {}
    labels = {}
    for topic, label in old.labels.items():
        shared = np.bincount(after[(before == topic) & (after >= 0)], minlength=len(new.tree))
        heir = int(shared.argmax())
        if 2 * shared[heir] > max(old.tree.n_documents[topic], new.tree.n_documents[heir]):
            labels[heir] = label
    return labels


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
