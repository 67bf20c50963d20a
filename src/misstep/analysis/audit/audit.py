"""Drawing a sample from a run, and estimating the run's error rate from that sample's labels."""

import json
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from misstep.analysis.audit.estimate import estimate
from misstep.analysis.audit.truth import Truth, distinct_ids, truth_for
from misstep.analysis.judged_run import JudgedRun, read_runs
from misstep.benchmarks.lookup import BenchmarkLike
from misstep.benchmarks.result import Evaluation
from misstep.errors import InputError, RunError
from misstep.inputs.fields import NOT_FOR_LABELS, Fields
from misstep.inputs.sources import Source
from misstep.runs.format import AUDIT
from misstep.support import jsonl
from misstep.support.options import takes
from misstep.support.statistics import Floats, share_of, shuffled
from misstep.support.tables import Table, counted, shown
from misstep.verdict import Verdict, is_flagged, step_scores

_FEW_LABELS = 30


@takes(Fields, without=NOT_FOR_LABELS)
def audit(
    run: str | Path,
    *,
    draw: int | None = None,
    out: str | Path | None = None,
    labels: Source | None = None,
    seed: int = 0,
    benchmark: BenchmarkLike | Sequence[BenchmarkLike] | None = None,
    **fields: Any,
) -> Evaluation:
    """Draw a sample to be labelled, or estimate from its labels how many solutions are wrong.

    With `labels`, the result has the keys of `misstep audit --json`, such as `error_rate` and
    `interval`. With `draw`, it has the sample's `rows`.

    Args:
        run: A finished run folder.
        draw: The size of a random sample.
        out: The FILE.jsonl for that sample.
        labels: Labelled rows, saved votes, or the run folder of a stronger verifier.
        seed: The sample's seed. A larger sample with the same seed begins with the smaller one.
        benchmark: Your own benchmark, if a run used one that is neither imported nor installed.
        fields: How the input is read, as in `read_solutions`.
    """
    if (draw is None) == (labels is None) or (out and draw is None):
        raise InputError("Give either `draw` with `out`, or `labels`.")
    judged = read_runs([run], benchmark)[0].counted()
    if judged.folder is None:
        raise RunError(f"{run} is a search. Run check on it, and audit that.")
    stored = _stored(judged.folder)
    if labels is None:
        draws = stored["draws"]
        result = _drawn(judged, draw or 0, seed, out, draws)
        draws[str(seed)] = max(draws.get(str(seed), 0), draw or 0)
    else:
        truth = truth_for(judged, labels, Fields(**fields))
        truth.warnings += _doubts_about_the_sample(judged, truth, {str(seed): 0} | stored["draws"])
        result, stored["truth"] = _estimated(judged, truth), asdict(truth)
    try:
        jsonl.write_json(judged.folder / AUDIT, stored)
    except OSError as error:
        warnings.warn(
            f"{run} cannot keep this audit for a report ({error.strerror}).", stacklevel=3
        )
    return result


def latest_audit(run: JudgedRun) -> Evaluation | None:
    """From the labels that the run was last given, at its present threshold."""
    truth = _stored(run.folder).get("truth") if run.folder else None
    return _estimated(run.counted(), Truth(**truth)) if truth else None


def _stored(folder: Path) -> dict[str, Any]:
    """`draws` has the size of each seed's largest sample, and `truth` the latest labels."""
    path = folder / AUDIT
    try:
        return {"draws": {}, **(json.loads(path.read_bytes()) if path.exists() else {})}
    except (ValueError, TypeError):
        raise RunError(f"{path} is damaged. Delete it, and run the audit again.") from None


def _sample(run: JudgedRun, count: int, seed: object) -> list[dict[str, Any]]:
    """Without verdicts or labels, which would sway whoever labels it."""
    ids, rows = distinct_ids(run), []
    for position in shuffled(len(run.results), seed)[:count]:
        item, _ = run.results[position]
        answer = {"answer": item.reference} if item.reference else {}
        rows.append(item.solution.to_dict() | {"id": ids[position]} | answer)
    return rows


def _drawn(
    run: JudgedRun, count: int, seed: int, out: str | Path | None, draws: dict[str, int]
) -> Evaluation:
    if not 1 <= count <= len(run.results):
        raise InputError(f"`draw` is from 1 to {len(run.results):,}, the size of {run.name}.")
    rows = _sample(run, count, seed)
    note = f"Drew {count:,} of {counted(len(run.results), 'solution')}"
    if out is not None:
        path = Path(out).expanduser()
        _require_room(path, run, draws)
        path.parent.mkdir(parents=True, exist_ok=True)
        jsonl.write_lines(path, rows)
        note += f" into {out}. Label them, and give the result to `labels`"
    entries = {"signature": run.manifest.signature(), "drawn": count, "seed": seed, "rows": rows}
    return Evaluation(entries | {"notes": [f"{note}."], "warnings": []}, [])


def _require_room(path: Path, run: JudgedRun, draws: dict[str, int]) -> None:
    """An earlier sample may be replaced, unless somebody has written labels into it."""
    if path.suffix.lower() != ".jsonl" or (
        run.folder and path.resolve().parent == run.folder.resolve()
    ):
        raise InputError(f"`out` names a FILE.jsonl outside the run folder, not {path}.")
    if not path.exists():
        return
    with suppress(OSError):
        lines = path.read_bytes().splitlines(keepends=True)
        earlier = (_sample(run, min(len(lines), size), seed) for seed, size in draws.items())
        if any(lines == list(map(jsonl.encode, rows)) for rows in earlier):
            return
    raise InputError(f"{path} exists, and holds more than a sample. Give `out` another name.")


def _doubts_about_the_sample(run: JudgedRun, truth: Truth, draws: dict[str, int]) -> list[str]:
    """The beginning of a sample, as from someone who has stopped early, is as random as all."""
    labelled = {*truth.wrong, *truth.clean}
    orders = {seed: shuffled(len(run.results), seed) for seed in draws}
    if any(labelled == set(order[: len(labelled)]) for order in orders.values()):
        return []
    samples = [set(order[: draws[seed]]) for seed, order in orders.items()]
    if labelled == set().union(*samples) or labelled in samples:
        return []
    if sizes := [len(sample) for sample in samples if labelled <= sample]:
        return [
            f"The labels are not the whole drawn sample: {len(labelled):,} of {min(sizes):,} have "
            "one. The estimate holds only if the rest are missing at random."
        ]
    return [
        "The labels are not those of a sample that audit has drawn. The estimate holds only if "
        "they were chosen at random, and without a look at the verdicts."
    ]


def _score(verdict: Verdict) -> float:
    """NaN if it is unjudged. A solution on which the verifier has no opinion has passed."""
    scores = [score for score in step_scores(verdict) if score is not None]
    score = min(scores, default=1.0) if verdict.outcome is None else verdict.outcome
    return score if verdict.judged else np.nan


def _chances_of_an_error(run: JudgedRun) -> Floats:
    """Raw scores are moved into 0 to 1. An unjudged solution gets the mean of the others."""
    scores = np.array([_score(verdict) for _, verdict in run.results])
    known = scores[~np.isnan(scores)]
    low, high = float(known.min(initial=0)), float(known.max(initial=1))
    scores[np.isnan(scores)] = known.mean() if known.size else 0
    return np.asarray(1 - (scores - low) / (high - low))


def _estimated(run: JudgedRun, truth: Truth) -> Evaluation:
    count, problems = len(run.results), run.problems
    labels = np.full(count, np.nan)
    labels[truth.wrong], labels[truth.clean] = 1, 0
    flags = np.array([is_flagged(verdict) for _, verdict in run.results], dtype=float)
    is_labelled, is_wrong = ~np.isnan(labels), labels == 1
    found, labelled = estimate(labels, _chances_of_an_error(run), problems), int(is_labelled.sum())
    flagged_in_sample = is_labelled & (flags == 1)
    figures = {
        "error_rate": (found.share, found.interval),
        "labels_alone": share_of(labels[is_labelled], problems[is_labelled]),
        "flagged_rate": share_of(flags, problems),
        "precision": share_of(labels[flagged_in_sample], problems[flagged_in_sample]),
        "recall": share_of(flags[is_wrong], problems[is_wrong]),
    }
    titles = ["wrong, estimated", "wrong, by the labels alone", "flagged by the verifier"]
    titles += ["its precision on the sample", "its recall on the sample"]
    rows = [
        [title, shown(share), " to ".join(map(shown, ends)) if ends else shown(None)]
        for title, (share, ends) in zip(titles, figures.values(), strict=True)
    ]
    notes = [
        f"Taken as the truth: {truth.source}.",
        f"About {found.labels_to_halve:,} labels in all would halve the interval."
        if found.labels_to_halve
        else "Not even labels for the whole run would halve the interval.",
    ]
    cautions = list(truth.warnings)
    if labelled < min(_FEW_LABELS, count):
        cautions.append(
            f"With fewer than {_FEW_LABELS} labels, the interval is only a rough guide."
        )
    if unjudged := sum(not verdict.judged for _, verdict in run.results):
        notes.append(f"{counted(unjudged, 'unjudged solution')}: not flagged, but in the estimate.")
    entries = {
        "signature": run.manifest.signature(),
        "items": count,
        "unjudged": unjudged,
        "labelled": labelled,
        "truth": truth.source,
        **{name: share for name, (share, _) in figures.items()},
        "interval": found.interval,
        "standard_error": found.standard_error,
        "intervals": {name: ends for name, (_, ends) in figures.items()},
        "labels_to_halve": found.labels_to_halve,
        "notes": notes,
        "warnings": cautions,
    }
    title = f"{counted(count, 'solution')}, {labelled:,} of them labelled"
    return Evaluation(entries, [Table(title, ["", "percent", "95% interval"], rows, emphasised=0)])
