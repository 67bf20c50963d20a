"""How a benchmark's figures divide into parts, such as subsets, and add up to a whole."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from misstep.benchmarks.tally import Key, Totals
from misstep.support.statistics import Floats, mean_of_defined


@dataclass(frozen=True)
class Parts:
    key: str = "subsets"
    """Where a result has the parts' figures."""
    noun: str = "subset"
    is_pooled: bool = False
    """Whether the overall figures come from the sum of all totals. Otherwise they are means."""
    groups: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Each group's parts, with any abbreviations. A group's headline is the mean of its parts'."""
    is_tabled_by_group: bool = False
    """Whether a table of runs shows the headline for each group, since the parts are too many."""

    @property
    def whole_title(self) -> str:
        return "overall" if self.is_pooled else "mean"

    @property
    def abbreviations(self) -> dict[str, str]:
        return {part: short for parts in self.groups.values() for part, short in parts.items()}

    def figures(
        self,
        totals: Mapping[str, Totals],
        figures_of: Callable[[Totals], dict[Key, Floats]],
        headline: Key,
    ) -> dict[Key, Floats]:
        """From each part's totals, the figures of the whole, of each part and of each group."""
        totals = {part: totals[part] for part in self.abbreviations or totals if part in totals}
        parts = {part: figures_of(own) for part, own in totals.items()}
        keys = next(iter(parts.values()))
        if self.is_pooled:
            names = next(iter(totals.values()))
            figures = figures_of({n: np.sum([t[n] for t in totals.values()], 0) for n in names})
        else:
            figures = {key: mean_of_defined([own[key] for own in parts.values()]) for key in keys}
        figures |= {(self.key, part, *key): own[key] for part, own in parts.items() for key in keys}
        for group, members in self.groups.items():
            if scores := [parts[part][headline] for part in members if part in parts]:
                figures["groups", group] = mean_of_defined(scores)
        return figures

    def columns(self, result: Mapping[str, Any], figure: Key, headline: Key) -> dict[str, Key]:
        """For one figure in a table of runs: each column's heading, and its key in the result."""
        if self.is_tabled_by_group and figure == headline:
            return {group: ("groups", group) for group in result["groups"]}
        short = self.abbreviations
        return {short.get(part) or part: (self.key, part, *figure) for part in result[self.key]}
