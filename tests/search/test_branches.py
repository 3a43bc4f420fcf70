"""When a dendrogram's own top level is taken as the branches."""

import numpy as np

from hlda._search.hierarchy import _exact_level


def cosines_of(group, within):
    cosines = within * np.equal.outer(group, group)
    np.fill_diagonal(cosines, 1)
    return cosines


def test_plain_blocks_are_the_branches():
    group = np.array([0, 0, 0, 0, 0, 1, 1, 2])
    branch = _exact_level(cosines_of(group, 0.5))
    np.testing.assert_array_equal(np.equal.outer(branch, branch), np.equal.outer(group, group))


def test_one_close_pair_does_not_leave_all_the_rest_alone():
    assert _exact_level(cosines_of(np.array([0, 0, 1, 2, 3, 4, 5, 6]), 0.5)) is None
