"""What the terminal, a report and a notebook all say of one verdict."""

from misstep.support.tables import counted
from misstep.verdict import Verdict


def coverage(verdict: Verdict) -> str:
    checked = sum(score is not None for score in verdict.scores)
    return f"{checked:,} of {counted(len(verdict.scores), 'step')} could be checked"


def grade(verdict: Verdict) -> tuple[str, str]:
    """A clause on the final answer, and the answer itself if that is wrong."""
    if verdict.answer_correct is None:
        return "", ""
    if verdict.final_answer is None:
        return ", with no final answer found", ""
    if verdict.answer_correct:
        return ", with the right answer", ""
    return ", with the wrong answer ", verdict.final_answer


def caveats(verdict: Verdict) -> list[str]:
    """Where the verifier did not read the whole solution at once."""
    found = []
    if verdict.stopped_at is not None:
        found.append(f"the steps after step {verdict.stopped_at + 1} were not scored")
    if verdict.windowed:
        found.append("later steps were scored without the earliest ones")
    return found
