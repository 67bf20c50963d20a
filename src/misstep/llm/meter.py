"""Putting one model's requests on the bill, each before it is sent."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from misstep.errors import InputError
from misstep.llm.bill import current_bill
from misstep.llm.entries import tokens_of
from misstep.llm.failures import RequestError
from misstep.llm.prices import Price
from misstep.support import jsonl

_TEMPLATE_TOKENS = 100
"""For what a server's chat template adds to a prompt."""


class Meter:
    """Safe to share among threads."""

    def __init__(self, model: str, price: Price, max_cost: float | None) -> None:
        self._model, self.price, self.bill = model, price, current_bill()
        self._overrun = 1.0
        """How far a server has gone past the bound, as one does that ignores the token limit."""
        if max_cost is not None:
            self.bill.cap(max_cost)
        self.require_a_price()

    def require_a_price(self) -> None:
        if self.bill.is_capped and not self.price.is_known:
            raise InputError(
                f"`max_cost` needs the price of {self._model} on this server, which is not known. "
                "Give `price='IN,OUT'`, in dollars for a million tokens."
            )

    def most(self, body: Mapping[str, Any], *, in_batch: bool = False) -> float | None:
        """The most that a request can cost. No token is shorter than a byte.

        Some servers charge the prompt once for each reply.
        """
        self.require_a_price()  # A model that was loaded later may have brought the cap.
        tokens = {
            "prompt_tokens": len(jsonl.encode(body)) + _TEMPLATE_TOKENS,
            "completion_tokens": body.get("max_tokens") or body["max_completion_tokens"],
        }
        each = self.price.of(tokens, in_batch=in_batch)
        return each and each * body.get("n", 1) * self._overrun

    def paying(self, body: Mapping[str, Any], send: Callable[[], str]) -> str:
        """The text that `send` returns. Raises CostLimitError if the cap leaves no room for it."""
        most = self.most(body)
        with self.bill.holding(most or 0):
            try:
                text = send()
            except RequestError as error:
                if error.may_be_billed:
                    self.bill.add(self.bill.uncertain, {}, most)
                raise
            answer = None
            with suppress(ValueError, RecursionError):
                answer = json.loads(text)
            self.charge(answer, most)
        return text

    def charge(self, answer: Any, most: float | None, *, in_batch: bool = False) -> None:
        """Adds a request that was answered, whether or not the answer is of use."""
        tokens = tokens_of(answer)
        dollars = self.price.of(tokens, in_batch=in_batch)
        self.bill.add(self.bill.spent, tokens, dollars)
        if not any(tokens.values()):
            self.bill.add(self.bill.uncertain, {}, most)
        elif most and dollars and dollars > most:
            self._overrun *= dollars / most
