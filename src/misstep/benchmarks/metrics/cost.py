"""Accuracy against generated tokens, where search, Best-of-N and voting meet at equal cost."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from misstep.benchmarks.graded_pool import Graded
from misstep.support.tables import Table, bracketed, counted, shown
from misstep.usage import Usage

TITLE = "Accuracy against generated tokens"

WAYS = ("majority", "best-product", "weighted-product")


class Point(NamedTuple):
    run: str
    n: str
    """The size of the blocks into which a pool is cut, or "all"."""
    tokens: float
    """The policy's, for a problem."""
    verifier_tokens: float
    accuracy: dict[str, float]
    intervals: dict[str, list[float] | None]


def costs_of(problem: Graded, sizes: list[int]) -> dict[str, float]:
    """NaN leaves a set's figure undefined. A problem whose requests failed has cost nothing."""
    drawn, count = problem.how_drawn, len(problem.right)
    has_text = any(item.solution.steps for item in problem.items)
    tokens = drawn.get("policy_tokens", math.nan if has_text else 0)
    usage = Usage.total(verdict.usage for verdict in problem.verdicts).counts
    judging = usage["prompt_tokens"] + usage["completion_tokens"]
    return {
        "cost.policy_tokens": tokens,
        "cost.verifier_tokens": drawn.get("verifier_tokens", 0) + judging,
        **{
            f"cost.curve.{n}": tokens * min(n, count) / count if problem.is_even else math.nan
            for n in sizes
        },
    }


def points_of(runs: Mapping[str, Mapping[str, Any]]) -> list[Point]:
    """From the figures of named runs, and of each set apart where they have several."""
    points = []
    for run, figures in runs.items():
        for name, own in figures.get("sets", {}).items():
            title = run if len(figures["sets"]) == 1 else f"{run} {name}".strip()
            points += _points(title, own, figures["intervals"]["sets"][name])
    return points


def _points(run: str, figures: Mapping[str, Any], intervals: Mapping[str, Any]) -> list[Point]:
    def point(n: str, tokens: float, values: Mapping[str, Any], ends: Mapping[str, Any]) -> Point:
        judging = cost["verifier_tokens"] * tokens / (cost["policy_tokens"] or 1)
        accuracy = {way: values[way] for way in WAYS}
        return Point(run, n, tokens, judging, accuracy, {way: ends[way] for way in WAYS})

    cost = figures.get("cost", {})
    if cost.get("policy_tokens") is None:
        return []
    return [
        point(n, tokens, figures["curve"][n], intervals["curve"][n])
        for n, tokens in cost.get("curve", {}).items()
        if tokens is not None
    ] or [point("all", cost["policy_tokens"], figures["accuracy"], intervals["accuracy"])]


def cost_table(points: list[Point], problems: int) -> Table:
    is_paid = any(point.verifier_tokens for point in points)
    header = ["pool", "tokens a problem", *["the verifier's"] * is_paid, *WAYS]
    rows = [
        [
            ", ".join(filter(None, [point.run, "" if point.n == "all" else f"N = {point.n}"]))
            or "all",
            f"{point.tokens:.0f}",
            *[f"{point.verifier_tokens:.0f}"] * is_paid,
            *(shown(point.accuracy[way]) + bracketed(point.intervals[way]) for way in WAYS),
        ]
        for point in sorted(points, key=lambda point: point.tokens)
    ]
    return Table(f"{TITLE}, on {counted(problems, 'problem')}", header, rows)
