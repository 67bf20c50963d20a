"""The ways in which a critic is asked and read."""

from dataclasses import dataclass
from typing import ClassVar

from misstep.errors import InputError
from misstep.llm.replies import Replies
from misstep.llm.sampling import Sampling
from misstep.solution import Solution
from misstep.verdict import Verdict
from misstep.verifiers.critic import prompts
from misstep.verifiers.critic.prompts import Prompt
from misstep.verifiers.critic.reading import first_error_verdict, per_step_verdict, sections_verdict


@dataclass(frozen=True)
class CriticProtocol:
    name: ClassVar[str]
    counts_from: ClassVar[int] = 0
    sampling: ClassVar[Sampling | None] = None
    """By default ProcessBench's."""
    prompt: Prompt
    reading: str

    def verdict(self, solution: Solution, replies: Replies) -> Verdict:
        raise NotImplementedError


@dataclass(frozen=True)
class FirstError(CriticProtocol):
    """The reply's last box names the first wrong step."""

    name = "first-error"
    prompt: Prompt = prompts.FIRST_ERROR
    reading: str = "lenient"

    def verdict(self, solution: Solution, replies: Replies) -> Verdict:
        return first_error_verdict(solution, replies.items, self.reading, replies.usage.to_dict())


@dataclass(frozen=True)
class PerStep(CriticProtocol):
    """The reply scores each step's validity and redundancy."""

    name = "per-step"
    prompt: Prompt = prompts.PER_STEP
    reading: str = "per-step"

    def verdict(self, solution: Solution, replies: Replies) -> Verdict:
        return per_step_verdict(solution, replies.items, replies.usage.to_dict())


@dataclass(frozen=True)
class Sections(CriticProtocol):
    """The reply lists every wrong step, in DeltaBench's form and with its sampling."""

    name, counts_from = "sections", 1
    sampling = Sampling(8_192, temperature=1, top_p=0.8)
    prompt: Prompt = prompts.SECTIONS
    reading: str = "sections"

    def verdict(self, solution: Solution, replies: Replies) -> Verdict:
        return sections_verdict(solution, replies.items, replies.usage.to_dict())


def chosen_protocol(name: str | None, reading: str | None) -> CriticProtocol | None:
    """What `--protocol` and `--reading` ask for. None leaves it to the benchmark."""
    protocols = {protocol.name: protocol for protocol in (FirstError(), PerStep(), Sections())}
    if name is None:
        return FirstError() if reading else None
    if name not in protocols:
        raise InputError(f'--protocol is "first-error", "per-step" or "sections", not "{name}".')
    if reading and name != FirstError.name:
        raise InputError("--reading applies to the first-error protocol.")
    return protocols[name]
