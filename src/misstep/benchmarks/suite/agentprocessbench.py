"""AgentProcessBench: agents' runs, in which people rated each step helpful, neutral or harmful."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import Loaded
from misstep.benchmarks.marking import Marking
from misstep.benchmarks.metrics.step_ratings import StepRatings
from misstep.benchmarks.parts import Parts
from misstep.benchmarks.published import ByVerifier, Published, by_subset
from misstep.errors import InputError
from misstep.inputs.items import item_of
from misstep.inputs.layouts.agents import AGENT_PROCESS_SUBSETS, agent_process_id
from misstep.inputs.reader import Rows
from misstep.inputs.record import quoted
from misstep.inputs.rows import Row
from misstep.item import Item
from misstep.solution import Solution
from misstep.support.downloads import github_file
from misstep.trajectory import Trajectory, Turn
from misstep.verifiers.critic.protocols.agent import Agent
from misstep.verifiers.recorded.agents import HARMFUL, RATINGS, ratings_in

_REPOSITORY, _COMMIT = "RUCBM/AgentProcessBench", "0a42606b178a8c69d40c5765dc05c342f921e578"
_SUBSETS, _SIZE = list(AGENT_PROCESS_SUBSETS.values()), 1_000
_TEXTS = (
    "data/AgentProcessBench/{}.jsonl",
    "AgentProcessBench/{}.jsonl",
    "{}.jsonl",
    "{}/test.jsonl",
)
_LABELS = ("data/AnswerOnly/{}_final.jsonl", "AnswerOnly/{}_final.jsonl", "{}_final.jsonl")
_NO_TEXT = "(This copy of the data has only the labels.)"

_FIGURES = ("step_accuracy", "first_error_accuracy")
# Both figures for each subset, and then for all.
_RESULTS = {
    "Gemini-3-Flash-Preview-Thinking": (75.8, 70.4, 79.7, 65.2, 81.8, 64.0, 83.4, 63.6, 81.6, 65.8),
    "Qwen3-30B-A3B-Thinking-2507": (70.0, 64.8, 53.1, 46.4, 73.2, 35.2, 71.8, 61.6, 68.5, 52.0),
    "Llama-3.2-3B-Instruct": (44.3, 58.4, 22.5, 27.6, 37.7, 23.6, 37.6, 40.4, 35.3, 37.5),
}
_BY_SUBSET = by_subset({name: row[:-2] for name, row in _RESULTS.items()}, _SUBSETS, _FIGURES)
_PUBLISHED: ByVerifier = {
    name: {**_BY_SUBSET[name], (_FIGURES[0],): row[-2], (_FIGURES[1],): row[-1]}
    for name, row in _RESULTS.items()
}


class _Marking(Marking):
    lists_errors = True

    def resampled_with(self, item: Item) -> tuple[Hashable, Hashable]:
        """A task was run five times."""
        return self.part_of(item), str(item.solution.id).rpartition("/")[0]

    def step_labels(self, item: Item) -> list[bool]:
        return [rating != HARMFUL for rating in item.labels["ratings"]]


def _file(data: Path | None, subset: str, places: tuple[str, ...]) -> Path | None:
    if data is None:
        return github_file(_REPOSITORY, _COMMIT, places[0].format(subset), or_else="`data`")
    paths = (data / place.format(subset) for place in places)
    return next((path for path in paths if path.is_file()), None)


def _load(options: DataOptions) -> Loaded:
    """Recorded verdicts need only the labels. For any other verifier, a subset needs its texts."""
    data, subsets = options.local_copy(BENCHMARK.name), options.chosen(_SUBSETS)
    places = _TEXTS if options.recorded is None else _TEXTS + _LABELS
    files = {subset: path for subset in subsets if (path := _file(data, subset, places))}
    if missing := [subset for subset in subsets if subset not in files]:
        lacks = (
            f"{data} lacks the texts of {quoted(missing)}, such as {_TEXTS[0].format(missing[0])}"
        )
        if options.subsets or not files:
            raise InputError(f"{lacks}. `data` names a copy of AgentProcessBench's repository.")
        warnings.warn(f"{lacks}. Only {quoted(files)} can be judged.", stacklevel=4)
    whole = [
        replace(item, labels={"subset": subset, **item.labels})
        for subset, path in files.items()
        for item in Rows(path, also=[RATINGS]).read(_item)
    ]
    items = options.narrowed(whole)
    return Loaded(items, len(items) != _SIZE)


def _item(row: Row) -> Item:
    record, id = row.record, agent_process_id(row.record)
    if not (given := ratings_in(record)):
        raise record.missing(f'"{RATINGS}"')
    if "messages" in record:
        solution = item_of(row).solution
        answer = record.get("ground_truth.target.0", "ground_truth")
        answer = str(answer) if isinstance(answer, str | int | float) else None
        solution = replace(solution, id=id, reference_answer=answer)
    else:
        trajectory = Trajectory([Turn(message) for message in sorted(given)])
        task = f"The task {id.rpartition('/')[0]}"
        solution = Solution(task, [_NO_TEXT] * len(given), id, trajectory=trajectory)
    messages = [turn.message for turn in solution.trajectory.turns] if solution.trajectory else []
    if strays := given.keys() - set(messages):
        raise record.error(f"message {min(strays)} has a label, and is no turn of the agent.")
    ratings = list(map(given.get, messages))
    errors = [step for step, rating in enumerate(ratings) if rating == HARMFUL]
    return Item(solution, {"label": [*errors, -1][0], "errors": errors, "ratings": ratings})


def _published_beside(result: Mapping[str, Any]) -> dict[str, float]:
    subsets = list(result["subsets"])
    key = (_FIGURES[0],) if len(subsets) > 1 else ("subsets", subsets[0], _FIGURES[0])
    is_published = len(subsets) in (1, len(_SUBSETS))
    return {name: own[key] for name, own in _PUBLISHED.items() if is_published}


BENCHMARK: Definition = Definition(
    name="agentprocessbench",
    title="AgentProcessBench",
    load=_load,
    metrics=[StepRatings()],
    headline=("step_accuracy",),
    headline_title="StepAcc",
    marking=_Marking(),
    parts=Parts(is_pooled=True),
    published=Published("arXiv 2603.14465", _PUBLISHED, _published_beside),
    baselines={"Every step helpful": "floor_step_accuracy"},
    loads_by_verifier=True,
    critic_protocol=lambda _: Agent(),
)
