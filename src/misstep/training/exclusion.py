"""The problems that must stay out of training."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from misstep.benchmarks import labelled, prmbench_data
from misstep.errors import InputError
from misstep.inputs.files import RecordFile
from misstep.inputs.solutions import PROBLEM_NAMES, Fields

_NAMES = (*PROBLEM_NAMES, "instruction", "original_question", "modified_question")


def problem_key(problem: str) -> str:
    """The same for copies that differ only in spacing, letter case or math delimiters."""
    return re.sub(r"[\s$]|\\[()\[\]$]", "", problem).casefold()


def excluded_problems(names: Sequence[str | Path], data: Sequence[Path]) -> set[str]:
    """`names` are benchmarks or files. `data` are folders with local copies of the benchmarks."""
    return {
        problem_key(text)
        for name in names
        for path in _files(name, data)
        for text in _problems(path)
    }


def _files(name: str | Path, data: Sequence[Path]) -> list[Path]:
    benchmark = str(name).lower()
    marker = {"processbench": "gsm8k.json", "prmbench": prmbench_data.FILE}.get(benchmark)
    if marker is None:
        return [Path(name)]
    folders = [folder for root in data for folder in (root, root / benchmark)]
    copy = next((folder for folder in folders if (folder / marker).is_file()), None)
    if data and copy is None:
        raise InputError(f"No --data folder holds {benchmark}'s {marker}.")
    if benchmark == "prmbench":
        return [prmbench_data.prmbench_file(copy)]
    return [labelled.processbench_file(copy, subset) for subset in labelled.SUBSETS]


def _problems(path: Path) -> Iterator[str]:
    for record in RecordFile(path, _NAMES):
        values = [record.get(name) for name in _NAMES]
        texts = [value.get("problem") if isinstance(value, Mapping) else value for value in values]
        found = [text for text in texts if isinstance(text, str)] or [Fields().problem(record)]
        if not any(found):
            raise record.missing("problem to exclude")
        yield from found
