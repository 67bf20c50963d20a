"""`escalate`: the second member is asked only where the first is in doubt."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from misstep.errors import InputError
from misstep.runs.identity import is_the_checker
from misstep.solution import Solution
from misstep.verdict import Verdict, refuse_stopped, step_scores
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.combined.base import (
    Combination,
    Verdicts,
    is_postponed,
    remarks_of,
    unjudged_by,
)
from misstep.verifiers.jobs import Job
from misstep.verifiers.stopping import require_all_steps

_PURPOSE = "Escalating"


def lowest_score(verdict: Verdict) -> float | None:
    """That of a step, or else that of the whole. None if it is unjudged, or has no opinion."""
    if verdict.stopped_at is not None:
        refuse_stopped(_PURPOSE)
    scores = (score for score in step_scores(verdict) if score is not None)
    return min(scores, default=verdict.outcome) if verdict.judged else None


class Escalation(Combination):
    """The verdict is that of the last member that was asked."""

    how, own_threshold = "escalate", "each member's own"
    own_options: ClassVar[dict[str, Any]] = {"doubt": str | list}

    def __init__(
        self, members: Sequence[BaseVerifier], doubt: str | Sequence[float] | None = None
    ) -> None:
        if len(members) != 2:
            raise InputError(
                "escalate takes two verifiers: first the cheap one, then the dear one."
            )
        super().__init__(members)
        if is_the_checker(self.names()[0]):
            raise InputError("The checker's scores show no doubt. Combine by cascade instead.")
        require_all_steps(members[0], _PURPOSE)
        self._doubt = None if doubt is None else _band_in(doubt)

    def chosen_options(self) -> dict[str, Any]:
        return {"doubt": list(self._doubt)} if self._doubt else {}

    def _band(self) -> tuple[float, float]:
        if self._doubt is None:
            raise InputError(
                "escalate needs `doubt='LOW,HIGH'`. misstep calibrate with `budget` chooses them."
            )
        return self._doubt

    def identity(self) -> dict[str, str]:
        return super().identity() | {"doubt": ",".join(map(str, self._band()))}

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        self._band()  # Without one, no member is asked.
        return super().stream(jobs)

    def _goes_on(self, verdict: Verdict) -> bool:
        if is_postponed(verdict):
            return verdict.judged  # A dry run counts the second member, and a batch waits.
        (low, high), lowest = self._band(), lowest_score(verdict)
        return lowest is None or low <= lowest <= high

    def verdict(self, solution: Solution, verdicts: Verdicts) -> Verdict:
        *_, (name, last) = verdicts.items()
        remarks = remarks_of(verdicts, self._savings(verdicts))
        if not last.judged:
            return unjudged_by(solution, verdicts, remarks)
        # A threshold decides only the first member's scores, and what it overruled is left out.
        remarks |= {"findings": last.findings, "notes": last.notes}
        settled = [True] * len(last.scores) if len(verdicts) > 1 else last.settled
        return replace(last, scored_by=[name] * len(last.scores), settled=settled, **remarks)


def _band_in(doubt: str | Sequence[float]) -> tuple[float, float]:
    try:
        low, high = map(float, doubt.split(",") if isinstance(doubt, str) else doubt)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low <= high < math.inf:
        raise InputError("`doubt` takes a lower and a higher score, such as 0.05,0.9.")
    if low > 1:
        warnings.warn("`doubt` takes scores, not percent. Only raw ones lie above 1.", stacklevel=2)
    return low, high
