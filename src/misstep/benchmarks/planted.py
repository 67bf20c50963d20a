"""Benchmarks in PRMBench's layout, with the figures that its scorer computes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

import numpy as np

from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.statistics import (
    Counted,
    Counts,
    Floats,
    Key,
    Ranked,
    Tally,
    mean_of_defined,
    pooled,
    ratio,
)
from misstep.benchmarks.task import Results
from misstep.inputs.candidates import steps_of
from misstep.inputs.record import Record
from misstep.item import Item
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict, step_passes, step_redundancies
from misstep.verifiers.critic.protocols.per_step import PerStep

FIELDS = ("idx", "classification", "modified_question", "modified_process", "error_steps")
TWIN = "correct"
"""The category of the unaltered solutions, which serve the similarity figure alone."""

_WITHOUT_ERRORS = "multi_solutions"
_UNDEFINED = -1  # What the official scorer puts for a ratio of 0/0.
_A_FEW_ITEMS, _A_FEW_PERCENT = 5, 1
_STEP_FIGURES = {
    "correct_step_acc": "accuracy on correct steps",
    "wrong_step_acc": "accuracy on wrong steps",
    "total_step_acc": "accuracy on all steps",
    "first_error_acc": "first error flagged",
    "similarity": "similarity (distance from the clean twin)",
}


class PlantedErrors(Benchmark):
    """One in which errors of several categories were planted, and every step is labelled."""

    groups: ClassVar[Mapping[str, Mapping[str, str]]]
    """Each group's categories, with their abbreviations if they have any."""
    by_redundancy: frozenset[str] = frozenset()
    """The categories in which a verdict on redundancy takes the place of that on validity."""
    lists_errors = True
    metric, metric_title = "prm_score", "PRMScore"
    parts_key, part_noun = "categories", "category"
    whole_title = "overall"
    outcomes_note = (
        'Right: "found" the first labelled error first, or left a "clean" solution alone. Wrong: '
        'flagged a labelled error but began too "early" or too "late", "missed" every labelled '
        'error, or raised a "false alarm". A "label past the end" names a step that does not exist.'
    )

    @property
    def _codes(self) -> dict[str, str]:
        return {name: code for members in self.groups.values() for name, code in members.items()}

    def critic_protocol(self, data: Path | None) -> PerStep:
        return PerStep()

    def part_of(self, item: Item) -> str:
        return str(item.labels["category"])

    def is_counted(self, item: Item) -> bool:
        return self.part_of(item) != TWIN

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

    def tally(self, results: Results) -> Tally:
        twins = {
            item.labels["idx"]: fmean(step_passes(verdict))
            for item, verdict in results
            if not self.is_counted(item) and verdict.judged
        }
        rows = []
        for item, verdict in results:
            if self.is_counted(item):
                passed = self.decisions(item, verdict) if verdict.judged else []
                counts = _counts(passed, item.labels["errors"], twins.get(item.labels["idx"]))
                rows.append(Counted(self.part_of(item), None, item.labels["source"], counts))
        return Tally(rows, self.all_figures)

    def all_figures(self, parts: Mapping[str, Counts]) -> dict[Key, Floats]:
        categories = {name: parts[name] for name in self._codes if name in parts}
        overall = _scores(pooled(categories), has_errors=list(categories) != [_WITHOUT_ERRORS])
        figures: dict[Key, Floats] = {(name,): value for name, value in overall.items()}
        for category, totals in categories.items():
            for name, value in _scores(totals, has_errors=category != _WITHOUT_ERRORS).items():
                figures["categories", category, name] = value
        for group, members in self.groups.items():
            if scores := [figures["categories", c, "prm_score"] for c in members if c in parts]:
                figures["groups", group] = mean_of_defined(scores)
        return figures

    def summarise(self, results: Results, figures: Figures) -> Summary:
        sizes = Counter(self.part_of(item) for item, _ in results if self.is_counted(item))
        unjudged = sum(self.is_counted(item) and not verdict.judged for item, verdict in results)
        summary = Summary(unjudged, _tables(self, sizes, figures), {"items": sizes.total()})
        items = counted(sizes.total(), "item")
        left_out = f"{summary.unjudged:,} of {items} left out as unjudged"
        if summary.unjudged > min(_A_FEW_ITEMS, sizes.total() * _A_FEW_PERCENT / 100):
            summary.warnings.append(f"{left_out}: the figures are of the rest, and may flatter.")
        else:
            summary.notes.append(f"{left_out}.")
        if any(key[-1] == "prm_score" and value == 0 for key, value in figures.values.items()):
            summary.notes.append(
                "A PRMScore of 0 follows the official scorer, which counts an F1 of 0/0 as -100."
            )
        return summary

    def published_beside(self, figures: Mapping[str, Any]) -> Mapping[str, float]:
        return self.published if len(figures["categories"]) == len(self._codes) else {}

    def columns(self, figures: Mapping[str, Any], metric: str) -> dict[str, Key]:
        return {self._codes[n] or n: key for n, key in super().columns(figures, metric).items()}

    def is_compared(self, key: Key) -> bool:
        return key[0] == "groups" or super().is_compared(key)


def planted_item(record: Record, categories: Sequence[str], benchmark: str) -> Item:
    for name in FIELDS:
        if record.get(name) is None:
            raise record.missing(f'"{name}"')
    category, errors = record.get("classification"), record.get("error_steps")
    if category not in categories:
        raise record.error(f"{category!r} is none of {benchmark}'s categories.")
    if not isinstance(errors, list) or not all(type(step) is int for step in errors):
        raise record.error('"error_steps" must be a list of step numbers.')
    return _item(record, category, "modified", [step - 1 for step in errors])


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


def _counts(passed: list[bool], errors: list[int], twin_share: float | None) -> dict[str, float]:
    """`twin_share` is the share of passing steps in the clean twin. No steps count for nothing."""
    correct = [passes for step, passes in enumerate(passed) if step not in errors]
    wrong = [passes for step, passes in enumerate(passed) if step in errors]
    first = min(errors, default=-1)
    has_first = 0 <= first < len(passed)
    # The official scorer skips a twin with no passing step.
    distances = [abs(fmean(passed) - twin_share)] if passed and twin_share else []
    return {
        "kept": correct.count(True),
        "rejected": correct.count(False),
        "missed": wrong.count(True),
        "caught": wrong.count(False),
        "first_errors": has_first,
        "first_errors_caught": has_first and not passed[first],
        "twins": len(distances),
        "distance": sum(distances),
    }


def _official_f1(hits: Floats, false_hits: Floats, misses: Floats) -> Floats:
    precision = ratio(hits, hits + false_hits, _UNDEFINED)
    recall = ratio(hits, hits + misses, _UNDEFINED)
    return 100 * ratio(2 * precision * recall, precision + recall, _UNDEFINED)


def _scores(totals: Counts, *, has_errors: bool) -> dict[str, Floats]:
    kept, rejected = totals["kept"], totals["rejected"]
    missed, caught = totals["missed"], totals["caught"]
    steps = kept + rejected + missed + caught
    f1, negative_f1 = _official_f1(kept, missed, rejected), _official_f1(caught, rejected, missed)

    def floored(score: Floats) -> Floats:
        return np.where(steps == 0, np.nan, np.maximum(score, 0) + 0.0)  # Never -0.0.

    return {
        "prm_score": floored((f1 + negative_f1) / 2 if has_errors else f1),
        "f1": floored(f1),
        "negative_f1": floored(negative_f1 if has_errors else negative_f1 * np.nan),
        "correct_step_acc": 100 * ratio(kept, kept + rejected),
        "wrong_step_acc": 100 * ratio(caught, caught + missed),
        "total_step_acc": 100 * ratio(kept + caught, steps),
        "first_error_acc": 100 * ratio(totals["first_errors_caught"], totals["first_errors"]),
        "similarity": 100 * ratio(totals["distance"], totals["twins"]),
    }


def _tables(benchmark: PlantedErrors, sizes: Counter[str], figures: Figures) -> list[Table]:
    def row(name: str, size: int, *key: str) -> list[str]:
        cells = [figures.cell(*key, figure) for figure in ("f1", "negative_f1", "prm_score")]
        return [name, f"{size:,}", *cells, figures.range(*key, "prm_score")]

    rows = []
    for group, members in benchmark.groups.items():
        if size := sum(sizes[category] for category in members):
            score = [figures.cell("groups", group), figures.range("groups", group)]
            rows.append([group, f"{size:,}", "", "", *score])
            present = [category for category in members if sizes[category]]
            titles = {c: f"  {members[c]:3} {c}" if members[c] else f"  {c}" for c in present}
            rows += [row(title, sizes[c], "categories", c) for c, title in titles.items()]
    rows.append(row("overall", sizes.total()))
    header = ["category", "items", "F1", "neg. F1", "PRMScore", "95% interval"]
    steps = [
        [label, figures.cell(key), figures.range(key)]
        for key, label in _STEP_FIGURES.items()
        if key != "similarity" or figures.values[key,] is not None
    ]
    return [
        Table(benchmark.title, header, rows, emphasised=len(rows) - 1),
        Table("Steps", ["figure", "percent", "95% interval"], steps),
    ]
