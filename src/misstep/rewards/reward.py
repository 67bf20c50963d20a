"""Verdicts → rewards for reinforcement learning."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from numbers import Integral, Real
from statistics import fmean
from typing import Any, NamedTuple

from misstep.answers.finding import is_only_an_answer
from misstep.answers.grading import is_right, stated_in
from misstep.answers.reference import reference_in
from misstep.errors import InputError, ServerError
from misstep.inputs.layouts.names import ANSWER_NAMES
from misstep.inputs.record import Record, quoted
from misstep.pools.strategies import check_rule, whole_score
from misstep.rewards.completions import LISTS, Completion, Reader
from misstep.rewards.lazy import LazyVerifier
from misstep.rewards.positions import of_ids, of_text
from misstep.rewards.tool_work import comes_from_tools
from misstep.rewards.turns import turns_by_mask
from misstep.rewards.work import leads_to
from misstep.support.options import takes
from misstep.text.steps import check_choices
from misstep.verdict import Verdict, has_an_opinion, step_scores
from misstep.verifiers.loading import VerifierLike
from misstep.verifiers.stopping import require_all_steps


@dataclass(frozen=True)
class StepRewards:
    """One completion's rewards. `completion[:ends[k]]` ends with step k."""

    rewards: list[float | None]
    ends: list[int]
    verdict: Verdict


class _Judged(NamedTuple):
    read: Completion
    verdict: Verdict


class Earned(NamedTuple):
    reward: float | None
    steps: float | None
    """The reward for the steps alone."""
    is_right: bool | None
    """None without a reference."""
    is_flagged: bool = False
    is_unchecked: bool = False
    """Whether the verifier had no opinion, or found no work behind a right answer."""


class Reward:
    """A reward function, as in `GRPOTrainer(reward_funcs=Reward(spec, answer_column="answer"))`.

    Without `answer_column`, the answer plays no part. "The steps' reward" is one number for all
    of a completion's steps. A spec is loaded on first use, so a reward can be pickled.

    Args:
        verifier: A spec or a verifier.
        aggregate: How a completion's step scores combine: "min", "product", "last" or "mean".
        empty: The whole reward of a completion without text. None tells TRL to skip it.
        unjudged: The steps' reward of a completion that could not be judged.
        unchecked: The steps' reward if the verifier had no opinion on any step.
        part: Judge "all" of a reasoning trace, its "answer" or its "reasoning".
        split: How a text is cut into steps: "paragraphs", "lists", "lines" or "sentences".
        answer_column: The data set's column with the reference answers, if the answer counts.
        answer_weight: A right answer earns this, plus (1 - answer_weight) times the steps' reward.
        partial_credit: A wrong or missing answer earns the steps' reward times this.
        without_work: The highest steps' reward for a right answer that shows no work.
        tools: The JSON schemas of an agent's tools. A data set's column `tools` comes first.
        name: The name under which trainers log the reward.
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
        without_work: float = 0.0,
        tools: Sequence[Any] | None = None,
        name: str = "misstep",
    ) -> None:
        check_rule("best", aggregate)
        check_choices(part, split)
        shares = answer_weight, partial_credit, without_work
        if not all(isinstance(share, Real) and 0 <= share <= 1 for share in shares):
            raise InputError(
                "answer_weight, partial_credit and without_work are numbers from 0 to 1."
            )
        if any(map(callable, tools or ())):
            raise InputError(
                "Give tools as JSON schemas, as transformers' get_json_schema makes them."
            )
        self._part, self._split, self._tools = part, split, tools
        self.name = self.__name__ = name
        self._verifier = LazyVerifier(verifier)
        self._aggregate = aggregate
        self._empty, self._unjudged, self._unchecked = empty, unjudged, unchecked
        self._column, self._weight, self._credit = answer_column, answer_weight, partial_credit
        self._without_work = without_work
        self._has_warned = False

    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any
    ) -> list[float | None]:
        """Return each completion's reward. Prompts and completions are texts or chats."""
        if self._column is not None and self._column not in columns:
            raise InputError(f'There is no column "{self._column}". There are {quoted(columns)}.')
        if self._column is None and (unused := [name for name in ANSWER_NAMES if name in columns]):
            self._warn_once(
                "This reward pays for steps alone, even if the answer is wrong. To grade answers, "
                f"give `answer_column='{unused[0]}'`."
            )
        references = [None] * len(completions) if self._column is None else columns[self._column]
        earned = self.earned(
            prompts,
            completions,
            references,
            needs_answer=bool(self._column),
            tools=columns.get("tools"),
        )
        if earned and callable(log_metric := columns.get("log_metric")):
            self._log(earned, log_metric)
        return [each.reward for each in earned]

    def _log(self, earned: list[Earned], log_metric: Callable[[str, float], None]) -> None:
        """Every process must log the same names, since TRL gathers them one by one."""
        if self._column is not None:
            grades = [each.is_right for each in earned if each.is_right is not None]
            log_metric(f"{self.name}/accuracy", fmean(grades) if grades else math.nan)
        log_metric(f"{self.name}/flag_rate", fmean(each.is_flagged for each in earned))
        log_metric(f"{self.name}/unchecked_share", fmean(each.is_unchecked for each in earned))

    def earned(
        self,
        prompts: Sequence[Any],
        completions: Sequence[Any],
        references: Sequence[Any],
        *,
        needs_answer: bool = False,
        tools: Sequence[Any] | None = None,
    ) -> list[Earned]:
        """Without a reference, a completion gets its steps' reward, or None if `needs_answer`."""
        require_all_steps(self._verifier.loaded(), "A whole completion's reward")
        is_list = isinstance(references, Sized) and not isinstance(references, str)
        if not is_list or len(references) != len(completions):
            raise InputError("Give a list with a reference answer for each completion.")
        earned = []
        all_judged = self._judged(self._read(prompts, completions, tools), references)
        for judged, given in zip(all_judged, references, strict=True):
            steps, verdict = self._whole(judged.verdict), judged.verdict
            is_flagged = verdict.first_error not in (None, -1)
            own = Earned(steps, steps, None, is_flagged, not has_an_opinion(verdict))
            if (reference := _reference(given)) is not None:
                own = self._graded(own, judged, reference)
            elif needs_answer or given is not None:
                self._warn_once(
                    "A reference answer is blank. Such a completion gets no reward: None, which "
                    "TRL passes over, or 0 in other trainers."
                )
                own = own._replace(reward=None)
            earned.append(own)
        return earned

    def _graded(self, earned: Earned, judged: _Judged, reference: str) -> Earned:
        """The steps' reward, weighed with the answer."""
        read, steps = judged.read, earned.steps
        problem = read.solution.problem
        stated = stated_in(read.answering, problem, reference)
        is_correct = is_right(reference, stated, problem)
        if steps is None or not read.text.strip():
            return earned._replace(is_right=is_correct)
        if not (stated and is_correct):
            return earned._replace(reward=self._credit * steps, is_right=False)
        if steps > self._without_work and not self._shows_work(read, stated):
            steps = self._without_work
            earned = earned._replace(steps=steps, is_unchecked=True)
        return earned._replace(reward=self._weight + (1 - self._weight) * steps, is_right=True)

    def _shows_work(self, read: Completion, answer: str) -> bool:
        """The checker only refutes, so its silence says nothing. A model can weigh an argument."""
        solution = read.solution
        if read.is_a_chat and comes_from_tools(answer, solution):
            return True
        if self._verifier.loaded().identity()["verifier"].startswith("symbolic@"):
            return leads_to(answer, solution)
        text = "\n\n".join(solution.steps) if solution.trajectory else read.answering
        return not is_only_an_answer(text, solution.problem)

    def _warn_once(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(message, stacklevel=4)

    def tokens(
        self,
        prompts: Sequence[Any],
        completions: Any,
        tokenizer: Any,
        *,
        fill: float | None = 0.0,
        masks: Any = None,
    ) -> list[list[float | None]]:
        """Return a number for each token. A step's reward is at the step's last token.

        Args:
            prompts: Texts or chats.
            completions: Token ids as they were sampled, in lists or a tensor, with any padding.
                Or texts or chats, which are tokenised without special tokens.
            tokenizer: The policy's tokenizer.
            fill: The number for all other tokens, and for a step without a score.
            masks: For an agent's token ids, the trainer's mask: 1 at the tokens that the agent
                wrote. Without it, the chat template's headers or tags show which those are.
        """
        readers, tokenised, reads = self._readers(prompts, completions), [], []
        if masks is not None and list(map(len, masks)) != list(map(len, completions)):
            raise InputError("Give a mask for each completion, with an entry for each token.")
        for position, (reader, given) in enumerate(zip(readers, completions, strict=True)):
            plain = _plain(given)
            if not (
                isinstance(plain, list | tuple) and all(isinstance(n, Integral) for n in plain)
            ):
                if masks is not None:
                    raise InputError("masks go with token ids, and not with texts or chats.")
                reads.append(reader.read(plain))
                tokenised.append(of_text(reads[-1].text, tokenizer))
                continue
            tokenised.append(own := of_ids(list(map(int, plain)), tokenizer))
            if masks is None:
                reads.append(reader.by_template(own.text, own.special_tokens))
            else:
                turns = turns_by_mask(own, _plain(masks[position]))
                reads.append(reader.of_turns(own.text, turns))
        rows = []
        for own, result in zip(tokenised, self._step_rewards(reads), strict=True):
            placed: dict[int, float] = {}
            for end, reward in zip(result.ends, result.rewards, strict=True):
                if reward is not None:
                    place = own.position(end)
                    placed[place] = min(reward, placed.get(place, reward))
            rows.append([placed.get(place, fill) for place in range(own.size)])
        return rows

    def steps(self, prompts: Sequence[Any], completions: Sequence[Any]) -> list[StepRewards]:
        """Return each completion's `StepRewards`. A step without a score has None.

        An empty or unjudged completion has one reward, `empty` or `unjudged`, at its very end.
        """
        return self._step_rewards(self._read(prompts, completions))

    def _step_rewards(self, reads: list[Completion]) -> list[StepRewards]:
        return [
            StepRewards(step_scores(verdict), read.ends[:-1], verdict)
            if verdict.judged
            else StepRewards([self._whole(verdict)], read.ends[-1:], verdict)
            for read, verdict in self._judged(reads)
        ]

    def _readers(self, prompts: Any, completions: Any, tools: Any = None) -> list[Reader]:
        if isinstance(prompts, str) or isinstance(completions, str):
            raise InputError(LISTS)
        if len(prompts) != len(completions):
            raise InputError(f"{len(prompts)} prompts for {len(completions)} completions.")
        tools = [None] * len(prompts) if tools is None else tools
        if len(tools) != len(prompts):
            raise InputError('The column "tools" needs a list of tools for each completion.')
        return [
            Reader(_plain(prompt), n, _plain(own) or self._tools, self._part, self._split)
            for n, (prompt, own) in enumerate(zip(prompts, tools, strict=True))
        ]

    def _read(self, prompts: Any, completions: Any, tools: Any = None) -> list[Completion]:
        return list(map(Reader.read, self._readers(prompts, completions, tools), completions))

    def _judged(self, reads: list[Completion], references: Sequence[Any] = ()) -> list[_Judged]:
        solutions = [read.solution for read in reads]
        if self._verifier.loaded().sees_references():
            if all(given is None for given in references):
                raise InputError(
                    "This critic is shown references, so it serves only a whole completion's "
                    "reward that is given them, as by answer_column."
                )
            answers = map(_reference, references)
            solutions = [replace(s, reference_answer=next(answers, None)) for s in solutions]
        verdicts = self._verifier.verify(solutions)
        _report_failures(verdicts, is_served=self._verifier.loaded().runs_on == "server")
        return list(map(_Judged, reads, verdicts))

    def _whole(self, verdict: Verdict) -> float | None:
        if not verdict.judged:
            return self._unjudged if verdict.scores else self._empty
        return whole_score(verdict, self._aggregate) if has_an_opinion(verdict) else self._unchecked


def _report_failures(verdicts: Sequence[Verdict], *, is_served: bool) -> None:
    """A verifier that is down would otherwise pay every completion the same, and teach nothing.

    One completion alone that a server refuses, as it does a long one, stops no training.
    """
    failed = [verdict for verdict in verdicts if verdict.scores and not verdict.judged]
    is_down = any(verdict.transient for verdict in failed) or (is_served and len(failed) > 1)
    if is_down and not any(verdict.judged for verdict in verdicts):
        raise ServerError(f"The verifier failed on a whole batch: {failed[0].reason}.")
    if failed:
        warnings.warn(
            f"The verifier failed on {len(failed):,} of {len(verdicts):,} completions, whose steps "
            f"get the reward `unjudged`: {failed[0].reason}.",
            stacklevel=5,
        )


def _plain(value: Any) -> Any:
    """An array or a tensor as a list."""
    return value.tolist() if hasattr(value, "tolist") else value


def _reference(given: Any) -> str | None:
    value = _plain(given)
    if isinstance(value, Mapping):
        if "ground_truth" not in value:
            raise InputError(f"A reference is a text or a number, and this has {quoted(value)}.")
        value = value["ground_truth"]
    return reference_in(Record("A reference", {"answer": value}).get("answer"))
