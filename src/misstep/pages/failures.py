"""The charts of where verifiers fail, for runs on the same data."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from misstep.analysis.breakdown.figures import LENGTHS
from misstep.benchmarks.marking import LABELLED_OUTCOMES, RIGHT_OUTCOMES, Marking
from misstep.item import Item
from misstep.pages.charts import Chart

Row = dict[str, Any]
"""Of a report's list. Each of its `runs` is a name, an outcome, and any further tags."""

_LATEST_POSITION = 9
_GROUPINGS = {
    "position": ("By the error's position", "first wrong step"),
    "length": ("By the solution's length", "steps"),
    "generator": ("By generator", ""),
}


def groups_of(marking: Marking, item: Item) -> dict[str, str]:
    """The bars that an item stands behind. None, unless a verifier can be right or wrong on it."""
    errors = marking.wrong_steps(item)
    if errors is None or not marking.is_counted(item) or (item.labels.get("errors") and not errors):
        return {}
    count = len(item.solution.steps)
    groups = {"length": next(n for n in reversed(LENGTHS) if max(count, 1) >= LENGTHS[n])}
    if errors:
        number = errors[0] + 1
        groups["position"] = str(number) if number < _LATEST_POSITION else f"{_LATEST_POSITION}+"
    if "generator" in item.labels:
        groups["generator"] = str(item.labels["generator"])
    return groups


def failure_charts(runs: Sequence[str], rows: list[Row]) -> list[Chart]:
    charts = [_outcomes(runs, rows)]
    for grouping in _GROUPINGS:
        groups: dict[str, list[Row]] = {}
        for row in rows:
            if grouping in row:
                groups.setdefault(row[grouping], []).append(row)
        if len(groups) > 1:
            names = sorted(groups, key=_first_number if grouping != "generator" else None)
            charts.append(_share_right(runs, grouping, {name: groups[name] for name in names}))
    return charts


def _first_number(name: str) -> int:
    return int(name.partition("–")[0].rstrip("+"))


def _outcome(row: Row, run: int) -> str:
    return str(row["runs"][run][1])


def _outcomes(runs: Sequence[str], rows: list[Row]) -> Chart:
    tallies = {name: Counter(_outcome(row, n) for row in rows) for n, name in enumerate(runs)}
    found = set().union(*tallies.values())
    kinds = [kind for kind in LABELLED_OUTCOMES if kind in found]
    kinds += sorted(found - set(kinds))
    series = [
        {
            "name": name,
            "run": name,
            "x": kinds,
            "y": [tally[kind] for kind in kinds],
            "links": [{"outcome": kind, "run": name} for kind in kinds],
        }
        for name, tally in tallies.items()
    ]
    return Chart(kind="bars", title="Outcomes", x="", y="count", series=series)


def _share_right(runs: Sequence[str], grouping: str, groups: dict[str, list[Row]]) -> Chart:
    series = [
        {
            "name": name,
            "run": name,
            "x": list(groups),
            "y": [
                100 * fmean(_outcome(row, n) in RIGHT_OUTCOMES for row in members)
                for members in groups.values()
            ],
            "counts": [len(members) for members in groups.values()],
            "links": [{grouping: group, "run": name} for group in groups],
        }
        for n, name in enumerate(runs)
    ]
    title, axis = _GROUPINGS[grouping]
    return Chart(
        kind="bars" if axis else "ranking", title=title, x=axis, y="percent right", series=series
    )
