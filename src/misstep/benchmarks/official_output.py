"""Results in the files that ProcessBench's own script writes."""

from pathlib import Path

from misstep.benchmarks.marking import Results
from misstep.support import jsonl


def write_official(folder: Path, results: Results) -> None:
    """SUBSET_error.jsonl and SUBSET_correct.jsonl."""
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
