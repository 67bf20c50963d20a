"""What a rule says of a claim."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from misstep.verifiers.symbolic.chains import Chain, Link
from misstep.verifiers.symbolic.equations import Equation


class Outcome(Enum):
    """Where rules differ on one claim, the earliest of these stands."""

    REFUTED = "refuted"
    TAKEN_BACK = "taken back"
    NEARLY = "nearly right"
    CONFIRMED = "confirmed"
    LEFT_ALONE = "left alone"


class Ruling(NamedTuple):
    outcome: Outcome
    message: str = ""
    subject: str = ""
    """What the claim is about, by which a later correction is known."""
    value: str = ""
    """The subject's right value."""
    claimed: str = ""
    """The value of the other side."""
    is_mended_by: Callable[[Chain], bool] | None = None
    """For a claim that has no one right value: whether a later chain makes it again, rightly."""


class Result(NamedTuple):
    step: int
    span: tuple[int, int]
    ruling: Ruling
    rule: str = ""
    may_be_trial: bool = False
    """Whether it is a whole equation, put up to be tested. A value with a name is none."""
    claim: Link | Equation | None = None
    """None for a claim in words."""

    @property
    def statement(self) -> tuple[int, int]:
        """The span of the claim's whole chain, which is what the words around it speak of."""
        return self.claim.chain.span if self.claim else self.span


CONFIRMED = Ruling(Outcome.CONFIRMED)


def refuted(message: str, subject: str = "", value: str = "", claimed: str = "") -> Ruling:
    return Ruling(Outcome.REFUTED, message, subject, value, claimed)


def left_alone(reason: str) -> Ruling:
    return Ruling(Outcome.LEFT_ALONE, reason)
