"""The largest row that is read, so that memory stays bounded whatever a file unpacks to."""

from collections.abc import Iterator
from typing import IO

from misstep.errors import InputError

MAX_ROW = 64_000_000
"""In characters. A row may hold hundreds of long solutions."""

_SKIPPED_AT_ONCE = 1 << 20


def too_large(where: str) -> InputError:
    return InputError(f"{where}: the row has over {MAX_ROW:,} characters, which is the limit.")


def bounded_lines(file: IO[str]) -> Iterator[str]:
    """Of a line past the limit, only a beginning that is itself past the limit."""
    while line := file.readline(MAX_ROW + 1):
        yield line
        while line and not line.endswith(("\n", "\r")):
            line = file.readline(_SKIPPED_AT_ONCE)
