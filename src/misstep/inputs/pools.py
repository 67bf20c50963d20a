"""Pools: several candidate solutions for each problem."""

import warnings
from dataclasses import dataclass, field

from misstep.errors import InputError
from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import Fields
from misstep.inputs.layouts import ANSWER_NAMES
from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source
from misstep.solution import Id, Solution
from misstep.support.tables import counted


@dataclass
class Problem:
    id: Id
    problem: str
    answer: str | None
    """Empty where the row's field for it is blank."""
    set: str | None
    where: str
    candidates: list[Candidate] = field(default_factory=list)

    def solutions(self) -> list[Solution]:
        return [c.solution(self.problem, f"{self.id}/{n}") for n, c in enumerate(self.candidates)]


def read_pool(pool: Source, fields: Fields, *, needs_answer: bool = False) -> list[Problem]:
    """A row lists a problem's candidates, or is one itself, and joins those of the same problem."""
    problems: list[Problem] = []
    flat: dict[tuple[str | None, str], Problem] = {}

    def new_problem(row: Row) -> Problem | None:
        row.position = len(problems)
        candidates = row.candidates(scored=True)
        answer = row.answer or ("" if row.has_answer_field else None)
        problem = Problem(row.id, row.problem, answer, row.data_set, row.record.where, candidates)
        if row.lists_solutions:
            return problem
        if (known := flat.setdefault((problem.set, problem.problem), problem)) is problem:
            problem.id = row.record.get("problem_id") or problem.id
            return problem
        if known.answer and problem.answer and known.answer != problem.answer:
            raise row.record.error(
                f'"answer" is the reference, but the same problem has another at {known.where}.'
            )
        known.answer = known.answer or problem.answer
        known.candidates += candidates
        return None

    def unreadable(row: Row, reason: str) -> Problem:
        warnings.warn(reason, stacklevel=2)
        return Problem(len(problems), "", None, None, reason, [Candidate([], "", fault=reason)])

    rows = Rows(pool, fields, also=ANSWER_NAMES, is_pool=True)
    # One at a time, since a default id is the number of problems so far.
    for problem in rows.read(new_problem, None if needs_answer else unreadable):
        problems += [problem] if problem else []
    return _with_answers(problems, fields) if needs_answer else problems


def _with_answers(problems: list[Problem], fields: Fields) -> list[Problem]:
    for problem in (problem for problem in problems if problem.answer is None):
        message = f'{problem.where}: no reference "answer" to grade against.'
        if not fields.skip_bad:
            raise InputError(f"{message} Name its field with --answer-field.")
        warnings.warn(f"Left out {message}", stacklevel=2)
    if blank := [problem for problem in problems if problem.answer == ""]:
        if not any(problem.answer for problem in problems):
            raise InputError(
                f'{blank[0].where}: no reference "answer" to grade against, nor in any row.'
            )
        warnings.warn(
            f"The reference is empty for {counted(len(blank), 'problem')}, first at "
            f"{blank[0].where}. Such a problem counts, as one that nobody solved.",
            stacklevel=2,
        )
    return [problem for problem in problems if problem.answer is not None]
