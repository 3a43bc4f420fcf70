"""The arrays of the edited tree."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hlda._core.fitted import Fitted, paths_to
from hlda._edit.depth import deepened
from hlda._edit.draft import NONE, Shape
from hlda._edit.pieces import Pieces
from hlda._edit.pruning import canonical
from hlda._edit.seating import Seating
from hlda._edit.words import level_words

MAIN_HEIR = 0.25  # a leaf that takes this share of a dropped one counts as merged with it


def rebuilt(old: Fitted, shape: Shape, seating: Seating) -> Fitted:
    pieces = Pieces(old, shape, seating)
    n_topics, priors = len(shape.parent), deepened(old.priors, shape.depth)
    after = paths_to(pieces.new_leaf, shape.parent, shape.depth)
    sizes = np.repeat(pieces.sizes, shape.depth)
    n_documents = np.bincount(after.ravel(), sizes, n_topics).astype(np.int64)
    profiles = pieces.profiles()

    is_fixed, is_dropped = shape.is_shaped.copy(), shape.new_ids[pieces.old_leaf] == NONE
    is_heir = is_dropped & (pieces.sizes >= MAIN_HEIR * old.n_documents[pieces.old_leaf].clip(1))
    is_fixed[pieces.new_leaf[is_heir]] = True
    if old.is_fixed is not None:
        is_fixed[shape.new_ids[old.is_fixed & (shape.new_ids != NONE)]] = True
        is_fixed[pieces.new_leaf[old.is_fixed[pieces.old_leaf] & ~is_dropped]] = True
    return replace(
        old,
        parent=shape.parent,
        counts=canonical(level_words(old, shape, pieces, n_documents, priors)),
        n_documents=n_documents,
        priors=priors,
        paths=None
        if old.paths is None
        else paths_to(pieces.leaves_of_paths, shape.parent, shape.depth),
        profiles=None if profiles is None else canonical(profiles),
        is_fixed=is_fixed,
        vector_sums=pieces.vector_sums(),
    )
