"""Whether an answer only repeats an expression of the problem, with the work still to be done."""

import re
from collections.abc import Iterator
from math import gcd

from misstep.answers.brackets import split
from misstep.answers.choices import before_the_choices
from misstep.answers.comparison import NUMBER, as_text, is_readable, same_answer
from misstep.answers.listing import answer_parts
from misstep.answers.prose import Prose
from misstep.answers.spelling import spelled
from misstep.answers.values import values_in

_LONGEST_PROBLEM = 5_000
_ATOM = re.compile(r"\d+(?:\.\d+)?|\\(?!frac|times|cdot|div|[lg]e)[a-z]+|(?<![\\a-z])[a-z]+|!")
_FRACTION = re.compile(r"-?\d*(?:\\frac\{(\d+)\}\{(\d+)\}|(?<!\d)(\d+)/(\d+))")
_ASKS_FOR_A_DECIMAL = re.compile("decimal|percent|小数")


def is_copy(reference: str, answer: str, problem: str) -> bool:
    """For an answer that has the reference's value, as "23 × 17" has when 17 × 23 is asked for."""
    if not (is_readable(reference) and is_readable(answer)):
        return False
    given, wanted = answer_parts(answer), answer_parts(reference)
    if len(given) != 1 or len(wanted) != 1:
        return False
    value, atoms = given[0].value, _atoms(given[0].value)
    if len(atoms) < 2 or atoms in map(_atoms, wanted[0].forms):
        return False
    if _is_plain(value) and not _ASKS_FOR_A_DECIMAL.search(problem):
        return False
    is_finished = _is_plain(value) or _has_the_form(value, wanted[0].value)
    return any(
        (_atoms(posed) == atoms or not is_finished) and same_answer(value, posed)
        for posed in _expressions(problem)
    )


def _expressions(problem: str) -> Iterator[str]:
    """Those that the problem poses, and does not offer to choose from."""
    prose = Prose(before_the_choices(problem)[-_LONGEST_PROBLEM:])
    for found in values_in(prose, 0, len(prose.text)):
        if is_readable(found.text) and len(parts := answer_parts(found.text)) == 1:
            whole = spelled(found.text)
            sides = dict.fromkeys([whole, *whole.split("="), parts[0].value])
            yield from (side for side in sides if len(_atoms(side)) > 1)


def _has_the_form(value: str, reference: str) -> bool:
    """A product for a product and a sum for a sum, about as short. A number must be worked out."""
    is_a_sum = [len(split(each, r"[-+]")) > 1 for each in (value, reference)]
    is_short = len(_atoms(value)) <= len(_atoms(reference)) + 1
    return is_short and is_a_sum[0] == is_a_sum[1] and not _is_plain(reference)


def _is_plain(value: str) -> bool:
    """A number, or a fraction in its lowest terms."""
    fraction = _FRACTION.fullmatch(as_text(value))
    terms = [int(number) for number in fraction.groups() if number] if fraction else [0]
    return bool(NUMBER.fullmatch(value)) or (gcd(*terms) == 1 and terms[-1] != 1)


def _atoms(expression: str) -> list[str]:
    """Its numbers, letters and functions, in whatever order and however they are joined."""
    found = _ATOM.findall(expression)
    return sorted(each for atom in found for each in (atom if atom.isalpha() else [atom]))
