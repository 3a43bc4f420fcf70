"""Finds paths that keep the user's names, from those of a search that knows nothing of them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from hlda._core.fitted import levels_of, subtree_matrix
from hlda._core.guidance import Guidance
from hlda._core.settings import MAX_DEPTH, Settings
from hlda._search import find_paths
from hlda._search.distinct import Distinct
from hlda._search.hierarchy import renumbered, with_branching
from hlda._search.score import Groups, Score
from hlda._search.steering import constants
from hlda._search.steering.self_training import SelfTraining, evened, evidence_of
from hlda._utils.tables import indicator, rows_by_group
from hlda._utils.threads import Map


def find_named_paths(
    corpus: Distinct, guidance: Guidance, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """(documents, depth) nodes, and the deepest entry of `guidance` on each path."""
    depth = settings.depth if settings.finds_depth else max(settings.depth, 3)
    free = find_paths(corpus, replace(settings, depth=depth, branching=None))
    documents, is_sampled = corpus.documents(slice(None)), np.zeros(len(free), bool)
    is_sampled[corpus.sample(np.arange(len(free)))] = True
    with Map(settings.n_threads) as run, threadpool_limits(1, "blas"):
        entry_of = _entries(
            documents, guidance, free, is_sampled, _is_open(guidance, settings), run
        )
        leaf = _leaves_within(documents, entry_of, free[:, -1], run)
        if settings.branching is not None:
            below = _with_branching(documents, guidance, entry_of, leaf, settings.branching)
        else:
            depth = (
                _depth(guidance, entry_of, leaf, free) if settings.finds_depth else settings.depth
            )
            below = _at_depth(free, depth)[np.unique(free[:, -1], return_index=True)[1][leaf]]
    named = _named_paths(guidance.parent, below.shape[1])[entry_of]
    return renumbered(np.where(named >= 0, named, len(guidance.names) + below)), entry_of


def _is_open(guidance: Guidance, settings: Settings) -> np.ndarray:
    """(entries,) whether a topic with no name may be a child of this one."""
    n_children = np.bincount(guidance.parent[1:], minlength=len(guidance.parent))
    room = np.inf
    if settings.branching is not None:
        room = np.append(settings.branching, 0)[levels_of(guidance.parent)]
    return guidance.is_end | (guidance.new_branches & (n_children < room))


def _entries(
    documents: Groups,
    guidance: Guidance,
    free: np.ndarray,
    is_sampled: np.ndarray,
    is_open: np.ndarray,
    run: Map,
) -> np.ndarray:
    """Each document's deepest entry. That of a document in a new branch has names below it."""
    documents = replace(documents, words=evened(documents.words))
    evidence, branch, leaf = evidence_of(documents.words, guidance), free[:, 1], free[:, -1]
    if not evidence.nnz:
        return np.zeros(len(leaf), int)
    covers, is_end = covering(evidence, branch, leaf), guidance.is_end
    is_new = (covers @ is_end == 0)[leaf] & is_open[~is_end].any()
    teachers = np.flatnonzero((is_sampled & ~is_new) | (guidance.pins > 0))
    teachers = teachers if len(teachers) else np.flatnonzero(is_sampled)
    name = SelfTraining(documents, guidance, free, run).names(evidence, teachers)
    # A new leaf hangs from the deepest name that covers it, or has most of its branch's named rows.
    below = subtree_matrix(guidance.parent)
    named = indicator(np.where(is_new, -1, name), len(is_end), float)
    held = sparse.csr_array(indicator(branch, branch.max() + 1, float) @ (below @ named).T)
    most = sparse.diags_array(2 / np.bincount(branch)) @ held > 1
    first = np.unique(leaf, return_index=True)[1]
    rank = (levels_of(guidance.parent) * ~is_end)[None]
    above = sparse.csr_array((covers + most[branch[first]] > 0) * rank).argmax(axis=1).ravel()
    above = np.where(rank[0, above] > 0, above, 0)[leaf]
    return np.where(is_new & is_open[above] & (below[guidance.pins, above] > 0), above, name)


def _leaves_within(
    documents: Groups, entry_of: np.ndarray, leaf: np.ndarray, run: Map
) -> np.ndarray:
    """Each document's free leaf, once the scraps that names cut from leaves are assigned again."""
    n_leaves = leaf.max() + 1
    keys, piece, size = np.unique(
        entry_of.astype(np.int64) * n_leaves + leaf, return_inverse=True, return_counts=True
    )
    (owner, source), whole = np.divmod(keys, n_leaves), np.bincount(leaf)
    is_kept = 2 * size >= np.minimum(whole[source], 2 * np.median(whole))
    by_size = np.lexsort((-size, owner))
    is_kept[by_size[np.unique(owner[by_size], return_index=True)[1]]] = True
    chosen = np.where(is_kept, np.cumsum(is_kept) - 1, -1)[piece]
    strays, leaves = np.flatnonzero(chosen < 0), documents.pooled(chosen)

    def elsewhere(rows: np.ndarray) -> np.ndarray:
        return np.where(entry_of[strays[rows], None] == owner[is_kept], 0, -np.inf)

    if len(strays):
        chosen[strays] = Score(leaves).choose(documents[strays], None, elsewhere, run).best
    return source[is_kept][chosen]


def _with_branching(
    documents: Groups,
    guidance: Guidance,
    entry_of: np.ndarray,
    leaf: np.ndarray,
    branching: tuple[int, ...],
) -> np.ndarray:
    """(documents, depth) labels for the levels below each document's entry."""
    labels, level = np.zeros((len(leaf), len(branching) + 1), int), levels_of(guidance.parent)
    for entry, rows in enumerate(rows_by_group(entry_of)):
        if len(rows) and (sizes := branching[level[entry] :]):
            room = max(1, sizes[0] - int(np.sum(guidance.parent == entry)))
            labels[rows, level[entry] :] = with_branching(
                documents[rows], leaf[rows], (room, *sizes[1:])
            )
    return labels


def _depth(guidance: Guidance, entry_of: np.ndarray, leaf: np.ndarray, free: np.ndarray) -> int:
    """The free tree's, or as many levels as the names and their subtopics need."""
    n_leaves = np.bincount(np.unique(np.column_stack([entry_of, leaf]), axis=0)[:, 0])
    needed = levels_of(guidance.parent)[: len(n_leaves)] + 1 + (n_leaves > 1)
    return min(int(np.max([free.shape[1], guidance.depth, *needed])), MAX_DEPTH)


def _at_depth(paths: np.ndarray, depth: int) -> np.ndarray:
    """With the last level above the leaves left out, or the leaves repeated."""
    last = paths.shape[1] - 1
    return paths[:, [*np.minimum(np.arange(depth - 1), last), last]]


def _named_paths(parent: np.ndarray, depth: int) -> np.ndarray:
    """(entries, depth): the entries from the root to each, and then -1."""
    cells, paths = subtree_matrix(parent).tocoo(), np.full((len(parent), depth), -1)
    paths[cells.col, levels_of(parent)[cells.row]] = cells.row
    return paths


def covering(evidence: sparse.csr_array, branch: np.ndarray, leaf: np.ndarray) -> sparse.csr_array:
    """(leaves, entries): above 0 where a name covers a leaf.

    The name must support the leaf's branch, and the leaf too unless the branch's names are broad.
    So a stray seed claims nothing, and a broad name needs no seed in every leaf.
    """
    branch_of = branch[np.unique(leaf, return_index=True)[1]]
    at_leaf, at_branch = _support(evidence, leaf), _support(evidence, branch)
    is_taken = _breadth(evidence, branch, leaf, at_branch) > constants.BREADTH
    at_branch = at_branch[branch_of]
    return sparse.csr_array(at_branch.multiply(at_leaf) + at_branch * is_taken[branch_of, None])


def _support(evidence: sparse.csr_array, node: np.ndarray) -> sparse.csr_array:
    """(nodes, entries): 1 where a name's evidence is dense, beside where most of it lies."""
    total = sparse.csr_array(indicator(node, node.max() + 1, float) @ evidence)
    density = _per_document(total, node)
    usual = density.multiply(total).sum(axis=0) / total.sum(axis=0).clip(1e-30)
    density.data = (density.data >= constants.SUPPORT * usual[density.indices]).astype(float)
    return density


def _breadth(
    evidence: sparse.csr_array, branch: np.ndarray, leaf: np.ndarray, at_branch: sparse.csr_array
) -> np.ndarray:
    """For each branch, the share of it over which a name that supports it is spread, on average.

    The smaller that share, the denser a name's pairs of documents are in leaves, beside the
    branch. Counting pairs keeps the estimate fair when there are only a few pins.
    """
    evidence = sparse.csr_array(evidence.multiply(at_branch[branch]))

    def pairs(node: np.ndarray) -> np.ndarray:
        members = indicator(node, node.max() + 1, float)
        total = ((members @ evidence).power(2) - members @ evidence.power(2)).sum(axis=1)
        return (total / np.bincount(node) ** 2)[node]

    return np.bincount(branch, pairs(branch)) / np.bincount(branch, pairs(leaf)).clip(1e-9)


def _per_document(table: sparse.csr_array, node: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1 / np.bincount(node).clip(1)) @ table)
