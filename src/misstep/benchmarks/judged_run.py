"""Finished runs, read back from their folders with the task that says how to read them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from misstep.benchmarks import registry
from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.cost import Point, points_of
from misstep.benchmarks.evaluation import Evaluation
from misstep.benchmarks.pools import pool_items
from misstep.benchmarks.scoring import score
from misstep.benchmarks.statistics import Tally
from misstep.benchmarks.suite.best_of_n import BestOfN
from misstep.benchmarks.task import Results, Task
from misstep.errors import RunError
from misstep.inputs.fields import Fields
from misstep.inputs.pools import read_pool
from misstep.item import Item
from misstep.pools.given_scores import given_scores
from misstep.runs.folder import read_manifest
from misstep.runs.format import Manifest
from misstep.runs.stored import StoredRun
from misstep.verdict import Verdict, fitted


@dataclass(eq=False)
class JudgedRun:
    name: str
    manifest: Manifest
    task: Task
    results: Results
    is_graded: bool = True
    """False for a search on problems without references."""

    def only(self, part: str) -> "JudgedRun":
        return replace(self, results=[r for r in self.results if self.task.part_of(r[0]) == part])

    @cached_property
    def tally(self) -> Tally | None:
        """None for a run without figures."""
        task = self.task
        return task.tally(self.results) if isinstance(task, Benchmark) and self.is_graded else None

    @cached_property
    def items_hash(self) -> str:
        return self.task.items_hash(self.results)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        if isinstance(self.task, Benchmark) and self.tally:
            return score(self.task, self.results, self.manifest, self.tally)
        return None


def read_runs(
    folders: Sequence[str | Path],
    benchmarks: registry.BenchmarkLike | Sequence[registry.BenchmarkLike] | None,
) -> list[JudgedRun]:
    """`benchmarks` are the user's own, which a folder names but cannot bring with it."""
    listed: Sequence[Any] = benchmarks if isinstance(benchmarks, list | tuple) else [benchmarks]
    given = [registry.resolve(benchmark) for benchmark in listed if benchmark is not None]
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
        task = registry.task_of(stored.manifest.task, path, given)
        runs.append(JudgedRun(name, stored.manifest, task, list(stored.results())))
    return runs


def _searched(name: str, manifest: Manifest, folder: Path) -> JudgedRun:
    """A search has judged its own pool, so it is as good as a run of `eval bon`."""
    pool = read_pool(folder, Fields())
    items = pool_items(pool)
    results = [
        (item, fitted(given or Verdict.unjudged(item.solution, "the search failed"), item.solution))
        for item, given in zip(items, given_scores(pool), strict=True)
    ]
    data = Manifest.of(BestOfN.name, map(Item.hashed, items), {}).data
    manifest = replace(manifest, task=BestOfN.name, data=data, count=len(items))
    return JudgedRun(name, manifest, BestOfN(), results, any(problem.answer for problem in pool))


def costs_by_problems(runs: Iterable[tuple[str, JudgedRun]]) -> list[tuple[list[Point], int]]:
    """Of named runs, the points of those on the same problems, and how many problems those are."""
    alike: dict[tuple[str, int], dict[str, Evaluation]] = {}
    for name, run in runs:
        if run.evaluation and "cost" in run.evaluation:
            alike.setdefault((run.items_hash, run.evaluation["problems"]), {})[name] = (
                run.evaluation
            )
    return [(points, size) for (_, size), own in alike.items() if (points := points_of(own))]
