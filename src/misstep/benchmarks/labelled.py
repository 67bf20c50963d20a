"""Sets whose label is the first wrong step: ProcessBench, and users' files in its layout."""

from collections.abc import Sequence
from pathlib import Path

from misstep import jsonl
from misstep.benchmarks.sampling import grouped
from misstep.downloads import hub_data_file
from misstep.errors import InputError
from misstep.inputs.files import RecordFile
from misstep.inputs.solutions import Fields
from misstep.run_format import Item
from misstep.verdict import Verdict

SUBSETS = ("gsm8k", "math", "olympiadbench", "omnimath")
SIZES = dict(zip(SUBSETS, (400, 1000, 1000, 1000), strict=True))
_REPOSITORY = "Qwen/ProcessBench"
_REVISION = "3bdcd5371ed567559a78f559c01c13a6deee7604"


def read_processbench(data: Path | None, subsets: Sequence[str]) -> list[Item]:
    items = []
    for subset in subsets:
        name = f"{subset}.json"
        path = data / name if data else hub_data_file(_REPOSITORY, _REVISION, name)
        if not path.is_file():
            raise InputError(
                f"{data} has no {name}. --data names the folder with ProcessBench's four JSON "
                "files; --subset chooses among them."
            )
        items += read_labelled(path, Fields(), subset)
    return items


def read_labelled(path: str | Path, fields: Fields, default_subset: str) -> list[Item]:
    items = []
    for position, record in enumerate(RecordFile(path, [*fields.names(), "label"])):
        solution = fields.solution(record, position)
        label = record.integer("label")
        if label < -1 or label >= len(solution.steps) > 0:
            raise record.error(
                f"the label is {label}, but there are {len(solution.steps)} steps. "
                "A label counts from 0, and is -1 for a solution without an error."
            )
        labels = {
            "subset": str(record.get("subset") or default_subset),
            "generator": str(record.get("generator") or "") or None,
            "final_answer_correct": record.boolean("final_answer_correct"),
            "label": label,
        }
        items.append(Item(solution, {k: value for k, value in labels.items() if value is not None}))
    return grouped(items, lambda item: (item.labels["subset"], item.solution.problem))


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
