"""A model's placer and answers as the named arrays of its file, and the checks on the way back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of
from hlda._io import stored_tree
from hlda._io.stored_tree import MAX_COUNT, Arrays, take, take_within
from hlda._model.centres import Centres
from hlda._model.coder import N_BUCKETS, Coder
from hlda._model.codes import Codes
from hlda._model.placer import DROPPED, EMPTY, Placer, Split
from hlda._model.record import Answers


def to_arrays(placer: Placer, answers: Answers, published: Fitted) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {
        "placer/topic": placer.topic.astype(np.int32),
        "placer/limits": np.array(placer.limits, np.float64),
        **_under("placer/codes/", vars(placer.codes)),
        **_under("placer/settled/", vars(placer.settled)),
        "answers/n_rows": answers.n_rows.astype(np.int64),
        "answers/n_empty": np.array(answers.n_empty, np.int64),
    }
    for name in "topic", "status", "hashes":
        if (values := getattr(answers, name)) is not None:
            arrays[f"answers/{name}"] = values
    if placer.fitted is not published:
        fitted = stored_tree.to_arrays(replace(placer.fitted, profiles=None))
        fitted["n_terms"] = np.array([placer.fitted.counts.shape[1]], np.int64)
        arrays |= _under("placer/fitted/", fitted)
    arrays |= _under("placer/centres/", _centres_to_arrays(placer.centres))
    arrays |= _under("placer/dropped/", _centres_to_arrays(placer.dropped))
    for number, (groups, parts, is_new) in enumerate(placer.splits):
        split = {"groups": groups.astype(np.int32), "is_new": np.array(is_new)}
        arrays |= _under(f"placer/splits/{number}/", split | _centres_to_arrays(parts))
    for number, coder in enumerate(placer.coders):
        arrays |= _under(f"placer/coders/{number}/", _coder_to_arrays(coder))
    return arrays


def placer_from(arrays: Arrays, published: Fitted) -> Placer:
    n_topics, n_terms = published.counts.shape
    stored = below("placer/fitted/", arrays)
    fitted = published
    if stored:
        n_fitted = int(take_within(stored, "n_terms", np.int64, 1, 1, n_terms)[0])
        fitted = stored_tree.from_arrays(stored, n_fitted)
    if _width(fitted) != _width(published):
        raise ValueError("its two arrays 'vector_sums' differ in width")
    splits, n_groups = list[Split](), len(fitted.parent)
    while stored := below(f"placer/splits/{len(splits)}/", arrays):
        groups = take_within(stored, "groups", np.int32, None, 0, n_groups - 1)
        is_new = bool(take(stored, "is_new", np.bool_))
        splits.append(Split(groups, _read_centres(stored, None, published), is_new))
        n_groups += len(splits[-1].parts)
    centres = dropped = None
    if stored := below("placer/centres/", arrays):
        centres = _read_centres(stored, len(fitted.parent), published)
    if stored := below("placer/dropped/", arrays):
        dropped = _read_centres(stored, None, published)
    limits = take_within(arrays, "placer/limits", np.float64, 2, -1, 1).tolist()
    coders = list[Coder]()
    while stored := below(f"placer/coders/{len(coders)}/", arrays):
        coders.append(_read_coder(stored, fitted))
    if any(not np.array_equal(coder.topic, coders[0].topic) for coder in coders):
        raise ValueError("its coders are not of the same topics")
    needs_centres = max(limits) > -1 or coders or any(split.is_new for split in splits)
    if centres is None and (needs_centres or published.profiles is not None):
        raise ValueError("array 'placer/centres/words/data' is missing")
    codes = _read_codes(arrays, "placer/codes", n_topics - 1)
    settled = _read_codes(arrays, "placer/settled", len(splits))
    topic = take_within(arrays, "placer/topic", np.int32, n_groups, DROPPED, n_topics - 1)
    is_leaf = levels_of(published.parent) == published.priors.depth - 1
    of_leaves = np.delete(topic[: len(fitted.parent)], fitted.parent[1:])
    if not is_leaf[of_leaves[of_leaves != DROPPED]].all():
        raise ValueError("array 'placer/topic' sends a leaf to a branch")
    return Placer(
        fitted, topic, centres, tuple(limits), tuple(splits), dropped, codes, tuple(coders), settled
    )


def answers_from(arrays: Arrays, n_topics: int) -> Answers:
    n_rows = take_within(arrays, "answers/n_rows", np.int64, n_topics, 0, MAX_COUNT // n_topics)
    n_empty = int(take(arrays, "answers/n_empty", np.int64))
    if not 0 <= n_empty <= MAX_COUNT:
        raise ValueError("array 'answers/n_empty' is out of range")
    if "answers/topic" not in arrays:
        return Answers(n_rows, n_empty)
    topic = take_within(arrays, "answers/topic", np.int32, None, 0, n_topics - 1)
    status = take_within(arrays, "answers/status", np.uint8, len(topic), 0, EMPTY)
    own = Answers.of(topic, status, n_topics)
    if (own.n_rows > n_rows).any() or own.n_empty > n_empty:
        raise ValueError("array 'answers/topic' has more rows than 'answers/n_rows'")
    has_hashes = "answers/hashes" in arrays
    hashes = take(arrays, "answers/hashes", np.uint64, len(topic)) if has_hashes else None
    return Answers(n_rows, n_empty, topic, status, hashes)


def below(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """The arrays whose names start with `prefix`, without it."""
    return {k.removeprefix(prefix): array for k, array in arrays.items() if k.startswith(prefix)}


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {prefix + name: array for name, array in arrays.items()}


def _centres_to_arrays(centres: Centres | None) -> dict[str, np.ndarray]:
    if centres is None:
        return {}
    arrays = stored_tree.table_to_arrays("words", centres.words, np.float32)
    arrays["document_frequency"] = centres.document_frequency.astype(np.int64)
    arrays["n_documents"] = np.array([centres.n_documents], np.int64)
    if centres.vectors is not None and centres.mean_vector is not None:
        arrays["vectors"] = centres.vectors.astype(np.float32)
        arrays["mean_vector"] = centres.mean_vector.astype(np.float32)
    return arrays


def _read_centres(arrays: Arrays, n_groups: int | None, fitted: Fitted) -> Centres:
    n_terms, width = len(take(arrays, "document_frequency", np.int64, None)), _width(fitted)
    if not 0 < n_terms <= fitted.counts.shape[1]:
        raise ValueError("array 'document_frequency' has a shape which does not fit the tree")
    n_groups = n_groups or max(len(take(arrays, "words/indptr", np.int64, None)) - 1, 1)
    words = stored_tree.read_table(arrays, "words", (n_groups, n_terms), np.float32)
    n_documents = int(take_within(arrays, "n_documents", np.int64, 1, 0, MAX_COUNT)[0])
    frequency = take_within(arrays, "document_frequency", np.int64, n_terms, 0, n_documents)
    vectors = mean = None
    if "vectors" in arrays:
        vectors = take(arrays, "vectors", np.float32, n_groups, width)
        mean = take_within(arrays, "mean_vector", np.float32, width, -2, 2)
        if not (np.abs(vectors) <= MAX_COUNT).all():
            raise ValueError("array 'vectors' is out of range")
    return Centres(words, vectors, frequency, n_documents, mean)


def _read_codes(arrays: Arrays, name: str, most: int) -> Codes:
    hashes = take(arrays, f"{name}/hashes", np.uint64, None)
    if (hashes[1:] < hashes[:-1]).any():
        raise ValueError(f"array '{name}/hashes' is not in order")
    return Codes(hashes, take_within(arrays, f"{name}/topic", np.int32, len(hashes), 0, most))


def _coder_to_arrays(coder: Coder) -> dict[str, np.ndarray]:
    arrays = {name: values for name, values in vars(coder).items() if not sparse.issparse(values)}
    for name in "weights", "seeds":
        arrays |= stored_tree.table_to_arrays(name, getattr(coder, name), np.float32)
    return arrays


def _read_coder(arrays: Arrays, fitted: Fitted) -> Coder:
    topic = take_within(arrays, "topic", np.int32, None, 1, len(fitted.parent) - 1)
    idf = take_within(arrays, "idf", np.float32, None, 0, MAX_COUNT)
    mean = take_within(arrays, "mean_vector", np.float32, None, -2, 2)
    n_names, n_terms = len(topic), len(idf) - N_BUCKETS
    if not (n_names and 0 < n_terms <= fitted.counts.shape[1] and len(mean) in (0, _width(fitted))):
        raise ValueError("its coder has a shape which does not fit the tree")
    coder = Coder(
        topic,
        take_within(arrays, "leaves", np.int32, None, 0, len(fitted.parent) - 1),
        idf,
        stored_tree.read_table(arrays, "weights", (n_names, len(idf)), np.float32, -MAX_COUNT),
        mean,
        take(arrays, "vector_weights", np.float32, n_names, len(mean)),
        take(arrays, "intercept", np.float32, n_names),
        stored_tree.read_table(arrays, "seeds", (n_names, n_terms), np.float32),
        take(arrays, "quality", np.float64, n_names, 3),
    )
    if not all(
        np.isfinite(part).all() for part in (coder.vector_weights, coder.intercept, coder.quality)
    ):
        raise ValueError("its coder is out of range")
    return coder


def _width(fitted: Fitted) -> int:
    return 0 if fitted.vector_sums is None else int(fitted.vector_sums.shape[1])
