"""The search for one problem: draw a step for N paths, judge them, keep some, and again."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from misstep.answers.finding import final_answer
from misstep.answers.votes import answer_groups
from misstep.llm.stepping import Draft, Stepper
from misstep.pools.search.methods import Method
from misstep.pools.search.paths import REFUTED, SOUND, SearchPath
from misstep.support.concurrency import concurrently
from misstep.usage import Usage
from misstep.verdict import Verdict

Judging = Callable[[Sequence[str]], list[Verdict]]
"""From the texts of one problem's solutions."""


@dataclass(frozen=True)
class Plan:
    method: Method
    n: int
    aggregate: str
    max_steps: int
    redraws: int
    """How often a step is drawn again if all of its candidates are refuted or cut off."""


class Search:
    def __init__(
        self, problem: str, plan: Plan, stepper: Stepper, judge: Judging, random: Random
    ) -> None:
        self._problem = problem
        self._plan, self._stepper, self._judge, self._random = plan, stepper, judge, random
        self.paths: list[SearchPath] = []
        """All that were drawn, in order."""
        self.usage = Usage()
        self._round = 0

    def run(self) -> None:
        parents = [SearchPath(Draft(), self._plan.aggregate)] * self._plan.n
        for _ in range(self._plan.max_steps):
            drawn = self._drawn(parents)
            for _ in range(self._plan.redraws if parents[0].standing != REFUTED else 0):
                if all(p.standing == REFUTED or p.draft.state == "cut off" for p in drawn):
                    drawn += self._drawn(parents)
            open_paths = [path for path in drawn if path.draft.state == "open"]
            if not open_paths or self._is_settled(max(open_paths, key=lambda path: path.rank)):
                return
            highest = max(path.standing for path in open_paths)
            rivals = [path for path in open_paths if path.standing == highest]
            parents = self._plan.method(rivals, self._plan.n, self._random)

    def _drawn(self, parents: list[SearchPath]) -> list[SearchPath]:
        """One round. A text that is drawn twice is one path, and is judged once."""
        self._round += 1
        shares = list(enumerate(Counter(parents).items()))

        def extend(share: tuple[int, tuple[SearchPath, int]]) -> list[Draft]:
            number, (parent, count) = share
            parent.is_kept = True
            drafts, spent[number] = self._stepper.extended(
                parent.draft, count, [self._round, number]
            )
            return drafts

        spent: dict[int, Usage] = {}
        results = {share[0]: drafts for share, drafts in concurrently(extend, shares, len(shares))}
        paths: dict[tuple[str, str], SearchPath] = {}
        for number, (parent, _) in shares:
            self.usage.add(spent[number])
            for draft in results[number]:
                path = SearchPath(draft, self._plan.aggregate, parent, self._round, copies=0)
                paths.setdefault((draft.text, draft.state), path).copies += 1
        whole = [path for path in paths.values() if path.draft.state != "cut off"]
        for path, verdict in zip(whole, self._judge([p.draft.text for p in whole]), strict=True):
            path.verdict = verdict
        self.paths += paths.values()
        return list(paths.values())

    def _finished(self) -> list[SearchPath]:
        ended = (path for path in reversed(self.paths) if path.draft.state == "finished")
        return list({" ".join(path.draft.text.split()): path for path in ended}.values())[::-1]

    def _is_settled(self, best_open: SearchPath) -> bool:
        """Whether nothing is to be gained by going on."""
        sound = [path for path in self._finished() if path.standing == SOUND]
        if best_open.standing == REFUTED:
            return bool(sound)
        answered = [path.rank for path in sound if self._answer(path) is not None]
        return len(answered) >= self._plan.n and max(answered) >= best_open.rank

    def _answer(self, path: SearchPath) -> str | None:
        return final_answer(path.draft.text, self._problem)

    def pool(self) -> list[SearchPath]:
        """The finished paths of the highest standing. Without any, the one that came furthest.

        Of equal scores the earliest is chosen, so the most frequent answer goes first.
        """
        if not (finished := self._finished()):
            furthest = max(self.paths, key=lambda path: (path.round, path.rank))
            furthest.verdict = furthest.verdict or self._judge([furthest.draft.text])[0]
            return [furthest]
        highest = max(path.standing for path in finished)
        rivals = [path for path in finished if path.standing == highest]
        groups = answer_groups(list(map(self._answer, rivals)))
        votes = [0 if group is None else groups.count(group) for group in groups]
        return [rivals[n] for n in sorted(range(len(rivals)), key=lambda n: -votes[n])]
