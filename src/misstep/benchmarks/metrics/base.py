"""What a metric is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.tally import Counts, Key, Tally, Totals
from misstep.support.statistics import Floats
from misstep.support.tables import Table

if TYPE_CHECKING:
    from misstep.benchmarks.definition import Definition


class Metric:
    """Some figures of a run, and what is printed about them. Each method is optional.

    A figure that comes from `counts` and `figures` gets an interval, a value for each part, and a
    paired comparison. One that `summarise` puts in `extras` gets none of these.
    """

    def counts(self, results: Results, marking: Marking) -> Sequence[Counts]:
        """What each of `marking.units(results)` adds to the totals, which all metrics share."""
        return [{} for _ in marking.units(results)]

    def figures(self, totals: Totals) -> Mapping[str, Floats] | Mapping[Key, Floats]:
        """One part's figures, in percent."""
        return {}

    def summarise(self, summary: "Summary") -> None:
        """Add tables, notes, warnings and further keys to the result."""


@dataclass
class Summary:
    """A run's verdicts and figures, and what the metrics have said about them so far."""

    benchmark: "Definition"
    results: Results
    tally: Tally
    unjudged: int
    tables: list[Table] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def sizes(self) -> Counter[str]:
        """How many solutions, or problems of a pool, count in each part."""
        marking = self.benchmark.marking
        return Counter(map(marking.part_of, marking.units(self.results)))

    def add_table_of_parts(self, columns: Mapping[str, str]) -> None:
        """`columns` gives each figure's heading. The headline is followed by its interval."""
        parts, headline = self.benchmark.parts, self.benchmark.headline_name
        interval_at = list(columns).index(headline) + 1

        def row(title: str, size: int, *part: str) -> list[str]:
            cells = [self.tally.cell(*part, name) for name in columns]
            cells.insert(interval_at, self.tally.range(*part, headline))
            return [title, f"{size:,}", *cells]

        rows = [row(part, size, parts.key, part) for part, size in self.sizes.items()]
        if len(rows) > 1:
            rows.append(row(parts.whole_title, self.sizes.total()))
        headings = list(columns.values())
        headings.insert(interval_at, "95% interval")
        header = [parts.noun, "solutions", *headings]
        self.tables.append(Table(self.benchmark.title, header, rows, len(rows) - 1))
