"""A field's value → the steps of a solution, with the scores that came with it."""

import re
from dataclasses import dataclass, replace
from typing import Any

from misstep.inputs.cells import unpacked
from misstep.inputs.chats import as_chat, reply_in
from misstep.inputs.record import Record
from misstep.text.steps import split_steps
from misstep.verdict import Verdict

_BROKEN_LIST = re.compile(r"""\s*\[\s*["'“‘{].*["'”’}\]]\s*""", re.DOTALL)


@dataclass(frozen=True)
class Candidate:
    steps: list[str]
    given: Verdict | None
    """The scores that came with the pool."""
    text: str


def steps_of(value: Any, record: Record) -> list[str]:
    """The steps in a list, a text or a chat."""
    if chat := as_chat(value):
        return split_steps(reply_in(chat, record))
    listed = unpacked(value)
    if isinstance(listed, list | tuple) and all(isinstance(step, str) for step in listed):
        return list(listed)
    if isinstance(value, str) and _BROKEN_LIST.fullmatch(value):
        raise record.error('the steps look like a list, but not a valid one. Write ["…", "…"].')
    if value is None or type(value) in (str, int, float):
        return split_steps("" if value is None else str(value))
    raise record.error("the solution must be a text, a list of texts or chat messages.")


def scores_in(record: Record, otherwise: Any = None) -> Any:
    value = unpacked(record.get("scores", "outcome", "score"))
    return otherwise if value in (None, "") else value


def candidate_of(value: Any, scores: Any, record: Record) -> Candidate:
    steps = steps_of(value, record)
    candidate = Candidate(steps, None, value if isinstance(value, str) else "\n\n".join(steps))
    if scores is None or isinstance(scores, bool):
        return candidate  # True or false is a grade, which no selection may see.
    try:
        if not isinstance(scores, list):
            return replace(
                candidate, given=Verdict(scores=[None] * len(steps), outcome=float(scores))
            )
        given = Verdict(scores=scores)
    except (TypeError, ValueError, OverflowError):
        raise record.error("a score is not a number.") from None
    # Whoever scored a text may have cut it at every blank line, or at every line.
    cuts = [value.split("\n\n"), value.split("\n")] if isinstance(value, str) else []
    for each in (steps, *cuts):
        if len(each) == len(scores):
            return replace(candidate, steps=each, given=given)
    raise record.error(f"{len(scores)} scores for {len(steps)} steps.")
