from typing import final

import numpy as np
from scipy import sparse

from hlda._core.settings import Priors
from hlda._kernels.document import Assignments

__test__: dict[str, str]

@final
class Stretch:
    def __init__(
        self,
        corpus: Assignments,
        rows: np.ndarray,
        table: sparse.csr_array,
        n_words: np.ndarray,
        first_node: np.ndarray,
    ) -> None: ...
    def count(self) -> tuple[np.ndarray, np.ndarray]: ...
    def resample(
        self, priors: Priors, seed: int, plain: bool = False
    ) -> tuple[np.ndarray, np.ndarray]: ...
