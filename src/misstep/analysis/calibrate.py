"""Labels and a verifier, or a finished run → that verifier, saved with a threshold."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.analysis.fits import Cap, Members
from misstep.analysis.judged_run import read_runs
from misstep.analysis.tuning import Scored, tune
from misstep.benchmarks import lookup
from misstep.benchmarks.data_options import DataOptions, subsets_in
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.result import Evaluation
from misstep.checking.judging import describe, identity_in, judge
from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.sources import Source, is_path, sources_in
from misstep.item import Item
from misstep.runs.folder import manifest_in
from misstep.runs.format import OUTPUTS, VERIFIER
from misstep.runs.identity import is_same_verifier
from misstep.support.options import takes
from misstep.verdict import refuse_stopped
from misstep.verifiers import write_toml
from misstep.verifiers.base import BaseVerifier, asked_threshold, saveable
from misstep.verifiers.combined.base import Combination
from misstep.verifiers.combined.escalation import Escalation
from misstep.verifiers.combined.weighted import Weighted
from misstep.verifiers.loading import VerifierLike, resolve
from misstep.verifiers.stopping import require_all_steps

_PURPOSE = "Choosing a threshold"
_CONFIDENCE = 0.95


@takes(Fields)
def calibrate(
    labels: lookup.BenchmarkLike,
    verifier: VerifierLike | None = None,
    out: str | Path | None = None,
    *,
    false_alarms: float | None = None,
    confidence: float | None = None,
    budget: float | None = None,
    data: Source | None = None,
    subset: str | Sequence[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    run: str | Path | None = None,
    progress: bool = False,
    **fields: Any,
) -> Evaluation:
    """Choose the threshold with the best F1. The result has the keys of `calibrate --json`.

    Args:
        labels: Labelled files or tables, a benchmark, or a finished run of `evaluate` on either.
        verifier: A spec, or a result of `load` or `combine`. A finished run needs none.
        out: The FILE.toml to write: the verifier with its threshold and any fitted values.
        false_alarms: Flag at most this percentage of new clean solutions.
        confidence: The confidence with which `false_alarms` holds, by default 0.95. With 0, it
            holds only on the labelled solutions.
        budget: For an escalation, send at most this percentage to its second member.
        data: A local copy of the benchmark.
        subset: Only these subsets.
        limit: Only a seeded sample of this many solutions.
        seed: The seed of that sample and of the cross-validation.
        run: A run folder for the scores, which a second call resumes.
        progress: Show a progress bar on a terminal.
        fields: How the input is read, as in `read_solutions`.
    """
    path = None if out is None else _toml_path(Path(out).expanduser())
    cap = _cap(false_alarms, confidence)
    named = None if verifier is None else resolve(verifier)
    if budget is not None:
        _check_budget(budget, named, false_alarms)
    if named and asked_threshold(named) is not None:
        raise InputError("calibrate chooses the threshold. Leave out `threshold`.")
    if path and named:
        if (config := saveable(named)) is None:
            raise InputError("Only a spec can be saved. Give your verifier as py:FILE.py:NAME.")
        write_toml.require_room(config, path)
    options = DataOptions(sources_in(data), subsets_in(subset), limit, seed, Fields(**fields))
    if folder := _scored_run(labels):
        if run is not None:
            raise InputError(f"{folder} has its scores already. Leave out `run`.")
        if budget is not None or (isinstance(named, Weighted) and not named.chosen_options()):
            raise InputError(
                "Fitting needs each member's own scores. Give the labelled file, and a member "
                "that has been run already as `verifier='recorded:RUN'`."
            )
        scored = _from_run(folder, named, options)
    elif isinstance(named, Combination) and (budget is not None or isinstance(named, Weighted)):
        scored = _scored_by_each(lookup.resolve(labels), named, options, run, progress)
    elif named:
        scored = _scored_now(lookup.resolve(labels), named, options, run, progress)
    else:
        lookup.resolve(labels)  # Says so if it is no file and no folder.
        raise InputError("Give `verifier`, or a finished run of misstep eval.")
    if any(verdict.stopped_at is not None for _, verdict in scored.results):
        refuse_stopped(_PURPOSE)
    result, chosen = tune(scored, cap, budget, seed)
    if chosen.combination and scored.verifier:
        config = replace(
            scored.verifier, options=chosen.combination.chosen_options(), threshold=None
        )
        scored = scored._replace(verifier=config, name=chosen.combination.identity()["verifier"])
    if path and scored.verifier:
        scored.verifier.with_paths(_existing)
        problems = [item.solution.problem for item, _ in scored.results]
        write_toml.save_tuned(scored.verifier, result["threshold"], scored.name, problems, path)
        loads = scored.verifier.with_paths(os.path.relpath)
        result["notes"].append(f"Wrote {path}, which loads {loads}.")
    return result


def _cap(false_alarms: float | None, confidence: float | None) -> Cap:
    if false_alarms is None:
        if confidence is not None:
            raise InputError("`confidence` goes with `false_alarms`.")
        return Cap()
    if not 0 <= false_alarms <= 100:
        raise InputError(f"`false_alarms` is a percentage from 0 to 100, not {false_alarms}.")
    if confidence is not None and not 0 <= confidence < 1:
        raise InputError(f"`confidence` is below 1, such as 0.95, and not {confidence:g}.")
    return Cap(false_alarms, _CONFIDENCE if confidence is None else confidence)


def _check_budget(budget: float, verifier: BaseVerifier | None, false_alarms: float | None) -> None:
    if not isinstance(verifier, Escalation):
        raise InputError(
            "`budget` goes with two verifiers that are combined with `how='escalate'`."
        )
    if not 0 <= budget <= 100:
        raise InputError(f"`budget` is a percentage from 0 to 100, not {budget:g}.")
    if false_alarms is not None:
        raise InputError(
            "First give `budget` and `out='FILE.toml'`, then `verifier='FILE.toml'` and "
            "`false_alarms`."
        )


def _toml_path(path: Path) -> Path:
    if path.suffix.lower() != ".toml" or path.is_dir():
        raise InputError(f"`out` names a FILE.toml, not {path}. For a run folder, use `run`.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _existing(path: Path) -> str:
    """A run folder counts paths from itself, and may have been moved."""
    if not Path(re.sub(r"(?<=\.py):[\w.]+$", "", str(path))).exists():
        raise InputError(f"The verifier needs {path}, which is not there. Name it with `verifier`.")
    return str(path)


def _scored_run(labels: Any) -> Path | None:
    """The folder, unless it is one whose output is labels."""
    manifest = manifest_in(labels) if is_path(labels) else None
    return Path(labels).expanduser() if manifest and manifest.task not in OUTPUTS else None


def _labelled(items: Sequence[Item], origin: object) -> list[Item]:
    if not (labelled := [item for item in items if "label" in item.labels]):
        raise InputError(
            f"{origin} has no labels of first wrong steps. Give a labelled file, or the run of "
            "misstep eval on one."
        )
    return labelled


def _from_run(folder: Path, named: BaseVerifier | None, options: DataOptions) -> Scored:
    [run] = read_runs([folder], None)
    if options.data or options.fields != Fields():
        raise InputError(f"{folder} holds its data. Leave out `data` and the names of fields.")
    items = options.narrowed(_labelled([item for item, _ in run.results], folder))
    chosen = set(map(id, items))
    results = [(item, verdict) for item, verdict in run.results if id(item) in chosen]
    manifest = run.manifest
    if len(results) < len(run.results):
        manifest = replace(manifest, count=len(results), partial=True)
    name = manifest.verifier["verifier"]
    if named:
        ours = identity_in(folder, named)
        is_replay = ours["verifier"].startswith(f"recorded:{name}#")
        if not (is_replay or is_same_verifier(ours, manifest.verifier)):
            given = replace(manifest, verifier=ours).signature()
            raise InputError(
                f"{folder} has the scores of {name}, and `verifier` is another verifier, or has "
                f"other options: {given} against {manifest.signature()}. Leave out `verifier`, or "
                "give the labelled file to score it anew."
            )
        return Scored(results, manifest, saveable(named), ours["verifier"])
    if (folder / VERIFIER).is_file():
        return Scored(results, manifest, write_toml.reopened(folder / VERIFIER), name)
    warnings.warn(
        f"{folder} does not say how to load its verifier, so the result knows only its solutions. "
        "For one that judges others, add `verifier`.",
        stacklevel=4,
    )
    replay = resolve(f"recorded:{folder}")
    return Scored(results, manifest, saveable(replay), replay.signature)


def _items_of(benchmark: Definition, options: DataOptions) -> tuple[list[Item], bool]:
    """The labelled ones, and whether they are less than the whole."""
    whole, partial, *_ = benchmark.load(options)
    items = _labelled(whole, benchmark.title)
    return items, partial or len(items) < len(whole)


def _scored_now(
    benchmark: Definition,
    verifier: BaseVerifier,
    options: DataOptions,
    run: str | Path | None,
    progress: bool,
) -> Scored:
    items, partial = _items_of(benchmark, options)
    with benchmark.at_work(options.folder):
        planned, manifest = describe(benchmark.name, items, verifier, None, run, partial=partial)
        require_all_steps(verifier, _PURPOSE)
        results = list(judge(planned, verifier, manifest, run, progress))
    return Scored(results, manifest, saveable(verifier), manifest.verifier["verifier"])


def _scored_by_each(
    benchmark: Definition,
    combination: Combination,
    options: DataOptions,
    run: str | Path | None,
    progress: bool,
) -> Scored:
    """Every member judges every solution. Within `run`, each has a run folder of its own."""
    members = combination.members()
    postponed = [m for m in members if any(x.options.sends_nothing for x in m.language_models())]
    if len(postponed) > 1:
        raise InputError("Here, `dry_run` and `requests` serve one member. Give each to eval.")
    if run is not None and manifest_in(run):
        raise InputError(f"{run} holds one verifier's run. Give `run` a folder for the members'.")
    items, partial = _items_of(benchmark, options)
    results, manifests = {}, {}
    with benchmark.at_work(options.folder):
        # One that sends nothing ends the command, so it goes first.
        for number, member in sorted(enumerate(members), key=lambda pair: pair[1] not in postponed):
            out = None if run is None else Path(run) / f"member-{number + 1}"
            planned, manifests[number] = describe(
                benchmark.name, items, member, None, out, partial=partial
            )
            results[number] = list(judge(planned, member, manifests[number], out, progress))
    columns = ([verdict for _, verdict in results[number]] for number in range(len(members)))
    each = Members(combination, items, list(zip(*columns, strict=True)))
    config = saveable(combination)
    return Scored(results[0], manifests[0], config and replace(config, threshold=None), "", each)
