"""CSV and its relatives → records."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple

from misstep.errors import InputError
from misstep.inputs.formats.limits import MAX_ROW, bounded_lines, too_large
from misstep.inputs.record import Record, normal_name, quoted

_SEPARATORS = ",\t;|"
_ROWS_SEARCHED = 30


class _Header(NamedTuple):
    known: int
    width: int
    row: int
    separator: str


def _header(head: str, expected: frozenset[str]) -> _Header:
    """The row and separator that give the most expected names, and then the most columns."""
    csv.field_size_limit(MAX_ROW)
    candidates = []
    for separator in _SEPARATORS:
        reader = csv.reader(
            io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True
        )
        for index, row in enumerate(islice(reader, _ROWS_SEARCHED)):
            names = [normal_name(cell) for cell in row if cell.strip()]
            if names:
                known = len(expected.intersection(names))
                candidates.append(_Header(known, len(names), index, separator))
    return max(
        candidates,
        key=lambda header: (header.known, header.width > 1, -header.row, header.width),
        default=_Header(0, 0, 0, ","),
    )


def is_table(head: str, expected: frozenset[str]) -> bool:
    """Whether text of unknown kind starts like a table with the expected columns."""
    header = _header(head, expected)
    names_only = re.match(r"[\w\"]+(?:[,;\t][\w\"]+)+\n", head) and header.known
    return bool(names_only) or (header.known >= 2 and header.separator != "|")


def records(file: IO[str], name: str, head: str, expected: frozenset[str]) -> Iterator[Record]:
    header = _header(head, expected)
    # A space after the separator belongs to the cell, unless the file sets all its cells apart so.
    separator, names = re.escape(header.separator), head.splitlines()[header.row : header.row + 1]
    unquoted = re.sub(rf'(?m)(^|{separator})"(?:[^"]|"")*+"', r"\1", head)
    is_spaced = re.search(f'{separator} +"', unquoted) or re.search(f"{separator} ", "".join(names))
    lines = _lines(file, name)
    reader = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=bool(is_spaced), strict=True
    )
    line = 1
    try:
        columns = [cell.strip() for cell in next(islice(reader, header.row, None))]
        if repeated := {c for c in columns if normal_name(c) in expected and columns.count(c) > 1}:
            raise InputError(f"{name}: the column {quoted(sorted(repeated))} occurs twice.")
        line = reader.line_num + 1
        # As pandas names them: note, note.1.
        keys = [
            f"{c}.{n}" if c and (n := columns[:i].count(c)) else c for i, c in enumerate(columns)
        ]
        for row in reader:
            cells = [re.sub(r"\r\n?", "\n", cell).strip() for cell in row]
            where, line = f"{name}, line {line}", reader.line_num + 1
            if not any(cells) or cells == columns:
                continue
            if any(cells[len(columns) :]) or expected.intersection(
                map(normal_name, columns[len(cells) :])
            ):
                fault = InputError(
                    f"{where}: {len(cells)} cells under {len(columns)} columns. A cell that holds "
                    f"{header.separator!r} or a line break must be in double quotes."
                )
                yield Record.broken(where, fault, header.separator.join(row))
                continue
            record = Record(where, {c: cell for c, cell in zip(keys, cells, strict=False) if c})
            record.as_given = {
                key or f"Unnamed: {number}": cell
                for number, (key, cell) in enumerate(zip(keys, row, strict=False))
                if key or cell
            }
            record.may_have_decimal_commas = header.separator == ";"
            yield record
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_large(f"{name}, line {line}") from None
        raise InputError(
            f"{name}, line {line}: a quote is misplaced or unclosed. A cell that holds a quote "
            'must itself be in quotes, with the inner ones doubled: "say ""six""".'
        ) from None


def _lines(file: IO[str], name: str) -> Iterator[str]:
    for number, line in enumerate(bounded_lines(file), 1):
        if len(line) > MAX_ROW:
            raise too_large(f"{name}, line {number}")
        yield line
