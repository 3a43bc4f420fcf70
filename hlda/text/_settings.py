"""The checks of `make_vectorizer`'s settings."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from hlda.text._languages import NAME_OF, code_of, named_languages

MAX_NGRAM = 10
MAX_FEATURES = 200_000  # by default: with fewer, a large corpus loses its rare subjects' words


def check_settings(settings: Mapping[str, Any]) -> None:
    limit = "a number of documents (1 or more) or a share of them (0.0 to 1.0)"
    stop_words, names = settings["stop_words"], ", ".join(sorted(NAME_OF.values()))
    rules = {
        "language": (
            None not in named_languages(settings["language"]),
            f"'auto', 'spaced', or one or a list of these or their ISO codes: {names}",
        ),
        "stop_words": (
            stop_words == "auto" or code_of(stop_words)
            if isinstance(stop_words, str)
            else stop_words is None or is_word_list(stop_words),
            f"'auto', None, a list of words, or one of these languages: {names}",
        ),
        "extra_stop_words": (is_word_list(settings["extra_stop_words"]), "a list of words"),
        "min_df": (
            settings["min_df"] == "auto" or _is_limit(settings["min_df"]),
            f"'auto', {limit}",
        ),
        "max_df": (_is_limit(settings["max_df"]), limit),
        "max_features": (
            settings["max_features"] is None or _is_count(settings["max_features"]),
            "None, or 1 or more",
        ),
        "ngram_range": (
            is_ngram_range(settings["ngram_range"]),
            f"(low, high) with 1 <= low <= high <= {MAX_NGRAM}",
        ),
        "min_length": (_is_count(settings["min_length"]), "1 or more"),
        "lowercase": (isinstance(settings["lowercase"], bool | np.bool_), "True or False"),
        "keep_words": (is_word_list(settings["keep_words"]), "a list of words and phrases"),
        "lemmas": (isinstance(settings["lemmas"], bool | np.bool_), "True or False"),
    }
    if unknown := settings.keys() - rules.keys():
        raise ValueError(f"There is no setting {min(unknown)!r:.60}.")
    for name, (is_valid, wanted) in rules.items():
        if not is_valid:
            raise ValueError(f"{name} must be {wanted}; got {settings[name]!r:.60}.")


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _is_limit(value: Any) -> bool:
    if isinstance(value, Integral):
        return _is_count(value)
    return isinstance(value, Real) and 0 <= float(value) <= 1


def is_word_list(value: Any) -> bool:
    is_collection = isinstance(value, list | tuple | set | frozenset | np.ndarray)
    return is_collection and all(isinstance(word, str) for word in value)


def is_ngram_range(value: Any) -> bool:
    is_pair = isinstance(value, list | tuple) and len(value) == 2 and all(map(_is_count, value))
    return is_pair and value[0] <= value[1] <= MAX_NGRAM
