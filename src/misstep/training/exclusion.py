"""The problems that must stay out of training."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from misstep.benchmarks import lookup
from misstep.errors import InputError
from misstep.inputs.layouts.names import PROBLEM_NAMES
from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, is_path
from misstep.text.problems import problem_key

_NAMES = (*PROBLEM_NAMES, "instruction", "original_question", "modified_question")


def excluded_problems(names: Sequence[Source], data: Sequence[Path]) -> set[str]:
    """`names` are benchmarks or files. `data` are folders with local copies of the benchmarks."""
    return {problem_key(text) for name in names for text in _problems_of(name, data)}


def _problems_of(name: Source, data: Sequence[Path]) -> Iterator[str]:
    benchmark = lookup.named(str(name).lower()) if is_path(name) else None
    if benchmark is None or benchmark.files is None:
        return _problems(name)
    files, marker = benchmark.files, benchmark.files.names[0]
    folders = [folder for root in data for folder in (root, root / benchmark.name)]
    copy = next((folder for folder in folders if (folder / marker).is_file()), None)
    if data and copy is None:
        raise InputError(f"No `data` folder holds {benchmark.name}'s {marker}.")
    return (text for file in files.names for text in _problems(files.find(copy, file)))


def _problems(source: Source) -> Iterator[str]:
    return (text for texts in Rows(source, also=_NAMES).read(_wordings) for text in texts)


def _wordings(row: Row) -> list[str]:
    values = [row.record.get(name) for name in _NAMES]
    texts = [value.get("problem") if isinstance(value, Mapping) else value for value in values]
    found = [text for text in texts if isinstance(text, str)] or [row.problem]
    if not any(found):
        raise row.record.missing("problem to exclude")
    return found
