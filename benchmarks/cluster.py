"""Fits on a Dask cluster of single-threaded worker processes on loopback.

quality  scores beside the local fit's, with the blocks shuffled and then sorted by label. A fit on
         Dask has no paths_, so every fit is scored by predict_path.
rounds   the bytes and CPU seconds of a fit's steps on a simulated corpus, and an estimate from them
         for 100 million such documents on 50 machines of 16 cores with 10 Gbit/s links
"""

from __future__ import annotations

import pickle
import time
from collections import defaultdict
from contextlib import contextmanager
from unittest import mock

import corpora
import dask
import numpy as np
from distributed import Client, LocalCluster
from runs import Run, make_parser, report, timed_fit
from scores import median_scores

import hlda
from hlda.distributed._cluster import Cluster
from hlda.simulate import balanced_tree, make_corpus

DOCUMENTS, MACHINES, CORES, LINK_MB_A_SECOND = 100_000_000, 50, 16, 1250
WORDS, TERMS, BRANCHING = 100, 10_000, (10, 10)


@contextmanager
def cluster_of(n_workers):
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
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


def scatter(client, counts, order):
    return client.scatter([counts[rows] for rows in np.array_split(order, len(client.nthreads()))])


def fit_on_dask(blocks, seed):
    start = time.perf_counter()
    model = hlda.distributed.fit(hlda.HierarchicalLDA(random_state=seed, verbose=0), blocks)
    return model, time.perf_counter() - start


def scores_of(fits, corpus) -> dict:
    runs = []
    for model, seconds, *_ in fits:
        topics = model.components_ / model.components_.sum(axis=1, keepdims=True)
        paths = model.predict_path(corpus.train)
        runs.append(Run("hlda", paths, topics, model.alpha_, model.n_iter_, seconds))
    return median_scores(runs, corpus)


def quality(args) -> None:
    seeds = range(args.seeds)
    for corpus in map(corpora.load, args.corpora):
        local = scores_of([timed_fit(corpus.train, seed) for seed in seeds], corpus)
        report(corpus=corpus.name, workers=0, **local)
        orders = {
            "shuffled": np.arange(len(corpus.fine)),
            "sorted": corpus.fine.argsort(kind="stable"),
        }
        for n_workers in args.workers:
            with cluster_of(n_workers) as client:
                for name, order in orders.items():
                    blocks = scatter(client, corpus.train, order)
                    found = scores_of([fit_on_dask(blocks, seed) for seed in seeds], corpus)
                    found["top_nmi_gap"] = found["top_nmi"] - local["top_nmi"]
                    found["perplexity_ratio"] = found["perplexity"] / local["perplexity"]
                    report(corpus=corpus.name, workers=n_workers, blocks=name, **found)


def megabytes(value) -> float:
    return len(pickle.dumps(value, protocol=5)) / 1e6


def measure_steps(client, blocks):
    """The model, and what one worker and the client spent on "sweep" and on "shape" steps."""
    run, totals = Cluster.run, defaultdict(lambda: defaultdict(float))
    last = {"kind": "shape", "client": time.process_time()}

    def worker_cpu():
        return np.mean(list(client.run(time.process_time).values()))

    def measured(cluster, jobs, held):
        # The client's work between two steps is on the answers to the first.
        totals[last["kind"]]["client_cpu_seconds"] += time.process_time() - last["client"]
        before, start = worker_cpu(), time.process_time()
        held, answers = run(cluster, jobs, held)
        in_client = time.process_time() - start
        is_sweep = jobs[0].__reduce__()[1][0] == "sweep"
        last["kind"] = "sweep" if is_sweep else "shape"
        total = totals[last["kind"]]
        total["steps"] += 1
        total["client_cpu_seconds"] += in_client
        total["worker_cpu_seconds"] += worker_cpu() - before
        total["mb_to_a_worker"] += megabytes(jobs[0])
        total["mb_from_a_worker"] += megabytes(answers) / len(answers)
        last["client"] = time.process_time()
        return held, answers

    with mock.patch.object(Cluster, "run", measured):
        return fit_on_dask(blocks, 0)[0], totals


def estimate(total, n_workers, pool_size, fill) -> dict:
    """Seconds at full scale, with messages `fill` times as large and nothing done in overlap."""
    traffic = MACHINES * fill * (total["mb_to_a_worker"] + total["mb_from_a_worker"])
    parts = {
        # Threads are taken to do half of a worker's work, and one core the rest.
        "workers": total["worker_cpu_seconds"]
        * DOCUMENTS
        / MACHINES
        / pool_size
        * (1 + 1 / CORES)
        / 2,
        "network": traffic / LINK_MB_A_SECOND,
        "client": total["client_cpu_seconds"] * fill * MACHINES / n_workers,
    }
    return {f"{name}_seconds": value for name, value in parts.items()} | {"gb": traffic / 1000}


def rounds(args) -> None:
    n_workers, n_documents = args.workers[0], args.documents
    tree = balanced_tree(BRANCHING)
    eta = np.array([0.2 * TERMS, 100, 50]) / TERMS
    counts = make_corpus(n_documents, WORDS, TERMS, parent=tree, eta=eta, random_state=0).counts
    with cluster_of(n_workers) as client:
        model, totals = measure_steps(client, scatter(client, counts, np.arange(n_documents)))
    cells = model.tree_.counts
    for kind, total in totals.items():
        report(documents=n_documents, topics=cells.shape[0], cells=cells.nnz, kind=kind, **total)
    # At worst every topic comes to hold every term, and every count changes in every sweep.
    fill = np.prod(cells.shape) / cells.nnz
    for kind, total in totals.items():
        report(
            estimate=kind, fill=fill, **estimate(total, n_workers, n_documents / n_workers, fill)
        )


def main() -> None:
    works = {work.__name__: work for work in (quality, rounds)}
    parser = make_parser(__doc__)
    parser.add_argument("work", choices=works)
    parser.add_argument("corpora", nargs="*", help="JSON Lines files, or shapes like planted-5x4")
    parser.add_argument("--workers", type=int, nargs="+", default=[2, 4], help="rounds: the first")
    parser.add_argument("--seeds", type=int, default=3, help="figures are medians over them")
    parser.add_argument("--documents", type=int, default=40_000, help="for rounds")
    args = parser.parse_args()
    if args.work == "quality" and not args.corpora:
        parser.error("quality needs a corpus")
    works[args.work](args)


if __name__ == "__main__":
    main()
