"""Lets the modules that pickles of release 1 name still resolve."""

from __future__ import annotations

import importlib
import sys
from functools import partial
from types import ModuleType
from typing import Any

# For each old module, where its classes are now.
_MOVED = {
    "_fitted_model": {"_LazyPredictor": "builtins:id"},  # a cache, which is thrown away
    "_fitting": {"Progress": "hlda._fit.loop:Progress"},
    "_inspection": {"WordOrigin": "hlda._model.inspection:WordOrigin"},
    "_priors": {"Priors": "hlda._core.settings:Priors"},
    "_record": {"Chain": "hlda._model.record:Chain", "Record": "hlda._model.record:Record"},
    "_settings": {"Fitted": "hlda._core.fitted:Fitted"},
    "_topic_tree": {"TopicTree": "hlda._topics.tree:TopicTree"},
    "_vectorizer": {"TextVectorizer": "hlda.text._vectorizer:TextVectorizer"},
}


def register() -> None:
    for name, homes in _MOVED.items():
        module = sys.modules[f"hlda.{name}"] = ModuleType(f"hlda.{name}")
        vars(module)["__getattr__"] = partial(_find, homes)


def _find(homes: dict[str, str], name: str) -> Any:
    if name not in homes:
        raise AttributeError(name)
    module, _, attribute = homes[name].partition(":")
    return getattr(importlib.import_module(module), attribute)
