"""Checks of what a call needs: its arguments, and optional packages."""

from __future__ import annotations

import importlib
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def check_integer(value: object, name: str, low: int, high: int = 2**31 - 1) -> int:
    """`value` as an int, if it is one from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be an integer from {low} to {high:,}; got {value!r}.")
    return int(value)


def check_positive(value: ArrayLike, name: str, size: int = 1) -> np.ndarray:
    """One positive number, or `size` of them, as a (size,) array."""
    wanted = "a positive number" + (f", or {size} of them" if size > 1 else "")
    error = ValueError(f"{name} must be {wanted}; got {value!r}.")
    try:
        values = np.broadcast_to(np.asarray(value, dtype=float), (size,))
    except (TypeError, ValueError):
        raise error from None
    if not (np.isfinite(values) & (values > 0)).all():
        raise error
    return values.copy()


def check_count(name: str, value: int, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}.")
    return int(value)


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def require(module: str, extra: str) -> Any:
    """Import `module`, or raise an ImportError that names the extra which provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, which could not be imported ({error}). It "
            f"comes with the '{extra}' extra of scikit-hlda: in a clone of the project, run "
            f'pip install ".[{extra}]"'
        ) from error
