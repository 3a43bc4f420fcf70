"""The container of a model file: an uncompressed ZIP of one JSON header and .npy arrays."""

from __future__ import annotations

import io
import json
import math
import os
import tokenize
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from hlda._utils.files import StrPath, replacing

FORMAT = "scikit-hlda"
VERSION = 3
_HEADER = "model.json"
_END_RECORD_SIZE = 22  # of a ZIP file with no comment
# What zipfile, json and NumPy's header parser raise on damaged bytes.
_DAMAGE = (
    zipfile.BadZipFile,
    tokenize.TokenError,
    EOFError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
)


def write(path: StrPath, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    header = {"format": FORMAT, "version": VERSION, "arrays": list(arrays), **header}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(
                    member, np.asarray(array, order="C"), version=(1, 0), allow_pickle=False
                )


def read(path: StrPath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays. No size that the file declares is trusted."""
    with open(os.fspath(path), "rb") as file:
        size = _check_ends(file)
        try:
            with zipfile.ZipFile(file) as archive:
                _check_members(archive, size)
                header = _read_header(archive)
                names = header["arrays"]
                return header, {name: _read_array(archive, name) for name in names}
        except _DAMAGE as error:
            raise ValueError(f"it is corrupt ({error})") from error


def _check_ends(file: BinaryIO) -> int:
    if file.read(4) != b"PK\x03\x04":
        raise ValueError("it is not a model file")
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - _END_RECORD_SIZE, 0))
    if file.read(4) != b"PK\x05\x06":
        raise ValueError("it is cut short, or has extra bytes at its end")
    return size


def _check_members(archive: zipfile.ZipFile, file_size: int) -> None:
    members = archive.infolist()
    if _HEADER not in archive.namelist():
        raise ValueError(f"it is not a model file: it has no {_HEADER}")
    if any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError("it has compressed members, which could expand to any size")
    if sum(max(member.file_size, member.compress_size) for member in members) > file_size:
        raise ValueError("it is oversized: its members claim more bytes than the file has")
    if not all(0 <= member.header_offset < file_size for member in members):
        raise ValueError("it is corrupt: a member lies outside the file")


def _read_header(archive: zipfile.ZipFile) -> dict[str, Any]:
    try:
        header = json.loads(archive.read(_HEADER))
    except ValueError as error:
        raise ValueError(f"{_HEADER} is not JSON ({error})") from error
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError(f"it is not a model file: its format is not {FORMAT!r}")
    version, names = header.get("version"), header.get("arrays")
    if type(version) is not int or version < 1:
        raise ValueError("its format version is not a positive integer")
    if version > VERSION:
        raise ValueError(
            f"it has format version {version}, newer than version {VERSION} that this release "
            "reads; upgrade scikit-hlda"
        )
    listed = [f"{name}.npy" for name in names] if isinstance(names, list) else None
    members = archive.namelist()
    if listed is None or sorted([_HEADER, *listed]) != sorted(set(members)):
        raise ValueError("it is corrupt: its members are not the arrays that its header lists")
    return header


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    content = archive.read(f"{name}.npy")
    stream = io.BytesIO(content)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError(f"array {name!r} is not in version 1.0 of the .npy format")
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biuf" or is_fortran:
        raise ValueError(f"array {name!r} is not of plain numbers in row order")
    n_bytes = len(content) - stream.tell()
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != n_bytes:
        raise ValueError(
            f"array {name!r} is oversized or cut short: it claims shape {shape} and has "
            f"{n_bytes} bytes"
        )
    array = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
    return array.astype(dtype.newbyteorder("="))
