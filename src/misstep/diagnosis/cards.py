"""The scores that model cards publish for their examples, whose texts are read from the cards."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from misstep.llm.checkpoint import Checkpoint
from misstep.solution import Solution
from misstep.verdict import DEFAULT_THRESHOLD

_Values = dict[str, Any]


class Card(NamedTuple):
    example: Callable[[_Values], list[Solution]]
    """From the variables in the card's code."""
    scores: list[float]
    tolerance: float = 0.1
    """Kernels and precisions move scores. On other GPUs, a 72B model's moved by 0.26."""

    def solutions(self, card: str) -> list[Solution]:
        """Empty if the text does not hold the example."""
        with suppress(LookupError, TypeError, AttributeError):
            found = self.example(_literals(card))
            if sum(len(solution.steps) for solution in found) == len(self.scores):
                return found
        return []

    def is_met_by(self, scores: Sequence[float | None]) -> bool:
        return all(
            score is not None
            and abs(score - published) <= self.tolerance
            and (
                (score > DEFAULT_THRESHOLD) == (published > DEFAULT_THRESHOLD)
                or abs(published - DEFAULT_THRESHOLD) < _UNDECIDED
            )
            for score, published in zip(scores, self.scores, strict=True)
        )


_UNDECIDED = 0.1


def _literals(card: str) -> _Values:
    """The first plain value that each variable is given. The code is parsed, and never run."""
    values: _Values = {}
    for code in re.findall(r"^```python\n(.*?)^```", card, re.DOTALL | re.MULTILINE):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            for statement in ast.parse(code).body:
                match statement:
                    case ast.Assign([ast.Name(name)], value):
                        with suppress(ValueError, TypeError):
                            values.setdefault(name, ast.literal_eval(value))
    return values


def _steps(values: _Values) -> list[Solution]:
    return [Solution(values["data"]["query"], values["data"]["response"])]


def _tagged(values: _Values) -> list[Solution]:
    texts = (values[name].removesuffix(" ки") for name in ("output1", "output2"))
    return [Solution(values["question"], text.split(" ки\n")) for text in texts]


def _chat(values: _Values) -> list[Solution]:
    *_, question, reply = values["chat"]
    return [Solution(question["content"], [reply["content"]])]


def _replies(*names: str) -> Callable[[_Values], list[Solution]]:
    return lambda values: [Solution(values["prompt"], [values[name]]) for name in names]


_CARDS = {
    "qwen2.5-math-prm-7b": Card(_steps, [1.0, 0.190, 0.977, 1.0]),
    "qwen2.5-math-prm-72b": Card(_steps, [0.992, 0.005, 0.324, 0.820], 0.3),
    "qwen/qwen2.5-math-7b-prm800k": Card(_steps, [0.992, 0.233, 0.680, 0.941]),
    "math-shepherd-mistral-7b-prm": Card(
        _tagged, [0.996, 0.996, 0.998, 0.996, 0.996, 0.996, 0.998, 0.024]
    ),
    "granite-3.3-8b-lora-math-prm": Card(
        _steps, [1.0, 1.0, 0.999, 0.999, 1.0, 0.519, 0.942, 0.994], 0.2
    ),
    "qwen2.5-math-rm-72b": Card(_chat, [3.75], 1),
    "acemath-72b-rm": Card(_replies("resp_1"), [5.438], 1),
    "skywork-reward-v2-llama-3.1-8b": Card(_replies("response1", "response2"), [23.0, 3.594], 1),
}


def of(checkpoint: Checkpoint) -> Card | None:
    return next((card for name, card in _CARDS.items() if checkpoint.is_named(name)), None)
