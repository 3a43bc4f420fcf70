"""The whole path with all-MiniLM-L6-v2, which this downloads. `./run encoder` runs it."""

import json
import os
import shutil
import sys
from itertools import product

import numpy as np
import pytest
from command_line import in_new_process, rows_of, write_table
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import hlda
from hlda._encoders.files import Files

if not os.environ.get("HLDA_TEST_REAL_MODELS"):
    pytest.skip("it downloads a model: use ./run encoder", allow_module_level=True)

import sentence_transformers as library

NAME = "sentence-transformers/all-MiniLM-L6-v2"
THINGS = [
    ["PIN", "passcode", "password", "login code", "security number", "access key"],
    ["parcel", "package", "shipment", "delivery", "courier order", "postal item"],
    ["dog", "puppy", "terrier", "spaniel", "poodle", "hound"],
]
FRAMES = ["my {}", "about the {}", "your {}", "a new {}", "this {}", "our {}", "that old {}", "{}"]
TEXTS = [frame.format(thing) for things in THINGS for thing, frame in product(things, FRAMES)]
SUBJECTS = np.repeat(range(3), len(TEXTS) // 3)
UNSEEN = ["credentials to sign in", "freight in the mail", "a barking labrador"]
VARIED = [
    *UNSEEN,
    "  Ça   coûte 5 € — naïve CAFÉ 🙂\n",
    "我的卡还没有到",
    "the dog barked. " * 45 + "my parcel is late. " * 90,  # past the model's 256 tokens
]


@pytest.fixture(scope="module")
def model():
    # These texts are so uniform that any other wording would go to Other.
    return hlda.HierarchicalLDA(encoder=NAME, other=0, random_state=0).fit(TEXTS)


def test_synonyms_share_topics_and_unseen_words_find_them(model):
    by_words = hlda.HierarchicalLDA(random_state=0).fit(TEXTS)
    scores = [
        max(adjusted_rand_score(SUBJECTS, topics) for topics in fit.paths_.T)
        for fit in (model, by_words)
    ]
    assert scores[0] > max(0.55, scores[1] + 0.3)  # a subject may take two or three branches
    assert homogeneity_score(SUBJECTS, model.paths_[:, 1]) > 0.9
    members = model.paths_[:, -1] == model.predict(UNSEEN)[:, None]
    assert [np.bincount(SUBJECTS[rows]).argmax() for rows in members] == [0, 1, 2]


def cosines(encoder, reference):
    ours = hlda.encoders.encode(VARIED, encoder)
    return (ours * reference.encode(VARIED, normalize_embeddings=True)).sum(axis=1)


def without_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    hlda._input.encoders._model.cache_clear()


def test_vectors_are_those_of_sentence_transformers(monkeypatch):
    reference = library.SentenceTransformer(NAME)
    without_library(monkeypatch)
    assert cosines("all-MiniLM-L6-v2", reference).min() > 0.9999


@pytest.mark.parametrize(
    ("file", "changes"),
    [
        ("1_Pooling/config.json", {}),
        ("1_Pooling/config.json", {"pooling_mode": "max"}),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}),
        ("1_Pooling/config.json", {"pooling_mode": None, "pooling_mode_cls_token": True}),
        ("sentence_bert_config.json", {"max_seq_length": 6}),
        ("config_sentence_transformers.json", {"truncate_dim": 64}),
        (
            "config_sentence_transformers.json",
            {"prompts": {"topic": "The topic of: "}, "default_prompt_name": "topic"},
        ),
    ],
)
def test_a_folder_is_run_as_its_own_files_say(tmp_path, monkeypatch, file, changes):
    library.SentenceTransformer(NAME).save(str(tmp_path), create_model_card=False)
    shutil.copy(Files(NAME, may_download=True).graph(), tmp_path / "model.onnx")
    settings = json.loads((tmp_path / file).read_text()) | changes
    (tmp_path / file).write_text(json.dumps({k: v for k, v in settings.items() if v is not None}))
    reference = library.SentenceTransformer(str(tmp_path))
    without_library(monkeypatch)
    assert cosines(tmp_path, reference).min() > 0.9999


def test_a_vector_does_not_depend_on_its_batch_or_on_threads(monkeypatch):
    monkeypatch.setenv("HLDA_CACHE_MB", "0")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    together = hlda.encoders.encode(TEXTS + VARIED, NAME)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = [hlda.encoders.encode([text], NAME) for text in TEXTS + VARIED]
    np.testing.assert_allclose(np.vstack(alone), together, atol=1e-6, rtol=0)


def test_a_name_a_folder_an_object_and_vectors_agree(model, tmp_path):
    encoder = library.SentenceTransformer(NAME)
    encoder.save(str(tmp_path), create_model_card=False)
    expected = model.path_proba(UNSEEN)
    given = model.path_proba(UNSEEN, embeddings=encoder.encode(UNSEEN, convert_to_tensor=True))
    np.testing.assert_allclose(given, expected, atol=1e-4)
    for form in encoder, tmp_path:
        twin = model.prune(min_documents=1).set_params(encoder=form)
        np.testing.assert_allclose(twin.path_proba(UNSEEN), expected, atol=1e-4)


def test_a_folder_that_brings_its_own_code_is_refused(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Own: pass\n")
    modules = [{"idx": 0, "name": "0", "path": "", "type": "own.Own"}]
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(ValueError, match="could not be loaded"):
        hlda.HierarchicalLDA(encoder=tmp_path).fit(TEXTS)
    assert not (tmp_path / "ran").exists()


def test_the_command_takes_the_encoder_for_short_texts_and_needs_no_torch(
    model, tmp_path, monkeypatch, capsys
):
    from hlda.cli import main

    monkeypatch.chdir(tmp_path)
    write_table("old.csv", enumerate(TEXTS))
    write_table("new.csv", enumerate(UNSEEN))
    monkeypatch.delenv("HLDA_NO_ENCODER")
    assert main(["fit", "old.csv", "-o", "m.hlda", "--other", "0", "--quiet"]) == 0
    assert main(["assign", "m.hlda", "new.csv", "--quiet"]) == 0
    said = capsys.readouterr()
    assert [int(row["leaf"]) for row in rows_of(said.out)] == model.predict(UNSEEN).tolist()
    assert not said.err
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    check = (
        "import hlda, sys; print(*hlda.load('m.hlda').predict(['pups']), 'torch' in sys.modules)"
    )
    assert in_new_process("-c", check).stdout.split() == [
        b"%d" % model.predict(["pups"])[0],
        b"False",
    ]
