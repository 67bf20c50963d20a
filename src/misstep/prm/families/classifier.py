"""Outcome models that are transformers' sequence classifiers, such as Skywork-Reward-V2."""

from collections.abc import Mapping
from typing import Any

from misstep.prm.families.base import Head, OutcomeFamily
from misstep.prm.tokens import Encoding, Piece, own
from misstep.solution import Solution


class Classifier(OutcomeFamily):
    name = "classifier"
    head = Head(("score",), outputs=1, bias=False)
    system_prompt = ""

    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        super().__init__(tokenizer, config)
        self._padding = config.get("pad_token_id")

    def encode(self, solution: Solution) -> Encoding:
        tokens = self.tokens
        turns = [("system", [own(self.system_prompt)])] if self.system_prompt else []
        turns += [("user", [Piece(solution.problem)])]
        turns += [("assistant", [Piece("\n\n".join(solution.steps))])]
        first, *rest = tokens.chat(turns, None)
        if opening := tokens.opening():
            # The template's BOS gives way to the tokenizer's own, as on the models' cards.
            first = own(first.text.removeprefix(tokens.tokenizer.bos_token or ""))
        ids, _ = tokens.joined([first, *rest], opening)
        # transformers passes over the padding token, even where it closes a turn.
        return Encoding(ids, [max(n for n, token in enumerate(ids) if token != self._padding)])


class AceMath(Classifier):
    name = "acemath"
    system_prompt = r"Please reason step by step, and check your final answer within \boxed{}."
