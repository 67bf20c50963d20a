"""Rows in memory: dicts, solutions, a pandas DataFrame or a Hugging Face Dataset.

Both libraries are known by what they can do, so neither is imported.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.record import Record
from misstep.solution import Solution
from misstep.verdict import RowIndex

_ROWS_AT_ONCE = 1_024


def is_table(value: object) -> bool:
    return _is_data_frame(value) or hasattr(type(value), "features") or isinstance(value, list)


def _is_data_frame(value: object) -> bool:
    return hasattr(type(value), "iloc") and hasattr(type(value), "columns")


class InMemory:
    name = "the input"
    path: Path | None = None

    def __init__(self, rows: Any) -> None:
        if not isinstance(rows, Iterable):
            raise InputError(f"The input is a path, records or a table, not {rows!r:.60}.")
        if isinstance(rows, list) and rows and isinstance(rows[0], Mapping):
            splits = [name for name, value in rows[0].items() if hasattr(type(value), "features")]
            if splits:
                raise InputError(f'Give one split of the data set, such as dataset["{splits[0]}"].')
        self._rows: Any = rows.with_format(None) if hasattr(rows, "with_format") else rows
        self.is_data_frame = _is_data_frame(rows)

    def records(self) -> Iterator[Record]:
        labels = self._rows.index.tolist() if self.is_data_frame else []
        for number, row in enumerate(self._each(), 1):
            entries = row.to_dict() if isinstance(row, Solution) else _plain(row)
            record = Record.or_fault(f"Record {number}", entries)
            if self.is_data_frame:
                record.index = RowIndex(labels[number - 1], tuple(self._rows.index.names))
            yield record

    def _each(self) -> Iterator[Any]:
        if not self.is_data_frame:
            yield from self._rows
            return
        frame = self._frame()
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = frame.iloc[start : start + _ROWS_AT_ONCE]
            yield from rows.astype(object).where(rows.notna(), None).to_dict("records")

    def _frame(self) -> Any:
        """An index with a name is a column like any other."""
        names = [n for n in self._rows.index.names if n is not None and n not in self._rows.columns]
        return (self._rows.reset_index(names) if names else self._rows).rename(columns=str)

    def schema(self) -> Any:
        if self.is_data_frame:
            import pyarrow

            return pyarrow.Schema.from_pandas(self._frame(), preserve_index=False)
        return getattr(getattr(self._rows, "features", None), "arrow_schema", None)


def _plain(value: Any) -> Any:
    """With NumPy's arrays and numbers as Python's own."""
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else value
