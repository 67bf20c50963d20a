"""The columns of a table of runs: each run's figure, the best, and those as good within noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from misstep.analysis.compare import difference
from misstep.analysis.judged_run import JudgedRun
from misstep.analysis.table.groups import Group
from misstep.benchmarks.tally import Key, Tally
from misstep.errors import InputError
from misstep.support.options import suggestion

_WITHOUT_INTERVALS = ("step_auc", "step_ece", "false_alarms", "mean_of_categories")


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
class Column:
    group: Group
    key: Key
    part: str
    """Empty where the benchmark has only one."""
    metric: str
    runs: list[JudgedRun]
    """Those that have this figure."""

    @cached_property
    def _ranked(self) -> dict[JudgedRun, Tally]:
        """Only runs on the same items can be told apart. Those on the most items are."""
        compared = {run: run for run in self.runs}
        is_mixed = len({run.items_hash for run in self.runs}) > 1
        if is_mixed and self.key[0] == self.group.benchmark.parts.key:
            compared = {run: run.only(self.key[1]) for run in self.runs}
        hashes = [own.items_hash for own in compared.values()]
        most = max(
            compared.values(),
            key=lambda own: (own.size, hashes.count(own.items_hash)),
        )
        alike = {run: own for run, own in compared.items() if own.items_hash == most.items_hash}
        return {run: own.tally for run, own in alike.items() if own.tally}

    @cached_property
    def cells(self) -> dict[JudgedRun, Cell]:
        cells = {run: self._cell(run) for run in self.runs}
        if len(self._ranked) < 2 or any(self.key not in t.values for t in self._ranked.values()):
            return cells
        benchmark = self.group.benchmark
        is_low = benchmark.lower_is_better and self.metric == benchmark.headline_name
        best = (min if is_low else max)(self._ranked, key=lambda run: cells[run].value)
        for run, tally in self._ranked.items():
            gap = difference(self._ranked[best], tally, self.key)
            is_best = gap["difference"] == 0
            is_tied = not is_best and not gap["distinguishable"]
            cells[run] = replace(cells[run], best=is_best, tied=is_tied)
        return cells

    def _cell(self, run: JudgedRun) -> Cell:
        needs_a_threshold = not self.metric.endswith(("_auc", "_ece"))
        subset = run.manifest.tuning_subset
        is_held_out = subset and self.key[0] == "subsets" and self.key[1] != subset
        return Cell(
            _value(run, self.key) or 0.0,
            run.tally.intervals.get(self.key) if run.tally else None,
            partial=run.manifest.partial or run not in self._ranked,
            tuned=needs_a_threshold and run.manifest.tuned_on > 0 and not is_held_out,
        )

    def baselines(self) -> dict[str, float]:
        """What no verifier is needed for, on the items of the ranked runs."""
        benchmark, run = self.group.benchmark, next(iter(self._ranked))
        named = benchmark.baselines.items() if self.metric == benchmark.headline_name else ()
        return {name: _value(run, (*self.key[:-1], figure)) or 0.0 for name, figure in named}

    def published(self) -> Mapping[str, float]:
        benchmark, figures = self.group.benchmark, next(iter(self._ranked)).evaluation
        if self.key == benchmark.headline and figures:
            return benchmark.published.beside(figures)
        known = benchmark.published.figures.items()
        return {name: own[self.key] for name, own in known if self.key in own}


def _value(run: JudgedRun, key: Key) -> float | None:
    if run.tally and key in run.tally.values:
        return run.tally.values[key]
    return run.evaluation.get(key[0]) if run.evaluation and key[0] in _WITHOUT_INTERVALS else None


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
        for metric in [m for m in metrics if m in own] or [group.benchmark.headline_name]
        for column in _columns(group, metric)
    ]
    if not columns:
        raise InputError("No run has a figure to show: all are undefined.")
    return columns


def _metrics_of(group: Group) -> list[str]:
    """The figures that stand beside its headline."""
    keys = (key for run in group.runs if run.tally for key in run.tally.values)
    names = [".".join(key) for key in keys if key[:-1] == group.benchmark.headline[:-1]]
    more = [n for n in _WITHOUT_INTERVALS if any(n in (run.evaluation or {}) for run in group.runs)]
    return names + more


def _columns(group: Group, metric: str) -> list[Column]:
    def column(key: Key, part: str, runs: list[JudgedRun]) -> Column:
        return Column(group, key, part, metric, [r for r in runs if _value(r, key) is not None])

    benchmark = group.benchmark
    whole = tuple(metric.split(".", len(benchmark.headline) - 1))
    keys: dict[str, Key] = {}
    for run in sorted(group.runs, key=lambda run: -len(run.results)):
        if run.evaluation:
            keys |= benchmark.parts.columns(run.evaluation, whole, benchmark.headline)
    parts = [column(key, part, group.runs) for part, key in keys.items()]
    parts = [each for each in parts if each.runs]
    if [each.part for each in parts] in ([], ["all"]):
        return [each for each in [column(whole, "", group.runs)] if each.runs]
    # A mean over fewer parts would be another figure.
    complete = [run for run in group.runs if all(run in each.runs for each in parts)]
    overall = column(whole, benchmark.parts.whole_title, complete)
    return [*parts, overall] if len(parts) > 1 and overall.runs else parts
