"""What a back end does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from misstep.prm.tokens import Encoding

Logits = Sequence[float]
"""The head's outputs for one step."""


class Task(NamedTuple):
    """One solution's work."""

    inputs: Iterator[Encoding]
    """Their reads, in order, are its steps."""
    tokens: int
    """The length of the longest input."""
    goes_on: Callable[[Logits], bool] | None = None
    """If given, no step is read after one for which this is false."""


class Backend:
    """Computes a PRM's outputs. `begun_in` is the precision of a resumed run, or None."""

    name: str
    """The model, as a signature names it."""
    runs_on: Literal["gpu", "server"]
    window: int
    """How many solutions one call of `outputs` should cover."""
    concurrency = 1
    """How many calls may be in flight."""

    def outputs(self, tasks: Sequence[Task], begun_in: str | None) -> Iterator[tuple[int, Logits]]:
        """Each step's logits when they are ready, after the index of its task."""
        raise NotImplementedError

    def identity(self, begun_in: str | None) -> dict[str, str]:
        """What else decides the outputs."""
        return {}

    def prepare(self, begun_in: str | None) -> None:
        """Load now what would otherwise be loaded on first use."""

    def as_copy(self, number: int, gpus: float | None) -> None:
        """Take the part of the machine that belongs to one of several copies."""


def one_by_one(
    tasks: Sequence[Task], outputs_of: Callable[[Encoding], Iterable[Logits]]
) -> Iterator[tuple[int, Logits]]:
    """`Backend.outputs`, for a model that takes one input at a time."""
    for index, task in enumerate(tasks):
        for logits in (each for encoding in task.inputs for each in outputs_of(encoding)):
            yield index, logits
            if task.goes_on and not task.goes_on(logits):
                break
