"""Inspect's .eval logs → records. Such a log is a ZIP file with a JSON file for each sample."""

import json
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from misstep.errors import InputError
from misstep.inputs.formats.limits import MAX_ROW, too_large
from misstep.inputs.record import Record

_SAMPLE = re.compile(r"samples/(.*)_epoch_(\d+)\.json")
_DIGITS = 20


def records(path: Path, name: str) -> Iterator[Record]:
    """In Inspect's own order: by epoch, and then by id."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(path) as log:
            # A sample that was tried again is there twice, and its name leads to the later.
            samples = filter(None, map(_SAMPLE.fullmatch, set(log.namelist())))
            for sample in sorted(samples, key=lambda each: (int(each[2]), each[1].zfill(_DIGITS))):
                where = f"{name}, {sample[0]}"
                if log.getinfo(sample[0]).file_size > MAX_ROW:
                    yield Record.broken(where, too_large(where), "…")
                else:
                    yield Record.or_fault(where, json.loads(log.read(sample[0])))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, ValueError) as error:
        raise InputError(f"{name} is not a readable Inspect log: {error}") from None
