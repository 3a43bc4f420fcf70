"""The adapters, with the real gensim and pyLDAvis."""

import json

import numpy as np
import pyLDAvis
import pytest
from gensim.corpora import Dictionary, MmCorpus
from gensim.models import CoherenceModel
from sklearn.exceptions import NotFittedError

from hlda import HierarchicalLDA, metrics
from hlda.interop import from_gensim, to_gensim, to_pyldavis
from hlda.simulate import balanced_tree, make_corpus

TERMS = np.array([f"</script>{term}" for term in range(60)])
COUNTS = make_corpus(120, 40, 60, parent=balanced_tree([2, 2]), eta=0.2, random_state=0).counts
TEXTS = [TERMS.repeat(row).tolist() for row in COUNTS.toarray()]
DICTIONARY = Dictionary(TEXTS)  # its ids are not the columns of COUNTS
CORPUS = [DICTIONARY.doc2bow(text) for text in TEXTS]


def fit(counts, vocabulary=None, depth=3):
    model = HierarchicalLDA(depth, method="gibbs", eta=0.5, max_iter=20, tol=0, random_state=0)
    return model.fit(counts, vocabulary=vocabulary)


@pytest.fixture(scope="module")
def model():
    return fit(COUNTS, TERMS)


def test_a_streamed_gensim_corpus_keeps_its_counts_and_empty_rows(tmp_path):
    MmCorpus.serialize(str(tmp_path / "corpus.mm"), [[], *CORPUS])
    counts, vocabulary = from_gensim(MmCorpus(str(tmp_path / "corpus.mm")), DICTIONARY)
    columns = [TERMS.tolist().index(term) for term in vocabulary]
    assert np.array_equal(counts.toarray()[1:], COUNTS.toarray()[:, columns])
    assert counts[[0]].nnz == 0
    assert list(fit(counts, vocabulary).tree_.vocabulary) == vocabulary


@pytest.mark.parametrize("document", [[(60, 1)], [(-1, 1)], [(10**30, 1)], ["word"], [(0.5, 1)], 3])
def test_a_document_that_is_no_bag_of_words_is_named(document):
    with pytest.raises(ValueError, match="Document 1"):
        from_gensim([[], document], DICTIONARY)


def test_a_dictionary_with_gaps_is_refused():
    with pytest.raises(ValueError, match="compactify"):
        from_gensim([], {0: "a", 2: "b"})


@pytest.mark.parametrize("dictionary", [None, DICTIONARY], ids=["own", "given"])
def test_gensim_npmi_is_ours_when_its_window_is_the_document(model, dictionary):
    options = {"coherence": "c_npmi", "window_size": 1000, "topn": 3, "processes": 1}
    scorer = CoherenceModel(to_gensim(model, dictionary), texts=TEXTS, **options)
    ours = metrics.coherence(model.tree_, COUNTS, n_words=3)
    ranked = np.sort(model.components_, axis=1)
    untied = (ranked[:, -3] > ranked[:, -4]) & (ours > -1 / 3)
    assert untied.sum() >= 3
    assert np.array(scorer.get_coherence_per_topic())[untied] == pytest.approx(ours[untied])


def test_gensim_reads_the_topics_in_the_ids_of_its_corpus(model):
    scorer = CoherenceModel(to_gensim(model, DICTIONARY), corpus=CORPUS, coherence="u_mass", topn=3)
    best = [DICTIONARY[topic[0]] for topic in scorer.topics]
    columns = [TERMS.tolist().index(term) for term in best]
    assert np.array_equal(model.components_[range(len(best)), columns], model.components_.max(1))
    assert np.isfinite(scorer.get_coherence())


def test_pyldavis_keeps_topic_ids_and_shows_terms_as_text(model):
    prepared = to_pyldavis(model, lambda_step=0.5)
    circles, sizes = prepared.topic_coordinates, model.tree_.n_words
    assert circles["topics"].tolist() == list(range(len(sizes)))
    assert circles["Freq"].to_numpy() == pytest.approx(100 * sizes / sizes.sum(), abs=0.1)
    assert prepared.sorted_terms(0)["Term"].iloc[0] == TERMS[model.components_[0].argmax()]
    assert set(json.loads(prepared.to_json())["tinfo"]["Term"]) <= set(TERMS)
    assert not any(term in pyLDAvis.prepared_data_to_html(prepared) for term in TERMS)


def test_a_model_with_rows_in_other_keeps_one_topic_an_id():
    model = HierarchicalLDA(random_state=0).fit(COUNTS, vocabulary=TERMS)
    model = model.edit([{"op": "drop", "topic": int(model.tree_.leaves[0])}], COUNTS)
    assert (model.paths_ == -1).any()
    assert len(to_gensim(model).get_topics()) == len(model.tree_)
    assert len(to_pyldavis(model, lambda_step=0.5).topic_coordinates) == len(model.tree_)
    assert np.isfinite(metrics.specialisation(model.tree_)).all()


def test_pyldavis_takes_a_single_topic_with_unnamed_terms():
    prepared = to_pyldavis(fit(COUNTS, depth=1), lambda_step=0.5)
    assert json.loads(prepared.to_json())["mdsDat"]["x"] == [0]


def test_models_that_cannot_be_adapted_say_why():
    with pytest.raises(NotFittedError):
        to_pyldavis(HierarchicalLDA())
    with pytest.raises(ValueError, match="set_vocabulary"):
        to_gensim(fit(COUNTS), DICTIONARY)
