"""A tree as an outline."""

import json

import numpy as np
import pytest

import hlda
from hlda._input.outline import check_outline
from hlda.outlines import format_outline, parse_outline


@pytest.fixture
def named(model):
    return model.set_labels({topic: f"Topic {topic}" for topic in range(len(model.tree_))})


def test_the_outline_has_every_name_under_its_parent(named):
    outline = named.to_outline()
    flat, tree = check_outline(outline), named.tree_
    above = [flat.names[parent] if parent >= 0 else "Topic 0" for parent in flat.parent]
    expected = {tree.label(k): tree.label(tree.parent[k]) for k in range(1, len(tree))}
    assert dict(zip(flat.names, above, strict=True)) == expected
    assert parse_outline(format_outline(outline)) == outline == json.loads(json.dumps(outline))


@pytest.mark.parametrize("has_training_state", [True, False])
def test_seeds_tell_the_branches_apart(named, counts, terms, has_training_state, tmp_path):
    truth = [f"Topic {topic}" for topic in named.paths_[:, 1]]
    if not has_training_state:
        named.save(tmp_path / "small.hlda", training_state=False)
        named = hlda.load(tmp_path / "small.hlda")
    outline = named.to_outline(n_words=5, max_level=1)
    assert {len(seeds) for seeds in outline.values()} == {5}
    hits = [counts @ np.isin(terms, seeds) for seeds in outline.values()]
    assert np.mean(np.array(list(outline))[np.argmax(hits, axis=0)] == truth) > 0.9


def test_a_repeated_label_gets_a_number(model):
    first, second, third = model.tree_.leaves[:3]
    model.set_labels({first: "Other", second: "Other", third: "Other (2)"})
    assert {"Other", "Other (2)", "Other (3)"} <= set(check_outline(model.to_outline()).names)


def test_the_only_children_of_a_deepened_tree_have_no_entry(named):
    deeper = named.edit([{"op": "group", "topics": [1], "as": "Group"}])
    before, after = (check_outline(model.to_outline()).names for model in (named, deeper))
    assert set(after) == {*before, "Group"}


def test_an_outline_needs_terms_and_a_level(quick, counts, model):
    with pytest.raises(ValueError, match="set_vocabulary"):
        quick().fit(counts).to_outline()
    with pytest.raises(ValueError, match="max_level"):
        model.to_outline(max_level=0)
