"""Fits on a Dask cluster of single-threaded worker processes on loopback.

quality  scores beside the local fit's, with the blocks sorted by label. A corpus within the sample
         gives the local tree, so the sample is also cut to a half and to a quarter of the corpus.
workers  the seconds of each kind of task on a simulated corpus, for each number of workers
"""

from __future__ import annotations

import time
from collections import Counter
from contextlib import contextmanager
from unittest import mock

import corpora
import dask
import numpy as np
from dask.utils import key_split
from distributed import Client, LocalCluster, get_task_stream
from runs import make_parser, report, run_of, timed_fit
from scores import median_scores

import hlda
from hlda._input import bottom_k
from hlda.simulate import balanced_tree, make_corpus

WORDS, TERMS, BRANCHING = 100, 10_000, (10, 10)
N_BLOCKS = 16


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


def scatter(client, counts):
    rows = np.array_split(np.arange(counts.shape[0]), N_BLOCKS)
    return client.scatter([counts[block] for block in rows], hash=False)


def fit_on_dask(blocks, seed):
    start = time.perf_counter()
    model = hlda.distributed.fit(hlda.HierarchicalLDA(random_state=seed, verbose=0), blocks)
    return model, time.perf_counter() - start


def scores_of(fits, corpus) -> dict:
    runs = [run_of(model, corpus.train, seconds) for model, seconds, *_ in fits]
    return median_scores(runs, corpus)


def quality(args) -> None:
    seeds = range(args.seeds)
    with cluster_of(args.workers[-1]) as client:
        for corpus in map(corpora.load, args.corpora):
            counts = corpus.train[corpus.fine.argsort(kind="stable")]
            local = scores_of([timed_fit(counts, seed) for seed in seeds], corpus)
            report(corpus=corpus.name, fit="local", **local)
            blocks, size = scatter(client, counts), bottom_k.sizes_of(counts).sum()
            for share in args.shares:
                with mock.patch.object(bottom_k, "SAMPLE_SIZE", int(share * size)):
                    found = scores_of([fit_on_dask(blocks, seed) for seed in seeds], corpus)
                found["perplexity_ratio"] = found["perplexity"] / local["perplexity"]
                report(corpus=corpus.name, fit="dask", sampled=share, **found)


def workers(args) -> None:
    tree, eta = balanced_tree(BRANCHING), np.array([0.2 * TERMS, 100, 50]) / TERMS
    counts = make_corpus(args.documents, WORDS, TERMS, parent=tree, eta=eta, random_state=0).counts
    for n_workers in args.workers:
        with cluster_of(n_workers) as client, get_task_stream(client) as stream:
            model, seconds = fit_on_dask(scatter(client, counts), 0)
        tasks = Counter()
        for task in stream.data:
            for span in task["startstops"]:
                tasks[f"{key_split(task['key'])}_seconds"] += span["stop"] - span["start"]
        topics = np.bincount(model.tree_.level)
        report(workers=n_workers, topics_by_level=topics, seconds=seconds, **tasks)


def main() -> None:
    works = {work.__name__: work for work in (quality, workers)}
    parser = make_parser(__doc__)
    parser.add_argument("work", choices=works)
    parser.add_argument("corpora", nargs="*", help="JSON Lines files, or shapes like planted-5x4")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2], help="quality: the last")
    parser.add_argument("--shares", type=float, nargs="+", default=[1, 0.5, 0.25], help="sampled")
    parser.add_argument("--seeds", type=int, default=3, help="figures are medians over them")
    parser.add_argument("--documents", type=int, default=1_000_000, help="for workers")
    args = parser.parse_args()
    if args.work == "quality" and not args.corpora:
        parser.error("quality needs a corpus")
    works[args.work](args)


if __name__ == "__main__":
    main()
