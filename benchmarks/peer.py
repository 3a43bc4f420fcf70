"""Fit tomotopy's hLDA. `runs.py` starts this in tomotopy's own environment, which needs only NumPy.

usage: peer.py FOLDER, holding job.json and corpus.npz. It gains one SWEEPS.npz for each stop.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import tomotopy


def documents(tokens, lengths):
    return [list(map(str, words)) for words in np.split(tokens, np.cumsum(lengths)[:-1])]


def snapshot(model, n_terms):
    name = "path" if tomotopy.__version__.startswith("0.13") else "_path"  # private since 0.14
    paths = np.array([getattr(document, name) for document in model.docs])
    nodes, numbered = np.unique(paths, return_inverse=True)
    topics = np.zeros((len(nodes), n_terms), dtype=np.float32)
    columns = np.array(list(model.used_vocabs), dtype=int)
    topics[:, columns] = [model.get_topic_word_dist(node) for node in nodes.tolist()]
    return {"paths": numbered.reshape(paths.shape), "topics": topics, "alpha": model.alpha}


def main(folder):
    job, corpus = json.loads((folder / "job.json").read_text()), np.load(folder / "corpus.npz")
    settings = {"depth": 3, **job["settings"]}
    optim_interval = settings.pop("optim_interval", None)
    model = tomotopy.HLDAModel(seed=job["seed"] + 1, **settings)
    if optim_interval is not None:
        model.optim_interval = optim_interval
    for words in documents(corpus["train_tokens"], corpus["train_lengths"]):
        model.add_doc(words)

    seconds, done = 0.0, 0
    for stop in job["stops"]:
        start = time.perf_counter()
        model.train(stop - done, workers=1)
        seconds, done = seconds + time.perf_counter() - start, stop
        result = {**snapshot(model, job["n_terms"]), "seconds": seconds, "infer_seconds": np.nan}
        if "new_tokens" in corpus:
            new = list(map(model.make_doc, documents(corpus["new_tokens"], corpus["new_lengths"])))
            start = time.perf_counter()
            model.infer(new, workers=1)
            result["infer_seconds"] = time.perf_counter() - start
        np.savez(folder / f"{stop}.npz", version=tomotopy.__version__, **result)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
