"""Sets whose label is the first wrong step: ProcessBench, and users' files in its layout."""

from collections.abc import Sequence
from pathlib import Path

from misstep.benchmarks.sampling import grouped
from misstep.errors import InputError
from misstep.inputs.files import RecordFile
from misstep.inputs.solutions import Fields
from misstep.inputs.step_labels import first_error_of, is_unlabelled
from misstep.runs.format import Item
from misstep.support import jsonl
from misstep.support.downloads import hub_data_file
from misstep.verdict import Verdict

SUBSETS = ("gsm8k", "math", "olympiadbench", "omnimath")
SIZES = dict(zip(SUBSETS, (400, 1000, 1000, 1000), strict=True))
_REPOSITORY = "Qwen/ProcessBench"
_REVISION = "3bdcd5371ed567559a78f559c01c13a6deee7604"


def processbench_file(data: Path | None, subset: str) -> Path:
    name = f"{subset}.json"
    path = data / name if data else hub_data_file(_REPOSITORY, _REVISION, name)
    if not path.is_file():
        raise InputError(
            f"{data} has no {name}. --data names the folder with ProcessBench's four JSON files; "
            "--subset chooses among them."
        )
    return path


def read_processbench(data: Path | None, subsets: Sequence[str]) -> list[Item]:
    files = {subset: processbench_file(data, subset) for subset in subsets}
    return [
        item for subset, path in files.items() for item in read_labelled(path, Fields(), subset)[0]
    ]


def read_labelled(path: str | Path, fields: Fields, default_subset: str) -> tuple[list[Item], int]:
    """The items, and the number of rows that `misstep label` had to leave without a label."""
    items, unlabelled = [], 0
    for position, record in enumerate(RecordFile(path, [*fields.names(), "label"])):
        if is_unlabelled(record):
            unlabelled += 1
            continue
        solution = fields.solution(record, position)
        labels = {
            "subset": str(record.get("subset") or default_subset),
            "generator": str(record.get("generator") or "") or None,
            "final_answer_correct": record.boolean("final_answer_correct"),
            "label": first_error_of(record, solution),
        }
        items.append(Item(solution, {k: value for k, value in labels.items() if value is not None}))
    return grouped(items, lambda item: (item.labels["subset"], item.solution.problem)), unlabelled


def write_official(folder: Path, results: Sequence[tuple[Item, Verdict]]) -> None:
    """The files that ProcessBench's own script writes: SUBSET_error.jsonl, SUBSET_correct.jsonl."""
    files: dict[str, list[dict[str, object]]] = {}
    for item, verdict in results:
        row = item.to_dict()
        subset = "".join(c if c.isalnum() or c in "-_" else "_" for c in row.pop("subset"))
        if critiques := verdict.critiques:
            row["generated_critique"] = critiques if len(critiques) > 1 else critiques[0]
        row |= {"prediction": verdict.first_error, "match": verdict.first_error == row["label"]}
        erroneous = files.setdefault(f"{subset}_error.jsonl", [])
        clean = files.setdefault(f"{subset}_correct.jsonl", [])
        (clean if row["label"] == -1 else erroneous).append(row)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        jsonl.write_lines(folder / name, rows)
