"""Socratic-PRMBench: errors planted in twenty classes, by the pattern of reasoning they break."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.planted import FIELDS, PlantedErrors, planted_item
from misstep.benchmarks.request import Loaded, Request, files_in
from misstep.benchmarks.sampling import grouped, sample
from misstep.benchmarks.statistics import Key
from misstep.benchmarks.task import Results
from misstep.errors import InputError
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, quoted
from misstep.item import Item
from misstep.support.downloads import github_file
from misstep.support.tables import shown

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


class SocraticPrmBench(PlantedErrors):
    name, title = "socratic-prmbench", "Socratic-PRMBench"
    groups = {group: dict.fromkeys(names.split(), "") for group, names in _GROUPS.items()}  # noqa: RUF012
    data_files = tuple(f"test_{name}.jsonl" for name in _CLASSES)
    published = {"QwQ-32B": 73.8, "Qwen2.5-Math-PRM-7B": 68.0}  # noqa: RUF012
    published_in = "arXiv 2505.23474, as others quote it"

    def data_file(self, data: Path | None, name: str) -> Path:
        return (
            files_in(data, name)[0]
            if data
            else github_file(_REPOSITORY, _COMMIT, f"data/{name}", or_else="--data")
        )

    def items(self, data: Path | None) -> list[Item]:
        files = (
            files_in(data, "test_*.jsonl", "*.jsonl")
            if data
            else [self.data_file(None, n) for n in self.data_files]
        )
        items: dict[object, Item] = {}
        for record in (row for file in files for row in RecordFile(file, Names.of(FIELDS))):
            item = planted_item(record, _CLASSES, self.title)
            items.setdefault(item.solution.id, item)
        by_id = sorted(items.values(), key=lambda item: str(item.solution.id))
        return grouped(by_id, lambda item: item.labels["source"])

    def requested_items(self, request: Request) -> Loaded:
        named = request.chosen([*_GROUPS, *_CLASSES])
        wanted = {each for name in named for each in _GROUPS.get(name, name).split()}
        items = [i for i in self.items(request.local_copy(self.name)) if self.part_of(i) in wanted]
        if not items:
            raise InputError(f"The data has no items in {quoted(request.subsets or _GROUPS)}.")
        if request.limit is not None:
            items = sample(items, request.limit, request.seed, self.part_of)
        return Loaded(items, len(items) != _SIZE)

    def summarise(self, results: Results, figures: Figures) -> Summary:
        summary = super().summarise(results, figures)
        scores = [figures.values.get(("categories", name, self.metric)) for name in _CLASSES]
        defined = [score for score in scores if score is not None]
        mean = summary.extras["mean_of_categories"] = (
            sum(defined) / len(defined) if defined else None
        )
        summary.notes.append(
            "Its authors give no scorer, and how they pool the classes is unconfirmed. As in "
            "PRMBench, the overall figure here pools all steps, and a group is the mean of its "
            f"classes. The mean of all classes is {shown(mean)}."
        )
        return summary

    def columns(self, figures: Mapping[str, Any], metric: str) -> dict[str, Key]:
        if metric != self.metric:
            return super().columns(figures, metric)
        return {group: ("groups", group) for group in figures["groups"]}
