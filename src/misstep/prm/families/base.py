"""What a family defines."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from misstep.prm.tokens import Encoding, Tokens
from misstep.solution import Solution
from misstep.verdict import Verdict

Outputs = Sequence[Sequence[float]]
"""The head's logits at each read position."""


class Head(NamedTuple):
    """Linear layers by their names in the checkpoint, with a ReLU between them."""

    layers: tuple[str, ...]
    outputs: int
    bias: bool = True
    rows: tuple[int, ...] | None = None
    """For a language model's head, the tokens that are read. A single token's output is its
    log-probability in the whole vocabulary.
    """


class Family:
    name: str
    markers: ClassVar[tuple[str, ...]] = ()
    head: Head

    def __init__(self, tokenizer: Any, config: Mapping[str, Any]) -> None:
        self.tokens = Tokens(tokenizer, self.markers)

    def encode(self, solution: Solution) -> Encoding:
        """The whole solution's input."""
        raise NotImplementedError

    def inputs(self, solution: Solution, first: int = 0) -> Iterator[Encoding]:
        """The inputs whose reads, in order, are the steps from `first` on."""
        ids, reads = self.encode(solution)
        yield Encoding(ids, reads[first:])

    def verdict(self, outputs: Outputs) -> Verdict:
        """By default, the second of two classes means "correct"."""
        return Verdict(scores=[softmax(logits)[1] for logits in outputs])


class OutcomeFamily(Family):
    """A model that rewards a whole reply. A step's score is the raw reward up to that step."""

    def inputs(self, solution: Solution, first: int = 0) -> Iterator[Encoding]:
        for step in range(first, len(solution.steps)):
            yield self.encode(Solution(solution.problem, solution.steps[: step + 1]))

    def verdict(self, outputs: Outputs) -> Verdict:
        return Verdict(scores=[reward for [reward] in outputs], outcome=outputs[-1][0])


def softmax(logits: Sequence[float]) -> list[float]:
    weights = [math.exp(logit - max(logits)) for logit in logits]
    return [weight / sum(weights) for weight in weights]


def separated(
    tokens: Tokens, prompt: list[int], steps: Sequence[str], separator: list[int]
) -> Encoding:
    """Each step followed by the separator, whose last token is read."""
    ids, reads = list(prompt), []
    for step in steps:
        # Tokenised apart: joined to the text, a newline would merge with a final full stop.
        ids += tokens.text(step) + separator
        reads.append(len(ids) - 1)
    return Encoding(ids, reads)
