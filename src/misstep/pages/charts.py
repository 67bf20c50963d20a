"""The numbers behind the charts of runs' figures. A report's script draws them."""

from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any, Literal, TypedDict

import numpy as np

from misstep.benchmarks.definition import Definition
from misstep.benchmarks.graded_pool import CURVES, HEADLINE
from misstep.benchmarks.marking import Results
from misstep.benchmarks.metrics.cost import TITLE, Point
from misstep.benchmarks.metrics.threshold_sweep import f1_at
from misstep.benchmarks.result import Evaluation
from misstep.benchmarks.tally import Key

_POINTS_ON_A_CURVE = 101
_WITHOUT_SCORES = ("majority", "oracle")
"""These ways of choosing are the same in every run, and are drawn once."""

Series = dict[str, Any]
"""`name`, `x` and `y`; perhaps `intervals`, `counts`, or `links`, which are each point's filters.

A series has the colour of its `run`, or its own `tint`, or is `muted`. A line may have a `dash`.
"""


class Chart(TypedDict):
    kind: Literal["bars", "ranking", "lines", "curves", "points"]
    title: str
    x: str
    y: str
    """What each axis shows."""
    series: list[Series]


def _figure_at(figures: Mapping[str, Any], key: Key) -> Any:
    return reduce(getitem, key, figures)


def _series_of(name: str, evaluation: Mapping[str, Any], keys: Mapping[str, Key]) -> Series:
    """A point for each of the named figures, with its interval."""
    return {
        "name": name,
        "run": name,
        "x": list(keys),
        "y": [_figure_at(evaluation, key) for key in keys.values()],
        "intervals": [_figure_at(evaluation["intervals"], key) for key in keys.values()],
    }


def result_charts(benchmark: Definition, runs: Mapping[str, Evaluation]) -> list[Chart]:
    """For named runs on the same data."""
    if benchmark.ranks_candidates:
        return _pool_charts(runs)
    first, metric = next(iter(runs.values())), benchmark.headline_title
    ranked = [_series_of(name, run, {name: benchmark.headline}) for name, run in runs.items()]
    if "published" in first:
        known = benchmark.published.beside(first)
        names = [f"{name} (published)" if name in runs else name for name in known]
        ranked.append({"name": "published", "x": names, "y": [*known.values()], "muted": True})
    title = f"{metric}, with 95% intervals"
    charts = [Chart(kind="ranking", title=title, x="", y=metric, series=ranked)]
    parts = benchmark.parts
    keys = {part: (parts.key, part, *benchmark.headline) for part in first[parts.key]}
    if len(keys) > 1:
        series = [_series_of(name, run, keys) for name, run in runs.items()]
        title = f"{metric} by {parts.noun}"
        charts.append(Chart(kind="bars", title=title, x="", y=metric, series=series))
    return charts


def _pool_charts(runs: Mapping[str, Evaluation]) -> list[Chart]:
    rows = {row: ("accuracy", row) for row in ("pass@1", *CURVES)}
    bars = [_series_of(name, run, rows) for name, run in runs.items()]
    title = "Accuracy, with 95% intervals"
    charts = [Chart(kind="bars", title=title, x="", y="percent", series=bars)]
    if "curve" in next(iter(runs.values())):
        title = "Accuracy against N"
        charts.append(Chart(kind="lines", title=title, x="N", y="percent", series=_lines(runs)))
    return charts


def _lines(runs: Mapping[str, Evaluation]) -> list[Series]:
    """The colour tells the run, and the dashes tell the way of choosing."""

    def line(run: str, way: str, **look: Any) -> Series:
        points = {size: ("curve", size, way) for size in runs[run].get("curve", {})}
        return _series_of(run, runs[run], points) | {"intervals": None, "name": way} | look

    lines = []
    for name in runs:
        for dash, way in enumerate(way for way in CURVES if way not in _WITHOUT_SCORES):
            look = {"name": f"{name}: {way}"} if len(runs) > 1 else {"tint": dash}
            lines.append(line(name, way, dash=dash, **look))
    first = next(iter(runs))
    return lines + [line(first, way, dash=n, muted=True) for n, way in enumerate(_WITHOUT_SCORES)]


def cost_chart(points: list[Point]) -> Chart:
    series = [
        {
            "name": f"{run}: {way}",
            "run": run,
            "dash": dash,
            "x": [point.tokens for point in own],
            "y": [point.accuracy[way] for point in own],
            "intervals": [point.intervals[way] for point in own],
        }
        for run in dict.fromkeys(point.run for point in points)
        for own in [[point for point in points if point.run == run]]
        for dash, way in enumerate((HEADLINE, "majority"))
    ]
    return Chart(kind="points", title=TITLE, x="tokens a problem", y="percent", series=series)


def threshold_charts(runs: Mapping[str, Results]) -> list[Chart]:
    """How the first-error F1 of each named run would change with the threshold."""
    curves = [curve for name, results in runs.items() if (curve := _curve(name, results))]
    title = "F1 against the threshold"
    return (
        [Chart(kind="curves", title=title, x="threshold", y="F1", series=curves)] if curves else []
    )


def _curve(name: str, results: Results) -> Series | None:
    scores = {score for _, verdict in results for score in verdict.scores if score is not None}
    is_yes_or_no = len(scores) <= 2
    if is_yes_or_no or any(verdict.stopped_at is not None for _, verdict in results):
        return None
    thresholds = np.linspace(min(scores), max(scores), _POINTS_ON_A_CURVE)
    f1 = f1_at(results, thresholds)
    if np.isnan(f1).any():
        return None
    return {"name": name, "run": name, "x": thresholds.tolist(), "y": f1.tolist()}
