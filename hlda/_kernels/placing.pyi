from typing import final

import numpy as np
from scipy import sparse

from hlda._core.settings import Priors
from hlda._inference import Predictor

__test__: dict[str, str]

@final
class Ranker:
    def __init__(
        self, counts: sparse.csr_array, parent: np.ndarray, n_documents: np.ndarray, priors: Priors
    ) -> None: ...
    @property
    def n_nodes(self) -> int: ...
    def scores(self, terms: np.ndarray, repeats: np.ndarray) -> np.ndarray: ...

@final
class Placer:
    def __init__(self, model: Predictor) -> None: ...
    def place(
        self, starts: np.ndarray, terms: np.ndarray, repeats: np.ndarray, gains: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...
