import numpy as np
from scipy import sparse

__test__: dict[str, str]

def largest_in_rows(table: sparse.csr_array, n: int) -> sparse.csr_array: ...
def nearest(
    documents: sparse.csr_array, by_term: sparse.csr_array, n: int, first: int, stop: int
) -> tuple[np.ndarray, np.ndarray]: ...
def links_by_group(
    graph: sparse.csr_array, group: np.ndarray, n_groups: int, total: float, rows: np.ndarray
) -> np.ndarray: ...
def local_communities(
    graph: sparse.csr_array, degree: np.ndarray, chance: np.ndarray, n_passes: int
) -> np.ndarray: ...
