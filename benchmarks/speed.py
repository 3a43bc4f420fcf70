"""Time hlda beside tomotopy. A peer's `times_slower` is its time over that of our first line.

sweep      plain Gibbs sweeps from the prior at equal, fixed priors; set-up is in both times
transform  `transform` against `infer` on held-out documents, after the same sweeps
fit        the whole default fit against tomotopy's best run
threads    the default fit on several threads against one
"""

from __future__ import annotations

import corpora
import numpy as np
from runs import PEER_BEST, add_comparison_options, fit_ours, fit_peer, make_parser, median, report


def compare(args, corpus, ours, theirs, peer_sweeps, new=None, **about) -> None:
    """Run every system on each seed in turn, so that a slow spell of the machine hits them all."""
    kernels = [None, "portable"] if args.portable else [None]
    by_seed = [
        [fit_ours(corpus.train, seed, ours, new=new, kernel=kernel) for kernel in kernels]
        + [
            fit_peer(python, corpus.train, seed, theirs, [peer_sweeps], new=new)[0]
            for python in args.peer_python
        ]
        for seed in range(args.seeds)
    ]
    about = {"work": args.work, "corpus": corpus.name, **about}
    report_times(by_seed, about, "fit", lambda run: run.seconds, corpus.train.sum())
    if new is not None:
        about["documents"] = new.shape[0]
        report_times(by_seed, about, "transform", lambda run: run.infer_seconds)


def report_times(by_seed, about, timed, seconds_of, n_tokens=None) -> None:
    systems = list(zip(*by_seed, strict=True))
    for runs in systems:
        seconds = median(runs, seconds_of)
        fields = {"topics": median(runs, lambda run: len(run.topics)), "seconds": seconds}
        if n_tokens is not None:
            fields["sweeps"] = median(runs, lambda run: run.n_sweeps)
            fields["million_tokens_a_second"] = n_tokens * fields["sweeps"] / seconds / 1e6
        ratio = seconds / median(systems[0], seconds_of)
        report(**about, timed=timed, system=runs[0].system, **fields, times_slower=ratio)


def sweep(args, corpus, new=None) -> None:
    for eta in args.eta or [1.0, 0.1]:
        priors = {"alpha": 10.0, "eta": eta, "gamma": 1.0}
        ours = {**priors, "method": "gibbs", "init": "prior", "max_iter": args.sweeps, "tol": 0}
        compare(args, corpus, ours, {**priors, "optim_interval": 0}, args.sweeps, new, eta=eta)


def transform(args, corpus) -> None:
    # tomotopy cannot take an empty document.
    sweep(args, corpus, corpus.held_out[np.flatnonzero(corpus.held_out.sum(axis=1))])


def fit(args, corpus) -> None:
    compare(args, corpus, {}, PEER_BEST, args.peer_sweeps)


def threads(args, corpus) -> None:
    n = args.threads
    pairs = [
        [fit_ours(corpus.train, seed, {"n_jobs": n_jobs}) for n_jobs in (1, n)]
        for seed in range(args.seeds)
    ]
    one, many = zip(*pairs, strict=True)
    speedup = median(pairs, lambda pair: pair[0].seconds / pair[1].seconds)
    busy = median(many, lambda run: run.cpu_seconds / run.seconds)
    report(
        work="threads",
        corpus=corpus.name,
        threads=n,
        seconds_on_one=median(one, lambda run: run.seconds),
        seconds=median(many, lambda run: run.seconds),
        speedup=speedup,
        identical=all(
            np.array_equal(a.paths, b.paths) and np.array_equal(a.topics, b.topics)
            for a, b in pairs
        ),
        # Amdahl's law solved for the serial share: from the speed-up, which also counts contention
        # for memory, and from the mean number of busy threads, which counts only idleness.
        serial_share=(n / speedup - 1) / (n - 1),
        serial_share_by_idleness=(n / busy - 1) / (n - 1),
    )


def main() -> None:
    works = {work.__name__: work for work in (sweep, transform, fit, threads)}
    parser = make_parser(__doc__)
    parser.add_argument("work", choices=works)
    add_comparison_options(parser, seeds=1)
    parser.add_argument("--sweeps", type=int, default=100, help="for sweep and transform")
    parser.add_argument("--eta", type=float, action="append", help="by default, 1 and then 0.1")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--portable", action="store_true", help="also time the portable kernel")
    args = parser.parse_args()
    if args.threads < 2:
        parser.error("--threads must be at least 2")
    for source in args.corpora:
        works[args.work](args, corpora.load(source))


if __name__ == "__main__":
    main()
