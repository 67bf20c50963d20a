"""What every way of labelling reads and writes."""

from pathlib import Path
from typing import Any

from misstep.inputs.files import RecordFile
from misstep.inputs.pools import listed_candidates
from misstep.inputs.problems import ANSWER_NAMES, reference_answer
from misstep.inputs.solutions import Fields
from misstep.inputs.step_labels import LABELS_FORMAT, first_error_labels
from misstep.runs.format import Row
from misstep.solution import Solution


def read_rows(source: str | Path, fields: Fields, *, needs_answer: bool) -> list[Row]:
    """The solutions of a file, or all the candidates of a pool, with their reference answers."""
    rows = []
    for position, record in enumerate(RecordFile(source, [*fields.names(), *ANSWER_NAMES])):
        answer = reference_answer(record)
        if needs_answer and answer is None:
            raise record.missing('reference "answer" to grade against')
        candidates = None if fields.solution_field else listed_candidates(record, fields)
        if candidates is None:
            solutions = [fields.solution(record, position)]
        else:
            name = "/".join(
                str(part)
                for part in (record.get("set"), fields.id(record, position))
                if part is not None
            )
            solutions = [
                Solution(fields.problem(record), c.steps, f"{name}/{n}")
                for n, c in enumerate(candidates)
            ]
        rows += [
            solution.to_dict() | ({"answer": answer} if answer else {}) for solution in solutions
        ]
    return rows


def solution_of(row: Row) -> Solution:
    return Solution(row["problem"], row["steps"], row["id"])


def labelled(row: Row, first_error: int, source: dict[str, Any], **more: Any) -> Row:
    labels = first_error_labels(first_error, len(row["steps"]))
    return {
        **row,
        "label": first_error,
        "labels": labels,
        **more,
        "source": source,
        "labels_format": LABELS_FORMAT,
    }


def unlabelled(row: Row, reason: str, source: dict[str, Any]) -> Row:
    return {
        **row,
        "status": "unjudged",
        "reason": reason,
        "source": source,
        "labels_format": LABELS_FORMAT,
    }
