"""Fitting and transforming on a Dask cluster. Needs the `distributed` extra."""

from __future__ import annotations

import warnings
from typing import Any

from scipy import sparse

from hlda._estimator import HierarchicalLDA, record_of, settings_of
from hlda._input.bottom_k import as_rows
from hlda._utils.arguments import require
from hlda._utils.progress import showing_progress
from hlda.distributed._blocks import as_blocks, naming_block, opened, read_alike
from hlda.distributed._fitting import ClusterFit, on_cluster

__all__ = ["fit", "transform"]

_METHODS = ("transform", "predict", "predict_path", "path_proba", "novelty", "score_samples")


def fit(
    estimator: HierarchicalLDA,
    blocks: Any,
    *,
    client: Any = None,
    vocabulary: Any = None,
    embeddings: Any = None,
    labels: Any = None,
) -> HierarchicalLDA:
    """Fit `estimator` to documents that stay on the workers, and return it.

    One worker fits a fair sample, and each block's other documents are then counted into its tree.
    The result is an ordinary fitted model, without `paths_`. On Ctrl-C it takes the tree found so
    far, and the KeyboardInterrupt goes on up.

    Parameters
    ----------
    estimator : HierarchicalLDA
        ``method="gibbs"``, ``init="prior"``, `checkpoint` and continuing with `warm_start` are
        refused. Workers use all their threads.
    blocks : Dask array, bag, Series or DataFrame, or a list of files, futures or delayed objects
        Strings, lists of tokens, or count matrices that all have the same columns. Workers read
        files with `hlda.readers`, and the first table chooses the text column for all.
    client : distributed.Client, optional
        By default the current one.
    vocabulary : sequence of str, or a mapping between terms and columns, optional
        The names of the columns; by default a DataFrame's own.
    embeddings, labels : Dask collection, or a list of futures or delayed objects, optional
        As for ``estimator.fit``, and cut at the same rows as `blocks`.

    Raises
    ------
    RuntimeError
        If a worker dies with blocks that Dask cannot recompute. The message lists them.
    """
    _require_estimator(estimator)
    settings_of(estimator)  # refuse bad settings before a long read
    _refuse_local_settings(estimator)
    client = _client_or_current(client)
    blocks = as_blocks(client, blocks, embeddings=embeddings, labels=labels)
    blocks, reading = read_alike(client, blocks, {})
    with showing_progress(estimator.verbose):
        caught = ClusterFit(estimator, client, blocks, reading).run(vocabulary)
    for warning in caught:
        warnings.warn(warning, stacklevel=2)
    return estimator


def transform(
    estimator: HierarchicalLDA,
    blocks: Any,
    *,
    client: Any = None,
    method: str = "transform",
    embeddings: Any = None,
) -> list[Any]:
    """Apply a fitted model to every block, on the workers.

    Parameters
    ----------
    estimator : HierarchicalLDA
        Fitted here or on a cluster.
    blocks : Dask array, bag, Series or DataFrame, or a list of files, futures or delayed objects
        Each block is anything that ``estimator.transform`` takes.
    client : distributed.Client, optional
        By default the current one.
    method : str, default="transform"
        Or "predict", "predict_path", "path_proba", "novelty" or "score_samples".
    embeddings : as in `fit`

    Returns
    -------
    list of futures
        One for each block, in order, holding what the method returns for it.
    """
    _require_estimator(estimator)
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}; got {method!r}.")
    if method == "score_samples" and embeddings is not None:
        raise ValueError("score_samples goes by the words alone, and takes no embeddings.")
    reading = record_of(estimator).reading
    client = _client_or_current(client)
    blocks = read_alike(client, as_blocks(client, blocks, embeddings=embeddings), reading)[0]
    shared = on_cluster(estimator, client)
    return [
        client.submit(_apply, shared, method, index, *block, pure=False)
        for index, block in enumerate(blocks)
    ]


def _apply(model: HierarchicalLDA, method: str, index: int, block: Any, embeddings: Any) -> Any:
    with naming_block(index):
        documents = opened(block)[0]
        if not isinstance(rows := as_rows(documents), list) or rows:
            # A table stays one, so that the names of its columns are checked.
            X = documents if hasattr(documents, "iloc") else rows
            beside = {} if embeddings is None else {"embeddings": embeddings}
            return getattr(model, method)(X, **beside)
    blank = sparse.csr_array((1, model.n_features_in_))
    if hasattr(model, "feature_names_in_"):
        blank = require("pandas", "pandas").DataFrame(0, [0], model.feature_names_in_)
    beside = {} if method == "score_samples" else {"embeddings": False}
    return getattr(model, method)(blank, **beside)[:0]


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
        "init='prior'": (estimator.init == "prior", "it is a start for the exact sampler"),
        "checkpoint": (estimator.checkpoint is not None, stay),
        "warm_start": (estimator.warm_start and estimator.__sklearn_is_fitted__(), stay),
    }
    for setting, (is_set, reason) in refusals.items():
        if is_set:
            raise ValueError(
                f"{setting} cannot be used on Dask: {reason}. Leave it at its default, or fit "
                "in one process."
            )
