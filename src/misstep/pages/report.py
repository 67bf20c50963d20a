"""One page about one run, or about several side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from misstep.benchmarks.compare import compared
from misstep.benchmarks.judged_run import Run, read_runs
from misstep.benchmarks.scoring import score
from misstep.errors import InputError
from misstep.pages import charts
from misstep.pages.charts import Shown
from misstep.pages.outcomes import first_flagged, labelled_errors, outcomes
from misstep.pages.page import page_path, pieces, write_page
from misstep.support.extras import require
from misstep.support.tables import counted

_TITLES = {
    "processbench": "ProcessBench",
    "prmbench": "PRMBench",
    "labelled": "Labelled solutions",
    "bon": "Best of N",
}


def report(runs: str | Path | Sequence[str | Path], out: str | Path) -> Path:
    """Write a self-contained HTML page about run folders. Those on the same data are compared."""
    require("report", "A report")
    path = page_path(out)
    groups: dict[tuple[str, str], list[Shown]] = {}
    for run in read_runs([runs] if isinstance(runs, str | Path) else runs):
        evaluation = score(run.results, run.manifest, run.tally) if run.tally else None
        groups.setdefault((run.manifest.task, run.manifest.data), []).append(
            Shown(run, evaluation, outcomes(run))
        )
    if not groups:
        raise InputError("A report needs a run folder.")
    sections = [_section(group) for group in groups.values()]
    entries = [_entry(group, n) for group in groups.values() for n in range(len(group[0].outcomes))]
    drawn = [chart for section in sections for chart in (*section["results"], *section["failures"])]
    names = [each.run.name for group in groups.values() for each in group]
    return write_page(
        path,
        "report",
        [row for row, _ in entries],
        [detail for _, detail in entries],
        title=", ".join(names),
        sections=sections,
        data={"charts": drawn, "runs": names},
    )


def _section(group: list[Shown]) -> dict[str, Any]:
    first = group[0].run
    title = _TITLES.get(first.manifest.task, "Solutions")
    return {
        "title": f"{title}: {counted(len(first.results), 'solution')}",
        "runs": [
            {
                "name": each.run.name,
                "signature": each.run.manifest.signature(),
                "evaluation": each.evaluation,
            }
            for each in group
        ],
        "comparisons": [compared(first, other.run) for other in group[1:]],
        "results": charts.results(group),
        "failures": charts.failures(group),
        "is_labelled": bool(first.results) and labelled_errors(first.results[0][0]) is not None,
    }


def _entry(group: list[Shown], position: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A solution's row in the list, and all that the reader shows of it."""
    item = group[0].run.results[position][0]
    verdicts = [each.run.results[position][1] for each in group]
    spans = [(f.step, f.span) for verdict in verdicts for f in verdict.findings if f.span]
    opinions = {(each.outcomes[position], first_flagged(each.run, position)) for each in group}
    row = {
        "id": str(item.solution.id),
        "subset": item.labels.get("subset") or item.labels.get("category") or "",
        "outcomes": {each.run.name: each.outcomes[position] for each in group},
        "disputed": len(opinions) > 1,
    }
    detail = {
        "problem": pieces(item.solution.problem),
        "steps": [
            pieces(text, [s for n, s in spans if n == step])
            for step, text in enumerate(item.solution.steps)
        ],
        "errors": labelled_errors(item),
        "answer": item.labels.get("answer"),
        "generator": item.labels.get("generator"),
        "verdicts": [_verdict(each.run, position) for each in group],
    }
    return row, detail


def _verdict(run: Run, position: int) -> dict[str, Any]:
    verdict = run.results[position][1]
    messages = {finding.message for finding in verdict.findings}
    return {
        "run": run.name,
        "first": first_flagged(run, position),
        "scores": [None if value is None else round(value, 3) for value in verdict.scores],
        "flagged": [step for step, passed in enumerate(run.decisions(position)) if not passed],
        "remarks": [[f.step, pieces(f.message)] for f in verdict.findings]
        + [[note.step, pieces(f"Note: {note.message}")] for note in verdict.notes or []],
        "critiques": [
            pieces(text) for text in verdict.critiques or [] if text.strip() not in messages
        ],
        "reason": verdict.reason,
    }
