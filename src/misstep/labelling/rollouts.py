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
from misstep.generation.generating import generate
from misstep.generation.sample import POLICY_SAMPLING
from misstep.inputs.solutions import Fields
from misstep.labelling.rows import labelled, read_rows, solution_of, unlabelled
from misstep.llm.chat import LanguageModel, ReplyLog
from misstep.llm.endpoint import RequestError
from misstep.llm.template import Continuation
from misstep.prm.families.qwen import SYSTEM_PROMPT
from misstep.runs.format import Row
from misstep.solution import obstacle
from misstep.support import jsonl


def label_rollouts(
    source: str | Path,
    model: str,
    *,
    n: int = 8,
    bisect: bool = False,
    tokenizer: str | None = None,
    system: str | None = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
    top_p: float | None = None,
    problem_field: str | None = None,
    solution_field: str | None = None,
    id_field: str | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **server: Any,
) -> list[dict[str, Any]]:
    """Step labels for solutions, or a pool, that have a reference `answer`.

    "openai:NAME" continues each step `n` times, through the chat template of `tokenizer` (by
    default NAME's). `server` is `base_url`, `concurrency`, `timeout` or `api_key`.
    """
    if n < 1:
        raise InputError("-n must be at least 1.")
    rows = read_rows(source, Fields(problem_field, solution_field, id_field), needs_answer=True)
    client = LanguageModel.from_spec(model, **server)
    sampling = POLICY_SAMPLING.but(max_tokens=max_tokens, temperature=temperature, top_p=top_p)
    continuation = Continuation(
        str(tokenizer or client.name), SYSTEM_PROMPT if system is None else system
    )
    identity = {
        "verifier": f"openai:{client.name}",
        "prompt": jsonl.digest([continuation.prompt("", [])]),
        "sampling": str(sampling),
    }
    origin = {"method": "rollouts", **identity, "n": n, "bisect": bisect}

    def work(position: int, row: Row, log: ReplyLog) -> Row:
        problem, steps = row["problem"], row["steps"]
        if reason := obstacle(solution_of(row)):
            return unlabelled(row, reason, origin)
        usage: Counter[str] = Counter()

        def success(step: int) -> float:
            begun = "\n\n".join(steps[: step + 1])
            if step == len(steps) - 1 and (own := final_answer(begun, problem)) is not None:
                return float(same_answer(row["answer"], own))
            prompt = continuation.prompt(problem, steps[: step + 1])
            replies = client.complete(prompt, n, sampling, log, position)
            usage.update(replies.usage, cut_off=sum(reply.cut_off for reply in replies.items))
            answers = [final_answer(f"{begun}\n\n{reply.text}", problem) for reply in replies.items]
            return fmean(
                answer is not None and same_answer(row["answer"], answer) for answer in answers
            )

        try:
            first_error, shares = _search(success, len(steps), bisect)
        except RequestError as error:
            return unlabelled(row, str(error), origin)
        return labelled(row, first_error, origin, soft_labels=shares, usage=dict(usage))

    return generate(
        "rollouts",
        rows,
        work,
        identity=identity,
        concurrency=client.concurrency,
        out=out,
        progress=progress,
    )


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
