"""Measuring a verifier on a benchmark."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from misstep.benchmarks import labelled
from misstep.benchmarks.evaluation import Evaluation
from misstep.benchmarks.loading import Request
from misstep.benchmarks.scoring import score
from misstep.benchmarks.thresholds import best_threshold
from misstep.checking.judging import describe, judge, with_threshold
from misstep.errors import InputError
from misstep.inputs.solutions import Fields
from misstep.runs.folder import claimed
from misstep.runs.format import FIGURES
from misstep.selection.pool_scores import pool_verifier
from misstep.support import jsonl
from misstep.verifiers.loading import VerifierLike


def evaluate(
    benchmark: str | Path,
    verifier: VerifierLike | None = None,
    *,
    data: str | Path | Sequence[str | Path] | None = None,
    subset: str | Sequence[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    threshold: float | None = None,
    tune_threshold: bool = False,
    out: str | Path | None = None,
    official_out: str | Path | None = None,
    progress: bool = False,
    problem_field: str | None = None,
    solution_field: str | None = None,
    id_field: str | None = None,
) -> Evaluation:
    """A verifier's figures on "processbench", "prmbench", "bon" or a labelled file.

    The arguments are those of `misstep eval`. For "bon", `data` is one pool or several, and without
    a `verifier` their own scores are used. Otherwise the default is the built-in checker.
    """
    paths = [data] if isinstance(data, str | Path) else list(data or [])
    subsets = [subset] if isinstance(subset, str) else list(subset or [])
    request = Request(
        [Path(path).expanduser() for path in paths],
        [part.strip() for entry in subsets for part in entry.split(",")],
        limit,
        seed,
        Fields(problem_field, solution_field, id_field),
    )
    task, items, partial, pool = request.load(benchmark)
    if task in ("prmbench", "bon") and (official_out or tune_threshold):
        raise InputError(f"--official-out and --tune-threshold are for ProcessBench, not {task}.")
    resolved = pool_verifier(pool, verifier)._for_benchmark(task, request.folder)
    manifest = describe(task, items, resolved, threshold, partial=partial)
    if task == "bon" and manifest.threshold is not None:
        raise InputError("--threshold does not apply: candidates are ranked by their scores.")
    if task == "bon":
        manifest = replace(manifest, threshold_label="none")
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
