import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from steering_corpus import OUTLINE, names_of, texts_about

import hlda
from hlda import HierarchicalLDA, SteeringWarning

TEXTS, SUBJECTS = texts_about("cat dog bond stock rain")
NAME = {"cat": "Pets", "dog": "Pets", "bond": "Bonds", "stock": "Stocks"}
EXPECTED = [NAME.get(subject) for subject in SUBJECTS]


def fit(texts=TEXTS, labels=None, embeddings=None, **settings):
    settings = {"outline": OUTLINE, "random_state": 0} | settings
    return HierarchicalLDA(**settings).fit(texts, labels=labels, embeddings=embeddings)


def topic(model, name):
    (found,) = (k for k, label in model.tree_.custom_labels.items() if label == name)
    return found


def children(model, k):
    return {model.tree_.custom_labels.get(child) for child in model.tree_.children(k)}


def assert_whole(model):
    tree = model.tree_
    below = np.bincount(tree.parent[1:], tree.n_documents[1:], len(tree))
    assert (below == tree.n_documents)[(tree.level > 0) & (tree.level < tree.depth - 1)].all()
    assert below[0] <= tree.n_documents[0]  # the rest are in Other
    assert (tree.level[tree.leaves] == tree.depth - 1).all()
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).transform(TEXTS).sum(axis=1), 1)


def labelled(**rows):
    labels = [None] * len(TEXTS)
    for subject, label in rows.items():
        labels[SUBJECTS.index(subject)] = label
    return labels


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.fixture(scope="module")
def with_empty():
    with pytest.warns(SteeringWarning):
        return fit(outline=OUTLINE | {"Snow": ["snowax", "snowbx"], "Sea": {"Tides": []}})


class TestOutline:
    def test_names_take_documents_that_lack_their_seeds(self, model):
        assert sum("catax" not in text for text in TEXTS[:40]) > 10
        assert names_of(model) == names_of(model, model.predict_path(TEXTS)) == EXPECTED
        assert children(model, topic(model, "Money")) == {"Bonds", "Stocks"}
        assert_whole(model)

    def test_subtopics_are_found_below_a_name(self, model):
        assert not set(model.paths_[:40, -1]) & set(model.paths_[40:80, -1])

    def test_without_new_branches_only_names_stand_beside_names(self):
        model = fit(new_branches=False)
        assert children(model, 0) == {"Pets", "Money"}
        assert children(model, topic(model, "Money")) == {"Bonds", "Stocks"}

    def test_a_parents_own_seeds_claim_a_subject_that_its_children_lack(self):
        model = fit(outline={"Money": {"": ["stockax", "bondbx"], "Bonds": ["bondax"]}})
        assert set(names_of(model)[80:120]) == {"Bonds"}
        assert set(names_of(model)[120:160]) == {"Money"}

    @pytest.mark.parametrize("seeds", [["CATAX"], ["the catax's catbx"], "catax, catbx", {"catax"}])
    def test_seeds_are_read_as_the_documents_are(self, seeds):
        assert names_of(fit(outline={"Cats": seeds})) == ["Cats"] * 40 + [None] * 160

    def test_a_name_without_seeds_is_its_own(self):
        assert names_of(fit(outline={"Catax": []}))[:41] == ["Catax"] * 40 + [None]

    def test_token_lists_and_named_counts_take_seeds(self):
        assert names_of(fit([text.split() for text in TEXTS])) == EXPECTED
        counts = (counter := CountVectorizer()).fit_transform(TEXTS)
        model = HierarchicalLDA(outline=OUTLINE, random_state=0)
        assert names_of(model.fit(counts, vocabulary=counter.vocabulary_)) == EXPECTED
        with pytest.raises(ValueError, match="vocabulary="):
            model.fit(counts)

    @pytest.mark.parametrize("settings", [{"depth": 5}, {"depth": "auto"}, {"branching": (3, 2)}])
    def test_names_hold_in_a_tree_of_any_shape(self, settings):
        model = fit(**settings)
        assert names_of(model) == EXPECTED
        assert_whole(model)

    def test_branching_leaves_no_room_beside_as_many_names(self):
        assert children(fit(branching=2), 0) == {"Pets", "Money"}

    def test_threads_and_the_order_of_rows_change_nothing(self, model):
        np.testing.assert_array_equal(fit(n_jobs=2).components_, model.components_)
        assert names_of(fit(TEXTS[::-1])) == EXPECTED[::-1]

    def test_a_tree_as_an_outline_gives_other_documents_the_same_names(self, model):
        texts = texts_about("rain stock bond dog cat", seed=1)[0]
        again = fit(texts, outline=model.to_outline())
        for first, second in zip(model.predict_path(texts), again.paths_, strict=True):
            assert model.tree_.label(first[1]) == again.tree_.label(second[1])
        assert names_of(again)[40:120] == ["Stocks"] * 40 + ["Bonds"] * 40


class TestLabels:
    def test_one_example_names_its_subject(self):
        labels = labelled(cat=("Pets", "Cats"), dog=["Pets", "Dogs", None], bond="Bonds")
        labels[1:4] = "Cats", "", float("nan")
        model = fit(labels=labels, outline=None)
        assert names_of(model) == [*np.repeat(["Cats", "Dogs", "Bonds"], 40), *[None] * 80]
        assert children(model, topic(model, "Pets")) == {"Cats", "Dogs"}

    def test_a_pin_holds_against_the_words_and_for_a_copy_but_not_for_an_empty_row(self):
        texts = [*TEXTS, TEXTS[0], TEXTS[1], "", ""]
        model = fit(texts, [None] * 200 + ["bonds", "Money", "Stocks", "Pets"])
        assert names_of(model)[2:201] == [*EXPECTED[2:], "Bonds"]
        assert model.paths_[201, 1] == topic(model, "Money")
        np.testing.assert_array_equal(model.paths_[:2], model.paths_[200:202])
        assert names_of(model)[202:] == [None, None]

    def test_no_labels_and_y_change_nothing(self):
        plain = HierarchicalLDA(random_state=0).fit(TEXTS, SUBJECTS)
        blank = fit(labels=[None] * 200, outline={})
        np.testing.assert_array_equal(blank.components_, plain.components_)
        assert not plain.tree_.custom_labels

    def test_embeddings_carry_a_label_where_words_cannot(self):
        texts, rng = texts_about("cat", 120)[0], np.random.default_rng(0)
        vectors = np.eye(8)[np.arange(120) % 2] + rng.normal(0, 0.1, (120, 8))
        labels = ["even", "odd"] + [None] * 118
        model = fit(texts, labels, vectors, outline=None, new_branches=False)
        assert names_of(model) == ["even", "odd"] * 60


class TestFaults:
    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ({"outline": {"A": {"A": ["catax"]}}}, "'A' twice"),
            ({"depth": 2}, "deeper than depth=2"),
            ({"labels": ["Pets"]}, "1 entries, but X has 200"),
            ({"labels": "Pets"}, "one entry a document"),
            ({"labels": labelled(dog=3)}, r"labels\[40\] is 3"),
            ({"labels": labelled(dog=(None, "a"))}, r"labels\[40\]"),
            ({"labels": labelled(dog=("a", "b", "c"))}, "deeper than depth=3"),
            ({"labels": labelled(dog=("Pets", "Bonds"))}, "'Bonds' is used twice"),
            ({"method": "gibbs"}, "no outline or labels"),
        ],
    )
    def test_an_error_comes_before_any_work(self, arguments, message):
        with pytest.raises(ValueError, match=message):
            fit(vectorizer=CountVectorizer(analyzer=lambda _: pytest.fail("read")), **arguments)

    def test_warnings_name_what_did_not_work(self):
        with pytest.warns(SteeringWarning) as caught:
            fit(outline=OUTLINE | {"Gold": ["bullion"]}, labels=labelled(rain="Rian"))
        seeds, names, empty = (str(warning.message) for warning in caught)
        assert "'bullion'" in seeds and "'Rian'" in names and "'Gold'" in empty
        assert {warning.filename for warning in caught} == {__file__}

    def test_if_no_seed_is_found_the_names_stay_beside_a_free_tree(self):
        with pytest.warns(SteeringWarning):
            model = fit(outline={"Gold": ["bullion"]}, new_branches=False)
        assert children(model, 0) == {"Gold", None}
        assert_whole(model)


@pytest.mark.filterwarnings("error")
class TestEmptyTopics:
    def test_they_stay_and_are_never_predicted(self, with_empty):
        empty = [topic(with_empty, name) for name in ("Snow", "Sea", "Tides")]
        assert not with_empty.tree_.n_documents[empty].any()
        assert not with_empty.path_proba([*TEXTS, ""])[:, empty].any()
        assert np.isfinite(with_empty.novelty(TEXTS)).all()
        assert "Tides" in str(with_empty.tree_) and "Tides" in with_empty.to_outline()["Sea"]
        assert_whole(with_empty)

    @pytest.mark.parametrize(
        "edit",
        [
            {"op": "move", "topic": "Snow", "under": "Money"},
            {"op": "merge", "topics": ["Bonds", "Snow"]},
            {"op": "drop", "topic": "Snow"},
            {"op": "drop", "topic": "Pets"},
            {"op": "split", "topic": "Pets", "into": 2},
        ],
    )
    def test_they_outlive_edits(self, with_empty, edit):
        edited = with_empty.edit([edit], TEXTS)
        assert edited.tree_.n_documents[[0, topic(edited, "Tides")]].tolist() == [200, 0]
        assert_whole(edited)

    def test_a_later_batch_fills_one_by_its_seeds(self, with_empty):
        grown = copy.copy(with_empty).partial_fit(texts_about("snow wind cat", seed=1)[0])
        assert names_of(grown) == ["Snow"] * 40 + [None] * 40 + ["Pets"] * 40
        assert_whole(grown)


class TestGrowth:
    BATCH = texts_about("snow bond", seed=1)[0]

    def test_new_branches_says_whether_a_new_subject_may_stand_beside_names(self, model):
        assert names_of(copy.copy(model).partial_fit(self.BATCH)) == [None] * 40 + ["Bonds"] * 40
        closed = fit(new_branches=False).partial_fit(self.BATCH)
        assert children(closed, 0) == {"Pets", "Money"}
        assert children(closed, topic(closed, "Money")) == {"Bonds", "Stocks"}
        assert_whole(closed)

    def test_a_batchs_labels_pin_and_may_add_a_name(self, model):
        labels = [None] * 80
        labels[0], labels[79] = ("Weather", "Snow"), "Pets"
        grown = copy.copy(model).partial_fit(self.BATCH, labels=labels)
        assert names_of(grown) == ["Snow"] * 40 + ["Bonds"] * 39 + ["Pets"]
        assert model.tree_.custom_labels.items() <= grown.tree_.custom_labels.items()
        assert_whole(grown)

    def test_a_labelled_new_subject_becomes_a_subtopic_of_its_name(self, model):
        grown = copy.copy(model).partial_fit(self.BATCH, labels=["Pets"] + [None] * 79)
        assert names_of(grown)[:40] == ["Pets"] * 40
        assert grown.paths_[:40, -1].min() >= len(model.tree_)

    def test_an_edit_is_not_undone_by_the_outline(self, model):
        edited = model.edit([{"op": "rename", "topic": "Bonds", "to": "Debt"}])
        edited.set_params(new_branches=False).partial_fit(self.BATCH)
        assert set(edited.tree_.custom_labels.values()) == {"Pets", "Money", "Debt", "Stocks"}

    def test_a_label_that_two_topics_have_is_refused(self, model):
        twice = copy.copy(model).set_labels({topic(model, "Stocks"): "Bonds"})
        with pytest.raises(ValueError, match="more than one topic"):
            twice.partial_fit(self.BATCH, labels=["Bonds"] * 80)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
class TestKeeping:
    LABELS = labelled(cat="Stocks")

    def test_a_clone_and_a_saved_model_keep_the_outline(self, tmp_path):
        model = fit(outline=OUTLINE | {"Rain": {"rainax"}}, new_branches=False)
        model.save(tmp_path / "m.hlda")
        for twin in clone(model), hlda.load(tmp_path / "m.hlda"):
            assert twin.fit(TEXTS).tree_.custom_labels == model.tree_.custom_labels
            np.testing.assert_array_equal(twin.components_, model.components_)

    @pytest.mark.parametrize("way", ["checkpoint", "warm_start"])
    def test_a_continued_fit_equals_an_unbroken_one(self, tmp_path, way):
        settings = {way: tmp_path / "c.hlda" if way == "checkpoint" else True}
        model, sweeps = fit(labels=self.LABELS, max_iter=4, **settings), []
        model = clone(model) if way == "checkpoint" else model
        model.set_params(max_iter=200, callback=sweeps.append).fit(TEXTS, labels=self.LABELS)
        whole = fit(labels=self.LABELS)
        assert sweeps[0].n_iter == 5
        assert model.tree_.custom_labels == whole.tree_.custom_labels
        np.testing.assert_array_equal(model.components_, whole.components_)

    @pytest.mark.parametrize(
        ("change", "labels"),
        [
            ({}, None),
            ({"new_branches": False}, LABELS),
            ({"outline": OUTLINE | {"Pets": ["catax"]}}, LABELS),
            ({"outline": None}, None),
        ],
    )
    def test_other_guidance_is_another_fit(self, change, labels):
        model = fit(labels=self.LABELS, warm_start=True, max_iter=2).set_params(**change)
        with pytest.raises(ValueError, match="another outline"):
            model.fit(TEXTS, labels=labels)


def test_a_name_that_keeps_none_of_its_seeded_documents_stays_empty():
    texts = [f"{text} loanx" if row < 2 else text for row, text in enumerate(TEXTS)]
    with pytest.warns(SteeringWarning, match="attracted no document.*'Loans'"):
        model = fit(texts, outline=OUTLINE | {"Loans": ["loanx"]}, new_branches=False)
    assert model.tree_.n_documents[topic(model, "Loans")] == 0
