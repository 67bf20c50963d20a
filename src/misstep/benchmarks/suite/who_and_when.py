"""Who&When: failed runs of several agents, with the step and the agent that are to blame."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import Loaded
from misstep.benchmarks.metrics.blame import BlameAccuracy
from misstep.benchmarks.parts import Parts
from misstep.benchmarks.published import Published, by_subset
from misstep.errors import InputError
from misstep.inputs.items import item_of
from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.item import Item
from misstep.support.downloads import github_file
from misstep.verifiers.critic.protocols.agent import Agent, prompt_for_agents
from misstep.verifiers.recorded.agents import step_at

_REPOSITORY = "ag2ai/Agents_Failure_Attribution"
_COMMIT = "f4d2b6da464a826580e59b3a0eae15ea2d642d7c"
_SIZES = {"algorithm-generated": 126, "hand-crafted": 58}
_PROMPT = prompt_for_agents(
    "who-and-when",
    "\n\nThis run is known to have failed at its task. Here, the first step that you rate harmful\n"
    "must be the decisive one: the earliest error whose repair would have saved the task. Find it\n"
    "with hindsight. A slip before it, which did not cost the task, is neutral.",
)

# The agent's and the step's accuracy, for each subset.
_RESULTS = {
    "GPT-4o, whole log": (51.12, 13.53, 53.44, 3.51),
    "GPT-4o, step by step": (26.02, 15.31, 32.75, 8.77),
    "GPT-4o, bisection": (30.11, 16.59, 36.21, 6.90),
    "GPT-4o with the answer, whole log": (54.33, 12.50, 55.17, 5.26),
    "GPT-4o with the answer, step by step": (35.20, 25.51, 34.48, 7.02),
    "GPT-4o with the answer, bisection": (44.13, 23.98, 51.72, 6.90),
}
_PUBLISHED = by_subset(_RESULTS, _SIZES, ["agent_accuracy", "step_accuracy"])


def _files(data: Path | None, subset: str) -> list[Path]:
    folder = subset.title()
    if data is None:
        names = (f"Who&When/{folder}/{number + 1}.json" for number in range(_SIZES[subset]))
        return [github_file(_REPOSITORY, _COMMIT, name, or_else="`data`") for name in names]
    for place in (data / folder, data / "Who&When" / folder):
        if files := [file for file in place.glob("*.json") if file.stem.isdecimal()]:
            return sorted(files, key=lambda file: int(file.stem))
    raise InputError(f"{data} has no logs in {folder}/. `data` names the folder Who&When.")


def _load(options: DataOptions) -> Loaded:
    """A file of predictions is for one subset, so the other is then left out."""
    data, subsets = options.local_copy(BENCHMARK.name), options.chosen(list(_SIZES))
    recorded = {id.partition("/")[0] for id in options.recorded or ()}
    if not options.subsets and recorded & _SIZES.keys():
        subsets = [subset for subset in subsets if subset in recorded]
    files = [(subset, file) for subset in subsets for file in _files(data, subset)]
    ids = {str(file): f"{subset}/{file.stem}" for subset, file in files}
    whole = list(Rows(list(ids)).read(partial(_item, ids)))
    items = options.narrowed(whole)
    return Loaded(items, len(items) != sum(_SIZES.values()))


def _item(ids: Mapping[str, str], row: Row) -> Item:
    """`ids` has the id for each file's name."""
    id = ids[row.record.where.rpartition(", ")[0]]
    record, message = row.record, row.record.integer("mistake_step")
    answer = record.get("ground_truth")
    solution = replace(item_of(row).solution, id=id, reference_answer=answer)
    if (step := step_at(solution, message)) is None:
        raise record.error(f'"mistake_step" is {message}, and no agent has spoken there.')
    subset, agent = id.partition("/")[0], str(record.get("mistake_agent"))
    return Item(solution, {"subset": subset, "label": step, "agent": agent, "message": message})


def _published_beside(result: Mapping[str, Any]) -> dict[str, float]:
    """Each subset weighs by its logs, as in this run's figure."""
    sizes = {subset: _SIZES[subset] for subset in result["subsets"]}
    return {
        name: sum(own["subsets", s, "step_accuracy"] * n for s, n in sizes.items())
        / sum(sizes.values())
        for name, own in _PUBLISHED.items()
    }


BENCHMARK: Definition = Definition(
    name="who-and-when",
    title="Who&When",
    load=_load,
    metrics=[BlameAccuracy()],
    headline=("step_accuracy",),
    headline_title="step accuracy",
    parts=Parts(is_pooled=True),
    published=Published("its authors' table", _PUBLISHED, _published_beside),
    baselines={"The commonest step": "floor_step_accuracy"},
    loads_by_verifier=True,
    reads_later_steps=False,
    critic_protocol=lambda _: Agent(_PROMPT),
)
