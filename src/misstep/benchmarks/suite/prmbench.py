"""PRMBench, with its figures as its own scorer computes them."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.request import Loaded, Request
from misstep.benchmarks.statistics import (
    Counted,
    Counts,
    Floats,
    Key,
    Tally,
    mean_of_defined,
    ratio,
)
from misstep.benchmarks.suite import prmbench_data
from misstep.benchmarks.suite.prmbench_data import CATEGORIES, GROUPS, TWIN
from misstep.benchmarks.task import Results
from misstep.errors import InputError
from misstep.inputs.record import quoted
from misstep.runs.format import Item
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict, step_passes, step_redundancies
from misstep.verifiers.critic.protocols import PerStep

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
_PUBLISHED = {
    "Gemini-2.0-thinking-exp-1219": 68.8,
    "Qwen2.5-Math-PRM-72B": 68.2,
    "GPT-4o": 66.8,
    "Qwen2.5-Math-PRM-7B": 65.5,
    "Skywork-PRM-7B": 65.1,
    "QwQ-32B-Preview": 63.6,
    "Skywork-PRM-1.5B": 61.1,
    "ReasonEval-34B": 60.5,
    "ReasonEval-7B": 60.1,
    "RLHFlow-PRM-Mistral-8B": 54.4,
    "RLHFlow-PRM-Deepseek-8B": 54.2,
    "Math-Shepherd-PRM-7B": 47.0,
}


class PrmBench(Benchmark):
    name, title = "prmbench", "PRMBench"
    metric, metric_title = "prm_score", "PRMScore"
    parts_key, part_noun = "categories", "category"
    outcomes_note = (
        'Right: "found" the first labelled error first, or left a "clean" solution alone. Wrong: '
        'flagged a labelled error but began too "early" or too "late", "missed" every labelled '
        'error, or raised a "false alarm". A "label past the end" names a step that does not exist.'
        ' A "clean twin" counts only towards similarity.'
    )
    data_files = (prmbench_data.FILE,)
    published, published_in = _PUBLISHED, "PRMBench's own results, arXiv 2501.03124"

    def data_file(self, data: Path | None, name: str) -> Path:
        return prmbench_data.prmbench_file(data)

    def items(self, data: Path | None) -> list[Item]:
        return prmbench_data.read_prmbench(data)

    def requested_items(self, request: Request) -> Loaded:
        short = {code: name for group in GROUPS.values() for name, code in group.items()}
        categories = request.chosen(CATEGORIES, short)
        whole = self.items(request.local_copy(self.name))
        items = prmbench_data.narrowed(whole, categories, request.limit, request.seed)
        if not items:
            raise InputError(f"The data has no items in {quoted(categories)}.")
        return Loaded(items, sum(map(self.is_counted, items)) != prmbench_data.SIZE)

    def critic_protocol(self, data: Path | None) -> PerStep:
        return PerStep()

    def part_of(self, item: Item) -> str:
        return str(item.labels["category"])

    def is_counted(self, item: Item) -> bool:
        return self.part_of(item) != TWIN

    def wrong_steps(self, item: Item) -> list[int]:
        return sorted(n for n in item.labels["errors"] if 0 <= n < len(item.solution.steps))

    def decisions(self, item: Item, verdict: Verdict) -> list[bool]:
        """In two categories, a verdict on redundancy takes the place of that on validity."""
        redundant = step_redundancies(verdict)
        if redundant and self.part_of(item) in GROUPS["simplicity"]:
            return [not flagged for flagged in redundant]
        return step_passes(verdict)

    def first_flagged(self, item: Item, verdict: Verdict) -> int | None:
        failed = (step for step, passed in enumerate(self.decisions(item, verdict)) if not passed)
        return next(failed, -1) if verdict.judged else None

    def outcome(self, item: Item, verdict: Verdict) -> str:
        errors, passed = self.wrong_steps(item), self.decisions(item, verdict)
        if not self.is_counted(item):
            return "clean twin"
        if verdict.judged and item.labels["errors"] and not errors:
            return "label past the end"
        if verdict.judged and errors and all(passed[step] for step in errors):
            return "missed"
        return super().outcome(item, verdict)

    def disagree(self, item: Item, first: Verdict, second: Verdict) -> bool:
        steps_differ = self.decisions(item, first) != self.decisions(item, second)
        return steps_differ or super().disagree(item, first, second)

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
        categories = {name: parts[name] for name in CATEGORIES if name in parts}
        pooled = {
            name: np.sum([totals[name] for totals in categories.values()], axis=0)
            for name in next(iter(parts.values()))
        }
        overall = _scores(pooled, has_errors=list(categories) != [_WITHOUT_ERRORS])
        figures: dict[Key, Floats] = {(name,): value for name, value in overall.items()}
        for category, totals in categories.items():
            for name, value in _scores(totals, has_errors=category != _WITHOUT_ERRORS).items():
                figures["categories", category, name] = value
        for group, members in GROUPS.items():
            if scores := [figures["categories", c, "prm_score"] for c in members if c in parts]:
                figures["groups", group] = mean_of_defined(scores)
        return figures

    def summarise(self, results: Results, figures: Figures) -> Summary:
        sizes = Counter(item.labels["category"] for item, _ in results)
        unjudged = Counter(
            item.labels["category"] for item, verdict in results if not verdict.judged
        )
        twins, twins_unjudged = sizes.pop(TWIN, 0), unjudged.pop(TWIN, 0)
        summary = Summary(unjudged.total(), _tables(sizes, figures))
        summary.extras = {"items": sizes.total(), "unjudged_twins": twins_unjudged}
        items = counted(sizes.total(), "item")
        left_out = f"{summary.unjudged:,} of {items} left out as unjudged"
        if summary.unjudged > min(_A_FEW_ITEMS, sizes.total() * _A_FEW_PERCENT / 100):
            summary.warnings.append(f"{left_out}: the figures are of the rest, and may flatter.")
        else:
            summary.notes.append(f"{left_out}.")
        if twins_unjudged:
            summary.notes.append(
                f"{twins_unjudged:,} of {twins:,} clean twins are unjudged; "
                "only similarity uses them."
            )
        if any(step_redundancies(verdict) for _, verdict in results):
            summary.notes.append("NR and NCL are scored by the verifier's redundancy verdicts.")
        if any(key[-1] == "prm_score" and value == 0 for key, value in figures.values.items()):
            summary.notes.append(
                "A PRMScore of 0 follows the official scorer, which counts an F1 of 0/0 as -100."
            )
        return summary

    def published_beside(self, figures: Mapping[str, Any]) -> Mapping[str, float]:
        return self.published if len(figures["categories"]) == len(CATEGORIES) else {}

    def is_compared(self, key: Key) -> bool:
        return key[0] == "groups" or super().is_compared(key)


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


def _tables(sizes: Counter[str], figures: Figures) -> list[Table]:
    def row(name: str, size: int, *key: str) -> list[str]:
        cells = [figures.cell(*key, figure) for figure in ("f1", "negative_f1", "prm_score")]
        return [name, f"{size:,}", *cells, figures.range(*key, "prm_score")]

    rows = []
    for group, members in GROUPS.items():
        if size := sum(sizes[category] for category in members):
            score = [figures.cell("groups", group), figures.range("groups", group)]
            rows.append([group, f"{size:,}", "", "", *score])
            present = [category for category in members if sizes[category]]
            rows += [row(f"  {members[c]:3} {c}", sizes[c], "categories", c) for c in present]
    rows.append(row("overall", sizes.total()))
    header = ["category", "items", "F1", "neg. F1", "PRMScore", "95% interval"]
    steps = [[label, figures.cell(key), figures.range(key)] for key, label in _STEP_FIGURES.items()]
    return [
        Table("PRMBench", header, rows, emphasised=len(rows) - 1),
        Table("Steps", ["figure", "percent", "95% interval"], steps),
    ]
