"""Finished runs → their breakdowns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from misstep.analysis.breakdown import figures
from misstep.analysis.breakdown.facts import Facts, known
from misstep.analysis.breakdown.tables import tables_of
from misstep.analysis.judged_run import JudgedRun, read_runs
from misstep.benchmarks.lookup import BenchmarkLike
from misstep.benchmarks.result import Evaluation
from misstep.errors import InputError
from misstep.inputs.record import normal_name
from misstep.runs.format import COLUMNS
from misstep.support.options import checked, suggestion, takes
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict, are_graded

_MOST_GROUPS = 1_000
_BLANK = "(none)"


@takes()
def breakdown(
    runs: str | Path | Sequence[str | Path],
    *,
    by: str | None = None,
    benchmark: BenchmarkLike | Sequence[BenchmarkLike] | None = None,
) -> Evaluation:
    """Count where a run's errors lie. The result has the keys of `misstep breakdown --json`.

    If you give several runs, the key `runs` holds each run's figures by its name.

    Args:
        runs: Finished run folders.
        by: A column of the input to group by. By default a benchmark's subsets.
        benchmark: Your own benchmark, if a run used one that is neither imported nor installed.
    """
    by = by and checked("by", by, str)
    judged = read_runs([runs] if isinstance(runs, str | Path) else runs, benchmark)
    results = {run.name: broken_down(run, by) for run in judged}
    if len(results) == 1:
        return results[judged[0].name]
    if not results:
        raise InputError("A breakdown needs a run folder.")
    entries = {
        "runs": {name: own.to_dict() for name, own in results.items()},
        "signature": "\nand: ".join(own["signature"] for own in results.values()),
        "notes": list(dict.fromkeys(note for own in results.values() for note in own["notes"])),
        "warnings": [
            f"{name}: {text}" for name, own in results.items() for text in own["warnings"]
        ],
    }
    tables = [_named(name, table) for name, own in results.items() for table in own.tables]
    for_csv = [_named(name, table) for name, own in results.items() for table in own.csv_tables]
    return Evaluation(entries, tables, for_csv)


def _named(run: str, table: Table) -> Table:
    """CSV has no titles, so the run is also named in the header."""
    first, *others = table.header
    return replace(table, title=f"{run}: {table.title}", header=[f"{run}: {first}", *others])


def broken_down(run: JudgedRun, by: str | None = None) -> Evaluation:
    run = run.with_columns().counted()
    facts = Facts.of(run)
    if by is None and len({str(item.labels.get("subset")) for item, _ in run.results}) > 1:
        by = "subset"
    names = _groups(run, by) if by else np.array([])
    groups = {str(name): facts.only(names == name) for name in sorted(set(names), key=_in_order)}
    tree = {
        **figures.overview(facts),
        **figures.of_errors(facts),
        "by_steps": figures.by_length(facts),
        "sweep": figures.sweep(run, facts),
        "groups": {n: figures.overview(own) | figures.of_errors(own) for n, own in groups.items()},
    }
    entries = {
        "signature": run.manifest.signature(),
        "by": by,
        **figures.values_in(tree),
        "intervals": figures.intervals_in(tree),
        "notes": _notes(facts),
        "warnings": _warnings(run, tree["unjudged"]),
    }
    return Evaluation(entries, tables_of(tree, by), tables_of(tree, by, as_numbers=True))


def _groups(run: JudgedRun, by: str) -> Any:
    """Each solution's group."""
    columns = [
        {"problem": item.solution.problem, **item.metadata, "id": item.solution.id, **item.labels}
        for item, _ in run.results
    ]
    names = list(dict.fromkeys(name for own in columns for name in own))
    alike = (name for name in names if normal_name(name) == normal_name(by))
    if (name := by if by in names else next(alike, None)) is None:
        advice = suggestion(by, names) or f" It has {', '.join(names[:30])}."
        if run.folder and not (run.folder / COLUMNS).is_file():
            advice += " To store the input's other columns, run the command that made it again."
        raise InputError(f'{run.name} has no column "{by}".{advice}')
    groups = np.array([_group(own.get(name)) for own in columns], dtype=object)
    if (count := len(set(groups))) > _MOST_GROUPS:
        raise InputError(f'"{by}" has {count:,} values, and the limit is {_MOST_GROUPS:,} groups.')
    return groups


def _group(value: Any) -> str:
    """A table with a blank cell has made floats of its whole numbers."""
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return _BLANK if value is None or not str(value).strip() else str(value).strip()


def _in_order(name: str) -> tuple[bool, float, str]:
    try:
        return False, float(name) if name.lower() != "nan" else 0, name
    except ValueError:
        return True, float(name == _BLANK), name


def _notes(facts: Facts) -> list[str]:
    notes = ["In percent, with 95% intervals."]
    if known(facts.label).any():
        notes.append("agreement: the verifier names the labelled step, or rightly names none.")
    else:
        notes.append("These are the verifier's flags. misstep audit estimates the true error rate.")
    if not known(facts.is_right).any():
        notes.append("No answer was graded. check needs references, and eval --answer-field.")
    return notes


def _ends_early(verdict: Verdict) -> bool:
    return verdict.first_error == -1 and verdict.scores[-1] is None and are_graded(verdict.scores)


def _warnings(run: JudgedRun, unjudged: int) -> list[str]:
    cautions = []
    if unjudged:
        cautions.append(
            f"The verifier's shares leave out {counted(unjudged, 'unjudged solution')}."
        )
    if early := sum(_ends_early(verdict) for _, verdict in run.results):
        cautions.append(
            f"The scores of {counted(early, 'unflagged solution')} end before the last step, so "
            "the shares that are flagged may be too low."
        )
    if run.manifest.tuned_on:
        cautions.append("The threshold was tuned on some of these problems.")
    if run.used_references:
        cautions.append("The critic was shown the references.")
    return cautions
