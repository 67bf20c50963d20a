"""Rows → a JSON Lines or Parquet file, which appears only once it is whole."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from misstep.errors import InputError
from misstep.inputs.formats.files import COMPRESSIONS, kind_of
from misstep.inputs.record import Record
from misstep.inputs.sources import Part
from misstep.support import jsonl

_COLUMN = "misstep"
_ROWS_AT_ONCE = 1_024


class Writer(Protocol):
    def write(self, columns: Mapping[str, Any], decision: dict[str, Any]) -> None: ...

    def close(self) -> None: ...


def checked_target(given: str | Path, taken: Sequence[Path]) -> Path:
    """`taken` are the input's files and folders, and the run folder."""
    path = Path(given).expanduser()
    for other in taken:
        is_same_file = path.exists() and other.exists() and path.samefile(other)
        if is_same_file or path.resolve().is_relative_to(other.resolve()):
            raise InputError(f"{path} would be written over or into {other}. Choose another name.")
    if path.is_dir() or not (_is_parquet(path) or kind_of(path) in (".jsonl", ".ndjson")):
        raise InputError(f"{path} must be a file whose name ends in .jsonl or .parquet.")
    return path


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def writer(path: Path, schema: Any, files: ExitStack) -> Writer:
    """Its file takes the path's place when `files` closes without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = files.enter_context(jsonl.drafted(path))
    opened: Writer = _Parquet(draft, schema) if _is_parquet(path) else _Lines(draft, path)
    return files.enter_context(closing(opened))


def _set_aside(names: Iterable[str]) -> str:
    """The new name of a "misstep" column that the input has already."""
    name, taken = f"input_{_COLUMN}", set(names)
    while name in taken:
        name = f"input_{name}"
    return name


class _Lines:
    def __init__(self, draft: Path, path: Path) -> None:
        if compression := COMPRESSIONS.get(path.suffix.lower()):
            import pyarrow

            self._file = pyarrow.output_stream(draft, compression=compression)
        else:
            self._file = draft.open("wb")

    def write(self, columns: Mapping[str, Any], decision: dict[str, Any]) -> None:
        row = {_set_aside(columns) if k == _COLUMN else k: value for k, value in columns.items()}
        self._file.write(jsonl.encode(row | {_COLUMN: decision}))

    def close(self) -> None:
        self._file.close()


class _Parquet:
    def __init__(self, draft: Path, schema: Any) -> None:
        import pyarrow
        import pyarrow.parquet

        text, yes_or_no = pyarrow.string(), pyarrow.bool_()
        one = {"id": text, "kept": yes_or_no, "reason": text, "detail": text}
        one |= {"first_error": pyarrow.int64(), "final_answer": text, "answer_correct": yes_or_no}
        whole = one | {"solutions": pyarrow.list_(pyarrow.struct(one)), "raw": text}
        self._set_aside = _set_aside(schema.names)
        if _COLUMN in schema.names:
            index = schema.get_field_index(_COLUMN)
            schema = schema.set(index, schema.field(index).with_name(self._set_aside))
        self._schema = schema.append(pyarrow.field(_COLUMN, pyarrow.struct(whole)))
        self._rows: list[dict[str, Any]] = []
        try:
            self._file = pyarrow.parquet.ParquetWriter(draft, self._schema)
        except pyarrow.ArrowNotImplementedError as error:
            raise _unfit(error) from None

    def write(self, columns: Mapping[str, Any], decision: dict[str, Any]) -> None:
        if "raw" in decision:
            decision = decision | {
                "raw": decision["raw"].encode(errors="backslashreplace").decode()
            }
            columns = columns if self._fits(columns) else {}
        self._rows.append({**columns, self._set_aside: columns.get(_COLUMN), _COLUMN: decision})
        if len(self._rows) == _ROWS_AT_ONCE:
            self._flush()

    def _fits(self, columns: Mapping[str, Any]) -> bool:
        import pyarrow

        try:
            pyarrow.Table.from_pylist([{**columns, _COLUMN: None}], self._schema)
        except (pyarrow.ArrowException, OverflowError, TypeError, UnicodeError):
            return False
        return True

    def _flush(self) -> None:
        import pyarrow

        rows, self._rows = self._rows, []
        try:
            table = pyarrow.Table.from_pylist(rows, self._schema)
        except (pyarrow.ArrowException, TypeError) as error:
            raise _unfit(error) from None
        self._file.write_table(table)

    def close(self) -> None:
        if self._rows:
            self._flush()
        self._file.close()


def schema_for(parts: Sequence[Part], records: Iterable[Record], targets: Iterable[Path]) -> Any:
    """The input's own column types, or those of its values. None if no Parquet is written."""
    if not any(map(_is_parquet, targets)):
        return None
    import pyarrow

    unify = partial(pyarrow.unify_schemas, promote_options="permissive")
    try:
        declared = [part.schema() for part in parts]
        if declared and all(schema is not None for schema in declared):
            return unify(declared)
        schema, rows = pyarrow.schema([]), (r.as_given for r in records if not r.fault)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            schema = unify([schema, pyarrow.schema(list(pyarrow.array(batch).type))])
    except (pyarrow.ArrowException, OverflowError, TypeError, UnicodeError) as error:
        raise _unfit(error) from None
    return schema


def _unfit(error: Exception) -> InputError:
    return InputError(f"The input's columns do not fit Parquet ({error}). Write .jsonl instead.")
