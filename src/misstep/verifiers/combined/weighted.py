"""`weighted`: a logistic regression on the members' logits, whose weights `calibrate` fits."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from misstep.errors import InputError
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.combined.joined import StepByStep
from misstep.verifiers.jobs import Job

_MOST_CERTAIN = 1e-3
"""A score counts as no nearer than this to 0 or 1, so that a yes or no has a finite logit."""
_ROUNDING = 1e-3


def logit(score: float | None) -> float:
    """No opinion is 0, and so moves the result neither way."""
    if score is None:
        return 0
    if not -_ROUNDING <= score <= 1 + _ROUNDING:
        raise InputError(f"A weighted combination takes scores from 0 to 1, and one is {score:g}.")
    chance = min(max(score, _MOST_CERTAIN), 1 - _MOST_CERTAIN)
    return math.log(chance / (1 - chance))


class Weighted(StepByStep):
    how, _title = "weighted", "A weighted combination"
    own_options: ClassVar[dict[str, Any]] = {"weights": list, "bias": float}

    def __init__(
        self, members: Sequence[BaseVerifier], weights: Sequence[float] = (), bias: float = 0
    ) -> None:
        super().__init__(members)
        try:
            *self._weights, self._bias = numbers = [float(each) for each in (*weights, bias)]
        except (TypeError, ValueError):
            numbers = [math.nan]
        if len(numbers) not in (1, len(members) + 1) or not all(map(math.isfinite, numbers)):
            raise InputError("weights is a list with a number for each member, and bias a number.")

    def chosen_options(self) -> dict[str, Any]:
        return {"weights": self._weights, "bias": self._bias} if self._weights else {}

    def identity(self) -> dict[str, str]:
        if not self._weights:
            raise InputError(
                "A weighted combination needs its weights. Give the combination and labelled "
                "solutions to misstep calibrate, with `out='FILE.toml'`. Then use that file."
            )
        return super().identity() | {"weights": f"{self._weights}{self._bias:+}".replace(" ", "")}

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        self.identity()  # Without weights, no member is asked.
        return super().stream(jobs)

    def _joined(self, scores: Sequence[float | None]) -> float:
        terms = zip(self._weights, map(logit, scores), strict=True)
        total = self._bias + math.fsum(weight * each for weight, each in terms)
        return (1 + math.tanh(total / 2)) / 2  # The logistic function, which cannot overflow so.
