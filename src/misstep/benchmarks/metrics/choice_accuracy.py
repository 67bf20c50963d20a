"""How often each way of choosing among a pool's candidates ends with a right answer."""

import math
from collections import Counter
from itertools import product

from misstep.benchmarks.graded_pool import CURVES, by_problem, graded, question_of
from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.metrics.cost import cost_table, costs_of, points_of
from misstep.benchmarks.tally import Counts, Key, Tally, Totals
from misstep.inputs.items import stated_answer
from misstep.pools.strategies import AGGREGATES
from misstep.support.statistics import Floats, ratio
from misstep.support.tables import Table, counted

_BY_SCORE = [f"{rule}-{name}" for rule in ("best", "weighted", "plain") for name in AGGREGATES]
_ROWS = ["pass@1", "majority", *_BY_SCORE, "oracle"]
_PUBLISHED = (
    "Published, for Qwen2.5-Math-7B-Instruct on Qwen's seven sets (arXiv 2501.07301): majority "
    "66.2, Qwen2.5-Math-PRM-7B 67.6, -72B 69.3, oracle 74.7."
)
_UNEVEN = {
    "search": "A search's paths share their steps and were chosen, so it has no pass@1 and no "
    "accuracy against N.",
    "until_agreed": "Sampling stopped where the answers agreed, so there is no accuracy against N, "
    "and pass@1 is that of each problem's first candidate.",
}


class ChoiceAccuracy(Metric):
    """With all candidates, against their number, and against the tokens that they cost."""

    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        problems = graded(results)
        most = max(len(problem.right) for problem in problems)
        even = max((len(problem.right) for problem in problems if problem.is_even), default=0)
        sizes = sorted({even, *(2**power for power in range(even.bit_length()))}) if even else []
        has_cost = any("policy_tokens" in problem.how_drawn for problem in problems)
        rows: list[Counts] = []
        for problem in problems:
            counts = {f"accuracy.{row}": problem.accuracy(row, most) for row in _ROWS}
            for n, row in product(sizes, CURVES):
                counts[f"curve.{n}.{row}"] = (
                    problem.accuracy(row, n) if problem.is_even else math.nan
                )
            if has_cost:
                counts |= costs_of(problem, sizes)
            rows.append(counts | {"problems": 1})
        return rows

    def figures(self, totals: Totals) -> dict[Key, Floats]:
        figures = {
            tuple(name.split(".")): ratio(total, totals["problems"]) * unit
            for name, total in totals.items()
            for prefix, unit in {"accuracy.": 100, "curve.": 100, "cost.": 1}.items()
            if name.startswith(prefix)
        }
        for row in _BY_SCORE:
            gain = figures["accuracy", row] - figures["accuracy", "majority"]
            figures["versus_majority", row] = gain
        return figures

    def summarise(self, summary: Summary) -> None:
        results, sets = summary.results, list(summary.sizes)
        sizes = Counter(item.labels["group"] for item, _ in results)
        most = max(sizes.values())
        by_outcome = all(verdict.outcome is not None for _, verdict in results if verdict.judged)
        rows = [row for row in _ROWS if not by_outcome or row not in _BY_SCORE or row in CURVES]
        unanswered = sum(stated_answer(item) is None for item, _ in results)
        drawn = Counter(name for item, _ in results for name in item.how_drawn)
        uneven = [why for name, why in _UNEVEN.items() if name in drawn]
        title = f"Best of {'up to ' * bool(uneven)}{most}"
        summary.tables += _tables(sets, title, rows, summary.tally)
        summary.extras |= {"problems": len(sizes), "n": most, "unanswered": unanswered}
        summary.notes += [
            "* Comparable with the papers: the highest score, with or without a final answer.",
            "best and weighted pass over candidates without one: "
            f"{unanswered:,} of {len(results):,}.",
            _PUBLISHED,
        ]
        summary.notes += uneven
        distinct = len(set(map(question_of, by_problem(results)))) if uneven else len(sizes)
        if distinct < len(sizes) and len(sets) > 1:
            summary.warnings.append(
                "These pools are rivals on the same problems, so read each column, and not the "
                "mean. misstep table and compare --shared tell whether they differ."
            )
        if points := points_of({"": summary.tally.to_dict()}):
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


def _tables(sets: list[str], title: str, rows: list[str], tally: Tally) -> list[Table]:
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
        cells = [tally.cell("sets", name, "accuracy", row) for name in shown_sets]
        cells += [tally.cell("accuracy", row), tally.range("accuracy", row)]
        gain = tally.values.get(("versus_majority", row))
        versus = "" if gain is None else f"{gain:+.1f} ({tally.range('versus_majority', row)})"
        body.append([f"{row} *" if row == "plain-product" else row, *cells, versus])
    sizes = dict.fromkeys(key[1] for key in tally.values if key[0] == "curve")
    curves = [[row, *(tally.cell("curve", size, row) for size in sizes)] for row in CURVES]
    by_size = Table("Accuracy against N", ["choice", *(f"N = {size}" for size in sizes)], curves)
    return [Table(title, header, body), *([by_size] if sizes else [])]
