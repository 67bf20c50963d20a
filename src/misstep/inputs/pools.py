"""Pools: several candidate solutions for each problem."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from misstep.errors import InputError
from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import Fields
from misstep.inputs.items import item_from
from misstep.inputs.layouts import ANSWER_NAMES
from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source
from misstep.item import Item
from misstep.solution import Id, Solution, with_references
from misstep.support.tables import counted
from misstep.text.steps import chosen_steps
from misstep.verdict import Verdict, step_scores


@dataclass
class Problem:
    id: Id
    problem: str
    answer: str | None
    """Empty where the row's field for it is blank."""
    set: str | None
    where: str
    candidates: list[Candidate] = field(default_factory=list)
    how_drawn: dict[str, Any] = field(default_factory=dict)
    """Any of `policy_tokens`, `verifier_tokens`, `until_agreed`, `search`, `unfinished`."""
    references: Mapping[str, str] = field(default_factory=dict)
    """Those that a critic may be shown."""
    columns: list[Mapping[str, Any]] = field(default_factory=list)
    """For each candidate, the other columns of its row."""

    @property
    def is_even(self) -> bool:
        return is_even(self.how_drawn)

    def items(self) -> list[Item]:
        """An item for each candidate. The first also says how they all were drawn."""
        items = [
            item_from(candidate, self.problem, f"{self.id}/{number}", self.answer, self.references)
            for number, candidate in enumerate(self.candidates)
        ]
        if self.columns:
            items = [replace(i, metadata=own) for i, own in zip(items, self.columns, strict=True)]
        return [*(replace(first, how_drawn=self.how_drawn) for first in items[:1]), *items[1:]]

    def solutions(self) -> list[Solution]:
        plain = (c.solution(self.problem, f"{self.id}/{n}") for n, c in enumerate(self.candidates))
        return [with_references(solution, self.references) for solution in plain]


def is_even(how_drawn: Mapping[str, Any]) -> bool:
    """Whether candidates are independent draws, in a number that was fixed beforehand."""
    return not how_drawn.keys() & {"search", "until_agreed"}


def read_pool(pool: Source, fields: Fields, *, needs_answer: bool = False) -> list[Problem]:
    """A row lists a problem's candidates, or is one itself, and joins those of the same problem."""
    problems: list[Problem] = []
    flat: dict[tuple[str | None, str], Problem] = {}

    def new_problem(row: Row) -> Problem | None:
        row.position = len(problems)
        candidates = row.candidates(scored=True)
        answer = row.answer or ("" if row.has_answer_field else None)
        problem = Problem(row.id, row.problem, answer, row.data_set, row.record.where, candidates)
        problem.references, problem.columns = row.references, [row.metadata] * len(candidates)
        if row.lists_solutions:
            return _with_origin(problem, row)
        if (known := flat.setdefault((problem.set, problem.problem), problem)) is problem:
            problem.id = row.record.get("problem_id") or problem.id
            return problem
        if known.answer and problem.answer and known.answer != problem.answer:
            raise row.record.error(
                f'"answer" is the reference, but the same problem has another at {known.where}.'
            )
        known.answer = known.answer or problem.answer
        known.references = known.references or problem.references
        known.candidates += candidates
        known.columns += problem.columns
        return None

    def unreadable(row: Row, reason: str) -> Problem:
        warnings.warn(reason, stacklevel=2)
        return Problem(len(problems), "", None, None, reason, [Candidate([], "", fault=reason)])

    rows = Rows(pool, fields, also=ANSWER_NAMES, is_pool=True)
    # One at a time, since a default id is the number of problems so far.
    for problem in rows.read(new_problem, None if needs_answer else unreadable):
        problems += [problem] if problem else []
    return _with_answers(problems, fields) if needs_answer else problems


def _with_origin(problem: Problem, row: Row) -> Problem:
    """With what `sample` and `search` have recorded, or each candidate's own `tokens`."""

    def total(*paths: str) -> int | None:
        counts = [count for path in paths for count in row.record.all(path)]
        return sum(counts) if counts and all(type(count) is int for count in counts) else None

    record = row.record
    tree, verdicts = record.fields.get("search"), record.fields.get("verdicts")
    is_search = isinstance(tree, list) and isinstance(verdicts, list)
    tokens, count = total("usage.completion_tokens"), len(problem.candidates)
    if not tokens and len(record.all("candidates.*.tokens")) == count:
        tokens = total("candidates.*.tokens")
    elif tokens and not is_search and (unused := total("usage.unused_replies")):
        tokens = round(tokens * count / (count + unused))  # They were drawn for a larger -n.
    known = {
        "policy_tokens": tokens,
        "verifier_tokens": total(
            "verifier_usage.prompt_tokens", "verifier_usage.completion_tokens"
        ),
        "until_agreed": record.fields.get("until_agreed"),
        "unfinished": is_search and record.fields.get("finished") is False,
    }
    problem.how_drawn = {name: value for name, value in known.items() if value}
    if is_search:
        problem.how_drawn["search"] = tree
        try:
            problem.candidates = [
                _as_judged(candidate, Verdict.from_dict(verdict), row.fields.part)
                for candidate, verdict in zip(problem.candidates, verdicts or [], strict=True)
            ]
        except (TypeError, ValueError, LookupError):
            raise record.error('the "verdicts" do not match the candidates.') from None
    return problem


def _as_judged(candidate: Candidate, verdict: Verdict, part: str) -> Candidate:
    if verdict.judged and part != "all":
        scores = step_scores(verdict)[chosen_steps(part, verdict.answer_starts)]
        verdict = Verdict(scores=scores, outcome=verdict.outcome)
    return replace(candidate, given=verdict)


def _with_answers(problems: list[Problem], fields: Fields) -> list[Problem]:
    for problem in (problem for problem in problems if problem.answer is None):
        message = f'{problem.where}: no reference "answer" to grade against.'
        if not fields.skip_bad:
            raise InputError(f"{message} Name its field with `answer_field`.")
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
