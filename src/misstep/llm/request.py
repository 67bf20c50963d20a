"""A request for replies, and the plainer forms of it that a server may prefer."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from secrets import randbelow
from typing import Any, Self

from misstep.llm.sampling import Sampling
from misstep.usage import Usage

_CONTROL_TOKENS = 16
_SMALLEST_LIMIT = 64
_FINE_STEPS_FROM = 512


@dataclass(frozen=True)
class Request:
    prompt: str
    system: str | None
    """Empty for a chat without one. None has the prompt continued, as a text."""
    count: int
    sampling: Sampling
    limit: int
    without: frozenset[str] = frozenset()
    """Parameters that are left out. For max_tokens, its newer name stands in."""
    may_be_empty: bool = False

    @property
    def path(self) -> str:
        return "/completions" if self.system is None else "/chat/completions"

    def parameters(self) -> dict[str, float]:
        wanted = {"max_tokens": self.limit, **self.sampling.randomness()}
        wanted |= {"n": self.count} if self.count > 1 else {}
        wanted |= {} if self.sampling.seed is None else {"seed": self.sampling.seed}
        renamed = {"max_completion_tokens": self.limit} if "max_tokens" in self.without else {}
        return {name: n for name, n in wanted.items() if name not in self.without} | renamed

    def content(self) -> dict[str, Any]:
        if self.system is None:
            return {"prompt": self.prompt}
        messages = [{"role": "system", "content": self.system}] if self.system else []
        messages.append({"role": "user", "content": self.prompt})
        return {"messages": messages}

    def for_the_rest(self, had: int) -> Self:
        """With the same seed, a server would repeat the replies that it has given."""
        seed = self.sampling.seed
        sampling = self.sampling if seed is None else replace(self.sampling, seed=seed + had)
        return replace(self, count=self.count - had, sampling=sampling)

    def control(self, limit: int = _CONTROL_TOKENS) -> Self:
        """The same parameters, with nothing of the solution. No cache has its answer."""
        prompt = f"The number after {randbelow(10**6)} is"
        limit = min(limit, self.sampling.max_tokens)
        return replace(self, prompt=prompt, limit=limit, may_be_empty=True)

    def smaller(self) -> Iterator[Self]:
        """With lower and lower limits: 6,144, 4,096, 3,072 and so on."""
        for power in reversed(range(self.limit.bit_length())):
            rungs = [3 * 2**power // 2, 2**power] if 2**power >= _FINE_STEPS_FROM else [2**power]
            yield from (replace(self, limit=n) for n in rungs if _SMALLEST_LIMIT <= n < self.limit)

    def plainer(self, accepted: Mapping[str, float]) -> list[Self]:
        """Without some parameters that were never `accepted`, from the least harm to the most."""
        sent = self.parameters()
        harm = {"n": 1, "max_tokens": 2, "seed": 3, "top_k": 4, "top_p": 8, "temperature": 16}
        harm |= {name: 32 * harm[name] for name in self.sampling.chosen - {"max_tokens"}}
        doubtful = [name for name in harm if name in sent and name not in accepted]
        doubtful += ["n"] if sent.get("n", 0) > accepted.get("n", self.count) else []
        # A completion would ignore the newer name, and end after 16 tokens.
        doubtful = [name for name in doubtful if name != "max_tokens" or self.system is not None]
        choices = [c for size in range(len(doubtful)) for c in combinations(doubtful, size + 1)]
        choices.sort(key=lambda names: sum(map(harm.__getitem__, names)))
        return [replace(self, without=self.without.union(names)) for names in choices]

    def concessions(self, replies: int) -> Usage:
        """How it differs from what was asked for, in ways that change the replies."""
        settings = [
            *self.sampling.randomness(),
            *(["seed"] if self.sampling.seed is not None else []),
        ]
        omitted = {name: replies for name in settings if name in self.without}
        lowered = {self.limit: replies} if self.limit < self.sampling.max_tokens else {}
        return Usage(lowered=Counter(lowered), refused=Counter(omitted))
