"""The reward function that OpenRLHF calls, with whole texts in the policy's chat template."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from misstep.errors import InputError
from misstep.rewards.reward import Reward
from misstep.text.prompts import opening_of, users_words
from misstep.text.reasoning import END_TOKEN
from misstep.verifiers.loading import VerifierLike

_SHORTEST_REST = 10


def openrlhf_reward(verifier: VerifierLike = "symbolic", **options: Any) -> Callable[..., Any]:
    """Make the `reward_func` for the file that OpenRLHF's `--reward.remote_url` names.

    Args:
        verifier: A spec or a verifier.
        options: The arguments of `Reward`. OpenRLHF's labels are the reference answers.
    """
    reward = Reward(verifier, **options)

    def reward_func(queries: Sequence[str], prompts: Sequence[str], labels: Any = None) -> Any:
        import torch

        result = rewards_for(reward, queries, prompts, labels)
        logs = {name: torch.tensor(values) for name, values in result.pop("extra_logs").items()}
        return {name: torch.tensor(values) for name, values in result.items()} | {
            "extra_logs": logs
        }

    return reward_func


def rewards_for(
    reward: Reward, queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any] | None
) -> dict[str, Any]:
    """OpenRLHF filters by `scores`, which is the answer's grade where there is a label."""
    if len(queries) != len(prompts):
        raise InputError(f"{len(prompts)} prompts for {len(queries)} queries.")
    problems = list(map(users_words, prompts))
    completions = list(map(_completion, queries, prompts))
    # Without --data.label_key, OpenRLHF sends an empty label with each query.
    references = (
        [None] * len(queries)
        if labels is None
        else [label or None if isinstance(label, str) else label for label in labels]
    )
    earned = reward.earned(problems, completions, references)
    return {
        "rewards": [each.reward or 0.0 for each in earned],
        "scores": [float(e.reward or 0 if e.is_right is None else e.is_right) for e in earned],
        "extra_logs": {f"{reward.name}_steps": [each.steps or 0.0 for each in earned]},
    }


def _completion(query: str, prompt: str) -> str:
    text = query.removeprefix(prompt) if query.startswith(prompt) else _after(prompt, query)
    return opening_of(prompt) + END_TOKEN.sub("", text)


def _after(prompt: str, query: str) -> str:
    """A query is decoded from tokens, so its prompt may be spaced otherwise, or cut at the left."""
    prompt, query = (
        unicodedata.normalize("NFC", each) for each in (prompt, query.lstrip("\ufffd"))
    )
    letters = list(re.finditer(r"\S", query))
    wanted, given = "".join(prompt.split()), "".join(letter[0] for letter in letters)
    if not wanted:
        return query
    for length in range(len(wanted), min(len(wanted), _SHORTEST_REST) - 1, -1):
        if given.startswith(wanted[-length:]):
            return query[letters[length - 1].end() :]
    raise InputError(f"A query does not begin with its prompt: {query!r:.80}.")
