"""Programs and files from each release keep working. `record_release.py` wrote the folders."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from made_up import LABELS, QUERIES, QUERY_VECTORS, TEXTS
from sklearn.base import clone
from surface import answers, command_flags, kept, public_names

import hlda

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
SHAPED = ["edited", "pruned", "grown", "steered", "embedded"]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=RELEASES[1:], ids=lambda folder: folder.name)
def release_with_edits(request):
    return request.param


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def opened(path):
    if path.name in ("model.pickle", "edited.pickle", "pruned.pickle"):  # they hold an index
        pytest.importorskip("pandas", "3")
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else hlda.load(path)


def assert_answers(model, expected, embeddings=None):
    found = answers(model, QUERIES, embeddings) | (kept(model) if "sizes" in expected else {})
    for name in "shares", "scores":
        np.testing.assert_allclose(found.pop(name), expected.pop(name), rtol=1e-4, atol=1e-7)
    # The last query is empty, and earlier releases gave it the largest leaf.
    assert found["paths"].pop()[1:] == [-1] * (len(expected["paths"].pop()) - 1)
    padding = np.flatnonzero(model.tree_.padding if "labels" in expected else [])
    for topic in *padding, *model.tree_.parent[padding]:  # a chain now has one label
        expected["labels"][topic] = found["labels"][topic]
    assert found == expected


@pytest.mark.parametrize("name", ["model.hlda", "serving.hlda", "model.pickle"])
def test_a_model_answers_as_it_did_and_again_once_saved_anew(release, name, tmp_path):
    model = opened(release / name)
    model.save(tmp_path / "again")
    for copy in model, hlda.load(tmp_path / "again"), pickle.loads(pickle.dumps(model)):
        assert_answers(copy, recorded(release, "answers")["model"])


@pytest.mark.parametrize("name", ["model.hlda", "model.pickle"])
def test_a_model_keeps_its_training_state(release, name):
    model = opened(release / name)
    assert model.document_table().index[3] == "row-3"
    n_iter = model.n_iter_
    model.set_params(warm_start=True, max_iter=2, tol=0).fit(TEXTS)
    assert model.n_iter_ == n_iter + 2
    assert model.partial_fit(TEXTS[:5]).tree_.n_documents[0] == len(TEXTS) + 5
    assert "Mine" in model.tree_.custom_labels.values()


@pytest.mark.parametrize("method", ["auto", "gibbs"])
def test_a_checkpoint_answers_as_it_did_and_resumes(release, method, tmp_path):
    path = shutil.copy(release / f"checkpoint-{method}.hlda", tmp_path)
    before = hlda.load(path)
    assert_answers(before, recorded(release, "answers")[f"checkpoint-{method}"])
    model = hlda.HierarchicalLDA(method=method, random_state=0, checkpoint=path, max_iter=30, tol=0)
    history = model.fit(TEXTS).history_["log_joint"]
    assert len(history) == 30
    assert history[:5].tolist() == before.history_["log_joint"].tolist()
    assert model.tree_.vocabulary.tolist() == before.tree_.vocabulary.tolist()


@pytest.mark.parametrize("suffix", ["hlda", "pickle"])
@pytest.mark.parametrize("name", SHAPED)
def test_a_shaped_model_is_whole_and_answers_as_it_did(release_with_edits, name, suffix, tmp_path):
    model = opened(release_with_edits / f"{name}.{suffix}")
    model.save(tmp_path / "again")
    for copy in model, hlda.load(tmp_path / "again"):
        vectors = QUERY_VECTORS if name == "embedded" else None
        assert_answers(copy, recorded(release_with_edits, "answers")[name], vectors)


def test_an_edits_file_still_applies(release_with_edits):
    model = opened(release_with_edits / "model.hlda")
    edited = model.edit(recorded(release_with_edits, "edits"), TEXTS)
    assert {"Cards", "The rest"} <= set(edited.tree_.custom_labels.values())
    assert len(edited.tree_.leaves) == len(model.tree_.leaves) + 1


def test_a_steered_checkpoint_resumes(release_with_edits, tmp_path):
    path = shutil.copy(release_with_edits / "checkpoint-steered.hlda", tmp_path)
    model = hlda.load(path)
    before = model.history_["log_joint"].tolist()
    model.set_params(checkpoint=path, max_iter=len(before) + 2, tol=0).fit(TEXTS, labels=LABELS)
    assert model.history_["log_joint"].tolist()[:-2] == before
    assert model.tree_.label(model.paths_[20, 1]) == "Pets"
    assert list(tmp_path.iterdir()) == [Path(path)]


def test_the_parts_of_a_model_unpickle_alone(release):
    expected = recorded(release, "answers")["model"]
    assert opened(release / "tree.pickle").parent.tolist() == expected["parent"]
    counts = opened(release / "vectorizer.pickle").transform(QUERIES)
    assert counts.toarray().tolist() == expected["counts"]
    assert {word.term for word in opened(release / "explanation.pickle")} & {"declined", "decline"}
    unfitted = opened(release / "unfitted.pickle")
    assert clone(unfitted).fit(TEXTS).tree_.depth == unfitted.fit(TEXTS).tree_.depth == 4


def test_every_name_and_parameter_still_exists(release):
    now = public_names()
    for name, parameters in recorded(release, "offered")["names"].items():
        kept = [p.rpartition(" ")[0] for p in now[name]]
        old = [p.rpartition(" ")[0] for p in parameters]
        by_position = [p for p in old if "POSITIONAL" in p]
        assert kept[: len(by_position)] == by_position, name
        assert set(old) <= set(kept), name
        assert {p for p in now[name] if p.endswith("required")} <= set(parameters), name


def test_every_command_and_flag_still_exists(release):
    now = command_flags()
    for command, flags in recorded(release, "offered")["flags"].items():
        assert set(flags) <= set(now[command]), command
