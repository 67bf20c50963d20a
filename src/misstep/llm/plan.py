"""The requests that a run would send, as a rehearsal of it has found them."""

from dataclasses import dataclass, field, replace
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from misstep.errors import MisstepError
from misstep.llm.prices import in_dollars
from misstep.llm.request import Request
from misstep.llm.samples import Wanted
from misstep.support.tables import counted

if TYPE_CHECKING:
    from misstep.llm.chat import LanguageModel

_BYTES_OF_A_TOKEN = 3
"""Of mathematics in English, in Qwen's vocabulary."""


class Planned(NamedTuple):
    model: "LanguageModel"
    key: str
    wanted: Wanted
    had: int
    """How many replies the key has had."""

    @property
    def attempt(self) -> tuple[str, int, int]:
        """Equal for requests that need to be sent only once."""
        request = self.wanted.request
        return self.key, request.count, request.limit


@dataclass
class Estimate:
    """What `--dry-run --json` prints."""

    requests: int = 0
    input_tokens: int = 0
    """Estimated from the length of the prompts."""
    most_output_tokens: int = 0
    most_cost: float | None = 0
    """In dollars. None if a price is not known."""
    first_prompt: str | None = None
    files: list[str] = field(default_factory=list)
    """Those that `--requests` has written."""

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, [])}

    def __str__(self) -> str:
        if not self.requests:
            return "Nothing was sent, and no request lacks a reply."
        cost = "The price is not known; `price='IN,OUT'` gives it."
        if self.most_cost is not None:
            cost = f"They cost at most {in_dollars(self.most_cost)}."
        done = f"Wrote to {', '.join(self.files)}:" if self.files else "The run needs"
        return (
            f"Nothing was sent. {done} {counted(self.requests, 'request')}, with about "
            f"{self.input_tokens:,} tokens in and at most {self.most_output_tokens:,} out. {cost}"
        )


class NothingSent(MisstepError):  # noqa: N818
    """Ends a call whose model has `dry_run` or `requests`, since there are no results to return.

    Its `estimate` has `requests`, `input_tokens`, `most_output_tokens`, `most_cost`,
    `first_prompt` and `files`.
    """

    def __init__(self, estimate: Estimate) -> None:
        super().__init__(estimate)
        self.estimate = estimate


class Plan:
    """Safe to share among threads."""

    def __init__(self, *, is_dry: bool = False, sends_nothing: bool = False) -> None:
        self.is_dry, self.sends_nothing = is_dry, sends_nothing
        self.estimate = Estimate()
        self.requests: list[Planned] = []
        """A dry run only counts them."""
        self.keys: set[str] = set()
        """Those of all that the run asks, with or without a reply."""
        self._seen: set[tuple[str, int, int]] = set()
        self._lock = Lock()

    def add(self, planned: Planned) -> None:
        request = planned.wanted.request
        with self._lock:
            if planned.attempt in self._seen:
                return
            self._seen.add(planned.attempt)
            self.requests += [] if self.is_dry else [planned]
        if self.sends_nothing:
            self.count(planned.model, request)

    def count(self, model: "LanguageModel", request: Request, unknown_tokens: int = 0) -> None:
        """Adds to the estimate. The prompt will have up to `unknown_tokens` more than it has."""
        text = "\n\n".join(filter(None, [request.system, request.prompt]))
        size = len(text.encode(errors="replace"))
        limits = {request.limit, request.sampling.highest_limit if self.is_dry else request.limit}
        longest = replace(request, prompt=request.prompt + " " * unknown_tokens)
        costs = [model.most_cost(replace(longest, limit=limit)) for limit in limits]
        with self._lock:
            total = self.estimate
            total.first_prompt = total.first_prompt or text
            total.requests += 1
            total.input_tokens += round(size / _BYTES_OF_A_TOKEN)
            total.most_output_tokens += request.count * sum(limits)
            is_priced = total.most_cost is not None and None not in costs
            total.most_cost = sum(filter(None, [total.most_cost, *costs])) if is_priced else None
