"""Whether a row is kept, and why."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from misstep.answers.comparison import same_answer
from misstep.answers.grading import is_right
from misstep.checking.judging import NEEDLESS
from misstep.filtering.conditions import Conditions
from misstep.inputs.items import stated_answer, was_cut_off
from misstep.inputs.record import Record
from misstep.item import Item
from misstep.solution import obstacle
from misstep.verdict import Verdict

PASSED = "passed"

_QUOTED = 200


class _Fault(NamedTuple):
    is_allowed: bool
    reason: str
    detail: str | None


def decision(
    record: Record, judged: Sequence[tuple[Item, Verdict]], conditions: Conditions
) -> dict[str, Any]:
    """That of the solution which decides the row. With several, `solutions` has each one's."""
    each = [_of_one(item, verdict, conditions) for item, verdict in judged]
    deciding = next((one for one in each if one["kept"] == conditions.any_solution), each[0])
    if record.fault:
        return deciding | {"kept": False, "reason": "unreadable", "raw": record.raw}
    return deciding | ({"solutions": each} if len(each) > 1 else {})


def counts_in(item: Item, conditions: Conditions) -> bool:
    """A preference pair is judged by its chosen side, since the other is meant to be bad."""
    return not item.is_rejected or conditions.any_solution


def is_ruled_out(item: Item, conditions: Conditions) -> bool:
    """Whether it cannot help its row to be kept, whatever a verifier would say."""
    if not counts_in(item, conditions):
        return True
    fault = _of_the_ending(item, conditions)
    return fault is not None and not fault.is_allowed


def _of_the_ending(item: Item, conditions: Conditions) -> _Fault | None:
    stated, reference = stated_answer(item), item.reference
    if stated is None and was_cut_off(item):
        return _Fault(conditions.allow_cut_off, "cut off", f"it ends with {_last_line(item)}")
    if not reference or is_right(reference, stated, item.solution.problem):
        return None
    if stated is None:
        is_allowed = conditions.allow_wrong_answer or conditions.allow_no_answer
        detail = f"no final answer found; the reference is {reference}, and it ends with "
        return _Fault(is_allowed, "no answer", detail + _last_line(item))
    is_copy = same_answer(reference, stated)
    detail = f"the reference is {reference}, " + (
        f"and {stated} only repeats the problem" if is_copy else f"not {stated}"
    )
    return _Fault(conditions.allow_wrong_answer, "wrong answer", detail)


def _last_line(item: Item) -> str:
    line = "\n".join(item.solution.steps).rstrip().rpartition("\n")[2].strip()
    return f'"{line}"' if len(line) <= _QUOTED else f'"…{line[-_QUOTED:]}"'


def _of_the_steps(verdict: Verdict, conditions: Conditions) -> _Fault | None:
    if verdict.first_error == -1 or verdict.reason == NEEDLESS:
        return None
    if verdict.first_error is None:
        return _Fault(conditions.allow_unjudged, "unjudged", verdict.reason)
    messages = (f": {f.message}" for f in verdict.findings if f.step == verdict.first_error)
    detail = f"step {verdict.first_error + 1}{next(messages, ' is flagged')}"
    detail += f" (found by {verdict.decided_by})" if verdict.decided_by else ""
    return _Fault(conditions.allow_flagged, "flagged", detail)


def _of_one(item: Item, verdict: Verdict, conditions: Conditions) -> dict[str, Any]:
    """Its `reason` is the first fault that is not allowed; for a kept one, any that is."""
    faults = [_of_the_ending(item, conditions), _of_the_steps(verdict, conditions)]
    # A solution that is empty or too long has no answer either, which would say less.
    found = filter(None, reversed(faults) if obstacle(item.solution) else faults)
    is_kept, reason, said = min(found, key=lambda f: f.is_allowed, default=(True, PASSED, None))
    return {
        "id": str(verdict.id),
        "kept": is_kept,
        "reason": reason,
        "detail": _storable(said),
        "first_error": verdict.first_error,
        "final_answer": _storable(verdict.final_answer),
        "answer_correct": verdict.answer_correct,
    }


def _storable(text: str | None) -> str | None:
    """Half a surrogate pair has no place in Parquet."""
    return text and text.encode(errors="backslashreplace").decode()
