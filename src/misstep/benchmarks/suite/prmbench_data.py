"""PRMBench's file → items, by the rules of its own loader."""

from collections.abc import Sequence
from pathlib import Path

from misstep.benchmarks.sampling import sample
from misstep.inputs.candidates import steps_of
from misstep.inputs.files import RecordFile
from misstep.inputs.record import Names, Record
from misstep.runs.format import Item
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.downloads import hub_data_file

GROUPS = {
    "simplicity": {"redundency": "NR", "circular": "NCL"},
    "soundness": {
        "counterfactual": "ES",
        "step_contradiction": "SC",
        "domain_inconsistency": "DC",
        "confidence": "CI",
    },
    "sensitivity": {"missing_condition": "PS", "deception": "DR", "multi_solutions": "MS"},
}
CATEGORIES = [category for members in GROUPS.values() for category in members]
TWIN = "correct"
"""The category of the unaltered solutions, which serve the similarity figure alone."""
SIZE = 6_211

FILE = "prmbench_preview.jsonl"
_REPOSITORY = "hitsmy/PRMBench_Preview"
_REVISION = "5cc7683d0ae5797f84d7aeac0607966f277c39e1"
_NEEDED = ("idx", "classification", "modified_question", "modified_process", "error_steps")


def prmbench_file(data: Path | None) -> Path:
    path = data or hub_data_file(_REPOSITORY, _REVISION, FILE)
    return path / FILE if path.is_dir() else path


def read_prmbench(data: Path | None) -> list[Item]:
    """Sorted by problem, so that neither the data hash nor the work depends on the file's order."""
    items: dict[object, Item] = {}
    for record in RecordFile(prmbench_file(data), Names.of(_NEEDED)):
        for name in _NEEDED:
            if record.get(name) is None:
                raise record.missing(f'"{name}"')
        category, errors = record.get("classification"), record.get("error_steps")
        if category not in CATEGORIES:
            raise record.error(f"{category!r} is none of PRMBench's categories.")
        if not isinstance(errors, list) or not all(type(step) is int for step in errors):
            raise record.error('"error_steps" must be a list of step numbers.')
        made = [_item(record, category, "modified", [step - 1 for step in errors])]
        if category == "redundency":
            made.append(_item(record, TWIN, "original", []))
        for item in made:
            items.setdefault(item.solution.id, item)
    return sorted(
        items.values(), key=lambda i: (i.labels["source"], i.labels["idx"], i.solution.id)
    )


def _item(record: Record, category: str, version: str, errors: list[int]) -> Item:
    idx, problem = str(record.get("idx")), record.get(f"{version}_question")
    if not isinstance(problem, str):
        raise record.missing(f'"{version}_question"')
    steps = steps_of(record.get(f"{version}_process"), record)
    # The wording of a problem differs among its items; "question" is the one they came from.
    source = jsonl.digest([record.get("question", "idx")])
    labels = {"category": category, "errors": errors, "idx": idx, "source": source}
    return Item(Solution(problem, steps, f"{category}_{idx}"), labels)


def narrowed(
    items: list[Item], categories: Sequence[str], limit: int | None, seed: int
) -> list[Item]:
    """The chosen items, with their clean twins."""
    chosen = [item for item in items if item.labels["category"] in categories]
    if limit is not None:
        chosen = sample(chosen, limit, seed, lambda item: item.labels["category"])
    ids = {item.solution.id for item in chosen} | {f"{TWIN}_{i.labels['idx']}" for i in chosen}
    return [item for item in items if item.solution.id in ids]
