"""Plot quality against time for hlda and for tomotopy's best run, on one thread.

Each of hlda's points is a whole fit with a smaller `max_iter`; the last is the default fit.
"""

from __future__ import annotations

import corpora
import numpy as np
from matplotlib.figure import Figure
from runs import PEER_BEST, add_comparison_options, fit_ours, fit_peer, make_parser, report
from scores import median_scores

MEASURES = {
    "top_nmi": "Branches against labels (NMI)",
    "perplexity": "Perplexity (lower is better)",
    "coherence": "Coherence (NPMI)",
}


def curves(args, corpus):
    """For each system, its runs by seed and then by point."""
    seeds, train = range(args.seeds), corpus.train
    budgets = [{"max_iter": sweeps} for sweeps in args.sweeps] + [{}]
    yield [[fit_ours(train, seed, budget) for budget in budgets] for seed in seeds]
    stops = sorted({max(1, args.peer_sweeps // part) for part in (100, 40, 20, 8, 4, 2, 1)})
    for python in args.peer_python:
        yield [fit_peer(python, train, seed, PEER_BEST, stops) for seed in seeds]


def main() -> None:
    parser = make_parser(__doc__)
    add_comparison_options(parser, seeds=1)
    parser.add_argument("--sweeps", type=int, nargs="+", default=[1, 3, 10], help="hlda's points")
    parser.add_argument("-o", "--output", default="quality-against-time.png")
    args = parser.parse_args()

    figure = Figure(figsize=(11, 3.1 * len(args.corpora)), layout="constrained")
    grid = figure.subplots(len(args.corpora), len(MEASURES), squeeze=False)
    for row, corpus in zip(grid, map(corpora.load, args.corpora), strict=True):
        for by_seed in curves(args, corpus):
            system, points = by_seed[0][0].system, []
            for runs in zip(*by_seed, strict=True):
                points.append(median_scores(runs, corpus))
                report(corpus=corpus.name, system=system, sweeps=runs[0].n_sweeps, **points[-1])
            for axes, (measure, label) in zip(row, MEASURES.items(), strict=True):
                seconds, values = np.array([(p["seconds"], p[measure]) for p in points]).T
                axes.plot(seconds, values, marker="o", label=system)
                axes.set(xscale="log", xlabel="Seconds", ylabel=label, title=corpus.name)
                axes.grid(alpha=0.3)
    grid[0, 0].legend()
    figure.savefig(args.output, dpi=110)


if __name__ == "__main__":
    main()
