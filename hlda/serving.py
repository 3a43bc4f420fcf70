"""A saved model that shows its tree and places documents, without importing scikit-learn.

It gives the answers of `hlda.load`, and starts about a second sooner.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy import sparse

from hlda._core.columns import check_vocabulary
from hlda._input.corpus import Documents
from hlda._input.documents import as_text, materialise
from hlda._input.encoders import is_encoder
from hlda._io import model_file
from hlda._model import placing, tagging
from hlda._model.confidence import confidence, runners_up
from hlda._model.examples import typicality
from hlda._model.outlining import N_SEEDS, outline_of
from hlda._model.prevalence import check_level
from hlda._utils.files import StrPath
from hlda.passages import Passages, mix_of

if TYPE_CHECKING:
    from hlda._estimator import HierarchicalLDA

__all__ = ["Model", "Placement"]


class Model:
    """A model file, opened to be read.

    Parameters
    ----------
    path : path
        A file that `HierarchicalLDA.save` or ``hlda fit`` wrote.
    encoder : str, object or False, optional
        For a model that was fitted with embeddings: the encoder to use in place of the saved one,
        or False to place documents by their words alone.
    n_jobs : int, optional
        Threads, as for `HierarchicalLDA`.

    Attributes
    ----------
    tree : TopicTree
    encoder : str, object or None
        The encoder in use.
    reading : dict
        How the fit's file was read, to pass to `hlda.readers.read` as `preferred`.
    is_edited : bool
        Whether a person renamed or edited topics after the fit.
    """

    def __init__(
        self, path: StrPath, *, encoder: Any | Literal[False] = None, n_jobs: int | None = None
    ) -> None:
        self._path, self._n_jobs = path, n_jobs
        self._record, self._parameters = model_file.load(path)
        self.tree, self.reading = self._record.tree, dict(self._record.reading)
        self._embeddings = False if encoder is False else None
        self.is_edited = self._record.is_edited
        if encoder is not None and encoder is not False:
            if not is_encoder(encoder):
                raise ValueError("The encoder needs a model's name or folder.")
            if self._record.fitted.vector_sums is None:
                raise ValueError(
                    f"{path} was fitted without embeddings, so it cannot use an encoder. Give the "
                    "encoder to the fit."
                )
        self.encoder = self._parameters.get("encoder") if encoder is None else encoder or None

    def place(self, X: Any, *, vocabulary: Any = None, embeddings: Any = None) -> Placement:
        """Where each document belongs.

        Parameters
        ----------
        X : count matrix, strings or token lists
        vocabulary : sequence of str, optional
            The names of a matrix's columns, which are then matched to the model's terms by name.
        embeddings : array of shape (documents, dimensions), optional
        """
        from hlda._input.parameters import count_threads  # `tree` does without joblib

        X, n_threads = self._in_own_terms(X, vocabulary), count_threads(self._n_jobs)
        embeddings = self._embeddings if embeddings is None else embeddings
        return Placement(
            placing.place(self._record, X, embeddings, self.encoder, n_threads), self.encoder
        )

    def count(self, X: Any, *, vocabulary: Any = None) -> sparse.csr_array:
        """The (documents, terms) counts that `place` goes by."""
        return Documents.in_columns(
            self._in_own_terms(X, vocabulary), self._record.columns, self._record.n_terms
        ).counts

    def to_outline(self, n_words: int = N_SEEDS, max_level: int | None = None) -> dict[str, Any]:
        """As `HierarchicalLDA.to_outline`."""
        return outline_of(self._record, n_words, max_level)

    def to_estimator(self) -> HierarchicalLDA:
        """What `hlda.load` returns, without reading the file again."""
        from hlda._estimator import from_stored

        with model_file.naming_the_file(self._path):
            return from_stored(self._record, dict(self._parameters))

    def _in_own_terms(self, X: Any, vocabulary: Any) -> Any:
        """Texts as they are, or counts in the model's columns: by name, if both have names."""
        X, columns, n_terms = materialise(X), self._record.columns, self._record.n_terms
        if (texts := as_text(X)) is not None:
            if columns.tokeniser is None and isinstance(texts[0], str):
                raise ValueError("The model was fitted on counts, but the documents are text.")
            return texts
        entries = sparse.coo_array(X)
        found = np.arange(entries.shape[1])
        if columns.vocabulary is not None and vocabulary is not None:
            column_of = {term: column for column, term in enumerate(columns.vocabulary)}
            terms = check_vocabulary(vocabulary, entries.shape[1])
            found = np.array([column_of.get(term, -1) for term in terms])
        elif columns.tokeniser is not None or entries.shape[1] > n_terms:
            raise ValueError(
                f"The documents' terms cannot be matched to the model's {n_terms:,}. Both need a "
                "vocabulary (--vocabulary for a command)."
            )
        column = found[entries.col]
        known = column >= 0
        where = entries.row[known], column[known]
        return sparse.csr_array((entries.data[known], where), (entries.shape[0], n_terms))


class Placement:
    """What `Model.place` returns. Every array has one row a document.

    Attributes
    ----------
    paths : ndarray of shape (documents, depth)
        The topics of each document, root first, and -1 from the level at which it has none.
    probability : ndarray of shape (documents, depth)
        The probability of each of those topics.
    n_words : ndarray of shape (documents,)
        The words that the model knows.
    status : ndarray of shape (documents,)
        "placed", "coded", "other" or "empty".
    """

    def __init__(self, placed: placing.Placement, encoder: Any) -> None:
        self._encoder = encoder
        self._placed, self.paths, self.probability = placed, placed.paths, placed.probability
        self.n_words, self.status = placed.n_words, placed.status

    def confidence(self) -> np.ndarray:
        """`HierarchicalLDA.confidence` in each topic of `paths`."""
        return confidence(self._placed)

    def runners_up(self) -> tuple[np.ndarray, np.ndarray]:
        """Each document's most probable leaf but its own, or -1, and its probability."""
        return runners_up(self._placed)

    def tags(self) -> sparse.csr_array:
        """As `HierarchicalLDA.tag`."""
        return tagging.tags_of(self._placed, self._encoder)

    def words_for(self, tags: sparse.csr_array) -> dict[tuple[int, int], list[str]]:
        """For each (row, topic) of `tags`, up to three of the row's terms that suit the topic."""
        return tagging.words_for(self._placed, tags)

    def coding_report(self) -> list[tagging.CodeQuality]:
        """As `HierarchicalLDA.coding_report`, for these documents."""
        return tagging.coding_report(self._placed.record, self._placed)

    def typicality(self) -> np.ndarray:
        """How well each document would serve as an example of each topic of `paths`: 0 to 1."""
        return typicality(self._placed)

    def mix(self, passages: Passages, level: int = 1) -> np.ndarray:
        """Where the rows are ``passages.texts``, what `hlda.passages.mix` gives."""
        level = check_level(self._placed.record, level)
        return mix_of(self._placed, passages.document, level).toarray()
