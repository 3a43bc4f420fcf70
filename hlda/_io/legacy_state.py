"""Brings the training state of formats 1 and 2 up to the present one."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np


def migrated_state(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays that a fit resumes from. What is malformed stays so, to be refused then."""
    state, paths = dict(arrays), arrays.get("paths")
    stage = arrays.get("stage", np.zeros(4, np.int64))
    if paths is None or paths.ndim != 2 or paths.dtype.kind != "i" or not paths.size:
        return state
    if stage.shape != (4,) or stage.dtype.kind != "i" or np.ndim(arrays.get("trace", 0)) != 1:
        return state
    # The paths numbered each level's nodes from 0.
    widths = paths.max(axis=0) + 1
    state["nodes"] = paths + (widths.cumsum() - widths).astype(paths.dtype)
    # Release 1 changed the shape between sweeps, and its trace counts only from the last change.
    state["trace"], state["n_averaged"] = arrays["trace"][stage[0] :], np.array(stage[2])
    if "is_distinct" not in arrays:  # its average is of other rows and columns, so it starts again
        state["n_averaged"] = np.array(0, np.int64)
    if "holders" in arrays:
        state["entries"] = arrays["holders"]
    replaced = ("paths", "stage", "widths", "is_distinct", "holders")
    return {name: array for name, array in state.items() if name not in replaced}
