"""The scikit-learn estimator. Each method hands its work down.

The functions after the class are how the adapters (`cli`, `distributed`, `report`) reach a model.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from hlda._core.settings import Settings
from hlda._edit import edited, pruning
from hlda._edit.depth import parameters_for
from hlda._fit import run
from hlda._fit.loop import Progress
from hlda._inference import Inference
from hlda._input.corpus import Documents
from hlda._input.documents import as_text, materialise
from hlda._input.embeddings import matched, require_documents, vectors_for
from hlda._input.encoders import warn_if_nameless
from hlda._input.groups import as_groups
from hlda._input.matrices import require_tokens
from hlda._input.parameters import check_parameters, count_threads, draw_seed
from hlda._io import model_file, pickles
from hlda._model import inspection, naming, outlining, placing, sampling
from hlda._model.confidence import confidence
from hlda._model.inspection import WordOrigin
from hlda._model.naming import TopicSummary, named_one_by_one
from hlda._model.prevalence import prevalence_table
from hlda._model.record import Record
from hlda._utils.arguments import check_integer
from hlda._utils.files import StrPath
from hlda._utils.printing import warn
from hlda._utils.progress import showing_progress

_PerLevel = str | float | Sequence[float]


class HierarchicalLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Hierarchical latent Dirichlet allocation: a tree of topics, with its shape inferred.

    Each document follows one path from the root to a leaf, drawn from the nested Chinese
    restaurant process, and each of its words comes from one topic on that path.

    Parameters
    ----------
    depth : int or "auto", default=3
        Levels, the root included (L). "auto" adds a level wherever it divides the documents.
    resolution : float, default=1.0
        Larger gives more and finer topics, and smaller gives fewer. Try halving or doubling it.
    branching : "auto", int or depth - 1 ints, default="auto"
        Inferred from the data, or the children of each node: fewer only where its documents are
        too few or too alike. Under method="gibbs" it sets only the start.
    outline : mapping, optional
        Topics that the tree must have: ``{name: seed words}``, or ``{name: {name: seed words}}``
        to any depth. Each name becomes its topic's custom label.
    new_branches : bool, default=True
        Whether topics may appear beside the named ones. Below a named topic that has no named
        children, they always may.
    alpha : "auto", float or depth floats, default="auto"
        Dirichlet prior on a document's shares of words at each level (α). Like every prior, it
        is learned under "auto" and otherwise stays fixed.
    eta : "auto", float or depth floats, default="auto"
        Dirichlet prior on a topic's terms (η). Smaller values give sharper topics. Under
        method="gibbs" they also give more topics, and it is best fixed: sampling it shatters
        the tree.
    gamma : "auto", float or depth - 1 floats, default="auto"
        Concentration of the nested process (γ). Under method="gibbs", larger values give more
        branches. The default search takes its size from `resolution` or `branching` instead.
    level_prior : {"dirichlet", "gem"}, default="dirichlet"
        "gem" is the stick-breaking prior over levels, truncated at `depth`.
    gem_mean, gem_scale : "auto" or float, default="auto"
        Under "gem", the mean share of the remaining words that a level takes (m), and how
        closely documents keep to it (π).
    method : {"auto", "gibbs"}, default="auto"
        A search for a good tree, or exact collapsed Gibbs sampling.
    init : {"auto", "prior"}, default="auto"
        Under "gibbs", start from the search's tree, or from a draw of the prior. "prior" also
        leaves out the moves on whole nodes, which gives the textbook chain. A fixed `branching`
        always starts from the data.
    max_iter : int, default=200
        Most sweeps in one call of `fit`.
    tol : float, default=1e-3
        Tolerance of the stopping rule. 0 runs all `max_iter` sweeps.
    vectorizer : vectorizer, optional
        Turns text into counts; `hlda.text.make_vectorizer()` by default.
    encoder : str, path or object, optional
        Makes `embeddings` from text, wherever none are given: the name or folder of a
        sentence-transformers model, or an object with ``encode(texts)``.
    sparse_output : bool, default=False
        Whether `transform`, `transform_level` and `path_proba` return sparse arrays.
    callback : callable, optional
        Called after each sweep with a named tuple (n_iter, log_joint, n_topics, seconds).
        Returning True ends the fit.
    checkpoint : path, optional
        A model file that `fit` keeps up to date, and resumes from if it exists. If it holds
        another fit, it is left alone and this fit's checkpoint goes beside it.
    checkpoint_interval : float, default=60
        Seconds between checkpoints.
    n_jobs : int, optional
        Threads; -1 is all cores, and None is one unless `joblib.parallel_config` says otherwise.
        Results do not depend on it.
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
    new_ids_ : ndarray of shape (topics before,)
        On a model from `edit` or `prune`: the new id of each old topic, or -1 if it is gone.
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

    _record: Record
    _sklearn_output_config: dict[str, str]

    def __init__(
        self,
        depth: int | str = 3,
        *,
        resolution: float = 1.0,
        branching: str | int | Sequence[int] = "auto",
        outline: Mapping[str, Any] | None = None,
        new_branches: bool = True,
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
        encoder: Any = None,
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
        self.resolution = resolution
        self.branching = branching
        self.outline = outline
        self.new_branches = new_branches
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
        self.encoder = encoder
        self.sparse_output = sparse_output
        self.callback = callback
        self.checkpoint = checkpoint
        self.checkpoint_interval = checkpoint_interval
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: Any = None,
        embeddings: Any = None,
        labels: Any = None,
    ) -> Self:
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
        embeddings : array of shape (documents, dimensions), optional
            One vector a document, as evidence beside its words. Only its direction counts. Every
            method that places documents then takes them too, or goes by words alone.
        labels : sequence of shape (documents,), optional
            Pins documents to named topics. Each entry is None, a name, or a tuple of names from
            the top. A name that `outline` lacks is added to it.
        """
        self._run(run.fit, X, vocabulary, embeddings, labels)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: Any = None,
        embeddings: Any = None,
        labels: Any = None,
    ) -> Any:
        """The same as ``fit(X).transform(X)``, reading `X` only once."""
        documents = self._run(run.fit, X, vocabulary, embeddings, labels)
        n_threads = count_threads(self.n_jobs)
        placed = self._record.predictor.infer(documents.counts, n_threads, documents.vectors)
        return self._as_output(placed.shares)

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: Any = None,
        embeddings: Any = None,
        labels: Any = None,
    ) -> Self:
        """Add documents, which join existing topics or open new branches.

        Existing topics keep their ids and labels. New topics are appended, so `transform` may
        gain columns, and text may add terms. On an unfitted model this is `fit`.

        A fixed `branching` freezes the shape, so that documents only join existing topics. Set
        it to "auto" to let the tree grow.

        Parameters
        ----------
        X, y, vocabulary, embeddings, labels : as in `fit`
        """
        step = run.grow if self.__sklearn_is_fitted__() else run.fit
        self._run(step, X, vocabulary, embeddings, labels)
        return self

    @property
    def components_(self) -> np.ndarray:
        """(topics, terms) counts plus `eta`. Dense, and made anew on each access."""
        fitted = record_of(self).fitted
        weights = fitted.counts.toarray().astype(np.float64, copy=False)
        weights += fitted.priors.eta[self.tree_.level, None]
        return weights

    @property
    def paths_(self) -> np.ndarray:
        """(documents, depth) topic ids, root first, for the last `fit` or `partial_fit`."""
        if record_of(self).fitted.paths is None:
            raise AttributeError(
                "This model has no paths_: it was streamed, fitted on Dask or saved with "
                "training_state=False. Use predict_path(X)."
            )
        return np.asarray(self.tree_.paths)

    def topic_word_proba(self) -> np.ndarray:
        """(topics, terms) probability of each term in each topic. Rows sum to 1."""
        weights = self.components_
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def transform(self, X: Any, *, embeddings: Any = None) -> Any:
        """Each document's expected share of words in each topic, averaged over its paths.

        Parameters
        ----------
        X : count matrix, strings or token lists
            Terms that the model does not know are left out.
        embeddings : array of shape (documents, dimensions), optional
            For a model that was fitted with them, and from the same encoder.

        Returns
        -------
        ndarray of shape (documents, topics), or csr_array under `sparse_output`
            Rows sum to 1.
        """
        return self._as_output(place(self, X, embeddings).shares)

    def transform_level(self, X: Any, level: int, *, embeddings: Any = None) -> Any:
        """The probability that each document belongs to each topic of one level.

        Returns
        -------
        ndarray of shape (documents, topics of the level), or csr_array under `sparse_output`
            Rows sum to 1. The columns are topics ``np.flatnonzero(tree_.level == level)``.
        """
        check_is_fitted(self)
        level = check_integer(level, "level", 0, self.tree_.depth - 1)
        topics = np.flatnonzero(self.tree_.level == level)
        return self._as_output(place(self, X, embeddings).path_proba[:, topics])

    def path_proba(self, X: Any, *, embeddings: Any = None) -> Any:
        """The probability that each document's path passes through each topic.

        Returns
        -------
        ndarray of shape (documents, topics), or csr_array under `sparse_output`
            Each level sums to 1, and a parent's value is the sum of its children's.
        """
        return self._as_output(place(self, X, embeddings).path_proba)

    def predict(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """The topic id of each document's most probable leaf, of shape (documents,)."""
        return place(self, X, embeddings).leaf

    def predict_path(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """The path to each document's most probable leaf: (documents, depth), root first."""
        return record_of(self).paths_to(self.predict(X, embeddings=embeddings))

    def novelty(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """The probability that each document would open a new branch at each level.

        Returns
        -------
        ndarray of shape (documents, depth - 1)
            Column 0 is for a new child of the root.
        """
        placed = place(self, X, embeddings)
        if n_unknown := np.count_nonzero(~placed.has_evidence):
            warn(
                f"{n_unknown:,} of {len(placed.leaf):,} documents have no term that the model "
                "knows. They get the prior's low novelty, however new their subject is."
            )
        return placed.novelty

    def score_samples(self, X: Any) -> np.ndarray:
        """The log probability of each document's sequence of words, of shape (documents,).

        Topics are held at their posterior means, and paths are summed over. Level shares are
        integrated out: exactly for short documents, by a variational lower bound for long ones.
        Embeddings play no part.
        """
        return _place_by_words(self, X).log_likelihood

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log-likelihood: the sum of `score_samples`. Higher is better."""
        return float(self.score_samples(X).sum())

    def perplexity(self, X: Any) -> float:
        """``exp(-score(X) / tokens)``, over the tokens that the model knows. Lower is better."""
        placed = _place_by_words(self, X)
        require_tokens(placed.counts, "for a perplexity")
        return float(np.exp(-placed.log_likelihood.sum() / placed.counts.data.sum(dtype=np.int64)))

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
        seed = draw_seed(self.random_state if random_state is None else random_state)
        return sampling.sample(record_of(self), n_samples, length, seed)

    def explain(self, document: Any, *, embeddings: Any = None) -> list[WordOrigin]:
        """Show which level of its most probable path each word of one document came from.

        Parameters
        ----------
        document : str, list of tokens, or one row of counts
        embeddings : array of shape (dimensions,) or (1, dimensions), optional

        Returns
        -------
        list of named tuples (term, occurrences, level, topic, probability)
            One for each known term, by level and then by frequency. `probability` is that of
            `level`, the term's most probable one. `pandas.DataFrame` takes the list as it is.
        """
        counts = counts_of(self, batch := inspection.as_batch(document))
        if not counts.nnz and isinstance(document, list) and len(document) == 1:
            counts = counts_of(self, batch := document)  # not one token, but a text in a list
        embeddings = None if embeddings is None else np.atleast_2d(embeddings)
        vectors = vectors_of(self, batch, counts, embeddings)
        return inspection.explain(record_of(self), counts, vectors)

    def typical_documents(
        self, topic: int, X: Any, n: int = 5, *, embeddings: Any = None
    ) -> np.ndarray:
        """The row positions in `X` of the documents most typical of a topic, best first.

        Among non-empty documents whose most probable path passes through the topic, these are
        the `n`, or fewer, with the largest expected share of words in it.
        """
        topic, n = record_of(self).check_topic(topic), check_integer(n, "n", 0)
        return inspection.typical_rows(record_of(self), place(self, X, embeddings), topic, n)

    def document_table(self, X: Any = None, *, embeddings: Any = None) -> Any:
        """A DataFrame with one row a document, indexed as the input was.

        Parameters
        ----------
        X : count matrix, strings, token lists or hlda.readers.Corpus, optional
            By default the documents of the last fit, on the paths that training gave them.
            A Corpus gives the table its ids, which are those of the command line and the page.

        Returns
        -------
        DataFrame
            Columns ``leaf``, its ``label``, and the topic at ``level_1``, ``level_2`` and so on.
            With `X`, also the ``probability`` of the leaf.
        """
        require_documents(X, embeddings)
        X, ids = inspection.without_ids(X)
        placed = None if X is None else place(self, X, embeddings)
        return inspection.document_table(record_of(self), placed, ids)

    def confidence(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """How far to trust each document's leaf, from 0 to 1, of shape (documents,).

        It is the mean probability that the two halves of the document, each placed alone, give
        to the leaf of the whole. A document about two subjects gets about 0.5. Both halves keep
        the embedding of the whole.
        """
        X = materialise(X)
        return confidence(partial(place, self), X, place(self, X, embeddings))

    def prevalence(
        self,
        X: Any,
        by: Any,
        level: int = 1,
        *,
        period: str | None = "auto",
        day_first: bool | None = None,
        embeddings: Any = None,
    ) -> Any:
        """Each topic's share of the documents of each group or period.

        Parameters
        ----------
        X : count matrix, strings or token lists
        by : sequence of shape (documents,)
            Each document's group or date, by position. Rows without one form a last group.
        level : int, default=1
            The level whose topics are counted.
        period : {"auto", "day", "week", "month", "quarter", "year"} or None, default="auto"
            How to bin dates. None takes every value as it is.
        day_first : bool, optional
            Whether 03/04/2024 is in April. Needed only where no date shows the order.

        Returns
        -------
        DataFrame
            One row a ``group`` and ``topic``, with its ``label``, ``documents`` and ``share``,
            and the share's 95% interval from ``low`` to ``high``. Documents with no known word
            are counted under topic -1.
        """
        groups = as_groups(by, period, day_first)
        return prevalence_table(record_of(self), place(self, X, embeddings), groups, level)

    def name_topics(
        self,
        function: Callable[[TopicSummary], str | None],
        X: Any = None,
        *,
        overwrite: bool = False,
        embeddings: Any = None,
    ) -> Self:
        """Label the topics with a function of your own, each parent before its children.

        If the function raises, the names so far are kept, and another call goes on from there.

        Parameters
        ----------
        function : callable
            Takes a named tuple (topic, level, label, phrases, documents, parent, siblings,
            n_documents). Returns the topic's name, or None to leave its label.
        X : strings or token lists, optional
            Where each topic's typical ``documents`` come from.
        overwrite : bool, default=False
            Whether to name the topics that have custom labels too.
        """
        require_documents(X, embeddings)
        X = None if X is None else materialise(X)
        placed, texts = (None, None) if X is None else (place(self, X, embeddings), as_text(X))
        with showing_progress(self.verbose):
            for name in named_one_by_one(record_of(self), function, placed, texts, overwrite):
                self.set_labels(name)
        return self

    def set_vocabulary(self, terms: Any) -> Self:
        """Name the terms of a model fitted on counts, as in a `Pipeline`.

        Parameters
        ----------
        terms : sequence of str in column order, or a mapping between terms and columns
        """
        return adopt(self, naming.with_vocabulary(record_of(self), terms))

    def set_labels(self, labels: Mapping[int, str | None]) -> Self:
        """Give topics labels of your own, which show in every export and are saved.

        Parameters
        ----------
        labels : mapping of topic id to str
            Other topics keep their labels. None brings back the automatic one.
        """
        return adopt(self, naming.with_labels(record_of(self), labels))

    def prune(self, min_documents: int | None = None, max_leaves: int | None = None) -> Self:
        """A new model with small topics merged away. Every document stays assigned.

        Topics are numbered afresh, and those that remain keep their custom labels. A warning
        names the custom labels that go.

        Parameters
        ----------
        min_documents : int, optional
            The fewest documents that a topic may hold.
        max_leaves : int, optional
            The most leaves that the tree may have.
        """
        return copy_with(self, pruning.pruned(record_of(self), min_documents, max_leaves))

    def edit(
        self, edits: Sequence[Mapping[str, Any]], X: Any = None, *, embeddings: Any = None
    ) -> Self:
        """A new model with the edits applied, all or none. Its `new_ids_` maps old ids to new.

        Documents and labels that no edit names stay as they are. The tree gains a level if it must.

        Parameters
        ----------
        edits : list of mappings
            Each is like one of these. A topic is its custom label, or its id in this model; a
            merged topic answers to any of its ids. "as" may be left out. ::

                {"op": "rename", "topic": 3, "to": "Fees"}
                {"op": "merge", "topics": [7, 9], "as": "Refunds"}
                {"op": "move", "topic": 12, "under": 2}
                {"op": "group", "topics": [14, 15], "as": "Cards"}
                {"op": "split", "topic": 6, "into": 3}
                {"op": "drop", "topic": 8}
        X : count matrix, strings or token lists, optional
            The documents of the fit, in their order. A split needs them. With them, a drop places
            each document anew; without, each dropped leaf joins the most similar one.
        embeddings : array of shape (documents, dimensions), optional
            Those of `X`.
        """
        old, count, n_threads = (
            record_of(self),
            partial(counts_of, self),
            count_threads(self.n_jobs),
        )
        with showing_progress(self.verbose):
            new = edited(old, edits, X, count, n_threads, embeddings, self.encoder)
        changes = parameters_for(self.get_params(deep=False), old.fitted.priors, new.fitted.priors)
        return copy_with(self, new).set_params(**changes)

    def to_outline(
        self, n_words: int = outlining.N_SEEDS, max_level: int | None = None
    ) -> dict[str, Any]:
        """The tree as an `outline`, to fit other documents with.

        Parameters
        ----------
        n_words : int, default=100
            The most seed words a topic.
        max_level : int, optional
            The deepest level to name.

        Returns
        -------
        dict
            ``{label: seed words}``, or ``{label: {...}}`` for a topic with subtopics. A label
            that is taken gets a number.
        """
        return outlining.outline_of(record_of(self), n_words, max_level)

    def check_params(self) -> Self:
        """Raise the error that `fit` would for a bad parameter, before any documents are read."""
        settings_of(self)
        return self

    def save(
        self,
        path: StrPath,
        training_state: bool = True,
        *,
        reading: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the model to one file that `hlda.load` reads. The write is atomic.

        Parameters
        ----------
        path : path
        training_state : bool, default=True
            False leaves out what only `warm_start`, `partial_fit` and `paths_` need, which
            makes a small file for serving.
        reading : mapping, optional
            Options of `hlda.readers.read`, with which the commands will read this model's input.
        """
        record = record_of(self) if training_state else record_of(self).without_training_state()
        settings_of(self)  # a file with bad parameters would not load
        warn_if_nameless(self.encoder)
        record = replace(record, reading=record.reading | model_file.check_reading(reading or {}))
        model_file.save(path, record, self.get_params(deep=False))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns of `transform`: ``topic_0``, ``topic_1`` and so on."""
        is_text = record_of(self).columns.vectorizer is not None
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

    def _as_output(self, matrix: sparse.csr_array) -> Any:
        return matrix if self.sparse_output else matrix.toarray()

    def _run(self, step: Callable[..., Any], X: Any, *given: Any) -> Any:
        """`run.fit` or `run.grow`, given the vocabulary, embeddings and labels."""
        parameters, last, X = self.get_params(deep=False), vars(self).get("_record"), materialise(X)
        settings_of(self)
        if last is not None and (step is run.grow or self.warm_start):
            _check_names(self, X)
        with showing_progress(self.verbose):
            return step(X, *given, parameters, last, partial(adopt, self))

    def __getstate__(self) -> dict[str, Any]:
        return pickles.pack(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        state, record = pickles.unpack(state)
        super().__setstate__(vars(HierarchicalLDA()) | state)  # older pickles lack new parameters
        if record is not None:
            adopt(self, record)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        if hasattr(self, "_sklearn_output_config"):  # set_output changes it in place
            twin._sklearn_output_config = dict(self._sklearn_output_config)
        return twin


Model = TypeVar("Model", bound=HierarchicalLDA)


def load(path: StrPath) -> HierarchicalLDA:
    """Read a model that `HierarchicalLDA.save` or a checkpoint wrote. Nothing is unpickled.

    Raises
    ------
    ValueError
        If the file is cut short, corrupt, oversized or of a newer format.
    """
    record, parameters = model_file.load(path)
    with model_file.naming_the_file(path):
        return from_stored(record, parameters)


def from_stored(record: Record, parameters: Mapping[str, Any]) -> HierarchicalLDA:
    if unknown := sorted(set(parameters) - set(HierarchicalLDA().get_params())):
        raise ValueError(f"it has unknown parameters: {', '.join(unknown)}")
    model = HierarchicalLDA(**parameters)
    if model.vectorizer is model_file.OWN_VECTORIZER:
        model.vectorizer = clone(record.columns.vectorizer)
    return adopt(model.check_params(), record)


def settings_of(model: HierarchicalLDA) -> Settings:
    return check_parameters(model.get_params(deep=False))


def record_of(model: HierarchicalLDA) -> Record:
    check_is_fitted(model)
    return model._record


def adopt(model: Model, record: Record) -> Model:
    """Make `model` the one that `record` describes. Every fitted attribute is set here."""
    fitted, columns, priors = record.fitted, record.columns, record.fitted.priors
    model.tree_, model._record = record.tree, record
    model._n_features_out, model.n_features_in_ = map(int, fitted.counts.shape)
    model.vectorizer_ = columns.vectorizer
    model.alpha_, model.eta_ = priors.alpha.copy(), priors.eta.copy()
    model.gamma_ = priors.gamma.copy()
    model.n_iter_ = len(record.history)
    model.history_ = {
        "log_joint": record.history[:, 0].copy(),
        "n_topics": record.history[:, 1].astype(np.int64),
        "seconds": record.history[:, 2].copy(),
    }
    model.__dict__.pop("feature_names_in_", None)
    if columns.feature_names is not None:
        model.feature_names_in_ = columns.feature_names
    model.__dict__.pop("new_ids_", None)
    if record.new_ids is not None:
        model.new_ids_ = record.new_ids.copy()
    return model


def copy_with(model: Model, record: Record) -> Model:
    """A new estimator with the parameters of `model`, that holds `record`."""
    return adopt(copy.copy(model), record)


def counts_of(model: HierarchicalLDA, X: Any) -> sparse.csr_array:
    """Canonical counts in the columns of the fitted model."""
    record = record_of(model)
    _check_names(model, X := materialise(X))
    return Documents.in_columns(X, record.columns, record.n_terms).counts


def vectors_of(
    model: HierarchicalLDA, X: Any, counts: sparse.csr_array, embeddings: Any
) -> np.ndarray | None:
    """The unit vectors to place `X` with: from `embeddings`, or else from the model's encoder."""
    texts = None if model.encoder is None else as_text(X)
    with showing_progress(model.verbose):
        vectors = vectors_for(record_of(model).fitted, texts, embeddings, model.encoder)
    return matched(vectors, counts)


def place(model: HierarchicalLDA, X: Any, embeddings: Any = None) -> Inference:
    """What the tree says of each document. No row affects another."""
    record = record_of(model)
    _check_names(model, X := materialise(X))
    with showing_progress(model.verbose):
        return placing.place(record, X, embeddings, model.encoder, count_threads(model.n_jobs))


def _check_names(model: HierarchicalLDA, X: Any) -> None:
    """Of the columns of counts, as scikit-learn does."""
    is_named = hasattr(X, "columns") or hasattr(model, "feature_names_in_")
    if is_named and as_text(X) is None:
        validate_data(model, X, reset=False, skip_check_array=True, ensure_2d=False)


def _place_by_words(model: HierarchicalLDA, X: Any) -> Inference:
    return record_of(model).predictor.infer(counts_of(model, X), count_threads(model.n_jobs))
