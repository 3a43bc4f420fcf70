"""Fitting a corpus that is too large for memory, on one machine."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from hlda import readers
from hlda._estimator import HierarchicalLDA, adopt, record_of, settings_of
from hlda._fit.checkpoint import Checkpoint, Identity
from hlda._input.corpus import Documents
from hlda._input.parameters import draw_seed
from hlda._model.record import Chain, Record
from hlda._utils.arguments import is_integer
from hlda._utils.files import StrPath
from hlda._utils.progress import showing_progress
from hlda.streaming._joining import Joining, at, is_streamed
from hlda.streaming._sampling import Sample, take_sample
from hlda.text._tokenising import has_settings_of

__all__ = ["Sample", "fit", "take_sample"]


def fit(
    estimator: HierarchicalLDA,
    source: StrPath | Callable[[], Iterable[Any]],
    *,
    vocabulary: Any = None,
    sample: Sample | None = None,
    labels: Any = None,
) -> HierarchicalLDA:
    """Fit `estimator` in memory that hardly grows with the corpus, and return it.

    The source is read up to four times. A fair sample gives the terms and the tree, the other
    documents are counted into it, and those that went to Other are searched for further subjects.
    If the sample is not the whole source, the model has no `paths_`. On Ctrl-C it holds the
    documents so far, and the KeyboardInterrupt goes on up.

    Parameters
    ----------
    estimator : HierarchicalLDA
        Its `checkpoint` resumes in the middle of the source.
    source : path or callable
        A file or folder for `hlda.readers`, or a function that returns the same batches at each
        call. A batch is a `Corpus`, or anything that ``estimator.fit`` takes.
    vocabulary : sequence of str, or a mapping between terms and columns, optional
        The names of the columns of counts; by default the batches' own.
    sample : Sample, optional
        What `take_sample` took of the same batches, which saves the first reading.
    labels : sequence, optional
        As for ``estimator.fit``, with one entry for each document of `sample`.
    """
    if not isinstance(estimator, HierarchicalLDA):
        raise ValueError(f"estimator must be a HierarchicalLDA; got {type(estimator).__name__}.")
    settings_of(estimator)  # refuse bad settings before a long read
    if isinstance(source, str | os.PathLike):
        source = partial(readers.read_batches, source, batch_size=1000)
    if not callable(source):
        raise ValueError(
            "source is read twice or more, so it must be a path or a function that returns the "
            f"batches; got {type(source).__name__}."
        )
    if sample is None:
        if labels is not None:
            raise ValueError("labels are those of a sample: pass the one from take_sample too.")
        with showing_progress(estimator.verbose):
            sample = take_sample(source())
    _fit_in_passes(estimator, sample, source, vocabulary, labels)
    return estimator


def _fit_in_passes(
    model: HierarchicalLDA,
    sample: Sample,
    batches: Callable[[], Iterable[Any]],
    vocabulary: Any,
    labels: Any,
) -> None:
    vocabulary = sample.corpus.vocabulary if vocabulary is None else vocabulary
    if sample.is_whole:
        model.fit(sample.corpus.documents, vocabulary=vocabulary, labels=labels)
        return
    parameters, identity = model.get_params(deep=False), _identity(model, sample, labels)
    checkpoint = Checkpoint(parameters)
    if is_streamed(checkpoint.saved):
        checkpoint.claim(identity)
    if (record := _resumed(checkpoint.saved, model, sample)) is None:
        record = record_of(model.fit(sample.corpus.documents, vocabulary=vocabulary, labels=labels))
        chain = record.chain
        assert chain is not None
        checkpoint = Checkpoint(parameters)
        checkpoint.claim(Identity(chain.digest, chain.settings, chain.seed))
        chain = Chain(chain.seed, identity.settings, identity.digest, {})
        record = at(replace(record, answers=record.answers.totals(), ids=None, chain=chain), 0)
    try:
        with showing_progress(model.verbose):
            for record in Joining(model, sample, batches).records(record):  # noqa: B020
                checkpoint.write_if_due(lambda: record)  # noqa: B023
    finally:
        adopt(model, record)
        checkpoint.write(record)


def _identity(model: HierarchicalLDA, sample: Sample, labels: Any) -> Identity:
    """Of what the user gave, since a fit that resumes neither counts nor encodes the sample."""
    seed = draw_seed(model.random_state) if is_integer(model.random_state) else None
    settings = Identity.of(sparse.csr_array((0, 0)), settings_of(model), seed).settings
    guidance = ascii((model.outline, model.new_branches, labels)).encode()
    encoder = model.encoder if isinstance(model.encoder, str) else type(model.encoder).__name__
    digest = sample._digest if model.encoder is None else f"{sample._digest} {encoder}"
    return Identity(digest, settings | {"guidance": hashlib.sha256(guidance).hexdigest()}, seed)


def _resumed(saved: Record | None, model: HierarchicalLDA, sample: Sample) -> Record | None:
    """`saved`, if it is a fit past its sample that reads text as `model` would."""
    if saved is None or not is_streamed(saved):
        return None
    texts, columns = sample.corpus.documents, saved.columns
    if not isinstance(texts, list) or has_settings_of(columns.vectorizer, model.vectorizer, texts):
        return saved
    # A checkpoint lacks a vectorizer that holds code, so that is fitted again.
    columns = Documents.in_new_columns(texts, model.vectorizer, None).columns
    is_same = np.array_equal(np.asarray(columns.vocabulary), np.asarray(saved.columns.vocabulary))
    return replace(saved, columns=columns) if is_same else None
