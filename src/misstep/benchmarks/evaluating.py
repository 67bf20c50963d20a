"""Measuring a verifier on a benchmark."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from misstep import jsonl
from misstep.benchmarks import labelled, prmbench_data
from misstep.benchmarks.sampling import sample
from misstep.benchmarks.scoreboard import Evaluation
from misstep.benchmarks.scoring import score
from misstep.benchmarks.thresholds import best_threshold
from misstep.errors import InputError
from misstep.inputs.record import quoted
from misstep.inputs.solutions import Fields
from misstep.run_format import FIGURES, Item
from misstep.runs.folder import claimed
from misstep.runs.judging import describe, judge, with_threshold
from misstep.verifiers.loading import VerifierLike, resolve


def evaluate(
    benchmark: str | Path,
    verifier: VerifierLike = "symbolic",
    *,
    data: str | Path | None = None,
    subset: str | Sequence[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    threshold: float | None = None,
    tune_threshold: bool = False,
    out: str | Path | None = None,
    official_out: str | Path | None = None,
    progress: bool = False,
    **fields: str | None,
) -> Evaluation:
    """A verifier's figures on "processbench", "prmbench" or a labelled file.

    The arguments are those of `misstep eval`. `fields` are `problem_field`, `solution_field` and
    `id_field`, for a labelled file.
    """
    if unknown := fields.keys() - vars(Fields()):
        raise TypeError(f"evaluate() got an unexpected keyword argument {min(unknown)!r}")
    name = str(benchmark).lower()
    task = name if name in ("processbench", "prmbench") else "labelled"
    folder = None if data is None else Path(data).expanduser()
    wanted = [subset] if isinstance(subset, str) else list(subset or [])
    wanted = [part.strip() for entry in wanted for part in entry.split(",")]
    if task != "labelled" and Fields(**fields) != Fields():
        raise InputError(f"Field names apply to a labelled file, not to {task}.")
    if task == "prmbench":
        if official_out:
            raise InputError("--official-out writes ProcessBench's files, not PRMBench's.")
        items, partial = _prmbench(folder, wanted, limit, seed)
    else:
        if task == "processbench":
            items, partial = _processbench(folder, wanted)
        else:
            items, partial = _labelled(benchmark, folder, wanted, Fields(**fields))
        if limit is not None and limit < len(items):
            items, partial = sample(items, limit, seed, _stratum), True

    resolved = resolve(verifier)._for_benchmark(task, folder)
    manifest = describe(task, items, resolved, threshold, partial=partial)
    if tune_threshold and manifest.threshold is not None:
        raise InputError("Give --threshold or --tune-threshold, not both.")
    if tune_threshold and not any(item.labels.get("subset") == "gsm8k" for item in items):
        raise InputError("--tune-threshold needs ProcessBench's gsm8k subset among the data.")
    results = list(judge(items, resolved, manifest, out, progress))
    if tune_threshold:
        tuned = best_threshold([pair for pair in results if pair[0].labels["subset"] == "gsm8k"])
        manifest = with_threshold(manifest, tuned, "tuned on gsm8k")
        results = [(item, verdict.at_threshold(tuned)) for item, verdict in results]
    evaluation = score(results, manifest)
    if out is not None:
        with claimed(Path(out).expanduser(), manifest):
            jsonl.write_json(Path(out).expanduser() / FIGURES, evaluation.to_dict())
    if official_out is not None:
        labelled.write_official(Path(official_out).expanduser(), results)
    return evaluation


def _stratum(item: Item) -> tuple[str, bool]:
    return item.labels["subset"], item.labels["label"] == -1


def _chosen(wanted: list[str], known: Sequence[str]) -> list[str]:
    spellings = {name.lower() for name in known}
    for name in wanted:
        if name.lower() not in spellings:
            raise InputError(f'There is no subset "{name}". There are {quoted(known)}.')
    return [name for name in known if not wanted or name.lower() in map(str.lower, wanted)]


def _processbench(folder: Path | None, wanted: list[str]) -> tuple[list[Item], bool]:
    items = labelled.read_processbench(folder, _chosen(wanted, labelled.SUBSETS))
    return items, Counter(item.labels["subset"] for item in items) != Counter(labelled.SIZES)


def _prmbench(
    folder: Path | None, wanted: list[str], limit: int | None, seed: int
) -> tuple[list[Item], bool]:
    short = {code: name for group in prmbench_data.GROUPS.values() for name, code in group.items()}
    categories = _chosen(
        [short.get(name.upper(), name) for name in wanted], prmbench_data.CATEGORIES
    )
    items = prmbench_data.narrowed(prmbench_data.read_prmbench(folder), categories, limit, seed)
    if not items:
        raise InputError(f"The data has no items in {quoted(categories)}.")
    scored = sum(item.labels["category"] != prmbench_data.TWIN for item in items)
    return items, scored != prmbench_data.SIZE


def _labelled(
    path: str | Path, folder: Path | None, wanted: list[str], fields: Fields
) -> tuple[list[Item], bool]:
    if str(path) != "-" and not Path(path).expanduser().exists():
        raise InputError(f'"{path}" is neither a benchmark (processbench, prmbench) nor a file.')
    if folder:
        raise InputError(f"{path} is the data already. Leave out --data.")
    whole = labelled.read_labelled(path, fields, "all")
    subsets = _chosen(wanted, list(dict.fromkeys(item.labels["subset"] for item in whole)))
    items = [item for item in whole if item.labels["subset"] in subsets]
    return items, len(items) < len(whole)
