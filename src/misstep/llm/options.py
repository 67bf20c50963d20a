"""The options of every command that asks a model on a server."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.support.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Client(Options):
    """How requests are sent to any server."""

    concurrency: int | None = option("Server", "How many requests are in flight (16).", least=1)
    timeout: float | None = option(
        "Server", "The seconds for one request (600, or more for long replies)."
    )
    api_key: str | None = field(default=None, repr=False)
    """It has no flag, since a command line is visible to other users of the machine."""
    api_key_env: list[str] | str | None = option(
        "Server",
        "The environment variable with the server's key. For several servers, give `HOST=NAME`.",
        metavar="NAME",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.seconds > 0:
            raise InputError("`timeout` must be positive.")

    @property
    def seconds(self) -> float:
        return 600 if self.timeout is None else self.timeout


@dataclass(frozen=True, kw_only=True)
class Address(Client):
    base_url: str | None = option("Server", "The server's address.")


@dataclass(frozen=True, kw_only=True)
class Postponing(Options):
    """Ways not to ask the server now. They need a run whose requests are known beforehand."""

    dry_run: bool | None = option("Cost", "Send nothing, and show what the run could cost.")
    requests: Path | str | None = option(
        "Cost", "Send nothing, and write the requests as a batch's input.", metavar="FILE"
    )
    batch: bool | None = option("Cost", "Use the server's Batch API, at half price, and wait.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.requests and self.batch:
            raise InputError("Give `requests` or `batch`, not both.")

    @property
    def sends_nothing(self) -> bool:
        return bool(self.dry_run or self.requests)

    @property
    def is_postponing(self) -> bool:
        return self.sends_nothing or bool(self.batch)


POSTPONING = tuple(each.name for each in fields(Postponing))


@dataclass(frozen=True, kw_only=True)
class Spending(Postponing):
    """What one command may pay, and what it need not pay for."""

    max_cost: float | None = option(
        "Cost", "Stop before this command could cost more.", metavar="DOLLARS", least=0
    )
    replies: list[str] | str | Path | None = option(
        "Cost", "Reuse the replies of a run folder, or of a batch's output.", metavar="PATH"
    )


def is_of_one_command(name: str, value: object) -> bool:
    """Whether an option is one of `Spending`, and not a class's own such as `batch = 8`."""
    is_a_count = type(value) is int and name != "max_cost"
    return name in (each.name for each in fields(Spending)) and not is_a_count


@dataclass(frozen=True, kw_only=True)
class Connection(Spending, Address):
    """How a server with OpenAI's routes is reached and paid."""

    price: str | list[float] | None = option(
        "Cost", "The dollars for a million input and output tokens.", metavar="IN,OUT"
    )
    extra_body: str | dict[str, Any] | None = option(
        "Server", "More fields for every request.", metavar="JSON", repr=False
    )


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(Options):
    """What the user changes of the sampling that a prompt or a benchmark prescribes."""

    max_tokens: int | None = option("Sampling", "The most tokens in a reply.")
    temperature: float | None = option("Sampling", "The sampling temperature.")
    top_p: float | None = option("Sampling", "The top-p of nucleus sampling.")


@dataclass(frozen=True, kw_only=True)
class Writing(SamplingOptions):
    """How a policy writes solutions. The defaults are Qwen's."""

    system: str | None = option("Sampling", "The system prompt. The default is Qwen's.")


@dataclass(frozen=True, kw_only=True)
class ServedTokenizer(Options):
    tokenizer: str | None = option(
        "Server", "The served model's hub id or folder, if the server uses another name."
    )
