"""What a request to a model costs, in dollars."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

from misstep.errors import InputError

_MILLION = 1_000_000


class Price:
    """The user's price, or else that of `genai-prices`, which needs no network."""

    def __init__(self, model: str, url: str, given: str | Sequence[float] | None = None) -> None:
        self._model, self._url = model, url
        self._rates = None if given is None else _rates_in(given)

    @cached_property
    def is_known(self) -> bool:
        if self._rates:
            return True
        try:
            # A model that is listed with no price for its replies is not taken to be free.
            return self._listed({"prompt_tokens": 0, "completion_tokens": 1}, in_batch=False) > 0
        except LookupError:
            return False

    def of(self, tokens: Mapping[str, int], *, in_batch: bool = False) -> float | None:
        """For one request's tokens, since a long prompt may have a higher rate."""
        if not self._rates:
            return self._listed(tokens, in_batch=in_batch) if self.is_known else None
        reading, writing = self._rates
        whole = tokens["prompt_tokens"] * reading + tokens["completion_tokens"] * writing
        return whole / _MILLION / (2 if in_batch else 1)

    def _listed(self, tokens: Mapping[str, int], *, in_batch: bool) -> float:
        import genai_prices  # Slow to import.

        usage = genai_prices.Usage(
            input_tokens=tokens["prompt_tokens"],
            cache_read_tokens=tokens.get("cached_tokens", 0),
            output_tokens=tokens["completion_tokens"],
            output_reasoning_tokens=tokens.get("reasoning_tokens", 0),
        )
        # With the address, a model of the same name on another server is not given this price.
        price = genai_prices.calc_price(
            usage,
            self._model,
            provider_api_url=self._url,
            price_context={"processing": "batch"} if in_batch else None,
        )
        return float(price.total_price)


def _rates_in(given: str | Sequence[float]) -> tuple[float, float]:
    parts = given.replace("$", "").split(",") if isinstance(given, str) else given
    try:
        reading, writing = map(float, parts)
    except (ValueError, TypeError):
        reading = writing = math.nan
    if not (0 <= reading < math.inf and 0 <= writing < math.inf):
        raise InputError(
            "`price` takes the dollars for a million input tokens and for a million output "
            "tokens, such as 2.5,10."
        )
    return reading, writing


def in_dollars(amount: float) -> str:
    """Cents, or below a dollar as many places as show three digits."""
    places = 2 if amount >= 1 or amount <= 0 else 2 - math.floor(math.log10(amount))
    whole, _, cents = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{cents.rstrip('0'):0<2}"
