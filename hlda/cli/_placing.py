"""A saved model that places documents. It does without scikit-learn, which is slow to import."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from hlda._inference import Inference
from hlda._input.documents import count_known_terms
from hlda._input.embeddings import matched, vectors_for
from hlda._input.encoders import is_encoder
from hlda._input.matrices import as_counts
from hlda._input.parameters import count_threads
from hlda._io import archive, model_file
from hlda._model.record import Record
from hlda.cli import _messages
from hlda.cli._inputs import read_batches, read_corpus, summarise
from hlda.cli._messages import say, warn
from hlda.readers import Corpus
from hlda.text._counting import counter_from_json

if TYPE_CHECKING:
    from hlda._estimator import HierarchicalLDA


class Placing:
    """The MODEL of a command, at work on its INPUT."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments, self._n_threads = arguments, count_threads(arguments.jobs)
        with model_file.naming_the_file(arguments.model):
            header, arrays = archive.read(arguments.model)
            stored = header.get("tokeniser")
            self._reads_text = stored is not None
            if isinstance(stored, dict) and stored.get("kind") == "text":
                self.record = model_file.from_parts({**header, "tokeniser": None}, arrays)
                terms: Any = self.record.columns.vocabulary
                self._counter = counter_from_json(stored, terms)
            else:
                self.record = model_file.from_parts(header, arrays)
                self._counter = partial(count_known_terms, columns=self.record.columns)
            saved = model_file.encoder_of(header)
        self._encoder = chosen_encoder(self.record, saved, arguments)

    def batches(self) -> Iterator[Corpus]:
        """The input in batches, with progress as they are used: the reader's bar, or lines."""
        arguments, n_documents, last_said = self._arguments, 0, time.monotonic()
        is_log = not arguments.quiet and not sys.stderr.isatty()
        for batch in read_batches(arguments, self.record.reading):
            yield batch
            n_documents += len(batch)
            if is_log and time.monotonic() - last_said >= _messages.SECONDS_BETWEEN_LINES:
                say(f"Placed {n_documents:,} documents")
                last_said = time.monotonic()
        if not arguments.quiet:
            say(summarise(n_documents, batch.notes))

    def documents(self, corpus: Corpus) -> Any:
        return _in_columns_of(self.record, self._reads_text, corpus, self._arguments.input)

    def place(self, documents: Any, vectors: np.ndarray | None = None) -> Inference:
        """Takes what `documents` gives, or pieces of it."""
        if isinstance(documents, list):
            texts, documents = documents, as_counts(self._counter(documents))
            if vectors is None:
                encoded = vectors_for(self.record.fitted, texts, None, self._encoder)
                vectors = matched(encoded, documents)
        return self.record.predictor.infer(documents, self._n_threads, vectors)


def chosen_encoder(record: Record, saved: str | None, arguments: Namespace) -> str | None:
    """The encoder that the options ask for, or else the model's own."""
    given, has_vectors = arguments.encoder, record.fitted.vector_sums is not None
    if given is None:
        return saved
    if given is not False and not is_encoder(given):
        raise ValueError("--encoder needs a model's name or folder.")
    if given and not has_vectors:
        raise ValueError(
            f"{arguments.model} was fitted without embeddings, so it cannot use an encoder. "
            "Give --encoder to hlda fit."
        )
    return given or None


def load_for(arguments: Namespace) -> tuple[HierarchicalLDA, dict[str, Any]]:
    """The model, set to run as the options say, and the saved values of what was set."""
    from hlda._estimator import load, record_of

    model = load(arguments.model)
    running = {
        "encoder": chosen_encoder(record_of(model), model.encoder, arguments),
        "n_jobs": arguments.jobs,
        "verbose": 0 if arguments.quiet else "auto",
    }
    saved = {name: getattr(model, name) for name in running}
    return model.set_params(**running), saved


def read_for(model: HierarchicalLDA, arguments: Namespace) -> tuple[Corpus, sparse.csr_array]:
    """The whole input, and its counts in the model's columns."""
    from hlda._estimator import counts_of, record_of, settings_of

    settings_of(model)
    corpus = read_corpus(arguments, record_of(model).reading)
    counts = _in_columns_of(
        record_of(model), model.vectorizer_ is not None, corpus, arguments.input
    )
    if isinstance(counts, list):
        counts = counts_of(model, counts)
    if not arguments.quiet:
        say(summarise(len(corpus), corpus.notes))
    warn_of_unknown(int(np.count_nonzero(np.diff(counts.indptr) == 0)), len(corpus))
    return corpus, counts


def _in_columns_of(record: Record, reads_text: bool, corpus: Corpus, source: str) -> Any:
    """Texts as they are, or counts in a model's columns: by name, if both sides have names."""
    documents, terms, n_terms = (
        corpus.documents,
        record.columns.vocabulary,
        record.fitted.counts.shape[1],
    )
    if not sparse.issparse(documents):
        if not reads_text and isinstance(documents[0], str):
            raise ValueError(f"The model was fitted on counts, but {source} holds text.")
        return documents
    shape = (len(corpus), n_terms)
    if terms is None or corpus.vocabulary is None:
        if reads_text or documents.shape[1] > n_terms:
            raise ValueError(
                f"The terms of {source} cannot be matched to the model's {n_terms:,}. Both need "
                "a vocabulary: see --vocabulary."
            )
        counts = sparse.csr_array((documents.data, documents.indices, documents.indptr), shape)
    elif list(terms) == corpus.vocabulary:
        counts = documents
    else:
        column_of = {term: column for column, term in enumerate(terms)}
        entries = documents.tocoo()
        found = np.array([column_of.get(term, -1) for term in corpus.vocabulary])[entries.col]
        known = found >= 0
        counts = sparse.csr_array((entries.data[known], (entries.row[known], found[known])), shape)
    return as_counts(counts)


def warn_of_unknown(n_unknown: int, n_rows: int, noun: str = "documents") -> None:
    if n_unknown:
        warn(f"{n_unknown:,} of {n_rows:,} {noun} have no term that the model knows.")
