"""Step labels in ours and other layouts → examples to train on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from misstep.inputs.candidates import steps_of
from misstep.inputs.cells import unpacked
from misstep.inputs.fields import Fields
from misstep.inputs.record import Record
from misstep.inputs.rows import Row, Rows
from misstep.solution import Solution

LABELS_FORMAT = 1

_NAMES = (
    "label",
    "labels",
    "completions",
    "instruction",
    "responses",
    "next_response",
    "rating",
    "input",
)
_SHEPHERD_TAG = re.compile(r"ки(?=[ \t]*(?:\n|$))")
_IGNORED = -100  # PyTorch's mark for a label that carries no loss.


class Example(NamedTuple):
    solution: Solution
    labels: Sequence[float | None]
    """For each step, the probability that it is correct. None carries no loss."""


def first_error_labels(first_error: int, count: int) -> list[int | None]:
    """Nothing is known of the steps after the first error."""
    if first_error == -1:
        return [1] * count
    return [*[1] * first_error, 0, *[None] * (count - first_error - 1)]


def is_unlabelled(record: Record) -> bool:
    """Whether `misstep label` could not label this row."""
    version = record.get("labels_format")
    if version not in (None, "") and record.integer("labels_format") > LABELS_FORMAT:
        raise record.error(f"these labels have format {version}. Upgrade misstep to read them.")
    return bool(record.get("status") == "unjudged")


def first_error_of(record: Record, solution: Solution) -> int:
    label = record.integer("label")
    if label < -1 or label >= len(solution.steps) > 0:
        raise record.error(
            f"the label is {label}, but there are {len(solution.steps)} steps. "
            "A label counts from 0, and is -1 for a solution without an error."
        )
    return label


def read_examples(source: str | Path, *, soft: bool) -> Iterator[Example]:
    """With `soft`, `soft_labels` take the place of `labels` where a row has them."""
    for row in Rows(source, also=_NAMES):
        record = row.record
        if isinstance(record.get("label"), Mapping):
            yield from _prm800k(record)
        elif "next_response" in record:
            steps = [
                *steps_of(record.get("responses") or [], record),
                str(record.get("next_response") or ""),
            ]
            problem = Row(record, fields=Fields(problem_field="instruction")).problem
            yield _rated(problem, steps, record.get("rating"), record)
        elif "input" in record and isinstance(record.get("label"), str):
            yield _math_shepherd(record)
        else:
            if "completions" in record:
                row.fields = Fields(solution_field="completions")
            solution = row.solution()
            yield Example(solution, _labels(record, solution, soft))


def _labels(record: Record, solution: Solution, soft: bool) -> Sequence[float | None]:
    count = len(solution.steps)
    if is_unlabelled(record) or not count:
        return [None] * count
    if record.get("labels") in (None, ""):
        return first_error_labels(first_error_of(record, solution), count)
    labels = _listed(record, "labels", count)
    if soft and record.get("soft_labels"):
        shares = _listed(record, "soft_labels", count)
        return [
            hard if share is None else share for hard, share in zip(labels, shares, strict=True)
        ]
    return labels


def _listed(record: Record, name: str, count: int) -> list[float | None]:
    value = record.get(name)
    if isinstance(value, str):  # A cell, as JSON, Python or NumPy writes it.
        value = unpacked(
            re.sub(r"(?<=[\w.])\s+(?=[\w-])", ",", value.lower().replace("none", "null"))
        )
    if not isinstance(value, list):
        raise record.error(f'"{name}" must be a list, with an entry for each step.')
    if len(value) != count:
        raise record.error(f"{len(value)} {name} for {count} steps.")
    for label in value:
        if label not in (None, _IGNORED) and not (
            isinstance(label, int | float) and 0 <= label <= 1
        ):
            raise record.error(
                f"a step's label is true, false, null or from 0 to 1, not {label!r}."
            )
    return [None if label in (None, _IGNORED) else float(label) for label in value]


def _rated(problem: str, steps: list[str], rating: Any, record: Record) -> Example:
    """PRM800K rates one step after given ones: -1 wrong, 0 valid but idle, 1 good."""
    try:
        label = None if rating in (None, "") else {-1.0: 0.0, 0.0: 1.0, 1.0: 1.0}[float(rating)]
    except (KeyError, TypeError, ValueError):
        raise record.error(f"a rating is -1, 0, 1 or empty, not {rating!r}.") from None
    return Example(Solution(problem, steps), [*[None] * (len(steps) - 1), label])


def _prm800k(record: Record) -> Iterator[Example]:
    try:
        problem, chosen = record.get("question")["problem"], list[str]()
        for step in record.get("label")["steps"]:
            human, options = step.get("human_completion"), step["completions"] or []
            for option in [*options, *([human] if isinstance(human, Mapping) else [])]:
                yield _rated(problem, [*chosen, option["text"] or ""], option.get("rating"), record)
            following = (
                human if step["chosen_completion"] is None else options[step["chosen_completion"]]
            )
            if following is None:
                break
            chosen.append(following["text"] if isinstance(following, Mapping) else following)
    except (LookupError, TypeError, AttributeError) as error:
        raise record.error(f"not PRM800K's layout ({type(error).__name__}: {error}).") from None


def _math_shepherd(record: Record) -> Example:
    """Its label is its input, with a + or a - for each tag."""
    *pieces, rest = _SHEPHERD_TAG.split(str(record.get("input")))
    marked, position, labels = record.get("label"), 0, []
    for piece in pieces:
        position += len(piece) + 1
        labels.append({"+": 1.0, "-": 0.0}.get(marked[position - 1 : position]))
    problem, heading, first = pieces[0].partition("Step 1:") if pieces else ("", "", "")
    if not heading or None in labels or marked[position:].strip() != rest.strip():
        raise record.error('"label" is not "input" with a + or a - for the ки after each step.')
    steps = [re.sub(r"^Step \d+:", "", piece.strip()).strip() for piece in (first, *pieces[1:])]
    return Example(Solution(problem.strip(), steps), labels)
