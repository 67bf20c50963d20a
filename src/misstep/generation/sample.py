"""Problems → a pool of candidate solutions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.generation.generating import generate
from misstep.inputs.problems import read_problems
from misstep.inputs.solutions import Fields
from misstep.llm.chat import LanguageModel, ReplyLog, Sampling
from misstep.llm.endpoint import RequestError
from misstep.prm.families.qwen import SYSTEM_PROMPT
from misstep.runs.format import Row
from misstep.support import jsonl

POLICY_SAMPLING = Sampling(max_tokens=2_048, temperature=0.7, top_p=0.8)


def sample(
    problems: str | Path | Sequence[str | Path],
    model: str,
    *,
    n: int = 8,
    limit: int | None = None,
    system: str | None = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
    top_p: float | None = None,
    problem_field: str | None = None,
    id_field: str | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **server: Any,
) -> list[dict[str, Any]]:
    """A pool with `n` solutions from "openai:NAME" for each problem of the files or named sets.

    `limit` takes the first problems of each. `server` is `base_url`, `concurrency`, `timeout` or
    `api_key`. A problem whose requests failed has `failed`, a `reason`, and no candidates.
    """
    if n < 1 or (limit is not None and limit < 1):
        raise InputError("-n and --limit must be at least 1.")
    client = LanguageModel.from_spec(model, **server)
    sampling = POLICY_SAMPLING.but(max_tokens=max_tokens, temperature=temperature, top_p=top_p)
    system = SYSTEM_PROMPT if system is None else system
    fields = Fields(problem_field=problem_field, id_field=id_field)
    sources = [problems] if isinstance(problems, str | Path) else problems
    rows = [row for source in sources for row in read_problems(source, fields)[:limit]]

    def work(position: int, row: Row, log: ReplyLog) -> Row:
        try:
            replies = client.chat(row["problem"], n, sampling, log, position, system)
        except RequestError as error:
            return {**row, "candidates": [], "failed": True, "reason": str(error)}
        replies.usage["cut_off"] = sum(reply.cut_off for reply in replies.items)
        return {
            **row,
            "candidates": [reply.text for reply in replies.items],
            "usage": dict(replies.usage),
        }

    # Without n, so that a larger one adds to the replies that the folder already has.
    identity = {
        "verifier": f"openai:{client.name}",
        "prompt": jsonl.digest([system]),
        "sampling": str(sampling),
    }
    return generate(
        "sample",
        rows,
        work,
        identity=identity,
        concurrency=client.concurrency,
        out=out,
        progress=progress,
    )
