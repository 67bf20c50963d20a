"""How a model's server is reached."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Connection:
    """Options of every function that asks a language model.

    Attributes:
        base_url: The server's address. By default that in the spec, OPENAI_BASE_URL, or OpenAI's.
        concurrency: Requests in flight; 16 by default.
        timeout: Seconds for one request; 600 by default.
        api_key: By default OPENAI_API_KEY.
        extra_body: The server's own options for every request, as a dict or as JSON.
    """

    base_url: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    api_key: str | None = field(default=None, repr=False)
    extra_body: str | dict[str, Any] | None = field(default=None, repr=False)
