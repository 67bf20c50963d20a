"""ReasonEval: each step is negative, neutral (valid, but redundant) or positive."""

from collections.abc import Mapping
from typing import Any

from misstep.prm.families.base import Family, Head, Outputs, softmax
from misstep.prm.tokens import Encoding, Piece, own
from misstep.solution import Solution
from misstep.verdict import Verdict

_REDUNDANT_ABOVE = 0.15


class ReasonEval(Family):
    name = "reasoneval"

    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        super().__init__(tokenizer, config)
        bias = bool(config.get("use_bias", config.get("bias")))
        self.head = Head(("score_head",), outputs=3, bias=bias)
        self._separator = tokenizer.pad_token or tokenizer.eos_token
        # The authors' code for the 7B model takes BOS out, counts, and puts it back. So it reads
        # each step's second-to-last token, and the published scores are those.
        self._shift = 1 if "score_dimension" in config else 0

    def encode(self, solution: Solution) -> Encoding:
        separator = own(self._separator, read=True)
        pieces = [own("Question:\n"), Piece(solution.problem)]
        pieces += [own("\nAnswer:\nLet's think step by step.\n"), separator]
        pieces += [piece for step in solution.steps for piece in (Piece(step), separator)]
        ids, separators = self.tokens.joined(pieces, self.tokens.opening())
        # The separators only shape the tokenisation: the model never sees them.
        hidden = set(separators)
        reads = [position - count - 1 - self._shift for count, position in enumerate(separators)]
        return Encoding([token for n, token in enumerate(ids) if n not in hidden], reads[1:])

    def verdict(self, outputs: Outputs) -> Verdict:
        return verdict_of_classes([softmax(logits) for logits in outputs])


def verdict_of_classes(classes: Outputs) -> Verdict:
    """From each step's chances of being negative, neutral and positive."""
    return Verdict(
        scores=[neutral + positive for _, neutral, positive in classes],
        redundancy=[neutral for _, neutral, _ in classes],
        redundant=[neutral > _REDUNDANT_ABOVE for _, neutral, _ in classes],
    )
