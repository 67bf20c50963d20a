"""A table of runs, laid out: for people with marks in its cells, and for programs as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import chain

from misstep.analysis.judged_run import JudgedRun
from misstep.analysis.table.columns import Cell, Column
from misstep.benchmarks.metrics.cost import Point, cost_table
from misstep.benchmarks.result import Evaluation
from misstep.support.tables import Table, bracketed, counted, formatted, shown

Rows = Mapping[str, Sequence[Cell | None]]

_MARKS = {
    "tied": ("†", "not distinguishable from the best, by a paired bootstrap"),
    "partial": ("§", "a partial run; it is ranked only among runs on the same items"),
    "tuned": ("‡", "the threshold was tuned on these problems, so the figure flatters"),
}


class RunTable(Evaluation):
    def __init__(
        self,
        columns: Sequence[Column],
        measured: Rows,
        published: Rows | None,
        runs: Sequence[JudgedRun],
        costs: Sequence[tuple[list[Point], int]],
        *,
        intervals: bool,
    ) -> None:
        self._headings, self._intervals = _headings(columns), intervals
        self._digits = [3 if column.metric.endswith("_ece") else 1 for column in columns]
        quoted = {f"{name} (published)": row for name, row in (published or {}).items()}
        self._rows = {**measured, **quoted}
        warnings = [
            f"{run.name}: {run.evaluation['unjudged']:,} unjudged."
            for run in runs
            if run.evaluation and run.evaluation["unjudged"]
        ]
        warnings += [
            f"{run.name}: no path finished for {counted(unfinished, 'problem')}."
            for run in runs
            if run.is_pool and run.evaluation and (unfinished := run.evaluation.get("unfinished"))
        ]
        if published == {}:
            warnings.append("There are no published results for these columns.")
        signatures = [run.manifest.signature() for run in runs]
        rows = [
            {
                "name": name,
                "published": name not in measured,
                "cells": [cell and asdict(cell) for cell in cells],
            }
            for name, cells in self._rows.items()
        ]
        entries = {
            "columns": [
                {"title": title, "benchmark": c.group.benchmark.name, "figure": ".".join(c.key)}
                for title, c in zip(self._headings, columns, strict=True)
            ],
            "rows": rows,
            "signature": "\nand: ".join(signatures),
            "signatures": signatures,
            "notes": [],
            "warnings": warnings,
        }
        tables = [self._for_people(columns, has_published=bool(published))]
        if costs:
            entries["cost"] = [p._asdict() | {"problems": n} for points, n in costs for p in points]
            tables += [cost_table(*each) for each in costs]
            warnings += [
                f"{run.name} has no record of its tokens."
                for run in runs
                if run.is_pool and run.evaluation and "cost" not in run.evaluation
            ]
        super().__init__(entries, tables)

    def to_text(self, style: str = "markdown") -> str:
        return formatted(
            [self._for_programs(), *self.tables[1:]] if style == "csv" else self.tables, style
        )

    def _for_people(self, columns: Sequence[Column], *, has_published: bool) -> Table:
        def text(cell: Cell | None, digits: int) -> str:
            if cell is None:
                return ""
            marks = "".join(sign for name, (sign, _) in _MARKS.items() if getattr(cell, name))
            ends = self._intervals and cell.interval
            return f"{cell.value:.{digits}f}{marks}{bracketed(ends or None)}"

        cells = {
            (row, column): cell
            for row, own in enumerate(self._rows.values())
            for column, cell in enumerate(own, 1)
            if cell
        }
        legend = ["In brackets: 95% intervals."] if self._intervals else []
        legend += [
            f"{sign} {meaning}."
            for name, (sign, meaning) in _MARKS.items()
            if any(getattr(cell, name) for cell in cells.values())
        ]
        if has_published:
            sources = {
                c.group.title: c.group.benchmark.published.source for c in columns if c.published()
            }
            cited = "; ".join(f"{title}: {source}" for title, source in sources.items() if source)
            legend.append(f"Published rows are not ranked. {cited}".strip() + "." * bool(cited))
        shows: dict[str, dict[str, None]] = {}
        for column in columns:
            shows.setdefault(column.group.title, {})[_metric_title(column)] = None
        return Table(
            ". ".join(f"{title}: {', '.join(metrics)}" for title, metrics in shows.items()),
            ["verifier", *self._headings],
            [[name, *map(text, own, self._digits)] for name, own in self._rows.items()],
            best=frozenset(place for place, cell in cells.items() if cell.best),
            legend=legend,
        )

    def _for_programs(self) -> Table:
        def values(cell: Cell | None, digits: int) -> list[str]:
            ends = map(shown, cell.interval) if cell and cell.interval else ["", ""]
            marks = " ".join(name for name in ("best", *_MARKS) if getattr(cell, name, False))
            return [
                f"{cell.value:.{digits}f}" if cell else "",
                *(ends if self._intervals else []),
                marks,
            ]

        endings = ["", " low", " high", " marks"] if self._intervals else ["", " marks"]
        header = [heading + ending for heading in self._headings for ending in endings]
        rows = [[n, *chain(*map(values, own, self._digits))] for n, own in self._rows.items()]
        return Table("", ["verifier", *header], rows)


def _metric_title(column: Column) -> str:
    benchmark = column.group.benchmark
    if column.metric == benchmark.headline_name:
        return benchmark.headline_title
    words = column.metric.removeprefix("accuracy.").split("_")
    return " ".join(word.upper() if word in ("f1", "auc", "ece") else word for word in words)


def _headings(columns: Sequence[Column]) -> list[str]:
    """Each says no more than tells it from the others."""
    has_several = len({column.group.title for column in columns}) > 1
    headings = []
    for column in columns:
        metrics = {other.metric for other in columns if other.group is column.group}
        words = [column.group.title] * has_several + [column.part] * bool(column.part)
        words += [_metric_title(column)] * (len(metrics) > 1 or not words)
        headings.append(" ".join(words))
    return headings
