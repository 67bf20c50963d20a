"""The charts of where verifiers fail, for runs on the same data."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from misstep.benchmarks.charts import Chart
from misstep.benchmarks.judged_run import JudgedRun
from misstep.benchmarks.task import LABELLED_OUTCOMES, RIGHT_OUTCOMES, Task
from misstep.runs.format import Item


class _Group(NamedTuple):
    order: int
    name: str


_LATEST_POSITION = _Group(9, "9+")
_LENGTHS = [
    _Group(fewest_steps, name)
    for fewest_steps, name in {
        16: "16+",
        11: "11–15",
        8: "8–10",
        6: "6–7",
        4: "4–5",
        0: "1–3",
    }.items()
]


def failure_charts(runs: Sequence[JudgedRun]) -> list[Chart]:
    task = runs[0].task
    items = {n: item for n, (item, _) in enumerate(runs[0].results) if task.is_counted(item)}
    charts = [_outcomes(runs, list(items))]
    labelled = {n: item for n, item in items.items() if task.wrong_steps(item) is not None}
    groupings: list[tuple[str, str, Callable[[Item], _Group | None]]] = [
        ("By the error's position", "first wrong step", lambda item: _position(task, item)),
        ("By the solution's length", "steps", _length),
        ("By generator", "", _generator),
    ]
    for title, axis, grouping in groupings:
        groups: dict[_Group, list[int]] = {}
        for position, item in labelled.items():
            if group := grouping(item):
                groups.setdefault(group, []).append(position)
        if len(groups) > 1:
            charts.append(_share_right(runs, dict(sorted(groups.items())), title, axis))
    return charts + task.threshold_charts({run.name: run.results for run in runs})


def _outcomes(runs: Sequence[JudgedRun], positions: list[int]) -> Chart:
    tallies = {run.name: Counter(run.outcomes[n] for n in positions) for run in runs}
    found = set().union(*tallies.values())
    kinds = [kind for kind in LABELLED_OUTCOMES if kind in found]
    kinds += sorted(found - set(kinds))
    series = [
        {"name": name, "x": kinds, "y": [tally[kind] for kind in kinds]}
        for name, tally in tallies.items()
    ]
    return Chart(kind="bars", title="Outcomes", x="", y="solutions", series=series)


def _share_right(
    runs: Sequence[JudgedRun], groups: dict[_Group, list[int]], title: str, axis: str
) -> Chart:
    series = [
        {
            "name": run.name,
            "x": [group.name for group in groups],
            "y": [
                100 * fmean(run.outcomes[n] in RIGHT_OUTCOMES for n in members)
                for members in groups.values()
            ],
            "counts": [len(members) for members in groups.values()],
        }
        for run in runs
    ]
    return Chart(
        kind="bars" if axis else "ranking", title=title, x=axis, y="percent right", series=series
    )


def _position(task: Task, item: Item) -> _Group | None:
    if not (errors := task.wrong_steps(item)):
        return None
    number = errors[0] + 1
    return _Group(number, str(number)) if number < _LATEST_POSITION.order else _LATEST_POSITION


def _length(item: Item) -> _Group:
    return next(group for group in _LENGTHS if len(item.solution.steps) >= group.order)


def _generator(item: Item) -> _Group | None:
    return _Group(0, item.labels["generator"]) if "generator" in item.labels else None
