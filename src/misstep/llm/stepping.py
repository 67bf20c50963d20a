"""Having a policy write one step at a time, so that the steps add up to what it writes at once.

Two things stand in the way. Many servers drop the stop string, and then answer alike at the end of
a step and of the solution. And a prompt that ends in a blank line may be tokenised otherwise than
the same text within a reply. A look at the next few tokens settles both.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from misstep.llm.policy import Policy
from misstep.llm.replies import Reply
from misstep.llm.reply_log import ReplyLog
from misstep.llm.sampling import Sampling
from misstep.support import jsonl

SEPARATOR = "\n\n"

_BREAK = re.compile(r"(?<=\S)\s*?\n\n\s*")
_LOOK_AHEAD = 3
_ANY_WORD = "The"
_SEED_DIGITS = 7  # In hexadecimal, so that a seed fits 32 bits.


@dataclass(frozen=True)
class Draft:
    """A solution so far."""

    text: str = ""
    state: Literal["open", "finished", "cut off"] = "open"
    gap: str = ""
    """The white space that the policy has put after it."""
    next_word: str = ""
    """How it would most likely go on after that."""


class Stepper:
    """For one problem. In every method, `job` tells equal prompts apart in the log."""

    def __init__(self, policy: Policy, problem: str, log: ReplyLog, seed: object) -> None:
        self._policy, self._problem, self._log, self._seed = policy, problem, log, seed
        self._template = policy.template

    def extended(self, draft: Draft, count: int, job: object) -> tuple[list[Draft], Counter[str]]:
        """The draft with each of `count` next steps, and what that cost."""
        usage: Counter[str] = Counter()
        whole, written = draft.text + draft.gap, list[tuple[str, Reply]]()
        openings = self._openings(draft)
        for opening in openings:
            if len(written) == count:
                break
            # The gap stands even if the policy, given a part of it, writes another.
            held_back = whole[len(opening) :]
            written += [
                (opening + held_back + reply.text.removeprefix(held_back), reply)
                for reply in self._steps(opening, count - len(written), job, usage)
                if reply.text.strip() or reply.cut_off or opening is openings[-1]
            ]
        drafts: dict[tuple[str, Reply], Draft] = {}
        for text, reply in written:
            if (text, reply) not in drafts:
                drafts[text, reply] = self._classified(draft, text, reply, job, usage)
        usage["cut_off"] += sum(drafts[each].state == "cut off" for each in written)
        return [drafts[each] for each in written], usage

    def _steps(self, begun: str, count: int, job: object, usage: Counter[str]) -> list[Reply]:
        used = self._template.tokens_in(begun) - self._template.tokens_in("")
        if (room := self._policy.sampling.max_tokens - used) < 1:
            return [Reply("", cut_off=True)] * count
        seed = int(jsonl.digest([self._seed, job])[:_SEED_DIGITS], 16)
        sampling = replace(self._policy.sampling, max_tokens=room, stop=SEPARATOR, seed=seed)
        return self._ask(begun, count, sampling, job, usage)

    def _openings(self, draft: Draft) -> list[str]:
        """The prompts to try, each as long as the one before has brought only white space.

        If the gap's last token depends on what follows, it is left to the policy. A server that
        looks for the stop string in the prompt too then stops at once, and gets the next word.
        """
        whole = draft.text + draft.gap
        end = self._template.stable_end(whole, draft.next_word) if draft.next_word else len(whole)
        if end == len(whole) or end <= len(draft.text):
            return [whole]
        return [whole[:end], whole + draft.next_word, whole]

    def _classified(
        self, parent: Draft, written: str, reply: Reply, job: object, usage: Counter[str]
    ) -> Draft:
        found = _BREAK.search(written, len(parent.text) + 1)
        text = written[: found.start()] if found else written.rstrip()
        if reply.cut_off and not found:
            return Draft(text, "cut off")
        if reply.met_stop is False and not found:
            return Draft(text, "finished")
        has_gap = bool(found or reply.met_stop)
        known = written[: found.end()] if found else written + SEPARATOR * has_gap
        if has_gap and self._template.stable_end(known, _ANY_WORD) == len(known):
            return Draft(text, "open", known[len(text) :])
        # The policy has seen no gap yet, so it is free to write one or to end.
        seen = written[: written.index(SEPARATOR, len(text))] if found else written
        ahead = self._ahead(seen, job, usage)
        if ahead == "" and not has_gap:
            return Draft(text, "finished")
        rest = seen[len(text) :] + (ahead or "")
        if SEPARATOR in (gap := rest.removesuffix(rest.lstrip())):
            return Draft(text, "open", gap, next(iter(rest.split()), ""))
        # The policy wrote a blank line that was not its likeliest choice.
        is_at_a_space = has_gap or bool(gap)
        return Draft(text, "open", seen[len(text) :] + SEPARATOR, _ANY_WORD * is_at_a_space)

    def _ahead(self, text: str, job: object, usage: Counter[str]) -> str | None:
        """The likeliest next few tokens: "" at the end, and None if they stray from the text.

        Where a full stop and a blank line make one token, the full stop is written anew.
        """
        end = self._template.stable_end(text, SEPARATOR + _ANY_WORD)
        again = text[end:]
        sampling = Sampling(_LOOK_AHEAD + bool(again), temperature=0)
        [reply] = self._ask(text[:end], 1, sampling, job, usage)
        if not reply.text.startswith(again):
            return None
        rest = reply.text.removeprefix(again)
        return "" if not (rest.strip() or reply.cut_off) else rest or None

    def _ask(
        self, begun: str, count: int, sampling: Sampling, job: object, usage: Counter[str]
    ) -> list[Reply]:
        key = [self._seed, job]
        replies = self._policy.write_on(self._problem, begun, count, sampling, self._log, key)
        usage.update(replies.usage)
        return replies.items
