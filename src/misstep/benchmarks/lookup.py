"""Which benchmark a name, a spec or a file means."""

import inspect
import os
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name

from misstep.benchmarks.adapter import definition_of
from misstep.benchmarks.base import DEFINED, Benchmark
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.registry import BUILT_IN
from misstep.benchmarks.suite.labelled import labelled_file
from misstep.errors import InputError
from misstep.inputs.sources import Source
from misstep.support.options import suggestion
from misstep.support.plugins import explained, import_named, installed

ENTRY_POINTS = "misstep.benchmarks"

BenchmarkLike = Source | Benchmark


def named(name: str) -> Definition | None:
    """A built-in benchmark, one that the program has defined, or an installed one."""
    if name in BUILT_IN:
        built_in: Definition = resolve_name(f"misstep.benchmarks.suite.{BUILT_IN[name]}:BENCHMARK")
        return built_in
    if name in DEFINED:
        return _made(DEFINED[name], name)
    if point := installed(ENTRY_POINTS).get(name):
        with explained(f"The installed benchmark {name}"):
            return _made(point.load(), name)
    return None


def resolve(given: BenchmarkLike) -> Definition:
    """What the user has asked for. Only here may a `py:` spec run."""
    if isinstance(given, Iterable) and not isinstance(given, str | Benchmark):
        first = given[0] if isinstance(given, list) and given else None
        if isinstance(first, str) and first in BUILT_IN and not Path(first).exists():
            raise InputError(f"{first} is a benchmark. Name its files with `data`.")
        return labelled_file(given)
    if not isinstance(given, str | os.PathLike):
        return _made(given, f"{given!r:.80}")
    spec = str(given)
    if spec.startswith("py:"):
        return _made(import_named(spec.removeprefix("py:")).value, spec)
    if benchmark := named(spec.lower()):
        return benchmark
    if spec != "-" and not Path(spec).expanduser().exists():
        names = sorted({*BUILT_IN, *DEFINED, *installed(ENTRY_POINTS)})
        raise InputError(
            f'"{spec}" is no file and no benchmark.{suggestion(spec, names)} Use '
            f"{', '.join(names)}, a labelled file or py:FILE.py:NAME."
        )
    return labelled_file(spec)


def _made(value: object, origin: str) -> Definition:
    with explained(origin):
        benchmark = value() if inspect.isclass(value) else value
    if not isinstance(benchmark, Benchmark) or not benchmark.name:
        raise InputError(f"{origin} is no benchmark: extend misstep.Benchmark, and give it a name.")
    return definition_of(benchmark)
