"""Granite's PRM: a chat model that is asked after each step, and answers Y or N."""

import math
from collections.abc import Mapping
from typing import Any

from misstep.prm.families.base import Family, Head, Outputs
from misstep.prm.tokens import Encoding, Piece, own
from misstep.solution import Solution
from misstep.verdict import Verdict

_QUESTION = "Is this response correct so far (Y/N)?"


class Granite(Family):
    name = "granite"

    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        super().__init__(tokenizer, config)
        self.head = Head(("lm_head",), outputs=1, bias=False, rows=(self.tokens.text("Y")[0],))

    def encode(self, solution: Solution) -> Encoding:
        texts = [f"{step} {_QUESTION}" for step in solution.steps]
        texts[0] = f"{solution.problem} {texts[0]}"
        answer = ("assistant", [own("Y", read=True)])
        turns = [turn for text in texts for turn in (("user", [Piece(text)]), answer)]
        ids, answers = self.tokens.joined(self.tokens.chat(turns, None))
        # The logits that predict a token are those of the position before it.
        return Encoding(ids, [answer - 1 for answer in answers])

    def verdict(self, outputs: Outputs) -> Verdict:
        return Verdict(scores=[math.exp(logprob) for [logprob] in outputs])
