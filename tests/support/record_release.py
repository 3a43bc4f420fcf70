"""Record what the installed release saves, answers and offers: record_release.py FOLDER

Run it once, with that release installed. Later releases are tested against the folder.
"""

import json
import pickle
import shutil
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from made_up import LABELS, QUERIES, QUERY_VECTORS, TEXTS, VECTORS
from surface import answers, command_flags, kept, public_names

import hlda


def record(folder):
    folder.mkdir(exist_ok=True)
    series = pd.Series(TEXTS, [f"row-{row}" for row in range(len(TEXTS))])
    model = hlda.HierarchicalLDA(random_state=0).fit(series).set_labels({1: "Mine"})
    model.save(folder / "model.hlda")
    model.save(folder / "serving.hlda", training_state=False)
    parts = {
        "model": model,
        "tree": model.tree_,
        "vectorizer": model.vectorizer_,
        "explanation": model.explain(QUERIES[0]),
        "unfitted": hlda.HierarchicalLDA(4, vectorizer=hlda.text.make_vectorizer(min_df=2)),
    }
    for name, part in parts.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(part, protocol=4))
    found = {"model": answers(model, QUERIES)}
    for method in "auto", "gibbs":
        live, path = folder / "live.hlda", folder / f"checkpoint-{method}.hlda"
        settings = {"checkpoint": live, "checkpoint_interval": 0, "max_iter": 5, "tol": 0}
        hlda.HierarchicalLDA(method=method, random_state=0, **settings).fit(TEXTS)
        shutil.move(live, path)
        found[path.stem] = answers(hlda.load(path), QUERIES)
    found |= record_shaped(folder, model)
    offered = {"names": public_names(), "flags": command_flags()}
    for name, content in ("answers", found), ("offered", offered):
        (folder / f"{name}.json").write_text(json.dumps(content, indent=0) + "\n")


def record_shaped(folder, model):
    """Models that were edited, pruned, grown, steered or given embeddings, and an edits file."""
    first, second, third = map(int, model.predict(QUERIES[:3]))
    edits = [
        {"op": "rename", "topic": first, "to": "Cards"},
        {"op": "group", "topics": [second, third], "as": "The rest"},
        {"op": "split", "topic": second, "into": 2},
    ]
    (folder / "edits.json").write_text(json.dumps(edits) + "\n")
    fresh = partial(hlda.HierarchicalLDA, random_state=0)
    steered = fresh(outline={"Money": ["card"], "Empty": []}, checkpoint=folder / "live.hlda")
    models = {
        "edited": model.edit(edits, TEXTS),
        "pruned": model.prune(max_leaves=2),
        "grown": fresh().fit(TEXTS[:38]).partial_fit(TEXTS[38:]),
        "steered": steered.fit(TEXTS, labels=LABELS).set_params(checkpoint=None),
        "embedded": fresh().fit(TEXTS, embeddings=VECTORS),
    }
    shutil.move(folder / "live.hlda", folder / "checkpoint-steered.hlda")
    found = {}
    for name, shaped in models.items():
        shaped.save(folder / f"{name}.hlda")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(shaped, protocol=4))
        vectors = QUERY_VECTORS if name == "embedded" else None
        found[name] = answers(shaped, QUERIES, vectors) | kept(shaped)
    return found


if __name__ == "__main__":
    record(Path(sys.argv[1]))
