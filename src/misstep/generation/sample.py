"""Problems → a pool of candidate solutions."""

from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.generation.results import RowResult
from misstep.generation.resuming import generate
from misstep.generation.saved_model import with_saved
from misstep.inputs.fields import Fields
from misstep.inputs.problems import read_problems
from misstep.inputs.sources import Source, sources_in
from misstep.llm.connection import Connection
from misstep.llm.failures import RequestError
from misstep.llm.policy import Policy, Writing
from misstep.llm.reply_log import ReplyLog
from misstep.runs.format import Manifest
from misstep.support.options import picked, takes


@takes(
    Writing,
    Connection,
    Fields,
    without=["solution_field", "label_field", "labels_from", "many", "part", "split"],
)
def sample(
    problems: Source,
    model: str,
    *,
    n: int = 8,
    limit: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """A pool, as a list of records. One whose requests failed has `failed` and a `reason`.

    Args:
        problems: Files or tables, or the names of Qwen's seven sets.
        model: "openai:NAME", "openai:NAME@URL", or a TOML file with one of them and its options.
        n: The solutions for each problem.
        limit: Only the first problems of each file or set.
        out: A run folder, which a second call resumes.
        progress: Show a progress bar on a terminal.
        options: `system`, `max_tokens`, `temperature` and `top_p`; `base_url`, `concurrency`,
            `timeout`, `api_key` and `extra_body`; `problem_field`, `id_field`, `answer_field` and
            `skip_bad`.
    """
    if n < 1 or (limit is not None and limit < 1):
        raise InputError("-n and --limit must be at least 1.")
    model, options = with_saved(model, options, Connection, Writing)
    policy = Policy(model, picked(Connection, options), picked(Writing, options))
    fields = picked(Fields, options).for_folder(out)
    rows = [row for source in sources_in(problems) for row in read_problems(source, fields)[:limit]]

    def work(position: int, log: ReplyLog) -> RowResult:
        row = rows[position]
        try:
            replies = policy.sample(row["problem"], n, log, position)
        except RequestError as error:
            return RowResult({**row, "candidates": []}, failure=str(error))
        candidates = [reply.text for reply in replies.items]
        return RowResult({**row, "candidates": candidates}, replies.usage)

    # Without n, so that a larger one adds to the replies that the folder already has.
    # A blank reference is left out of the hash, as it is in the folders that exist.
    hashed = ({k: v for k, v in row.items() if (k, v) != ("answer", "")} for row in rows)
    manifest = Manifest.of("sample", hashed, policy.identity(continues=False))
    results = generate(manifest, work, concurrency=policy.concurrency, out=out, progress=progress)
    return [result.to_dict() for result in results]
