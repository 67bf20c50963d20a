"""Measuring a verifier on a benchmark."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.benchmarks.data_options import DataOptions, subsets_in
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.lookup import BenchmarkLike, resolve
from misstep.benchmarks.marking import subset_of
from misstep.benchmarks.metrics.first_error import FirstErrorAccuracy
from misstep.benchmarks.metrics.threshold_sweep import best_threshold
from misstep.benchmarks.official_output import write_official
from misstep.benchmarks.result import Evaluation
from misstep.benchmarks.summary import summarise
from misstep.checking.judging import describe, judge, with_threshold
from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.sources import Source, sources_in
from misstep.item import Item
from misstep.pools.given_scores import Fallback, pool_verifier, refuse_threshold
from misstep.runs.folder import opened
from misstep.runs.format import FIGURES, Manifest
from misstep.support import jsonl
from misstep.support.options import takes
from misstep.text.problems import problem_hash
from misstep.verdict import refuse_stopped
from misstep.verifiers.base import asked_threshold
from misstep.verifiers.loading import VerifierLike
from misstep.verifiers.stopping import require_all_steps

_TUNING_SUBSET = "gsm8k"


@takes(Fields)
def evaluate(
    benchmark: BenchmarkLike,
    verifier: VerifierLike | Fallback | None = None,
    *,
    data: Source | None = None,
    subset: str | Sequence[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    threshold: float | None = None,
    tune_threshold: bool = False,
    out: str | Path | None = None,
    official_out: str | Path | None = None,
    progress: bool = False,
    **fields: Any,
) -> Evaluation:
    """Measure a verifier. The result has the keys of `misstep eval --json`.

    Args:
        benchmark: The name of a built-in benchmark, such as "processbench" or "bon"; labelled files
            or tables; or your own `Benchmark`: as an object, by its name, or as "py:FILE.py:NAME".
        verifier: A spec or a verifier. The default is a pool's own scores, or else the checker.
        data: A local copy of the benchmark. For "bon", one pool or several.
        subset: Only these subsets or categories.
        limit: Only a seeded sample of this many items.
        seed: The seed of that sample.
        threshold: A step passes above this score. By default the verifier decides.
        tune_threshold: Use the threshold with the best F1 on the subset gsm8k.
        out: A run folder, which a second call resumes.
        official_out: A folder for the files that ProcessBench's own script writes.
        progress: Show a progress bar on a terminal.
        fields: How the input is read, as in `read_solutions`.
    """
    chosen = resolve(benchmark)
    if official_out and not chosen.lists(FirstErrorAccuracy):
        raise InputError(f"`official_out` is for ProcessBench's layout, not for {chosen.name}.")
    options = DataOptions(sources_in(data), subsets_in(subset), limit, seed, Fields(**fields))
    if chosen.loads_by_verifier:
        verifier = pool_verifier((), verifier)
        options = replace(options, recorded=verifier.recorded_ids())
    items, partial, given, unscored = chosen.load(options)
    resolved = pool_verifier(given, verifier, unscored)
    if chosen.ranks_candidates:
        refuse_threshold(verifier, threshold)
    if tune_threshold:
        _check_tuning(chosen, items, asked_threshold(resolved) if threshold is None else threshold)
    with chosen.at_work(options.folder):
        planned, manifest = describe(chosen.name, items, resolved, threshold, out, partial=partial)
        reader = "`tune_threshold`" if tune_threshold else chosen.title
        needs_all = tune_threshold or chosen.reads_later_steps
        if needs_all:
            require_all_steps(resolved, reader)
        seen = resolved.tuned_problems(own_threshold=threshold is None and not tune_threshold)
        if chosen.ranks_candidates:
            manifest = replace(manifest, threshold=None, threshold_label="none")
        elif tune_threshold:
            manifest = replace(manifest, threshold=None)
        else:
            manifest = _with_tuning(manifest, items, seen)
        results = list(judge(planned, resolved, manifest, out, progress))
    # Recorded verdicts need not say in their identity that they stop.
    if needs_all and any(verdict.stopped_at is not None for _, verdict in results):
        refuse_stopped(reader)
    if tune_threshold:
        tuning = [pair for pair in results if subset_of(pair[0]) == _TUNING_SUBSET]
        tuned = best_threshold(tuning)
        manifest = with_threshold(manifest, tuned, f"tuned on {_TUNING_SUBSET}")
        manifest = replace(manifest, tuned_on=len(tuning), tuning_subset=_TUNING_SUBSET)
        own = frozenset(problem_hash(item.solution.problem) for item, _ in tuning)
        if (seen - own) & {problem_hash(item.solution.problem) for item in items}:
            manifest = _with_tuning(manifest, items, seen | own)
        results = [(item, verdict.at_threshold(tuned)) for item, verdict in results]
    evaluation = summarise(chosen, results, manifest, chosen.tally(results))
    with opened(out, manifest) as run:  # This also stores a threshold that was just tuned.
        if run.folder:
            jsonl.write_json(run.folder / FIGURES, evaluation.to_dict())
    if official_out is not None:
        write_official(Path(official_out).expanduser(), results)
    return evaluation


def _with_tuning(manifest: Manifest, items: list[Item], seen: frozenset[str]) -> Manifest:
    """`seen` are the problems on which a threshold was chosen."""
    count = sum(problem_hash(item.solution.problem) in seen for item in items) if seen else 0
    label = f"{manifest.threshold_label}, tuned on {count} of these"
    tuned = replace(manifest, tuned_on=count, tuning_subset=None, threshold_label=label)
    return tuned if count else manifest


def _check_tuning(benchmark: Definition, items: list[Item], threshold: float | None) -> None:
    if not benchmark.lists(FirstErrorAccuracy):
        raise InputError(
            f"`tune_threshold` is for ProcessBench's layout, not for {benchmark.name}."
        )
    if threshold is not None:
        raise InputError("Give `threshold` or `tune_threshold`, not both.")
    if _TUNING_SUBSET not in map(subset_of, items):
        raise InputError(f"`tune_threshold` needs the subset {_TUNING_SUBSET} in the data.")
