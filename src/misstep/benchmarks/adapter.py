"""A user's `Benchmark` → a `Definition`. No other module calls the user's code."""

import json
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.loading import Loaded
from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.published import Published
from misstep.benchmarks.tally import Counts, Totals
from misstep.errors import InputError
from misstep.item import Item
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.plugins import explained
from misstep.support.statistics import Floats
from misstep.support.tables import counted
from misstep.verifiers.jobs import identified

_KEYS_OF_EVERY_RESULT = frozenset(
    "benchmark signature partial items unjudged threshold subsets intervals published usage notes "
    "warnings".split()
)

_AS_GIVEN = "misstep.as_given"
"""A label for an item that has more than labels, such as a reference. It keeps the two apart."""


def definition_of(benchmark: Benchmark) -> Definition:
    return Definition(
        name=benchmark.name,
        title=benchmark.title,
        load=partial(_load, benchmark),
        metrics=[OwnFigures(benchmark)],
        headline=(benchmark.metric,),
        headline_title=benchmark.metric_title,
        lower_is_better=benchmark.lower_is_better,
        reads_later_steps=benchmark.reads_later_steps,
        published=Published(benchmark.published_in, beside=lambda _: benchmark.published),
    )


@dataclass(frozen=True)
class OwnFigures(Metric):
    """The figures that the user's `counts` and `figures` define."""

    benchmark: Benchmark

    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        with _explained(self.benchmark):
            given = (self.benchmark.counts(_as_given(item), verdict) for item, verdict in results)
            return [{name: float(n) for name, n in counts.items()} for counts in given]

    def figures(self, totals: Totals) -> Mapping[str, Floats]:
        with _explained(self.benchmark):
            zeros = np.zeros_like(sum(totals.values()))  # Gives a constant the totals' shape.
            given = self.benchmark.figures(totals)
            figures = {name: zeros + n for name, n in given.items()}
        if taken := figures.keys() & _KEYS_OF_EVERY_RESULT:
            raise InputError(f'Every result has "{min(taken)}". Give the figure another name.')
        metric, owner = self.benchmark.metric, type(self.benchmark).__name__
        if metric not in figures:
            raise InputError(f'{owner}.figures gives no "{metric}", its metric.')
        if isinstance(given[metric], np.generic) and np.size(zeros) > 1:
            raise InputError(
                f'{owner}.figures gives one number for "{metric}", which would spoil its interval. '
                "Each total has an entry for each resample, so use it without sum() or mean()."
            )
        return figures

    def summarise(self, summary: Summary) -> None:
        metric = self.benchmark.metric
        others = {
            key[0]: key[0] for key in summary.tally.values if key[1:] == () and key[0] != metric
        }
        summary.add_table_of_parts(others | {metric: self.benchmark.metric_title})
        if summary.unjudged:
            summary.warnings.append(f"{counted(summary.unjudged, 'solution')} left unjudged.")


def _load(benchmark: Benchmark, options: DataOptions) -> Loaded:
    with _explained(benchmark):
        given = list(benchmark.items(options.local_copy(benchmark.name)))
    whole = [_completed(benchmark, item, position) for position, item in enumerate(given)]
    if not whole:
        raise InputError(f"{benchmark.name} has no items.")
    items = options.narrowed(whole)
    return Loaded(items, len(items) < len(whole))


def _completed(benchmark: Benchmark, item: Item, position: int) -> Item:
    taken = {each.name for each in fields(Solution)}
    if isinstance(item, Item) and not getattr(item.solution, "trajectory", None):
        taken.remove("trajectory")
    if not isinstance(item, Item) or item.labels.keys() & taken:
        raise InputError(
            f"{type(benchmark).__name__}.items must yield misstep.Item(solution, labels), with no "
            "label named like a part of the solution."
        )
    solution = identified(item.solution, position)
    if (label := item.labels.get("label", -1)) not in range(-1, len(solution.steps)):
        raise InputError(
            f'{benchmark.name}, item {solution.id}: "label" is the first wrong step or -1, not '
            f"{label!r:.40}. Keep anything else under another name."
        )
    labels = {"subset": "all", **item.labels}
    if others := _besides_labels(item):
        labels = labels | {_AS_GIVEN: [labels, others]}
    return replace(item, solution=solution, labels=labels)


def _as_given(item: Item) -> Item:
    """The item as the user's `items` gave it.

    A run folder stores an item flat, so a label "answer" is read back from it as the reference.
    """
    labels, others = item.labels.get(_AS_GIVEN) or (_besides_labels(item) | item.labels, {})
    restored = Item.from_dict(item.solution.to_dict() | others)
    return replace(restored, labels=labels, metadata=item.metadata)


def _besides_labels(item: Item) -> dict[str, Any]:
    """What a run folder stores for an item's reference, its ending and the like."""
    entries, of_solution = replace(item, labels={}).to_dict(), item.solution.to_dict()
    return {n: json.loads(jsonl.encode(entries[n])) for n in entries if n not in of_solution}


def _explained(benchmark: Benchmark) -> AbstractContextManager[None]:
    module = sys.modules.get(type(benchmark).__module__)
    file = getattr(module, "__file__", None)
    return explained(type(benchmark).__name__, Path(file) if file else None)
