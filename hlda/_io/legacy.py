"""All that knows the model files and pickles of earlier releases. They are migrated on load.

`import hlda` imports this module, so whatever is slow to import is imported on use.
"""

from __future__ import annotations

import importlib
import sys
from functools import partial
from types import ModuleType
from typing import Any

Header = dict[str, Any]
Arrays = dict[str, Any]


class Fields:
    """Stands in for each class of release 1 whose pickle is only read for its fields."""


_FIELDS = f"{__name__}:Fields"
# For each module that pickles of release 1 name, where its classes are now.
_MOVED = {
    "_fitted_model": {"_LazyPredictor": "builtins:id"},  # a cache, which is thrown away
    "_fitting": {"Progress": "hlda._fit.loop:Progress"},
    "_input": {"Columns": _FIELDS, "Ids": "hlda._core.columns:Ids"},
    "_inspection": {"WordOrigin": "hlda._model.inspection:WordOrigin"},
    "_priors": {"Priors": _FIELDS},
    "_record": {"Chain": _FIELDS, "Record": _FIELDS},
    "_settings": {"Fitted": _FIELDS},
    "_topic_tree": {"TopicTree": "hlda._topics.tree:TopicTree"},
    "_vectorizer": {"TextVectorizer": "hlda.text._vectorizer:TextVectorizer"},
}


def register_old_modules() -> None:
    importlib.import_module("hlda._input")  # the one that is still a package
    for name, homes in _MOVED.items():
        module = sys.modules.setdefault(f"hlda.{name}", ModuleType(f"hlda.{name}"))
        vars(module)["__getattr__"] = partial(_find, homes)


def migrated(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """The parts of a model in the present format."""
    if header["version"] == 1:
        columns = {"text_column": header.get("text_columns") or None}
        columns["id_column"] = header.get("id_column")
        reading = {name: value for name, value in columns.items() if value is not None}
        header = {**header, "version": 2, "reading": reading, "descriptions": {}}
    return _from_version_2(header, arrays) if header["version"] == 2 else (header, arrays)


def parts_of_release_1(record: Any) -> tuple[Header, Arrays, Any, Any]:
    """The header, arrays, vectorizer and ids of a pickle that holds a record as objects."""
    import numpy as np

    fitted, columns, chain = record.fitted, record.columns, record.chain
    arrays = {"parent": fitted.parent, "n_documents": fitted.n_documents, "history": record.history}
    arrays |= {f"priors/{name}": values for name, values in vars(fitted.priors).items()}
    if fitted.paths is not None:
        arrays["paths"] = fitted.paths.astype(np.int32)
    for name in "counts", "profiles":
        if (table := getattr(fitted, name)) is not None:
            table = table.sorted_indices()
            for part, dtype in ("data", np.float64), ("indices", np.int32), ("indptr", np.int64):
                arrays[f"{name}/{part}"] = getattr(table, part).astype(dtype)
    if chain is not None:
        arrays |= {f"state/{name}": values for name, values in chain.state.items()}
    names = {name: getattr(columns, name) for name in ("vocabulary", "feature_names")}
    header = {
        "version": 1,
        "n_terms": int(fitted.counts.shape[1]),
        **{name: None if terms is None else terms.tolist() for name, terms in names.items()},
        "tokeniser": None,
        "text_columns": list(columns.table_text),
        "id_column": columns.table_id,
        "labels": {str(topic): label for topic, label in record.labels.items()},
        "ids": None,
        "chain": chain and vars(chain),
    }
    return header, arrays, columns.vectorizer, record.ids


def _from_version_2(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Its rows stay where the fit left them, and it sets aside only rows with no evidence."""
    from dataclasses import replace

    import numpy as np

    from hlda._core.settings import MAX_TERMS
    from hlda._io import stored_placer, stored_tree
    from hlda._model.centres import Centres
    from hlda._model.placer import PLACED, Placer
    from hlda._model.record import Answers
    from hlda._utils.arguments import check_integer

    n_terms = check_integer(header.get("n_terms"), "n_terms", 1, MAX_TERMS)
    weight = {"vector_weight": np.array([30.0])}
    fitted = stored_tree.from_arrays(arrays := arrays | weight, n_terms)
    answers = Answers(fitted.n_documents * ~np.isin(np.arange(len(fitted.parent)), fitted.parent))
    if "paths" in arrays:
        leaf = stored_tree.take(arrays, "paths", np.int32, None, fitted.priors.depth)[:, -1]
        answers = replace(answers, topic=leaf, status=np.full(len(leaf), PLACED, np.uint8))
    # A streamed fit that was cut short kept its sample's tree, to place the other rows by.
    guide = stored_placer.below("state/guide/", arrays)
    placer = Placer.of(stored_tree.from_arrays(guide | weight, n_terms) if guide else fitted)
    if fitted.profiles is not None:
        placer = replace(placer, centres=Centres.of_profiles(fitted))
    state = stored_placer.below("state/", arrays)
    state = _state_from_version_2(
        {k: values for k, values in state.items() if not k.startswith("guide/")}
    )
    arrays = {name: values for name, values in arrays.items() if not name.startswith("state/")}
    arrays |= {f"state/{name}": values for name, values in state.items()}

    parameters, reading = header.get("parameters"), header.get("reading")
    encoder = parameters.get("encoder") if isinstance(parameters, dict) else None
    added: Header = {
        "version": 3,
        "n_unknown": None,
        "skips_non_answers": False,
        "encoder_stamp": {"name": encoder, "fingerprint": None}
        if isinstance(encoder, str)
        else None,
        "reading": reading | {"join_columns": False} if isinstance(reading, dict) else reading,
        "automatic_labels": header.get("descriptions"),
        "descriptions": {},
        "shown": [],
        "is_edited": bool(header.get("labels")) or "new_ids" in arrays,
    }
    return header | added, arrays | stored_placer.to_arrays(placer, answers, fitted)


def _state_from_version_2(arrays: Arrays) -> Arrays:
    """The arrays that a fit resumes from. What is malformed stays so, to be refused then."""
    import numpy as np

    state, paths = dict(arrays), arrays.get("paths")
    stage = arrays.get("stage", np.zeros(4, np.int64))
    if paths is None or paths.ndim != 2 or paths.dtype.kind != "i" or not paths.size:
        return state
    if stage.shape != (4,) or stage.dtype.kind != "i" or np.ndim(arrays.get("trace", 0)) != 1:
        return state
    # The paths numbered each level's nodes from 0.
    widths = paths.max(axis=0) + 1
    state["nodes"] = paths + (widths.cumsum() - widths).astype(paths.dtype)
    # Release 1 changed the shape between sweeps, and its trace counts only from the last change.
    state["trace"], state["n_averaged"] = arrays["trace"][stage[0] :], np.array(stage[2])
    if "is_distinct" not in arrays:  # its average is of other rows and columns, so it starts again
        state["n_averaged"] = np.array(0, np.int64)
    if "holders" in arrays:
        state["entries"] = arrays["holders"]
    replaced = ("paths", "stage", "widths", "is_distinct", "holders")
    return {name: array for name, array in state.items() if name not in replaced}


def _find(homes: dict[str, str], name: str) -> Any:
    if name not in homes:
        raise AttributeError(name)
    module, _, attribute = homes[name].partition(":")
    return getattr(importlib.import_module(module), attribute)
