"""An estimator's pickled state. It holds the model file's versioned parts, not our classes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from hlda._core.columns import Ids
from hlda._io.legacy import parts_of_release_1
from hlda._io.model_file import from_parts, to_parts
from hlda._model.record import Record

# What a fitted estimator derives from its record. Release 1 pickled these too.
_DERIVED = """_record _predictor _n_features_out tree_ vectorizer_ alpha_ eta_ gamma_
    n_iter_ history_ new_ids_ n_features_in_ feature_names_in_"""


def pack(state: dict[str, Any]) -> dict[str, Any]:
    record: Record | None = state.get("_record")
    if record is None:
        return state
    # A vectorizer may be any code and an index any type, so pickle takes both as they are.
    vectorizer, ids = record.columns.vectorizer, record.ids and tuple(record.ids)
    bare = replace(record, columns=replace(record.columns, tokeniser=None), ids=None)
    return _own(state) | {"_parts": (*to_parts(bare), vectorizer, ids)}


def unpack(state: dict[str, Any]) -> tuple[dict[str, Any], Record | None]:
    """The estimator's own attributes, and its record if it was fitted."""
    parts = parts_of_release_1(state["_record"]) if "_record" in state else state.get("_parts")
    if parts is None:
        return state, None
    header, arrays, vectorizer, ids = parts
    record = from_parts(header | {"parameters": state}, arrays)
    columns = replace(record.columns, tokeniser=vectorizer)
    return _own(state), replace(record, columns=columns, ids=ids and Ids(*ids))


def _own(state: dict[str, Any]) -> dict[str, Any]:
    derived = ["_parts", *_DERIVED.split()]
    return {name: value for name, value in state.items() if name not in derived}
