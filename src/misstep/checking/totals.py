"""What the verdicts of a run come to, in the words of the terminal and of a report."""

from collections import Counter

from misstep.support.tables import counted
from misstep.usage import Usage
from misstep.verdict import Verdict, is_right_by_a_wrong_step


class Totals:
    def __init__(self) -> None:
        self.outcomes = dict.fromkeys(("flagged", "with no error found", "unjudged"), 0)
        self.answers: Counter[bool | None] = Counter()
        self.unanswered = self.right_by_a_wrong_step = 0
        self.steps = self.checked = self.with_reference = 0
        self.usage = Usage()

    def add(self, verdict: Verdict) -> None:
        kinds = {None: "unjudged", -1: "with no error found"}
        self.outcomes[kinds.get(verdict.first_error, "flagged")] += 1
        self.answers[verdict.answer_correct] += 1
        self.unanswered += verdict.answer_correct is False and verdict.final_answer is None
        self.right_by_a_wrong_step += is_right_by_a_wrong_step(verdict)
        if verdict.first_error == -1:
            self.steps += len(verdict.scores)
            self.checked += sum(score is not None for score in verdict.scores)
        self.with_reference += bool(verdict.with_reference)
        self.usage.add(verdict.usage)

    def of_steps(self) -> str:
        parts = ", ".join(f"{count:,} {kind}" for kind, count in self.outcomes.items() if count)
        shown = " The critic was shown the references." if self.with_reference else ""
        return f"{counted(sum(self.outcomes.values()), 'solution')}: {parts}.{shown}"

    def of_coverage(self) -> str | None:
        if not self.outcomes["with no error found"]:
            return None
        share = f" ({self.checked / self.steps:.0%})" if self.steps else ""
        return (
            '"No error found" does not mean that a solution is right: in those, '
            f"{self.checked:,} of {counted(self.steps, 'step')}{share} could be checked."
        )

    def of_answers(self) -> str | None:
        if not (graded := self.answers[True] + self.answers[False]):
            return None
        return (
            f"Right answers: {self.answers[True]:,} of {graded:,}. "
            f"Reached by a wrong step: {self.right_by_a_wrong_step:,}. "
            f"Wrong: {self.answers[False] - self.unanswered:,}. "
            f"No final answer found: {self.unanswered:,}."
        )
