"""The reward function that verl calls."""

import warnings
from collections.abc import Mapping
from threading import Lock
from typing import Any

from misstep.errors import InputError
from misstep.inputs.record import quoted
from misstep.rewards.reward import Reward

_PROBLEM_KEYS = ("question", "problem", "prompt", "raw_prompt")
_FOR_A_REWARD_MODEL = ("reward_router_address", "reward_model_tokenizer")

_rewards: dict[str, Reward] = {}
_lock = Lock()


def compute_score(
    data_source: Any = None,
    solution_str: str | None = None,
    ground_truth: Any = None,
    extra_info: Mapping[str, Any] | None = None,
    *,
    verifier: str = "symbolic",
    problem_key: str | None = None,
    **options: Any,
) -> Any:
    """The `custom_reward_function` for verl. It returns `score`, `acc` and `steps`.

    If verl passes a batch, as `solution_strs` and so on, it returns a list of such results.

    Args:
        data_source: Not used.
        solution_str: The completion.
        ground_truth: The reference answer.
        extra_info: A dict that holds the problem, since verl does not pass the prompt.
        verifier: A spec. Each process loads it once.
        problem_key: The problem's key in `extra_info`; by default "question" or "problem".
        options: The arguments of `Reward`, from verl's `reward_kwargs`.
    """
    for name in (*_FOR_A_REWARD_MODEL, "data_sources"):
        options.pop(name, None)
    is_batch = "solution_strs" in options
    texts = list(options.pop("solution_strs", [solution_str]))
    references = list(options.pop("ground_truths", [ground_truth]))
    extras = options.pop("extra_infos", [extra_info] * len(texts))
    problems = [_problem(info or {}, problem_key, verifier) for info in extras]
    with _lock:
        key = repr([verifier, sorted(options.items())])
        if (reward := _rewards.get(key)) is None:
            reward = _rewards[key] = Reward(verifier, **options)
    scores = [
        {"score": each.reward or 0.0, "acc": float(bool(each.is_right)), "steps": each.steps or 0.0}
        for each in reward.earned(problems, texts, references)
    ]
    return scores if is_batch else scores[0]


def _problem(info: Mapping[str, Any], key: str | None, verifier: str) -> Any:
    for name in [key] if key else _PROBLEM_KEYS:
        if (problem := info.get(name)) is not None:
            return problem.tolist() if hasattr(problem, "tolist") else problem
    if key is None and verifier == "symbolic":
        warnings.warn(
            "extra_info has no problem, so the reward cannot tell work on the problem from an "
            'invented sum. Put it there as "question".',
            stacklevel=1,
        )
        return ""
    raise InputError(
        f"The verifier needs the problem, and extra_info has {quoted(info)}. Put it there, and "
        "name its key as problem_key in reward_kwargs."
    )
