"""Pools: several candidate solutions for each problem."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from misstep.inputs.cells import unpacked
from misstep.inputs.files import RecordFile
from misstep.inputs.problems import ANSWER_NAMES, reference_answer
from misstep.inputs.record import Record
from misstep.inputs.solutions import Fields, steps_of
from misstep.solution import Id, Solution
from misstep.verdict import Verdict

Pool = str | Path | Iterable[Mapping[str, Any]]

# Ours, search-and-learn's, and those of Qwen's evaluation.
_LISTS = ("candidates", "completions", "responses", "code")


@dataclass(frozen=True)
class Candidate:
    steps: list[str]
    given: Verdict | None
    """The scores that came with the pool."""
    text: str


@dataclass
class Problem:
    id: Id
    problem: str
    answer: str | None
    set: str | None
    where: str
    candidates: list[Candidate] = field(default_factory=list)

    def solutions(self) -> list[Solution]:
        return [
            Solution(self.problem, c.steps, f"{self.id}/{n}") for n, c in enumerate(self.candidates)
        ]


def read_pool(pool: Pool, fields: Fields) -> list[Problem]:
    problems: list[Problem] = []
    flat: dict[tuple[str | None, str], Problem] = {}
    for record in _records(pool, fields):
        subset = None if record.get("set") is None else str(record.get("set"))
        problem = Problem(
            fields.id(record, len(problems)),
            fields.problem(record),
            reference_answer(record),
            subset,
            record.where,
        )
        if (listed := listed_candidates(record, fields)) is not None:
            problem.candidates = listed
            problems.append(problem)
            continue
        if (known := flat.setdefault((subset, problem.problem), problem)) is problem:
            problem.id = record.get("problem_id") or problem.id
            problems.append(problem)
        elif known.answer and problem.answer and known.answer != problem.answer:
            raise record.error(
                f'"answer" is the reference, but the same problem has another at {known.where}.'
            )
        known.answer = known.answer or problem.answer
        known.candidates.append(
            _candidate(fields.solution_value(record), _scores_in(record), record)
        )
    return problems


def _records(pool: Pool, fields: Fields) -> Iterator[Record]:
    if isinstance(pool, str | Path):
        return iter(RecordFile(pool, [*fields.names(), *_LISTS, *ANSWER_NAMES]))
    rows = [pool] if isinstance(pool, Mapping) else pool
    return (Record(f"The pool, record {number}", row) for number, row in enumerate(rows, 1))


def listed_candidates(record: Record, fields: Fields) -> list[Candidate] | None:
    """A record's candidates, or None if the record is one candidate itself."""
    entries = unpacked(record.get(*([fields.solution_field] if fields.solution_field else _LISTS)))
    if not isinstance(entries, list):
        if record.get("candidates") is not None and not fields.solution_field:
            raise record.error('"candidates" must be a list.')
        return None
    scores = unpacked(record.get("scores", "pred_score")) or [None] * len(entries)
    if not isinstance(scores, list) or len(scores) != len(entries):
        raise record.error(f"the scores do not match the {len(entries)} candidates.")
    candidates = []
    for number, (entry, score) in enumerate(zip(entries, scores, strict=True)):
        where = f"{record.where}, candidate {number}"
        if isinstance(entry, Mapping):
            inner = Record(where, entry)
            value = inner.get("text") if "text" in inner else Fields().solution_value(inner)
            candidates.append(_candidate(value, _scores_in(inner, score), inner))
        else:
            # Qwen's evaluation wraps an outcome score in a list.
            outcome = "pred_score" in record and isinstance(score, list) and len(score) == 1
            candidates.append(_candidate(entry, score[0] if outcome else score, Record(where, {})))
    return candidates


def _scores_in(record: Record, otherwise: Any = None) -> Any:
    value = unpacked(record.get("scores", "outcome", "score"))
    return otherwise if value in (None, "") else value


def _candidate(value: Any, scores: Any, record: Record) -> Candidate:
    steps = steps_of(value, record)
    candidate = Candidate(steps, None, value if isinstance(value, str) else "\n\n".join(steps))
    if scores is None or isinstance(scores, bool):
        return candidate  # True or false is a grade, which no selection may see.
    try:
        if not isinstance(scores, list):
            return replace(
                candidate, given=Verdict(scores=[None] * len(steps), outcome=float(scores))
            )
        given = Verdict(scores=scores)
    except (TypeError, ValueError, OverflowError):
        raise record.error("a score is not a number.") from None
    # Whoever scored a text may have cut it at every blank line, or at every line.
    cuts = [value.split("\n\n"), value.split("\n")] if isinstance(value, str) else []
    for each in (steps, *cuts):
        if len(each) == len(scores):
            return replace(candidate, steps=each, given=given)
    raise record.error(f"{len(scores)} scores for {len(steps)} steps.")
