"""Whether the difference between two runs is more than noise."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from misstep.analysis import two_models
from misstep.analysis.judged_run import JudgedRun, read_runs
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.lookup import BenchmarkLike
from misstep.benchmarks.result import Evaluation
from misstep.benchmarks.tally import Key, Tally, nested
from misstep.errors import RunError
from misstep.runs.identity import is_same_verifier
from misstep.support.options import takes
from misstep.support.statistics import interval
from misstep.support.tables import Table, counted, first_few, shown

_IDS_SHOWN = 10
_FEWEST_PROBLEMS = 10  # With a handful, every resample may happen to agree.


@takes()
def compare(
    first: str | Path,
    second: str | Path,
    *,
    shared: bool = False,
    benchmark: BenchmarkLike | Sequence[BenchmarkLike] | None = None,
) -> Evaluation:
    """Compare two runs on the same data. The difference is the second minus the first.

    Two runs of `check` on different solutions are paired by their problems instead.
    The result has the keys of `misstep compare --json`, such as `difference`, `interval`,
    `distinguishable` and `disagreements`.

    Args:
        first: A finished run folder.
        second: Another finished run folder.
        shared: Compare only on the solutions that both runs have.
        benchmark: Your own benchmark, if a run used one that is neither imported nor installed.
    """
    one, other = read_runs([first, second], benchmark)
    if one.manifest.task == other.manifest.task == "check":
        ours, theirs = two_models.by_problem(one), two_models.by_problem(other)
        # Two verifiers may have judged overlapping parts of one pool.
        are_two_verifiers = not is_same_verifier(one.manifest.verifier, other.manifest.verifier)
        has_overlap = (
            shared and are_two_verifiers and one.marking.shared(one.results, other.results)[0]
        )
        if two_models.are_of_two_models(ours, theirs) and not has_overlap:
            return _by_problem(one, other, shared=shared)
    return _on_shared_items(one, other) if shared else compared(one, other)


def _by_problem(first: JudgedRun, second: JudgedRun, *, shared: bool) -> Evaluation:
    ours, theirs = (two_models.by_problem(run.with_columns()) for run in (first, second))
    keys = sorted(ours.keys() & theirs.keys())
    sizes = f"{len(ours):,} in {first.name} and {len(theirs):,} in {second.name}"
    if not shared and ours.keys() != theirs.keys():
        raise RunError(
            f"The runs share {counted(len(keys), 'problem')}, of {sizes}. `shared` compares them "
            "on those."
        )
    tallies = [two_models.tally_of([own[key] for key in keys]) for own in (ours, theirs)]
    figures = {name: difference(tallies[0], tallies[1], (name,)) for name in two_models.TITLES}
    figures = {name: own for name, own in figures.items() if own["difference"] is not None}
    if not figures:
        raise RunError("One of the runs has neither a verdict nor a graded answer to compare.")
    metric, paired = next(iter(figures)), f"Paired by {counted(len(keys), 'problem')}"
    notes = [f"{paired}, of {sizes}." if shared else f"{paired}, each of which counts the same."]
    notes.append("Flags are the verifier's. misstep audit estimates each run's true error rate.")
    entries = {
        "benchmark": first.manifest.task,
        "metric": metric,
        **figures[metric],
        "figures": figures,
        "problems": len(keys),
        **({"shared": len(keys)} if shared else {}),
        "notes": notes,
        **_of_both(first, second),
    }
    judges = [(run.manifest.verifier, run.manifest.threshold) for run in (first, second)]
    if not is_same_verifier(judges[0][0], judges[1][0]) or judges[0][1] != judges[1][1]:
        entries["warnings"].append(
            "The runs differ in their verifier or threshold, so their flags do not compare."
        )
    rows = [[two_models.TITLES[name], *_cells(own)] for name, own in figures.items()]
    table = Table("Two sets of solutions, in percent", _header(first.name, second.name), rows)
    return Evaluation(entries, [table])


def _on_shared_items(first: JudgedRun, second: JudgedRun) -> Evaluation:
    noun = first.marking.item_noun
    if first.manifest.task != second.manifest.task:
        _refuse(first, second)
    ours, theirs = first.marking.shared(first.results, second.results)
    if not (shared := len(first.marking.units(ours))):
        raise RunError(f"{first.name} and {second.name} share no {noun} with its labels.")
    result = _compared(replace(first, results=ours), replace(second, results=theirs))
    result["notes"].insert(
        0,
        f"On the {counted(shared, noun)} that they share, of {first.size:,} in "
        f"{first.name} and {second.size:,} in {second.name}.",
    )
    return Evaluation({**result, "shared": shared}, result.tables)


def compared(first: JudgedRun, second: JudgedRun) -> Evaluation:
    if first.manifest.task != second.manifest.task:
        _refuse(first, second)
    if first.manifest.data != second.manifest.data:
        _refuse(first, second, " `shared` compares them on what both have.")
    return _compared(first, second)


def _refuse(first: JudgedRun, second: JudgedRun, advice: str = "") -> NoReturn:
    found = [f"{run.name} has {run.manifest.task} {run.manifest.data}" for run in (first, second)]
    raise RunError(f"Runs on different data cannot be compared: {', and '.join(found)}.{advice}")


def _compared(first: JudgedRun, second: JudgedRun) -> Evaluation:
    differing = list(first.marking.disagreements(first.results, second.results).values())
    entries: dict[str, Any] = {"benchmark": first.manifest.task, "notes": []}
    tables = []
    if (benchmark := first.benchmark) and first.tally and second.tally:
        headline = benchmark.headline
        keys = [key for key in first.tally.values if _is_compared(key, headline)]
        differences = {key: difference(first.tally, second.tally, key) for key in keys}
        entries |= {
            "metric": benchmark.headline_name,
            **differences[headline],
            "figures": nested(differences),
        }
        tables.append(_table(benchmark, differences, first.name, second.name))
        entries["notes"].append(
            _statement(benchmark, differences[headline], first.name, second.name)
        )
    ids = first_few([entry["id"] for entry in differing], _IDS_SHOWN, "compare --json")
    listed = f": {ids}" if differing else ""
    entries["notes"].append(f"They disagree on {counted(len(differing), 'item')}{listed}.")
    return Evaluation(entries | _of_both(first, second) | {"disagreements": differing}, tables)


def _of_both(first: JudgedRun, second: JudgedRun) -> dict[str, Any]:
    """The warnings and the signatures."""
    unjudged = [
        sum(run.marking.is_counted(item) and not verdict.judged for item, verdict in run.results)
        for run in (first, second)
    ]
    entries: dict[str, Any] = {"warnings": []}
    if any(unjudged):
        entries["warnings"].append(
            f"Unjudged: {unjudged[0]:,} in {first.name}, {unjudged[1]:,} in {second.name}."
        )
    entries["warnings"] += [
        f"{run.name}'s threshold was tuned on some of these problems, so its figures flatter."
        for run in (first, second)
        if run.manifest.tuned_on
    ]
    entries["warnings"] += [
        f"{run.name}'s critic was shown the references."
        for run in (first, second)
        if run.used_references
    ]
    signatures = [run.manifest.signature() for run in (first, second)]
    entries |= {"signature": "\nand: ".join(signatures), "signatures": signatures}
    return entries | {"unjudged": sum(unjudged)}


def _is_compared(key: Key, headline: Key) -> bool:
    """The headline of the whole, of each part and of each group, and the figures nested with it."""
    return key[-len(headline) :] == headline or (len(key) > 1 and key[0] in ("groups", headline[0]))


def difference(first: Tally, second: Tally, key: Key) -> dict[str, Any]:
    """Second minus first, in one figure. Both tallies get the same resampled problems."""
    before, after = first.values[key], second.values[key]
    ends = interval(second.resampled[key] - first.resampled[key])
    excludes_zero = ends is not None and not min(ends) <= 0 <= max(ends)
    return {
        "first": before,
        "second": after,
        "difference": None if before is None or after is None else after - before,
        "interval": ends,
        "distinguishable": excludes_zero and first.size >= _FEWEST_PROBLEMS,
    }


def _table(
    benchmark: Definition, differences: dict[Key, dict[str, Any]], first: str, second: str
) -> Table:
    headline, rows = benchmark.headline, []
    parts = [key for key in differences if key != headline]
    # A single part would only repeat the whole.
    for key in [*parts, headline] if len(parts) > 1 else [headline]:
        rows.append(["overall" if key == headline else key[1], *_cells(differences[key])])
    return Table(benchmark.headline_title, _header(first, second), rows, len(rows) - 1)


def _header(first: str, second: str) -> list[str]:
    return ["", first, second, "difference", "95% interval", "beyond noise"]


def _cells(entry: dict[str, Any]) -> list[str]:
    return [
        shown(entry["first"]),
        shown(entry["second"]),
        "n/a" if entry["difference"] is None else f"{entry['difference']:+.1f}",
        " to ".join(map(shown, entry["interval"] or [None])),
        "yes" if entry["distinguishable"] else "no",
    ]


def _statement(benchmark: Definition, entry: dict[str, Any], first: str, second: str) -> str:
    if not entry["distinguishable"]:
        return "Overall, the difference is not distinguishable from noise."
    second_wins = (entry["difference"] < 0) == benchmark.lower_is_better
    better, worse = (second, first) if second_wins else (first, second)
    points = f"{abs(entry['difference']):.1f} points"
    return f"Overall, {better} beats {worse} by {points}, which is distinguishable from noise."
