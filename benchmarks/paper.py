"""Two experiments after Blei, Griffiths and Jordan (JACM, 2010).

recovery  ten corpora drawn from the model: how many of their trees are found exactly
jacm      the tree of the JACM abstracts, with stop words left in, under GEM levels
"""

from __future__ import annotations

import numpy as np
from runs import make_parser, report, setting, timed_fit
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from hlda import readers
from hlda.metrics import tree_agreement
from hlda.simulate import make_corpus


def recovery(args) -> None:
    """A tree is exact when it groups the documents as the true one does, at every level.

    `ari_in_large` is the mean at each level, over the documents whose true leaf has three or more.
    """
    priors = {"eta": 0.005, "gamma": 1.0, "alpha": args.alpha}
    exact = {**priors, "method": "gibbs", "max_iter": args.sweeps, "tol": 0}
    fits = {
        "defaults": {"other": 0},
        "textbook Gibbs": {**exact, "init": "prior"},
        "Gibbs with node moves": exact,
    }
    corpora = [make_corpus(100, 250, 100, **priors, random_state=i) for i in range(args.corpora)]
    for name, settings in fits.items():
        n_exact, in_large = 0, []
        for index, (counts, paths, tree) in enumerate(corpora):
            model = timed_fit(counts, 0, **settings | dict(args.set))[0]
            agreement = tree_agreement(model.paths_, paths, "ari")
            n_exact += bool((agreement == 1).all())
            is_large = np.bincount(paths[:, -1])[paths[:, -1]] >= 3
            in_large.append(tree_agreement(model.paths_[is_large], paths[is_large], "ari"))
            sizes = {"true": np.bincount(tree.level), "found": np.bincount(model.tree_.level)}
            report(fit=name, corpus=index, **sizes, ari=agreement.round(3))
        report(
            fit=name,
            exact=n_exact,
            of=args.corpora,
            ari_in_large=np.mean(in_large, axis=0).round(3),
        )


def jacm(args) -> None:
    corpus = readers.read(args.counts, "ldac", vocabulary=args.vocabulary)
    common = np.flatnonzero((corpus.documents > 0).sum(axis=0) >= 5)
    counts, terms = corpus.documents[:, common], np.array(corpus.vocabulary)[common]
    settings = {"eta": (2, 1, 0.5), "gamma": 1.0, "level_prior": "gem", **dict(args.set)}
    model, seconds, _ = timed_fit(counts, args.seed, **settings)
    model.set_vocabulary(terms.tolist())
    tree = model.tree_
    function_words = tree.counts @ np.isin(terms, list(ENGLISH_STOP_WORDS))
    print(tree)
    report(
        documents=counts.shape[0],
        terms=counts.shape[1],
        topics=len(tree),
        topics_by_level=np.bincount(tree.level),
        share_of_function_words_at_root=function_words[0] / function_words.sum(),
        share_of_other_words_at_root=(tree.n_words[0] - function_words[0])
        / (tree.n_words.sum() - function_words.sum()),
        seconds=seconds,
    )


def main() -> None:
    parser = make_parser(__doc__)
    commands = parser.add_subparsers(required=True)
    simulated, real = commands.add_parser("recovery"), commands.add_parser("jacm")
    simulated.add_argument("--corpora", type=int, default=10)
    simulated.add_argument("--alpha", type=float, default=10.0, help="of the Dirichlet over levels")
    simulated.add_argument("--sweeps", type=int, default=1000)
    real.add_argument("counts", help="the abstracts, in LDA-C format")
    real.add_argument("vocabulary", help="one term a line")
    real.add_argument("--seed", type=int, default=0)
    for command, run in ((simulated, recovery), (real, jacm)):
        command.add_argument(
            "--set", action="append", default=[], type=setting, metavar="NAME=VALUE"
        )
        command.set_defaults(run=run)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
