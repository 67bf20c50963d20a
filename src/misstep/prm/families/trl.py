"""Token classifiers from TRL's PRM trainer, fed as in training."""

from collections.abc import Mapping
from typing import Any

from misstep.errors import InputError
from misstep.prm.families.base import Family, Head, separated
from misstep.prm.tokens import Encoding, own
from misstep.solution import Solution


class Trl(Family):
    name = "trl"

    def __init__(self, tokenizer: Any, config: Mapping[str, Any], separator: str = "\n") -> None:
        super().__init__(tokenizer, config)
        self.head = Head(("score",), outputs=2, bias=config.get("token_classification_bias", True))
        self._separator = self.tokens.joined([own(separator)]).ids
        if not self._separator:
            raise InputError("`step_separator` must not be empty.")

    def encode(self, solution: Solution) -> Encoding:
        bos = self.tokens.tokenizer.bos_token_id
        prompt = ([] if bos is None else [bos]) + self.tokens.text(solution.problem)
        return separated(self.tokens, prompt, solution.steps, self._separator)
