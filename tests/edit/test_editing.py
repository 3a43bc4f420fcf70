"""Edits change what they name and nothing else, and leave a whole model."""

import copy
import pickle
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import hlda.report
from hlda import HierarchicalLDA
from hlda._estimator import record_of
from hlda._utils.tables import cells_of, indicator
from hlda.simulate import balanced_tree, make_corpus

N_FITTED = 360


@pytest.fixture(scope="module")
def drawn():
    parent = balanced_tree([3, 3])
    return make_corpus(2 * N_FITTED, 60, 400, parent=parent, eta=0.03, random_state=1).counts


@pytest.fixture(scope="module")
def X(drawn):
    return drawn[:N_FITTED]


@pytest.fixture(scope="module")
def unseen(drawn):
    return drawn[N_FITTED:]


@pytest.fixture(scope="module")
def old(X):
    terms = [f"term{column}" for column in range(X.shape[1])]
    model = HierarchicalLDA(branching=(3, 3), other=0, random_state=0).fit(X, vocabulary=terms)
    return model.set_params(branching="auto")


@pytest.fixture(scope="module")
def branches(old):
    return old.tree_.children(0).tolist()


@pytest.fixture(scope="module")
def leaves(old, branches):
    """By branch."""
    return [old.tree_.children(branch).tolist() for branch in branches]


def edit(op, **fields):
    return {"op": op} | {name.rstrip("_"): value for name, value in fields.items()}


def is_below(model, topic):
    return (model.paths_ == topic).any(axis=1)


def assert_whole(new, old, has_drops=False):
    tree, fitted, before = new.tree_, record_of(new).fitted, record_of(old).fitted
    assert tree.depth == new.depth == len(new.alpha_) == len(new.gamma_) + 1
    assert (tree.parent < np.arange(len(tree))).all()
    assert (tree.level[tree.leaves] == tree.depth - 1).all()
    below = np.bincount(tree.parent[1:], tree.n_documents[1:], len(tree))
    below[tree.leaves] = tree.n_documents[tree.leaves]
    np.testing.assert_array_equal(below[1:], tree.n_documents[1:])
    assert tree.n_documents.min() > 0
    assert tree.n_documents[0] == old.tree_.n_documents[0] >= below[0]
    assert fitted.counts.data.min() > 0
    for name in ("counts", "profiles")[: 1 + (before.profiles is not None)]:
        lost = getattr(before, name).sum(axis=0) - getattr(fitted, name).sum(axis=0)
        assert lost.min() > -1e-6
        assert has_drops or lost.max() < 1e-6
    if before.profiles is None:
        return
    paths = new.paths_[new.labels_ >= 0]
    np.testing.assert_array_equal(tree.parent[paths[:, 1:]], paths[:, :-1])
    assert (np.bincount(paths.ravel(), minlength=len(tree)) <= tree.n_documents).all()
    assert len(new.paths_) == len(old.paths_)
    assert set(fitted.profiles.nonzero()[0]) <= set(tree.leaves)


def assert_others_stay(new, old, topics):
    """Each leaf outside these subtrees keeps its label and its documents."""
    named = np.isin(old.paths_, topics).any(axis=1)
    for leaf in set(old.labels_[~named]) - {-1}:
        assert (new.labels_[old.labels_ == leaf] == new.new_ids_[leaf]).all()
        assert new.tree_.label(new.new_ids_[leaf]) == old.tree_.label(leaf)


def test_a_rename_changes_one_label_and_no_number(old, X, leaves):
    new = old.edit([edit("rename", topic=leaves[0][0], to="Fees")])
    assert new.tree_.custom_labels == {leaves[0][0]: "Fees"}
    assert old.tree_.custom_labels == {}
    np.testing.assert_array_equal(new.new_ids_, np.arange(len(old.tree_)))
    np.testing.assert_array_equal(new.transform(X), old.transform(X))
    assert_others_stay(new, old, [leaves[0][0]])
    back = new.edit(edit("rename", topic="Fees", to=None))
    assert back.tree_.label(leaves[0][0]) == old.tree_.label(leaves[0][0])


def test_new_names_of_terms_reach_the_labels_of_an_edited_model(old):
    new = old.edit([edit("rename", topic=0, to="All")])
    new.set_vocabulary([f"word{column}" for column in range(old.n_features_in_)])
    assert new.tree_.label(1).startswith("word")


def test_numbers_may_be_written_as_floats_or_text(old, X, leaves):
    leaf = leaves[0][0]
    splits = [old.edit([edit("split", topic=f(leaf), into=f(2))], X) for f in (int, float, str)]
    assert len({split.paths_.tobytes() for split in splits}) == 1
    new = old.edit([edit("rename", topic=leaf, to="1"), edit("rename", topic="1", to="Label wins")])
    assert new.tree_.custom_labels == {leaf: "Label wins"}


@pytest.mark.parametrize("branch", [0, 1], ids=["siblings", "cousins"])
def test_merged_leaves_become_one(old, unseen, leaves, branch):
    pair = [leaves[0][0], leaves[branch][1]]
    new = old.edit([edit("merge", topics=pair), edit("rename", topic=pair[1], to="Both")])
    (merged,) = set(new.new_ids_[pair])
    assert new.tree_.custom_labels == {merged: "Both"}
    np.testing.assert_array_equal(is_below(new, merged), np.isin(old.paths_[:, -1], pair))
    np.testing.assert_array_equal(new.predict(unseen), new.new_ids_[old.predict(unseen)])
    assert_whole(new, old)
    assert_others_stay(new, old, pair)


def test_merged_branches_keep_their_leaves(old, branches, leaves):
    new = old.edit([edit("merge", topics=branches[:2], as_="Both")])
    children = new.tree_.children(new.new_ids_[branches[0]])
    assert set(children) == set(new.new_ids_[leaves[0] + leaves[1]])
    assert_others_stay(new, old, [])


def test_a_moved_leaf_takes_its_words_along(old, unseen, branches, leaves):
    leaf = leaves[0][0]
    new = old.edit([edit("move", topic=leaf, under=branches[1])])
    moved = new.new_ids_[leaf]
    assert new.tree_.parent[moved] == new.new_ids_[branches[1]]
    np.testing.assert_array_equal(new.predict(unseen), new.new_ids_[old.predict(unseen)])
    # The old branch's words are foreign to the new one, so the leaf must now hold them.
    words = np.argsort(-old.components_[branches[0]])[:5]
    assert new.components_[moved, words].sum() > 3 * old.components_[leaf, words].sum()
    assert_whole(new, old)
    assert_others_stay(new, old, [])


def test_a_group_deepens_the_tree(old, X, unseen, branches, leaves):
    new = old.edit([edit("group", topics=leaves[0][:2], as_="Pair")])
    (group,) = new.tree_.custom_labels
    assert (old.depth, new.depth, new.tree_.parent[group]) == (3, 4, new.new_ids_[branches[0]])
    assert set(new.tree_.children(group)) == set(new.new_ids_[leaves[0][:2]])
    np.testing.assert_array_equal(new.predict(unseen), new.new_ids_[old.predict(unseen)])
    assert new.perplexity(unseen) < 1.05 * old.perplexity(unseen)
    assert_whole(new, old)
    assert_others_stay(new, old, [])
    labels = [old.document_table()["label"], new.document_table()["label"]]
    assert labels[0].tolist() == labels[1].tolist()
    assert clone(new).set_params(max_iter=2, tol=0).fit(X).tree_.depth == 4


def test_priors_given_by_level_follow_the_depth(quick, X):
    old = quick(branching=(2, 2), other=0, alpha=(3, 2, 1), eta=0.1, gamma=(1, 2)).fit(X)
    new = old.edit([edit("group", topics=old.tree_.children(0), as_="All")])
    assert (new.alpha, new.gamma, new.branching) == ((3, 2, 0.5, 0.5), (1, 2, 2), (2, 2, 2))
    assert_whole(new, old)
    new.partial_fit(X[:20])


def test_a_split_undoes_a_merge(old, X, unseen, leaves):
    merged = old.edit([edit("merge", topics=leaves[0][:2], as_="Both")])
    new = merged.edit([edit("split", topic="Both", into=2)], X)
    assert len(new.tree_) == len(old.tree_)
    rows = np.isin(old.paths_[:, -1], leaves[0][:2])
    assert adjusted_rand_score(new.paths_[rows, -1], old.paths_[rows, -1]) > 0.8
    assert adjusted_rand_score(new.predict(unseen), old.predict(unseen)) > 0.9
    assert_whole(new, old)
    assert_others_stay(new, merged, list(merged.tree_.custom_labels))


def test_a_split_branch_keeps_its_leaves_whole(old, X, branches):
    merged = old.edit([edit("merge", topics=branches[:2], as_="Both")])
    new = merged.edit([edit("split", topic="Both", into=2)], X)
    assert len(new.tree_.children(0)) == 3
    assert adjusted_rand_score(new.paths_[:, -1], old.paths_[:, -1]) == 1


def test_a_dropped_topic_s_documents_go_to_other(old, X, branches, leaves):
    new = old.edit([edit("drop", topic=branches[0])])
    assert set(np.flatnonzero(new.new_ids_ < 0)) == {branches[0], *leaves[0]}
    assert len(new.tree_) == len(old.tree_) - 1 - len(leaves[0])
    np.testing.assert_array_equal(new.predict(X), new.labels_)
    np.testing.assert_array_equal(new.labels_ == -1, is_below(old, branches[0]))
    assert_whole(new, old, has_drops=True)
    assert_others_stay(new, old, [branches[0]])


def test_texts_and_counts_give_the_same_split(text_model, texts):
    edits = [edit("split", topic=int(text_model.paths_[0, -1]), into=2)]
    counts = text_model.vectorizer_.transform(texts)
    first, second = (text_model.edit(edits, X) for X in (iter(texts), counts))
    np.testing.assert_array_equal(first.paths_, second.paths_)


def test_growth_leaves_a_merge_alone(old, unseen, leaves):
    new = old.edit([edit("merge", topics=leaves[0], as_="All three")])
    (merged,) = new.tree_.custom_labels
    rows, parent = np.isin(old.predict(unseen), leaves[0]), new.tree_.parent
    new.partial_fit(unseen)
    np.testing.assert_array_equal(new.tree_.parent[: len(parent)], parent)
    assert np.mean(is_below(new, merged)[rows]) > 0.95
    assert record_of(new).fitted.is_fixed[merged]


def test_embeddings_are_carried(old, X):
    vectors = np.eye(len(old.tree_))[old.labels_] + np.random.default_rng(0).normal(
        0, 0.02, (N_FITTED, 13)
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    old = clone(old).set_params(branching=(3, 3)).fit(X, embeddings=vectors)
    first, *others = old.tree_.children(0)
    for edits in (
        [edit("merge", topics=old.tree_.children(first)), edit("group", topics=others)],
        [edit("split", topic=old.tree_.children(first)[0], into=2), edit("drop", topic=others[0])],
    ):
        new = old.edit(edits, X, embeddings=vectors)
        expected = indicator(new.labels_, len(new.tree_)) @ vectors
        np.testing.assert_allclose(record_of(new).fitted.vector_sums, expected, atol=1e-4)
        np.testing.assert_array_equal(new.predict(X, embeddings=vectors), new.labels_)


def test_an_edited_model_saves_and_reports(old, X, branches, leaves, tmp_path):
    new = old.edit(
        [edit("group", topics=branches[:2], as_="Two"), edit("drop", topic=leaves[2][0])]
    )
    new.save(tmp_path / "new.hlda")
    for twin in hlda.load(tmp_path / "new.hlda"), pickle.loads(pickle.dumps(new)):
        np.testing.assert_array_equal(twin.transform(X), new.transform(X))
        np.testing.assert_array_equal(twin.new_ids_, new.new_ids_)
        assert str(twin.tree_) == str(new.tree_)
    hlda.report.save(new, tmp_path / "new.html")
    assert "Two" in (tmp_path / "new.html").read_text(encoding="utf-8")
    assert not hasattr(new.set_params(max_iter=2, tol=0).fit(X), "new_ids_")


def test_a_named_topic_that_is_emptied_is_reported(old, branches, leaves):
    moves = [edit("move", topic=leaf, under=branches[1]) for leaf in leaves[0]]
    with pytest.warns(UserWarning, match="no documents in 1 topic.*'Mine'"):
        new = old.edit([edit("rename", topic=branches[0], to="Mine"), *moves])
    assert new.new_ids_[branches[0]] == -1


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ("rename", "must be a list"),
        ([3], 'Edit 1, 3: an edit is a mapping whose "op"'),
        ([edit("delete", topic=1)], "one of rename, describe, merge, move, group, fold, split"),
        ([edit("assign", topic=1)], "lacks 'texts' or 'hashes'"),
        ([edit("assign", topic=1, as_="New", texts=["a"])], "only one of 'topic' or 'as'"),
        ([edit("assign", topic=1, texts="one text")], "must list the rows' whole texts"),
        ([edit("assign", topic=1, hashes=["12"])], "16 hexadecimal digits"),
        ([edit("move", topic=1, to=2)], "no field 'to'. It takes 'topic' and 'under'"),
        ([edit("split", topic=1)], "lacks 'into'"),
        ([edit("split", topic=1, into=1)], "2 or more"),
        ([edit("merge", topics=[1, 1])], "2 or more different"),
        ([edit("drop", topic=1.5)], "an integer id or a custom label"),
        ([edit("rename", topic=1, to=" ")], "a name must be text"),
        ([edit("rename", topic=1, to="A"), edit("drop", topic=99)], r"Edit 2 .* no topic 99.*0 to"),
        ([edit("drop", topic=-1)], "no topic -1"),
        ([edit("drop", topic="Fees")], "no topic has the custom label 'Fees'"),
        ([edit("drop", topic=0)], "root can only be renamed"),
        ([edit("move", topic=1, under=1)], "cycle"),
        ([edit("drop", topic=1), edit("rename", topic=1, to="A")], "Edit 2 .* went with edit 1"),
        ([edit("split", topic=1, into=2)], r"Edit 1 \(split 1\).*needs the documents.*as X"),
        ([edit("split", topic=1, into=2)] * 2, "splits this topic too"),
    ],
)
def test_a_bad_edit_is_named(old, edits, message):
    before = str(old.tree_)
    with pytest.raises(ValueError, match=message):
        old.edit(edits)
    assert str(old.tree_) == before


def test_edits_that_clash_are_refused(old, X, unseen, branches, leaves):
    first, second = branches[:2]
    split = [edit("split", topic=first, into=2)]
    cycle = [edit("move", topic=first, under=second), edit("move", topic=second, under=first)]
    for edits, documents, message in [
        (cycle, None, "Edit 2 .*cycle"),
        ([edit("drop", topic=branch) for branch in branches], None, "no topic would be left"),
        ([edit("group", topics=[first, leaves[0][0]])], None, "lies below another"),
        ([edit("group", topics=[first], as_="Again")] * 40, None, "at most 32"),
        ([edit("split", topic=first, into=10**9)], X, "too few or too alike"),
        (split, X[1:], "359 documents were given.*360 documents of the fit"),
        (split, unseen, "do not match"),
    ]:
        with pytest.raises(ValueError, match=message):
            old.edit(edits, documents)


def test_cells_are_looked_up_as_in_a_dense_table():
    rng = np.random.default_rng(0)
    dense = rng.poisson(0.5, (6, 9))
    order, rows, columns = rng.permutation(9), rng.integers(6, size=99), rng.integers(9, size=99)
    unsorted = sparse.csr_array(dense)[:, order]
    np.testing.assert_array_equal(cells_of(unsorted, rows, columns), dense[rows, order[columns]])
    assert not cells_of(sparse.csr_array((6, 9)), rows, columns).any()


def random_edit(rng, n_topics, may_split):
    op = rng.choice(["rename", "merge", "move", "group", "drop", "split"][: 5 + may_split])
    topics, name = rng.permutation(n_topics)[: rng.integers(2, 4)], f"name {rng.integers(10**9)}"
    fields = {
        "rename": {"topic": topics[0], "to": name},
        "merge": {"topics": topics},
        "move": {"topic": topics[0], "under": topics[-1]},
        "group": {"topics": topics, "as": name},
        "drop": {"topic": topics[0]},
        "split": {"topic": topics[0], "into": rng.integers(2, 5)},
    }
    return edit(op, **fields[op])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["fitted", "grown", "for serving"])
def test_random_edits_leave_a_whole_model(old, drawn, X, unseen, kind, seed, tmp_path):
    rng, model, documents, n_applied = np.random.default_rng(seed), old, X, 0
    if kind == "grown":
        model, documents = copy.deepcopy(old).partial_fit(unseen), drawn
    elif kind == "for serving":
        old.save(tmp_path / "small.hlda", training_state=False)
        model = hlda.load(tmp_path / "small.hlda")
    for _ in range(40):
        given = documents if rng.random() < 0.5 else None
        edits = [
            random_edit(rng, len(model.tree_), given is not None) for _ in range(rng.integers(1, 4))
        ]
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The edits left no documents")
                new = model.edit(edits, given)
        except ValueError as error:
            if not str(error).startswith("Edit "):
                raise
            continue
        assert_whole(new, model, has_drops=any(e["op"] == "drop" for e in edits))
        if kind != "for serving":
            named = [k for e in edits for k in e.get("topics", [e.get("topic")])]
            if not {"merge", "move"} & {e["op"] for e in edits[:-1]}:  # they widen later edits
                assert_others_stay(new, model, [*named, *(e.get("under", -1) for e in edits)])
        model, n_applied = new, n_applied + 1
        if n_applied == 5:
            break
    assert n_applied
    model.save(tmp_path / "model.hlda")
    np.testing.assert_allclose(hlda.load(tmp_path / "model.hlda").transform(X[:9]).sum(axis=1), 1)
    if kind != "for serving":
        model.partial_fit(X[:30])


def test_a_dropped_topic_does_not_grow_back(text_model, texts):
    branch = int(text_model.paths_[0, 1])
    is_junk = text_model.paths_[:, 1] == branch
    model = text_model.edit([{"op": "drop", "topic": branch}])
    for _ in range(2):
        model.partial_fit(texts)
        assert np.mean(model.labels_[is_junk] == -1) > 0.95
        assert np.mean(model.labels_[~is_junk] >= 0) > 0.95
        np.testing.assert_array_equal(model.labels_, model.predict(texts))
