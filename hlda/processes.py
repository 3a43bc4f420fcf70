"""The Chinese restaurant process, its urn and stick forms, and the nested process.

`gamma` is the concentration γ throughout, and `random_state` is anything that
`numpy.random.default_rng` takes.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, digamma, gammaln

from hlda._core.settings import MAX_DEPTH
from hlda._utils.arguments import check_integer, check_positive

__all__ = [
    "crp_log_probability",
    "expected_tables",
    "nested_crp_log_probability",
    "sample_crp",
    "sample_nested_crp",
    "sample_polya_urn",
    "sample_sticks",
]

_Seed = int | np.random.Generator | None


def sample_crp(n_customers: int, gamma: float = 1.0, *, random_state: _Seed = None) -> np.ndarray:
    """Seat customers by the Chinese restaurant process.

    Customer m joins a table of m_i people with probability m_i / (γ + m - 1), and opens a new
    one with probability γ / (γ + m - 1).

    Returns
    -------
    ndarray of shape (n_customers,)
        Each customer's table. Tables are numbered from 0 in the order they open.
    """
    restaurants = np.zeros(check_integer(n_customers, "n_customers", 0), dtype=np.int32)
    return _seat(restaurants, _concentration(gamma), np.random.default_rng(random_state))


def crp_log_probability(tables: ArrayLike, gamma: float = 1.0) -> float:
    """The log probability of the partition that `tables`, one label a customer, describes.

    Only who sits with whom matters: neither the labels nor the order of the customers does.
    """
    tables = np.asarray(tables)
    if tables.ndim != 1:
        raise ValueError(f"tables must hold one label a customer; got shape {tables.shape}.")
    sizes = np.unique(tables, return_counts=True)[1]
    return _log_seating(sizes, np.array([len(tables)]), _concentration(gamma))


def expected_tables(n_customers: int, gamma: float = 1.0) -> float:
    """The expected number of tables: the sum of γ / (γ + m) for m below `n_customers`."""
    n_customers = check_integer(n_customers, "n_customers", 0, 2**63 - 1)
    gamma = _concentration(gamma)
    if gamma > 1e5:  # the digammas would cancel; their expansion does not
        return float(
            gamma * np.log1p(n_customers / gamma) + n_customers / (gamma + n_customers) / 2
        )
    return float(gamma * (digamma(gamma + n_customers) - digamma(gamma)))


def sample_polya_urn(
    n_draws: int,
    base: Callable[[np.random.Generator, int], ArrayLike],
    gamma: float = 1.0,
    *,
    random_state: _Seed = None,
) -> np.ndarray:
    """Draw from a Dirichlet process by the Pólya urn.

    Draw m is fresh from the base distribution with probability γ / (γ + m - 1), and otherwise
    repeats an earlier draw picked at random.

    Parameters
    ----------
    n_draws : int
    base : callable
        `base(rng, size)` returns `size` independent draws from the base distribution.
    gamma : float
    random_state : int, Generator or None

    Returns
    -------
    ndarray of shape (n_draws, ...)
    """
    rng = np.random.default_rng(random_state)
    colours = sample_crp(check_integer(n_draws, "n_draws", 0), gamma, random_state=rng)
    n_colours = int(colours.max(initial=-1)) + 1
    fresh = np.asarray(base(rng, n_colours))
    if fresh.shape[:1] != (n_colours,):
        raise ValueError(f"base(rng, {n_colours}) must return that many draws; got {fresh.shape}.")
    return fresh[colours]


def sample_sticks(n_sticks: int, gamma: float = 1.0, *, random_state: _Seed = None) -> np.ndarray:
    """Draw the weights of a Dirichlet process by stick breaking.

    Each piece takes a share Beta(1, γ) of what is left. The last takes all the rest, which is
    (γ / (1 + γ)) ** (n_sticks - 1) on average.

    Returns
    -------
    ndarray of shape (n_sticks,)
        Probabilities that sum to 1.
    """
    n_breaks = check_integer(n_sticks, "n_sticks", 1) - 1
    shares = np.random.default_rng(random_state).beta(1.0, _concentration(gamma), n_breaks)
    return np.append(shares, 1.0) * np.append(1.0, np.cumprod(1 - shares))


def sample_nested_crp(
    n_customers: int, depth: int = 3, gamma: ArrayLike = 1.0, *, random_state: _Seed = None
) -> np.ndarray:
    """Draw paths by the nested Chinese restaurant process.

    Parameters
    ----------
    n_customers : int
    depth : int
        Levels, the root included.
    gamma : float or sequence of `depth - 1` floats
        `gamma[l]` governs the choice among the children of a node at level l.
    random_state : int, Generator or None

    Returns
    -------
    ndarray of shape (n_customers, depth)
        Node ids, root first. The root is 0, and ids run level by level without gaps.
    """
    depth = check_integer(depth, "depth", 1, MAX_DEPTH)
    gammas = check_positive(gamma, "gamma", depth - 1)
    rng = np.random.default_rng(random_state)
    paths = np.zeros((check_integer(n_customers, "n_customers", 0), depth), dtype=np.int32)
    for level, concentration in enumerate(gammas):
        above = paths[:, level]
        paths[:, level + 1] = above.max(initial=0) + 1 + _seat(above, concentration, rng)
    return paths


def nested_crp_log_probability(paths: ArrayLike, gamma: ArrayLike = 1.0) -> float:
    """The log probability of the nested partition that `paths` describes.

    Parameters
    ----------
    paths : array-like of shape (customers, depth)
        Labels, root first. A node is known by its whole path from the root, so labels need only
        differ between siblings.
    gamma : float or sequence of `depth - 1` floats
    """
    paths = np.asarray(paths)
    if paths.ndim != 2 or paths.shape[1] == 0:
        raise ValueError(f"paths must have shape (customers, depth); got {paths.shape}.")
    if (paths[:, 0] != paths[:1, 0]).any():
        raise ValueError("Every path must start at the same root, in column 0.")
    nodes, sizes = np.zeros(len(paths), dtype=np.int64), np.array([len(paths)])
    total = 0.0
    for level, concentration in enumerate(check_positive(gamma, "gamma", paths.shape[1] - 1)):
        choices = np.unique(paths[:, level + 1], return_inverse=True)[1]
        _, nodes, child_sizes = np.unique(
            nodes * len(paths) + choices, return_inverse=True, return_counts=True
        )
        total += _log_seating(child_sizes, sizes, concentration)
        sizes = child_sizes
    return total


def _concentration(gamma: float) -> float:
    return float(check_positive(gamma, "gamma")[0])


def _log_seating(table_sizes: np.ndarray, restaurant_sizes: np.ndarray, gamma: float) -> float:
    """log ∏ γ Γ(m_i) over tables, times ∏ Γ(γ) / Γ(γ + m) over restaurants."""
    sizes = restaurant_sizes[restaurant_sizes > 0]
    tables = (np.log(gamma) + gammaln(table_sizes)).sum()
    return float(tables + (betaln(gamma, sizes) - gammaln(sizes)).sum())


def _seat(restaurants: np.ndarray, gamma: float, rng: np.random.Generator) -> np.ndarray:
    """Seat each customer in their own restaurant; tables are numbered across restaurants."""
    order = np.argsort(restaurants, kind="stable")
    position = np.arange(len(order))
    first = np.searchsorted(restaurants[order], restaurants[order])
    n_earlier = position - first
    # Joining a table in proportion to its size is sitting beside a uniformly chosen customer.
    pick = np.minimum(rng.random(len(order)) * (n_earlier + gamma), n_earlier)
    beside = first + pick.astype(np.int64)
    opens = beside == position
    while not opens[beside].all():
        beside = beside[beside]
    tables = np.empty(len(order), dtype=np.int32)
    tables[order] = (np.cumsum(opens) - 1)[beside]
    return tables
