"""Brings the training state of formats 1 and 2 up to the present one."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np


def migrated_state(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays that a fit resumes from. Formats 1 and 2 hold them in the present layout."""
    return dict(arrays)
