"""Parquet files → records."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.formats.limits import MAX_ROW, too_large
from misstep.inputs.record import Record


def records(path: Path, name: str) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                if group.total_byte_size > MAX_ROW * max(group.num_rows, 1):
                    raise too_large(name)
            batches = file.iter_batches(batch_size=256, use_threads=False)
            rows = chain.from_iterable(batch.to_pylist() for batch in batches)
            for number, row in enumerate(rows, 1):
                yield Record(f"{name}, row {number}", row)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from None


def schema(path: Path) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.read_schema(path)
