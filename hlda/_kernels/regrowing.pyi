from typing import final

import numpy as np

from hlda._core.settings import Priors
from hlda._kernels.document import Assignments

__test__: dict[str, str]

@final
class Regrower:
    def __init__(self, assignments: Assignments, priors: Priors) -> None: ...
    def sweep(self, level: int, rng: np.random.Generator) -> None: ...
