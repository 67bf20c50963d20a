"""The progress bar, always on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    label: str, total: int | None, *, shown: bool, done: int = 0
) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each unit of work."""
    if not shown:
        yield lambda: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        label,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda: bar.advance(task)
