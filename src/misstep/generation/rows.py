"""Work that asks a language model about each row of the input."""

from collections.abc import Callable

from misstep.generation.results import RowResult
from misstep.runs.folder import Run
from misstep.runs.reply_log import ReplyLog
from misstep.support.concurrency import concurrently
from misstep.support.progress import progress_bar


def generate(
    run: Run, work: Callable[[int, ReplyLog], RowResult], concurrency: int, progress: bool
) -> list[RowResult]:
    """The result of `work` for each position, which is also saved in the run's folder."""
    replies, positions = run.replies(), range(run.manifest.count)
    finished: dict[int, RowResult] = {}
    with progress_bar(run.manifest.task.capitalize(), len(positions), shown=progress) as advance:
        for position, result in concurrently(lambda n: work(n, replies), positions, concurrency):
            finished[position] = result
            advance()
    results = [finished[position] for position in positions]
    run.save(result.to_dict() for result in results)
    return results
