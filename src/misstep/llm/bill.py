"""What one command has spent on language models, and the cap on that."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass
from threading import Condition
from typing import Self

from misstep.errors import CostLimitError
from misstep.llm.prices import in_dollars
from misstep.support.tables import counted

_current: ContextVar["Bill"] = ContextVar("bill")


@dataclass
class Cost:
    """The sum over some requests. Input includes cached tokens, and output reasoning tokens."""

    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    dollars: float = 0
    unpriced: int = 0
    """How many of the requests have no known price, and so are not in `dollars`."""

    def add(self, tokens: Mapping[str, int], dollars: float | None) -> None:
        self.requests += 1
        self.input_tokens += tokens.get("prompt_tokens", 0)
        self.cached_tokens += tokens.get("cached_tokens", 0)
        self.output_tokens += tokens.get("completion_tokens", 0)
        self.reasoning_tokens += tokens.get("reasoning_tokens", 0)
        self.dollars += dollars or 0
        self.unpriced += dollars is None

    def tokens_in_words(self) -> str:
        parts = {"cached": self.cached_tokens, "of reasoning": self.reasoning_tokens}
        among = " and ".join(f"{count:,} {kind}" for kind, count in parts.items() if count)
        tokens = f"{self.input_tokens:,} in, {self.output_tokens:,} out"
        return tokens + (f", with {among}" if among else "")

    def dollars_in_words(self) -> str:
        requests = counted(self.requests, "request")
        if self.unpriced and not self.dollars:
            return f"{requests}, at a price that is not known"
        others = f", and {self.unpriced:,} of them have no known price" if self.unpriced else ""
        return f"{in_dollars(self.dollars)} for {requests}{others}"


class Bill:
    """Adds up the costs of the language models that are loaded within a `with` block.

    ```python
    with misstep.Bill() as bill:
        results = list(misstep.check_many("solutions.jsonl", "openai:gpt-4o"))
    print(bill.spent.dollars)
    ```

    All models of one block share a budget: their total cost is capped at the lowest `max_cost`
    that any of them is given.

    Attributes:
        spent: The tokens and dollars of every answered request, even if its reply was not used.
        reused: The same for stored replies, which were paid for earlier.
        uncertain: The highest possible cost of requests whose replies or token counts were lost.
    """

    def __init__(self) -> None:
        self.spent, self.reused, self.uncertain = Cost(), Cost(), Cost()
        self._cap = math.inf
        self._held: list[float] = []
        """The most that each request in flight can cost."""
        self._stop: CostLimitError | None = None
        self._changed = Condition()
        self._entered: list[Token[Bill]] = []

    def __enter__(self) -> Self:
        self._entered.append(_current.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._entered.pop())

    def notes(self) -> list[str]:
        """The bill, in sentences. There are none if no model was used."""
        notes, spent, reused = [], self.spent, self.reused
        if spent.requests or reused.requests:
            notes.append(
                f"Tokens: {spent.tokens_in_words()}. This command: {spent.dollars_in_words()}."
            )
        if reused.requests:
            notes.append(
                f"Reused: {reused.tokens_in_words()}. Paid earlier: {reused.dollars_in_words()}."
            )
        if most := self.uncertain.dollars + sum(self._held):
            notes.append(
                f"It may have cost up to {in_dollars(most)} more, for requests whose answers did "
                "not arrive or had no token counts."
            )
        return notes

    # The rest serves misstep itself, and may change.

    @property
    def is_capped(self) -> bool:
        return self._cap < math.inf

    def cap(self, dollars: float) -> None:
        self._cap = min(self._cap, dollars)

    def room(self) -> float:
        return self._cap - self.spent.dollars - self.uncertain.dollars - sum(self._held)

    @contextmanager
    def holding(self, most: float) -> Iterator[None]:
        """Sets aside the most that a request can cost, after waiting for others to leave room."""
        with self._changed:
            self._changed.wait_for(lambda: self._stop or most <= self.room() or not self._held)
            if self._stop or most > self.room():
                # For good, or a cheaper request could be in flight when the command ends.
                self._stop = self._stop or self._stopped_by(most)
                raise CostLimitError(*self._stop.args)
            self._held.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    def add(self, part: Cost, tokens: Mapping[str, int], dollars: float | None) -> None:
        """Adds a request to `spent`, `reused` or `uncertain`."""
        with self._changed:
            part.add(tokens, dollars)

    def _stopped_by(self, most: float) -> CostLimitError:
        if most > self._cap:
            return CostLimitError(
                f"Stopped, since one request could cost {in_dollars(most)}, which is more than "
                f"`max_cost={self._cap:g}`. Raise that. A run with `out` keeps what was paid for."
            )
        return CostLimitError(
            f"Stopped at `max_cost={self._cap:g}`: {in_dollars(max(self.room(), 0))} is left, and "
            f"the next request could cost {in_dollars(most)}. A run with `out` keeps what was paid "
            "for, and the same command goes on with a new allowance."
        )


def current_bill() -> Bill:
    """The bill of the innermost `with` block, or else a new one."""
    return _current.get(None) or Bill()
