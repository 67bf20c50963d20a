"""Whether a row is kept, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from misstep.inputs.record import Record
from misstep.runs.format import Item
from misstep.verdict import Verdict

PASSED = "passed"


@dataclass(frozen=True)
class Conditions:
    allow_unjudged: bool = False
    allow_flagged: bool = False
    allow_wrong_answer: bool = False
    allow_no_answer: bool = False
    any_solution: bool = False


def decision(
    record: Record, judged: Sequence[tuple[Item, Verdict]], conditions: Conditions
) -> dict[str, Any]:
    """That of the solution which decides the row. With several, `solutions` has each one's."""
    each = [_of_one(item, verdict, conditions) for item, verdict in judged]
    deciding = next((one for one in each if one["kept"] == conditions.any_solution), each[0])
    if record.fault:
        return deciding | {"kept": False, "reason": "unreadable", "raw": record.raw}
    return deciding | ({"solutions": each} if len(each) > 1 else {})


def _of_one(item: Item, verdict: Verdict, conditions: Conditions) -> dict[str, Any]:
    """Its `reason` is the first fault that is not allowed; for a kept one, any that is."""
    faults = []
    if verdict.first_error is None:
        faults.append((conditions.allow_unjudged, "unjudged", verdict.reason))
    elif verdict.first_error != -1:
        messages = (f": {f.message}" for f in verdict.findings if f.step == verdict.first_error)
        detail = f"step {verdict.first_error + 1}{next(messages, ' is flagged')}"
        detail += f" (found by {verdict.decided_by})" if verdict.decided_by else ""
        faults.append((conditions.allow_flagged, "flagged", detail))
    if verdict.answer_correct is False:
        stated, reference = item.labels["stated_answer"], item.labels["answer"]
        reason = "no answer" if stated is None else "wrong answer"
        detail = f"the reference is {reference}" + ("" if stated is None else f", not {stated}")
        is_allowed = conditions.allow_wrong_answer or (
            stated is None and conditions.allow_no_answer
        )
        faults.append((is_allowed, reason, detail))
    is_kept, reason, said = min(faults, key=lambda fault: fault[0], default=(True, PASSED, None))
    return {
        "id": str(verdict.id),
        "kept": is_kept,
        "reason": reason,
        # Half a surrogate pair has no place in Parquet.
        "detail": said and said.encode(errors="backslashreplace").decode(),
        "first_error": verdict.first_error,
        "answer_correct": verdict.answer_correct,
    }
