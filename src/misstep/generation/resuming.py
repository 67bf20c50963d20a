"""Work that asks a language model about each row, resumed from the replies that are kept."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from misstep.generation.results import RowResult
from misstep.runs.folder import claimed
from misstep.runs.format import OUTPUTS, Manifest
from misstep.runs.reply_log import ReplyLog
from misstep.support import jsonl
from misstep.support.concurrency import concurrently
from misstep.support.progress import progress_bar


def generate(
    manifest: Manifest,
    work: Callable[[int, ReplyLog], RowResult],
    *,
    concurrency: int,
    out: str | Path | None,
    progress: bool,
) -> list[RowResult]:
    """The result of `work` for each position; with `out`, also in the task's output file."""
    folder = None if out is None else Path(out).expanduser()
    positions = range(manifest.count)
    finished: dict[int, RowResult] = {}
    with (
        claimed(folder, manifest) if folder else nullcontext(),
        progress_bar(manifest.task.capitalize(), manifest.count, shown=progress) as advance,
    ):
        log = ReplyLog(folder)
        for position, result in concurrently(lambda n: work(n, log), positions, concurrency):
            finished[position] = result
            advance()
        results = [finished[position] for position in positions]
        if folder:
            jsonl.write_lines(
                folder / OUTPUTS[manifest.task], (result.to_dict() for result in results)
            )
    return results
