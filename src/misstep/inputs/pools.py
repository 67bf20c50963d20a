"""Pools: several candidate solutions for each problem."""

from dataclasses import dataclass, field

from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import ANSWER_NAMES, LIST_NAMES, Fields
from misstep.inputs.rows import Rows, Source
from misstep.solution import Id, Solution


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


def read_pool(pool: Source, fields: Fields) -> list[Problem]:
    """A row lists a problem's candidates, or is one itself, and joins those of the same problem."""
    problems: list[Problem] = []
    flat: dict[tuple[str | None, str], Problem] = {}
    for row in Rows(pool, fields, also=[*LIST_NAMES, *ANSWER_NAMES]):
        row.position = len(problems)
        problem = Problem(row.id, row.problem, row.answer, row.data_set, row.record.where)
        if (listed := row.candidates()) is not None:
            problem.candidates = listed
            problems.append(problem)
            continue
        if (known := flat.setdefault((problem.set, problem.problem), problem)) is problem:
            problem.id = row.record.get("problem_id") or problem.id
            problems.append(problem)
        elif known.answer and problem.answer and known.answer != problem.answer:
            raise row.record.error(
                f'"answer" is the reference, but the same problem has another at {known.where}.'
            )
        known.answer = known.answer or problem.answer
        known.candidates.append(row.as_candidate())
    return problems
