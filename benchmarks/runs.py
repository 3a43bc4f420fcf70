"""Timed fits of hlda and of tomotopy, each in a fresh process, and the scripts' shared options."""

from __future__ import annotations

import argparse
import ast
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import hlda

# Of the settings tried, tomotopy's lowest held-out perplexity came from these, at 200 sweeps.
PEER_BEST = {"alpha": 10.0, "eta": 0.1, "gamma": 1.0}
PEER_SWEEPS = 200


@dataclass
class Run:
    system: str
    paths: np.ndarray  # (documents, depth)
    topics: np.ndarray  # (topics, terms) probabilities
    alpha: np.ndarray  # (depth,)
    n_sweeps: int
    seconds: float
    infer_seconds: float = np.nan
    cpu_seconds: float = np.nan


def isolated(function, *args, kernel=None, **kwargs):
    """Call `function` in a new interpreter, so that no run warms or fills memory for the next."""
    context = multiprocessing.get_context("spawn")
    with (
        mock.patch.dict(os.environ, {"HLDA_KERNEL": kernel} if kernel else {}),
        ProcessPoolExecutor(1, context) as pool,
    ):
        return pool.submit(function, *args, **kwargs).result()


def timed_fit(counts, seed, **settings):
    """The fitted model, and the wall and CPU seconds of `fit`."""
    model = hlda.HierarchicalLDA(**{"n_jobs": 1, "verbose": 0, "random_state": seed, **settings})
    with warnings.catch_warnings():
        if "max_iter" in settings:  # then it is cut short on purpose
            warnings.simplefilter("ignore", ConvergenceWarning)
        wall, cpu = time.perf_counter(), time.process_time()
        model.fit(counts)
        return model, time.perf_counter() - wall, time.process_time() - cpu


def fit_ours(counts, seed, settings, *, new=None, kernel=None) -> Run:
    """Fit hlda, and time its first `transform` of the documents `new` if they are given."""
    return isolated(_fit_ours, counts, seed, settings, new, kernel=kernel)


def _fit_ours(counts, seed, settings, new) -> Run:
    model, seconds, cpu_seconds = timed_fit(counts, seed, **settings)
    infer_seconds = np.nan
    if new is not None:
        start = time.perf_counter()
        model.transform(new)
        infer_seconds = time.perf_counter() - start
    return run_of(model, counts, seconds, infer_seconds, cpu_seconds)


def run_of(model, counts, *times) -> Run:
    """A fitted model as it is scored, with its paths for `counts`."""
    fitted = (_full_paths(model, counts), model.topic_word_proba(), model.alpha_, model.n_iter_)
    return Run(f"hlda ({hlda.vector_kernel()})", *fitted, *times)


def _full_paths(model, counts) -> np.ndarray:
    """A peer places every row, so one in Other is scored at its likeliest leaf."""
    paths, tree = model.predict_path(counts), model.tree_
    rows = np.flatnonzero(paths[:, -1] < 0)
    if len(rows):
        leaves = tree.leaves[model.path_proba(counts[rows])[:, tree.leaves].argmax(axis=1)]
        paths[rows] = [tree.path(leaf) for leaf in leaves]
    return paths


def fit_peer(python, counts, seed, settings, stops, *, new=None) -> list[Run]:
    """Fit tomotopy on one thread under `python`: one run for each sweep in `stops`."""
    arrays = {}
    for name, part in {"train": counts, "new": new}.items():
        if part is not None:
            arrays[f"{name}_tokens"] = part.indices.repeat(part.data)
            arrays[f"{name}_lengths"] = part.sum(axis=1)
    job = {"seed": seed, "settings": settings, "stops": stops, "n_terms": counts.shape[1]}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "corpus.npz"), **arrays)
        Path(folder, "job.json").write_text(json.dumps(job))
        subprocess.run([python, Path(__file__).with_name("peer.py"), folder], check=True)
        return [_read_peer_run(Path(folder, f"{stop}.npz"), stop) for stop in stops]


def _read_peer_run(path: Path, n_sweeps: int) -> Run:
    with np.load(path) as saved:
        fitted = (saved["paths"], saved["topics"], saved["alpha"], n_sweeps)
        times = float(saved["seconds"]), float(saved["infer_seconds"])
        return Run(f"tomotopy {saved['version']}", *fitted, *times)


def median(runs, measure) -> float:
    return float(np.median([measure(run) for run in runs]))


def report(**fields) -> None:
    """Print one result as a line of JSON, to four significant figures."""
    for name, value in fields.items():
        if isinstance(value, float):
            fields[name] = float(f"{value:.4g}") if np.isfinite(value) else None
    print(json.dumps(fields, default=lambda value: value.tolist()), flush=True)


def setting(text: str) -> tuple[str, object]:
    """Parse NAME=VALUE, where the value is a Python literal or a bare word."""
    name, value = text.split("=", 1)
    return name, value if value.isalpha() and value.islower() else ast.literal_eval(value)


def make_parser(description: str) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(description=description, formatter_class=formatter)


def add_comparison_options(parser: argparse.ArgumentParser, seeds: int) -> None:
    parser.add_argument("corpora", nargs="+", help="JSON Lines files, or shapes like planted-5x4")
    parser.add_argument(
        "--peer-python",
        action="append",
        default=[],
        metavar="PYTHON",
        help="an interpreter that has tomotopy; repeat it for several releases",
    )
    parser.add_argument("--seeds", type=int, default=seeds, help="figures are medians over them")
    parser.add_argument("--peer-sweeps", type=int, default=PEER_SWEEPS, help="of its best run")
