"""Monte Carlo labels: a step is good if the policy can still reach the answer from it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

from misstep.answers.comparison import same_answer
from misstep.answers.extraction import final_answer
from misstep.errors import InputError
from misstep.generation.results import RowResult
from misstep.generation.resuming import generate
from misstep.generation.saved_model import with_saved
from misstep.inputs.fields import Fields
from misstep.inputs.solutions import stated_answer
from misstep.inputs.sources import Source
from misstep.labelling.labels import labelled, read_items, unlabelled
from misstep.llm.connection import Connection
from misstep.llm.endpoint import RequestError
from misstep.llm.policy import Policy, Writing
from misstep.llm.reply_log import ReplyLog
from misstep.runs.format import Manifest
from misstep.solution import obstacle
from misstep.support.options import picked, takes
from misstep.text.reasoning import text_of


@takes(Writing, Connection, Fields)
def label_rollouts(
    source: Source,
    model: str,
    *,
    n: int = 8,
    bisect: bool = False,
    tokenizer: str | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """Step labels, as a list of records, by whether a model can still reach the reference answer.

    Args:
        source: Solutions or a pool, with a reference answer in each row.
        model: "openai:NAME", "openai:NAME@URL", or a TOML file with one of them and its options.
        n: The completions from each step.
        bisect: Look for the first failing step by halves.
        tokenizer: The hub id or folder with the model's chat template; by default NAME.
        out: A run folder, which a second call resumes.
        progress: Show a progress bar on a terminal.
        options: Those of `sample`, and those of `read_solutions`.
    """
    if n < 1:
        raise InputError("-n must be at least 1.")
    items = read_items(source, picked(Fields, options).for_folder(out), needs_answer=True)
    options["tokenizer"] = tokenizer
    model, options = with_saved(model, options, Connection, Writing, tokenizer=str)
    policy = Policy(
        model, picked(Connection, options), picked(Writing, options), options.get("tokenizer")
    )
    identity = policy.identity(continues=True)
    origin = {"method": "rollouts", **identity, "n": n, "bisect": bisect}

    def work(position: int, log: ReplyLog) -> RowResult:
        item = items[position]
        if reason := obstacle(item.solution):
            return unlabelled(item, reason, origin)
        problem, steps = item.solution.problem, item.solution.steps
        reference = item.labels["answer"]
        usage: Counter[str] = Counter()

        def success(step: int) -> float:
            if step == len(steps) - 1 and (own := stated_answer(item)) is not None:
                return float(same_answer(reference, own))
            begun = text_of(steps[: step + 1], item.solution.answer_starts)
            replies = policy.continue_from(problem, begun, n, log, position)
            usage.update(replies.usage)
            answers = [final_answer(f"{begun}\n\n{reply.text}", problem) for reply in replies.items]
            return fmean(
                answer is not None and same_answer(reference, answer) for answer in answers
            )

        try:
            first_error, shares = _search(success, len(steps), bisect)
        except RequestError as error:
            return unlabelled(item, str(error), origin)
        return labelled(item, first_error, origin, usage, soft_labels=shares)

    manifest = Manifest.of("rollouts", (item.to_dict() for item in items), identity)
    results = generate(manifest, work, concurrency=policy.concurrency, out=out, progress=progress)
    return [result.to_dict() for result in results]


def _search(
    success: Callable[[int], float], count: int, bisect: bool
) -> tuple[int, list[float | None]]:
    """The first step from which nothing succeeds, and the shares that were measured up to it."""
    shares: dict[int, float] = {}

    def fails(step: int) -> bool:
        shares[step] = success(step)
        return not shares[step]

    if not bisect:
        first = next(filter(fails, range(count)), -1)
    else:
        first = bisect_left(range(count - 1), True, key=fails) if fails(count - 1) else -1
    return first, [
        shares.get(step) if first == -1 or step <= first else None for step in range(count)
    ]
