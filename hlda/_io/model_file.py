"""A fitted model as a file. docs/saving.md describes the format.

What needs scikit-learn is imported on use, so that `load` does not wait for it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from hlda._core.columns import Columns, Ids, StoredTokeniser, check_vocabulary
from hlda._core.settings import MAX_TERMS
from hlda._encoders.files import SavedName
from hlda._input.encoders import checked_stamp, name_of
from hlda._input.outline import plain_outline
from hlda._io import archive, stored_placer, stored_tree
from hlda._io.legacy import migrated
from hlda._model.record import Answers, AutomaticLabel, Chain, Record
from hlda._utils.arguments import check_integer, is_integer
from hlda._utils.files import StrPath
from hlda.text._counting import counter_from_json

# Functions are not data, and a file must not choose where a later fit writes.
_UNSAVED_PARAMETERS = ("callback", "checkpoint", "vectorizer")
_STATE = "state/"
OWN_VECTORIZER = object()  # as a parameter: one with the settings of the fitted vectorizer


def save(path: StrPath, record: Record, parameters: Mapping[str, Any]) -> None:
    header, arrays = to_parts(record)
    settings = {
        "parameters": _parameters_to_json(parameters),
        "default_tokeniser": parameters["vectorizer"] is None,
    }
    archive.write(path, settings | header, arrays)


def load(path: StrPath) -> tuple[Record, dict[str, Any]]:
    """The checked record, and the saved parameters, which the caller checks."""
    with naming_the_file(path):
        header, arrays = archive.read(path)
        record = from_parts(header, arrays)
        return record, _read_parameters(header, record.columns)


def to_parts(record: Record) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The record as a header of JSON values, and named arrays."""
    from hlda.text._tokenising import vectorizer_to_json

    columns, chain, ids = record.columns, record.chain, record.ids
    arrays = {**stored_tree.to_arrays(record.fitted), "history": record.history}
    arrays |= stored_placer.to_arrays(record.placer, record.answers, record.fitted)
    header: dict[str, Any] = {
        "version": archive.VERSION,
        "n_terms": int(record.fitted.counts.shape[1]),
        "vocabulary": _plain(columns.vocabulary),
        "feature_names": _plain(columns.feature_names),
        "tokeniser": None if columns.vectorizer is None else vectorizer_to_json(columns.vectorizer),
        "n_unknown": columns.n_unknown,
        "skips_non_answers": columns.skips_non_answers,
        "encoder_stamp": record.encoder_stamp,
        "reading": record.reading,
        "descriptions": {str(topic): text for topic, text in record.descriptions.items()},
        "shown": sorted(record.shown),
        "is_edited": record.is_edited,
        "automatic_labels": {
            str(k): [label, *phrases] for k, (label, phrases) in record.automatic_labels.items()
        },
        "labels": {str(topic): label for topic, label in record.labels.items()},
        "ids": None,
        "chain": None,
    }
    if record.new_ids is not None:
        arrays["new_ids"] = record.new_ids
    if ids is not None:
        name = None if ids.name is None else _plain_id(ids.name)
        header["ids"] = {"name": name, "values": [_plain_id(value) for value in ids.values]}
    if chain is not None:
        header["chain"] = {"seed": chain.seed, "settings": chain.settings, "digest": chain.digest}
        arrays.update({_STATE + name: array for name, array in chain.state.items()})
    return header, arrays


def from_parts(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Record:
    """The checked record, from the parts of any format version."""
    header, arrays = migrated(dict(header), dict(arrays))
    n_terms = check_integer(header.get("n_terms"), "n_terms", 1, MAX_TERMS)
    fitted = stored_tree.from_arrays(arrays, n_terms)
    history = stored_tree.take(arrays, "history", np.float64, None, 3)
    if not (np.isfinite(history).all() and (np.abs(history[:, 1]) < 2**31).all()):
        raise ValueError("array 'history' is out of range")
    n_topics, new_ids = len(fitted.parent), None
    if "new_ids" in arrays:
        new_ids = stored_tree.take_within(arrays, "new_ids", np.int32, None, -1, n_topics - 1)
    answers, shown = stored_placer.answers_from(arrays, n_topics), _field(header, "shown", list)
    return Record(
        fitted,
        stored_placer.placer_from(arrays, fitted),
        answers,
        _read_columns(header, n_terms),
        _read_strings(header, "labels", n_topics),
        _read_ids(header, answers),
        history,
        _read_chain(header, arrays),
        _read_automatic_labels(header, n_topics),
        check_reading(_field(header, "reading", dict)),
        new_ids,
        _read_strings(header, "descriptions", n_topics),
        frozenset(check_integer(topic, "each of 'shown'", 0, n_topics - 1) for topic in shown),
        _field(header, "is_edited", bool),
        checked_stamp(header.get("encoder_stamp")),
    )


@contextmanager
def naming_the_file(path: StrPath) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot load {os.fspath(path)}: {str(error).rstrip('.')}.") from error


def _parameters_to_json(parameters: Mapping[str, Any]) -> dict[str, Any]:
    saved = dict(parameters)
    for name in _UNSAVED_PARAMETERS:
        del saved[name]
    if not is_integer(saved["random_state"]):
        saved["random_state"] = None
    saved["outline"] = plain_outline(saved["outline"])
    saved["encoder"] = name_of(saved["encoder"])
    return {name: _plain(value) for name, value in saved.items()}


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    is_list = isinstance(value, Sequence) and not isinstance(value, str)
    return [_plain(item) for item in value] if is_list else value


def _plain_id(value: Any) -> int | str:
    return int(value) if is_integer(value) else str(value)


def _field(source: Mapping[str, Any], name: str, kind: Any) -> Any:
    if name not in source or not isinstance(source[name], kind):
        raise ValueError(f"field {name!r} of its header is missing or of the wrong type")
    return source[name]


def _read_parameters(header: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    parameters = {}
    for name, value in _field(header, "parameters", dict).items():
        if name in _UNSAVED_PARAMETERS:
            raise ValueError(f"it sets {name}, which a file may not")
        parameters[name] = tuple(value) if isinstance(value, list) else value
    if isinstance(parameters.get("encoder"), str):
        parameters["encoder"] = SavedName(parameters["encoder"])
    if not _field(header, "default_tokeniser", bool) and columns.tokeniser is not None:
        parameters["vectorizer"] = OWN_VECTORIZER
    return parameters


def _read_columns(header: Mapping[str, Any], n_terms: int) -> Columns:
    def read_names(name: str) -> np.ndarray | None:
        names = _field(header, name, list | None)
        return None if names is None else check_vocabulary(names, n_terms)

    vocabulary = read_names("vocabulary")
    tokeniser = _field(header, "tokeniser", dict | None)
    if tokeniser is not None:
        if vocabulary is None:
            raise ValueError("it has a tokeniser but no vocabulary")
        tokeniser = _read_tokeniser(tokeniser, vocabulary.tolist())
    if (n_unknown := _field(header, "n_unknown", int | None)) is not None:
        check_integer(n_unknown, "n_unknown", 0, stored_tree.MAX_COUNT)
    skips = _field(header, "skips_non_answers", bool)
    return Columns(vocabulary, tokeniser, read_names("feature_names"), n_unknown, skips)


def _read_tokeniser(stored: dict[str, Any], terms: list[str]) -> Any:
    if stored.get("kind") != "text":
        return _read_vectorizer(stored, terms)
    counter: Any = counter_from_json(stored, terms)
    return StoredTokeniser(
        partial(_read_vectorizer, stored, terms), counter.count, counter.lexicon.forms
    )


def _read_vectorizer(stored: dict[str, Any], terms: list[str]) -> Any:
    from hlda.text._tokenising import vectorizer_from_json

    return vectorizer_from_json(stored, terms)


def _read_strings(header: Mapping[str, Any], name: str, n_topics: int) -> dict[int, str]:
    strings = _field(header, name, dict)
    for topic, text in strings.items():
        if not (topic.isdecimal() and int(topic) < n_topics and isinstance(text, str)):
            raise ValueError(f"its {name} are not strings keyed by its topics")
    return {int(topic): text for topic, text in strings.items()}


def _read_automatic_labels(header: Mapping[str, Any], n_topics: int) -> dict[int, AutomaticLabel]:
    stored = _field(header, "automatic_labels", dict)
    for topic, words in stored.items():
        if not (topic.isdecimal() and int(topic) < n_topics and _is_strings(words) and words):
            raise ValueError("its automatic labels are not lists of strings keyed by its topics")
    return {
        int(topic): AutomaticLabel(words[0], tuple(words[1:])) for topic, words in stored.items()
    }


def check_reading(reading: Mapping[str, Any]) -> dict[str, Any]:
    if not all(isinstance(value, str | int) or _is_strings(value) for value in reading.values()):
        raise ValueError("the reading options are not strings, integers or lists of strings")
    return dict(reading)


def _is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _read_ids(header: Mapping[str, Any], answers: Answers) -> Ids | None:
    ids = _field(header, "ids", dict | None)
    if ids is None:
        return None
    values = _field(ids, "values", list)
    is_plain = all(isinstance(value, int | str) for value in values)
    if answers.topic is None or len(values) != len(answers.topic) or not is_plain:
        raise ValueError("its ids are not one integer or string for each of its rows")
    return Ids(values, _field(ids, "name", int | str | None))


def _read_chain(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Chain | None:
    chain = _field(header, "chain", dict | None)
    if chain is None:
        return None
    # The state's own arrays can only be checked against the corpus, when a fit resumes.
    state = stored_placer.below(_STATE, arrays)
    seed = check_integer(chain.get("seed"), "seed", 0, 2**32 - 1)
    return Chain(seed, _field(chain, "settings", dict), _field(chain, "digest", str), state)
