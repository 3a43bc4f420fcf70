"""Fitting and transforming on a real cluster of worker processes, on loopback."""

import pickle
import subprocess
import sys
import time
from contextlib import contextmanager

import dask
import dask.array
import dask.bag
import numpy as np
import pandas as pd
import pytest
from distributed import Client, Future, LocalCluster, get_task_stream
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score as nmi

import hlda
from hlda import HierarchicalLDA
from hlda._input import bottom_k
from hlda.simulate import balanced_tree, make_corpus

pytestmark = pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning")

CORPUS = make_corpus(450, 120, 600, parent=balanced_tree((3, 3)), eta=0.02, random_state=0)
COUNTS = CORPUS.counts
TERMS = [f"term{column}" for column in range(COUNTS.shape[1])]
TEXTS = [" ".join(np.repeat(TERMS, row)) for row in COUNTS.toarray()]
BRIEF = {"max_iter": 1, "tol": 0}


@contextmanager
def cluster_of(n_workers):
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),  # keep its nanny
        dask.config.set({"distributed.comm.timeouts.connect": "10s"}),  # to a killed worker
        dask.config.set({"distributed.worker.profile.enabled": False}),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard": False},
            **private,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module", autouse=True)
def _sample_of_a_half():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bottom_k, "SAMPLE_SIZE", bottom_k.sizes_of(COUNTS).sum() // 2)
        yield


@pytest.fixture(scope="module")
def client():
    with cluster_of(2) as client:
        yield client


def cut(counts=COUNTS, n_blocks=4):
    return [counts[rows] for rows in np.array_split(np.arange(counts.shape[0]), n_blocks)]


def delayed(blocks):
    return [dask.delayed(block, traverse=False) for block in blocks]


def fit(blocks, client, vocabulary=None, **settings):
    model = HierarchicalLDA(**{"random_state": 0, "other": 0, **settings})
    return hlda.distributed.fit(model, blocks, client=client, vocabulary=vocabulary)


def assert_conserves(model, counts=COUNTS):
    tree = model.tree_
    np.testing.assert_allclose(tree.counts.sum(axis=0), counts.sum(axis=0))
    assert tree.counts.min() >= 0
    assert (np.bincount(tree.level, tree.n_documents) == counts.shape[0] - tree.n_empty).all()


def assert_recovers(model):
    assert_conserves(model)
    assert np.bincount(model.tree_.level).tolist() == [1, 3, 9]
    assert min(map(nmi, CORPUS.paths.T[1:], model.predict_path(COUNTS).T[1:])) >= 0.98


@pytest.fixture(scope="module")
def model(client):
    return fit(delayed(cut()), client, TERMS)


def test_a_subject_that_the_sample_lacks_is_found_in_other(client):
    rng, texts, rows = np.random.default_rng(0), [*TEXTS], np.argsort(bottom_k.keys(0, 450))[-15:]
    for row in rows:
        texts[row] = " ".join(f"novel{k}" for k in rng.integers(60, size=20))
    model = fit(delayed([texts[:200], [], texts[200:]]), client, other="auto")
    paths = model.predict_path(texts)
    assert np.flatnonzero(paths[:, -1] == paths[rows[0], -1]).tolist() == sorted(rows)
    assert "novel" in model.tree_.label(paths[rows[0], -1])
    np.testing.assert_array_equal(model.tree_.n_documents[1:], np.bincount(paths[paths > 0])[1:])


def test_dask_is_imported_only_on_use():
    script = "import sys, hlda; hlda.distributed.fit; assert 'dask' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_planted_tree_is_recovered_as_well_as_in_one_process(model):
    assert_recovers(model)
    local = HierarchicalLDA(random_state=0).fit(COUNTS)
    assert model.perplexity(COUNTS) == pytest.approx(local.perplexity(COUNTS), rel=0.01)


def test_every_row_is_counted_where_predict_puts_it(client):
    texts = [*TEXTS, *["", "N/A"] * 20, *(f"stranger{k} unheard{k}" for k in range(30))]
    model = fit(dask.bag.from_sequence(texts, npartitions=4), client, other="auto")
    paths, tree = model.predict_path(texts), model.tree_
    assert (tree.n_empty, tree.n_documents[0]) == (40, 480)
    assert (paths[-30:, -1] < 0).all()
    np.testing.assert_array_equal(tree.n_documents[1:], np.bincount(paths[paths > 0])[1:])


def test_a_corpus_within_the_sample_gives_the_local_tree_and_labels(client):
    settings = {"depth": "auto", "resolution": 2, "other": 0, "random_state": 0}
    model = fit(dask.bag.from_sequence(TEXTS[:150], npartitions=3), client, **settings)
    local = HierarchicalLDA(**settings).fit(TEXTS[:150])
    np.testing.assert_array_equal(model.components_, local.components_)
    assert str(model.tree_) == str(local.tree_)


def as_bag_of_text(folder):
    return dask.bag.from_sequence(TEXTS, npartitions=4)


def as_bag_of_tokens(folder):
    return as_bag_of_text(folder).map(str.split)


def as_series(folder):
    frames = pytest.importorskip("dask.dataframe", exc_type=ImportError)
    return frames.from_pandas(pd.Series(TEXTS), npartitions=4)


def as_table_of_text(folder):
    return as_series(folder).to_frame("text")


def as_files(folder):
    (folder / "a.txt").write_text("\n".join(TEXTS[:200]))
    pd.DataFrame({"year": 2020, "body": TEXTS[200:]}).to_csv(folder / "b.csv", index=False)
    return [folder / "a.txt", str(folder / "b.csv")]


@pytest.mark.parametrize(
    "kind", [as_bag_of_text, as_bag_of_tokens, as_series, as_table_of_text, as_files]
)
def test_text_is_counted_with_the_terms_of_a_sample(client, tmp_path, kind):
    model = fit(kind(tmp_path), client)
    assert_conserves(
        model,
        model.vectorizer_.transform(
            TEXTS if model.vectorizer_.language_ != "tokens" else map(str.split, TEXTS)
        ),
    )
    futures = hlda.distributed.transform(model, kind(tmp_path), method="predict")
    assert nmi(CORPUS.paths[:, -1], np.concatenate(client.gather(futures))) >= 0.95


def test_the_first_table_chooses_the_text_column_for_all(client, tmp_path):
    files = [tmp_path / name for name in ("a.csv", "b.csv", "c.csv")]
    pd.DataFrame({"year": 2020, "body": TEXTS[:100]}).to_csv(files[0], index=False)
    pd.DataFrame({"text": TEXTS[:100], "body": "term1"}).to_csv(files[1], index=False)
    pd.DataFrame({"text": TEXTS[:100], "year": 2020}).to_csv(files[2], index=False)
    model = fit(files[:2], client, **BRIEF)
    (shares,) = client.gather(hlda.distributed.transform(model, files[1:2]))
    np.testing.assert_array_equal(shares, model.transform(["term1"] * 100))
    with pytest.raises(ValueError, match=r"Block 2: .*'body'"):
        fit(files, client)


def test_a_table_with_other_columns_beside_its_text_is_refused(client):
    with pytest.raises(ValueError, match="Block 0: Column 'text' of X holds text"):
        fit(as_table_of_text(None).assign(year=2020), client)


def test_embeddings_and_an_encoder_part_what_the_words_cannot(client):
    rng = np.random.default_rng(0)
    subject = rng.integers(3, size=1200)
    vectors = np.eye(16)[subject] + 0.1 * rng.normal(size=(1200, 16))
    texts = [" ".join(rng.choice(TERMS[:200], 40)) for _ in subject]
    vector_of = dict(zip(texts, vectors, strict=True))

    class Encoder:
        def encode(self, texts):
            return np.array([vector_of[text] for text in texts])

    blocks = dask.bag.from_sequence(texts, partition_size=400)
    embeddings = dask.array.from_array(vectors, chunks=(400, 8))
    given = hlda.distributed.fit(HierarchicalLDA(2, random_state=0), blocks, embeddings=embeddings)
    encoded = fit(blocks, client, depth=2, encoder=Encoder())
    for model, options in (given, {"embeddings": embeddings}), (encoded, {}):
        assert sorted(model.tree_.n_documents[1:]) == sorted(np.bincount(subject))
        futures = hlda.distributed.transform(model, blocks, method="predict", **options)
        assert nmi(subject, np.concatenate(client.gather(futures))) == pytest.approx(1)
    for chunks, message in (600, "2 block"), (401, "Block .: embeddings has (401|398) rows"):
        with pytest.raises(ValueError, match=message):
            hlda.distributed.fit(given, blocks, embeddings=embeddings.rechunk({0: chunks}))


def test_an_outline_and_a_few_labels_name_topics(client):
    branch = CORPUS.paths[:, 1]
    unsampled = np.flatnonzero((branch == 1) & (bottom_k.keys(0, 450) > 0.6))[:5]
    labels = np.where(np.isin(np.arange(450), unsampled), "Pinned", None)
    own = COUNTS[branch == 2].sum(axis=0) - COUNTS[branch != 2].sum(axis=0)
    model = HierarchicalLDA(outline={"Seeded": [TERMS[k] for k in own.argsort()[-3:]]})
    hlda.distributed.fit(model, delayed(cut()), vocabulary=TERMS, labels=delayed(cut(labels)))
    assert_conserves(model)
    names = np.array([*map(model.tree_.label, model.predict_path(COUNTS)[:, 1])])
    assert set(names[unsampled]) == {"Pinned"}
    assert (names[branch == 2] == "Seeded").mean() > 0.9


def test_a_worker_that_arrives_late_takes_blocks(monkeypatch):
    def add_a_worker(progress):
        if progress.n_iter == 1:
            client.cluster.scale(2)
            client.wait_for_workers(2)

    def split_slowly(text):  # Dask moves a task only if that is worth the transfer
        time.sleep(0.02 * (text == "slow"))
        return text.split()

    is_sampled = bottom_k.keys(0, 900) < 0.5
    texts = [text if kept else "slow" for text, kept in zip(TEXTS * 2, is_sampled, strict=True)]
    settings = {"vectorizer": CountVectorizer(analyzer=split_slowly), **BRIEF}
    monkeypatch.setattr(bottom_k, "SAMPLE_SIZE", bottom_k.sizes_of(texts).sum() // 2)
    with cluster_of(1) as client, get_task_stream(client) as stream:
        blocks = dask.bag.from_sequence(texts, npartitions=30)
        model = fit(blocks, client, callback=add_a_worker, **settings)
    assert model.tree_.n_documents[0] == 900
    assert len({task["worker"] for task in stream.data if "share_of" in task["key"]}) == 2


def test_workers_that_hold_different_subjects_build_one_tree(client):
    in_order = COUNTS[np.argsort(CORPUS.paths[:, -1], kind="stable")]
    assert_recovers(fit(delayed(cut(in_order, 2)), client))


@pytest.mark.parametrize("branching", [(2, 2), (4, 4), (5,), (3, 1, 3)], ids=str)
def test_branching_is_honoured(client, branching):
    model = fit(delayed(cut()), client, depth=len(branching) + 1, branching=branching, **BRIEF)
    assert_conserves(model)
    n_children = np.bincount(model.tree_.parent[1:])
    levels = model.tree_.level[: len(n_children)]
    assert n_children.tolist() == [branching[level] for level in levels]


@pytest.mark.parametrize("settings", [{"depth": 1}, {"depth": 5, "level_prior": "gem"}], ids=str)
def test_other_depths_and_priors_fit(client, settings):
    model = fit(delayed(cut()), client, max_iter=5, tol=0, **settings)
    assert_conserves(model)
    assert model.tree_.depth == settings["depth"]


def test_the_result_is_an_ordinary_estimator(model, tmp_path):
    assert "term" in str(model.tree_)
    assert len(model.history_["seconds"]) == model.n_iter_
    model.save(tmp_path / "model.hlda")
    for copy in hlda.load(tmp_path / "model.hlda"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.transform(COUNTS), model.transform(COUNTS))
        with pytest.raises(AttributeError, match=r"fitted on Dask.*predict_path"):
            copy.paths_  # noqa: B018
        assert copy.partial_fit(COUNTS[:10]).tree_.n_documents[0] == 460


def test_what_reaches_the_client_follows_the_tree_and_not_the_corpus(client, monkeypatch):
    result, received = Future.result, []

    def weigh(future):
        answer = result(future)
        received[-1] += len(pickle.dumps(answer))
        return answer

    monkeypatch.setattr(Future, "result", weigh)
    tree = {"parent": balanced_tree((2,)), "random_state": 0}
    for n_documents in 1000, 20_000:
        corpus = dask.delayed(make_corpus)(n_documents, 30, 40, **tree).counts
        received.append(0)
        model = fit([corpus[::2], corpus[1::2]], client, depth=2, branching=2, **BRIEF)
        assert model.tree_.n_documents[0] == n_documents
    assert 0 < received[1] < min(2 * received[0], n_documents)  # under a byte a document


def test_dask_knows_the_size_of_what_the_tasks_hold(client):
    with get_task_stream(client) as stream:
        fit(delayed(cut(n_blocks=2)), client, **BRIEF)
    kinds = "sample_of", "share_of_block", "total_of"
    sizes = [task["nbytes"] for task in stream.data if task["key"].startswith(kinds)]
    assert len(sizes) == 5
    assert min(sizes) > 5000


def as_array(client):
    return dask.array.from_array(COUNTS.toarray(), chunks=(113, 250))


def as_sparse_array(client):
    return as_array(client).rechunk({1: -1}).map_blocks(sparse.csr_matrix)


def as_bag_of_matrices(client):
    return dask.bag.from_sequence(cut(), npartitions=4)


def as_bag_of_rows(client):
    return dask.bag.from_sequence(COUNTS.toarray().tolist(), partition_size=113)


def as_futures(client):
    return client.scatter(cut(), hash=False)


def as_tuple_of_both(client):
    return (*as_futures(client)[:2], *delayed(block.tocsc() for block in cut()[2:]))


def as_dataframe(client):
    frames = pytest.importorskip("dask.dataframe", exc_type=ImportError)  # it needs pyarrow
    return frames.from_pandas(pd.DataFrame(COUNTS.toarray(), columns=TERMS), chunksize=113)


KINDS = [
    as_array,
    as_sparse_array,
    as_bag_of_matrices,
    as_bag_of_rows,
    as_futures,
    as_tuple_of_both,
    as_dataframe,
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_every_kind_of_blocks_is_read_in_order(client, model, kind):
    assert_conserves(fit(kind(client), client, depth=1, **BRIEF))
    parts = client.gather(hlda.distributed.transform(model, kind(client), client=client))
    np.testing.assert_array_equal(np.vstack(parts), model.transform(COUNTS))


def test_one_seed_gives_one_tree_wherever_the_blocks_lie(client, model):
    again = hlda.distributed.fit(
        HierarchicalLDA(random_state=0, other=0), as_futures(client), vocabulary=TERMS
    )
    np.testing.assert_array_equal(again.components_, model.components_)


def test_a_single_block_needs_no_list(client):
    assert_conserves(fit(client.scatter(COUNTS), client, **BRIEF))


def test_empty_blocks_and_empty_documents_keep_their_places(client):
    blank = sparse.csr_array((3, len(TERMS)), dtype=int)
    blocks = [COUNTS[:0], *cut(n_blocks=2), blank]
    frames = [pd.DataFrame(block.toarray(), columns=TERMS) for block in blocks]
    model = fit(delayed(frames), client, max_iter=10, tol=0)
    assert_conserves(model, sparse.vstack(blocks))
    assert model.feature_names_in_.tolist() == TERMS
    parts = client.gather(hlda.distributed.transform(model, delayed(frames)))
    n_topics = len(model.tree_.parent)
    assert [part.shape for part in parts] == [(n, n_topics) for n in (0, 225, 225, 3)]


@pytest.mark.parametrize(
    "method", ["predict", "predict_path", "path_proba", "novelty", "score_samples"]
)
def test_other_methods_give_what_they_give_in_one_process(client, model, method):
    futures = hlda.distributed.transform(model, delayed([COUNTS[:0], *cut()]), method=method)
    expected = getattr(model, method)(COUNTS)
    np.testing.assert_array_equal(np.concatenate(client.gather(futures)), expected)


def test_a_model_of_text_transforms_a_bag_of_text(client):
    texts = ["cats purr softly " * 5, "bonds yield interest " * 5] * 10
    model = HierarchicalLDA(depth=2, sparse_output=True, random_state=0).fit(texts)
    futures = hlda.distributed.transform(model, dask.bag.from_sequence(texts, npartitions=3))
    assert (sparse.vstack(client.gather(futures)) != model.transform(texts)).nnz == 0


ONES = np.ones((2, 3))


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        (COUNTS, "client.scatter"),
        (cut(), "client.scatter"),
        ([], "no documents"),
        (dask.array.ones(5), r"shape \(documents, columns\)"),
        (delayed([ONES[:0], 0 * ONES]), "no words"),
        (delayed([ONES[:0], ONES, ONES.T]), "Block 2 has 2 columns, but block 1 has 3"),
        (delayed(pd.DataFrame(ONES, columns=[*n]) for n in ("abc", "acb")), "name their columns"),
        (delayed([ONES, -ONES]), "Block 1: Negative values"),
        (delayed([ONES * np.nan]), "Block 0: X contains NaN"),
        (delayed([ONES * 1e12]), "Block 0: .*too large"),
        (delayed([ONES, None]), "Block 1: X must be a count matrix"),
        (delayed([ONES, ["some text"]]), "0 and 1 holds text, and one counts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_blocks_are_refused(client, blocks, message):
    with pytest.raises(ValueError, match=message):
        fit(blocks, client)


@pytest.mark.parametrize(
    "settings",
    [{"method": "gibbs"}, {"init": "prior"}, {"checkpoint": "fit.hlda"}, {"vocabulary": ["a"]}],
    ids=str,
)
def test_settings_that_cannot_work_are_refused(client, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        fit(delayed(cut()), client, **settings)


def test_other_bad_arguments_are_refused(client, model):
    blocks, transform = delayed(cut()), hlda.distributed.transform
    with pytest.raises(ValueError, match="client must be"):
        fit(blocks, client.cluster)
    with pytest.raises(ValueError, match="estimator must be"):
        hlda.distributed.fit(blocks, model)
    with pytest.raises(ValueError, match="warm_start"):
        hlda.distributed.fit(pickle.loads(pickle.dumps(model)).set_params(warm_start=True), blocks)
    with pytest.raises(NotFittedError):
        transform(HierarchicalLDA(), blocks)
    with pytest.raises(ValueError, match="method must be"):
        transform(model, blocks, method="fit")
    with pytest.raises(ValueError, match=r"Block 1: .*3 features"):
        client.gather(transform(model, delayed([COUNTS, ONES])))


def test_a_fit_that_is_cut_short_warns_at_the_caller(client):
    with pytest.warns(ConvergenceWarning, match=r"Raise max_iter or tol\.$") as caught:
        fit(delayed(cut()), client, depth=1, max_iter=1)
    assert caught[0].filename == __file__


def test_ctrl_c_leaves_a_usable_model(client):
    def interrupt(progress):
        if progress.n_iter == 2:
            raise KeyboardInterrupt

    model = HierarchicalLDA(callback=interrupt, random_state=0)
    with pytest.raises(KeyboardInterrupt):
        hlda.distributed.fit(model, delayed(cut()))
    assert model.n_iter_ == 2
    assert 150 < model.tree_.n_documents[0] < 300  # the sample
    assert model.predict(COUNTS).shape == (450,)


def test_a_callback_hears_each_sweep_and_may_stop_them(client):
    heard = []
    model = fit(delayed(cut()), client, callback=lambda now: heard.append(now) or now.n_iter == 3)
    assert [now.log_joint for now in heard] == model.history_["log_joint"].tolist()
    assert model.n_iter_ == 3
    assert_conserves(model)


@pytest.fixture
def kill_worker(client):
    """Kills a worker's process without notice. Its nanny starts another."""
    nannies, killed = client.cluster.workers, set()

    def kill(name=0):
        killed.add(nannies[name].worker_address)
        nannies[name].process.process._process.kill()

    yield kill
    # The scheduler and the nanny hear of the new worker at different times.
    deadline = time.monotonic() + 120
    while True:
        addresses = {nanny.worker_address for nanny in nannies.values()}
        if addresses == set(client.nthreads()) - killed:
            return
        assert time.monotonic() < deadline, "the killed worker was not replaced"
        time.sleep(0.1)


@pytest.mark.parametrize("moment", ["sweep", "share_of_block"])
def test_killed_workers_change_nothing(client, model, kill_worker, monkeypatch, moment):
    submit, killed = client.submit, []

    def kill_both_at(now):
        if now == moment and not killed:
            killed.extend(map(kill_worker, client.cluster.workers))

    def submit_and_kill(function, *arguments, **options):
        future = submit(function, *arguments, **options)
        kill_both_at(getattr(function, "__name__", None))
        return future

    monkeypatch.setattr(client, "submit", submit_and_kill)
    again = fit(delayed(cut()), client, TERMS, callback=lambda progress: kill_both_at("sweep"))
    assert killed
    np.testing.assert_array_equal(again.components_, model.components_)


def test_scattered_blocks_that_die_with_a_worker_are_named(client, kill_worker):
    homes = [worker.worker_address for worker in client.cluster.workers.values()]
    halves = cut(n_blocks=2)
    blocks = [
        client.scatter(block, workers=home, hash=False)
        for block, home in zip(halves, sorted(homes), strict=True)
    ]

    def kill(progress):
        if progress.n_iter == 2:
            kill_worker(list(client.cluster.workers)[homes.index(max(homes))])

    with pytest.raises(RuntimeError, match=r"Blocks \[1\] were lost"):
        fit(blocks, client, callback=kill)
    with pytest.raises(RuntimeError, match=r"Blocks \[1\] were lost"):
        fit(blocks, client)
