"""Fit raw text with no preparation, and score the leaves against the fine labels.

`FILE:N` takes a fixed sample of N documents. `--system bertopic` runs the peer instead, with its
defaults, in an environment that has it. Its outliers join the nearest topic, and ours are placed
by `other=0`. Seconds are from texts to topics, encoding included.

`--steadiness` adds the adjusted Rand index, of branches and of leaves, between the tree of all the
texts and that of one text fewer, or of a tenth fewer. Each is the mean of three draws.
"""

from __future__ import annotations

import argparse
import gzip
import json
import time

import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def load(name: str) -> tuple[np.ndarray, list[list[str]]]:
    path, _, size = name.partition(":")
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    chosen = np.random.default_rng(0).permutation(len(rows))[: int(size or len(rows))]
    return np.array([rows[i]["text"] for i in chosen], object), [rows[i]["labels"] for i in chosen]


def fit_ours(texts: np.ndarray, encoder: str | None, other: float | str = "auto") -> np.ndarray:
    from hlda import HierarchicalLDA

    model = HierarchicalLDA(encoder=encoder, other=other, n_jobs=-1, random_state=0, verbose=0)
    return model.fit(list(texts)).paths_


def fit_peer(texts: np.ndarray) -> np.ndarray:
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer

    vectors = SentenceTransformer(ENCODER).encode(list(texts), normalize_embeddings=True)
    topic = np.array(BERTopic().fit_transform(list(texts), vectors)[0])
    centres = np.array([vectors[topic == k].mean(axis=0) for k in range(topic.max() + 1)])
    nearest = (vectors @ centres.T / np.linalg.norm(centres, axis=1)).argmax(axis=1)
    return np.where(topic < 0, nearest, topic)


def steadiness(texts: np.ndarray, encoder: str | None) -> dict[str, float]:
    whole, n_texts, scores = fit_ours(texts, encoder), len(texts), {}
    for change, n_kept in ("one_fewer", n_texts - 1), ("tenth_fewer", n_texts * 9 // 10):
        agreements = []
        for draw in range(3):
            kept = np.random.default_rng(draw).permutation(n_texts)[:n_kept]
            fewer = fit_ours(texts[kept], encoder)
            agreements.append([adjusted_rand_score(whole[kept, k], fewer[:, k]) for k in (1, -1)])
        scores[f"{change}_top"], scores[f"{change}_leaf"] = np.mean(agreements, axis=0)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="+", metavar="FILE[:N]")
    parser.add_argument("--system", choices=["words", "embeddings", "bertopic"], default="words")
    parser.add_argument("--steadiness", action="store_true")
    args = parser.parse_args()
    encoder = ENCODER if args.system == "embeddings" else None
    for name in args.corpora:
        (texts, labels), start = load(name), time.perf_counter()
        leaf = fit_peer(texts) if args.system == "bertopic" else fit_ours(texts, encoder, 0)[:, -1]
        seconds, fine = time.perf_counter() - start, ["/".join(row) for row in labels]
        _, sizes = np.unique(leaf[leaf >= 0], return_counts=True)
        scores = {
            "leaves": len(sizes),
            "largest_leaf": sizes.max() / len(leaf),
            "leaf_nmi": normalized_mutual_info_score(fine, leaf),
            "leaf_ari": adjusted_rand_score(fine, leaf),
            "seconds": seconds,
            **(steadiness(texts, encoder) if args.steadiness else {}),
        }
        rounded = {key: round(float(value), 3) for key, value in scores.items()}
        print(json.dumps({"corpus": name, "system": args.system, **rounded}), flush=True)


if __name__ == "__main__":
    main()
