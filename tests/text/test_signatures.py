"""Passages that only a few documents end or begin with."""

import pickle

import numpy as np
import pytest

import hlda
from hlda.text import make_vectorizer

pytestmark = pytest.mark.filterwarnings("ignore:The tree has collapsed")

WORDS = """
    account balance card cash charge cheque credit deposit fee interest limit loan parcel payment
    rate receipt refund road statement transfer wallet kind regards john smith thanks
"""
NOUNS = WORDS.split()
NAME = "Philippa Tregarthen"
CLOSINGS = [
    f"\n\nKind regards,\n{NAME}\n14 Larkspur Road, Dunmow CM6 1AB",
    f" Kind regards, {NAME}, 14 Larkspur Road",
    f" Thanks, {NAME}",
    f"<br>thanks {NAME.lower()}",
    "\nKind regards,\nJohn Smith",
]


def questions(n=200, seed=0):
    generator = np.random.default_rng(seed)
    return [" ".join(generator.choice(NOUNS, 6, replace=False)) + "?" for _ in range(n)]


def signed(texts, n, opening="", closing=""):
    return [opening + text + closing if row < n else text for row, text in enumerate(texts)]


@pytest.mark.parametrize("n_documents", [2, 3, 7])
@pytest.mark.parametrize(
    "ends", [*({"closing": end} for end in CLOSINGS), {"opening": f"This is {NAME}. "}]
)
def test_a_rare_signature_is_not_counted(ends, n_documents):
    clean = questions()
    fitted = make_vectorizer()
    counts = fitted.fit_transform(texts := signed(clean, n_documents, **ends))
    assert [*fitted.vocabulary_] == sorted(NOUNS)
    assert (counts != fitted.transform(clean)).nnz == (counts != fitted.transform(texts)).nnz == 0


def test_a_saved_model_holds_no_rare_signature_and_still_finds_it(tmp_path):
    texts = signed(questions(), 3, "From Orla Penhale, Harcourt House\n", CLOSINGS[0])
    hlda.HierarchicalLDA(depth=2, random_state=0).fit(texts).save(tmp_path / "model")
    model = hlda.load(tmp_path / "model")
    assert not any(word in pickle.dumps(model).lower() for word in (b"tregarthen", b"penhale"))
    left_out = model.vectorizer_.boilerplate_in(texts[0])
    assert left_out.startswith("From Orla Penhale Harcourt House Kind regards Philippa")


def test_a_signature_above_a_footer_goes_with_it():
    footer = "\nThis message is private and is meant only for the person to whom it was sent"
    texts = [text + footer for text in signed(questions(), 2, closing=f"\n{NAME}")]
    assert [*make_vectorizer().fit(texts).vocabulary_] == sorted(NOUNS)


def test_a_later_batch_adds_no_signature_to_the_terms():
    model = hlda.HierarchicalLDA(depth=2, random_state=0).fit(questions())
    model.partial_fit(signed(questions(40, seed=1), 3, closing=CLOSINGS[0]))
    assert [*model.vectorizer_.vocabulary_] == sorted(NOUNS)


@pytest.mark.parametrize(
    "ends",
    [
        {"closing": " Please reverse the duplicate debit."},
        {"closing": " Thanks, John Smith"},
        {"opening": "Zebra Ledger credit card wallet\n\n"},
        {"opening": "Refund of a deposit\nKind regards\n"},
    ],
)
def test_shared_wording_and_titles_are_counted(ends):
    texts = signed(questions(), 3, **ends)
    assert make_vectorizer().fit(texts).boilerplate_in(texts[0]) == ""


def test_documents_that_say_nothing_else_keep_what_they_share():
    texts = [f"{word}? Thanks, {NAME}" for word in ("Refund", "Parcel")] + questions()
    assert "tregarthen" in make_vectorizer().fit(texts).vocabulary_
