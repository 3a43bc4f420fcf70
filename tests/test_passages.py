import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hlda import passages


@given(st.lists(st.text("ab .\n。中ไ\u3000"), min_size=1, max_size=4), st.integers(1, 6))
def test_passages_cover_their_documents_in_order(documents, n_words):
    found = passages.split(documents, n_words)
    assert found.texts == [
        documents[k][a:b] for k, a, b in zip(found.document, found.start, found.end, strict=True)
    ]
    for row, text in enumerate(documents):
        own = [found.texts[k] for k in np.flatnonzero(found.document == row)]
        assert own
        assert "".join("".join(own).split()) == "".join(text.split())


def test_cuts_prefer_paragraphs_and_then_sentences():
    assert passages.split(["a b c d e.\n\nf. g h i j k l"], 6).texts == [
        "a b c d e.",
        "f. g h i j k l",
    ]
    assert (
        passages.split(["央行再次提高利率。球队赢得了决赛的胜利。"], 5).texts[0]
        == "央行再次提高利率。"
    )
    assert passages.split([list("abcdef")], 3).texts == [list("abc"), list("def")]


def test_a_mix_finds_both_subjects(text_model, texts):
    branch = text_model.predict_path(texts)[:, 1]
    other = int(np.flatnonzero(branch != branch[0])[0])
    joined = pd.Series([f"{texts[0]}\n\n{texts[other]}\n\n{texts[other]}", ""], index=["x", "y"])
    table = passages.table(text_model, joined, n_words=60)
    assert table["document"].tolist() == ["x", "x", "x", "y"]
    assert table["level_1"].tolist()[:3] == branch[[0, other, other]].tolist()
    shares = passages.mix(text_model, joined, n_words=60)
    columns = np.searchsorted(np.flatnonzero(text_model.tree_.level == 1), branch[[0, other]])
    assert shares[0, columns] == pytest.approx([1 / 3, 2 / 3], abs=0.05)
    assert shares.sum(axis=1) == pytest.approx([1, 0])


def test_counts_have_no_passages(counts):
    with pytest.raises(ValueError, match="no order"):
        passages.split(counts)
