"""Random edits against a plain mapping of rows: each moves the rows that it names, and no other."""

import copy
import warnings
from collections import Counter

import numpy as np
import pytest

import hlda
from hlda import HierarchicalLDA

N_FITTED = 300


@pytest.fixture(scope="module")
def texts():
    """Those of the fit, then later ones. Some suit no topic, and some are empty."""
    docstrings = [text[:400] for text in hlda.datasets.load_docstrings()[::5][:400]]
    odd = ["", "N/A", "jazz trombone matinee", docstrings[0]]
    return [*odd, *docstrings, *odd]


@pytest.fixture(scope="module")
def fitted(texts):
    return HierarchicalLDA(branching=(3, 3), other=0.3, random_state=0).fit(texts[:N_FITTED])


class Plain:
    """Topics by unique names, each row's deepest topic, and each edit as the manual words it."""

    def __init__(self, model, texts):
        tree, self.texts = model.tree_, texts
        shown = [k for k in range(1, len(tree)) if not tree.padding[k]]
        top = np.arange(len(tree))
        for k in np.flatnonzero(tree.padding):
            top[k] = top[tree.parent[k]]
        name = {0: None} | {k: tree.custom_labels[k] for k in shown}
        self.parent = {name[k]: name[top[tree.parent[k]]] for k in shown}
        self.leaves = set(self.parent) - set(self.parent.values())
        self.rows = [name[top[path.max()]] for path in model.predict_path(texts)]

    def lineage(self, name):
        return [] if name is None else [*self.lineage(self.parent[name]), name]

    def below(self, name):
        return [other for other in self.parent if name in self.lineage(other)]

    def absorb(self, host, names):
        self.rows = [host if row in names else row for row in self.rows]
        kept = {name: above for name, above in self.parent.items() if name not in names}
        self.parent = {name: host if above in names else above for name, above in kept.items()}
        self.leaves -= set(names)

    def random_edit(self, rng, new_name):
        """Applies one and returns it, or None if the draw does not suit the tree."""
        op = rng.choice(["merge", "move", "group", "fold", "drop", "assign", "new", "rename"])
        a, b = rng.choice(sorted(self.parent), 2, replace=len(self.parent) < 2).tolist()
        are_apart = a not in self.lineage(b) and b not in self.lineage(a)
        texts = [self.texts[row] for row in rng.integers(1, len(self.texts), 3)]
        if op == "merge" and a != b and {a, b} <= self.leaves:
            self.absorb(a, [b])
            return {"op": op, "topics": [a, b]}
        if op == "merge" and are_apart and not {a, b} & self.leaves:
            a, b = sorted([a, b], key=lambda name: len(self.lineage(name)))
            self.absorb(a, [b])
            return {"op": op, "topics": [a, b]}
        if op == "move" and a not in self.lineage(b) and b not in self.leaves:
            self.parent[a] = b
            return {"op": op, "topic": a, "under": b}
        if op == "group" and are_apart:
            common = [name for name in self.lineage(a) if name in self.lineage(b)]
            self.parent |= {new_name: common[-1] if common else None, a: new_name, b: new_name}
            return {"op": op, "topics": [a, b], "as": new_name}
        if op == "fold":
            self.absorb(a, set(self.below(a)) - {a})
            self.leaves.add(a)
            return {"op": op, "topic": a}
        if op == "drop" and len(self.leaves - set(self.below(a))) > 4:
            self.absorb(None, self.below(a))
            return {"op": op, "topic": a}
        if op in ("assign", "new"):
            given = {"topic": a} if op == "assign" else {"as": new_name}
            if op == "new":
                self.parent[new_name], a = None, new_name
                self.leaves.add(a)
            pairs = zip(self.texts, self.rows, strict=True)
            self.rows = [a if text and text in texts else row for text, row in pairs]
            return {"op": "assign", "texts": texts, **given}
        return {"op": "describe", "topic": a, "as": new_name} if op == "rename" else None

    def close(self):
        while bare := set(self.parent) - self.leaves - set(self.parent.values()):
            self.absorb(self.parent[min(bare)], [min(bare)])


def named_paths(model, paths):
    tree = model.tree_
    return [[tree.label(k) for k in path[1:] if k >= 0 and not tree.padding[k]] for path in paths]


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_are_a_mapping_of_rows(fitted, texts, seed, tmp_path):
    rng, model = np.random.default_rng(seed), copy.copy(fitted)
    model.set_labels({k: f"t{k}" for k in range(1, len(model.tree_)) if not model.tree_.padding[k]})
    model = model.edit([{"op": "assign", "texts": texts[k::40], "topic": k} for k in (1, 2)])
    plain = Plain(model, texts)
    for step in range(4):
        edits = [edit for n in range(5) if (edit := plain.random_edit(rng, f"new {step} {n}"))]
        plain.close()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The edits left no documents")
            model.edit(edits).save(tmp_path / "model.hlda")
        model = hlda.load(tmp_path / "model.hlda")
        tree, paths = model.tree_, model.predict_path(texts)

        assert named_paths(model, paths) == [plain.lineage(row) for row in plain.rows]
        assert ((paths[:, -1] >= 0) == [row in plain.leaves for row in plain.rows]).all()
        np.testing.assert_array_equal(model.paths_, paths[:N_FITTED])
        assert model.document_table().equals(
            model.document_table(texts[:N_FITTED]).drop(columns="probability")
        )
        sizes = Counter(name for row in plain.rows[:N_FITTED] for name in plain.lineage(row))
        shown = [k for k in range(1, len(tree)) if not tree.padding[k]]
        assert {tree.label(k): tree.n_documents[k] for k in shown} == {
            name: sizes[name] for name in plain.parent
        }
        assert tree.n_documents[0] + tree.n_empty == N_FITTED
        np.testing.assert_allclose(model.path_proba(texts)[:, tree.leaves].sum(axis=1), 1)


def test_no_edit_changes_the_name_of_another_topic(fitted, texts):
    tree = fitted.tree_
    first, second, third = tree.children(0).tolist()
    (a, b, c), (d, e, f) = tree.children(first).tolist(), tree.children(second).tolist()
    edits = [
        {"op": "merge", "topics": [b, a]},
        {"op": "drop", "topic": c},  # which leaves an only child
        {"op": "rename", "topic": first, "to": "Mine"},
        {"op": "move", "topic": d, "under": third},
        {"op": "split", "topic": e, "into": 2},
    ]
    new = fitted.edit(edits, texts[:N_FITTED])
    for topic in set(range(len(tree))) - {a, c, e, first}:
        assert new.tree_.label(new.new_ids_[topic]) == tree.label(topic)
    assert new.tree_.n_documents[new.new_ids_[b]] == tree.n_documents[[a, b]].sum()
    assert not new.tree_.padding[new.new_ids_[b]]

    before, after = fitted.predict(texts), new.predict(texts)
    is_split = before == e
    np.testing.assert_array_equal(after[~is_split], np.append(new.new_ids_, -1)[before[~is_split]])
    assert set(after[is_split]) == set(new.tree_.children(new.new_ids_[second])) - {new.new_ids_[f]}
    np.testing.assert_array_equal(new.labels_, after[:N_FITTED])


def test_pruning_is_a_mapping_too(fitted, texts):
    small = fitted.prune(max_leaves=4)
    before, after = fitted.predict(texts), small.predict_path(texts)
    np.testing.assert_array_equal(after[before >= 0, -1], small.new_ids_[before[before >= 0]])
    np.testing.assert_array_equal(small.paths_, after[:N_FITTED])
    assert small.tree_.n_documents[0] == fitted.tree_.n_documents[0]


def test_an_edits_file_is_refused_on_another_tree(fitted):
    content = {"model": fitted.tree_.fingerprint, "edits": [{"op": "drop", "topic": 1}]}
    renamed = fitted.edit([{"op": "rename", "topic": 2, "to": "Names have no say"}])
    once = renamed.edit(content)
    with pytest.raises(ValueError, match="made on another tree"):
        once.edit(content)


def test_a_model_for_serving_counts_a_correction_if_it_has_the_documents(fitted, texts, tmp_path):
    fitted.save(tmp_path / "small.hlda", training_state=False)
    row = int(np.flatnonzero(fitted.labels_ >= 0)[5])
    edits = [{"op": "assign", "texts": [f"  {texts[row]}\r\n"], "topic": -1}]
    new = hlda.load(tmp_path / "small.hlda").edit(edits, texts[:N_FITTED])
    assert new.predict([texts[row]]) == -1
    np.testing.assert_array_equal(new.tree_.n_documents, fitted.edit(edits).tree_.n_documents)
