"""Skywork-o1-Open-PRM: a value head, read at a newline after each step."""

from misstep.prm.families.base import Family, Head, Outputs, separated, softmax
from misstep.prm.tokens import Encoding, Piece, own
from misstep.solution import Solution
from misstep.verdict import Verdict


class Skywork(Family):
    name = "skywork"
    head = Head(("v_head.summary",), outputs=1)

    def encode(self, solution: Solution) -> Encoding:
        tokens = self.tokens
        pieces = [own(tokens.tokenizer.bos_token or ""), Piece(solution.problem), own("\n")]
        return separated(tokens, tokens.joined(pieces).ids, solution.steps, tokens.text("\n")[-1:])

    def verdict(self, outputs: Outputs) -> Verdict:
        return Verdict(scores=[softmax([0, logit])[1] for [logit] in outputs])
