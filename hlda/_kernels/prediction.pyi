from typing import final

import numpy as np
from scipy import sparse

__test__: dict[str, str]

def excess_counts(profiles: sparse.csr_array, rates: np.ndarray, total: float) -> np.ndarray: ...
def pooled_gains(
    profiles: sparse.csr_array,
    sizes: np.ndarray,
    rates: np.ndarray,
    total: float,
    pools: sparse.csr_array,
) -> np.ndarray: ...

@final
class DocumentGains:
    def __init__(self, profiles: sparse.csr_array, rates: np.ndarray, total: float) -> None: ...
    @property
    def step(self) -> float: ...
    def of(
        self, documents: sparse.csr_array, rows: np.ndarray, homes: np.ndarray
    ) -> np.ndarray: ...
