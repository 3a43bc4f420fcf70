"""Hierarchical latent Dirichlet allocation: trees of topics, as a scikit-learn estimator."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from hlda._io import legacy as _legacy

if TYPE_CHECKING:
    from hlda._estimator import HierarchicalLDA, load
    from hlda._fit.checkpoint import CheckpointWarning
    from hlda._fit.diagnostics import CorpusNote, TreeShapeWarning
    from hlda._fit.steering import SteeringWarning
    from hlda._kernels.vector import vector_kernel
    from hlda._topics.tree import TopicTree

__version__ = "0.3.0"
__all__ = [
    "CheckpointWarning",
    "CorpusNote",
    "HierarchicalLDA",
    "SteeringWarning",
    "TopicTree",
    "TreeShapeWarning",
    "__version__",
    "load",
    "vector_kernel",
]

# Names load on first use, so that `import hlda` and `hlda --help` do not wait for scikit-learn.
_HOMES = {
    "CheckpointWarning": "_fit.checkpoint",
    "CorpusNote": "_fit.diagnostics",
    "HierarchicalLDA": "_estimator",
    "SteeringWarning": "_fit.steering",
    "TopicTree": "_topics.tree",
    "TreeShapeWarning": "_fit.diagnostics",
    "load": "_estimator",
    "vector_kernel": "_kernels.vector",
}
_SUBMODULES = (
    "datasets",
    "distributed",
    "encoders",
    "interop",
    "metrics",
    "naming",
    "outlines",
    "passages",
    "plot",
    "processes",
    "readers",
    "report",
    "serving",
    "simulate",
    "streaming",
    "text",
    "trends",
    "utils",
)


_legacy.register_old_modules()


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"hlda.{_HOMES[name]}"), name)
    if name in _SUBMODULES:
        return importlib.import_module(f"hlda.{name}")
    raise AttributeError(f"module 'hlda' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_SUBMODULES})
