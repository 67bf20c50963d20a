"""A file of any supported kind → records, as often as they are needed."""

import io
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from misstep.errors import InputError
from misstep.inputs import delimited, documents, inspect_logs, json_records
from misstep.inputs.limits import MAX_ROW, too_large
from misstep.inputs.record import Names, NoRecordsError, Record
from misstep.runs.folder import output_of
from misstep.runs.format import is_run

_JSON = (".jsonl", ".ndjson", ".json")
TABLES = (*_JSON, ".parquet", ".csv", ".tsv", ".eval")
DOCUMENTS = (".md", ".txt")
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}

_HEAD = 1 << 16
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{)')
_OBJECT_A_LINE = re.compile(r'\s*\{\s*".*\}[ \t]*\n\s*\{')


def kind_of(path: Path) -> str:
    """The ending that says how it is read: ".jsonl" for A.JSONL.gz."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class RecordFile:
    """The records of a file, or of standard input for "-"."""

    def __init__(self, source: str | Path, names: Names) -> None:
        self._names = names
        self._path = Path(source).expanduser()
        if is_run(self._path):
            self._path = source = output_of(self._path)
        self._kind, self._compression = (
            kind_of(self._path),
            COMPRESSIONS.get(self._path.suffix.lower()),
        )
        self.name = "standard input" if str(source) == "-" else str(source)
        self.path = None if str(source) == "-" else self._path
        if self.path is None:
            self._spool(sys.stdin.buffer)
        elif self._path.is_dir():
            raise InputError(f"{source} is a folder. Name a file in it.")
        elif not self._path.exists():
            raise InputError(f"{source}: no such file.")
        elif not self._path.is_file():
            with self._path.open("rb") as pipe:
                self._spool(pipe)

    def _spool(self, stream: IO[bytes]) -> None:
        # A pipe can be read only once, and every input is checked whole before it is judged.
        with tempfile.NamedTemporaryFile(prefix="misstep-", delete=False) as copy:
            self._path = Path(copy.name)
            weakref.finalize(self, self._path.unlink, missing_ok=True)
            shutil.copyfileobj(stream, copy)

    def __iter__(self) -> Iterator[Record]:
        """Its records, of which there must be some, and all sound."""
        record = None
        for record in self.records():
            if record.fault:
                raise record.fault
            yield record
        if record is None:
            raise NoRecordsError(f"{self.name} holds no records.")

    def records(self) -> Iterator[Record]:
        if self._kind in (".xlsx", ".xls", ".ods"):
            raise InputError(f"{self.name} is a workbook. Save the sheet as CSV (UTF-8).")
        if self._kind == ".arrow":
            raise InputError(
                f"{self.name} is not read as it is. Convert it with Dataset.to_parquet."
            )
        try:
            if self._kind == ".eval":
                yield from inspect_logs.records(self._path, self.name)
            else:
                yield from self._parquet() if self._kind == ".parquet" else self._textual()
        except UnicodeError:
            raise InputError(
                f"{self.name} is not UTF-8 text. Save it as UTF-8. A file's name must end in "
                ".parquet, .gz or .zst if that is what it is."
            ) from None
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror or error}") from None

    def _open(self, errors: str = "strict") -> IO[str]:
        """With its line ends as they are, since a table's cell may hold some."""
        if self._compression is None:
            return self._path.open(encoding="utf-8-sig", errors=errors, newline="")
        import pyarrow

        stream = pyarrow.input_stream(self._path, compression=self._compression)
        return io.TextIOWrapper(stream, encoding="utf-8-sig", errors=errors, newline="")

    def _textual(self) -> Iterator[Record]:
        with self._open("replace") as file:
            head = _with_plain_line_ends(file.read(_HEAD))
        if "\0" in head:
            raise UnicodeError
        if not head.strip() and len(head) < _HEAD:
            return
        is_json = self._kind in _JSON or bool(_JSON_START.match(head))
        if is_json and self._has_lines(head):
            with self._open("surrogateescape") as file:
                yield from json_records.lines(file, self.name)
            return
        with self._open() as file:
            if is_json:
                yield from json_records.document(file, self.name, self._names)
            elif self._kind in (".csv", ".tsv") or (
                self._kind != ".md" and delimited.is_table(head, self._names.known)
            ):
                yield from delimited.records(file, self.name, head, self._names.known)
            elif len(text := file.read(MAX_ROW + 1)) > MAX_ROW:
                raise too_large(self.name)
            else:
                text = _with_plain_line_ends(text)
                yield from documents.records(text, self.name)

    def _has_lines(self, head: str) -> bool:
        if self._kind == ".json":
            return bool(_OBJECT_A_LINE.match(head))
        first_line = head.lstrip().partition("\n")[0].strip()
        return first_line != "{" and not first_line.startswith("[")

    def schema(self) -> Any:
        import pyarrow.parquet

        return pyarrow.parquet.read_schema(self._path) if self._kind == ".parquet" else None

    def _parquet(self) -> Iterator[Record]:
        import pyarrow
        import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(
                self._path, buffer_size=1 << 20, pre_buffer=False
            ) as file:
                for group in map(file.metadata.row_group, range(file.num_row_groups)):
                    if group.total_byte_size > MAX_ROW * max(group.num_rows, 1):
                        raise too_large(self.name)
                batches = file.iter_batches(batch_size=256, use_threads=False)
                rows = chain.from_iterable(batch.to_pylist() for batch in batches)
                for number, row in enumerate(rows, 1):
                    yield Record(f"{self.name}, row {number}", row)
        except (pyarrow.ArrowException, OSError) as error:
            raise InputError(f"{self.name} is not a readable Parquet file: {error}") from None
