"""Problems and their reference answers, also in the layouts of Qwen's seven sets."""

from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from misstep.errors import InputError
from misstep.inputs.cells import unpacked
from misstep.inputs.fields import Fields
from misstep.inputs.layouts import ANSWER_NAMES, USUAL
from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, is_path, stem_of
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
_COMMIT = "a45202bd16f1ec06f433442dc1152d0074773465"


def read_problems(source: Source, fields: Fields) -> list[dict[str, Any]]:
    """`id`, `set`, `problem` and, where it is known, `answer`."""
    name = stem_of(source)
    if is_path(source) and source != "-" and not Path(str(source)).expanduser().exists():
        if (name := str(source).lower()) not in SETS:
            raise InputError(f'"{source}" is no file, and none of the sets {", ".join(SETS)}.')
        source = github_file("QwenLM/Qwen2.5-Math", _COMMIT, f"evaluation/data/{name}/test.jsonl")
    elif name == "test":
        name = Path(str(source)).resolve().parent.name

    def posed(row: Row) -> dict[str, Any]:
        problem, answer = _posed(replace(row, is_problem=True))
        entries = {"id": row.id, "set": row.data_set or name, "problem": problem}
        is_stated = answer is not None or row.has_answer_field
        return entries | ({"answer": answer or ""} if is_stated else {})

    return list(Rows(source, replace(fields, turns="last"), also=ANSWER_NAMES).read(posed))


def _posed(row: Row) -> tuple[str, str | None]:
    """The problem with its context and its choices, and the answer to that."""
    record, problem = row.record, row.problem
    if not problem.strip():
        raise record.missing("problem text", "`problem_field`")
    if context := record.get("context"):
        problem = f"{context}\n\n{problem}"
    answer = row.answer or last_box(str(record.get("solution") or ""))
    choices = unpacked(record.get("choices"))
    if not isinstance(choices, list) or not choices or row.layout is not USUAL:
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
