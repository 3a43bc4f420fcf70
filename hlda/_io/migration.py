"""Brings the header of an older model file up to the present format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def migrated(header: Mapping[str, Any]) -> Mapping[str, Any]:
    if header["version"] == 1:
        reading = reading_of_release_1(header.get("text_columns"), header.get("id_column"))
        header = {**header, "version": 2, "reading": reading, "descriptions": {}}
    return header


def reading_of_release_1(text_columns: Any, id_column: Any) -> dict[str, Any]:
    given = {"text_column": text_columns or None, "id_column": id_column}
    return {name: value for name, value in given.items() if value is not None}
