"""When a problem's answer is settled, by the Beta rule of Adaptive-Consistency."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import comb

from misstep.answers.votes import answer_groups


def confidence(first: int, second: int) -> Fraction:
    """P(Beta(first + 1, second + 1) > ½): the chance that the leading answer is the likelier."""
    trials = first + second + 1
    return Fraction(sum(comb(trials, k) for k in range(first + 1)), 2**trials)


def fewest_to_settle(answers: Sequence[str | None], wanted: float, most: int) -> int:
    """The samples needed if all agreed with the leader, up to `most`. 0 if it is settled.

    None of fewer could settle it, so these can be asked for at once, and not one is wasted.
    """
    votes = Counter(group for group in answer_groups(answers) if group is not None)
    first, second, *_ = [*sorted(votes.values(), reverse=True), 0, 0]
    return next((n for n in range(most) if confidence(first + n, second) >= wanted), most)
