"""MR-MATH: invalid steps in solutions whose answer is right, and redundant steps."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.first_error import first_error_counts, first_error_figures
from misstep.benchmarks.published import by_subset
from misstep.benchmarks.request import Loaded, Request, files_in
from misstep.benchmarks.statistics import Counts, Floats, Ranked, ratio
from misstep.benchmarks.task import Results
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, Record
from misstep.item import Item
from misstep.solution import Solution
from misstep.support.downloads import github_file
from misstep.support.tables import counted
from misstep.verdict import Verdict, step_redundancies, step_scores
from misstep.verifiers.critic.protocols.per_step import PerStep
from misstep.verifiers.recorded.reasoneval import NEITHER, SUBSET_SIZES

_REPOSITORY = "GAIR-NLP/ReasonEval"
_COMMIT = "6c91c7a16e2b0e12ebc89685207cd091fb411478"
_STEPS = "model_output_step_format"
_FIRST_ERROR = "model_output_solution_first_error_step"
_LEVELS = ("solution", "step")
_COLUMNS = {
    "solution_f1": "solution F1",
    "solution_auc": "solution AUC",
    "step_f1": "step F1",
    "step_auc": "step AUC",
}
_PUBLISHED = {
    "ReasonEval-34B": (79.6, 90.8, 77.5, 92.8, 58.3, 62.7, 57.5, 67.3),
    "ReasonEval-7B": (78.6, 87.5, 73.9, 89.5, 61.6, 64.8, 59.7, 72.2),
    "GPT-4": (73.2, None, 61.0, None, 57.1, None, 54.2, None),
    "GPT-3.5-turbo": (59.7, None, 53.2, None, 53.0, None, 51.5, None),
    "Math-Shepherd-PRM-7B": (70.1, 77.3, 60.0, 77.2, 50.4, 54.5, 42.7, 53.0),
}


class MrMath(Benchmark):
    name, title = "mr-math", "MR-MATH"
    metric, metric_title = "step_f1", "step F1"
    data_files = tuple(f"mr-math_{subset}_errors.json" for subset in SUBSET_SIZES)
    published_in = "its authors' scorer on their results, arXiv 2404.05692"
    published_figures = by_subset(_PUBLISHED, SUBSET_SIZES, _COLUMNS)
    lists_errors = scores_lines = True

    def data_file(self, data: Path | None, name: str) -> Path:
        if data is None:
            return github_file(_REPOSITORY, _COMMIT, f"dataset/{name}", or_else="--data")
        return files_in(data.parent if data.is_file() else data, name)[0]

    def items(self, data: Path | None, subsets: Iterable[str] = SUBSET_SIZES) -> list[Item]:
        files = {s: self.data_file(data, f"mr-math_{s}_errors.json") for s in subsets}
        names = Names.of(["id", "question", _STEPS])
        return [_item(row, s) for s, path in files.items() for row in RecordFile(path, names)]

    def requested_items(self, request: Request) -> Loaded:
        chosen = self.items(request.local_copy(self.name), request.chosen(list(SUBSET_SIZES)))
        items = self.narrowed(chosen, request)
        return Loaded(items, len(items) != sum(SUBSET_SIZES.values()))

    def critic_protocol(self, data: Path | None) -> PerStep:
        return PerStep()

    def stratum(self, item: Item) -> tuple[str, bool]:
        return self.part_of(item), bool(self.wrong_steps(item))

    def decisions(self, item: Item, verdict: Verdict) -> list[bool]:
        if self.part_of(item) == "redundant" and (redundant := step_redundancies(verdict)):
            return [not flagged for flagged in redundant]
        return super().decisions(item, verdict)

    def counts(self, item: Item, verdict: Verdict) -> dict[str, float]:
        """What is unjudged counts as wrong, and so does a step that a critic never came to."""
        labels, passes = self.step_labels(item), self.decisions(item, verdict)
        said: list[bool | None] = list(passes) if verdict.judged else [None] * len(passes)
        whole = all(passes) if verdict.judged else None
        # A critic judges the whole apart from its steps. A mean of critics that differ does not.
        if verdict.critiques and verdict.outcome in (0, 1):
            whole = verdict.outcome == 1
        elif len(verdict.critiques or []) == 1 and verdict.outcome == NEITHER:
            whole = None
        if False in said:
            after, scores = said.index(False) + 1, self._scores(item, verdict)
            said[after:] = [None if scores[n] is None else said[n] for n in range(after, len(said))]
        pairs = {"solution": [(all(labels), whole)], "step": list(zip(labels, said, strict=False))}
        counts = first_error_counts(item.labels.get("label"), verdict)
        for level, judged in pairs.items():
            good = sum(label for label, _ in judged)
            counts[f"{level}_kept"] = judged.count((True, True))
            counts[f"{level}_caught"] = judged.count((False, False))
            counts[f"{level}_rejected"] = good - counts[f"{level}_kept"]
            counts[f"{level}_missed"] = len(judged) - good - counts[f"{level}_caught"]
        return counts

    def _scores(self, item: Item, verdict: Verdict) -> list[float | None]:
        if self.part_of(item) == "redundant" and verdict.redundancy:
            return [None if score is None else 1 - score for score in verdict.redundancy]
        return step_scores(verdict)

    def rankings(self, item: Item, verdict: Verdict) -> dict[str, Ranked]:
        labels, scores = self.step_labels(item), self._scores(item, verdict)
        given = [score for score in scores if score is not None]
        return {
            "solution_auc": [(min(given), all(labels))] if given else [],
            "step_auc": [(s, ok) for s, ok in zip(scores, labels, strict=False) if s is not None],
        }

    def scored_steps(self, item: Item, verdict: Verdict) -> Ranked:
        return super().scored_steps(item, verdict) if self.part_of(item) == "invalid" else []

    def figures(self, totals: Counts) -> dict[str, Floats]:
        figures = {"first_error_f1": first_error_figures(totals)["f1"]}
        for level in _LEVELS:
            mistakes = totals[f"{level}_rejected"] + totals[f"{level}_missed"]
            hits = [totals[f"{level}_kept"], totals[f"{level}_caught"]]
            of_good, of_bad = (ratio(2 * right, 2 * right + mistakes) for right in hits)
            figures[f"{level}_f1"] = 100 * (of_good + of_bad) / 2
            figures[f"{level}_auc"] = totals[f"{level}_auc"]
        return figures

    def summarise(self, results: Results, figures: Figures) -> Summary:
        unjudged = sum(not verdict.judged for _, verdict in results)
        summary = Summary(unjudged, [self.table_of_parts(results, figures, _COLUMNS)])
        summary.notes.append("F1 is the mean of both classes' F1. AUC needs graded scores.")
        if figures.values["first_error_f1",] is not None:
            summary.notes.append(f"First-error F1 on invalid: {figures.cell('first_error_f1')}.")
        of_redundant = [verdict for item, verdict in results if self.part_of(item) == "redundant"]
        if of_redundant and not any(map(step_redundancies, of_redundant)):
            summary.notes.append("With no verdicts on redundancy, those on validity stand in.")
        if unjudged:
            summary.warnings.append(
                f"{counted(unjudged, 'unjudged solution')} counted as wrong, and left out of AUC."
            )
        return summary


def _item(record: Record, subset: str) -> Item:
    problem, steps = record.get("question"), record.get(_STEPS)
    if not isinstance(problem, str):
        raise record.missing('"question"')
    if not _is_list_of(steps, list) or not all(_is_list_of(step, str) for step in steps):
        raise record.error(f'"{_STEPS}" must hold a list of lines for each step.')
    labels: dict[str, Any] = {"subset": subset}
    if subset == "redundant":
        if not _is_list_of(ratings := record.get("rating"), int) or len(ratings) != len(steps):
            raise record.error('"rating" must hold a number for each step.')
        labels["errors"] = [step for step, rating in enumerate(ratings) if rating == 0]
    elif str(record.get("model_output_solution_correctness")).lower() == "correct":
        labels["label"] = -1
    elif (first := record.integer(_FIRST_ERROR) - 1) in range(len(steps)):
        labels["label"] = first
    else:
        raise record.error(f'"{_FIRST_ERROR}" names none of the {len(steps)} steps.')
    texts = ["\n".join(lines) for lines in steps]
    return Item(Solution(problem, texts, f"{subset}/{record.integer('id')}"), labels)


def _is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)
