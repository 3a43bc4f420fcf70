"""Checks of the estimator's parameters."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import joblib
import numpy as np

from hlda._core.settings import MAX_DEPTH, OTHER_SHARE, PRIOR_RANGE, Settings
from hlda._input.encoders import is_encoder
from hlda._input.outline import check_outline
from hlda._utils.arguments import check_integer, is_integer
from hlda._utils.printing import warn

MAX_BRANCHING = 1_000_000
MAX_THREADS = 256
RESOLUTION_RANGE = (0.001, 1000.0)


def check_parameters(given: Mapping[str, Any]) -> Settings:
    """Check every constructor parameter, and return those that training needs."""
    finds_depth = _is_auto(given["depth"])
    depth = _check_auto_depth(given) if finds_depth else _check_depth(given["depth"])
    _check_loop_parameters(given)
    check_outline(given["outline"], MAX_DEPTH if finds_depth else depth)

    def per_level(name: str, n_values: int, check: Callable[[str, Any], Any]) -> Any:
        return _per_level(name, given[name], depth, n_values, check)

    alpha = per_level("alpha", depth, _check_prior)
    gem_mean = gem_scale = None
    if not _is_auto(given["gem_mean"]):
        gem_mean = _check_real("gem_mean", given["gem_mean"], PRIOR_RANGE[0], 1 - PRIOR_RANGE[0])
    if not _is_auto(given["gem_scale"]):
        gem_scale = _check_prior("gem_scale", given["gem_scale"])
    level_prior = _check_choice("level_prior", given["level_prior"], "dirichlet", "gem")
    is_gem = level_prior == "gem"
    return Settings(
        depth=depth,
        branching=per_level("branching", depth - 1, _check_branching),
        alpha=None if is_gem else alpha,
        eta=per_level("eta", depth, _check_prior),
        gamma=per_level("gamma", depth - 1, _check_prior),
        level_prior=level_prior,
        gem_mean=gem_mean if is_gem else None,
        gem_scale=gem_scale if is_gem else None,
        method=_check_choice("method", given["method"], "auto", "gibbs"),
        init=_check_choice("init", given["init"], "auto", "prior"),
        tol=_check_real("tol", given["tol"], 0, 1e18),
        n_threads=count_threads(given["n_jobs"]),
        resolution=_check_real("resolution", given["resolution"], *RESOLUTION_RANGE),
        other=OTHER_SHARE
        if _is_auto(given["other"])
        else _check_real("other", given["other"], 0, 0.5),
        finds_depth=finds_depth,
    )


def warn_of_unused(given: Mapping[str, Any]) -> None:
    """Warn of values, already checked, that the other parameters leave without effect."""
    names = ["alpha"] if given["level_prior"] == "gem" else ["gem_mean", "gem_scale"]
    unused = dict.fromkeys(names, f"level_prior={given['level_prior']!r}")
    if not _is_auto(given["branching"]):
        unused["init"] = "a fixed branching"
    elif given["method"] == "auto":
        unused["init"] = "method='auto'"
    for name, reason in unused.items():
        if not _is_auto(given[name]):
            warn(f"{name} has no effect with {reason}.")


def count_threads(n_jobs: Any) -> int:
    if n_jobs is None:
        return min(joblib.effective_n_jobs(None), MAX_THREADS)
    if not is_integer(n_jobs) or n_jobs == 0:
        raise ValueError(
            f"n_jobs must be None, a number of threads, or -1 for all cores; got {n_jobs!r}."
        )
    wanted = int(n_jobs) if n_jobs > 0 else joblib.cpu_count() + 1 + int(n_jobs)
    return min(max(wanted, 1), MAX_THREADS)


def draw_seed(random_state: Any, *stream: int) -> int:
    """A 32-bit seed. Each `stream` of one integer `random_state` gets an unrelated one."""
    _check_random_state(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if not is_integer(random_state):
        from sklearn.utils import check_random_state  # slow, and `hlda assign` does without

        return int(check_random_state(random_state).randint(2**32, dtype=np.int64))
    if not stream and random_state < 2**32:
        return int(random_state)
    return int(np.random.SeedSequence(int(random_state), spawn_key=stream).generate_state(1)[0])


def _check_depth(depth: Any) -> int:
    if not is_integer(depth) or not 1 <= depth <= MAX_DEPTH:
        raise ValueError(
            f"depth must be 'auto' or an integer from 1 to {MAX_DEPTH}; got {depth!r}."
        )
    return int(depth)


def _check_auto_depth(given: Mapping[str, Any]) -> int:
    """The depth that stands in until the data have chosen one."""
    for name in "branching", "init":
        if not _is_auto(given[name]):
            raise ValueError(f"{name}={given[name]!r} needs a fixed depth, not depth='auto'.")
    for name in "alpha", "eta", "gamma":
        if not isinstance(given[name], str | Real):
            raise ValueError(f"With depth='auto', {name} must be 'auto' or one number.")
    return 2


def _check_loop_parameters(given: Mapping[str, Any]) -> None:
    check_integer(given["max_iter"], "max_iter", 1, 10**18)
    _check_real("checkpoint_interval", given["checkpoint_interval"], 0, 1e18)
    _check_random_state(given["random_state"])
    verbose, vectorizer, callback = given["verbose"], given["vectorizer"], given["callback"]
    flag = (bool, np.bool_)
    rules = {
        "sparse_output": (isinstance(given["sparse_output"], flag), "True or False"),
        "new_branches": (isinstance(given["new_branches"], flag), "True or False"),
        "warm_start": (isinstance(given["warm_start"], flag), "True or False"),
        "verbose": (
            _is_auto(verbose) or (isinstance(verbose, (*flag, int, np.integer)) and verbose >= 0),
            "'auto', 0 or a positive integer",
        ),
        "callback": (callback is None or callable(callback), "None or a function of one argument"),
        "checkpoint": (isinstance(given["checkpoint"], str | os.PathLike | None), "None or a path"),
        "encoder": (
            given["encoder"] is None or is_encoder(given["encoder"]),
            "None, a model's name or folder, or an object with encode(texts)",
        ),
        "vectorizer": (
            vectorizer is None
            or (hasattr(vectorizer, "transform") and not isinstance(vectorizer, type)),
            "None or a vectorizer such as hlda.text.make_vectorizer() or CountVectorizer()",
        ),
    }
    for name, (is_valid, wanted) in rules.items():
        if not is_valid:
            raise ValueError(f"{name} must be {wanted}; got {given[name]!r}.")


def _check_random_state(value: Any) -> None:
    is_stream = isinstance(value, np.random.RandomState | np.random.Generator | None)
    if not (is_stream or (is_integer(value) and value >= 0)):
        raise ValueError(
            "random_state must be None, an integer of at least 0, or a NumPy RandomState or "
            f"Generator; got {value!r}."
        )


def _per_level(
    name: str, value: Any, depth: int, n_values: int, check: Callable[[str, Any], Any]
) -> tuple[Any, ...] | None:
    if _is_auto(value):
        return None
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Real):
        return (check(name, value),) * n_values
    if isinstance(value, str | bytes) or not isinstance(value, Sequence) or len(value) != n_values:
        levels = "a level" if n_values == depth else "a level below the root"
        raise ValueError(
            f"{name} must be 'auto', one number, or one number {levels} ({n_values} at "
            f"depth={depth}); got {value!r}."
        )
    return tuple(check(f"{name}[{level}]", item) for level, item in enumerate(value))


def _check_prior(name: str, value: Any) -> float:
    return _check_real(name, value, *PRIOR_RANGE)


def _check_branching(name: str, value: Any) -> int:
    return check_integer(value, name, 1, MAX_BRANCHING)


def _check_real(name: str, value: Any, low: float, high: float) -> float:
    is_number = isinstance(value, int | float | np.integer | np.floating)
    if not is_number or isinstance(value, bool) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}.")
    return float(value)


def _check_choice(name: str, value: Any, *choices: str) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}; got {value!r}.")
    return str(value)


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"
