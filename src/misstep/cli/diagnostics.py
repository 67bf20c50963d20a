"""A verdict, laid out like a compiler's error."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import wrap
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from misstep.cli.terminal import can_print, safe
from misstep.display.wording import caveats, coverage, grade
from misstep.solution import Solution
from misstep.verdict import Finding, Verdict, step_passes, step_redundancies

if TYPE_CHECKING:
    from misstep.verifiers.symbolic.explanation import Claim

_CONTEXT = 240
_SHOWN_WITHOUT_SPAN = 4 * _CONTEXT
_ANSWER_SHOWN = 60
_NARROWEST = 20
_FINDINGS_SHOWN = 3
_STYLES = {"confirmed": "green", "refuted": "red", "left alone": "dim"}


def diagnostic(solution: Solution, verdict: Verdict, width: int) -> Iterator[Text]:
    name = Text(safe(verdict.id).replace("\n", " "), "bold")
    count, first = len(solution.steps), verdict.first_error
    if first is None:
        yield Text.assemble(name, ": ", ("unjudged", "yellow"), f": {safe(verdict.reason)}")
        return
    clause, stated = grade(verdict)
    stated = " ".join(safe(stated).split())
    answer = clause + stated[:_ANSWER_SHOWN] + "…" * (len(stated) > _ANSWER_SHOWN)
    if first == -1:
        checked = f" ({coverage(verdict)})"
        yield Text.assemble(name, ": ", ("no error found", "green"), checked, answer)
    else:
        where = " (in the reasoning)" if first < (verdict.answer_starts or 0) else ""
        if solution.trajectory:
            turn = solution.trajectory.turns[first]
            where = f" (messages[{turn.message}]{safe(turn.speaker and f', by {turn.speaker}')})"
        by = (f", found by {safe(verdict.decided_by)}" if verdict.decided_by else "", "dim")
        yield Text.assemble(
            name, ": ", (f"error in step {first + 1} of {count}", "bold red"), where, answer, by
        )
        text_width = max(width - len(_gutter()), _NARROWEST)
        yield from _evidence(solution.steps[first], verdict, first, text_width)
    neutral = [str(n + 1) for n, is_so in enumerate(step_redundancies(verdict) or []) if is_so]
    if solution.trajectory and neutral:
        yield Text(f"  neutral: {'steps' if neutral[1:] else 'step'} {', '.join(neutral)}", "dim")
    for note in verdict.notes or []:
        yield Text(f"  note: in step {note.step + 1}, {safe(note.message)}", "dim")
    for caveat in caveats(verdict):
        yield Text(f"  note: {caveat}", "dim")
    if first != -1:
        yield Text()


def explanation(solution: Solution, claims: list["Claim"]) -> Iterator[Text]:
    by_step = {step: list(group) for step, group in groupby(claims, lambda claim: claim.step)}
    for step in range(len(solution.steps)):
        yield Text(f"  step {step + 1}" + ("" if step in by_step else ": no claim was checked"))
        for claim in by_step.get(step, []):
            outcome = Text(f"    {claim.outcome:<12}  ", _STYLES.get(claim.outcome, "yellow"))
            yield Text.assemble(outcome, safe(claim.text), (f"  ({safe(claim.reason)})", "dim"))
    yield Text()


def _evidence(step: str, verdict: Verdict, index: int, width: int) -> Iterator[Text]:
    findings = [finding for finding in verdict.findings if finding.step == index]
    for finding in findings[:_FINDINGS_SHOWN] or [Finding(index, _by_score(verdict, index))]:
        yield from _excerpt(safe(step), finding.span, width)
        for number, line in enumerate(safe(finding.worded).strip().splitlines()):
            margin, style = ("  = ", "bold") if number == 0 else ("    ", "")
            yield Text.assemble((margin, "blue"), (line, style))
    if len(findings) > _FINDINGS_SHOWN:
        yield Text(f"  and {len(findings) - _FINDINGS_SHOWN} more in this step; see --json", "dim")
    later = [
        str(n + 1) for n, passes in enumerate(step_passes(verdict)) if n > index and not passes
    ]
    if later:
        noun = "steps" if len(later) > 1 else "step"
        yield Text(f"  also flagged: {noun} {', '.join(later)}", "dim")


def _gutter() -> Text:
    return Text("  │ " if can_print("│") else "  | ", "blue")


def _by_score(verdict: Verdict, index: int) -> str:
    score = verdict.scores[index]
    return "flagged by the verifier" if score is None else f"the step's score is {score:.3g}"


def _excerpt(step: str, span: tuple[int, int] | None, width: int) -> Iterator[Text]:
    """The step's lines, with carets under the span. Far from the span, "…" stands for the rest."""
    start, end = span or (0, 0)
    low, high = max(start - _CONTEXT, 0), end + (_CONTEXT if span else _SHOWN_WITHOUT_SPAN)
    opening = "…" if low > 0 else ""
    closing = "…" if high < len(step) else ""
    shown = opening + step[low:high] + closing
    position = low - len(opening)
    for line in shown.split("\n"):
        for piece in wrap(line, width, drop_whitespace=False, break_on_hyphens=False):
            left = max(start - position, 0)
            right = min(max(end - position, 0), len(piece.rstrip()))
            text = Text(piece.rstrip())
            text.stylize("bold red", left, max(left, right))
            yield Text.assemble(_gutter(), text)
            if left < right:
                carets = " " * cell_len(piece[:left]) + "^" * cell_len(piece[left:right])
                yield Text.assemble(_gutter(), (carets, "bold red"))
            position += len(piece)
        position += 1
