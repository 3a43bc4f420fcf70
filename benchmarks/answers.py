"""Measure Other and tags on the raw texts of a corpus, by words, one line of JSON a result.

other CORPUS     a third is held out, and a fifth of the coarse classes is left out of the fit.
                 caught is the share of those classes' held-out rows in Other, and false_alarms
                 that of the other held-out rows
tags CORPUS      "codes" of the first 300 rows are given. f1 is the micro-F1 of the others' tags,
                 and reported_f1 what `coding_report` led one to expect. Codes of under 20 rows are
                 left out
"""

from __future__ import annotations

import gzip
import json
from collections import Counter

import numpy as np
from runs import make_parser, report

from hlda import HierarchicalLDA

N_CODED = 300


def shuffled(path: str) -> list[dict]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [rows[k] for k in np.random.default_rng(1).permutation(len(rows))]


def other(path: str) -> None:
    rows = shuffled(path)
    texts, classes = np.array([(row["text"], row["labels"][0]) for row in rows], object).T
    is_unseen, is_held_out = (
        np.isin(classes, sorted(set(classes))[::5]),
        np.arange(len(rows)) % 3 == 0,
    )
    model = HierarchicalLDA(random_state=0).fit(texts[~is_unseen & ~is_held_out])
    is_other, is_unseen = model.predict(texts[is_held_out]) < 0, is_unseen[is_held_out]
    report(corpus=path, caught=is_other[is_unseen].mean(), false_alarms=is_other[~is_unseen].mean())


def tags(path: str) -> None:
    rows = shuffled(path)
    sizes = Counter(code for row in rows for code in row["codes"])
    truth = [{code for code in row["codes"] if sizes[code] >= 20} for row in rows]
    texts, given = [row["text"] for row in rows], truth[:N_CODED] + [None] * (len(rows) - N_CODED)
    model = HierarchicalLDA(2, new_branches=False, random_state=0).fit(texts, labels=given)
    names = model.tree_.custom_labels
    found = [{names[k] for k in row if k} for row in model.tag(texts).tolil().rows]
    pairs = list(zip(found, truth, strict=True))[N_CODED:]
    f1 = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    entries = [entry for entry in model.coding_report() if entry.n_examples]
    n_right = [entry.recall * entry.n_examples for entry in entries]
    n_tagged = sum(n / entry.precision for n, entry in zip(n_right, entries, strict=True) if n)
    expected = 2 * sum(n_right) / (n_tagged + sum(entry.n_examples for entry in entries))
    report(corpus=path, f1=f1, reported_f1=expected)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("job", choices=["other", "tags"])
    parser.add_argument("corpora", nargs="+", help="JSON Lines files")
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        {"other": other, "tags": tags}[arguments.job](corpus)
