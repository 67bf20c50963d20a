"""PRMBench, read by the rules of its own loader."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import DataFiles, Loaded
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.metrics.prm_score import PrmScore
from misstep.benchmarks.parts import Parts
from misstep.benchmarks.planted import FIELDS, TWIN, PlantedErrors, clean_twin, planted_item
from misstep.benchmarks.published import Published
from misstep.benchmarks.tally import Key
from misstep.errors import InputError
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, quoted
from misstep.item import Item
from misstep.support.downloads import hub_data_file
from misstep.verdict import step_redundancies
from misstep.verifiers.critic.protocols.per_step import PerStep

_FILE = "prmbench_preview.jsonl"
_REPOSITORY = "hitsmy/PRMBench_Preview"
_REVISION = "5cc7683d0ae5797f84d7aeac0607966f277c39e1"
_SIZE = 6_211
_GROUPS = {
    "simplicity": {"redundency": "NR", "circular": "NCL"},
    "soundness": {
        "counterfactual": "ES",
        "step_contradiction": "SC",
        "domain_inconsistency": "DC",
        "confidence": "CI",
    },
    "sensitivity": {"missing_condition": "PS", "deception": "DR", "multi_solutions": "MS"},
}
_BY_CODE = {code: name for members in _GROUPS.values() for name, code in members.items()}
_CATEGORIES = list(_BY_CODE.values())

_COLUMNS: list[Key] = [("prm_score",), *(("categories", name, "prm_score") for name in _CATEGORIES)]
_PUBLISHED = {
    "Gemini-2.0-thinking-exp-1219": (68.8, 68.5, 63.8, 72.9, 71.3, 71.0, 71.8, 60.3, 65.7, 99.8),
    "Qwen2.5-Math-PRM-72B": (68.2, 50.4, 58.8, 73.7, 71.1, 72.2, 78.6, 60.3, 71.2, 99.4),
    "GPT-4o": (66.8, 57.0, 62.4, 72.0, 69.7, 70.7, 71.1, 62.5, 65.7, 99.2),
    "Qwen2.5-Math-PRM-7B": (65.5, 49.0, 55.1, 71.8, 67.3, 66.3, 78.5, 57.6, 69.1, 99.7),
    "Skywork-PRM-7B": (65.1, 56.4, 62.8, 69.4, 67.1, 67.7, 69.9, 60.9, 65.8, 93.2),
    "QwQ-32B-Preview": (63.6, 57.2, 55.6, 67.4, 72.3, 66.2, 66.9, 57.8, 62.7, 100.0),
    "Skywork-PRM-1.5B": (61.1, 52.0, 56.4, 64.8, 64.9, 63.3, 66.5, 57.5, 63.3, 91.1),
    "ReasonEval-34B": (60.5, 54.8, 48.1, 66.4, 60.3, 57.8, 67.5, 57.7, 64.3, 97.2),
    "ReasonEval-7B": (60.1, 61.0, 50.1, 62.1, 65.9, 61.5, 66.0, 55.7, 58.0, 99.5),
    "RLHFlow-PRM-Mistral-8B": (54.4, 46.1, 47.3, 56.6, 55.1, 54.4, 63.8, 51.5, 56.2, 97.9),
    "RLHFlow-PRM-Deepseek-8B": (54.2, 46.4, 48.9, 55.7, 55.0, 53.2, 66.2, 49.0, 55.4, 99.8),
    "Math-Shepherd-PRM-7B": (47.0, 44.0, 50.3, 49.4, 44.5, 41.3, 47.7, 47.2, 48.6, 86.1),
}

_MARKING = PlantedErrors(by_redundancy=_GROUPS["simplicity"])
_MARKING.outcomes_note += ' A "clean twin" counts only towards similarity.'


def _file(data: Path | None, name: str) -> Path:
    path = data or hub_data_file(_REPOSITORY, _REVISION, name)
    return path / name if path.is_dir() else path


def _items(data: Path | None) -> list[Item]:
    """Sorted by problem, so that the data hash and the work ignore the file's order."""
    items: dict[object, Item] = {}
    for record in RecordFile(_file(data, _FILE), Names.of(FIELDS)):
        item = planted_item(record, _CATEGORIES, BENCHMARK.title)
        has_twin = _MARKING.part_of(item) == "redundency"
        for each in [item, clean_twin(record)] if has_twin else [item]:
            items.setdefault(each.solution.id, each)
    return sorted(
        items.values(), key=lambda i: (i.labels["source"], i.labels["idx"], i.solution.id)
    )


def _load(options: DataOptions) -> Loaded:
    categories = options.chosen(_CATEGORIES, _BY_CODE)
    whole = _items(options.local_copy(BENCHMARK.name))
    chosen = [item for item in whole if _MARKING.part_of(item) in categories]
    if not chosen:
        raise InputError(f"The data has no items in {quoted(categories)}.")
    chosen = options.limited(chosen, _MARKING.part_of)
    ids = {item.solution.id for item in chosen} | {f"{TWIN}_{i.labels['idx']}" for i in chosen}
    return Loaded([item for item in whole if item.solution.id in ids], len(chosen) != _SIZE)


def _published_beside(result: Mapping[str, Any]) -> dict[str, float]:
    is_whole = len(result["categories"]) == len(_CATEGORIES)
    return {name: row[0] for name, row in _PUBLISHED.items()} if is_whole else {}


class _TwinsAndRedundancy(Metric):
    def summarise(self, summary: Summary) -> None:
        results = summary.results
        twins = [verdict.judged for item, verdict in results if not _MARKING.is_counted(item)]
        summary.extras["unjudged_twins"] = twins.count(False)
        if not all(twins):
            summary.notes.append(
                f"{twins.count(False):,} of {len(twins):,} clean twins are unjudged; "
                "only similarity uses them."
            )
        if any(step_redundancies(verdict) for _, verdict in results):
            summary.notes.append("NR and NCL are scored by the verifier's redundancy verdicts.")


BENCHMARK: Definition = Definition(
    name="prmbench",
    title="PRMBench",
    load=_load,
    metrics=[PrmScore(), _TwinsAndRedundancy()],
    headline=("prm_score",),
    headline_title="PRMScore",
    marking=_MARKING,
    parts=Parts("categories", "category", is_pooled=True, groups=_GROUPS),
    published=Published(
        "PRMBench's own results, arXiv 2501.03124",
        {name: dict(zip(_COLUMNS, row, strict=True)) for name, row in _PUBLISHED.items()},
        _published_beside,
    ),
    files=DataFiles([_FILE], _file),
    critic_protocol=lambda _: PerStep(),
)
