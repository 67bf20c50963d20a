"""PRMBench's layout: errors of several categories were planted, and every step is labelled."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace

from misstep.benchmarks.marking import Marking
from misstep.benchmarks.tally import Ranked
from misstep.inputs.candidates import steps_of
from misstep.inputs.record import Record
from misstep.item import Item
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.verdict import Verdict, step_passes, step_redundancies

FIELDS = ("idx", "classification", "modified_question", "modified_process", "error_steps")
TWIN = "correct"
"""The category of the unaltered solutions, which serve the similarity figure alone."""


@dataclass
class PlantedErrors(Marking):
    by_redundancy: Collection[str] = ()
    """The categories in which a verdict on redundancy takes the place of that on validity."""
    lists_errors = True
    outcomes_note = (
        'Right: "found" the first labelled error first, or left a "clean" solution alone. Wrong: '
        'flagged a labelled error but began too "early" or too "late", "missed" every labelled '
        'error, or raised a "false alarm". A "label past the end" names a step that does not exist.'
    )

    def part_of(self, item: Item) -> str:
        return str(item.labels["category"])

    def is_counted(self, item: Item) -> bool:
        return self.part_of(item) != TWIN

    def resampled_with(self, item: Item) -> tuple[Hashable, Hashable]:
        """One problem has items in several categories, so the categories are no strata."""
        return None, item.labels["source"]

    def decisions(self, item: Item, verdict: Verdict) -> list[bool]:
        redundant = step_redundancies(verdict)
        if redundant and self.part_of(item) in self.by_redundancy:
            return [not flagged for flagged in redundant]
        return step_passes(verdict)

    def scored_steps(self, item: Item, verdict: Verdict) -> Ranked:
        """Scores are of validity, which a redundant step may well have."""
        is_of_validity = self.is_counted(item) and self.part_of(item) not in self.by_redundancy
        return super().scored_steps(item, verdict) if is_of_validity else []

    def outcome(self, item: Item, verdict: Verdict) -> str:
        errors, passed = self.wrong_steps(item), self.decisions(item, verdict)
        if not self.is_counted(item):
            return "clean twin"
        if verdict.judged and item.labels["errors"] and not errors:
            return "label past the end"
        if verdict.judged and errors and all(passed[step] for step in errors):
            return "missed"
        return super().outcome(item, verdict)


def planted_item(record: Record, categories: Sequence[str], benchmark: str) -> Item:
    for name in FIELDS:
        if record.get(name) is None:
            raise record.missing(f'"{name}"')
    category, errors = record.get("classification"), record.get("error_steps")
    if category not in categories:
        raise record.error(f"{category!r} is none of {benchmark}'s categories.")
    if not isinstance(errors, list) or not all(type(step) is int for step in errors):
        raise record.error('"error_steps" must be a list of step numbers.')
    item = _item(record, category, "modified", [step - 1 for step in errors])
    return replace(item, reason_for_label=str(record.get("reason") or "") or None)


def clean_twin(record: Record) -> Item:
    return _item(record, TWIN, "original", [])


def _item(record: Record, category: str, version: str, errors: list[int]) -> Item:
    idx, problem = str(record.get("idx")), record.get(f"{version}_question")
    if not isinstance(problem, str):
        raise record.missing(f'"{version}_question"')
    steps = steps_of(record.get(f"{version}_process"), record)
    # The wording of a problem differs among its items; "question" is the one they came from.
    source = jsonl.digest([record.get("question", "idx")])
    labels = {"category": category, "errors": errors, "idx": idx, "source": source}
    return Item(Solution(problem, steps, f"{category}_{idx}"), labels)
