"""One page about one run, or about several side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.compare import compared
from misstep.benchmarks.judged_run import JudgedRun, read_runs
from misstep.benchmarks.registry import BenchmarkLike
from misstep.errors import InputError
from misstep.pages.failures import failure_charts
from misstep.pages.page import page_path, pieces, write_page
from misstep.support.extras import require
from misstep.support.options import takes
from misstep.support.tables import counted

_DIGITS_OF_A_SCORE = 3


@takes()
def report(
    runs: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    benchmark: BenchmarkLike | Sequence[BenchmarkLike] | None = None,
) -> Path:
    """Write a self-contained HTML page, and return its path.

    Args:
        runs: Finished run folders. Those on the same data are compared.
        out: The page's name, which ends in .html.
        benchmark: Their benchmarks, if those are your own and are neither imported nor installed.
    """
    require("report", "A report")
    path = page_path(out)
    groups: dict[tuple[str, str], list[JudgedRun]] = {}
    for run in read_runs([runs] if isinstance(runs, str | Path) else runs, benchmark):
        groups.setdefault((run.manifest.task, run.manifest.data), []).append(run)
    if not groups:
        raise InputError("A report needs a run folder.")
    sections = [_section(group) for group in groups.values()]
    entries = [_entry(group, n) for group in groups.values() for n in range(len(group[0].results))]
    drawn = [chart for section in sections for chart in (*section["results"], *section["failures"])]
    names = [run.name for group in groups.values() for run in group]
    return write_page(
        path,
        "report",
        [row for row, _ in entries],
        [detail for _, detail in entries],
        title=", ".join(names),
        sections=sections,
        data={"charts": drawn, "runs": names},
    )


def _section(group: list[JudgedRun]) -> dict[str, Any]:
    first, task = group[0], group[0].task
    evaluations = {run.name: run.evaluation for run in group if run.evaluation}
    return {
        "title": f"{task.title}: {counted(len(first.results), 'solution')}",
        "runs": [
            {"name": run.name, "signature": run.manifest.signature(), "evaluation": run.evaluation}
            for run in group
        ],
        "comparisons": [compared(first, other) for other in group[1:]],
        "results": task.result_charts(evaluations) if isinstance(task, Benchmark) else [],
        "failures": failure_charts(group),
        "is_labelled": any(task.wrong_steps(item) is not None for item, _ in first.results),
    }


def _entry(group: list[JudgedRun], position: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A solution's row in the list, and all that the reader shows of it."""
    task, (item, _) = group[0].task, group[0].results[position]
    verdicts = [run.results[position][1] for run in group]
    spans = [(f.step, f.span) for verdict in verdicts for f in verdict.findings if f.span]
    opinions = {
        (run.outcomes[position], task.first_flagged(*run.results[position])) for run in group
    }
    row = {
        "id": str(item.solution.id),
        "subset": task.part_of(item),
        "outcomes": {run.name: run.outcomes[position] for run in group},
        "disputed": len(opinions) > 1,
    }
    detail = {
        "problem": pieces(item.solution.problem),
        "steps": [
            pieces(text, [s for n, s in spans if n == step])
            for step, text in enumerate(item.solution.steps)
        ],
        "errors": task.wrong_steps(item),
        "answer": item.labels.get("answer"),
        "generator": item.labels.get("generator"),
        "verdicts": [_verdict(run, position) for run in group],
    }
    return row, detail


def _verdict(run: JudgedRun, position: int) -> dict[str, Any]:
    item, verdict = run.results[position]
    decisions = run.task.decisions(item, verdict)
    messages = {finding.message for finding in verdict.findings}
    return {
        "run": run.name,
        "first": run.task.first_flagged(item, verdict),
        "scores": [
            None if value is None else round(value, _DIGITS_OF_A_SCORE) for value in verdict.scores
        ],
        "flagged": [step for step, passed in enumerate(decisions) if not passed],
        "remarks": [[f.step, pieces(f.message)] for f in verdict.findings]
        + [[note.step, pieces(f"Note: {note.message}")] for note in verdict.notes or []],
        "critiques": [
            pieces(text) for text in verdict.critiques or [] if text.strip() not in messages
        ],
        "reason": verdict.reason,
    }
