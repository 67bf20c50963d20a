"""MR-MATH: invalid steps in solutions whose answer is right, and redundant steps."""

from functools import partial
from pathlib import Path
from typing import Any

from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import DataFiles, Loaded, files_in
from misstep.benchmarks.marking import Marking, subset_of
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.metrics.first_error import FirstErrorF1
from misstep.benchmarks.metrics.macro_f1 import COLUMNS, MacroF1
from misstep.benchmarks.published import Published, by_subset, subset_means
from misstep.benchmarks.tally import Ranked
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, Record
from misstep.item import Item
from misstep.solution import Solution
from misstep.support.downloads import github_file
from misstep.verdict import Verdict, step_redundancies
from misstep.verifiers.critic.protocols.per_step import PerStep
from misstep.verifiers.recorded.reasoneval import SUBSET_SIZES

_REPOSITORY = "GAIR-NLP/ReasonEval"
_COMMIT = "6c91c7a16e2b0e12ebc89685207cd091fb411478"
_STEPS = "model_output_step_format"
_FIRST_ERROR = "model_output_solution_first_error_step"
_FILES = {subset: f"mr-math_{subset}_errors.json" for subset in SUBSET_SIZES}
_PUBLISHED = {
    "ReasonEval-34B": (79.6, 90.8, 77.5, 92.8, 58.3, 62.7, 57.5, 67.3),
    "ReasonEval-7B": (78.6, 87.5, 73.9, 89.5, 61.6, 64.8, 59.7, 72.2),
    "GPT-4": (73.2, None, 61.0, None, 57.1, None, 54.2, None),
    "GPT-3.5-turbo": (59.7, None, 53.2, None, 53.0, None, 51.5, None),
    "Math-Shepherd-PRM-7B": (70.1, 77.3, 60.0, 77.2, 50.4, 54.5, 42.7, 53.0),
}
_BY_SUBSET = by_subset(_PUBLISHED, SUBSET_SIZES, COLUMNS)


class _Marking(Marking):
    """In the subset "redundant", verdicts on redundancy take the place of those on validity."""

    lists_errors = True

    def decisions(self, item: Item, verdict: Verdict) -> list[bool]:
        if self.part_of(item) == "redundant" and (redundant := step_redundancies(verdict)):
            return [not flagged for flagged in redundant]
        return super().decisions(item, verdict)

    def scores(self, item: Item, verdict: Verdict) -> list[float | None]:
        if self.part_of(item) == "redundant" and verdict.redundancy:
            return [None if score is None else 1 - score for score in verdict.redundancy]
        return super().scores(item, verdict)

    def scored_steps(self, item: Item, verdict: Verdict) -> Ranked:
        return super().scored_steps(item, verdict) if self.part_of(item) == "invalid" else []


class _Notes(Metric):
    def summarise(self, summary: Summary) -> None:
        if summary.tally.values["first_error_f1",] is not None:
            f1 = summary.tally.cell("first_error_f1")
            summary.notes.append(f"First-error F1 on invalid: {f1}.")
        of_redundant = [v for item, v in summary.results if subset_of(item) == "redundant"]
        if of_redundant and not any(map(step_redundancies, of_redundant)):
            summary.notes.append("With no verdicts on redundancy, those on validity stand in.")


def _file(data: Path | None, name: str) -> Path:
    if data is None:
        return github_file(_REPOSITORY, _COMMIT, f"dataset/{name}", or_else="`data`")
    return files_in(data.parent if data.is_file() else data, name)[0]


def _load(options: DataOptions) -> Loaded:
    data, names = options.local_copy(BENCHMARK.name), Names.of(["id", "question", _STEPS])
    files = {subset: _file(data, _FILES[subset]) for subset in options.chosen(list(_FILES))}
    chosen = [_item(row, s) for s, path in files.items() for row in RecordFile(path, names)]
    wrong_steps = BENCHMARK.marking.wrong_steps
    items = options.narrowed(chosen, lambda item: (subset_of(item), bool(wrong_steps(item))))
    return Loaded(items, len(items) != sum(SUBSET_SIZES.values()))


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


BENCHMARK: Definition = Definition(
    name="mr-math",
    title="MR-MATH",
    load=_load,
    metrics=[FirstErrorF1(), MacroF1(), _Notes()],
    headline=("step_f1",),
    headline_title="step F1",
    marking=_Marking(),
    published=Published(
        "its authors' scorer on their results, arXiv 2404.05692",
        _BY_SUBSET,
        partial(subset_means, _BY_SUBSET, "step_f1"),
    ),
    files=DataFiles(list(_FILES.values()), _file),
    scores_lines=True,
    critic_protocol=lambda _: PerStep(),
)
