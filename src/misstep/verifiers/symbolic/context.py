"""What the words around a claim say about how to read it."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

_NEARBY = 240
_STEP_OPENING = 20
_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|\n\n")


class Context:
    def __init__(self, problem: str, steps: Sequence[str]) -> None:
        self.problem = problem
        self.steps = steps

    @cached_property
    def text(self) -> str:
        return "\n".join([self.problem, *self.steps])

    def _of(self, step: int) -> str:
        return self.steps[step] if step >= 0 else self.problem

    def before(self, step: int, span: tuple[int, int]) -> str:
        """The sentence up to a claim."""
        start, _ = span
        opens_step = step > 0 and start < _STEP_OPENING
        earlier = f"{self.steps[step - 1][-_NEARBY:]} " if opens_step else ""
        text = earlier + self._of(step)[max(start - _NEARBY, 0) : start]
        return _SENTENCE_END.split(text)[-1]

    def after(self, step: int, span: tuple[int, int]) -> tuple[str, str]:
        """The rest of a claim's sentence, and the next one, which may open the next step."""
        following = "".join(text[:_NEARBY] for text in self.steps[step + 1 : step + 2])
        _, end = span
        text = f"{self._of(step)[end : end + _NEARBY]}\n\n{following}"
        rest, *others = _SENTENCE_END.split(text)
        return rest, next((other for other in others if other.strip()), "")

    def sentence(self, step: int, span: tuple[int, int]) -> str:
        """All of the sentence that holds a claim."""
        return self.before(step, span) + self._of(step)[slice(*span)] + self.after(step, span)[0]

    def offset(self, step: int, place: int) -> int:
        """A place in a step → that in `text`."""
        return self._starts[step + 1] + place

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(each) + 1 for each in [self.problem, *self.steps]), initial=0))
