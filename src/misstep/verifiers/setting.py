"""What a run tells the verifiers that work for it.

It is a context variable, and no argument, so that it reaches a verifier through any wrapper.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from misstep.runs.format import Manifest
from misstep.runs.reply_log import ReplyLog
from misstep.verifiers.critic.protocols import CriticProtocol


@dataclass(frozen=True)
class Setting:
    benchmark: str | None = None
    """The name of the benchmark that is being measured."""
    protocol: CriticProtocol | None = None
    """How that benchmark has a critic asked and read."""
    scores_lines: bool = False
    """Whether it has a PRM score each line of a step."""
    counts_tokens: bool = False
    """Whether a PRM's verdicts say how many tokens it was given."""
    folder: Path | None = None
    """The run folder."""
    resumed: Manifest | None = None
    """What that folder was begun with, if it is being resumed."""
    replies: ReplyLog = field(default_factory=ReplyLog)
    owner: object = None
    """The verifier that the folder was given, which may have others within it."""

    def portable(self) -> dict[str, Any]:
        """The part that a copy in another process gets. Only this process writes the folder."""
        names = ("benchmark", "protocol", "scores_lines", "counts_tokens", "resumed")
        return {name: getattr(self, name) for name in names}


_OUTSIDE_ANY_RUN = Setting()
_current = ContextVar("setting", default=_OUTSIDE_ANY_RUN)


def current_setting() -> Setting:
    return _current.get()


@contextmanager
def within(**changes: Any) -> Iterator[None]:
    token = _current.set(replace(_current.get(), **changes))
    try:
        yield
    finally:
        _current.reset(token)
