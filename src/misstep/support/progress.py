"""The progress bar, always on standard error."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.progress import Progress

_on_screen: "list[Progress]" = []


class Advance(Protocol):
    def __call__(self, units: int = 1, /) -> None: ...


@contextmanager
def progress_bar(
    label: str, total: int | None, *, shown: bool | None = None, done: int = 0
) -> Iterator[Advance]:
    """Yields the function to call after each unit of work.

    Without `shown`, it is a part of some larger work, and is shown if that is.
    """
    if not (_on_screen if shown is None else shown):
        yield lambda units=1: None
        return
    with ExitStack() as stack:
        bars = _on_screen[-1] if _on_screen else stack.enter_context(_display())
        task = bars.add_task(label, total=total, completed=done)
        stack.callback(bars.remove_task, task)
        yield lambda units=1: bars.advance(task, units)


@contextmanager
def _display() -> "Iterator[Progress]":
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bars:
        _on_screen.append(bars)
        try:
            yield bars
        finally:
            _on_screen.remove(bars)
