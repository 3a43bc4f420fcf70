"""Several topics a row, names that need evidence, and adding rows to a finished model."""

import pickle
import random

import numpy as np
import pytest

import hlda
from hlda import HierarchicalLDA
from hlda._model.coder import Coder

WORDS = {
    "billing": "invoice refund charge payment receipt discount price coupon",
    "delivery": "parcel courier tracking warehouse doorstep shipment depot van",
    "login": "password username lockout passcode account verification reset browser",
    "garden": "hedge tulip compost shovel lawn seedling greenhouse orchard",
}
OLD = list(WORDS)[:3]


def written(subjects, seed=0):
    """A text for each entry, with a sentence for each subject in it."""
    rng = random.Random(seed)
    entries = ([entry] if isinstance(entry, str) else sorted(entry) for entry in subjects)
    return [
        " ".join(" and ".join(rng.sample(WORDS[key].split(), 5)) + "." for key in keys)
        for keys in entries
    ]


def names_of(model, tags):
    labels = model.tree_.custom_labels
    return [{labels[k] for k in np.flatnonzero(row) if k in labels} for row in tags.toarray()]


@pytest.fixture(scope="module")
def found():
    return HierarchicalLDA(random_state=0).fit(written(OLD * 60))


@pytest.fixture(scope="module")
def truth():
    return [{"billing"}, {"delivery"}, {"login"}, {"billing", "login"}, {"garden"}] * 50


@pytest.fixture(scope="module")
def coded(truth):
    labels = [codes - {"garden"} if row < 75 else None for row, codes in enumerate(truth)]
    model = HierarchicalLDA(2, new_branches=False, random_state=0)
    return model.fit(written(truth), labels=labels)


def test_a_found_tree_tags_each_clause_and_the_row_s_own_topic(found):
    both, one = written([{"billing", "login"}, "delivery"], seed=1)
    texts = [both, one, "A jazz concert. In the park.", ""]
    tags, tree = found.tag(texts).toarray(), found.tree_
    alone = found.predict_path(both.split(". "))
    assert set(np.flatnonzero(tags[0])) == set(alone.ravel())
    assert np.flatnonzero(tags[1]).tolist() == found.predict_path([one])[0].tolist()
    assert not tags[2:].any()
    assert (tags[:, 1:] <= tags[:, tree.parent[1:]]).all()


def test_coded_examples_teach_several_codes_a_row_and_none(coded, truth, tmp_path):
    coded.save(tmp_path / "small.hlda", training_state=False)
    texts = written(truth, seed=1)
    for model in coded, hlda.load(tmp_path / "small.hlda"), pickle.loads(pickle.dumps(coded)):
        tags, leaf = model.tag(texts), model.predict(texts)
        assert names_of(model, tags) == [codes - {"garden"} for codes in truth]
        assert ((leaf == -1) == [codes == {"garden"} for codes in truth]).all()
        assert tags[np.flatnonzero(leaf >= 0), leaf[leaf >= 0]].all()
    np.testing.assert_array_equal(coded.labels_, coded.predict(written(truth)))


def test_a_coded_row_has_its_codes_alone(truth):
    texts, labels = written(truth), [{"delivery", "login"}, set(), *truth[2:60], *[None] * 190]
    model = HierarchicalLDA(2, random_state=0).fit(texts, labels=labels)
    assert names_of(model, model.tag(texts[:2])) == [{"delivery", "login"}, set()]
    new = model.edit([{"op": "assign", "texts": texts[:1], "topic": "garden"}])
    assert names_of(new, new.tag(texts[:1])) == [{"garden"}]


def test_a_common_code_is_no_evidence_about_a_stranger():
    subjects = ["billing"] * 9 + ["login"]
    model = HierarchicalLDA(2, random_state=0).fit(written(subjects * 10), labels=subjects * 10)
    strangers = ["A jazz gig by the big band, at a fair price", "qqq"]
    assert model.predict(strangers).tolist() == [-1, -1]
    assert not model.tag(strangers).nnz


def test_tags_follow_edits(coded):
    edits = [{"op": "merge", "topics": ["delivery", "login"]}, {"op": "drop", "topic": "billing"}]
    new = coded.edit(edits)
    texts = written([{"billing", "login"}, "billing"], seed=2)
    assert names_of(new, new.tag(texts)) == [{"delivery"}, set()]
    new.partial_fit(written(OLD * 5, seed=3))
    assert names_of(new, new.tag(texts[1:] + written(["login"]))) == [set(), {"delivery"}]


def test_the_report_tells_a_learnable_code_from_a_random_one(truth):
    rng = random.Random(0)
    labels = [codes | ({"chance"} if rng.random() < 0.2 else set()) for codes in truth]
    model = HierarchicalLDA(2, random_state=0).fit(written(truth), labels=labels)
    report = {entry.label: entry for entry in model.coding_report()}
    assert report["billing"].precision > 0.95 < report["billing"].recall
    assert report["billing"].n_examples == 100
    assert report["chance"].recall < 0.4


def test_a_rare_name_takes_only_the_rows_that_speak_of_it():
    texts = written(OLD * 60) + [
        f"{text} Torn and dented." for text in written(["delivery"] * 6, 1)
    ]
    outline = {"Billing": ["invoice", "refund"], "Damaged": ["torn", "dented"], "Other": []}
    outline["Delivery"] = ["parcel", "courier"]
    model = HierarchicalLDA(2, outline=outline, new_branches=False, random_state=0).fit(texts)
    report = {entry.label: entry for entry in model.coding_report(texts)}
    assert list(report) == ["Billing", "Damaged", "Delivery"]
    assert report["Damaged"].n_documents < 12
    assert model.tag(texts[180:])[:, [report["Damaged"].topic]].sum() == 6
    billing = report["Billing"]
    assert billing.n_seeded < billing.n_documents == 60
    assert billing.unseeded and all("invoice" not in texts[row] for row in billing.unseeded)
    assert (model.labels_[2:180:3] == -1).all()


def test_equal_evidence_takes_a_short_answer_from_a_found_topic_but_not_an_article(monkeypatch):
    outline = {"billing": ["invoice", "refund"]}
    model = HierarchicalLDA(2, outline=outline, other=0, random_state=0)
    model.fit(written(list(WORDS) * 60))
    answer, article = written(["garden"])[0], " ".join(written(["garden"] * 30, seed=1))
    garden, billing = model.predict([answer, *written(["billing"])])
    assert garden not in model.tree_.custom_labels
    monkeypatch.setattr(Coder, "_evidence", lambda _, rows: np.full((len(rows), 1), 2.5))
    assert model.predict([answer, article]).tolist() == [billing, garden]


def test_a_code_called_other_and_a_queue_for_non_answers_make_no_topic():
    texts = [*written(OLD * 30), "N/A", "N/A"]
    labels = ["Billing", "Delivery", "other"] * 30 + ["Billing", "Delivery"]
    model = HierarchicalLDA(2, new_branches=False, random_state=0).fit(texts, labels=labels)
    assert set(model.tree_.custom_labels.values()) == {"Billing", "Delivery"}
    assert model.document_table()["status"].tolist()[-4:] == ["coded", "other", "empty", "empty"]


@pytest.mark.parametrize("has_vectors", [False, True])
def test_an_update_finds_the_new_subject_and_moves_no_old_row(has_vectors, tmp_path):
    subjects = [*OLD * 60, "garden"], [*OLD * 20, *["garden"] * 40]
    old_texts, new_texts = (written(part, seed) for seed, part in enumerate(subjects))
    rng, axes = np.random.default_rng(0), dict(zip(WORDS, np.eye(4), strict=True))
    old_given, new_given = (
        {"embeddings": [axes[key] + rng.normal(0, 0.1, 4) for key in part]} if has_vectors else {}
        for part in subjects
    )
    old = HierarchicalLDA(random_state=0).fit(old_texts, **old_given)
    old = old.edit([{"op": "rename", "topic": old.labels_[0], "to": "Mine"}])
    old.update(new_texts, **new_given).save(tmp_path / "new.hlda")
    new, n_old = hlda.load(tmp_path / "new.hlda"), len(old.tree_)

    (leaf,) = set(new.tree_.leaves) - set(old.tree_.leaves)
    assert (new.labels_[181:] == leaf).tolist() == [False] * 60 + [True] * 40
    assert new.tree_.label(leaf).split()[0].strip(",") in WORDS["garden"]
    assert [*map(new.tree_.label, range(n_old))] == [*map(old.tree_.label, range(n_old))]
    np.testing.assert_array_equal(new.predict_path(old_texts, **old_given), old.paths_)
    np.testing.assert_array_equal(new.predict_path(new_texts, **new_given), new.paths_[181:])
    assert new.tree_.n_documents[0] == len(new.paths_) == 281

    again = new.update(new_texts, **new_given)
    np.testing.assert_array_equal(again.tree_.n_documents, new.tree_.n_documents)
    split = new.edit([{"op": "drop", "topic": "Mine"}]).partial_fit(new_texts, **new_given)
    assert np.mean(split.paths_[60:, 1] == split.paths_[-1, 1]) > 0.9


def test_an_update_with_no_new_subject_only_counts(found):
    later = written(OLD * 40, seed=5)
    new = found.update(later)
    assert len(new.tree_) == len(found.tree_)
    np.testing.assert_array_equal(new.labels_[180:], found.predict(later))
    everything = new.update(written(OLD * 60) + later + ["N/A", "my parcel"])
    assert (everything.tree_.n_documents[0], everything.tree_.n_empty) == (301, 1)
    assert everything.update(["my parcel", "my van"]).tree_.n_documents[0] == 303


def test_an_update_needs_to_know_the_old_rows(found, tmp_path):
    found.save(tmp_path / "small.hlda", training_state=False)
    with pytest.raises(ValueError, match="saved small"):
        hlda.load(tmp_path / "small.hlda").update(["my parcel"])


def test_a_seed_that_token_lists_lack_is_only_warned_of():
    tokens = [text.split() for text in written(OLD * 20)]
    with pytest.warns(hlda.SteeringWarning, match="left out: 'zzz'"):
        HierarchicalLDA(outline={"Billing": ["invoice", "zzz"]}, random_state=0).fit(tokens)
