"""Measure `edit` on the raw texts of a corpus, one line of JSON for each kind of edit.

share_of_fit  CPU time, over that of the fit
perplexity    on held-out texts, over that of the model before
"""

from __future__ import annotations

import gzip
import json
import time

import numpy as np
from runs import make_parser, report

from hlda import HierarchicalLDA


def edits_for(tree) -> dict[str, dict]:
    """Each on the largest topics, which cost most."""
    largest = np.argsort(-tree.n_documents, kind="stable")
    branches = largest[tree.level[largest] == 1].tolist()
    leaves = largest[np.isin(largest, tree.leaves)].tolist()
    other = next(branch for branch in branches if branch != tree.parent[leaves[0]])
    return {
        "rename": {"op": "rename", "topic": branches[0], "to": "Mine"},
        "merge leaves": {"op": "merge", "topics": leaves[:2]},
        "merge branches": {"op": "merge", "topics": branches[:2]},
        "move": {"op": "move", "topic": leaves[0], "under": other},
        "group": {"op": "group", "topics": branches[:2], "as": "Mine"},
        "split leaf": {"op": "split", "topic": leaves[0], "into": 3},
        "split branch": {"op": "split", "topic": branches[0], "into": 2},
        "drop leaf": {"op": "drop", "topic": leaves[0]},
        "drop branch": {"op": "drop", "topic": branches[0]},
    }


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def measure(path: str) -> None:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        texts = list(dict.fromkeys(json.loads(line)["text"] for line in file))
    held_out, texts = texts[::40], [text for row, text in enumerate(texts) if row % 40]
    old, fit_seconds = timed(HierarchicalLDA(random_state=0, verbose=0).fit, texts)
    perplexity = old.perplexity(held_out)
    report(corpus=path, topics=len(old.tree_), fit_seconds=fit_seconds)
    for name, edit in edits_for(old.tree_).items():
        new, seconds = timed(old.edit, [edit], texts)
        report(
            edit=name,
            share_of_fit=seconds / fit_seconds,
            perplexity=new.perplexity(held_out) / perplexity,
        )


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("corpora", nargs="+", help="JSON Lines files")
    for corpus in parser.parse_args().corpora:
        measure(corpus)
