"""PRMBench's figures, as its own scorer computes them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from misstep.benchmarks import published
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.prmbench_data import CATEGORIES, GROUPS, TWIN
from misstep.benchmarks.statistics import Floats, Key, Tally, mean_of_defined, ratio
from misstep.runs.format import Item, Manifest
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict, step_passes, step_redundancies

_WIDTH = 8
_A_FEW = 5
_STEP_FIGURES = {
    "correct_step_acc": "accuracy on correct steps",
    "wrong_step_acc": "accuracy on wrong steps",
    "total_step_acc": "accuracy on all steps",
    "first_error_acc": "first error flagged",
    "similarity": "similarity (distance from the clean twin)",
}


def decisions(item: Item, verdict: Verdict) -> list[bool]:
    """Whether each step passes. In two categories, a verdict on redundancy takes its place."""
    redundant = step_redundancies(verdict)
    if redundant and item.labels["category"] in GROUPS["simplicity"]:
        return [not flagged for flagged in redundant]
    return step_passes(verdict)


def tally(results: Sequence[tuple[Item, Verdict]]) -> Tally:
    twins = {
        item.labels["idx"]: fmean(step_passes(verdict))
        for item, verdict in results
        if item.labels["category"] == TWIN and verdict.judged
    }
    scored = [(item, verdict) for item, verdict in results if item.labels["category"] != TWIN]
    present = {item.labels["category"] for item, _ in scored}
    categories = [category for category in CATEGORIES if category in present]
    counts = np.zeros((len(scored), len(categories), _WIDTH))
    for row, (item, verdict) in zip(counts, scored, strict=True):
        if verdict.judged:
            row[categories.index(item.labels["category"])] = _counts(
                decisions(item, verdict), item.labels["errors"], twins.get(item.labels["idx"])
            )
    problems = [(None, item.labels["source"]) for item, _ in scored]
    return Tally(counts.reshape(len(scored), -1), problems, partial(_figures, categories))


def _counts(passed: list[bool], errors: list[int], twin_share: float | None) -> list[float]:
    kinds = Counter((index not in errors, passes) for index, passes in enumerate(passed))
    first = min(errors, default=-1)
    has_first = 0 <= first < len(passed)
    return [
        *(kinds[correct, passes] for correct in (True, False) for passes in (True, False)),
        has_first,
        has_first and not passed[first],
        # The official scorer skips a twin with no passing step.
        bool(twin_share),
        abs(fmean(passed) - twin_share) if twin_share else 0,
    ]


def _official_f1(hits: Floats, false_hits: Floats, misses: Floats) -> Floats:
    """Whatever is undefined counts as -1, as in the official scorer."""
    precision, recall = ratio(hits, hits + false_hits, -1), ratio(hits, hits + misses, -1)
    return 100 * ratio(2 * precision * recall, precision + recall, -1)


def _scores(counts: Floats, has_errors: bool) -> dict[str, Floats]:
    kept, rejected, missed, caught, firsts, firsts_caught, pairs, distance = np.moveaxis(
        counts, -1, 0
    )
    steps = kept + rejected + missed + caught
    f1, negative_f1 = _official_f1(kept, missed, rejected), _official_f1(caught, rejected, missed)

    def floored(score: Floats) -> Floats:
        return np.where(steps == 0, np.nan, np.maximum(score, 0) + 0.0)

    return {
        "prm_score": floored((f1 + negative_f1) / 2 if has_errors else f1),
        "f1": floored(f1),
        "negative_f1": floored(negative_f1 if has_errors else negative_f1 * np.nan),
        "correct_step_acc": 100 * ratio(kept, kept + rejected),
        "wrong_step_acc": 100 * ratio(caught, caught + missed),
        "total_step_acc": 100 * ratio(kept + caught, steps),
        "first_error_acc": 100 * ratio(firsts_caught, firsts),
        "similarity": 100 * ratio(distance, pairs),
    }


def _figures(categories: list[str], sums: Floats) -> dict[Key, Floats]:
    parts = np.split(sums, len(categories), axis=-1)
    overall = _scores(np.sum(parts, axis=0), categories != ["multi_solutions"])
    figures: dict[Key, Floats] = {(name,): value for name, value in overall.items()}
    for category, counts in zip(categories, parts, strict=True):
        for name, value in _scores(counts, category != "multi_solutions").items():
            figures["categories", category, name] = value
    for group, members in GROUPS.items():
        if scores := [figures["categories", c, "prm_score"] for c in members if c in categories]:
            figures["groups", group] = mean_of_defined(scores)
    return figures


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


def summarise(
    results: Sequence[tuple[Item, Verdict]], figures: Figures, manifest: Manifest
) -> Summary:
    sizes = Counter(item.labels["category"] for item, _ in results)
    unjudged = Counter(item.labels["category"] for item, verdict in results if not verdict.judged)
    twins, twins_unjudged = sizes.pop(TWIN, 0), unjudged.pop(TWIN, 0)
    summary = Summary(unjudged.total(), _tables(sizes, figures))
    summary.extras = {"items": sizes.total(), "unjudged_twins": twins_unjudged}
    left_out = f"{summary.unjudged:,} of {counted(sizes.total(), 'item')} left out as unjudged"
    if summary.unjudged > min(_A_FEW, sizes.total() / 100):
        summary.warnings.append(f"{left_out}: the figures are of the rest, and may flatter.")
    else:
        summary.notes.append(f"{left_out}.")
    if twins_unjudged:
        summary.notes.append(
            f"{twins_unjudged:,} of {twins:,} clean twins are unjudged; only similarity uses them."
        )
    if any(step_redundancies(verdict) for _, verdict in results):
        summary.notes.append("NR and NCL are scored by the verifier's redundancy verdicts.")
    if any(key[-1] == "prm_score" and value == 0 for key, value in figures.values.items()):
        summary.notes.append(
            "A PRMScore of 0 follows the official scorer, which counts an F1 of 0/0 as -100."
        )
    if len(sizes) == len(CATEGORIES):
        tables, extras = published.nearest(
            published.PRMBENCH,
            figures.values["prm_score",],
            manifest.verifier["verifier"],
            "PRMScore",
            published.PRMBENCH_SOURCE,
        )
        summary.tables += tables
        summary.extras |= extras
    return summary
