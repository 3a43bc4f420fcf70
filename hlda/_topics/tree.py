"""The fitted tree of topics, as users see it."""

from __future__ import annotations

import hashlib
import operator
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from hlda._core.fitted import child_matrix, levels_of, subtree_matrix
from hlda._page import Frame
from hlda._topics import checks, exports
from hlda._topics.checks import frozen
from hlda._topics.display import OTHER, OTHER_LABEL, Visible
from hlda._topics.figure import draw_tree
from hlda._topics.labels import distinct_labels, leading_words
from hlda._topics.terms import is_stop_word, words_of
from hlda._utils.arguments import check_count
from hlda._utils.spelling import TermFinder
from hlda._utils.tables import indicator, row_of

if TYPE_CHECKING:
    import networkx
    import pandas
    from matplotlib.axes import Axes

_FEW_DOCUMENTS = 5  # a term that fewer hold is rare


class TopicTree:
    """A read-only tree of topics. A fitted model holds one as ``tree_``.

    Topic 0 is the root, and each topic comes after its parent. An inner topic holds the words
    that its documents share: it is not a summary of its children. The id -1 stands for Other, the
    documents that no leaf describes. It has no words and no children, and no place in the arrays.

    Parameters
    ----------
    parent : array of shape (topics,)
        Each topic's parent; -1 for the root.
    counts : sparse matrix or array of shape (topics, terms)
        Words assigned to each topic, without `eta`. Expected counts may be fractions.
    n_documents : array of shape (topics,)
        Documents whose path passes through each topic. Those that a topic has beyond its
        children's are in Other.
    eta : float or array of shape (depth,)
        The smoothing of each level's topics.
    vocabulary : sequence of str, optional
        The terms' names. Without it they show as ``x0``, ``x1`` and so on.
    paths : array of shape (documents, depth), optional
        Each document's topics, root first, and -1 from the level at which it has none.
    labels : mapping of int to str, optional
        Custom labels.
    automatic_labels : mapping of int to str, optional
        Labels taken from the documents' text. Other topics are labelled by their words.
    forms : mapping of str to str, optional
        The term that each inflected form counts as, for `find`.
    n_empty : int, default=0
        Rows with nothing to read. They are in no topic's count, not even the root's.
    is_empty : boolean array of shape (documents,), optional
        Which rows of `paths` those are, for `documents` to leave out.
    descriptions : mapping of int to str, optional
        A sentence about a topic.
    document_frequency : array of shape (terms,), optional
        The documents that hold each term. A page without documents leaves out the rare ones.
    padding : boolean array of shape (topics,), optional
        The only children that merely continue their parent to the last level. By default, every
        only child below the first level that has no custom label and no description.

    Attributes
    ----------
    parent, counts, n_documents, eta, padding, vocabulary, paths
        As above, as read-only arrays. `counts` is a CSR array; the last two may be None.
    level : array of shape (topics,)
        Each topic's distance from the root.
    n_words : array of shape (topics,)
        The count of words in each topic itself, without those of its subtree.
    leaves : array
        The topics that have no children.
    depth, n_topics, n_empty : int

    Examples
    --------
    >>> tree = TopicTree([-1, 0, 0], [[9, 0, 0], [0, 6, 0], [0, 0, 4]], [5, 3, 2], 0.1,
    ...                  vocabulary=["news", "goal", "vote"])
    >>> print(tree)
    [0] news (5 documents)
    ├── [1] goal (3)
    └── [2] vote (2)
    """

    def __init__(
        self,
        parent: ArrayLike,
        counts: Any,
        n_documents: ArrayLike,
        eta: ArrayLike,
        *,
        vocabulary: Iterable[str] | None = None,
        paths: ArrayLike | None = None,
        labels: Mapping[int, str] | None = None,
        automatic_labels: Mapping[int, str] | None = None,
        forms: Mapping[str, str] | None = None,
        n_empty: int = 0,
        is_empty: ArrayLike | None = None,
        descriptions: Mapping[int, str] | None = None,
        document_frequency: ArrayLike | None = None,
        padding: ArrayLike | None = None,
    ) -> None:
        self.parent = checks.parents(parent)
        self.n_topics = len(self.parent)
        self.level = frozen(levels_of(self.parent))
        self.depth = int(self.level.max()) + 1
        self.leaves = frozen(np.setdiff1d(np.arange(self.n_topics), self.parent))
        self.counts = checks.counts(counts, self.n_topics)
        self.n_words = frozen(self.counts.sum(axis=1))
        self.n_documents = checks.sizes("n_documents", n_documents, self.n_topics)
        self.eta = checks.eta(eta, self.depth)
        self.vocabulary = checks.vocabulary(vocabulary, self.counts.shape[1])
        self.paths = checks.paths(paths, self.parent, self.depth)
        self.n_empty = check_count("n_empty", n_empty, minimum=0)
        self._is_empty = checks.row_mask(is_empty, self.paths)
        self._document_frequency = (
            None
            if document_frequency is None
            else checks.sizes("document_frequency", document_frequency, self.counts.shape[1])
        )
        self._forms = dict(forms or {})
        self._descriptions = self._checked_texts("description", descriptions or {})
        self._automatic_labels = self._checked_texts("label", automatic_labels or {})
        labels = self._checked_texts("label", {} if labels is None else labels)
        self.padding = checks.padding(padding, self.parent, [*labels, *self._descriptions])
        self._given_padding = None if padding is None else self.padding
        self._labels = labels

    def __setattr__(self, name: str, value: object) -> None:
        if "_labels" in vars(self):  # the last thing that __init__ sets
            raise AttributeError("A TopicTree is read-only. Use with_labels or with_vocabulary.")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, tuple[()]]:
        # Rebuilding leaves the caches out of the pickle and makes the arrays read-only again.
        return self._rebuilder(), ()

    def __len__(self) -> int:
        return self.n_topics

    def __repr__(self) -> str:
        return f"<TopicTree: {self.n_topics} topics, {len(self.leaves)} leaves, depth {self.depth}>"

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return Frame(exports.to_page(self))._repr_html_()

    @property
    def custom_labels(self) -> dict[int, str]:
        """A copy of the labels that were given, by topic."""
        return dict(self._labels)

    @property
    def descriptions(self) -> dict[int, str]:
        """A copy of the descriptions that were given, by topic."""
        return dict(self._descriptions)

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the parent links and word counts. Names and descriptions leave it alone.

        An edits file carries it, so that its ids are never applied to another tree.
        """
        digest = hashlib.sha256()
        for integers in (self.parent, self.counts.indptr, self.counts.indices):
            digest.update(integers.astype("<i8").tobytes())
        digest.update(self.counts.data.astype("<f8").tobytes())
        return digest.hexdigest()[:16]

    def children(self, topic: int) -> np.ndarray:
        """The topics directly below `topic`, in order of id."""
        if _is_other(topic):
            return np.empty(0, np.int32)
        return row_of(self._children, self._checked(topic))[0].astype(np.int32)

    def subtree(self, topic: int) -> np.ndarray:
        """`topic` and every topic below it, in order of id."""
        if _is_other(topic):
            return np.array([OTHER], np.int32)
        return row_of(self._subtrees, self._checked(topic))[0].astype(np.int32)

    def path(self, topic: int) -> np.ndarray:
        """The topics from the root down to `topic`, both included."""
        if _is_other(topic):
            return np.array([0, OTHER], np.int32)
        upward = [self._checked(topic)]
        while upward[-1]:
            upward.append(int(self.parent[upward[-1]]))
        return np.array(upward[::-1], dtype=np.int32)

    def documents(self, topic: int) -> np.ndarray:
        """The row positions of the documents whose path passes through `topic`.

        They are the documents of the last `fit` or `partial_fit`. Those of -1 are in Other, at any
        level. An empty row is listed for no topic.
        """
        level = -1 if _is_other(topic) else self.level[self._checked(topic)]
        if self.paths is None:
            raise ValueError(
                "This tree has no document paths: they are absent after a Dask fit and in a "
                "model saved for serving. Use model.predict_path(X) instead."
            )
        is_member = self.paths[:, level] == topic
        return np.flatnonzero(is_member if self._is_empty is None else is_member & ~self._is_empty)

    def top_words(
        self, topic: int, n: int = 10, by: str = "probability"
    ) -> list[tuple[str, float]]:
        """The `n` leading words that occur in `topic`, as (word, weight), best first.

        With ``by="probability"`` the weight is p, the word's smoothed probability in the topic.
        With ``by="distinctive"`` it is p log(2p / (p + q)), where q is its probability in the
        topic's siblings taken together, or in all other topics if the siblings have no words.
        Words with p <= q are left out, so a tree's only topic has no distinctive words.
        """
        n = check_count("n", n, minimum=0)
        if by not in ("probability", "distinctive"):
            raise ValueError(f'by must be "probability" or "distinctive", not {by!r}.')
        if _is_other(topic):
            return []
        topic = self._checked(topic)
        terms, counts = row_of(self.counts, topic)
        weights = self._smoothed(counts, self.n_words[topic], self.level[topic])
        if by == "distinctive":
            # Against q alone, a small eta would favour any rare word that the siblings lack.
            midpoints = (weights + self._rival_probabilities(topic, weights)) / 2
            weights = weights * np.log(weights / midpoints)
        best = np.argsort(-weights, kind="stable")[:n]
        return [(self._word(terms[i]), float(weights[i])) for i in best if weights[i] > 0]

    def label(self, topic: int) -> str:
        """The topic's custom label, or else a phrase or the key phrases of its documents.

        No two topics share an automatic label, except that an only child may repeat its parent.
        A topic and its padding have one label.
        """
        if _is_other(topic):
            return OTHER_LABEL
        if (topic := self._checked(topic)) in self._labels:
            return self._labels[topic]
        top = int(self._tops[topic])
        return (
            self._labels_by_top[top] if top in self._labels_by_top else self._automatic_label(top)
        )

    def find(self, word: str, n: int = 10) -> list[tuple[int, float]]:
        """The `n` topics where a word or phrase is most probable, as (topic, probability).

        Any form of a word will do, and case is ignored unless the vocabulary has the word
        exactly as given. Only topics in which it occurs are listed, best first, so an unknown word
        gives an empty list. The words of a phrase may lie at several levels: each is taken from
        the topic or from one above it, and their probabilities are multiplied.
        """
        if not isinstance(word, str):
            raise TypeError(f"word must be a string, not {word!r}.")
        n = check_count("n", n, minimum=0)
        words = [terms for text, terms in self._words_of(word) if terms or not is_stop_word(text)]
        if not words or not all(words):
            return []
        counts = np.array([self.counts[:, terms].sum(axis=1) for terms in words])
        in_topic = self._smoothed(counts, self.n_words, self.level) * (counts > 0)
        weights = in_topic[0]
        if len(words) > 1:
            on_path = in_topic.copy()
            for topic, above in enumerate(self.parent[1:], 1):
                on_path[:, topic] = np.maximum(on_path[:, topic], on_path[:, above])
            # A topic that adds nothing to those above it would only repeat their result.
            weights = on_path.prod(axis=0) * (on_path == in_topic).any(axis=0)
        best = np.argsort(-weights, kind="stable")[:n]
        return [(int(topic), float(weights[topic])) for topic in best if weights[topic] > 0]

    def with_labels(self, labels: Mapping[int, str | None]) -> TopicTree:
        """A new tree with these labels added. None gives a topic its automatic label back."""
        if not isinstance(labels, Mapping):
            raise TypeError(f"labels must map topics to strings, not be {type(labels).__name__}.")
        merged = {**self._labels, **{self._checked(k): text for k, text in labels.items()}}
        return self._rebuilder()(labels={k: text for k, text in merged.items() if text is not None})

    def with_vocabulary(self, terms: Iterable[str]) -> TopicTree:
        """A new tree whose terms have these names, one for each column of `counts`."""
        return self._rebuilder()(vocabulary=terms, automatic_labels=None, forms=None)

    def to_text(
        self, n_words: int = 7, max_level: int | None = None, fold: bool = False, *, root: int = 0
    ) -> str:
        """The tree as lines of text, largest branches first, with unused topics hidden.

        A topic and its padding are one line. A leaf's has the id that `predict` gives.

        Parameters
        ----------
        n_words : int
            The most probable words to show for each topic.
        max_level : int, optional
            The deepest level to show.
        fold : bool
            Show each chain of only children as one entry.
        root : int
            Show only this topic's subtree.
        """
        return exports.to_text(self, n_words, max_level, fold, root)

    def to_dot(
        self, n_words: int = 5, max_level: int | None = None, fold: bool = False, *, root: int = 0
    ) -> str:
        """What `to_text` shows, as Graphviz source."""
        return exports.to_dot(self, n_words, max_level, fold, root)

    def to_pandas(self, n_words: int = 10, *, padding: bool = False) -> pandas.DataFrame:
        """One row a topic, with its place, name, counts and words, and a row -1 for Other.

        A topic and its padding are one row, as in `to_text`. ``padding=True`` gives every id a row.
        """
        return exports.to_pandas(self, n_words, padding)

    def to_json(self, n_words: int = 10) -> str:
        """Every id as JSON text, with the fields of `to_pandas` and the words' weights."""
        return exports.to_json(self, n_words)

    def to_networkx(self, n_words: int = 10) -> networkx.DiGraph:
        """Every id as a node with the fields of `to_pandas`; edges run parent to child."""
        return exports.to_networkx(self, n_words)

    def plot(self, **options: Any) -> Axes:
        """Draw the tree with matplotlib. The options are those of `hlda.plot.tree`."""
        return draw_tree(self, **options)

    def _rebuilder(self) -> partial[TopicTree]:
        return partial(
            type(self),
            self.parent,
            self.counts,
            self.n_documents,
            self.eta,
            vocabulary=self.vocabulary,
            paths=self.paths,
            labels=self._labels,
            automatic_labels=self._automatic_labels,
            forms=self._forms,
            n_empty=self.n_empty,
            is_empty=self._is_empty,
            descriptions=self._descriptions,
            padding=self._given_padding,
            document_frequency=self._document_frequency,
        )

    def _checked(self, topic: int) -> int:
        if isinstance(topic, bool) or not isinstance(topic, int | np.integer):
            raise TypeError(f"A topic is an integer id, not {topic!r}.")
        if not 0 <= topic < self.n_topics:
            raise ValueError(f"There is no topic {topic}: ids run from 0 to {self.n_topics - 1}.")
        return operator.index(topic)

    def _checked_texts(self, noun: str, texts: Mapping[int, str]) -> dict[int, str]:
        for topic, text in texts.items():
            if not isinstance(text, str):
                raise TypeError(f"The {noun} of topic {topic} must be a string, not {text!r}.")
        return {self._checked(topic): str(text) for topic, text in texts.items()}

    def _word(self, term: int) -> str:
        return f"x{term}" if self.vocabulary is None else self.vocabulary[term]

    def _words_of(self, phrase: str) -> list[tuple[str, list[int]]]:
        terms = self._finder.columns(phrase)
        return [(phrase, terms)] if terms else list(words_of(phrase, self._finder))

    def _holds_rare_term(self, text: str) -> bool:
        return any(self._is_rare[terms].any() for _, terms in self._words_of(text))

    def _automatic_label(self, topic: int) -> str:
        return self._all_automatic_labels[topic]

    def _leading_words(self, topic: int) -> Iterator[str]:
        chain = [topic]
        while self.padding[below := self.children(chain[-1])].any():
            chain.append(int(below[0]))
        # The root has no siblings to differ from.
        ranked = [(k and self.top_words(k, by="distinctive")) or self.top_words(k) for k in chain]
        return leading_words(word for pairs in ranked for word, _ in pairs)

    def _smoothed(self, counts: np.ndarray, total: ArrayLike, level: Any) -> np.ndarray:
        eta = self.eta[level]
        return (counts + eta) / (total + self.counts.shape[1] * eta)

    def _rival_probabilities(self, topic: int, default: np.ndarray) -> np.ndarray:
        """The probability of each of the topic's terms among its rivals, or else `default`."""
        terms, counts = row_of(self.counts, topic)
        for pool in (self.parent[topic], -1):
            pool_terms, pool_counts = row_of(self._pools, pool % (self.n_topics + 1))
            total = pool_counts.sum() - self.n_words[topic]
            if total > 1e-9 * self.n_words[topic]:  # more than rounding
                rivals = np.maximum(pool_counts[np.searchsorted(pool_terms, terms)] - counts, 0)
                return self._smoothed(rivals, total, self.level[topic])
        return default

    @cached_property
    def _tops(self) -> np.ndarray:
        """The topic that each one continues as padding, or else itself."""
        tops = np.arange(self.n_topics)
        for topic in np.flatnonzero(self.padding):
            tops[topic] = tops[self.parent[topic]]
        return tops

    @cached_property
    def _labels_by_top(self) -> dict[int, str]:
        return {int(self._tops[topic]): text for topic, text in sorted(self._labels.items())}

    @cached_property
    def _visible(self) -> Visible:
        tops = np.flatnonzero(~self.padding)
        position = np.searchsorted(tops, self._tops)
        if len(tops) == self.n_topics:
            return Visible(self, position, tops)
        parent = np.append(-1, position[self.parent[tops[1:]]])
        tree = TopicTree(
            parent,
            indicator(position, len(tops)) @ self.counts,
            self.n_documents[tops],
            self.eta[: levels_of(parent).max() + 1],
            vocabulary=self.vocabulary,
            labels={position[k]: text for k, text in sorted(self._labels.items())},
            automatic_labels=dict(enumerate(map(self._automatic_label, tops.tolist()))),
            n_empty=self.n_empty,
            descriptions={position[k]: text for k, text in sorted(self._descriptions.items())},
            padding=np.zeros(len(tops), bool),
        )
        ids = tops.copy()
        ids[position[self.leaves]] = self.leaves
        ids[0] = 0
        return Visible(tree, position, ids)

    @cached_property
    def _is_rare(self) -> np.ndarray:
        """Without a count of documents, a term's count of uses is the best bound on it."""
        known = self._document_frequency
        return (self.counts.sum(axis=0).round() if known is None else known) < _FEW_DOCUMENTS

    @cached_property
    def _children(self) -> sparse.csr_array:
        return child_matrix(self.parent)

    @cached_property
    def _subtrees(self) -> sparse.csr_array:
        return subtree_matrix(self.parent)

    @cached_property
    def _pools(self) -> sparse.csr_array:
        """Row k sums the counts of k's children; one last row sums those of every topic."""
        everything = sparse.csr_array(np.ones((1, self.n_topics)))
        members = sparse.csr_array(sparse.vstack([self._children, everything]))
        return (members @ self.counts).sorted_indices()

    @cached_property
    def _all_automatic_labels(self) -> list[str]:
        return distinct_labels(self.parent, self._automatic_labels, self._leading_words)

    @cached_property
    def _finder(self) -> TermFinder:
        terms = np.unique(self.counts.indices).tolist()
        return TermFinder({term: self._word(term) for term in terms}, self._forms)


def _is_other(topic: object) -> bool:
    return isinstance(topic, int | np.integer) and int(topic) == OTHER


def tree_of(model: Any) -> TopicTree:
    """The tree of a fitted model, or the tree itself."""
    if isinstance(model, TopicTree):
        return model
    if not hasattr(model, "path_proba"):
        raise TypeError(f"Expected a HierarchicalLDA or a TopicTree, not {type(model).__name__}.")
    from sklearn.utils.validation import check_is_fitted  # slow, and a tree alone does without

    check_is_fitted(model)
    return model.tree_
