"""What the evaluation of any benchmark returns."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from misstep.benchmarks.statistics import Key, Tally
from misstep.support.tables import Table, formatted, shown


class Figures:
    """A tally's figures with their intervals."""

    def __init__(self, tally: Tally) -> None:
        self.values = tally.values()
        self.intervals = tally.intervals()

    def cell(self, *key: str) -> str:
        return shown(self.values.get(key))

    def range(self, *key: str) -> str:
        ends = self.intervals.get(key)
        return f"{shown(ends[0])} to {shown(ends[1])}" if ends else "n/a"

    def to_dict(self) -> dict[str, Any]:
        return {**nested(self.values), "intervals": nested(self.intervals)}


@dataclass
class Summary:
    """What a benchmark says about a set of verdicts, beyond the figures of its tally."""

    unjudged: int
    tables: list[Table]
    extras: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Evaluation(Mapping[str, Any]):
    """Figures under the keys that `eval` or `compare` prints with --json: `result["f1"]`."""

    def __init__(self, entries: dict[str, Any], tables: list[Table]) -> None:
        self._entries = entries
        self.tables = tables

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        figures = [f"{key}={value:.1f}" for key, value in self.items() if isinstance(value, float)]
        return f"Evaluation({', '.join([*figures, repr(self['signature'])])})"

    def to_dict(self) -> dict[str, Any]:
        return deepcopy(self._entries)

    def to_text(self, style: str = "markdown") -> str:
        """The tables as "text", "markdown", "latex" or "csv"."""
        return formatted(self.tables, style)


def nested(flat: Mapping[Key, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*path, name), value in flat.items():
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[name] = value
    return tree
