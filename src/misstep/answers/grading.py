"""A solution and its reference → the answer that it states, and whether that is right."""

from misstep.answers.choices import choices_in
from misstep.answers.comparison import is_readable, same_answer
from misstep.answers.copies import is_copy
from misstep.answers.finding import final_statement
from misstep.answers.listing import answer_parts


def stated_in(text: str, problem: str, reference: str | None) -> str | None:
    """The final answer. It has the unit that follows it, if the reference has one to compare."""
    statement = final_statement(text, problem)
    if statement is None:
        return None
    parts = answer_parts(reference) if reference and is_readable(reference) else ()
    has_unit = any(part.unit.measures for part in parts)
    return statement.with_unit if has_unit and statement.unit else statement.answer


def is_right(reference: str, answer: str | None, problem: str) -> bool:
    """Whether it equals the reference, and is no mere copy of an expression of the problem."""
    if answer is None:
        return False
    if same_answer(reference, answer):
        return not is_copy(reference, answer, problem)
    wanted, given = (as_offered(each, problem) for each in (reference, answer))
    # One names a choice by its letter, and the other by its text.
    return (wanted == reference) != (given == answer) and same_answer(wanted, given)


def as_offered(answer: str, problem: str) -> str:
    """For the letter of a choice, its text in the problem. Any other answer stays as it is."""
    parts = answer_parts(answer) if is_readable(answer) else ()
    is_a_letter = len(parts) == 1 and parts[0].letter
    return choices_in(problem).get(parts[0].letter) or answer if is_a_letter else answer
