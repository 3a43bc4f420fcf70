"""The part of the estimator that holds a fitted tree and places documents in it."""

from __future__ import annotations

import warnings
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from hlda._arguments import check_integer
from hlda._counts import MAX_DOCUMENTS, as_counts, require_tokens
from hlda._generate import draw_documents
from hlda._inference import Inference, Predictor
from hlda._input import as_text, count_known_terms, materialise
from hlda._layout import paths_to
from hlda._parameters import count_threads, draw_seed
from hlda._record import Record
from hlda._settings import MAX_DOCUMENT_TOKENS, MAX_TOKENS, Fitted
from hlda._topic_tree import TopicTree


class _LazyPredictor:
    """Builds the inference tables on first use, and leaves them out of pickles and copies."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @cached_property
    def value(self) -> Predictor:
        fitted = self.fitted
        return Predictor(fitted.parent, fitted.counts, fitted.n_documents, fitted.priors)

    def __reduce__(self) -> tuple[Any, ...]:
        return _LazyPredictor, (self.fitted,)


class FittedModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Fitted attributes and inference. A row's result depends only on the model and that row."""

    n_jobs: int | None
    random_state: Any
    sparse_output: bool

    @property
    def components_(self) -> np.ndarray:
        """(topics, terms) counts plus `eta`. Dense, and made anew on each access."""
        fitted = self._fitted_record().fitted
        weights = fitted.counts.toarray().astype(np.float64, copy=False)
        weights += fitted.priors.eta[self.tree_.level, None]
        return weights

    @property
    def paths_(self) -> np.ndarray:
        """(documents, depth) topic ids, root first, for the last `fit` or `partial_fit`."""
        if self._fitted_record().fitted.paths is None:
            raise AttributeError(
                "This model has no paths_: it was fitted on Dask or saved with "
                "training_state=False. Use predict_path(X)."
            )
        return np.asarray(self.tree_.paths)

    def transform(self, X: Any) -> Any:
        """Each document's expected share of words in each topic, averaged over its paths.

        Parameters
        ----------
        X : count matrix, strings or token lists
            Terms that the model does not know are left out.

        Returns
        -------
        ndarray of shape (documents, topics), or csr_array under `sparse_output`
            Rows sum to 1.
        """
        return self._as_output(self._infer(X).shares)

    def transform_level(self, X: Any, level: int) -> Any:
        """The probability that each document belongs to each topic of one level.

        Returns
        -------
        ndarray of shape (documents, topics of the level), or csr_array under `sparse_output`
            Rows sum to 1. The columns are topics ``np.flatnonzero(tree_.level == level)``.
        """
        check_is_fitted(self)
        level = check_integer(level, "level", 0, self.tree_.depth - 1)
        topics = np.flatnonzero(self.tree_.level == level)
        return self._as_output(self._infer(X).path_proba[:, topics])

    def path_proba(self, X: Any) -> Any:
        """The probability that each document's path passes through each topic.

        Returns
        -------
        ndarray of shape (documents, topics), or csr_array under `sparse_output`
            Each level sums to 1, and a parent's value is the sum of its children's.
        """
        return self._as_output(self._infer(X).path_proba)

    def predict(self, X: Any) -> np.ndarray:
        """The topic id of each document's most probable leaf, of shape (documents,)."""
        return self._infer(X).leaf

    def predict_path(self, X: Any) -> np.ndarray:
        """The path to each document's most probable leaf: (documents, depth), root first."""
        return self._paths_to(self.predict(X))

    def novelty(self, X: Any) -> np.ndarray:
        """The probability that each document would open a new branch at each level.

        Returns
        -------
        ndarray of shape (documents, depth - 1)
            Column 0 is for a new child of the root.
        """
        counts = self._to_counts(X)
        if n_unknown := np.count_nonzero(np.diff(counts.indptr) == 0):
            warnings.warn(
                f"{n_unknown:,} of {counts.shape[0]:,} documents have no term that the model "
                "knows. They get the prior's low novelty, however new their subject is.",
                stacklevel=2,
            )
        return self._infer_counts(counts).novelty

    def score_samples(self, X: Any) -> np.ndarray:
        """The log probability of each document's sequence of words, of shape (documents,).

        Topics are held at their posterior means, and paths are summed over. Level shares are
        integrated out: exactly for short documents, by a variational lower bound for long ones.
        """
        return self._infer(X).log_likelihood

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log-likelihood: the sum of `score_samples`. Higher is better."""
        return float(self.score_samples(X).sum())

    def perplexity(self, X: Any) -> float:
        """``exp(-score(X) / tokens)``, over the tokens that the model knows. Lower is better."""
        counts = self._to_counts(X)
        require_tokens(counts, "for a perplexity")
        log_likelihood = self._infer_counts(counts).log_likelihood.sum()
        return float(np.exp(-log_likelihood / counts.data.sum(dtype=np.int64)))

    def sample(
        self, n_samples: int = 1, *, length: int | None = None, random_state: Any = None
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """Generate documents from the fitted tree, choosing leaves in proportion to their sizes.

        Parameters
        ----------
        n_samples : int, default=1
        length : int, optional
            Tokens a document; by default the mean of the training documents.
        random_state : int, RandomState or Generator, optional
            By default the model's own.

        Returns
        -------
        counts : csr_array of shape (n_samples, terms)
        paths : ndarray of shape (n_samples, depth)
        """
        fitted = self._fitted_record().fitted
        n_samples = check_integer(n_samples, "n_samples", 1, MAX_DOCUMENTS)
        if length is None:
            length = max(round(fitted.counts.sum() / fitted.n_documents[0]), 1)
        length = check_integer(length, "length", 0, MAX_DOCUMENT_TOKENS)
        check_integer(n_samples * length, "n_samples times length", 0, MAX_TOKENS)
        seed = draw_seed(self.random_state if random_state is None else random_state)
        rng = np.random.default_rng(seed)
        leaves = self.tree_.leaves
        shares = fitted.n_documents[leaves] / fitted.n_documents[0]
        paths = self._paths_to(rng.choice(leaves, n_samples, p=shares))

        def probabilities(topic: int) -> np.ndarray:
            weights = fitted.counts[[topic]].toarray()[0] + self.eta_[self.tree_.level[topic]]
            return weights / weights.sum()

        lengths, priors = np.full(n_samples, length), fitted.priors
        counts, _ = draw_documents(probabilities, paths, priors.stop, priors.go, lengths, rng)
        return counts, paths

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns of `transform`: ``topic_0``, ``topic_1`` and so on."""
        is_text = self._fitted_record().columns.vectorizer is not None
        # The base class checks `input_features`, which for text name a column and not terms.
        n_topics = len(super().get_feature_names_out(None if is_text else input_features))
        return np.array([f"topic_{topic}" for topic in range(n_topics)], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return "_record" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags

    def _adopt(self, record: Record) -> None:
        """Become the model that `record` describes. Every fitted attribute is set here."""
        fitted, columns, priors = record.fitted, record.columns, record.fitted.priors
        self.tree_ = TopicTree(
            fitted.parent,
            fitted.counts,
            fitted.n_documents,
            priors.eta,
            vocabulary=columns.vocabulary,
            paths=fitted.paths,
            labels=record.labels,
        )
        self._record, self._predictor = record, _LazyPredictor(fitted)
        self._n_features_out, self.n_features_in_ = map(int, fitted.counts.shape)
        self.vectorizer_ = columns.vectorizer
        self.alpha_, self.eta_ = priors.alpha.copy(), priors.eta.copy()
        self.gamma_ = priors.gamma.copy()
        self.n_iter_ = len(record.history)
        self.history_ = {
            "log_joint": record.history[:, 0].copy(),
            "n_topics": record.history[:, 1].astype(np.int64),
            "seconds": record.history[:, 2].copy(),
        }
        self.__dict__.pop("feature_names_in_", None)
        if columns.feature_names is not None:
            self.feature_names_in_ = columns.feature_names

    def _fitted_record(self) -> Record:
        check_is_fitted(self)
        return self._record

    def _to_counts(self, X: Any) -> sparse.csr_array:
        """Canonical counts in the columns of the fitted model."""
        columns = self._fitted_record().columns
        X = materialise(X)
        documents = as_text(X)
        if documents is not None:
            return count_known_terms(documents, columns)
        if hasattr(X, "columns"):  # wrong names explain more than the values they lead to
            validate_data(self, X, reset=False, skip_check_array=True)
            return as_counts(X)
        return validate_data(self, as_counts(X), reset=False, skip_check_array=True)

    def _infer(self, X: Any) -> Inference:
        return self._infer_counts(self._to_counts(X))

    def _infer_counts(self, counts: sparse.csr_array) -> Inference:
        return self._predictor.value.infer(counts, n_threads=count_threads(self.n_jobs))

    def _as_output(self, matrix: sparse.csr_array) -> Any:
        return matrix if self.sparse_output else matrix.toarray()

    def _paths_to(self, leaves: np.ndarray) -> np.ndarray:
        return paths_to(leaves, self.tree_.parent, self.tree_.depth)
