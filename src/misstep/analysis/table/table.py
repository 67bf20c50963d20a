"""Several runs as one table: a row for each verifier, and a column for each part of a benchmark."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from misstep.analysis.judged_run import JudgedRun, costs_by_problems, read_runs
from misstep.analysis.table.columns import Cell, columns_of
from misstep.analysis.table.groups import Group, groups_of
from misstep.analysis.table.layout import RunTable
from misstep.benchmarks.lookup import BenchmarkLike
from misstep.benchmarks.result import Evaluation
from misstep.errors import InputError
from misstep.runs.identity import is_same_verifier
from misstep.support.options import takes

Run = str | Path

_HASH = re.compile(r"(?:\.jsonl?)?[#@][0-9a-f]{6,}\b|^recorded:|(?<=[( ])recorded:")
_LONGEST_NAME = 40


@dataclass
class _Row:
    name: str | None
    runs: list[JudgedRun] = field(default_factory=list)


@takes()
def table(
    runs: Run | Sequence[Run] | Mapping[str, Run | Sequence[Run]],
    *,
    metric: str | Sequence[str] | None = None,
    published: bool = False,
    intervals: bool = True,
    benchmark: BenchmarkLike | Sequence[BenchmarkLike] | None = None,
) -> Evaluation:
    """Set runs side by side. The result has `to_text("latex")` and the keys of `--json`.

    Args:
        runs: Folders, each perhaps as "NAME=FOLDER", or a mapping from names to folders. The runs
            of one verifier on several benchmarks share a row, and so do those of one name.
        metric: The figures to show, by their keys. By default each benchmark's own metric.
        published: Add rows of published results.
        intervals: Show each figure's 95% interval.
        benchmark: Your own benchmark, if a run used one that is neither imported nor installed.
    """
    if not (named := _named(runs)):
        raise InputError("A table needs a run folder.")
    judged = read_runs([folder for _, folder in named], benchmark)
    groups = groups_of(judged)
    metrics = [metric] if isinstance(metric, str) else list(metric or [])
    columns = columns_of(groups, [part.strip() for each in metrics for part in each.split(",")])
    rows = _rows([name for name, _ in named], judged, groups)
    cells = {
        name: [next(filter(None, map(column.cells.get, row.runs)), None) for column in columns]
        for name, row in zip(_names(rows), rows, strict=True)
    }
    baselines = _unranked([column.baselines() for column in columns])
    known = _unranked([column.published() for column in columns]) if published else None
    costs = costs_by_problems(
        (name, run) for name, row in zip(cells, rows, strict=True) for run in row.runs
    )
    return RunTable(columns, cells | baselines, known, judged, costs, intervals=intervals)


def _named(
    runs: Run | Sequence[Run] | Mapping[str, Run | Sequence[Run]],
) -> list[tuple[str | None, Run]]:
    def listed(given: Run | Sequence[Run]) -> Sequence[Run]:
        return [given] if isinstance(given, Run) else given

    def split(run: Run) -> tuple[str | None, Run]:
        """A name and a folder may both hold "=", so the folder that exists decides."""
        text = str(run)
        cuts = [cut for cut, sign in enumerate(text) if sign == "=" and cut]
        if not cuts or Path(text).expanduser().exists():
            return None, run
        cut = next((n for n in cuts if Path(text[n + 1 :]).expanduser().exists()), cuts[-1])
        return text[:cut].strip(), text[cut + 1 :]

    if isinstance(runs, Mapping):
        return [(str(name), run) for name, given in runs.items() for run in listed(given)]
    return list(map(split, listed(runs)))


def _are_of_one_verifier(first: JudgedRun, second: JudgedRun) -> bool:
    ours, theirs = first.manifest, second.manifest
    if ours.threshold != theirs.threshold:
        return False
    if ours.task == theirs.task:
        return ours.verifier == theirs.verifier
    return is_same_verifier(ours.verifier, theirs.verifier)


def _rows(names: list[str | None], runs: list[JudgedRun], groups: list[Group]) -> list[_Row]:
    def has_room(row: _Row, run: JudgedRun) -> bool:
        return not any(run in g.runs and other in g.runs for g in groups for other in row.runs)

    rows: list[_Row] = []
    for name, run in zip(names, runs, strict=True):
        if name:
            row = next((row for row in rows if row.name == name), None)
            if row and not has_room(row, run):
                raise InputError(f'Two runs of {run.title} have the name "{name}".')
        else:
            alike = (row for row in rows if _are_of_one_verifier(row.runs[0], run))
            row = next((row for row in alike if has_room(row, run)), None)
        if row is None:
            rows.append(row := _Row(name))
        row.runs.append(run)
    return rows


def _names(rows: list[_Row]) -> list[str]:
    """The user's, or else the verifier's if that is short and says which, or else the folder's."""
    own = [row.name or _HASH.sub("", row.runs[0].manifest.verifier["verifier"]) for row in rows]
    names = [
        name
        if row.name or (len(name) <= _LONGEST_NAME and own.count(name) == 1)
        else row.runs[0].name
        for name, row in zip(own, rows, strict=True)
    ]
    names = [
        name + " (with references)" * any(run.used_references for run in row.runs)
        for name, row in zip(names, rows, strict=True)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'Two rows would be called "{repeated[0]}". Name them, as NAME=RUN.')
    return names


def _unranked(known: list[Mapping[str, float]]) -> dict[str, list[Cell | None]]:
    """From each column's named figures to rows."""
    names = dict.fromkeys(name for figures in known for name in figures)
    return {name: [Cell(own[name]) if name in own else None for own in known] for name in names}
