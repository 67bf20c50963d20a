"""Best of N: how often each way of choosing ends with a right answer."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby, product
from typing import Any

from misstep.answers.votes import answer_groups
from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.charts import Chart, series_of
from misstep.benchmarks.cost import cost_table, costs_of, points_of
from misstep.benchmarks.evaluation import Evaluation, Figures, Summary
from misstep.benchmarks.graded_pool import graded
from misstep.benchmarks.pools import pool_items, read_pools
from misstep.benchmarks.request import Loaded, Request
from misstep.benchmarks.sampling import sample
from misstep.benchmarks.statistics import (
    Counted,
    Counts,
    Floats,
    Key,
    Tally,
    mean_of_defined,
    ratio,
)
from misstep.benchmarks.task import Results
from misstep.inputs.items import stated_answer
from misstep.inputs.pools import Problem
from misstep.item import Item
from misstep.pools.given_scores import given_scores
from misstep.pools.strategies import AGGREGATES
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict

_BY_SCORE = [f"{rule}-{name}" for rule in ("best", "weighted", "plain") for name in AGGREGATES]
_ROWS = ["pass@1", "majority", *_BY_SCORE, "oracle"]
HEADLINE = "best-product"
"""What `select` does by default, and so what comparisons and reports follow."""
CURVES = ["majority", "best-product", "weighted-product", "plain-product", "oracle"]
_PUBLISHED = (
    "Published, for Qwen2.5-Math-7B-Instruct on Qwen's seven sets (arXiv 2501.07301): majority "
    "66.2, Qwen2.5-Math-PRM-7B 67.6, -72B 69.3, oracle 74.7."
)
_PUBLISHED_LOWEST_LAST = (
    "Published: 17.5 for Qwen2.5-Math-PRM-7B, and over 40 for PRMs that mostly judge the outcome."
)
_UNEVEN = {
    "search": "A search's paths share their steps and were chosen, so it has no pass@1 and no "
    "accuracy against N.",
    "until_agreed": "Sampling stopped where the answers agreed, so there is no accuracy against N, "
    "and pass@1 is that of each problem's first candidate.",
}


class BestOfN(Benchmark):
    name, title = "bon", "Best of N"
    metric, metric_title = f"accuracy.{HEADLINE}", f"Accuracy of {HEADLINE}"
    outcomes_note = (
        'The highest product of step scores chose a "right" answer, or a "right candidate lost", '
        'or there was "none right" to choose.'
    )
    takes_threshold, has_users_data, counts_tokens = False, True, True
    parts_key, part_noun = "sets", "set"
    item_noun = "problem"

    @property
    def headline(self) -> Key:
        return "accuracy", HEADLINE

    def requested_items(self, request: Request) -> Loaded:
        whole = read_pools(request.data, request.fields)
        pool = self._drawn(whole, request)
        items = pool_items(pool)
        given = given_scores(pool)
        scored = {self.part_of(item) for item, own in zip(items, given, strict=True) if own}
        has_search = any("search" in problem.how_drawn for problem in pool)
        unscored = [
            n for n, item in enumerate(items) if has_search and self.part_of(item) not in scored
        ]
        return Loaded(items, len(pool) < len(whole), given, frozenset(unscored))

    def _drawn(self, whole: list[Problem], request: Request) -> list[Problem]:
        """Whole problems are drawn, so each stands in as one item. Rivals get the same ones."""
        chosen = request.chosen(list(dict.fromkeys(str(problem.set) for problem in whole)))
        has_rivals = not all(problem.is_even for problem in whole)
        firsts: dict[str, int] = {}
        numbered = [
            (firsts.setdefault(problem.problem, number) if has_rivals else number, problem)
            for number, problem in enumerate(whole)
            if problem.set in chosen
        ]
        stand_ins = [Item(Solution("", [], n), {"subset": whole[n].set}) for n in dict(numbered)]
        if request.limit is not None:
            stand_ins = sample(stand_ins, request.limit, request.seed, self.stratum)
        drawn = {item.solution.id for item in stand_ins}
        return [problem for number, problem in numbered if number in drawn]

    def tally(self, results: Results) -> Tally:
        problems = graded(results)
        most = max(len(problem.right) for problem in problems)
        even = max((len(problem.right) for problem in problems if problem.is_even), default=0)
        sizes = sorted({even, *(2**power for power in range(even.bit_length()))}) if even else []
        has_cost = any("policy_tokens" in problem.how_drawn for problem in problems)
        rows = []
        for problem in problems:
            part = self.part_of(problem.items[0])
            lowest = [_lowest_is_last(verdict) for verdict in problem.verdicts]
            counts = {
                "problems": 1.0,
                "with_a_lowest": len(lowest) - lowest.count(None),
                "lowest_is_last": lowest.count(True),
                **{f"accuracy.{row}": problem.accuracy(row, most) for row in _ROWS},
            }
            for n, row in product(sizes, CURVES):
                counts[f"curve.{n}.{row}"] = (
                    problem.accuracy(row, n) if problem.is_even else math.nan
                )
            if has_cost:
                counts |= costs_of(problem, sizes)
            rows.append(Counted(part, part, problem.items[0].solution.problem, counts))
        return Tally(rows, self.all_figures)

    def all_figures(self, parts: Mapping[str, Counts]) -> dict[Key, Floats]:
        sets = {name: _figures(totals) for name, totals in parts.items()}
        keys = next(iter(sets.values()))
        means = {key: mean_of_defined([own[key] for own in sets.values()]) for key in keys}
        return means | {("sets", name, *key): own[key] for name, own in sets.items() for key in own}

    def summarise(self, results: Results, figures: Figures) -> Summary:
        sizes = Counter(item.labels["group"] for item, _ in results)
        most = max(sizes.values())
        sets = list(dict.fromkeys(self.part_of(item) for item, _ in results))
        by_outcome = all(verdict.outcome is not None for _, verdict in results if verdict.judged)
        rows = [row for row in _ROWS if not by_outcome or row not in _BY_SCORE or row in CURVES]
        unanswered = sum(stated_answer(item) is None for item, _ in results)
        drawn = Counter(name for item, _ in results for name in item.how_drawn)
        uneven = [why for name, why in _UNEVEN.items() if name in drawn]
        title = f"Best of {'up to ' * bool(uneven)}{most}"
        summary = Summary(
            sum(not v.judged for _, v in results), _tables(sets, title, rows, figures)
        )
        summary.extras = {"problems": len(sizes), "n": most, "unanswered": unanswered}
        summary.notes = [
            "* Comparable with the papers: the highest score, with or without a final answer.",
            "best and weighted pass over candidates without one: "
            f"{unanswered:,} of {len(results):,}.",
            _PUBLISHED,
        ]
        summary.notes += uneven
        distinct = len(set(map(_question, _problems(results)))) if uneven else len(sizes)
        if distinct < len(sizes) and len(sets) > 1:
            summary.warnings.append(
                "These pools are rivals on the same problems, so read each column, and not the "
                "mean. misstep table and compare --shared tell whether they differ."
            )
        if points := points_of({"": figures.to_dict()}):
            summary.tables.append(cost_table(points, distinct))
            if any(point.verifier_tokens for point in points):
                where = ", in the search and here" if "search" in drawn else ""
                summary.notes.append(f"The verifier's tokens are those it read and wrote{where}.")
        elif drawn:
            summary.notes.append("The cost is left out, since some problems' tokens are unknown.")
        if by_outcome:
            summary.notes.append(
                "Each candidate has one outcome score, so all aggregates are equal."
            )
        if figures.values["lowest_on_last_step",] is not None:
            summary.notes.append(
                f"The lowest score is on the last step in {figures.cell('lowest_on_last_step')}% "
                f"of solutions. {_PUBLISHED_LOWEST_LAST}"
            )
        if drawn["unfinished"]:
            summary.extras["unfinished"] = drawn["unfinished"]
            summary.warnings.append(
                f"For {counted(drawn['unfinished'], 'problem')} no path finished, and an "
                "unfinished one is graded."
            )
        if not uneven and (short := sum(size < most for size in sizes.values())):
            summary.warnings.append(
                f"{counted(short, 'problem')} had fewer than {most} candidates."
            )
        return summary

    def items_hash(self, results: Results) -> str:
        """Pools for the same problems are paired, whatever their candidates."""
        return jsonl.digest([self.part_of(own[0][0]), _question(own)] for own in _problems(results))

    def size_of(self, results: Results) -> int:
        return len(_problems(results))

    def published_beside(self, figures: Mapping[str, Any]) -> Mapping[str, float]:
        return {}

    def columns(self, figures: Mapping[str, Any], metric: str) -> dict[str, Key]:
        return {name: ("sets", name, *metric.split(".")) for name in figures["sets"]}

    def shared(self, first: Results, second: Results) -> tuple[Results, Results]:
        """The problems that both have with the same reference, each with its own candidates."""
        theirs = {_question(problem): problem for problem in _problems(second)}
        pairs = [(p, theirs[_question(p)]) for p in _problems(first) if _question(p) in theirs]
        return [result for ours, _ in pairs for result in ours], [
            (
                replace(
                    item,
                    labels=item.labels | {k: ours[0][0].labels[k] for k in ("subset", "group")},
                ),
                verdict,
            )
            for ours, other in pairs
            for item, verdict in other
        ]

    def is_compared(self, key: Key) -> bool:
        return key[0] == "accuracy" or super().is_compared(key)

    def disagreements(self, first: Results, second: Results) -> dict[int, dict[str, Any]]:
        """The problems for which they choose different answers."""
        found = {}
        for place, (problem, again) in enumerate(zip(graded(first), graded(second), strict=True)):
            one, other = problem.pick(HEADLINE), again.pick(HEADLINE)
            if len(set(answer_groups([problem.answers[one], again.answers[other]]))) > 1:
                found[place] = {"id": problem.name, "first": one, "second": other}
        return found

    def result_charts(self, runs: Mapping[str, Evaluation]) -> list[Chart]:
        rows = {row: ("accuracy", row) for row in ("pass@1", *CURVES)}
        bars = [series_of(name, run, rows) for name, run in runs.items()]
        lines = []
        for number, (name, run) in enumerate(runs.items()):
            # What needs no scores is the same in every run, and is drawn once.
            for row in (row for row in CURVES if row in _BY_SCORE or number == 0):
                points = {size: ("curve", size, row) for size in run.get("curve", {})}
                title = row if len(runs) == 1 else f"{name}: {row}"
                lines.append(series_of(title, run, points) | {"intervals": None})
        title = "Accuracy, with 95% intervals"
        charts = [Chart(kind="bars", title=title, x="", y="percent", series=bars)]
        if "curve" in next(iter(runs.values())):
            title = "Accuracy against N"
            charts.append(Chart(kind="lines", title=title, x="N", y="percent", series=lines))
        return charts


def _problems(results: Results) -> list[Results]:
    return [list(own) for _, own in groupby(results, lambda pair: pair[0].labels["group"])]


def _question(problem: Results) -> tuple[str, str | None]:
    item, _ = problem[0]
    return item.solution.problem, item.reference


def _lowest_is_last(verdict: Verdict) -> bool | None:
    scores = [score for score in verdict.scores if score is not None]
    if len(scores) < 2:
        return None
    return verdict.scores.index(min(scores)) == len(verdict.scores) - 1


def _figures(totals: Counts) -> dict[Key, Floats]:
    figures = {
        tuple(name.split(".")): ratio(total, totals["problems"]) * unit
        for name, total in totals.items()
        for prefix, unit in {"accuracy.": 100, "curve.": 100, "cost.": 1}.items()
        if name.startswith(prefix)
    }
    for row in _BY_SCORE:
        figures["versus_majority", row] = figures["accuracy", row] - figures["accuracy", "majority"]
    figures["lowest_on_last_step",] = 100 * ratio(totals["lowest_is_last"], totals["with_a_lowest"])
    return figures


def _tables(sets: list[str], title: str, rows: list[str], figures: Figures) -> list[Table]:
    shown_sets = sets if len(sets) > 1 else []
    header = [
        "choice",
        *shown_sets,
        "mean" if shown_sets else sets[0],
        "95% interval",
        "against majority",
    ]
    body = []
    for row in rows:
        cells = [figures.cell("sets", name, "accuracy", row) for name in shown_sets]
        cells += [figures.cell("accuracy", row), figures.range("accuracy", row)]
        gain = figures.values.get(("versus_majority", row))
        versus = "" if gain is None else f"{gain:+.1f} ({figures.range('versus_majority', row)})"
        body.append([f"{row} *" if row == "plain-product" else row, *cells, versus])
    sizes = dict.fromkeys(key[1] for key in figures.values if key[0] == "curve")
    curves = [[row, *(figures.cell("curve", size, row) for size in sizes)] for row in CURVES]
    by_size = Table("Accuracy against N", ["choice", *(f"N = {size}" for size in sizes)], curves)
    return [Table(title, header, body), *([by_size] if sizes else [])]
