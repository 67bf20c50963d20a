"""How the verdicts of a run are read, by `compare` and by a report."""

from collections.abc import Sequence
from typing import Any

from misstep.benchmarks.charts import Chart
from misstep.runs.format import Item
from misstep.verdict import Verdict, step_passes

Results = Sequence[tuple[Item, Verdict]]

RIGHT_OUTCOMES = ("found", "clean")
LABELLED_OUTCOMES = (*RIGHT_OUTCOMES, "early", "late", "missed", "false alarm", "unjudged")
UNCHECKED = "nothing checked"


class Task:
    """As it stands, for a run without figures, such as `check`. A benchmark extends it."""

    title = "Solutions"
    outcomes_note = (
        'Right: "found" the labelled step first, or left a "clean" solution alone. Wrong: flagged '
        'too "early" or too "late", "missed" the error, or raised a "false alarm".'
    )

    def part_of(self, item: Item) -> str:
        return str(item.labels.get("subset", ""))

    def is_counted(self, item: Item) -> bool:
        """False for an item that is judged only to be compared with others."""
        return True

    def wrong_steps(self, item: Item) -> list[int] | None:
        """By its label, in order. None without a label."""
        label = item.labels.get("label")
        return None if label is None else [n for n in range(len(item.solution.steps)) if n == label]

    def decisions(self, item: Item, verdict: Verdict) -> list[bool]:
        """Whether each step passes."""
        passes = step_passes(verdict)
        return [passed and step != verdict.first_error for step, passed in enumerate(passes)]

    def first_flagged(self, item: Item, verdict: Verdict) -> int | None:
        return verdict.first_error

    def outcome(self, item: Item, verdict: Verdict) -> str:
        """What became of a solution, in a word."""
        errors, flagged = self.wrong_steps(item), self.first_flagged(item, verdict)
        if flagged is None:
            return "unjudged"
        if errors is None and is_unchecked(verdict):
            return UNCHECKED
        if errors is None:
            return "no error found" if flagged == -1 else "flagged"
        if not errors:
            return "clean" if flagged == -1 else "false alarm"
        if flagged == -1:
            return "missed"
        if flagged == errors[0]:
            return "found"
        return "early" if flagged < errors[0] else "late"

    def disagree(self, item: Item, first: Verdict, second: Verdict) -> bool:
        return first.first_error != second.first_error

    def disagreements(self, first: Results, second: Results) -> dict[int, dict[str, Any]]:
        """By their places in a report's list, since ids may repeat."""
        return {
            place: {"id": item.solution.id, "first": one.first_error, "second": other.first_error}
            | {name: item.labels[name] for name in ("label", "errors") if name in item.labels}
            for place, ((item, one), (_, other)) in enumerate(zip(first, second, strict=True))
            if self.is_counted(item) and self.disagree(item, one, other)
        }

    def threshold_charts(self, runs: dict[str, Results]) -> list[Chart]:
        """How the figures of each named run would change with the threshold."""
        return []


def is_unchecked(verdict: Verdict) -> bool:
    """Whether it passed only because the verifier had no opinion on anything."""
    scores = [*verdict.scores, verdict.outcome]
    return verdict.first_error == -1 and all(score is None for score in scores)
