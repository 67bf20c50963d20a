"""Qwen2.5-Math-PRM, and the outcome model Qwen2.5-Math-RM."""

from collections.abc import Mapping, Sequence
from typing import Any

from misstep.errors import InputError
from misstep.llm.template import QWEN_SYSTEM_PROMPT
from misstep.prm.families.base import Family, Head, OutcomeFamily
from misstep.prm.tokens import Encoding, Piece, Tokens, own
from misstep.solution import Solution

SEPARATOR = "<extra_0>"
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>"
    "{{ '<|endoftext|>' if loop.last else '\n' }}{% endfor %}"
)
"""For a checkpoint that has none of its own."""


def _dialogue(tokens: Tokens, problem: str, reply: Sequence[Piece]) -> Encoding:
    turns = [
        ("system", [own(QWEN_SYSTEM_PROMPT)]),
        ("user", [Piece(problem)]),
        ("assistant", reply),
    ]
    return tokens.joined(tokens.chat(turns, CHAT_TEMPLATE))


class QwenPrm(Family):
    name = "qwen-prm"
    markers = (SEPARATOR,)
    head = Head(("score.0", "score.2"), outputs=2)

    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        if SEPARATOR not in tokenizer.get_vocab():
            raise InputError(f"The tokenizer has no {SEPARATOR}, which {self.name} needs.")
        super().__init__(tokenizer, config)

    def encode(self, solution: Solution) -> Encoding:
        reply = [
            piece for step in solution.steps for piece in (Piece(step), own(SEPARATOR, read=True))
        ]
        return _dialogue(self.tokens, solution.problem, reply)


class QwenRm(OutcomeFamily):
    name = "qwen-rm"
    head = Head(("score.0", "score.2"), outputs=1)

    def encode(self, solution: Solution) -> Encoding:
        ids, _ = _dialogue(self.tokens, solution.problem, [Piece("\n\n".join(solution.steps))])
        return Encoding(ids, [len(ids) - 1])
