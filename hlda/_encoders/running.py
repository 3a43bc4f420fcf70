"""Runs a sentence-transformers model: with ONNX Runtime where it can, or else with that library."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from hlda._encoders.files import Files
from hlda._utils.arguments import require
from hlda._utils.tables import rows_by_group
from hlda._utils.threads import Map

EXTRA_MODULES = ("onnxruntime", "tokenizers", "huggingface_hub")
_RUN_TOKENS = 512  # enough for fast matrix products, and few enough to keep every thread busy
_TOKEN_CHARACTERS = 64  # far above the mean, so cutting a text there loses no token that is read
# By the name that sentence-transformers 6 saves. Each takes (texts, tokens, dimensions).
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda states: states[:, 0],
    "lasttoken": lambda states: states[:, -1],
    "max": lambda states: states.max(axis=1),
    "mean": lambda states: states.mean(axis=1),
}


def are_installed(*modules: str) -> bool:
    return all(sys.modules[m] is not None if m in sys.modules else find_spec(m) for m in modules)


class Model:
    """Its weights are read at the first call of `encode`, which a cache may spare."""

    def __init__(self, files: Files) -> None:
        self._files, self._recipe = files, _Recipe.of(files.folder)
        has_library = are_installed("sentence_transformers")
        self._graph = None
        if self._recipe and not has_library:
            self._graph = files.graph()
        elif self._recipe and are_installed(*EXTRA_MODULES):
            with suppress(OSError, ValueError):  # offline, the library's weights may be here
                self._graph = files.graph()
        if self._graph is None and not has_library:
            lack = "no ONNX file" if self._recipe else "parts that only PyTorch can run"
            raise ImportError(
                f'It has {lack}, so it needs sentence-transformers: pip install "sentence-'
                'transformers>=6"'
            )
        self.version = f"{files.version()} {self._graph}"

    @cached_property
    def encode(self) -> Callable[[list[str]], Any]:
        if self._graph is None or self._recipe is None:
            return _from_library(self._files)
        return _Onnx(self._graph, self._recipe).encode


@dataclass(frozen=True)
class _Recipe:
    """What a model's files say of the steps before and after its network."""

    tokenizer: Path
    max_tokens: int
    lowercase: bool
    prompt: str
    pooling: str
    n_dimensions: int | None

    @classmethod
    def of(cls, folder: Path) -> _Recipe | None:
        """None if the model has steps that only its library knows."""

        def read(*parts: str) -> Any:
            path = folder.joinpath(*parts)
            return json.loads(path.read_bytes()) if path.is_file() else {}

        modules = read("modules.json")
        steps = [module["type"].rpartition(".")[2] for module in modules]
        is_plain = steps in (
            [],
            ["Transformer", "Pooling"],
            ["Transformer", "Pooling", "Normalize"],
        )
        is_own = all(module["type"].startswith("sentence_transformers.") for module in modules)
        if not (is_plain and is_own and (folder / "tokenizer.json").is_file()):
            return None
        pooling = read(modules[1]["path"], "config.json") if modules else {}
        whole, first = read("config_sentence_transformers.json"), read("sentence_bert_config.json")
        prompt = (whole.get("prompts") or {}).get(whole.get("default_prompt_name")) or ""
        mode = _pooling_mode(pooling)
        if mode not in _POOLINGS or (prompt and not pooling.get("include_prompt", True)):
            return None
        limits = [
            read("tokenizer_config.json").get("model_max_length"),
            read("config.json").get("max_position_embeddings"),
        ]
        return cls(
            folder / "tokenizer.json",
            first.get("max_seq_length") or int(min(filter(None, limits), default=512)),
            bool(first.get("do_lower_case")),
            prompt,
            mode,
            whole.get("truncate_dim"),
        )


def _pooling_mode(settings: dict[str, Any]) -> str:
    """Earlier releases save one flag a mode, such as `pooling_mode_cls_token`."""
    flagged = [
        key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for key, is_on in settings.items()
        if key.startswith("pooling_mode_") and is_on
    ]
    return str(settings.get("pooling_mode") or " ".join(flagged) or "mean")


class _Onnx:
    def __init__(self, graph: Path, recipe: _Recipe) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
        runtime = require("onnxruntime", extra="embeddings")
        self._recipe, self._tokenizer = recipe, _tokenizer(recipe)
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # its own pool would outlive the call, and hang a fork
        options.log_severity_level = 3
        self._session = runtime.InferenceSession(str(graph), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name

    def encode(self, texts: list[str]) -> np.ndarray:
        """Only texts with as many tokens share a run, so none is padded or affects another."""
        tokens = [self._tokens(text) for text in texts]
        runs = []
        for rows in filter(len, rows_by_group(np.array([*map(len, tokens)]))):
            n_runs = min(len(rows), 1 + len(rows) * len(tokens[rows[0]]) // _RUN_TOKENS)
            runs += np.array_split(rows, n_runs)
        with Map(count_threads()) as each:
            found = each(lambda rows: self._run([tokens[row] for row in rows]), runs)
        return np.vstack(found)[np.argsort(np.concatenate(runs))]

    def _tokens(self, text: str) -> list[int]:
        recipe = self._recipe
        text = recipe.prompt + text[: recipe.max_tokens * _TOKEN_CHARACTERS]
        return self._tokenizer.encode(text.lower() if recipe.lowercase else text).ids

    def _run(self, tokens: list[list[int]]) -> np.ndarray:
        ids = np.array(tokens, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, np.int64)[1],
        }
        given = {name: inputs[name] for name in self._inputs if name in inputs}
        (states,) = self._session.run([self._output], given)
        return _POOLINGS[self._recipe.pooling](states)[:, : self._recipe.n_dimensions]


def _tokenizer(recipe: _Recipe) -> Any:
    tokenizers = require("tokenizers", extra="embeddings")
    tokenizer = tokenizers.Tokenizer.from_file(str(recipe.tokenizer))
    if tokenizers.__version__.startswith("0."):  # which transformers 5 requires
        tokenizer.enable_truncation(recipe.max_tokens)
        tokenizer.no_padding()
        return tokenizer
    tokenizer.truncation = tokenizers.Truncation(max_length=recipe.max_tokens)
    tokenizer.padding = None
    return tokenizer.compile()


def count_threads() -> int:
    """Every core unless OMP_NUM_THREADS says otherwise, as in PyTorch."""
    import joblib  # on use, since `hlda show` would wait for it

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(limit), joblib.cpu_count())) if limit.isdecimal() else joblib.cpu_count()


def _from_library(files: Files) -> Callable[[list[str]], Any]:
    import sentence_transformers as library

    if int(library.__version__.partition(".")[0]) < 6:
        raise ImportError(
            f"sentence-transformers {library.__version__} may run code that comes with a model: "
            'pip install "sentence-transformers>=6"'
        )
    with _without_bars():
        model = library.SentenceTransformer(
            files.name, trust_remote_code=False, local_files_only=not files.may_download
        )
    return partial(model.encode, show_progress_bar=False)


@contextmanager
def _without_bars() -> Iterator[None]:
    """Transformers' own bars heed neither `verbose` nor --quiet."""
    logging = require("transformers.utils.logging", extra="embeddings")
    was_enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if was_enabled:
            logging.enable_progress_bar()
