"""How far to trust confidence, the subjects of passages, and the findings of trends."""

from __future__ import annotations

import argparse
import gzip
import json
from collections import Counter, defaultdict
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from hlda import HierarchicalLDA, TopicTree, passages, trends

MOST_DOCUMENTS = 6000
N_BINS = 10
N_DRAWS = 200
FEWEST_IN_A_BIN = 30  # of those that are drawn


def fit_two_thirds(source: str, seed: int) -> tuple[HierarchicalLDA, list, list]:
    """A default fit, its records, and the records that were held out."""
    with (gzip.open if source.endswith(".gz") else open)(source, "rt", encoding="utf-8") as file:
        distinct = list({record["text"]: record for record in map(json.loads, file)}.values())
    order = np.random.default_rng(seed).permutation(len(distinct))[:MOST_DOCUMENTS]
    train, held = ([distinct[k] for k in part] for part in np.split(order, [len(order) * 2 // 3]))
    return HierarchicalLDA(random_state=seed).fit([r["text"] for r in train]), train, held


def commonest_labels(topics: np.ndarray, labels: list[str]) -> dict[int, str]:
    tallies: dict[int, Counter] = defaultdict(Counter)
    for topic, label in zip(topics.tolist(), labels, strict=True):
        tallies[topic][label] += 1
    return {topic: tally.most_common(1)[0][0] for topic, tally in tallies.items()}


def outcomes(source: str, seed: int) -> dict[str, np.ndarray]:
    """A held-out document is right if it has the commonest finest label of its leaf."""
    model, train, held = fit_two_thirds(source, seed)
    label_of = commonest_labels(model.paths_[:, -1], [r["labels"][-1] for r in train])
    texts = [record["text"] for record in held]
    leaves = model.predict(texts)
    return {
        "right": np.array(
            [label_of.get(k) == r["labels"][-1] for k, r in zip(leaves, held, strict=True)]
        ),
        "probability": model.path_proba(texts)[np.arange(len(texts)), leaves],
        "confidence": model.confidence(texts),
    }


def reliability(figure: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(3, bins): each bin's documents, mean figure and share right."""
    bins = np.minimum(figure * N_BINS, N_BINS - 1).astype(int)
    sizes = np.bincount(bins, minlength=N_BINS)
    means = [np.bincount(bins, values, N_BINS) / np.maximum(sizes, 1) for values in (figure, right)]
    return np.array([sizes, *means])


def measure_confidence(arguments: argparse.Namespace) -> None:
    found = {Path(s).name.split(".")[0]: outcomes(s, arguments.seed) for s in arguments.corpora}
    names = "right", "probability", "confidence"
    found["all"] = {name: np.concatenate([part[name] for part in found.values()]) for name in names}
    for corpus, part in found.items():
        result = {"corpus": corpus, "right": round(part["right"].mean(), 3)}
        for name in names[1:]:
            sizes, said, right = reliability(part[name], part["right"])
            result[f"mean_{name}"] = round(part[name].mean(), 3)
            result[f"{name}_error"] = round(np.average(abs(said - right), weights=sizes), 3)
        print(json.dumps(result))
    if arguments.output:
        draw(found, arguments.output)


def draw(found: dict[str, dict[str, np.ndarray]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 3.6), layout="constrained")
    for ax, name in zip(
        figure.subplots(1, 2, sharey=True), ("probability", "confidence"), strict=True
    ):
        ax.plot([0, 1], [0, 1], ":", color="grey")
        for corpus, part in found.items():
            sizes, said, right = reliability(part[name], part["right"])
            style = {"color": "black", "lw": 2.2, "marker": "o"} if corpus == "all" else {"lw": 1}
            is_drawn = sizes >= FEWEST_IN_A_BIN
            ax.plot(said[is_drawn], right[is_drawn], label=corpus, **{"marker": ".", **style})
        ax.set(xlabel=name, xlim=(0, 1.02), ylim=(0, 1.02))
        ax.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Share with their leaf's label")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=100)


def measure_passages(arguments: argparse.Namespace) -> None:
    """Join held-out documents of two coarse labels, and ask for the two largest branches."""
    for source in arguments.corpora:
        model, train, held = fit_two_thirds(source, arguments.seed)
        label_of = commonest_labels(model.paths_[:, 1], [r["labels"][0] for r in train])
        pairs = [(a, b) for a, b in pairwise(held) if a["labels"][0] != b["labels"][0]]
        joined = [f"{a['text']}\n\n{b['text']}" for a, b in pairs]
        branches = np.flatnonzero(model.tree_.level == 1)
        largest = branches[np.argsort(-passages.mix(model, joined), axis=1)[:, :2]]
        right = [
            set(map(label_of.get, two)) == {a["labels"][0], b["labels"][0]}
            for two, (a, b) in zip(largest.tolist(), pairs, strict=True)
        ]
        probability = model.transform_level(joined, model.depth - 1).max(axis=1)
        result = {
            "corpus": Path(source).name.split(".")[0],
            "pairs": len(pairs),
            "both_right": round(np.mean(right), 3),
            "median_probability": round(np.median(probability), 3),
            "median_confidence": round(np.median(model.confidence(joined)), 3),
        }
        print(json.dumps(result))


def measure_findings(arguments: argparse.Namespace) -> None:
    """One of 20 topics has 6% of the rows, and `factor` times that in one of 12 groups."""
    tree = TopicTree([-1] + [0] * 20, np.eye(21), [20] + [1] * 20, 0.1)
    rng, months = np.random.default_rng(arguments.seed), [f"2024-{k:02}" for k in range(1, 13)]
    for (period, names), factor, size in product(
        [(None, list("abcdefghijkl")), ("month", months)], [1, 2], [250, 500, 1000]
    ):
        group, n_right, n_any = np.repeat(np.arange(12), size), 0, 0
        for _ in range(N_DRAWS):
            is_first = rng.random(len(group)) < 0.06 * np.where(group == 5, factor, 1)
            topic = np.where(is_first, 1, rng.integers(2, 21, len(group)))
            paths, by = np.column_stack([0 * topic, topic]), np.array(names)[group]
            found = trends.findings(trends.count(tree, paths, by, period=period))
            n_any += bool(found)
            n_right += any(finding.topic == 1 for finding in found)
        shares = {"any_finding": n_any / N_DRAWS, "that_topic": n_right / N_DRAWS}
        print(json.dumps({"period": period, "factor": factor, "rows_a_group": size, **shares}))


if __name__ == "__main__":
    measures = {
        "confidence": measure_confidence,
        "passages": measure_passages,
        "findings": measure_findings,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", help="draw the reliability curves here")
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)
