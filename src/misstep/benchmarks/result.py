"""What `evaluate`, `compare`, `table` and `calibrate` return."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from misstep.display.notebook import tables_html
from misstep.support.tables import Table, formatted


class Evaluation(Mapping[str, Any]):
    """A mapping with the keys that the command prints with `--json`, as in `result["f1"]`."""

    def __init__(
        self, entries: dict[str, Any], tables: list[Table], csv_tables: list[Table] | None = None
    ) -> None:
        self._entries = entries
        self.tables, self.csv_tables = tables, csv_tables or tables

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        figures = [f"{key}={value:.1f}" for key, value in self.items() if isinstance(value, float)]
        return f"Evaluation({', '.join([*figures, repr(self['signature'])])})"

    def _repr_html_(self) -> str:
        warnings = [f"Warning: {warning}" for warning in self["warnings"]]
        return tables_html(
            self.tables, [*self["notes"], *warnings, f"Signature: {self['signature']}"]
        )

    def to_dict(self) -> dict[str, Any]:
        return deepcopy(self._entries)

    def to_text(self, style: str = "markdown") -> str:
        """Return the tables as "text", "markdown", "latex" or "csv"."""
        return formatted(self.csv_tables if style == "csv" else self.tables, style)
