"""Work that asks a language model about each record, resumed from the replies that are kept."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

from misstep.llm.chat import ReplyLog
from misstep.runs.folder import claimed
from misstep.runs.format import OUTPUTS, Manifest, Row
from misstep.support import jsonl
from misstep.support.concurrency import concurrently
from misstep.support.progress import progress_bar


def generate(
    task: str,
    rows: Sequence[Row],
    work: Callable[[int, Row, ReplyLog], Row],
    *,
    identity: dict[str, str],
    concurrency: int,
    out: str | Path | None,
    progress: bool,
) -> list[Row]:
    """The result of `work` for each row, in order; with `out`, also in the task's output file."""
    folder = None if out is None else Path(out).expanduser()
    manifest = Manifest(task=task, data=jsonl.digest(rows), count=len(rows), verifier=identity)
    results: list[Row] = [{}] * len(rows)
    with (
        claimed(folder, manifest) if folder else nullcontext(),
        progress_bar(task.capitalize(), len(rows), shown=progress) as advance,
    ):
        log = ReplyLog(folder)
        finished = concurrently(lambda n: work(n, rows[n], log), range(len(rows)), concurrency)
        for position, result in finished:
            results[position] = result
            advance()
        if folder:
            jsonl.write_lines(folder / OUTPUTS[task], results)
    return results
