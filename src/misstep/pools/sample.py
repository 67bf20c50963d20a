"""Problems → a pool of candidate solutions."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from misstep.answers.finding import final_answer
from misstep.errors import InputError
from misstep.generation.results import RowResult
from misstep.generation.rows import generate
from misstep.generation.saved_model import with_saved
from misstep.inputs.fields import NOT_FOR_PROBLEMS, Fields
from misstep.inputs.problems import read_problems
from misstep.inputs.sources import Source, sources_in
from misstep.item import Item
from misstep.llm.chat import Asker
from misstep.llm.failures import PostponedError, RequestError
from misstep.llm.options import Connection, Writing
from misstep.llm.policy import Policy
from misstep.llm.replies import Replies
from misstep.llm.store import ReplyStore
from misstep.pools.agreement import fewest_to_settle
from misstep.runs.folder import opened, planned
from misstep.support.options import picked, takes


@takes(Writing, Connection, Fields, without=NOT_FOR_PROBLEMS)
def sample(
    problems: Source,
    model: str,
    *,
    n: int = 8,
    until_agreed: float | None = None,
    limit: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """Make a pool, as a list of rows. A row whose requests failed has `failed` and a `reason`.

    Args:
        problems: Files or tables, or the names of Qwen's seven sets.
        model: "openai:NAME", "openai:NAME@URL", or a TOML file with one of them and its options.
        n: How many solutions to draw for each problem.
        until_agreed: Stop before `n` once the leading answer wins with this confidence.
        limit: Only the first problems of each file or set.
        out: A run folder, which a second call resumes.
        progress: Show a progress bar on a terminal.
        options: `system`, `max_tokens`, `temperature` and `top_p`; `base_url`, `concurrency`,
            `timeout`, `api_key`, `api_key_env` and `extra_body`; `price`, `max_cost`, `dry_run`,
            `replies`, `requests` and `batch`; `problem_field`, `id_field`, `answer_field` and
            `skip_bad`.
    """
    if n < 1:
        raise InputError("`n` must be at least 1.")
    if until_agreed is not None and not 0.5 < until_agreed < 1:
        raise InputError("`until_agreed` is a confidence between 0.5 and 1, such as 0.95.")
    model, options = with_saved(model, options, Connection, Writing)
    policy = Policy(model, picked(Connection, options), picked(Writing, options))
    rows = problems_in(problems, picked(Fields, options), limit)
    given = [Item.from_dict({"steps": [], **row}) for row in rows]
    # Without n, so that a larger one adds to the replies that the folder already has.
    rule = {"until-agreed": str(until_agreed)} if until_agreed else {}
    items, manifest = planned(
        "sample", given, policy.identity(continues=False) | rule, out, _hashed
    )
    rows = [row | {"problem": item.solution.problem} for row, item in zip(rows, items, strict=True)]
    seen = defaultdict[str, Iterator[int]](itertools.count)
    repeats = [next(seen[row["problem"]]) for row in rows]

    def work(position: int, store: ReplyStore) -> RowResult:
        row = rows[position]

        def draw(count: int, had: int = 0) -> Replies:
            # A problem that is listed twice gets other solutions the second time.
            apart = [repeats[position], had] if repeats[position] or had else 0
            return policy.sample(row["problem"], count, Asker(store, [position], apart))

        try:
            replies = _until(until_agreed, draw, row["problem"], n) if until_agreed else draw(n)
        except RequestError as error:
            return RowResult({**row, "candidates": []}, failure=str(error))
        candidates = [reply.whole for reply in replies.items]
        stopped = {"until_agreed": until_agreed} if until_agreed else {}
        endings = ["length" if reply.cut_off else "stop" for reply in replies.items]
        entries = {"candidates": candidates, "finish_reasons": endings}
        return RowResult(row | entries | stopped, replies.usage)

    with opened(out, manifest, is_read_only=bool(policy.model.options.dry_run)) as run:
        results = generate(run, work, policy.model, progress)
    return [result.to_dict() for result in results]


def _hashed(item: Item) -> dict[str, Any]:
    """A problem's row. A blank reference counts as none."""
    return {k: v for k, v in item.hashed().items() if k != "steps" and (k, v) != ("answer", "")}


def problems_in(given: Source, fields: Fields, limit: int | None) -> list[dict[str, Any]]:
    if limit is not None and limit < 1:
        raise InputError("`limit` must be at least 1.")
    return [row for source in sources_in(given) for row in read_problems(source, fields)[:limit]]


def _until(
    confidence: float, draw: Callable[[int, int], Replies], problem: str, most: int
) -> Replies:
    replies, answers = Replies(), list[str | None]()
    while count := fewest_to_settle(answers, confidence, most - len(answers)):
        try:
            more = draw(count, len(answers))
        except PostponedError as error:
            # A dry run also counts the draws that follow if the answers never agree.
            for had in range(len(answers) + count, most) if error.is_dry else ():
                with suppress(PostponedError):
                    draw(1, had)
            raise
        replies.items += more.items
        replies.usage.add(more.usage)
        answers += [None if r.cut_off else final_answer(r.text, problem) for r in more.items]
    return replies
