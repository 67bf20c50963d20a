"""What both ways of running copies share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, Job

WINDOW = 64
"""The solutions that a copy is sent at once. A problem's stay together, and share prefixes."""


@dataclass(frozen=True)
class Recipe:
    """How to build the verifier, in a form that can be sent to another process."""

    build: Callable[..., BaseVerifier]
    arguments: list[str]
    options: dict[str, Any]

    def but(self, **defaults: Any) -> "Recipe":
        return replace(self, options=defaults | self.options)


class Copy:
    """Built on first use, so that an error in loading comes back like any other."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    @cached_property
    def verifier(self) -> BaseVerifier:
        return self._recipe.build(*self._recipe.arguments, **self._recipe.options)

    def judge(self, window: list[Job]) -> list[tuple[int, Verdict]]:
        return list(self.verifier._stream(window))


class Copies(BaseVerifier):
    """Has the identity of one copy, so a run can be resumed with any number of them."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._original = Copy(recipe).verifier
        self._own_threshold = self._original._own_threshold

    def _identity(self) -> dict[str, str]:
        return self._original._identity()
