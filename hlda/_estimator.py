"""The scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from hlda import _storage
from hlda._archive import StrPath
from hlda._counts import require_tokens
from hlda._diagnostics import warn_of_shape
from hlda._fitting import Progress, Run
from hlda._growth import grow
from hlda._input import (
    Columns,
    as_text,
    check_vocabulary,
    count_all_terms,
    ids_of,
    materialise,
    read_new,
)
from hlda._inspection import InspectableModel
from hlda._parameters import check_parameters, draw_seed, warn_of_unused
from hlda._settings import Settings

_PerLevel = str | float | Sequence[float]


class HierarchicalLDA(InspectableModel):
    """Hierarchical latent Dirichlet allocation: a tree of topics, with its shape inferred.

    Each document follows one path from the root to a leaf, drawn from the nested Chinese
    restaurant process, and each of its words comes from one topic on that path.

    Parameters
    ----------
    depth : int, default=3
        Levels, the root included (L).
    branching : "auto", int or depth - 1 ints, default="auto"
        Inferred from the data, or the most children a node: those that the data does not
        support are dropped. Under method="gibbs" it sets only the start.
    alpha : "auto", float or depth floats, default="auto"
        Dirichlet prior on a document's shares of words at each level (α). Like every prior, it
        is learned under "auto" and otherwise stays fixed.
    eta : "auto", float or depth floats, default="auto"
        Dirichlet prior on a topic's terms (η). Smaller values give sharper topics. Under
        method="gibbs" they also give more topics, and it is best fixed: sampling it shatters
        the tree.
    gamma : "auto", float or depth - 1 floats, default="auto"
        Concentration of the nested process (γ). Under method="gibbs", larger values give more
        branches. The default search takes its size from the data or from `branching` instead.
    level_prior : {"dirichlet", "gem"}, default="dirichlet"
        "gem" is the stick-breaking prior over levels, truncated at `depth`.
    gem_mean, gem_scale : "auto" or float, default="auto"
        Under "gem", the mean share of the remaining words that a level takes (m), and how
        closely documents keep to it (π).
    method : {"auto", "gibbs"}, default="auto"
        A search for a good tree, or exact collapsed Gibbs sampling.
    init : {"auto", "prior"}, default="auto"
        Start from a clustering of the data, or from a draw of the prior. Under "gibbs", "prior"
        also leaves out the moves on whole nodes, which gives the textbook chain. A fixed
        `branching` always starts from the data.
    max_iter : int, default=200
        Most sweeps in one call of `fit`.
    tol : float, default=1e-3
        Tolerance of the stopping rule. 0 runs all `max_iter` sweeps.
    vectorizer : vectorizer, optional
        Turns text into counts; `hlda.text.make_vectorizer()` by default.
    sparse_output : bool, default=False
        Whether `transform`, `transform_level` and `path_proba` return sparse arrays.
    callback : callable, optional
        Called after each sweep with a named tuple (n_iter, log_joint, n_topics, seconds).
        Returning True ends the fit.
    checkpoint : path, optional
        A model file that `fit` keeps up to date, and resumes from if it exists.
    checkpoint_interval : float, default=60
        Seconds between checkpoints.
    n_jobs : int, optional
        Threads; -1 is all cores. Results do not depend on it.
    random_state : int, RandomState or Generator, optional
        One integer gives one tree.
    verbose : "auto" or int, default="auto"
        1 shows a progress bar on standard error and 0 does not. "auto" shows one for long fits
        in a terminal or notebook.
    warm_start : bool, default=False
        Whether `fit` continues the last chain, on the same documents, for `max_iter` more sweeps.

    Attributes
    ----------
    tree_ : TopicTree
        Topic k is row k of `components_` and column k of `transform`. The root is topic 0.
    components_ : ndarray of shape (topics, terms)
        Counts plus `eta`.
    paths_ : ndarray of shape (documents, depth)
        The topics of each document of the last `fit` or `partial_fit`, root first.
    alpha_, eta_, gamma_ : ndarray
        The priors, one value a level (`gamma_`: depth - 1).
    n_iter_ : int
        Sweeps that the chain has run.
    history_ : dict of ndarray of shape (n_iter_,)
        "log_joint", "n_topics" and "seconds" so far, after each sweep.
    vectorizer_ : vectorizer or None
        The fitted vectorizer, if the input was text.
    n_features_in_ : int
        Terms.
    feature_names_in_ : ndarray of shape (terms,)
        The columns, if the input was a DataFrame of counts.

    Examples
    --------
    >>> from hlda import HierarchicalLDA
    >>> documents = [["the", "cat", "purrs"] * 9, ["the", "bond", "yields"] * 9] * 10
    >>> model = HierarchicalLDA(depth=2, random_state=0).fit(documents)
    >>> model.predict_path([["cat", "purrs"]]).shape
    (1, 2)
    """

    def __init__(
        self,
        depth: int = 3,
        *,
        branching: str | int | Sequence[int] = "auto",
        alpha: _PerLevel = "auto",
        eta: _PerLevel = "auto",
        gamma: _PerLevel = "auto",
        level_prior: str = "dirichlet",
        gem_mean: str | float = "auto",
        gem_scale: str | float = "auto",
        method: str = "auto",
        init: str = "auto",
        max_iter: int = 200,
        tol: float = 1e-3,
        vectorizer: Any = None,
        sparse_output: bool = False,
        callback: Callable[[Progress], object] | None = None,
        checkpoint: StrPath | None = None,
        checkpoint_interval: float = 60,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: str | int = "auto",
        warm_start: bool = False,
    ) -> None:
        self.depth = depth
        self.branching = branching
        self.alpha = alpha
        self.eta = eta
        self.gamma = gamma
        self.level_prior = level_prior
        self.gem_mean = gem_mean
        self.gem_scale = gem_scale
        self.method = method
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.vectorizer = vectorizer
        self.sparse_output = sparse_output
        self.callback = callback
        self.checkpoint = checkpoint
        self.checkpoint_interval = checkpoint_interval
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any = None, *, vocabulary: Any = None) -> Self:
        """Learn the tree.

        On Ctrl-C the model takes the tree found so far, and the KeyboardInterrupt goes on up.

        Parameters
        ----------
        X : count matrix of shape (documents, terms), strings or token lists
            Empty documents keep their rows. A fractional count is rounded to the nearest
            integer, or to 1 where that would be 0.
        y : ignored
        vocabulary : sequence of str, or a mapping between terms and columns, optional
            The names of a matrix's columns; by default a DataFrame's own.
        """
        self._fit(X, vocabulary)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, vocabulary: Any = None) -> Any:
        """The same as ``fit(X).transform(X)``, reading `X` only once."""
        return self._as_output(self._infer_counts(self._fit(X, vocabulary)).shares)

    def partial_fit(self, X: Any, y: Any = None, *, vocabulary: Any = None) -> Self:
        """Add documents, which join existing topics or open new branches.

        Existing topics keep their ids and labels. New topics are appended, so `transform` may
        gain columns, and text may add terms. On an unfitted model this is `fit`.

        A fixed `branching` freezes the shape, so that documents only join existing topics. Set
        it to "auto" to let the tree grow.

        Parameters
        ----------
        X, y, vocabulary : as in `fit`
        """
        if not self.__sklearn_is_fitted__():
            self._fit(X, vocabulary)
            return self
        settings, record = self._settings(), self._record
        if record.fitted.profiles is None:
            raise ValueError(
                "partial_fit needs training state, which this model lacks. Load a file that was "
                "saved with training_state=True, or call fit."
            )
        if settings.depth != self.tree_.depth:
            raise ValueError(
                f"depth is {settings.depth}, but the fitted tree has {self.tree_.depth} levels. "
                "Call fit to change it."
            )
        X = materialise(X)
        if self.vectorizer_ is not None and (documents := as_text(X)) is not None:
            counts, columns = count_all_terms(documents, record.columns, vocabulary)
        else:
            counts, columns = self._read_in_fitted_columns(X, vocabulary)
        require_tokens(counts, "to grow the tree")
        seed = draw_seed(self.random_state, int(record.fitted.n_documents[0]))
        fitted = grow(record.fitted, counts, settings, seed)
        self._adopt(replace(record, fitted=fitted, columns=columns, ids=ids_of(X), chain=None))
        return self

    def save(self, path: StrPath, training_state: bool = True) -> None:
        """Write the model to one file that `hlda.load` reads. The write is atomic.

        Parameters
        ----------
        path : path
        training_state : bool, default=True
            False leaves out what only `warm_start`, `partial_fit` and `paths_` need, which
            makes a small file for serving.
        """
        record = self._fitted_record()
        self._settings()  # a file with bad parameters would not load
        if not training_state:
            record = _storage.without_training_state(record)
        _storage.save(path, record, self.get_params(deep=False))

    def _settings(self) -> Settings:
        return check_parameters(self.get_params(deep=False))

    def _fit(self, X: Any, vocabulary: Any) -> sparse.csr_array:
        settings, parameters = self._settings(), self.get_params(deep=False)
        warn_of_unused(parameters)
        X = materialise(X)
        warm = self._record if self.warm_start and self.__sklearn_is_fitted__() else None
        if warm is None:
            counts, columns = read_new(X, self.vectorizer, vocabulary)
        else:
            counts, columns = self._read_in_fitted_columns(X, vocabulary)
        require_tokens(counts, "to fit a tree")
        run = Run(counts, columns, ids_of(X), settings, parameters, warm)
        try:
            run.sweep_to_the_end()
        except KeyboardInterrupt:
            self._adopt(run.record())
            raise
        self._adopt(run.record())
        run.warn_if_unsettled()
        warn_of_shape(self._record.fitted, settings)
        return counts

    def _read_in_fitted_columns(self, X: Any, vocabulary: Any) -> tuple[sparse.csr_array, Columns]:
        counts, columns = self._to_counts(X), self._record.columns
        if vocabulary is None:
            return counts, columns
        terms = check_vocabulary(vocabulary, counts.shape[1])
        if columns.vocabulary is not None and not np.array_equal(terms, columns.vocabulary):
            raise ValueError("vocabulary differs from the terms that the model was fitted with.")
        return counts, replace(columns, vocabulary=terms)


def load(path: StrPath) -> HierarchicalLDA:
    """Read a model that `HierarchicalLDA.save` or a checkpoint wrote. Nothing is unpickled.

    Raises
    ------
    ValueError
        If the file is cut short, corrupt, oversized or of a newer format.
    """
    record, parameters = _storage.load(path)
    with _storage.naming_the_file(path):
        if unknown := sorted(set(parameters) - set(HierarchicalLDA().get_params())):
            raise ValueError(f"it has unknown parameters: {', '.join(unknown)}")
        model = HierarchicalLDA(**parameters)
        model._settings()
        model._adopt(record)
    return model
