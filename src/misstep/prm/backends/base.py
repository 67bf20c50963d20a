"""What a back end does."""

from collections.abc import Sequence
from typing import Literal

from misstep.prm.families.base import Outputs
from misstep.prm.tokens import Encoding


class Backend:
    name: str
    """The model, as a signature names it."""
    runs_on: Literal["gpu", "server"]
    window: int
    """How many solutions one call of `outputs` should cover."""
    concurrency = 1
    """How many calls may be in flight."""

    def outputs(self, encodings: Sequence[Encoding]) -> list[Outputs]:
        """For each encoding, the head's outputs at its read positions."""
        raise NotImplementedError

    def identity(self) -> dict[str, str]:
        """What else decides the outputs."""
        return {}

    def prepare(self) -> None:
        """Load now what would otherwise be loaded on first use."""

    def as_copy(self, number: int, gpus: float | None) -> None:
        """Take the part of the machine that belongs to one of several copies."""
