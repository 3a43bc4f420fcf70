"""Texts whose words hardly tell their subject, and an encoder that knows what each word means."""

import os
import sys
import tempfile
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from hlda._input import encoders

N_SUBJECTS, WIDTH = 4, 16
# The vectorizer keeps the filler. Each text has a word of its own too, whose end is its subject.
_FILLER = ["zq" + letter for letter in "abcdefghijkl"]
_OWN = ["".join(letters) for letters in product("bcdfghjklmnpqrstvwxz", repeat=3)]


def make_texts(n, first=0):
    """Text k is on subject k % N_SUBJECTS."""
    rng = np.random.default_rng(first)
    return [
        " ".join([*rng.choice(_FILLER, 5), f"y{_OWN[first + k]}{'aeio'[k % N_SUBJECTS]}"])
        for k in range(n)
    ]


def subjects(n):
    return np.arange(n) % N_SUBJECTS


def embed(texts):
    noise = [np.random.default_rng(list(text.encode())).normal(0, 0.1, WIDTH) for text in texts]
    return np.eye(WIDTH)[["aeio".find(text[-1]) for text in texts]] + noise


class Encoder:
    def __init__(self):
        self.seen, self.names = [], []  # the documents, and the phrases that might name a topic

    def encode(self, texts, **_):
        for text in texts:
            if text != encoders.PROBE:
                (self.names if set(text.split()) <= set(_FILLER) else self.seen).append(text)
        return embed(texts)


class OtherEncoder(Encoder):
    def encode(self, texts, **_):
        return np.roll(super().encode(texts), 1, axis=1)


class Loads(list):
    """The names that were loaded, with the repositories downloaded and the texts encoded."""

    def __init__(self):
        self.downloads, self.seen = [], []


MODELS = {
    "mini": Encoder,
    "someone/other": OtherEncoder,
    encoders.ENGLISH: Encoder,
    encoders.MULTILINGUAL: OtherEncoder,
}


def install_library(monkeypatch):
    """A fresh machine, with stand-ins for sentence-transformers and a Hub that has `MODELS`.

    Only "mini" is on it already.
    """
    loads, home = Loads(), Path(tempfile.mkdtemp(dir=os.environ["HLDA_CACHE_DIR"]))

    def snapshot_download(repository, allow_patterns, local_files_only=False):
        folder = home / "hub" / repository
        if not folder.exists():
            if not repository.endswith("/mini"):
                if local_files_only:
                    raise FileNotFoundError("Not in the cache.")
                loads.downloads.append(repository)
            if repository.removeprefix("sentence-transformers/") not in MODELS:
                raise OSError(f"{repository} is not a valid model identifier.\nMore advice.")
            folder.mkdir(parents=True)
            (folder / "config.json").write_text("{}")
        return str(folder)

    def load(name, trust_remote_code, local_files_only):
        assert trust_remote_code is False
        loads.append(name)
        loads.is_offline = local_files_only
        encoder = MODELS.get(name, Encoder)()
        encoder.seen = loads.seen
        return encoder

    bars = SimpleNamespace(is_progress_bar_enabled=lambda: False, disable_progress_bar=lambda: None)
    hub_bars = SimpleNamespace(disable_progress_bars=nullcontext)
    for name, module in {
        "sentence_transformers": SimpleNamespace(SentenceTransformer=load, __version__="6.0.0"),
        "transformers.utils.logging": bars,
        "huggingface_hub": SimpleNamespace(snapshot_download=snapshot_download, utils=hub_bars),
    }.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setenv("HLDA_CACHE_DIR", str(home))
    monkeypatch.setattr(encoders, "_model", encoders.lru_cache(1)(encoders._model.__wrapped__))
    return loads
