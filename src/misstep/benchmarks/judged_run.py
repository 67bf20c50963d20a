"""Finished runs, read back from their folders with the task that says how to read them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from misstep.benchmarks import registry
from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.evaluation import Evaluation
from misstep.benchmarks.scoring import score
from misstep.benchmarks.statistics import Tally
from misstep.benchmarks.task import Results, Task
from misstep.errors import RunError
from misstep.runs.format import Manifest
from misstep.runs.stored import StoredRun


@dataclass
class JudgedRun:
    name: str
    manifest: Manifest
    task: Task
    results: Results

    @cached_property
    def tally(self) -> Tally | None:
        """None for a run without figures."""
        return self.task.tally(self.results) if isinstance(self.task, Benchmark) else None

    @property
    def items_hash(self) -> str:
        """Equal for runs whose figures can be paired."""
        return self.manifest.data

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
        stored = StoredRun(path)
        if not stored.finished:
            raise RunError(f"{path} is unfinished. Run the command that made it again.")
        name = path.resolve().name
        seen[name] += 1
        name = name if seen[name] == 1 else f"{name} ({seen[name]})"
        task = registry.task_of(stored.manifest.task, path, given)
        runs.append(JudgedRun(name, stored.manifest, task, list(stored.results())))
    return runs
