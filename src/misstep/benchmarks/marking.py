"""How a verdict is marked against an item's labels, for metrics, `compare` and a report."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from misstep.benchmarks.tally import Ranked
from misstep.item import Item
from misstep.support import jsonl
from misstep.verdict import Verdict, step_decisions, step_scores

Results = Sequence[tuple[Item, Verdict]]

RIGHT_OUTCOMES = ("found", "clean")
LABELLED_OUTCOMES = (*RIGHT_OUTCOMES, "early", "late", "missed", "false alarm", "unjudged")
UNCHECKED = "nothing checked"


class Marking:
    """For items that have a first wrong step as their `label`, or have no labels.

    A benchmark whose labels mean something else has a subclass.
    """

    item_noun = "solution"
    lists_errors = False
    """Whether an item's `errors` may list all of its wrong steps."""
    outcomes_note = (
        'Right: "found" the labelled step first, or left a "clean" solution alone. Wrong: flagged '
        'too "early" or too "late", "missed" the error, or raised a "false alarm".'
    )

    def part_of(self, item: Item) -> str:
        return subset_of(item)

    def is_counted(self, item: Item) -> bool:
        """False for an item that is judged only to be compared with others."""
        return True

    def units(self, results: Results) -> list[Item]:
        """An item for each thing that the figures count. `item_noun` names such a thing."""
        return [item for item, _ in results if self.is_counted(item)]

    def resampled_with(self, item: Item) -> tuple[Hashable, Hashable]:
        """The bootstrap's stratum for an item, and the problem whose items are drawn together."""
        return self.part_of(item), item.solution.problem

    def items_hash(self, results: Results) -> str:
        """Equal for runs whose figures can be paired."""
        return jsonl.digest(replace(item, reason_for_label=None).to_dict() for item, _ in results)

    def wrong_steps(self, item: Item) -> list[int] | None:
        """The steps that an item's labels call wrong, in order. None if it has no labels."""
        named = item.labels.get("errors") if self.lists_errors else None
        if named is None and (label := item.labels.get("label")) is not None:
            named = [label]
        return None if named is None else [n for n in range(len(item.solution.steps)) if n in named]

    def step_labels(self, item: Item) -> list[bool]:
        """Whether each step is correct, as far as that is known: not after a first error."""
        if (wrong := self.wrong_steps(item)) is None:
            return []
        known = wrong[0] + 1 if wrong and "label" in item.labels else len(item.solution.steps)
        return [step not in wrong for step in range(known)]

    def scores(self, item: Item, verdict: Verdict) -> list[float | None]:
        """Each step's score, which is high for a step that should pass."""
        return step_scores(verdict)

    def scored_steps(self, item: Item, verdict: Verdict) -> Ranked:
        """The score of each step that has one, with whether it is correct."""
        labelled = zip(self.scores(item, verdict), self.step_labels(item), strict=False)
        return [(score, correct) for score, correct in labelled if score is not None]

    def decisions(self, item: Item, verdict: Verdict) -> list[bool]:
        """Whether each step passes."""
        return step_decisions(verdict)

    def first_flagged(self, item: Item, verdict: Verdict) -> int | None:
        if not (self.lists_errors and verdict.judged):
            return verdict.first_error
        return next((n for n, passed in enumerate(self.decisions(item, verdict)) if not passed), -1)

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
        if self.lists_errors and self.decisions(item, first) != self.decisions(item, second):
            return True
        return first.first_error != second.first_error

    def disagreements(self, first: Results, second: Results) -> dict[int, dict[str, Any]]:
        """By their places in a report's list, since ids may repeat."""
        return {
            place: {"id": item.solution.id, "first": one.first_error, "second": other.first_error}
            | {name: item.labels[name] for name in ("label", "errors") if name in item.labels}
            for place, ((item, one), (_, other)) in enumerate(zip(first, second, strict=True))
            if self.is_counted(item) and self.disagree(item, one, other)
        }

    def shared(self, first: Results, second: Results) -> tuple[Results, Results]:
        """Of two runs, the solutions that both have with the same labels, as in the first."""

        def key(item: Item) -> Hashable:
            return item.solution.problem, tuple(item.solution.steps), str(self.wrong_steps(item))

        others: dict[Hashable, list[tuple[Item, Verdict]]] = {}
        for item, verdict in second:
            others.setdefault(key(item), []).append((item, verdict))
        ours, theirs = [], []
        for item, verdict in first:
            if equals := others.get(key(item)):
                ids = [other.solution.id for other, _ in equals]
                place = ids.index(item.solution.id) if item.solution.id in ids else 0
                ours.append((item, verdict))
                theirs.append((item, equals.pop(place)[1]))
        return ours, theirs


def subset_of(item: Item) -> str:
    return str(item.labels.get("subset", ""))


def is_unchecked(verdict: Verdict) -> bool:
    """Whether a solution passed only because the verifier had no opinion on anything."""
    scores = [*verdict.scores, verdict.outcome]
    return verdict.first_error == -1 and all(score is None for score in scores)
