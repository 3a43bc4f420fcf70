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
from hlda._input.documents import as_text, check_index, ids_of, materialise
from hlda._input.embeddings import require_documents
from hlda._input.encoders import warn_if_nameless
from hlda._input.groups import as_groups
from hlda._input.matrices import require_tokens
from hlda._input.parameters import check_parameters, count_threads, draw_seed
from hlda._io import model_file, pickles
from hlda._model import inspection, naming, outlining, placing, sampling, tagging
from hlda._model.confidence import confidence
from hlda._model.inspection import WordOrigin
from hlda._model.naming import TopicSummary
from hlda._model.placing import Placement
from hlda._model.prevalence import prevalence_table
from hlda._model.record import Record
from hlda._model.tagging import CodeQuality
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
    other : "auto" or float, default="auto"
        The share of ordinary documents that may be set aside as Other, topic -1, in order to catch
        those that no topic describes. "auto" keeps it under 5%, and 0 places every document that
        has a known word or a vector. The limit is learned by `fit`.
    alpha : "auto", float or depth floats, default="auto"
        Dirichlet prior on a document's shares of words at each level (α). Like every prior, it
        is learned under "auto" and otherwise stays fixed.
    eta : "auto", float or depth floats, default="auto"
        Dirichlet prior on a topic's terms (η). Smaller values give more and sharper topics. Under
        method="gibbs", "auto" keeps it high enough that one document makes no topic.
    gamma : "auto", float or depth - 1 floats, default="auto"
        Concentration of the nested process (γ). Larger values give more topics.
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
        sentence-transformers model, or an object with ``encode(texts)``. "auto" takes an English
        or a multilingual model, as the training texts need.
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
        The topics of each document of the last `fit` or `partial_fit`, root first, as
        `predict_path` gives them. Under method="gibbs" they are the chain's state.
    labels_ : ndarray of shape (documents,)
        The last column of `paths_`: each document's leaf, or -1.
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
        other: str | float = "auto",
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
        self.other = other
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
            method that places documents then needs them too, or ``embeddings=False``.
        labels : sequence of shape (documents,), optional
            Pins documents to named topics. Each entry is None, a name, a tuple of names from the
            top, or a set of those; the empty set says that none applies. A name that
            `outline` lacks is added to it.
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
        placed = Placement(self._record, documents, count_threads(self.n_jobs))
        return self._as_output(placed.inference.shares)

    def fit_predict(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: Any = None,
        embeddings: Any = None,
        labels: Any = None,
    ) -> np.ndarray:
        """The same as ``fit(X).labels_``."""
        return self.fit(X, vocabulary=vocabulary, embeddings=embeddings, labels=labels).labels_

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

    def update(self, X: Any, *, embeddings: Any = None) -> Self:
        """A new model with these documents counted in, and a topic for each new subject among them.

        Unlike `partial_fit`, it fits no topic again: names, edits and the earlier documents' topics
        stay. New topics take the next ids, and `paths_` gains the documents that it did not have.
        """
        parameters, record = self.get_params(deep=False), record_of(self)
        _check_names(self, X := materialise(X))
        with showing_progress(self.verbose):
            return copy_with(self, run.update(X, embeddings, parameters, record))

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
        if record_of(self).answers.topic is None:
            raise AttributeError(
                "This model has no paths_: it was streamed, fitted on Dask or saved with "
                "training_state=False. Use predict_path(X)."
            )
        return np.asarray(self.tree_.paths)

    @property
    def labels_(self) -> np.ndarray:
        """Each document's leaf in the last `fit` or `partial_fit`, or -1."""
        return self.paths_[:, -1]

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
            For a model that was fitted with them, and from the same encoder. False goes by words
            alone.

        Returns
        -------
        ndarray of shape (documents, topics), or csr_array under `sparse_output`
            Rows sum to 1.
        """
        return self._as_output(place(self, X, embeddings).inference.shares)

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
        """Each document's leaf, of shape (documents,): -1 if it is empty or suits no topic."""
        return place(self, X, embeddings).leaf

    def predict_path(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """Each document's topics, (documents, depth): root first, and -1 where it has none."""
        return place(self, X, embeddings).paths

    def tag(self, X: Any, *, embeddings: Any = None) -> sparse.csr_array:
        """Every topic that each document speaks of, with its ancestors.

        These are its own topic, each named topic that it has evidence for, and the found topic of
        each of its clauses that is sure of one. A coded document has its codes alone.

        Returns
        -------
        boolean csr_array of shape (documents, topics)
            A document to which no topic applies has an empty row.
        """
        with showing_progress(self.verbose):
            return tagging.tags_of(place(self, X, embeddings), self.encoder)

    def coding_report(self, X: Any = None, *, embeddings: Any = None) -> list[CodeQuality]:
        """How well each deepest name of `outline` and `labels` is coded.

        Returns
        -------
        list of named tuples
            (topic, label, n_examples, precision, recall, n_documents, n_seeded, unseeded).
            Precision and recall are those of the coded documents, each left out in turn. With
            `X`, `n_seeded` of the topic's documents hold a seed, and `unseeded` has the positions
            of a few that do not.
        """
        require_documents(X, embeddings)
        placed = None if X is None else place(self, X, embeddings)
        return tagging.coding_report(record_of(self), placed)

    def novelty(self, X: Any, *, embeddings: Any = None) -> np.ndarray:
        """The probability that each document would open a new branch at each level.

        Returns
        -------
        ndarray of shape (documents, depth - 1)
            Column 0 is for a new child of the root.
        """
        placed = place(self, X, embeddings)
        if n_unknown := np.count_nonzero(~placed.documents.has_evidence):
            warn(
                f"{n_unknown:,} of {len(placed.documents):,} documents have no term that the model "
                "knows. They get the prior's low novelty, however new their subject is."
            )
        return placed.inference.novelty

    def score_samples(self, X: Any) -> np.ndarray:
        """The log probability of each document's sequence of words, of shape (documents,).

        Topics are held at their posterior means, and paths are summed over. Level shares are
        integrated out: exactly for short documents, by a variational lower bound for long ones.
        An unknown word is as probable as one that the fit saw once. Embeddings play no part.
        """
        return inspection.log_likelihood(place(self, X, False))

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log-likelihood: the sum of `score_samples`. Higher is better."""
        return float(self.score_samples(X).sum())

    def perplexity(self, X: Any) -> float:
        """``exp(-log-likelihood / tokens)``, of the known tokens alone. Lower is better."""
        placed = place(self, X, False)
        require_tokens(placed.documents.counts, "for a perplexity")
        return float(np.exp(-placed.inference.log_likelihood.sum() / placed.n_words.sum()))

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
        if embeddings is not None and embeddings is not False:
            embeddings = np.atleast_2d(embeddings)
        placed = place(self, inspection.as_batch(document), embeddings)
        if isinstance(document, list) and len(document) == 1 and not placed.n_words.any():
            placed = place(self, document, embeddings)  # not one token, but a text in a list
        return inspection.explain(placed)

    def typical_documents(
        self, topic: int, X: Any, n: int = 5, *, embeddings: Any = None
    ) -> np.ndarray:
        """The row positions in `X` of the documents most typical of a topic, best first.

        Among the documents whose path passes through the topic, these are
        the `n`, or fewer, with the largest expected share of words in it.
        """
        topic, n = record_of(self).check_topic(topic, -1), check_integer(n, "n", 0)
        return inspection.typical_rows(place(self, X, embeddings), topic, n)

    def document_table(self, X: Any = None, *, embeddings: Any = None) -> Any:
        """A DataFrame with one row a document, indexed as the input was.

        Parameters
        ----------
        X : count matrix, strings, token lists or hlda.readers.Corpus, optional
            By default the documents of the last fit.
            A Corpus gives the table its ids, which are those of the command line and the page.

        Returns
        -------
        DataFrame
            Columns ``leaf``, its ``label``, the topic at ``level_1``, ``level_2`` and so on, and
            the ``status``: placed, coded, other or empty. With `X`, also the ``probability``.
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
        return confidence(place(self, X, embeddings))[:, -1]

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
            and the share's 95% interval from ``low`` to ``high``. Other is topic -1, and empty
            documents are in no share.
        """
        check_index(ids_of(X), by=by)
        groups = as_groups(by, period, day_first)
        return prevalence_table(record_of(self), place(self, X, embeddings), groups, level)

    def name_topics(
        self,
        function: Callable[[TopicSummary], str | None] | naming.TreeNamer,
        X: Any = None,
        *,
        overwrite: bool = False,
        embeddings: Any = None,
    ) -> Self:
        """Label the topics with a language model, or with a function of your own.

        If that fails, the names so far are not lost, and another call goes on from there.

        Parameters
        ----------
        function : hlda.naming.Namer or callable
            A function is called for each topic, parents first, with a named tuple (topic, level,
            label, phrases, documents, parent, siblings, n_documents). It returns the topic's
            name, or None to leave its label.
        X : strings or token lists, optional
            Where each topic's typical ``documents`` come from.
        overwrite : bool, default=False
            Whether to name the topics that have custom labels too.
        """
        require_documents(X, embeddings)
        placed = None if X is None else place(self, X, embeddings)
        with showing_progress(self.verbose):
            for record in naming.named(record_of(self), function, placed, overwrite):
                adopt(self, record)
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
        return adopt(self, replace(naming.with_labels(record_of(self), labels), is_edited=True))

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

    def edit(self, edits: Any, X: Any = None, *, embeddings: Any = None) -> Self:
        """A new model with the edits applied, all or none. Its `new_ids_` maps old ids to new.

        An edit moves the documents that it names and no other, here and in `predict`, and changes
        no other topic's name.

        Parameters
        ----------
        edits : list of mappings, or ``{"model": tree_.fingerprint, "edits": [...]}``
            Each is like one of these. A topic is its custom label, or its id in this model; a
            merged topic answers to any of its ids. A merge or group may leave "as" out. ::

                {"op": "rename", "topic": 3, "to": "Fees"}
                {"op": "describe", "topic": 3, "as": "A charge that was not expected."}
                {"op": "merge", "topics": [7, 9], "as": "Refunds"}
                {"op": "move", "topic": 12, "under": 2}
                {"op": "group", "topics": [14, 15], "as": "Cards"}
                {"op": "fold", "topic": 2}
                {"op": "split", "topic": 6, "into": 3}
                {"op": "drop", "topic": 8}
                {"op": "assign", "texts": ["my card never came"], "topic": 7}

        X : count matrix, strings or token lists, optional
            The documents of the fit, in their order. A split needs them.
        embeddings : array of shape (documents, dimensions), optional
            Those of `X`.
        """
        require_documents(X, embeddings)
        read = None if X is None else lambda: place(self, X, embeddings).documents
        old = record_of(self)
        with showing_progress(self.verbose):
            new = edited(old, edits, read, count_threads(self.n_jobs))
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


def place(
    model: HierarchicalLDA, X: Any, embeddings: Any = None, texts: list[Any] | None = None
) -> Placement:
    """`placing.place`, with the estimator's own encoder and threads."""
    record, n_threads = record_of(model), count_threads(model.n_jobs)
    _check_names(model, X := materialise(X))
    with showing_progress(model.verbose):
        return placing.place(record, X, embeddings, model.encoder, n_threads, texts)


def _check_names(model: HierarchicalLDA, X: Any) -> None:
    """Of the columns of counts, as scikit-learn does."""
    is_named = hasattr(X, "columns") or hasattr(model, "feature_names_in_")
    if is_named and as_text(X) is None:
        validate_data(model, X, reset=False, skip_check_array=True, ensure_2d=False)
