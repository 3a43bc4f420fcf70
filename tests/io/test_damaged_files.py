"""The loader refuses damage with a ValueError, and what it accepts is safe to use.

HLDA_FUZZ_ROUNDS lengthens the fuzzing, as is worth doing on the sanitizer build.
"""

import io
import json
import os
import pickle
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from hlda import load
from hlda._io import archive

ROUNDS = int(os.environ.get("HLDA_FUZZ_ROUNDS", 200))
ODD_NUMBERS = [0, 1, -1, 2, 7, 255, 2**31 - 1, -(2**31), 2**62, 1e-300, 1e300, np.nan, np.inf]
ODD_JSON = [None, True, -1, 0, 2**70, 0.5, "", "auto", [], [[]], ["a", 1], {}, {"0": 0}]


@pytest.fixture(scope="module")
def original(tmp_path_factory, texts, quick):
    path = tmp_path_factory.mktemp("original") / "model.hlda"
    quick().fit(pd.Series(texts[:24])).set_labels({1: "one"}).save(path)
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "damaged.hlda"


def rezip(original, path, replacements, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(path, "w", compression) as new:
        for name in old.namelist():
            new.writestr(name, replacements.get(name, old.read(name)))


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not a model file"),
        (lambda content: pickle.dumps({}), "not a model file"),
        (lambda content: content[:-1], "cut short"),
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: content + bytes(100), "extra bytes"),
        (lambda content: content.replace(b'"one"', b'"two"'), "corrupt.*CRC"),
    ],
)
def test_damaged_bytes_are_named(original, path, damage, message):
    path.write_bytes(damage(original.read_bytes()))
    with pytest.raises(ValueError, match=f"damaged.hlda.*{message}"):
        load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": archive.VERSION + 1}, "newer.*upgrade"),
        ({"format": "other"}, "not a model file"),
        ({"n_terms": 10**12}, "n_terms"),
        ({"vocabulary": ["a"]}, "vocabulary has 1 terms"),
        ({"labels": {"999": "x"}}, "labels"),
        ({"arrays": ["parent"]}, "members"),
        ({"parameters": {"checkpoint": "elsewhere"}}, "sets checkpoint"),
        ({"parameters": {"colour": 1}}, "unknown parameters: colour"),
        ({"parameters": {"eta": -1}}, "eta must be"),
    ],
)
def test_a_bad_header_is_named(original, path, changes, message):
    header, _ = archive.read(original)
    rezip(original, path, {"model.json": json.dumps({**header, **changes})})
    with pytest.raises(ValueError, match=message):
        load(path)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("parent", lambda a: np.arange(len(a), dtype=a.dtype), "parent links"),
        ("parent", lambda a: np.minimum(a, 0), "above the last level"),
        ("parent", lambda a: np.arange(-1, len(a) - 1, dtype=a.dtype), "below the last level"),
        ("parent", lambda a: a.astype(float), "has type float64"),
        ("parent", lambda a: a.astype(object), "plain numbers"),
        ("n_documents", lambda a: a + 1, "add up"),
        ("counts/indices", lambda a: a + 1000, "out of range"),
        ("counts/indices", np.zeros_like, "not increasing"),
        ("counts/indptr", lambda a: a[::-1], "into rows"),
        ("counts/data", lambda a: a * np.nan, "out of range"),
        ("profiles/data", lambda a: a[1:], "shape"),
        ("priors/eta", np.zeros_like, "out of range"),
        ("answers/topic", lambda a: a + 99, "out of range"),
        ("answers/n_rows", np.zeros_like, "more rows"),
        ("placer/topic", lambda a: a[1:], "shape"),
        ("placer/topic", np.zeros_like, "sends a leaf to a branch"),
    ],
)
def test_a_bad_array_is_named(original, path, name, damage, message):
    _, arrays = archive.read(original)
    rezip(original, path, {f"{name}.npy": npy(damage(arrays[name]))})
    with pytest.raises(ValueError, match=message):
        load(path)


def test_declared_sizes_are_not_trusted(original, path):
    claim = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        claim, {"descr": "<i4", "fortran_order": False, "shape": (10**15,)}
    )
    rezip(original, path, {"parent.npy": claim.getvalue()})
    with pytest.raises(ValueError, match="oversized"):
        load(path)
    rezip(original, path, {"parent.npy": bytes(10**6)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed"):
        load(path)
    rezip(original, path, {"model.json": "[" * 10**5})
    with pytest.raises(ValueError, match="corrupt"):
        load(path)


def test_fuzzed_bytes_are_refused_or_harmless(original, path):
    rng, content = np.random.default_rng(0), original.read_bytes()
    expected, n_refused = load(original).components_, 0
    for _ in range(ROUNDS):
        damaged = bytearray(content)
        start = rng.choice([0, content.index(b"PK\x01\x02")])  # often, the ZIP directory
        for position in rng.integers(start, len(content), rng.integers(1, 4)):
            damaged[position] = rng.integers(256)
        path.write_bytes(damaged)
        try:
            model = load(path)
        except ValueError:
            n_refused += 1
        else:
            np.testing.assert_array_equal(model.components_, expected)
    assert n_refused > ROUNDS / 2


def mutate_json(value, rng):
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.1:
        return ODD_JSON[rng.integers(len(ODD_JSON))]
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key, mutated = keys[rng.integers(len(keys))], value.copy()
    if rng.random() < 0.1:
        del mutated[key]
    else:
        mutated[key] = mutate_json(value[key], rng)
    return mutated


def mutate_array(array, rng):
    kind, flat = rng.integers(8), array.ravel().copy()
    if kind == 0 or not flat.size:
        return npy([flat[1:], np.tile(flat, 2), flat[None], flat.astype("i1")][rng.integers(4)])
    if kind == 1:
        content = bytearray(npy(array))
        content[rng.integers(80)] = rng.integers(128)
        return bytes(content)
    flat[rng.integers(flat.size)] = np.array(ODD_NUMBERS[rng.integers(len(ODD_NUMBERS))]).astype(
        flat.dtype
    )
    return npy(flat.reshape(array.shape))


def test_fuzzed_contents_with_valid_checksums_are_refused_or_usable(original, path, texts):
    rng, (header, arrays) = np.random.default_rng(0), archive.read(original)
    n_loaded = 0
    for _ in range(ROUNDS):
        with warnings.catch_warnings(action="ignore"):
            if rng.random() < 0.3:
                rezip(original, path, {"model.json": json.dumps(mutate_json(header, rng))})
            else:
                name = rng.choice(list(arrays))
                rezip(original, path, {f"{name}.npy": mutate_array(arrays[name], rng)})
            try:
                model = load(path)
            except ValueError:
                continue
            n_loaded += 1
            assert str(model.tree_)
            every_term = np.ones((1, model.n_features_in_))
            assert np.isfinite(model.set_params(sparse_output=False).transform(every_term)).all()
            with suppress(ValueError):
                model.prune(max_leaves=2).partial_fit(texts[:3])
            with suppress(ValueError):
                model.set_params(warm_start=True, max_iter=1).fit(texts[:24])
    assert 0 < n_loaded < ROUNDS
