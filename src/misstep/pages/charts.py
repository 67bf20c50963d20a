"""The numbers behind each chart, for runs on the same data. The page's script draws them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from misstep.benchmarks import best_of_n, published
from misstep.benchmarks.evaluation import Evaluation
from misstep.benchmarks.judged_run import Run
from misstep.benchmarks.prmbench_data import TWIN
from misstep.benchmarks.processbench import published_f1
from misstep.benchmarks.statistics import mean_of_defined
from misstep.benchmarks.thresholds import f1_at
from misstep.pages.outcomes import LABELLED, labelled_errors
from misstep.runs.format import Item

Chart = dict[str, Any]


class Shown(NamedTuple):
    run: Run
    evaluation: Evaluation | None
    outcomes: list[str]


def _chart(kind: str, title: str, x: str, y: str, series: list[dict[str, Any]]) -> Chart:
    return {"kind": kind, "title": title, "x": x, "y": y, "series": series}


def _figures(name: str, evaluation: Any, keys: Mapping[str, tuple[str, ...]]) -> dict[str, Any]:
    def at(tree: Any, key: tuple[str, ...]) -> Any:
        return at(tree[key[0]], key[1:]) if key else tree

    return {
        "name": name,
        "x": list(keys),
        "y": [at(evaluation, key) for key in keys.values()],
        "intervals": [at(evaluation["intervals"], key) for key in keys.values()],
    }


def results(shown: Sequence[Shown]) -> list[Chart]:
    first, task = shown[0].evaluation, shown[0].run.manifest.task
    if first is None:
        return []
    if task == "bon":
        return _best_of_n(shown, first)
    metric, label, parts = (
        ("prm_score", "PRMScore", "categories") if task == "prmbench" else ("f1", "F1", "subsets")
    )
    series = [_figures(s.run.name, s.evaluation, {s.run.name: (metric,)}) for s in shown]
    if "published" in first:
        defined = [name for name, part in first[parts].items() if part[metric] is not None]
        known = published.PRMBENCH if task == "prmbench" else published_f1(defined)
        series.append(
            {"name": "published", "x": list(known), "y": list(known.values()), "muted": True}
        )
    keys = {name: (parts, name, metric) for name in first[parts]}
    charts = [_chart("ranking", f"{label}, with 95% intervals", "", label, series)]
    if len(keys) > 1:
        by_part = [_figures(s.run.name, s.evaluation, keys) for s in shown]
        charts.append(
            _chart(
                "bars",
                f"{label} by {'category' if task == 'prmbench' else 'subset'}",
                "",
                label,
                by_part,
            )
        )
    return charts


def _best_of_n(shown: Sequence[Shown], first: Evaluation) -> list[Chart]:
    rows = {row: ("accuracy", row) for row in ("pass@1", *best_of_n.CURVES)}
    curves = [
        _figures(
            row if len(shown) == 1 else f"{s.run.name}: {row}",
            s.evaluation,
            {n: ("curve", n, row) for n in first["curve"]},
        )
        for s in shown
        for row in best_of_n.CURVES
        if "-" in row or s is shown[0]
    ]
    return [
        _chart(
            "bars",
            "Accuracy, with 95% intervals",
            "",
            "percent",
            [_figures(s.run.name, s.evaluation, rows) for s in shown],
        ),
        _chart(
            "lines",
            "Accuracy against N",
            "N",
            "percent",
            [curve | {"intervals": None} for curve in curves],
        ),
    ]


def failures(shown: Sequence[Shown]) -> list[Chart]:
    items = {
        n: item
        for n, (item, _) in enumerate(shown[0].run.results)
        if item.labels.get("category") != TWIN
    }
    tallies = [Counter(each.outcomes[n] for n in items) for each in shown]
    kinds = sorted(
        set().union(*tallies), key=lambda kind: (kind not in LABELLED or LABELLED.index(kind), kind)
    )
    counts = [
        {"name": s.run.name, "x": kinds, "y": [t[k] for k in kinds]}
        for s, t in zip(shown, tallies, strict=True)
    ]
    charts = [_chart("bars", "Outcomes", "", "solutions", counts)]
    first = next(iter(items.values()), None)
    if first is None or labelled_errors(first) is None:
        return charts
    groupings: list[tuple[str, str, Callable[[Item], tuple[int, str] | None]]] = [
        ("By the error's position", "first wrong step", _position),
        ("By the solution's length", "steps", _length),
        (
            "By generator",
            "",
            lambda item: (0, item.labels["generator"]) if "generator" in item.labels else None,
        ),
    ]
    for title, axis, grouping in groupings:
        groups: dict[tuple[int, str], list[int]] = {}
        for position, item in items.items():
            if group := grouping(item):
                groups.setdefault(group, []).append(position)
        order = sorted(groups)
        series = [
            {
                "name": each.run.name,
                "x": [name for _, name in order],
                "y": [
                    100 * fmean(each.outcomes[n] in ("found", "clean") for n in groups[g])
                    for g in order
                ],
                "counts": [len(groups[group]) for group in order],
            }
            for each in shown
        ]
        charts += (
            [_chart("bars" if axis else "ranking", title, axis, "percent right", series)]
            if len(order) > 1
            else []
        )
    curves = [
        curve for each in shown if "label" in first.labels and (curve := _thresholds(each.run))
    ]
    return charts + (
        [_chart("curves", "F1 against the threshold", "threshold", "F1", curves)] if curves else []
    )


def _position(item: Item) -> tuple[int, str] | None:
    errors = labelled_errors(item)
    return ((8, "9+") if errors[0] >= 8 else (errors[0], str(errors[0] + 1))) if errors else None


def _length(item: Item) -> tuple[int, str]:
    bins = [(16, "16+"), (11, "11–15"), (8, "8–10"), (6, "6–7"), (4, "4–5"), (0, "1–3")]
    return next(entry for entry in bins if len(item.solution.steps) >= entry[0])


def _thresholds(run: Run) -> dict[str, Any] | None:
    scores = {score for _, verdict in run.results for score in verdict.scores if score is not None}
    if len(scores) <= 2:
        return None
    thresholds = np.linspace(min(scores), max(scores), 101)
    subsets = dict.fromkeys(item.labels["subset"] for item, _ in run.results)
    f1 = mean_of_defined(
        [f1_at([r for r in run.results if r[0].labels["subset"] == s], thresholds) for s in subsets]
    )
    return (
        None
        if np.isnan(f1).any()
        else {"name": run.name, "x": thresholds.tolist(), "y": f1.tolist()}
    )
