"""The options of misstep's own verifiers.

Each default is None, so that a flag which is not given leaves a TOML file's value in place.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.llm.options import Address, Connection, SamplingOptions, ServedTokenizer
from misstep.support.options import Options, option
from misstep.verifiers.critic.protocols.registry import PROTOCOLS


@dataclass(frozen=True, kw_only=True)
class Copying(Options):
    """Running several copies of any verifier."""

    workers: int | None = option(
        "Scale", "Run this many workers, each with its own verifier.", least=1
    )
    ray: str | None = option("Scale", "Run the workers on this Ray cluster.", metavar="ADDRESS")
    gpus: float | None = option("Scale", "The GPUs for each worker on Ray.", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gpus is not None and not self.ray:
            raise InputError("`gpus` goes with `ray`.")


@dataclass(frozen=True, kw_only=True)
class _Stopping(Options):
    stop_at_error: bool | None = option("Verifier", "Score no step after the first that fails.")


@dataclass(frozen=True, kw_only=True)
class _Voting(Connection, SamplingOptions):
    votes: int | None = option("Critic", "How many replies vote on each solution (1).", least=1)


@dataclass(frozen=True, kw_only=True)
class _Long(Options):
    long: str | None = option(
        "Verifier",
        "If a solution exceeds the model's context, `refuse` it or judge it by `window`.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.long not in (None, "refuse", "window"):
            raise InputError(f"`long` is refuse or window, not {self.long}.")


@dataclass(frozen=True, kw_only=True)
class PrmOptions(_Long, _Stopping):
    family: str | dict[str, Any] | None = option(
        "PRM", "The PRM's input format, if its files do not show it."
    )


@dataclass(frozen=True, kw_only=True)
class LocalPrmOptions(PrmOptions):
    device: str | None = option("PRM", "Where the PRM runs: `cpu`, `mps`, `cuda`, `cuda:1`, …")
    dtype: str | None = option(
        "PRM", "The precision: `float32`, `bfloat16`, `float16` or `int8`. By default, as stored."
    )
    batch_tokens: int | None = option("PRM", "The most tokens in one batch.", least=1)
    cache_bytes: int | None = option("PRM", "The size of the prefix cache (1 GB).", least=0)
    step_separator: str | None = option(
        "PRM", "The separator that a TRL model was trained with (a newline)."
    )


@dataclass(frozen=True, kw_only=True)
class VllmOptions(Address, ServedTokenizer, PrmOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Options):
    reading: str | None = option(
        "Critic", "How a reply's boxed step is read: `official` or `lenient`."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reading not in (None, "official", "lenient"):
            raise InputError(f'`reading` is "official" or "lenient", not "{self.reading}".')


@dataclass(frozen=True, kw_only=True)
class CriticOptions(_Voting, _Long, _Stopping, ReadingOptions):
    protocol: str | None = option(
        "Critic", f"What the critic is asked for: `{'`, `'.join(PROTOCOLS)}`."
    )
    prompt: Path | str | None = option("Critic", "A file with your own prompt.")
    with_reference: bool | None = option(
        "Critic", "Show the critic each row's reference answer, and any reference solution."
    )


@dataclass(frozen=True, kw_only=True)
class GenPrmOptions(_Voting, _Stopping):
    pass


OF_ALL_VERIFIERS = (LocalPrmOptions, VllmOptions, Copying, CriticOptions, GenPrmOptions)
"""The command line has a flag for each of their fields."""
