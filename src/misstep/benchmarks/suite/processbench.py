"""ProcessBench: real models' solutions, labelled with their first wrong step."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import DataFiles, Loaded
from misstep.benchmarks.marking import subset_of
from misstep.benchmarks.metrics.first_error import FalseAlarms, FirstErrorAccuracy
from misstep.benchmarks.published import Published, by_subset, subset_means
from misstep.benchmarks.suite.labelled import read_labelled
from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.support.downloads import hub_data_file
from misstep.verifiers.critic.prompts import OfficialPrompt
from misstep.verifiers.critic.protocols.first_error import FirstError

_SIZES = {"gsm8k": 400, "math": 1_000, "olympiadbench": 1_000, "omnimath": 1_000}
_REPOSITORY = "Qwen/ProcessBench"
_REVISION = "3bdcd5371ed567559a78f559c01c13a6deee7604"

# Each subset, and then the mean.
_PUBLISHED_F1 = {
    "o1-mini": (93.2, 88.9, 87.2, 82.4, 87.9),
    "Qwen2.5-Math-PRM-72B": (87.3, 80.6, 74.3, 71.1, 78.3),
    "Qwen2.5-Math-PRM-7B": (82.4, 77.6, 67.5, 66.3, 73.5),
    "QwQ-32B-Preview": (88.0, 78.7, 57.8, 61.3, 71.5),
    "GPT-4o-0806": (79.2, 63.6, 51.4, 53.5, 61.9),
    "Qwen2.5-72B-Instruct": (76.2, 61.8, 54.6, 52.2, 61.2),
    "Qwen2.5-Math-7B-PRM800K": (68.2, 62.6, 50.7, 44.3, 56.5),
    "Skywork-PRM-7B": (70.8, 53.6, 22.9, 21.0, 42.1),
    "Qwen2.5-Math-RM-72B": (43.5, 47.2, 37.6, 27.4, 38.9),
    "Skywork-PRM-1.5B": (59.0, 48.0, 19.3, 19.2, 36.4),
    "Math-Shepherd-PRM-7B": (47.9, 29.5, 24.8, 23.8, 31.5),
    "EurusPRM-Stage2": (47.3, 35.7, 21.2, 20.9, 31.3),
    "EurusPRM-Stage1": (44.3, 35.6, 21.7, 23.1, 31.2),
    "RLHFlow-PRM-Mistral-8B": (50.4, 33.4, 13.8, 15.8, 28.4),
    "RLHFlow-PRM-Deepseek-8B": (38.8, 33.8, 16.9, 16.9, 26.6),
}
_BY_SUBSET = by_subset({name: row[:-1] for name, row in _PUBLISHED_F1.items()}, _SIZES, ["f1"])


def _file(data: Path | None, name: str) -> Path:
    path = data / name if data else hub_data_file(_REPOSITORY, _REVISION, name)
    if not path.is_file():
        raise InputError(
            f"{data} has no {name}. `data` names the folder with ProcessBench's four JSON "
            "files; `subset` chooses among them."
        )
    return path


def _load(options: DataOptions) -> Loaded:
    data = options.local_copy(BENCHMARK.name)
    files = {subset: _file(data, f"{subset}.json") for subset in options.chosen(list(_SIZES))}
    chosen = [item for s, path in files.items() for item in read_labelled(path, Fields(), s)[0]]
    items = options.narrowed(chosen)
    return Loaded(items, Counter(map(subset_of, items)) != Counter(_SIZES))


def _published_beside(result: Mapping[str, Any]) -> dict[str, float]:
    """For all four subsets the mean as printed, which may differ in its last digit."""
    if sum(own["f1"] is not None for own in result["subsets"].values()) < len(_SIZES):
        return subset_means(_BY_SUBSET, "f1", result)
    return {name: row[-1] for name, row in _PUBLISHED_F1.items()}


BENCHMARK: Definition = Definition(
    name="processbench",
    title="ProcessBench",
    load=_load,
    metrics=[FirstErrorAccuracy(), FalseAlarms()],
    headline=("f1",),
    headline_title="F1",
    published=Published("arXiv 2501.07301, Table 7", _BY_SUBSET, _published_beside),
    files=DataFiles([f"{subset}.json" for subset in _SIZES], _file),
    reads_later_steps=False,
    critic_protocol=lambda data: FirstError(
        OfficialPrompt(data), reading="official", has_fixed_limit=True
    ),
)
