from typing import final

import numpy as np
from scipy import sparse

from hlda._core.settings import Priors
from hlda._kernels.document import Assignments
from hlda._tree import Tree

__test__: dict[str, str]

@final
class GibbsSampler:
    def __init__(
        self, counts: sparse.csr_array, paths: np.ndarray, levels: np.ndarray, priors: Priors
    ) -> None: ...
    @property
    def tree(self) -> Tree: ...
    @property
    def assignments(self) -> Assignments: ...
    @property
    def paths(self) -> np.ndarray: ...
    @property
    def levels(self) -> np.ndarray: ...
    def set_priors(self, priors: Priors) -> None: ...
    def sweep(self, seed: int) -> None: ...
    def path_probabilities(self, document: int) -> dict[tuple[int, ...], float]: ...
