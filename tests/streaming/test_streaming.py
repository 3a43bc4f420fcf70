"""Fitting in passes, with the sample and the chunks made small."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score as nmi

import hlda
from hlda import HierarchicalLDA, streaming
from hlda._input import bottom_k
from hlda._search import constants
from hlda.simulate import balanced_tree, make_corpus
from hlda.streaming._sampling import others

CORPUS = make_corpus(1500, 100, 600, parent=balanced_tree((3, 3)), eta=0.02, random_state=0)
ORDER = np.argsort(CORPUS.paths[:, -1], kind="stable")  # a file may be sorted by subject
COUNTS, LEAF = CORPUS.counts[ORDER], CORPUS.paths[ORDER, -1]
TERMS = [f"term{column}" for column in range(600)]
TEXTS = [" ".join(np.repeat(TERMS, row)) for row in COUNTS.toarray()]


@pytest.fixture(autouse=True)
def _small_sizes(monkeypatch):
    monkeypatch.setattr(bottom_k, "SAMPLE_SIZE", 400_000)
    monkeypatch.setattr(bottom_k, "CHUNK_SIZE", 100_000)


def batches(rows, size=70):
    n_rows = len(rows) if isinstance(rows, list) else rows.shape[0]
    return lambda: (rows[start : start + size] for start in range(0, n_rows, size))


def fit(source, **settings):
    return streaming.fit(HierarchicalLDA(random_state=0, **settings), source)


def assert_same(one, other):
    np.testing.assert_array_equal(one.components_, other.components_)
    assert str(one.tree_) == str(other.tree_)


def cut_at(n_batches, rows=TEXTS, reading=2):
    """A source that is interrupted in one of its readings."""
    readings = []

    def read():
        readings.append(None)
        for number, batch in enumerate(batches(rows)()):
            if len(readings) == reading and number == n_batches:
                raise KeyboardInterrupt
            yield batch

    return read


def test_a_sorted_corpus_gives_the_planted_tree_with_every_word():
    model = fit(batches(COUNTS))
    tree = model.tree_
    assert np.bincount(tree.level).tolist() == [1, 3, 9]
    assert (np.bincount(tree.level, tree.n_documents) == 1500).all()
    np.testing.assert_allclose(tree.counts.sum(axis=0), COUNTS.sum(axis=0))
    assert nmi(LEAF, model.predict(COUNTS)) >= 0.98
    whole = HierarchicalLDA(random_state=0).fit(COUNTS)
    assert model.perplexity(COUNTS) == pytest.approx(whole.perplexity(COUNTS), rel=0.01)
    assert model.partial_fit(COUNTS[:10]).tree_.n_documents[0] == 1510


def test_every_row_is_counted_where_predict_puts_it(tmp_path):
    texts = [*TEXTS, *["", "N/A"] * 20, *(f"stranger{k} unheard{k}" for k in range(30))]
    fit(batches(texts)).save(tmp_path / "m.hlda")
    model = hlda.load(tmp_path / "m.hlda")
    paths, tree = model.predict_path(texts), model.tree_
    assert (tree.n_empty, tree.n_documents[0]) == (40, 1530)
    assert (paths[-30:, -1] < 0).all()
    np.testing.assert_array_equal(tree.n_documents[1:], np.bincount(paths[paths > 0])[1:])


def test_a_small_file_gives_what_fit_gives(tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS[::5]))
    model, whole = fit(tmp_path / "texts.txt"), HierarchicalLDA(random_state=0).fit(TEXTS[::5])
    assert_same(model, whole)
    np.testing.assert_array_equal(model.paths_, whole.paths_)


def test_neither_the_batches_nor_the_threads_change_the_tree():
    assert_same(fit(batches(TEXTS)), fit(batches(TEXTS, 1499), n_jobs=2))


def test_the_sample_is_bounded_and_the_chunks_are_all_the_rest():
    sample = streaming.take_sample(batches(TEXTS)())
    assert 0 <= bottom_k.sizes_of(sample.corpus.documents).sum() - bottom_k.SAMPLE_SIZE < 1000
    chunks = list(others(batches(TEXTS)(), sample, 0))
    assert max(chunk.sizes.sum() for chunk in chunks) < bottom_k.CHUNK_SIZE + 1000
    numbers = np.concatenate([sample.numbers, *(chunk.numbers for chunk in chunks)])
    texts = sum((chunk.rows for chunk in chunks), sample.corpus.documents)
    assert [texts[at] for at in np.argsort(numbers)] == TEXTS


def with_a_late_subject():
    """Texts of which 15, all outside the sample, are on a subject with words of its own."""
    rng, texts, rows = np.random.default_rng(0), [*TEXTS], np.argsort(bottom_k.keys(0, 1500))[-15:]
    for row in rows:
        texts[row] = " ".join(f"novel{k}" for k in rng.integers(60, size=20))
    return texts, rows


@pytest.mark.parametrize("other", ["auto", 0])
def test_a_subject_that_the_sample_lacks_is_found_in_other(other, tmp_path):
    texts, rows = with_a_late_subject()
    fit(batches(texts), other=other).save(tmp_path / "m.hlda")
    model = hlda.load(tmp_path / "m.hlda")
    paths, tree = model.predict_path(texts), model.tree_
    leaf = paths[rows[0], -1]
    assert np.flatnonzero(paths[:, -1] == leaf).tolist() == sorted(rows)
    assert "novel" in tree.label(leaf)
    assert np.bincount(tree.level).tolist() == [1, 4, 10]
    np.testing.assert_array_equal(tree.n_documents[1:], np.bincount(paths[paths > 0])[1:])


def test_a_given_shape_gains_no_subject():
    model = fit(batches(with_a_late_subject()[0]), branching=(3, 3))
    assert np.bincount(model.tree_.level).tolist() == [1, 3, 9]


@pytest.mark.parametrize("reading", [2, 3, 4])
def test_the_search_of_other_survives_an_interruption(reading, tmp_path):
    texts, path = with_a_late_subject()[0], tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        fit(cut_at(15, texts, reading), checkpoint=path)
    assert_same(fit(batches(texts), checkpoint=path), fit(batches(texts)))


@pytest.mark.parametrize("is_streamed", [True, False])
def test_a_subject_of_one_document_in_2000_gets_its_terms_and_a_leaf(monkeypatch, is_streamed):
    rng = np.random.default_rng(0)
    common = rng.integers(40, size=(79_960, 10)) + 40 * rng.integers(5, size=(79_960, 1))
    rare = 200 + rng.integers(15, size=(40, 10))
    texts = [" ".join(row) for row in np.array(TERMS)[np.vstack([common, rare])].tolist()]
    monkeypatch.setattr(constants, "SAMPLE_DOCUMENTS", 1000)  # too few to hold the subject
    monkeypatch.setattr(bottom_k, "SAMPLE_SIZE", bottom_k.sizes_of(texts).sum() // 2)
    monkeypatch.setattr(bottom_k, "CHUNK_SIZE", 2**21)
    model = HierarchicalLDA(2, random_state=0)
    model = streaming.fit(model, batches(texts, 5000)) if is_streamed else model.fit(texts)
    (leaf,) = set(model.predict(texts[-40:]))
    assert model.tree_.n_documents[leaf] == 40
    assert set(TERMS[200:215]) <= set(model.vectorizer_.vocabulary_)


@pytest.mark.parametrize("vectorizer", [None, CountVectorizer(analyzer=str.split)])
def test_ctrl_c_keeps_the_work_and_a_checkpoint_resumes_it_exactly(tmp_path, vectorizer):
    settings = {"checkpoint": tmp_path / "fit.hlda", "vectorizer": vectorizer}
    cut = HierarchicalLDA(random_state=0, **settings)
    with pytest.raises(KeyboardInterrupt):
        streaming.fit(cut, cut_at(15))
    assert 900 < cut.tree_.n_documents[0] < 1500
    sweeps, whole = [], fit(batches(TEXTS), vectorizer=vectorizer)
    for _ in "resumed", "finished":
        assert_same(fit(batches(TEXTS), callback=sweeps.append, **settings), whole)
    assert not sweeps


def test_a_checkpoint_is_written_as_the_second_pass_goes(tmp_path):
    def read():
        for batch in batches(COUNTS)():
            if (tmp_path / "fit.hlda").exists() and batch.shape[0] < 70:
                shutil.copy(tmp_path / "fit.hlda", tmp_path / "killed.hlda")
            yield batch

    whole = fit(read, checkpoint=tmp_path / "fit.hlda", checkpoint_interval=0)
    assert 1000 < hlda.load(tmp_path / "killed.hlda").tree_.n_documents[0] < 1500
    assert_same(fit(batches(COUNTS), checkpoint=tmp_path / "killed.hlda"), whole)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [([*TEXTS[:-1], "term1"], {}, "other documents"), (TEXTS, {"depth": 2}, "depth=3")],
    ids=["documents", "depth"],
)
def test_the_checkpoint_of_another_fit_is_left_alone(tmp_path, rows, settings, message):
    with pytest.raises(KeyboardInterrupt):
        fit(cut_at(10), checkpoint=tmp_path / "fit.hlda")
    before = (tmp_path / "fit.hlda").read_bytes()
    with pytest.warns(hlda.CheckpointWarning) as caught:
        model = fit(batches(rows), checkpoint=tmp_path / "fit.hlda", **settings)
    assert message in str(caught[0].message)
    assert model.tree_.n_documents[0] == 1500
    assert (tmp_path / "fit.hlda").read_bytes() == before


def test_empty_rows_leave_the_shares_alone_and_tables_name_the_terms():
    table = np.vstack([COUNTS.toarray(), np.zeros((1500, 600), int)])
    tree = fit(batches(pd.DataFrame(table, columns=TERMS), 500)).tree_
    assert (tree.n_documents[0], tree.n_empty) == (1500, 1500)
    assert tree.n_documents[tree.level == 2].max() < 2.5 * np.bincount(LEAF).max()
    assert "term" in str(tree)


def test_later_batches_of_counts_may_be_wider():
    wide = sparse.csr_array(([3], ([0], [700])))
    assert fit(lambda: [COUNTS, wide], other=0).tree_.counts[:, [700]].sum() == pytest.approx(3)


def test_an_encoder_places_the_documents_of_both_passes():
    class Encoder:
        def encode(self, texts):
            n_encoded.append(sum(text in leaf_of for text in texts))  # without the fingerprint's
            return np.eye(13)[[leaf_of[text] for text in texts]]

    leaf_of, n_encoded = dict(zip(TEXTS, LEAF, strict=True)), []
    tree = fit(batches(TEXTS), encoder=Encoder()).tree_
    assert sum(n_encoded) == 1500
    assert sorted(tree.n_documents[tree.level == 2]) == sorted(np.bincount(LEAF)[4:])


def test_bad_sources_are_refused():
    once = batches(COUNTS)()
    for source, message in [
        (TEXTS, "a path or a function"),
        (list, "no documents"),
        (lambda: [TEXTS[:5], COUNTS[:5]], "are text, and others are counts"),
        (lambda: [pd.DataFrame([[1, 2]], columns=[*n]) for n in ("ab", "ba")], "name their col"),
        (lambda: once, "changed between two readings, which gave 1,500 and 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(source)
