"""Which benchmark a name, a spec or a run folder means."""

import inspect
import os
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from misstep.benchmarks import suite
from misstep.benchmarks.base import DEFINED, Benchmark
from misstep.benchmarks.suite.labelled import Labelled
from misstep.benchmarks.task import Task
from misstep.errors import InputError, RunError
from misstep.inputs.sources import Source
from misstep.runs.format import WITH_VERDICTS
from misstep.support.options import suggestion
from misstep.support.plugins import explained, import_named, installed

ENTRY_POINTS = "misstep.benchmarks"

BenchmarkLike = Source | Benchmark


@cache
def _import_suite() -> None:
    for module in iter_modules(suite.__path__):
        import_module(f"{suite.__name__}.{module.name}")


def named(name: str) -> Benchmark | None:
    """One of ours, one that the program has defined, or one that a package has installed."""
    _import_suite()
    if name == Labelled.name:
        return None  # It is asked for by its file.
    if name in DEFINED:
        return _made(DEFINED[name], name)
    if point := installed(ENTRY_POINTS).get(name):
        with explained(f"The installed benchmark {name}"):
            return _made(point.load(), name)
    return None


def resolve(given: BenchmarkLike) -> Benchmark:
    """What the user has asked for. Only here may a `py:` spec run."""
    _import_suite()
    if isinstance(given, Iterable) and not isinstance(given, str | Benchmark):
        return Labelled(given)
    if not isinstance(given, str | os.PathLike):
        return _made(given, f"{given!r:.80}")
    spec = str(given)
    if spec.startswith("py:"):
        return _made(import_named(spec.removeprefix("py:")).value, spec)
    if benchmark := named(spec.lower()):
        return benchmark
    if spec != "-" and not Path(spec).expanduser().exists():
        names = sorted({*DEFINED, *installed(ENTRY_POINTS)} - {Labelled.name})
        raise InputError(
            f'"{spec}" is no file and no benchmark.{suggestion(spec, names)} Use '
            f"{', '.join(names)}, a labelled file or py:FILE.py:NAME."
        )
    return Labelled(spec)


def task_of(name: str, folder: Path, given: Sequence[Benchmark]) -> Task:
    """For the task that a run folder names, which is only ever looked up."""
    if name in WITH_VERDICTS:
        return Task()
    found = next((each for each in [*given, Labelled("")] if each.name == name), None) or named(
        name
    )
    if found is None:
        raise RunError(
            f'{folder} is a run of the benchmark "{name}", which is not installed. Name its code '
            "with --benchmark py:FILE.py:NAME."
        )
    return found


def _made(value: object, origin: str) -> Benchmark:
    with explained(origin):
        benchmark = value() if inspect.isclass(value) else value
    if not isinstance(benchmark, Benchmark) or not hasattr(benchmark, "name"):
        raise InputError(f"{origin} is no benchmark: extend misstep.Benchmark, and give it a name.")
    return benchmark
