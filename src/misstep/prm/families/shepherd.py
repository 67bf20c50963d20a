"""Math-Shepherd: a language model that predicts + or - at a tag after each step."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from misstep.errors import InputError
from misstep.prm.families.base import Family, Head
from misstep.prm.tokens import Encoding, Piece, own
from misstep.solution import Solution

_TAG = " ки"


class Shepherd(Family):
    name = "math-shepherd"

    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        super().__init__(tokenizer, config)
        signs = self.tokens.text("+ -")
        if len(signs) != 2:
            raise InputError(f'The tokenizer does not make "+ -" two tokens, as {self.name} needs.')
        plus, minus = signs
        self.head = Head(("lm_head",), outputs=2, bias=False, rows=(minus, plus))
        self._tag = self.tokens.text(f"a{_TAG}")[-1]

    def encode(self, solution: Solution) -> Encoding:
        encoding = self._encode(solution.problem, solution.steps)
        if all(encoding.ids[read] == self._tag for read in encoding.reads):
            return encoding
        # A step's trailing space can take the tag's own, which makes the tag another token.
        return self._encode(solution.problem, [step.rstrip() or "." for step in solution.steps])

    def _encode(self, problem: str, steps: Sequence[str]) -> Encoding:
        pieces = [Piece(problem)]
        for number, step in enumerate(steps, 1):
            heading = "" if re.match(r"Step \d+:", step) else f"Step {number}: "
            pieces += [
                own(("\n" if number > 1 else " ") + heading),
                Piece(step),
                own(_TAG, read=True),
            ]
        return self.tokens.joined(pieces, self.tokens.opening())
