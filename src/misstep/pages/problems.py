"""A report's entries for Best of N: one for each problem, with its candidates."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from misstep.analysis.judged_run import JudgedRun
from misstep.benchmarks.graded_pool import CURVES, HEADLINE, Graded, graded
from misstep.benchmarks.marking import Marking
from misstep.pages.markup import rich_answer, rich_text
from misstep.pages.page import Entry
from misstep.pages.solutions import BY_A_WRONG_STEP, judged_steps
from misstep.pools.strategies import Score

_FEWEST_DIGITS, _MOST_DIGITS = 3, 15


def right_by(rule: str) -> str:
    """The tag of the problems that a way of choosing gets right."""
    return f"right by {rule}"


def problem_entries(runs: Sequence[JudgedRun]) -> list[Entry]:
    names = [run.name for run in runs]
    return [
        _entry(runs[0].marking, dict(zip(names, same, strict=True)))
        for same in zip(*(graded(run.results) for run in runs), strict=True)
    ]


def _entry(marking: Marking, by_run: dict[str, Graded]) -> Entry:
    problem = next(iter(by_run.values()))
    first = problem.items[0]
    row = {
        "id": problem.name,
        "subset": marking.part_of(first),
        "runs": [[name, *_tags(own)] for name, own in by_run.items()],
    }
    candidates = [
        {
            "answer": None if answer is None else rich_answer(answer),
            "isRight": None if first.reference is None else problem.right[n],
            **judged_steps(marking, item, {name: own.verdicts[n] for name, own in by_run.items()}),
        }
        for n, (item, answer) in enumerate(zip(problem.items, problem.answers, strict=True))
    ]
    detail = {
        "problem": rich_text(first.solution.problem),
        "answer": first.reference and rich_answer(first.reference),
        "candidates": candidates,
        "choices": [_choice(name, own) for name, own in by_run.items()],
        "search": list(map(_path, problem.how_drawn.get("search", []))) or None,
    }
    return Entry(row, detail)


def _path(path: dict[str, Any]) -> dict[str, Any]:
    return path | {name: path.get(name) and rich_text(path[name]) for name in ("step", "remark")}


def _tags(problem: Graded) -> list[str]:
    if problem.items[0].reference is None:
        return ["no reference"]
    chosen, count = problem.pick(HEADLINE), len(problem.right)
    lost = "right candidate lost" if any(problem.right) else "none right"
    tags = ["right" if problem.right[chosen] else lost]
    if problem.right[chosen] and problem.verdicts[chosen].first_error not in (None, -1):
        tags.append(BY_A_WRONG_STEP)
    return tags + [right_by(rule) for rule in CURVES if problem.accuracy(rule, count)]


def _choice(run: str, problem: Graded) -> dict[str, Any]:
    chosen, scores = problem.pick(HEADLINE), problem.scores["product"]
    return {"run": run, "chosen": chosen, "why": _why(problem, chosen), "scores": _written(scores)}


def _why(problem: Graded, chosen: int) -> str:
    scores, has_answer = problem.scores["product"], [a is not None for a in problem.answers]
    rivals = [n for n in range(len(scores)) if has_answer[n] == has_answer[chosen] and n != chosen]
    if (own := scores[chosen]) is None:
        reason = "It is the first, since none could be judged."
    elif ties := sum(scores[n] == own for n in rivals):
        reason = f"It is the first of {ties + 1} that tie for the highest score."
    elif problem.verdicts[chosen].outcome is not None:
        reason = "It has the highest outcome score."
    else:
        reason = "It has the highest product of step scores."
    if not any(has_answer):
        return f"{reason} No candidate has a final answer."
    unanswered = [score for n, score in enumerate(scores) if score and not has_answer[n]]
    if any(own is None or score >= own for score in unanswered):
        return f"{reason} Those without a final answer are passed over."
    return reason


def _written(scores: list[Score | None]) -> list[str | None]:
    """With enough digits to tell them apart. As decimals, since a long product underflows."""
    numbers = {s: s.sign * Decimal(s.sign * s.signed_log).exp() for s in scores if s is not None}
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        written = {score: f"{number:.{digits}g}" for score, number in numbers.items()}
        if len(set(written.values())) == len(written):
            break
    return [None if score is None else written[score] for score in scores]
