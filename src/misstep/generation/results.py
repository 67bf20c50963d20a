"""The result of a model's work on a row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

_DISPLACED = "input_"


@dataclass(frozen=True)
class RowResult:
    entries: dict[str, Any]
    """What misstep read and made."""
    usage: Mapping[str, int] | None = None
    failure: str | None = None
    """Why the work could not be done."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """The user's own columns. They are passed on, and never read."""

    def to_dict(self) -> dict[str, Any]:
        """As it is stored. A user's column whose name is taken by ours becomes input_NAME."""
        row = dict(self.entries)
        if self.usage is not None:
            row["usage"] = dict(self.usage)
        if self.failure is not None:
            row |= {"failed": True, "reason": self.failure}
        for name, value in self.metadata.items():
            if row.setdefault(name, value) is value or row[name] == value:
                continue
            while name in row or name in self.metadata:
                name = _DISPLACED + name
            row[name] = value
        return row


class RowResults(list[dict[str, Any]]):
    """The rows as they are stored, with the typed `results` behind them."""

    def __init__(self, results: Iterable[RowResult]) -> None:
        self.results = list(results)
        super().__init__(result.to_dict() for result in self.results)
