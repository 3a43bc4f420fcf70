"""What the rows and columns of the counts stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hlda._utils.arguments import is_integer


class Ids(NamedTuple):
    """The index of the input: a pandas Index, or a list once it has been through a file."""

    values: Any
    name: Any


@dataclass(frozen=True)
class StoredTokeniser:
    """One from a file. Only `rebuild` imports scikit-learn, which is slow."""

    rebuild: Callable[[], Any]  # the fitted vectorizer
    count: Callable[[list[Any]], Any]
    forms: Mapping[str, str]


@dataclass(frozen=True)
class Columns:
    """What the columns of the counts mean."""

    vocabulary: np.ndarray | None = None  # (terms,) of str
    tokeniser: Any = None  # a fitted vectorizer or a StoredTokeniser; None for a model of counts
    feature_names: np.ndarray | None = None  # of a DataFrame; later ones must match
    n_unknown: int | None = None  # words of the fit's texts that are not terms
    skips_non_answers: bool = True  # older formats read "N/A" and its like as any other text

    @cached_property
    def vectorizer(self) -> Any:
        is_stored = isinstance(self.tokeniser, StoredTokeniser)
        return self.tokeniser.rebuild() if is_stored else self.tokeniser

    @property
    def forms(self) -> Mapping[str, str] | None:
        """The term that each inflected form counts as."""
        is_stored = isinstance(self.tokeniser, StoredTokeniser)
        return self.tokeniser.forms if is_stored else getattr(self.tokeniser, "forms_", None)


def check_vocabulary(terms: Any, n_terms: int) -> np.ndarray:
    """The name of each column, from a sequence or a mapping between terms and columns."""
    if isinstance(terms, Mapping):
        pairs = (pair if is_integer(pair[0]) else pair[::-1] for pair in terms.items())
        term_of = dict(pairs)
        if len(term_of) != len(terms) or set(term_of) != set(range(len(terms))):
            raise ValueError("A vocabulary mapping must name columns 0, 1, 2 and so on once each.")
        terms = [term_of[column] for column in range(len(terms))]
    if isinstance(terms, str | bytes | Set) or not isinstance(terms, Iterable):
        raise ValueError(
            f"vocabulary must list the terms in column order; got {type(terms).__name__}."
        )
    terms = list(terms)
    if len(terms) != n_terms:
        raise ValueError(f"vocabulary has {len(terms)} terms, but there are {n_terms} columns.")
    for term in terms:
        if not isinstance(term, str):
            raise ValueError(f"vocabulary must hold strings; got {term!r}.")
    return np.array([str(term) for term in terms], dtype=object)
