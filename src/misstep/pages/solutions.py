"""A report's entries, one for each solution, with what every run said of it."""

from collections.abc import Sequence
from typing import Any

from misstep.analysis.judged_run import JudgedRun
from misstep.benchmarks.marking import UNCHECKED, Marking, is_unchecked
from misstep.display.wording import caveats, coverage, grade
from misstep.item import Item
from misstep.pages.failures import groups_of
from misstep.pages.findings import rich_finding
from misstep.pages.markup import Text, rich_answer, rich_text
from misstep.pages.page import Entry
from misstep.pages.steps import shown_steps
from misstep.verdict import Verdict, is_right_by_a_wrong_step

BY_A_WRONG_STEP = "right answer, wrong step"


def solution_entries(runs: Sequence[JudgedRun]) -> list[Entry]:
    return [_entry(runs, position) for position in range(len(runs[0].results))]


def _entry(runs: Sequence[JudgedRun], position: int) -> Entry:
    marking, (item, _) = runs[0].marking, runs[0].results[position]
    verdicts = {run.name: run.results[position][1] for run in runs}
    answer = item.labels.get("answer", item.reference)
    why = next(filter(None, (run.results[position][0].reason_for_label for run in runs)), None)
    row = {
        "id": str(item.solution.id),
        "subset": marking.part_of(item),
        **groups_of(marking, item),
        "runs": [[name, *_tags(marking, item, verdict)] for name, verdict in verdicts.items()],
    }
    detail = {
        "problem": rich_text(item.solution.problem),
        "answer": answer and rich_answer(str(answer)),
        "errors": marking.wrong_steps(item),
        "why": why and rich_text(why),
        **judged_steps(marking, item, verdicts),
    }
    return Entry(row, detail)


def _tags(marking: Marking, item: Item, verdict: Verdict) -> list[str]:
    """The outcome, and what else a filter finds it by."""
    tags = [marking.outcome(item, verdict)]
    if is_unchecked(verdict) and UNCHECKED not in tags:
        tags.append(UNCHECKED)
    is_labelled_so = item.labels.get("final_answer_correct") and marking.wrong_steps(item)
    if is_labelled_so or is_right_by_a_wrong_step(verdict):
        tags.append(BY_A_WRONG_STEP)
    return tags


def judged_steps(marking: Marking, item: Item, verdicts: dict[str, Verdict]) -> dict[str, Any]:
    """A solution's steps, and each named run's verdict on them."""
    findings = [finding for verdict in verdicts.values() for finding in verdict.findings]
    return {
        **shown_steps(item.solution, findings),
        "verdicts": [_verdict(marking, item, name, verdict) for name, verdict in verdicts.items()],
    }


def _verdict(marking: Marking, item: Item, run: str, verdict: Verdict) -> dict[str, Any]:
    decisions = marking.decisions(item, verdict) if verdict.judged else []
    messages = {finding.message for finding in verdict.findings}
    steps, told = item.solution.steps, []
    if verdict.decided_by and verdict.first_error is not None:
        told.append((verdict.first_error, f"Found by {verdict.decided_by}."))
    if verdict.with_reference and verdict.judged:
        told.append((max(verdict.first_error or 0, 0), "The critic was shown the reference."))
    remarks = [
        *([each.step, rich_finding(each, steps)] for each in verdict.findings),
        *([step, rich_text(text)] for step, text in told),
        *([each.step, rich_finding(each, steps, "Note: ")] for each in verdict.notes or []),
    ]
    return {
        "run": run,
        "first": marking.first_flagged(item, verdict),
        "isUnchecked": is_unchecked(verdict),
        "coverage": coverage(verdict),
        "grade": _grade(verdict),
        "caveats": caveats(verdict),
        "scores": _short(verdict.scores),
        "redundancy": verdict.redundancy and _short(verdict.redundancy),
        "flagged": [step for step, passed in enumerate(decisions) if not passed],
        "remarks": remarks,
        "critiques": [
            rich_text(text) for text in verdict.critiques or [] if text.strip() not in messages
        ],
        "reason": verdict.reason,
    }


def _grade(verdict: Verdict) -> Text:
    clause, answer = grade(verdict)
    return {"source": clause + answer, "nodes": [clause, *rich_answer(answer)["nodes"]]}


def _short(scores: list[float | None]) -> list[float | None]:
    return [None if score is None else float(f"{score:.4g}") for score in scores]
