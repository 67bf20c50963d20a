"""A solution and its reference → the answer that it states, and whether that is right."""

import re
from math import gcd

from misstep.answers.comparison import as_text, is_readable, same_answer
from misstep.answers.finding import final_statement
from misstep.answers.listing import parts_of
from misstep.answers.prose import Prose
from misstep.answers.spelling import spelled
from misstep.answers.values import values_in

_LONGEST_PROBLEM = 5_000
_ATOM = re.compile(r"\d+(?:\.\d+)?|\\(?!frac|times|cdot|div)[a-z]+|(?<![\\a-z])[a-z]+|[!<>=]")
_SIGNS = {"times": "*", "multiplied by": "*", "divided by": "/", "plus": "+", "minus": "-"}
_IN_WORDS = re.compile(rf"(?<=\d )(?:{'|'.join(_SIGNS)})(?= \d)")
_CHOICES = re.compile(
    r"(?s)(?<![A-Za-z])A[.):}].*(?<![A-Za-z])B[.):}]|(?i:\bwhich (?:of|is|one)\b)"
)


def stated_in(text: str, problem: str, reference: str | None) -> str | None:
    """The final answer. It has the unit that follows it, if the reference has one to compare."""
    statement = final_statement(text, problem)
    if statement is None:
        return None
    parts = parts_of(reference) if reference and is_readable(reference) else ()
    return statement.with_unit if any(part.unit.measures for part in parts) else statement.answer


def is_right(reference: str, answer: str | None, problem: str) -> bool:
    """Whether it equals the reference, and is no mere copy of an expression of the problem."""
    if answer is None or not same_answer(reference, answer):
        return False
    return not (
        is_readable(answer) and is_readable(reference) and _is_copy(reference, answer, problem)
    )


def _is_copy(reference: str, answer: str, problem: str) -> bool:
    """Asked for 17 × 23, "23 × 17" has the right value, and the work is still to be done."""
    written, wanted = ([p.value for p in parts_of(each)] for each in (answer, reference))
    if len(written) != 1 or len(atoms := _atoms(written[0])) < 2 or _CHOICES.search(problem):
        return False
    if any(atoms == _atoms(form) for part in parts_of(reference) for form in part.forms):
        return False
    prose = Prose(_IN_WORDS.sub(lambda word: _SIGNS[word[0]], problem[-_LONGEST_PROBLEM:]))
    posed = [spelled(v.text) for v in values_in(prose, 0, len(prose.text)) if is_readable(v.text)]
    if _is_plain_fraction(written[0]) and len(posed) > 1:
        return False  # Among other numbers, it is a datum that the result may happen to equal.
    return any(
        (_atoms(expression) == atoms or _bare(expression) in _bare(written[0]))
        and len(_atoms(expression)) > 1
        and _atoms(expression) not in map(_atoms, wanted)
        and same_answer(written[0], expression)
        for value in posed
        if len(parts := parts_of(value)) == 1  # Several are offered to choose from.
        for expression in {value, *value.split("="), parts[0].value}
    )


def _bare(expression: str) -> str:
    return as_text(re.sub(r"\\(?:times|cdot)", "*", expression))


def _atoms(expression: str) -> list[str]:
    """Its numbers, letters and functions, in whatever order and however they are joined."""
    found = _ATOM.findall(expression)
    return sorted(each for atom in found for each in (atom if atom.isalpha() else [atom]))


def _is_plain_fraction(value: str) -> bool:
    fraction = re.fullmatch(r"-?(?:\\frac\{(\d+)\}\{(\d+)\}|(\d+)/(\d+))", as_text(value))
    return bool(fraction and gcd(*(int(number) for number in fraction.groups() if number)) == 1)
