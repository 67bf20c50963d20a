"""One page about one run, or about several side by side."""

from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

from misstep.analysis.audit.audit import latest_audit
from misstep.analysis.breakdown.breakdown import broken_down
from misstep.analysis.compare import compared
from misstep.analysis.judged_run import JudgedRun, costs_by_problems, read_runs
from misstep.benchmarks.graded_pool import CURVES
from misstep.benchmarks.lookup import BenchmarkLike
from misstep.benchmarks.metrics.cost import cost_table
from misstep.benchmarks.metrics.first_error import FirstErrorAccuracy
from misstep.checking.totals import Totals
from misstep.errors import InputError
from misstep.pages.charts import Chart, cost_chart, result_charts, threshold_charts
from misstep.pages.failures import Row, failure_charts
from misstep.pages.page import Entry, page_path, write_page
from misstep.pages.problems import problem_entries, right_by
from misstep.pages.solutions import solution_entries
from misstep.support.extras import require
from misstep.support.options import takes
from misstep.support.tables import bracketed, counted

_DISAGREE = "runs disagree"


@takes()
def report(
    runs: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    benchmark: BenchmarkLike | Sequence[BenchmarkLike] | None = None,
) -> Path:
    """Write a self-contained HTML page, and return its path.

    Args:
        runs: Finished run folders. Runs on the same data are compared.
        out: The page's name, which ends in .html.
        benchmark: Your own benchmark, if a run used one that is neither imported nor installed.
    """
    require("report", "A report")
    path = page_path(out)
    groups: dict[tuple[str, str], list[JudgedRun]] = {}
    for run in read_runs([runs] if isinstance(runs, str | Path) else runs, benchmark):
        groups.setdefault((run.manifest.task, run.manifest.data), []).append(run)
    if not groups:
        raise InputError("A report needs a run folder.")
    sections = []
    entries: list[Entry] = []
    pairs: dict[str, list[int]] = {}
    for group in groups.values():
        own = problem_entries(group) if group[0].is_pool else solution_entries(group)
        for pair, places in _disagreements(group, own).items():
            pairs[pair] = [len(entries) + place for place in places]
        sections.append(_section(group, [entry.row for entry in own]))
        if [task for task, _ in groups].count(group[0].manifest.task) > 1:
            # The same ids may come again, with another pool.
            sections[-1]["title"] += f", in {group[0].name}"
            for entry in own if group[0].is_pool else ():
                entry.row["id"] += f" ({group[0].name})"
        entries += own
    named = [(run.name, run) for group in groups.values() for run in group]
    costs = [(cost_chart(points), cost_table(points, n)) for points, n in costs_by_problems(named)]
    names = [name for name, _ in named]
    are_problems = all("candidates" in entry.detail for entry in entries)
    data = {"runs": names, "pairs": pairs, "noun": "problem" if are_problems else "solution"}
    content = {"runs": names, "sections": sections, "costs": costs}
    return write_page(path, "report", entries, data, title=", ".join(names), **content)


def _name_of_pair(first: JudgedRun, second: JudgedRun) -> str:
    return f"{first.name} and {second.name}"


def _disagreements(group: list[JudgedRun], entries: list[Entry]) -> dict[str, list[int]]:
    """For each pair of runs, the entries on which they disagree. Those entries get a tag."""
    found = {}
    for (one, first), (other, second) in combinations(enumerate(group), 2):
        places = list(first.marking.disagreements(first.results, second.results))
        found[_name_of_pair(first, second)] = places
        for place, number in product(places, (one, other)):
            tags = entries[place].row["runs"][number]
            tags += [] if _DISAGREE in tags[1:] else [_DISAGREE]
    return found


def _summary(run: JudgedRun) -> list[str]:
    """The run's headline figure, or what `check` prints after its verdicts."""
    if run.benchmark:
        if not run.tally:
            return []
        key = run.benchmark.headline
        ends = bracketed(run.tally.intervals[key])
        return [f"{run.benchmark.headline_title}: {run.tally.cell(*key)}{ends}"]
    totals = Totals()
    for _, verdict in run.results:
        totals.add(verdict)
    lines = [totals.of_steps(), totals.of_answers(), totals.of_coverage(), *totals.usage.notes()]
    return [line for line in lines if line]


def _section(group: list[JudgedRun], rows: list[Row]) -> dict[str, Any]:
    first, benchmark, marking = group[0], group[0].benchmark, group[0].marking
    evaluations = {run.name: run.evaluation for run in group if run.evaluation}
    results = result_charts(benchmark, evaluations) if benchmark and evaluations else []
    failures = failure_charts([run.name for run in group], rows)
    if benchmark and benchmark.lists(FirstErrorAccuracy):
        failures += threshold_charts({run.name: run.results for run in group})
    is_labelled = (first.is_pool and first.is_graded) or any(
        marking.wrong_steps(item) is not None for item, _ in first.results
    )
    return {
        "title": f"{first.title}: {counted(len(rows), marking.item_noun)}",
        "runs": [
            {
                "name": run.name,
                "signature": run.manifest.signature(),
                "summary": _summary(run),
                "evaluation": run.evaluation,
                "audit": latest_audit(run),
                "breakdown": None if run.is_pool else broken_down(run),
            }
            for run in group
        ],
        "comparisons": {_name_of_pair(*pair): compared(*pair) for pair in combinations(group, 2)},
        "results": [_linked(chart, {row["subset"] for row in rows}) for chart in results],
        "failures": failures,
        "outcomes_note": is_labelled and marking.outcomes_note,
    }


def _linked(chart: Chart, subsets: set[str]) -> Chart:
    """Each bar leads to its subset, or to the problems that its way of choosing gets right."""

    def filters(bar: str) -> dict[str, str]:
        if bar in subsets:
            return {"subset": bar}
        return {"outcome": right_by(bar)} if bar in CURVES else {}

    if chart["kind"] == "bars":
        for series in chart["series"]:
            series["links"] = [{**filters(bar), "run": series["name"]} for bar in series["x"]]
    return chart
