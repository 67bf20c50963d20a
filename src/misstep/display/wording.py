"""What the terminal, a report and a notebook all say of one verdict."""

from textwrap import shorten

from misstep.support.tables import counted
from misstep.verdict import Verdict

_ANSWER_SHOWN = 60


def coverage(verdict: Verdict) -> str:
    checked = sum(score is not None for score in verdict.scores)
    return f"{checked:,} of {counted(len(verdict.scores), 'step')} could be checked"


def grade(verdict: Verdict) -> str:
    """A clause on the final answer, or nothing if there is no reference."""
    if verdict.answer_correct is None:
        return ""
    if verdict.final_answer is None:
        return ", with no final answer found"
    stated = shorten(verdict.final_answer, _ANSWER_SHOWN, placeholder="…")
    return (
        ", with the right answer" if verdict.answer_correct else f", with the wrong answer {stated}"
    )


def caveats(verdict: Verdict) -> list[str]:
    """Where the verifier did not read the whole solution at once."""
    found = []
    if verdict.stopped_at is not None:
        found.append(f"the steps after step {verdict.stopped_at + 1} were not scored")
    if verdict.windowed:
        found.append("later steps were scored without the earliest ones")
    return found
