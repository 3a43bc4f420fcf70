"""Parquet, by pyarrow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hlda.readers._columns import INDEX
from hlda.readers._corpus import PIECE_ROWS, Corpus
from hlda.readers._file import BLOCK_BYTES, InputFile, Options
from hlda.readers._records import Record, read_records


def read_parquet(file: InputFile, options: Options) -> Iterator[Corpus]:
    return read_records(file, _records(file), options)


def _records(file: InputFile) -> Iterator[Record]:
    from hlda._utils.arguments import require  # loads NumPy

    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    stream, size = file.seekable
    with file.blaming("Parquet", "Save it again, or as CSV."):
        table = parquet.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        # A row that repeats takes no room in the file, but its id does in memory.
        file.check_unpacked(sum(g.total_byte_size + 64 * g.num_rows for g in groups), size)
        names = [
            INDEX if name == "__index_level_0__" else name for name in table.schema_arrow.names
        ]
        n_unpacked = 0
        for batch in table.iter_batches(PIECE_ROWS, use_threads=False):
            n_unpacked += batch.nbytes
            file.check_unpacked(n_unpacked, size)
            columns = [_values(arrow, column) for column in batch.columns]
            yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _values(arrow: Any, column: Any) -> list[Any]:
    if arrow.types.is_timestamp(column.type):  # Python's dates have no nanoseconds
        column = column.cast(arrow.timestamp("us", column.type.tz), safe=False)
    return column.to_pylist()
