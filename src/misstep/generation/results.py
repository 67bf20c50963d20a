"""The result of a model's work on a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from misstep.usage import Usage

_DISPLACED = "input_"


@dataclass(frozen=True)
class RowResult:
    entries: dict[str, Any]
    """What misstep read and made."""
    usage: Usage | None = None
    failure: str | None = None
    """Why the work could not be done."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """The user's own columns. They are passed on, and never read."""

    @classmethod
    def from_dict(cls, row: dict[str, Any]) -> Self:
        """For a stored row that has no columns of the user's."""
        usage = Usage.from_dict(row["usage"]) if "usage" in row else None
        return cls(row, usage, row["reason"] if row.get("failed") else None)

    def to_dict(self) -> dict[str, Any]:
        """As it is stored. A user's column whose name is taken by ours becomes input_NAME."""
        row = dict(self.entries)
        if self.usage is not None:
            row["usage"] = self.usage.to_dict()
        if self.failure is not None:
            row |= {"failed": True, "reason": self.failure}
        for name, value in self.metadata.items():
            if row.setdefault(name, value) is value or row[name] == value:
                continue
            while name in row or name in self.metadata:
                name = _DISPLACED + name
            row[name] = value
        return row
