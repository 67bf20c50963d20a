"""How a language model is to write."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from misstep.errors import InputError
from misstep.llm.options import SamplingOptions

ROOM_FOR_REASONING = 32_768


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float
    top_p: float | None = None
    top_k: int | None = None
    seed: int | None = field(default=None, kw_only=True)
    stop: str | None = field(default=None, kw_only=True)
    logprobs: int | None = field(default=None, kw_only=True)
    """How many of the likeliest tokens are wanted at each place."""
    schema: Mapping[str, Any] | None = field(default=None, kw_only=True, hash=False)
    """The JSON schema that a reply should follow."""
    if_cut_off: int | None = field(default=None, kw_only=True)
    """The higher limit with which a reply that was cut off is asked for once more."""
    chosen: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The settings that are the user's, and no defaults."""

    def __post_init__(self) -> None:
        if self.max_tokens < 1 or not self.temperature >= 0 or not 0 < (self.top_p or 1) <= 1:
            raise InputError("`max_tokens` is from 1, `temperature` from 0, and `top_p` up to 1.")

    def but(self, options: SamplingOptions) -> Self:
        """With the settings that the user gave."""
        changes = {each.name: getattr(options, each.name) for each in fields(SamplingOptions)}
        given = {name: value for name, value in changes.items() if value is not None}
        if_cut_off = None if "max_tokens" in given else self.if_cut_off
        return replace(self, **given, if_cut_off=if_cut_off, chosen=frozenset(given))

    @property
    def highest_limit(self) -> int:
        return max(self.max_tokens, self.if_cut_off or 0)

    def randomness(self) -> dict[str, float]:
        settings = {"temperature": self.temperature, "top_p": self.top_p, "top_k": self.top_k}
        return {name: value for name, value in settings.items() if value is not None}

    def __str__(self) -> str:
        settings = {"max_tokens": self.max_tokens, **self.randomness()}
        return ",".join(f"{name}={value:g}" for name, value in settings.items())
