"""A file of any supported kind → records, as often as they are needed."""

import json
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from misstep.errors import InputError
from misstep.inputs import delimited
from misstep.inputs.record import Record, normal_name
from misstep.runs.format import is_run, output_of

_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{)')
_SPACE = re.compile(r"\s*")
_HEADING = r"[#*_ \t]*+(?:{})(?:[*_]*:[*_]*|[*_ \t]*$)"
_TITLE = re.compile(r"\s*+(?:#.*\s*+)*+")
_PROBLEM = re.compile(rf"^{_HEADING.format('problem|question')}", re.IGNORECASE | re.MULTILINE)
_SOLUTION = re.compile(rf"^{_HEADING.format('solution')}", re.IGNORECASE | re.MULTILINE)


class RecordFile:
    """The records of a file, or of standard input for "-".

    `expected` are field names that tell a table's header from a title above it.
    """

    def __init__(self, source: str | Path, expected: Iterable[str]) -> None:
        self._expected = frozenset(map(normal_name, expected))
        self._path = Path(source).expanduser()
        if is_run(self._path):
            self._path = source = output_of(self._path)
        self._suffix = self._path.suffix.lower()
        self.name = "standard input" if str(source) == "-" else str(source)
        if str(source) == "-":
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
        records = self._parquet() if self._suffix == ".parquet" else self._textual()
        first = next(records, None)
        if first is None:
            raise InputError(f"{self.name} holds no records.")
        return chain([first], records)

    def _textual(self) -> Iterator[Record]:
        if self._suffix in (".xlsx", ".xls", ".ods"):
            raise InputError(f"{self.name} is a workbook. Save the sheet as CSV (UTF-8).")
        try:
            with self._path.open(encoding="utf-8-sig") as file:
                head = file.read(1 << 16)
                file.seek(0)
                if "\0" in head:
                    raise UnicodeError
                if not head.strip() and len(head) < 1 << 16:
                    return
                if self._suffix in (".jsonl", ".ndjson", ".json") or _JSON_START.match(head):
                    yield from self._json(file, head.lstrip().partition("\n")[0].strip())
                elif self._suffix in (".csv", ".tsv") or (
                    self._suffix != ".md" and delimited.is_table(head, self._expected)
                ):
                    yield from delimited.records(file, self.name, head, self._expected)
                else:
                    yield self._one_solution(file.read())
        except UnicodeError:
            raise InputError(
                f"{self.name} is not UTF-8 text. Save it as UTF-8, and not compressed. "
                "A Parquet file's name must end in .parquet."
            ) from None

    def _json(self, file: IO[str], first_line: str) -> Iterator[Record]:
        if self._suffix == ".json" or first_line == "{" or first_line.startswith("["):
            yield from self._json_document(file.read())
            return
        for number, line in enumerate(file, 1):
            if line.strip():
                value, end = self._decode(line.strip(), 0, number)
                if end < len(line.strip()):
                    raise InputError(
                        f"{self.name}, line {number}: more text follows the JSON value. "
                        "JSON Lines has one object a line, with no commas between them."
                    )
                yield Record(f"{self.name}, line {number}", value)

    def _json_document(self, text: str) -> Iterator[Record]:
        """An array, one object, or objects that follow each other."""
        position, line, counted = 0, 1, 0
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            line += text.count("\n", counted, space.end())
            counted = space.end()
            value, position = self._decode(text, counted, 1)
            if isinstance(value, dict) and self._expected.isdisjoint(map(normal_name, value)):
                lists = [v for v in value.values() if v and isinstance(v, list)]
                value = lists[0] if len(lists) == 1 and isinstance(lists[0][0], dict) else value
            if isinstance(value, list):
                for number, item in enumerate(value, 1):
                    yield Record(f"{self.name}, record {number}", item)
            else:
                yield Record(f"{self.name}, line {line}", value)

    def _decode(self, text: str, start: int, first_line: int) -> tuple[Any, int]:
        try:
            return json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            advice = " Write a backslash as \\\\." if "escape" in error.msg else ""
            raise InputError(
                f"{self.name}, line {first_line + error.lineno - 1}: not valid JSON "
                f"({error.msg.removesuffix(' at')} at column {error.colno}).{advice}"
            ) from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{self.name}, line {first_line}: JSON nested too deeply, or a number too long."
            ) from None

    def _parquet(self) -> Iterator[Record]:
        import pyarrow
        import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(
                self._path, buffer_size=1 << 20, pre_buffer=False
            ) as file:
                batches = file.iter_batches(batch_size=256, use_threads=False)
                rows = chain.from_iterable(batch.to_pylist() for batch in batches)
                for number, row in enumerate(rows, 1):
                    yield Record(f"{self.name}, row {number}", row)
        except (pyarrow.ArrowException, OSError) as error:
            raise InputError(f"{self.name} is not a readable Parquet file: {error}") from None

    def _one_solution(self, text: str) -> Record:
        problem = _PROBLEM.search(text)
        solution = _SOLUTION.search(text, problem.end()) if problem else None
        # Only a title may stand above the problem; anything else makes it part of the solution.
        if problem and solution and _TITLE.fullmatch(text, 0, problem.start()):
            statement = text[problem.end() : solution.start()].strip()
            return Record(self.name, {"problem": statement, "solution": text[solution.end() :]})
        return Record(self.name, {"solution": text})
