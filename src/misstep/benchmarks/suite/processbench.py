"""ProcessBench: real models' solutions, labelled with their first wrong step."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from misstep.benchmarks.first_error import FirstErrorBenchmark, read_labelled
from misstep.benchmarks.published import by_subset
from misstep.benchmarks.request import Loaded, Request
from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.item import Item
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


class ProcessBench(FirstErrorBenchmark):
    name, title = "processbench", "ProcessBench"
    data_files = tuple(f"{subset}.json" for subset in _SIZES)
    published_in = "arXiv 2501.07301, Table 7"
    published_figures = by_subset({n: row[:-1] for n, row in _PUBLISHED_F1.items()}, _SIZES, ["f1"])

    def data_file(self, data: Path | None, name: str) -> Path:
        path = data / name if data else hub_data_file(_REPOSITORY, _REVISION, name)
        if not path.is_file():
            raise InputError(
                f"{data} has no {name}. --data names the folder with ProcessBench's four JSON "
                "files; --subset chooses among them."
            )
        return path

    def items(self, data: Path | None, subsets: Iterable[str] = _SIZES) -> list[Item]:
        files = {subset: self.data_file(data, f"{subset}.json") for subset in subsets}
        return [item for s, path in files.items() for item in read_labelled(path, Fields(), s)[0]]

    def requested_items(self, request: Request) -> Loaded:
        chosen = self.items(request.local_copy(self.name), request.chosen(list(_SIZES)))
        items = self.narrowed(chosen, request)
        return Loaded(items, Counter(map(self.part_of, items)) != Counter(_SIZES))

    def critic_protocol(self, data: Path | None) -> FirstError:
        return FirstError(OfficialPrompt(data), reading="official")

    def published_beside(self, figures: Mapping[str, Any]) -> Mapping[str, float]:
        """For all four subsets the mean as printed, which may differ in its last digit."""
        if sum(own["f1"] is not None for own in figures["subsets"].values()) < len(_SIZES):
            return super().published_beside(figures)
        return {name: row[-1] for name, row in _PUBLISHED_F1.items()}
