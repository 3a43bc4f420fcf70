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
    return header, arrays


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


def _find(homes: dict[str, str], name: str) -> Any:
    if name not in homes:
        raise AttributeError(name)
    module, _, attribute = homes[name].partition(":")
    return getattr(importlib.import_module(module), attribute)
