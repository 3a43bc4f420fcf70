"""Vectors are kept on disk, within a bound, without their texts."""

import os
import shutil
import stat

import numpy as np
import pytest
from synonyms import Encoder, install_library, make_texts

from hlda import encoders
from hlda._utils.cache import Cache

TEXTS = make_texts(200)


@pytest.fixture
def loads(monkeypatch):
    return install_library(monkeypatch)


def as_in_a_new_process():
    from hlda._input import encoders

    encoders._model.cache_clear()


def test_placing_after_a_fit_encodes_only_new_texts_and_loads_nothing(loads, quick):
    model = quick(encoder="mini").fit(TEXTS)
    expected = model.transform(TEXTS, embeddings=encoders.encode(TEXTS, Encoder()))
    as_in_a_new_process()
    np.testing.assert_allclose(model.transform(TEXTS), expected, atol=1e-6)
    assert loads == ["mini"] and sorted(loads.seen) == sorted(TEXTS)
    model.predict([TEXTS[0], "zqa new"])
    assert loads.seen[len(TEXTS) :] == ["zqa new"]


def test_each_encoder_and_each_state_of_a_folder_has_its_own_vectors(loads, tmp_path):
    first, other = (encoders.encode(TEXTS, name) for name in ("mini", "someone/other"))
    np.testing.assert_allclose(np.roll(first, 1, axis=1), other, atol=1e-6)
    for settings, n_encoded in ("{}", 600), (None, 600), ("{ }", 800):
        if settings:
            (tmp_path / "config.json").write_text(settings)
        as_in_a_new_process()
        encoders.encode(TEXTS, tmp_path)
        assert len(loads.seen) == n_encoded


def test_the_cache_holds_no_text_is_private_and_can_be_deleted(loads):
    first = encoders.encode([*TEXTS, "half a pair \ud83d"], "mini")
    path = encoders.cache_folder() / "vectors.sqlite"
    assert first[0].tobytes() in path.read_bytes() and b"zqa zq" not in path.read_bytes()
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600
    shutil.rmtree(encoders.cache_folder())
    np.testing.assert_array_equal(encoders.encode(TEXTS, "mini"), first[:-1])
    assert len(loads.seen) == 2 * len(TEXTS) + 1


def test_the_oldest_entries_make_room(loads, monkeypatch):
    monkeypatch.setenv("HLDA_CACHE_MB", "1")
    cache, keys = Cache("vectors", "mini"), [*map(str, range(2000))]
    for start in range(0, len(keys), 100):
        cache.put(dict.fromkeys(keys[start : start + 100], bytes(1536)))
        assert (encoders.cache_folder() / "vectors.sqlite").stat().st_size <= 10**6
    kept = [key for key, _ in cache.get(keys)]
    assert len(kept) > 400 and kept == keys[-len(kept) :]


def test_a_size_of_zero_keeps_nothing_and_a_bad_one_is_named(loads, monkeypatch):
    monkeypatch.setenv("HLDA_CACHE_MB", "0")
    encoders.encode(TEXTS, "mini")
    assert not (encoders.cache_folder() / "vectors.sqlite").exists()
    monkeypatch.setenv("HLDA_CACHE_MB", "1G")
    with pytest.raises(ValueError, match="HLDA_CACHE_MB must be a whole number; got '1G'"):
        encoders.encode(TEXTS, "mini")


@pytest.mark.parametrize("spoilt", ["vectors.sqlite", "."])
def test_a_cache_that_cannot_be_used_costs_only_time(loads, monkeypatch, tmp_path, spoilt):
    monkeypatch.setenv("HLDA_CACHE_DIR", str(tmp_path / "cache"))
    path = tmp_path / "cache" / spoilt
    path.parent.mkdir(exist_ok=True)
    path.write_text("not a database " * 100)
    with pytest.warns(UserWarning, match="cannot be used") as warned:
        vectors = encoders.encode(TEXTS, "mini")
    assert len(warned) == 1
    np.testing.assert_array_equal(vectors, encoders.encode(TEXTS, Encoder()))
