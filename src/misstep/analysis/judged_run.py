"""Finished runs, read back from their folders with the benchmark that gives their figures."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from misstep.answers.grading import is_right
from misstep.benchmarks import lookup
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.cost import Point, points_of
from misstep.benchmarks.registry import LABELLED
from misstep.benchmarks.result import Evaluation
from misstep.benchmarks.suite import best_of_n
from misstep.benchmarks.suite.labelled import labelled_file
from misstep.benchmarks.summary import summarise
from misstep.benchmarks.tally import Tally
from misstep.errors import InputError, RunError
from misstep.inputs.fields import Fields
from misstep.inputs.items import stated_answer
from misstep.inputs.pools import read_pool
from misstep.inputs.record import Record
from misstep.item import Item
from misstep.pools.given_scores import given_scores
from misstep.runs.columns import read_columns
from misstep.runs.folder import read_manifest
from misstep.runs.format import WITH_VERDICTS, Manifest
from misstep.runs.stored import StoredRun
from misstep.support.statistics import Numbers
from misstep.text.problems import problem_numbers
from misstep.verdict import Verdict
from misstep.verifiers.fitting import fitted

_GRADE = "final_answer_correct"


@dataclass(eq=False)
class JudgedRun:
    name: str
    manifest: Manifest
    benchmark: Definition | None
    """None for a run that is no evaluation, such as that of `check`."""
    results: Results
    is_graded: bool = True
    """False for a search on problems without references."""
    folder: Path | None = None

    @property
    def marking(self) -> Marking:
        return self.benchmark.marking if self.benchmark else Marking()

    @property
    def title(self) -> str:
        return self.benchmark.title if self.benchmark else "Solutions"

    @property
    def is_pool(self) -> bool:
        return self.benchmark is not None and self.benchmark.ranks_candidates

    @property
    def used_references(self) -> bool:
        return any(verdict.with_reference for _, verdict in self.results)

    @property
    def size(self) -> int:
        """In units of its marking's `item_noun`."""
        return len(self.marking.units(self.results))

    def only(self, part: str) -> "JudgedRun":
        results = [pair for pair in self.results if self.marking.part_of(pair[0]) == part]
        return replace(self, results=results)

    def counted(self) -> "JudgedRun":
        """Without the items that are judged only to be compared with others."""
        return replace(self, results=[r for r in self.results if self.marking.is_counted(r[0])])

    def with_columns(self) -> "JudgedRun":
        """Each item has the input's other columns as its metadata, and each verdict its grade."""
        stored = read_columns(self.folder, len(self.results)) if self.folder else None
        items = [item for item, _ in self.results]
        items = [replace(i, metadata=stored[n] if stored else {}) for n, i in enumerate(items)]
        pairs = zip(items, self.results, strict=True)
        return replace(
            self, results=[(i, replace(v, answer_correct=_grade(i, v))) for i, (_, v) in pairs]
        )

    @cached_property
    def tally(self) -> Tally | None:
        """None for a run without figures."""
        return self.benchmark.tally(self.results) if self.benchmark and self.is_graded else None

    @cached_property
    def problems(self) -> Numbers:
        """For each solution, its problem's number."""
        return np.array(problem_numbers(item.solution.problem for item, _ in self.results), int)

    @cached_property
    def items_hash(self) -> str:
        return self.marking.items_hash(self.results)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        if self.benchmark and self.tally:
            return summarise(self.benchmark, self.results, self.manifest, self.tally)
        return None


def _grade(item: Item, verdict: Verdict) -> bool | None:
    """A benchmark's own grade comes first, as in the figures of `eval`, and a column's last."""
    given: bool | None = item.labels.get(_GRADE, verdict.answer_correct)
    if given is None and item.reference:
        return is_right(item.reference, stated_answer(item), item.solution.problem)
    with suppress(InputError):  # A column that holds something else grades nothing.
        return Record("", item.metadata).boolean(_GRADE) if given is None else given
    return None


def read_runs(
    folders: Sequence[str | Path],
    benchmarks: lookup.BenchmarkLike | Sequence[lookup.BenchmarkLike] | None,
) -> list[JudgedRun]:
    """`benchmarks` are the user's own, which a folder names but cannot bring with it."""
    listed: Sequence[Any] = benchmarks if isinstance(benchmarks, list | tuple) else [benchmarks]
    given = [lookup.resolve(benchmark) for benchmark in listed if benchmark is not None]
    runs, seen = [], Counter[str]()
    for path in (Path(folder).expanduser() for folder in folders):
        name = path.resolve().name
        seen[name] += 1
        name = name if seen[name] == 1 else f"{name} ({seen[name]})"
        if (manifest := read_manifest(path)).task == "search":
            runs.append(_searched(name, manifest, path))
            continue
        stored = StoredRun(path)
        if not stored.finished:
            raise RunError(f"{path} is unfinished. Run the command that made it again.")
        benchmark = _benchmark_of(stored.manifest.task, path, given)
        runs.append(
            JudgedRun(name, stored.manifest, benchmark, list(stored.results()), folder=path)
        )
    return runs


def _benchmark_of(task: str, folder: Path, given: Sequence[Definition]) -> Definition | None:
    """The name that a run folder holds is only ever looked up, and never run as a spec."""
    if task in WITH_VERDICTS:
        return None
    if task == LABELLED:
        return labelled_file()
    if found := next((each for each in given if each.name == task), None) or lookup.named(task):
        return found
    raise RunError(
        f'{folder} is a run of the benchmark "{task}", which is not installed. Name its code '
        "with `benchmark='py:FILE.py:NAME'`."
    )


def _searched(name: str, manifest: Manifest, folder: Path) -> JudgedRun:
    """A search has judged its own pool, so it is as good as a run of `eval bon`."""
    pool = read_pool(folder, Fields())
    benchmark, items = best_of_n.BENCHMARK, best_of_n.pool_items(pool)
    results = [
        (item, fitted(given or Verdict.unjudged(item.solution, "the search failed"), item.solution))
        for item, given in zip(items, given_scores(pool), strict=True)
    ]
    data = Manifest.of(benchmark.name, map(Item.hashed, items), {}).data
    manifest = replace(manifest, task=benchmark.name, data=data, count=len(items))
    return JudgedRun(name, manifest, benchmark, results, any(problem.answer for problem in pool))


def costs_by_problems(runs: Iterable[tuple[str, JudgedRun]]) -> list[tuple[list[Point], int]]:
    """Of named runs, the points of those on the same problems, and how many problems those are."""
    alike: dict[tuple[str, int], dict[str, Evaluation]] = {}
    for name, run in runs:
        if run.is_pool and run.evaluation and "cost" in run.evaluation:
            alike.setdefault((run.items_hash, run.evaluation["problems"]), {})[name] = (
                run.evaluation
            )
    return [(points, size) for (_, size), own in alike.items() if (points := points_of(own))]
