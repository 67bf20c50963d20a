"""Problems and their reference answers, also in the layouts of Qwen's seven sets."""

from pathlib import Path
from string import ascii_uppercase
from typing import Any

from misstep.errors import InputError
from misstep.inputs.cells import unpacked
from misstep.inputs.fields import ANSWER_NAMES, Fields
from misstep.inputs.rows import Row, Rows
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


def read_problems(source: str | Path, fields: Fields) -> list[dict[str, Any]]:
    """`id`, `set`, `problem` and, where it is known, `answer`."""
    name = Path(source).stem
    if str(source) != "-" and not Path(source).expanduser().exists():
        if (name := str(source).lower()) not in SETS:
            raise InputError(f'"{source}" is no file, and none of the sets {", ".join(SETS)}.')
        source = github_file("QwenLM/Qwen2.5-Math", _COMMIT, f"evaluation/data/{name}/test.jsonl")
    elif name == "test":
        name = Path(source).resolve().parent.name
    problems = []
    for row in Rows(source, fields, also=ANSWER_NAMES):
        problem, answer = _posed(row)
        entries = {"id": row.id, "set": row.data_set or name, "problem": problem}
        problems.append(entries | ({} if answer is None else {"answer": answer}))
    return problems


def _posed(row: Row) -> tuple[str, str | None]:
    """The problem with its context and its choices, and the answer to that."""
    record, problem = row.record, row.problem
    if not problem.strip():
        raise record.missing("problem text", "--problem-field")
    if context := record.get("context"):
        problem = f"{context}\n\n{problem}"
    answer = row.answer or last_box(str(record.get("solution") or ""))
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
