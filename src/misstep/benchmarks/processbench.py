"""ProcessBench's figures: accuracy on erroneous and on clean solutions, and their F1."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from misstep.benchmarks import published
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.labelled import SUBSETS
from misstep.benchmarks.statistics import Floats, Key, Tally, mean_of_defined, ratio
from misstep.runs.format import Item, Manifest
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict

_COUNTS = ("erroneous", "erroneous_right", "clean", "clean_right", "hidden", "hidden_right")


def tally(results: Sequence[tuple[Item, Verdict]]) -> Tally:
    subsets = list(dict.fromkeys(item.labels["subset"] for item, _ in results))
    counts = np.zeros((len(results), len(subsets), len(_COUNTS)))
    for row, (item, verdict) in zip(counts, results, strict=True):
        right = verdict.first_error == item.labels["label"]
        erroneous = item.labels["label"] != -1
        hidden = erroneous and item.labels.get("final_answer_correct", False)
        kinds = (erroneous, not erroneous, hidden)
        row[subsets.index(item.labels["subset"])] = [n for k in kinds for n in (k, k and right)]
    problems = [(item.labels["subset"], item.solution.problem) for item, _ in results]
    return Tally(counts.reshape(len(results), -1), problems, partial(_figures, subsets))


def harmonic_mean(first: Floats, second: Floats) -> Floats:
    return ratio(2 * first * second, first + second, undefined=0)


def _figures(subsets: list[str], sums: Floats) -> dict[Key, Floats]:
    figures: dict[Key, Floats] = {}
    for subset, counts in zip(subsets, np.split(sums, len(subsets), axis=-1), strict=True):
        error, correct, detected = (
            100 * ratio(counts[..., n + 1], counts[..., n]) for n in (0, 2, 4)
        )
        figures["subsets", subset, "f1"] = harmonic_mean(error, correct)
        figures["subsets", subset, "error_acc"] = error
        figures["subsets", subset, "correct_acc"] = correct
        figures["subsets", subset, "detected"] = detected
    means: dict[Key, Floats] = {
        (name,): mean_of_defined([figures["subsets", subset, name] for subset in subsets])
        for name in ("f1", "error_acc", "correct_acc", "detected")
    }
    return means | figures


def summarise(
    results: Sequence[tuple[Item, Verdict]], figures: Figures, manifest: Manifest
) -> Summary:
    sizes = Counter(item.labels["subset"] for item, _ in results)
    detects = figures.values["detected",] is not None

    def row(name: str, size: int, *key: str) -> list[str]:
        cells = [figures.cell(*key, figure) for figure in ("error_acc", "correct_acc", "f1")]
        detected = [figures.cell(*key, "detected")] if detects else []
        return [name, f"{size:,}", *cells, figures.range(*key, "f1"), *detected]

    header = ["subset", "solutions", "erroneous", "clean", "F1", "95% interval"]
    rows = [row(subset, size, "subsets", subset) for subset, size in sizes.items()]
    if len(rows) > 1:
        rows.append(row("mean", len(results)))
    title = "ProcessBench" if manifest.task == "processbench" else "Labelled solutions"
    summary = Summary(
        unjudged=sum(not verdict.judged for _, verdict in results),
        tables=[Table(title, header + ["detected"] * detects, rows, emphasised=len(rows) - 1)],
        notes=["erroneous: the labelled step was flagged first. clean: nothing was flagged."],
    )
    clean = [verdict for item, verdict in results if item.labels["label"] == -1]
    if clean:
        flagged = sum(verdict.judged and verdict.first_error != -1 for verdict in clean)
        summary.extras["false_alarms"] = share = 100 * flagged / len(clean)
        summary.notes.append(f"False alarms: {flagged:,} of {len(clean):,} clean ({share:.1f}%).")
    if detects:
        summary.notes.insert(1, "detected: the same as erroneous, where the final answer is right.")
    if summary.unjudged:
        summary.warnings.append(
            f"{counted(summary.unjudged, 'unjudged solution')} counted as wrong."
        )
    for subset in sizes:
        if figures.values["subsets", subset, "f1"] is None:
            summary.warnings.append(
                f"{subset} has no F1: that needs erroneous and clean solutions."
            )
    if manifest.task == "processbench" and figures.values["f1",] is not None:
        tables, extras = published.nearest(
            published_f1([s for s in sizes if figures.values["subsets", s, "f1"] is not None]),
            figures.values["f1",],
            manifest.verifier["verifier"],
            "F1",
            published.PROCESSBENCH_SOURCE,
        )
        summary.tables += tables
        summary.extras |= extras
    return summary


def published_f1(subsets: Sequence[str]) -> dict[str, float]:
    """Each published verifier's mean F1 on these subsets."""
    whole = len(subsets) == len(SUBSETS)
    return {
        name: row[-1] if whole else fmean(row[SUBSETS.index(subset)] for subset in subsets)
        for name, row in published.PROCESSBENCH.items()
    }
