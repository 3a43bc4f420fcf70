"""The priors and parameters of a tree that an edit made deeper.

The last level is cut into equal parts, with equal parts of `alpha` and `eta`. A leaf that shares
its counts likewise with the only children added below it gives every document the same probability.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hlda._core.settings import PRIOR_RANGE, Priors


def deepened(priors: Priors, depth: int) -> Priors:
    if depth == priors.depth:
        return priors
    n_added = depth - priors.depth
    alpha, eta = (
        np.append(values[:-1], [max(values[-1] / (n_added + 1), PRIOR_RANGE[0])] * (n_added + 1))
        for values in (priors.alpha, priors.eta)
    )
    return Priors(
        stop=np.append(priors.stop, alpha[-n_added:]),
        go=np.append(priors.go, alpha[-1] * np.arange(n_added, 0, -1)),
        alpha=alpha,
        eta=eta,
        gamma=np.pad(priors.gamma, (0, n_added), "edge"),
    )


def parameters_for(parameters: Mapping[str, Any], old: Priors, new: Priors) -> dict[str, Any]:
    """The estimator's parameters that must change with its depth. Those at "auto" stay so."""
    if new.depth == old.depth:
        return {}
    priors = {"alpha": new.alpha, "eta": new.eta, "gamma": new.gamma}
    changes: dict[str, Any] = {"depth": new.depth}
    changes |= {name: tuple(values.clip(*PRIOR_RANGE).tolist()) for name, values in priors.items()}
    if np.ndim(branching := parameters["branching"]):
        changes["branching"] = tuple(np.pad(branching, (0, new.depth - old.depth), "edge").tolist())
    return {name: value for name, value in changes.items() if not isinstance(parameters[name], str)}
