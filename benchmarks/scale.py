"""The time and peak memory of default fits on simulated corpora. Memory is read from Linux's /proc.

short    100,000 texts of 12 words over 15,000 terms, from 36 unrelated topics
million  1,000,000 documents of 100 words over 100,000 terms, from 1,000 topics
tenfold  ten times the documents, the terms and the length, each against one base corpus
long     a single document of a million tokens, against one of a tenth of that
billion  `hlda fit` on a text file of a billion tokens (7 GB in the temporary folder), drawn like
         `million`. Its last documents, one in 2,000, have 30 words on a subject of their own.
"""

from __future__ import annotations

import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from runs import isolated, make_parser, report, setting, timed_fit
from scipy import sparse

import hlda
from hlda.metrics import label_agreement
from hlda.simulate import balanced_tree, make_corpus


def draw(n_documents, n_words, n_terms, branching, alpha):
    # eta times the terms sets how many terms a topic favours: fewer at each level down.
    favoured = [0.2 * n_terms, *[100] * (len(branching) - 1), 40 + n_terms / 1000]
    return make_corpus(
        n_documents,
        n_words,
        n_terms,
        parent=balanced_tree(branching),
        eta=np.array(favoured) / n_terms,
        alpha=alpha,
        random_state=0,
    )


def simulate(folder, *shape) -> None:
    counts, paths, _ = draw(*shape)
    sparse.save_npz(folder / "counts.npz", counts, compressed=False)
    np.save(folder / "paths.npy", paths)


def gigabytes(field: str) -> float:
    kilobytes = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return int(kilobytes) * 1024 / 1e9


def fit(folder, settings, with_transform) -> dict:
    at_start = gigabytes("VmRSS")
    counts = sparse.load_npz(folder / "counts.npz")
    model, seconds, _ = timed_fit(counts, 0, **settings)
    result = {"seconds": seconds, "sweeps": model.n_iter_}
    if with_transform:
        start = time.perf_counter()
        model.transform(counts)
        result["transform_seconds"] = time.perf_counter() - start
    peak, truth = gigabytes("VmHWM"), np.load(folder / "paths.npy")
    return result | {
        "peak_gb": peak,
        "peak_above_imports_gb": peak - at_start,
        "topics_by_level": np.bincount(model.tree_.level),
        **agreement(model.paths_, truth),
    }


def agreement(paths, truth) -> dict:
    """The share of rows in Other, and the NMI of the rest."""
    is_placed = paths[:, -1] >= 0
    paths, truth = paths[is_placed], truth[is_placed]
    return {
        "in_other": float(1 - is_placed.mean()),
        "top_nmi": float(label_agreement(paths, truth[:, 1])[0]),
        "leaf_nmi": float(label_agreement(paths, truth[:, -1])[-1]),
    }


def measure(args, case, *size, branching, alpha=(4, 3, 3), n_jobs=1, base=None) -> dict:
    settings = {"n_jobs": n_jobs, **dict(args.set)}
    with tempfile.TemporaryDirectory() as folder:
        isolated(simulate, Path(folder), *size, branching, alpha)
        result = isolated(fit, Path(folder), settings, with_transform=args.work == "long")
    if base:
        result["time_ratio"] = result["seconds"] / base["seconds"]
        result["memory_ratio"] = result["peak_above_imports_gb"] / base["peak_above_imports_gb"]
    shape = dict(zip(("documents", "words", "terms"), size, strict=True))
    report(work=args.work, case=case, **shape, planted=branching, settings=settings, **result)
    return result


def short(args) -> None:
    measure(args, "short", 100_000 // args.shrink, 12, 15_000, branching=[36], alpha=(3, 7))


def million(args) -> None:
    measure(args, "million", 10**6 // args.shrink, 100, 100_000, branching=[27, 36], n_jobs=2)


def tenfold(args) -> None:
    n, tree = 10_000 // args.shrink, [5, 4]
    base = measure(args, "base", n, 100, 10_000, branching=tree)
    measure(args, "documents", 10 * n, 100, 10_000, branching=tree, base=base)
    measure(args, "terms", n, 100, 100_000, branching=tree, base=base)
    measure(args, "length", n, 1000, 10_000, branching=tree, base=base)


def long(args) -> None:
    n = 100_000 // args.shrink
    base = measure(args, "base", 1, n, 50_000, branching=[1, 1])
    measure(args, "length", 1, 10 * n, 50_000, branching=[1, 1], base=base)


def write_text(folder, n_documents) -> None:
    """The file; and in `tested.txt` some fresh documents, of which the last 100 are rare ones."""
    branching, alpha, n_terms, rng = [27, 36], (4, 3, 3), 100_000, np.random.default_rng(1)
    truth = draw(200_000, 100, n_terms, branching, alpha).tree  # its counts serve as topics
    terms = np.array([f"w{column}" for column in range(n_terms + 30)], object)

    topics = truth.counts.toarray().astype(float)
    given = {"parent": truth.parent, "topics": topics / topics.sum(1)[:, None], "alpha": alpha}
    tested, paths, _ = make_corpus(5000, 100, **given, random_state=rng)

    def words(n_rows):
        counts = make_corpus(n_rows, 100, **given, random_state=rng).counts
        return rng.permuted(counts.indices.repeat(counts.data).reshape(-1, 100), axis=1)

    def rare(n_rows):
        return np.hstack([words(n_rows)[:, :70], n_terms + rng.integers(30, size=(n_rows, 30))])

    def write(file, rows):
        file.writelines(" ".join(row) + "\n" for row in terms[rows].tolist())

    with open(folder / "corpus.txt", "w") as file:
        n_common = n_documents - n_documents // 2000
        for start in range(0, n_common, 100_000):
            write(file, words(min(100_000, n_common - start)))
        write(file, rare(n_documents - n_common))
    with open(folder / "tested.txt", "w") as file:
        write(file, np.vstack([tested.indices.repeat(tested.data).reshape(-1, 100), rare(100)]))
    np.save(folder / "paths.npy", paths)


def run_command(folder) -> dict:
    command = [sys.executable, "-m", "hlda", "fit", folder / "corpus.txt", "-o", folder / "m.hlda"]
    start = time.perf_counter()
    subprocess.run([*command, "--quiet"], check=True)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    model, truth = hlda.load(folder / "m.hlda"), np.load(folder / "paths.npy")
    paths = model.predict_path((folder / "tested.txt").read_text().splitlines())
    rare = paths[-100:, -1]
    rare_leaf = np.bincount(rare[rare >= 0], minlength=1).argmax()  # the root, if all are in Other
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_gb": usage.ru_maxrss * 1024 / 1e9,
        "topics_by_level": np.bincount(model.tree_.level),
        **agreement(paths[:-100], truth),
        "rare_in_other": float(np.mean(rare < 0)),
        "rare_recall": float(np.mean(rare == rare_leaf)),
        "rare_leaf_documents": int(model.tree_.n_documents[rare_leaf]),
    }


def billion(args) -> None:
    n = 10**7 // args.shrink
    with tempfile.TemporaryDirectory() as folder:
        isolated(write_text, Path(folder), n)
        result = isolated(run_command, Path(folder))
    report(work=args.work, documents=n, rare_documents=n // 2000, **result)


def main() -> None:
    works = {work.__name__: work for work in (short, million, tenfold, long, billion)}
    parser = make_parser(__doc__)
    parser.add_argument("work", choices=works)
    parser.add_argument("--shrink", type=int, default=1, help="divide the corpus by this")
    parser.add_argument("--set", action="append", default=[], type=setting, metavar="NAME=VALUE")
    args = parser.parse_args()
    works[args.work](args)


if __name__ == "__main__":
    main()
