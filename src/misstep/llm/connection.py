"""How a model's server is reached."""

from dataclasses import dataclass, field
from typing import Any

from misstep.llm.keys import KeyVariables


@dataclass(frozen=True)
class Connection:
    """Options of every function that asks a language model.

    Attributes:
        base_url: The server's address. By default that in the spec, OPENAI_BASE_URL, or OpenAI's.
        concurrency: Requests in flight; 16 by default.
        timeout: Seconds for one request; 600 by default.
        api_key: The server's key. OPENAI_API_KEY goes only to OpenAI, or to OPENAI_BASE_URL.
        api_key_env: The name of the environment variable that holds the server's key.
        extra_body: The server's own options for every request, as a dict or as JSON.
    """

    base_url: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    api_key: str | None = field(default=None, repr=False)
    api_key_env: KeyVariables | None = None
    extra_body: str | dict[str, Any] | None = field(default=None, repr=False)
