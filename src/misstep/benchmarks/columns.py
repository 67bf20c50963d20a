"""The columns of a table of runs: each run's figure, the best, and those as good within noise."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.compare import difference
from misstep.benchmarks.evaluation import Evaluation
from misstep.benchmarks.judged_run import JudgedRun
from misstep.benchmarks.statistics import Key, interval
from misstep.errors import InputError, RunError
from misstep.support.options import suggestion


@dataclass(frozen=True)
class Cell:
    value: float
    interval: list[float] | None = None
    best: bool = False
    tied: bool = False
    """Not distinguishable from the best."""
    partial: bool = False
    """Of a partial run, or of other items than the rest of its column."""
    tuned: bool = False
    """The threshold was chosen on some of these problems."""


@dataclass
class Group:
    """Runs on one benchmark, or on one file of the user's, whole or in part."""

    benchmark: Benchmark
    runs: list[JudgedRun]
    title: str = ""

    def __contains__(self, run: JudgedRun) -> bool:
        return any(run is own for own in self.runs)

    def takes(self, run: JudgedRun) -> bool:
        if run.manifest.task != self.benchmark.name:
            return False
        return not self.benchmark.has_users_data or any(_is_alike(run, own) for own in self.runs)


def _is_alike(first: JudgedRun, second: JudgedRun) -> bool:
    """Whether most problems of the smaller are in the larger. Two files may share a few."""
    ours, theirs = ({item.solution.problem for item, _ in run.results} for run in (first, second))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def groups_of(runs: Sequence[JudgedRun]) -> list[Group]:
    groups: list[Group] = []
    for run in runs:
        if not run.is_graded:
            raise RunError(f"{run.name} has no reference answers, and so no figures.")
        if not isinstance(run.task, Benchmark):
            raise RunError(
                f"{run.name} is a run of {run.manifest.task}. A table takes those of eval."
            )
        if (group := next((group for group in groups if group.takes(run)), None)) is None:
            groups.append(group := Group(run.task, []))
        group.runs.append(run)
    seen: Counter[str] = Counter()
    for group in groups:
        seen[title := group.benchmark.title] += 1
        group.title = title if seen[title] == 1 else f"{title} {seen[title]}"
    return groups


@dataclass
class Column:
    group: Group
    key: Key
    part: str
    """Empty where the benchmark has only one."""
    metric: str

    def cell_of(self, run: JudgedRun) -> Cell | None:
        return self._cells.get(id(run))

    @cached_property
    def _ranked(self) -> list[JudgedRun]:
        """Only runs on the same items can be told apart. Those on the most items are."""
        having = [run for run in self.group.runs if _value(run, self.key) is not None]
        items = [run.items_hash for run in having]
        most = max(having, key=lambda r: (r.tally and r.tally.size, items.count(r.items_hash)))
        return [run for run in having if run.items_hash == most.items_hash]

    @cached_property
    def _cells(self) -> dict[int, Cell]:
        cells = {}
        for run in self.group.runs:
            if run.tally and (value := _value(run, self.key)) is not None:
                is_partial = run.manifest.partial or all(run is not r for r in self._ranked)
                ends, is_tuned = (
                    interval(run.tally.resampled()[self.key]),
                    run.manifest.tuned_on > 0,
                )
                cells[id(run)] = Cell(value, ends, partial=is_partial, tuned=is_tuned)
        if len(self._ranked) < 2:
            return cells
        benchmark = self.group.benchmark
        is_low = benchmark.lower_is_better and self.metric == benchmark.metric
        best = (min if is_low else max)(self._ranked, key=lambda run: cells[id(run)].value)
        for run in self._ranked:
            if best.tally and run.tally:
                gap = difference(best.tally, run.tally, self.key)
                is_best = gap["difference"] == 0
                is_tied = not is_best and not gap["distinguishable"]
                cells[id(run)] = replace(cells[id(run)], best=is_best, tied=is_tied)
        return cells

    def published(self) -> Mapping[str, float]:
        benchmark, figures = self.group.benchmark, self._ranked[0].evaluation
        if self.key == benchmark.headline and figures:
            return benchmark.published_beside(figures)
        return {
            n: own[self.key] for n, own in benchmark.published_figures.items() if self.key in own
        }


def _value(run: JudgedRun, key: Key) -> float | None:
    return run.tally.values().get(key) if run.tally else None


def columns_of(groups: Sequence[Group], metrics: Sequence[str]) -> list[Column]:
    """Each benchmark shows those of the `metrics` that it has, or else its own."""
    known = [_metrics_of(group) for group in groups]
    for metric in metrics:
        if not any(metric in own for own in known):
            names = list(dict.fromkeys(name for own in known for name in own))
            advice = suggestion(metric, names) or f" They have {', '.join(names)}."
            raise InputError(f'No run has the figure "{metric}".{advice}')
    columns = [
        column
        for group, own in zip(groups, known, strict=True)
        for metric in [m for m in metrics if m in own] or [group.benchmark.metric]
        for column in _columns(group, metric)
        if any(_value(run, column.key) is not None for run in group.runs)
    ]
    if not columns:
        raise InputError("No run has a figure to show: all are undefined.")
    return columns


def _metrics_of(group: Group) -> list[str]:
    """The figures that stand beside its headline."""
    keys = (key for run in group.runs if run.tally for key in run.tally.values())
    return [".".join(key) for key in keys if key[:-1] == group.benchmark.headline[:-1]]


def _columns(group: Group, metric: str) -> list[Column]:
    benchmark = group.benchmark
    whole = tuple(metric.split(".", len(benchmark.headline) - 1))
    evaluations: list[Evaluation] = [run.evaluation for run in group.runs if run.evaluation]
    parts: dict[str, Key] = {}
    for figures in sorted(evaluations, key=lambda each: -each["items"]):
        parts |= benchmark.columns(figures, metric)
    parts = {
        p: key for p, key in parts.items() if any(_value(r, key) is not None for r in group.runs)
    }
    if len(parts) == 1:
        [(part, key)] = parts.items()
        return [
            Column(group, whole, "", metric) if part == "all" else Column(group, key, part, metric)
        ]
    return [
        Column(group, key, part, metric)
        for part, key in {**parts, benchmark.whole_title: whole}.items()
    ]
