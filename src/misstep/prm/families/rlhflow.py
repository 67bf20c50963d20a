"""RLHFlow: a chat model that answers + or - to each step."""

from collections.abc import Mapping
from typing import Any

from misstep.prm.families.base import Family, Head
from misstep.prm.tokens import Encoding, Piece, own
from misstep.solution import Solution


class Rlhflow(Family):
    name = "rlhflow"

    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        super().__init__(tokenizer, config)
        rows = self.tokens.text("-")[-1], self.tokens.text("+")[-1]
        self.head = Head(("lm_head",), outputs=2, bias=False, rows=rows)

    def encode(self, solution: Solution) -> Encoding:
        texts = [step.strip() for step in solution.steps]
        texts[0] = f"{solution.problem} {texts[0]}".strip()
        answer = ("assistant", [own("+", read=True)])
        turns = [turn for text in texts for turn in (("user", [Piece(text)]), answer)]
        ids, pluses = self.tokens.joined(self.tokens.chat(turns, None))
        # The logits that predict a token are those of the position before it.
        return Encoding(ids, [plus - 1 for plus in pluses])
