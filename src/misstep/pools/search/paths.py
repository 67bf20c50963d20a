"""A path: a solution that is being written, with its verdict and what became of it."""

from dataclasses import dataclass
from typing import Any

from misstep.llm.stepping import Draft
from misstep.pools.strategies import Score, is_refuted, solution_score, whole_score
from misstep.verdict import Verdict

SOUND, UNJUDGED, REFUTED = 2, 1, 0


@dataclass(eq=False)
class SearchPath:
    draft: Draft
    aggregate: str
    parent: "SearchPath | None" = None
    round: int = 0
    copies: int = 1
    """How often it was drawn in its round."""
    verdict: Verdict | None = None
    is_kept: bool = False

    @property
    def standing(self) -> int:
        """Whatever their scores, a path loses to one of a higher standing."""
        if self.draft.state == "finished" and not self.draft.text:
            return REFUTED
        if self.verdict is None or not self.verdict.judged:
            return UNJUDGED
        return REFUTED if is_refuted(self.verdict) else SOUND

    @property
    def rank(self) -> tuple[int, Score]:
        score = self.verdict and solution_score(self.verdict, self.aggregate)
        return self.standing, score or Score(0, 0)

    @property
    def score(self) -> float | None:
        is_judged = self.verdict is not None and self.verdict.judged
        return whole_score(self.verdict, self.aggregate) if self.verdict and is_judged else None


def tree_of(paths: list[SearchPath]) -> list[dict[str, Any]]:
    """As a pool stores it: each path's last step, and its parent's place in this list."""
    places = {path: place for place, path in enumerate(paths)}
    return [
        {
            "round": path.round,
            "parent": places.get(path.parent) if path.parent else None,
            "step": path.draft.text[len(path.parent.draft.text) if path.parent else 0 :].strip(),
            "copies": path.copies,
            "score": path.score,
            "fate": _fate(path),
            **({"remark": remark} if (remark := _remark(path)) else {}),
        }
        for path in paths
    ]


def _fate(path: SearchPath) -> str:
    if path.draft.state != "open":
        return path.draft.state
    return "kept" if path.is_kept else "dropped"


def _remark(path: SearchPath) -> str | None:
    if (verdict := path.verdict) is None or path.draft.refusal:
        return path.draft.refusal
    reasons = (
        finding.message for finding in verdict.findings if finding.step == verdict.first_error
    )
    return verdict.reason or next(reasons, None)
