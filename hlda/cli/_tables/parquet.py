"""Parquet, with a row group for each batch."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, BinaryIO

from hlda._utils.arguments import require
from hlda.cli._tables.cells import Table, cells_of, encodable, is_fraction, is_text


def write_parquet(batches: Iterable[Table], file: BinaryIO) -> None:
    arrow, parquet = (require(name, extra="parquet") for name in ("pyarrow", "pyarrow.parquet"))

    def as_array(column: Any) -> Any:
        if is_text(column):
            return arrow.array(map(encodable, column), arrow.string())
        kind = arrow.float64() if is_fraction(column) else arrow.int64()
        return arrow.array(cells_of(column), kind)

    with ExitStack() as stack:
        writer = None
        for batch in batches:
            table = arrow.table({encodable(name): as_array(batch[name]) for name in batch})
            writer = writer or stack.enter_context(parquet.ParquetWriter(file, table.schema))
            writer.write_table(table)
