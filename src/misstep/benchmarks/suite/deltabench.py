"""DeltaBench: long reasoning traces, cut into sections, of which some are wrong or useless."""

import ast
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import DataFiles, Loaded, files_in
from misstep.benchmarks.marking import Marking
from misstep.benchmarks.metrics.flagged_sections import FlaggedSections
from misstep.benchmarks.parts import Parts
from misstep.benchmarks.published import ByVerifier, Published
from misstep.errors import InputError
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, Record
from misstep.item import Item
from misstep.solution import Solution
from misstep.support.downloads import github_file
from misstep.support.tables import counted
from misstep.verdict import Verdict
from misstep.verifiers.critic.protocols.sections import Sections

_REPOSITORY, _COMMIT = "OpenStellarTeam/DeltaBench", "6b67c64"
_FILE = "Deltabench_v1.jsonl"
_SIZE = 1_236
_TARGETS = ("reason_error_section_numbers", "reason_unuseful_section_numbers")
_PUBLISHED_F1 = {
    "GPT-4-turbo": (40.76, 37.56),
    "GPT-4o-mini": (37.82, 33.26),
    "GPT-4o": (30.85, 28.61),
    "Qwen2.5-Math-PRM-7B": (29.22, 29.64),
    "DeepSeek-R1": (28.43, 24.17),
    "Qwen2.5-Math-PRM-72B": (26.38, 24.16),
    "RLHFlow-PRM-Deepseek-8B": (12.02, 12.28),
    "Skywork-PRM-7B": (2.17, 0.78),
}
_PUBLISHED: ByVerifier = {
    name: {("f1",): of_all, ("subsets", "math", "f1"): of_math}
    for name, (of_all, of_math) in _PUBLISHED_F1.items()
}


class _Marking(Marking):
    """The sections after the last one that is labelled do not count."""

    lists_errors = True

    def step_labels(self, item: Item) -> list[bool]:
        return super().step_labels(item)[: max(item.labels["errors"]) + 1]

    def disagree(self, item: Item, first: Verdict, second: Verdict) -> bool:
        counting = slice(len(self.step_labels(item)))
        return self.decisions(item, first)[counting] != self.decisions(item, second)[counting]


def _file(data: Path | None, name: str) -> Path:
    if data is None:
        return github_file(_REPOSITORY, _COMMIT, f"data/{name}", or_else="`data`")
    return files_in(data, name, "Deltabench_v1.csv", "Deltabench_v1_examples.jsonl")[0]


def _load(options: DataOptions) -> Loaded:
    path = _file(options.local_copy(BENCHMARK.name), _FILE)
    whole = list(map(_item, RecordFile(path, Names.of(["id", "question", "sections", *_TARGETS]))))
    counting = [item for item in whole if item.labels["errors"]]
    if not counting:
        raise InputError("No trace of the data has a wrong or useless section.")
    if len(counting) < len(whole):
        without = counted(len(whole) - len(counting), "trace")
        logging.getLogger("misstep").info("Left out %s with no section to find.", without)
    items = options.narrowed(counting)
    return Loaded(items, len(whole) != _SIZE or len(items) < len(counting))


def _published_beside(result: Mapping[str, Any]) -> dict[str, float]:
    subsets = list(result["subsets"])
    key = ("f1",) if len(subsets) > 1 else ("subsets", subsets[0], "f1")
    return {name: own[key] for name, own in _PUBLISHED.items() if key in own}


def _item(record: Record) -> Item:
    if not isinstance(problem := record.get("question"), str):
        raise record.missing('"question"')
    sections = [Record(record.where, each) for each in _list(record, "sections")]
    steps = [section.get("content", "section") for section in sections]
    if not all(isinstance(step, str) for step in steps):
        raise record.error('each of the "sections" needs its "content".')
    numbers = [number for name in _TARGETS for number in _list(record, name)]
    if not all(type(number) is int and number > 0 for number in numbers):
        raise record.error(f'"{_TARGETS[0]}" and "{_TARGETS[1]}" list sections, counting from 1.')
    subset = str(record.get("task_l1") or "all").lower()
    labels = {"subset": subset, "errors": sorted({number - 1 for number in numbers})}
    return Item(Solution(problem, steps, record.get("id")), labels)


def _list(record: Record, name: str) -> list[Any]:
    """In the CSV on the hub, a list is a Python literal, which is parsed and never run."""
    if (value := record.get(name)) is None:
        raise record.missing(f'"{name}"')
    try:
        value = ast.literal_eval(value) if isinstance(value, str) else value
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        value = None
    if not isinstance(value, list):
        raise record.error(f'"{name}" is no whole list. A spreadsheet cuts long cells short.')
    return value


BENCHMARK: Definition = Definition(
    name="deltabench",
    title="DeltaBench",
    load=_load,
    metrics=[FlaggedSections()],
    headline=("f1",),
    headline_title="F1",
    marking=_Marking(),
    parts=Parts(is_pooled=True),
    published=Published("arXiv 2502.19361", _PUBLISHED, _published_beside),
    baselines={"Flagging every section": "floor_f1"},
    files=DataFiles([_FILE], _file),
    critic_protocol=lambda _: Sections(),
)
