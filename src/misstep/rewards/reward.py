"""Verdicts → rewards for reinforcement learning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from misstep.errors import InputError
from misstep.inputs.chats import all_replies
from misstep.inputs.record import Record
from misstep.inputs.rows import Row
from misstep.selection.strategies import check_rule, whole_score
from misstep.solution import Solution, only
from misstep.support.options import takes
from misstep.text.steps import check_choices, chosen_steps, find_steps, texts_at
from misstep.verdict import Verdict, step_scores
from misstep.verifiers.base import verdicts_of
from misstep.verifiers.loading import VerifierLike, resolve
from misstep.verifiers.stopping import require_all_steps


@dataclass(frozen=True)
class StepRewards:
    """One completion's rewards. `completion[:ends[k]]` ends with step k."""

    rewards: list[float | None]
    ends: list[int]
    verdict: Verdict


class Reward:
    """A reward function for TRL's GRPO trainer: `GRPOTrainer(reward_funcs=Reward(verifier), …)`.

    Args:
        verifier: A spec or a verifier.
        aggregate: How a completion's step scores combine: "min", "product", "last" or "mean".
        empty: The reward of a completion without text. None tells TRL that none applies.
        unjudged: That of one that could not be judged.
        unchecked: That of one in which the verifier had no opinion on any step.
        part: Of a reasoning trace, "all", the "answer" or the "reasoning" is judged.
        split: How a text is cut into steps: "paragraphs", "lists", "lines" or "sentences".
    """

    @takes()
    def __init__(
        self,
        verifier: VerifierLike = "symbolic",
        *,
        aggregate: str = "min",
        empty: float | None = 0.0,
        unjudged: float | None = 0.0,
        unchecked: float | None = 1.0,
        part: str = "all",
        split: str = "paragraphs",
    ) -> None:
        check_rule("best", aggregate)
        check_choices(part, split)
        self._part, self._split = part, split
        self.__name__ = "misstep"  # TRL logs the reward under this name.
        self._verifier = resolve(verifier)
        self._aggregate = aggregate
        self._empty, self._unjudged, self._unchecked = empty, unjudged, unchecked

    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any
    ) -> list[float | None]:
        """Prompts and completions are texts or chats. The verifier is called once."""
        require_all_steps(self._verifier.identity(), "A whole completion's reward")
        return [self._whole(verdict) for *_, verdict in self._judged(prompts, completions)]

    def steps(self, prompts: Sequence[Any], completions: Sequence[Any]) -> list[StepRewards]:
        """A reward for each step, None where the verifier has no opinion.

        An empty or unjudged completion has one reward, `empty` or `unjudged`, at its very end.
        """
        results = []
        for text, ends, verdict in self._judged(prompts, completions):
            if not verdict.judged:
                results.append(StepRewards([self._whole(verdict)], [len(text)], verdict))
                continue
            results.append(StepRewards(step_scores(verdict), ends, verdict))
        return results

    def _judged(
        self, prompts: Sequence[Any], completions: Sequence[Any]
    ) -> list[tuple[str, list[int], Verdict]]:
        """Each completion's text, where its steps end, and its verdict."""
        if (
            isinstance(prompts, str)
            or not all(isinstance(c, str | list) for c in completions)
            or isinstance(completions, str)
        ):
            raise InputError(
                "Give a list of prompts and a list of completions, each a text or a chat."
            )
        if len(prompts) != len(completions):
            raise InputError(f"{len(prompts)} prompts for {len(completions)} completions.")
        texts, ends, solutions = [], [], []
        for position, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
            record = Record(f"Completion {position}", {"prompt": prompt})
            # A policy's text is never taken for a list of steps, whatever it looks like.
            text = completion if isinstance(completion, str) else all_replies(completion, record)
            spans, answer_starts = find_steps(text, self._split)
            whole = Solution(
                Row(record).problem, texts_at(spans, text), answer_starts=answer_starts
            )
            texts.append(text)
            ends.append([end for _, end in spans[chosen_steps(self._part, answer_starts)]])
            solutions.append(only(whole, self._part))
        return list(zip(texts, ends, verdicts_of(self._verifier, solutions), strict=True))

    def _whole(self, verdict: Verdict) -> float | None:
        if not verdict.judged:
            return self._unjudged if verdict.scores else self._empty
        if verdict.outcome is None and all(score is None for score in step_scores(verdict)):
            return self._unchecked
        return whole_score(verdict, self._aggregate)
