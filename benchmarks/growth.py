"""Measure `partial_fit` and `novelty`, one line of JSON a result.

branches  fit two thirds of the coarse labels, add the rest, and score the branches over all
batches   the corpus in shuffled batches, beside one fit of the whole
novelty   leave each coarse label out of a fit, and tell it from the others among unseen documents
cost      one batch, added to a model of a tenth of the other documents and to one of them all
"""

from __future__ import annotations

import copy
import time
from functools import partial

import corpora
import numpy as np
from runs import Run, make_parser, median, report, run_of, timed_fit
from scores import median_scores
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score

from hlda import HierarchicalLDA


def branches(corpus, args) -> None:
    labels = np.unique(corpus.coarse)
    is_old = np.isin(corpus.coarse, labels[: len(labels) * 2 // 3])
    found = []
    for seed in range(args.seeds):
        model = timed_fit(corpus.train[is_old], seed)[0].partial_fit(corpus.train[~is_old])
        top = model.predict_path(corpus.train)[:, 1]
        found.append(normalized_mutual_info_score(corpus.coarse, top))
    report(corpus=corpus.name, top_nmi=float(np.median(found)), lowest=min(found))


def batches(corpus, args) -> None:
    for n_batches in (1, args.batches):
        runs = [in_batches(corpus.train, n_batches, seed) for seed in range(args.seeds)]
        report(corpus=corpus.name, batches=n_batches, **median_scores(runs, corpus))


def in_batches(counts, n_batches, seed) -> Run:
    order = np.random.default_rng(seed).permutation(counts.shape[0])
    model = HierarchicalLDA(verbose=0, random_state=seed)
    start = time.process_time()
    for rows in map(np.sort, np.array_split(order, n_batches)):
        model.partial_fit(counts[rows])
    return run_of(model, counts, time.process_time() - start)


def novelty(corpus, args) -> None:
    is_unseen = np.arange(len(corpus.coarse)) % 4 == 0
    for label in np.unique(corpus.coarse):
        is_novel, rows = corpus.coarse == label, []
        for seed in range(args.seeds):
            model = timed_fit(corpus.train[~is_novel & ~is_unseen], seed)[0]
            chances, truth = model.novelty(corpus.train[is_unseen]), is_novel[is_unseen]
            anywhere = chances.sum(axis=1)
            rows.append(
                {
                    "auc_new_branch": roc_auc_score(truth, chances[:, 0]),
                    "auc_any_level": roc_auc_score(truth, anywhere),
                    "novel_flagged": np.mean(anywhere[truth] > 0.5),
                    "known_flagged": np.mean(anywhere[~truth] > 0.5),
                    "exactly_zero": np.mean(chances[:, 0] == 0),
                }
            )
        medians = {name: float(np.median([row[name] for row in rows])) for name in rows[0]}
        report(corpus=corpus.name, left_out=label, **medians)


def cost(corpus, args) -> None:
    n_new = corpus.train.shape[0] // 11
    for n_old in (n_new, 10 * n_new):
        model, _, fit_seconds = timed_fit(corpus.train[n_new : n_new + n_old], 0)
        for size in (1, n_new):
            seconds = median([corpus.train[:size]] * args.seeds, partial(seconds_to_add, model))
            about = {"documents": n_old, "topics": len(model.tree_), "fit_seconds": fit_seconds}
            report(corpus=corpus.name, **about, batch=size, seconds=seconds)


def seconds_to_add(model, batch) -> float:
    model, start = copy.deepcopy(model), time.process_time()
    model.partial_fit(batch)
    return time.process_time() - start


def main() -> None:
    works = {work.__name__: work for work in (branches, batches, novelty, cost)}
    parser = make_parser(__doc__)
    parser.add_argument("work", choices=works)
    parser.add_argument("corpora", nargs="+", help="JSON Lines files, or shapes like planted-6x3")
    parser.add_argument("--seeds", type=int, default=3, help="figures are medians over them")
    parser.add_argument("--batches", type=int, default=10)
    args = parser.parse_args()
    for corpus in map(corpora.load, args.corpora):
        works[args.work](corpus, args)


if __name__ == "__main__":
    main()
