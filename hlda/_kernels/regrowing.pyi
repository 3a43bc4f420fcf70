from typing import final

import numpy as np

from hlda._core.settings import Priors
from hlda._kernels.document import Assignments
from hlda._tree import Tree

__test__: dict[str, str]

@final
class Regrower:
    def __init__(self, assignments: Assignments, tree: Tree, priors: Priors) -> None: ...
    def sweep(self, level: int, rng: np.random.Generator) -> None: ...
