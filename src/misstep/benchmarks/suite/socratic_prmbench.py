"""Socratic-PRMBench: errors planted in twenty classes, by the pattern of reasoning they break."""

from pathlib import Path

from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import DataFiles, Loaded, files_in, grouped
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.metrics.prm_score import PrmScore
from misstep.benchmarks.parts import Parts
from misstep.benchmarks.planted import FIELDS, PlantedErrors, planted_item
from misstep.benchmarks.published import Published
from misstep.errors import InputError
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, quoted
from misstep.item import Item
from misstep.support.downloads import github_file
from misstep.support.tables import shown
from misstep.verifiers.critic.protocols.per_step import PerStep

_REPOSITORY = "Xiang-Li-oss/Socratic-PRMBench"
_COMMIT = "730dbfa75c6d9cbc6e0117882d22ced43417d86f"
_SIZE = 2_995
_GROUPS = {
    "transformation": "repeat_inconsistency repeat_counterfactual",
    "decomposition": "decomposition_unsoundness decomposition_redundancy "
    "decomposition_incompleteness",
    "regather": "regather_imprecision regather_redundancy regather_incompleteness",
    "deduction": "premise_unsoundness premise_incompleteness premise_redundancy "
    "conclusion_invalidity conclusion_inconsistency conclusion_counterfactual",
    "verification": "detection_error correction_error",
    "integration": "integration_inconsistency integration_incompleteness integration_redundancy "
    "integration_unsoundness",
}
_CLASSES = " ".join(_GROUPS.values()).split()
_FILES = [f"test_{name}.jsonl" for name in _CLASSES]
_PUBLISHED = {"QwQ-32B": 73.8, "Qwen2.5-Math-PRM-7B": 68.0}
_MARKING = PlantedErrors()


def _file(data: Path | None, name: str) -> Path:
    if data is None:
        return github_file(_REPOSITORY, _COMMIT, f"data/{name}", or_else="`data`")
    return files_in(data, name)[0]


def _items(data: Path | None) -> list[Item]:
    files = files_in(data, "test_*.jsonl", "*.jsonl") if data else [_file(None, n) for n in _FILES]
    items: dict[object, Item] = {}
    for record in (row for file in files for row in RecordFile(file, Names.of(FIELDS))):
        item = planted_item(record, _CLASSES, BENCHMARK.title)
        items.setdefault(item.solution.id, item)
    by_id = sorted(items.values(), key=lambda item: str(item.solution.id))
    return grouped(by_id, lambda item: item.labels["source"])


def _load(options: DataOptions) -> Loaded:
    named = options.chosen([*_GROUPS, *_CLASSES])
    wanted = {each for name in named for each in _GROUPS.get(name, name).split()}
    items = [i for i in _items(options.local_copy(BENCHMARK.name)) if _MARKING.part_of(i) in wanted]
    if not items:
        raise InputError(f"The data has no items in {quoted(options.subsets or _GROUPS)}.")
    items = options.limited(items, _MARKING.part_of)
    return Loaded(items, len(items) != _SIZE)


class _MeanOfClasses(Metric):
    def summarise(self, summary: Summary) -> None:
        scores = [summary.tally.values.get(("categories", name, "prm_score")) for name in _CLASSES]
        defined = [score for score in scores if score is not None]
        mean = sum(defined) / len(defined) if defined else None
        summary.extras["mean_of_categories"] = mean
        summary.notes.append(
            "Its authors give no scorer, and how they pool the classes is unconfirmed. As in "
            "PRMBench, the overall figure here pools all steps, and a group is the mean of its "
            f"classes. The mean of all classes is {shown(mean)}."
        )


BENCHMARK: Definition = Definition(
    name="socratic-prmbench",
    title="Socratic-PRMBench",
    load=_load,
    metrics=[PrmScore(), _MeanOfClasses()],
    headline=("prm_score",),
    headline_title="PRMScore",
    marking=_MARKING,
    parts=Parts(
        "categories",
        "category",
        is_pooled=True,
        groups={group: dict.fromkeys(names.split(), "") for group, names in _GROUPS.items()},
        is_tabled_by_group=True,
    ),
    published=Published(
        "arXiv 2505.23474, as others quote it",
        beside=lambda result: _PUBLISHED if len(result["categories"]) == len(_CLASSES) else {},
    ),
    files=DataFiles(_FILES, _file),
    critic_protocol=lambda _: PerStep(),
)
