"""Verdicts → rewards for reinforcement learning."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

from misstep.answers.comparison import same_answer
from misstep.answers.extraction import final_answer
from misstep.answers.reference import reference_in
from misstep.errors import InputError
from misstep.inputs.chats import all_replies
from misstep.inputs.record import Record, quoted
from misstep.inputs.rows import Row
from misstep.rewards.lazy import LazyVerifier
from misstep.rewards.positions import of_ids, of_text
from misstep.selection.strategies import check_rule, whole_score
from misstep.solution import Solution, only
from misstep.support.options import takes
from misstep.text.steps import check_choices, chosen_steps, find_steps, texts_at
from misstep.verdict import Verdict, step_scores
from misstep.verifiers.loading import VerifierLike
from misstep.verifiers.stopping import require_all_steps

_LISTS = "Give a list of prompts and a list of completions, each a text or a chat."


@dataclass(frozen=True)
class StepRewards:
    """One completion's rewards. `completion[:ends[k]]` ends with step k."""

    rewards: list[float | None]
    ends: list[int]
    verdict: Verdict


class _Judged(NamedTuple):
    problem: str
    text: str
    ends: list[int]
    verdict: Verdict


class Earned(NamedTuple):
    reward: float | None
    steps: float | None
    """The reward for the steps alone."""
    is_right: bool | None
    """None without a reference."""


class Reward:
    """A reward function for TRL's GRPO trainer: `GRPOTrainer(reward_funcs=Reward(verifier), …)`.

    A spec is loaded on first use, so a reward can be pickled and sent to workers.

    Args:
        verifier: A spec or a verifier.
        aggregate: How a completion's step scores combine: "min", "product", "last" or "mean".
        empty: The reward of a completion without text. None tells TRL that none applies.
        unjudged: That of one that could not be judged.
        unchecked: That of one in which the verifier had no opinion on any step.
        part: Of a reasoning trace, "all", the "answer" or the "reasoning" is judged.
        split: How a text is cut into steps: "paragraphs", "lists", "lines" or "sentences".
        answer_column: The data set's column with the reference answers, if the answer counts.
        answer_weight: A right answer earns this, and the steps' reward times the rest of 1.
        partial_credit: A wrong or missing answer earns the steps' reward times this.
        name: Trainers log the reward under it.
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
        answer_column: str | None = None,
        answer_weight: float = 0.5,
        partial_credit: float = 0.0,
        name: str = "misstep",
    ) -> None:
        check_rule("best", aggregate)
        check_choices(part, split)
        if not all(isinstance(n, Real) and 0 <= n <= 1 for n in (answer_weight, partial_credit)):
            raise InputError("answer_weight and partial_credit are numbers from 0 to 1.")
        self._part, self._split = part, split
        self.name = self.__name__ = name
        self._verifier = LazyVerifier(verifier)
        self._aggregate = aggregate
        self._empty, self._unjudged, self._unchecked = empty, unjudged, unchecked
        self._column, self._weight, self._credit = answer_column, answer_weight, partial_credit

    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any
    ) -> list[float | None]:
        """Prompts and completions are texts or chats. The verifier is called once."""
        if self._column is not None and self._column not in columns:
            raise InputError(f'There is no column "{self._column}". There are {quoted(columns)}.')
        references = [None] * len(completions) if self._column is None else columns[self._column]
        return [each.reward for each in self._earned(prompts, completions, references)]

    def _earned(
        self, prompts: Sequence[Any], completions: Sequence[Any], references: Sequence[Any]
    ) -> list[Earned]:
        """A completion without a reference earns its steps' reward."""
        require_all_steps(self._verifier.loaded().identity(), "A whole completion's reward")
        is_list = isinstance(references, Sized) and not isinstance(references, str)
        if not is_list or len(references) != len(completions):
            raise InputError("Give a list with a reference answer for each completion.")
        earned = []
        for judged, given in zip(self._judged(prompts, completions), references, strict=True):
            steps = self._whole(judged.verdict)
            if (reference := _reference(given)) is None:
                earned.append(Earned(steps, steps, None))
                continue
            stated = final_answer(judged.text, judged.problem)
            is_right = stated is not None and same_answer(reference, stated)
            reward = steps
            if steps is not None and judged.text.strip():
                share = 1 - self._weight if is_right else self._credit
                reward = self._weight * is_right + share * steps
            earned.append(Earned(reward, steps, is_right))
        return earned

    def tokens(
        self, prompts: Sequence[Any], completions: Any, tokenizer: Any, *, fill: float | None = 0.0
    ) -> list[list[float | None]]:
        """For each completion, a number for each token: a step's reward at its last, else `fill`.

        Args:
            prompts: Texts or chats.
            completions: Token ids as they were sampled, in lists or a tensor, with any padding.
                Or texts or chats, which are tokenised without special tokens.
            tokenizer: The policy's.
            fill: Also stands for a step on which the verifier has no opinion.
        """
        if isinstance(completions, str):
            raise InputError("Give a list of completions.")
        tokenised = []
        for position, given in enumerate(completions):
            plain = given.tolist() if hasattr(given, "tolist") else given
            is_ids = isinstance(plain, list | tuple) and all(isinstance(n, Integral) for n in plain)
            tokenised.append(
                of_ids(list(map(int, plain)), tokenizer)
                if is_ids
                else of_text(_text(plain, position), tokenizer)
            )
        rows = []
        for own, result in zip(
            tokenised, self.steps(prompts, [t.text for t in tokenised]), strict=True
        ):
            placed: dict[int, float] = {}
            for end, reward in zip(result.ends, result.rewards, strict=True):
                if reward is not None:
                    place = own.position(end)
                    placed[place] = min(reward, placed.get(place, reward))
            rows.append([placed.get(place, fill) for place in range(own.size)])
        return rows

    def steps(self, prompts: Sequence[Any], completions: Sequence[Any]) -> list[StepRewards]:
        """A reward for each step, None where the verifier has no opinion.

        An empty or unjudged completion has one reward, `empty` or `unjudged`, at its very end.
        """
        results = []
        for _, text, ends, verdict in self._judged(prompts, completions):
            if not verdict.judged:
                results.append(StepRewards([self._whole(verdict)], [len(text)], verdict))
                continue
            results.append(StepRewards(step_scores(verdict), ends, verdict))
        return results

    def _judged(self, prompts: Sequence[Any], completions: Sequence[Any]) -> list[_Judged]:
        if isinstance(prompts, str) or isinstance(completions, str):
            raise InputError(_LISTS)
        if len(prompts) != len(completions):
            raise InputError(f"{len(prompts)} prompts for {len(completions)} completions.")
        texts, ends, solutions = [], [], []
        for position, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
            plain = prompt.tolist() if hasattr(prompt, "tolist") else prompt
            record = Record(f"Completion {position}", {"prompt": plain})
            text = _text(completion, position)
            spans, answer_starts = find_steps(text, self._split)
            whole = Solution(
                Row(record).problem, texts_at(spans, text), answer_starts=answer_starts
            )
            texts.append(text)
            ends.append([end for _, end in spans[chosen_steps(self._part, answer_starts)]])
            solutions.append(only(whole, self._part))
        problems = [solution.problem for solution in solutions]
        return list(map(_Judged, problems, texts, ends, self._verifier.verify(solutions)))

    def _whole(self, verdict: Verdict) -> float | None:
        if not verdict.judged:
            return self._unjudged if verdict.scores else self._empty
        if verdict.outcome is None and all(score is None for score in step_scores(verdict)):
            return self._unchecked
        return whole_score(verdict, self._aggregate)


def _text(completion: Any, position: int) -> str:
    """A policy's text is never taken for a list of steps, whatever it looks like."""
    if isinstance(completion, list):
        return all_replies(completion, Record(f"Completion {position}", {}))
    if not isinstance(completion, str):
        raise InputError(_LISTS)
    return completion


def _reference(given: Any) -> str | None:
    value = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(value, Mapping):
        if "ground_truth" not in value:
            raise InputError(f"A reference is a text or a number, and this has {quoted(value)}.")
        value = value["ground_truth"]
    return reference_in(Record("A reference", {"answer": value}).get("answer"))
