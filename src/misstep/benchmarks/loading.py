"""A benchmark's name and the user's choices → the items to judge."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from misstep.benchmarks import best_of_n, labelled, prmbench_data
from misstep.benchmarks.sampling import sample
from misstep.errors import InputError
from misstep.inputs.pools import Problem
from misstep.inputs.record import quoted
from misstep.inputs.solutions import Fields
from misstep.runs.format import Item
from misstep.solution import Solution
from misstep.support.tables import counted


class Loaded(NamedTuple):
    task: str
    items: list[Item]
    partial: bool
    pool: Sequence[Problem] = ()


@dataclass(frozen=True)
class Request:
    data: list[Path]
    subsets: list[str]
    limit: int | None
    seed: int
    fields: Fields

    @property
    def folder(self) -> Path | None:
        return self.data[0] if self.data else None

    def load(self, benchmark: str | Path) -> Loaded:
        name = str(benchmark).lower()
        if name == "bon":
            return self._pools()
        if len(self.data) > 1:
            raise InputError("Only eval bon takes several --data.")
        if name not in ("processbench", "prmbench"):
            return self._labelled(benchmark)
        if self.fields != Fields():
            raise InputError(f"Field names apply to your own files, not to {name}.")
        return self._processbench() if name == "processbench" else self._prmbench()

    def _chosen(self, known: Sequence[str], short: dict[str, str] | None = None) -> list[str]:
        wanted = [(short or {}).get(name.upper(), name).lower() for name in self.subsets]
        if unknown := set(wanted) - {name.lower() for name in known}:
            raise InputError(f'There is no subset "{min(unknown)}". There are {quoted(known)}.')
        return [name for name in known if not wanted or name.lower() in wanted]

    def _narrowed(self, whole: list[Item]) -> list[Item]:
        subsets = self._chosen(list(dict.fromkeys(item.labels["subset"] for item in whole)))
        items = [item for item in whole if item.labels["subset"] in subsets]
        return items if self.limit is None else sample(items, self.limit, self.seed, _stratum)

    def _processbench(self) -> Loaded:
        items = self._narrowed(
            labelled.read_processbench(self.folder, self._chosen(labelled.SUBSETS))
        )
        sizes = Counter(item.labels["subset"] for item in items)
        return Loaded("processbench", items, sizes != Counter(labelled.SIZES))

    def _prmbench(self) -> Loaded:
        short = {
            code: name for group in prmbench_data.GROUPS.values() for name, code in group.items()
        }
        categories = self._chosen(prmbench_data.CATEGORIES, short)
        whole = prmbench_data.read_prmbench(self.folder)
        items = prmbench_data.narrowed(whole, categories, self.limit, self.seed)
        if not items:
            raise InputError(f"The data has no items in {quoted(categories)}.")
        scored = sum(item.labels["category"] != prmbench_data.TWIN for item in items)
        return Loaded("prmbench", items, scored != prmbench_data.SIZE)

    def _labelled(self, path: str | Path) -> Loaded:
        if str(path) != "-" and not Path(path).expanduser().exists():
            raise InputError(f'"{path}" is no file, and none of processbench, prmbench and bon.')
        if self.data:
            raise InputError(f"{path} is the data already. Leave out --data.")
        whole, unlabelled = labelled.read_labelled(path, self.fields, "all")
        if not whole:
            raise InputError(f"{path} has no labelled row.")
        if unlabelled:
            warnings.warn(
                f"{path}: left out {counted(unlabelled, 'row')} without a label.", stacklevel=4
            )
        items = self._narrowed(whole)
        return Loaded("labelled", items, len(items) < len(whole))

    def _pools(self) -> Loaded:
        whole = best_of_n.read_pools(self.data, self.fields)
        # Whole problems are drawn, so each stands in as one item.
        drawn = self._narrowed(
            [Item(Solution("", [], n), {"subset": p.set}) for n, p in enumerate(whole)]
        )
        kept = {item.solution.id for item in drawn}
        pool = [problem for n, problem in enumerate(whole) if n in kept]
        return Loaded("bon", best_of_n.items_of(pool), len(pool) < len(whole), pool)


def _stratum(item: Item) -> tuple[str, bool]:
    return item.labels["subset"], item.labels.get("label") == -1
