"""What a benchmark is."""

import re
import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from pathlib import Path
from statistics import fmean
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from misstep.benchmarks.charts import Chart, series_of
from misstep.benchmarks.evaluation import Evaluation, Figures, Summary
from misstep.benchmarks.published import Published
from misstep.benchmarks.request import Loaded, Request
from misstep.benchmarks.sampling import sample
from misstep.benchmarks.statistics import (
    Counted,
    Counts,
    Floats,
    Key,
    Ranked,
    Tally,
    mean_of_defined,
)
from misstep.benchmarks.task import Results, Task
from misstep.errors import InputError
from misstep.item import Item
from misstep.runs.format import WITH_VERDICTS, WITHOUT_VERDICTS
from misstep.solution import Solution
from misstep.support.plugins import explained
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict
from misstep.verifiers.critic.protocols.base import CriticProtocol
from misstep.verifiers.jobs import identified
from misstep.verifiers.setting import within

_KEYS_OF_EVERY_RESULT = frozenset(
    "benchmark signature partial items unjudged threshold subsets intervals published usage notes "
    "warnings".split()
)

DEFINED: "dict[str, type[Benchmark]]" = {}
"""Each benchmark that has been imported, by its name."""


class Benchmark(Task):
    """Labelled solutions, and the figures that follow from verdicts on them.

    A subclass sets `name` and `metric`, and implements `items`, `counts` and `figures`. It then
    has subsets, `--limit`, intervals, comparisons and a report. docs/extending.md has an example.
    """

    name: ClassVar[str]
    """In lower case. Run folders and signatures hold it."""
    title = ""
    """For tables and reports; by default the name."""
    metric: ClassVar[str]
    """The figure by which verifiers are ranked and compared."""
    lower_is_better = False
    metric_title = ""
    """For tables and reports; by default the metric's key."""
    published: ClassVar[Mapping[str, float]] = MappingProxyType({})
    """Other verifiers' results on that metric."""
    published_in = ""
    """Where those come from."""
    reads_later_steps = True
    """False if nothing after a verdict's first error counts, so that scoring may stop there."""

    def items(self, data: Path | None) -> Iterable[Item]:
        """The whole benchmark, from `--data` if that was given.

        Of an item's labels, `subset` divides the figures, and `label` (the first wrong step, or -1)
        is shown in a report.
        """
        raise InputError(f"{type(self).__name__} must implement items.")

    def counts(self, item: Item, verdict: Verdict) -> Mapping[str, float]:
        """What one verdict adds to each total. Every item gives the same names."""
        raise InputError(f"{type(self).__name__} must implement counts.")

    def figures(self, totals: Counts) -> Mapping[str, Floats]:
        """A subset's figures, in percent. Overall figures are their means over the subsets.

        The totals are NumPy arrays, so that one call scores all resamples. NaN, as from 0 / 0,
        is an undefined figure.
        """
        raise InputError(f"{type(self).__name__} must implement figures.")

    def __init_subclass__(cls) -> None:
        if (name := vars(cls).get("name")) is None:
            return
        if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise InputError(f"{cls.__name__}.name must be one word in lower case, not {name!r}.")
        is_ours = name in DEFINED and DEFINED[name].__module__.startswith("misstep.")
        if is_ours or name in (*WITH_VERDICTS, *WITHOUT_VERDICTS):
            raise InputError(f'The name "{name}" is misstep\'s own. Give {cls.__name__} another.')
        if not hasattr(cls, "metric"):
            raise InputError(f"{cls.__name__} must name one of its figures as its metric.")
        cls.title = vars(cls).get("title", name)
        cls.metric_title = cls.metric_title or cls.metric
        DEFINED[name] = cls

    # The rest serves misstep's own benchmarks, whose data, figures or tables have other shapes.

    parts_key, part_noun, whole_title = "subsets", "subset", "mean"
    published_figures: ClassVar[Published] = MappingProxyType({})
    baselines: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """For a table's rows, each figure that its metric has without a verifier."""
    scores_lines = False
    """Whether a PRM scores each line of a step, which takes the lowest."""
    counts_tokens = False
    data_files: ClassVar[tuple[str, ...]] = ()
    """The names of its data's files."""
    has_users_data = False
    """Whether its runs may be on unrelated data."""
    takes_threshold = True
    tuning_subset: ClassVar[str | None] = None
    """Where `--tune-threshold` looks."""
    has_official_output = False

    @property
    def headline(self) -> Key:
        return (self.metric,)

    def data_file(self, data: Path | None, name: str) -> Path:
        """One of `data_files`, in a local copy or downloaded."""
        raise NotImplementedError

    def critic_protocol(self, data: Path | None) -> CriticProtocol | None:
        """How a language model is asked and read, unless the user says otherwise."""
        return None

    def at_work(self, data: Path | None) -> AbstractContextManager[None]:
        """Within it, verifiers follow this benchmark's protocol."""
        return within(
            benchmark=self.name,
            protocol=self.critic_protocol(data),
            scores_lines=self.scores_lines,
            counts_tokens=self.counts_tokens,
        )

    def requested_items(self, request: Request) -> Loaded:
        with self._explained():
            given = list(self.items(request.local_copy(self.name)))
        whole = [self._completed(item, position) for position, item in enumerate(given)]
        if not whole:
            raise InputError(f"{self.name} has no items.")
        items = self.narrowed(whole, request)
        return Loaded(items, len(items) < len(whole))

    def _completed(self, item: Item, position: int) -> Item:
        if not isinstance(item, Item) or item.labels.keys() & {f.name for f in fields(Solution)}:
            raise InputError(
                f"{type(self).__name__}.items must yield misstep.Item(solution, labels), with no "
                "label named like a part of the solution."
            )
        solution = identified(item.solution, position)
        if (label := item.labels.get("label", -1)) not in range(-1, len(solution.steps)):
            raise InputError(
                f'{self.name}, item {solution.id}: "label" is the first wrong step or -1, not '
                f"{label!r:.40}. Keep anything else under another name."
            )
        return replace(item, solution=solution, labels={"subset": "all", **item.labels})

    def _explained(self) -> AbstractContextManager[None]:
        module = sys.modules.get(type(self).__module__)
        file = getattr(module, "__file__", None)
        return explained(type(self).__name__, Path(file) if file else None)

    def narrowed(self, whole: list[Item], request: Request) -> list[Item]:
        parts = request.chosen(list(dict.fromkeys(map(self.part_of, whole))))
        items = [item for item in whole if self.part_of(item) in parts]
        if request.limit is None:
            return items
        return sample(items, request.limit, request.seed, self.stratum)

    def stratum(self, item: Item) -> Hashable:
        """`--limit` draws from each in proportion."""
        return self.part_of(item), item.labels.get("label") == -1

    def tally(self, results: Results) -> Tally:
        rows = []
        with self._explained():
            for item, verdict in results:
                counts = {name: float(n) for name, n in self.counts(item, verdict).items()}
                part = self.part_of(item)
                rankings = self.rankings(item, verdict)
                rows.append(Counted(part, part, item.solution.problem, counts, rankings))
        return Tally(rows, self.all_figures)

    def rankings(self, item: Item, verdict: Verdict) -> Mapping[str, Ranked]:
        """What one verdict adds to each total that is an AUC."""
        return {}

    def overall(self, parts: Mapping[str, Counts]) -> Mapping[str, Floats] | None:
        """The figures of the whole, where they are not the means of its parts'."""
        return None

    def all_figures(self, parts: Mapping[str, Counts]) -> dict[Key, Floats]:
        figures = {}
        with self._explained():
            for part, totals in parts.items():
                zeros = np.zeros_like(sum(totals.values()))  # Gives a constant the totals' shape.
                figures[part] = {name: zeros + n for name, n in self.figures(totals).items()}
        names = next(iter(figures.values()))
        if taken := names.keys() & _KEYS_OF_EVERY_RESULT:
            raise InputError(f'Every result has "{min(taken)}". Give the figure another name.')
        if self.metric not in names:
            raise InputError(f'{type(self).__name__}.figures gives no "{self.metric}", its metric.')
        whole = self.overall(parts) or {
            n: mean_of_defined([own[n] for own in figures.values()]) for n in names
        }
        of_parts: dict[Key, Floats] = {
            (self.parts_key, part, n): own[n] for part, own in figures.items() for n in names
        }
        return {**{(n,): figure for n, figure in whole.items()}, **of_parts}

    def summarise(self, results: Results, figures: Figures) -> Summary:
        names = [key[0] for key in figures.values if len(key) == 1 and key != self.headline]
        columns = {name: name for name in names} | {self.metric: self.metric_title}
        summary = Summary(
            unjudged=sum(not verdict.judged for _, verdict in results),
            tables=[self.table_of_parts(results, figures, columns)],
        )
        if summary.unjudged:
            summary.warnings.append(f"{counted(summary.unjudged, 'solution')} left unjudged.")
        return summary

    def table_of_parts(self, results: Results, figures: Figures, columns: dict[str, str]) -> Table:
        """`columns` gives each figure's heading. The metric is followed by its interval."""
        interval_at = list(columns).index(self.metric) + 1

        def row(title: str, size: int, *part: str) -> list[str]:
            cells = [figures.cell(*part, name) for name in columns]
            cells.insert(interval_at, figures.range(*part, self.metric))
            return [title, f"{size:,}", *cells]

        sizes = Counter(self.part_of(item) for item, _ in results)
        rows = [row(part, size, self.parts_key, part) for part, size in sizes.items()]
        if len(rows) > 1:
            rows.append(row(self.whole_title, len(results)))
        headings = list(columns.values())
        headings.insert(interval_at, "95% interval")
        return Table(self.title, [self.part_noun, "solutions", *headings], rows, len(rows) - 1)

    def published_beside(self, figures: Mapping[str, Any]) -> Mapping[str, float]:
        """The published results that these figures can be set against."""
        parts = figures[self.parts_key]
        keys = [
            (self.parts_key, p, self.metric) for p in parts if parts[p][self.metric] is not None
        ]
        return self.published or {
            name: fmean(own[key] for key in keys) for name, own in self.published_figures.items()
        }

    def columns(self, figures: Mapping[str, Any], metric: str) -> dict[str, Key]:
        """For a table of several runs, each part's heading and where its figure stands."""
        return {part: (self.parts_key, part, metric) for part in figures[self.parts_key]}

    def is_compared(self, key: Key) -> bool:
        """Whether `compare` gives this figure's difference."""
        return key[-len(self.headline) :] == self.headline

    def result_charts(self, runs: Mapping[str, Evaluation]) -> list[Chart]:
        """For named runs on the same data."""
        first, metric = next(iter(runs.values())), self.metric_title
        ranked = [series_of(name, run, {name: self.headline}) for name, run in runs.items()]
        if "published" in first:
            known = self.published_beside(first)
            ranked.append(
                {"name": "published", "x": [*known], "y": [*known.values()], "muted": True}
            )
        title = f"{metric}, with 95% intervals"
        charts = [Chart(kind="ranking", title=title, x="", y=metric, series=ranked)]
        keys = {part: (self.parts_key, part, *self.headline) for part in first[self.parts_key]}
        if len(keys) > 1:
            series = [series_of(name, run, keys) for name, run in runs.items()]
            title = f"{metric} by {self.part_noun}"
            charts.append(Chart(kind="bars", title=title, x="", y=metric, series=series))
        return charts
