"""Whatever is given as input → its parts: files, a folder's shards, or rows in memory."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from misstep.errors import InputError
from misstep.inputs.formats.documents import Typed
from misstep.inputs.formats.files import COMPRESSIONS, DOCUMENTS, TABLES, RecordFile, kind_of
from misstep.inputs.formats.memory import InMemory, is_table
from misstep.inputs.record import Names, Record, quoted
from misstep.runs.format import is_run
from misstep.support.tables import counted

Source = str | os.PathLike[str] | Iterable[Any] | Typed
"""A path, records, a DataFrame or a Dataset; or a list of those."""

# What lies beside the shards of a data set, or the samples of a harness.
_ABOUT_THE_DATA = re.compile(
    r"(dataset_infos?|dataset_dict|state|config|manifest|metadata)\.json|results_\d{4}-.*\.json"
    r"|(readme|license)(\..*)?",
    re.IGNORECASE,
)
_NAMES_SHOWN = 5


class Part(Protocol):
    name: str
    path: Path | None

    def records(self) -> Iterator[Record]:
        """One that cannot be read comes with its `fault`, if those after it still can."""

    def schema(self) -> Any:
        """Arrow's, where the columns have declared types; else None."""


def sources_in(source: Source | None) -> list[Source]:
    """A list of files or tables as it is; anything else as a list of one."""
    if source is None:
        return []
    if isinstance(source, Iterator):
        source = list(source)
    if isinstance(source, list | tuple) and all(is_path(one) or is_table(one) for one in source):
        return list(source)
    return [source]


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def name_of(source: Source) -> str:
    paths = [
        each for each in (source if isinstance(source, list | tuple) else [source]) if is_path(each)
    ]
    return ", ".join(map(str, paths)) or "the input"


def stem_of(source: Source) -> str:
    """A short name for one file or table."""
    if not isinstance(source, str | os.PathLike):
        return "all"
    path = Path(source)
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).stem


def parts_of(sources: list[Source], names: Names) -> list[Part]:
    parts: list[Part] = []
    for each in sources:
        if isinstance(each, Typed):
            parts.append(each)
        elif isinstance(each, str | os.PathLike):
            parts += [RecordFile(file, names) for file in _files(os.fspath(each))]
        else:
            parts.append(InMemory([each] if isinstance(each, Mapping) else each))
    return parts


def _files(source: str) -> Sequence[str | Path]:
    folder = Path(source).expanduser()
    if source == "-" or not folder.is_dir() or is_run(folder):
        return [source]
    visible = (
        p
        for p in folder.rglob("*")
        if not any(n.startswith(".") for n in p.relative_to(folder).parts)
    )
    files = sorted(filter(Path.is_file, visible), key=_natural_order)
    content = [file for file in files if not _ABOUT_THE_DATA.fullmatch(file.name)]
    if runs := [file.parent for file in files if is_run(file.parent)]:
        content = [file for file in content if file.parent not in runs]
    shards = [file for file in content if kind_of(file) in TABLES]
    shards = shards or [file for file in content if kind_of(file) in DOCUMENTS]
    if not shards:
        raise InputError(f"{source} holds no {', '.join([*TABLES, *DOCUMENTS])} file.")
    others = [file.relative_to(folder) for file in sorted(set(files) - set(shards))]
    more = ["…"] if len(others) > _NAMES_SHOWN else []
    left_out = f", and not {quoted([*others[:_NAMES_SHOWN], *more])}" if others else ""
    logging.getLogger("misstep").info(
        "Reading %s in %s%s.", counted(len(shards), "file"), source, left_out
    )
    return shards


def _natural_order(path: Path) -> list[str | int]:
    """So that part-2 comes before part-10."""
    return [int(piece) if n % 2 else piece for n, piece in enumerate(re.split(r"(\d+)", str(path)))]
