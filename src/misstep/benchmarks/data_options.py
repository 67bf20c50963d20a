"""Which items the user asks for, with `--data`, `--subset`, `--limit` and the names of fields."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from misstep.benchmarks.marking import subset_of
from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.record import quoted
from misstep.inputs.sources import Source, is_path
from misstep.item import Item
from misstep.support import jsonl

Stratum = Callable[[Item], Hashable]


def _subset_and_cleanness(item: Item) -> Hashable:
    return subset_of(item), item.labels.get("label") == -1


def subsets_in(given: str | Sequence[str] | None) -> list[str]:
    named = [given] if isinstance(given, str) else given or []
    return [part.strip() for entry in named for part in entry.split(",")]


@dataclass(frozen=True)
class DataOptions:
    data: list[Source]
    subsets: Sequence[str] = ()
    limit: int | None = None
    seed: int = 0
    fields: Fields = field(default_factory=Fields)
    recorded: Collection[str] | None = None
    """If the verifier only looks verdicts up: the ids that it has."""

    def local_copy(self, benchmark: str) -> Path | None:
        """`--data`, for a benchmark that has one copy, in a layout of its own."""
        if len(self.data) > 1 or not all(map(is_path, self.data)):
            raise InputError(f"{benchmark} takes one path as `data`.")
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

    def narrowed(self, whole: list[Item], stratum: Stratum = _subset_and_cleanness) -> list[Item]:
        """The items that `--subset` and `--limit` leave."""
        subsets = self.chosen(list(dict.fromkeys(map(subset_of, whole))))
        return self.limited([item for item in whole if subset_of(item) in subsets], stratum)

    def limited(self, items: list[Item], stratum: Stratum) -> list[Item]:
        """A sample of `--limit` items in order: one of each stratum first, then in proportion."""
        if self.limit is None:
            return items
        if self.limit < 1:
            raise InputError(f"`limit` must be at least 1, not {self.limit}.")
        strata: dict[Hashable, list[tuple[str, int]]] = {}
        for position, item in enumerate(items):
            # A hash, unlike a random generator's stream, is the same in every Python.
            lot = jsonl.digest([self.seed, item.solution.id])
            strata.setdefault(stratum(item), []).append((lot, position))
        ranked = [
            (rank / len(members), order, position)
            for order, members in enumerate(strata.values())
            for rank, (_, position) in enumerate(sorted(members))
        ]
        chosen = [position for _, _, position in sorted(ranked)[: self.limit]]
        return [items[position] for position in sorted(chosen)]
