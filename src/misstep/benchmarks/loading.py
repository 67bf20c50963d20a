"""What a benchmark's loader returns, and what several loaders share."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

from misstep.errors import InputError
from misstep.item import Item
from misstep.verdict import Verdict


class Loaded(NamedTuple):
    items: list[Item]
    partial: bool
    """Whether the items are less than the whole benchmark."""
    given: Sequence[Verdict | None] = ()
    """For each item, the scores that came with the data."""
    unscored: frozenset[int] = frozenset()
    """The positions of a pool without scores that is evaluated beside a search with scores."""


class DataFiles(NamedTuple):
    names: Sequence[str]
    find: Callable[[Path | None, str], Path]
    """From `--data` and one of the names, that file. Without `--data` it is downloaded."""


def files_in(data: Path, *patterns: str) -> list[Path]:
    """`--data` if it is a file, or what first matches in that folder or repository."""
    for pattern in patterns if data.is_dir() else ():
        for folder in (data, data / "data", data / "dataset"):
            if files := sorted(folder.glob(pattern)):
                return files
    if not data.is_file():
        raise InputError(f"{data} has no {patterns[0]}. `data` names the folder that has it.")
    return [data]


def grouped(items: Sequence[Item], key: Callable[[Item], Hashable]) -> list[Item]:
    """A problem's solutions side by side, so that a PRM can share their prefixes."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return [item for group in groups.values() for item in group]
