"""Whether the difference between two runs is more than noise."""

from pathlib import Path
from typing import Any

from misstep.benchmarks import best_of_n
from misstep.benchmarks.evaluation import Evaluation, nested
from misstep.benchmarks.judged_run import Run, read_runs
from misstep.benchmarks.statistics import Key, Tally, interval
from misstep.errors import RunError
from misstep.support.tables import Table, counted, shown

_HEADLINES: dict[str, Key] = {
    "processbench": ("f1",),
    "labelled": ("f1",),
    "prmbench": ("prm_score",),
    "bon": ("accuracy", best_of_n.HEADLINE),
}
_NAMES = {"f1": "F1", "prm_score": "PRMScore"}
_IDS_SHOWN = 10


def compare(first: str | Path, second: str | Path) -> Evaluation:
    """The paired difference, second minus first, between two run folders on the same data.

    The result has the keys of `misstep compare --json`, such as `difference`, `interval`,
    `distinguishable` and `disagreements`.
    """
    return compared(*read_runs([first, second]))


def compared(first: Run, second: Run) -> Evaluation:
    tasks = [(run.manifest.task, run.manifest.data) for run in (first, second)]
    if tasks[0] != tasks[1]:
        found = [
            f"{run.name} has {' '.join(task)}"
            for run, task in zip((first, second), tasks, strict=True)
        ]
        raise RunError(f"Runs on different data cannot be compared: {', and '.join(found)}.")
    differing = _disagreements(first, second)
    unjudged = [sum(not verdict.judged for _, verdict in run.results) for run in (first, second)]
    entries: dict[str, Any] = {"benchmark": first.manifest.task, "notes": [], "warnings": []}
    tables = []
    if first.tally and second.tally:
        headline = _HEADLINES[first.manifest.task]
        differences = paired(first.tally, second.tally, headline)
        entries |= {
            "metric": ".".join(headline),
            **differences[headline],
            "figures": nested(differences),
        }
        tables.append(_table(differences, headline, first.name, second.name))
        entries["notes"].append(_statement(differences[headline], first.name, second.name))
    ids = ", ".join(str(entry["id"]) for entry in differing[:_IDS_SHOWN])
    more = ", … (--json lists all)" if len(differing) > _IDS_SHOWN else ""
    entries["notes"].append(
        f"They disagree on {counted(len(differing), 'item')}{': ' * bool(ids)}{ids}{more}."
    )
    if any(unjudged):
        entries["warnings"].append(
            f"Unjudged: {unjudged[0]:,} in {first.name}, {unjudged[1]:,} in {second.name}."
        )
    signatures = [run.manifest.signature() for run in (first, second)]
    entries |= {"signature": "\nand: ".join(signatures), "signatures": signatures}
    return Evaluation(entries | {"unjudged": sum(unjudged), "disagreements": differing}, tables)


def paired(first: Tally, second: Tally, headline: Key) -> dict[Key, dict[str, Any]]:
    """The headline figure overall and in each part. Both runs get the same resampled problems."""
    values, draws = (first.values(), second.values()), (first.resampled(), second.resampled())
    differences = {}
    for key in values[0]:
        if key[-len(headline) :] == headline or key[0] in ("groups", "accuracy"):
            before, after = values[0][key], values[1][key]
            ends = interval(draws[1][key] - draws[0][key])
            differences[key] = {
                "first": before,
                "second": after,
                "difference": None if before is None or after is None else after - before,
                "interval": ends,
                # With a handful of problems, every resample may happen to agree.
                "distinguishable": bool(ends and not ends[0] <= 0 <= ends[1] and first.size >= 10),
            }
    return differences


def _table(differences: dict[Key, dict[str, Any]], headline: Key, first: str, second: str) -> Table:
    rows = []
    # A single part would only repeat the whole.
    for key in (
        sorted(differences, key=lambda key: key == headline) if len(differences) > 2 else [headline]
    ):
        entry = differences[key]
        rows.append(
            [
                "overall" if key == headline else key[1],
                shown(entry["first"]),
                shown(entry["second"]),
                "n/a" if entry["difference"] is None else f"{entry['difference']:+.1f}",
                " to ".join(map(shown, entry["interval"] or [None])),
                "yes" if entry["distinguishable"] else "no",
            ]
        )
    header = ["", first, second, "difference", "95% interval", "beyond noise"]
    return Table(
        _NAMES.get(headline[0], f"Accuracy of {headline[-1]}"), header, rows, len(rows) - 1
    )


def _statement(entry: dict[str, Any], first: str, second: str) -> str:
    if not entry["distinguishable"]:
        return "Overall, the difference is not distinguishable from noise."
    better, worse = (second, first) if entry["difference"] > 0 else (first, second)
    points = f"{abs(entry['difference']):.1f} points"
    return f"Overall, {better} beats {worse} by {points}, which is distinguishable from noise."


def _disagreements(first: Run, second: Run) -> list[dict[str, Any]]:
    if first.manifest.task == "bon":
        problems = zip(*(best_of_n.graded(run.results) for run in (first, second)), strict=True)
        picks = [(a, a.pick(best_of_n.HEADLINE), b.pick(best_of_n.HEADLINE)) for a, b in problems]
        return [
            {
                "id": str(graded.results[0][0].solution.id).rpartition("/")[0],
                "first": a,
                "second": b,
            }
            for graded, a, b in picks
            if graded.groups[a] != graded.groups[b]
        ]
    return [
        {"id": item.solution.id, "first": a.first_error, "second": b.first_error}
        | {name: item.labels[name] for name in ("label", "errors") if name in item.labels}
        for n, ((item, a), (_, b)) in enumerate(zip(first.results, second.results, strict=True))
        if a.first_error != b.first_error
        or (first.manifest.task == "prmbench" and first.decisions(n) != second.decisions(n))
    ]
