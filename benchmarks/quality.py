"""Score the default fit beside tomotopy's best run, one line of JSON for each corpus and system.

top_nmi, leaf_nmi  agreement of the branches with coarse labels, and of the leaves with fine ones
perplexity         held-out documents, placed by half their words, predict the other half
coherence          NPMI of each topic's ten top words, weighted by its documents
tiny_leaves        the share of leaves with fewer than three documents
"""

from __future__ import annotations

import corpora
from runs import PEER_BEST, add_comparison_options, fit_ours, fit_peer, make_parser, report, setting
from scores import median_scores


def summarise(runs, corpus, settings) -> None:
    about = {"corpus": corpus.name, "system": runs[0].system, "settings": settings}
    report(**about, tokens=corpus.train.sum(), **median_scores(runs, corpus))


def main() -> None:
    parser = make_parser(__doc__)
    add_comparison_options(parser, seeds=3)
    for option in ("--set", "--peer-set"):
        parser.add_argument(option, action="append", default=[], type=setting, metavar="NAME=VALUE")
    args = parser.parse_args()
    ours, theirs, seeds = dict(args.set), PEER_BEST | dict(args.peer_set), range(args.seeds)
    for corpus in map(corpora.load, args.corpora):
        summarise([fit_ours(corpus.train, seed, ours) for seed in seeds], corpus, ours)
        for python in args.peer_python:
            runs = [fit_peer(python, corpus.train, s, theirs, [args.peer_sweeps])[0] for s in seeds]
            summarise(runs, corpus, theirs)


if __name__ == "__main__":
    main()
