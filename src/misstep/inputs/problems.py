"""Problems and their reference answers, also in the layouts of Qwen's seven sets."""

import re
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from misstep.errors import InputError
from misstep.inputs.cells import unpacked
from misstep.inputs.files import RecordFile
from misstep.inputs.record import Record
from misstep.inputs.solutions import Fields
from misstep.support.downloads import github_file
from misstep.text.boxes import last_box

SETS = (
    "gsm8k",
    "math",
    "minerva_math",
    "gaokao2023en",
    "olympiadbench",
    "college_math",
    "mmlu_stem",
)
# Where Qwen's evaluation writes "gt", "answer" is the set's raw field: for MMLU, an index.
ANSWER_NAMES = ("gt", "answer", "final_answer", "ground_truth", "reference")
_COMMIT = "a45202bd16f1ec06f433442dc1152d0074773465"


def reference_answer(record: Record) -> str | None:
    value = record.get(*ANSWER_NAMES)
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    text = "" if value is None else str(value).rpartition("####")[2].strip()
    return (last_box(text) or re.sub(r"(?<!\\)\$", "", text).strip()) or None


def read_problems(source: str | Path, fields: Fields) -> list[dict[str, Any]]:
    """`id`, `set`, `problem` and, where it is known, `answer`."""
    name = Path(source).stem
    if str(source) != "-" and not Path(source).expanduser().exists():
        if (name := str(source).lower()) not in SETS:
            raise InputError(f'"{source}" is no file, and none of the sets {", ".join(SETS)}.')
        source = github_file("QwenLM/Qwen2.5-Math", _COMMIT, f"evaluation/data/{name}/test.jsonl")
    elif name == "test":
        name = Path(source).resolve().parent.name
    rows = []
    for position, record in enumerate(RecordFile(source, [*fields.names(), *ANSWER_NAMES])):
        problem, answer = _problem(record, fields)
        row = {
            "id": fields.id(record, position),
            "set": str(record.get("set") or name),
            "problem": problem,
        }
        rows.append(row | ({} if answer is None else {"answer": answer}))
    return rows


def _problem(record: Record, fields: Fields) -> tuple[str, str | None]:
    problem = fields.problem(record)
    if not problem.strip():
        raise record.missing("problem text", "--problem-field")
    if context := record.get("context"):
        problem = f"{context}\n\n{problem}"
    answer = reference_answer(record) or last_box(str(record.get("solution") or ""))
    choices = unpacked(record.get("choices"))
    if not isinstance(choices, list) or not choices:
        return problem, answer
    lettered = dict(zip(ascii_uppercase, choices, strict=False))
    if answer and answer.isdecimal() and int(answer) < len(lettered):
        answer = ascii_uppercase[int(answer)]
    if len(lettered) < len(choices) or answer not in (None, *lettered):
        raise record.error(
            'with "choices", the answer is a letter, or an index that counts from 0.'
        )
    listed = " ".join(f"({letter}) {choice}" for letter, choice in lettered.items())
    return f"{problem}\nAnswer Choices: {listed}", answer
