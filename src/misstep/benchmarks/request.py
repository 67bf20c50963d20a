"""What the user asks of a benchmark, and what it gives back to be judged."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.record import quoted
from misstep.inputs.sources import Source, is_path
from misstep.item import Item
from misstep.verdict import Verdict


class Loaded(NamedTuple):
    items: list[Item]
    partial: bool
    given: Sequence[Verdict | None] = ()
    """For each item, the scores that came with the data."""
    unscored: frozenset[int] = frozenset()
    """The positions of a pool that has none, beside a search that has."""


def files_in(data: Path, *patterns: str) -> list[Path]:
    """`--data` if it is a file, or what first matches in that folder or repository."""
    for pattern in patterns if data.is_dir() else ():
        for folder in (data, data / "data", data / "dataset"):
            if files := sorted(folder.glob(pattern)):
                return files
    if not data.is_file():
        raise InputError(f"{data} has no {patterns[0]}. --data names the folder that has it.")
    return [data]


def subsets_in(given: str | Sequence[str] | None) -> list[str]:
    named = [given] if isinstance(given, str) else given or []
    return [part.strip() for entry in named for part in entry.split(",")]


@dataclass(frozen=True)
class Request:
    data: list[Source]
    subsets: list[str]
    limit: int | None
    seed: int
    fields: Fields

    def local_copy(self, benchmark: str) -> Path | None:
        """`--data`, for a benchmark that has one copy, in a layout of its own."""
        if len(self.data) > 1 or not all(map(is_path, self.data)):
            raise InputError(f"{benchmark} takes one path as --data.")
        if asdict(self.fields) != asdict(Fields()):
            raise InputError(
                f"Field names and the like apply to your own files, not to {benchmark}."
            )
        return self.folder

    @property
    def folder(self) -> Path | None:
        return next((Path(str(each)).expanduser() for each in self.data if is_path(each)), None)

    def chosen(self, known: Sequence[str], short: Mapping[str, str] | None = None) -> list[str]:
        """The subsets that are asked for, or all. `short` gives the name of each abbreviation."""
        wanted = [(short or {}).get(name.upper(), name).lower() for name in self.subsets]
        if unknown := set(wanted) - {name.lower() for name in known}:
            raise InputError(f'There is no subset "{min(unknown)}". There are {quoted(known)}.')
        return [name for name in known if not wanted or name.lower() in wanted]
