"""Finds an encoder's files in a folder or on the Hugging Face Hub, and says what may be fetched."""

from __future__ import annotations

import os
from contextlib import nullcontext
from pathlib import Path

from hlda._utils.arguments import require
from hlda._utils.progress import progress_bar

ENGLISH = "all-MiniLM-L6-v2"
MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"

_PUBLISHER = "sentence-transformers"
# The encoders that a model file may have downloaded, and the repository of each one's ONNX file.
_SHORT_LIST = {
    f"{_PUBLISHER}/{ENGLISH}": f"Xenova/{ENGLISH}",
    f"{_PUBLISHER}/{MULTILINGUAL}": f"{_PUBLISHER}/{MULTILINGUAL}",
}
_SETTINGS = ["modules.json", "config*.json", "sentence_bert_config.json", "*_Pooling/config.json"]
_TOKENIZER = ["tokenizer.json", "tokenizer_config.json"]
_GRAPHS = ["onnx/model.onnx", "model.onnx"]


class SavedName(str):
    """An encoder's name that came from a model file, which anyone may have written."""

    __slots__ = ()


def may_download(name: str) -> bool:
    return not isinstance(name, SavedName) or _repository(name) in _SHORT_LIST


class Files:
    """Each kind of file is looked for on this machine first, and fetched only when it is needed."""

    def __init__(self, name: str, may_download: bool) -> None:
        self.name, self.may_download = name, may_download
        # Windows signs in to the host of a network path as soon as it looks at one.
        is_remote = name.replace("\\", "/").startswith("//")
        if is_remote and not may_download:
            raise self._not_here()
        self._is_folder = os.path.isdir(name)
        self.folder = self._find(_repository(name), [*_SETTINGS, *_TOKENIZER], _SETTINGS[:2])
        if not _holds(self.folder, _SETTINGS[:2]):
            raise ValueError("It holds no config.json or modules.json, so it is not a model")

    def graph(self) -> Path | None:
        """The ONNX file, if there is one."""
        repository = _SHORT_LIST.get(_repository(self.name), _repository(self.name))
        for graph in _GRAPHS[: None if self._is_folder else 1]:
            # Weights may lie beside it. The Hub warns if no file at all matches.
            folder = self._find(repository, [f"{graph}*", "config.json"], [graph])
            if (folder / graph).is_file():
                return folder / graph
        return None

    def version(self) -> str:
        """Changes when the files do. The Hub's folders are named by their commit."""
        if not self._is_folder:
            return str(self.folder)
        paths = sorted(path for depth in ("*", "*/*") for path in self.folder.glob(depth))
        stats = [(path, path.stat()) for path in paths if path.is_file()]
        return repr([(str(path), stat.st_size, stat.st_mtime_ns) for path, stat in stats])

    def _find(self, repository: str, patterns: list[str], wanted: list[str]) -> Path:
        if self._is_folder:
            return Path(self.name).resolve()
        if os.path.isabs(self.name) or self.name.startswith(".") or self.name.count("/") > 1:
            raise ValueError("There is no such folder")
        hub = require("huggingface_hub", extra="embeddings")
        try:
            here = hub.snapshot_download(repository, allow_patterns=patterns, local_files_only=True)
            if _holds(Path(here), wanted) or not self.may_download:
                return Path(here)
        except FileNotFoundError:
            if not self.may_download:
                raise self._not_here() from None
        with (
            progress_bar(f"Fetching {repository}", "", bar_format="{desc}", leave=False) as bar,
            # The Hub's own bars heed neither `verbose` nor --quiet.
            hub.utils.disable_progress_bars() if bar.disable else nullcontext(),
        ):
            return Path(hub.snapshot_download(repository, allow_patterns=patterns))

    def _not_here(self) -> ValueError:
        return ValueError(
            "It is not on this machine, and a model file cannot have it downloaded. If you trust "
            "it, name it yourself with set_params(encoder=...) or --encoder"
        )


def _repository(name: str) -> str:
    return name if "/" in name else f"{_PUBLISHER}/{name}"


def _holds(folder: Path, patterns: list[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)
