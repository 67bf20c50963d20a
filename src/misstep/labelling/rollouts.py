"""Monte Carlo labels: a step is good if the policy can still reach the answer from it."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from misstep.answers.grading import is_right, stated_in
from misstep.answers.marks import has_mark
from misstep.errors import InputError
from misstep.generation.results import RowResult
from misstep.generation.rows import generate
from misstep.generation.saved_model import with_saved
from misstep.inputs.fields import Fields
from misstep.inputs.items import stated_answer
from misstep.inputs.sources import Source
from misstep.labelling.labels import labelled, read_items, unlabelled
from misstep.llm.chat import Asker
from misstep.llm.failures import RequestError
from misstep.llm.options import Connection, ServedTokenizer, Writing
from misstep.llm.policy import Policy
from misstep.llm.store import ReplyStore
from misstep.runs.folder import opened, planned
from misstep.solution import obstacle
from misstep.support.options import picked, takes
from misstep.text.reasoning import text_of
from misstep.usage import Usage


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
    """Label steps by whether a model can still reach the answer, and return a list of rows.

    Args:
        source: Solutions or a pool, with a reference answer in each row.
        model: "openai:NAME", "openai:NAME@URL", or a TOML file with one of them and its options.
        n: How many completions to draw from each step.
        bisect: Find the first wrong step by binary search.
        tokenizer: The hub id or folder with the model's chat template; by default NAME.
        out: A run folder, which a second call resumes.
        progress: Show a progress bar on a terminal.
        options: The options of `sample` and of `read_solutions`.
    """
    if n < 1:
        raise InputError("`n` must be at least 1.")
    given = read_items(source, picked(Fields, options), needs_answer=True)
    options["tokenizer"] = tokenizer
    model, options = with_saved(model, options, Connection, Writing, ServedTokenizer)
    policy = Policy(
        model, picked(Connection, options), picked(Writing, options), options.get("tokenizer")
    )
    identity = policy.identity(continues=True)
    planned_items, manifest = planned("rollouts", given, identity, out)
    items = list(planned_items)
    origin = {"method": "rollouts", **identity, "n": n, "bisect": bisect}

    def work(position: int, store: ReplyStore) -> RowResult:
        item = items[position]
        if reason := obstacle(item.solution):
            return unlabelled(item, reason, origin)
        if item.solution.trajectory:
            return unlabelled(item, "a trajectory cannot be continued without its tools", origin)
        if (reference := item.reference) is None:
            return unlabelled(item, "its reference is empty", origin)
        problem, steps = item.solution.problem, item.solution.steps
        usage = Usage()
        shares: dict[int, float] = {}

        def fails(step: int) -> bool:
            if step == len(steps) - 1 and (own := stated_answer(item)) is not None:
                shares[step] = float(is_right(reference, own, problem))
                return not shares[step]
            begun = text_of(steps[: step + 1], item.solution.answer_starts)
            so_far = stated_in(begun, problem, reference)
            is_answered = so_far is not None and has_mark(begun)
            may_end = is_answered or is_right(reference, so_far, problem)
            asker = Asker(store, [position])
            replies = policy.continue_from(problem, begun, n, asker, may_end=may_end)
            usage.add(replies.usage)
            texts = [f"{begun}\n\n{reply.text}" for reply in replies.items if not reply.cut_off]
            answers = (stated_in(text, problem, reference) for text in texts)
            right = sum(is_right(reference, answer, problem) for answer in answers)
            if not right and len(texts) < n:
                raise _UndecidedError(
                    f"{n - len(texts)} of {n} rollouts from step {step + 1} were cut off, and no "
                    "other was right; raise --max-tokens, or the server's context"
                )
            shares[step] = right / len(texts)
            return not right

        def measured(end: int) -> list[float | None]:
            return [shares.get(step) if step < end else None for step in range(len(steps))]

        try:
            first_error = _search(fails, len(steps), bisect)
        except RequestError as error:
            # A dry run counts every step, since any may be needed.
            for step in range(len(steps)) if store.plan and store.plan.is_dry else ():
                with suppress(RequestError, _UndecidedError):
                    fails(step)
            return unlabelled(item, str(error), origin)
        except _UndecidedError as error:
            good = max((step + 1 for step, share in shares.items() if share), default=0)
            labels = [*[1] * good, *[None] * (len(steps) - good)]
            known = {"labels": labels, "soft_labels": measured(good)}
            return unlabelled(item, str(error), origin, usage, **known)
        end = len(steps) if first_error == -1 else first_error + 1
        return labelled(item, first_error, origin, usage, soft_labels=measured(end))

    with opened(out, manifest, is_read_only=bool(policy.model.options.dry_run)) as run:
        results = generate(run, work, policy.model, progress)
    return [result.to_dict() for result in results]


class _UndecidedError(Exception):
    """A rollout that was cut off might have been right, so it is no evidence against a step."""


def _search(fails: Callable[[int], bool], count: int, bisect: bool) -> int:
    """The first step from which nothing succeeds, or -1."""
    if not bisect:
        return next(filter(fails, range(count)), -1)
    return bisect_left(range(count - 1), True, key=fails) if fails(count - 1) else -1
