"""The leaves' profiles."""

import numpy as np
from scipy import sparse

from hlda._utils.tables import leaf_profiles


def test_a_profile_grows_as_the_log_of_each_documents_count():
    counts = sparse.csr_array(np.array([[1, 7, 8, 0], [15, 16, 0, 1000], [1, 0, 0, 0]], np.int32))
    profiles = leaf_profiles(counts, np.array([0, 2, 0]), 3)
    assert profiles.toarray().tolist() == [[2, 1, 2, 0], [0, 0, 0, 0], [2, 3, 0, 8]]
