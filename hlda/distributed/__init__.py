"""Fitting and transforming on a Dask cluster. Needs the `distributed` extra."""

from __future__ import annotations

import copy
import time
from typing import Any

import numpy as np
from scipy import sparse

from hlda._diagnostics import warn_of_shape
from hlda._estimator import HierarchicalLDA
from hlda._fitting import Run
from hlda._input import Columns, check_vocabulary
from hlda._optional import require
from hlda._parameters import draw_seed, warn_of_unused
from hlda._record import Record
from hlda._settings import Settings
from hlda._storage import without_training_state
from hlda.distributed._blocks import as_futures, naming_block, rows_of
from hlda.distributed._cluster import Cluster
from hlda.distributed._training import ClusterTrainer

__all__ = ["fit", "transform"]

_METHODS = ("transform", "predict", "predict_path", "path_proba", "novelty", "score_samples")


def fit(
    estimator: HierarchicalLDA, blocks: Any, *, client: Any = None, vocabulary: Any = None
) -> HierarchicalLDA:
    """Fit `estimator` to documents that stay on the workers, and return it.

    The result is an ordinary fitted model, without `paths_`. On Ctrl-C it takes the tree found so
    far, and the KeyboardInterrupt goes on up.

    Parameters
    ----------
    estimator : HierarchicalLDA
        ``method="gibbs"``, ``init="prior"``, `checkpoint` and continuing with `warm_start` are
        refused. Workers use all their threads, and `n_jobs` sets the client's.
    blocks : Dask array, bag or DataFrame, or a list of futures or delayed objects
        Count matrices of shape (documents, terms), all with the same columns.
    client : distributed.Client, optional
        By default the current one.
    vocabulary : sequence of str, or a mapping between terms and columns, optional
        The names of the columns; by default a DataFrame's own.

    Raises
    ------
    RuntimeError
        If a worker dies with blocks that Dask cannot recompute. The message lists them.
    """
    _require_estimator(estimator)
    settings, parameters = estimator._settings(), estimator.get_params(deep=False)
    _refuse_local_settings(estimator)
    warn_of_unused(parameters)
    run = _ClusterRun(Cluster(_client_or_current(client), blocks), vocabulary, settings, parameters)
    try:
        run.sweep_to_the_end()
    except KeyboardInterrupt:
        estimator._adopt(run.record())
        raise
    estimator._adopt(run.record())
    run.warn_if_unsettled()
    warn_of_shape(estimator._record.fitted, settings)
    return estimator


def transform(
    estimator: HierarchicalLDA, blocks: Any, *, client: Any = None, method: str = "transform"
) -> list[Any]:
    """Apply a fitted model to every block, on the workers.

    Parameters
    ----------
    estimator : HierarchicalLDA
        Fitted here or on a cluster.
    blocks : Dask array, bag or DataFrame, or a list of futures or delayed objects
        Each block is anything that ``estimator.transform`` takes.
    client : distributed.Client, optional
        By default the current one.
    method : str, default="transform"
        Or "predict", "predict_path", "path_proba", "novelty" or "score_samples".

    Returns
    -------
    list of futures
        One for each block, in order, holding what the method returns for it.
    """
    _require_estimator(estimator)
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}; got {method!r}.")
    record, client = estimator._fitted_record(), _client_or_current(client)
    model = copy.copy(estimator).set_params(callback=None)
    model._adopt(without_training_state(record))
    futures = as_futures(blocks, client)
    # A task, unlike scattered data, outlives the worker that holds it.
    shared = client.submit(copy.copy, model, pure=False)
    return [
        client.submit(_apply, shared, method, block, index, pure=False)
        for index, block in enumerate(futures)
    ]


class _ClusterRun(Run):
    """The estimator's loop over sweeps, with no chain to resume or to save."""

    def __init__(
        self, cluster: Cluster, vocabulary: Any, settings: Settings, parameters: dict[str, Any]
    ) -> None:
        self._started = self._last_saved = time.monotonic()
        names, n_terms = cluster.corpus.names, cluster.corpus.n_terms
        terms = names if vocabulary is None else check_vocabulary(vocabulary, n_terms)
        self._columns, self._parameters = Columns(terms, None, names), parameters
        self._history, self._was_stopped = [], False
        self._last_sweep = int(parameters["max_iter"])
        self._trainer = ClusterTrainer(cluster, settings, draw_seed(parameters["random_state"]))

    def record(self) -> Record:
        history = np.array(self._history, dtype=np.float64).reshape(-1, 3)
        return Record(self._trainer.result(), self._columns, history=history)


def _apply(model: HierarchicalLDA, method: str, block: Any, index: int) -> Any:
    with naming_block(index):
        if (rows := rows_of(block)) is not None:
            return getattr(model, method)(rows)
    blank = sparse.csr_array((1, model.n_features_in_))
    if hasattr(model, "feature_names_in_"):
        blank = require("pandas", "pandas").DataFrame(0, [0], model.feature_names_in_)
    return getattr(model, method)(blank)[:0]


def _client_or_current(client: Any) -> Any:
    distributed = require("distributed", "distributed")
    if client is None:
        return distributed.get_client()
    if not isinstance(client, distributed.Client) or client.asynchronous:
        raise ValueError(f"client must be a synchronous distributed.Client; got {client!r}.")
    return client


def _require_estimator(estimator: Any) -> None:
    if not isinstance(estimator, HierarchicalLDA):
        raise ValueError(f"estimator must be a HierarchicalLDA; got {type(estimator).__name__}.")


def _refuse_local_settings(estimator: HierarchicalLDA) -> None:
    stay = "the assignments that it needs are kept only on the workers, and only during a fit"
    refusals = {
        "method='gibbs'": (estimator.method == "gibbs", "the exact sampler is serial"),
        "init='prior'": (estimator.init == "prior", "the prior seats documents one at a time"),
        "checkpoint": (estimator.checkpoint is not None, stay),
        "warm_start": (estimator.warm_start and estimator.__sklearn_is_fitted__(), stay),
    }
    for setting, (is_set, reason) in refusals.items():
        if is_set:
            raise ValueError(
                f"{setting} cannot be used on Dask: {reason}. Leave it at its default, or fit "
                "in one process."
            )
