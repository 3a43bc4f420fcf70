from typing import final

import numpy as np
from scipy import sparse

from hlda._core.settings import Priors
from hlda._tree import Tree

__pyx_capi__: dict[str, object]
__test__: dict[str, str]

@final
class Assignments:
    def __init__(
        self,
        counts: sparse.csr_array,
        paths: np.ndarray,
        levels: np.ndarray,
        cells: sparse.csc_array | None = None,
    ) -> None: ...
    @property
    def tree(self) -> Tree: ...
    @property
    def counts(self) -> sparse.csr_array: ...
    @property
    def paths(self) -> np.ndarray: ...
    @property
    def levels(self) -> np.ndarray: ...
    @property
    def level_totals(self) -> np.ndarray: ...

@final
class Document:
    def __init__(self, corpus: Assignments, priors: Priors | None = None) -> None: ...
